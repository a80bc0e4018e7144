---@meta base64
--- # The base64 module

--- `require("base64")`. It lets a picture or a file travel as text, in a result or a record.
---@class base64
local base64 = {}

--- Bytes as text.
---@param bytes string
---@return string
function base64.encode(bytes) end

--- The bytes again. White space is ignored.
---@param text string
---@return string
function base64.decode(text) end

return base64
