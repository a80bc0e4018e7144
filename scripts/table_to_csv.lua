-- Saves a page's table as a CSV file, with the table's own columns. On the bundled shop, after login.lua:
--
--   moonhand run scripts/table_to_csv.lua --base-url http://127.0.0.1:8000/ --state login.json
--
-- Change a default below with --arg NAME=VALUE.

local csv = require("csv")

local address = args.url or "orders.html"
local selector = args.table or "table"
local path = args.out or "orders.csv"

page:navigate(address)
local source = locator(selector)
-- Rows may come after the page has loaded. With none, this fails and the last file stays.
source:locator("td"):first():wait_for()

local rows = source:table()
csv.write(path, rows)
log.info(("Wrote %d rows to %s"):format(#rows, path))
