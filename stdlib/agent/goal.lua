-- What can be read from a goal with no model: the checks that it asks for, and the values that it gives.

---@class AgentGoal
local goal = {}

---@param words string
---@return table<string, boolean>
local function set_of(words)
  local set = {}
  for word in words:gmatch("%a+") do
    set[word] = true
  end
  return set
end

local ASKING = { "confirm", "check", "verify", "assert", "ensure", "make sure" }

--- With no "that", one of these tells a claim from an order such as "confirm the booking".
local STATING = set_of("is are was were has have shows show says contains equals reads displays appears exists matches")
local NO_CLAIM = set_of("to if whether what which who how that where when")

--- After "and", a comma or a full stop, one of these starts another step and so ends a claim.
local ORDERS =
  set_of([[then finally also next afterwards add assert check choose click close confirm download ensure enter
  extract fill find get give go log make open place press read remove report return save search select show sign store
  submit tell type verify]])

local READING =
  set_of("what which who when where how read give tell find get extract report return say list store name")

--- The text with what is in double quotes blanked out, so that no clause ends inside them.
---@param text string
---@return string
local function unquoted(text)
  return (text:lower():gsub('%b""', function(quoted)
    return ("_"):rep(#quoted)
  end))
end

--- A claim goes on until another step plainly starts, so that "Mr. Jones" is never checked as "Mr".
---@param text string
---@param from integer
---@return integer
local function end_of_claim(text, from)
  local plain = unquoted(text)
  local last = (plain:find("\n", from) or #plain + 1) - 1
  for number, joint in ipairs({ "()[.;!?]%s+()(%a+)", "(),%s+()(%a+)", "(),?%s+and%s+()(%a+)", "()%s+()(then)%f[%A]" }) do
    for at, start, word in plain:gmatch(joint, from) do
      -- Inside a sentence, a word with a capital is a name.
      if ORDERS[word] and (number == 1 or text:find("^%l", tonumber(start))) then
        last = math.min(last, at - 1)
      end
    end
  end
  return last
end

---@param clause string
---@return boolean
local function states(clause)
  for word in unquoted(clause):gmatch("%a+") do
    if STATING[word] or NO_CLAIM[word] then
      return STATING[word] == true
    end
  end
  return false
end

--- The claims after "confirm that" and the like, in the user's own words and order.
---@param text string
---@return string[] claims
---@return string? last The one that the goal ends with.
function goal.checks(text)
  local plain, found = unquoted(text), {}
  for _, opening in ipairs(ASKING) do
    for after in plain:gmatch("%f[%a]" .. opening .. "%s+()") do
      local _, past = plain:find("^that%s+", tonumber(after))
      local from = past and past + 1 or math.floor(tonumber(after) or 1)
      local last = end_of_claim(text, from)
      local claim = text:sub(from, last):gsub("[%s.;!]+$", "")
      if claim ~= "" and (past or states(claim)) then
        found[#found + 1] = { from = from, claim = claim, is_last = not text:find("%w", last + 1) }
      end
    end
  end
  table.sort(found, function(a, b)
    return a.from < b.from
  end)
  local claims, last = {}, nil
  for at, check in ipairs(found) do
    claims[at], last = check.claim, check.is_last and check.claim or nil
  end
  return claims, last
end

--- Whether it asks for something to be read, so that having read it can be the evidence.
---@param text string
---@return boolean
function goal.asks(text)
  for word in unquoted(text):gmatch("%a+") do
    if READING[word] then
      return true
    end
  end
  return text:find("?", 1, true) ~= nil
end

--- Whether all of a value but its placeholders stands in the goal, so that it did not come from a page.
---@param text string
---@param value any
---@return boolean
function goal.gives(text, value)
  if type(value) == "table" then
    for _, part in pairs(value) do
      if not goal.gives(text, part) then
        return false
      end
    end
    return true
  elseif type(value) ~= "string" and type(value) ~= "number" then
    return true
  end
  ---@param words string
  local function spaced(words)
    return " " .. words:lower():gsub("[%s%p]+", " "):match("^ ?(.-) ?$") .. " "
  end
  local rest = spaced((tostring(value):gsub("%%[%a_][%w_]*%%", " ")))
  return rest == "  " or spaced(text):find(rest, 1, true) ~= nil
end

--- What may be the names of files, in a goal and its variables. No others are uploaded.
---@param text string
---@param variables table<string, string>
---@return string[]
function goal.files(text, variables)
  local files = {}
  ---@param name string
  local function add(name)
    files[#files + 1] = name:find("[./\\]") and name or nil
  end
  for _, pattern in ipairs({ '"([^"]+)"', "'([^']+)'", "%S+" }) do
    for name in text:gmatch(pattern) do
      add((name:gsub("[.,;]$", "")))
    end
  end
  for _, value in pairs(variables) do
    add(value)
  end
  return files
end

return goal
