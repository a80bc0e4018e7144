-- react-select and Radix Select.
local app = require("tests.specs.real.widgets.app")
local support = require("tests.specs.support")

local app_test, state, steps = app.tests_of("selects"), app.state, app.steps

local function option(name)
  return page:get_by_role("option", { name = name, exact = true })
end

app_test("locators choose in react-select and Radix", function()
  page:get_by_label("Country"):fill("guin")
  option("Guinea"):click()
  page:get_by_role("combobox", { name = "Origin" }):click()
  option("Norway"):click()
  page:get_by_label("Size"):click()
  option("Size 38"):click()
  expect(state()):to_equal({ country = "guinea", origin = "norway", size = "size 38", toppings = {} })
end)

app_test("plain steps choose the option with the whole label", function()
  steps("select Norway from Country", "set Country to Guinea", "select Guinea from Origin", "select Large from Size")
  expect(state()):to_equal({ country = "guinea", origin = "guinea", size = "large", toppings = {} })
end)

app_test("choosing among several adds, and never undoes a choice", function()
  steps("select Olives from Toppings", "select Basil from Toppings", "select Olives from Toppings")
  expect(state().toppings):to_equal({ "olives", "basil" })
  steps("click Remove Olives")
  expect(state().toppings):to_equal({ "basil" })
end)

app_test("select_option refuses a custom select", function()
  support.fails("rejected", function()
    page:get_by_label("Size"):select_option("Large")
  end)
  expect(state().size):to_equal(nil)
end)

app_test("extract takes neither a prompt nor a search for the choice", function()
  local size = schema.object({ size = schema.string():optional() })
  expect(extract(size, support.NO_MODEL).size or ""):to_equal("")
  steps("select Large from Size", "select Norway from Country")
  expect(extract(size, support.NO_MODEL).size):to_equal("Large")

  page:get_by_label("Country"):fill("Peru")
  support.fails("not_found", function()
    extract(schema.object({ country = schema.string() }), { model = "none", timeout = 500 })
  end)
  expect(state().country):to_equal("norway")
end)
