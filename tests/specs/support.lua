--- Helpers that the specs share.
local json = require("json")

local support = {}

--- Options for a call that is meant to run out of time.
support.SHORT = { timeout = 500 }

--- Options for a verb that must manage without a model.
support.NO_MODEL = { model = "none" }

--- Text as a value in a query.
---@param text string
---@return string
function support.escaped(text)
  return (text:gsub("%W", function(char)
    return ("%%%02X"):format(char:byte())
  end))
end

--- A file's bytes, or nil if it is not there.
---@param path string
---@return string?
function support.read(path)
  local file <close> = io.open(path, "rb")
  return file and file:read("a")
end

--- Waits until `condition` gives a true value, and gives that.
---@generic T
---@param condition fun(): T
---@return T
function support.soon(condition)
  for _ = 1, 500 do
    local value = condition()
    if value then
      return value
    end
    sleep(20)
  end
  error("the condition never came true", 2)
end

--- The address of a page with this markup. The page has a `log`, as `tests/pages/log.js` describes.
---@param html string
---@return string
function support.markup(html)
  return "/markup?html=" .. support.escaped('<script src="/log.js"></script>' .. html)
end

--- Opens a page with this markup.
---@param html string
function support.open(html)
  page:navigate(support.markup(html))
end

--- The `log` of the page, or of a frame in it.
---@param frame? Locator
---@return any[]
function support.seen(frame)
  if frame then
    return frame:locator("body"):evaluate("() => window.log")
  end
  return page:evaluate("window.log")
end

--- The request that the server got, once the page shows the answer of `/echo`.
---@param tab? Page
---@return { method: string, query: table<string, string>, headers: table<string, string>, body: string }
function support.echoed(tab)
  return json.decode((tab or page):locator("pre"):text_content())
end

--- Asserts that `text` has each of the fragments.
---@param text string
---@param ... string
function support.contains(text, ...)
  for _, fragment in ipairs({ ... }) do
    if not text:find(fragment, 1, true) then
      error(("expected %q in:\n%s"):format(fragment, text), 2)
    end
  end
end

--- Asserts that `text` has none of the fragments.
---@param text string
---@param ... string
function support.lacks(text, ...)
  for _, fragment in ipairs({ ... }) do
    if text:find(fragment, 1, true) then
      error(("did not expect %q in:\n%s"):format(fragment, text), 2)
    end
  end
end

--- Asserts that `call` raises an error of this kind, whose message has each of the fragments.
---@param kind string One kind, or several as in `"timeout|rejected"`.
---@param call fun()
---@param ... string
---@return Error
function support.fails(kind, call, ...)
  local ok, err = pcall(call)
  if ok then
    error(("expected a %s error, but the call succeeded"):format(kind), 2)
  end
  ---@cast err Error
  if not ("|" .. kind .. "|"):find("|" .. tostring(err.kind) .. "|", 1, true) then
    error(("expected a %s error, but got %s: %s"):format(kind, err.kind, err), 2)
  end
  for _, fragment in ipairs({ ... }) do
    if not err.message:find(fragment, 1, true) then
      error(("expected %q in the message:\n%s"):format(fragment, err.message), 2)
    end
  end
  return err
end

--- The refs, in order, of the outline's controls that start like `control`, such as `button "Save"`.
---@param outline string
---@param control string
---@return string[]
function support.refs(outline, control)
  local refs = {}
  for rest in outline:gmatch("%[" .. control:gsub("%p", "%%%0") .. "([^\n]-e%d+)%]") do
    refs[#refs + 1] = rest:match("%w+$")
  end
  return refs
end

--- A locator for the outline's one control that starts like `control`.
---@param outline string
---@param control string
---@return Locator
function support.by_ref(outline, control)
  local refs = support.refs(outline, control)
  if #refs ~= 1 then
    error(("expected one [%s], but found %d in:\n%s"):format(control, #refs, outline), 2)
  end
  return page:locator("ref=" .. refs[1])
end

return support
