local json = require("json")
local support = require("tests.specs.support")

local fails, markup, open, seen = support.fails, support.markup, support.open, support.seen

local function open_button(js)
  open(([[<button onclick="%s">Go</button>]]):format(js))
  return page:get_by_role("button")
end

test("an alert is accepted, and the click succeeds", function()
  open_button("alert('Saved'); log.push('after')"):click()
  expect(seen()):to_equal({ "after" })
end)

test("an alert during the load does not hold up navigate", function()
  open("<script>alert('Welcome'); log.push('after')</script>")
  expect(seen()):to_equal({ "after" })
end)

test("a confirm that nobody expected is dismissed, and the click raises with its words", function()
  local button = open_button("log.push(confirm('Delete everything?'))")
  fails("dialog", function()
    button:click()
  end, "Delete everything?", "accept")
  expect(seen()):to_equal({ false })
end)

test("a prompt that nobody expected is dismissed, and the click raises", function()
  local button = open_button("log.push(prompt('Your name?'))")
  fails("dialog", function()
    button:click()
  end, "Your name?")
  expect(seen()):to_equal({ json.null })
end)

test("the dialog option answers a confirm, for that action only", function()
  local button = open_button("log.push(confirm('Sure?'))")
  button:click({ dialog = "accept" })
  button:click({ dialog = "dismiss" })
  fails("dialog", function()
    button:click()
  end)
  expect(seen()):to_equal({ true, false, false })
end)

test("an answer that no dialog used is not kept for a later one", function()
  local button = open_button("log.push(log.length > 0 && confirm('Sure?'))")
  button:click({ dialog = "accept" })
  fails("dialog", function()
    button:click()
  end)
  expect(seen()):to_equal({ false, false })
end)

test("accepting a prompt gives its default text", function()
  open_button("log.push(prompt('Your name?', 'Ada'))"):click({ dialog = "accept" })
  expect(seen()):to_equal({ "Ada" })
end)

test("keys, the raw mouse and select_option answer dialogs as a click does", function()
  open(
    [[
    <button style="position: fixed; inset: 0 auto auto 0" onclick="log.push(confirm('Sure?'))">Go</button>
    <select style="margin: 50px" onchange="log.push(confirm('Sure?'))"><option>a</option><option>b</option></select>]]
  )
  fails("dialog", function()
    page:get_by_role("button"):press("Enter")
  end)
  page.keyboard:press("Enter", { dialog = "accept" })
  page.mouse:click(10, 10, { dialog = "accept" })
  page:locator("select"):select_option("b", { dialog = "accept" })
  expect(seen()):to_equal({ false, true, true, true })
end)

test("a confirm in a cross-site frame is answered too", function()
  local address = args.other_site .. markup([[<button onclick="log.push(confirm('Sure?'))">Go</button>]])
  open(([[<iframe src="%s"></iframe>]]):format(address))
  page:locator("iframe >> button"):click({ dialog = "accept" })
  expect(seen(page:locator("iframe"))):to_equal({ true })
end)

test("a beforeunload guard is accepted", function()
  open_button("onbeforeunload = (event) => { sessionStorage.asked = 'yes'; event.preventDefault() }"):click()
  page:navigate("/navigation/second.html")
  expect(page:evaluate("[document.title, sessionStorage.asked]")):to_equal({ "Second", "yes" })
end)

test("expect_dialogs answers each question in turn, and waits for a late one", function()
  local button = open_button("alert('Hi'); log.push(confirm('A?')); setTimeout(() => log.push(prompt('B?')), 700)")
  local asked = page:expect_dialogs({ false, "Ada" }, function()
    button:click()
  end)
  expect(asked):to_equal({ "A?", "B?" })
  expect(seen()):to_equal({ false, "Ada" })
end)

test("expect_dialogs raises at a question too few or too many", function()
  local button = open_button("confirm('A?') && confirm('B?')")
  fails("timeout", function()
    page:expect_dialogs({ false, true }, function()
      button:click()
    end, { timeout = 100 })
  end, "only 1 of 2 dialogs")
  fails("dialog", function()
    page:expect_dialogs({ true }, function()
      button:click()
    end)
  end, "B?")
end)

test("a page that asks while it loads can be left at once", function()
  for delay = 0, 11 do
    open(
      ('<a href="%s">Go</a>'):format(
        support.markup(
          ("<h1>A</h1><script>for (const end = Date.now() + %d; Date.now() < end;); confirm('Stay?')</script>"):format(
            delay * 4
          )
        )
      )
    )
    pcall(locator("a").click, locator("a"))
    page:navigate("/button.html", { timeout = 10000 })
    expect(page):to_have_url(regex("button.html$"))
  end
end)
