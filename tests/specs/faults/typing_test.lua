local support = require("tests.specs.support")

local NO_MODEL, SHORT = support.NO_MODEL, support.SHORT
local echoed, fails, seen = support.echoed, support.fails, support.seen

test("fill never writes into a field that keeps stealing the focus", function()
  page:navigate("/typing/focus-thief.html")
  local field = page:get_by_label("Always robbed")
  -- The insertion races with the page's timer: it may win and fill the field, or lose every time and fail.
  local filled, err = pcall(field.fill, field, "hunter2", SHORT)
  if filled then
    expect(field:input_value()):to_equal("hunter2")
  else
    assert(err.kind == "timeout" or err.kind == "rejected", err)
  end
  expect(seen()):to_equal({})
end)

test("fill tries again after the focus was stolen once", function()
  page:navigate("/typing/focus-thief.html")
  page:get_by_label("Robbed once"):fill("hunter2")
  expect(page:evaluate("once.value")):to_equal("hunter2")
  expect(seen()):to_equal({})
end)

for _, method in ipairs({ "fill", "type", "press" }) do
  test(method .. " fails on a field that never keeps the focus, and changes no other", function()
    page:navigate("/typing/focus-thief.html")
    local field = page:get_by_label("Never focused")
    fails("timeout|rejected", function()
      field[method](field, "x", SHORT)
    end)
    expect(seen()):to_equal({})
  end)
end

test("type follows the focus through one-time-code boxes", function()
  page:navigate("/typing/one-time-code.html")
  page:get_by_label("Digit 1"):type("4071")
  expect(seen()):to_equal({ "Digit 1: 4", "Digit 2: 0", "Digit 3: 7", "Digit 4: 1" })
end)

for _, case in ipairs({
  { field = "a read-only field", selector = "#readonly", obstacle = "read-only" },
  { field = "a disabled field", selector = "#disabled", obstacle = "disabled" },
  { field = "a field in a disabled fieldset", selector = "#in-fieldset", obstacle = "disabled" },
}) do
  test(("fill fails on %s and leaves its text"):format(case.field), function()
    page:navigate("/typing/refusing-fields.html")
    fails("timeout", function()
      page:locator(case.selector):fill("new", SHORT)
    end, case.obstacle)
    expect(page:locator(case.selector):input_value()):to_equal("kept")
    expect(seen()):to_equal({})
  end)
end

for _, case in ipairs({
  { when = "maxlength cuts the text", selector = "#short" },
  { when = "a number field is given letters", selector = "#number" },
  { when = "the page puts the old text back", selector = "#reverting" },
  { when = "the page cancels the input", selector = "#cancelling" },
}) do
  test("fill is rejected when " .. case.when, function()
    page:navigate("/typing/refusing-fields.html")
    fails("rejected", function()
      page:locator(case.selector):fill("abcdef")
    end)
  end)
end

test("fill is rejected on a plain div, and the focused field stays as it was", function()
  page:navigate("/typing/refusing-fields.html")
  page:locator("#short"):focus()
  fails("rejected", function()
    page:locator("#plain"):fill("new")
  end)
  expect(page:locator("#plain"):text_content()):to_equal("kept")
  expect(seen()):to_equal({})
end)

test("fill accepts a mask's reformatting and gives the resulting value", function()
  page:navigate("/typing/refusing-fields.html")
  expect(page:locator("#card"):fill("4242424242424242")):to_equal("4242 4242 4242 4242")
end)

test("filling a controlled input with nothing empties the application's state", function()
  page:navigate("/typing/controlled-input.html")
  page:get_by_label("Search"):fill("")
  expect(page:locator("#state"):text_content()):to_equal('""')
  expect(page:locator("li"):all_texts()):to_equal({ "moon", "mars", "venus" })
end)

test("replacing a controlled input's text commits no empty value on the way", function()
  page:navigate("/typing/controlled-input.html")
  page:get_by_label("Search"):fill("mars")
  page.keyboard:press("Tab")
  expect(page:locator("li"):all_texts()):to_equal({ "mars" })
  expect(seen()):to_equal({ 'committed "mars"' })
end)

for _, case in ipairs({
  { type = "date", value = "2031-07-20", malformed = "20/07/2031" },
  { type = "time", value = "20:17", malformed = "25:99" },
  { type = "month", value = "2031-07", malformed = "July" },
  { type = "week", value = "2031-W29", malformed = "2031-29" },
  { type = "datetime-local", value = "2031-07-20T20:17", malformed = "tomorrow" },
  { type = "range", value = "7", malformed = "70" },
  { type = "color", value = "#336699", malformed = "bluish" },
}) do
  local selector = ("input[type=%s]"):format(case.type)

  test(("fill sets a %s input and sends both events"):format(case.type), function()
    page:navigate("/typing/native-inputs.html")
    expect(page:locator(selector):fill(case.value)):to_equal(case.value)
    expect(seen()):to_equal({ "input " .. case.value, "change " .. case.value })
  end)

  test(("fill is rejected when a %s input cannot hold the value"):format(case.type), function()
    page:navigate("/typing/native-inputs.html")
    fails("rejected", function()
      page:locator(selector):fill(case.malformed)
    end, case.malformed)
    expect(seen()):to_equal({})
  end)
end

test("type reaches a widget that builds its value from key events", function()
  page:navigate("/typing/key-mask.html")
  page:get_by_label("Phone"):type("5550100")
  page:get_by_role("button"):click()
  expect(echoed().query):to_equal({ phone = "5550100" })
end)

test("act can type key by key", function()
  page:navigate("/typing/key-mask.html")
  act({ selector = "#shown", method = "type", arguments = { "5550100" } }, NO_MODEL)
  page:get_by_role("button"):click()
  expect(echoed().query):to_equal({ phone = "5550100" })
end)

test("fill replaces rich text although the editor moves the caret on focus", function()
  page:navigate("/typing/rich-text.html")
  expect(page:get_by_label("Message"):fill("New text")):to_equal("New text")
  expect(page:evaluate("window.saved")):to_equal("New text")
end)

test("clear empties rich text", function()
  page:navigate("/typing/rich-text.html")
  page:get_by_label("Message"):clear()
  expect(page:evaluate("window.saved")):to_equal("")
end)

test("every printable ASCII character is typed as itself", function()
  local characters = {}
  for code = 32, 126 do
    characters[#characters + 1] = string.char(code)
  end
  page:navigate("/typing/key-log.html")
  page:get_by_label("Text"):type(table.concat(characters))
  expect(page:evaluate("field.value")):to_equal(table.concat(characters))
  expect(page:evaluate("log.map((event) => event.key)")):to_equal(characters)
end)

test("punctuation carries the codes of a real keyboard", function()
  page:navigate("/typing/key-log.html")
  page:get_by_label("Text"):type(".-'%")
  expect(seen()):to_equal({
    { key = ".", code = "Period", keyCode = 190 },
    { key = "-", code = "Minus", keyCode = 189 },
    { key = "'", code = "Quote", keyCode = 222 },
    { key = "%", code = "Digit5", keyCode = 53 },
  })
end)

for _, case in ipairs({
  { script = "Cyrillic", text = "Мос", suggestion = "Москва" },
  { script = "an accented letter", text = "É", suggestion = "Évry-Courcouronnes" },
  { script = "CJK", text = "東京", suggestion = "東京都" },
  { script = "a joined emoji", text = "👩‍👩‍👧", suggestion = "👩‍👩‍👧 Family park" },
}) do
  test(("typing %s sends key events"):format(case.script), function()
    page:navigate("/typing/suggestions.html")
    page:get_by_label("City"):type(case.text)
    expect(page:evaluate("city.value")):to_equal(case.text)
    expect(page:evaluate("suggestions.textContent")):to_equal(case.suggestion)
    expect(page:evaluate("log.length > 0 && log.every((key) => key.isWellFormed())")):to_equal(true)
  end)
end

test("an accented letter can be pressed as a key", function()
  page:navigate("/typing/suggestions.html")
  page:get_by_label("City"):press("é")
  expect(page:evaluate("city.value")):to_equal("é")
  expect(seen()):to_equal({ "é" })
end)
