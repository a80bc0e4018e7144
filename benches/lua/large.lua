-- The jobs of workloads/large.js.
local json = require("json")
local passes = require("passes")

local OBJECTS =
  "Array.from({ length: 100000 }, (_, n) => ({ id: n, name: 'Name ' + n, price: n / 4, tags: ['a', 'b'] }))"
local FETCHES = [[Promise.all(Array.from({ length: 300 }, (_, n) => fetch("/api/" + n).then((it) => it.text())))
  .then((all) => all.filter((it) => it === "routed").length)]]

---@type table<string, fun(): any>
local jobs = {}

for job, finder in pairs({
  css = { "locator", "div > span > #buy-%d" },
  xpath = { "locator", '//button[text()="Buy %d."]' },
  text = { "get_by_text", "Buy %d." },
  role = { "get_by_role", "Buy %d." },
  label = { "get_by_label", "Count %d." },
  placeholder = { "get_by_placeholder", "Hint %d." },
  test_id = { "get_by_test_id", "field-%d" },
}) do
  jobs[job] = function()
    local ids = {}
    for at, number in ipairs({ 9999, 5000, 17, 7321, 2500 }) do
      local text = finder[2]:format(number)
      local found = job == "role" and page:get_by_role("button", { name = text }) or page[finder[1]](page, text)
      ids[at] = found:get_attribute("id")
    end
    return ids
  end
end

function jobs.table()
  local rows = locator("table"):table()
  return { #rows, rows[#rows].Total }
end

function jobs.records()
  local rows = locator("tbody tr"):records({ order = "td", link = "a@href" })
  return { #rows, rows[#rows].order }
end

function jobs.frames()
  return select(2, page:snapshot():gsub("Frame %d+%.", ""))
end

function jobs.typing()
  locator("#text"):type(("Lorem ipsum, dolor 1"):rep(100), { timeout = 60000 })
  return page:evaluate("[keys, text.value.length]")
end

function jobs.screenshot()
  for _ = 1, 4 do
    page:screenshot()
  end
  return #page:screenshot() > 50000
end

function jobs.full_page()
  return #page:screenshot({ full_page = true }) > 1000000
end

function jobs.pdf()
  return #page:pdf() > 100000
end

function jobs.routes()
  page:route("**/api/*", function(route)
    route:fulfill({ body = "routed" })
  end)
  local count = page:evaluate(FETCHES)
  page:unroute("**/api/*")
  return count
end

function jobs.evaluate()
  local all = page:evaluate(OBJECTS)
  return { #all, all[#all].name }
end

local JSON_TEXT = ("[%s]"):format(('{"id":7,"name":"Name","price":0.25,"tags":["a","b"]}'):rep(100000, ","))

function jobs.json()
  local all = json.decode(JSON_TEXT)
  return { #all, json.encode(all) == JSON_TEXT }
end

passes(function(job)
  return jobs[job]()
end)
