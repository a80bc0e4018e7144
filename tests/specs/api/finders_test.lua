local support = require("tests.specs.support")

local fails, open = support.fails, support.open

local function ids(matches)
  local found = {}
  for index, match in ipairs(matches:all()) do
    found[index] = match:get_attribute("id")
  end
  return table.concat(found, " ")
end

test("a selector is CSS unless it says otherwise", function()
  open([[<p id="a" class="note">One</p><div><p id="b" class="note">Two</p></div><p id="c">Three</p>]])
  expect(ids(page:locator("p.note"))):to_equal("a b")
  expect(ids(page:locator("div > p"))):to_equal("b")
  expect(ids(page:locator("#c, #a"))):to_equal("a c")
  expect(ids(locator("p:not(.note)"))):to_equal("c")
end)

test("XPath is named by its prefix or a leading slash, and stays inside a parent locator", function()
  open([[<p id="a">One</p><div id="box"><p id="b">Two</p></div>]])
  expect(ids(page:locator("xpath=//p[text()='One']"))):to_equal("a")
  expect(ids(page:locator("//p"))):to_equal("a b")
  expect(ids(page:locator("div"):locator("//p"))):to_equal("b")
  expect(ids(page:locator("#b"):locator("xpath=.."))):to_equal("box")
end)

test("a text selector matches a substring, or the whole text when quoted", function()
  open([[<p id="a">Log in</p><p id="b">Log in again</p>]])
  expect(ids(page:locator("text=log IN"))):to_equal("a b")
  expect(ids(page:locator('text="Log in"'))):to_equal("a")
end)

test("a chain looks for each part inside the one before, and gives an element once", function()
  open([[<div><div><b id="a">Go</b></div></div><b id="b">Go</b>]])
  expect(ids(page:locator("div >> text=Go"))):to_equal("a")
  expect(ids(page:locator("div"):locator("b"))):to_equal("a")
end)

test("a quoted >> does not split a selector", function()
  open([[<a id="a" title="next >> page">Next >> page</a>]])
  expect(ids(page:locator('[title="next >> page"]'))):to_equal("a")
  expect(ids(page:locator('text="Next >> page"'))):to_equal("a")
end)

test("a malformed selector is a usage error that quotes it", function()
  open("<p>Text</p>")
  fails("usage", function()
    page:locator("p[[x"):count()
  end, "p[[x")
  fails("usage", function()
    page:locator("xpath=//p["):click()
  end, "//p[")
end)

test("finders search open shadow roots at any depth", function()
  open([[
    <div id="host"><template shadowrootmode="open">
      <div><template shadowrootmode="open">
        <label for="a">Code</label><input id="a"><button id="b">Inner</button>
      </template></div>
    </template></div>]])
  expect(ids(page:locator("button"))):to_equal("b")
  expect(ids(page:locator("#host"):get_by_role("button"))):to_equal("b")
  expect(ids(page:get_by_text("Inner"))):to_equal("b")
  expect(ids(page:get_by_label("Code"))):to_equal("a")
end)

test("a frame's document is searched only from inside its iframe", function()
  open([[<iframe srcdoc="<button id='a'>Inside</button>"></iframe><button id="b">Outside</button>]])
  expect(ids(page:locator("iframe"):get_by_role("button"))):to_equal("a")
  expect(ids(page:locator("iframe >> button"))):to_equal("a")
  expect(ids(page:get_by_role("button"))):to_equal("b")
end)

test("get_by_role knows implicit and explicit roles", function()
  open([[
    <button id="a">A</button><input id="b" type="submit"><div id="c" role="button">C</div>
    <button id="d" role="tab">D</button><a id="e" href="#">E</a><a id="f">F</a>
    <input id="g"><textarea id="h"></textarea><input id="i" type="search"><input id="j" type="number">
    <select id="k"></select><select id="l" multiple></select><nav id="m">M</nav>]])
  for role, expected in pairs({
    button = "a b c",
    tab = "d",
    link = "e",
    textbox = "g h",
    searchbox = "i",
    spinbutton = "j",
    combobox = "k",
    listbox = "l",
    navigation = "m",
  }) do
    expect({ role, ids(page:get_by_role(role)) }):to_equal({ role, expected })
  end
end)

test("get_by_role matches the accessible name, wherever it comes from", function()
  open([[
    <button id="a">Save   draft</button><button id="b" aria-label="Save all">Other</button>
    <span id="caption">Save as</span><button id="c" aria-labelledby="caption">Other</button>
    <button id="d"><img alt="Save"></button><input id="e" type="button" value="Autosave">
    <button id="f" title="Save copy"></button><button id="g">Quit<span hidden> and save</span></button>]])
  expect(ids(page:get_by_role("button", { name = "save" }))):to_equal("a b c d e f")
  expect(ids(page:get_by_role("button", { name = "SAVE DRAFT" }))):to_equal("a")
  expect(ids(page:get_by_role("button", { name = "Save", exact = true }))):to_equal("d")
  expect(ids(page:get_by_role("button", { name = regex("^Save a") }))):to_equal("b c")
  expect(ids(page:get_by_role("button", { name = "Other" }))):to_equal("")
end)

test("get_by_role narrows by state", function()
  open([[
    <input id="a" type="checkbox" checked><input id="b" type="checkbox">
    <button id="c" disabled>C</button><button id="d" aria-expanded="true">D</button>
    <button id="e" aria-expanded="false">E</button><button id="f" aria-pressed="true">F</button>
    <div id="g" role="tab" aria-selected="true">G</div><div id="h" role="tab" aria-selected="false">H</div>
    <h1 id="i">I</h1><h2 id="j">J</h2><div id="k" role="heading" aria-level="2">K</div>]])
  expect(ids(page:get_by_role("checkbox", { checked = true }))):to_equal("a")
  expect(ids(page:get_by_role("checkbox", { checked = false }))):to_equal("b")
  expect(ids(page:get_by_role("button", { disabled = true }))):to_equal("c")
  expect(ids(page:get_by_role("button", { disabled = false }))):to_equal("d e f")
  expect(ids(page:get_by_role("button", { expanded = true }))):to_equal("d")
  expect(ids(page:get_by_role("button", { expanded = false }))):to_equal("e")
  expect(ids(page:get_by_role("button", { pressed = true }))):to_equal("f")
  expect(ids(page:get_by_role("tab", { selected = true }))):to_equal("g")
  expect(ids(page:get_by_role("heading", { level = 2 }))):to_equal("j k")
end)

test("get_by_role leaves out hidden elements unless asked", function()
  open([[
    <button id="a">Go</button><button id="b" hidden>Go</button>
    <div aria-hidden="true"><button id="c">Go</button></div><button id="d" style="visibility: hidden">Go</button>]])
  expect(ids(page:get_by_role("button"))):to_equal("a")
  expect(ids(page:get_by_role("button", { name = "Go", include_hidden = true }))):to_equal("a b c d")
end)

test("get_by_text gives the smallest elements that hold the text", function()
  open([[<div><p id="a">Hello <b id="b">wide</b> world</p></div>]])
  expect(ids(page:get_by_text("wide"))):to_equal("b")
  expect(ids(page:get_by_text("Hello wide"))):to_equal("a")
end)

test("get_by_text ignores case and white space, until exact or a regex narrows it", function()
  open('<p id="a">  Grüße\n  aus&nbsp;Köln </p><p id="b">GRÜßE AUS KÖLN!</p>')
  expect(ids(page:get_by_text("grüße aus   köln"))):to_equal("a b")
  expect(ids(page:get_by_text("Grüße aus Köln", { exact = true }))):to_equal("a")
  expect(ids(page:get_by_text("Grüße", { exact = true }))):to_equal("")
  expect(ids(page:get_by_text(regex("köln!$", "i")))):to_equal("b")
  expect(ids(page:get_by_text(regex("köln")))):to_equal("")
end)

test("get_by_text takes quotes and pattern characters literally", function()
  open([[<p id="a">Say "hi" (it's $5.00) >> \o/</p><p id="b">$5x00</p>]])
  expect(ids(page:get_by_text([["hi" (it's $5.00) >> \o/]]))):to_equal("a")
  expect(ids(page:get_by_text("$5.00"))):to_equal("a")
end)

test("get_by_text reads a submit button's value, but no script, style or title", function()
  open([[<title>Send</title><input id="a" type="submit" value="Send"><script>"Send"</script><style>/* Send */</style>]])
  expect(ids(page:get_by_text("Send"))):to_equal("a")
end)

test("get_by_label finds a control by each kind of label", function()
  open([[
    <label for="a">Name</label><input id="a"><label>Last name <input id="b"></label>
    <input id="c" aria-label="Nickname"><span id="caption">Pet name</span><input id="d" aria-labelledby="caption">
    <input id="e" placeholder="Name">]])
  expect(ids(page:get_by_label("name"))):to_equal("a b c d")
  expect(ids(page:get_by_label("Name", { exact = true }))):to_equal("a")
  expect(ids(page:get_by_label(regex("^(Last|Pet)")))):to_equal("b d")
end)

for _, case in ipairs({
  { finder = "get_by_placeholder", element = '<input id="%s" placeholder="%s">' },
  { finder = "get_by_alt_text", element = '<img id="%s" alt="%s">' },
  { finder = "get_by_title", element = '<span id="%s" title="%s">Text</span>' },
}) do
  test(case.finder .. " matches a substring, the exact text or a regex", function()
    local first, second = case.element:format("a", "Moon"), case.element:format("b", "Full moon")
    open(first .. "<div>" .. second .. "</div><p>Moon</p>")
    local find = page[case.finder]
    expect(ids(find(page, "MOON"))):to_equal("a b")
    expect(ids(find(page, "Moon", { exact = true }))):to_equal("a")
    expect(ids(find(page, regex("^Full")))):to_equal("b")
    local box = page:locator("div")
    expect(ids(box[case.finder](box, "moon"))):to_equal("b")
  end)
end

test("get_by_test_id matches the whole value, with its case", function()
  open(
    [[<p id="a" data-testid="row">A</p><div><p id="b" data-testid="row-2">B</p></div><p id="c" data-testid="Row">C</p>]]
  )
  expect(ids(page:get_by_test_id("row"))):to_equal("a")
  expect(ids(page:get_by_test_id(regex("^row")))):to_equal("a b")
  expect(ids(page:locator("div"):get_by_test_id(regex("^row")))):to_equal("b")
end)
