-- A thousand rows in TanStack Virtual.
local app = require("tests.specs.real.widgets.app")
local support = require("tests.specs.support")

local app_test, state, steps = app.tests_of("list"), app.state, app.steps

local function orders()
  return page:get_by_role("region", { name = "Orders" })
end

local function row(number)
  return page:get_by_role("listitem"):filter({ has = page:get_by_text("Order " .. number, { exact = true }) })
end

app_test("scroll_records gives each row once, in order", function()
  local expected = {}
  for number = 1, 1000 do
    expected[number] = { order = "Order " .. number }
  end
  expect(page:get_by_role("listitem"):scroll_records({ order = "span" })):to_equal(expected)
end)

app_test("a row that is not drawn is acted on after scroll_until, and not before", function()
  support.fails("not_found", function()
    act("click Ship in the row for Order 300", { model = "none", timeout = 500 })
  end)
  orders():scroll_until(row(300))
  steps("click Ship in the row for Order 300")
  orders():scroll_until(row(40))
  row(40):get_by_role("button"):click()
  expect(state()):to_equal({ 300, 40 })
end)

app_test("plain steps scroll the list where the page stands still, and the outline says where more is", function()
  support.contains(page:snapshot(), "[scrollable more-below e")
  steps("scroll to 50%")
  row(500):wait_for()
  support.contains(page:snapshot(), "[scrollable more-above more-below e")
  steps("scroll to the bottom", "click Ship in the row for Order 1000")
  support.contains(page:snapshot(), "[scrollable more-above e")
  expect(state()):to_equal({ 1000 })
end)
