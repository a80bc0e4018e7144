-- Scores `act` with no model. Each instruction runs on a fresh page, and the page says what happened.
--
-- A case is an instruction and one of:
--   EFFECT = selector, with `value` where the effect has one. It is plain unless `hard`: a hard one takes judgement,
--     so it may be refused, but if anything is done it must be this.
--   refuse = "ambiguous" | "negated" | "impossible". It must raise and leave the page alone, except that it may open
--     the dropdown in `opens`, whose options are not in the page until then. It must choose none of them.
local tuning = require("tests.specs.verbs.instructions.tuning")
local held_out = require("tests.specs.verbs.instructions.held_out")

local EFFECTS =
  { "click", "double_click", "right_click", "middle_click", "hover", "fill", "press", "check", "uncheck", "select" }
local REFUSALS = { not_found = true, ambiguous = true, model = true, timeout = true, rejected = true }
local JUDGE = "({ on, effect, value }) => watch.judge({ target: on && watch.only(on), effect, value })"

local function class_of(case)
  return case.refuse and "refuse" or case.hard and "hard" or "plain"
end

local function expectation(case)
  for _, effect in ipairs(EFFECTS) do
    if case[effect] then
      return { effect = effect, on = case[effect], value = case.value }
    end
  end
  assert(case.refuse, "no effect is given for: " .. case[1])
  return { effect = "none" }
end

--- Gives "resolved", "refused" or "wrong", and why.
local function run(name, case)
  page:navigate("/verbs/instructions/" .. name .. ".html")
  local timeout = class_of(case) == "plain" and 1500 or 250
  local shown = case.opens and locator(case.opens):inner_text()
  local ok, err = pcall(act, case[1], { variables = case.variables, cache = false, timeout = timeout })
  local seen = page:evaluate(JUDGE, expectation(case))
  if case.opens then
    expect({ page:evaluate("watch.pressed()"), locator(case.opens):inner_text() }):to_equal({
      { case.opens:sub(2) },
      shown,
    })
    seen = { verdict = "nothing" }
  end
  if seen.verdict == "wrong" then
    return "wrong", "the page saw " .. seen.saw
  elseif ok and seen.verdict ~= "done" then
    return "wrong", "it reported a success that the page did not see"
  elseif ok then
    return "resolved"
  end
  assert(REFUSALS[err.kind], ("%s broke rather than refused: %s"):format(case[1], tostring(err)))
  return "refused", err.kind
end

local function score(title, set, log_miss)
  local total, resolved, wrong = { plain = 0, hard = 0, refuse = 0 }, { plain = 0, hard = 0 }, {}
  for _, group in ipairs(set) do
    for _, case in ipairs(group) do
      local class = class_of(case)
      local outcome, why = run(group.page, case)
      local line = ("%s: %s (%s)"):format(group.page, case[1], why)
      total[class] = total[class] + 1
      if outcome == "wrong" then
        table.insert(wrong, line)
      elseif outcome == "resolved" then
        resolved[class] = resolved[class] + 1
      elseif class == "plain" then
        log_miss("missed on " .. line)
      end
    end
  end
  local share = resolved.plain / total.plain
  log.info(("%s: %d of %d plain resolved (%.1f%%)"):format(title, resolved.plain, total.plain, share * 100))
  log.info(("%s: %d of %d hard resolved, %d to refuse"):format(title, resolved.hard, total.hard, total.refuse))
  log.info(("%s: %d wrong"):format(title, #wrong))
  assert(#wrong == 0, "wrong actions:\n" .. table.concat(wrong, "\n"))
  assert(share >= 0.8, "fewer than 80% of the plain instructions were resolved")
end

test("with no model, no tuning instruction goes wrong and most plain ones are resolved", function()
  score("tuning", tuning, log.info)
end)

-- These misses show only with --verbose, so that nobody tunes on them by accident.
test("with no model, no held-out instruction goes wrong and most plain ones are resolved", function()
  score("held out", held_out, log.debug)
end)
