// The page's own account of what was done to it. Links and forms stay where they are, so that it can be read afterwards.
(() => {
  const FIELDS = "input, textarea, select, [contenteditable], [aria-checked], [role=combobox]";
  const BUTTONS = { click: "0", double_click: "0,0", right_click: "2", middle_click: "1" };
  const events = [];
  const initial = new Map();
  let underMouse = [];

  function findAll(selector, root = document) {
    const hosts = [...root.querySelectorAll("*")].filter((element) => element.shadowRoot);
    return [...root.querySelectorAll(selector), ...hosts.flatMap((host) => findAll(selector, host.shadowRoot))];
  }

  function stateOf(element) {
    if (element.matches("[type=checkbox], [type=radio]")) return String(element.checked);
    if (element.matches("[aria-checked]")) return element.getAttribute("aria-checked");
    if (element.matches("[type=file]")) return [...element.files].map((file) => file.name).join();
    if (element.matches("select")) return [...element.selectedOptions].map((option) => option.label).join();
    return element.matches("input, textarea") ? element.value : element.textContent.trim();
  }

  const describe = (element) => element.outerHTML.slice(0, 90);
  const ofType = (type) => events.filter((event) => event.type === type);

  function record(event) {
    const { type, button, key } = event;
    // Enter in a field clicks the form's button. That is the browser's doing.
    if (type === "click" && event.detail === 0 && ofType("keydown").length > 0) return;
    const chord = `${event.ctrlKey && key !== "Control" ? "Control+" : ""}${key}`;
    events.push({ type, button, chord, path: event.composedPath() });
  }

  for (const type of ["mousedown", "click", "keydown", "input", "change", "drop"]) addEventListener(type, record, true);
  for (const type of ["submit", "contextmenu", "auxclick"]) addEventListener(type, (event) => event.preventDefault());
  addEventListener("click", (event) => {
    if (event.composedPath().some((node) => node.matches?.("a[href]:not([data-follow])"))) event.preventDefault();
  });
  addEventListener("mousemove", (event) => {
    underMouse = event.composedPath();
  });
  addEventListener("DOMContentLoaded", reset);

  function reset() {
    events.length = 0;
    initial.clear();
    for (const field of findAll(FIELDS)) initial.set(field, stateOf(field));
  }

  // What reached anything but the target, its labels and its own list of options.
  function stray(target) {
    const own = (node) => target && (node === target || node.control === target || node.openedBy === target);
    const event = events.find(({ path }) => !path.some(own));
    if (event) return `${event.type} on ${describe(event.path[0])}`;
    const sameGroup = (field) => field.type === "radio" && field.name === target?.name;
    for (const [field, before] of initial) {
      if (field !== target && !sameGroup(field) && stateOf(field) !== before) return `changed ${describe(field)}`;
    }
  }

  // Whether the effect came about, and whether anything happened that could be a wrong one.
  function outcome(target, effect, value) {
    const buttons = ofType("mousedown")
      .map((event) => event.button)
      .join();
    const changed = initial.has(target) && stateOf(target) !== initial.get(target);
    if (effect in BUTTONS) {
      return { done: buttons === BUTTONS[effect], touched: events.length > 0, saw: `mouse buttons [${buttons}]` };
    }
    if (effect === "hover") {
      return { done: underMouse.includes(target) && events.length === 0, touched: events.length > 0, saw: "input" };
    }
    if (effect === "press") {
      const keys = ofType("keydown")
        .map((event) => event.chord)
        .filter((chord) => chord !== "Control")
        .join();
      return { done: keys.toLowerCase() === value.toLowerCase(), touched: events.length > 0, saw: `keys [${keys}]` };
    }
    const wanted = { check: "true", uncheck: "false" }[effect] ?? value;
    return { done: stateOf(target) === wanted, touched: changed, saw: `the value "${stateOf(target)}"` };
  }

  // The verdict is "done", "nothing" or "wrong". With no target, nothing at all may have happened.
  function judge({ target, effect, value }) {
    const elsewhere = stray(target);
    if (elsewhere) return { verdict: "wrong", saw: elsewhere };
    if (!target) return { verdict: "nothing" };
    const { done, touched, saw } = outcome(target, effect, value);
    if (done) return { verdict: "done" };
    return touched ? { verdict: "wrong", saw } : { verdict: "nothing" };
  }

  function only(selector) {
    const matches = findAll(selector);
    if (matches.length !== 1) throw new Error(`${selector} matches ${matches.length} elements`);
    return matches[0];
  }

  // Each press, by the nearest expando `truth` or id.
  const pressed = () =>
    ofType("mousedown").map(({ path }) => path.map((node) => node.truth || node.id).find(Boolean) ?? "(page)");

  window.watch = { judge, only, pressed, reset };
})();
