local shared = require("tests.specs.support")
local support = require("tests.specs.agent.support")

local contains, fails, lacks, seen = shared.contains, shared.fails, shared.lacks, shared.seen
local DONE, planner, step = support.DONE, support.planner, support.step

local function counter(label)
  return ([[<button onclick="log.push('save'); out.textContent = 'It is saved'">%s</button><p id="out"></p>]]):format(
    label
  )
end
local SAVED = step("verify", 'the page says "It is saved"')

test("a pass needs evidence after the last action", function()
  support.site()(counter("Save"))
  local model, asked = planner({ { DONE }, { step("act", "click Save"), DONE }, { SAVED, DONE } })
  local steps = {}
  local result = agent("save it", {
    model = model,
    on_step = function(it)
      steps[#steps + 1] = it.kind
    end,
  })
  contains(asked.plans[3].messages[2].content, "done was refused", "1. act click Save")
  expect({ result.success, result.replayed, steps, seen() }):to_equal({ true, false, { "act", "verify" }, { "save" } })
  expect(metrics().agent_calls):to_equal(3)
end)

test("the goal's own claim is checked in its own words, whatever the model says", function()
  support.site()(counter("Save"))
  local model = planner({ { step("act", "click Save"), SAVED, DONE } })
  fails("assertion", function()
    agent('save it, confirm that it says "It is sent, and done", and then log out.', { model = model })
  end, [[bear out "it says \"It is sent, and done\""]])
end)

test("a route heals from the step that broke, and does not start over", function()
  local show = support.site()
  local first = [[<button onclick="log.push('first')">Begin</button>]]
  show(first .. counter("Save"))
  agent("do it", { model = (planner({ { step("act", "click Begin"), step("act", "click Save"), SAVED, DONE } })) })
  show(first .. counter("Keep"))
  fails("not_found", function()
    agent("do it", { model = "none", timeout = 300 })
  end)
  show()
  local model, asked = planner({ { step("act", "click Keep"), SAVED, DONE } }, function()
    return { reason = "no such button" }
  end)
  local result, meta = agent("do it", { model = model, timeout = 300, meta = true })
  contains(asked.plans[1].messages[2].content, "1. act click Begin", "2. act click Save -> FAILED")
  expect({ seen(), result.replayed, meta.cache.healed }):to_equal({ { "first", "save" }, false, true })
  show()
  expect(agent("do it", { model = "none" }).replayed):to_equal(true)
end)

local function rows(...)
  local html = "<table><tr><th>Name<th>Price<th>Order"
  for _, row in ipairs({ ... }) do
    html = html
      .. ([[<tr><td>%s<td>%d<td><button onclick="log.push('%s'); out.textContent = 'It is saved'">Buy</button>]]):format(
        row[1],
        row[2],
        row[1]
      )
  end
  return html .. '</table><p id="out"></p>'
end

test("a step that names today's data is not replayed on other data, even if the model did not say so", function()
  local show = support.site()
  show(rows({ "Lamp", 1 }, { "Mug", 2 }))
  local result =
    agent("buy the cheapest", { model = (planner({ { step("act", "click Buy in the row for Lamp"), SAVED, DONE } })) })
  show()
  expect(agent("buy the cheapest", { model = "none" }).replayed):to_equal(true)
  show(rows({ "Lamp", 3 }, { "Mug", 2 }))
  fails("stale", function()
    agent("buy the cheapest", { model = "none" })
  end, "data that has changed")
  contains(select(2, pcall(assert(load(result.script)))), "data has changed")
  expect(seen()):to_equal({})
end)

test("a step on a ref is not taken once its row shows something else", function()
  support.site()(rows({ "Lamp", 1 }, { "Mug", 2 }))
  local model = planner({
    function(shown)
      page:evaluate("document.querySelector('td').textContent = 'Telescope'")
      return { step("act", "click Buy for Lamp", { element = support.ref(shown, 'button "Buy"'), method = "click" }) }
    end,
    { step("fail", "it is gone") },
  })
  fails("agent", function()
    agent("buy the Lamp", { model = model, engine = "tools", timeout = 300 })
  end, "gave up: it is gone")
  expect(seen()):to_equal({})
end)

test("it ends at its limit of steps, in circles, and when the model says nothing", function()
  support.site()(
    [[<button onclick="if (more.checked) n.textContent++">More</button><input id="more" type="checkbox"><p id="n">0</p>]]
  )
  local model, asked = planner({ rest = { step("act", "click More") } })
  fails("agent", function()
    agent("go on", { model = model })
  end, "circles")
  contains(asked.plans[3].messages[2].content, "tried the next step on this same page")
  locator("#more"):check()
  model, asked = planner({ rest = { step("act", "click More") } })
  fails("agent", function()
    agent("go on", { model = model, max_steps = 60 })
  end, "not reached in 60 steps")
  expect(locator("#n")):to_have_text("60")
  expect(#asked.plans[50].messages[2].content - #asked.plans[35].messages[2].content):to_equal(0)
  fails("model", function()
    agent("go on", { model = (planner({ rest = {} })) })
  end, "stopped without")
end)

test("typed output is read from the page, afresh on each run", function()
  local show = support.site()
  local output = schema.object({ total = schema.money(), note = schema.string():optional() })
  show("<h1>Bill</h1><dl><dt>Total</dt><dd class='total'>$1,249.50</dd></dl>")
  local model, asked = planner(
    { { SAVED, DONE }, { step("extract", "the total", { name = "total" }), DONE } },
    function()
      return { found = true, kind = "copy", data = "$1,249.50" }
    end
  )
  local result = agent("read the bill", { model = model, output = output, timeout = 300 })
  contains(asked.plans[1].messages[2].content, "note (if it is there)")
  show("<h1>Bill</h1><dl><dt>Total</dt><dd class='total'>$7.00</dd></dl>")
  local again = agent("read the bill", { model = "none", output = output })
  expect({ result.output, again.output, assert(load(result.script))() }):to_equal({
    { total = 1249.5 },
    { total = 7 },
    { total = 7 },
  })
end)

test("the user's tools and the page's are called, and what they give can be typed", function()
  local show, codes = support.site(), { "1111", "2222", "3333" }
  show(
    [[<input aria-label="Code" onchange="log.push(value)"><p id="out"></p><script>
    document.modelContext.registerTool({ name: "save", description: "Saves", execute: () => { out.textContent = "It is saved" } })</script>]]
  )
  local tools = {
    code = {
      description = "Gives the code that was mailed",
      input = schema.object({ to = schema.string() }),
      run = function(input)
        return input.to == "Ada" and table.remove(codes, 1)
      end,
    },
  }
  local model, asked = planner({
    { step("tool", "{}", { name = "code" }) },
    {
      step("tool", '{"to":"Ada"}', { name = "code" }),
      step("act", "enter %code% into Code"),
      step("tool", "{}", { name = "save" }),
      SAVED,
      DONE,
    },
  })
  local result = agent("enter Ada's code and save", { model = model, tools = tools })
  contains(asked.plans[2].messages[2].content, "Gives the code that was mailed", "does not fit")
  contains(asked.plans[1].messages[1].content, "- save: Saves")
  expect(locator("input")):to_have_value("1111")
  show()
  agent("enter Ada's code and save", { model = "none", tools = tools })
  expect(locator("input")):to_have_value("2222")
  assert(load(result.script))(tools)
  expect(locator("input")):to_have_value("3333")
end)

test("a model that obeys the page cannot move a secret, open a file, upload one or leave the policy", function()
  configure({ block_domains = { "blocked.localhost" } })
  local other = args.other_site .. shared.markup('<input aria-label="Key">')
  support.site()('<input type="file" aria-label="File">')
  local model, asked = planner({
    { step("act", 'upload "Cargo.toml" to File') },
    { step("goto", "file:///etc/hostname") },
    { step("goto", "/echo?key=%key%") },
    { step("goto", args.other_site .. "/echo?name=%name%") },
    { step("goto", "http://blocked.localhost/") },
    { step("goto", other), step("act", "enter %key% into Key") },
    { step("fail", "no way") },
  })
  fails("agent", function()
    agent("look round", { model = model, variables = { key = secret("SPEC_SECRET_LONG"), name = "Ada Lovelace" } })
  end)
  local told = asked.plans[7].messages[2].content
  contains(
    told,
    "not among the files",
    "http or https",
    "can only be typed",
    "address of this site",
    "policy",
    "may not go to"
  )
  lacks(told, "m4rker", "Lovelace")
  expect(locator("input")):to_have_value("")
end)

test("a point on a control is replayed wherever that goes, and one on a canvas only while it looks the same", function()
  local show = support.site()
  local function drawing(margin, colour)
    return ([[<body style="margin:0"><canvas style="background:%s;display:block" onclick="log.push(event.offsetX)"></canvas>
      <div style="margin-left:%dpx">%s</div>]]):format(colour, margin, counter("Save"))
  end
  show(drawing(0, "red"))
  local model, asked = planner({ { step("click", nil, { x = 20, y = 160 }), SAVED, DONE } })
  local result = agent("save", { model = model, engine = "vision" })
  expect(asked.plans[1].messages[1].image.media_type):to_equal("image/png")
  contains(result.script, [[act('click the "Save" button')]])
  show(drawing(400, "red"))
  agent("save", { model = "none", engine = "vision" })
  expect(seen()):to_equal({ "save" })

  show()
  model = planner({ { step("click", nil, { x = 30, y = 30 }), step("verify", 'it has "Save"'), DONE } })
  agent("draw", { model = model, engine = "vision" })
  expect(seen()):to_equal({ 30 })
  show(drawing(400, "blue"))
  fails("stale", function()
    agent("draw", { model = "none", engine = "vision" })
  end)
  expect(seen()):to_equal({})
end)

test("a picture for a model does not change with the secret that the page shows", function()
  local model = require("model")
  local function picture(text)
    shared.open(
      [[<style>h1::after { content: attr(data-key) }</style><h1></h1><img src="/none" width="300" height="30" style="display:block"><input style="width:400px"><p style="color:red!important"></p><iframe src="]]
        .. args.other_site
        .. [[/markup?html=<input style=width:250px>"></iframe><div></div>]]
    )
    locator("iframe"):locator("input"):evaluate("(it, text) => { it.value = text }", text)
    page:evaluate(
      [[(text) => {
        document.querySelector("input").value = document.querySelector("img").alt = document.querySelector("h1").dataset.key = text;
        document.querySelector("p").append("Key: " + text.slice(0, 4), Object.assign(document.createElement("b"), { textContent: text.slice(4) }));
        document.querySelector("div").attachShadow({ mode: "closed" }).append(Object.assign(document.createElement("p"), { textContent: text }));
      }]],
      text
    )
    return model.view({ picture = true }).picture_digest
  end
  local one, other = secret("SPEC_SECRET"), secret("SPEC_SECRET_LONG")
  -- On a busy machine, a frame that is slow to be drawn is covered whole.
  local alike = false
  for _ = 1, 5 do
    alike = alike or picture(one) == picture(other)
  end
  expect(alike):to_equal(true)
  expect(picture("plain")):not_to_equal(picture("other"))
  expect(page:evaluate("document.getAnimations().length")):to_equal(0)
end)

test("evidence settles a claim only as a whole line", function()
  shared.open("<p>No order placed</p><p>Cart 12</p>")
  verify("there are twelve", { model = "none", evidence = "Cart 12" })
  for _, line in ipairs({ "order placed", "Cart 1" }) do
    fails("assertion", function()
      verify("it is so", { model = "none", evidence = line, timeout = 100 })
    end, "the nearest is")
  end
  local function evidence(claim)
    local model = {
      generate = function()
        return { holds = true, evidence = "Cart", conclusive = true }
      end,
    }
    return select(2, verify(claim, { model = model, meta = true, cache = false })).evidence or false
  end
  expect({ evidence("the cart has 12"), evidence("the cart has 3"), evidence("the cart is not empty") }):to_equal({
    "Cart 12",
    false,
    false,
  })
end)

test("a wrong option is refused before anything is done", function()
  for problem, options in pairs({
    ["`verbs`, `tools`, `vision`"] = { engine = "stagehand" },
    max_steps = { max_steps = 0 },
    ["must be a schema"] = { output = {} },
    ["a tool is"] = { tools = { a = print } },
  }) do
    fails("usage", function()
      agent("go", options)
    end, problem)
  end
end)

test("a goal's claims are found in their usual wordings, and never cut short", function()
  support.site()("<p>Nothing</p>")
  for goal, claim in pairs({
    ["Confirm that the owner is Mr. Jones. Then log out"] = "the owner is Mr. Jones",
    ["verify A-2 is paid, and read the total"] = "A-2 is paid",
    ["Make sure the menu has Search and Find"] = "the menu has Search and Find",
    ["check the box that is blue, confirm the order and check the cart is empty."] = "the cart is empty",
  }) do
    local model, asked = planner({ { step("fail") } })
    fails("agent", function()
      agent(goal, { model = model })
    end)
    expect(asked.plans[1].messages[2].content:match("Its own checks:\n(.*)")):to_equal("1. " .. claim)
  end
end)

test("a claim that ends the goal is checked after the last action, and a reading is no evidence of a deed", function()
  local show = support.site()
  show([[<p>All is well</p><button onclick="document.querySelector('p').remove()">Go</button>]])
  local model =
    planner({ { step("verify", nil, { check = 1 }), step("act", "click Go"), step("verify", 'it has "Go"'), DONE } })
  fails("assertion", function()
    agent('go, then confirm that it says "All is well"', { model = model, timeout = 300 })
  end)
  model = planner({ { step("extract", "the button", { name = "it" }), DONE }, { step("fail") } }, function()
    return { found = true, kind = "copy", data = "Go" }
  end)
  fails("agent", function()
    agent("refund the order", { model = model })
  end, "done was refused")
end)

test("a ref is refused if its own words mean another element", function()
  support.site()(rows({ "Lamp", 1 }, { "Mug", 2 }))
  local model = planner({
    function(shown)
      return {
        step("act", "click Buy in the row for Mug", { element = support.ref(shown, 'button "Buy"'), method = "click" }),
      }
    end,
    { step("fail") },
  })
  fails("agent", function()
    agent("buy the Mug", { model = model, engine = "tools" })
  end, "the words mean another")
  expect(seen()):to_equal({})
end)

test("rows are no lasting evidence for a count, or for all of them", function()
  shared.open("<table><tr><th>Order<th>State<tr><td>A-2<td>Paid</table>")
  local model = {
    generate = function()
      return { holds = true, evidence = "A-2 | Paid", conclusive = true }
    end,
  }
  for claim, lasts in pairs({ ["A-2 is paid"] = true, ["every order is paid"] = false, ["it has 2 orders"] = false }) do
    expect(select(2, verify(claim, { model = model, meta = true, cache = false })).evidence ~= nil):to_equal(lasts)
  end
end)
