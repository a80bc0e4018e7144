-- Holds an outline against what Chrome says of the same page.

local read_outline = require("outline_reader")

local oracle = {}

-- Each role that counts as a control, with the ARIA role that it is compared as.
local CONTROLS = {
  ColorWell = "textbox",
  Date = "textbox",
  DateTime = "textbox",
  InputTime = "textbox",
  DisclosureTriangle = "button",
  DisclosureTriangleGrouped = "button",
  ["doc-backlink"] = "link",
  ["doc-biblioref"] = "link",
  ["doc-glossref"] = "link",
  ["doc-noteref"] = "link",
}
for role in
  ([[button checkbox combobox link listbox menuitem menuitemcheckbox menuitemradio option radio searchbox slider
  spinbutton switch tab textbox treeitem]]):gmatch("%S+")
do
  CONTROLS[role] = role
end

-- Below these are the browser's own parts of one control: a date's boxes, a select's options.
local OPAQUE = { ColorWell = true, Date = true, DateTime = true, InputTime = true, MenuListPopup = true }

local function squeeze(text)
  return (text:gsub("\u{a0}", " "):gsub("\u{200b}", ""):gsub("%s+", " "):match("^ ?(.-) ?$"))
end

local function describe(role, name)
  return ("%s %q"):format(CONTROLS[role], squeeze(name))
end

local function tally(items)
  local counts = {}
  for _, item in ipairs(items) do
    counts[item] = (counts[item] or 0) + 1
  end
  return counts
end

-- The items that `supply` does not cover, each unit of supply covering one.
local function uncovered(items, supply)
  local left = {}
  for _, item in ipairs(items) do
    supply[item] = (supply[item] or 0) - 1
    if supply[item] < 0 then
      table.insert(left, item)
    end
  end
  return left
end

local function chrome_controls(nodes)
  local by_id, controls = {}, {}
  for _, node in ipairs(nodes) do
    by_id[node.nodeId] = node
  end
  local function visit(node)
    local role = not node.ignored and node.role and node.role.value
    if CONTROLS[role] then
      table.insert(controls, describe(role, node.name and node.name.value or ""))
    end
    for _, id in ipairs(not OPAQUE[role] and node.childIds or {}) do
      if by_id[id] then
        visit(by_id[id])
      end
    end
  end
  visit(nodes[1])
  return controls
end

-- Gives how many controls Chrome has, those that the outline lacks or names otherwise, and those that only it has.
function oracle.compare_controls(outline, nodes)
  local theirs, ours = chrome_controls(nodes), {}
  for _, control in ipairs((read_outline(outline))) do
    if CONTROLS[control.role] then
      table.insert(ours, describe(control.role, control.name))
    end
  end
  return #theirs, uncovered(theirs, tally(ours)), uncovered(ours, tally(theirs))
end

-- Every sign counts as a word too, so that a lost operator is noticed.
local function words(text)
  local found = {}
  for word in squeeze(text):lower():gsub("[^%w_ \x80-\xbf][\x80-\xbf]*", " %0 "):gmatch("[^ ]+") do
    table.insert(found, word)
  end
  return found
end

local function label(control)
  return control.text or control.name
end

local function all_text(control)
  local options = table.concat(control.options or {}, " ")
  return (" %s %s %s %s "):format(control.name, control.text or "", control.value or "", options)
end

-- Gives how many words the page shows, and those that the outline has lost.
function oracle.compare_text(outline, inner_text)
  local supply = tally(words(select(2, read_outline(outline, all_text))))
  -- A word can run across the edge of a control, as in `<a>iterator</a>s`.
  for word, count in pairs(tally(words(select(2, read_outline(outline, label))))) do
    supply[word] = math.max(supply[word] or 0, count)
  end
  local shown = words(inner_text)
  return #shown, uncovered(shown, supply)
end

return oracle
