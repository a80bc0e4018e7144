// Shadow roots, closed ones included. Only the host can see those: it counts the elements at the top of
// every shadow tree, and hands over their roots when there are more than are known here.

/** @type {WeakMap<Element, ShadowRoot>} */
const closedRoots = new WeakMap();

/** Most pages have none, and a walk of a large one would look each element up. */
let hasClosedRoots = false;

/** @param {Element} element */
function shadowRootOf(element) {
  return element.shadowRoot ?? (hasClosedRoots ? (closedRoots.get(element) ?? null) : null);
}

/** @param {Element | Text} node */
function assignedSlotOf(node) {
  const closed = node.parentElement && closedRoots.get(node.parentElement);
  if (!closed) return node.assignedSlot;
  return [...closed.querySelectorAll("slot")].find((slot) => slot.assignedNodes().includes(node)) ?? null;
}

/**
 * The shadow roots under each scope. It is forgotten whenever the page has had a chance to change.
 * @type {Map<Node, ShadowRoot[]>}
 */
const shadowIndex = new Map();

/** @param {Element | Document} scope */
function shadowRootsOf(scope) {
  const everywhere = shadowIndex.get(document);
  if (everywhere?.length === 0 && scope.isConnected) return everywhere;
  const roots = shadowIndex.get(scope) ?? shadowRootsIn(scope);
  shadowIndex.set(scope, roots);
  return roots;
}

/** The commonest elements that cannot have a shadow root. Leaving them to the browser saves touching each. */
const NEVER_HOSTS = "a,td,li,tr,b,i,img,input,button,label,option,code,path";

/**
 * The document's elements that could have a shadow root, and those of them that look as if they had. Attaching a root
 * is no mutation, so it is these that are kept while the document stays as it is, and not the roots.
 * @type {{ possible: Element[], suspects: Element[] } | null}
 */
let hosts = null;

const hostsWatch = new MutationObserver(forgetHosts);

function forgetHosts() {
  hosts = null;
  hostsWatch.disconnect();
}

function hostsInDocument() {
  if (hostsWatch.takeRecords().length) forgetHosts();
  if (hosts) return hosts;
  const found = document.querySelectorAll(`:not(${NEVER_HOSTS})`);
  const possible = new Array(found.length);
  for (let at = 0; at < possible.length; at++) possible[at] = found[at];
  hosts = { possible, suspects: possible.filter(isSuspect) };
  hostsWatch.observe(document, { subtree: true, childList: true, characterData: true });
  return hosts;
}

/**
 * Every known shadow root at or under `scope`.
 * @param {Element | Document | ShadowRoot} scope
 * @param {(element: Element) => void} [visitSuspect] Is given each element that looks like a host, and has none.
 * @param {ShadowRoot[]} [roots]
 */
function shadowRootsIn(scope, visitSuspect, roots = []) {
  /** @param {Element} element */
  const enter = (element) => {
    const root = shadowRootOf(element);
    if (root) {
      roots.push(root);
      shadowRootsIn(root, visitSuspect, roots);
    }
    return root;
  };
  if (scope === document) {
    const { possible, suspects } = hostsInDocument();
    for (const element of possible) enter(element);
    if (visitSuspect) for (const element of suspects) if (!shadowRootOf(element)) visitSuspect(element);
    return roots;
  }
  const walker = document.createTreeWalker(scope, NodeFilter.SHOW_ELEMENT);
  for (let node = scope instanceof Element ? scope : walker.nextNode(); node; node = walker.nextNode()) {
    const element = /** @type {Element} */ (node);
    if (!enter(element) && visitSuspect && isSuspect(element)) visitSuspect(element);
  }
  return roots;
}

/** Thrown when an answer may depend on a closed root that is not known yet. The call has had no effect. */
class CensusWanted {}

/**
 * How old the host's count is for the operation that is running. Null at any other time, when it cannot be asked.
 * @type {"none" | "fresh" | "old" | null}
 */
let census = null;

/**
 * How much of the host's last count was in the other documents of this process. It is trusted only for a while: a root
 * may come here as one goes there, or may have been missed because the page was changing.
 */
let elsewhere = { count: 0, until: 0 };

/**
 * Elements that look like hosts, and that a count has cleared.
 * @type {WeakSet<Element>}
 */
const cleared = new WeakSet();

/** @param {number} count The host's. */
function unaccountedFor(count) {
  return count ? shadowRootsIn(document).reduce((rest, root) => rest - root.childElementCount, count) : 0;
}

/** @param {number} count The host's. */
function isMiscounted(count) {
  const rest = unaccountedFor(count);
  return rest !== 0 && (rest !== elsewhere.count || performance.now() > elsewhere.until);
}

/**
 * @param {number} count
 * @param {number} trustedMs
 * @param {Element[]} tops Those of the counted elements that are in this document.
 */
function learnRoots(count, trustedMs, tops) {
  for (const { parentNode: root } of tops) {
    if (!(root instanceof ShadowRoot && root.mode === "closed")) continue;
    closedRoots.set(root.host, root);
    hasClosedRoots = true;
  }
  elsewhere = { count: unaccountedFor(count), until: performance.now() + trustedMs };
}

/**
 * A custom element, or an empty box.
 * @param {Element} element
 */
function isSuspect(element) {
  const name = element.localName;
  if (name === "div") return !element.childElementCount && !element.textContent.trim();
  return name === "span" ? !element.hasChildNodes() : name.includes("-");
}

/** @param {Element} suspect */
function looksLikeHost(suspect) {
  if (suspect.localName.includes("-")) return suspect.matches(":defined");
  return /** @type {HTMLElement} */ (suspect).offsetWidth > 0 && suspect.getBoundingClientRect().height > 0;
}

/**
 * Counting takes a pass over the whole page, so an answer that has found its element asks only if a host is likely.
 * @param {Element | Document} scope
 */
function requireCensusOfLikelyHosts(scope) {
  if (!census) return;
  const roots = shadowRootsIn(scope, (element) => {
    if (cleared.has(element) || !looksLikeHost(element)) return;
    if (census !== "fresh") throw new CensusWanted();
    cleared.add(element);
  });
  shadowIndex.set(scope, roots);
}

/** For an answer that says what the page does not have. */
function requireCensus() {
  if (census === "none") throw new CensusWanted();
}

/**
 * @template T
 * @param {typeof census} age
 * @param {() => T} operation
 */
function withCensus(age, operation) {
  census = age;
  try {
    return operation();
  } finally {
    census = null;
  }
}
