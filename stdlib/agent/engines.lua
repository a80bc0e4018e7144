-- From what the model says to a step that can be taken, and whether that step would hold on other data.

---@type AgentParts
local parts = ...
local host, goal = parts.host, parts.goal
local json, url = host.modules.json, host.modules.url

---@class AgentEngines
local engines = {}

---@param said table
---@param field string
---@return string
local function need(said, field)
  if type(said[field]) ~= "string" or not said[field]:find("%S") then
    error(("%s needs `%s`"):format(said["do"], field), 0)
  end
  return said[field]
end

--- Escapes such as `%C3%A9` look like placeholders, so the run's own names decide.
---@param run Run
---@param address string
---@return boolean
local function has_placeholder(run, address)
  for name in address:gmatch("%%([%a_][%w_]*)%f[%%]") do
    if not name:find("^%x%x$") or run.variables[name] or run.values[name] or run.results[name] then
      return true
    end
  end
  return false
end

--- A page could talk the model into opening a file, or into sending a variable's value to another site.
---@param run Run
---@param address string
---@return string
local function allowed_address(run, address)
  if address:find("^%%[%a_][%w_]*%%$") and run.variables[address:sub(2, -2)] then
    return address
  end
  local is_given = run.goal:find(address, 1, true) ~= nil
  if is_given and address:find("^%a[%w+.-]*://") then
    return address
  end
  local here = host.active_page():url()
  local is_bare_host = is_given and address:find("^[%w-]+%.[%w.-]*%a%a") and not address:find("^[%w-]+%.html?")
  local whole = is_bare_host and "https://" .. address
    or url.resolve(here:find("^%a+://") and here or "https://x.invalid/", address)
  local site = whole:match("^https?://[^/]+")
  if not site or site == "https://x.invalid" then
    error("goto takes a whole http or https address", 0)
  elseif has_placeholder(run, address) and not is_given and site ~= here:match("^https?://[^/]+") then
    error("a placeholder can only be in an address of this site, or in one that the goal gives", 0)
  end
  return whole
end

---@type table<string, fun(run: Run, said: table): RouteStep>
local SHARED = {}

SHARED["goto"] = function(run, said)
  return { kind = "navigate", text = allowed_address(run, need(said, "text")) }
end

function SHARED.back()
  return { kind = "back" }
end

function SHARED.wait()
  return { kind = "wait" }
end

function SHARED.observe(_, said)
  return { kind = "observe", text = need(said, "text") }
end

function SHARED.extract(run, said)
  local name, wanted = need(said, "name"), parts.steps.wanted(run)
  if wanted and not wanted[name] then
    error(("the output has no %q"):format(name), 0)
  elseif not wanted and (not name:find("^[%a_][%w_]*$") or run.variables[name]) then
    error("`name` must be one word, such as order_number, and no variable's", 0)
  end
  return { kind = "extract", name = name, text = need(said, "text") }
end

function SHARED.verify(run, said)
  for number, claim in ipairs(run.checks) do
    if said.check == number or (type(said.text) == "string" and said.text:lower() == claim:lower()) then
      return { kind = "verify", text = claim, is_asked = true }
    end
  end
  return { kind = "verify", text = need(said, "text") }
end

function SHARED.tool(run, said)
  local name = need(said, "name")
  local is_json, input = pcall(json.decode, said.text and said.text ~= "" and said.text or "{}")
  if not is_json or type(input) ~= "table" then
    error("a tool's input is a JSON object, in `text`", 0)
  end
  local own = (run.options.tools or {})[name]
  if own and own.input then
    host.check_schema((own.input --[[@as table]]).json_schema, input)
  end
  return { kind = own and "tool" or "page_tool", name = name, input = input }
end

--- Raises, in words for the model, if what it said is no step.
---@param run Run
---@param turn Turn
---@param said table
---@return RouteStep
function engines.step(run, turn, said)
  local kind = said["do"]
  if SHARED[kind] then
    return SHARED[kind](run, said)
  elseif run.engine == "vision" then
    return parts.vision.step(run, turn, said) or error(("there is no step for %s"):format(said.text or kind), 0)
  elseif kind ~= "act" then
    error(("there is no step %q"):format(tostring(kind)), 0)
  end
  local choice = run.engine == "tools"
      and { element = need(said, "element"), method = need(said, "method"), value = said.value }
    or nil
  return { kind = "act", text = need(said, "text"), choice = choice, dialog = said.dialog }
end

local PICKED_ROLES = { link = true, option = true, clickable = true, text = true, radio = true }
local FIXED_REGIONS = { navigation = true, banner = true, contentinfo = true }
local ENTERING = { fill = true, type = true, select = true }

--- Whether the step names a row or a link of today's data, where the goal describes one.
---@param run Run
---@param step RouteStep
---@param said table
---@param target table
---@return boolean
local function names_todays_data(run, step, said, target)
  local names = {}
  for at, anchor in ipairs(target.anchors or {}) do
    names[at] = anchor.text
  end
  if said.is_wordless and (target.position or not goal.gives(run.goal, names)) then
    return true
  end
  names[#names + 1] = #names == 0 and PICKED_ROLES[target.role] and not FIXED_REGIONS[target.region] and target.label
    or nil
  return host.chooses(run.goal) and not host.chooses(step.text) and not goal.gives(run.goal, names)
end

--- What a step that has worked depends on: nothing, the `page` that it was planned on, or `all` pages so far. The
--- model's word is taken when it says so, and checked when it does not.
---@param run Run
---@param step RouteStep
---@param said table
---@param result? ActResult
---@return "page"|"all"|nil
function engines.dependence(run, step, said, result)
  local action = result and result.actions[1]
  local value = action and ENTERING[action.method] and action.arguments[1]
  local is_own_value = value and (said.value or step.text:find(value, 1, true)) and not goal.gives(run.goal, value)
  local is_own_address = step.kind == "navigate" and not goal.gives(run.goal, said.text)
  local is_insert = step.kind == "insert"
  if said.from_data == true or is_own_value or not goal.gives(run.goal, is_insert and step.text or step.input) then
    return "all"
  elseif is_insert then
    -- It names no element, so only an unchanged page ensures the same field and the same surrounding text.
    return "page"
  elseif is_own_address or (action and action.target and names_todays_data(run, step, said, action.target)) then
    return "page"
  end
end

return engines
