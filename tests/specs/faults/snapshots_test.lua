local support = require("tests.specs.support")

local NO_MODEL = support.NO_MODEL
local by_ref, contains, fails = support.by_ref, support.contains, support.fails
local lacks, refs, seen = support.lacks, support.refs, support.seen

test("a card with no role is listed once, in its place, and its ref can be clicked", function()
  page:navigate("/outline/cards.html")
  local outline = page:snapshot()
  assert(outline:find('## Plans.*%[clickable "Basic plan".*%[clickable "Pro plan".*## Tools'), outline)
  expect(select(2, outline:gsub("Basic", ""))):to_equal(1)
  by_ref(outline, 'clickable "Pro plan"'):click()
  expect(seen()):to_equal({ "pro" })
end)

test("a pointer cursor, a handler or a tabindex makes an element clickable, and nothing else does", function()
  page:navigate("/outline/cards.html")
  for _, ref in ipairs(refs(page:snapshot(), "clickable")) do
    page:locator("ref=" .. ref):click()
  end
  expect(seen()):to_equal({ "basic", "pro", "icon", "handler", "focusable" })
  expect(#refs(page:snapshot(), "clickable")):to_equal(5)
end)

test("a visible button inside an invisible parent is listed", function()
  page:navigate("/outline/cards.html")
  local outline = page:snapshot()
  lacks(outline, "Unseen words")
  by_ref(outline, 'button "Visible child"'):click()
  expect(seen()):to_equal({ "visible child" })
end)

test("act clicks a card that has no role", function()
  page:navigate("/outline/cards.html")
  act("click Pro plan", NO_MODEL)
  expect(seen()):to_equal({ "pro" })
end)

test("the outline shows the live state of controls, not their markup", function()
  page:navigate("/outline/states.html")
  local outline = page:snapshot()
  contains(
    outline,
    '[combobox "Size" value="M" options=["S","M"] e',
    '[radio "Post" unchecked e',
    '[radio "Courier" checked e',
    '[checkbox "News" checked e',
    '[checkbox "Offers" unchecked e',
    '[checkbox "Everything" mixed e',
    '[textbox "Email" value="new@example.com" e'
  )
  contains(outline:match('%[checkbox "Gift".-%]'), "disabled", "unchecked")
end)

test("the outline lists a password field but never its value", function()
  page:navigate("/outline/states.html")
  local outline = page:snapshot()
  contains(outline, '"Password"')
  lacks(outline, "hunter2")
end)

test("an old ref keeps its element after a newer outline has more elements", function()
  page:navigate("/outline/references.html")
  local before = page:snapshot()
  page:evaluate("prependButton()")
  local after = page:snapshot()
  by_ref(before, 'button "One"'):click()
  by_ref(after, 'button "Zero"'):click()
  expect(seen()):to_equal({ "one", "zero" })
  expect(refs(after, 'button "One"')):to_equal(refs(before, 'button "One"'))
end)

test("a ref is stale once its element is replaced, even by an equal one", function()
  page:navigate("/outline/references.html")
  local two = by_ref(page:snapshot(), 'button "Two"')
  page:evaluate("buttons.innerHTML += ''")
  page:snapshot()
  fails("stale", function()
    two:click()
  end)
  expect(seen()):to_equal({})
end)

for _, case in ipairs({
  {
    after = "a click navigates",
    leave = function()
      page:get_by_role("link"):click()
    end,
  },
  {
    after = "a reload",
    leave = function()
      page:reload()
    end,
  },
  {
    after = "a move to another site",
    leave = function()
      page:navigate(args.other_site .. "/outline/references.html")
    end,
  },
}) do
  test(("a ref is stale after %s, although the new page looks the same"):format(case.after), function()
    page:navigate("/outline/references.html")
    local two = by_ref(page:snapshot(), 'button "Two"')
    case.leave()
    local outline = page:snapshot()
    fails("stale", function()
      two:click()
    end)
    by_ref(outline, 'button "Three"'):click()
    expect(seen()):to_equal({ "three" })
  end)
end
