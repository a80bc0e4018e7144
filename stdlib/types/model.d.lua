---@meta model
--- # The model module

--- `require("model")`: what the verbs and the agent are made of, for a loop of your own.
---@class model
local model = {}

---@class ModelOptions
---@field model? string|CustomModel The one in the settings unless given.

---@class GenerateOptions: ModelOptions
---@field system? string
---@field messages { role: "user"|"assistant", content: string }[]
---@field schema Schema|table An object's. An answer that does not fit gets one repair, and then raises `schema`.
---@field image? string A PNG or a JPEG, which goes with the first message.
---@field screen? boolean Offer the provider's computer-use tool for the image. Its calls come back, unchecked, as the `steps` of the vision engine.
---@field meta? boolean Give a second value, with what the call consumed.

--- Asks a model, within the budget and with secrets masked. It counts as `agent` in `metrics()`.
---@param options GenerateOptions
---@return table answer
---@return Meta? meta
function model.generate(options) end

--- The model that would be asked, or `nil` if there is none.
---@param options? ModelOptions
---@return { name: string, prompt_limit: integer }?
function model.describe(options) end

---@class MaskOptions
---@field variables? table<string, string|number|Secret>

--- The text with each secret as `***`, and each variable's value as `%name%`.
---@param text string
---@param options? MaskOptions
---@return string
function model.mask(text, options) end

---@class ViewOptions: MaskOptions
---@field timeout? number
---@field scope? Locator
---@field ignore? Locator[]
---@field max_tokens? integer A longer outline is narrowed to the lines that share words with `about`.
---@field about? string
---@field picture? boolean Also give a picture, and where the controls are in it.
---@field fit_screenshot? boolean Scale the screenshot down to at most 1,568 pixels a side and 1.1 megapixels, so that the provider does not resize it.

---@class PlacedControl
---@field ref string
---@field role string
---@field name string
---@field editable boolean
---@field focused boolean
---@field left number In the page's own pixels, from the viewport's corner.
---@field top number
---@field right number
---@field bottom number

---@class PageView
---@field heading string The address and the title.
---@field outline string
---@field digest string It is the same for the same address and content.
---@field picture string? A PNG, in which secrets and variables of three characters or more are covered.
---@field picture_digest string?
---@field screenshot_scale number? With `fit_screenshot`, the screenshot's pixels per CSS pixel.
---@field controls PlacedControl[]?

--- The page that the verbs work on, as a model is shown it: with secrets and variables masked.
---@param options? ViewOptions
---@return PageView
function model.view(options) end

--- Takes a step that a model has chosen from the last view, if its element is still what it was then. The cache
--- keeps it as what `act(instruction)` means.
---@param instruction string
---@param choice { element: string, method: Method, value: string? } The element is a ref, `text=...` or `page`.
---@param options? ActOptions
---@return ActResult
---@return Meta? meta
function model.act(instruction, choice, options) end

return model
