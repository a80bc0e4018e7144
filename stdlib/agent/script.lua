-- A route as a script that a person can read and change.

---@type AgentParts
local parts = ...
local steps = parts.steps

---@class AgentScript
local script = {}

local KEYWORDS =
  " and break do else elseif end false for function goto if in local nil not or repeat return then true until while "
local PLACEHOLDER = "%%([%a_][%w_]*)%%"

---@param name any
---@return boolean
local function is_word(name)
  return type(name) == "string" and name:find("^[%a_][%w_]*$") ~= nil and not KEYWORDS:find(" " .. name .. " ", 1, true)
end

---@param text string
---@return string
local function quote(text)
  local mark = text:find('"') and not text:find("'") and "'" or '"'
  return mark
    .. text:gsub("[%c\\" .. mark .. "]", function(it)
      return it:find("%c") and ("\\%03d"):format(it:byte()) or "\\" .. it
    end)
    .. mark
end

---@param holder string
---@param name string
---@return string
local function field(holder, name)
  return is_word(name) and holder .. "." .. name or ("%s[%s]"):format(holder, quote(name))
end

--- A table from the code of its values.
---@param codes table<string, string?>
---@return string
local function table_of(codes)
  local fields = {}
  for name, code in pairs(codes) do
    fields[#fields + 1] = ("%s = %s"):format(is_word(name) and name or "[" .. quote(name) .. "]", code)
  end
  table.sort(fields)
  return #fields == 0 and "{}" or "{ " .. table.concat(fields, ", ") .. " }"
end

---@param value any
---@param text_as? fun(text: string): string
---@return string
local function literal(value, text_as)
  if type(value) == "string" then
    return (text_as or quote)(value)
  elseif type(value) ~= "table" then
    return type(value) == "userdata" and 'require("json").null' or tostring(value)
  end
  local codes = {}
  for key, part in pairs(value) do
    codes[key] = literal(part, text_as)
  end
  return #codes > 0 and "{ " .. table.concat(codes, ", ") .. " }" or table_of(codes)
end

---@class Writer
---@field run Run
---@field sources table<string, string> The code for each name that a placeholder can have so far.

--- Code that joins a text from its placeholders' values.
---@param writer Writer
---@param text string
---@param is_address? boolean
---@return string
local function joined(writer, text, is_address)
  local codes, done = {}, 1
  for start, name, after in text:gmatch("()" .. PLACEHOLDER .. "()") do
    local source = writer.sources[name]
    if source then
      codes[#codes + 1] = start > done and quote(text:sub(done, start - 1)) or nil
      codes[#codes + 1] = is_address and after - start < #text and ('require("url").encode(%s)'):format(source)
        or source
      done = after
    end
  end
  codes[#codes + 1] = (done <= #text or #codes == 0) and quote(text:sub(done)) or nil
  return table.concat(codes, " .. ")
end

---@param writer Writer
---@param step RouteStep
---@param own table<string, string?>
---@return string
local function options_of(writer, step, own)
  local has_read = false
  local variables = {}
  for name in step.text:gmatch(PLACEHOLDER) do
    variables[name] = writer.sources[name]
    has_read = has_read or (variables[name] and not writer.run.variables[name])
  end
  own.variables = has_read and table_of(variables) or next(writer.run.variables) and "variables" or nil
  return next(own) and ", " .. table_of(own) or ""
end

---@type table<string, fun(writer: Writer, step: RouteStep): string>
local WRITE = {}

function WRITE.navigate(writer, step)
  return ("%s:navigate(%s)"):format(step.name or "context:active_page()", joined(writer, step.text, true))
end

function WRITE.back()
  return "context:active_page():go_back()"
end

function WRITE.act(writer, step)
  return ("act(%s%s)"):format(
    quote(step.text),
    options_of(writer, step, { dialog = step.dialog and quote(step.dialog) })
  )
end

function WRITE.verify(writer, step)
  return ("verify(%s%s)"):format(
    quote(step.text),
    options_of(writer, step, { evidence = step.evidence and quote(step.evidence) })
  )
end

function WRITE.extract(writer, step)
  local wanted = (steps.wanted(writer.run) or {})[step.name]
  local shape = wanted and (", schema.json(%s)"):format(literal(wanted.json_schema)) or ""
  local call = ("extract(%s%s%s)"):format(quote(step.text), shape, options_of(writer, step, {}))
  writer.sources[step.name] = field("output", step.name)
  return ("%s = %s"):format(writer.sources[step.name], call)
end

---@param writer Writer
---@param step RouteStep
---@param callee string
---@return string
local function tool_call(writer, step, callee)
  local input = literal(step.input, function(text)
    return joined(writer, text)
  end)
  writer.sources[step.name] = field("results", step.name)
  local call = ("%s = %s(%s)"):format(writer.sources[step.name], callee, input)
  return step.gave == nil and call
    or ("%s\nexpect(%s):to_equal(%s)"):format(call, writer.sources[step.name], literal(step.gave))
end

function WRITE.tool(writer, step)
  return tool_call(writer, step, field("tools", step.name) .. ".run")
end

function WRITE.page_tool(writer, step)
  return tool_call(writer, step, ("page_tool(%s):invoke"):format(quote(step.name)))
end

function WRITE.scroll(_, step)
  return ("context:active_page().mouse:move(%d, %d)\ncontext:active_page().mouse:wheel(%d, %d)\nsleep(200)"):format(
    table.unpack(step.points)
  )
end

function WRITE.insert(writer, step)
  return ("context:active_page().keyboard:type(%s)"):format(joined(writer, step.text))
end

function WRITE.mouse(writer, step)
  local view = table_of({ picture = "true", variables = next(writer.run.variables) and "variables" })
  local lines = {
    "-- These points were chosen in a picture, so the page must look as it did.",
    ('assert(require("model").view(%s).picture_digest == %s, "the page looks different")'):format(
      view,
      quote(step.picture)
    ),
  }
  for _, call in ipairs(steps.mouse_calls(step)) do
    local arguments = {}
    for at = 2, #call do
      arguments[at - 1] = literal(call[at])
    end
    lines[#lines + 1] = ("context:active_page().mouse:%s(%s)"):format(call[1], table.concat(arguments, ", "))
  end
  return table.concat(lines, "\n")
end

local PAGE_TOOL = [[
local function page_tool(name)
  for _, tool in ipairs(context:active_page():tools()) do
    if tool.name == name then
      return tool
    end
  end
  error("the page has no tool " .. name, 2)
end]]

local BOUND = [[
-- What follows was chosen from this page's data, so the page must be as it was. Reword it, and this line can go.
assert(require("model").view().digest == %s, "the page's data has changed")]]

---@param run Run
---@param start string The address that it began at, with its placeholders.
---@return string
function script.write(run, start)
  ---@type Writer
  local writer, has, variables = { run = run, sources = {} }, {}, {}
  for name in pairs(run.variables) do
    writer.sources[name] = field("variables", name)
    variables[#variables + 1] = ("  %s = %s,\n"):format(
      is_word(name) and name or "[" .. quote(name) .. "]",
      run.secrets[name] and ("secret(%s)"):format(quote(run.secrets[name]))
        or ("assert(%s, %s)"):format(field("args", name), quote("give --arg " .. name .. "=..."))
    )
  end
  table.sort(variables)
  local body = {
    start:find("^about:") == nil and WRITE.navigate(writer, { kind = "navigate", name = "page", text = start }) or nil,
  }
  for _, step in ipairs(run.route) do
    has[step.kind] = true
    body[#body + 1] = step.is_bound and BOUND:format(quote(step.saw)) or nil
    body[#body + 1] = WRITE[step.kind](writer, step)
  end
  local blocks = { "-- " .. run.goal:gsub("%c+", " ") }
  for _, block in ipairs({
    #variables > 0 and "local variables = {\n" .. table.concat(variables) .. "}",
    has.tool == true and "-- Call this chunk with the tools that the agent had.\nlocal tools = ...",
    has.page_tool == true and PAGE_TOOL,
    (has.tool or has.page_tool) == true and "local results = {}",
    has.extract == true and "local output = {}",
    table.concat(body, "\n"),
    has.extract == true and (steps.has_one_value(run) and "return output.output" or "return output"),
  }) do
    blocks[#blocks + 1] = block or nil
  end
  return table.concat(blocks, "\n\n") .. "\n"
end

return script
