local support = require("tests.specs.support")

local open = support.open

before_each(function()
  open([[
    <ul>
      <li><b>Apple</b> <button>Buy</button></li>
      <li><b>Banana</b> <i>Sold out</i></li>
      <li><b>Cherry</b> <button>Buy</button></li>
      <li hidden><b>Date</b></li>
    </ul>]])
end)

local function names(items)
  return items:locator("b"):all_texts()
end

test("filter keeps or drops matches by their text", function()
  local items = page:locator("li")
  expect(names(items:filter({ has_text = "BUY" }))):to_equal({ "Apple", "Cherry" })
  expect(names(items:filter({ has_text = regex("an+a") }))):to_equal({ "Banana" })
  expect(names(items:filter({ has_not_text = "buy" }))):to_equal({ "Banana", "Date" })
end)

test("filter keeps or drops matches by what is inside them", function()
  local items, button = page:locator("li"), page:get_by_role("button")
  expect(names(items:filter({ has = button }))):to_equal({ "Apple", "Cherry" })
  expect(names(items:filter({ has_not = button }))):to_equal({ "Banana", "Date" })
  expect(items:filter({ has = page:locator("ul") }):count()):to_equal(0)
end)

test("filter keeps visible or hidden matches", function()
  expect(page:locator("li"):filter({ visible = true }):count()):to_equal(3)
  expect(names(page:locator("li"):filter({ visible = false }))):to_equal({ "Date" })
end)

test("a match must pass every condition, given together, chained or to locator", function()
  local both = { has_text = "Buy", has_not_text = "Apple" }
  expect(names(page:locator("li"):filter(both))):to_equal({ "Cherry" })
  expect(names(page:locator("li", both))):to_equal({ "Cherry" })
  expect(names(page:locator("li"):filter({ has_text = "Buy" }):filter({ has_text = "Apple" }))):to_equal({ "Apple" })
end)

test("narrowing leaves the original locator as it was", function()
  local items = page:locator("li")
  expect(items:filter({ has_text = "Buy" }):first():count()):to_equal(1)
  expect(items:count()):to_equal(4)
end)

test("or_ gives the matches of both in page order, each once", function()
  expect(page:locator("i"):or_(page:locator("button")):all_texts()):to_equal({ "Buy", "Sold out", "Buy" })
  expect(page:locator("i"):or_(page:get_by_text("Sold out")):count()):to_equal(1)
  expect(page:locator("#missing"):or_(page:locator("i")):text_content()):to_equal("Sold out")
end)

test("first, last and nth count from 1, or back from -1", function()
  local items = page:locator("b")
  expect(items:first():text_content()):to_equal("Apple")
  expect(items:last():text_content()):to_equal("Date")
  expect(items:nth(1):text_content()):to_equal("Apple")
  expect(items:nth(3):text_content()):to_equal("Cherry")
  expect(items:nth(-1):text_content()):to_equal("Date")
  expect(items:nth(-3):text_content()):to_equal("Banana")
end)

test("nth beyond either end matches nothing", function()
  expect(page:locator("b"):nth(5):count()):to_equal(0)
  expect(page:locator("b"):nth(-5):count()):to_equal(0)
end)

test("all gives a locator for each match", function()
  local items = page:locator("li"):all()
  expect(#items):to_equal(4)
  expect(names(items[2])):to_equal({ "Banana" })
end)

test("all and count do not wait for a match", function()
  expect(page:locator("#missing"):all()):to_equal({})
  expect(page:locator("#missing"):count()):to_equal(0)
end)

test("a locator is looked up afresh by every call", function()
  local first = page:locator("b"):first()
  expect(first:text_content()):to_equal("Apple")
  page:evaluate("document.querySelector('li').remove()")
  expect(first:text_content()):to_equal("Banana")
  open("<b>Elderberry</b>")
  expect(first:text_content()):to_equal("Elderberry")
end)
