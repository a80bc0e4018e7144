local fs = require("fs")
local http = require("http")
local json = require("json")
local support = require("tests.specs.support")
local url = require("url")

local fails = support.fails

test("a response has its status, address, headers and body", function()
  local response = http.get("/status/404")
  expect({ response.status, response.ok }):to_equal({ 404, false })
  support.contains(response.headers["content-type"], "text/html")
  support.contains(response:text(), "Status 404")
  expect(tostring(response)):to_equal("response 404 from " .. response.url)
  fails("schema", function()
    response:json()
  end, "response 404", "is not JSON")
  fails("usage", response.text, "response:text()")
end)

test("the query and the headers are sent", function()
  local options = { query = { page = 2, q = "a&b é" }, headers = { ["X-Try"] = 1, ["User-Agent"] = "mine" } }
  local got = http.get("/echo?page=1&kept=yes", options):json()
  expect(got.query):to_equal({ page = "2", q = "a&b é", kept = "yes" })
  expect({ got.headers["x-try"], got.headers["user-agent"] }):to_equal({ "1", "mine" })
  expect(http.get("/echo", { query = {}, headers = {} }).ok):to_equal(true)
end)

test("a body is JSON, a form or bytes", function()
  local got = http.post("/echo", { json = { n = 1 } }):json()
  expect({ got.method, got.body, got.headers["content-type"] }):to_equal({ "POST", '{"n":1}', "application/json" })
  expect(http.post("/echo", { form = { tag = { "a b", "c" } } }):json().body):to_equal("tag=a+b&tag=c")
  got = http.request("put", "/echo", { body = "\0\255\1", headers = { ["Content-Type"] = "image/png" } }):json()
  expect({ got.method, got.headers["content-length"], got.headers["content-type"] }):to_equal({
    "PUT",
    "3",
    "image/png",
  })
  expect(http.get("/log.js").body):to_equal(fs.read("tests/pages/log.js"))
end)

test("redirects are followed up to a limit", function()
  local response = http.post("/redirect?to=/echo", { body = "x", headers = { authorization = "kept" } })
  expect(url.parse(response.url).path):to_equal("/echo")
  local got = response:json()
  expect({ got.method, got.body, got.headers.authorization }):to_equal({ "GET", "", "kept" })
  expect(http.get("/redirect?to=/echo", { max_redirects = 0 }).headers.location):to_equal("/echo")
  fails("navigation", function()
    http.get("/redirect", { max_redirects = 3 })
  end, "more than 3 redirects")
  fails("navigation", function()
    http.get("/redirect?to=data:,x")
  end, "not HTTP")
end)

test("a server that never answers is a timeout", function()
  fails("timeout", function()
    http.get("/never", { timeout = 100 })
  end, "100 ms")
end)

test("a secret is sent, but not on to another origin", function()
  local key = secret("SPEC_SECRET")
  local got = http.post("/echo", { headers = { ["x-key"] = key }, query = { key = key }, body = json.encode({ key }) })
  got = got:json()
  assert(got.headers["x-key"] == key:reveal() and got.query.key == key:reveal() and got.body:find("m4rker"))
  got = http.get("/redirect", { query = { to = args.other_site .. "/echo" }, headers = { ["x-key"] = key } }):json()
  expect(got.headers["x-key"] == nil):to_equal(true)
end)

test("a wrong request is refused before it is sent", function()
  for expected, options in pairs({
    ["line break"] = { headers = { a = "b\r\nc: d" } },
    ["not a header's name"] = { headers = { ["a: b"] = "c" } },
    ["cannot be set"] = { headers = { Host = "localhost" } },
    ["only one of"] = { json = {}, body = "" },
    ["`a` must be text"] = { query = { a = { b = 1 } } },
    ["did you mean `headers`"] = { header = {}, body = "" },
  }) do
    fails("usage", function()
      http.post("/echo", options)
    end, expected)
  end
  fails("usage", function()
    http.get("data:,x")
  end, "not an http")
end)
