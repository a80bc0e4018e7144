-- Searching and walking the Python documentation, a site that was not written for these tests.

local function link(name)
  return page:get_by_role("link", { name = name, exact = true }):first()
end

local function expect_heading(text)
  expect(page:get_by_role("heading", { level = 1 })):to_contain_text(text)
end

-- The search runs in the page, over an index of several megabytes.
local function wait_for_results()
  page:get_by_text("Search finished"):wait_for({ timeout = 60000 })
end

test("a search leads to the function's entry", function()
  page:navigate("/python/index.html")
  local box = page:get_by_role("textbox", { name = "Quick search" }):first()
  box:fill("namedtuple")
  box:press("Enter")
  expect(page):to_have_url(regex("/search\\.html\\?q=namedtuple"))
  wait_for_results()

  link("collections.namedtuple"):click()
  expect(page):to_have_url(regex("/library/collections\\.html.*#collections\\.namedtuple$"))
  expect(locator("dt:target")):to_contain_text("namedtuple(typename, field_names")
end)

test("plain steps search and open a result", function()
  page:navigate("/python/search.html")
  local form = locator("[role=main] form")
  act("type %query% into Search", { variables = { query = "lru_cache" }, scope = form })
  act("click the search button", { scope = form })
  wait_for_results()

  act("click functools.lru_cache")
  expect_heading("Higher-order functions")
end)

test("links lead down to a function, and history leads back and forth", function()
  page:navigate("/python/index.html")
  act("click Library Reference")
  expect_heading("The Python Standard Library")
  link("Built-in Functions"):click()
  expect_heading("Built-in Functions")
  link("zip()"):click()
  expect(page):to_have_url("/python/library/functions.html#zip")

  page:go_back()
  expect(page):to_have_url("/python/library/functions.html")
  page:go_back()
  expect_heading("The Python Standard Library")
  page:go_forward()
  expect_heading("Built-in Functions")
end)

test("each click on next has arrived before the title is read", function()
  page:navigate("/python/tutorial/index.html")
  local titles = {}
  for chapter = 1, 4 do
    link("next"):click()
    titles[chapter] = page:title():match("^(.-) — ")
  end
  expect(titles):to_equal({
    "1. Whetting Your Appetite",
    "2. Using the Python Interpreter",
    "3. An Informal Introduction to Python",
    "4. More Control Flow Tools",
  })
end)

test("a table is read by its headers, by locator and by extract", function()
  page:navigate("/python/library/stdtypes.html")
  local operations = locator("#boolean-operations-and-or-not table")
  expect(operations:table()[1]):to_equal({
    Operation = "x or y",
    Result = "if x is false, then y, else x",
    Notes = "(1)",
  })

  local row = schema.object({ operation = schema.string(), notes = schema.string() })
  expect(extract(schema.array(row), { scope = operations })):to_equal({
    { operation = "x or y", notes = "(1)" },
    { operation = "x and y", notes = "(2)" },
    { operation = "not x", notes = "(3)" },
  })
end)

test("the module index is read in one call, with links that can be followed", function()
  page:navigate("/python/py-modindex.html")
  local links = {}
  local modules = locator("table.modindextable tr:has(a)"):records({ name = "code", link = "a@href" })
  for _, module in ipairs(modules) do
    links[module.name] = module.link
  end
  assert(#modules > 200, "only " .. #modules .. " modules were read")

  page:navigate(links.zlib)
  expect_heading("Compression compatible with gzip")
end)
