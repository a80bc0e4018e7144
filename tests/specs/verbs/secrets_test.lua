local json = require("json")
local support = require("tests.specs.verbs.support")

local folder
before_each(function()
  folder = support.fresh_cache()
end)

--- No recognisable piece of either secret is in `text`, plain or in base64.
local function assert_clean(text)
  for _, piece in ipairs({ "m4rk", "S3cret", "and-more", "bTRya2Vy", "LWFuZC1tb3Jl" }) do
    support.lacks(text, piece)
  end
end

--- What a model is sent about the page as it is now.
local function prompt_now()
  local model, requests = support.extracting("Nothing much.", "derived")
  extract("a summary", { model = model, cache = false })
  return support.prompt(requests[1])
end

local function type_secret(field)
  act("type %it% into " .. field, { variables = { it = secret("SPEC_SECRET") } })
end

test("a secret is typed as it is and prints as stars", function()
  page:navigate("/verbs/token.html")
  type_secret("Password")
  expect(locator("#password"):input_value()):to_equal(os.getenv("SPEC_SECRET"))
  expect(tostring(secret("SPEC_SECRET"))):to_equal("***")
end)

test("a secret joined to text is typed whole and stays a secret", function()
  page:navigate("/verbs/token.html")
  local header = "Bearer " .. secret("SPEC_SECRET")
  act("type %it% into Token", { variables = { it = header } })
  expect(locator("#token"):input_value()):to_equal("Bearer " .. os.getenv("SPEC_SECRET"))
  assert_clean(tostring(header) .. prompt_now())
end)

test("a password field's value is never in the outline, secret or not", function()
  page:navigate("/verbs/token.html")
  locator("#password"):fill("plain-hunter2")
  for _, text in ipairs({ page:snapshot(), extract(), prompt_now() }) do
    support.contains(text, "Password")
    support.lacks(text, "hunter2")
  end
end)

test("a secret stays out of the prompt after the page shows the password", function()
  page:navigate("/verbs/token.html")
  type_secret("Password")
  act("click Show password")
  expect(locator("#password")):to_have_attribute("type", "text")
  assert_clean(prompt_now())
end)

test("a secret that a locator typed into a text field stays out of the prompt", function()
  page:navigate("/verbs/token.html")
  locator("#token"):fill(secret("SPEC_SECRET"))
  assert_clean(prompt_now())
end)

test("a secret that a form repeats is in no prompt, result, history or cache file", function()
  page:navigate("/verbs/token.html")
  local filling, requests = support.acting("#token", "fill", "%it%")
  local result = act("my token is %it%", { model = filling, variables = { it = secret("SPEC_SECRET") } })
  locator("#send"):click()
  expect(locator("h1")):to_contain_text("Welcome")
  local clicking, later = support.acting("#again")
  act("once more, please", { model = clicking })

  support.contains(support.outline(later[1]), "Welcome, ***")
  support.contains(support.read_folder(folder), "my token is")
  assert_clean(support.prompt(requests[1]) .. support.prompt(later[1]))
  assert_clean(result.message .. json.encode(result.actions))
  assert_clean(json.encode(history()))
  assert_clean(support.read_folder(folder))
end)

test("a secret stays out of errors that quote the page", function()
  local value = secret("SPEC_SECRET"):reveal()
  support.show(("<button>Revoke %s</button> <button>Revoke %s</button>"):format(value, value))
  local err = support.raises("not_found|ambiguous", act, "click Revoke", { timeout = support.SHORT })
  support.contains(err.message, "Revoke ***")
  assert_clean(tostring(err))
end)

test("a secret that a field cuts short stays out of the error", function()
  support.show([[<label>Token <input maxlength="10"></label>]])
  assert_clean(tostring(support.raises("rejected", type_secret, "Token")))
end)

for _, order in ipairs({ { "SPEC_SECRET", "SPEC_SECRET_LONG" }, { "SPEC_SECRET_LONG", "SPEC_SECRET" } }) do
  test(("a secret that contains another is masked whole when %s is read first"):format(order[1]), function()
    support.show(("<p>one %s two %s end</p>"):format(secret(order[1]):reveal(), secret(order[2]):reveal()))
    support.contains(prompt_now(), "one *** two *** end")
  end)
end

for title, encode in pairs({
  ["URL-encoded"] = "encodeURIComponent(value)",
  ["form-encoded"] = "new URLSearchParams({ key: value }).toString()",
  ["JSON-escaped"] = [[JSON.stringify(value).replaceAll("/", "\\/")]],
  ["base64"] = "btoa(value)",
}) do
  test(("a %s copy of a secret is masked"):format(title), function()
    local copies = {}
    for _, name in ipairs({ "SPEC_SECRET", "SPEC_SECRET_LONG" }) do
      table.insert(copies, page:evaluate("(value) => " .. encode, secret(name):reveal()))
    end
    support.show("<p>copies: " .. table.concat(copies, " ") .. "</p>")
    local prompt = prompt_now()
    support.contains(prompt, "copies: ")
    assert_clean(prompt)
    support.lacks(prompt, copies[2]:sub(-8))
  end)
end

test("a secret inside longer base64 text is masked at any offset", function()
  for _, user in ipairs({ "al:", "ann:", "anna:" }) do
    local encoded = page:evaluate("(text) => btoa(text)", user .. secret("SPEC_SECRET"):reveal())
    support.show("<p>Basic " .. encoded .. "</p>")
    support.lacks(prompt_now(), encoded:sub(9, 20))
  end
end)

test("a secret is masked before long names and values are cut", function()
  local parts = {}
  for length = 0, 520, 8 do
    local text = ("padding "):rep(length // 8) .. secret("SPEC_SECRET"):reveal() .. " and so on"
    table.insert(parts, ('<p><button>%s</button><input aria-label="Key" value="%s"></p>'):format(text, text))
  end
  support.show(table.concat(parts))
  assert_clean(prompt_now())
  assert_clean(support.raises("not_found|ambiguous", act, "click padding", { timeout = support.SHORT }).message)
end)

test("extracted data is never altered, and the cache keeps no secret of it", function()
  local value = secret("SPEC_SECRET"):reveal()
  support.show("<dl><dt>Key<dd>" .. value .. "</dl>")
  expect(extract(schema.object({ key = schema.string() })).key):to_equal(value)
  assert_clean(support.read_folder(folder))
end)

test("a verb types a secret only on the site where it was first used", function()
  local options = { variables = { it = secret("SPEC_SECRET") } }
  page:navigate("/verbs/token.html")
  act("type %it% into Token", options)
  page:navigate(args.other_site .. "/verbs/token.html")
  support.raises("permission|blocked", act, "type %it% into Token", options)
  expect(locator("#token")):to_have_value("")
end)

test("a verb does not type a secret into a frame from another site", function()
  support.show(('<iframe src="%s/verbs/frame.html"></iframe>'):format(args.other_site))
  local field = locator("iframe"):locator("#card")
  field:wait_for()
  support.raises("permission|blocked", type_secret, "Card number")
  expect(field):to_have_value("")
end)

test("a secret with domains is typed there and nowhere else", function()
  local host = args.other_site:match("//([^:/]+)")
  local options = { variables = { it = secret("SPEC_SECRET_LONG", { domains = { host } }) } }
  page:navigate("/verbs/token.html")
  support.raises("permission|blocked", act, "type %it% into Token", options)
  expect(locator("#token")):to_have_value("")
  page:navigate(args.other_site .. "/verbs/token.html")
  act("type %it% into Token", options)
  expect(locator("#token"):input_value()):to_equal(os.getenv("SPEC_SECRET_LONG"))
end)

test("a one-time code cannot come from a secret that is not base32, and the error does not quote it", function()
  local key = secret("SPEC_SECRET")
  assert_clean(tostring(support.raises("usage", key.totp, key)))
end)

test("a secret that is joined into an instruction is typed, replayed and kept out of the prompt", function()
  local model, requests = support.model(function(request)
    return support.action(support.ref_of(request, "#token"), "fill", request.messages[2].content:match("%%[%w_]+%%"))
  end)
  for _ = 1, 2 do
    page:navigate("/verbs/token.html")
    act("my token is " .. secret("SPEC_SECRET"), { model = model })
    expect(locator("#token"):input_value()):to_equal(os.getenv("SPEC_SECRET"))
  end
  expect(#requests):to_equal(1)
  assert_clean(support.prompt(requests[1]) .. support.read_folder(folder))
end)
