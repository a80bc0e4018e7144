local passes = require("passes")

passes(function(instruction)
  local result, meta = act(instruction, { meta = true })
  expect(meta.source):to_equal("local")
  return result.success
end)
