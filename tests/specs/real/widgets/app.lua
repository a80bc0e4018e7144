-- What the specs of the widget libraries share. What counts is the application's state, not what its fields show.
local app = {}

--- A `test` whose page is the application of this name in `tests/apps/widgets`.
---@param name string
---@return fun(title: string, body: fun())
function app.tests_of(name)
  return function(title, body)
    test(title, function()
      page:navigate("/apps/" .. name .. ".html")
      locator("#app > *"):first():wait_for()
      body()
    end)
  end
end

function app.state()
  return page:evaluate("appState()")
end

--- Takes each step with no model.
---@param ... string
function app.steps(...)
  for _, step in ipairs({ ... }) do
    act(step, { model = "none" })
  end
end

return app
