---@meta http
--- # The http module

--- `require("http")`. Requests without the browser or its cookies, under the same domain policy and proxy.
---@class http
local http = {}

--- Names and their values. A list repeats the name.
---@alias Fields table<string, string|number|boolean|Secret|(string|number|boolean|Secret)[]>

---@class HttpOptions
---@field headers? Fields
---@field query? Fields Replaces the address's parameters of the same names.
---@field json? any A body, sent as JSON.
---@field form? Fields A body, sent as a form.
---@field body? string|Secret A body, sent byte for byte.
---@field timeout? number Milliseconds for the redirects and the whole body; 30,000 by default.
---@field max_redirects? integer 20 by default. With 0, a redirect is the response.

---@class HttpResponse
---@field status integer
---@field ok boolean Whether the status is from 200 to 299.
---@field url string The address after redirects.
---@field headers table<string, string> Names are in lower case. Each `set-cookie` has a line of its own.
---@field body string The bytes, decompressed.
---@field text fun(self: HttpResponse): string The body as UTF-8, read by its charset.
---@field json fun(self: HttpResponse): any The body, decoded as JSON.

--- Sends a GET request.
---@param url string|Secret
---@param options? HttpOptions
---@return HttpResponse
function http.get(url, options) end

--- Sends a POST request.
---@param url string|Secret
---@param options? HttpOptions
---@return HttpResponse
function http.post(url, options) end

--- Sends a request. An error status is a response; a failed connection raises `navigation`.
---@param method string
---@param url string|Secret Whole, or relative to the base address.
---@param options? HttpOptions
---@return HttpResponse
function http.request(method, url, options) end

return http
