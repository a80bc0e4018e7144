local support = require("tests.specs.verbs.support")

before_each(support.fresh_cache)

local FORM = [[
  <button id="save">Save</button> <button id="other">Other</button>
  <label>Name <input id="name" value="old"></label> <label>Code <input id="code"></label>
  <label><input id="news" type="checkbox"> News</label> <label><input id="ads" type="checkbox" checked> Ads</label>
  <label>Size <select id="size"><option value="s">Small<option value="l">Large</select></label>
  <label>Photo <input id="photo" type="file"></label>]]
local TWINS = [[
  <section id="left"><p>Apples</p><button id="left-save">Save</button></section>
  <section id="right"><p>Pears</p><button id="right-save">Save</button></section>]]

local function assert_only(css, effect, value)
  local judge = "({ css, effect, value }) => watch.judge({ target: watch.only(css), effect, value })"
  expect(page:evaluate(judge, { css = css, effect = effect, value = value })):to_equal({ verdict = "done" })
end

for _, case in ipairs({
  { "click", "#save" },
  { "double_click", "#save" },
  { "right_click", "#save" },
  { "middle_click", "#save" },
  { "hover", "#save" },
  { "fill", "#name", "Ada" },
  { "type", "#code", "Ada" },
  { "press", "#name", "Enter" },
  { "check", "#news" },
  { "uncheck", "#ads" },
  { "select", "#size", "Large" },
}) do
  local method, css, value = table.unpack(case)
  test(("act carries out a model's %s, and replays it with no model"):format(method), function()
    local model, requests = support.acting(css, method, value)
    for _ = 1, 2 do
      support.show(FORM)
      act("do the usual thing " .. (value or "there"), { model = model })
      assert_only(css, method, value)
    end
    expect(#requests):to_equal(1)
  end)
end

test("a model's type goes key by key", function()
  support.show([[<label>Code <input id="code" onkeydown="this.dataset.keys += event.key" data-keys=""></label>]])
  act("the code is abc", { model = (support.acting("#code", "type", "abc")) })
  expect(locator("#code")):to_have_attribute("data-keys", "abc")
end)

test("act scrolls an element into view without pressing it", function()
  support.show([[<div style="height: 4000px">Top</div><button id="far">Far</button>]])
  act("let me see the far end", { model = (support.acting("#far", "scroll_into_view")) })
  assert(locator("#far"):bounding_box().y < page:evaluate("innerHeight"), "the button is out of view")
  expect(support.pressed()):to_equal({})
end)

test("act scrolls an element's own content", function()
  support.show('<textarea id="log" aria-label="Log">' .. ("line\n"):rep(200) .. "</textarea>")
  act("wind the log on to 100 percent", { model = (support.acting("#log", "scroll_to", "100")) })
  assert(locator("#log"):evaluate("(log) => log.scrollHeight - log.scrollTop - log.clientHeight") < 2)
end)

test("act scrolls the page with no model", function()
  support.show([[<div style="height: 4000px">Top</div>]])
  act("scroll to the bottom of the page")
  assert(page:evaluate("document.documentElement.scrollHeight - scrollY - innerHeight") < 2)
end)

test("act drags, and a replay finds the drop target again after it has moved", function()
  local card = [[<p><span id="card" role="button" draggable="true">Report</span></p>]]
  local zone = [[<p id="%s" role="button" ondragover="return false" ondrop="window.dropped = this.id">%s</p>]]
  local model, requests = support.model(function(request)
    return support.action(support.ref_of(request, "#card"), "drag", support.ref_of(request, "#done"))
  end)
  local done, bin = zone:format("done", "Done"), zone:format("bin", "Bin")
  for _, zones in ipairs({ done .. bin, bin .. done }) do
    support.show(card .. zones)
    act("the Report belongs with what is Done", { model = model })
    expect(page:evaluate("window.dropped")):to_equal("done")
  end
  expect(#requests):to_equal(1)
end)

test("act uploads the file that a variable names", function()
  local path = support.temp_path() .. ".txt"
  assert(io.open(path, "w")):write("hello"):close()
  support.show(FORM)
  local model = support.acting("#photo", "upload", "%file%")
  act("my picture is %file%", { model = model, variables = { file = path } })
  expect(locator("#photo"):evaluate("(input) => input.files[0].text()")):to_equal("hello")
end)

test("checking sets a state, so a replay does not toggle it back", function()
  support.show(FORM)
  local model = support.acting("#news", "check")
  for _ = 1, 2 do
    act("keep me informed", { model = model })
    assert_only("#news", "check")
  end
end)

test("act says what it did", function()
  support.show(FORM)
  local result = act("type Ada into Code")
  expect(result.success):to_equal(true)
  support.contains(result.message, "Code")
  expect(#result.actions):to_equal(1)
  expect(result.actions[1].arguments):to_equal({ "Ada" })
  expect(locator(result.actions[1].selector)):to_have_attribute("id", "code")
end)

test("a plain instruction costs no model call even when there is a model", function()
  support.show(FORM)
  local model, requests = support.acting("#other")
  local _, meta = act("click Save", { model = model, meta = true })
  expect({ meta.source, #requests }):to_equal({ "local", 0 })
  assert_only("#save", "click")
end)

test("act gives one value unless meta is asked for", function()
  support.show(FORM)
  expect(select("#", act("click Save"))):to_equal(1)
end)

test("act gives the tab that it opened", function()
  support.show([[<a href="/verbs/people.html" target="_blank" data-follow>People</a>]])
  expect(act("click People").popup):to_have_title("People")
end)

test("act lists the dialogs that it opened", function()
  support.show([[<button onclick="alert('Saved')">Save</button>]])
  expect(#act("click Save").dialogs):to_equal(1)
end)

test("a confirm raises unless act is told how to answer", function()
  support.show([[<button onclick="window.answer = confirm('Sure?')">Delete</button>]])
  support.raises("dialog", act, "click Delete")
  expect(page:evaluate("window.answer")):to_equal(false)
  act("click Delete", { dialog = "accept" })
  expect(page:evaluate("window.answer")):to_equal(true)
end)

test("act returns once the navigation that it started has arrived", function()
  support.show([[<a href="/verbs/people.html" data-follow>People</a>]])
  act("click People")
  support.contains(page:url(), "/verbs/people.html")
end)

test("act waits for a target that comes late", function()
  support.show([[<button id="draft">Save draft</button>]])
  page:evaluate([[void setTimeout(() => document.body.insertAdjacentHTML("beforeend", "<button id=save>Save"), 300)]])
  act("click Save")
  expect(support.pressed()):to_equal({ "save" })
end)

test("act reaches into a frame from another site", function()
  support.show(('<iframe src="%s/verbs/frame.html"></iframe>'):format(args.other_site))
  local field = locator("iframe"):locator("#card")
  field:wait_for()
  act("type 4242 into Card number")
  expect(field):to_have_value("4242")
end)

test("the global act follows the front page, and a page's own act stays with it", function()
  support.show(FORM)
  local first, second = page, context:new_page()
  second:navigate("/verbs/frame.html")
  act("type 4242 into Card number")
  first:act("type Ada into Code")
  expect(second:locator("#card")):to_have_value("4242")
  expect(first:locator("#code")):to_have_value("Ada")
  first:bring_to_front()
  act("check News")
  expect(first:locator("#news")):to_be_checked()
end)

test("an optional act gives nil soon when its target is not there", function()
  support.show(FORM)
  local start = now()
  assert(act("click Accept cookies", { optional = true }) == nil)
  assert(now() - start < 7500, "it waited as long as any other action")
  expect(support.pressed()):to_equal({})
end)

test("an optional act acts when its target is there", function()
  support.show(FORM)
  expect(act("click Save", { optional = true }).success):to_equal(true)
  assert_only("#save", "click")
end)

test("an optional act still raises when several targets fit", function()
  support.show(TWINS)
  support.raises("ambiguous", act, "click Save", { optional = true, timeout = support.SHORT })
  expect(support.pressed()):to_equal({})
end)

test("with no model, a miss lists the nearest candidates and says how to set one up", function()
  support.show([[<button>Save draft</button> <button>Quit</button>]])
  local err = support.raises("not_found", act, "click Save drafts", { timeout = support.SHORT })
  support.contains(err.message, '"Save draft"')
  support.contains(err.message, "--model")
end)

test("with no model, an instruction that only a model could read says so", function()
  support.show(FORM)
  support.raises("model", act, "make sure my work is not lost", { model = "none", timeout = support.SHORT })
  expect(support.pressed()):to_equal({})
end)

test("scope picks between twins, and each scope has its own cache entry", function()
  support.show(TWINS)
  act("click Save", { scope = locator("#right") })
  local model, requests = support.acting("button")
  act("keep my work", { scope = locator("#left"), model = model })
  act("keep my work", { scope = locator("#right"), model = model })
  expect(support.pressed()):to_equal({ "right-save", "left-save", "right-save" })
  support.lacks(support.prompt(requests[1]), "Pears")
end)

test("ignore leaves elements out for the resolver and for the model", function()
  support.show(TWINS)
  act("click Save", { ignore = { locator("#left") } })
  local model, requests = support.acting("button")
  act("keep my work", { ignore = { locator("#left") }, model = model })
  expect(support.pressed()):to_equal({ "right-save", "right-save" })
  support.lacks(support.prompt(requests[1]), "Apples")
end)

test("a model cannot act outside the scope", function()
  support.show(TWINS)
  local outside = assert(support.ref_after(page:snapshot(), '"Save"'))
  local model = support.model(support.action(outside))
  support.raises("schema", act, "keep my work", { scope = locator("#right"), model = model })
  expect(support.pressed()):to_equal({})
end)

for name, verb in pairs({ act = act, observe = observe, extract = extract, verify = verify }) do
  test(name .. " raises for a scope that matches nothing", function()
    support.show(FORM)
    local model, requests = support.acting("#save")
    support.raises("not_found", verb, "click Save", { scope = locator("#none"), model = model, timeout = 250 })
    expect({ #requests, #support.pressed() }):to_equal({ 0, 0 })
  end)

  test(name .. " gives the right spelling of an unknown option", function()
    support.show(FORM)
    support.contains(support.raises("usage", verb, "click Save", { varaibles = {} }).message, "variables")
  end)
end

test("act raises when the model says that the target is not there", function()
  support.show(FORM)
  local model, requests = support.acting("#none")
  support.raises("not_found", act, "be rid of the cookie banner", { model = model, timeout = support.SHORT })
  expect({ #requests, #support.pressed() }):to_equal({ 1, 0 })
end)

for title, answer in pairs({
  ["an unknown ref"] = support.action("e99999"),
  ["an unknown method"] = support.action("e1", "smash"),
  ["text that is not JSON"] = "I would click Save.",
}) do
  test(title .. " gets one repair and then raises", function()
    support.show(FORM)
    local model, requests = support.model(answer)
    support.raises("schema", act, "keep my work", { model = model })
    expect({ #requests, #support.pressed() }):to_equal({ 2, 0 })
  end)
end

test("a repair says what was wrong, and its answer is used", function()
  support.show(FORM)
  local model, requests = support.model(function(request, call)
    return support.action(call == 1 and "e99999" or support.ref_of(request, "#save"))
  end)
  act("keep my work", { model = model })
  assert_only("#save", "click")
  support.contains(support.prompt(requests[2]), "e99999")
end)

test("a model may answer with JSON text", function()
  support.show(FORM)
  local model = support.model(function(request)
    return require("json").encode(support.action(support.ref_of(request, "#save")))
  end)
  act("keep my work", { model = model })
  assert_only("#save", "click")
end)

test("an error in a model's own code reaches the script", function()
  support.show(FORM)
  local model = support.model(function()
    error("out of credit")
  end)
  local ok, err = pcall(act, "keep my work", { model = model })
  expect(ok):to_equal(false)
  support.contains(tostring(err), "out of credit")
end)

test("the page comes before the instruction in a prompt", function()
  support.show(FORM)
  local model, requests = support.acting("#save")
  act("keep my work", { model = model })
  support.contains(support.outline(requests[1]), '"Save"')
  support.lacks(support.outline(requests[1]), "keep my work")
  support.contains(support.prompt(requests[1]), "keep my work")
end)

test("a row that comes to show someone else while the model thinks is not pressed", function()
  page:navigate("/verbs/people.html")
  local model = support.model(function(request, call)
    local ref = support.ref_after(support.outline(request), "Bob")
    if call == 1 then
      locator("#delete-1"):evaluate([[(button) => {
        button.truth = button.closest("tr").cells[0].textContent = "Zed";
      }]])
    end
    return support.action(ref)
  end)
  support.raises("stale|not_found", act, "get rid of Bob", { model = model, timeout = 1000 })
  expect(support.pressed()):to_equal({})
end)

test("a checkbox that only its label shows is still the twin of a plain one", function()
  support.show([[<label><input type="checkbox"> Agree</label>
    <label><input type="checkbox" aria-hidden="true" hidden> Agree</label>]])
  support.raises("ambiguous", act, "check Agree", { model = "none" })
  expect(locator(":checked"):count()):to_equal(0)
end)
