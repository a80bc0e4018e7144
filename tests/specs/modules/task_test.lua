local json, task = require("json"), require("task")
local support = require("tests.specs.support")

local fails, markup = support.fails, support.markup

test("each task has a tab of its own, for locators and verbs, which closes with it", function()
  page:navigate(markup("<h1>Main</h1>"))
  local heading = locator("h1")
  local read = task.map({ "A", "B", "C" }, function(name, index)
    page:navigate(markup(("<h1>%s</h1><button onclick='document.title = %d'>Go</button>"):format(name, index)))
    act("click Go")
    return locator("h1"):inner_text() .. page:title() .. heading:inner_text()
  end)
  expect(read):to_equal({ "A1Main", "B2Main", "C3Main" })
  expect(#context:pages()):to_equal(1)
  local kept = task.spawn(locator, "h1"):wait()
  fails("closed", function()
    kept:count()
  end, "went with its task")
end)

test("map keeps to its limit, and after an error starts no more and lets the rest end", function()
  local running, most, ended, has_raised = 0, 0, {}, false
  fails("script", function()
    task.map({ 1, 2, 3, 4, 5, 6 }, function(item)
      running = running + 1
      most = math.max(most, running)
      repeat
        sleep(1)
      until item ~= 1 or has_raised
      running = running - 1
      if item == 3 then
        -- The first item then ends while this tab is closing.
        page:navigate(markup("<h1>Three</h1>"))
        has_raised = true
        error("three")
      end
      table.insert(ended, item)
    end, { limit = 2 })
  end, "three")
  expect({ most, ended }):to_equal({ 2, { 2, 1 } })
end)

test("all takes functions and tasks, and keeps the places of nil", function()
  local function twice(number)
    sleep(1)
    return number * 2
  end
  expect(task.all({ task.spawn(twice, 2), function() end, task.spawn(twice, 3) })):to_equal({ 4, json.null, 6 })
  fails("usage", function()
    task.map({ a = 1 }, twice)
  end, "needs a list")
end)

test("a task's handler has that task's tab", function()
  local title = task
    .spawn(function()
      local heard
      page:navigate(markup("<title>Mine</title>"))
      page:on("console", function()
        heard = page:title()
      end)
      page:evaluate("console.log(1)")
      repeat
        sleep(5)
      until heard
      return heard
    end)
    :wait()
  expect(title):to_equal("Mine")
end)

test("retry tries again only what might pass", function()
  local tries = 0
  local function flaky(try)
    tries = tries + 1
    return assert(try == 3, "not yet")
  end
  expect(task.retry(flaky, { delay = 1 })):to_equal(true)
  fails("script", function()
    task.retry(flaky, { tries = 2, delay = 1 })
  end, "not yet")
  fails("usage", function()
    task.retry(function()
      tries = tries + 1
      locator("a"):nth(0)
    end)
  end)
  expect(tries):to_equal(6)
end)

test("tasks share a module that waits while it loads", function()
  local loads = 0
  package.preload.slow = function()
    loads = loads + 1
    sleep(50)
    return { name = "slow" }
  end
  local names = task.map({ 1, 2, 3 }, function()
    return require("slow").name
  end)
  expect({ names, loads }):to_equal({ { "slow", "slow", "slow" }, 1 })
end)
