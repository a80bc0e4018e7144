---@meta
--- # Browser

--- One running browser.
---@class Browser
local Browser = {}

---@class Viewport
---@field width integer
---@field height integer

---@class Geolocation
---@field latitude number
---@field longitude number
---@field accuracy? number In metres.

---@class Proxy
---@field server string `http://HOST:PORT`, `https://...` or `socks5://...`.
---@field username? string
---@field password? string|Secret
---@field bypass? string Hosts to reach directly, with commas between.

---@class HttpCredentials
---@field username string
---@field password string|Secret
---@field origin? string The one origin that gets it. Unless given, the hosts that the script itself opens do.

---@alias Permission "geolocation"|"notifications"|"camera"|"microphone"|"clipboard-read"|"clipboard-write"|"midi"|"storage-access"

---@class ContextOptions
---@field device? string `iPhone SE`, `iPhone 13`, `iPhone 15`, `iPhone 15 Pro Max`, `iPad Mini`, `iPad Pro 11`, `Pixel 7` or `Galaxy S24`. It sets the next five, unless they are given.
---@field viewport? Viewport 1280 by 720 unless given.
---@field device_scale_factor? number
---@field is_mobile? boolean Lay pages out as a phone does.
---@field has_touch? boolean Pages see a touch screen. Actions still use the mouse.
---@field user_agent? string
---@field locale? string Such as `de-DE`.
---@field timezone? string Such as `Europe/Berlin`.
---@field geolocation? Geolocation It grants the permission too.
---@field permissions? Permission[] What every site is allowed.
---@field color_scheme? "light"|"dark"
---@field reduced_motion? "reduce"|"no-preference"
---@field proxy? string|Secret|Proxy The run's unless given.
---@field http_credentials? HttpCredentials The answer to a server that asks for a login.
---@field ignore_https_errors? boolean Load pages whose certificate is wrong.
---@field storage_state? string|StorageState The login to start with, or its file.
---@field domain_policy? DomainPolicy

--- A context with cookies and storage of its own.
---@param options? ContextOptions
---@return Context
function Browser:new_context(options) end

--- The browser's name and version.
---@return string
function Browser:version() end

--- A DevTools address that Playwright and Puppeteer can attach to. Whoever has it can do anything in the browser.
---@return string
function Browser:endpoint() end

--- Sends a raw DevTools command to the browser and gives its reply.
---@param method string
---@param params? table
---@param options? WaitOptions
---@return table
function Browser:cdp(method, params, options) end

--- Ends a browser that Moonhand launched. On any other, closes what the script opened.
function Browser:close() end

---@class BrowserInfo
---@field provider Provider
---@field id string? The provider's name for the session.
---@field live_view string? Where to watch it. Whoever has this can use the browser.
---@field replay string? Where its recording will be.

--- Where the browser comes from.
---@return BrowserInfo
function Browser:info() end
