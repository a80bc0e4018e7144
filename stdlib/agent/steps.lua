-- The steps of a route, and how each is taken. A new step and a replayed one go the same way.

---@class AgentHost
---@field modules { model: model, json: json, url: url }
---@field active_page fun(): Page
---@field chooses fun(text: string): boolean Whether it picks by order or by comparing.
---@field raise fun(kind: ErrorKind, summary: string, notes: string[])
---@field check_schema fun(json_schema: table, value: any)
---@field set_replaying fun(is_on: boolean)

---@class AgentParts
---@field host AgentHost
---@field goal AgentGoal
---@field steps AgentSteps
---@field vision AgentVision
---@field engines AgentEngines
---@field prompt AgentPrompt
---@field script AgentScript

--- One step, as the cache keeps it.
---@class RouteStep
---@field kind string
---@field text? string The instruction, claim, URL or text to insert, with its placeholders.
---@field name? string Of a value or a tool.
---@field dialog? "accept"|"dismiss"
---@field evidence? string
---@field is_asked? boolean Whether the goal itself asks for this claim.
---@field input? table
---@field gave? any What a tool gave, if later steps may depend on that.
---@field method? string For the mouse.
---@field points? number[]
---@field picture? string The digest of the picture that the points are in.
---@field saw? string The digest of the page that it was planned on, for the first step of a turn.
---@field is_bound? boolean Whether it holds only for that page.
---@field choice? table The element that the model chose. It is not kept: the verbs' cache has it.

--- One call of `agent`.
---@class Run
---@field goal string
---@field today string? If the goal speaks of the time.
---@field engine string
---@field max_steps integer
---@field legend string
---@field options AgentOptions
---@field variables table<string, string> The user's, which the model is not shown.
---@field secrets table<string, string>
---@field values table<string, any> What has been read, by name.
---@field results table<string, any> What tools have given, by name.
---@field checks string[]
---@field route RouteStep[]
---@field log AgentStep[]
---@field history string[]
---@field note string

---@type AgentParts
local parts = ...
local host = parts.host
local model, url = host.modules.model, host.modules.url

---@class AgentSteps
local steps = {}

---@param value any
---@return boolean
function steps.is_text(value)
  return type(value) == "string" or type(value) == "number"
end

--- The user's variables, and those of the values and results that `text` names.
---@param run Run
---@param text? string
---@return table<string, string|number>
local function variables_for(run, text)
  local variables = {}
  for name in (text or ""):gmatch("%%([%a_][%w_]*)%%") do
    local value = run.values[name] or run.results[name]
    variables[name] = steps.is_text(value) and value or nil
  end
  for name, value in pairs(run.variables) do
    variables[name] = value
  end
  return variables
end

--- Puts values into what goes elsewhere than into a field, which no secret may.
---@param run Run
---@param value any
---@param escape? fun(text: string): string
---@return any
local function filled(run, value, escape)
  if type(value) == "table" then
    local copy = setmetatable({}, getmetatable(value))
    for key, part in pairs(value) do
      copy[key] = filled(run, part)
    end
    return copy
  elseif type(value) ~= "string" then
    return value
  end
  local variables, names = variables_for(run, value), {}
  for name in value:gmatch("%%([%a_][%w_]*)%%") do
    names[name] = variables[name] and tostring(variables[name])
    if run.secrets[name] then
      host.raise("permission", ("%%%s%% is a secret, which can only be typed into a field"):format(name), {})
    elseif names[name] and escape and value ~= ("%%%s%%"):format(name) then
      names[name] = escape(names[name])
    end
  end
  return (value:gsub("%%([%a_][%w_]*)%%", names))
end

---@param run Run
---@param step RouteStep
---@param own? table
---@return any
local function verb_options(run, step, own)
  local options = own or {}
  options.variables, options.timeout, options.cache =
    variables_for(run, step.text), run.options.timeout, run.options.cache
  options.model = run.options.execution_model or run.options.model
  return options
end

--- The names of the values that `output` needs, each with its schema and whether it may be left out.
---@param run Run
---@return table<string, { json_schema: table, is_optional: boolean? }>?
function steps.wanted(run)
  local whole = run.options.output and (run.options.output --[[@as table]]).json_schema
  if not whole or not whole.properties or whole["$defs"] then
    return whole and { output = { json_schema = whole } }
  end
  local fields = {}
  for name, json_schema in pairs(whole.properties) do
    fields[name] = { json_schema = json_schema, is_optional = true }
  end
  for _, name in ipairs(whole.required or {}) do
    (fields[name] or {}).is_optional = nil
  end
  return fields
end

---@param run Run
---@return boolean
function steps.has_one_value(run)
  local whole = run.options.output and (run.options.output --[[@as table]]).json_schema
  return whole ~= nil and (whole.properties == nil or whole["$defs"] ~= nil)
end

--- Each gives what the model is to be told of the step, and for `act` its result.
---@type table<string, fun(run: Run, step: RouteStep, page: Page): any, ActResult?>
local TAKE = {}

function TAKE.navigate(run, step, page)
  local response = page:navigate(filled(run, step.text, url.encode))
  return response and not response.ok and "HTTP " .. response.status or nil
end

function TAKE.back(_, _, page)
  page:go_back()
end

function TAKE.wait()
  sleep(1000)
end

function TAKE.act(run, step, page)
  local options = verb_options(run, step, { dialog = step.dialog, uploads = parts.goal.files(run.goal, run.variables) })
  local result = assert(step.choice and model.act(step.text, step.choice, options) or page:act(step.text, options))
  local told = { result.message }
  for _, dialog in ipairs(result.dialogs) do
    told[#told + 1] = ("the page said %q"):format(dialog.message)
  end
  told[#told + 1] = result.popup and "a new tab opened, which you are on now" or nil
  told[#told + 1] = result.download and "a file was downloaded" or nil
  return table.concat(told, "; "), result
end

function TAKE.observe(run, step, page)
  local found = {}
  for at, action in ipairs(page:observe(step.text, verb_options(run, step))) do
    found[at] = action.description
  end
  return #found > 0 and table.concat(found, "; ") or "nothing"
end

function TAKE.extract(run, step, page)
  local shape = (steps.wanted(run) or {})[step.name] --[[@as Schema?]]
  run.values[step.name] = page:extract(step.text, shape, verb_options(run, step))
  return run.values[step.name]
end

function TAKE.verify(run, step, page)
  local _, meta = page:verify(step.text, verb_options(run, step, { evidence = step.evidence, meta = true }))
  step.evidence = meta and meta.evidence
  return "it holds"
end

function TAKE.tool(run, step)
  run.results[step.name] = run.options.tools[step.name].run(filled(run, step.input))
  return run.results[step.name]
end

function TAKE.page_tool(run, step, page)
  for _, tool in ipairs(page:tools()) do
    if tool.name == step.name then
      run.results[step.name] = tool:invoke(filled(run, step.input))
      return run.results[step.name]
    end
  end
  host.raise("not_found", ("there is no tool %q"):format(step.name), {})
end

function TAKE.scroll(_, step, page)
  page.mouse:move(step.points[1], step.points[2])
  page.mouse:wheel(step.points[3], step.points[4])
  sleep(200)
end

function TAKE.insert(run, step, page)
  page.keyboard:type(filled(run, step.text))
end

function TAKE.mouse(_, step, page)
  for _, call in ipairs(steps.mouse_calls(step)) do
    page.mouse[call[1]](page.mouse, table.unpack(call, 2))
  end
end

--- The calls of `page.mouse` that a step comes to, each as a name and its arguments.
---@param step RouteStep
---@return any[][]
function steps.mouse_calls(step)
  local x, y, to_x, to_y = table.unpack(step.points)
  return ({
    click = { { "click", x, y } },
    double_click = { { "click", x, y, { click_count = 2 } } },
    triple_click = { { "click", x, y, { click_count = 3 } } },
    right_click = { { "click", x, y, { button = "right" } } },
    hover = { { "move", x, y } },
    drag = { { "move", x, y }, { "down" }, { "move", to_x, to_y, { steps = 10 } }, { "up" } },
  })[step.method]
end

---@param run Run
---@param step RouteStep
---@return any told
---@return ActResult?
function steps.take(run, step)
  return TAKE[step.kind](run, step, host.active_page())
end

--- Whether a step may change what the page shows, so that earlier evidence no longer counts.
---@param step RouteStep
---@return boolean
function steps.acts(step)
  return not ({ extract = true, verify = true, observe = true, wait = true, scroll = true, tool = true })[step.kind]
end

---@param step RouteStep
---@return string
function steps.describe(step)
  local detail = step.input and host.modules.json.encode(step.input) or step.points and table.concat(step.points, ", ")
  local words = {}
  for _, word in ipairs({ step.kind, step.method or false, step.name or false, step.text or detail or false }) do
    words[#words + 1] = word or nil
  end
  return table.concat(words, " ")
end

return steps
