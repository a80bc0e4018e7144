---@meta json
--- # The json module

--- `require("json")`. Null is `nil` in an object and `json.null` in a list. An integer that does not fit in 64 signed bits is decoded as a string of its digits.
---@class json
---@field null lightuserdata Null in a list.
local json = {}

---@class EncodeOptions
---@field pretty? boolean Indent the text.

--- A value as JSON. An empty table is a list unless it came from an object. Decoded objects keep
--- their key order; other keys are sorted. A table that mixes list items and names is an error.
--- If the value holds a secret, the text is given as a secret too.
---@param value any
---@param options? EncodeOptions
---@return string
function json.encode(value, options) end

--- JSON text as a value. Text that is not UTF-8 raises.
---@param text string
---@return any
function json.decode(text) end

--- Marks a table as an object, so that it is `{}` even when empty.
---@param fields? table
---@return table
function json.object(fields) end

return json
