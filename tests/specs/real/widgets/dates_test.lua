-- flatpickr.
local app = require("tests.specs.real.widgets.app")
local support = require("tests.specs.support")
local verbs = require("tests.specs.verbs.support")

local app_test, state, steps = app.tests_of("dates"), app.state, app.steps

app_test("a date that is filled in is taken at Enter", function()
  page:get_by_label("Arrival"):fill("2031-05-04")
  page:get_by_label("Arrival"):press("Enter")
  expect(state().arrival):to_equal("2031-05-04")
end)

app_test("plain steps type a date", function()
  steps("type 2031-06-07 into Arrival", "press Enter")
  expect(state().arrival):to_equal("2031-06-07")
end)

app_test("a field that only its picker sets refuses text", function()
  support.fails("timeout", function()
    page:get_by_label("Departure"):fill("2031-06-07", support.SHORT)
  end, "read-only")
  expect(state().departure):to_equal("2031-03-09")
end)

app_test("locators pick a day in another month", function()
  page:get_by_label("Departure"):click()
  local calendar = locator(".flatpickr-calendar.open")
  calendar:locator(".flatpickr-next-month"):click()
  calendar:get_by_label("April 22, 2031"):click()
  expect(state().departure):to_equal("2031-04-22")
end)

app_test("plain steps pick a day of the month that is shown, not its neighbour's", function()
  steps("click Departure", "select May from Month", "click 28")
  expect(state().departure):to_equal("2031-05-28")
end)

app_test("a model can tell the calendar's nameless arrows apart", function()
  steps("click Departure")
  local model = verbs.model(function(request)
    return verbs.action(verbs.ref_after(verbs.outline(request), "prev-month"))
  end)
  act("go back a month", { model = model, cache = false })
  steps('click "February 14, 2031"')
  expect(state().departure):to_equal("2031-02-14")
end)
