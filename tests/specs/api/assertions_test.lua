local json = require("json")
local support = require("tests.specs.support")

local SHORT = support.SHORT
local fails, open = support.fails, support.open

local PAGE = [[
  <title>Your orders</title>
  <h1 class="big" data-empty>  Two
    orders </h1>
  <p id="secret" hidden>Secret</p>
  <ul><li>Rocket</li><li>Fuel</li></ul>
  <input id="city" value="Paris"><input id="on" type="checkbox" checked><input id="off" type="checkbox" disabled>]]

local function subject(selector)
  return selector and page:locator(selector) or page
end

--- Calls `expect(subject):<name>(argument..., options)`.
local function check(name, case, options)
  local arguments = { table.unpack(case) }
  arguments[#arguments + 1] = options
  local expectation = expect(subject(case.on))
  expectation[name](expectation, table.unpack(arguments))
end

-- For each assertion: cases where it holds, and cases where it does not. `on` is a selector, or nil for the page.
for _, assertion in ipairs({
  { name = "to_be_visible", holds = { { on = "h1" } }, breaks = { { on = "#secret" }, { on = "#missing" } } },
  { name = "to_be_hidden", holds = { { on = "#secret" }, { on = "#missing" } }, breaks = { { on = "h1" } } },
  { name = "to_be_enabled", holds = { { on = "#on" } }, breaks = { { on = "#off" } } },
  { name = "to_be_checked", holds = { { on = "#on" } }, breaks = { { on = "#off" } } },
  {
    name = "to_have_text",
    holds = {
      { on = "h1", "Two orders" },
      { on = "h1", regex("ORDERS", "i") },
      { on = "li", { "Rocket", regex("^F") } },
    },
    breaks = {
      { on = "h1", "Two" },
      { on = "h1", "two orders" },
      { on = "li", { "Fuel", "Rocket" } },
      { on = "li", { "Rocket" } },
    },
  },
  {
    name = "to_contain_text",
    holds = { { on = "h1", "wo ord" }, { on = "ul", regex("Fu.l") } },
    breaks = { { on = "h1", "Three" } },
  },
  {
    name = "to_have_value",
    holds = { { on = "#city", "Paris" }, { on = "#city", regex("^Par") } },
    breaks = { { on = "#city", "Par" }, { on = "#city", "" } },
  },
  {
    name = "to_have_attribute",
    holds = { { on = "h1", "class", "big" }, { on = "h1", "class", regex("^b") }, { on = "h1", "data-empty", "" } },
    breaks = { { on = "h1", "class", "bi" }, { on = "h1", "title", "" } },
  },
  { name = "to_have_count", holds = { { on = "li", 2 }, { on = "#missing", 0 } }, breaks = { { on = "li", 1 } } },
  { name = "to_have_url", holds = { { "/orders?page=2" }, { regex("page=\\d$") } }, breaks = { { "/orders" } } },
  { name = "to_have_title", holds = { { "Your orders" }, { regex("orders$") } }, breaks = { { "Your" } } },
}) do
  local function run(passing, failing, name)
    open(PAGE)
    page:evaluate("history.replaceState(null, '', '/orders?page=2')")
    for _, case in ipairs(passing) do
      check(name, case)
    end
    for _, case in ipairs(failing) do
      fails("assertion", function()
        check(name, case, { timeout = 300 })
      end)
    end
  end

  test(assertion.name .. " passes when it is so, and raises when it is not", function()
    run(assertion.holds, assertion.breaks, assertion.name)
  end)

  test(("not_%s is its opposite"):format(assertion.name), function()
    run(assertion.breaks, assertion.holds, "not_" .. assertion.name)
  end)
end

test("to_have_attribute with no value asks only that the attribute is there", function()
  open(PAGE)
  expect(page:locator("h1")):to_have_attribute("data-empty")
  expect(page:locator("h1")):not_to_have_attribute("title")
  fails("assertion", function()
    expect(page:locator("h1")):to_have_attribute("title", nil, SHORT)
  end, "title")
end)

test("ignore_case relaxes the text assertions", function()
  open(PAGE)
  expect(page:locator("h1")):to_have_text("TWO ORDERS", { ignore_case = true })
  expect(page:locator("h1")):to_contain_text("ORDERS", { ignore_case = true })
  fails("assertion", function()
    expect(page:locator("h1")):not_to_have_text("TWO ORDERS", { ignore_case = true, timeout = 300 })
  end)
end)

test("assertions wait to come true", function()
  open(PAGE)
  local function soon(js)
    page:evaluate(("setTimeout(() => { %s }, 100)"):format(js))
  end
  soon("secret.hidden = false")
  expect(page:locator("#secret")):to_be_visible()
  soon("secret.textContent = 'Told'")
  expect(page:locator("#secret")):not_to_have_text("Secret")
  soon("city.value = 'Rome'")
  expect(page:locator("#city")):to_have_value("Rome")
  soon("on.checked = false")
  expect(page:locator("#on")):not_to_be_checked()
  soon("document.querySelector('li').remove()")
  expect(page:locator("li")):to_have_count(1)
  soon("location.href = '/navigation/second.html'")
  expect(page):to_have_title("Second")
  soon("location.href = '/navigation/first.html'")
  expect(page:locator("h1")):to_have_text("First page")
end)

test("a failed assertion says what it wanted and what it found", function()
  open(PAGE)
  fails("assertion", function()
    expect(page:locator("h1")):to_have_text("No orders", SHORT)
  end, "h1", "No orders", "Two orders")
  fails("assertion", function()
    expect(page:locator("#city")):to_have_value("Rome", SHORT)
  end, "Rome", "Paris")
  fails("assertion", function()
    expect(page):to_have_title("Basket", SHORT)
  end, "Basket", "Your orders")
end)

test("a negated assertion about an element's content does not pass for a missing element", function()
  open(PAGE)
  local missing = expect(page:locator("#missing"))
  fails("assertion", function()
    missing:not_to_have_text("Error", { timeout = 300 })
  end)
  fails("assertion", function()
    missing:not_to_be_checked({ timeout = 300 })
  end)
end)

test("an assertion about one element is ambiguous on several", function()
  open(PAGE)
  fails("ambiguous", function()
    expect(page:locator("li")):to_have_text("Rocket", SHORT)
  end)
  fails("ambiguous", function()
    expect(page:locator("li")):to_be_visible(SHORT)
  end)
end)

test("an assertion on the wrong kind of subject is a usage error", function()
  fails("usage", function()
    expect("text"):to_be_visible()
  end)
  fails("usage", function()
    expect(page:locator("h1")):to_have_title("Title")
  end)
end)

test("to_equal compares plain values, and tables by their contents", function()
  for _, pair in ipairs({ { 1, 1.0 }, { "a", "a" }, { false, false }, {}, { { 1, { a = {} } }, { 1, { a = {} } } } }) do
    expect(pair[1]):to_equal(pair[2])
    fails("assertion", function()
      expect(pair[1]):not_to_equal(pair[2])
    end)
  end
end)

test("to_equal tells apart types, order, and extra or missing keys", function()
  for _, pair in ipairs({
    { 1, "1" },
    { false, nil },
    { { 1, 2 }, { 2, 1 } },
    { { a = 1 }, { a = 1, b = 2 } },
    { { a = 1, b = 2 }, { a = 1 } },
    { { json.null }, {} },
  }) do
    expect(pair[1]):not_to_equal(pair[2])
    fails("assertion", function()
      expect(pair[1]):to_equal(pair[2])
    end)
  end
end)

test("a failed to_equal shows both values", function()
  fails("assertion", function()
    expect({ city = "Paris" }):to_equal({ city = "Rome" })
  end, "Paris", "Rome")
end)
