---@meta
--- # Schemas

--- The shape of the data that `extract` is to give.
schema = {}

--- Text, as the page shows it.
---@return Schema
function schema.string() end

--- A number, read by the locale.
---@return Schema
function schema.number() end

--- A whole number, read by the locale.
---@return Schema
function schema.integer() end

--- An amount of money, as a number without its currency.
---@return Schema
function schema.money() end

--- True or false.
---@return Schema
function schema.boolean() end

--- The absolute address of a link or picture.
---@return Schema
function schema.url() end

--- A date, as `YYYY-MM-DD`.
---@return Schema
function schema.date() end

--- One of some choices.
---@param choices string[]
---@return Schema
function schema.enum(choices) end

--- A list.
---@param item Schema
---@return Schema
function schema.array(item) end

--- Named fields. Each must be there unless it is optional.
---@param fields table<string, Schema>
---@return Schema
function schema.object(fields) end

--- Any JSON Schema, as a table or as text. The formats `uri`, `date` and `money` are read as above.
---@param json_schema table|string
---@return Schema
function schema.json(json_schema) end

--- What the `schema` functions give.
---@class Schema
local Schema = {}

--- The same, but `nil` where the page does not have it.
---@return Schema
function Schema:optional() end

--- The same, with a note for the model.
---@param text string
---@return Schema
function Schema:describe(text) end
