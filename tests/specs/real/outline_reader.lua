-- Reads an outline back into its controls and its text, knowing nothing but the printed format.

local json = require("json")

-- Where the JSON string, or list of strings, that starts at `at` ends.
local function json_end(text, at)
  local is_list, in_string = text:sub(at, at) == "[", false
  while at <= #text do
    local char = text:sub(at, at)
    if char == "\\" then
      at = at + 1
    elseif char == '"' then
      in_string = not in_string
      if not in_string and not is_list then
        return at
      end
    elseif char == "]" and not in_string then
      return at
    end
    at = at + 1
  end
end

-- The control whose `[` is at `at` and the position after it, or nil where the bracket is only text.
local function read_control(line, at)
  local role, position = line:match("^%[([%l-]+)()", at)
  local control = { role = role, name = "" }
  while position do
    local after = line:match("^ %w*e%d+%]()", position)
    if after then
      return control, after
    end
    local key, start = line:match('^ ([%w_]+)=()["[]', position)
    if not key then
      key, start = "name", line:match('^ ()"', position)
    end
    if start then
      local stop = json_end(line, start)
      local ok, value = pcall(json.decode, stop and line:sub(start, stop) or "")
      if not ok then
        return nil
      end
      control[key], position = value, stop + 1
    else
      position = line:match("^ [%w_=.-]+()", position)
    end
  end
end

-- Gives the controls, and the outline with each of them replaced by `render(control)`.
return function(outline, render)
  local controls, pieces = {}, {}
  for line in outline:gmatch("[^\n]+") do
    local copied = 1
    for at in line:gmatch("()%[") do
      if at >= copied and line:sub(at - 1, at - 1) ~= "\\" then
        local control, after = read_control(line, at)
        if control then
          table.insert(controls, control)
          table.insert(pieces, line:sub(copied, at - 1) .. (render and render(control) or ""))
          copied = after
        end
      end
    end
    table.insert(pieces, line:sub(copied) .. "\n")
  end
  return controls, table.concat(pieces)
end
