---@meta parse
--- # The parse module

--- `require("parse")`. Values from text as pages write it. Text that has none, or could be read two ways, raises `schema`.
---@class parse
local parse = {}

---@class ParseOptions
---@field locale? string Such as `en-US` or `de`. It settles `1.234` and `01/02/2024`.

---@class Money
---@field amount number
---@field currency? string The ISO 4217 code, where the text makes it certain: `€` does and `$` does not.

--- The one number in the text, which may have words or a unit around it.
---@param text string
---@param options? ParseOptions
---@return number
function parse.number(text, options) end

--- The one amount of money in the text.
---@param text string
---@param options? ParseOptions
---@return Money
function parse.money(text, options) end

--- The one date in the text, as `YYYY-MM-DD`.
---@param text string
---@param options? ParseOptions
---@return string
function parse.date(text, options) end

return parse
