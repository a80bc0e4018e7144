-- Records each step once, then replays that one recording on seeded redesigns of its page.
--
-- A mutation is survivable when the target is still there with its role, its label and the name of its row. The rest
-- either reword the label, which takes a model to tell from a change of meaning, or leave no right target at all.
local support = require("tests.specs.verbs.support")

local PAGES =
  { "accounts", "addresses", "alerts", "basket", "cards", "confirm", "files", "forum", "menu", "orders", "tasks" }

--- Runs the step with a model that knows the truth. Gives "right", "wrong" or "not_found", the model's calls, and why.
local function attempt(step, gone)
  local model, requests = support.model(function(request)
    local ref = not gone and support.ref_where(request, "(element) => redesign.isTarget(element)", step.name) or nil
    return support.action(ref, step.method, step.value)
  end)
  local ok, err = pcall(act, step.instruction, { model = model, timeout = gone and 250 or 5000 })
  local seen = page:evaluate("redesign.judge()")
  if seen.verdict == "wrong" or (ok and seen.verdict ~= "done") then
    return "wrong", #requests, seen.saw or "a success that the page did not see"
  elseif ok then
    return "right", #requests
  end
  assert(err.kind == "not_found" or err.kind == "timeout", step.instruction .. ": " .. err)
  return "not_found", #requests, err.message
end

--- Records the step and gives `count` copies of the recording, as folders named `<path>-1` and so on.
local function record(number, step, count)
  local folder = support.fresh_cache()
  page:evaluate("(number) => redesign.restore(number)", number)
  local outcome, calls, why = attempt(step)
  assert(outcome == "right", ("could not record %q: %s"):format(step.instruction, why))
  assert(calls == 1, ("recording %q took %d model calls"):format(step.instruction, calls))
  support.shell(("for n in $(seq %d); do cp -R '%s' '%s'-$n || exit; done"):format(count, folder, folder))
  return folder
end

local function replay_page(name, results)
  page:navigate("/verbs/redesign/" .. name .. ".html")
  for number, step in ipairs(page:evaluate("redesign.steps()")) do
    local trials = page:evaluate("(number) => redesign.plan(number)", number)
    local folder = record(number, step, #trials)
    for seed, trial in ipairs(trials) do
      configure({ cache_dir = folder .. "-" .. seed })
      local result = page:evaluate("(how) => redesign.mutate(how)", { number = number, trial = trial, seed = seed })
      result.outcome, result.calls, result.why = attempt(step, result.fate == "gone")
      result.title = ("%s, step %d, seed %d (%s)"):format(name, number, seed, table.concat(trial, ", "))
      table.insert(results, result)
    end
  end
end

local function where(results, holds)
  local chosen = {}
  for _, result in ipairs(results) do
    if holds(result) then
      table.insert(chosen, result)
    end
  end
  return chosen
end

local function tally(results, field)
  local counts = { right = 0, wrong = 0, not_found = 0 }
  for _, result in ipairs(results) do
    counts[result[field]] = counts[result[field]] + 1
  end
  return ("%d right, %d wrong, %d not found"):format(counts.right, counts.wrong, counts.not_found)
end

local function assert_none(results, problem, holds)
  local lines = {}
  for _, result in ipairs(where(results, holds)) do
    table.insert(lines, ("%s: %s"):format(result.title, result.why or result.calls .. " model calls"))
  end
  assert(#lines == 0, ("%d %s:\n%s"):format(#lines, problem, table.concat(lines, "\n")))
end

test("a recorded step never goes wrong after a redesign, and mostly heals with no model", function()
  local results = {}
  for _, name in ipairs(PAGES) do
    replay_page(name, results)
  end

  local counts, healed = { kept = 0, reworded = 0, gone = 0 }, 0
  for _, result in ipairs(results) do
    counts[result.fate] = counts[result.fate] + 1
    if result.fate == "kept" and result.outcome == "right" and result.calls == 0 then
      healed = healed + 1
    elseif result.fate == "kept" then
      log.info("not healed without a model: " .. result.title)
    end
  end
  log.info(("%d mutations of %d pages"):format(#results, #PAGES))
  log.info(("%d survivable, %d reworded, %d with the target gone"):format(counts.kept, counts.reworded, counts.gone))
  log.info(("healed with no model: %d of the survivable (%.1f%%)"):format(healed, healed / counts.kept * 100))
  log.info("Moonhand:     " .. tally(results, "outcome"))
  log.info("stored XPath: " .. tally(results, "xpath"))

  assert(#results >= 500, "too few mutations")
  assert_none(results, "wrong actions", function(result)
    return result.outcome == "wrong"
  end)
  assert_none(results, "targets were there and not found", function(result)
    return result.fate ~= "gone" and result.outcome ~= "right"
  end)
  assert_none(results, "replays took more than one model call", function(result)
    return result.calls > 1
  end)
  assert(healed >= 0.9 * counts.kept, "fewer than 90% of the survivable mutations healed with no model")
end)
