-- Runs in every new VM before the script. It mends the parts of Lua that do not know of calls that wait.

---@type { modules: table<string, table>, null: lightuserdata, pending: lightuserdata, find_module: function, note_effect: function }
local host = ...

local loaded, preload, searchpath = package.loaded, package.preload, package.searchpath
local create, resume, yield, close = coroutine.create, coroutine.resume, coroutine.yield, coroutine.close
local running, status, wait = coroutine.running, coroutine.status, sleep

host.modules.json.null = host.null

-- So that io.write and print come out in the order in which they were called.
io.stdout:setvbuf("no")

--- Raises a bad argument's error under the function's own name, at the line that called it.
---@param name string
---@param ok boolean
---@param ... any
---@return any ...
local function as_if_own(name, ok, ...)
  if not ok then
    error((tostring(...):gsub("to '%?'", ("to '%s'"):format(name))), 2)
  end
  return ...
end

-- A row that may have changed something outside the browser is not run again unasked.
for library, names in pairs({ [io] = { "open", "popen" }, [os] = { "execute", "remove", "rename" } }) do
  for _, name in ipairs(names) do
    local own = library[name]
    library[name] = function(...)
      if name ~= "open" or tostring((select(2, ...))):find("[a+]") then
        host.note_effect()
      end
      return as_if_own(name, pcall(own, ...))
    end
  end
end

--- How long a task waits for a module that another is loading, before it takes that for a circle.
local LONGEST_LOAD_MS = 60000

--- The task that is loading each module.
---@type table<string, thread>
local loading = {}

--- Lua's own `require` is in C, so a module could not wait for the browser while it loads.
---@param name string
---@return any
local function require_module(name)
  for _ = 1, LONGEST_LOAD_MS // 10 do
    if not loading[name] or loaded[name] or loading[name] == running() or status(loading[name]) == "normal" then
      break
    end
    wait(10)
  end
  if loaded[name] then
    return loaded[name]
  elseif type(name) ~= "string" then
    error("require needs the name of a module", 2)
  elseif loading[name] then
    error(("the module %q requires itself, directly or through others"):format(name), 2)
  end
  local load_module = preload[name] or host.find_module(name, package and (searchpath(name, package.path)))
  if type(load_module) ~= "function" then
    -- A built-in or host module has one instance, under its qualified name: `csv` is an alias of `moonhand.csv`.
    loaded[name] = load_module and require_module(load_module) or host.modules[name:match("%.(.*)")]
    return loaded[name]
  end
  loading[name] = running()
  local _ <close> = setmetatable({}, {
    __close = function()
      loading[name] = nil
    end,
  })
  loaded[name] = load_module(name) or loaded[name] or true
  return loaded[name]
end
rawset(_G, "require", require_module)

--- A call that waits yields a private marker, which must go on to the host and not to the script's `resume`.
---@param thread thread
---@param ok boolean
---@param ... any
---@return boolean ok
---@return any ...
local function pass_on_waits(thread, ok, ...)
  if ok and ... == host.pending then
    return pass_on_waits(thread, resume(thread, yield(...)))
  end
  return ok, ...
end

---@param thread thread
---@param ok boolean
---@param ... any
---@return any ...
local function values_or_raise(thread, ok, ...)
  if not ok then
    close(thread)
    error(..., 0)
  end
  return ...
end

rawset(coroutine, "resume", function(thread, ...)
  return pass_on_waits(thread, resume(thread, ...))
end)

rawset(coroutine, "wrap", function(body)
  local thread = create(body)
  return function(...)
    return values_or_raise(thread, pass_on_waits(thread, resume(thread, ...)))
  end
end)

rawset(
  _G,
  "schema",
  setmetatable({}, {
    __index = function(_, name)
      return require_module("moonhand.schema")[name]
    end,
    __pairs = function()
      return pairs(require_module("moonhand.schema"))
    end,
  })
)

---@param err Error
---@return string
local function error_text(err)
  return err.file and ("%s:%d: %s"):format(err.file, err.line, err.message) or err.message
end

---@param left any
---@param right any
---@return string
local function join(left, right)
  return tostring(left) .. tostring(right)
end

--- Lua's errors are mostly strings, so `err:find(...)` and the like work on its text.
---@param _ Error
---@param name string
---@return function?
local function string_method(_, name)
  local method = string[name]
  return method and function(err, ...)
    return method(tostring(err), ...)
  end
end

--- Makes the table that `pcall` gives for one of the host's errors.
---@param fields Error
---@param original userdata
---@return Error
return function(fields, original)
  return setmetatable(
    fields,
    { __tostring = error_text, __concat = join, __index = string_method, original = original }
  )
end
