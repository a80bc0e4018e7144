local json = require("json")
local support = require("tests.specs.verbs.support")

before_each(support.fresh_cache)

local FORM = [[<h1>Join</h1><label>Email <input id="email"></label> <button id="join">Join</button>
  <a id="help" href="/help">Help</a> <button hidden>Secret door</button>]]
local BUTTONS = [[<button id="one">One</button> <button id="two">Two</button> <button id="three">Three</button>]]

local function ids_of(actions)
  local ids = {}
  for _, action in ipairs(actions) do
    table.insert(ids, locator(action.selector):get_attribute("id"))
  end
  return ids
end

local function observe_deleting_bob()
  page:navigate("/verbs/people.html")
  local action = observe("how to get rid of Bob", { model = (support.observing({ { "#delete-1", "click" } })) })[1]
  return json.decode(json.encode(action))
end

test("observe describes actions and runs none", function()
  support.show(FORM)
  local model = support.observing({ { "#email", "fill", "a@example.com" }, { "#join", "click" } })
  local actions = observe("the steps to join as a@example.com", { model = model })
  expect(ids_of(actions)):to_equal({ "email", "join" })
  expect({ actions[1].method, actions[1].arguments }):to_equal({ "fill", { "a@example.com" } })
  expect({ actions[2].method, actions[2].description }):to_equal({ "click", "the step" })
  assert(actions[1].target, "the action has no target")
  expect(support.pressed()):to_equal({})
  expect(locator("#email")):to_have_value("")
end)

test("observe with no instruction lists the visible controls with no model", function()
  support.show(FORM)
  expect(ids_of(observe())):to_equal({ "email", "join", "help" })
end)

test("observe keeps to its scope and leaves out what is ignored", function()
  support.show(FORM .. "<nav>" .. BUTTONS .. "</nav>")
  expect(ids_of(observe(nil, { scope = locator("nav"), ignore = { locator("#two") } }))):to_equal({ "one", "three" })
end)

test("observe reads a plain instruction with no model", function()
  support.show(FORM)
  expect(ids_of(page:observe("click the Join button"))):to_equal({ "join" })
end)

test("observe gives an empty list when nothing fits", function()
  support.show(FORM)
  local actions = observe("ways to pay", { model = (support.observing({})), timeout = support.SHORT })
  expect(json.encode(actions)):to_equal("[]")
end)

test("observe is cached", function()
  local model, requests = support.observing({ { "#join", "click" } })
  for _, source in ipairs({ "model", "cache" }) do
    support.show(FORM)
    local actions, meta = observe("the way to become a member", { model = model, meta = true })
    expect({ meta.source, ids_of(actions) }):to_equal({ source, { "join" } })
  end
  expect(#requests):to_equal(1)
end)

test("an observed action survives JSON and a reload, and needs no model", function()
  local action = observe_deleting_bob()
  page:reload()
  act(action)
  expect(support.pressed()):to_equal({ "Bob" })
end)

test("an observed action keeps its placeholders, and act fills them in", function()
  support.show(FORM)
  local model = support.observing({ { "#email", "fill", "%email%" } })
  local action = observe("where %email% goes", { model = model, variables = { email = "a@example.com" } })[1]
  support.lacks(json.encode(action), "a@example.com")
  act(action, { variables = { email = "b@example.com" } })
  expect(locator("#email")):to_have_value("b@example.com")
end)

test("an observed action follows its row when the list is reordered", function()
  local action = observe_deleting_bob()
  page:evaluate([[draw(["Bob", "Carol", "Ann"])]])
  act(action)
  expect(support.pressed()):to_equal({ "Bob" })
end)

test("an observed action presses nothing once its row is gone", function()
  local action = observe_deleting_bob()
  page:evaluate([[draw(["Ann", "Carol"])]])
  support.raises("not_found|stale", act, action, { timeout = support.SHORT })
  expect(support.pressed()):to_equal({})
end)

test("each of several observed actions is checked just before it runs", function()
  page:navigate("/verbs/people.html")
  local model = support.observing({ { "#delete-0", "click" }, { "#delete-1", "click" } })
  local actions = observe("how to get rid of Ann and Bob", { model = model })
  act(actions[1])
  page:evaluate([[draw(["Bob", "Carol"])]])
  act(actions[2])
  expect(support.pressed()):to_equal({ "Bob" })
end)

test("a ref keeps to its element when another is put before it", function()
  support.show(BUTTONS)
  local ref = support.ref_after(page:snapshot(), '"One"')
  page:evaluate([[document.body.insertAdjacentHTML("afterbegin", '<button id="zero">Zero</button>')]])
  expect(support.ref_after(page:snapshot(), '"Zero"')):not_to_equal(ref)
  locator("ref=" .. ref):click()
  expect(support.pressed()):to_equal({ "one" })
end)

for title, change in pairs({
  ["its element is replaced"] = function()
    support.redraw(BUTTONS)
  end,
  ["a click has navigated"] = function()
    locator("a"):click()
  end,
  ["a navigation to another site"] = function()
    page:navigate(args.other_site .. "/verbs/people.html")
  end,
}) do
  test("a ref is stale after " .. title, function()
    support.show(BUTTONS .. [[<a href="/verbs/people.html" data-follow>People</a>]])
    local old = locator("ref=" .. support.ref_after(page:snapshot(), '"One"'))
    change()
    page:snapshot()
    support.raises("stale", old.click, old, { timeout = support.SHORT })
    expect(support.pressed()):to_equal({})
  end)
end
