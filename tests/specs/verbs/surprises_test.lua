-- Pages and changes on which a careless verb would land on the wrong element, give a wrong value or leak one.
local support = require("tests.specs.verbs.support")

local folder
before_each(function()
  folder = support.fresh_cache()
end)

local SHORT = { timeout = support.SHORT }

local function prompt_now()
  local model, requests = support.extracting("Nothing much.", "derived")
  extract("a summary", { model = model })
  return support.prompt(requests[1])
end

test("a secret stays masked in the form that a field gives it", function()
  support.show([[<label>Token <input oninput="value = value.replaceAll('-', ' '); shown.textContent = value"></label>
    <p id="shown"></p>]])
  act("fill Token with %it%", { variables = { it = secret("SPEC_SECRET") } })
  expect(locator("#shown")):to_contain_text("m4rker S3cret")
  support.lacks(prompt_now(), "S3cret")
end)

test("a variable that was typed stays out of later prompts, and comes back in extracted text", function()
  support.show([[<label>Email <input></label><p>Welcome GRACE@example.com</p>]])
  act("type %user% into Email", { variables = { user = "grace@example.com" } })
  local model, requests = support.extracting("Welcome %user%", "selection")
  expect(extract("the greeting", { model = model })):to_equal("Welcome GRACE@example.com")
  support.lacks((support.prompt(requests[1]) .. support.read_folder(folder)):lower(), "grace")
end)

for _, case in ipairs({
  { "get the 2023 report", "Report (2023)", "Report (2024)" },
  { "go with the 10 pack", "Pack (10)", "Pack (50)" },
}) do
  test(("a step for %s is not replayed on %s"):format(case[2], case[3]), function()
    support.show(("<button>%s</button>"):format(case[2]))
    act(case[1], { model = (support.acting("button")) })
    support.redraw(("<button>%s</button>"):format(case[3]))
    support.raises("not_found", act, case[1], SHORT)
    expect(support.pressed()):to_equal({})
  end)
end

test("a step follows a button whose count has changed", function()
  support.show([[<button id="cart">Cart (1)</button>]])
  act("let me see what I have", { model = (support.acting("button")) })
  support.redraw([[<button id="cart">Cart (2)</button>]])
  act("let me see what I have")
  expect(support.pressed()):to_equal({ "cart" })
end)

test("a step does not press a toggle that is in the other state by now", function()
  support.show([[<button aria-pressed="false" onclick="this.ariaPressed = 'true'">Mute</button>]])
  act("silence it", { model = (support.acting("button")) })
  support.raises("not_found", act, "silence it", SHORT)
end)

for title, case in pairs({
  ["before their boxes"] = {
    'Email <input type="checkbox"> SMS <input type="checkbox" id="it"> Post <input type="checkbox">',
    "check SMS",
  },
  ["after their boxes"] = { 'Via: <input type="checkbox"> Email <input type="checkbox" id="it"> SMS', "check SMS" },
  ["on lines of their own"] = { 'Email <input type="checkbox"><br>SMS <input type="checkbox" id="it">', "check SMS" },
  ["after their fields"] = { '<input id="it"><label>Given</label><input><label>Family</label>', "fill Given with on" },
  ["above fields with hints"] = { 'Age<br><input> years<br>Town<br><input id="it"> if any', "fill Town with on" },
}) do
  test("loose labels are read " .. title, function()
    support.show("<div>" .. case[1] .. "</div>")
    expect(locator(act(case[2]).actions[1].selector)):to_have_attribute("id", "it")
  end)
end

test("a dropdown that goes on showing a longer label has not taken the choice", function()
  support.show([[<div role="combobox" tabindex="0" aria-label="Size" aria-expanded="false" data-highlight-only
    data-options="Large|Extra Large">Extra Large</div>]])
  support.raises("rejected", act, "select Large from Size", { timeout = 1500 })
end)

test("an option is chosen by its label, and never by a hidden value", function()
  support.show([[<label>Packs <select><option value="1">6 pack<option value="6">36 pack</select></label>]])
  support.raises("not_found", act, "select 6 from Packs", SHORT)
  expect(locator("select")):to_have_value("1")
end)

test("the row for someone is not a row that only mentions them", function()
  support.show([[<table><tr><th>Name<th>Manager<th><tr id="ann"><td>Ann<td>Bob<td><button>Delete</button>
    <tr><td>Bob Ray<td>Zed<td><button>Delete</button></table>]])
  support.raises("not_found", act, "click Delete in the row for Bob", SHORT)
  act("click Delete in the row with Bob")
  expect(support.pressed()):to_equal({ "ann" })
end)

test("a place may follow the value, and a manner is no part of one", function()
  support.show([[<h2>Billing</h2><label>City <input></label><h2>Shipping</h2><label>City <input id="it"></label>]])
  act("fill City with Rome in the Shipping section")
  support.raises("model", act, "type Oslo slowly into City in the Shipping section", SHORT)
  support.raises("model", act, "set City to empty in the Shipping section", SHORT)
  expect(locator("#it")):to_have_value("Rome")
end)

test("a model is told the date when the instruction speaks of it", function()
  support.show([[<label>Date <input type="date"></label>]])
  local model, requests = support.acting("input", "fill", "2031-01-02")
  act("fill Date with today's date", { model = model })
  assert(requests[1].messages[2].content:find("^Today is %a+ %d+%-%d+%-%d+"))
end)

local ROW = "<li><h3>%s</h3><p>%s</p></li>"
local LIST = "<title>Shop</title><h2>%s</h2><ul>" .. ROW:format("Lamp", "<span>$5</span>") .. "%s</ul>"

for title, change in pairs({
  ["a struck-out price"] = { "Results", "<span><s>$7</s></span> <b>$4</b>" },
  ["a price struck out by its style"] = { "Results", '<span style="text-decoration: line-through">$7</span>' },
  ["raised cents"] = { "Results", "<span>$7</span><sup>99</sup>" },
  ["words in the price's place"] = { "Results", "<span>Save $2</span>" },
  ["another heading"] = { "You may also like", "<span>$7</span>" },
}) do
  test("a recipe does not read a list with " .. title, function()
    local shape = schema.array(schema.object({ name = schema.string(), price = schema.money() }))
    local model = support.extracting({ { name = "Lamp", price = "$5" }, { name = "Rug", price = "$7" } })
    support.show(LIST:format("Results", ROW:format("Rug", "<span>$7</span>")))
    extract("every product", shape, { model = model })
    support.redraw(LIST:format("Results", ROW:format("Desk", "<span>$9</span>")))
    expect(extract("every product", shape)[2]):to_equal({ name = "Desk", price = 9 })
    support.redraw(LIST:format(change[1], ROW:format("Rug", change[2])))
    support.contains(support.raises("model", extract, "every product", shape, SHORT).message, "recipe")
  end)
end

test("a table's total is not one of its rows, and raised cents are not more digits", function()
  local shape = schema.array(schema.object({ item = schema.string(), price = schema.money() }))
  support.show("<table><tr><th>Item<th>Price<tr><td>Lamp<td>$5<tr><td>Total<td>$5</table>")
  expect(extract(shape)):to_equal({ { item = "Lamp", price = 5 } })
  support.redraw("<table><tr><th>Item<th>Price<tr><td>Lamp<td>$5<sup>99</sup></table>")
  support.raises("schema", extract, shape, SHORT)
end)

test("an amount that has lost its sign is not a copy", function()
  support.show("<p>Balance -$50.00</p>")
  local options = { model = (support.extracting({ balance = "$50.00" })) }
  support.raises("schema", extract, "the balance", schema.object({ balance = schema.money() }), options)
end)

local SEVERAL = [[<div id="box" role="combobox" aria-label="Toppings" aria-expanded="false" tabindex="0">Ham</div>
  <div role="listbox" aria-multiselectable="true" hidden style="position: absolute">
    <div role="option" aria-selected="true">Ham</div><div role="option" aria-selected="false">Egg</div></div>]]
local SEVERAL_SCRIPT = [[() => {
  const list = document.querySelector("[role=listbox]");
  const show = (open) => { list.hidden = !open; box.ariaExpanded = open; };
  box.onclick = () => show(true);
  onkeydown = () => show(false);
  list.onclick = ({ target }) => {
    target.ariaSelected = target.ariaSelected !== "true";
    box.textContent = [...list.querySelectorAll("[aria-selected=true]")].map((it) => it.textContent).join(", ");
  };
}]]

test("choosing in a dropdown that takes several adds, never removes, and closes it", function()
  support.show(SEVERAL)
  page:evaluate(SEVERAL_SCRIPT)
  for _, case in ipairs({ { "Ham", "Ham" }, { "Egg", "Ham, Egg" }, { "Egg", "Ham, Egg" } }) do
    act(("select %s from Toppings"):format(case[1]))
    expect({ locator("#box"):inner_text(), locator("[role=listbox]"):is_visible() }):to_equal({ case[2], false })
  end
end)

test("the select that a custom dropdown keeps out of sight is not what gets chosen in", function()
  support.show(
    [[<label for="kept">Fruit</label>
    <select id="kept" tabindex="-1" style="position: absolute; width: 1px; clip: rect(0 0 0 0)"><option>Apple<option>Pear</select>
    <div id="fruit" role="combobox" tabindex="0" aria-label="Fruit" aria-expanded="false" data-options="Apple|Pear">Choose</div>]]
  )
  support.raises("rejected", function()
    locator("#kept"):select_option("Pear")
  end)
  act("set Fruit to Pear")
  expect(locator("#fruit")):to_have_text("Pear")
end)

test("a dropdown's empty search box is neither its value nor a way to clear it", function()
  support.show([[<label for="it">Country</label><div><span>India</span><input id="it" role="combobox"></div>]])
  support.raises("not_found", extract, schema.object({ country = schema.string() }), SHORT)
  support.raises("not_found", act, "clear Country", SHORT)
end)

test("a step waits for the dialog that the one before it is fading in", function()
  support.show(
    [[<button id="edit" onclick="veil.hidden = false; veil.animate({ opacity: [0, 1] }, 300).onfinish = () => sheet.hidden = false">Edit</button>
    <button id="page">Save</button><div id="veil" hidden style="position: fixed; inset: 0">
    <div id="sheet" role="dialog" aria-modal="true" hidden><button id="dialog">Save</button></div></div>]]
  )
  act("click Edit")
  act("click Save")
  expect(support.pressed()):to_equal({ "edit", "dialog" })
end)

test("a control with no name goes by its column, and a wide footer adds no columns", function()
  support.show([[<table><tr><th>Name<th>Active<tr><td>Ada<td><span><input type="checkbox"></span>
    <tr><td>Bob<td><span><input type="checkbox"></span><tfoot><tr><td colspan="1000">2 people</table>]])
  act("turn on Active in the row for Bob")
  expect(locator("table"):table()):to_equal({ { Name = "Ada", Active = "" }, { Name = "Bob", Active = "" } })
  local people = extract(schema.array(schema.object({ name = schema.string(), active = schema.boolean() })))
  expect(people):to_equal({ { name = "Ada", active = false }, { name = "Bob", active = true } })
end)
