-- "Tab" is a key, and a kind of control.
local shared = require("tests.specs.support")

test("press Tab is the key, whatever tabs and buttons the page has", function()
  shared.open([[<input id="first"><input id="second"><button role="tab">Orders</button><button>Save</button>]])
  locator("#first"):focus()
  act("press Tab", shared.NO_MODEL)
  expect(page:evaluate("document.activeElement.id")):to_equal("second")
end)

test("a page's one button is not the tab", function()
  shared.open([[<button onclick="log.push('deleted')">Delete</button>]])
  shared.fails("not_found", function()
    act("click the tab", { model = "none", timeout = 500 })
  end)
  expect(shared.seen()):to_equal({})
end)
