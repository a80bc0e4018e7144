local support = require("tests.specs.support")

local contains, echoed, fails, open, seen = support.contains, support.echoed, support.fails, support.open, support.seen

local function tab_with(options, address)
  local tab = browser:new_context(options):new_page()
  tab:navigate(address or "/echo")
  return tab
end

test("a context's language, time zone, agent and media reach its pages and their cross-site frames", function()
  local tab = tab_with({
    locale = "de-CH",
    timezone = "Asia/Tokyo",
    user_agent = "Moon/1",
    color_scheme = "dark",
    reduced_motion = "reduce",
  }, support.markup(('<iframe src="%s/echo"></iframe>'):format(args.other_site)))
  local describe = [[() => [navigator.language, Intl.NumberFormat().resolvedOptions().locale, new Date(0).getHours(),
    navigator.userAgent, matchMedia("(prefers-color-scheme: dark) and (prefers-reduced-motion)").matches] ]]
  for _, where in ipairs({ "body", "iframe >> body" }) do
    expect(tab:locator(where):evaluate(describe)):to_equal({ "de-CH", "de-CH", 9, "Moon/1", true })
  end
  local headers = echoed(tab:locator("iframe")).headers
  expect({ headers["user-agent"], headers["accept-language"]:sub(1, 5) }):to_equal({ "Moon/1", "de-CH" })
end)

for name, head in pairs({ fits = '<meta name="viewport" content="width=device-width">', ["does not fit"] = "" }) do
  test("a phone is played, and clicks land on a page that " .. name, function()
    local body = [[<input><p style="height: 3000px"></p><button data-log="far" style="margin-left: 80%">Far</button>]]
    local tab = tab_with({ device = "pixel 7" }, support.markup(head .. body))
    expect(tab:evaluate("[screen.width, devicePixelRatio, navigator.maxTouchPoints > 0]")):to_equal({ 412, 2.625, true })
    contains(tab:evaluate("navigator.userAgent"), "Pixel 7", "Mobile")
    tab:get_by_role("textbox"):fill("tea")
    tab:get_by_role("button"):click()
    expect(tab:evaluate("log")):to_equal({ "far" })
  end)
end

test("pages are told where they are, and what they may do", function()
  local where = "new Promise((ok, no) => navigator.geolocation.getCurrentPosition((at) => ok(at.coords.latitude), no))"
  local tab = tab_with({ geolocation = { latitude = 47.5, longitude = 8 }, permissions = { "microphone" } })
  expect(tab:evaluate(where)):to_equal(47.5)
  tab:context():set_geolocation({ latitude = -3.5, longitude = 0 })
  tab:context():grant_permissions("camera")
  tab:reload()
  expect(tab:evaluate(where)):to_equal(-3.5)
  for _, name in ipairs({ "microphone", "camera" }) do
    expect(tab:evaluate("(name) => navigator.permissions.query({ name }).then((it) => it.state)", name)):to_equal(
      "granted"
    )
  end
end)

test("a wrong option is an error and not a context that ignores it", function()
  for fragment, options in pairs({
    ["Pixel 7"] = { device = "Pixel 77" },
    ["not a time zone"] = { timezone = "Europe/Atlantis" },
    ["not a locale"] = { locale = "de_DE" },
    ["latitude goes"] = { geolocation = { latitude = 91, longitude = 0 } },
    camera = { permissions = { "camra" } },
    SOCKS = { proxy = { server = "socks5://127.0.0.1:1", username = "ada" } },
    ["nowhere.json"] = { storage_state = "nowhere.json" },
  }) do
    fails("usage", function()
      tab_with(options)
    end, fragment)
  end
end)

test("an init script runs before the page's own, in tabs that are open, in frames and in popups", function()
  open("")
  context:add_init_script("window.mark = 'early'")
  local showing = support.markup("<body><script>document.body.append(mark)</script>")
  open(
    ('<script>log.push(mark)</script><iframe src="%s"></iframe><a href="%s" target="_blank">Open</a>'):format(
      args.other_site .. showing,
      showing
    )
  )
  expect(seen()):to_equal({ "early" })
  expect(page:locator("iframe >> body")):to_have_text("early")
  page:evaluate([[void document.body.append(Object.assign(document.createElement("iframe"), {
    id: "boxed", sandbox: "allow-scripts", srcdoc: "<body><script>document.body.append(mark)</script>" }))]])
  expect(page:locator("#boxed >> body")):to_have_text("early")
  expect(act("click Open", support.NO_MODEL).popup:locator("body")):to_have_text("early")
end)

test("cookies are added, listed by address and cleared", function()
  page:navigate("/echo")
  context:add_cookies({
    { name = "a", value = "1", url = page:url() },
    { name = "b", value = "2", domain = "127.0.0.1", path = "/private", httpOnly = true, expires = os.time() + 600 },
    { name = "c", value = "3", domain = "localhost" },
  })
  page:reload()
  expect(echoed().headers.cookie):to_equal("a=1")
  expect(context:cookies(page:url())):to_equal({
    {
      name = "a",
      value = "1",
      domain = "127.0.0.1",
      path = "/",
      expires = -1,
      httpOnly = false,
      secure = false,
      sameSite = "Lax",
    },
  })
  expect({ #context:cookies(), #context:cookies({ page:url():gsub("echo", "private/x"), args.other_site }) }):to_equal({
    3,
    3,
  })
  expect(#browser:new_context():cookies()):to_equal(0)
  context:clear_cookies({ domain = "localhost" })
  expect(#context:cookies()):to_equal(2)
  context:clear_cookies()
  expect(context:cookies()):to_equal({})
end)

test("a cookie that the browser would drop is an error", function()
  for _, cookie in ipairs({
    { name = "semi", value = "a;b", domain = "a.example" },
    { name = "__Host-x", value = "1", domain = "a.example" },
    { name = "loose", value = "1", domain = "a.example", sameSite = "None" },
  }) do
    fails("rejected", function()
      context:add_cookies(cookie)
    end, cookie.name)
  end
  fails("usage", function()
    context:add_cookies({ name = "lost", value = "1" })
  end, "url or a domain")
end)

test("a storage state carries cookies and each origin's local storage to a new context, with no request", function()
  page:navigate(args.other_site .. "/echo")
  page:evaluate("localStorage.token = 'other'")
  page:navigate("/answer?body=x&set-cookie=" .. support.escaped("session=42; HttpOnly"))
  page:evaluate("localStorage.token = 'ü😀'; localStorage.setItem('length', 'long')")
  local requests = 0
  context:on("request", function(request)
    requests = requests + (request.resource_type == "document" and 1 or 0)
  end)
  local state = context:storage_state({ path = args.tmp .. "/state.json" })
  expect({ requests, #context:pages() }):to_equal({ 0, 1 })
  expect(state.origins[2]):to_equal({ origin = args.other_site, localStorage = { { name = "token", value = "other" } } })
  for _, given in ipairs({ state, args.tmp .. "/state.json" }) do
    local tab = tab_with({ storage_state = given })
    expect({ echoed(tab).headers.cookie, tab:evaluate("localStorage.token") }):to_equal({ "session=42", "ü😀" })
    expect(tab:context():storage_state()):to_equal(state)
  end
end)

test("a login goes to the hosts that the script opened, and is tried once", function()
  local framed = support.markup(('<iframe src="%s/private"></iframe>'):format(args.other_site))
  local tab = tab_with({ http_credentials = { username = "ada", password = "moon" } }, "/private")
  expect(echoed(tab).method):to_equal("GET")
  tab:navigate(framed)
  expect(tab:locator("iframe >> body")):to_have_text("Who are you?")

  tab = tab_with({ http_credentials = { username = "ada", password = "moon", origin = args.other_site } }, framed)
  expect(tab:navigate(args.other_site .. "/private").status):to_equal(200)
  expect(tab:navigate("/private").status):to_equal(401)

  tab = tab_with({ http_credentials = { username = "ada", password = "sun" } })
  expect(tab:navigate("/private").status):to_equal(401)
end)

test("the clipboard is the one that pages copy to and paste from, and they get no right to read it", function()
  open([[<input id="from" value="grüne Tee"><input id="to" onpaste="log.push(event.isTrusted)">]])
  page:locator("#from"):press("ControlOrMeta+a")
  context.clipboard:cut()
  expect({ context.clipboard:read_text(), page:locator("#from"):input_value() }):to_equal({ "grüne Tee", "" })
  context.clipboard:write_text("moon")
  page:locator("#to"):focus()
  context.clipboard:paste()
  expect({ page:locator("#to"):input_value(), seen() }):to_equal({ "moon", { true } })
  expect(page:evaluate("navigator.permissions.query({ name: 'clipboard-read' }).then((it) => it.state)")):not_to_equal(
    "granted"
  )
  context.clipboard:clear()
  expect(context.clipboard:read_text()):to_equal("")
  fails("permission", function()
    context.clipboard:write_text(secret("SPEC_SECRET"))
  end)
end)

test("a page's Copy button reaches the clipboard", function()
  open([[<button onclick="navigator.clipboard.writeText('copied').then(() => log.push(1))">Copy</button>]])
  page:get_by_role("button"):click()
  page:wait_for_function("log.length")
  expect(context.clipboard:read_text()):to_equal("copied")
end)

test("a phone is one in its client hints and in a popup's first request", function()
  local tab = tab_with({ device = "Pixel 7" })
  expect({ echoed(tab).headers["sec-ch-ua-mobile"], tab:evaluate("navigator.userAgentData.platform") }):to_equal({
    "?1",
    "Android",
  })
  local popup = tab:expect_popup(function()
    tab:evaluate("void open('/echo')")
  end)
  contains(echoed(popup).headers["user-agent"], "Pixel 7")
  expect(echoed(popup).headers["sec-ch-ua-mobile"]):not_to_equal("?0")
end)
