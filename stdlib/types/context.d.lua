---@meta
--- # Context

--- A cookie jar and its tabs.
---@class Context
---@field clipboard Clipboard
local Context = {}

--- Opens a tab.
---@return Page
function Context:new_page() end

--- The open tabs, oldest first, popups included.
---@return Page[]
function Context:pages() end

--- The tab that the verbs work on, if it is this context's, and else its newest.
---@return Page
function Context:active_page() end

--- Takes up the one tab at an address that a person or another tool opened. It is left open at the end.
---@param url Pattern The whole address, a glob or a regular expression.
---@param options? WaitOptions
---@return Page
function Context:attach(url, options) end

--- A cookie, as Playwright writes one. To add one, give `url` or `domain`.
---@class Cookie
---@field name string
---@field value string|Secret
---@field url? string
---@field domain? string With a dot in front, it is for the subdomains too.
---@field path? string
---@field expires? number Seconds since 1970, or -1 for one that ends with the browser.
---@field httpOnly? boolean
---@field secure? boolean
---@field sameSite? "Strict"|"Lax"|"None"
---@field partitionKey? string

--- The cookies that would go to any of these addresses, or with none given, all.
---@param urls? string|string[]
---@return Cookie[]
function Context:cookies(urls) end

--- Adds cookies. One that the browser does not keep raises `rejected`.
---@param cookies Cookie|Cookie[]
function Context:add_cookies(cookies) end

---@class CookieFilter
---@field name? string
---@field domain? string
---@field path? string

--- Removes the cookies that have all that is given, or every one.
---@param filter? CookieFilter
function Context:clear_cookies(filter) end

---@class StorageState
---@field cookies Cookie[]
---@field origins { origin: string, localStorage: { name: string, value: string }[] }[]

---@class StateFileOptions
---@field path? string Also write it to this file, which only the user can read.

--- The cookies, and the local storage of each origin that the context has loaded, in Playwright's format.
---@param options? StateFileOptions
---@return StorageState
function Context:storage_state(options) end

---@class HeaderOptions
---@field domains? string[] Only these hosts get them.

--- Adds headers to its pages' requests, in place of any set before. Unless `domains` is given, `Authorization`,
--- `X-Api-Key` and any header with a secret go only to the hosts that the script itself opens.
---@param headers table<string, string|Secret>
---@param options? HeaderOptions
function Context:set_extra_headers(headers, options) end

--- Runs JavaScript at the start of every later document, in every frame, before the page's own.
---@param script string|{ path: string }
function Context:add_init_script(script) end

--- Moves its pages to another place, and lets them ask where they are.
---@param place Geolocation
function Context:set_geolocation(place) end

---@class GrantOptions
---@field origin? string Every site unless given.

--- Allows what a page would have to ask for.
---@param permissions Permission|Permission[]
---@param options? GrantOptions
function Context:grant_permissions(permissions, options) end

--- `a.com` is that host, and `*.a.com` its subdomains. Block beats allow.
---@class DomainPolicy
---@field allow? string[] The only hosts that may be reached. An empty list allows none.
---@field block? string[]

--- Replaces the context's own policy, and cuts the connections that the new one forbids. The first must be set
--- before the context opens a page or has cookies; `{}` will do.
---@param policy DomainPolicy
function Context:set_domain_policy(policy) end

--- The context's own policy. That of the flags holds beside it.
---@return DomainPolicy?
function Context:domain_policy() end

--- Calls `handler` for each event of a kind, in any of its tabs. It runs while the script waits, and an error in it ends the run.
---@param event Event
---@param handler fun(subject: any)
function Context:on(event, handler) end

--- Removes a handler of an event, or with none given all of them. Gives whether there was any.
---@param event Event
---@param handler? function
---@return boolean
function Context:off(event, handler) end

--- Has `handler` decide each request whose address fits. These come after a page's own routes.
---@param url Pattern The whole address, a glob or a regular expression.
---@param handler fun(route: Route, request: Request)
function Context:route(url, handler) end

--- Removes the routes that were added with this pattern, or just this one. Gives whether there was any.
---@param url Pattern
---@param handler? function
---@return boolean
function Context:unroute(url, handler) end

--- Keeps these types of resource from loading, in place of any named before.
---@param types ResourceType|ResourceType[]
function Context:block_resources(types) end

--- Saves what an address answers with, fetched with the context's cookies. An HTTP error status raises `navigation`,
--- and so does a web page where `path` names another type of file.
---@param url string|Secret
---@param path string
---@param options? SaveOptions
---@return string path
function Context:download(url, path, options) end

--- Closes every tab that the context opened.
function Context:close() end

--- The system's clipboard when the browser has a window, and else the browser's own.
---@class Clipboard
local Clipboard = {}

--- Its text.
---@return string
function Clipboard:read_text() end

--- Replaces what it holds. A secret raises `permission`.
---@param text string
function Clipboard:write_text(text) end

--- Empties it.
function Clipboard:clear() end

--- Copies the selection of the context's active page.
function Clipboard:copy() end

--- Cuts the selection of the context's active page.
function Clipboard:cut() end

--- Pastes into whatever has the focus in the context's active page.
function Clipboard:paste() end
