-- Pages on which a careless driver reports a success that did not happen, or gives up on one that could.
local support = require("tests.specs.support")

local open, fails, SHORT = support.open, support.fails, support.SHORT

test("scroll_records keeps every row of a list that redraws some time after a scroll", function()
  open(
    [[<div id="view" style="height: 200px; overflow: auto"><div style="height: 1200px; position: relative"></div></div>
    <script>
      function draw() {
        const first = Math.floor(view.scrollTop / 30);
        const rows = Array.from({ length: 8 }, (_, i) => first + i).filter((n) => n < 40);
        view.firstChild.innerHTML = rows.map((n) => `<p style="margin:0;position:absolute;top:${n * 30}px">${n}`).join("");
      }
      draw();
      view.onscroll = () => { clearTimeout(window.timer); window.timer = setTimeout(draw, 50); };
    </script>]]
  )
  for _ = 1, 2 do
    local records = locator("p"):scroll_records({ n = "" })
    expect({ #records, records[1].n, records[40].n }):to_equal({ 40, "0", "39" })
  end
end)

for text, held in pairs({ ["12,50"] = "1250", ["1.200,5"] = "1.2005", ["-5"] = "5" }) do
  test(("a mask that makes %s of %s has refused it"):format(held, text), function()
    open([[<input oninput="value = value.replace(/[^\d.]/g, '')">]])
    fails("rejected", function()
      locator("input"):fill(text)
    end)
  end)
end

test("a click on a container stays off the button in its middle", function()
  open([[<div id="order" style="width: 300px; text-align: center">Order <button>Delete this order</button></div>
    <script>addEventListener("click", (event) => window.hit = event.target.localName)</script>]])
  locator("#order"):click()
  expect(page:evaluate("hit")):to_equal("div")
end)

test("a drag rests on its target for a list that looks from a timer", function()
  open([[<p id="a">A</p><p id="b">B</p><p id="c">C</p><script>
    let at, over;
    onmousemove = (event) => at = event;
    setInterval(() => over = at && document.elementFromPoint(at.x, at.y).id, 50);
    onmouseup = () => window.dropped = over;
  </script>]])
  locator("#a"):drag_to(locator("#c"))
  expect(page:evaluate("dropped")):to_equal("c")
end)

test("a popup that is written to and never closed can be used", function()
  open([[<button onclick="window.open().document.write('<input>')">Print</button>]])
  local popup = page:expect_popup(function()
    locator("button"):click()
  end)
  expect(popup:locator("input"):count({ timeout = 2000 })):to_equal(1)
  expect(popup:locator("input"):fill("x")):to_equal("x")
end)

test("a popup has its address at once, however slow its server", function()
  open([[<a href="/navigation/second.html?delay=300" target="_blank">Open</a>]])
  local popup = page:expect_popup(function()
    locator("a"):click()
  end)
  support.contains(popup:url(), "/navigation/second.html")
end)

for _, style in ipairs({ "visibility: hidden", "width: 0; height: 0" }) do
  test(("what is in a frame with %s is hidden until the frame is shown"):format(style), function()
    open(([[<iframe style="%s" srcdoc="<button>Pay</button>"></iframe>]]):format(style))
    expect(locator("iframe >> button"):is_visible()):to_equal(false)
    page:evaluate("void setTimeout(() => document.querySelector('iframe').style = '', 100)")
    expect(locator("iframe >> button")):to_be_visible()
  end)
end

test("a click that leads to a page that cannot load raises", function()
  open([[<a href="/redirect">Round and round</a>]])
  fails("navigation", function()
    locator("a"):click()
  end, "/redirect")
end)

test("check succeeds when ticking takes the row off its list", function()
  open([[<p><input type="checkbox" onchange="parentNode.remove()"> Milk<p><input type="checkbox"> Eggs]])
  locator("input"):first():check()
  expect({ locator("p"):all_texts(), locator("input"):is_checked() }):to_equal({ { "Eggs" }, false })
end)

test("an action's answer stands for a confirm that opens after a request", function()
  open([[<button onclick="fetch('/echo?delay=200').then(() => document.title = confirm('Sure?'))">Delete</button>]])
  locator("button"):click({ dialog = "accept" })
  expect(page):to_have_title("true")
end)

test("to_have_attribute takes its options in place of a value", function()
  open("<p hidden>Moon</p>")
  expect(locator("p")):to_have_attribute("hidden", SHORT)
end)

test("the outline keeps cells under their columns, and marks raised and struck-out figures", function()
  open([[<table><tr><td rowspan="2">Lamp<td><s>$7</s><tr><td>$5<sup>99</sup></table>]])
  support.contains(page:snapshot(), "| Lamp | ~~$7~~ |\n | ^ | $5^99 |")
end)

test("a choice that makes the page rebuild its frame is made once", function()
  open([[<div id="box"></div><script>
    function build() {
      box.innerHTML = `<iframe srcdoc="<select onchange='parent.log.push(value); parent.build()'><option>a<option>b</select>"></iframe>`;
    }
    build();
  </script>]])
  expect(locator("iframe >> select"):select_option("b")):to_equal({ "b" })
  expect(support.seen()):to_equal({ "b" })
end)

local FRAME_THAT_STEALS = [[<input id="own" oninput="steal()"><script>
  function steal() {
    if (document.querySelector("iframe")) return;
    const inside = document.body.appendChild(document.createElement("iframe")).contentDocument;
    inside.body.appendChild(inside.createElement("input")).focus();
  }
</script>]]

test("keys that went to a frame that has only just appeared are not sent again", function()
  open(FRAME_THAT_STEALS)
  fails("stale", function()
    locator("#own"):type("moonlight")
  end)
end)

test("no key of a secret goes to a frame that has only just appeared", function()
  open(FRAME_THAT_STEALS)
  locator("#own"):type(secret("SPEC_SECRET"))
  expect(locator("#own"):input_value()):to_equal(os.getenv("SPEC_SECRET"))
  expect(locator("iframe >> input"):input_value()):to_equal("")
end)

test("type raises when its frame goes away in the middle of the text", function()
  open([[<iframe srcdoc="<input oninput='value.length > 1 && frameElement.remove()'>"></iframe>]])
  fails("stale|closed", function()
    locator("iframe >> input"):type("hello world")
  end)
end)

test("an action that ran out of time on a busy page does not happen when the page wakes", function()
  open("<select><option>a<option>b</select><input>")
  locator("input"):focus()
  page:evaluate("void setTimeout(() => { for (const end = Date.now() + 4000; Date.now() < end; ); })")
  sleep(100)
  -- On a loaded machine the choice may get in first, and must then be reported as made.
  local made = pcall(function()
    locator("select"):select_option("b", { timeout = 100 })
  end)
  expect(locator("select"):input_value()):to_equal(made and "b" or "a")
end)

test("a wait inside a sort is refused, and later calls are not held up", function()
  open("<button onclick='log.push(1)'>Go</button>")
  for _, method in ipairs({ "click", "inner_text" }) do
    fails("usage", function()
      table.sort({ 1, 2 }, function()
        return locator("button")[method](locator("button"))
      end)
    end, "table.sort")
  end
  locator("button"):click()
  expect(support.seen()):to_equal({ 1 })
end)

test("JavaScript that throws something with no text runs once", function()
  open("")
  fails("javascript", function()
    page:evaluate("() => { log.push(1); throw Object.create(null); }")
  end)
  expect(support.seen()):to_equal({ 1 })
end)

test("the history masks a secret in a locator", function()
  open("<p>" .. os.getenv("SPEC_SECRET"))
  page:get_by_text(secret("SPEC_SECRET")):click()
  expect(history()[#history()].subject):to_equal('get_by_text("***")')
end)

test("to_equal refuses tables that are nested past its limit", function()
  local left, right = {}, {}
  for _ = 1, 50000 do
    left, right = { left }, { right }
  end
  fails("usage", function()
    expect(left):to_equal(right)
  end, "1000")
end)

test("type raises when a mask puts its old text back after every key", function()
  open([[<input value="+1 000" oninput="value = '+1 000'">]])
  fails("rejected", function()
    locator("input"):type("202")
  end)
end)

test("a click is done when its element acts on the press and is drawn out of reach", function()
  open(
    [[<ul class="open"><li onmousedown="log.push('chosen'); parentNode.className = ''; style.marginTop = '90px'">Niger</ul>]]
  )
  locator(".open li"):click()
  expect(support.seen()):to_equal({ "chosen" })
end)

test("a role is found in what a component's dialog shows through a slot", function()
  open(
    [[<div><template shadowrootmode="open"><div role="dialog"><slot></slot></div></template><button>Save</button></div>]]
  )
  expect(page:get_by_role("dialog"):get_by_role("button")):to_have_text("Save")
end)
