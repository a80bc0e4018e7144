-- Runs after the prelude in a sandbox. It takes away what reaches outside Lua, and guards the functions that could run
-- on where the host cannot stop them: the host gets a say between instructions and at calls, but not inside C.

---@class SandboxHost
---@field guard fun(original: function, check: function): function
---@field is_cheap fun(how: string, text: any, pattern: any, start: any, most: any, replacement: any): boolean
---@field has_metafield fun(list: table, name: string): boolean
---@field is_stopping fun(): boolean
---@field deny fun(what: string)
---@field exceed fun(what: string)

---@type SandboxHost
local host = ...

local has_metafield, is_cheap, tointeger = host.has_metafield, host.is_cheap, math.tointeger
local rawget, rawlen, select, type = rawget, rawlen, select, type

--- More items than fit in any sandbox's memory.
local MOST_ITEMS = 1 << 26
local MOST_INDIRECT_ITEMS = 100000

local loaded = package.loaded
for _, name in ipairs({ "io", "os", "debug", "package", "dofile", "loadfile", "warn" }) do
  rawset(_G, name, nil)
  loaded[name] = nil
end
rawset(string, "dump", nil)

--- Has `check` see the arguments first. Any values that it gives take their place.
---@param library table
---@param name string
---@param check function
local function guard(library, name, check)
  library[name] = host.guard(library[name], check)
end

---@param how string
---@param text any
---@param pattern any
---@param start any
---@param most any
---@param replacement any
local function check_search(how, text, pattern, start, most, replacement)
  if not is_cheap(how, text, pattern, start, most, replacement) then
    host.exceed("the pattern would take too many steps on this text")
  end
end

guard(string, "find", function(text, pattern, start, plain)
  check_search(plain and "plain" or "find", text, pattern, start, 1)
end)
guard(string, "match", function(text, pattern, start)
  check_search("match", text, pattern, start, 1)
end)
guard(string, "gmatch", function(text, pattern, start)
  check_search("gmatch", text, pattern, start, nil)
end)
guard(string, "gsub", function(text, pattern, replacement, most)
  check_search("gsub", text, pattern, 1, most, replacement)
end)

guard(string, "rep", function(text, times, separator)
  if text == "" and (separator or "") == "" and tointeger(times) then
    return "", 0
  end
end)

--- Each item of a table with `__index` may be looked for through 2,000 others.
---@param count number
---@param list any
local function check_count(count, list)
  local is_plain = type(list) == "table" and not (has_metafield(list, "__index") or has_metafield(list, "__newindex"))
  if count > (is_plain and MOST_ITEMS or MOST_INDIRECT_ITEMS) then
    host.exceed("the call would go through too many items")
  end
end

--- A table with a few well-placed keys has any length, and one with `__len` need not have the same twice.
---@param list any
---@param first any
---@param last any
local function check_range(list, first, last)
  if last == nil and type(list) == "table" and has_metafield(list, "__len") then
    host.deny("go through a table with __len in one call")
  end
  local length = (type(list) == "table" or type(list) == "string") and rawlen(list) or 0
  check_count((tointeger(last) or length) + 0.0 - (tointeger(first) or 1), list)
end

guard(table, "move", function(list, first, last, _, to)
  check_range(list, first, last or 0)
  check_range(to or list, first, last or 0)
end)
guard(table, "insert", function(list, ...)
  if select("#", ...) > 1 then
    check_range(list, (...))
  end
end)
guard(table, "remove", function(list, position)
  if position then
    check_range(list, position)
  end
end)
guard(table, "concat", function(list, _, first, last)
  check_range(list, first, last)
end)
guard(table, "unpack", check_range)

---@param left any
---@param right any
---@return boolean
local function ascending(left, right)
  return left < right
end

guard(table, "sort", function(list, order)
  return list, order == nil and ascending or order
end)

guard(_G, "setmetatable", function(_, metatable)
  if type(metatable) == "table" and rawget(metatable, "__gc") ~= nil then
    host.deny("use __gc, which nothing could stop")
  end
end)

-- Nothing could stop a handler that is called for a stop.
guard(_G, "xpcall", function(body, handler)
  if type(handler) == "function" then
    return body,
      function(raised)
        if host.is_stopping() then
          return raised
        end
        return handler(raised)
      end
  end
end)

-- A name that starts with `@` would pass for a file's in errors.
guard(_G, "load", function(chunk)
  return chunk, "=(load)", "t"
end)
