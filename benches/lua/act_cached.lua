local passes = require("passes")

-- Answers once, in the warm-up. The local resolver cannot read the instruction, so every timed step is a replay.
local model = {
  generate = function(request)
    local ref = request.messages[1].content:match('%[button "Save" (e%d+)%]')
    return { element = ref, method = "click", depends_on_data = false, reason = "" }
  end,
}

passes(function(_, pass)
  local result, meta = act("keep my work", { model = model, meta = true })
  assert(pass == 1 or meta.source == "cache", "the step was not replayed")
  return result.success
end)
