// What is kept of a page for somebody who looks later, or shown to a model that sees. It is sent only when asked for.

/**
 * The elements that the last call of `listTexts` gave the texts of.
 * @type {Element[]}
 */
let listed = [];

/**
 * Those that hold a secret, which their markup may have split so that the host would not find it.
 * @type {WeakSet<Element>}
 */
let privates = new WeakSet();

/** @type {Animation[]} */
let veils = [];

/** @param {Element} element */
function ownText(element) {
  if (element instanceof HTMLInputElement) return `${element.value}\n${element.placeholder}`;
  if (element instanceof HTMLTextAreaElement) return element.value;
  if (element instanceof HTMLSelectElement) return element.textContent;
  if (element.matches("script, style, head *")) return "";
  // A short run is read whole, since markup may split a word.
  const isRun = element.childElementCount < 500 && ![...element.children].some((it) => it.firstElementChild);
  const hasText = [...element.childNodes].some((it) => it instanceof Text && it.data.trim());
  if (isRun && (hasText || element.querySelector("span, b, i, em, strong, mark"))) {
    const parts = [...element.children].filter((it) => getComputedStyle(it).display.startsWith("inline"));
    if (parts.length === element.childElementCount) return element.textContent;
  }
  return [...element.childNodes].map((it) => (it instanceof Text ? it.data : "")).join("");
}

/**
 * What is drawn for an element and is in no text node.
 * @param {Element} element
 */
function drawnText(element) {
  const mayShowAttribute = element.getAttributeNames().some((name) => /^(data-|aria-label|title)/.test(name));
  const generated = mayShowAttribute
    ? ["::before", "::after"].map((part) => getComputedStyle(element, part).content)
    : [];
  return [element.getAttribute("alt") ?? "", ...generated.filter((it) => it !== "none")].join("\n");
}

/** The host picks the texts that hold a secret, so that no page's process is sent one. */
function listTexts() {
  forgetIndexes();
  const all = queryCss(document, "*").map((element) => ({
    element,
    text: `${ownText(element)}\n${drawnText(element)}`.trim(),
  }));
  const withText = all.filter(({ text }) => text);
  listed = withText.map(({ element }) => element);
  return withText.map(({ text }) => text);
}

/**
 * An animation changes neither the document nor its styles. It ends by itself if the host goes away.
 * @param {{ places: number[], frames: boolean }} request
 * @returns {Promise<boolean>} Whether it has been drawn.
 */
async function cover({ places, frames }) {
  // The page's own rules may outrank any one of these, and each hides the text by itself.
  const black = {
    outline: "4000px solid black",
    outlineOffset: "-4000px",
    filter: "brightness(0)",
    backgroundColor: "black",
    color: "transparent",
    clipPath: "inset(0)",
    offset: [0, 1],
  };
  const hidden = [...places.map((at) => listed[at]), ...(frames ? queryCss(document, "iframe, frame") : [])];
  veils.push(...hidden.filter(Boolean).map((element) => element.animate(black, 30_000)));
  // A frame in a process of its own is drawn when it is ready, and not when the picture is taken.
  return await new Promise((drawn) => {
    requestAnimationFrame(() => requestAnimationFrame(() => requestAnimationFrame(() => drawn(true))));
    startTimer(500, () => drawn(false));
  });
}

function uncover() {
  for (const animation of veils) animation.cancel();
  [veils, listed] = [[], []];
}

/** @param {CSSStyleSheet} sheet */
const sheetText = (sheet) => [...sheet.cssRules].map((rule) => rule.cssText).join("\n");

/** @param {Element} element */
function liveAttributes(element) {
  /** @type {Record<string, string>} */
  const attributes = {};
  for (const { name, value } of element.attributes) {
    if (!/^(on|srcdoc$|integrity$|nonce$|autofocus$)/.test(name) && !/^\s*javascript:/i.test(value))
      attributes[name] = value;
  }
  if (element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement) {
    // A hidden field most often holds a token.
    const isPrivate = element.type === "hidden" || isValueHidden(element);
    if (isPrivate) delete attributes.value;
    attributes.__playwright_value_ = isPrivate && element.value ? "***" : element.value;
  }
  if (element instanceof HTMLInputElement && ["checkbox", "radio"].includes(element.type)) {
    attributes.__playwright_checked_ = String(element.checked);
  }
  if (element instanceof HTMLOptionElement) attributes.__playwright_selected_ = String(element.selected);
  if (element instanceof HTMLImageElement) attributes.__playwright_current_src__ = element.currentSrc;
  if (element instanceof HTMLDialogElement && element.open) {
    attributes.__playwright_dialog_open_ = element.matches(":modal") ? "modal" : "true";
  }
  if (element.matches(":popover-open")) attributes.__playwright_popover_open_ = "true";
  if (element.scrollTop) attributes.__playwright_scroll_top_ = String(element.scrollTop);
  if (element.scrollLeft) attributes.__playwright_scroll_left_ = String(element.scrollLeft);
  return attributes;
}

/**
 * The document as Playwright's trace viewer draws it. Each frame's address is left for the host to fill in.
 * @param {Step[]} steps What the step is about, if it is one element of this document.
 * @param {string} call
 */
function documentTree(steps, call) {
  forgetIndexes();
  /** @type {Element[]} */
  let targets = [];
  try {
    if (steps.length) targets = locate(steps);
  } catch {
    // It is in a frame, or not there yet.
  }
  /** @type {number[]} */
  const frames = [];
  /** @param {Document | ShadowRoot} root */
  const adopted = (root) => root.adoptedStyleSheets.map((sheet) => ["STYLE", {}, sheetText(sheet)]);
  /** @type {(parent: Node) => unknown[]} */
  const childrenOf = (parent) =>
    [...parent.childNodes].flatMap((node) =>
      node instanceof Element ? treeOf(node) : node instanceof Text ? [node.data] : [],
    );
  /** @type {(element: Element) => unknown[]} */
  const treeOf = (element) => {
    if (element.matches("script, noscript, base, meta:not([name=viewport]), link:not([rel~=stylesheet])")) return [];
    const attributes = liveAttributes(element);
    if (targets.length === 1 && targets[0] === element) attributes.__playwright_target__ = call;
    if (isFrame(element)) {
      frames.push(slotOf(element));
      return [[element.nodeName, { ...attributes, src: `/snapshot/moonhand-frame-${slotOf(element)}-` }]];
    }
    if (privates.has(element) && element.firstElementChild && !element.matches("body, select")) {
      return [[element.nodeName, attributes, "***"]];
    }
    const root = shadowRootOf(element);
    const inside = [
      ...(element === document.head ? [["BASE", { href: document.baseURI }]] : []),
      ...(root ? [["template", { __playwright_shadow_root_: "open" }, ...childrenOf(root), ...adopted(root)]] : []),
      ...(element instanceof HTMLStyleElement && element.sheet && !element.textContent.trim()
        ? [sheetText(element.sheet)]
        : childrenOf(element)),
      ...(element === document.head ? adopted(document) : []),
    ];
    return [[element.nodeName, attributes, ...inside]];
  };
  const tree = JSON.stringify(document.documentElement ? treeOf(document.documentElement)[0] : ["HTML"]);
  return { tree, frames, url: location.href, width: innerWidth, height: innerHeight };
}

/**
 * The corners of those controls that are in view.
 * @param {number[]} numbers
 */
function placeControls(numbers) {
  const boxes = numbers.flatMap((number) => {
    const element = refs.elementOf(number);
    return (element ? surfacesOf(element) : []).map((surface) => {
      const { left, top, right, bottom } = surface.getBoundingClientRect();
      const corners = [
        { x: left, y: top },
        { x: right, y: bottom },
      ];
      const isInView = right > 0 && bottom > 0 && left < innerWidth && top < innerHeight;
      return { number, corners, focused: element === focusedElement(), isInView };
    });
  });
  return boxes.filter((box) => box.isInView || box.focused);
}

Object.assign(
  ACTION_OPERATIONS,
  /** @type {Record<string, Operation>} */ ({
    cover: (_, request) => cover(request),
    uncover,
    list_texts: listTexts,
    note_private: (_, /** @type {number[]} */ places) => {
      privates = new WeakSet(places.map((at) => listed[at]).filter(Boolean));
    },
    document_tree: documentTree,
    place_controls: (_, numbers) => placeControls(numbers),
  }),
);
