local json = require("json")
local support = require("tests.specs.support")

local echoed, fails, open, soon = support.echoed, support.fails, support.open, support.soon

local FETCH =
  "([url, init]) => fetch(url, init).then((r) => r.text().then((text) => `${r.status} ${text}`), () => 'failed')"

local function fetch(url, init)
  return page:evaluate(FETCH, { url, init })
end

test("requests, responses and failures are heard in order, redirects included", function()
  open("")
  local heard = {}
  for _, event in ipairs({ "request", "response", "requestfailed" }) do
    page:on(event, function(it)
      if not it.url:find("favicon") then
        heard[#heard + 1] = ("%s %s %s"):format(event, it.url:match("/%a+%f[?%z]"), it.status or it.resource_type)
      end
    end)
  end
  fetch("/redirect?to=/echo")
  page:evaluate("fetch('/never', { signal: AbortSignal.timeout(100) }).catch(() => {})")
  soon(function()
    return #heard == 6
  end)
  expect(heard):to_equal({
    "request /redirect fetch",
    "response /redirect 303",
    "request /echo fetch",
    "response /echo 200",
    "request /never fetch",
    "requestfailed /never fetch",
  })
end)

test("expect_response gives the response that fits, with its request and its whole body", function()
  open([[<button onclick="fetch('/status/500'); fetch('/echo?delay=100', { method: 'POST', body: 'tea' });
    fetch('/attachment?body=both-halves&pause=300').then((r) => r.text())">Send</button>]])
  local function click()
    page:get_by_role("button"):click()
  end
  local response = page:expect_response("**/echo*", click)
  expect({ response.status, response.request.method, response.request.post_data }):to_equal({ 200, "POST", "tea" })
  expect(response:json().body):to_equal("tea")
  expect(page:expect_response(regex("attachment"), click):text()):to_equal("both-halves")
  expect(page:expect_response(function(it)
    return not it.ok
  end, click).status):to_equal(500)
  expect(page:expect_request("/echo?delay=100", click).post_data):to_equal("tea")
  fails("timeout", function()
    page:expect_response("**/orders", click, support.SHORT)
  end, "no such response came", "there was: http")
end)

test("a cross-site frame's requests are heard, and its responses read", function()
  open(
    ('<iframe src="%s"></iframe>'):format(
      args.other_site
        .. support.markup([[<button onclick="fetch('/answer?body=inner').then((r) => r.text())">Go</button>]])
    )
  )
  local response = page:expect_response("**/answer*", function()
    page:locator("iframe >> button"):click()
  end)
  expect(response:text()):to_equal("inner")
end)

test("a route fulfils, aborts or changes a request", function()
  open("")
  page:route("**/api/*", function(route, request)
    route:fulfill({ status = 201, json = { asked = request.post_data } })
  end)
  page:route("/bytes", function(route)
    route:fulfill({ body = "\255\0\1" })
  end)
  page:route("/letter", function(route)
    route:fulfill({ path = "tests/pages/files/letter.txt" })
  end)
  page:route(regex("status"), function(route)
    route:abort()
  end)
  page:route("/old", function(route)
    route:continue({ url = "/echo", method = "PUT", headers = { ["X-Moon"] = "full" }, post_data = "new" })
  end)
  expect(fetch("/api/tea", { method = "POST", body = "green" })):to_equal('201 {"asked":"green"}')
  expect(page:evaluate("fetch('/bytes').then((r) => r.bytes()).then((b) => [...b])")):to_equal({ 255, 0, 1 })
  expect(fetch("/letter")):to_equal("200 " .. support.read("tests/pages/files/letter.txt"))
  expect(fetch("/status/200")):to_equal("failed")
  local got = json.decode(fetch("/old", { headers = { ["x-own"] = "kept" } }):sub(5))
  expect({ got.method, got.body, got.headers["x-moon"], got.headers["x-own"] }):to_equal({
    "PUT",
    "new",
    "full",
    "kept",
  })
end)

test("routes go newest first and the page's before the context's, and an undecided request goes on", function()
  open("")
  local order = {}
  local function noting(name)
    return function()
      order[#order + 1] = name
    end
  end
  page:route("**/answer*", noting("older"))
  page:route("**/answer*", noting("newer"))
  context:route("**/answer*", noting("context"))
  expect(fetch("/answer?body=real")):to_equal("200 real")
  expect(page:unroute("**/answer*")):to_equal(true)
  fetch("/answer")
  expect(order):to_equal({ "newer", "older", "context", "context" })
end)

test("a slow route holds up no other", function()
  open("")
  local released = false
  page:route("/slow", function(route)
    soon(function()
      return released
    end)
    route:fulfill({ body = "slow" })
  end)
  page:route("/quick", function(route)
    released = true
    route:fulfill({ body = "quick" })
  end)
  expect(page:evaluate("Promise.all(['/slow', '/quick'].map((url) => fetch(url).then((r) => r.text())))")):to_equal({
    "slow",
    "quick",
  })
end)

test("a context's route reaches a popup's first request, a cross-site frame, a worker and a cached file", function()
  local cached = "/answer?body=real&cache-control=max-age%3D600"
  open("")
  fetch(cached)
  context:route("**/answer*", function(route)
    route:fulfill({ body = "routed" })
  end)
  expect(fetch(cached)):to_equal("200 routed")
  open(('<iframe src="%s/answer"></iframe><a href="/answer" target="_blank">Open</a>'):format(args.other_site))
  expect(page:locator("iframe >> body")):to_have_text("routed")
  expect(page:evaluate([[new Promise((resolve) => {
    const source = `fetch("${origin}/answer").then((r) => r.text()).then(postMessage)`;
    new Worker(URL.createObjectURL(new Blob([source]))).onmessage = (event) => resolve(event.data);
  })]])):to_equal("routed")
  for _, opener in ipairs({ "document.links[0].click()", "void window.open('/answer')" }) do
    local popup = page:expect_popup(function()
      page:evaluate(opener)
    end)
    expect(popup:locator("body")):to_have_text("routed")
  end
end)

test("a route stands in for a server on another origin", function()
  open("")
  page:route(args.other_site .. "/api/*", function(route)
    route:fulfill({ body = route.request.method })
  end)
  expect(fetch(args.other_site .. "/api/tea", { method = "DELETE", headers = { ["x-key"] = "1" } })):to_equal(
    "200 DELETE"
  )
end)

test("a route refuses what no response can be, and a second decision", function()
  open("")
  page:route("/twice", function(route)
    for _, wrong in ipairs({
      { status = 99 },
      { body = "a", json = 1 },
      { headers = { x = "a\r\nb: c" } },
      { body = { 1 } },
    }) do
      fails("usage", function()
        route:fulfill(wrong)
      end)
    end
    route:fulfill({ body = "once" })
    fails("usage", function()
      route:abort()
    end, "decided already")
  end)
  expect(fetch("/twice")):to_equal("200 once")
end)

test("resources are blocked by type until that is lifted", function()
  local markup = [[<img src="/python/_static/py.png" onload="log.push('image')" onerror="log.push('no image')">]]
  context:block_resources({ "image", "fetch" })
  open(markup)
  expect({ support.seen()[1], fetch("/echo") }):to_equal({ "no image", "failed" })
  context:block_resources({})
  open(markup)
  expect(support.seen()):to_equal({ "image" })
end)

test("extra headers go everywhere, but a login only to the hosts that the script opened", function()
  context:set_extra_headers({ ["X-Moon"] = "full", Authorization = "Bearer 1", ["x-token"] = secret("SPEC_SECRET") })
  open(
    ('<iframe id="own" src="/echo"></iframe><iframe id="other" src="/redirect?to=%s/echo"></iframe>'):format(
      args.other_site
    )
  )
  local own, other = echoed(page:locator("#own")).headers, echoed(page:locator("#other")).headers
  expect({ own["x-moon"], own.authorization, own["x-token"] ~= nil }):to_equal({ "full", "Bearer 1", true })
  expect({ other["x-moon"], other.authorization, other["x-token"] }):to_equal({ "full" })

  context:set_extra_headers({ Authorization = "Bearer 2" }, { domains = { "localhost" } })
  page:reload()
  expect(echoed(page:locator("#own")).headers.authorization):to_equal(nil)
  expect(echoed(page:locator("#other")).headers.authorization):to_equal("Bearer 2")
  fails("usage", function()
    context:set_extra_headers({ x = "a\nb" })
  end, "cannot carry")
end)

test("console messages and uncaught errors are heard from then on, in every frame", function()
  open(('<script>console.log("before")</script><iframe src="%s/status/200"></iframe>'):format(args.other_site))
  local heard = {}
  page:on("console", function(message)
    heard[#heard + 1] = message.type .. ": " .. message.text
  end)
  page:on("pageerror", function(problem)
    heard[#heard + 1] = problem.message
  end)
  page:evaluate("console.warn('tea', 2, null, undefined, true, { a: 1 }, [1, 2])")
  expect(heard):to_equal({ "warning: tea 2 null undefined true {a: 1} [1, 2]" })
  page
    :locator("iframe >> h1")
    :evaluate("() => { console.log('inner'); setTimeout(() => { throw new TypeError('no') }) }")
  soon(function()
    return #heard == 3
  end)
  expect({ heard[2], heard[3] }):to_equal({ "log: inner", "TypeError: no" })
end)

test("an unknown event is an error that lists the known ones", function()
  fails("usage", function()
    page:on("dialogue", print)
  end, "`dialog`", "`blocked`")
end)

test("a response's body can be read though the page navigates as soon as it has it", function()
  for _, site in ipairs({ "", args.other_site, "", args.other_site }) do
    open(
      ([[<button onclick="fetch('/answer?body=token').then((r) => r.text()).then(() => location = '%s/status/200')">In</button>]]):format(
        site
      )
    )
    local response = page:expect_response("**/answer*", function()
      page:get_by_role("button"):click()
    end)
    page:wait_for_url("**/status/200")
    expect(response:text()):to_equal("token")
  end
end)

test("an extra Cookie header, which would log the context out, is refused", function()
  fails("usage", function()
    context:set_extra_headers({ Cookie = "flag=1" })
  end, "add_cookies")
end)
