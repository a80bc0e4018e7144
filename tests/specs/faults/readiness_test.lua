local support = require("tests.specs.support")

local fails, markup, open, seen = support.fails, support.markup, support.open, support.seen

local LOCAL = { model = "none", cache = false }

--- A slow script that takes over a form from the server, and starts from its own empty state.
local BUNDLE = "/answer?delay=400&content-type=text/javascript&body="
  .. support.escaped([[
    const [field, save] = document.querySelectorAll("input, button");
    let state = (field.value = "");
    field.oninput = () => (state = field.value);
    save.onclick = () => log.push(`saved ${state}`);
    field.disabled = false;
  ]])

local FORM = "<label>Name <input></label><button>Save</button>"
local WITH_THE_PAGE = ('<script async src="%s"></script>'):format(BUNDLE)
local AFTER_THE_LOAD = ('<script>onload = () => import("%s")</script>'):format(BUNDLE)

local function save_by_locators()
  page:get_by_label("Name"):fill("Ada")
  page:get_by_role("button"):click()
end

local function save_by_verbs()
  act("fill Name with Ada", LOCAL)
  act("click Save", LOCAL)
end

test("navigate waits for the script that hydrates a form", function()
  open(FORM .. WITH_THE_PAGE)
  save_by_locators()
  expect(seen()):to_equal({ "saved Ada" })
end)

for _, kind in ipairs({ "defer", "async" }) do
  test(("input after a link's click waits for the %s script that hydrates the new page"):format(kind), function()
    open(('<a href="%s">Join</a>'):format(markup(FORM .. WITH_THE_PAGE:gsub("async", kind))))
    page:get_by_role("link"):click()
    save_by_locators()
    expect(seen()):to_equal({ "saved Ada" })
  end)
end

test("a check for bots is named as the reason that nothing matched", function()
  open('<h1>Just a moment</h1><div id="px-captcha"></div>')
  fails("not_found", function()
    page:get_by_label("Name"):fill("Ada", support.SHORT)
  end, "a check for bots")
end)

test("a verb waits for a hydrating script that is asked for after the load", function()
  open(FORM .. AFTER_THE_LOAD)
  save_by_verbs()
  expect(seen()):to_equal({ "saved Ada" })
end)

test("a verb waits for the hydration of a page that a verb opened", function()
  for _, script in ipairs({ WITH_THE_PAGE, AFTER_THE_LOAD }) do
    open(('<a href="%s">Join</a>'):format(markup(FORM .. script)))
    act("click Join", LOCAL)
    save_by_verbs()
    expect(seen()):to_equal({ "saved Ada" })
  end
end)

test("a locator waits for a field that is disabled until it is hydrated", function()
  open(FORM:gsub("<input", "%0 disabled") .. AFTER_THE_LOAD)
  save_by_locators()
  expect(seen()):to_equal({ "saved Ada" })
end)

test("fill is rejected when the input itself sets off a hydration that wipes it", function()
  open([[<input oninput="queueMicrotask(() => (this.value = ''))">]])
  fails("rejected", function()
    locator("input"):fill("Ada")
  end)
end)

for name, listen in pairs({
  EventSource = "new EventSource('/stream').onmessage = () => log.push('heard')",
  fetch = "fetch('/stream').then((it) => it.body.getReader().read()).then(() => log.push('heard'))",
}) do
  test(("an event stream that %s keeps open holds up neither the load nor a verb"):format(name), function()
    open(('<button onclick="%s">Listen</button><script>%s</script>'):format(listen, listen))
    local start = now()
    act("click Listen", LOCAL)
    assert(now() - start < 5000, "act gave the stream all the time that it gives a request")
    page:wait_for_function("log.length === 2")
    expect(seen()):to_equal({ "heard", "heard" })
  end)
end
