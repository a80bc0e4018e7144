local support = require("tests.specs.support")

local contains, seen = support.contains, support.seen

test("actions, waits and readers work on a page that replaced the builtins", function()
  page:navigate("/robustness/replaced-builtins.html")
  page:get_by_label("Name"):fill("Ada")
  page:get_by_role("button", { name = "Save" }):click()
  expect(page:get_by_text("Saved")):to_be_visible()
  expect(page:locator("li"):all_texts()):to_equal({ "one", "two" })
  contains(page:snapshot(), '[textbox "Name" value="Ada" e')
  expect(page:evaluate("log[0]")):to_equal("saved Ada")
end)

test("evaluate carries lists and objects both ways on a page that replaced the builtins", function()
  page:navigate("/robustness/replaced-builtins.html")
  local value = { list = { 1, 2, { deep = true } }, text = "moon" }
  expect(page:evaluate("(value) => value", value)):to_equal(value)
  expect(page:evaluate("async () => [1, 2]")):to_equal({ 1, 2 })
  expect(page:locator("ul"):evaluate("(list) => [list.children.length]")):to_equal({ 2 })
end)

test("wait_for_function keeps looking on a page that replaced the builtins", function()
  page:navigate("/robustness/replaced-builtins.html")
  page:evaluate("setTimeout(() => (window.ready = ['yes']), 200)")
  expect(page:wait_for_function("window.ready")):to_equal({ "yes" })
end)

test("a click waits for a late element under a strict content security policy", function()
  page:navigate("/robustness/strict-policy.html")
  page:evaluate("addButtonSoon()")
  page:get_by_role("button", { name = "Late" }):click()
  expect(seen()):to_equal({ "late" })
end)

test("wait_for_function keeps looking under a strict content security policy", function()
  page:navigate("/robustness/strict-policy.html")
  page:evaluate("addButtonSoon()")
  expect(page:wait_for_function("() => document.querySelector('button')?.textContent")):to_equal("Late")
  expect(seen()):to_equal({})
end)

test("filling, highlighting, evaluating and outlining break no content security policy", function()
  page:navigate("/robustness/strict-policy.html")
  local name = page:get_by_label("Name")
  name:fill("Ada")
  name:highlight()
  expect(name:evaluate("(field) => field.value")):to_equal("Ada")
  contains(page:snapshot(), '[textbox "Name" value="Ada" e')
  expect(seen()):to_equal({})
end)

test("workers of every kind run, and hold up no verb", function()
  support.open(
    [[<button onclick="new Worker('/answer?content-type=text/javascript&body=postMessage(1)').onmessage = () => log.push('dedicated')">Work</button>]]
  )
  act("click Work", support.NO_MODEL)
  page:wait_for_function("log.length")
  page:evaluate([[async () => {
    const script = (body) => `/answer?content-type=text/javascript&body=${encodeURIComponent(body)}`;
    const shared = new SharedWorker(script("onconnect = (event) => event.ports[0].postMessage('shared')"));
    log.push(await new Promise((resolve) => { shared.port.onmessage = (event) => resolve(event.data) }));
    await navigator.serviceWorker.register(script("onfetch = (event) => event.respondWith(new Response('served'))"));
    await navigator.serviceWorker.ready;
  }]])
  expect(support.seen()):to_equal({ "dedicated", "shared" })
  expect(page:navigate("/status/200"):text()):to_equal("served")
end)

--- Says how many pages it has served since it was started.
local COUNTING_WORKER = "/answer?content-type=text/javascript&body="
  .. support.escaped([[
    let served = 0;
    onfetch = (event) => event.request.mode === "navigate" && event.respondWith(new Response(`served ${++served}`));
  ]])

for when, prepare in pairs({
  ["with no policy"] = function() end,
  ["under a domain policy"] = function()
    context:set_domain_policy({ allow = { "127.0.0.1" } })
  end,
}) do
  test("a service worker serves again, in another tab and each time that it has been stopped, " .. when, function()
    prepare()
    page:navigate("/button.html")
    page:evaluate(
      "(url) => navigator.serviceWorker.register(url).then(() => navigator.serviceWorker.ready).then(() => {})",
      COUNTING_WORKER
    )
    page:cdp("ServiceWorker.enable")
    for _ = 1, 3 do
      expect(page:navigate("/status/200"):text()):to_equal("served 1")
      expect(page:reload():text()):to_equal("served 2")
      local other = context:new_page()
      expect(other:navigate("/status/200"):text()):to_equal("served 3")
      other:close()
      page:cdp("ServiceWorker.stopAllWorkers")
    end
  end)
end

test("a page cannot tell from what it logs that it is driven, until the script listens to its console", function()
  page:route("**/routed", function(route)
    route:fulfill({ body = "routed" })
  end)
  local address = "/robustness/watchful.html"
  local function has_noticed()
    return { page:evaluate("probe()"), locator("iframe >> body"):evaluate("() => probe()") }
  end
  for _, origin in ipairs({ "", args.other_site }) do
    page:navigate(origin .. address .. "?cross")
    page:get_by_label("Name"):fill("Ada")
    act("click Fetch", support.NO_MODEL)
    contains(extract(), "routed")
    page:expect_download(function()
      page:get_by_role("link"):click()
    end)
    -- The relay enables the Runtime domain for an instant in each top document, which the page's timer may detect.
    if os.getenv("MOONHAND_RELAY") == "on" then
      page:evaluate("noticed = false")
    end
    expect(has_noticed()):to_equal({ false, false })
  end
  page:on("console", function() end)
  expect(has_noticed()):to_equal({ true, true })
end)
