-- The outline is computed in the page. On real pages it must agree with Chrome's own accessibility tree.

local oracle = require("oracle")

local PATIENT = { timeout = 60000 }

local function sample(items)
  return table.concat(items, ", ", 1, math.min(#items, 40))
end

-- Search summaries arrive one by one, so look again until all three views are of the same page.
local function capture()
  for _ = 1, 50 do
    local text = page:evaluate("document.body.innerText")
    local outline = page:snapshot(PATIENT)
    local nodes = page:cdp("Accessibility.getFullAXTree", nil, PATIENT).nodes
    if page:evaluate("document.body.innerText") == text then
      return outline, nodes, text
    end
  end
  error("the page kept changing")
end

local function check(path)
  local outline, nodes, text = capture()

  local total, missing, extra = oracle.compare_controls(outline, nodes)
  assert(total > 0, "Chrome's tree has no controls")
  local agreement = 100 * (total - #missing) / total
  log.info(("%s: %d of %d controls agree (%.2f%%)"):format(path, total - #missing, total, agreement))
  if #missing > 0 then
    log.info("only in Chrome's tree: " .. sample(missing))
  end
  if #extra > 0 then
    log.info("only in the outline: " .. sample(extra))
  end
  assert(agreement >= 99, ("%.2f%% agree; the outline lacks %s"):format(agreement, sample(missing)))

  local shown, lost = oracle.compare_text(outline, text)
  assert(shown > 0, "the page shows no text")
  assert(#lost == 0, ("the outline lost %d of %d words: %s"):format(#lost, shown, sample(lost)))
end

local function agrees(path, prepare)
  test("the outline agrees with Chrome on " .. path, function()
    page:navigate(path)
    if prepare then
      prepare()
    end
    check(path)
  end)
end

local function show_everything()
  page:get_by_label("Student"):check()
  page:get_by_role("button", { name = "Book" }):click()
  page:get_by_role("alert"):first():wait_for()
end

agrees("/python/index.html")
agrees("/python/search.html?q=namedtuple", function()
  page:get_by_text("Search finished"):wait_for(PATIENT)
end)
agrees("/python/library/functions.html")
agrees("/python/library/stdtypes.html")
agrees("/python/genindex.html")
agrees("/python/py-modindex.html")
agrees("/apps/react.html", show_everything)
agrees("/apps/vue.html", show_everything)

test("the oracle notices a wrong name, a missing control and a lost word", function()
  local function node(id, role, name, children)
    return { nodeId = id, role = { value = role }, name = { value = name }, childIds = children }
  end
  local nodes = {
    node("1", "RootWebArea", "", { "2", "3", "4", "5" }),
    node("2", "link", 'a "b"]'),
    node("3", "button", "Save"),
    node("4", "link", "Gone"),
    node("5", "combobox", "Size"),
  }
  local outline = [=[
f(x[, y]) [link "a \"b\"]" e1]s \[link "Gone" e9]
| [button "Safe" disabled e2] | [combobox "Size" value="M" options=["S]","M"] e3] |]=]

  expect({ oracle.compare_controls(outline, nodes) }):to_equal({
    4,
    { 'button "Save"', 'link "Gone"' },
    { 'button "Safe"' },
  })
  expect(select(2, oracle.compare_text(outline, "f(x) Size S M Safe Safe + à"))):to_equal({ "safe", "+", "à" })
end)
