-- Keeps a console's `local`s from one line to the next. They are real upvalues, shared with the functions that
-- earlier lines made, so that lines mean in a console what they would mean in one script.

--- The `debug` library, which scripts do not have.
---@type debuglib
local debug = ...

local pack, pairs = table.pack, pairs

--- Each variable, as a function whose one upvalue it is.
---@alias ConsoleScope table<string, function>

local console = {}

--- A line that ran to its end gives this, and then a function for each of its words that gives that word's value.
local KEEP = {}

---@param value any
---@return function
local function variable(value)
  return function()
    return value
  end
end

---@param scope ConsoleScope
---@param readers table<string, function>
---@param source string The line's. It could give other functions than its own, to get at their upvalues.
local function keep(scope, readers, source)
  for name, read in pairs(readers) do
    if debug.getinfo(read, "S").source ~= source then
      return
    end
    local upvalue = debug.getupvalue(read, 1)
    -- A constant has no upvalue, and a global has `_ENV`.
    scope[name] = upvalue == name and read or upvalue == nil and variable(read()) or scope[name]
  end
end

--- Gives a function that runs the line and gives its values, packed.
---@param scope ConsoleScope
---@param chunk fun(marker: table): function It declares the scope's names, and gives the line as a function.
---@return fun(): table
function console.bind(scope, chunk)
  local line = chunk(KEEP)
  for index = 1, debug.getinfo(line, "u").nups do
    local known = scope[debug.getupvalue(line, index)]
    if known then
      debug.upvaluejoin(line, index, known, 1)
    end
  end
  return function()
    local results = pack(line())
    if results[1] == KEEP then
      keep(scope, results[2], debug.getinfo(line, "S").source)
      return pack()
    elseif results[1] ~= nil then
      scope._ = variable(results[1])
    end
    return results
  end
end

--- Calls `visit` for each call under way in a user's file, outermost first.
---@param visit fun(level: integer, running: function) The level is as `visit` itself counts.
local function each_frame(visit)
  local top = 1
  while debug.getinfo(top + 1, "") do
    top = top + 1
  end
  for level = top, 1, -1 do
    local info = debug.getinfo(level, "Sf")
    if info.source:sub(1, 1) == "@" then
      visit(level + 1, info.func)
    end
  end
end

--- The variables of the calls under way, and a function that writes back what has been assigned to them since.
---@return ConsoleScope
---@return function
function console.capture()
  ---@type ConsoleScope, table<string, { read: function, value: any }>
  local scope, copies, depth = {}, {}, 0
  each_frame(function(level, running)
    depth = depth + 1
    for index = 1, debug.getinfo(running, "u").nups do
      local name = debug.getupvalue(running, index)
      if name ~= "_ENV" then
        scope[name] = variable()
        debug.upvaluejoin(scope[name], 1, running, index)
      end
    end
    for index = 1, 255 do
      local name, value = debug.getlocal(level, index)
      if name and name:sub(1, 1) ~= "(" then
        scope[name] = variable(value)
        copies[depth .. " " .. index] = { read = scope[name], value = value }
      end
    end
  end)
  return scope,
    function()
      depth = 0
      each_frame(function(level)
        depth = depth + 1
        for index = 1, 255 do
          local copy = copies[depth .. " " .. index]
          if copy and not rawequal(copy.read(), copy.value) then
            debug.setlocal(level, index, copy.read())
          end
        end
      end)
    end
end

return console
