// Accessible names, after the W3C's computation and Chrome's reading of it.

const NAMED_BY_CONTENT = setOf(
  "button cell checkbox columnheader gridcell heading link menuitem menuitemcheckbox menuitemradio option radio " +
    "row rowheader switch tab term tooltip treeitem",
);

/** @type {Record<string, string | undefined>} */
const CAPTION_TAGS = { fieldset: "legend", table: "caption", figure: "figcaption", svg: "title" };

/**
 * @typedef {object} Naming
 * @property {Element} root The element that is being named.
 * @property {Set<Element>} seen
 * @property {boolean} referenced Whether this is inside an `aria-labelledby` target.
 * @property {boolean} hiddenToo Whether hidden text counts, as it does under a hidden label.
 */

/**
 * @param {Element} element
 * @param {string} role
 */
function nameOf(element, role) {
  const naming = { root: element, seen: new Set([element]), referenced: false, hiddenToo: !isRendered(element) };
  const name =
    authoredName(element, naming) ||
    (NAMED_BY_CONTENT.has(role) ? squeeze(contentName(element, naming)) : "") ||
    element.getAttribute("title")?.trim() ||
    element.getAttribute("placeholder") ||
    element.getAttribute("aria-placeholder") ||
    "";
  return squeeze(name);
}

/** @param {Element} element */
function labellingElements(element) {
  return element.hasAttribute("aria-labelledby") ? (element.ariaLabelledByElements ?? []) : [];
}

/**
 * The labels of each field, which the browser would search the whole document for on every ask.
 * It is forgotten whenever the page has had a chance to change.
 * @type {Map<Node, Map<Element, HTMLLabelElement[]>>}
 */
const labelIndex = new Map();

/** @param {Element} element */
function labelsOf(element) {
  if (!("labels" in element)) return [];
  const root = /** @type {Document | ShadowRoot} */ (element.getRootNode());
  let index = labelIndex.get(root);
  if (!index) {
    index = new Map();
    for (const label of root.querySelectorAll("label")) {
      if (label.control) index.set(label.control, [...(index.get(label.control) ?? []), label]);
    }
    labelIndex.set(root, index);
  }
  return index.get(element) ?? [];
}

/**
 * A name that the markup gives outright, or "".
 * @param {Element} element
 * @param {Naming} naming
 * @returns {string}
 */
function authoredName(element, naming) {
  /** @param {readonly Element[]} sources */
  const read = (sources, referenced = naming.referenced) =>
    sources
      .map((source) => {
        const seen = source === naming.root ? new Set() : naming.seen;
        return partName(source, { ...naming, seen, referenced, hiddenToo: !isRendered(source) });
      })
      .join(" ")
      .trim();

  const stated = (naming.referenced ? "" : read(labellingElements(element), true)) || element.ariaLabel?.trim();
  if (stated) return stated;
  const labelled = element === naming.root ? read(labelsOf(element)) : "";
  if (labelled) return labelled;
  if (element instanceof HTMLInputElement) {
    if (element.type === "image") return element.alt || element.value || element.title || "Submit";
    if (element.type === "file") return element.multiple ? "Choose Files" : "Choose File";
    const standard = { submit: "Submit", reset: "Reset", button: "" }[element.type];
    return standard === undefined ? "" : (element.getAttribute("value") ?? standard);
  }
  const tag = element.localName;
  if (tag === "img" || tag === "area") return element.getAttribute("alt") ?? "";
  if (tag === "option" || tag === "optgroup") return element.getAttribute("label") ?? "";
  const caption = CAPTION_TAGS[tag] && element.querySelector(`:scope > ${CAPTION_TAGS[tag]}`);
  return caption ? (tag === "svg" ? caption.textContent : read([caption])) : "";
}

/**
 * What an element adds to the name of another.
 * @param {Element} element
 * @param {Naming} naming
 * @returns {string}
 */
function partName(element, naming) {
  if (naming.seen.has(element) || NEVER_SHOWN.has(element.localName)) return "";
  naming.seen.add(element);
  const { display, visibility } = getComputedStyle(element);
  if (!naming.hiddenToo && (display === "none" || visibility !== "visible" || element.ariaHidden === "true")) return "";
  if (element.localName === "br") return " ";
  const given = (element !== naming.root && embeddedValue(element)) || authoredName(element, naming);
  if (given) return ` ${given} `;
  const content = contentName(element, naming);
  const name = content.trim() ? content : element.getAttribute("title") || content;
  return isInline(display) ? name : ` ${name} `;
}

/**
 * A field inside a label reads as its value.
 * @param {Element} element
 */
function embeddedValue(element) {
  if (element instanceof HTMLSelectElement) return [...element.selectedOptions].map((it) => it.label).join(" ");
  return isTextField(element) && !isValueHidden(element) ? element.value : "";
}

/**
 * @param {Element} element
 * @param {Naming} naming
 */
function contentName(element, naming) {
  if (element instanceof HTMLSelectElement || element instanceof HTMLTextAreaElement) return "";
  let name = generatedText(element, "::before");
  eachFlatChild(element, (child) => {
    // A tree's item is not named after the items under it.
    const branch = child instanceof Element && /^(group|menu)$/.test(child.getAttribute("role") ?? "");
    if (!branch) name += child instanceof Text ? child.data : partName(child, naming);
  });
  return name + generatedText(element, "::after");
}

/**
 * @param {Element} element
 * @param {"::before" | "::after"} pseudo
 */
function generatedText(element, pseudo) {
  const style = getComputedStyle(element, pseudo);
  const content = style.content;
  if (!content.includes('"') || style.display === "none") return "";
  let text = "";
  for (const [token, quoted] of content.matchAll(/[\w-]+\((?:"(?:\\.|[^"\\])*"|[^)])*\)|"((?:\\.|[^"\\])*)"|\//g)) {
    // What follows a slash is the alternative text for what came before.
    text = token === "/" ? "" : text + (quoted ?? "");
  }
  text = text.replace(/\\([0-9a-f]{1,6}) ?|\\(.)/gi, (_, hex, plain) => plain ?? String.fromCodePoint(+`0x${hex}`));
  return isInline(style.display) ? text : ` ${text} `;
}

/**
 * Each text that labels an element outright.
 * @param {Element} element
 */
function labelTexts(element) {
  /** @param {Element} label */
  const textOf = (label) => shownText(label, (inner) => inner === element);
  const referenced = labellingElements(element).map(textOf);
  return [referenced.join(" "), element.ariaLabel ?? "", ...referenced, ...labelsOf(element).map(textOf)].filter(
    Boolean,
  );
}
