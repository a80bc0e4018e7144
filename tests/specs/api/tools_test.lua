local support = require("tests.specs.support")

local fails, open, seen = support.fails, support.open, support.seen

local OFFERING = [[<script>
  const offer = (name, execute, inputSchema, options) =>
    document.modelContext.registerTool({ name, description: `The tool ${name}`, inputSchema, execute }, options);
  const withdrawal = new AbortController();
  offer("add", ({ a, b }) => ({ sum: a + b }), { type: "object", properties: { a: { type: "number" } }, required: ["a", "b"] });
  offer("fail", () => { throw new Error("out of tea") }, undefined, { signal: withdrawal.signal });
  offer("wait", (_, client) => new Promise(() => {
    log.push("started");
    client?.signal?.addEventListener("abort", () => log.push("cancelled"));
  }));
</script>]]

local function tools()
  local by_name = {}
  for _, tool in ipairs(page:tools()) do
    by_name[tool.name] = tool
  end
  return by_name
end

test("a page's tools are listed and invoked", function()
  open(OFFERING)
  local add = tools().add
  expect({ #page:tools(), add.description, add.input_schema.required }):to_equal({ 3, "The tool add", { "a", "b" } })
  expect(add:invoke({ a = 2, b = 3 })):to_equal({ sum = 5 })
  fails("schema", function()
    add:invoke({ a = "2", b = 3 })
  end, "/a")
  fails("javascript", function()
    tools().fail:invoke()
  end, "out of tea")
end)

test("an invocation is cancelled by the script, or by its timeout", function()
  open(OFFERING)
  local waiting = tools().wait:start()
  page:wait_for_function("log.length === 1")
  waiting:cancel()
  fails("stale", function()
    waiting:result()
  end, "was cancelled")
  fails("timeout", function()
    tools().wait:invoke({}, support.SHORT)
  end, "did not answer")
  page:wait_for_function("log.length === 4")
  expect(seen()):to_equal({ "started", "cancelled", "started", "cancelled" })
end)

test("a tool that is withdrawn, or whose page has left, is stale", function()
  open(OFFERING)
  local before = tools()
  page:evaluate("withdrawal.abort()")
  support.soon(function()
    return #page:tools() == 2
  end)
  fails("stale", function()
    before.fail:invoke()
  end)
  open("")
  expect(page:tools()):to_equal({})
  fails("stale", function()
    before.add:invoke({ a = 1, b = 1 })
  end)
  open(OFFERING)
  expect(tools().add:invoke({ a = 1, b = 1 }).sum):to_equal(2)
end)

test("a cross-site frame's tools are the page's too", function()
  open(('<iframe allow="tools" src="%s"></iframe>'):format(args.other_site .. support.markup(OFFERING)))
  expect(tools().add:invoke({ a = 4, b = 4 }).sum):to_equal(8)
end)
