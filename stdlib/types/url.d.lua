---@meta url
--- # The url module

--- `require("url")`. Addresses are read as a browser reads them. What is made from a secret is a secret.
---@class url
local url = {}

---@class UrlParts
---@field scheme? string `https` by default.
---@field username? string
---@field password? string
---@field host? string
---@field port? integer `nil` for the scheme's usual one.
---@field path? string With its escapes.
---@field query? Fields Without escapes. A name that comes more than once has a list.
---@field fragment? string

--- The parts of a whole address.
---@param address string
---@return UrlParts
function url.parse(address) end

--- An address from its parts.
---@param parts UrlParts
---@return string
function url.build(parts) end

--- Where a link on the page at `base` leads.
---@param base string|Secret
---@param relative string|Secret
---@return string
function url.resolve(base, relative) end

--- The address with these parameters in place of any of the same names. An empty list removes one.
---@param address string|Secret
---@param query Fields
---@return string
function url.with_query(address, query) end

--- Escapes text for use as one segment of a path or one value in a query.
---@param text string|Secret
---@return string
function url.encode(text) end

--- Undoes `%XX` escapes. A `+` stays as it is.
---@param text string|Secret
---@return string
function url.decode(text) end

return url
