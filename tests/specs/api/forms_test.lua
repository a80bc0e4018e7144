local support = require("tests.specs.support")

local SHORT = support.SHORT
local contains, echoed, fails, open, seen = support.contains, support.echoed, support.fails, support.open, support.seen

local LETTER, STOCK = "tests/pages/files/letter.txt", "tests/pages/files/stock.csv"

test("fill replaces the text with one trusted input, and gives the value", function()
  open([[<input value="old" oninput="log.push([this.value, event.isTrusted])">]])
  expect(page:locator("input"):fill("new")):to_equal("new")
  expect(seen()):to_equal({ { "new", true } })
end)

test("a filled form reaches the server as it was written", function()
  local values = {
    text = ' "Ünï" <côdé> & 🌙 \\ ',
    email = "ada@example.com",
    password = "p@ss w0rd%",
    number = "-12.5",
    search = "moon",
    tel = "+1 555 0100",
    url = "https://example.com/?a=b",
  }
  open([[
    <form action="/echo" novalidate>
      <input name="text"><input name="email" type="email" value="old@example.com">
      <input name="password" type="password"><input name="number" type="number" value="7">
      <input name="search" type="search"><input name="tel" type="tel"><input name="url" type="url">
      <button>Send</button>
    </form>]])
  for name, value in pairs(values) do
    page:locator(("[name=%s]"):format(name)):fill(value)
  end
  page:get_by_role("button"):click()
  expect(echoed().query):to_equal(values)
end)

test("fill keeps the line breaks of a text area", function()
  open("<textarea>old</textarea>")
  expect(page:locator("textarea"):fill("one\n\ntwo\n")):to_equal("one\n\ntwo\n")
end)

test("fill on a label fills its control", function()
  open([[<label for="city">City</label><input id="city">]])
  page:get_by_text("City"):fill("Paris")
  expect(page:evaluate("city.value")):to_equal("Paris")
end)

test("fill succeeds when the field already holds the text", function()
  open([[<input id="a" value="same"><input id="b">]])
  expect(page:locator("#a"):fill("same")):to_equal("same")
  expect(page:locator("#b"):fill("")):to_equal("")
end)

test("fill waits until the field is editable", function()
  open([[<input id="field" readonly>]])
  page:evaluate("setTimeout(() => (field.readOnly = false), 200)")
  expect(page:locator("#field"):fill("late")):to_equal("late")
end)

test("fill is rejected on controls that hold no text", function()
  open([[<input type="checkbox"><button>Go</button><select><option>x</option></select>]])
  for _, selector in ipairs({ "input", "button", "select" }) do
    fails("rejected", function()
      page:locator(selector):fill("x")
    end)
  end
end)

test("clear empties a field and tells the page", function()
  open([[<input value="old" oninput="log.push(this.value)">]])
  page:locator("input"):clear()
  expect(seen()):to_equal({ "" })
end)

test("focus moves the focus without a click", function()
  open([[<input data-log="clicked" onfocus="log.push('focused')">]])
  page:locator("input"):focus()
  expect(seen()):to_equal({ "focused" })
end)

test("check and uncheck set a state, and do nothing when it is already so", function()
  open([[<input type="checkbox" onchange="log.push(this.checked)">]])
  local box = page:get_by_role("checkbox")
  box:uncheck()
  box:check()
  box:check()
  box:uncheck()
  expect(seen()):to_equal({ true, false })
end)

test("check chooses a radio button, which cannot be unchecked", function()
  open([[
    <label><input id="a" type="radio" name="r" checked>Post</label>
    <label><input id="b" type="radio" name="r">Courier</label>]])
  page:get_by_label("Courier"):check()
  fails("rejected", function()
    page:get_by_label("Courier"):uncheck()
  end)
  expect(page:evaluate("[a.checked, b.checked]")):to_equal({ false, true })
end)

test("check and uncheck work on an ARIA switch", function()
  open([[
    <button role="switch" aria-checked="false"
      onclick="log.push(this.ariaChecked = this.ariaChecked !== 'true')">Dark</button>]])
  page:get_by_role("switch"):check()
  page:get_by_role("switch"):uncheck()
  expect(seen()):to_equal({ true, false })
end)

test("check does not click what cannot be checked", function()
  open([[<button data-log="deleted">Delete</button>]])
  fails("rejected|usage", function()
    page:locator("button"):check()
  end)
  expect(seen()):to_equal({})
end)

local function open_select(attributes)
  open(([[
    <select %s oninput="log.push('input')" onchange="log.push([...this.selectedOptions].map((o) => o.value))">
      <option value="s">Small</option><option value="m">Medium</option>
      <optgroup label="Big"><option value="l">  Very   large </option></optgroup>
    </select>]]):format(attributes or ""))
  return page:locator("select")
end

test("select_option sends input and change, and gives the chosen values", function()
  expect(open_select():select_option("Medium")):to_equal({ "m" })
  expect(seen()):to_equal({ "input", { "m" } })
end)

test("select_option chooses by value, label or index", function()
  local size = open_select()
  expect(size:select_option("m")):to_equal({ "m" })
  expect(size:select_option("Very large")):to_equal({ "l" })
  expect(size:select_option({ label = "Medium" })):to_equal({ "m" })
  expect(size:select_option({ value = "l" })):to_equal({ "l" })
  expect(size:select_option({ index = 1 })):to_equal({ "s" })
  expect(size:input_value()):to_equal("s")
end)

test("select_option replaces the choices of a multiple select", function()
  local sizes = open_select("multiple")
  expect(sizes:select_option({ "Small", { value = "l" } })):to_equal({ "s", "l" })
  expect(sizes:select_option("m")):to_equal({ "m" })
  expect(sizes:select_option({})):to_equal({})
  expect(seen()):to_equal({ "input", { "s", "l" }, "input", { "m" }, "input", {} })
end)

test("select_option refuses several choices for a single select", function()
  local size = open_select()
  fails("rejected|usage", function()
    size:select_option({ "m", "l" })
  end)
  expect(seen()):to_equal({})
end)

test("select_option waits for an option that comes late", function()
  local size = open_select()
  size:evaluate("(select) => setTimeout(() => select.add(new Option('Huge', 'xl')), 200)")
  expect(size:select_option("Huge")):to_equal({ "xl" })
end)

test("select_option times out on a disabled select", function()
  local size = open_select("disabled")
  fails("timeout", function()
    size:select_option("m", SHORT)
  end, "disabled")
  expect(size:input_value()):to_equal("s")
end)

test("select_option is rejected when the page undoes the choice", function()
  open([[<select onchange="this.value = 'a'"><option>a</option><option>b</option></select>]])
  fails("rejected", function()
    page:locator("select"):select_option("b")
  end)
end)

test("select_option is rejected on an element that is no select", function()
  open("<p>Small</p>")
  fails("rejected", function()
    page:locator("p"):select_option("Small")
  end)
end)

local function open_upload(attributes)
  open(([[
    <form action="/echo" method="post" enctype="multipart/form-data">
      <input name="upload" type="file" %s onchange="log.push([...this.files].map((file) => file.name))">
      <button>Send</button>
    </form>]]):format(attributes or ""))
  return page:locator("input")
end

test("files given by relative paths reach the server with their names and contents", function()
  open_upload("multiple"):set_input_files({ LETTER, STOCK })
  page:get_by_text("Send"):click()
  contains(echoed().body, 'filename="letter.txt"', "Dear Moon,", 'filename="stock.csv"', "rocket,2")
end)

test("set_input_files works on a hidden input, and an empty list clears it", function()
  local upload = open_upload("hidden")
  upload:set_input_files(LETTER)
  upload:set_input_files({})
  expect(seen()):to_equal({ { "letter.txt" }, {} })
end)

test("set_input_files succeeds on an input that takes the file and clears itself", function()
  open([[<input type="file" onchange="log.push(this.files[0].name); this.value = ''">]])
  page:locator("input"):set_input_files(LETTER)
  expect(seen()):to_equal({ "letter.txt" })
end)

test("set_input_files attaches nothing when a file is missing or there are too many", function()
  local upload = open_upload()
  fails("usage", function()
    upload:set_input_files("no-such-file.txt")
  end, "no-such-file.txt")
  fails("rejected|usage", function()
    upload:set_input_files({ LETTER, STOCK })
  end)
  expect(seen()):to_equal({})
end)
