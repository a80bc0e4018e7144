local support = require("tests.specs.support")

local contains, fails, open, seen = support.contains, support.fails, support.open, support.seen

---@diagnostic disable: undefined-field, param-type-mismatch, missing-parameter, assign-type-mismatch

test("an error has a kind, a message, and the file and line of the call", function()
  local function line_of(call)
    return fails("not_found", call, "#missing").line
  end
  local first = line_of(function()
    page:locator("#missing"):click({ timeout = 300 })
  end)
  local second = line_of(function()
    page:locator("#missing"):click({ timeout = 300 })
  end)
  expect(second - first):to_equal(3)
  contains(
    fails("usage", function()
      page:locator("p"):nth(0)
    end).file,
    "errors_test.lua"
  )
end)

test("an error prints and concatenates", function()
  local err = fails("javascript", function()
    page:evaluate("noSuchName")
  end)
  contains(tostring(err), err.message)
  expect("failed: " .. err):to_equal("failed: " .. tostring(err))
  expect(err .. "!"):to_equal(tostring(err) .. "!")
end)

test("an error keeps its kind through xpcall and when it is raised again", function()
  local _, kind = xpcall(page.evaluate, function(err)
    return err.kind
  end, page, "noSuchName")
  expect(kind):to_equal("javascript")
  fails("javascript", function()
    local _, err = pcall(page.evaluate, page, "noSuchName")
    error(err)
  end, "noSuchName")
end)

test("the script's own errors pass through pcall unchanged", function()
  local own = { code = 7 }
  expect(select(2, pcall(error, own)) == own):to_equal(true)
  expect(select(2, pcall(error, "plain", 0))):to_equal("plain")
end)

test("browser calls work inside the script's own coroutines", function()
  open("<li>One</li><li>Two</li>")
  local texts = {}
  for text in
    coroutine.wrap(function()
      for _, item in ipairs(page:locator("li"):all()) do
        coroutine.yield(item:text_content())
      end
    end)
  do
    texts[#texts + 1] = text
  end
  expect(texts):to_equal({ "One", "Two" })
end)

test("a regex tests text in JavaScript's syntax, with flags", function()
  expect(regex("^\\d{3}(?=-)"):test("555-0100")):to_equal(true)
  expect(regex("moon"):test("Full Moon")):to_equal(false)
  expect(regex("moon", "i"):test("Full Moon")):to_equal(true)
  expect(regex("^b$", "m"):test("a\nb")):to_equal(true)
  expect(regex("a.b", "s"):test("a\nb")):to_equal(true)
end)

test("a malformed regex or an unknown flag is a usage error", function()
  fails("usage", function()
    regex("(open")
  end, "(open")
  fails("usage", function()
    regex("moon", "x")
  end)
end)

for _, slip in ipairs({
  {
    what = "goto",
    fix = "navigate",
    call = function()
      page["goto"](page, "/button.html")
    end,
  },
  {
    what = "a dot for a colon",
    fix = ":navigate",
    call = function()
      page.navigate("/button.html")
    end,
  },
  {
    what = "a dot for a colon on a locator",
    fix = ":click",
    call = function()
      page:locator("p").click()
    end,
  },
  {
    what = "page.click",
    fix = "locator",
    call = function()
      page.click("button")
    end,
  },
  {
    what = "nth(0)",
    fix = "1",
    call = function()
      page:locator("p"):nth(0)
    end,
  },
  {
    what = "getByRole",
    fix = "get_by_role",
    call = function()
      page:getByRole("button")
    end,
  },
  {
    what = "toBeVisible",
    fix = "to_be_visible",
    call = function()
      expect(page:locator("p")):toBeVisible()
    end,
  },
  {
    what = "frame_locator",
    fix = ":locator(",
    call = function()
      page:frame_locator("iframe")
    end,
  },
  {
    what = "wait_for_timeout",
    fix = "sleep",
    call = function()
      page:wait_for_timeout(100)
    end,
  },
  {
    what = "a misspelt method",
    fix = "click",
    call = function()
      page:locator("p"):clik()
    end,
  },
  {
    what = "a misspelt option",
    fix = "timeout",
    call = function()
      page:locator("p"):click({ timout = 300 })
    end,
  },
  {
    what = "a camel-case option",
    fix = "has_text",
    call = function()
      page:locator("p"):filter({ hasText = "x" })
    end,
  },
  {
    what = "a misspelt state",
    fix = "visible",
    call = function()
      page:locator("p"):wait_for({ state = "visable" })
    end,
  },
}) do
  test(("%s gets an error that gives the right spelling"):format(slip.what), function()
    fails("usage", slip.call, slip.fix)
  end)
end

test("an argument of the wrong type is a usage error, and nothing happens", function()
  open([[<input value="kept" data-log="clicked">]])
  local field = page:locator("input")
  fails("usage", function()
    field:fill(nil)
  end)
  fails("usage", function()
    field:fill({ "text" })
  end)
  fails("usage", function()
    field:click({ timeout = "soon" })
  end, "timeout")
  fails("usage", function()
    field:click({ dialog = "yes" })
  end, "accept")
  fails("usage", function()
    page:navigate()
  end)
  expect({ field:input_value(), seen() }):to_equal({ "kept", {} })
end)

test("a page's own method in another spelling is named as the page's", function()
  require("tests.specs.support").fails("usage", function()
    page:getByRole("link")
  end, "did you mean `get_by_role`?")
end)
