-- What the agent's specs share: a model that follows a plan, and judges claims by a rule.
local shared = require("tests.specs.support")
local verbs = require("tests.specs.verbs.support")

local support = {}

--- A model whose nth plan is `turns[n]`: a list of steps, or a function of the page and the request that gives one.
--- `others` answers the verbs' own questions. A claim holds if the page has what it quotes.
function support.planner(turns, others)
  local asked = { plans = {}, others = {} }
  local function generate(request)
    local shown, wish, fields = request.messages[1].content, request.messages[2].content, request.schema.properties
    if fields.steps then
      table.insert(asked.plans, request)
      local turn = turns[#asked.plans] or turns.rest or error("no plan for: " .. wish)
      return { steps = type(turn) == "function" and turn(shown, wish) or turn }
    end
    table.insert(asked.others, request)
    if fields.holds then
      local quote = wish:match('"(.-)"')
      return { holds = shown:find(quote, 1, true) ~= nil, evidence = quote, reason = "", conclusive = true }
    end
    return others(shown, wish)
  end
  return { generate = generate }, asked
end

function support.step(kind, text, more)
  local step = more or {}
  step["do"], step.text = kind, text
  return step
end

support.DONE = { ["do"] = "done" }

--- A page whose markup a test can change between two runs, at one address.
function support.site()
  verbs.fresh_cache()
  local html
  page:route("**/site", function(route)
    route:fulfill({ body = '<!doctype html><script src="/log.js"></script>' .. html, content_type = "text/html" })
  end)
  return function(markup)
    html = markup or html
    page:navigate("/site")
  end
end

function support.ref(shown, control)
  return shared.refs(shown, control)[1]
end

return support
