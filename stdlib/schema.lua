-- Builds JSON Schemas for `extract`. Its public description is in types/schema.d.lua.

local json = require("moonhand.json")

---@class Built
---@field json_schema table
---@field is_optional boolean?
local Built = {}
Built.__index = Built

---@param json_schema table
---@param is_optional? boolean
---@return Built
local function build(json_schema, is_optional)
  return setmetatable({ json_schema = json_schema, is_optional = is_optional }, Built)
end

--- Raises at the caller of the function that was given `value`.
---@param value any
---@param what string
---@return Built
local function check(value, what)
  if getmetatable(value) ~= Built then
    local hint = type(value) == "function" and ": call it, as in schema.string()" or ", such as schema.string()"
    error(("%s must be a schema%s"):format(what, hint), 3)
  end
  return value
end

---@return Built
function Built:optional()
  return build(check(self, "what comes before :optional()").json_schema, true)
end

---@param text string
---@return Built
function Built:describe(text)
  local described = { description = text }
  for key, value in pairs(check(self, "what comes before :describe()").json_schema) do
    described[key] = described[key] or value
  end
  return build(described, self.is_optional)
end

local schema = {}

for name, json_schema in pairs({
  string = { type = "string" },
  number = { type = "number" },
  integer = { type = "integer" },
  money = { type = "number", format = "money" },
  boolean = { type = "boolean" },
  url = { type = "string", format = "uri" },
  date = { type = "string", format = "date" },
}) do
  schema[name] = function()
    return build(json_schema)
  end
end

---@param choices string[]
---@return Built
function schema.enum(choices)
  if type(choices) ~= "table" or #choices == 0 then
    error('schema.enum needs a list of choices, such as { "new", "used" }', 2)
  end
  return build({ enum = choices })
end

---@param item Built
---@return Built
function schema.array(item)
  local items = check(item, "the argument of schema.array").json_schema
  return build({ type = "array", items = item.is_optional and { anyOf = { items, { type = "null" } } } or items })
end

---@param fields table<string, Built>
---@return Built
function schema.object(fields)
  if type(fields) ~= "table" or next(fields) == nil or #fields > 0 then
    error("schema.object needs named fields, such as { title = schema.string() }", 2)
  end
  local properties, required = {}, {}
  for name, field in pairs(fields) do
    properties[name] = check(field, "the field " .. name).json_schema
    required[#required + 1] = not field.is_optional and name or nil
  end
  -- A steady order keeps the cache's key steady.
  table.sort(required)
  return build({ type = "object", properties = properties, required = required })
end

---@param json_schema table|string
---@return Built
function schema.json(json_schema)
  return build(type(json_schema) == "string" and json.decode(json_schema) or json_schema --[[@as table]])
end

return schema
