local passes = require("passes")

passes(function(chapters)
  return experimental_batch(function(page)
    local headings = {}
    for index, chapter in ipairs(chapters) do
      page:locator(chapter.link):click()
      page:wait_for_load_state("load")
      -- The mark at its end is there to be read, but shows only under the pointer.
      expect(page:locator(chapter.heading)):to_have_text((chapter.title:gsub("¶", "")))
      headings[index] = chapter.title
      page:go_back({ wait_until = "load" })
    end
    return headings
  end)
end)
