---@meta time
--- # The time module

--- `require("time")`. The date and the time of day, in a sandbox too.
---@class time
local time = {}

--- Milliseconds since 1970.
---@return integer
function time.now() end

--- A time in UTC, as text.
---@param pattern string As for `strftime`, such as `%Y-%m-%d %H:%M`.
---@param milliseconds? integer Now unless given.
---@return string
function time.format(pattern, milliseconds) end

return time
