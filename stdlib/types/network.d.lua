---@meta
--- # Network

--- `fetch` and `xhr` each block both.
---@alias ResourceType "image"|"media"|"font"|"stylesheet"|"script"|"fetch"|"xhr"|"ping"

--- What a page asked for.
---@class Request
---@field url string
---@field method string
---@field headers table<string, string> Names are in lower case. Cookies are not among them.
---@field post_data string? The body, if it is text and was not sent as a file or a Blob.
---@field resource_type string `document`, `script`, `image`, `fetch`, `xhr` and so on. To a route, a `fetch` is an `xhr`.
---@field failure string? For `requestfailed`: why.

--- What a server answered.
---@class Response
---@field status integer
---@field ok boolean Whether the status is from 200 to 299.
---@field url string The address after redirects.
---@field headers table<string, string> Names are in lower case. `set-cookie` is not among them.
---@field request Request
local Response = {}

--- The body, once all of it has come. That of a navigation can be read until the next.
---@return string
function Response:text() end

--- The body, decoded as JSON.
---@return any
function Response:json() end

--- A request that waits. If its handler returns without deciding, it goes to the next, and at last to the network.
---@class Route
---@field request Request
local Route = {}

--- Makes it fail.
---@param reason? "failed"|"aborted"|"timedout"|"accessdenied"|"connectionrefused"|"connectionreset"|"namenotresolved"|"internetdisconnected"|"blockedbyclient"
function Route:abort(reason) end

---@class Fulfillment
---@field status? integer 200 unless given.
---@field headers? table<string, string>
---@field content_type? string Follows from `json` or `path` unless given.
---@field body? string Any bytes.
---@field json? any A body, as data.
---@field path? string A file that is the body.

--- Answers it. The page may read the answer whatever its origin.
---@param response? Fulfillment
function Route:fulfill(response) end

---@class ContinueOptions
---@field url? string The page is not told.
---@field method? string
---@field headers? table<string, string|Secret> These are added to the request's own, or take their place.
---@field post_data? string|Secret

--- Sends it to the network, past any other route. The domain policy still applies.
---@param changes? ContinueOptions
function Route:continue(changes) end

--- Passes it to the next route.
function Route:fallback() end
