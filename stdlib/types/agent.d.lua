---@meta
--- # The agent

---@class AgentOptions: WaitOptions
---@field engine? "verbs"|"tools"|"vision" How the model names its steps: in words (the default), by refs, or by points in a picture.
---@field max_steps? integer The most steps that the model may try: 40 unless given.
---@field output? Schema What to read. Each field is read from the page by an `extract`.
---@field tools? table<string, AgentTool> Functions of yours that it may call.
---@field system_prompt? string More for the model to go by.
---@field variables? table<string, string|number|Secret> Values that it may type as `%name%`, and is not shown.
---@field model? string|CustomModel The model that plans.
---@field execution_model? string|CustomModel The model that the verbs ask, if that is another.
---@field on_step? fun(step: AgentStep) Is called after each step. An error in it ends the run.
---@field cache? false|{ threshold: integer } As for the verbs.
---@field meta? boolean Give a second value, with what the whole run consumed.

---@class AgentTool
---@field description string What it is for.
---@field input? Schema An object's.
---@field run fun(input: table): any What it gives is shown to the model. A string or a number can be typed as `%name%`.

---@class AgentStep
---@field number integer From 1.
---@field kind string `navigate`, `back`, `act`, `extract`, `verify`, `observe`, `wait`, `mouse`, `scroll`, `tool` or `page_tool`.
---@field description string
---@field error string? Why it failed. The run may still go on.
---@field replayed boolean

---@class AgentResult
---@field success true
---@field message string The claims that the page bore out, and the names of what was read.
---@field output any What was read: in the form of `output`, or else as texts by name.
---@field steps AgentStep[]
---@field script string Lua that takes the same route.
---@field replayed boolean Whether the whole route came from the cache.

--- Reaches a goal in as many steps as that takes, or raises. The route is kept, and the next run follows it.
---@param goal string
---@param options? AgentOptions
---@return AgentResult
---@return Meta? meta
function agent(goal, options) end
