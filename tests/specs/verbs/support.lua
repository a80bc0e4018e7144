-- What the specs of the verbs share: scripted models, cache folders and the page's account of events.
local shared = require("tests.specs.support")

local support = { contains = shared.contains, lacks = shared.lacks }

--- Long enough to read the page, for a call that is expected to wait in vain.
support.SHORT = 500

--- Opens a page that holds `html` and watches what is done to it.
function support.show(html, lang)
  page:navigate("/verbs/blank.html")
  support.redraw(html, lang)
end

--- Replaces what `show` showed, and forgets what was done to it.
function support.redraw(html, lang)
  page:evaluate(
    "({ html, lang }) => { document.documentElement.lang = lang; document.body.innerHTML = html; watch.reset(); }",
    { html = html, lang = lang or "en" }
  )
end

--- What the mouse has pressed so far, in order.
function support.pressed()
  return page:evaluate("watch.pressed()")
end

function support.has(text, part)
  return text:find(part, 1, true) ~= nil
end

--- Gives the error that the call raises. `kinds` is one kind, or several joined by "|".
function support.raises(kinds, fn, ...)
  local arguments = table.pack(...)
  return shared.fails(kinds, function()
    fn(table.unpack(arguments, 1, arguments.n))
  end)
end

--- The number in a `schema.money()` value.
function support.amount(money)
  return type(money) == "table" and money.amount or money
end

function support.shell(command)
  assert(os.execute(command), "failed: " .. command)
end

--- A path that nothing else uses.
function support.temp_path()
  return ("%s/verbs-%x"):format(args.tmp, math.random(0))
end

--- Switches to an empty cache and gives its folder.
function support.fresh_cache()
  local folder = support.temp_path()
  configure({ cache_dir = folder })
  return folder
end

--- The names and contents of every file under `folder`.
function support.read_folder(folder)
  local path = support.temp_path()
  support.shell(("mkdir -p '%s' && find '%s' -type f -print -exec cat {} + > '%s'"):format(folder, folder, path))
  local file <close> = assert(io.open(path))
  return file:read("a")
end

--- A model that answers with `answer(request, call_number)`, or always with a table, and the requests it has had.
function support.model(answer)
  local requests = {}
  local function generate(request)
    table.insert(requests, request)
    if type(answer) == "function" then
      return answer(request, #requests)
    end
    return answer
  end
  return { generate = generate }, requests
end

function support.outline(request)
  return request.messages[1].content
end

--- All the text of a request.
function support.prompt(request)
  local parts = { request.system }
  for _, message in ipairs(request.messages) do
    table.insert(parts, message.content)
  end
  return table.concat(parts, "\n")
end

local function refs_in(text)
  return text:gmatch(" (f?%d*e%d+)%]")
end

--- The first ref after `text`, on the same line of an outline.
function support.ref_after(outline, text)
  local _, last = outline:find(text, 1, true)
  return last and refs_in(outline:match("[^\n]*", last + 1))()
end

--- The ref of the element for which the JavaScript function `is_it` holds. Lines that hold `hint` are tried first.
function support.ref_where(request, is_it, hint)
  local likely, others = {}, {}
  for line in support.outline(request):gmatch("[^\n]+") do
    table.insert(hint and support.has(line, hint) and likely or others, line)
  end
  for ref in refs_in(table.concat(likely, "\n") .. "\n" .. table.concat(others, "\n")) do
    if page:locator("ref=" .. ref):evaluate(is_it) then
      return ref
    end
  end
end

--- The ref of the first element in the request that matches `css`.
function support.ref_of(request, css)
  return support.ref_where(request, ("(element) => element.matches(%q)"):format(css))
end

function support.action(element, method, value, depends_on_data)
  return {
    element = element,
    method = method or "click",
    value = value,
    depends_on_data = depends_on_data or false,
    reason = "",
  }
end

--- A model for `act` that picks the element matching `css`, and says so when it sees none.
function support.acting(css, method, value, depends_on_data)
  return support.model(function(request)
    return support.action(support.ref_of(request, css), method, value, depends_on_data)
  end)
end

--- A model for `observe` that lists `{ css, method, value }` steps.
function support.observing(steps)
  return support.model(function(request)
    local actions = {}
    for _, step in ipairs(steps) do
      local element = support.ref_of(request, step[1])
      table.insert(actions, { element = element, method = step[2], value = step[3], description = "the step" })
    end
    return { actions = actions, depends_on_data = false }
  end)
end

--- A model for `extract`. `data` may be a function of the request and the call's number.
function support.extracting(data, kind)
  return support.model(function(request, call)
    return { data = type(data) == "function" and data(request, call) or data, found = true, kind = kind or "copy" }
  end)
end

return support
