local shared = require("tests.specs.support")
local support = require("tests.specs.agent.support")

local contains, fails, lacks = shared.contains, shared.fails, shared.lacks
local DONE, planner, step = support.DONE, support.planner, support.step

local VERIFY = step("verify", 'it has "Ready"')
local FIELD_STYLE = "position:fixed;left:0;top:100px;width:300px;height:60px;font:20px/20px monospace;padding:0"

-- A red canvas at 70% to 80% of the visible area on both axes, on a scrolled page.
local CANVAS_PAGE = [[<body style="margin:0;height:9000px"><p>Ready</p>
  <canvas style="position:fixed;left:70vw;top:70vh;width:10vw;height:10vh;background:red"
    onclick="log.push(Math.round(event.clientX / innerWidth * 100), Math.round(event.clientY / innerHeight * 100))">
  </canvas><script>scrollTo(0, 500)</script>]]

-- Returns the size of a base64 PNG and the centre of its red pixels.
local LOCATE_RED_AREA = [[async (data) => {
  const image = await createImageBitmap(new Blob([Uint8Array.from(atob(data), (char) => char.charCodeAt(0))]));
  const { width, height } = image;
  const context = new OffscreenCanvas(width, height).getContext("2d");
  context.drawImage(image, 0, 0);
  const pixels = new Uint32Array(context.getImageData(0, 0, width, height).data.buffer);
  const first = pixels.indexOf(0xff0000ff);
  const last = pixels.lastIndexOf(0xff0000ff);
  return { width, height, x: (first % width + last % width) / 2, y: (first + last) / width / 2 };
}]]

for name, options in pairs({
  ["the default viewport"] = {},
  ["a large viewport"] = { viewport = { width = 2560, height = 1440 } },
  ["a wide viewport"] = { viewport = { width = 3000, height = 400 } },
  ["a phone that zooms out"] = { device = "iPhone 15" },
  ["a tablet"] = { device = "iPad Pro 11" },
}) do
  test("a screenshot fits the image size limit and its coordinates map back, on " .. name, function()
    local device_context = browser:new_context(options)
    local tab = device_context:new_page()
    tab:navigate("data:text/html," .. require("url").encode("<!doctype html><script>log = []</script>" .. CANVAS_PAGE))
    local located, model, asked
    model, asked = planner({
      function()
        located = tab:evaluate(LOCATE_RED_AREA, asked.plans[1].messages[1].image.data)
        return { step("click", nil, { x = located.x, y = located.y }), VERIFY, DONE }
      end,
    })
    tab:agent("click the red area", { model = model, engine = "vision", cache = false })
    expect(tab:evaluate("log")):to_equal({ 75, 75 })
    contains(asked.plans[1].messages[1].content, ("The picture is %d by %d."):format(located.width, located.height))
    local tile_count = math.ceil(located.width / 28) * math.ceil(located.height / 28)
    expect(math.max(located.width, located.height) <= 1568 and tile_count <= 1568):to_equal(true)
    expect(math.max(located.width, located.height) >= 1200):to_equal(true)
    device_context:close()
  end)
end

test("Gemini's coordinates are normalized to 1000", function()
  support.site()(CANVAS_PAGE)
  local model, asked = planner({ { step("click", nil, { x = 750, y = 750 }), VERIFY, DONE } })
  model.name = "openrouter/google/gemini-3.8-flash"
  agent("click the red area", { model = model, engine = "vision" })
  expect(shared.seen()):to_equal({ 75, 75 })
  contains(asked.plans[1].messages[1].content, "1000, 1000 its bottom right")
end)

local function build_input(value)
  return ('<p>Ready</p><input aria-label="Name" style="%s" value="%s">'):format(FIELD_STYLE, value)
end

local function build_click(x)
  return step("click", nil, { x = x, y = 110, sets_cursor = true })
end

local function build_type(text)
  return step("type", nil, { value = text, at_cursor = true })
end

local function build_triple_click()
  return step("click", nil, { x = 20, y = 110, click_count = 3 })
end

local function run_steps(...)
  local model = planner({ { ... }, { VERIFY, DONE } })
  return agent("enter Ada Lovelace", { model = model, engine = "vision" })
end

test("a computer tool's second type call appends, and is replayed only on an unchanged page", function()
  local show = support.site()
  show(build_input(""))
  local result = run_steps(build_click(20), build_type("Ada"), build_type(" Lovelace"))
  expect(locator("input")):to_have_value("Ada Lovelace")
  contains(result.script, [[act('enter "Ada" into the "Name" textbox')]], 'keyboard:type(" Lovelace")')

  show()
  agent("enter Ada Lovelace", { model = "none", engine = "vision" })
  expect(locator("input")):to_have_value("Ada Lovelace")
  show()
  assert(load(result.script))()
  expect(locator("input")):to_have_value("Ada Lovelace")

  show(build_input("Grace"))
  fails("stale", function()
    agent("enter Ada Lovelace", { model = "none", engine = "vision" })
  end)
  expect(locator("input")):to_have_value("Grace")
end)

test("a computer tool types at the clicked position in existing text", function()
  support.site()(build_input("Lovelace"))
  run_steps(build_click(4), build_type("Ada "))
  expect(locator("input")):to_have_value("Ada Lovelace")
end)

test("typing over a fully selected input is a fill that does not depend on the screenshot", function()
  local select_all = step("press", nil, { value = "ControlOrMeta+a" })
  for _, steps in ipairs({
    { build_triple_click(), build_type("Ada") },
    { build_click(20), select_all, build_type("Ada") },
  }) do
    support.site()(build_input("Grace"))
    local result = run_steps(table.unpack(steps))
    expect(locator("input")):to_have_value("Ada")
    lacks(result.script, "picture_digest", "keyboard")
  end
end)

test("a triple click in a text area selects one line only", function()
  support.site()(('<p>Ready</p><textarea style="%s">Grace\nHopper</textarea>'):format(FIELD_STYLE))
  run_steps(build_triple_click(), build_type("Ada"))
  expect(locator("textarea")):to_have_value(regex("^Ada\\n?Hopper$"))
end)

test("a variable is not inserted into existing text", function()
  support.site()(build_input("Dear "))
  local model, asked = planner({ { build_click(290), build_type("%name%") }, { VERIFY, DONE } })
  agent("greet %name%", { model = model, engine = "vision", variables = { name = "Lovelace" } })
  contains(asked.plans[2].messages[2].content, "%name% cannot be added to existing text")
  expect(locator("input")):to_have_value("Dear ")
end)

test("a secret is masked in a screenshot that is scaled down", function()
  page:set_viewport({ width = 2560, height = 1440 })
  support.site()(build_input(""))
  local function capture_digest(value)
    locator("input"):evaluate("(input, value) => { input.value = value }", value)
    local view = require("model").view({ picture = true, fit_screenshot = true })
    expect(view.screenshot_scale < 1):to_equal(true)
    return view.picture_digest
  end
  expect(capture_digest(secret("SPEC_SECRET"))):to_equal(capture_digest(secret("SPEC_SECRET_LONG")))
  expect(capture_digest("plain")):not_to_equal(capture_digest("other"))
end)
