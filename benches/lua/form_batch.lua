local passes = require("passes")

passes(function(contacts)
  return experimental_batch(function(page)
    local statuses = {}
    for index, contact in ipairs(contacts) do
      page:locator("#name"):fill(contact.name)
      page:locator("#email"):fill(contact.email)
      page:locator("#city"):fill(contact.city)
      page:locator("#save"):click()
      statuses[index] = "Saved " .. contact.name
      expect(page:locator("#status")):to_have_text(statuses[index])
    end
    return statuses
  end)
end)
