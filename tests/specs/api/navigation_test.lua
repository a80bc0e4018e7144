local support = require("tests.specs.support")

local SHORT = support.SHORT
local contains, echoed, fails = support.contains, support.echoed, support.fails
local markup, open, seen = support.markup, support.open, support.seen

test("navigate gives the response", function()
  local response = page:navigate("/navigation/first.html")
  expect({ response.status, response.ok, response.url }):to_equal({ 200, true, page:url() })
  contains(response.headers["content-type"], "text/html")
  contains(response:text(), "<h1>First page</h1>")
  expect(page:url()):to_equal(page:evaluate("location.href"))
end)

test("a response's body can be read as JSON, if it is JSON", function()
  expect(page:navigate("/echo?moon=%F0%9F%8C%99"):json().query):to_equal({ moon = "🌙" })
  local html = page:navigate("/button.html")
  expect((pcall(html.json, html))):to_equal(false)
end)

test("an HTTP error status is a response", function()
  for _, status in ipairs({ 404, 500 }) do
    local response = page:navigate("/status/" .. status)
    expect({ response.status, response.ok }):to_equal({ status, false })
    expect(page:locator("h1"):text_content()):to_equal("Status " .. status)
  end
end)

test("an HTTP error status with an empty body is a response too", function()
  expect(page:navigate("/no-such-page.html").status):to_equal(404)
end)

test("navigate follows redirects, to another site too", function()
  local address = args.other_site .. "/navigation/second.html"
  local response = page:navigate("/redirect?to=" .. address)
  expect({ response.status, response.url, page:url() }):to_equal({ 200, address, address })
  expect(page:title()):to_equal("Second")
end)

test("a navigation that the browser gives up on raises, and the tab can go on", function()
  fails("navigation", function()
    page:navigate("/redirect")
  end, "ERR_TOO_MANY_REDIRECTS")
  page:navigate("/navigation/first.html")
  expect(page:title()):to_equal("First")
end)

test("a server that never answers runs out of time, and the tab can go on", function()
  fails("timeout", function()
    page:navigate("/never", SHORT)
  end, "/never")
  page:navigate("/navigation/first.html")
  expect(page:title()):to_equal("First")
end)

test("navigate opens data addresses and the blank page", function()
  page:navigate("data:text/html,<h1>Inline</h1>")
  expect(page:locator("h1"):text_content()):to_equal("Inline")
  expect(page:navigate("about:blank")):to_equal(nil)
  expect(page:url()):to_equal("about:blank")
end)

test("navigate waits for the load unless told otherwise", function()
  open([[<img src="/echo?delay=200">]])
  expect(page:evaluate("document.readyState")):to_equal("complete")

  page:navigate(markup([[<img src="/never?image">]]), { wait_until = "domcontentloaded" })
  expect(page:evaluate("document.readyState")):to_equal("interactive")

  page:navigate(markup([[<script src="/never?script"></script>]]), { wait_until = "commit" })
  expect(page:evaluate("document.readyState")):to_equal("loading")
end)

test("a page that never finishes loading runs out of time", function()
  fails("timeout", function()
    page:navigate(markup([[<img src="/never">]]), SHORT)
  end)
end)

test("a page with no script of its own can be acted on", function()
  page:navigate("/markup?html=<input>")
  expect(page:locator("input"):fill("plain")):to_equal("plain")
end)

test("reload gives a fresh document and its response", function()
  page:navigate("/status/200")
  page:evaluate("window.old = true")
  expect(page:reload().status):to_equal(200)
  expect(page:evaluate("window.old")):to_equal(nil)
end)

test("go_back and go_forward walk the history", function()
  page:navigate("/navigation/first.html")
  page:get_by_role("link"):click()
  page:go_back()
  contains(page:url(), "first.html")
  expect(page:title()):to_equal("First")
  page:go_forward()
  contains(page:url(), "second.html")
  expect(page:title()):to_equal("Second")
end)

test("going past either end of the history raises", function()
  fails("navigation", function()
    page:go_back()
  end)
  page:navigate("/navigation/first.html")
  fails("navigation", function()
    page:go_forward()
  end)
end)

test("a click that submits a form waits for the server's answer", function()
  open([[<form action="/echo?delay=200" method="post"><input name="q" value="full moon"><button>Send</button></form>]])
  page:get_by_role("button"):click()
  contains(page:url(), "/echo")
  local request = echoed()
  expect({ request.method, request.body }):to_equal({ "POST", "q=full+moon" })
end)

test("a click does not wait for a request that it starts", function()
  open([[<button data-log="sent" onclick="fetch('/never')">Send</button>]])
  page:get_by_role("button"):click()
  expect(seen()):to_equal({ "sent" })
end)

test("a click on a link in a frame waits for that frame's new page", function()
  open([[<iframe srcdoc="<h1>Start</h1><a href='/navigation/second.html?delay=200'>Onward</a>"></iframe>]])
  page:locator("iframe"):get_by_role("link"):click()
  expect(page:locator("iframe >> h1"):text_content()):to_equal("Second page")
end)

test("go_back straight after a new address goes back one entry, and no more", function()
  page:navigate("/navigation/first.html")
  for round = 1, 20 do
    page:evaluate("(round) => history.replaceState(null, '', '?' + round)", round)
    page:get_by_role("link"):click()
    page:go_back()
    contains(page:url(), "first.html?" .. round)
  end
end)
