local support = require("tests.specs.verbs.support")

before_each(support.fresh_cache)

--- A dropdown whose options come at the end of the body, 200 ms after it is clicked.
local function dropdown(attributes, options)
  local html = [[<div id="fruit" role="combobox" tabindex="0" aria-label="Fruit" aria-expanded="false"
    data-delay="200" data-options="%s" %s>Choose</div>]]
  return html:format(options or "Apple|Pineapple|Pear|Prickly pear", attributes or "")
end

test("one act opens a custom dropdown, waits for its options and commits one", function()
  support.show(dropdown())
  act("select Pear from the Fruit dropdown")
  expect(locator("#fruit"):inner_text()):to_equal("Pear")
  expect(page:get_by_role("listbox"):count()):to_equal(0)
end)

test("a dropdown that is a read-only input is chosen from too", function()
  support.show([[<label>Fruit
    <input id="fruit" role="combobox" readonly aria-expanded="false"
      data-delay="200" data-options="Apple|Pear"></label>]])
  act("select Pear from Fruit")
  expect(locator("#fruit"):input_value()):to_equal("Pear")
end)

test("a dropdown that is already open is not closed by mistake", function()
  support.show(dropdown())
  locator("#fruit"):click()
  page:get_by_role("listbox"):wait_for()
  act("select Apple from the Fruit dropdown")
  expect(locator("#fruit"):inner_text()):to_equal("Apple")
end)

test("an option of the same name in another list is left alone", function()
  support.show(
    [[<div role="listbox" aria-label="Recent"><div id="recent" role="option">Pear</div></div>]] .. dropdown()
  )
  act("select Pear from the Fruit dropdown")
  expect(locator("#fruit"):inner_text()):to_equal("Pear")
  expect(support.pressed()):to_equal({ "fruit", "fruit-options" })
end)

test("an option that does not exist raises and lists those that do", function()
  support.show(dropdown())
  local err = support.raises("not_found", act, "select Mango from the Fruit dropdown", { timeout = 1500 })
  support.contains(err.message, "Pineapple")
  expect(locator("#fruit"):inner_text()):to_equal("Choose")
end)

test("an option that is only highlighted is not a success, and is not cached", function()
  local model, requests = support.acting("#fruit", "select", "Pear")
  support.show(dropdown("data-highlight-only"))
  support.raises("rejected|timeout", act, "I fancy a Pear", { model = model, timeout = 1500 })
  local before = #requests
  support.show(dropdown())
  act("I fancy a Pear", { model = model })
  expect(#requests):to_equal(before + 1)
end)

test("a replay both opens the dropdown and chooses, wherever the option now is", function()
  local model, requests = support.acting("#fruit", "select", "Pear")
  for _, options in ipairs({ "Apple|Pear|Plum", "Pear|Prickly pear|Apple" }) do
    support.show(dropdown("", options))
    act("I fancy a Pear", { model = model })
    expect(locator("#fruit"):inner_text()):to_equal("Pear")
  end
  expect(#requests):to_equal(1)
end)

test("selecting in something that is no dropdown raises", function()
  support.show([[<button id="fruit">Fruit</button>]])
  local model = support.acting("#fruit", "select", "Pear")
  local options = { model = model, timeout = support.SHORT }
  support.raises("rejected|not_found|timeout|schema", act, "I fancy a Pear", options)
end)
