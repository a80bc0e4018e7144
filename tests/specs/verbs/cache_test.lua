local support = require("tests.specs.verbs.support")

local folder
before_each(function()
  folder = support.fresh_cache()
end)

local SAVE = [[<button id="save">Save</button> <button id="quit">Quit</button>]]

local function draw(names)
  page:navigate("/verbs/people.html")
  page:evaluate("(names) => draw(names)", names)
end

--- A model that picks the button in the row for exactly `name`.
local function deleting(name, depends_on_data)
  return support.model(function(request)
    local ref = support.ref_where(request, ("(button) => button.truth === %q"):format(name))
    return support.action(ref, "click", nil, depends_on_data)
  end)
end

local function save(model, cache)
  support.show(SAVE)
  local _, meta = act("keep my work", { model = model, cache = cache, meta = true })
  expect(support.pressed()):to_equal({ "save" })
  return meta
end

for title, names in pairs({
  ["the rows are reordered"] = { "Carol", "Ann", "Bob" },
  ["a row is inserted"] = { "Ann", "Zed", "Bob", "Carol" },
  ["a row with a longer name is inserted"] = { "Ann", "Bobby", "Bob", "Carol" },
  ["the other rows are removed"] = { "Bob" },
}) do
  test("a replay finds its row with no model after " .. title, function()
    local model, requests = deleting("Bob")
    draw({ "Ann", "Bob", "Carol" })
    act("get rid of Bob", { model = model })
    draw(names)
    act("get rid of Bob", { model = model })
    expect({ support.pressed(), #requests }):to_equal({ { "Bob" }, 1 })
  end)
end

for title, case in pairs({
  ["its row is gone"] = { { "Ann", "Bob", "Carol" }, { "Ann", "Carol" } },
  ["only a longer name is left"] = { { "Ann", "Bob", "Carol" }, { "Ann", "Bob Jr", "Carol" } },
  ["the only row is now someone else's"] = { { "Bob" }, { "Carol" } },
  ["two rows fit"] = { { "Ann", "Bob" }, { "Ann", "Bob", "Bob" } },
}) do
  test("a replay presses nothing when " .. title, function()
    draw(case[1])
    act("get rid of Bob", { model = (deleting("Bob")) })
    draw(case[2])
    support.raises("not_found|ambiguous|model", act, "get rid of Bob", { timeout = support.SHORT })
    expect(support.pressed()):to_equal({})
  end)
end

for title, depends_on_data in pairs({ ["says so"] = true, ["denies it"] = false }) do
  test("a choice that depends on the data is made afresh on a changed page when the model " .. title, function()
    local model, requests = support.acting("#delete-0", "click", nil, depends_on_data)
    draw({ "Ann", "Bob", "Carol" })
    act("get rid of whoever is on top", { model = model })
    draw({ "Ann", "Bob", "Carol" })
    act("get rid of whoever is on top", { model = model })
    expect({ support.pressed(), #requests }):to_equal({ { "Ann" }, 1 })
    draw({ "Carol", "Ann", "Bob" })
    act("get rid of whoever is on top", { model = model })
    expect({ support.pressed(), #requests }):to_equal({ { "Carol" }, 2 })
  end)
end

test("a replay does not cross into a frame that has a twin of its target", function()
  local field = [[<label>Card number <input id="mine"></label>]]
  local model = support.acting("#mine", "fill", "4242")
  support.show(field)
  act("I pay with 4242", { model = model })
  support.show([[<iframe src="/verbs/frame.html"></iframe>]])
  local framed = locator("iframe"):locator("#card")
  framed:wait_for()
  support.raises("not_found", act, "I pay with 4242", { model = model, timeout = support.SHORT })
  expect(framed):to_have_value("")
end)

for title, answer in pairs({ text = { "fill", "invented@example.com" }, method = { "click" } }) do
  test(("healing takes the model's target but not its %s, and is saved"):format(title), function()
    local moved = [[<label>Name <input></label><div><label>Where to write <input id="contact"></label></div>]]
    local instruction = "they can reach me at ann@example.com"
    support.show([[<label>Email <input id="email"></label>]])
    act(instruction, { model = (support.acting("#email", "fill", "ann@example.com")) })

    local model, requests = support.acting("#contact", answer[1], answer[2])
    support.show(moved)
    local _, meta = act(instruction, { model = model, meta = true })
    expect(locator("#contact"):input_value()):to_equal("ann@example.com")
    assert(meta.cache.healed, "the step is not reported as healed")

    support.shell(("cp -R '%s' '%s-copy'"):format(folder, folder))
    configure({ cache_dir = folder .. "-copy" })
    support.show(moved)
    act(instruction, { model = model })
    expect({ locator("#contact"):input_value(), #requests }):to_equal({ "ann@example.com", 1 })
  end)
end

test("a heal that fails leaves the recording as it was", function()
  save((support.acting("#save")))
  support.show([[<button id="store" disabled>Store</button>]])
  local options = { model = (support.acting("#store")), timeout = support.SHORT }
  support.raises("timeout|not_found|schema", act, "keep my work", options)
  expect(save("none").source):to_equal("cache")
end)

test("meta tells a miss, with its reason, from a hit", function()
  local model = support.acting("#save")
  local first, second = save(model), save(model)
  expect({ first.source, first.cache.status, type(first.cache.miss_reason) }):to_equal({ "model", "MISS", "string" })
  expect({ second.source, second.cache.status, second.usage.input_tokens }):to_equal({ "cache", "HIT", 0 })
  assert(not second.cache.healed and not second.cache.miss_reason, "a plain hit has nothing to explain")
end)

test("with the cache off, a call neither writes nor reads it", function()
  local model, requests = support.acting("#save")
  expect(save(model, false).cache.status):to_equal("DISABLED")
  expect(save(model).source):to_equal("model")
  expect(save(model, false).source):to_equal("model")
  expect(#requests):to_equal(3)
end)

test("an entry is served only after as many equal answers as its threshold", function()
  local model = support.acting("#save")
  for count = 1, 3 do
    expect({ count, save(model, { threshold = 3 }).source }):to_equal({ count, "model" })
  end
  local meta = save(model, { threshold = 3 })
  expect({ meta.source, meta.cache.threshold, meta.cache.count }):to_equal({ "cache", 3, 3 })
end)

test("answers that differ do not add up to a threshold", function()
  support.show(SAVE)
  act("keep my work", { model = (support.acting("#quit")), cache = { threshold = 2 } })
  local model = support.acting("#save")
  for _, source in ipairs({ "model", "model", "cache" }) do
    expect(save(model, { threshold = 2 }).source):to_equal(source)
  end
end)

test("an entry from one site is not used on another", function()
  local model, requests = deleting("Bob")
  for _, site in ipairs({ "", args.other_site }) do
    page:navigate(site .. "/verbs/people.html")
    act("get rid of Bob", { model = model })
  end
  expect(#requests):to_equal(2)
end)

for title, damage in pairs({ ["cut short"] = '{"version": 1, "ta', ["of another shape"] = "[7]" }) do
  test(("an entry that is %s is a miss, and is written again"):format(title), function()
    local model = support.acting("#save")
    save(model)
    support.contains(support.read_folder(folder), "keep my work")
    local damaged, junk = folder .. "-damaged", support.temp_path()
    assert(io.open(junk, "w")):write(damage):close()
    support.shell(("cp -R '%s' '%s'"):format(folder, damaged))
    support.shell(("find '%s' -type f -exec cp '%s' {} ';'"):format(damaged, junk))
    configure({ cache_dir = damaged })
    expect({ save(model).source, save(model).source }):to_equal({ "model", "cache" })
  end)
end
