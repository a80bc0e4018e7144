-- Runs last in every new VM. It has a batch's queue sent wherever Lua could catch the error of a step, so that only
-- the steps inside a `pcall` are caught by it.

---@type { is_batching: (fun(): boolean), send_batch: fun(), claim_batch: fun(), start_batch: function }
local host = ...

local is_batching, send_batch = host.is_batching, host.send_batch
local own_pcall, own_xpcall, own_resume = pcall, xpcall, coroutine.resume

local SENDING = setmetatable({}, {
  __close = function()
    send_batch()
  end,
})

---@param body function
---@param ... any
---@return any ...
local function then_send(body, ...)
  local _ <close> = SENDING
  return body(...)
end

rawset(_G, "pcall", function(body, ...)
  if not is_batching() then
    return own_pcall(body, ...)
  end
  send_batch()
  return own_pcall(then_send, body, ...)
end)

rawset(_G, "xpcall", function(body, handler, ...)
  if not is_batching() then
    return own_xpcall(body, handler, ...)
  end
  send_batch()
  return own_xpcall(then_send, handler, body, ...)
end)

rawset(coroutine, "resume", function(...)
  if is_batching() then
    send_batch()
  end
  return own_resume(...)
end)

local has_guarded_system = false

--- A file must not say that something is done while the step that does it is still queued.
local function guard_system()
  has_guarded_system = true
  local files = io and io.stdout and getmetatable(io.stdout).__index
  for library, names in pairs({
    [io or {}] = "write open lines read popen",
    [os or {}] = "execute remove rename",
    [files or {}] = "write",
  }) do
    for name in names:gmatch("%a+") do
      local own = library[name]
      library[name] = own
        and function(...)
          if is_batching() then
            send_batch()
          end
          return own(...)
        end
    end
  end
end

---@param body fun(page: Page): any
---@param page Page
---@return any
function host.start_batch(body, page)
  if not has_guarded_system then
    guard_system()
  end
  host.claim_batch()
  return (body(page))
end
