local support = require("tests.specs.support")

local NO_MODEL, SHORT = support.NO_MODEL, support.SHORT
local fails, seen = support.fails, support.seen

local function save_button(scope)
  return (scope or page):get_by_role("button", { name = "Save" })
end

test("a click on a covered button fails, names the cover and presses nothing", function()
  page:navigate("/clicks/overlay.html")
  fails("timeout", function()
    save_button():click(SHORT)
  end, "div", "consent", "We use cookies")
  expect(seen()):to_equal({})
end)

test("a click waits for a cover to go", function()
  page:navigate("/clicks/overlay.html")
  page:evaluate("setTimeout(() => consent.remove(), 200)")
  save_button():click()
  expect(seen()):to_equal({ "save" })
end)

for _, site in ipairs({ "same", "cross" }) do
  test(("a layer in the parent covers a button in a %s-site frame"):format(site), function()
    page:navigate("/clicks/overlay-over-frame.html?" .. site)
    local frame = page:locator("iframe")
    save_button(frame):wait_for()
    fails("timeout", function()
      save_button(frame):click(SHORT)
    end, "consent")
    expect(seen()):to_equal({})
    expect(seen(frame)):to_equal({})

    page:evaluate("consent.remove()")
    save_button(frame):click()
    expect(seen(frame)):to_equal({ "save" })
  end)
end

test("a click scrolls the button out from under a sticky header", function()
  page:navigate("/clicks/sticky-header.html")
  save_button():click()
  expect(seen()):to_equal({ "save" })
end)

test("a button that takes the target's place at the last moment gets no part of the click", function()
  page:navigate("/clicks/shifting-layout.html")
  save_button():click()
  expect(page:get_by_text("Delete", { exact = true })):to_be_visible()
  expect(seen()):to_equal({ "save" })
end)

test("a cover that appears under the arriving mouse is not clicked", function()
  page:navigate("/clicks/hover-cover.html")
  fails("timeout", function()
    save_button():click(SHORT)
  end)
  expect(seen()):to_equal({})
end)

test("a select that opens a backdrop on mouse down is clicked once, with success", function()
  page:navigate("/clicks/backdrop-select.html")
  page:get_by_role("combobox"):click()
  page:get_by_role("option", { name = "Large" }):click()
  expect(seen()):to_equal({ "opened", "large" })
end)

test("a link that wraps is clicked on one of its lines", function()
  page:navigate("/clicks/wrapped-link.html")
  expect(page:get_by_role("link"):evaluate("link => link.getClientRects().length")):to_equal(2)
  page:get_by_role("link"):click()
  expect(seen()):to_equal({ "link" })
end)

test("a button with only its top edge in the viewport is clicked there", function()
  page:navigate("/clicks/edge-button.html")
  save_button():click()
  expect(seen()):to_equal({ "save" })
end)

test("a press that would reach only the target's parent is not sent", function()
  page:navigate("/clicks/click-through.html")
  fails("timeout", function()
    save_button():click(SHORT)
  end, "card")
  expect(seen()):to_equal({})
end)

test("a click follows its row when the rows swap their text under the mouse", function()
  page:navigate("/clicks/swapping-rows.html")
  page:get_by_role("row"):filter({ has_text = "Bob" }):get_by_role("button"):click()
  expect(page:locator("td:first-child"):all_texts()):to_equal({ "Bob", "Alice" })
  expect(seen()):to_equal({ "delete Bob" })
end)

test("act follows its row when the rows swap their text under the mouse", function()
  page:navigate("/clicks/swapping-rows.html")
  act("click Delete in the row for Bob", NO_MODEL)
  expect(seen()):to_equal({ "delete Bob" })
end)

test("a clipped checkbox is checked through its label, away from the link in it", function()
  page:navigate("/clicks/styled-checkboxes.html")
  page:get_by_role("checkbox", { name = "I accept" }):check()
  expect(seen()):to_equal({ "terms true" })
end)

test("a checkbox that is not displayed is unchecked through its label", function()
  page:navigate("/clicks/styled-checkboxes.html")
  page:get_by_label("Send me news"):uncheck()
  expect(seen()):to_equal({ "news false" })
end)

test("a styled checkbox that stays unchecked is an error", function()
  page:navigate("/clicks/styled-checkboxes.html")
  fails("rejected", function()
    page:get_by_label("Locked setting"):check()
  end)
  expect(seen()):to_equal({})
end)

test("an act whose click fails raises, so the script's next step does not run", function()
  page:navigate("/clicks/overlay.html")
  for _, step in ipairs({ "click Save", observe("click Save", NO_MODEL)[1] }) do
    fails("timeout", function()
      act(step, { model = "none", optional = true, timeout = 500 })
    end, "consent")
  end
  expect(seen()):to_equal({})
end)
