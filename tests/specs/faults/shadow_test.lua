-- Bypasses the relay: most of its actions are inside closed shadow roots.
local support = require("tests.specs.support")
local verbs = require("tests.specs.verbs.support")

local contains, fails, open, seen, soon = support.contains, support.fails, support.open, support.seen, support.soon
local NO_MODEL = support.NO_MODEL

local function paid()
  return soon(function()
    return seen()[1]
  end)
end

for _, path in ipairs({
  "closed",
  "closed,closed",
  "open,closed,open",
  "closed,same",
  "closed,cross",
  "same,closed",
  "cross,closed",
  "closed,cross,closed,cross,open",
  "open,srcdoc,closed",
  "cross,closed,same,closed",
}) do
  local function form()
    local at = page
    for layer in path:gmatch("%a+") do
      for _ = 1, ({ same = 1, cross = 1, srcdoc = 2 })[layer] or 0 do
        at = at:locator("iframe")
      end
    end
    return at
  end

  test("locators work a form inside " .. path, function()
    page:navigate("/shadow/layers.html?path=" .. path)
    form():get_by_label("Card"):fill("42")
    form():get_by_label("Card"):type("42")
    form():get_by_role("checkbox"):check()
    form():locator("select"):select_option("CHF")
    form():get_by_text("Pay"):click()
    expect(paid()):to_equal("4242 on CHF")
  end)

  test("the verbs work a form inside " .. path, function()
    page:navigate("/shadow/layers.html?path=" .. path)
    local options = { model = "none", cache = false }
    act('type "4242" into Card', options)
    local pay = observe("click Pay", options)[1]
    -- What was observed is replayed on a fresh document, where no root is known.
    page:reload()
    act('type "7" into Card', options)
    act(pay, options)
    expect(paid()):to_equal("7 EUR")
  end)
end

test("a closed root that markup declares is reached, and its slots are followed", function()
  open(
    [[<p><template shadowrootmode="closed"><button>Buy <slot></slot></button></template><b data-log="buy">tea</b></p>]]
  )
  expect(page:get_by_role("button", { name = "Buy tea" })):to_be_visible()
  page:get_by_text("tea", { exact = true }):click()
  expect(seen()):to_equal({ "buy" })
  contains(page:snapshot(), '[button "Buy tea"')
  contains(page:markdown(), "Buy **tea**")
end)

local HIDDEN_ERROR = [[<p><template shadowrootmode="closed"><i>Declined</i><slot></slot></template><i>Card</i></p>]]

test("nothing is said to be absent that a closed root shows", function()
  open(HIDDEN_ERROR)
  expect(page:get_by_text("Declined"):is_visible()):to_equal(true)
  open(HIDDEN_ERROR)
  expect(page:locator("i"):count()):to_equal(2)
  open(HIDDEN_ERROR)
  fails("assertion", function()
    expect(page:get_by_text("Declined")):to_be_hidden(support.SHORT)
  end)
  open(HIDDEN_ERROR)
  fails("assertion", function()
    expect(page:locator("i")):to_have_count(1, support.SHORT)
  end)
end)

test("a twin inside a closed root makes an action ambiguous", function()
  open([[<button data-log="outer">Save</button><div id="host"></div>
    <script>host.attachShadow({ mode: "closed" }).innerHTML = "<button>Save</button>"</script>]])
  fails("ambiguous", function()
    page:get_by_role("button", { name = "Save" }):click()
  end)
  expect(seen()):to_equal({})
end)

test("a closed root that comes late, or replaces another, is reached", function()
  open([[<script>
    function show(name) {
      const host = document.createElement("div");
      const button = host.attachShadow({ mode: "closed" }).appendChild(document.createElement("button"));
      button.textContent = name;
      button.onclick = () => { log.push(name); show("Again") };
      document.body.replaceChildren(host);
    }
    setTimeout(show, 200, "First");
  </script><body>]])
  page:get_by_role("button", { name = "First" }):click()
  page:get_by_role("button", { name = "Again" }):click()
  act("click Again", NO_MODEL)
  expect(seen()):to_equal({ "First", "Again", "Again" })
end)

test("the guard holds inside a closed root", function()
  open([[<div id="host"></div><script>
    const root = host.attachShadow({ mode: "closed" });
    root.innerHTML = '<div><button>Save</button></div><input id="a"><input id="b">';
    root.addEventListener("click", (event) => log.push(event.target.textContent));
    const save = root.querySelector("button");
    save.addEventListener("mousemove", () => save.before(Object.assign(document.createElement("button"), { textContent: "Delete" })), { once: true });
    const [a, b] = root.querySelectorAll("input");
    b.addEventListener("focus", () => setTimeout(() => a.focus()), { once: true });
  </script>]])
  page:get_by_role("button", { name = "Save" }):click()
  page:locator("#b"):fill("moon")
  expect(seen()):to_equal({ "Save" })
  expect({ page:locator("#a"):input_value(), page:locator("#b"):input_value() }):to_equal({ "", "moon" })
end)

test("a closed root is reached under 500 levels of markup", function()
  open([[<body><script>
    let at = document.body;
    for (let depth = 0; depth < 500; depth++) at = at.appendChild(document.createElement("div"));
    at.attachShadow({ mode: "closed" }).innerHTML = '<button onclick="log.push(1)">Deep</button>';
  </script>]])
  page:get_by_role("button", { name = "Deep" }):click()
  expect(seen()):to_equal({ 1 })
  contains(page:markdown(), "Deep")
end)

test("a closed root is reached in a frame that reloads and changes process, itself in a closed root", function()
  open([[<div id="host"></div><script src="/frames.js"></script><script>
    addEventListener("message", (event) => log.push(event.data));
    const root = host.attachShadow({ mode: "closed" });
    root.innerHTML = '<iframe style="width: 600px; height: 300px"></iframe>';
    const address = "/shadow/layers.html?path=closed";
    const moves = {
      same: (frame) => (frame.src = address),
      cross: (frame) => (frame.src = onOtherSite(address)),
      reload: (frame) => (frame.src += ""),
      replace: (frame) => frame.replaceWith(frame.cloneNode()),
    };
    const travel = (move) => new Promise((resolve) => {
      log.length = 0;
      root.addEventListener("load", () => resolve(), { capture: true, once: true });
      moves[move](root.firstChild);
    });
  </script>]])
  local options, pay = { model = "none", cache = false }, nil
  for stop, move in ipairs({ "same", "reload", "cross", "reload", "replace", "same", "replace", "cross" }) do
    page:evaluate("(move) => travel(move)", move)
    -- Whichever comes first has to find the roots.
    if stop % 2 == 0 then
      locator("iframe"):get_by_label("Card"):fill(tostring(stop))
    else
      act(("fill Card with %d"):format(stop), options)
    end
    pay = pay or observe("click Pay", options)[1]
    act(pay, options)
    expect(paid()):to_equal(stop .. " EUR")
  end
end)

test("a wait finds a closed root in the document that a frame moves on to", function()
  local function stop(name)
    local html = '<p><template shadowrootmode="closed"><button onclick="log.push(1)">%s</button></template>'
    return support.markup(html:format(name))
  end
  open(('<iframe src="%s"></iframe>'):format(stop("Start")))
  local frame = locator("iframe")
  for index, origin in ipairs({ args.other_site, "", args.other_site, args.other_site, "", "" }) do
    local old = page:snapshot():match("f%d+e%d+")
    page:evaluate(
      "({ url, delay }) => { setTimeout(() => (document.querySelector('iframe').src = url), delay) }",
      { url = origin .. stop("Stop " .. index), delay = index * 3 }
    )
    frame:get_by_role("button", { name = "Stop " .. index }):click()
    fails("stale", function()
      locator("ref=" .. old):click()
    end)
    expect(seen(frame)):to_equal({ 1 })
  end
end)

test("a frame inside a closed root that markup declares is observed, and a step in it replayed", function()
  verbs.fresh_cache()
  open(
    ([[<script>addEventListener("message", (event) => log.push(event.data))</script>
    <div><template shadowrootmode="closed"><iframe src="%s/shadow/layers.html"></iframe></template></div>]]):format(
      args.other_site
    )
  )
  local model, requests = verbs.acting("button")
  expect(#observe()):to_equal(4)
  for _, action in ipairs(observe()) do
    expect(locator(action.selector)):to_be_visible()
  end
  for _ = 1, 2 do
    page:reload()
    act("settle the bill", { model = model })
    expect(paid()):to_equal(" EUR")
  end
  expect(#requests):to_equal(1)
end)

test("a root that is attached with no other change to the page is seen by the next call", function()
  open("<div id=host>text</div><section>text</section><button>Pay</button>")
  expect(page:locator("button"):text_content()):to_equal("Pay")
  page:evaluate("host.attachShadow({ mode: 'open' }).innerHTML = '<button>Twin</button>'")
  fails("ambiguous", function()
    page:locator("button"):text_content()
  end)
  page:evaluate(
    "document.body.appendChild(document.createElement('p')).attachShadow({ mode: 'open' }).innerHTML = '<u>Late</u>'"
  )
  expect(page:locator("u"):text_content(support.SHORT)):to_equal("Late")
end)

test("a closed root is reached that comes to one frame as another goes from the next", function()
  open(([[<iframe src="%s"></iframe><div id="host"></div><script>
    const show = (host, name) => {
      host.attachShadow({ mode: "closed" }).innerHTML = `<button onclick="top.log.push('${name}')">${name}</button>`;
    };
    show(host, "Before");
  </script>]]):format(support.markup("<div></div>")))
  contains(page:snapshot(), '[button "Before"')
  page:evaluate("() => { host.remove(); show(frames[0].document.querySelector('div'), 'After') }")
  act("click After", { model = "none", cache = false })
  expect(seen()):to_equal({ "After" })
end)

test("a step that finds nothing says which frames it could not read", function()
  open('<iframe loading="lazy" style="margin-top: 20000px" src="/never"></iframe>')
  fails("not_found", function()
    act("click Pay", { model = "none", cache = false, timeout = 300 })
  end, "a frame was not read: the frame has not loaded")
end)
