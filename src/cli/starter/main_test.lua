-- `moonhand test` runs every *_test.lua file. Each test starts with no cookies or storage.

before_each(function()
  page:navigate("")
end)

test("the page is served without an error", function()
  local response = assert(page:reload())
  expect(response.status):to_equal(200)
end)

test("the page shows some text", function()
  -- An assertion on a locator waits up to 5 seconds to come true.
  expect(locator("body")):to_contain_text(regex([[\S]]))
end)
