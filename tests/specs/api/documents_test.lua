local support = require("tests.specs.support")

local contains, fails, lacks, open = support.contains, support.fails, support.lacks, support.open

test("Markdown has what the page shows, with whole addresses", function()
  open([[<h1>Tea</h1><p>A <b>green</b> <a href="/more">leaf</a> for <s>$7</s> $5<sup>99</sup></p>
    <p hidden>hidden</p><p style="visibility: hidden">unseen</p><details><summary>More</summary>folded</details>
    <ul><li>One</li><li>Two</li></ul><pre>a &lt; b
  c</pre><div>left</div><div>right</div><input type="password" value="hush"><script>"code"</script>
    <table><tr><th>Name</th><th>Price</th></tr><tr><td>Sencha</td><td>4</td></tr></table>]])
  local markdown = page:markdown()
  contains(
    markdown,
    "# Tea",
    ("A **green** [leaf](%s/more) for ~~\\$7~~ \\$5^99"):format(page:url():match("^http://[^/]+"))
  )
  contains(
    markdown,
    "- One\n- Two",
    "```\na < b\n  c\n```",
    "left\n\nright",
    "| Name | Price |",
    "| Sencha | 4 |",
    "More"
  )
  lacks(markdown, "hidden", "unseen", "folded", "hush", "code")
  expect(page:markdown({ scope = page:locator("ul") })):to_equal("- One\n- Two")
end)

test("Markdown has frames in their places", function()
  open(('<p>Before</p><iframe src="%s/status/200"></iframe><p>After</p>'):format(args.other_site))
  expect(page:markdown()):to_equal("Before\n\n# Status 200\n\nAfter")
end)

test("Markdown of a long real page keeps its text, and text stays text", function()
  page:navigate("/python/library/functions.html")
  contains(page:markdown(), "# Built-in Functions", "Return the absolute value of a number")
  open("<p>&lt;img src=x&gt; *not bold*</p>")
  expect(page:markdown()):to_equal("\\<img src=x> \\*not bold\\*")
end)

test("a PDF has the paper and the pages that were asked for", function()
  open(string.rep('<p style="break-after: page">Page</p>', 3) .. "End")
  local pdf = page:pdf({ path = args.tmp .. "/print/a.pdf", format = "a4", landscape = true, margin = { top = "2cm" } })
  expect(support.read(args.tmp .. "/print/a.pdf") == pdf):to_equal(true)
  local width, height = pdf:match("/MediaBox %[0 0 ([%d.]+) ([%d.]+)")
  expect({ pdf:sub(1, 5), math.abs(width - 842) < 2, math.abs(height - 595) < 2, pdf:match("/Count (%d+)") }):to_equal({
    "%PDF-",
    true,
    true,
    "4",
  })
  expect(page:pdf({ page_ranges = "2-3" }):match("/Count (%d+)")):to_equal("2")
  for fragment, options in pairs({ A4 = { format = "A44" }, length = { width = "3em" }, range = { page_ranges = "9" } }) do
    fails("usage", function()
      page:pdf(options)
    end, fragment)
  end
end)

test("Markdown keeps a spanning cell under each of its columns, and shows what fields hold", function()
  open(
    [[<table><tr><th>Region<th>Sales<tr><td rowspan="2">EU<td>1<tr><td>2<tr><td colspan="9">none</table>
    <p><label><input type="checkbox" checked>Gift</label> <input value="Moon St"> <input type="submit" value="Send">]]
  )
  contains(page:markdown(), "| EU | 1 |\n| EU | 2 |\n| none | none |", "☑ Gift Moon St Send")
end)
