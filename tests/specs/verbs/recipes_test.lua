local support = require("tests.specs.verbs.support")

before_each(support.fresh_cache)

local function shown()
  return page:evaluate("catalogue.shown")
end

local function truth()
  return page:evaluate("catalogue.truth")
end

--- Opens page `n` of a template. A variant is drawn at the same address, so only the page itself can give it away.
local function open(template, n, variant)
  page:navigate(("/verbs/%s.html?n=%d"):format(template, n))
  if variant then
    page:evaluate(("(variant) => catalogue.%s(variant)"):format(template), variant)
  end
end

local function assert_product(got, wanted, fields)
  for _, field in ipairs(fields) do
    local value = field == "price" and support.amount(got.price) or got[field]
    assert(value == wanted[field], ("%s of %s is %s, not %s"):format(field, wanted.name, value, wanted[field]))
  end
end

local function detail_model()
  return support.extracting(function(request)
    local product = shown()[1]
    product.sold = nil
    product.link = support.ref_after(support.outline(request), '"Full details"')
    return product
  end)
end

local function check_detail(model)
  local shape = schema.object({
    name = schema.string(),
    maker = schema.string(),
    price = schema.money(),
    stock = schema.integer(),
    released = schema.date(),
    link = schema.url(),
  })
  local got = extract("the product on this page", shape, { model = model })
  assert_product(got, truth()[1], { "name", "maker", "price", "stock", "released", "link" })
end

local function everything(products)
  return products
end

--- A model that copies the products that `choose` picks from the true ones, and calls its answer `kind`.
local function list_model(choose, kind)
  return support.extracting(function(request)
    local by_name, rows = {}, {}
    for _, product in ipairs(shown()) do
      by_name[product.name] = product
    end
    for _, chosen in ipairs((choose or everything)(truth())) do
      local product = by_name[chosen.name]
      local link = support.ref_after(support.outline(request), product.name:match("No%. %d+") .. '"')
      local stock = product.stock:match("^[%d,]+$")
      table.insert(rows, { name = product.name, price = product.price, stock = stock, link = link })
    end
    return rows
  end, kind)
end

local function extract_list(model, instruction)
  local row = schema.object({
    name = schema.string(),
    price = schema.money(),
    stock = schema.integer():optional(),
    link = schema.url(),
  })
  return extract(instruction or "every product", schema.array(row), { model = model })
end

local function check_list(model, instruction, choose)
  local got, wanted = extract_list(model, instruction), (choose or everything)(truth())
  expect(#got):to_equal(#wanted)
  for i, product in ipairs(wanted) do
    assert_product(got[i], product, { "name", "price", "stock", "link" })
  end
end

local function well_stocked(products)
  local chosen = {}
  for _, product in ipairs(products) do
    if product.stock > 100 then
      table.insert(chosen, product)
    end
  end
  return chosen
end

local function cheapest(products)
  table.sort(products, function(a, b)
    return a.price < b.price
  end)
  return { products[1] }
end

test("one model call extracts 100 detail pages of one template", function()
  local model, requests = detail_model()
  for n = 1, 100 do
    open("detail", n)
    check_detail(model)
  end
  expect(#requests):to_equal(1)
end)

test("one model call extracts 100 list pages of different lengths", function()
  local model, requests = list_model()
  for n = 1, 100 do
    open("list", n)
    check_list(model)
  end
  expect(#requests):to_equal(1)
end)

for _, case in ipairs({
  { "a detail page with another template", "detail", { redesigned = true } },
  { "a detail page whose labels have changed places", "detail", { relabelled = true } },
  { "a list with another template", "list", { redesigned = true } },
  { "a list with swapped columns", "list", { swapped = true } },
}) do
  local title, template, variant = table.unpack(case)
  test(title .. " goes back to the model", function()
    local model, requests = (template == "list" and list_model or detail_model)()
    local check = template == "list" and check_list or check_detail
    for n = 1, 2 do
      open(template, n)
      check(model)
    end
    expect(#requests):to_equal(1)
    open(template, 3, variant)
    check(model)
    expect(#requests):to_equal(2)
  end)
end

for _, case in ipairs({
  { "a filter", "products with more than 100 in stock", well_stocked, "selection" },
  { "the cheapest", "the cheapest product", cheapest, "selection" },
  { "a pick that the model miscalls a copy", "the cheapest product", cheapest, "copy" },
}) do
  local title, instruction, choose, kind = table.unpack(case)
  test(title .. " goes back to the model on every new page", function()
    local model, requests = list_model(choose, kind)
    for n = 1, 4 do
      open("list", n)
      check_list(model, instruction, choose)
      expect(#requests):to_equal(n)
    end
  end)
end

test("a filter that happened to keep every row is not replayed as a copy", function()
  local model, requests = list_model(well_stocked, "selection")
  open("list", 1, { length = 3 })
  expect(#well_stocked(truth())):to_equal(3)
  check_list(model, "products with more than 100 in stock", well_stocked)
  open("list", 3, { length = 20 })
  assert(#well_stocked(truth()) < 20, "the second page should have a row to leave out")
  check_list(model, "products with more than 100 in stock", well_stocked)
  expect(#requests):to_equal(2)
end)

test("the cheapest is reused while the page is unchanged", function()
  local model, requests = list_model(cheapest, "selection")
  for _ = 1, 2 do
    open("list", 1)
    check_list(model, "the cheapest product", cheapest)
  end
  expect(#requests):to_equal(1)
end)

for length, title in pairs({ [0] = "an empty list", [1] = "a list of one row" }) do
  test(title .. " teaches no recipe", function()
    local model, requests = list_model()
    open("list", 1, { length = length })
    check_list(model)
    open("list", 2)
    check_list(model)
    expect(#requests):to_equal(2)
  end)
end

test("a row that the recipe cannot read goes back to the model rather than being dropped", function()
  local model, requests = list_model()
  open("list", 1)
  check_list(model)
  open("list", 2, { unreadable = true })
  local got = extract_list(model)
  expect(#got):to_equal(#truth())
  assert(got[2].stock == nil, "a stock was made up")
  expect(#requests):to_equal(2)
end)

test("a field that was always empty is not taken to be empty for ever", function()
  local shape = schema.array(schema.object({ name = schema.string(), offer = schema.string():optional() }))
  local rows = { { name = "Lamp" }, { name = "Desk" }, { name = "Rug" } }
  local model = support.extracting(rows)
  support.show("<ul><li><b>Lamp</b><li><b>Desk</b><li><b>Rug</b></ul>")
  extract("every product", shape, { model = model })
  rows[2].offer = "Half price"
  support.redraw("<ul><li><b>Lamp</b><li><b>Desk</b> <i>Half price</i><li><b>Rug</b></ul>")
  expect(extract("every product", shape, { model = model })):to_equal(rows)
end)
