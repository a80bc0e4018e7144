local support = require("tests.specs.support")

local fails, open = support.fails, support.open

local PNG, JPEG = "\x89PNG", "\xFF\xD8\xFF\xE0"

--- A picture's size and the colour at its centre, as the browser decodes it.
local function inspect(bytes)
  local hex = bytes:gsub(".", function(byte)
    return ("%02x"):format(byte:byte())
  end)
  local js = [[async (hex) => {
    const bytes = Uint8Array.from(hex.match(/../g), (byte) => parseInt(byte, 16));
    const image = await createImageBitmap(new Blob([bytes]));
    const canvas = new OffscreenCanvas(image.width, image.height).getContext("2d");
    canvas.drawImage(image, 0, 0);
    const [red, green, blue] = canvas.getImageData(image.width / 2, image.height / 2, 1, 1).data;
    return `${image.width}x${image.height} rgb(${red} ${green} ${blue})`;
  }]]
  return page:evaluate(js, hex)
end

--- A file's bytes, read through the page's file input.
local function read_file(path)
  local input = page:locator("input")
  input:set_input_files(path)
  return string.char(table.unpack(input:evaluate("async (input) => [...(await input.files[0].bytes())]")))
end

before_each(function()
  page:set_viewport({ width = 400, height = 300 })
  open([[
    <style>html { scrollbar-width: none } body { margin: 0 } div { height: 300px }</style>
    <div style="background: #f00"></div><div style="background: #0f0"></div><div style="background: #00f"></div>
    <p style="position: absolute; margin: 0; left: 20px; top: 700px; width: 60px; height: 40px; background: #ff0"></p>
    <input type="file" hidden>]])
end)

test("a screenshot is a PNG of the viewport, where it is scrolled to", function()
  local picture = page:screenshot()
  expect(picture:sub(1, 4)):to_equal(PNG)
  expect(inspect(picture)):to_equal("400x300 rgb(255 0 0)")
  page:evaluate("scrollTo(0, 600)")
  expect(inspect(page:screenshot())):to_equal("400x300 rgb(0 0 255)")
end)

test("full_page takes the whole page and leaves the viewport as it was", function()
  page:evaluate("scrollTo(0, 50)")
  expect(inspect(page:screenshot({ full_page = true }))):to_equal("400x900 rgb(0 255 0)")
  expect(page:evaluate("[innerWidth, innerHeight, scrollY]")):to_equal({ 400, 300, 50 })
end)

test("clip is a part of the viewport, or of the page with full_page", function()
  page:evaluate("scrollTo(0, 300)")
  local clip = { x = 10, y = 10, width = 50, height = 30 }
  expect(inspect(page:screenshot({ clip = clip }))):to_equal("50x30 rgb(0 255 0)")
  expect(inspect(page:screenshot({ clip = clip, full_page = true }))):to_equal("50x30 rgb(255 0 0)")
end)

test("a locator's screenshot is of its element, even below the fold", function()
  expect(inspect(page:locator("p"):screenshot())):to_equal("60x40 rgb(255 255 0)")
end)

test("a locator's screenshot holds all of an element that is taller than the viewport", function()
  expect(inspect(page:locator("body"):screenshot())):to_equal("400x900 rgb(0 255 0)")
end)

test("a JPEG of lower quality is smaller", function()
  open("<p>" .. ("Some detail to compress. "):rep(40))
  local rough, fine = page:screenshot({ type = "jpeg", quality = 5 }), page:screenshot({ type = "jpeg", quality = 95 })
  expect(rough:sub(1, 4)):to_equal(JPEG)
  assert(#rough < #fine, "quality made no difference")
end)

test("path also writes the picture, in the type that its ending names", function()
  local png = page:screenshot({ path = args.tmp .. "/page.png" })
  expect(png:sub(1, 4)):to_equal(PNG)
  assert(read_file(args.tmp .. "/page.png") == png, "the file differs from the picture")

  local jpeg = page:locator("p"):screenshot({ path = args.tmp .. "/new-folder/element.jpg" })
  expect(jpeg:sub(1, 4)):to_equal(JPEG)
  assert(read_file(args.tmp .. "/new-folder/element.jpg") == jpeg, "the file differs from the picture")
end)

test("an unknown picture type is a usage error", function()
  fails("usage", function()
    page:screenshot({ type = "gif" })
  end, "gif", "png")
end)
