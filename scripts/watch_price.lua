-- Remembers a product's price in a file, and prints a line only when it has changed, which suits cron. On the bundled
-- shop, after login.lua:
--
--   moonhand run scripts/watch_price.lua --base-url http://127.0.0.1:8000/ --state login.json
--
-- Change a default below with --arg NAME=VALUE. One file can hold several products.

local fs = require("fs")
local json = require("json")
local parse = require("parse")

local address = args.url or "products.html"
local product = args.product or "Moon Lamp"
local card_selector = args.card or ".product"
local price_selector = args.price or ".price" -- Inside the card.
local locale = args.locale or "en-US"
local path = args.file or "prices.json"

page:navigate(address)
local card = locator(card_selector, { has = page:get_by_text(product, { exact = true }) })
local price = parse.money(card:locator(price_selector):inner_text(), { locale = locale }).amount

---@type table<string, number>
local prices = fs.exists(path) and json.decode(fs.read(path)) or {}
local last = prices[product]
if not last then
  log.info(("Watching %s, now %.2f"):format(product, price))
elseif price == last then
  log.info(("%s is still %.2f"):format(product, price))
else
  print(("%s went %s from %.2f to %.2f"):format(product, price < last and "down" or "up", last, price))
end

prices[product] = price
fs.write(path, json.encode(prices, { pretty = true }) .. "\n")
