// The page as it is shown: the flat tree, in which shadow roots and slots are resolved.

const NEVER_SHOWN = new Set(["script", "style", "noscript", "template", "head"]);

/** @param {string} text */
function squeeze(text) {
  if (!/[\u200b\u00ad]|[^\S ]|^ | $| {2}/.test(text)) return text;
  return text
    .replace(/[\u200b\u00ad]/g, "")
    .replace(/\s+/g, " ")
    .trim();
}

/**
 * The element's parent in the markup, or the host of the shadow root that it stands in.
 * @param {Node} node
 * @returns {Element | null}
 */
function parentOrHost(node) {
  const parent = node.parentNode;
  return parent instanceof ShadowRoot ? parent.host : node.parentElement;
}

/**
 * @param {Element | Text} node
 * @returns {Element | null}
 */
function flatParent(node) {
  return assignedSlotOf(node) ?? parentOrHost(node);
}

/**
 * @param {Element} element
 * @param {(child: Element | Text) => void} visit
 */
function eachFlatChild(element, visit) {
  const assigned = element instanceof HTMLSlotElement ? element.assignedNodes() : null;
  if (assigned?.length) {
    for (const child of assigned) visit(/** @type {Element | Text} */ (child));
    return;
  }
  for (let child = (shadowRootOf(element) ?? element).firstChild; child; child = child.nextSibling) {
    const type = child.nodeType;
    if (type === Node.ELEMENT_NODE || type === Node.TEXT_NODE) visit(/** @type {Element | Text} */ (child));
  }
}

/**
 * The nearest of `start` and its flat ancestors that passes `test`.
 * @param {Element | null} start
 * @param {(element: Element) => unknown} test
 */
function flatClosest(start, test) {
  let element = start;
  while (element && !test(element)) element = flatParent(element);
  return element;
}

/**
 * @param {Element} outer
 * @param {Element | null} inner
 */
function flatContains(outer, inner) {
  return flatClosest(inner, (element) => element === outer) !== null;
}

/**
 * All the text under an element, shown or not.
 * @param {Element} element
 * @param {Map<Element, string>} [known] Remembers the elements passed on the way.
 * @param {Set<Element>} [unusual] From `unusualElements`. The browser is asked for the text of any other.
 * @returns {string}
 */
function flatText(element, known, unusual) {
  let text = known?.get(element);
  if (text !== undefined) return text;
  text = "";
  if (unusual && !unusual.has(element)) {
    text = element.textContent;
  } else if (element instanceof HTMLInputElement) {
    if (/^(button|submit|reset)$/.test(element.type)) text = element.value;
  } else if (!NEVER_SHOWN.has(element.localName)) {
    eachFlatChild(element, (child) => {
      text += child instanceof Text ? child.data : child.localName === "br" ? " " : flatText(child, known, unusual);
    });
  }
  known?.set(element, text);
  return text;
}

/** The document's elements whose flat text may not be their `textContent`. */
function unusualElements() {
  const kinds = `br,slot,input[type=button],input[type=submit],input[type=reset],${[...NEVER_SHOWN]}`;
  /** @type {Set<Element>} */
  const unusual = new Set();
  for (const start of [...queryCss(document, kinds), ...shadowRootsOf(document).map((root) => root.host)]) {
    for (let it = /** @type {Element | null} */ (start); it && !unusual.has(it); it = parentOrHost(it)) unusual.add(it);
  }
  return unusual;
}

/**
 * The text that a person reads in an element, on one line. A hidden element gives what it would show.
 * @param {Element} element
 * @param {(element: Element) => boolean} [skip] Leaves out the inner elements that pass.
 */
function shownText(element, skip) {
  if (!element.firstElementChild && !shadowRootOf(element) && element.localName !== "slot")
    return squeeze(element.textContent);
  const showing = isRendered(element);
  let text = "";
  /** @param {Element} parent */
  const read = (parent) =>
    eachFlatChild(parent, (child) => {
      if (child instanceof Text) {
        text += child.data;
      } else if (!NEVER_SHOWN.has(child.localName) && !skip?.(child)) {
        const { display, visibility } = getComputedStyle(child);
        if (display === "none" || (showing && visibility !== "visible")) return;
        const gap = isInline(display) && child.localName !== "br" ? "" : " ";
        text += gap + raisedMark(child, text);
        if (child instanceof HTMLSelectElement) text += [...child.selectedOptions].map((it) => it.label).join(", ");
        else if (child.localName !== "textarea") read(child);
        text += gap;
      }
    });
  read(element);
  return squeeze(text);
}

/**
 * Raised digits after a number are its cents, a power or a footnote, and must not read as more of its digits.
 * @param {Element} element
 * @param {string} before
 */
function raisedMark(element, before) {
  return element.localName === "sup" && /\d$/.test(before) && /^\d/.test(element.textContent) ? "^" : "";
}

/** @param {string} display */
function isInline(display) {
  return display === "inline" || display === "contents" || display.startsWith("ruby");
}

/**
 * Whether the element is laid out and not hidden by `visibility`. It may still have no size.
 * @param {Element} element
 * @returns {boolean}
 */
function isRendered(element) {
  if (element.checkVisibility({ visibilityProperty: true })) return true;
  const style = getComputedStyle(element);
  const boxless = style.display === "contents" || element.matches("select option, select optgroup");
  const parent = flatParent(element);
  return boxless && style.display !== "none" && parent !== null && isRendered(parent);
}

/**
 * The boxes that an element is drawn in: one for each line of a wrapped link.
 * @param {Element} element
 * @returns {DOMRect[]}
 */
function boxesOf(element) {
  const boxes = [...element.getClientRects()].filter((box) => box.width > 0 && box.height > 0);
  const { display } = getComputedStyle(element);
  if (boxes.length || !isInline(display)) return boxes;
  // A link round a floated picture, or an element with `display: contents`, is drawn by its children.
  eachFlatChild(element, (child) => {
    const range = new Range();
    range.selectNode(child);
    const inner = child instanceof Text ? [...range.getClientRects()] : isRendered(child) ? boxesOf(child) : [];
    boxes.push(...inner.filter((box) => box.width > 0 && box.height > 0));
  });
  return boxes;
}

/** Whether the frames round this document hide it, which only the host can know. It says so with each call. */
let frameHidden = false;

/** @param {Element} element */
function isVisible(element) {
  return !frameHidden && isRendered(element) && boxesOf(element).length > 0;
}

/**
 * @param {Node} node
 * @returns {node is HTMLIFrameElement}
 */
function isFrame(node) {
  return node.nodeName === "IFRAME" || node.nodeName === "FRAME";
}

/**
 * Each element once, in page order. A shadow root comes before its host's own children.
 * @param {Iterable<Element>} elements
 */
function inPageOrder(elements) {
  /** @param {Element} element The hosts that lead to it, outermost first, and then itself. */
  const pathTo = (element) => {
    const path = [element];
    for (let root = element.getRootNode(); root instanceof ShadowRoot; root = root.host.getRootNode()) {
      path.unshift(root.host);
    }
    return path;
  };
  const paths = [...new Set(elements)].map(pathTo);
  paths.sort((a, b) => {
    const fork = a.findIndex((element, depth) => element !== b[depth]);
    if (fork < 0 || fork === b.length) return a.length - b.length;
    return a[fork].compareDocumentPosition(b[fork]) & Node.DOCUMENT_POSITION_FOLLOWING ? -1 : 1;
  });
  return paths.map((path) => path[path.length - 1]);
}

/**
 * An element for a message, with its text last because the host shortens it.
 * @param {Element} element
 */
function describe(element) {
  const attributes = ["id", "class", "name", "type", "role", "aria-label"]
    .filter((name) => element.getAttribute(name))
    .map((name) => [name, squeeze(element.getAttribute(name) ?? "")])
    .map(([name, value]) => ` ${name}="${name === "class" ? value.split(" ", 3).join(" ") : value}"`);
  const text = element instanceof HTMLTextAreaElement ? "" : squeeze(flatText(element)).slice(0, 4000);
  return `<${element.localName}${attributes.join("")}>${text && ` ${text}`}`;
}
