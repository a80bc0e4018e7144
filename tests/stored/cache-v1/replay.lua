-- The files in entries/ were written in version 1 of the cache's format, and every release must replay them.
-- Never record them again. A new format gets a folder of its own.

local function cached(value, meta)
  print(meta.source, value)
end

page:navigate("orders.html")
cached(
  extract("every order", schema.array(schema.object({ who = schema.string(), paid = schema.money() })), { meta = true })
)

local _, meta = act("give %customer% their money back", { variables = { customer = args.customer }, meta = true })
cached(page:title(), meta)

-- An answer for one page alone is bound to its whole address, and that of a file differs between machines.
page:navigate("data:text/html,<title>Prices</title><ul><li>Lamp: 30<li>Globe: 12</ul>")
cached(extract("the cheapest product", { meta = true }))
