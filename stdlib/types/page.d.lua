---@meta
--- # Page

--- A tab. It has every method of `Finders`.
---@class Page: Finders
---@field keyboard Keyboard
---@field mouse Mouse
local Page = {}

---@alias LoadState "commit"|"domcontentloaded"|"load"

---@class NavigateOptions: WaitOptions
---@field wait_until? LoadState How far the page must have loaded: `load` unless given.

--- Opens an address, relative to `--base-url` if that is set, and follows redirects. An HTTP error
--- status is a response, not an error. Gives `nil` when no document was fetched, as for a `#fragment`.
--- An address that answers with a download or with no content raises `navigation`, but for a download
--- inside `expect_download`.
---@param url string|Secret
---@param options? NavigateOptions
---@return Response?
function Page:navigate(url, options) end

--- Loads the page again.
---@param options? NavigateOptions
---@return Response?
function Page:reload(options) end

--- Goes one step back. Raises `navigation` when there is no earlier page.
---@param options? NavigateOptions
function Page:go_back(options) end

--- Goes one step forward. Raises `navigation` when there is no later page.
---@param options? NavigateOptions
function Page:go_forward(options) end

--- Makes this the front tab, and the one that the verbs work on.
function Page:bring_to_front() end

--- Closes the tab.
function Page:close() end

--- Whether the tab has closed or crashed.
---@return boolean
function Page:is_closed() end

--- The cookie jar that it belongs to.
---@return Context
function Page:context() end

--- The current address.
---@return string
function Page:url() end

--- The document's title.
---@param options? WaitOptions
---@return string
function Page:title(options) end

--- The document as HTML.
---@param options? WaitOptions
---@return string
function Page:content(options) end

---@class SnapshotOptions: WaitOptions
---@field scope? Locator Outline this element only.
---@field max_tokens? integer Stop at about this size, with a last line that says how much is left out.

--- The outline: the page's visible text, structure and controls, as a model sees it.
---@param options? SnapshotOptions
---@return string
function Page:snapshot(options) end

---@class MarkdownOptions: WaitOptions
---@field scope? Locator This element only.

--- What the page shows, as Markdown: frames and shadow roots included, and links with whole addresses.
---@param options? MarkdownOptions
---@return string
function Page:markdown(options) end

--- Pixels, or text such as `1.5cm`, `10mm` or `1in`.
---@alias Length number|string

---@class PdfOptions: WaitOptions
---@field path? string Also write it to this file.
---@field format? "A3"|"A4"|"A5"|"Letter"|"Legal"|"Tabloid" Letter unless given.
---@field width? Length
---@field height? Length
---@field landscape? boolean
---@field margin? { top?: Length, right?: Length, bottom?: Length, left?: Length } None unless given.
---@field scale? number From 0.1 to 2.
---@field page_ranges? string Such as `1-3, 7`.
---@field print_background? boolean
---@field prefer_css_page_size? boolean

--- The page as it would be printed, as bytes.
---@param options? PdfOptions
---@return string
function Page:pdf(options) end

---@class Box
---@field x number
---@field y number
---@field width number
---@field height number

---@class ImageOptions: WaitOptions
---@field path? string Also write the picture to this file.
---@field type? "png"|"jpeg" Taken from `path`, else `png`.
---@field quality? integer From 0 to 100, for `jpeg`.

---@class ScreenshotOptions: ImageOptions
---@field full_page? boolean The whole page, not just the viewport.
---@field clip? Box Just this part of the viewport, or of the page with `full_page`.

--- A picture of the page, as bytes.
---@param options? ScreenshotOptions
---@return string
function Page:screenshot(options) end

--- Runs JavaScript in the page. A function is called with `arg`, and a promise is awaited.
--- The result comes back as JSON would carry it. An exception raises `javascript`.
---@param js string An expression, statements or a function.
---@param arg? any
---@param options? WaitOptions
---@return any
function Page:evaluate(js, arg, options) end

--- Waits until the selector's element is in `state`.
---@param selector string
---@param options? StateOptions
---@return Locator
function Page:wait_for_selector(selector, options) end

--- Waits until the page is at an address and has loaded.
---@param url Pattern The whole address, a glob (`*` stops at `/`, `**` does not) or a regular expression.
---@param options? NavigateOptions
function Page:wait_for_url(url, options) end

--- Runs JavaScript, as `evaluate` does, until it gives a truthy value, and gives that.
---@param js string
---@param arg? any
---@param options? WaitOptions
---@return any
function Page:wait_for_function(js, arg, options) end

--- Waits until the current document has loaded this far.
---@param state? LoadState `load` unless given.
---@param options? WaitOptions
function Page:wait_for_load_state(state, options) end

--- Calls `opener` and gives the tab that it opened.
---@param opener fun()
---@param options? WaitOptions
---@return Page
function Page:expect_popup(opener, options) end

--- Calls `cause`, answers each `confirm` and `prompt` in turn, and waits until all the replies are used.
---@param replies (boolean|string|Secret)[] `true` for OK, `false` for Cancel, or the text for a prompt.
---@param cause fun()
---@param options? WaitOptions
---@return string[] questions What the dialogs said.
function Page:expect_dialogs(replies, cause, options) end

--- Calls `cause` and gives the download that it began, once that is whole and in the download folder.
---@param cause fun()
---@param options? WaitOptions 30 seconds to begin and 10 minutes to end, unless given.
---@return Download
function Page:expect_download(cause, options) end

--- Calls `cause` and gives the file chooser that it opened.
---@param cause fun()
---@param options? WaitOptions
---@return FileChooser
function Page:expect_file_chooser(cause, options) end

--- Calls `cause` and gives the first request from then on that fits.
---@param match Pattern|fun(request: Request): any The whole address, a glob, a regular expression or a test.
---@param cause fun()
---@param options? WaitOptions 30 seconds unless given.
---@return Request
function Page:expect_request(match, cause, options) end

--- Calls `cause` and gives the first response from then on that fits.
---@param match Pattern|fun(response: Response): any The whole address, a glob, a regular expression or a test.
---@param cause fun()
---@param options? WaitOptions 30 seconds unless given.
---@return Response
function Page:expect_response(match, cause, options) end

--- Calls `handler` for each event of a kind. It runs while the script waits, and an error in it ends the run.
---@param event Event
---@param handler fun(subject: any)
function Page:on(event, handler) end

--- Removes a handler of an event, or with none given all of them. Gives whether there was any.
---@param event Event
---@param handler? function
---@return boolean
function Page:off(event, handler) end

--- Has `handler` decide each request whose address fits. The newest route is asked first.
---@param url Pattern The whole address, a glob or a regular expression.
---@param handler fun(route: Route, request: Request)
function Page:route(url, handler) end

--- Removes the routes that were added with this pattern, or just this one. Gives whether there was any.
---@param url Pattern
---@param handler? function
---@return boolean
function Page:unroute(url, handler) end

--- Keeps these types of resource from loading, in place of any named before.
---@param types ResourceType|ResourceType[]
function Page:block_resources(types) end

---@class HandlerOptions
---@field times? integer Remove the handler after it has run this often.
---@field no_wait_after? boolean Go on without waiting for the element to be hidden.

--- Has `handler` run whenever an action, an assertion or a verb finds the element visible.
---@param element Locator
---@param handler fun(element: Locator)
---@param options? HandlerOptions
function Page:add_locator_handler(element, handler, options) end

--- Removes the handlers that were added for this locator.
---@param element Locator
function Page:remove_locator_handler(element) end

--- The WebMCP tools that the page and its frames offer now.
---@param options? WaitOptions
---@return Tool[]
function Page:tools(options) end

--- Resizes the viewport.
---@param size Viewport
function Page:set_viewport(size) end

--- Sends a raw DevTools command to the tab and gives its reply.
---@param method string
---@param params? table
---@param options? WaitOptions
---@return table
function Page:cdp(method, params, options) end

--- `act`, on this page.
---@param instruction string|Action
---@param options? ActOptions
---@return ActResult? result `nil` only with `optional`.
---@return Meta? meta
function Page:act(instruction, options) end

--- `observe`, on this page.
---@param instruction? string
---@param options? VerbOptions
---@return Action[] actions
---@return Meta? meta
function Page:observe(instruction, options) end

--- `extract`, on this page.
---@param instruction? string
---@param shape? Schema
---@param options? ExtractOptions
---@return any data
---@return Meta? meta
---@overload fun(self: Page, instruction: string, options: ExtractOptions): string, Meta?
---@overload fun(self: Page, shape: Schema, options?: ExtractOptions): any, Meta?
function Page:extract(instruction, shape, options) end

--- `verify`, on this page.
---@param claim string
---@param options? VerifyOptions
---@return nil
---@return Meta? meta
function Page:verify(claim, options) end

--- `agent`, starting on this page.
---@param goal string
---@param options? AgentOptions
---@return AgentResult
---@return Meta? meta
function Page:agent(goal, options) end

--- Raw keys, sent to whatever has the focus.
---@class Keyboard
local Keyboard = {}

--- Presses and releases a key or a chord: `Enter`, `é`, `Control+A`, `ControlOrMeta+A`.
---@param key string
---@param options? KeyOptions
function Keyboard:press(key, options) end

--- Types text key by key.
---@param text string|Secret
---@param options? KeyOptions
function Keyboard:type(text, options) end

--- Holds a key down.
---@param key string
function Keyboard:down(key) end

--- Releases a key.
---@param key string
function Keyboard:up(key) end

--- The raw mouse, in the viewport's CSS pixels. Nothing checks what is under it.
---@class Mouse
local Mouse = {}

---@class ButtonOptions: ActionOptions
---@field button? MouseButton
---@field click_count? integer

---@class MoveOptions: ActionOptions
---@field steps? integer How many moves make up the way: 1 unless given.

--- Moves to a point and clicks there.
---@param x number
---@param y number
---@param options? ButtonOptions
function Mouse:click(x, y, options) end

--- Moves to a point.
---@param x number
---@param y number
---@param options? MoveOptions
function Mouse:move(x, y, options) end

--- Presses a button.
---@param options? ButtonOptions
function Mouse:down(options) end

--- Releases a button.
---@param options? ButtonOptions
function Mouse:up(options) end

--- Turns the wheel.
---@param delta_x number
---@param delta_y number
function Mouse:wheel(delta_x, delta_y) end

--- As the global `experimental_batch`, with this page.
---@generic T
---@param body fun(page: Page): T?
---@return T
function Page:experimental_batch(body) end
