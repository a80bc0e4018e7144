-- Shoelace's web components.
local app = require("tests.specs.real.widgets.app")
local support = require("tests.specs.support")

local app_test, state, steps = app.tests_of("components"), app.state, app.steps

local ACCOUNT = { name = "Ada", notes = "Hello", plan = "team", newsletter = true, dark = true }

local function fill_by_steps()
  steps("type Ada into Full name", "fill Notes with Hello", "select Team from Plan")
  steps("check Newsletter", "turn on Dark mode")
end

app_test("locators fill the form and confirm its dialog", function()
  page:get_by_label("Full name"):fill("Ada")
  page:get_by_label("Notes"):type("Hello")
  page:get_by_role("combobox", { name = "Plan" }):click()
  page:get_by_role("option", { name = "Team", exact = true }):click()
  page:get_by_label("Newsletter"):check()
  page:get_by_role("switch", { name = "Dark mode" }):check()
  page:get_by_role("button", { name = "Save" }):click()
  locator("sl-dialog"):get_by_role("button", { name = "Save" }):click()
  expect(state().saved):to_equal(ACCOUNT)
end)

app_test("plain steps fill the form and confirm its dialog", function()
  fill_by_steps()
  steps("click Save")
  expect(state().saved):to_equal(nil)
  steps("click Save in the dialog")
  expect(state().saved):to_equal(ACCOUNT)
end)

app_test("a step waits for a dialog inside a shadow root to go", function()
  steps("click Save", "click Save in the dialog")
  support.lacks(page:snapshot(), "Save the account?")
  expect(state().saved):to_equal({})
end)

app_test("a component stands for the field inside it", function()
  locator("sl-input"):fill("Ada")
  locator("sl-checkbox"):check()
  expect(state().form):to_equal({ name = "Ada", newsletter = true })
  expect(locator("sl-input"):input_value()):to_equal("Ada")
  expect(locator("sl-input")):to_have_value("Ada")
  expect(locator("sl-checkbox")):to_be_checked()
end)

app_test("choosing among several closes the list, and keeps a choice that the box has no room to show", function()
  locator("sl-select[multiple]"):evaluate("(select) => { select.maxOptionsVisible = 1; }")
  steps("select Orbits from Topics", "select Tides from Topics", "select Tides from Topics", "check Newsletter")
  expect(state().form):to_equal({ topics = { "orbits", "tides" }, newsletter = true })
end)

app_test("an open dropdown and its list are one thing", function()
  page:get_by_role("combobox", { name = "Plan" }):click()
  expect(page:get_by_role("listbox", { name = "Plan" })):to_be_visible()
  steps("select Free from Plan")
  expect(state().form.plan):to_equal("free")
end)

app_test("extract copies the form's values with no model", function()
  fill_by_steps()
  steps("uncheck Newsletter", "select Craters from Topics", "select Tides from Topics")
  local text, flag = schema.string(), schema.boolean()
  local form = { full_name = text, notes = text, plan = text, topics = text, newsletter = flag, dark_mode = flag }
  expect(extract(schema.object(form), support.NO_MODEL)):to_equal({
    full_name = "Ada",
    notes = "Hello",
    plan = "Team",
    topics = "Craters, Tides",
    newsletter = false,
    dark_mode = true,
  })
end)
