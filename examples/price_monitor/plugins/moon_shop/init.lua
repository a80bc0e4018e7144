-- Signs in once, and reads the prices of what the monitor watches.
local monitor, parse = require("monitor"), require("parse")

---@class Offer
---@field name string
---@field price number

local is_signed_in = false

local function sign_in()
  page:navigate(args.shop .. "index.html")
  act("type ada@example.com into Email")
  page:get_by_label("Password"):fill(secret("SHOP_PASSWORD"))
  act("click Sign in")
  print("signed in")
  is_signed_in = true
end

return {
  ---@return Offer[]
  prices = function()
    if not is_signed_in then
      sign_in()
    end
    page:navigate(args.shop .. "products.html")
    local offers = {}
    for _, name in ipairs(monitor.watchlist()) do
      local price = locator(".product"):filter({ has_text = name }):locator(".price"):inner_text()
      table.insert(offers, { name = name, price = parse.number(price) })
    end
    return offers
  end,

  ---@param offer Offer
  on_drop = function(offer)
    monitor.alert(("%s is down to %.2f"):format(offer.name, offer.price))
  end,
}
