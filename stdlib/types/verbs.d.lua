---@meta
--- # The verbs

---@class VerbOptions: WaitOptions
---@field variables? table<string, string|number|Secret> Values for `%name%` in the instruction. They never reach the model or the cache.
---@field scope? Locator Look inside this element only.
---@field ignore? Locator[] Leave these elements out.
---@field model? string|CustomModel `PROVIDER/NAME`, `auto`, `none`, or a model of your own.
---@field cache? false|{ threshold: integer } Skip the cache, or serve an answer only once a model has given it this many times running.
---@field meta? boolean Give a second value that says how the answer was found.

---@class ActOptions: VerbOptions
---@field optional? boolean Give `nil` if the target is not there after 1.5 seconds.
---@field dialog? "accept"|"dismiss" The answer to a `confirm` or `prompt` that the step opens.
---@field uploads? string[] The only files that it may upload, for an instruction that you did not write.

---@class VerifyOptions: VerbOptions
---@field evidence? string One to four whole lines of the outline, less their refs and joined by spaces, that settle the claim. While the page has them, no model is needed.

---@class ExtractOptions: VerbOptions
---@field locale? string How to read numbers and dates, such as `de` or `en-GB`. The page's language unless given.

--- Takes one step, and waits for the navigation and the requests that it starts. The step is an instruction or
--- an action that `observe` gave. It raises unless the step happened.
---@param instruction string|Action
---@param options? ActOptions
---@return ActResult? result `nil` only with `optional`.
---@return Meta? meta
function act(instruction, options) end

--- The steps that an instruction asks about, not taken. With no instruction, one for each control.
---@param instruction? string
---@param options? VerbOptions
---@return Action[] actions
---@return Meta? meta
function observe(instruction, options) end

--- Data from the page. With no schema it is a string. With no instruction, it copies what the page labels with the
--- schema's own names. With neither, it is the outline.
---@param instruction? string
---@param shape? Schema
---@param options? ExtractOptions
---@return any data
---@return Meta? meta
---@overload fun(instruction: string, options: ExtractOptions): string, Meta?
---@overload fun(shape: Schema, options?: ExtractOptions): any, Meta?
function extract(instruction, shape, options) end

--- Raises `assertion`, with the evidence, unless the page bears the claim out. It needs a model, or `evidence`.
---@param claim string
---@param options? VerifyOptions
---@return nil
---@return Meta? meta
function verify(claim, options) end

---@alias Method "click"|"double_click"|"right_click"|"middle_click"|"hover"|"fill"|"type"|"press"|"check"|"uncheck"|"select"|"scroll_into_view"|"scroll_to"|"drag"|"upload"

--- One step. It survives a trip through JSON, and holds placeholders in place of variables' values.
---@class Action
---@field method Method
---@field selector? string Works in `locator()` while the element stays. `act` uses it only if there is no `target`.
---@field description? string
---@field arguments? string[] The text, key, option or path. For a `drag` with no `destination`, the selector to drop on.
---@field target? table The element's fingerprint.
---@field destination? table The fingerprint of where a drag ends.

---@class ActResult
---@field success true
---@field message string
---@field actions Action[]
---@field dialogs { type: string, message: string, accepted: boolean }[]
---@field popup Page? The tab that the step opened, which the verbs work on from now on.
---@field download Download? The file that the step downloaded, which is whole and in the download folder.

---@class Usage
---@field input_tokens integer
---@field output_tokens integer
---@field reasoning_tokens integer
---@field cached_input_tokens integer
---@field inference_time_ms integer
---@field cost number? US dollars, where the model's price is known.

---@class CacheReport
---@field status "HIT"|"MISS"|"DISABLED"
---@field miss_reason string? `no_entry`, `below_threshold`, `target_missing`, `target_ambiguous`, `page_changed`, `recipe_failed`, `damaged` or `newer_version`.
---@field healed boolean Whether the page had changed since the answer was kept.
---@field threshold integer
---@field count integer How many times running a model has given the answer.
---@field tokens_saved integer

--- How a verb found its answer.
---@class Meta
---@field source "cache"|"local"|"model"
---@field usage Usage
---@field cache CacheReport
---@field sources table<string, string>? For `extract`: where each value stood, by its path, such as `[2].total`.
---@field evidence string? For `verify`: the lines that settle the claim by themselves, if there are any.

---@class ModelRequest
---@field system string
---@field messages { role: "user"|"assistant", content: string, image: { media_type: string, data: string }? }[] The page comes first, then the request.
---@field schema table The JSON Schema of the answer.

--- A model written in Lua.
---@class CustomModel
---@field generate fun(request: ModelRequest): table|string, table? Gives the answer as a table or as JSON text, and may add its `Usage`.
---@field name? string What messages and the price table call it.
---@field prompt_limit? integer The most tokens that a prompt may have: 100,000 unless given.
