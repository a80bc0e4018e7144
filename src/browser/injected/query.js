// From a locator's steps to elements.

/** @typedef {string | { regex: string, flags: string }} Pattern */
/** @typedef {{ pattern: Pattern, whole: boolean, ignore_case: boolean }} TextMatch */
/**
 * @typedef {{ kind: "role", role: string, name?: TextMatch, states: { checked?: boolean, disabled?: boolean,
 *   expanded?: boolean, pressed?: boolean, selected?: boolean, level?: number, include_hidden?: boolean } }} RoleStep
 * @typedef {{ kind: "filter", has_text?: TextMatch, has_not_text?: TextMatch, has?: Step[], has_not?: Step[],
 *   visible?: boolean }} FilterStep
 * @typedef {RoleStep | FilterStep
 *   | { kind: "css" | "xpath", selector: string }
 *   | { kind: "text" | "label", text: TextMatch }
 *   | { kind: "attribute", name: string, text: TextMatch }
 *   | { kind: "ref", frame?: number, number: number }
 *   | { kind: "target", target: Target, ignore?: number, pin?: number }
 *   | { kind: "choice" }
 *   | { kind: "held" }
 *   | { kind: "nth", index: number }
 *   | { kind: "or", left: Step[], right: Step[] }} Step
 */

/** Thrown when the steps go on inside a frame, which has a document and a helper of its own. */
class FrameEntry {
  /**
   * @param {Element} frame
   * @param {number} step The first step to run inside.
   */
  constructor(frame, step) {
    this.slot = slotOf(frame);
    this.step = step;
    this.hidden = !isVisible(frame) || frame.clientWidth === 0 || frame.clientHeight === 0;
  }
}

/**
 * @param {TextMatch} match
 * @returns {(text: string) => boolean}
 */
function matcher({ pattern, whole, ignore_case }) {
  if (typeof pattern !== "string") {
    const regex = new RegExp(pattern.regex, pattern.flags + (ignore_case && !pattern.flags.includes("i") ? "i" : ""));
    return (text) => regex.test(squeeze(text)) || regex.test(text);
  }
  /** @param {string} text */
  const normal = (text) => (ignore_case ? squeeze(text).toLowerCase() : squeeze(text)).normalize();
  const wanted = normal(pattern);
  return whole ? (text) => normal(text) === wanted : (text) => normal(text).includes(wanted);
}

/**
 * The elements that a locator describes now.
 * @param {Step[]} steps
 */
function locate(steps) {
  forgetIndexes();
  if (!steps.length) return [];
  // XPath does not look into shadow roots, so only those inside what it finds can matter.
  const isByXpath = steps.every(({ kind }) => kind === "xpath" || kind === "nth");
  if (steps[0].kind !== "ref" && !isByXpath) requireCensusOfLikelyHosts(document);
  const found = /** @type {Element[]} */ (runSteps(steps, [document], true));
  if (isByXpath) requireCensusOfLikelyHosts(found.length === 1 ? found[0] : document);
  if (!found.length) requireCensus();
  return found;
}

/**
 * The one element that a scope means, or the whole page for none. A frame means its document.
 * @param {Step[]} scope
 */
function rootOf(scope) {
  const found = locate(scope);
  const root = scope.length ? only(found) : some([document.documentElement].filter(Boolean))[0];
  if (isFrame(root)) throw new FrameEntry(root, scope.length);
  return root;
}

/**
 * Goes into the frame that the last step is to run in, without running it.
 * @param {Step[]} steps
 */
function enterFrames(steps) {
  const found = locate(steps.slice(0, -1));
  if (found.length && found.every(isFrame)) throw new FrameEntry(only(found), steps.length - 1);
}

function forgetIndexes() {
  shadowIndex.clear();
  labelIndex.clear();
  contextIndex.clear();
}

/**
 * @param {Step} step
 * @returns {boolean}
 */
function looksInside(step) {
  if (step.kind === "or") return [step.left, step.right].every(([first]) => first && looksInside(first));
  return step.kind !== "filter" && step.kind !== "nth";
}

/**
 * @param {Step[]} steps
 * @param {(Element | Document)[]} start
 * @param {boolean} outermost
 */
function runSteps(steps, start, outermost = false) {
  let found = start;
  for (const [index, step] of steps.entries()) {
    if (found.length && found.every(isFrame) && looksInside(step)) {
      if (outermost) throw new FrameEntry(only(found), index);
      if (index > 0) throw new Failure("usage", "or_ and has cannot combine elements of different frames");
    }
    found = runStep(step, found);
  }
  return found;
}

/**
 * @param {Step} step
 * @param {(Element | Document)[]} found
 * @returns {Element[]}
 */
function runStep(step, found) {
  const elements = /** @type {Element[]} */ (found);
  switch (step.kind) {
    case "filter":
      return elements.filter(filterTest(step));
    case "nth":
      return elements.slice(step.index, step.index + 1 || undefined);
    case "or":
      return inPageOrder(/** @type {Element[]} */ ([...runSteps(step.left, found), ...runSteps(step.right, found)]));
    default: {
      if (found.length === 1 && (step.kind === "css" || step.kind === "xpath")) return findInside(found[0], step);
      const inside = found.flatMap((scope) => findInside(scope, step));
      const mayOverlap = step.kind === "xpath" || found.some((scope, at) => at > 0 && found[at - 1].contains(scope));
      return found.length > 1 && mayOverlap ? inPageOrder(inside) : [...new Set(inside)];
    }
  }
}

/**
 * @param {Element | Document} scope
 * @param {Exclude<Step, { kind: "filter" | "nth" | "or" }>} step
 * @returns {Element[]}
 */
function findInside(scope, step) {
  switch (step.kind) {
    case "css":
      return queryCss(scope, step.selector);
    case "xpath":
      return queryXpath(scope, step.selector);
    case "text":
      return queryText(scope, step.text);
    case "role":
      return queryRole(scope, step);
    case "label": {
      const fits = matcher(step.text);
      const labelled = queryCss(
        scope,
        "input,select,textarea,button,meter,output,progress,[aria-label],[aria-labelledby]",
      );
      return labelled.filter((element) => labelTexts(element).some(fits));
    }
    case "attribute": {
      const fits = matcher(step.text);
      return queryCss(scope, `[${step.name}]`).filter((element) => fits(element.getAttribute(step.name) ?? ""));
    }
    case "ref":
      return [elementOfRef(step)].filter((element) => scope instanceof Document || flatContains(scope, element));
    case "target":
      return sightTarget(scope, step).elements;
    case "choice":
      return findOption();
    case "held":
      return heldElement ? [heldElement] : [];
  }
}

/**
 * @param {Element | Document} scope
 * @param {string} path
 */
function queryXpath(scope, path) {
  try {
    const relative = scope !== document && path.startsWith("/") ? `.${path}` : path;
    const result = document.evaluate(relative, scope, null, XPathResult.ORDERED_NODE_SNAPSHOT_TYPE);
    const nodes = Array.from({ length: result.snapshotLength }, (_, index) => result.snapshotItem(index));
    return nodes.filter((node) => node instanceof Element);
  } catch {
    throw new Failure("usage", `${JSON.stringify(path)} is not an XPath for elements`);
  }
}

/**
 * The smallest elements whose text fits.
 * @param {Element | Document} scope
 * @param {TextMatch} match
 */
function queryText(scope, match) {
  const fits = matcher(match);
  // A literal can only be inside an element whose own text holds it, which prunes most of the page.
  const mayHold = typeof match.pattern === "string" ? matcher({ ...match, whole: false }) : () => true;
  /** @type {Map<Element, string>} */
  const texts = new Map();
  /** @type {Element[]} */
  const found = [];
  const unusual = scope === document ? unusualElements() : undefined;
  /** @param {Element} element */
  const search = (element) => {
    if (NEVER_SHOWN.has(element.localName) || !mayHold(flatText(element, texts, unusual))) return;
    const before = found.length;
    eachFlatChild(element, (child) => child instanceof Element && search(child));
    // A slot has no box of its own, so its text belongs to the element round it.
    if (found.length === before && element.localName !== "slot" && fits(flatText(element, texts, unusual)))
      found.push(element);
  };
  const root = scope instanceof Document ? scope.documentElement : scope;
  if (root) search(root);
  return found;
}

/**
 * @param {Element | Document} scope
 * @param {RoleStep} step
 */
function queryRole(scope, step) {
  const role = ROLE_ALIASES[step.role] ?? step.role;
  if (!ROLES.has(role)) {
    const likely = ROLE_BY_TAG.get(role) ?? [...ROLES].find((it) => it.startsWith(role.toLowerCase().slice(0, 4)));
    const hint = likely ? `did you mean "${likely}"?` : `the roles of controls are ${[...CONTROL_ROLES].join(", ")}`;
    throw new Failure("usage", `${JSON.stringify(step.role)} is not an ARIA role`, { hint });
  }
  const { states } = step;
  const named = step.name && matcher(step.name);
  /** @type {(wanted: unknown, read: () => unknown) => boolean} */
  const is = (wanted, read) => wanted === undefined || wanted === read();
  return queryWithSlotted(scope, selectorOfRole(role)).filter(
    (element) =>
      roleOf(element) === role &&
      is(states.checked, () => checkedState(element)) &&
      is(states.disabled, () => isDisabled(element)) &&
      is(states.expanded, () => expandedState(element)) &&
      is(states.pressed, () => element.ariaPressed === "true") &&
      is(states.selected, () => isSelected(element)) &&
      is(states.level, () => headingLevel(element)) &&
      (!named || named(nameOf(element, role))) &&
      (states.include_hidden || !isHiddenFromAria(element)),
  );
}

/**
 * @param {FilterStep} step
 * @returns {(element: Element) => boolean}
 */
function filterTest({ has_text, has_not_text, has, has_not, visible }) {
  const wanted = has_text && matcher(has_text);
  const unwanted = has_not_text && matcher(has_not_text);
  /** @type {Map<Element, string>} */
  const texts = new Map();
  return (element) =>
    (!wanted || wanted(flatText(element, texts))) &&
    !unwanted?.(flatText(element, texts)) &&
    (!has || runSteps(has, [element]).length > 0) &&
    (!has_not || runSteps(has_not, [element]).length === 0) &&
    (visible === undefined || visible === isVisible(element));
}

/** What the challenge pages of Cloudflare, DataDome and HUMAN have. */
const BOT_CHECKS =
  "#challenge-stage, #challenge-running, script[src*='/chl_page/'], iframe[src*='captcha-delivery.com'], #px-captcha";

/**
 * At least one element.
 * @template {Element} T
 * @param {T[]} elements
 */
function some(elements) {
  if (elements.length) return elements;
  const hint = document.querySelector(BOT_CHECKS)
    ? "the site shows a check for bots in place of the page, which Moonhand makes no attempt to pass"
    : document.querySelector("iframe, frame")
      ? 'if it is inside a frame, name the frame first: locator("iframe"):get_by_...'
      : "print(page:snapshot()) shows what the page has";
  throw new Failure("not_found", "nothing matched", { hint, passing: true });
}

/**
 * Exactly one element.
 * @template {Element} T
 * @param {T[]} elements
 */
function only(elements) {
  if (some(elements).length === 1) return elements[0];
  const LISTED = 5;
  const notes = elements
    .slice(0, LISTED)
    .map((it, at) => `${at + 1}: ${isVisible(it) ? "" : "(hidden) "}${describe(it)}`);
  if (elements.length > LISTED) notes.push(`and ${elements.length - LISTED} more`);
  const hint =
    elements.filter(isVisible).length === 1
      ? "only one is visible: add :filter{ visible = true }"
      : "narrow it with exact = true or :filter{ has_text = ... }, or choose with :first() or :nth(n)";
  throw new Failure("ambiguous", `${elements.length} elements matched`, { notes, hint });
}
