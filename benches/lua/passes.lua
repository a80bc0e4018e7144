-- Moonhand's turn on the shared browser: the same steps as contestants/turn.js. harness/types.js describes the plan.
local json = require("json")

--- Times `work` once for each pass of the plan, and emits the samples.
---@param work fun(input: any, pass: integer): any Gives what it read from the page.
return function(work)
  local plan = json.decode(args.plan)
  page:set_viewport(plan.viewport)
  for pass, input in ipairs(plan.passes) do
    page:navigate(plan.url)
    page:evaluate(plan.before)
    local start = now()
    local read = work(input, pass)
    local ms = now() - start
    emit({ ms = ms, read = read, after = page:evaluate(plan.after) })
  end
end
