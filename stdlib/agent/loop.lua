-- The agent: follow the route that is known, and from wherever that ends or breaks, ask the model for the next steps.

---@type AgentParts
local parts = ...
local host, steps, engines, prompt = parts.host, parts.steps, parts.engines, parts.prompt
local model, json = host.modules.model, host.modules.json

local loop = {}

--- The same steps on the same page, or an answer with none, this many times.
local MOST_REPEATS = 3
local LONGEST_RESULT = 2000

--- No other step would do better.
local FATAL = { budget = true, model = true, closed = true, limit = true, cancelled = true, time_limit = true }

--- The model has to see the page again after these.
local ENDS_TURN = { wait = true, observe = true, scroll = true }

---@param err any
---@return string
local function message_of(err)
  return type(err) == "table" and err.message or tostring(err)
end

--- Checks the options that are Lua's, and gives what a route depends on among them.
---@param options table
---@return table
function loop.check(options)
  ---@param is_right any
  ---@param problem string
  local function insist(is_right, problem)
    return is_right or host.raise("usage", "bad option of agent: " .. problem, {})
  end
  ---@param value any
  local function is_schema(value)
    return value == nil or (type(value) == "table" and type(value.json_schema) == "table")
  end
  insist(is_schema(options.output), "`output` must be a schema")
  insist(options.on_step == nil or type(options.on_step) == "function", "`on_step` must be a function")
  insist(options.tools == nil or type(options.tools) == "table", "`tools` must be a table of tools by name")
  local tools = {}
  for name, tool in pairs(options.tools or {}) do
    local is_tool = type(tool) == "table" and type(tool.run) == "function" and type(tool.description) == "string"
    insist(is_tool and type(name) == "string" and is_schema(tool.input), "a tool is name = { description, input, run }")
    tools[#tools + 1] = name
  end
  table.sort(tools)
  return { tools = tools, output = options.output and options.output.json_schema }
end

--- Notes a step for the result, for the model and for `on_step`.
---@param run Run
---@param kind string
---@param description string
---@param outcome { told: any, error: string?, replayed: boolean }
local function note(run, kind, description, outcome)
  local entry = {
    number = #run.log + 1,
    kind = kind,
    description = description,
    error = outcome.error,
    replayed = outcome.replayed,
  }
  local told = outcome.error and "FAILED: " .. outcome.error:gsub("\n  help: .*", ""):gsub("\n%s*", "; ")
    or outcome.told
  local most = (kind == "tool" or kind == "page_tool" or kind == "observe") and LONGEST_RESULT or nil
  run.log[entry.number] = entry
  run.history[#run.history + 1] = ("%d. %s"):format(entry.number, prompt.cut(description, 300))
    .. (told ~= nil and " -> " .. prompt.line(run, told, most) or "")
  if run.options.on_step then
    run.options.on_step(entry)
  end
end

--- Takes a step, and adds it to the route if it worked. Raises if the run cannot go on.
---@param run Run
---@param step RouteStep
---@param replayed boolean
---@return any err
---@return ActResult?
local function attempt(run, step, replayed)
  local ok, told, result = pcall(steps.take, run, step)
  step.choice = nil
  note(
    run,
    step.kind,
    steps.describe(step),
    { told = told, error = not ok and message_of(told) or nil, replayed = replayed }
  )
  local kind = not ok and type(told) == "table" and told.kind
  -- The answer to the user's own question is no, and that is the verdict.
  if FATAL[kind] or (step.is_asked and kind == "assertion") then
    error(told, 0)
  elseif ok and step.kind ~= "wait" and step.kind ~= "observe" then
    run.route[#run.route + 1] = step
  end
  return not ok and told or nil, result
end

--- Whether the page is, or soon comes to be, the one that a step depends on.
---@param run Run
---@param step RouteStep
---@return boolean
local function is_as_it_was(run, step)
  for _ = 1, 5 do
    local view = model.view({ variables = run.variables, picture = step.picture ~= nil })
    if (not step.is_bound or view.digest == step.saw) and view.picture_digest == step.picture then
      return true
    end
    sleep(150)
  end
  return false
end

--- Gives nothing if the whole route held, and otherwise why it broke.
---@param run Run
---@param route RouteStep[]
---@return any
local function replay(run, route)
  for _, step in ipairs(route) do
    local is_stale = (step.is_bound or step.picture) and not is_as_it_was(run, step)
    local err = not is_stale and attempt(run, step, true)
    if err then
      return err
    elseif is_stale or (step.gave ~= nil and json.encode(run.results[step.name]) ~= json.encode(step.gave)) then
      step.gave = not is_stale and run.results[step.name] or nil
      local why = ("the route's step %q depends on data that has changed"):format(steps.describe(step))
      return select(2, pcall(host.raise, "stale", why, { "only a model could choose again" }))
    end
  end
end

--- What is still missing for a pass. The goal's own checks are taken now if they have not been.
---@param run Run
---@return string?
local function lack(run)
  local held, last_check = {}, select(2, parts.goal.checks(run.goal)) or ""
  for _, step in ipairs(run.route) do
    held[step.is_asked and step.text or ""] = true
    held[last_check] = held[last_check] and not steps.acts(step)
  end
  for _, claim in ipairs(run.checks) do
    local err = not held[claim] and attempt(run, { kind = "verify", text = claim, is_asked = true }, false)
    if err then
      error(err, 0)
    end
  end
  for name, field in pairs(steps.wanted(run) or {}) do
    if run.values[name] == nil and not field.is_optional then
      return ("%s has not been extracted"):format(name)
    end
  end
  local is_to_read = run.options.output or parts.goal.asks(run.goal)
  for at = #run.route, 1, -1 do
    local step = run.route[at]
    if step.kind == "verify" or (step.kind == "extract" and is_to_read) then
      return nil
    elseif steps.acts(step) then
      break
    end
  end
  return ("no verify%s has shown it since the last action"):format(is_to_read and " or extract" or "")
end

--- A text that ends in a line break is typed, and then Enter is pressed. A click's cursor position is
--- irrelevant if the next step selects all.
---@param said any
---@return table[]
local function steps_in(said)
  local all = {}
  for _, one in ipairs(type(said) == "table" and said or {}) do
    if #all > 0 and type(one) == "table" and one["do"] == "press" and one.value == "ControlOrMeta+a" then
      all[#all].sets_cursor = nil
    end
    all[#all + 1] = type(one) == "table" and one or nil
    if type(one) == "table" and one["do"] == "type" and type(one.value) == "string" and one.value:find(".\n$") then
      one.value, all[#all + 1] = one.value:sub(1, -2), { ["do"] = "press", value = "Enter" }
    end
  end
  return all
end

--- Takes one step of the model's, and notes what it depends on. Gives whether the turn can go on.
---@param run Run
---@param turn Turn
---@param said table
---@param first integer Where the turn starts in the route.
---@return boolean
local function take_said(run, turn, said, first)
  local is_step, step = pcall(engines.step, run, turn, said)
  if not is_step then
    note(run, tostring(said["do"]), json.encode(said), { error = message_of(step), replayed = false })
    return false
  end
  step.saw = #run.route < first and turn.view.digest or nil
  local err, result = attempt(run, step, false)
  if step.input then
    step.gave = run.results[step.name]
  end
  local dependence = not err and run.route[first] and engines.dependence(run, step, said, result)
  for at = dependence == "all" and 1 or first, dependence and first or 0 do
    run.route[at].is_bound = run.route[at].saw and true
  end
  return not err and not ENDS_TURN[step.kind]
end

---@param run Run
---@param summary string
local function give_up(run, summary)
  host.raise("agent", summary, table.move(run.history, math.max(1, #run.history - 2), #run.history, 1, {}))
end

--- Asks the model for steps until it is done.
---@param run Run
local function plan(run)
  local left, seen = run.max_steps, {}
  while true do
    local answer, turn = prompt.ask(run, left)
    local view = turn.view
    local all, first = steps_in(answer.steps), #run.route + 1
    run.note = type(answer.note) == "string" and answer.note ~= "" and answer.note or run.note
    local same = #all == 0 and "" or view.digest .. (view.picture_digest or "") .. json.encode(all[1])
    seen[same] = (seen[same] or 0) + 1
    local is_waiting = #all > 0 and all[1]["do"] == "wait"
    if seen[same] == MOST_REPEATS and #all == 0 then
      host.raise(
        "model",
        "the model stopped without saying whether the goal is reached",
        { run.note ~= "" and run.note or nil }
      )
    elseif seen[same] == MOST_REPEATS and not is_waiting then
      give_up(run, "the agent is going round in circles")
    elseif #all == 0 or (seen[same] > 1 and not is_waiting) then
      run.history[#run.history + 1] = #all == 0 and "(You gave no step. Give one, or done, or fail.)"
        or "(You have tried the next step on this same page before. Try another way, or fail.)"
    end
    for _, said in ipairs(all) do
      if said["do"] == "fail" then
        give_up(run, "the agent gave up: " .. tostring(said.text or "it gave no reason"))
      end
      local missing = said["do"] == "done" and lack(run)
      if said["do"] == "done" and not missing then
        return
      elseif left == 0 then
        give_up(run, ("the goal was not reached in %d steps"):format(run.max_steps))
      end
      left = left - 1
      run.history[#run.history + 1] = missing and "(done was refused: " .. missing .. ".)" or nil
      if missing or not take_said(run, turn, said, first) then
        break
      end
    end
  end
end

--- A later step may follow from what a tool gave, unless that was only passed on under its name.
---@param run Run
local function note_results(run)
  for at, step in ipairs(run.route) do
    local is_passed_on, is_followed = false, false
    for later = at + 1, step.input and #run.route or 0 do
      is_followed = is_followed or steps.acts(run.route[later])
      is_passed_on = is_passed_on or steps.describe(run.route[later]):find("%" .. step.name .. "%", 1, true) ~= nil
    end
    if is_passed_on or not is_followed then
      step.gave = nil
    end
  end
end

---@param run Run
---@return string
local function summary_of(run)
  local lines = {}
  for _, step in ipairs(run.route) do
    lines[#lines + 1] = step.kind == "verify" and "confirmed: " .. step.text
      or step.kind == "extract" and "read: " .. step.name
      or nil
  end
  return table.concat(lines, "; ")
end

---@param objective { goal: string, today: string?, variables: table<string, string>, secrets: table<string, string>, route: RouteStep[]? }
---@param settled { engine: string, max_steps: integer, legend: string }
---@param options AgentOptions
---@return AgentResult result
---@return RouteStep[]? route Unless it is the one that was given.
function loop.pursue(objective, settled, options)
  ---@type Run
  local run = {
    goal = objective.goal,
    today = objective.today,
    variables = objective.variables,
    secrets = objective.secrets,
    engine = settled.engine,
    max_steps = settled.max_steps,
    legend = settled.legend,
    options = options,
    checks = (parts.goal.checks(objective.goal)),
    values = json.object({}),
    results = {},
    route = {},
    log = {},
    history = {},
    note = "",
  }
  local start = model.mask(host.active_page():url())
  local before = objective.route and json.encode(objective.route)
  host.set_replaying(true)
  local broke = objective.route and replay(run, objective.route)
  host.set_replaying(false)
  local replayed = before ~= nil and not broke and not lack(run)
  if broke and not model.describe({ model = options.model }) then
    error(broke, 0)
  elseif not replayed then
    plan(run)
    note_results(run)
  end
  local output = run.values
  if steps.has_one_value(run) then
    output = run.values.output
  end
  local result = {
    success = true,
    message = summary_of(run),
    output = output,
    steps = run.log,
    script = parts.script.write(run, start),
    replayed = replayed,
  }
  return result, not (replayed and json.encode(run.route) == before) and run.route or nil
end

return loop
