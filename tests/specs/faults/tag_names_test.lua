local json = require("json")
local support = require("tests.specs.support")
local verbs = require("tests.specs.verbs.support")

local open, seen = support.open, support.seen

before_each(verbs.fresh_cache)

local function people(...)
  local rows = {}
  for index, name in ipairs({ ... }) do
    rows[index] = ([[<ui:row style="display: block"><ui:name>%s</ui:name>
      <ui:action data-log="%s" style="cursor: pointer">Remove</ui:action></ui:row>]]):format(name, name)
  end
  return "<ui:list>" .. table.concat(rows) .. "</ui:list>"
end

local function redraw(...)
  page:evaluate("(html) => { document.body.innerHTML = html }", people(...))
end

test("locators find tags with a colon", function()
  open(people("Ada", "Bob"))
  locator([[ui\:row]]):filter({ has_text = "Bob" }):get_by_text("Remove"):click()
  locator([[ui\:list > ui\:row:first-child ui\:action]]):click()
  locator("//*[name() = 'UI:ROW' or name() = 'ui:row'][2]"):get_by_text("Remove"):click()
  expect(seen()):to_equal({ "Bob", "Ada", "Bob" })
end)

test("an observed tag with a colon has a selector that works, and is replayed on its own row", function()
  open(people("Ada", "Bob"))
  local model = verbs.observing({ { "[data-log=Bob]", "click" } })
  local action = json.decode(json.encode(observe("how to get rid of Bob", { model = model })[1]))
  locator(action.selector):click()
  redraw("Bob", "Cy", "Ada")
  act(action, support.NO_MODEL)
  expect(seen()):to_equal({ "Bob", "Bob" })
end)

test("a cached step finds a tag with a colon again", function()
  open(people("Ada", "Bob"))
  local model, requests = verbs.acting("[data-log=Bob]")
  act("get rid of Bob", { model = model })
  redraw("Bob", "Cy", "Ada")
  act("get rid of Bob", { model = model })
  expect({ seen(), #requests }):to_equal({ { "Bob", "Bob" }, 1 })
end)

test("an extract is learnt from tags with a colon", function()
  open(people("Ada", "Bob", "Cy"))
  local model, requests = verbs.extracting({ { name = "Ada" }, { name = "Bob" }, { name = "Cy" } })
  local names = schema.array(schema.object({ name = schema.string() }))
  extract("everyone", names, { model = model })
  redraw("Dee", "Eve")
  expect(extract("everyone", names, { model = model })):to_equal({ { name = "Dee" }, { name = "Eve" } })
  expect(#requests):to_equal(1)
end)
