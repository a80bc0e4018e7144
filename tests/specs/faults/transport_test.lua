local json = require("json")
local support = require("tests.specs.support")

local SHORT = support.SHORT
local by_ref, contains, fails = support.by_ref, support.contains, support.fails
local lacks, open, seen = support.lacks, support.open, support.seen

local REPAIRED = "before \u{FFFD} after"

local NEST = "(depth) => { let value = 'core'; while (depth--) value = [value]; return value; }"

test("half a surrogate pair comes back as the replacement character", function()
  page:navigate("/robustness/surrogates.html")
  expect(page:locator("#half"):text_content()):to_equal(REPAIRED)
  expect(page:title()):to_equal(REPAIRED)
  expect(page:evaluate("({ [broken]: ['\\udc00', '\\ud83c\\ud83c\\udf19'] })")):to_equal({
    [REPAIRED] = { "\u{FFFD}", "\u{FFFD}🌙" },
  })
  contains(page:content(), REPAIRED)
  contains(page:snapshot(), REPAIRED, "🇫🇷🇯🇵🇧🇷")
end)

test("half a surrogate pair in an event or an exception does not stop the connection", function()
  page:navigate("/robustness/surrogates.html")
  local heard
  page:on("console", function(message)
    heard = message.text
  end)
  page:get_by_role("button"):click()
  fails("javascript", function()
    page:evaluate("throw new Error(broken)")
  end, REPAIRED)
  expect(seen()):to_equal({ "save" })
  support.soon(function()
    return heard == REPAIRED
  end)
end)

test("Chrome's accessibility tree of split flags can be read", function()
  page:navigate("/robustness/surrogates.html")
  contains(json.encode(page:cdp("Accessibility.getFullAXTree")), REPAIRED)
end)

test("text that only looks like a surrogate escape is left alone", function()
  page:navigate("/robustness/surrogates.html")
  expect(page:locator("#escaped"):text_content()):to_equal([[\ud83c is only text]])
  expect(page:evaluate([["\\" + "\ud83c"]])):to_equal("\\\u{FFFD}")
end)

test("an outline that is cut short ends on a whole character", function()
  open("<p>" .. ("🌙é"):rep(400) .. "</p>")
  for max_tokens = 40, 44 do
    local outline = page:snapshot({ max_tokens = max_tokens })
    assert(utf8.len(outline), "the outline is not UTF-8")
    lacks(outline, "\u{FFFD}")
  end
end)

test("a Lua string that is not UTF-8 is refused, not typed as something else", function()
  open("<input>")
  fails("usage", function()
    page:locator("input"):fill("caf\xE9")
  end)
  expect(page:locator("input"):input_value()):to_equal("")
end)

test("a button inside 500 elements is outlined and clicked", function()
  page:navigate("/robustness/deep.html")
  by_ref(page:snapshot(), 'button "Deep"'):click()
  page:get_by_role("button", { name = "Deep" }):click()
  page:get_by_text("Deep", { exact = true }):click()
  expect(seen()):to_equal({ "deep", "deep", "deep" })
end)

test("a result that is nested 500 deep arrives", function()
  local value, depth = page:evaluate(NEST, 500), 0
  while type(value) == "table" do
    value, depth = value[1], depth + 1
  end
  expect({ depth, value }):to_equal({ 500, "core" })
end)

test("a result that is nested too deep is refused, and the page still answers", function()
  fails("javascript|usage", function()
    page:evaluate(NEST, 5000)
  end)
  expect(page:evaluate("1 + 1")):to_equal(2)
end)

test("a result of 30 MB arrives whole", function()
  local text = page:evaluate("'x'.repeat(30_000_000) + 'end'", nil, { timeout = 60000 })
  expect(#text):to_equal(30000003)
  expect(text:sub(-4)):to_equal("xend")
end)

local function open_popup()
  page:navigate("/robustness/opener.html")
  return page:expect_popup(function()
    page:get_by_role("button", { name = "Open" }):click()
  end)
end

test("a click that closes its popup succeeds, and later calls say that the tab closed", function()
  local popup = open_popup()
  popup:get_by_role("button", { name = "Close" }):click()
  fails("closed", function()
    popup:get_by_text("Never there"):wait_for()
  end)
  fails("closed", function()
    popup:title()
  end)
  expect(popup:is_closed()):to_equal(true)
  page:get_by_role("button", { name = "Mark" }):click()
  expect(seen()):to_equal({ "closing", "opener" })
end)

test("a call that is waiting when its tab closes fails with the cause", function()
  local popup = open_popup()
  popup:get_by_role("button"):wait_for()
  fails("closed", function()
    popup:evaluate("new Promise(() => window.close())")
  end)
end)

test("calls to a page in an endless loop run out of time, and its tab can be closed", function()
  local stuck = context:new_page()
  stuck:navigate(args.other_site .. "/robustness/endless-loop.html")
  fails("timeout", function()
    stuck:evaluate("spin()", nil, SHORT)
  end)
  fails("timeout", function()
    stuck:title(SHORT)
  end)
  fails("timeout", function()
    stuck:snapshot(SHORT)
  end)
  fails("timeout|not_found", function()
    stuck:get_by_role("button"):click(SHORT)
  end)
  stuck:close()
  expect(stuck:is_closed()):to_equal(true)
  expect(page:evaluate("1 + 1")):to_equal(2)
end)

test("a click that sends the page into an endless loop runs out of time", function()
  page:navigate("/robustness/endless-loop.html")
  page:get_by_role("button"):wait_for()
  fails("timeout", function()
    page:get_by_role("button"):click(SHORT)
  end)
end)

test("calls to a crashed tab fail with the cause, and other tabs carry on", function()
  local doomed = context:new_page()
  doomed:navigate(args.other_site .. "/button.html")
  fails("closed", function()
    doomed:cdp("Page.crash")
  end)
  fails("closed", function()
    doomed:get_by_role("button"):click()
  end, "crash")
  fails("closed", function()
    doomed:navigate("/button.html")
  end, "crash")
  expect(doomed:is_closed()):to_equal(true)

  page:navigate("/button.html")
  page:get_by_role("button"):click()
  expect(seen()):to_equal({ "save" })
end)
