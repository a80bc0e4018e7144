-- Bypasses the relay: its tabs have a domain policy.
local support = require("tests.specs.support")

local fails, open, soon = support.fails, support.open, support.soon

local FORBIDDEN = args.other_site .. "/status/200"

local function reaches(url)
  return page:evaluate("(url) => fetch(url, { mode: 'no-cors' }).then(() => true, () => false)", url)
end

test("a navigation, a redirect and a click to a forbidden host raise blocked", function()
  context:set_domain_policy({ allow = { "127.0.0.1" } })
  open(('<a href="%s">Out</a>'):format(FORBIDDEN))
  local here = page:url()
  fails("blocked", function()
    page:navigate(FORBIDDEN)
  end, "forbids localhost", "it allows: 127.0.0.1")
  expect(page:url()):to_equal(here)
  fails("blocked", function()
    page:get_by_role("link"):click()
  end, FORBIDDEN)
  fails("blocked", function()
    page:navigate("/redirect?to=" .. FORBIDDEN)
  end)
  fails("blocked", function()
    context:download("/redirect?to=" .. FORBIDDEN, args.tmp .. "/forbidden.html")
  end)
  expect(page:navigate("/status/201").status):to_equal(201)
end)

test("a forbidden popup or frame shows a blocked page, and blocks are events", function()
  context:set_domain_policy({ block = { "localhost" } })
  local blocked = {}
  page:on("blocked", function(block)
    blocked[block.resource_type] = block.host
  end)
  open(
    ('<iframe src="%s"></iframe><img src="%s"><a href="%s" target="_blank">Out</a>'):format(
      FORBIDDEN,
      FORBIDDEN,
      FORBIDDEN
    )
  )
  expect(page:locator("iframe >> h1")):to_have_text("Blocked")
  expect(act("click Out", support.NO_MODEL).popup:locator("p")):to_have_text("The domain policy forbids localhost.")
  page:evaluate("(url) => void new WebSocket(url)", FORBIDDEN:gsub("http", "ws"), nil)
  soon(function()
    return blocked.connection
  end)
  expect(blocked):to_equal({ document = "localhost", image = "localhost", connection = "localhost" })
end)

test("a policy can change at any time once there is one, and is its context's alone", function()
  expect(context:domain_policy()):to_equal(nil)
  context:set_domain_policy({})
  open("")
  expect(reaches(FORBIDDEN)):to_equal(true)
  context:set_domain_policy({ allow = { "127.0.0.1", "localhost" }, block = { "LOCALHOST" } })
  expect(context:domain_policy()):to_equal({ allow = { "127.0.0.1", "localhost" }, block = { "localhost" } })
  expect({ reaches(FORBIDDEN), reaches("/echo") }):to_equal({ false, true })
  expect(browser:new_context():new_page():navigate(FORBIDDEN).status):to_equal(200)
  context:set_domain_policy({ allow = {} })
  expect(reaches("/echo")):to_equal(false)
end)

test("a star names subdomains, international ones too", function()
  local port = args.other_site:match(":%d+")
  local tab = browser:new_context({ domain_policy = { allow = { "*.bücher.localhost" } } }):new_page()
  expect(tab:navigate(("http://www.bücher.localhost%s/status/200"):format(port)).status):to_equal(200)
  fails("blocked", function()
    tab:navigate(("http://bücher.localhost%s/status/200"):format(port))
  end)
end)

test("a first policy that comes too late to be tight is refused", function()
  open("")
  fails("usage", function()
    context:set_domain_policy({ block = { "localhost" } })
  end, "before it opens a page", "set_domain_policy({})")
  expect(context:domain_policy()):to_equal(nil)
end)

test("a rule that could match nothing is refused", function()
  for _, rule in ipairs({ "https://a.example", "a.example:443", ".a.example", "a.*" }) do
    fails("usage", function()
      context:set_domain_policy({ block = { rule } })
    end, "is not a domain")
  end
end)

test("a route may stand in for a forbidden host, but not send a request there", function()
  context:set_domain_policy({ block = { "localhost" } })
  open("")
  page:route(FORBIDDEN, function(route)
    route:fulfill()
  end)
  page:route("/detour", function(route)
    route:continue({ url = args.other_site .. "/echo" })
  end)
  expect({ reaches(FORBIDDEN), reaches("/detour") }):to_equal({ true, false })
end)

test("what is allowed arrives as it would without a policy", function()
  context:set_domain_policy({ allow = { "127.0.0.1" } })
  open('<form method="post" action="/echo?a=b"><input name="tea" value="grün"><button>Send</button></form>')
  page:get_by_role("button"):click()
  local request = support.echoed()
  expect({ request.body, request.query.a, request.headers["proxy-connection"] }):to_equal({ "tea=gr%C3%BCn", "b" })
  page:navigate("/python/library/functions.html")
  expect(page:locator("h1")):to_contain_text("Built-in Functions")
  expect(support.read(page
    :expect_download(function()
      page:navigate("/attachment?name=gated.txt")
    end)
    :path())):to_equal("A report.\n")
end)
