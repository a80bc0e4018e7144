local support = require("tests.specs.support")

local SHORT = support.SHORT
local fails, open, seen = support.fails, support.open, support.seen

--- Opens a page whose 200 by 100 pad, at 100, 50, logs `describe` of each event of these types.
local function open_pad(types, describe)
  open(([[
    <div id="pad" style="position: absolute; left: 100px; top: 50px; width: 200px; height: 100px">Pad</div>
    <script>
      pad.oncontextmenu = () => false;
      for (const type of "%s".split(" ")) pad.addEventListener(type, (event) => log.push(%s));
    </script>]]):format(types, describe))
  return page:locator("#pad")
end

test("click sends a person's sequence of trusted events", function()
  open_pad("pointerdown mousedown pointerup mouseup click", "event.isTrusted && event.type"):click()
  expect(seen()):to_equal({ "pointerdown", "mousedown", "pointerup", "mouseup", "click" })
end)

test("click presses the button that is named", function()
  local pad = open_pad("mousedown", "event.button")
  for _, button in ipairs({ "left", "middle", "right" }) do
    pad:click({ button = button })
  end
  expect(seen()):to_equal({ 0, 1, 2 })
end)

test("click holds modifiers for that click only", function()
  local pad = open_pad("click", "[event.shiftKey, event.altKey]")
  pad:click({ modifiers = { "Shift", "Alt" } })
  pad:click()
  expect(seen()):to_equal({ { true, true }, { false, false } })
end)

test("click aims at the centre, or at a position", function()
  local pad = open_pad("click", "[event.clientX, event.clientY]")
  pad:click()
  pad:click({ position = { x = 10, y = 20 } })
  expect(seen()):to_equal({ { 200, 100 }, { 110, 70 } })
end)

test("dblclick sends two clicks and a double click", function()
  open_pad("click dblclick", "`${event.type} ${event.detail}`"):dblclick()
  expect(seen()):to_equal({ "click 1", "click 2", "dblclick 2" })
end)

test("click_count repeats the click", function()
  open_pad("click", "event.detail"):click({ click_count = 3 })
  expect(seen()):to_equal({ 1, 2, 3 })
end)

for _, case in ipairs({
  { state = "there", before = "button.remove()", after = "document.body.append(button)" },
  { state = "visible", before = "button.hidden = true", after = "button.hidden = false" },
  { state = "enabled", before = "button.disabled = true", after = "button.disabled = false" },
}) do
  test("click waits until the element is " .. case.state, function()
    open([[<button data-log="go">Go</button><script>const button = document.querySelector("button")</script>]])
    page:evaluate(("() => { %s; setTimeout(() => { %s }, 200) }"):format(case.before, case.after))
    page:locator("button"):click()
    expect(seen()):to_equal({ "go" })
  end)
end

test("click waits until the element has stopped moving", function()
  open([[<button id="go" onclick="log.push(this.getAnimations().length)">Go</button>]])
  page:evaluate("async () => { await go.animate({ translate: ['0', '600px'] }, 400).ready }")
  page:locator("#go"):click()
  expect(seen()):to_equal({ 0 })
end)

test("click scrolls the page and inner containers, even where scrolling is smooth", function()
  open([[
    <style>* { scroll-behavior: smooth }</style>
    <div style="margin-top: 3000px; width: 200px; height: 100px; overflow: auto">
      <button data-log="far" style="margin: 900px">Far</button>
    </div>]])
  page:locator("button"):click()
  expect(seen()):to_equal({ "far" })
end)

test("a click on an element that never appears is not_found, and names the locator", function()
  open("<p>Nothing here</p>")
  fails("not_found", function()
    page:get_by_role("button", { name = "Launch" }):click(SHORT)
  end, "Launch")
end)

test("a click on a hidden or disabled element times out", function()
  open([[
    <button id="a" data-log="a" hidden>A</button><button id="b" data-log="b" disabled>B</button>
    <button id="c" data-log="c" aria-disabled="true">C</button>]])
  fails("timeout", function()
    page:locator("#a"):click(SHORT)
  end)
  fails("timeout", function()
    page:locator("#b"):click(SHORT)
  end, "disabled")
  fails("timeout", function()
    page:locator("#c"):click(SHORT)
  end, "disabled")
  expect(seen()):to_equal({})
end)

test("a click on several matches is ambiguous, lists them and presses none", function()
  open([[<button data-log="draft">Save draft</button><button data-log="all">Save all</button>]])
  fails("ambiguous", function()
    page:get_by_text("Save"):click()
  end, "Save draft", "Save all")
  expect(seen()):to_equal({})
end)

test("force presses at the element's place, whatever is there", function()
  page:navigate("/clicks/overlay.html")
  page:get_by_role("button"):click({ force = true })
  expect(seen()):to_equal({ "layer" })
end)

test("a click on a button that removes itself happens once", function()
  open([[<button onclick="log.push('go'); this.replaceWith(this.cloneNode(true))">Go</button>]])
  page:locator("button"):click()
  expect(seen()):to_equal({ "go" })
end)

test("a click succeeds on a page that stops the events at the window", function()
  open([[
    <button>Go</button>
    <script>
      for (const type of ["pointerdown", "mousedown", "click"]) {
        addEventListener(type, (event) => { event.stopImmediatePropagation(); log.push(type); }, true);
      }
    </script>]])
  page:locator("button"):click()
  expect(seen()):to_equal({ "pointerdown", "mousedown", "click" })
end)

test("a page may pass a click on to another element", function()
  open([[<button id="a" onclick="b.click()">A</button><button id="b" data-log="b">B</button>]])
  page:locator("#a"):click()
  expect(seen()):to_equal({ "b (scripted)" })
end)

test("hover opens a menu without clicking, and its item can be clicked", function()
  open([[
    <style>#menu:not(:hover) a { display: none }</style>
    <div id="menu"><p data-log="title">Account</p><a href="#" data-log="item">Sign out</a></div>]])
  page:get_by_text("Account"):hover()
  page:get_by_text("Sign out"):click()
  expect(seen()):to_equal({ "item" })
end)

test("hover works on a disabled element but not on a covered one", function()
  open("<button disabled>Go</button>")
  page:locator("button"):hover()
  expect(page:locator("button:hover")):to_have_count(1)
  page:navigate("/clicks/overlay.html")
  fails("timeout", function()
    page:locator("button"):hover(SHORT)
  end, "consent")
end)

test("drag_to carries HTML drag and drop data to the target", function()
  open([[
    <p id="card" draggable="true" ondragstart="event.dataTransfer.setData('text/plain', 'card 7')">Card</p>
    <p id="bin" style="margin-top: 200px" ondragover="return false"
      ondrop="log.push(event.dataTransfer.getData('text/plain')); return false">Bin</p>]])
  page:locator("#card"):drag_to(page:locator("#bin"))
  expect(seen()):to_equal({ "card 7" })
end)

test("drag_to presses, moves and releases for a widget that follows the mouse", function()
  open([[
    <p id="card" style="user-select: none">Card</p><p id="bin" style="margin-top: 200px">Bin</p>
    <script>
      onmousedown = onmouseup = (event) => log.push(`${event.type} ${event.target.id}`);
      onmousemove = (event) => event.buttons === 1 && log.at(-1) !== "dragged" && log.push("dragged");
    </script>]])
  page:locator("#card"):drag_to(page:locator("#bin"))
  expect(seen()):to_equal({ "mousedown card", "dragged", "mouseup bin" })
end)

test("drag_to a target that is not there is not_found", function()
  open([[<p id="card" draggable="true">Card</p>]])
  fails("not_found", function()
    page:locator("#card"):drag_to(page:locator("#bin"), SHORT)
  end, "#bin")
end)

test("the mouse clicks at a point, with a button and a count", function()
  open_pad("mousedown", "[event.clientX, event.clientY, event.button, event.detail]")
  page.mouse:click(120, 60)
  page.mouse:click(130, 70, { click_count = 2 })
  page.mouse:click(140, 80, { button = "right" })
  expect(seen()):to_equal({ { 120, 60, 0, 1 }, { 130, 70, 0, 1 }, { 130, 70, 0, 2 }, { 140, 80, 2, 1 } })
end)

test("the mouse clicks whatever is on top", function()
  page:navigate("/clicks/overlay.html")
  page.mouse:click(20, 15)
  expect(seen()):to_equal({ "layer" })
end)

test("the mouse moves in steps", function()
  open_pad("pointermove", "...event.getCoalescedEvents().map((step) => step.clientX)")
  page.mouse:move(110, 60)
  page.mouse:move(150, 60, { steps = 4 })
  expect(seen()):to_equal({ 110, 120, 130, 140, 150 })
end)

test("the mouse holds a button between down and up", function()
  open_pad("mousedown mousemove mouseup", "`${event.type} ${event.clientX} ${event.buttons}`")
  page.mouse:move(200, 120)
  page.mouse:down()
  page.mouse:move(250, 120)
  page.mouse:up()
  expect(seen()):to_equal({ "mousemove 200 0", "mousedown 200 1", "mousemove 250 1", "mouseup 250 0" })
end)

test("the mouse carries the modifiers that the keyboard holds", function()
  open_pad("click", "event.shiftKey")
  page.keyboard:down("Shift")
  page.mouse:click(200, 120)
  page.keyboard:up("Shift")
  page.mouse:click(250, 120)
  expect(seen()):to_equal({ true, false })
end)

test("the wheel turns over what is under the mouse", function()
  open_pad("wheel", "[event.deltaX, event.deltaY]")
  page.mouse:move(200, 100)
  page.mouse:wheel(30, 120)
  page:wait_for_function("log.length > 0")
  expect(seen()):to_equal({ { 30, 120 } })
end)

test("scroll_into_view brings a far element into the viewport", function()
  open([[<p style="margin: 3000px 0">Far</p>]])
  page:locator("p"):scroll_into_view()
  local in_view = "(p) => p.getBoundingClientRect().top >= 0 && p.getBoundingClientRect().bottom <= innerHeight"
  expect(page:locator("p"):evaluate(in_view)):to_equal(true)
end)

test("scroll_to scrolls an element's own content by percent", function()
  open([[<div id="box" style="height: 100px; overflow: auto"><div style="height: 1100px"></div></div>]])
  for _, percent in ipairs({ 50, 100, 0 }) do
    page:locator("#box"):scroll_to(percent)
    expect(page:evaluate("box.scrollTop")):to_equal(percent * 10)
  end
end)

test("scroll_to on the body scrolls the page", function()
  open([[<body style="margin: 0; height: 2720px">]])
  page:locator("body"):scroll_to(100)
  expect(page:evaluate("scrollY")):to_equal(2000)
end)

test("highlight shows on the screen, and gets in the way of nothing", function()
  open([[<button data-log="a">A</button> <button data-log="b">B</button>]])
  local outline, picture = page:snapshot(), page:screenshot()
  page:locator("button"):highlight()
  assert(page:screenshot() ~= picture, "the page looks the same")
  expect(page:snapshot()):to_equal(outline)
  page:locator("button"):last():click()
  expect(seen()):to_equal({ "b" })
end)
