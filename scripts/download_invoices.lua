-- Downloads each invoice in a list that is not saved yet, and prints where it went. Each row of the list has an id and
-- a link to a page with a download. On the bundled shop, after login.lua:
--
--   moonhand run scripts/download_invoices.lua --base-url http://127.0.0.1:8000/ --state login.json
--
-- Change a default below with --arg NAME=VALUE.

local fs = require("fs")
local url = require("url")

local address = args.url or "orders.html"
local rows = locator(args.rows or "tbody tr")
local fields = { id = args.id or "td", link = (args.link or "a") .. "@href" } -- Selectors inside a row.
local download_link = page:get_by_role("link", { name = args.download or "Download" })
local folder = args.out or "invoices"
local extension = args.extension or "txt"

---Where an invoice is kept. The id is the page's text, so it is escaped: a slash in it must not choose the folder.
---@param id string
---@return string path
local function path_of(id)
  return ("%s/%s.%s"):format(folder, url.encode(id), extension)
end

page:navigate(address)
rows:first():wait_for()

local saved, skipped = 0, 0
for _, invoice in ipairs(rows:records(fields)) do
  if not invoice.link then
    log.warn("No invoice for", invoice.id)
  elseif fs.exists(path_of(invoice.id)) then
    skipped = skipped + 1
  else
    page:navigate(invoice.link)
    -- A download is given only when it is whole, so a file that is there never needs fetching again.
    local download = page:expect_download(function()
      download_link:click()
    end)
    download:save_as(path_of(invoice.id))
    print(path_of(invoice.id))
    saved = saved + 1
  end
end
log.info(("%d saved, %d already there"):format(saved, skipped))
