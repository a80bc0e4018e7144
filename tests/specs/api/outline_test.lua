local support = require("tests.specs.support")

local by_ref, contains, fails, lacks, open =
  support.by_ref, support.contains, support.fails, support.lacks, support.open

--- The page's outline with `ref` in the place of each ref.
local function outline(options)
  return (page:snapshot(options):gsub(" f?%d*e%d+%]", " ref]"))
end

test("the outline has a line for each block, with controls in their place", function()
  open([[
    <h2>Orders</h2><p>Read <b>the</b> <a href="/docs">Docs</a> first.</p>
    <ul><li>Rocket</li><li>Fuel</li></ul>
    <table><tr><th>Item</th><th>Price</th></tr><tr><td>Rocket</td><td>$5</td></tr></table>
    <button disabled>Save</button>]])
  contains(
    outline(),
    "## Orders\n",
    'Read the [link "Docs" ref] first.\n',
    "- Rocket\n",
    "| Item | Price |\n",
    "| Rocket | $5 |\n",
    '[button "Save" disabled ref]'
  )
end)

test("containers indent what they hold", function()
  open([[<nav aria-label="Main"><a href="/">Home</a></nav><dialog open aria-label="Sure?"><p>Think twice</p></dialog>]])
  local text = outline()
  assert(text:find('navigation "Main":\n +%[link "Home" ref%]'), text)
  assert(text:find('dialog "Sure%?":\n +Think twice'), text)
end)

test("the outline leaves out what is not shown", function()
  open([[
    <p>Shown</p><p hidden>Unseen</p><button style="display: none">Unseen</button><input type="hidden" value="Unseen">
    <details><summary>More</summary>Unseen</details><script>"Unseen"</script><style>/* Unseen */</style>]])
  contains(outline(), "Shown", "More")
  lacks(outline(), "Unseen")
end)

for _, site in ipairs({ "same", "cross" }) do
  test(("a %s-site frame is outlined in its place, with refs that name it"):format(site), function()
    page:navigate("/frames/twins.html?" .. site)
    local text = page:snapshot()
    assert(text:find('iframe "Card":\n +[^\n]*%[textbox "Number"[^\n]- f%d+e%d+%].*iframe "Voucher":'), text)
  end)
end

test("a ref is a selector, for reading and for looking inside", function()
  open([[<a href="/docs"><b>Docs</b></a>]])
  local link = by_ref(page:snapshot(), 'link "Docs"')
  expect(link:get_attribute("href")):to_equal("/docs")
  expect(link:locator("b"):text_content()):to_equal("Docs")
end)

test("scope outlines one element", function()
  open([[<p>Outside</p><form><p>Inside</p><button>Send</button></form>]])
  local text = outline({ scope = page:locator("form") })
  contains(text, "Inside", '[button "Send" ref]')
  lacks(text, "Outside")
  fails("not_found", function()
    page:snapshot({ scope = page:locator("#missing"), timeout = 300 })
  end)
end)

test("max_tokens cuts a long outline and says so on the last line", function()
  open([[<body><script>for (let n = 1; n <= 500; n++) document.write(`<p>Paragraph number ${n}</p>`)</script>]])
  local whole, cut = outline(), outline({ max_tokens = 100 })
  contains(cut, "Paragraph number 1\n")
  assert(#cut < #whole / 10, cut)
  local last_line = cut:match("([^\n]+)\n?$")
  assert(last_line:find("%d"), last_line)
  lacks(whole, last_line)
  expect(outline({ max_tokens = 100000 })):to_equal(whole)
end)
