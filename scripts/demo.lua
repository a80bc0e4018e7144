-- Signs in to the bundled shop, buys a lamp and reads the table of orders. It needs no model, key or network:
--
--   moonhand run scripts/demo.lua --base-url "file://$PWD/scripts/shop/"

local login = { user = args.user or "ada@example.com", password = os.getenv("SHOP_PASSWORD") or "moonlight" }

-- Plain steps like these are matched to the page by Moonhand itself.
page:navigate("index.html")
act("type %user% into Email", { variables = login })
act("type %password% into Password", { variables = login })
act("click Sign in")
expect(page):to_have_url(regex("/products\\.html$"))
log.info("Signed in as " .. login.user)

act("click Add to cart in the row for Moon Lamp")
expect(page:get_by_test_id("cart-count")):to_have_text("1")

-- Locators are there for when you want to be exact.
page:get_by_role("link", { name = "Cart" }):click()
page:get_by_role("button", { name = "Place order" }):click()
expect(page:get_by_role("heading", { level = 1 })):to_have_text("Your orders")
log.info("Ordered a Moon Lamp")

-- The fields are named after the table's columns, so they are simply copied.
local orders = extract(schema.array(schema.object({
  order = schema.string(),
  date = schema.date(),
  total = schema.money(),
  status = schema.string(),
})))

local spent = 0
print(("%-8s %-12s %9s  %s"):format("Order", "Date", "Total", "Status"))
for _, row in ipairs(orders) do
  print(("%-8s %-12s %9.2f  %s"):format(row.order, row.date, row.total, row.status))
  spent = spent + row.total
end
print(("%d orders, $%.2f in all"):format(#orders, spent))
