local support = require("tests.specs.support")

local SHORT = support.SHORT
local fails, seen = support.fails, support.seen

before_each(function()
  page:navigate("/typing/ambiguous-select.html")
end)

local function choose(choice, options)
  return page:get_by_label("Plan"):select_option(choice, options)
end

test("text that is one option's label and another's value is ambiguous", function()
  fails("ambiguous", function()
    choose("basic")
  end, "starter", "Legacy")
  expect(seen()):to_equal({})
end)

test("saying label or value settles which option is meant", function()
  expect(choose({ label = "basic" })):to_equal({ "starter" })
  expect(choose({ value = "basic" })):to_equal({ "basic" })
  expect(seen()):to_equal({ "starter", "basic" })
end)

test("text that is both label and value of one option is not ambiguous", function()
  choose("free")
  expect(seen()):to_equal({ "free" })
end)

test("a label that two options share is ambiguous", function()
  fails("ambiguous", function()
    choose({ label = "Team" })
  end, "team-monthly", "team-yearly")
  expect(seen()):to_equal({})
end)

test("a missing option is an error that lists the choices", function()
  fails("not_found", function()
    choose("Platinum", SHORT)
  end, "Platinum", "Legacy", "Team")
  expect(seen()):to_equal({})
end)

test("a disabled option is rejected, with the choices listed", function()
  fails("rejected", function()
    choose("Enterprise", SHORT)
  end, "disabled", "Legacy")
  expect(page:evaluate("plan.value")):to_equal("none")
  expect(seen()):to_equal({})
end)
