local support = require("tests.specs.support")
local verbs = require("tests.specs.verbs.support")

local NO_MODEL, SHORT = support.NO_MODEL, support.SHORT
local by_ref, contains, fails, seen = support.by_ref, support.contains, support.fails, support.seen

local function heading()
  return page:locator("h1"):text_content()
end

test("each click in a slow wizard lands on the page that the last one opened", function()
  page:navigate("/navigation/wizard.html")
  for _ = 1, 3 do
    page:get_by_role("button", { name = "Next" }):click()
  end
  expect(heading()):to_equal("Step 4")
  expect(seen()):to_equal({ "next on 1", "next on 2", "next on 3" })
end)

for _, case in ipairs({
  { wizard = "a slow wizard", path = "/navigation/wizard.html" },
  { wizard = "a wizard that fetches and then pushes history", path = "/navigation/fetching-wizard.html" },
}) do
  test(("each act in %s lands on the step that the last one opened"):format(case.wizard), function()
    page:navigate(case.path)
    for _ = 1, 3 do
      act("click Next", NO_MODEL)
    end
    expect(seen()):to_equal({ "next on 1", "next on 2", "next on 3" })
    expect(page:locator("h1")):to_have_text("Step 4")
  end)

  test(("a model that answers at once, and then the cache, keep in step with %s"):format(case.wizard), function()
    verbs.fresh_cache()
    page:navigate(case.path)
    local model, sources = verbs.acting("button"), {}
    for step = 1, 3 do
      sources[step] = select(2, act("carry on", { model = model, meta = true })).source
    end
    expect(seen()):to_equal({ "next on 1", "next on 2", "next on 3" })
    expect({ sources[1], sources[3] }):to_equal({ "model", "cache" })
  end)
end

test("a read straight after a link click comes from the new page, every time", function()
  for _ = 1, 10 do
    page:navigate("/navigation/first.html")
    page:get_by_role("link"):click()
    expect(heading()):to_equal("Second page")
  end
end)

for _, site in ipairs({ "same", "cross" }) do
  test(("pages work after going back and forward over a %s-site navigation"):format(site), function()
    page:navigate("/navigation/first.html")
    page:navigate((site == "cross" and args.other_site or "") .. "/navigation/second.html")
    -- A page that the back/forward cache restores still has its log.
    local function mark()
      page:evaluate("log.length = 0")
      page:get_by_role("button", { name = "Mark" }):click()
      return seen()
    end
    for _ = 1, 2 do
      page:go_back()
      expect(mark()):to_equal({ "first" })
      page:go_forward()
      expect(mark()):to_equal({ "second" })
    end
  end)
end

test("a click that timed out before the page left does not happen when the page comes back", function()
  page:navigate("/navigation/first.html")
  page:evaluate("document.querySelector('button').disabled = true")
  fails("timeout", function()
    page:get_by_role("button"):click(SHORT)
  end)
  page:navigate("/navigation/second.html")
  page:go_back()
  page:evaluate("document.querySelector('button').disabled = false")
  expect(page:get_by_role("button")):to_be_enabled()
  expect(seen()):to_equal({})
end)

for _, case in ipairs({
  { link = "Fragment", url = "/navigation/no-document.html#details" },
  { link = "History push", url = "/navigation/pushed" },
  { link = "No content", url = "/navigation/no-document.html" },
  { link = "Attachment", url = "/navigation/no-document.html" },
}) do
  test(("a click on a link that loads no document returns (%s)"):format(case.link:lower()), function()
    page:navigate("/navigation/no-document.html")
    page:get_by_role("link", { name = case.link }):click()
    expect(page):to_have_url(case.url)
    page:get_by_role("button"):click()
    expect(seen()):to_equal({ "still here" })
  end)
end

test("a click on a link with an unknown scheme returns, and the next click is not lost in silence", function()
  page:navigate("/navigation/no-document.html")
  page:get_by_role("link", { name = "Unknown scheme" }):click()
  expect(page:title()):to_equal("Links that load no document")
  -- Full Chromium now asks which program to open, and swallows the tab's input meanwhile. The shell does not.
  local button = page:get_by_role("button")
  local clicked = pcall(button.click, button, { timeout = 3000 })
  expect(seen()):to_equal(clicked and { "still here" } or {})
end)

test("navigating to a fragment gives no response and keeps the document", function()
  page:navigate("/navigation/no-document.html")
  page:get_by_role("button"):click()
  expect(page:navigate("/navigation/no-document.html#details")):to_equal(nil)
  contains(page:url(), "#details")
  expect(seen()):to_equal({ "still here" })
end)

test("going back over a history push returns", function()
  page:navigate("/navigation/no-document.html")
  page:get_by_role("link", { name = "History push" }):click()
  expect(page:go_back()):to_equal(nil)
  contains(page:url(), "no-document.html")
end)

for _, case in ipairs({
  { answer = "no content", path = "/status/204" },
  { answer = "a download", path = "/attachment" },
}) do
  test(("navigating to %s is an error that leaves the page usable"):format(case.answer), function()
    page:navigate("/navigation/no-document.html")
    fails("navigation", function()
      page:navigate(case.path)
    end)
    page:get_by_role("button"):click()
    expect(seen()):to_equal({ "still here" })
  end)
end

test("a frame that answers with no content holds up neither the load nor the outline", function()
  page:navigate("/navigation/empty-frame.html")
  by_ref(page:snapshot(), 'button "Mark"'):click()
  expect(seen()):to_equal({ "still here" })
end)

test("navigate follows a redirect that a script makes while the page is parsed", function()
  page:navigate("/navigation/redirect-while-parsing.html")
  contains(page:url(), "second.html")
  expect(heading()):to_equal("Second page")
end)

for _, moment in ipairs({ "while-parsing", "on-load", "after-load" }) do
  local path = ("/navigation/redirect-%s.html"):format(moment)
  local when = moment:gsub("-", " ")

  test("an action carries on in the new document after a redirect " .. when, function()
    page:navigate(path)
    page:get_by_role("button", { name = "Mark" }):click()
    expect(seen()):to_equal({ "second" })
  end)

  test("reads do not fail during a redirect " .. when, function()
    page:navigate(path)
    local deadline = now() + 15000
    while heading() ~= "Second page" do
      assert(now() < deadline, "the redirect never arrived")
      page:title()
      page:locator("h1"):count()
    end
    expect(page:title()):to_equal("Second")
  end)
end

test("a press that makes the page leave is not repeated on the next page", function()
  page:navigate("/navigation/order.html")
  page:get_by_role("button", { name = "Order" }):click()
  page:wait_for_url("**/order.html?done")
  expect(seen()):to_equal({ "ordered" })
end)
