---@meta
--- # Events

--- What a handler gets: `dialog` a `Dialog`, `console` a `ConsoleMessage`, `pageerror` a `PageError`, `request` and
--- `requestfailed` a `Request`, `response` a `Response`, `popup` a `Page`, `download` a `Download`, `filechooser` a
--- `FileChooser`, and `blocked` a `Blocked`.
---@alias Event "dialog"|"console"|"pageerror"|"request"|"response"|"requestfailed"|"popup"|"download"|"filechooser"|"blocked"

--- A dialog that is open. If its handler returns without an answer, it gets the usual one.
---@class Dialog
---@field type "alert"|"confirm"|"prompt"|"beforeunload"
---@field message string
---@field default_value string What a prompt's field holds.
local Dialog = {}

--- Presses OK.
---@param text? string|Secret For a prompt's field.
function Dialog:accept(text) end

--- Presses Cancel.
function Dialog:dismiss() end

---@class ConsoleMessage
---@field type string `log`, `warning`, `error` and so on.
---@field text string
---@field url string?
---@field line integer?

---@class PageError
---@field message string
---@field stack string

---@class Blocked
---@field url string Of a `connection`, often just the host and the port.
---@field host string
---@field resource_type string As a request's, or `connection` for a WebSocket, a preconnect or a service worker's request.

--- A file that a page downloads. One that a handler gets is thrown away unless `path` or `save_as` is called.
---@class Download
---@field url string
---@field suggested_filename string The page's name for it, made safe to use as a file's.
local Download = {}

--- Waits until it is whole, and gives its path. That is in the download folder, with a number if the name is taken.
---@param options? WaitOptions 10 minutes unless given.
---@return string
function Download:path(options) end

---@class SaveOptions
---@field timeout? number 10 minutes unless given.
---@field overwrite? boolean Replace a file that is there. Otherwise that raises `usage`.

--- Waits until it is whole, and moves it.
---@param path string
---@param options? SaveOptions
---@return string path
function Download:save_as(path, options) end

--- A page's request for files.
---@class FileChooser
local FileChooser = {}

--- Whether it takes several.
---@return boolean
function FileChooser:is_multiple() end

--- Answers it.
---@param paths string|string[]
---@param options? ActionOptions
function FileChooser:set_files(paths, options) end

--- A WebMCP tool. Its description and its output are the page's word.
---@class Tool
---@field name string
---@field description string
---@field input_schema table? A JSON Schema.
---@field annotations table?
local Tool = {}

--- Calls it and gives its output. Input that does not fit raises `schema`, and a tool that throws `javascript`.
--- One that runs out of time is cancelled.
---@param input? table
---@param options? ActionOptions 30 seconds unless given.
---@return any
function Tool:invoke(input, options) end

--- Calls it, and does not wait for its output.
---@param input? table
---@param options? WaitOptions
---@return Invocation
function Tool:start(input, options) end

--- A call of a tool that is under way.
---@class Invocation
local Invocation = {}

--- Waits for the output. After `cancel` it raises `stale`.
---@param options? WaitOptions 30 seconds unless given.
---@return any
function Invocation:result(options) end

--- Tells the page to stop.
function Invocation:cancel() end
