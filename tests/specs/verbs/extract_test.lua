local json = require("json")
local support = require("tests.specs.verbs.support")

before_each(support.fresh_cache)

local TABLE = [[<h1>Orders</h1><table><tr><th>ID<th>Unit price<th>Invoice
  <tr><td>007<td>1,200.5<td><a href="/invoices/7">PDF</a><tr><td>008<td>3.25<td></table>]]

local function address(path)
  return page:url():match("^%a+://[^/]+") .. path
end

--- Extracts `text`, shown on a page in the language `lang`, as a value of the type `shape`.
local function read(text, shape, lang, locale)
  support.show("<p>It is <b>" .. text .. "</b></p>", lang)
  local options = { model = (support.extracting({ value = text })), locale = locale, cache = false }
  return extract("what it is", schema.object({ value = shape }), options).value
end

--- Extracts one field from the page of links, where the model answers with `answer(request, call)`.
local function from_links(shape, answer)
  page:navigate("/verbs/links.html")
  local model, requests = support.extracting(function(request, call)
    return { value = answer(request, call) }
  end)
  local ok, result = pcall(extract, "the wanted value", schema.object({ value = shape }), { model = model })
  return { value = ok and result.value or nil, error = not ok and result.kind or nil, calls = #requests }
end

local function pointing_at(css)
  return function(request)
    return assert(support.ref_of(request, css), css .. " has no ref")
  end
end

local function saying(text)
  return function()
    return text
  end
end

test("extract with nothing gives the outline", function()
  support.show(TABLE)
  support.contains(extract(), "# Orders")
  expect(extract()):to_equal(page:snapshot())
end)

test("extract with only an instruction gives a string", function()
  support.show(TABLE)
  expect(page:extract("the heading", { model = (support.extracting("Orders")) })):to_equal("Orders")
end)

test("a derived answer need not be on the page, and is not replayed once the page changes", function()
  local model, requests = support.extracting(function()
    return locator("li"):count() .. " things in all"
  end, "derived")
  support.show("<ul><li>Lamp<li>Desk</ul>")
  expect(extract("a summary", { model = model })):to_equal("2 things in all")
  expect(extract("a summary", { model = model })):to_equal("2 things in all")
  support.redraw("<ul><li>Lamp<li>Desk<li>Rug</ul>")
  expect(extract("a summary", { model = model })):to_equal("3 things in all")
  expect(#requests):to_equal(2)
end)

test("with no model, an instruction raises rather than guesses", function()
  support.show(TABLE)
  support.raises("model", extract, "the mood of the page", { timeout = support.SHORT })
end)

test("a schema alone copies a table's columns with no model", function()
  support.show(TABLE)
  local row = schema.object({ id = schema.string(), unit_price = schema.number(), invoice = schema.url():optional() })
  local orders, meta = extract(schema.array(row), { meta = true })
  expect(orders):to_equal({
    { id = "007", unit_price = 1200.5, invoice = address("/invoices/7") },
    { id = "008", unit_price = 3.25 },
  })
  expect(meta.source):to_equal("local")
end)

for title, html in pairs({
  ["a definition list"] = "<dl><dt>Product name<dd>Lamp<dt>STOCK<dd>12</dl>",
  ["form fields"] = [[<label>Product name <input value="Lamp"></label><label>Stock <input value="12"></label>]],
  ["JSON-LD"] = [[<script type="application/ld+json">
    { "@type": "Product", "productName": "Lamp", "stock": 12 }</script>]],
}) do
  test(("a schema alone copies %s with no model"):format(title), function()
    support.show(html)
    local product = extract(schema.object({ product_name = schema.string(), stock = schema.integer() }))
    expect(product):to_equal({ product_name = "Lamp", stock = 12 })
  end)
end

test("a schema alone goes to the model when the page labels things otherwise", function()
  support.show("<dl><dt>Artikel<dd>Lamp</dl>")
  local shape = schema.object({ name = schema.string() })
  support.raises("model|not_found", extract, shape, { timeout = support.SHORT })
  expect(extract(shape, { model = (support.extracting({ name = "Lamp" })) })):to_equal({ name = "Lamp" })
end)

test("extract keeps to its scope and leaves out what is ignored", function()
  support.show([[<dl><dt>Name<dd>Advert</dl>
    <main><dl id="old"><dt>Name<dd>Old lamp</dl><dl><dt>Name<dd>Lamp</dl></main>]])
  local options = { scope = locator("main"), ignore = { locator("#old") } }
  expect(extract(schema.object({ name = schema.string() }), options)):to_equal({ name = "Lamp" })
end)

test("schemas nest, and descriptions reach the model", function()
  support.show("<h1>Lamp</h1><p>In stock</p><p>Condition: used</p><ul><li>brass<li>tall</ul><p>By Alder</p>")
  local data = { available = true, condition = "used", tags = { "brass", "tall" }, maker = { name = "Alder" } }
  local shape = schema.object({
    available = schema.boolean():describe("whether it can be bought today"),
    condition = schema.enum({ "new", "used" }),
    tags = schema.array(schema.string()),
    maker = schema.object({ name = schema.string(), town = schema.string():optional() }),
  })
  local model, requests = support.extracting(data)
  expect(extract("the product", shape, { model = model })):to_equal(data)
  support.contains(json.encode(requests[1].schema) .. support.prompt(requests[1]), "can be bought today")
end)

test("a JSON Schema shapes the data, and its limits are enforced", function()
  local function shape(maximum)
    local properties = { name = { type = "string" }, stock = { type = "integer", maximum = maximum } }
    return schema.json({ type = "object", properties = properties, required = { "name", "stock" } })
  end
  support.show("<p>Lamp: <b>12</b> left</p>")
  local options = { model = (support.extracting({ name = "Lamp", stock = "12" })) }
  expect(extract("the product", shape(20), options)):to_equal({ name = "Lamp", stock = 12 })
  support.raises("schema", extract, "the product", shape(10), options)
end)

test("an empty list stays a list", function()
  support.show("<p>No orders yet.</p>")
  local options = { model = (support.extracting({})), timeout = support.SHORT }
  expect(json.encode(extract("every order", schema.array(schema.string()), options))):to_equal("[]")
end)

test("meta says where each value stood", function()
  support.show("<h1>Lamp</h1><p>By <b>Alder</b></p>")
  local shape = schema.object({ title = schema.string(), maker = schema.string() })
  local model = support.extracting({ title = "Lamp", maker = "Alder" })
  local _, meta = extract("the product", shape, { model = model, meta = true })
  support.contains(json.encode(meta.sources), "title")
  support.contains(json.encode(meta.sources), "maker")
end)

test("numbers are read by the page's language", function()
  expect(read("1,234.5", schema.number(), "en")):to_equal(1234.5)
  expect(read("1.234,5", schema.number(), "de")):to_equal(1234.5)
  expect(read("1\u{202F}234,5", schema.number(), "fr")):to_equal(1234.5)
  expect(read("12,34,567", schema.integer(), "en-IN")):to_equal(1234567)
  expect(read("\u{2212}3.5", schema.number(), "en")):to_equal(-3.5)
  expect(math.type(read("1.234", schema.integer(), "de"))):to_equal("integer")
end)

test("money is read with its sign on either side", function()
  expect(support.amount(read("$1,234.56", schema.money(), "en-US"))):to_equal(1234.56)
  expect(support.amount(read("1.234,56 €", schema.money(), "de"))):to_equal(1234.56)
end)

test("dates are read by the page's language", function()
  expect(read("03/04/2031", schema.date(), "en-US")):to_equal("2031-03-04")
  expect(read("03/04/2031", schema.date(), "en-GB")):to_equal("2031-04-03")
  expect(read("3. März 2031", schema.date(), "de")):to_equal("2031-03-03")
end)

test("the locale option beats the page's language", function()
  expect(read("1.234", schema.integer(), "en", "de")):to_equal(1234)
  expect(read("03/04/2031", schema.date(), "en-US", "en-GB")):to_equal("2031-04-03")
end)

test("a number or date that could be read two ways raises and names the way out", function()
  support.contains(support.raises("schema", read, "1,234", schema.number(), "").message, "locale")
  support.contains(support.raises("schema", read, "03/04/2031", schema.date(), "").message, "locale")
end)

test("a value that does not fit its type raises", function()
  support.raises("schema", read, "2.5", schema.integer(), "en")
  support.raises("schema", read, "on request", schema.number(), "en")
  support.raises("schema", read, "February 30, 2031", schema.date(), "en")
  support.raises("schema", read, "broken", schema.enum({ "new", "used" }), "en")
end)

test("a long relative link is copied whole, against the page's base", function()
  local path = "/store/lamps/arc-floor-lamp-brushed-steel/dp/B07XK9Q2LM?ref=sr_1_3&qid=1699912345&keywords=arc%20lamp"
  expect(from_links(schema.url(), pointing_at("#arc")).value):to_equal(address(path .. "#reviews"))
end)

test("a link in a frame is resolved against the frame's address", function()
  expect(from_links(schema.url(), pointing_at("[href^=terms]")).value):to_equal(address("/verbs/terms/card.html"))
end)

test("a link whose text is a number gives that number, or its own address", function()
  expect(from_links(schema.integer(), saying("42")).value):to_equal(42)
  expect(from_links(schema.url(), pointing_at("#reviews")).value):to_equal(address("/store/eu/reviews?page=7"))
end)

test("page text that looks like a ref is left as it is", function()
  expect(from_links(schema.string(), saying("e2")).value):to_equal("e2")
end)

test("a ref in a string field never comes back as data", function()
  local result = from_links(schema.string(), pointing_at("#reviews"))
  local fair = result.error == "schema" or result.value == "42" or result.value == address("/store/eu/reviews?page=7")
  assert(fair, "got " .. json.encode(result))
end)

for title, case in pairs({
  ["an unknown ref"] = { schema.url, "e99999" },
  ["an invented address"] = { schema.url, "https://shop.example/lamps/arc" },
  ["an invented address in a string field"] = { schema.string, "https://shop.example/lamps/arc" },
  ["an invented price"] = { schema.money, "$35.00" },
  ["a number that is only part of one on the page"] = { schema.integer, "20" },
  ["an invented name"] = { schema.string, "Lava lamp" },
  ["a required field left out"] = { schema.string },
}) do
  test(title .. " gets one repair and then raises", function()
    local result = from_links(case[1](), saying(case[2]))
    expect(result):to_equal({ error = "schema", calls = 2 })
  end)
end

test("a repaired answer is used", function()
  local result = from_links(schema.string(), function(_, call)
    return call == 1 and "Lava lamp" or "Desk lamp"
  end)
  expect(result):to_equal({ value = "Desk lamp", calls = 2 })
end)

test("a product with no price has none", function()
  page:navigate("/verbs/links.html")
  local shape = schema.array(schema.object({ name = schema.string(), price = schema.money():optional() }))
  local model = support.extracting({ { name = "Arc lamp", price = "$120.50" }, { name = "Desk lamp" } })
  local lamps = extract("every lamp", shape, { model = model })
  expect(support.amount(lamps[1].price)):to_equal(120.5)
  expect(lamps[2]):to_equal({ name = "Desk lamp" })
end)

test("extract raises when the model finds nothing", function()
  page:navigate("/verbs/links.html")
  local options = { model = (support.model({ found = false, kind = "copy" })), timeout = support.SHORT }
  support.raises("not_found", extract, "the phone number", schema.object({ phone = schema.string() }), options)
end)
