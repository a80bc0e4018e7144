local fails = require("tests.specs.support").fails
local parse = require("parse")

test("numbers, money and dates are read", function()
  expect(math.type(parse.number("12 items"))):to_equal("integer")
  expect(parse.money("1.234,50 €")):to_equal({ amount = 1234.5, currency = "EUR" })
  expect(parse.date("Tuesday, 5 March 2024")):to_equal("2024-03-05")
end)

test("what could be read two ways needs a locale", function()
  fails("schema", function()
    parse.date("01/02/2024")
  end, "`locale`")
  expect(parse.date("01/02/2024", { locale = "en-GB" })):to_equal("2024-02-01")
  expect(parse.number("1.234", { locale = "de" })):to_equal(1234)
  fails("usage", function()
    parse.number("1", { locale = "German" })
  end, "unknown locale")
end)
