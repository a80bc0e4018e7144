local passes = require("passes")

passes(function(contacts)
  local statuses = {}
  for index, contact in ipairs(contacts) do
    page:locator("#name"):fill(contact.name)
    page:locator("#email"):fill(contact.email)
    page:locator("#city"):fill(contact.city)
    page:locator("#save"):click()
    statuses[index] = page:locator("#status"):text_content()
  end
  return statuses
end)
