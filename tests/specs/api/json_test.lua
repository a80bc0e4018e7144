local json = require("json")
local support = require("tests.specs.support")

local fails = support.fails

test("encode writes plain values, with keys sorted", function()
  expect(json.encode({ b = { 1, 2.5, "three", true }, a = false })):to_equal('{"a":false,"b":[1,2.5,"three",true]}')
  expect(json.encode('a "quote"\n\\ 🌙')):to_equal([["a \"quote\"\n\\ 🌙"]])
  expect(json.encode(nil)):to_equal("null")
end)

test("pretty indents the text", function()
  expect(json.encode({ a = { 1 } }, { pretty = true })):to_equal('{\n  "a": [\n    1\n  ]\n}')
end)

test("an empty table is a list unless it is marked or decoded as an object", function()
  expect(json.encode({})):to_equal("[]")
  expect(json.encode(json.object())):to_equal("{}")
  expect(json.encode(json.object({ a = 1 }))):to_equal('{"a":1}')
  expect(json.encode(json.decode('[{},[],{"a":{}}]'))):to_equal('[{},[],{"a":{}}]')
end)

test("null is nil in an object and json.null in a list", function()
  expect(json.decode('{"a":null}').a):to_equal(nil)
  local list = json.decode("[1,null,3]")
  expect({ #list, list[2] == json.null }):to_equal({ 3, true })
  expect(json.encode(list)):to_equal("[1,null,3]")
end)

test("integers stay integers, to the last digit", function()
  expect(math.type(json.decode("7"))):to_equal("integer")
  expect(math.type(json.decode("7.5"))):to_equal("float")
  expect(json.decode("9007199254740993")):to_equal(9007199254740993)
  expect(json.encode(math.maxinteger)):to_equal("9223372036854775807")
end)

test("a decoded object keeps its key order through changes", function()
  local record = json.decode('{"z":1,"m":2,"a":3}')
  expect(json.encode(record)):to_equal('{"z":1,"m":2,"a":3}')
  record.m, record.z, record.b = nil, 9, 4
  expect(json.encode(record)):to_equal('{"z":9,"a":3,"b":4}')
end)

test("decode reads escapes, and keeps keys that look like numbers as text", function()
  expect(json.decode([["\u00e9\ud83c\udf19\t"]])):to_equal("é🌙\t")
  expect(json.decode('{"1":"a"}')):to_equal({ ["1"] = "a" })
end)

test("a table may appear twice in a value, but not inside itself", function()
  local shared = { 1 }
  expect(json.encode({ shared, shared })):to_equal("[[1],[1]]")
  shared[2] = shared
  fails("usage", function()
    json.encode(shared)
  end)
end)

test("encode refuses what it would have to lose", function()
  fails("usage", function()
    json.encode({ 1, 2, name = "mixed" })
  end)
  fails("usage", function()
    json.encode({ callback = print })
  end, "function")
end)

test("decode refuses malformed text", function()
  for _, text in ipairs({ "", "{", "[1,]", "{'a':1}", "1 2", '"Zo\xEB"' }) do
    fails("usage", function()
      json.decode(text)
    end)
  end
end)

test("a key that comes twice keeps its first place and its last value, and does not disturb the next object", function()
  local text = '[{"a":1,"b":2,"c":0},{"a":1,"b":2,"a":3},{"a":1,"b":2,"c":0}]'
  expect(json.encode(json.decode(text))):to_equal('[{"a":1,"b":2,"c":0},{"a":3,"b":2},{"a":1,"b":2,"c":0}]')
end)

test("an error says where in a table the bad value is", function()
  local ok, err = pcall(json.encode, { rows = { 1, { total = print } } })
  expect({ ok, err.message:match("in the table at: %S+") }):to_equal({ false, "in the table at: .rows[2].total" })
end)

test("json.object refuses an empty table that it cannot mark", function()
  local ok, err = pcall(json.object, setmetatable({}, {}))
  expect({ ok, err.kind }):to_equal({ false, "usage" })
  expect(json.encode(json.object(json.decode("{}")))):to_equal("{}")
end)
