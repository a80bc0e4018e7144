---@meta
--- # Locators

--- The ways to find elements, from a page or inside a locator. Text matches as a substring,
--- ignoring case and runs of white space; `exact = true` or a `regex` narrows that.
---@class Finders
local Finders = {}

---@class TextOptions
---@field exact? boolean Match the whole text, with its case.

---@class RoleOptions: TextOptions
---@field name? Pattern The accessible name.
---@field checked? boolean
---@field disabled? boolean
---@field expanded? boolean
---@field pressed? boolean
---@field selected? boolean
---@field level? integer A heading's level.
---@field include_hidden? boolean Also match what is hidden from assistive technology.

---@class FilterOptions
---@field has_text? Pattern
---@field has_not_text? Pattern
---@field has? Locator Keep elements that have a match of this inside.
---@field has_not? Locator
---@field visible? boolean

--- By selector: CSS, `xpath=` (or a leading `/`), `text=` (quote the text for an exact match), or
--- `ref=e12` from the outline. `a >> b` looks for `b` inside `a`. Shadow roots are searched,
--- and looking inside an `<iframe>` enters its document.
---@param selector string
---@param options? FilterOptions
---@return Locator
function Finders:locator(selector, options) end

--- By ARIA role.
---@param role string
---@param options? RoleOptions
---@return Locator
function Finders:get_by_role(role, options) end

--- The smallest elements that hold the text.
---@param text Pattern
---@param options? TextOptions
---@return Locator
function Finders:get_by_text(text, options) end

--- By `<label>`, `aria-labelledby` or `aria-label`.
---@param text Pattern
---@param options? TextOptions
---@return Locator
function Finders:get_by_label(text, options) end

--- By `placeholder`.
---@param text Pattern
---@param options? TextOptions
---@return Locator
function Finders:get_by_placeholder(text, options) end

--- By `alt`.
---@param text Pattern
---@param options? TextOptions
---@return Locator
function Finders:get_by_alt_text(text, options) end

--- By `title`.
---@param text Pattern
---@param options? TextOptions
---@return Locator
function Finders:get_by_title(text, options) end

--- By the whole value of `data-testid`.
---@param id Pattern
---@return Locator
function Finders:get_by_test_id(id) end

--- A description of elements, looked up afresh by every call. It has every method of `Finders`.
--- A call that needs one element raises `ambiguous` when several match.
---@class Locator: Finders
local Locator = {}

--- Keeps the matches that pass every condition.
---@param options FilterOptions
---@return Locator
function Locator:filter(options) end

--- The matches of either locator, in page order.
---@param other Locator
---@return Locator
function Locator:or_(other) end

--- The first match.
---@return Locator
function Locator:first() end

--- The last match.
---@return Locator
function Locator:last() end

--- One match, counting from 1; -1 is the last.
---@param index integer
---@return Locator
function Locator:nth(index) end

--- A locator for each match there is now.
---@param options? WaitOptions
---@return Locator[]
function Locator:all(options) end

--- How many elements match now.
---@param options? WaitOptions
---@return integer
function Locator:count(options) end

---@alias MouseButton "left"|"right"|"middle"
---@alias Modifier "Alt"|"Control"|"ControlOrMeta"|"Meta"|"Shift"

---@class Point
---@field x number
---@field y number

---@class ActionOptions: WaitOptions
---@field dialog? "accept"|"dismiss" The answer to a `confirm` or `prompt` that the action opens. Without it the dialog is dismissed and the action raises `dialog`.

---@class ClickOptions: ActionOptions
---@field button? MouseButton
---@field click_count? integer
---@field modifiers? Modifier[] Keys to hold.
---@field position? Point Where to aim, from the element's top left corner.
---@field force? boolean Press at the element's place even if it is covered or disabled.

---@class KeyOptions: ActionOptions
---@field delay? number Milliseconds between keys.

--- Clicks, once the element is visible, enabled, still and uncovered. If the click starts a
--- navigation, waits until the new page is there.
---@param options? ClickOptions
function Locator:click(options) end

--- Double-clicks.
---@param options? ClickOptions
function Locator:dblclick(options) end

--- Moves the mouse onto the element.
---@param options? ClickOptions
function Locator:hover(options) end

--- Replaces a field's text and gives the value that the field then holds, which a mask may have
--- reformatted. Raises `rejected` if the field refuses or cuts the text, or is no field. A
--- read-only or disabled field is waited for. A widget that builds its value from key events alone
--- looks filled when it is not: use `type` there.
---@param text string|Secret
---@param options? ActionOptions
---@return string
function Locator:fill(text, options) end

--- Empties a field.
---@param options? ActionOptions
function Locator:clear(options) end

--- Focuses the element and types key by key, after the text that is there. The page may move the
--- focus on in answer to a key, as one-time-code boxes do.
---@param text string|Secret
---@param options? KeyOptions
function Locator:type(text, options) end

--- Focuses the element and presses a key or a chord, such as `Enter` or `Control+A`.
---@param key string
---@param options? KeyOptions
function Locator:press(key, options) end

--- Makes sure that a checkbox, radio or switch is checked. Raises `rejected` if it stays unchecked.
---@param options? ClickOptions
function Locator:check(options) end

--- Makes sure that a checkbox or switch is not checked.
---@param options? ClickOptions
function Locator:uncheck(options) end

--- An option's label or value, or a table that says which. `index` counts from 1.
---@alias Choice string|{ label: string?, value: string?, index: integer? }

--- Chooses in a `<select>` and gives the chosen values. A choice that fits several options raises
--- `ambiguous`, a missing one `not_found` and a disabled one `rejected`; each lists the options.
---@param choice Choice|Choice[]
---@param options? ActionOptions
---@return string[]
function Locator:select_option(choice, options) end

--- Attaches files to a file input. An empty list clears it.
---@param paths string|string[]
---@param options? ActionOptions
function Locator:set_input_files(paths, options) end

--- Drags the element onto another, with the mouse or HTML drag and drop.
---@param target Locator
---@param options? ActionOptions
function Locator:drag_to(target, options) end

--- Gives the element the focus.
---@param options? WaitOptions
function Locator:focus(options) end

--- Scrolls until the element is in view.
---@param options? WaitOptions
function Locator:scroll_into_view(options) end

--- Scrolls the element's own content, or the page for `body`.
---@param percent number From 0 (the top) to 100 (the bottom).
---@param options? WaitOptions
function Locator:scroll_to(percent, options) end

--- Scrolls this container from its top until `target` is drawn, and brings that into view, for endless and
--- virtualised lists. It raises `not_found` at the list's end. `timeout` is 60 seconds unless given.
---@param target Locator
---@param options? WaitOptions
function Locator:scroll_until(target, options) end

--- Outlines every match for two seconds.
---@param options? WaitOptions
function Locator:highlight(options) end

---@class StateOptions: WaitOptions
---@field state? "visible"|"hidden"|"attached"|"detached" `visible` unless given.

--- Waits until the element is in `state`.
---@param options? StateOptions
function Locator:wait_for(options) end

--- The element's `textContent`.
---@param options? WaitOptions
---@return string
function Locator:text_content(options) end

--- The element's text as it is shown.
---@param options? WaitOptions
---@return string
function Locator:inner_text(options) end

--- The HTML inside the element.
---@param options? WaitOptions
---@return string
function Locator:inner_html(options) end

--- A field's current value.
---@param options? WaitOptions
---@return string
function Locator:input_value(options) end

--- An attribute as written, or `nil`.
---@param name string
---@param options? WaitOptions
---@return string?
function Locator:get_attribute(name, options) end

--- Whether the element is there and visible now.
---@param options? WaitOptions
---@return boolean
function Locator:is_visible(options) end

--- Whether the element is enabled now. Raises `not_found` if it is not there.
---@param options? WaitOptions
---@return boolean
function Locator:is_enabled(options) end

--- Whether the element is checked now. Raises `not_found` if it is not there.
---@param options? WaitOptions
---@return boolean
function Locator:is_checked(options) end

--- The element's box in the page's viewport, or `nil` if it is not visible.
---@param options? WaitOptions
---@return Box?
function Locator:bounding_box(options) end

--- A picture of the element, as bytes.
---@param options? ImageOptions
---@return string
function Locator:screenshot(options) end

--- Calls a JavaScript function with the element and `arg`.
---@param js string
---@param arg? any
---@param options? WaitOptions
---@return any
function Locator:evaluate(js, arg, options) end

--- The text of every match, trimmed, with runs of white space as one space.
---@param options? WaitOptions
---@return string[]
function Locator:all_texts(options) end

--- A table's rows, keyed by their column headers. A spanning cell is repeated, a repeated header
--- gets `_2`, and a column with no header is `column_3`. The rows of a `<tfoot>` are left out.
---@param options? WaitOptions
---@return table<string, string>[]
function Locator:table(options) end

--- A record for each match, in one call. A field is `"css"` for the text of the first match inside,
--- `"css@attribute"` for an attribute, `"@attribute"` for the element's own and `""` for its own
--- text. `href` and `src` come back absolute. A field that is not there is `nil`. One that is missing from
--- every record logs a warning, and is written as null so that it keeps its column. Like any reader, it waits for a first match.
---@param fields table<string, string>
---@param options? WaitOptions
---@return table<string, string>[]
function Locator:records(fields, options) end

---@class ScrollRecordsOptions: WaitOptions
---@field key? string Of rows with the same value in this field, keep only the first.
---@field max? integer Stop after this many records.

--- As `records`, but scrolls the list to its end and reads each visible row once, for endless
--- and virtualised lists. `timeout` is for the whole list, and is 60 seconds unless given.
---@param fields table<string, string>
---@param options? ScrollRecordsOptions
---@return table<string, string>[]
function Locator:scroll_records(fields, options) end
