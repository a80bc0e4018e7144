local fails = require("tests.specs.support").fails
local url = require("url")

test("an address comes apart and goes back together", function()
  local address = "https://ada:p%40ss@shop.example:8443/a%20b?tag=x&tag=y&q=caf%C3%A9+noir#top"
  expect(url.parse(address)):to_equal({
    scheme = "https",
    username = "ada",
    password = "p@ss",
    host = "shop.example",
    port = 8443,
    path = "/a%20b",
    query = { tag = { "x", "y" }, q = "café noir" },
    fragment = "top",
  })
  for _, whole in ipairs({ address, "http://[::1]/", "mailto:ada@shop.example", "file:///tmp/a" }) do
    expect(url.build(url.parse(whole))):to_equal(whole)
  end
  expect(url.build({ host = "shop.example", path = "a?b" })):to_equal("https://shop.example/a%3Fb")
end)

test("links are resolved and parameters set", function()
  expect(url.resolve("https://shop.example/a/b", "../c?d")):to_equal("https://shop.example/c?d")
  local address = url.with_query("https://shop.example/?page=1&utm=x&q=a%20b", { page = 4 / 2, utm = {} })
  expect(address):to_equal("https://shop.example/?q=a%20b&page=2")
  expect({ url.encode("a b/é"), url.decode("a%20b+c") }):to_equal({ "a%20b%2F%C3%A9", "a b+c" })
end)

test("what is made from a secret is a secret", function()
  local key = secret("SPEC_SECRET")
  for _, made in ipairs({
    url.encode(key),
    url.with_query("https://shop.example", { key = key }),
    url.build({ host = "shop.example", password = key }),
  }) do
    expect(tostring(made)):to_equal("***")
    assert(made:reveal():find(url.encode(key:reveal()), 1, true))
  end
  fails("usage", function()
    url.parse("https://shop.example/" .. key)
  end, ":reveal()")
end)

test("what is not an address is refused", function()
  fails("usage", function()
    url.parse("shop.example:80/a")
  end, "not a whole address")
  fails("usage", function()
    url.build({ host = "shop.example/a" })
  end, "host")
  fails("usage", function()
    url.decode("%FF")
  end, "not UTF-8")
end)
