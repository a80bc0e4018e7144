local passes = require("passes")

passes(function()
  return page:snapshot()
end)
