local support = require("tests.specs.verbs.support")

before_each(support.fresh_cache)

local CLAIM = "the order went through"

--- A model that believes the claim when it is shown "Order placed".
local function judge()
  return support.model(function(request)
    local holds = support.has(support.outline(request), "Order placed")
    return { holds = holds, evidence = holds and "Order placed" or "Card declined", reason = "" }
  end)
end

test("verify gives nothing when the page bears the claim out", function()
  support.show("<p>Order placed</p>")
  local model, requests = judge()
  assert(page:verify(CLAIM, { model = model }) == nil)
  support.contains(support.prompt(requests[1]), CLAIM)
end)

test("verify raises with the claim and the evidence when it does not", function()
  support.show("<p>Card declined</p>")
  local err = support.raises("assertion", verify, CLAIM, { model = (judge()), timeout = support.SHORT })
  support.contains(err.message, CLAIM)
  support.contains(err.message, "Card declined")
end)

test("a verdict whose evidence is not on the page does not pass", function()
  support.show("<p>Card declined</p>")
  local model = support.model({ holds = true, evidence = "Thank you for your order", reason = "" })
  support.raises("schema|assertion", verify, CLAIM, { model = model, timeout = support.SHORT })
end)

test("a verdict is reused on the same page and never on a changed one", function()
  local model, requests = judge()
  support.show("<p>Order placed</p>")
  verify(CLAIM, { model = model })
  verify(CLAIM, { model = model })
  expect(#requests):to_equal(1)
  support.redraw("<p>Order placed</p><p>Then it was cancelled</p>")
  verify(CLAIM, { model = model })
  expect(#requests):to_equal(2)
  support.redraw("<p>Card declined</p>")
  support.raises("assertion", verify, CLAIM, { model = model, timeout = support.SHORT })
end)

test("a verdict for one value of a variable is not reused for another", function()
  support.show("<p>Signed in as Quentin</p>")
  local model = support.model(function(request)
    return { holds = support.has(support.outline(request), "as %user%"), evidence = "Signed in as", reason = "" }
  end)
  verify("%user% is the one signed in", { model = model, variables = { user = "Quentin" } })
  local options = { model = model, variables = { user = "Rosalind" }, timeout = support.SHORT }
  support.raises("assertion", verify, "%user% is the one signed in", options)
end)

test("verify sees neither outside its scope nor what is ignored", function()
  support.show("<aside>Order placed</aside><main>Card declined</main>")
  local model = judge()
  support.raises("assertion", verify, CLAIM, { model = model, scope = locator("main"), timeout = support.SHORT })
  support.raises("assertion", verify, CLAIM, { model = model, ignore = { locator("aside") }, timeout = support.SHORT })
end)

test("with no model, verify raises rather than passes", function()
  support.show("<p>Order placed</p>")
  support.raises("model", verify, CLAIM, { timeout = support.SHORT })
end)
