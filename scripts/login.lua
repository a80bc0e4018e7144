-- Signs in, unless the saved login still works. `--state` keeps the login for the next run and for the other scripts.
-- To try it on the bundled shop:
--
--   python3 -m http.server 8000 --bind 127.0.0.1 --directory scripts/shop &
--   SHOP_PASSWORD=moonlight moonhand run scripts/login.lua --base-url http://127.0.0.1:8000/ --state login.json
--
-- The file is as good as the password, so keep it out of version control. Change a default below with --arg NAME=VALUE.

local address = args.url or "products.html" -- A page that asks for a login when there is none.
local user = args.user or "ada@example.com"
local password_variable = args.password_variable or "SHOP_PASSWORD"
local remember = args.remember or "Remember me" -- Empty if the form has no such box.

local user_field = page:get_by_label(args.user_label or "Email", { exact = true })
local password_field = page:get_by_label(args.password_label or "Password", { exact = true })
local submit = page:get_by_role("button", { name = args.submit or "Sign in", exact = true })
local signed_in = page:get_by_text(args.signed_in or "Sign out", { exact = true })

page:navigate(address)
-- `is_visible` does not wait, so first let the page show one or the other.
signed_in:or_(password_field):wait_for()
if signed_in:is_visible() then
  log.info("Already signed in")
  return
end

user_field:fill(user)
password_field:fill(secret(password_variable))
if remember ~= "" then
  page:get_by_label(remember):check()
end
submit:click()
-- The state is saved only after a pass, so a refused login replaces nothing.
expect(signed_in):to_be_visible()
log.info("Signed in as " .. user)
