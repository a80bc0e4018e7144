// The locator that a person would write for an element, and that outlasts a redesign best.

/** @type {(text: string, whole: boolean) => TextMatch} */
const textMatch = (text, whole) => ({ pattern: text, whole, ignore_case: !whole });

/** A longer text is prose, which changes. */
const LONGEST_NAME = 80;

/**
 * @param {Step[]} steps
 * @returns {Element[]}
 */
function matchesOf(steps) {
  try {
    return /** @type {Element[]} */ (runSteps(steps, [document]));
  } catch {
    return [];
  }
}

/**
 * Single steps that match the element, best first. The last matches it whatever it is.
 * @param {Element} element
 * @returns {Generator<Step>}
 */
function* stepsFor(element) {
  /** @type {(text: string | null | undefined, step: (match: TextMatch) => Step) => Step[]} */
  const by = (text, step) => {
    const plain = squeeze(text ?? "");
    if (!plain || plain.length > LONGEST_NAME) return [];
    // A count, as in "Cart (2)", will be another next time.
    return [step(textMatch(withoutCount(plain), false)), step(textMatch(plain, true))];
  };
  /** @param {string} name */
  const byAttribute = (name) => by(element.getAttribute(name), (text) => ({ kind: "attribute", name, text }));
  /** @type {(selector: string) => Step} */
  const css = (selector) => ({ kind: "css", selector });
  const role = roleOf(element);
  const hasRole = ROLES.has(role) && !/^(generic|none|paragraph)$/.test(role) && !isFrame(element);
  const isField = element.matches("input, textarea, select");

  yield* byAttribute("data-testid").slice(1);
  if (isField) yield* labelTexts(element).flatMap((label) => by(label, (text) => ({ kind: "label", text })));
  if (hasRole) yield* by(nameOf(element, role), (name) => ({ kind: "role", role, name, states: {} }));
  yield* by(element.ariaLabel, (text) => ({ kind: "label", text }));
  yield* ["placeholder", "alt", "title"].flatMap(byAttribute);
  if (!isField && !CONTROL_ROLES.has(role)) yield* by(flatText(element), (text) => ({ kind: "text", text }));
  // Frameworks number the ids that they make up.
  if (/^[a-z][a-z_.-]*\d?$/i.test(element.id)) yield css(`#${CSS.escape(element.id)}`);
  const tag = CSS.escape(element.localName);
  for (const name of ["name", "href", "src"]) {
    const value = element.getAttribute(name) ?? "";
    if (/^[ -~]{1,80}$/.test(value)) yield css(`${tag}[${name}='${value.replace(/['\\]/g, "\\$&")}']`);
  }
  if (hasRole) yield { kind: "role", role, states: {} };
  const [className] = [...element.classList].filter((name) => /^[a-z][a-z-]+$/i.test(name));
  if (className) yield css(`${tag}.${className}`);
  yield css(tag);
}

/**
 * Steps that lead to an ancestor: a row or a card by its text, or anything by a name of its own.
 * @param {Element} element
 * @returns {Generator<Step[]>}
 */
function* scopesFor(element) {
  for (
    let up = flatParent(element), depth = 0;
    up && up !== document.body && depth < 12;
    up = flatParent(up), depth++
  ) {
    const steps = [...stepsFor(up)].filter((step) => step.kind !== "text");
    if (up.matches(ROWS) || hasPeer(up)) {
      const kind = steps.filter((step) => step.kind === "css" || (step.kind === "role" && !step.name));
      const chunks = chunksOf(element, up).filter(({ text }) => text.length <= LONGEST_NAME);
      for (const { text } of chunks.sort((a, b) => Number(b.lead) - Number(a.lead)).slice(0, 2)) {
        for (const step of kind.slice(0, 3)) {
          yield [step, { kind: "filter", has_text: textMatch(text, false) }];
          yield [step, { kind: "filter", has: [{ kind: "text", text: textMatch(text, true) }] }];
        }
      }
    } else {
      yield* steps.filter((step) => step.kind !== "css" || /^#|\[name/.test(step.selector)).map((step) => [step]);
    }
  }
}

/**
 * @param {Element} element
 * @returns {Step[]} They match it and nothing else.
 */
function suggest(element) {
  forgetIndexes();
  /** @type {Step[]} */
  const shared = [];
  const isBare = (/** @type {Step} */ step) =>
    step.kind === "role" ? !step.name : step.kind === "css" && !/[#[]/.test(step.selector);
  for (const step of stepsFor(element)) {
    // Being the page's only button is no name, if it has one that it shares.
    if (shared.length && isBare(step)) break;
    const matches = matchesOf([step]);
    if (matches.length === 1 && matches[0] === element) return [step];
    if (matches.includes(element)) shared.push(step);
  }
  for (const scope of scopesFor(element)) {
    const containers = matchesOf(scope);
    if (containers.length !== 1) continue;
    for (const step of shared.slice(0, 2)) {
      const matches = runSteps([step], containers);
      if (matches.length === 1 && matches[0] === element) return [...scope, step];
    }
  }
  const step = shared.reduce((best, it) => (matchesOf([it]).length < matchesOf([best]).length ? it : best));
  return [step, { kind: "nth", index: matchesOf([step]).indexOf(element) }];
}

/**
 * A custom select is a box of plain elements around one small input, and a click anywhere in it is for that.
 * @param {Element} element
 */
function comboboxBeside(element) {
  const TALLEST_SELECT = 60;
  const isFramed = (/** @type {Element} */ it) =>
    it.querySelector("input[role=combobox]") && getComputedStyle(it).borderBottomWidth !== "0px";
  const box = flatClosest(element, (it) => it.clientHeight > TALLEST_SELECT || isFramed(it));
  if (!box || box.clientHeight > TALLEST_SELECT) return null;
  const inputs = box.querySelectorAll("input:not([type=hidden]), button, a[href]");
  return inputs.length === 1 ? inputs[0] : null;
}

/**
 * The control that a pointer on `element` would work, or else the element.
 * @param {Element} element
 */
function controlAt(element) {
  const isOutermostHand = (/** @type {Element} */ it) =>
    [it, flatParent(it) ?? it].map((node) => getComputedStyle(node).cursor === "pointer").join() === "true,false";
  return (
    flatClosest(element, (it) => CONTROL_ROLES.has(roleOf(it)) || it.matches("input, summary") || isEditingHost(it)) ??
    comboboxBeside(element) ??
    flatClosest(element, (it) => it.matches("label, [onclick]") || isOutermostHand(it)) ??
    element
  );
}
