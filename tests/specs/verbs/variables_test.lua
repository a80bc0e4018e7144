local support = require("tests.specs.verbs.support")

local folder
before_each(function()
  folder = support.fresh_cache()
end)

local LOGIN = [[<label>User <input id="user"></label>]]

test("one entry serves every value, and no value reaches the model or the cache", function()
  local model, requests = support.acting("#user", "fill", "%user%")
  for _, user in ipairs({ "quentin", "rosalind" }) do
    support.show(LOGIN)
    act("I go by %user%", { model = model, variables = { user = user } })
    expect(locator("#user")):to_have_value(user)
    support.lacks(support.prompt(requests[1]) .. support.read_folder(folder), user)
  end
  expect(#requests):to_equal(1)
  support.contains(support.read_folder(folder), "%user%")
end)

test("values are put in once and literally", function()
  local model = support.acting("#user", "fill", "%a%")
  support.show(LOGIN)
  for _, value in ipairs({ "100%", "%b%", "%a%", "$1 $& ${b}", "%1 %%", [["x" into \y]] }) do
    for _, instruction in ipairs({ "fill User with %a%", "I go by %a%" }) do
      support.redraw(LOGIN)
      act(instruction, { model = model, variables = { a = value, b = "other" } })
      expect(locator("#user"):input_value()):to_equal(value)
    end
  end
end)

test("a number is a value too", function()
  support.show(LOGIN)
  act("type %id% into User", { variables = { id = 42 } })
  expect(locator("#user")):to_have_value("42")
end)

test("percent signs that make no placeholder are plain text", function()
  support.show(LOGIN)
  act('type "5% now, 10% later" into User')
  expect(locator("#user")):to_have_value("5% now, 10% later")
end)

test("an unknown placeholder raises before anything is typed", function()
  support.show(LOGIN)
  local err = support.raises("usage", act, "type %usr% into User", { variables = { user = "quentin" } })
  support.contains(err.message, "usr")
  expect(locator("#user")):to_have_value("")
end)

test("a placeholder that the model makes up is not typed", function()
  support.show(LOGIN)
  local options = { model = (support.acting("#user", "fill", "%login%")), variables = { user = "quentin" } }
  support.raises("schema|usage", act, "I go by %user%", options)
  expect(locator("#user")):to_have_value("")
end)

local function row_model()
  return support.model(function(request)
    return support.action(support.ref_after(support.outline(request), "| %name% |"))
  end)
end

test("a variable that chooses the row chooses it afresh on each replay", function()
  local model, requests = row_model()
  page:navigate("/verbs/people.html")
  page:evaluate([[draw(["Annabel", "Ann", "Quentin", "50% $1"])]])
  local names = { "Quentin", "Ann", "50% $1", "Annabel" }
  for _, name in ipairs(names) do
    act("get rid of %name%", { model = model, variables = { name = name } })
  end
  expect({ support.pressed(), #requests }):to_equal({ names, 1 })
  support.lacks(support.prompt(requests[1]) .. support.read_folder(folder), "Quentin")
end)

for title, name in pairs({ ["no row"] = "Zed", ["only part of a word"] = "Car" }) do
  test(("a value that matches %s presses nothing"):format(title), function()
    local model = row_model()
    page:navigate("/verbs/people.html")
    act("get rid of %name%", { model = model, variables = { name = "Bob" } })
    local options = { model = model, variables = { name = name }, timeout = support.SHORT }
    support.raises("not_found", act, "get rid of %name%", options)
    expect(support.pressed()):to_equal({ "Bob" })
  end)
end

test("a value is masked only where it stands as whole words", function()
  support.show("<p>Ann wrote the Annual report</p>")
  local model, requests = support.extracting("%name% wrote the Annual report")
  local text = extract("what %name% did", { model = model, variables = { name = "Ann" } })
  support.contains(support.outline(requests[1]), "%name% wrote the Annual report")
  expect(text):to_equal("Ann wrote the Annual report")
end)

test("an extract that a variable steers is not replayed for another value", function()
  support.show("<table><tr><th>Name<th>Desk<tr><td>Ann<td>North<tr><td>Bob<td>South</table>")
  local model = support.extracting(function(request)
    return support.outline(request):match("%%name%% | (%a+)")
  end, "selection")
  for _, case in ipairs({ { "Ann", "North" }, { "Bob", "South" } }) do
    expect(extract("the desk of %name%", { model = model, variables = { name = case[1] } })):to_equal(case[2])
  end
end)
