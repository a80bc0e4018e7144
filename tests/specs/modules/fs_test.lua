local fails = require("tests.specs.support").fails
local fs = require("fs")

local count, root = 0, ""

before_each(function()
  count = count + 1
  root = ("%s/fs-%d/"):format(args.tmp, count)
end)

test("bytes are written, added to and read as they are", function()
  local path = root .. "new/data.bin"
  expect({ fs.exists(path), fs.stat(path) == nil }):to_equal({ false, true })
  fs.write(path, "\239\187\191\0")
  fs.append(path, "\255\r\n")
  assert(fs.read(path) == "\239\187\191\0\255\r\n")
  expect({ fs.stat(path).kind, fs.stat(path).size, fs.stat(root).kind }):to_equal({ "file", 7, "folder" })
  assert(math.abs(fs.stat(path).modified / 1000 - os.time()) < 600)
  fails("usage", function()
    fs.read(root .. "absent")
  end, "cannot read", "absent")
end)

test("a listing is sorted and can be narrowed", function()
  for _, name in ipairs({ "b.csv", "a.txt", "in/c.csv", "in/deep/d.csv" }) do
    fs.write(root .. name, "")
  end
  local function names(options)
    return (table.concat(fs.list(root, options), " "):gsub(root:gsub("%p", "%%%0"), ""))
  end
  expect(names()):to_equal("a.txt b.csv in")
  expect(names({ glob = "*.csv" })):to_equal("b.csv")
  expect(names({ glob = "*.csv", recursive = true })):to_equal("b.csv in/c.csv in/deep/d.csv")
  expect(names({ glob = "in/*.csv" })):to_equal("in/c.csv")
  fails("usage", function()
    fs.list(root .. "a.txt")
  end, "cannot list")
end)

test("a full folder is removed only on request", function()
  fs.mkdir(root .. "full/inner")
  fails("usage", function()
    fs.remove(root .. "full")
  end, "recursive = true")
  expect({ fs.remove(root .. "full", { recursive = true }), fs.remove(root .. "full") }):to_equal({ true, false })
end)

test("a copy or a move overwrites only on request", function()
  local a, b = root .. "a", root .. "in/b"
  fs.write(a, "old")
  fs.copy(a, b)
  fs.write(a, "new")
  for _, transfer in ipairs({ fs.copy, fs.rename }) do
    fails("usage", function()
      transfer(a, b)
    end, "overwrite = true")
  end
  expect(fs.read(b)):to_equal("old")
  fs.copy(a, a, { overwrite = true })
  fs.rename(a, b, { overwrite = true })
  expect({ fs.read(b), fs.exists(a) }):to_equal({ "new", false })
end)

test("a secret is not written", function()
  for _, write in ipairs({ fs.write, fs.append }) do
    fails("usage", function()
      write(root .. "key", "key=" .. secret("SPEC_SECRET"))
    end, ":reveal()")
  end
  expect(fs.exists(root .. "key")):to_equal(false)
end)

test("a bad argument to io.open names the function and the script's line", function()
  local _, message = pcall(function()
    local file = io.open("x", "rw")
    return file
  end)
  assert(message:find("fs_test.lua:%d+: bad argument #2 to 'open'"), message)
end)
