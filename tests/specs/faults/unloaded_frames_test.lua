-- Bypasses the relay: its pages have frames, where actions are direct.
local support = require("tests.specs.support")
local verbs = require("tests.specs.verbs.support")

local contains, fails, markup, seen = support.contains, support.fails, support.markup, support.seen

local LOCAL = { model = "none", cache = false }

local function button(name)
  return ("<button onclick='top.postMessage(this.textContent, `*`)'>%s</button>"):format(name)
end

local LISTENING = "<script>addEventListener('message', (event) => log.push(event.data))</script>"

local function expect_heard(names)
  page:wait_for_function("(count) => log.length >= count", #names)
  expect(seen()):to_equal(names)
end

local function open_parsed(html)
  page:navigate(markup(LISTENING .. html), { wait_until = "domcontentloaded" })
end

for _, case in ipairs({
  {
    frame = "a lazy frame far below",
    html = '<iframe loading="lazy" style="margin-top: 30000px" src="%s/status/200">',
  },
  { frame = "a frame whose server never answers", html = '<iframe src="%s/never">' },
}) do
  for site, origin in pairs({ same = "", cross = args.other_site }) do
    test(("%s (%s-site) is marked as unread, and holds nothing up"):format(case.frame, site), function()
      open_parsed(button("Save") .. case.html:format(origin) .. "</iframe><p>After</p>")
      contains(page:snapshot(), '[button "Save" e', "iframe:\n (not loaded)\nAfter")
      contains(page:markdown(), "Save", "(not loaded)\n\nAfter")
      contains(extract(), "(not loaded)")
      expect(#observe()):to_equal(1)
      act("click Save", LOCAL)
      expect_heard({ "Save" })
    end)
  end
end

test("a frame that is empty on purpose is not marked as unread", function()
  support.open([[<iframe></iframe><iframe src="about:blank"></iframe><iframe srcdoc=""></iframe>
    <iframe src="javascript:false"></iframe><iframe id="written" src="/status/204"></iframe>]])
  page:evaluate("written.contentDocument.body.append('Written')")
  local outline = page:snapshot()
  contains(outline, "Written")
  support.lacks(outline, "not loaded")
end)

test("nothing is said to be absent from a frame that has not loaded", function()
  open_parsed('<iframe src="/never"></iframe>')
  fails("assertion|timeout", function()
    expect(locator("iframe"):get_by_text("Declined")):to_be_hidden(support.SHORT)
  end, "has not loaded")
end)

test("a lazy frame is read and used once it has been scrolled to", function()
  local address = args.other_site .. markup(button("Late"))
  open_parsed(('<iframe loading="lazy" style="margin-top: 30000px" src="%s"></iframe>'):format(address))
  locator("iframe"):scroll_into_view()
  act("click Late", LOCAL)
  expect_heard({ "Late" })
  support.lacks(page:snapshot(), "not loaded")
end)

test("a frame in an endless loop is marked as unread", function()
  support.open(('<p>Before</p><iframe src="%s/robustness/endless-loop.html"></iframe>'):format(args.other_site))
  locator("iframe >> body"):evaluate("() => {}")
  fails("timeout", function()
    locator("iframe >> body"):evaluate("() => spin()", nil, support.SHORT)
  end)
  contains(page:snapshot(), "Before", "(not loaded)")
end)

test("srcdoc and sandboxed frames are read and used beside one that never loads", function()
  open_parsed(
    ([[<iframe srcdoc="%s"></iframe><iframe sandbox="allow-scripts" srcdoc="%s"></iframe>
    <iframe sandbox="allow-scripts" src="%s"></iframe><iframe src="/never"></iframe>]]):format(
      button("Inline"),
      button("Boxed"),
      args.other_site .. markup(button("Far"))
    )
  )
  local names = { "Inline", "Boxed", "Far" }
  for index, name in ipairs(names) do
    act("click " .. name, LOCAL)
    expect_heard(table.move(names, 1, index, 1, {}))
  end
  contains(page:snapshot(), '[button "Inline" f', '[button "Boxed" f', '[button "Far" f')
  contains(page:markdown(), "Inline", "Boxed", "Far")
end)

for site, origin in pairs({ same = "", cross = args.other_site }) do
  test(("a %s-site frame that may run no script is read and used"):format(site), function()
    local form = markup("<label>Name <input></label><label><input type=checkbox> Agree</label>")
    support.open(('<iframe sandbox src="%s"></iframe>'):format(origin .. form))
    act("fill Name with Ada", LOCAL)
    act("check Agree", LOCAL)
    contains(page:snapshot(), '[textbox "Name" value="Ada" f', '[checkbox "Agree" checked f')
    contains(page:markdown(), "Name", "Agree")
    fails("not_found", function()
      locator("iframe"):get_by_text("Never there"):click(support.SHORT)
    end)
  end)
end

test("a page that its server sandboxes against scripts is waited on and used", function()
  local form = support.escaped("<label>Name <input></label><a href='/status/200'>Next</a>")
  page:navigate("/answer?content-type=text/html&content-security-policy=sandbox&body=" .. form)
  fails("not_found", function()
    page:get_by_text("Never there"):click(support.SHORT)
  end)
  expect(page:get_by_label("Name"):fill("Ada")):to_equal("Ada")
  act("click Next", LOCAL)
  expect(locator("h1")):to_have_text("Status 200")
end)

test("a frameset, which has no body, is read and used", function()
  support.open(
    ('%s<frameset cols="50%%,50%%"><frame name="menu" src="%s"><frame name="main" src="%s"></frameset>'):format(
      LISTENING,
      markup(button("Menu")),
      args.other_site .. markup("<h1>Orders</h1>" .. button("Send"))
    )
  )
  contains(page:snapshot(), '[button "Menu" f', "# Orders", '[button "Send" f')
  contains(page:markdown(), "Menu", "# Orders")
  locator("frame[name=menu]"):get_by_role("button"):click()
  expect_heard({ "Menu" })
  local send = observe("click Send", LOCAL)[1]
  page:reload()
  act(send, LOCAL)
  expect_heard({ "Send" })
  expect(extract("the heading", { model = (verbs.extracting("Orders")), cache = false })):to_equal("Orders")
end)
