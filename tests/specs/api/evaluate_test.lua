local json = require("json")
local support = require("tests.specs.support")

local SHORT = support.SHORT
local contains, fails, open, seen = support.contains, support.fails, support.open, support.seen

test("evaluate takes an expression, statements or a function", function()
  for _, js in ipairs({
    "6 * 7",
    "const six = 6; six * 7",
    "() => 42",
    "function () { return 42 }",
    "async () => 42",
    "(() => 42)()",
    "new Promise((resolve) => setTimeout(resolve, 20, 42))",
    "42 // the answer",
    "() => 42 // the answer",
  }) do
    expect({ js, page:evaluate(js) }):to_equal({ js, 42 })
  end
end)

test("evaluate can run the same declarations twice", function()
  for _ = 1, 2 do
    expect(page:evaluate("const answer = 42; answer")):to_equal(42)
  end
end)

test("evaluate shares the page's own globals", function()
  open("<script>window.planet = 'Mars'</script><button onclick='log.push(moon)'>Go</button>")
  expect(page:evaluate("planet")):to_equal("Mars")
  page:evaluate("window.moon = 'Phobos'")
  page:locator("button"):click()
  expect(seen()):to_equal({ "Phobos" })
end)

test("an argument arrives as the same JSON", function()
  for text, value in pairs({
    ["false"] = false,
    ["0"] = 0,
    ["1.5"] = 1.5,
    ['"a\\"b\\n🌙"'] = 'a"b\n🌙',
    ["[]"] = {},
    ["{}"] = json.object(),
    ['{"list":[1,null,3]}'] = { list = { 1, json.null, 3 } },
  }) do
    expect(page:evaluate("(value) => JSON.stringify(value)", value)):to_equal(text)
  end
end)

test("null is nil alone or in an object, and json.null in a list", function()
  expect(page:evaluate("null")):to_equal(nil)
  expect(page:evaluate("undefined")):to_equal(nil)
  expect(page:evaluate("({ a: null, b: undefined, c: false })")):to_equal({ c = false })
  expect(page:evaluate("[1, null, undefined, 4]")):to_equal({ 1, json.null, json.null, 4 })
end)

test("integers stay integers, and empty lists and objects stay what they are", function()
  expect(math.type(page:evaluate("2 ** 40"))):to_equal("integer")
  expect(math.type(page:evaluate("0.5"))):to_equal("float")
  expect(json.encode(page:evaluate("[[], {}]"))):to_equal("[[],{}]")
end)

test("values that JSON has no form for come back as JSON would carry them", function()
  expect(page:evaluate("new Date(0)")):to_equal("1970-01-01T00:00:00.000Z")
  expect(page:evaluate("[NaN, Infinity]")):to_equal({ json.null, json.null })
  expect(page:evaluate("({ kept: 1, method() {} })")):to_equal({ kept = 1 })
end)

test("a circular result is an error", function()
  fails("javascript", function()
    page:evaluate("() => { const loop = {}; loop.self = loop; return loop }")
  end)
end)

test("exceptions, rejections and syntax errors raise javascript, with the page's words", function()
  fails("javascript", function()
    page:evaluate("() => { throw new TypeError('no fuel') }")
  end, "TypeError", "no fuel")
  fails("javascript", function()
    page:evaluate("() => { throw 'just text' }")
  end, "just text")
  fails("javascript", function()
    page:evaluate("Promise.reject(new Error('refused'))")
  end, "refused")
  fails("javascript", function()
    page:evaluate("noSuchName")
  end, "noSuchName")
  fails("javascript", function()
    page:evaluate("1 +* 2")
  end, "SyntaxError")
end)

test("a script that throws a SyntaxError of its own runs only once", function()
  open("<p>Text</p>")
  fails("javascript", function()
    page:evaluate("log.push('ran'), JSON.parse('{')")
  end, "SyntaxError")
  expect(seen()):to_equal({ "ran" })
end)

test("a promise that never settles runs out of time", function()
  fails("timeout", function()
    page:evaluate("new Promise(() => {})", nil, SHORT)
  end)
  expect(page:evaluate("1 + 1")):to_equal(2)
end)

test("an argument that JSON cannot carry is a usage error", function()
  fails("usage", function()
    page:evaluate("(value) => value", print)
  end)
end)

test("a locator's evaluate gets the element and the argument, in the page's world", function()
  open([[<p id="note">Moon</p><script>note.extra = "light"</script>]])
  local js = "async (element, joint) => element.textContent + joint + element.extra"
  expect(page:locator("p"):evaluate(js, "-")):to_equal("Moon-light")
end)

test("a locator's evaluate needs exactly one match, and passes on exceptions", function()
  open("<p>One</p><p>Two</p>")
  fails("not_found", function()
    page:locator("h1"):evaluate("() => 1", nil, SHORT)
  end)
  fails("ambiguous", function()
    page:locator("p"):evaluate("() => 1")
  end)
  fails("javascript", function()
    page:locator("p"):first():evaluate("(p) => p.noSuchMethod()")
  end, "noSuchMethod")
end)

test("cdp sends a raw command to the tab or the browser", function()
  expect(page:cdp("Runtime.evaluate", { expression = "6 * 7" }).result.value):to_equal(42)
  expect(page:cdp("Page.getFrameTree", {}).frameTree.frame.url):to_equal("about:blank")
  contains(browser:cdp("Browser.getVersion").product, browser:version():match("%d+%.[%d.]+"))
end)

test("a raw command that the browser refuses raises, and names the command", function()
  local ok, err = pcall(page.cdp, page, "Page.noSuchCommand")
  expect(ok):to_equal(false)
  contains(err.message, "Page.noSuchCommand")
end)
