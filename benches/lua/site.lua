local plan = require("json").decode(args.plan)

local pages = {}
require("crawl").run(plan.url, function(visit)
  table.insert(pages, visit.url .. " " .. visit.title)
end, { scope = { (plan.url:gsub("index.html$", "**.html")) } })
emit({ read = pages })
