---@meta
--- # Globals

--- The script's tab. The browser starts at its first use.
---@type Page
page = nil

--- The cookie jar and tabs that `page` belongs to.
---@type Context
context = nil

--- The browser.
---@type Browser
browser = nil

--- The `--arg name=value` pairs, whose values are text, and the row of `--each`. An absent name is `nil`, but reading a
--- misspelling of a name that the script never reads raises an error.
---@type table<string, string>
args = nil

--- The same as `page:locator(selector)`.
---@param selector string
---@param options? FilterOptions
---@return Locator
function locator(selector, options) end

--- A regular expression in JavaScript's syntax, for finders and assertions.
---@param source string
---@param flags? string Any of `i`, `m`, `s` and `u`.
---@return Regex
function regex(source, flags) end

--- Writes one result row to standard output, as a line of JSON.
---@param record any
function emit(record) end

--- Pauses the script. Calls wait by themselves, so this is rarely needed.
---@param ms number
function sleep(ms) end

--- Opens the REPL at this line, with the script's variables, and goes on when that is left. Where there is no
--- terminal, and in tests, it only logs a warning.
function pause() end

--- A monotonic clock, in fractional milliseconds.
---@return number
function now() end

---@class SecretOptions
---@field domains? string[] Where it may be typed: `a.com` is that host, and `*.a.com` its subdomains.

--- The secret in an environment variable. It is accepted wherever text is, prints as `***`, and
--- joined with `..` stays a secret. With no `domains`, a locator may type it anywhere, and a verb only
--- on the host where a verb first typed it.
---@param name string
---@param options? SecretOptions
---@return Secret
function secret(name, options) end

---@alias Provider "local"|"cdp"|"browserbase"|"lambdatest"|"browserstack"|"selenium"

---@class Settings
---@field headed? boolean Show the browser's window.
---@field browser? string The browser to launch.
---@field browser_args? string[] More arguments for it.
---@field cdp? string The address of a running browser, to use in place of launching one.
---@field cdp_headers? string[] Headers for that connection, each as `Name: value`.
---@field provider? Provider Who supplies the browser.
---@field provider_options? table More for the provider's order, in its own terms.
---@field relay? "auto"|"on"|"off" Whether actions go through the relay: `auto` if the browser is far.
---@field profile? string A folder in which the browser keeps its cookies and storage from run to run.
---@field state? string A saved login: loaded if it is there, and saved after a pass.
---@field proxy? string|Secret|Proxy What the browser and `http` go through.
---@field device? string A phone or a tablet for the script's own context to play.
---@field ignore_https_errors? boolean Load pages whose certificate is wrong.
---@field downloads? string Where downloads go: `downloads` unless given.
---@field allow_domains? string[] The only hosts that may be reached.
---@field block_domains? string[] Hosts that may not.
---@field base_url? string What relative addresses are relative to.
---@field model? string `auto`, `none` or `PROVIDER/NAME`.
---@field model_url? string The provider's address.
---@field model_catalog? string A file of model ids, prices and context sizes.
---@field budget_usd? number The most to spend on models.
---@field budget_tokens? integer The most tokens to spend on models.
---@field cache? boolean Whether the verbs use their cache.
---@field cache_dir? string Where the cache is.
---@field frozen_cache? boolean Call no model, and write nothing to the cache.
---@field timeout? number Milliseconds that the rest of the run may take.

--- Sets what flags and `moonhand.toml` can set, and comes before both. A budget, `timeout`, the domains and
--- `frozen_cache` can only be tightened. The browser's settings must be set before its first use.
---@param settings Settings
function configure(settings) end

--- Calls `body` with the page that the verbs work on, and gives its value. Its clicks, fills, keys, waits, navigations
--- and assertions are queued, and go to a far browser in one trip. A call whose value is used, any other call, and the
--- start and the end of a `pcall` send the queue first. A step that fails raises with its own line, and no later one runs.
---@generic T
---@param body fun(page: Page): T?
---@return T
function experimental_batch(body) end

--- The run's totals: `<op>_<counter>` for op in `act`, `extract`, `observe`, `verify`, `agent` and
--- `total`, and counter in `calls` (to a model), `prompt_tokens`, `completion_tokens`, `reasoning_tokens`,
--- `cached_input_tokens`, `inference_time_ms` and `cost` (US dollars); and `cache_hits`, `cache_misses`,
--- `cache_heals`, `tokens_saved` and `cdp_commands`.
---@return table<string, number>
function metrics() end

---@class HistoryEntry
---@field id integer
---@field parent integer? The `id` of the `agent` that took it.
---@field replayed boolean Whether that took it from a route that it had found before.
---@field method string The call's name.
---@field subject string? The locator that it was called on.
---@field parameters any[]
---@field result any
---@field error string? Why it failed.
---@field timestamp string When it started, as ISO 8601 in UTC.
---@field end_time string
---@field token_usage Usage? For a verb.
---@field meta Meta? For a verb.

--- The latest 1,000 navigations, actions, assertions and verbs, oldest first, with secrets masked.
---@return HistoryEntry[]
function history() end

--- Declares a test, in a `*_test.lua` file. Each test gets a fresh context.
---@param name string
---@param body fun()
function test(name, body) end

--- Runs `setup` before each test of this file.
---@param setup fun()
function before_each(setup) end

--- Messages for people, on standard error. Values are joined as by `print`.
log = {}

--- Shown with `--verbose`.
---@param ... any
function log.debug(...) end

--- Progress.
---@param ... any
function log.info(...) end

--- Something that the user should look at.
---@param ... any
function log.warn(...) end

--- Something went wrong. The script goes on.
---@param ... any
function log.error(...) end

--- What `regex` gives.
---@class Regex
local Regex = {}

--- Whether the expression matches anywhere in `text`.
---@param text string
---@return boolean
function Regex:test(text) end

--- What `secret` gives.
---@class Secret
---@operator concat(any): Secret
local Secret = {}

--- The secret as plain text. It is still masked in what the run prints and keeps.
---@return string
function Secret:reveal() end

--- The current one-time code, for a secret that is a base32 seed or an `otpauth://` address.
---@return Secret
function Secret:totp() end

--- What `pcall` gives when a call fails. It also prints and concatenates.
---@class Error
---@field kind ErrorKind
---@field message string The cause, with what was awaited, what was in the way and the likely fix.
---@field file string? The script that made the call.
---@field line integer? The line of the call.

---@alias ErrorKind "not_found"|"timeout"|"ambiguous"|"rejected"|"stale"|"dialog"|"assertion"|"navigation"|"blocked"|"javascript"|"closed"|"model"|"schema"|"agent"|"budget"|"permission"|"limit"|"host"|"usage"|"syntax"|"script"

--- Text to match: a string or a regular expression.
---@alias Pattern string|Secret|Regex

---@class WaitOptions
---@field timeout? number Milliseconds to wait.
