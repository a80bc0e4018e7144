-- Follows a site's links within its host, prints the broken ones, and fails if there are any. It uses the browser, so it
-- sees pages behind a login and links that scripts draw. On the bundled shop, after login.lua:
--
--   moonhand run scripts/check_links.lua --base-url http://127.0.0.1:8000/ --state login.json
--
-- Change a default below with --arg NAME=VALUE.

local http = require("http")
local url = require("url")

local start = args.url or "products.html"
local skip = regex(args.skip or "(log|sign)[-_]?out", "i") -- Addresses that must not be opened.
local limit = assert(tonumber(args.limit or 500), "limit must be a number")

---@param address string
---@return string? host With its port. `nil` for what is no web address, such as `mailto:`.
local function host_of(address)
  local ok, parts = pcall(url.parse, address)
  if ok and (parts.scheme == "http" or parts.scheme == "https") then
    return ("%s:%s"):format(parts.host, parts.port or "")
  end
end

---Opens an address in the tab, if it is a page.
---@param address string
---@return string? problem
---@return boolean is_page
local function visit(address)
  local is_page, response = pcall(page.navigate, page, address)
  if is_page then
    return response and not response.ok and "HTTP " .. response.status or nil, true
  end
  -- A link to a download raises too, so ask again without the browser, and so without its login.
  local answered, answer = pcall(http.get, address)
  if not answered then
    return "no answer", false
  end
  return not answer.ok and "HTTP " .. answer.status or nil, false
end

---The links of the page in the tab.
---@return { href: string }[]
local function links()
  local anchors = locator("a[href]")
  -- `records` waits for a match and then raises, but a page may well have no links.
  return anchors:count() > 0 and anchors:records({ href = "@href" }) or {}
end

page:navigate(start)
local first = page:url():gsub("#.*", "")
local host = assert(host_of(first), "the site must be served over HTTP")
log.info("Starting at " .. first)
local queue, found_on, broken = { first }, { [first] = "the command line" }, 0

-- The queue grows while it is walked.
for index, address in ipairs(queue) do
  assert(index <= limit, ("there are more than %d addresses: raise `limit`"):format(limit))
  local problem, is_page = visit(address)
  if problem then
    broken = broken + 1
    print(("%s: %s, linked from %s"):format(address, problem, found_on[address]))
  elseif is_page and host_of(page:url()) == host then
    for _, link in ipairs(links()) do
      local target = link.href:gsub("#.*", "")
      if not found_on[target] and host_of(target) == host and not skip:test(target) then
        found_on[target] = address
        table.insert(queue, target)
      end
    end
  end
end

assert(broken == 0, ("%d of %d links are broken"):format(broken, #queue))
log.info(("All %d links work"):format(#queue))
