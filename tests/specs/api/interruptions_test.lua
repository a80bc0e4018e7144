local support = require("tests.specs.support")

local fails, open, seen = support.fails, support.open, support.seen

local BANNER = [[
  <button data-log="buy" id="buy">Buy</button>
  <dialog id="banner">We use cookies <button data-log="agree" onclick="banner.close()">Agree</button></dialog>
]]

local function agree(banner)
  banner:get_by_role("button"):click()
end

test("a handler clears a banner for an action, an assertion and a verb", function()
  open(BANNER)
  page:add_locator_handler(page:locator("#banner"), agree)
  for _, step in ipairs({
    function()
      page:locator("#buy"):click()
    end,
    function()
      expect(page:locator("#buy")):to_be_enabled()
    end,
    function()
      act("click Buy", support.NO_MODEL)
    end,
  }) do
    page:evaluate("banner.showModal()")
    step()
  end
  expect(seen()):to_equal({ "agree", "buy", "agree", "agree", "buy" })
end)

test("a banner that comes between the aim and the press is cleared, and the press lands once", function()
  open(BANNER .. [[<script>buy.addEventListener("mousemove", () => banner.showModal(), { once: true })</script>]])
  page:add_locator_handler(page:locator("#banner"), agree)
  page:locator("#buy"):click()
  expect(seen()):to_equal({ "agree", "buy" })
end)

test("a banner that comes while an action waits is cleared", function()
  open(BANNER .. [[<script>
    buy.disabled = true;
    setTimeout(() => banner.showModal(), 200);
    banner.onclose = () => buy.disabled = false;
  </script>]])
  page:add_locator_handler(page:locator("#banner"), agree)
  page:locator("#buy"):click()
  expect(seen()):to_equal({ "agree", "buy" })
end)

test("a handler is used as often as it says, and can be removed", function()
  open(BANNER)
  local banner = page:locator("#banner")
  local function buy_under_banner()
    page:evaluate("banner.showModal()")
    page:locator("#buy"):click(support.SHORT)
  end
  page:add_locator_handler(banner, agree, { times = 1 })
  page:evaluate("banner.showModal()")
  page:locator("#buy"):click()
  fails("timeout", buy_under_banner, "covered")
  page:add_locator_handler(banner, agree)
  page:remove_locator_handler(banner)
  fails("timeout", buy_under_banner, "covered")
  expect(seen()):to_equal({ "agree", "buy" })
end)

test("a handler that fails, or leaves its element, fails the action", function()
  open(BANNER)
  page:evaluate("banner.showModal()")
  page:add_locator_handler(page:locator("#banner"), function()
    error("no way")
  end, { times = 1 })
  fails("script", function()
    page:locator("#buy"):click()
  end, "no way")
  page:add_locator_handler(page:locator("#banner"), function() end)
  fails("timeout", function()
    page:locator("#buy"):click(support.SHORT)
  end, "handler must hide it")
  expect(seen()):to_equal({})
end)
