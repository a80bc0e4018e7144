local support = require("tests.specs.support")

local SHORT = support.SHORT
local contains, echoed, fails, open, seen = support.contains, support.echoed, support.fails, support.open, support.seen

local function open_field(value)
  open(([[
    <textarea id="field">%s</textarea><input id="next">
    <script>
      field.onkeydown = field.onkeyup = (event) => { log.push(`${event.type} ${event.key}`); };
    </script>]]):format(value or ""))
  return page:locator("#field")
end

test("type sends each key down and up", function()
  local field = open_field()
  field:type("hi")
  expect(field:input_value()):to_equal("hi")
  expect(seen()):to_equal({ "keydown h", "keyup h", "keydown i", "keyup i" })
end)

test("type adds to the end of the text that is there", function()
  open([[<input id="a" value="Moon"><input id="b" type="email" value="ada@"><p id="c" contenteditable>Full</p>]])
  page:locator("#a"):type("hand")
  page:locator("#b"):type("example.com")
  page:locator("#c"):type("er")
  expect(page:evaluate("[a.value, b.value, c.textContent]")):to_equal({ "Moonhand", "ada@example.com", "Fuller" })
end)

test("type presses Enter for a line break", function()
  local field = open_field()
  field:type("a\nb")
  expect(field:input_value()):to_equal("a\nb")
  expect(seen()[3]):to_equal("keydown Enter")
end)

test("type leaves at least the delay between keys", function()
  open([[<input onkeydown="log.push(event.timeStamp)">]])
  page:locator("input"):type("abc", { delay = 60 })
  local times = seen()
  assert(times[3] - times[1] >= 100, "the keys came too close together")
end)

test("type does not send keys meant for a disabled field to the focused one", function()
  open([[<input id="a"><input id="b" disabled>]])
  page:locator("#a"):focus()
  fails("timeout", function()
    page:locator("#b"):type("x", SHORT)
  end, "disabled")
  expect(page:evaluate("a.value + b.value")):to_equal("")
end)

test("press sends editing keys", function()
  local field = open_field("moon")
  for _, key in ipairs({ "End", "Backspace", "ArrowLeft", "Delete", "Space", "Home", "A" }) do
    field:press(key)
  end
  expect(field:input_value()):to_equal("Amo ")
end)

test("press holds a chord's modifiers around its key, and inserts no text", function()
  local field = open_field()
  field:press("Control+b")
  expect(seen()):to_equal({ "keydown Control", "keydown b", "keyup b", "keyup Control" })
  expect(field:input_value()):to_equal("")
end)

test("ControlOrMeta+A selects everything", function()
  local field = open_field("old text")
  field:press("ControlOrMeta+A")
  page.keyboard:type("new")
  expect(field:input_value()):to_equal("new")
end)

test("the plus key can be pressed, alone or in a chord", function()
  local field = open_field()
  field:press("+")
  field:press("Shift++")
  expect(field:input_value()):to_equal("++")
end)

test("pressing Enter in a field submits its form and waits for the answer", function()
  open([[<form action="/echo"><input name="q" value="moon"><input name="delay" type="hidden" value="200"></form>]])
  page:get_by_role("textbox"):press("Enter")
  contains(page:url(), "/echo?q=moon")
  expect(echoed().query.q):to_equal("moon")
end)

test("an unknown key is a usage error that sends nothing", function()
  local field = open_field()
  fails("usage", function()
    field:press("Control+Entr")
  end, "Entr")
  expect(seen()):to_equal({})
end)

test("the keyboard types into what has the focus, and Tab moves it", function()
  open_field():focus()
  page.keyboard:type("one")
  page.keyboard:press("Tab")
  page.keyboard:type("two")
  page.keyboard:press("é")
  page.keyboard:press("Shift+Tab")
  expect(page:evaluate("[field.value, next.value, document.activeElement.id]")):to_equal({ "one", "twoé", "field" })
end)

test("a key that is held down applies until it is released", function()
  local field = open_field("moonhand")
  field:press("End")
  page.keyboard:down("Shift")
  for _ = 1, 4 do
    page.keyboard:press("ArrowLeft")
  end
  page.keyboard:up("Shift")
  page.keyboard:press("Backspace")
  page.keyboard:press("ArrowLeft")
  page.keyboard:type("r")
  expect(field:input_value()):to_equal("moorn")
end)

test("a key that goes down twice repeats", function()
  open([[<input onkeydown="log.push(event.repeat)">]])
  page:locator("input"):focus()
  page.keyboard:down("a")
  page.keyboard:down("a")
  page.keyboard:up("a")
  page.keyboard:press("a")
  expect(seen()):to_equal({ false, true, false })
end)

test("the keyboard reaches a focused field in a cross-site frame", function()
  page:navigate("/frames/twins.html?cross")
  local field = page:locator("#card"):get_by_label("Number")
  field:type("42")
  page.keyboard:type("17")
  expect(field:input_value()):to_equal("4217")
end)
