-- From points in a picture to steps. A point on a control becomes an `act` on that control, which is guarded as any
-- other is and can be replayed whatever the layout.

---@type AgentParts
local parts = ...
local model = parts.host.modules.model

--- What the model was shown in one turn, and what its steps have done since.
---@class Turn
---@field view PageView
---@field grid_size? integer If set, the model's coordinates run from 0 to this on both axes, instead of being pixels.
---@field field? PlacedControl The field that was clicked last.

---@class AgentVision
local vision = {}

--- Where in these a point is matters, or they take no click of their own.
local SURFACES = { img = true, scrollable = true, slider = true, progressbar = true, meter = true }
local CLICKS = { click = "click", double_click = "double-click", right_click = "right-click", hover = "hover over" }
local WAYS = { down = { 0, 500 }, up = { 0, -500 }, right = { 500, 0 }, left = { -500, 0 } }

---@param view PageView
---@return integer width
---@return integer height
local function read_screenshot_size(view)
  local width, height = string.unpack(">I4I4", view.picture, 17)
  return width, height
end

--- Gemini is trained to answer in coordinates that are normalized to 1000. Other models answer in pixels.
---@param model_name string
---@return integer?
function vision.get_grid_size(model_name)
  return model_name:find("gemini", 1, true) and 1000 or nil
end

--- Returns the screenshot's bottom right corner in the model's coordinates.
---@param turn Turn
---@return integer max_x
---@return integer max_y
local function get_max_coordinates(turn)
  local width, height = read_screenshot_size(turn.view)
  return turn.grid_size or width, turn.grid_size or height
end

--- Returns the sentence of the prompt that defines the coordinate system.
---@param turn Turn
---@return string
function vision.describe_coordinates(turn)
  local template = turn.grid_size
      and "Points are normalized: 0, 0 is the picture's top left, and %d, %d its bottom right."
    or "The picture is %d by %d."
  return template:format(get_max_coordinates(turn))
end

---@param turn Turn
---@param x any
---@param y any
---@return integer x
---@return integer y
local function point(turn, x, y)
  local max_x, max_y = get_max_coordinates(turn)
  if type(x) ~= "number" or type(y) ~= "number" or x < 0 or y < 0 or x > max_x or y > max_y then
    error(("the step needs a point inside the picture, which is %d by %d"):format(max_x, max_y), 0)
  end
  local width, height = read_screenshot_size(turn.view)
  local scale = turn.view.screenshot_scale
  return math.floor(x * width / max_x / scale), math.floor(y * height / max_y / scale)
end

--- The smallest control that has the point.
---@param turn Turn
---@param x number
---@param y number
---@return PlacedControl?
local function control_at(turn, x, y)
  local found, least = nil, math.huge
  for _, it in ipairs(turn.view.controls) do
    local area = (it.right - it.left) * (it.bottom - it.top)
    if x >= it.left and x <= it.right and y >= it.top and y <= it.bottom and area < least then
      found, least = it, area
    end
  end
  return found and not SURFACES[found.role] and found or nil
end

---@param control PlacedControl
---@return string
local function name_of(control)
  return control.name == "" and "the " .. control.role or ('the "%s" %s'):format(control.name, control.role)
end

--- The field that keys would go to.
---@param run Run
---@param turn Turn
---@return PlacedControl?
local function focused(run, turn)
  if not turn.field then
    for _, control in ipairs(model.view({ variables = run.variables, picture = true }).controls) do
      turn.field = control.focused and control or turn.field
    end
  end
  return turn.field
end

---@class FieldState
---@field is_focused boolean
---@field is_single_line boolean
---@field is_empty boolean
---@field is_fully_selected boolean Also true if the field is empty.

-- The document's selection is used because `selectionStart` is null for email and number inputs.
local READ_FIELD_STATE = [[(field) => {
  const text = field.value ?? field.innerText.trim();
  return {
    is_focused: field.matches(":focus-within"),
    is_single_line: field.localName === "input",
    is_empty: text === "",
    is_fully_selected: String(field.ownerDocument.getSelection()).length >= text.length,
  };
}]]

---@param field? PlacedControl
---@return FieldState? state Nil unless `field` is editable.
local function read_field_state(field)
  if field and field.editable then
    return parts.host.active_page():locator("ref=" .. field.ref):evaluate(READ_FIELD_STATE)
  end
end

--- Returns the step that types `text` at the cursor, or nil if that is equivalent to filling the focused field.
---@param run Run
---@param turn Turn
---@param text string
---@return RouteStep?
local function build_insert_step(run, turn, text)
  local state = read_field_state(turn.field)
  if state and not state.is_focused then
    turn.field = nil
  end
  if not turn.field then
    state = read_field_state(focused(run, turn))
  end
  if not state or state.is_fully_selected then
    return nil
  end
  -- Only `act` records which variables have been typed, so that later calls mask them.
  for name in pairs(run.variables) do
    if text:find("%" .. name .. "%", 1, true) then
      error(("%%%s%% cannot be added to existing text: select all of it, and type the whole value"):format(name), 0)
    end
  end
  return { kind = "insert", text = text }
end

---@param said table
---@param words string
---@param choice table
---@return RouteStep
local function act(said, words, choice)
  -- Words of the model's own are used only if they hold the value, which `act` insists on.
  local has_words = type(said.text) == "string" and said.text:find(choice.value or "%S", 1, choice.value ~= nil)
  said.is_wordless = not has_words
  return { kind = "act", text = has_words and said.text or words, choice = choice, dialog = said.dialog }
end

--- The step for what the model said, or nothing if it is none of this engine's.
---@param run Run
---@param turn Turn
---@param said table
---@return RouteStep?
function vision.step(run, turn, said)
  local kind = said["do"]
  if kind == "type" or kind == "select" then
    local insert_step = said.at_cursor and type(said.value) == "string" and build_insert_step(run, turn, said.value)
    if insert_step then
      return insert_step
    end
    local field = said.x and control_at(turn, point(turn, said.x, said.y)) or focused(run, turn)
    if not field or type(said.value) ~= "string" then
      error(kind .. " needs a value, and a field: give its point, or click it first", 0)
    end
    local method = (kind == "select" or not field.editable) and "select" or "fill"
    local words = (method == "fill" and 'enter "%s" into %s' or 'select "%s" in %s'):format(said.value, name_of(field))
    turn.field = field
    return act(said, words, { element = field.ref, method = method, value = said.value })
  elseif kind == "press" then
    turn.field = said.value == "ControlOrMeta+a" and turn.field or nil
    return act(said, "press " .. tostring(said.value), { element = "page", method = "press", value = said.value })
  elseif kind == "scroll" then
    local max_x, max_y = get_max_coordinates(turn)
    local x, y = point(turn, said.x or max_x // 2, said.y or max_y // 2)
    local way = WAYS[said.value or "down"] or error("scroll takes up, down, left or right", 0)
    return { kind = "scroll", points = { x, y, way[1], way[2] } }
  elseif CLICKS[kind] or kind == "drag" then
    local x, y = point(turn, said.x, said.y)
    local control = CLICKS[kind] and control_at(turn, x, y) or nil
    turn.field = control and (control.editable or control.role == "combobox") and control or nil
    local is_triple_click = said.click_count == 3
    local state = (said.sets_cursor or is_triple_click) and read_field_state(control)
    -- `act` clicks a control's centre, but in existing text the exact point determines the cursor or the selection.
    local needs_exact_point = state and not state.is_empty
    if control and state and needs_exact_point and is_triple_click and state.is_single_line then
      local choice = { element = control.ref, method = "press", value = "ControlOrMeta+a" }
      return act(said, "press ControlOrMeta+a in " .. name_of(control), choice)
    elseif control and not needs_exact_point then
      return act(said, CLICKS[kind] .. " " .. name_of(control), { element = control.ref, method = kind })
    end
    local now = model.view({ variables = run.variables, picture = true })
    if now.digest ~= turn.view.digest then
      error("the page has changed since the picture, so the point was not used", 0)
    end
    local points = { x, y }
    if kind == "drag" then
      points[3], points[4] = point(turn, said.to_x, said.to_y)
    end
    return {
      kind = "mouse",
      method = is_triple_click and "triple_click" or kind,
      points = points,
      picture = now.picture_digest,
    }
  end
end

return vision
