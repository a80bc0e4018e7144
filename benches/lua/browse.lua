local passes = require("passes")

passes(function(chapters)
  local headings = {}
  for index, chapter in ipairs(chapters) do
    -- The click waits until the new document is there, so the load state is that document's.
    page:locator(chapter.link):click()
    page:wait_for_load_state("load")
    headings[index] = page:locator(chapter.heading):text_content()
    page:go_back({ wait_until = "load" })
  end
  return headings
end)
