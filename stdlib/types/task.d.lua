---@meta task
--- # The task module

--- `require("task")`. In a task, `page`, `locator` and the verbs work on a tab of the task's own, in the script's
--- context. It opens at its first use, and closes with the task.
---@class task
local task = {}

--- What `task.spawn` gives.
---@class Task
local Task = {}

--- Waits for it to end, and gives its value or raises its error.
---@return any
function Task:wait() end

--- Starts `body` beside the script, which waits for it at its end, and fails if it did and nothing waited for it.
---@param body function
---@param ... any Its arguments.
---@return Task
function task.spawn(body, ...) end

--- Runs the functions at once, waits for them and the tasks, and gives their values in order.
---@param list (function|Task)[]
---@return any[] values One that is `nil` is `json.null`.
function task.all(list) end

---@class MapOptions
---@field limit? integer How many run at once: 4 unless given.

--- Calls `body` for each item, each as a task, and gives the values in order. After an error no more start, and it is
--- raised once those under way have ended.
---@generic T
---@param list T[]
---@param body fun(item: T, index: integer): any
---@param options? MapOptions
---@return any[] values One that is `nil` is `json.null`.
function task.map(list, body, options) end

---@class RetryOptions
---@field tries? integer 3 unless given.
---@field delay? number Milliseconds before the second, and twice as long each time after: 500 unless given.

--- Calls `body` until it passes, on the same tab. A wrong call, a refusal, a spent budget and a lost browser are
--- raised at once. What a failed try did is not undone.
---@param body fun(try: integer): any
---@param options? RetryOptions
---@return any
function task.retry(body, options) end

return task
