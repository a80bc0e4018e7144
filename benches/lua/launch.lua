-- The harness times this whole process.
local json = require("json")

page:navigate(json.decode(args.plan).url)
emit({ read = page:title() })
