local support = require("tests.specs.support")

local fails, open, read = support.fails, support.open, support.read

local function download(name)
  return page:expect_download(function()
    page:get_by_text(name):click()
  end)
end

test("a slow download through a new tab is whole when it is given, and leaves no tab", function()
  open('<a href="/attachment?name=slow.zip&body=first-and-second&pause=400" target="_blank">Slow</a>')
  local slow = download("Slow")
  expect(slow.suggested_filename):to_equal("slow.zip")
  expect(slow:path()):to_equal(args.tmp .. "/downloads/slow.zip")
  expect(read(slow:path())):to_equal("first-and-second")
  support.soon(function()
    return #context:pages() == 1
  end)
end)

test("two files with one name are both kept", function()
  open('<a href="/attachment?name=twin.txt&body=one">One</a> <a href="/attachment?name=twin.txt&body=two">Two</a>')
  local one, two = download("One"), download("Two")
  expect({ read(one:path()), read(two:path()) }):to_equal({ "one", "two" })
  expect(two:path()):to_equal(args.tmp .. "/downloads/twin (2).txt")
end)

test("a download that is cut short is an error, and leaves no file", function()
  open('<a href="/attachment?name=cut.zip&cut">Cut</a>')
  fails("navigation", function()
    download("Cut")
  end, "cut.zip", "cut short")
  fails("navigation", function()
    context:download("/attachment?cut", args.tmp .. "/downloads/cut.zip")
  end, "cut short")
  expect(read(args.tmp .. "/downloads/cut.zip")):to_equal(nil)
end)

test("a page's name for a file cannot lead out of the folder", function()
  open('<a href="data:text/plain,x" download="../../.escape">Out</a>')
  local path = download("Out"):path()
  expect(path:match("^(.*)/[^/.][^/]*$")):to_equal(args.tmp .. "/downloads")
end)

test("save_as moves the file, and replaces another only when told to", function()
  open([[<button onclick="Object.assign(document.createElement('a'), {
    href: window.URL.createObjectURL(new Blob([log.push(0)])), download: 'made.txt' }).click()">Make</button>]])
  local path, first, second = args.tmp .. "/kept/made.txt", download("Make"), download("Make")
  local before = first:path()
  first:save_as(path)
  expect({ read(path), read(before) }):to_equal({ "1" })
  fails("usage", function()
    second:save_as(path)
  end, "there already")
  expect({ read(path), read(second:path()) }):to_equal({ "1", "2" })
  second:save_as(path, { overwrite = true })
  expect(read(path)):to_equal("2")
end)

for name, link in pairs({
  ["a link"] = '<a href="/attachment?body=total&delay=200">Invoice</a>',
  ["a new-tab link"] = '<a href="/attachment?body=total&delay=200" target="_blank">Invoice</a>',
  ["a link marked as a download"] = '<a href="/answer?body=total&delay=400" download="invoice.txt">Invoice</a>',
  ["a cross-site frame"] = ('<iframe src="%s"></iframe>'):format(
    args.other_site .. support.markup('<a href="/attachment?body=total">Invoice</a>')
  ),
}) do
  test("act gives the download of " .. name, function()
    open(link)
    local result = act("click Invoice", { model = "none", cache = false })
    expect(read(result.download:path())):to_equal("total")
    expect(result.popup):to_equal(nil)
  end)
end

test("a navigation that is a download is one inside expect_download", function()
  local report = page:expect_download(function()
    page:navigate("/attachment?name=opened.txt")
  end)
  expect(read(report:path())):to_equal("A report.\n")
end)

test("a handler keeps the downloads that it wants, and others are thrown away", function()
  open('<a href="/attachment?name=wanted.txt">Wanted</a> <a href="/attachment?name=unwanted.txt">Other</a>')
  page:get_by_text("Other"):click()
  local path
  page:on("download", function(begun)
    path = begun.suggested_filename == "wanted.txt" and begun:path()
  end)
  page:get_by_text("Wanted"):click()
  support.soon(function()
    return path
  end)
  expect({ read(path), read(args.tmp .. "/downloads/unwanted.txt") }):to_equal({ "A report.\n" })
end)

test("expect_download says when none began", function()
  fails("timeout", function()
    page:expect_download(function() end, support.SHORT)
  end, "no download began")
end)

test("context:download sends the context's cookies, follows redirects and refuses an error page", function()
  page:navigate("/answer?set-cookie=" .. support.escaped("session=42; HttpOnly; SameSite=Strict"))
  local path = context:download("/redirect?to=/echo", args.tmp .. "/echo.json")
  expect(require("json").decode(read(path)).headers.cookie):to_equal("session=42")
  fails("usage", function()
    context:download("/echo", path)
  end, "there already")
  fails("navigation", function()
    context:download("/status/404", args.tmp .. "/missing.html")
  end, "HTTP 404")
  expect({ read(args.tmp .. "/missing.html"), #context:pages() }):to_equal({ nil, 1 })
end)

test("context:download keeps every byte of a large file", function()
  local path = context:download("/python/searchindex.js", args.tmp .. "/index.js")
  local picture = context:download("/python/_static/py.png", args.tmp .. "/py.png")
  expect(read(path) == read("/usr/share/doc/python3.11/html/searchindex.js")):to_equal(true)
  expect(read(picture) == read("/usr/share/doc/python3.11/html/_static/py.png")):to_equal(true)
end)

local CHOOSING = [[<button onclick="
  const input = Object.assign(document.createElement('input'), { type: 'file' });
  input.onchange = async () => { const [file] = input.files; input.value = ''; this.textContent = await file.text() };
  input.click()">Attach</button>]]

test("a file chooser is answered for an input that is in no document, in a cross-site frame", function()
  open(('<iframe src="%s"></iframe>'):format(args.other_site .. support.markup(CHOOSING)))
  local button = page:locator("iframe >> button")
  local chooser = page:expect_file_chooser(function()
    button:click()
  end)
  expect(chooser:is_multiple()):to_equal(false)
  fails("usage", function()
    chooser:set_files("tests/pages/files/missing.txt")
  end, "missing.txt")
  fails("rejected", function()
    chooser:set_files({ "tests/pages/files/letter.txt", "tests/pages/files/stock.csv" })
  end, "one file only")
  chooser:set_files("tests/pages/files/letter.txt")
  expect(button):to_have_text(read("tests/pages/files/letter.txt"))
end)

test("a file chooser whose page has left is stale", function()
  open(CHOOSING)
  local chooser = page:expect_file_chooser(function()
    page:get_by_role("button"):click()
  end)
  page:reload()
  fails("stale", function()
    chooser:set_files("tests/pages/files/letter.txt")
  end)
end)

test("a download that an earlier step gave up on is never given for a later one", function()
  open([[<a href="/answer?body=first&delay=900" download="a.txt">First</a>
    <a href="/answer?body=second&delay=1200" download="b.txt">Second</a>
    <a href="/redirect?to=/attachment&delay=900" download>Moved</a>]])
  local function give_up_on(name)
    fails("timeout", function()
      page:expect_download(function()
        page:get_by_text(name):click()
      end, { timeout = 50 })
    end)
  end
  give_up_on("First")
  expect(read(download("Second"):path())):to_equal("second")
  give_up_on("Moved")
  local ok, outcome = pcall(download, "Second")
  expect(ok and read(outcome:path()) == "second" or outcome.kind == "ambiguous"):to_equal(true)
end)

test("a download that a new tab begins a moment later is its opener's", function()
  local shortly = support.markup("<script>setTimeout(() => location = '/attachment?body=late', 200)</script>")
  open(('<a href="%s" target="_blank">Get</a>'):format(shortly))
  expect(read(download("Get"):path())):to_equal("late")
end)

test("context:download does not save a login page as a PDF, or trust a link's host with a login", function()
  context:set_extra_headers({ Authorization = "Bearer 1" })
  open("")
  fails("navigation", function()
    context:download("/redirect?to=/status/200", args.tmp .. "/invoice.pdf")
  end, "led to the page", "/status/200")
  support.contains(read(context:download("/status/200", args.tmp .. "/page.html")), "Status 200")
  support.contains(read(context:download("/echo", args.tmp .. "/own.json")), "Bearer")
  support.lacks(read(context:download(args.other_site .. "/echo", args.tmp .. "/other.json")), "Bearer")
end)
