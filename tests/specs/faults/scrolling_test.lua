local support = require("tests.specs.support")

local contains, fails, open, seen = support.contains, support.fails, support.open, support.seen

--- A list that shows its records through 20 recycled rows, and redraws `delay` ms after the last scroll.
local function recycling(count, delay)
  return ([[<div id="list" style="height: 360px; overflow: auto"><div style="position: relative"></div></div>
    <script>
      const [count, delay, rows] = [%d, %d, list.firstChild];
      rows.style.height = `${count * 20}px`;
      rows.innerHTML = '<button style="position: absolute; height: 20px"></button>'.repeat(20);
      function draw() {
        const first = Math.min(Math.floor(list.scrollTop / 20), count - 20);
        [...rows.children].forEach((row, at) => {
          row.style.top = `${(first + at) * 20}px`;
          row.textContent = `Record ${first + at + 1}`;
        });
      }
      draw();
      list.onscroll = () => { clearTimeout(window.timer); window.timer = setTimeout(draw, delay); };
      list.onclick = ({ target }) => log.push(target.textContent);
    </script>]]):format(count, delay)
end

local function record(number)
  return page:get_by_role("button", { name = "Record " .. number, exact = true })
end

local function pane(id, width)
  local style = ("float: left; width: %dpx; height: 200px; overflow: auto"):format(width)
  return ('<div id="%s" style="%s">%s</div>'):format(id, style, ("<p>Line</p>"):rep(40))
end

test("a virtualised row that is not in the DOM is scrolled to and clicked", function()
  open(recycling(1000, 0))
  contains(page:snapshot(), "[scrollable more-below e")
  locator("#list"):scroll_until(record(400))
  record(400):click()
  expect(seen()):to_equal({ "Record 400" })
end)

test("scroll_until passes no row of a list that redraws late, wherever it starts", function()
  open(recycling(100, 120))
  for _, number in ipairs({ 61, 2 }) do
    locator("#list"):scroll_until(record(number))
    record(number):click()
  end
  expect(seen()):to_equal({ "Record 61", "Record 2" })
end)

test("scroll_until follows a page that loads more at its end", function()
  page:navigate("/lists/endless.html")
  local post = page:get_by_text("Post 40", { exact = true })
  locator("body"):scroll_until(post)
  expect(post:evaluate("(it) => it.getBoundingClientRect().top < innerHeight")):to_equal(true)
end)

test("scroll_until is bounded by the list's end and by its timeout", function()
  open(recycling(40, 0))
  fails("not_found", function()
    locator("#list"):scroll_until(record(41))
  end, "the list ended")
  open(recycling(100000, 0))
  fails("timeout", function()
    locator("#list"):scroll_until(record(99999), support.SHORT)
  end, "had not ended")
end)

test("extract does not pass off the drawn rows of a virtualised table as all of them", function()
  local function show(spacer)
    local rows = ("<tr><td>Ada</td></tr>"):rep(12) .. spacer
    open('<div style="height: 200px; overflow: auto"><table><tr><th>Name</th></tr>' .. rows .. "</table></div>")
  end
  local people = schema.array(schema.object({ name = schema.string() }))
  show("")
  expect(#extract(people, support.NO_MODEL)):to_equal(12)
  show('<tr style="height: 20000px"></tr>')
  fails("schema", function()
    extract(people, support.NO_MODEL)
  end, "scroll_records")
end)

test("a scroller that has drawn all its content promises no more", function()
  open(pane("main", 600))
  contains(page:snapshot(), "[scrollable e")
end)

test("scrolling a page that stands still moves its main pane, and never one of two equals", function()
  local moved = "[side.scrollTop > 0, main.scrollTop > 0]"
  open(pane("side", 150) .. pane("main", 600))
  act("scroll down", support.NO_MODEL)
  expect(page:evaluate(moved)):to_equal({ false, true })

  open(pane("side", 400) .. pane("main", 400))
  fails("ambiguous", function()
    act("scroll down", support.NO_MODEL)
  end)
  expect(page:evaluate(moved)):to_equal({ false, false })
end)
