// CSS selectors that look into shadow roots.

/**
 * Splits a selector at each comma, and each part into compounds, last first, with the combinator before each.
 * @param {string} selector
 */
function parseSelector(selector) {
  /** @type {{ compound: string, combinator: string }[][]} */
  const list = [[{ compound: "", combinator: " " }]];
  let depth = 0;
  for (const [token] of selector.matchAll(
    /\\[0-9a-f]{1,6} ?|\\.|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|\s*[>+~,]\s*|\s+|./gis,
  )) {
    const chain = list[list.length - 1];
    const mark = token.trim() || " ";
    if (depth > 0 || !" >+~,".includes(mark)) {
      depth += Number(mark === "(" || mark === "[") - Number(mark === ")" || mark === "]");
      chain[0].compound += token;
    } else if (mark === ",") {
      list.push([{ compound: "", combinator: " " }]);
    } else {
      chain.unshift({ compound: "", combinator: mark });
    }
  }
  return list;
}

/**
 * Whether `element` fits a chain of compounds from `at` on, with a shadow root's host as the parent of its content.
 * @param {Element} element
 * @param {{ compound: string, combinator: string }[]} chain
 * @param {number} at
 * @param {Element | Document} scope
 * @returns {boolean}
 */
function fitsChain(element, chain, at, scope) {
  const { compound, combinator } = chain[at];
  if (compound === ":scope" ? element !== scope : element === scope || !element.matches(compound)) return false;
  if (at === chain.length - 1) return true;
  const back = "+~".includes(combinator) ? (/** @type {Element} */ it) => it.previousElementSibling : parentOrHost;
  for (let other = back(element); other; other = back(other)) {
    if (fitsChain(other, chain, at + 1, scope)) return true;
    if (other === scope || combinator === ">" || combinator === "+") break;
  }
  return false;
}

/**
 * The elements under `scope` that match, in page order. The whole selector is matched inside the scope.
 * @param {Element | Document} scope
 * @param {string} written
 * @returns {Element[]}
 */
function queryCss(scope, written) {
  const selector = /^\s*[>+~]/.test(written) ? `:scope ${written.trim()}` : written.trim();
  try {
    const roots = shadowRootsOf(scope);
    const simple = scope === document || !/[\s>+~]/.test(selector);
    if (simple && !roots.length) return [...scope.querySelectorAll(selector)];
    document.createDocumentFragment().querySelector(selector);
    const chains = parseSelector(selector);
    const last = chains.map((chain) => chain[0].compound).join();
    const trees = [/^:scope\s*[+~]/.test(selector) ? (scope.parentNode ?? scope) : scope, ...roots];
    const candidates = trees.flatMap((tree) => [...tree.querySelectorAll(last)]);
    const found = candidates.filter((element) => chains.some((chain) => fitsChain(element, chain, 0, scope)));
    return roots.length ? inPageOrder(found) : found;
  } catch (thrown) {
    if (!(thrown instanceof DOMException)) throw thrown;
    const borrowed = /:(has-text|text|text-is|contains|visible)\b/.test(selector);
    throw new Failure("usage", `${JSON.stringify(written)} is not a valid CSS selector`, {
      hint: borrowed
        ? "narrow a locator with :filter{ has_text = ... } or :filter{ visible = true }"
        : "to find by text, use get_by_text(...) or start the selector with text=",
    });
  }
}

/**
 * Gives the first of what `queryCss` would, for one selector in many scopes.
 * @param {string} selector
 * @returns {(scope: Element) => Element | null | undefined}
 */
function firstByCss(selector) {
  queryCss(document.createElement("div"), selector);
  const isPlain = !/[\s>+~]/.test(selector.trim()) && !shadowRootsOf(document).length;
  return isPlain ? (scope) => scope.querySelector(selector) : (scope) => queryCss(scope, selector)[0];
}

/**
 * As `queryCss`, and also in what a scope inside a shadow root shows through its slots.
 * @param {Element | Document} scope
 * @param {string} selector One with no combinators.
 */
function queryWithSlotted(scope, selector) {
  const own = queryCss(scope, selector);
  if (!(scope.getRootNode() instanceof ShadowRoot)) return own;
  const slotted = [...scope.querySelectorAll("slot")].flatMap((slot) => slot.assignedElements({ flatten: true }));
  return inPageOrder([
    ...own,
    ...slotted.flatMap((it) => [...(it.matches(selector) ? [it] : []), ...queryCss(it, selector)]),
  ]);
}
