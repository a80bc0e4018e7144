---@meta crawl
--- # The crawl module

--- `require("crawl")`.
---@class crawl
local crawl = {}

---@class CrawlOptions
---@field scope? Pattern[] Globs or regular expressions for the addresses to follow links to. Unless given, those in and under each start's folder.
---@field exclude? Pattern[] Those to leave out all the same.
---@field max_pages? integer The most pages to open in this run.
---@field max_depth? integer The most links away from a start.
---@field limit? integer How many tabs work at once: 4 unless given, and at most 64.
---@field delay? number The least milliseconds between two pages of one host: 250 unless given, and 0 on this machine. A longer `Crawl-delay` beats it.
---@field robots? boolean Whether to obey robots.txt, as it does unless this is false.
---@field retries? integer How often to try again after 408, 429, 5xx or a failure to load: 2 unless given.
---@field state? string A file to keep the progress in, and to go on from. It is removed when nothing is left.
---@field wait_until? LoadState `load` unless given.
---@field timeout? number For each page: 30 seconds unless given.

---@class Visit
---@field url string After any redirects.
---@field title string
---@field status integer
---@field depth integer 0 for a start.
---@field from string? The page whose link led here.

---@class Miss
---@field url string
---@field from string?
---@field reason string

---@class CrawlSummary
---@field visited integer
---@field failed Miss[] Pages that did not load, or answered with an error.
---@field skipped Miss[] Pages that robots.txt or the domain policy forbids, downloads, and redirects out of the scope.
---@field left integer How many were found and not opened, because of `max_pages`.

--- Opens each page once, and calls `visitor` with `page` on it. If that gives `false`, the page's links are not
--- followed. An error in it ends the crawl.
---@param start string|string[]
---@param visitor fun(visit: Visit): boolean?
---@param options? CrawlOptions
---@return CrawlSummary
function crawl.run(start, visitor, options) end

return crawl
