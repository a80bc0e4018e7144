-- Bypasses the relay: most of its actions are inside frames.
local support = require("tests.specs.support")

local contains, fails, lacks, refs, seen = support.contains, support.fails, support.lacks, support.refs, support.seen

for _, site in ipairs({ "same", "cross" }) do
  for _, case in ipairs({
    { frame = "a scaled and padded %s-site frame", file = "scaled", selector = "iframe" },
    { frame = "a scaled %s-site frame inside another", file = "nested", selector = "iframe >> iframe" },
    { frame = "a scaled %s-site frame far down the page", file = "below-the-fold", selector = "iframe" },
  }) do
    test("clicks land on the right buttons in " .. case.frame:format(site), function()
      page:navigate(("/frames/%s.html?%s"):format(case.file, site))
      local grid = page:locator(case.selector)
      -- The frame has to scroll down for 98, and up again for 5.
      local numbers = { "1", "13", "98", "5" }
      for _, number in ipairs(numbers) do
        grid:get_by_role("button", { name = number, exact = true }):click()
      end
      expect(seen(grid)):to_equal(numbers)
    end)
  end

  test(("a box in a scaled %s-site frame is given in the page's coordinates"):format(site), function()
    page:navigate("/frames/scaled.html?" .. site)
    -- The frame's corner is at 168, 143. Its border, padding and body margin add 68, at half scale.
    local box = page:locator("iframe"):get_by_text("1", { exact = true }):bounding_box()
    expect(box):to_equal({ x = 202, y = 177, width = 30, height = 20 })
  end)
end

test("equal elements in a page and its cross-site frames have refs of their own", function()
  page:navigate("/frames/twins.html?cross")
  local buttons = refs(page:snapshot(), 'button "Pay"')
  expect(#buttons):to_equal(3)

  local function clicks()
    return { #seen(), #seen(page:locator("#card")), #seen(page:locator("#voucher")) }
  end
  page:locator("ref=" .. buttons[3]):click()
  expect(clicks()):to_equal({ 0, 0, 1 })
  page:locator("ref=" .. buttons[2]):click()
  expect(clicks()):to_equal({ 0, 1, 1 })
  page:locator("ref=" .. buttons[1]):click()
  expect(clicks()):to_equal({ 1, 1, 1 })
end)

test("text goes into the frame that was named, not into its twin", function()
  page:navigate("/frames/twins.html?cross")
  local scopes = { page, page:locator("#card"), page:locator("#voucher") }
  for index, scope in ipairs(scopes) do
    scope:get_by_label("Number"):fill("number " .. index)
  end
  for index, scope in ipairs(scopes) do
    expect(scope:get_by_label("Number"):input_value()):to_equal("number " .. index)
  end
end)

test("a locator follows a frame that changes process, reloads and is replaced", function()
  page:navigate("/frames/travelling.html")
  local frame = page:locator("iframe")
  local stop = 0
  for _ = 1, 3 do
    for _, move in ipairs({ "cross-site", "same-site", "cross-site", "replace", "same-site" }) do
      stop = stop + 1
      page:evaluate("(trip) => travel(trip)", { move = move, stop = stop })
      frame:get_by_text("Stop " .. stop, { exact = true }):click()
      expect(seen(frame)):to_equal({ "Stop " .. stop })

      frame:locator("button"):evaluate("(button) => button.remove()")
      page:evaluate("(trip) => travel(trip)", { move = "reload", stop = stop })
      expect(frame:locator("button"):text_content()):to_equal("Stop " .. stop)
    end
  end
end)

test("a script that is waiting in a frame fails when the frame changes process", function()
  page:navigate("/frames/travelling.html")
  local leave = "(_, url) => new Promise(() => (location.href = url))"
  fails("navigation|stale|javascript", function()
    page:locator("iframe >> body"):evaluate(leave, args.other_site .. "/frames/stop.html?1")
  end)
  expect(page:locator("iframe >> button")):to_have_text("Stop 1")
end)

test("a shadow button is not covered by the element that is slotted into it", function()
  page:navigate("/frames/slots.html")
  page:get_by_role("button", { name = "Save draft" }):click()
  page:get_by_text("Save draft"):click()
  expect(seen()):to_equal({ "element", "element" })
end)

test("a shadow button is not covered by the bare text that is slotted into it", function()
  page:navigate("/frames/slots.html")
  page:get_by_role("button", { name = "Publish now" }):click()
  expect(seen()):to_equal({ "text" })
end)

test("slotted content is a shadow button's text, and unused fallback content is not", function()
  page:navigate("/frames/slots.html")
  expect(page:locator("button"):filter({ has_text = "Publish now" }):count()):to_equal(1)
  expect(page:get_by_text("Fallback label"):count()):to_equal(0)
  local outline = page:snapshot()
  contains(outline, '[button "Save draft" e', '[button "Publish now" e')
  lacks(outline, "Fallback label")
end)
