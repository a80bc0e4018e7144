-- Quill. Its state is a list of runs of text, each with its formats.
local app = require("tests.specs.real.widgets.app")

local app_test, state, steps = app.tests_of("editor"), app.state, app.steps

local function editor()
  return page:get_by_role("textbox", { name = "Message" })
end

local function bold(text)
  return { insert = text, attributes = { bold = true } }
end

app_test("fill replaces every paragraph, and clear leaves none", function()
  editor():fill("One\nTwo\n\nFour")
  expect(state()):to_equal({ { insert = "One\nTwo\n\nFour\n" } })
  editor():clear()
  expect(state()):to_equal({ { insert = "\n" } })
end)

app_test("type appends, and keeps the formats that were there", function()
  editor():type(" goes on\nThird")
  expect(state()):to_equal({ { insert = "First " }, bold("draft"), { insert = "\nSecond line goes on\nThird\n" } })
end)

app_test("the toolbar makes what is typed next bold", function()
  editor():fill("Plain ")
  page:get_by_role("button", { name = "bold" }):click()
  editor():type("loud")
  expect(state()):to_equal({ { insert = "Plain " }, bold("loud"), { insert = "\n" } })
end)

app_test("plain steps replace the text and make it bold", function()
  steps("type Hello into Message", "press Control+a in Message", "click Bold")
  expect(state()):to_equal({ bold("Hello"), { insert = "\n" } })
end)

app_test("a plain step enters several paragraphs", function()
  act("fill Message with %text%", { model = "none", variables = { text = "Dear Ada,\nThank you." } })
  expect(state()):to_equal({ { insert = "Dear Ada,\nThank you.\n" } })
end)
