local json = require("json")
local support = require("tests.specs.support")

local contains, fails, open = support.contains, support.fails, support.open

test("text_content, inner_text and inner_html each read an element their way", function()
  open("<p>One  <b>two</b><span hidden> three</span><br>&amp; four</p>")
  local paragraph = page:locator("p")
  expect(paragraph:text_content()):to_equal("One  two three& four")
  expect(paragraph:inner_text()):to_equal("One two\n& four")
  expect(paragraph:inner_html()):to_equal('One  <b>two</b><span hidden=""> three</span><br>&amp; four')
end)

test("a reader waits for a match, visible or not", function()
  open("<body>")
  page:evaluate("setTimeout(() => (document.body.innerHTML = '<p hidden>Late</p>'), 200)")
  expect(page:locator("p"):text_content()):to_equal("Late")
end)

for _, reader in ipairs({
  "text_content",
  "inner_text",
  "inner_html",
  "input_value",
  "is_enabled",
  "is_checked",
  "bounding_box",
  "screenshot",
  "table",
}) do
  test(reader .. " needs exactly one match", function()
    open([[<input type="checkbox"><input type="checkbox">]])
    local none, several = page:locator("#missing"), page:locator("input")
    fails("not_found", function()
      none[reader](none, { timeout = 300 })
    end, "#missing")
    fails("ambiguous", function()
      several[reader](several)
    end)
  end)
end

test("input_value reads the live value of an input, a text area and a select", function()
  open([[<input value="old"><textarea>text</textarea><select><option value="m">Medium</option></select>]])
  page:evaluate("document.querySelector('input').value = 'new'")
  expect(page:locator("input"):input_value()):to_equal("new")
  expect(page:locator("textarea"):input_value()):to_equal("text")
  expect(page:locator("select"):input_value()):to_equal("m")
end)

test("input_value and is_checked raise on an element that has no such thing", function()
  open("<p>Text</p>")
  fails("rejected|usage", function()
    page:locator("p"):input_value()
  end)
  fails("rejected|usage", function()
    page:locator("p"):is_checked()
  end)
end)

test("get_attribute gives the attribute as written, or nil", function()
  open([[<a href="../next" download>Next</a>]])
  expect(page:locator("a"):get_attribute("href")):to_equal("../next")
  expect(page:locator("a"):get_attribute("download")):to_equal("")
  expect(page:locator("a"):get_attribute("title")):to_equal(nil)
end)

test("is_visible is true for what is rendered with a size, in the viewport or not", function()
  open([[
    <p id="plain">x</p><p id="clear" style="opacity: 0">x</p><p id="far" style="margin-top: 5000px">x</p>
    <div id="contents" style="display: contents"><p>x</p></div>
    <div hidden><p id="inside">x</p></div><p id="unseen" style="visibility: hidden">x</p><p id="empty"></p>
    <details><summary>More</summary><p id="folded">x</p></details>]])
  local expected = {
    plain = true,
    clear = true,
    far = true,
    contents = true,
    inside = false,
    unseen = false,
    empty = false,
    folded = false,
    missing = false,
  }
  local found = {}
  for id in pairs(expected) do
    found[id] = page:locator("#" .. id):is_visible()
  end
  expect(found):to_equal(expected)
  fails("ambiguous", function()
    page:locator("p"):is_visible()
  end)
end)

test("is_enabled knows disabled controls, fieldsets and aria-disabled", function()
  open([[
    <button>A</button><button disabled>B</button><button aria-disabled="true">C</button>
    <fieldset disabled><legend><button>D</button></legend><button>E</button></fieldset>]])
  local found = {}
  for index, button in ipairs(page:locator("button"):all()) do
    found[index] = button:is_enabled()
  end
  expect(found):to_equal({ true, false, false, true, false })
end)

test("is_checked reads native and ARIA controls", function()
  open([[<input type="checkbox" checked><input type="radio"><div role="switch" aria-checked="true">Dark</div>]])
  expect(page:get_by_role("checkbox"):is_checked()):to_equal(true)
  expect(page:get_by_role("radio"):is_checked()):to_equal(false)
  expect(page:get_by_role("switch"):is_checked()):to_equal(true)
end)

test("bounding_box is relative to the viewport, and nil for a hidden element", function()
  open([[
    <body style="height: 3000px">
    <div style="position: absolute; left: 10.5px; top: 300px; width: 40px; height: 20px"></div><p hidden>x</p>]])
  page:evaluate("scrollTo(0, 100)")
  expect(page:locator("div"):bounding_box()):to_equal({ x = 10.5, y = 200, width = 40, height = 20 })
  expect(page:locator("p"):bounding_box()):to_equal(nil)
end)

test("all_texts trims each text and joins runs of white space", function()
  open("<li>  One\n  two </li><li></li><li><b>Th</b>ree</li>")
  expect(page:locator("li"):all_texts()):to_equal({ "One two", "", "Three" })
end)

test("table gives rows keyed by their headers", function()
  open([[
    <table>
      <thead><tr><th>Item</th><th> Unit  price </th></tr></thead>
      <tbody><tr><td><a href="#">Rocket</a></td><td>$5</td></tr><tr><th>Fuel</th><td></td></tr></tbody>
    </table>]])
  expect(page:locator("table"):table()):to_equal({
    { Item = "Rocket", ["Unit price"] = "$5" },
    { Item = "Fuel", ["Unit price"] = "" },
  })
end)

test("table repeats a cell that spans rows or columns", function()
  open([[
    <table>
      <tr><th>A</th><th>B</th><th>C</th></tr>
      <tr><td rowspan="2">tall</td><td colspan="2">wide</td></tr>
      <tr><td>b</td><td>c</td></tr>
    </table>]])
  expect(page:locator("table"):table()):to_equal({
    { A = "tall", B = "wide", C = "wide" },
    { A = "tall", B = "b", C = "c" },
  })
end)

test("table names repeated and missing headers", function()
  open("<table><tr><th>Name</th><th>Name</th><th></th></tr><tr><td>a</td><td>b</td><td>c</td></tr></table>")
  expect(page:locator("table"):table()):to_equal({ { Name = "a", Name_2 = "b", column_3 = "c" } })
end)

test("table does not take the rows of a table inside a cell for its own", function()
  open([[<table id="outer"><tr><th>A</th></tr><tr><td><table><tr><td>inner</td></tr></table></td></tr></table>]])
  expect(page:locator("#outer"):table()):to_equal({ { A = "inner" } })
end)

test("a table with only headers is an empty list", function()
  open("<table><tr><th>A</th></tr></table>")
  expect(json.encode(page:locator("table"):table())):to_equal("[]")
end)

test("records reads texts and attributes of every match", function()
  open([[
    <li data-id="1"><b> Rocket </b> <b>Mk 2</b> <a href="/items/1" title="More">info</a></li>
    <li data-id="2"><b>Fuel</b> <img src="/fuel.png"></li>]])
  local origin = page:evaluate("location.origin")
  local fields = { id = "@data-id", name = "b", hint = "a@title", link = "a@href", picture = "img@src", all = "" }
  expect(page:locator("li"):records(fields)):to_equal({
    { id = "1", name = "Rocket", hint = "More", link = origin .. "/items/1", all = "Rocket Mk 2 info" },
    { id = "2", name = "Fuel", picture = origin .. "/fuel.png", all = "Fuel" },
  })
end)

test("records does not take an @ inside a selector for an attribute", function()
  open([[<li><a href="mailto:ada@example.com">Ada</a></li>]])
  expect(page:locator("li"):records({ name = 'a[href$="@example.com"]' })):to_equal({ { name = "Ada" } })
end)

test("scroll_records gives each record of a virtualised list once, in order", function()
  page:navigate("/lists/virtual.html")
  local expected = {}
  for number = 1, 200 do
    expected[number] = { number = tostring(number) }
  end
  expect(page:locator(".row"):scroll_records({ number = "b" })):to_equal(expected)
end)

test("scroll_records stops at max", function()
  page:navigate("/lists/virtual.html")
  local records = page:locator(".row"):scroll_records({ number = "b" }, { max = 33 })
  expect({ #records, records[33] }):to_equal({ 33, { number = "33" } })
end)

test("scroll_records tells records apart by their key", function()
  page:navigate("/lists/virtual.html")
  expect(#page:locator(".row"):scroll_records({ number = "b", parity = "i" }, { key = "parity" })):to_equal(2)
end)

test("scroll_records keeps rows that read the same", function()
  page:navigate("/lists/virtual.html")
  local rows = page:locator(".row"):scroll_records({ parity = "i" })
  expect(#rows):to_equal(200)
  for at = 3, #rows do
    expect(rows[at]):to_equal(rows[at - 2])
  end
  open(("<p style='margin: 0; height: 33.3px'>Coffee 3.00</p>"):rep(90))
  expect(#page:locator("p"):scroll_records({ line = "" })):to_equal(90)
end)

local SLOW_FEED = [[<div id="view" style="height: 300px; overflow: auto"></div><script>
  const rows = (count) => '<p style="margin: 0; height: 30px">Coffee</p>'.repeat(count);
  view.innerHTML = rows(25);
  view.onscroll = () => {
    if (view.scrollTop + 310 < view.scrollHeight) return;
    view.onscroll = null;
    view.insertAdjacentHTML("beforeend", '<p style="margin: 0; height: 30px">Loading...</p>');
    setTimeout(() => (view.lastChild.outerHTML = rows(25) + "<p>Tea</p>"), 1500);
  };
</script>]]

test("scrolling waits for a feed that says that it is loading, and loses no row to that notice", function()
  open(SLOW_FEED)
  local counts = {}
  for _, row in ipairs(page:locator("p"):scroll_records({ line = "" })) do
    counts[row.line] = (counts[row.line] or 0) + 1
  end
  expect(counts):to_equal({ Coffee = 50, Tea = 1 })
  open(SLOW_FEED)
  page:locator("#view"):scroll_until(page:get_by_text("Tea"))
  expect(page:get_by_text("Tea")):to_be_visible()
end)

local LATE_ROWS = [[<div id="view" style="height: 300px; overflow: auto"></div><script>
  view.innerHTML = '<p style="margin: 0; height: 30px">STAND_IN</p>'.repeat(40);
  const watcher = new IntersectionObserver((seen) => {
    for (const { target } of seen.filter((it) => it.isIntersecting)) {
      setTimeout(() => (target.textContent = [...view.children].indexOf(target) + 1), 200);
    }
  });
  [...view.children].forEach((row) => watcher.observe(row));
</script>]]

test("scroll_records waits for the rows that others stand in for", function()
  local expected = {}
  for number = 1, 40 do
    expected[number] = { number = tostring(number) }
  end
  for _, stand_in in ipairs({ "Loading...", "" }) do
    open((LATE_ROWS:gsub("STAND_IN", stand_in)))
    expect(page:locator("p"):scroll_records({ number = "" })):to_equal(expected)
  end
end)

test("scroll_records reads no row while the page is fetching", function()
  page:navigate("/lists/virtual.html")
  page:evaluate([[() => {
    document.body.innerHTML = '<div id="view" style="height: 300px; overflow: auto"></div>';
    const row = (_, at) => `<p style="margin: 0; height: 30px">${at < 15 ? at + 1 : "Sample name"}</p>`;
    view.innerHTML = Array.from({ length: 40 }, row).join("");
    view.onscroll = async () => {
      view.onscroll = null;
      await (await fetch("/lists/virtual.html?delay=400")).text();
      [...view.children].forEach((it, at) => (it.textContent = at + 1));
    };
  }]])
  local rows, fields = page:locator("p"), { number = "" }
  local records = rows:scroll_records(fields)
  expect({ #records, records[40] }):to_equal({ 40, { number = "40" } })
  expect(records):to_equal(rows:records(fields))
end)

test("scroll_records ends although an answer never does", function()
  page:navigate("/lists/virtual.html")
  page:evaluate(
    [[() => addEventListener("scroll", () => fetch("/attachment?pause=600000"), { capture: true, once: true })]]
  )
  expect(#page:locator(".row"):scroll_records({ number = "b" })):to_equal(200)
end)

test("scroll_records keeps rows that have none of the fields, and those that only look like stand-ins", function()
  open(
    ("<p style='height: 30px'>Tea</p>"):rep(40)
      .. "<p>Tea <b>new</b></p><p>Loading...</p><p>Loading bay</p><p>&nbsp;</p>"
  )
  local rows, fields = page:locator("p"), { badge = "b" }
  expect(rows:scroll_records(fields)):to_equal(rows:records(fields))
end)

test("scroll_records gives rows from top to bottom, whatever order their elements have", function()
  local row = '<p style="position: absolute; margin: 0; height: 30px; top: %dpx">%s</p>'
  open(row:format(60, "c") .. row:format(0, "a") .. row:format(30, "b"))
  expect(page:locator("p"):scroll_records({ n = "" })):to_equal({ { n = "a" }, { n = "b" }, { n = "c" } })
end)

test("scroll_records follows a feed that loads more at its end", function()
  page:navigate("/lists/endless.html")
  local posts = page:locator("article"):scroll_records({ title = "" })
  expect({ #posts, posts[40] }):to_equal({ 40, { title = "Post 40" } })
end)

test("title and content read the live document", function()
  open("<title>Before</title><p>Text</p>")
  page:evaluate("document.title = 'After'")
  expect(page:title()):to_equal("After")
  contains(page:content(), "<!DOCTYPE html>", "<title>After</title>", "<p>Text</p>")
end)

test("table leaves the footer out", function()
  open("<table><thead><tr><th>Item<th>Cost<tbody><tr><td>Tea<td>3<tfoot><tr><td>In all<td>3</table>")
  expect(page:locator("table"):table()):to_equal({ { Item = "Tea", Cost = "3" } })
end)
