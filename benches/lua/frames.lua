local passes = require("passes")

passes(function(contacts)
  local outer = page:locator("#outer")
  local inner = outer:locator("#inner")
  local statuses = {}
  for index, contact in ipairs(contacts) do
    page:locator("#name"):fill(contact.name)
    outer:locator("#email"):fill(contact.email)
    inner:locator("#city"):fill(contact.city)
    inner:locator("#save"):click()
    statuses[index] = inner:locator("#status"):text_content()
  end
  return statuses
end)
