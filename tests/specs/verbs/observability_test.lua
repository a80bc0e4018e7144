local json = require("json")
local support = require("tests.specs.verbs.support")

before_each(function()
  support.fresh_cache()
  support.show([[<h1>Draft</h1><button id="save">Save</button>]])
end)

--- How much each metric grows while `fn` runs.
local function growth(fn)
  local before = metrics()
  fn()
  local grown = {}
  for name, value in pairs(metrics()) do
    grown[name] = value - before[name]
  end
  return grown
end

test("metrics has every counter for every operation", function()
  local figures = metrics()
  local counters = "prompt_tokens completion_tokens reasoning_tokens cached_input_tokens inference_time_ms calls cost"
  for _, operation in ipairs({ "act", "extract", "observe", "agent", "total" }) do
    for counter in counters:gmatch("%S+") do
      assert(type(figures[operation .. "_" .. counter]) == "number", operation .. "_" .. counter .. " is missing")
    end
  end
  for _, name in ipairs({ "cache_hits", "cache_misses", "cache_heals", "tokens_saved", "cdp_commands" }) do
    assert(type(figures[name]) == "number", name .. " is missing")
  end
end)

test("model calls are counted by verb and in total", function()
  local grown = growth(function()
    act("keep my work", { model = (support.acting("#save")) })
    extract("the heading", { model = (support.extracting("Draft")) })
    observe("ways to keep my work", { model = (support.observing({ { "#save", "click" } })) })
  end)
  expect({ grown.act_calls, grown.extract_calls, grown.observe_calls, grown.total_calls }):to_equal({ 1, 1, 1, 3 })
  assert(grown.cdp_commands > 0, "no commands were counted")
end)

test("a step that needs no model costs nothing", function()
  local grown = growth(function()
    act("click Save")
  end)
  assert(grown.total_calls == 0 and grown.total_prompt_tokens == 0 and grown.total_cost == 0, json.encode(grown))
end)

test("the time that a model takes is counted", function()
  local model = support.extracting(function()
    sleep(60)
    return "Draft"
  end)
  local grown = growth(function()
    local _, meta = extract("the heading", { model = model, meta = true })
    assert(meta.usage.inference_time_ms >= 50, json.encode(meta.usage))
  end)
  assert(grown.extract_inference_time_ms >= 50 and grown.total_inference_time_ms >= 50, json.encode(grown))
end)

test("misses, hits and heals are counted", function()
  local model = support.acting("button")
  local function step()
    act("keep my work", { model = model })
  end
  local first, second = growth(step), growth(step)
  expect({ first.cache_misses, first.cache_hits }):to_equal({ 1, 0 })
  expect({ second.cache_misses, second.cache_hits, second.cache_heals }):to_equal({ 0, 1, 0 })
  support.redraw("<button>Store</button>")
  expect(growth(step).cache_heals):to_equal(1)
end)

test("history lists the verbs in order, with what went in and what came out", function()
  local before = #history()
  act("click Save")
  extract("the heading", { model = (support.extracting("Draft")) })
  local entries = {}
  for i, entry in ipairs(history()) do
    if i > before and (entry.method == "act" or entry.method == "extract") then
      table.insert(entries, entry)
    end
  end
  expect({ #entries, entries[1].method, entries[2].method }):to_equal({ 2, "act", "extract" })
  support.contains(json.encode(entries[1].parameters), "click Save")
  support.contains(json.encode(entries[2].result), "Draft")
  assert(entries[1].timestamp <= entries[1].end_time and entries[1].end_time <= entries[2].timestamp)
  expect(type(entries[2].token_usage)):to_equal("table")
end)

test("history says how a step was resolved even when meta was not asked for", function()
  local model = support.acting("#save")
  for _, source in ipairs({ "model", "cache" }) do
    act("keep my work", { model = model })
    local entries = history()
    support.contains(json.encode(entries[#entries]), ('"source":"%s"'):format(source))
  end
end)
