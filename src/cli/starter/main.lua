-- Lists a page's links, one line of JSON each.
--
--   moonhand run main.lua
--   moonhand run main.lua --arg path=about --headed

-- Addresses are relative to base_url in moonhand.toml.
local response = page:navigate(args.path or "")
if response and not response.ok then
  error(("%s answered %d"):format(response.url, response.status))
end
log.info(("opened %q at %s"):format(page:title(), page:url()))

-- Steps wait by themselves. Write them exactly, or in plain English:
--
--   page:get_by_label("Password"):fill(secret("SITE_PASSWORD"))
--   act("click Sign in")
--   expect(page:get_by_role("heading", { name = "Welcome" })):to_be_visible()

-- A reader such as `records` waits for a match, and raises if none comes. `count` does not.
local links = page:get_by_role("link")
if links:count() > 0 then
  for _, link in ipairs(links:records({ text = "", url = "@href" })) do
    emit(link)
  end
end
