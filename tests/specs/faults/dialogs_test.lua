local support = require("tests.specs.support")

local fails, markup, open, seen, soon = support.fails, support.markup, support.open, support.seen, support.soon

local ASKING = [[
  <button onclick="log.push(String(alert('Saved')))">Alert</button>
  <button onclick="log.push(confirm('Delete it?'))">Confirm</button>
  <button onclick="log.push(String(prompt('Your name?', 'Ada')))">Prompt</button>
]]

local function click(name, options)
  page:get_by_role("button", { name = name }):click(options)
end

test("a handler answers each kind of dialog while the click waits", function()
  open(ASKING)
  local heard = {}
  page:on("dialog", function(dialog)
    sleep(50)
    heard[#heard + 1] = { dialog.type, dialog.message, dialog.default_value }
    if dialog.type == "confirm" then
      dialog:dismiss()
    else
      dialog:accept("Grace")
    end
  end)
  click("Alert")
  click("Confirm")
  click("Prompt")
  expect(seen()):to_equal({ "undefined", false, "Grace" })
  expect(heard):to_equal({
    { "alert", "Saved", "" },
    { "confirm", "Delete it?", "" },
    { "prompt", "Your name?", "Ada" },
  })
end)

test("a dialog that its handler leaves open gets the usual answer", function()
  open(ASKING)
  local kept
  page:on("dialog", function(dialog)
    kept = dialog
  end)
  click("Alert")
  fails("dialog", function()
    click("Confirm")
  end, "Delete it?")
  fails("usage", function()
    kept:accept()
  end, "answered already")
  expect(seen()):to_equal({ "undefined", false })
end)

test("an action's own answer comes before a handler, and off removes that", function()
  open(ASKING)
  local function accept(dialog)
    dialog:accept()
  end
  page:on("dialog", accept)
  click("Confirm", { dialog = "dismiss" })
  expect(act("click Confirm", support.NO_MODEL).dialogs):to_equal({
    { type = "confirm", message = "Delete it?", accepted = true },
  })
  expect(page:off("dialog", accept)):to_equal(true)
  fails("dialog", function()
    click("Confirm")
  end)
  expect(seen()):to_equal({ false, true, false })
end)

test("a handler answers a dialog during the load, in a cross-site frame and in a popup", function()
  context:on("dialog", function(dialog)
    dialog:accept(dialog.message:upper())
  end)
  local function asking(word)
    return markup(("<body><script>document.body.append(prompt('%s'))</script>"):format(word))
  end
  page:navigate(asking("load"))
  expect(page:locator("body")):to_have_text("LOAD")
  open(
    ('<iframe src="%s"></iframe><a href="%s" target="_blank">Open</a>'):format(
      args.other_site .. asking("frame"),
      asking("popup")
    )
  )
  expect(page:locator("iframe >> body")):to_have_text("FRAME")
  local popup = page:expect_popup(function()
    page:get_by_role("link"):click()
  end)
  expect(popup:locator("body")):to_have_text("POPUP")
end)

test("a navigation whose beforeunload is dismissed ends with an error", function()
  open([[<button onclick="window.addEventListener('beforeunload', (event) => event.preventDefault())">Edit</button>]])
  click("Edit")
  local here = page:url()
  page:on("dialog", function(dialog)
    dialog:dismiss()
  end)
  -- One refusal must not spill over into the navigation that follows at once.
  for _ = 1, 5 do
    fails("dialog", function()
      page:navigate("/status/200")
    end, "asked whether to leave")
    fails("dialog", function()
      page:reload()
    end, "asked whether to leave")
  end
  expect(page:url()):to_equal(here)
  page:off("dialog")
  expect(page:navigate("/status/200").status):to_equal(200)
end)

test("a secret goes into a prompt on its own sites only", function()
  open(ASKING)
  page:on("dialog", function(dialog)
    fails("permission", function()
      dialog:accept(secret("SPEC_SECRET_ELSEWHERE", { domains = { "bank.example" } }))
    end)
    dialog:dismiss()
  end)
  click("Prompt")
  expect(seen()):to_equal({ "null" })
end)

test("every popup is heard of and listed, and its opener goes on working", function()
  open([[
    <a href="/status/200" target="_blank">Link</a>
    <button onclick="const tab = window.open(); setTimeout(() => tab.location = '/status/201', 100)">Blank</button>
    <button onclick="window.open('/markup?html=<script>close()</script>')">Brief</button>
    <button data-log="opener">Stay</button>
  ]])
  local popups = {}
  page:on("popup", function(popup)
    popups[#popups + 1] = popup
  end)
  local linked = act("click Link", support.NO_MODEL).popup
  expect(context:active_page() == linked):to_equal(true)
  click("Blank")
  click("Brief")
  soon(function()
    return #popups == 3 and #context:pages() == 3
  end)
  expect(linked:locator("h1")):to_have_text("Status 200")
  expect(context:pages()[3]:locator("h1")):to_have_text("Status 201")
  click("Stay")
  expect(seen()):to_equal({ "opener" })
end)
