---@meta
--- # Assertions

--- Starts an assertion about a locator, a page or a plain value.
---@param subject any
---@return Expectation
function expect(subject) end

--- Each assertion waits up to 5 seconds to come true, then raises `assertion` with what it found.
--- Text must match whole and with its case, ignoring runs of white space, unless it is a `regex`.
---@class Expectation
local Expectation = {}

---@class TextAssertionOptions: WaitOptions
---@field ignore_case? boolean

--- The element is visible.
---@param options? WaitOptions
function Expectation:to_be_visible(options) end

--- The opposite of `to_be_visible`.
---@param options? WaitOptions
function Expectation:not_to_be_visible(options) end

--- The element is hidden or not there.
---@param options? WaitOptions
function Expectation:to_be_hidden(options) end

--- The opposite of `to_be_hidden`.
---@param options? WaitOptions
function Expectation:not_to_be_hidden(options) end

--- The element is enabled.
---@param options? WaitOptions
function Expectation:to_be_enabled(options) end

--- The opposite of `to_be_enabled`.
---@param options? WaitOptions
function Expectation:not_to_be_enabled(options) end

--- The element is checked.
---@param options? WaitOptions
function Expectation:to_be_checked(options) end

--- The opposite of `to_be_checked`.
---@param options? WaitOptions
function Expectation:not_to_be_checked(options) end

--- The element has this text. With a list, the matches have these texts, in order.
---@param text Pattern|Pattern[]
---@param options? TextAssertionOptions
function Expectation:to_have_text(text, options) end

--- The opposite of `to_have_text`.
---@param text Pattern|Pattern[]
---@param options? TextAssertionOptions
function Expectation:not_to_have_text(text, options) end

--- The element's text contains this.
---@param text Pattern
---@param options? TextAssertionOptions
function Expectation:to_contain_text(text, options) end

--- The opposite of `to_contain_text`.
---@param text Pattern
---@param options? TextAssertionOptions
function Expectation:not_to_contain_text(text, options) end

--- The field has this value.
---@param value Pattern
---@param options? WaitOptions
function Expectation:to_have_value(value, options) end

--- The opposite of `to_have_value`.
---@param value Pattern
---@param options? WaitOptions
function Expectation:not_to_have_value(value, options) end

--- The element has the attribute, with this value if one is given.
---@param name string
---@param value? Pattern
---@param options? WaitOptions
function Expectation:to_have_attribute(name, value, options) end

--- The opposite of `to_have_attribute`.
---@param name string
---@param value? Pattern
---@param options? WaitOptions
function Expectation:not_to_have_attribute(name, value, options) end

--- This many elements match.
---@param count integer
---@param options? WaitOptions
function Expectation:to_have_count(count, options) end

--- The opposite of `to_have_count`.
---@param count integer
---@param options? WaitOptions
function Expectation:not_to_have_count(count, options) end

--- The page is at this address, relative to `--base-url` if that is set.
---@param url Pattern
---@param options? WaitOptions
function Expectation:to_have_url(url, options) end

--- The opposite of `to_have_url`.
---@param url Pattern
---@param options? WaitOptions
function Expectation:not_to_have_url(url, options) end

--- The page has this title.
---@param title Pattern
---@param options? WaitOptions
function Expectation:to_have_title(title, options) end

--- The opposite of `to_have_title`.
---@param title Pattern
---@param options? WaitOptions
function Expectation:not_to_have_title(title, options) end

--- A plain value equals this. Tables are compared by their contents.
---@param expected any
function Expectation:to_equal(expected) end

--- The opposite of `to_equal`.
---@param expected any
function Expectation:not_to_equal(expected) end
