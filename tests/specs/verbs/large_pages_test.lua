local support = require("tests.specs.verbs.support")

before_each(support.fresh_cache)

local LIMIT = 8000
local PATIENT = 60000

--- A model with a small context, which fails the test if it is sent more. No tokenizer gets 5 bytes a token here.
local function small_model(answer)
  local model, requests = support.model(function(request)
    local size = #support.prompt(request)
    assert(size <= LIMIT * 5, ("a prompt of %d bytes is over the limit"):format(size))
    return answer(support.outline(request))
  end)
  model.prompt_limit = LIMIT
  return model, requests
end

local function rows_in(outline)
  local rows = {}
  for part, units in outline:gmatch("(SKU%-%d+) | (%d+) |") do
    table.insert(rows, { part = part, units = units })
  end
  return rows
end

local function last_units(outline)
  local units = outline:match("SKU%-5000 | (%d+) |")
  return { data = units and { units = units }, found = units ~= nil, kind = "selection" }
end

local function open(rows)
  page:navigate("/verbs/stock.html?rows=" .. rows)
end

test("extract finds a value in the last of 5,000 rows, and a scope makes that one call", function()
  open(5000)
  local shape, wanted = schema.object({ units = schema.integer() }), { units = 5000 * 7 % 997 }
  local model = small_model(last_units)
  expect(extract("the units of SKU-5000", shape, { model = model, timeout = PATIENT })):to_equal(wanted)
  local scoped, requests = small_model(last_units)
  expect(extract("the units of SKU-5000", shape, { model = scoped, scope = locator("#row-5000") })):to_equal(wanted)
  expect(#requests):to_equal(1)
end)

test("a list extracted in parts has every row once and in order, and each part has the headers", function()
  open(1500)
  local model, requests = small_model(function(outline)
    return { data = rows_in(outline), found = true, kind = "copy" }
  end)
  local shape = schema.array(schema.object({ part = schema.string(), units = schema.integer() }))
  local rows = extract("every part", shape, { model = model, timeout = PATIENT })
  expect(#rows):to_equal(1500)
  for n, row in ipairs(rows) do
    assert(row.part == "SKU-" .. n and row.units == n * 7 % 997, ("row %d is %s"):format(n, row.part))
  end
  assert(#requests > 1, "the page should not have fitted")
  for _, request in ipairs(requests) do
    support.contains(support.outline(request), "Units")
  end
end)

test("a part that fails makes the whole extract fail", function()
  open(1500)
  local model = small_model(function(outline)
    return support.has(outline, "SKU-1500") and "no idea" or { data = {}, found = true, kind = "copy" }
  end)
  support.raises("schema", extract, "every part", schema.array(schema.string()), { model = model, timeout = PATIENT })
end)

test("a count over one part is never passed off as the whole", function()
  open(1500)
  local model = small_model(function(outline)
    -- A request with no rows can only be asking to put the parts' answers together.
    local count = #rows_in(outline)
    return { data = { count = tostring(count > 0 and count or 1500) }, found = true, kind = "derived" }
  end)
  local shape = schema.object({ count = schema.integer() })
  local ok, result = pcall(extract, "how many parts there are", shape, { model = model, timeout = PATIENT })
  if ok then
    expect(result.count):to_equal(1500)
  else
    support.contains(result.message, "scope")
  end
end)

test("act narrows 5,000 rows to the likely ones", function()
  open(5000)
  local model, requests = small_model(function(outline)
    return support.action(support.ref_after(outline, "SKU-4987 "))
  end)
  act("we are running low on SKU-4987", { model = model, timeout = PATIENT })
  expect(support.pressed()):to_equal({ "row-4987" })
  assert(#requests <= 2, #requests .. " model calls")
end)

test("verify does not pass a claim about the whole page on part of it", function()
  open(1500)
  local model = small_model(function(outline)
    local holds = not support.has(outline, "Recalled")
    return { holds = holds, evidence = holds and "Fine" or "Recalled", reason = "" }
  end)
  support.raises("assertion|model|budget|timeout", verify, "every part is fine", { model = model, timeout = 2000 })
end)

test("a snapshot that is cut says so on its last line", function()
  open(1500)
  local outline = page:snapshot({ max_tokens = 500 })
  assert(#outline <= 500 * 6, "the outline has " .. #outline .. " bytes")
  local last = outline:match("([^\n]+)\n*$")
  assert(last:find("%d") and not last:find("^|"), "the last line does not say how much is left out: " .. last)
end)

test("a plain step and a replay each find their own row among thousands", function()
  open(3000)
  act("click Reorder in the row for SKU-290", { timeout = PATIENT })
  local model, requests = support.model(function(request)
    return support.action(support.ref_after(support.outline(request), "%part% "))
  end)
  for _, part in ipairs({ "SKU-29", "SKU-2900" }) do
    act("we are out of %part%", { model = model, variables = { part = part }, timeout = PATIENT })
  end
  expect(support.pressed()):to_equal({ "row-290", "row-29", "row-2900" })
  expect(#requests):to_equal(1)
end)
