// What a page shows, as plain HTML for the host to make Markdown of.

/** Tags that mean something in Markdown. Any other is a block or a run of text. */
const MEANINGFUL =
  /^(h[1-6]|p|ul|ol|li|blockquote|pre|code|em|i|strong|b|a|img|s|del|br|hr|table|caption|thead|tbody|tfoot|tr|th|td)$/;

/** The converter recurses, so below this depth only the text is kept. */
const DEEPEST_MARKUP = 48;

/** @param {string} text */
function escapeHtml(text) {
  return text.replace(/[&<"]/g, (mark) => `&#${mark.charCodeAt(0)};`);
}

/** @param {Element} element */
function readableAttributes(element) {
  /** @type {(name: string, value: string) => string} */
  const attribute = (name, value) => (value ? ` ${name}="${escapeHtml(value)}"` : "");
  /** @param {string} address */
  const short = (address) => (/^(data|javascript):/.test(address) ? "" : address);
  if (element instanceof HTMLAnchorElement) return attribute("href", short(element.href));
  if (element instanceof HTMLImageElement) {
    return attribute("src", short(element.currentSrc || element.src)) + attribute("alt", element.alt);
  }
  return element.localName === "ol" ? attribute("start", element.getAttribute("start") ?? "") : "";
}

/**
 * @param {Step[]} scope
 * @returns {(string | number)[]} Markup, and the slot of each frame where its document goes.
 */
function readableHtml(scope) {
  /** @type {(string | number)[]} */
  const parts = [];
  let html = "";
  /** @type {Map<Element, Element[]>} */
  const places = new Map();
  /** @type {(element: Element, depth: number) => void} */
  const write = (element, depth) => {
    const { display, visibility } = getComputedStyle(element);
    if (NEVER_SHOWN.has(element.localName) || (display !== "contents" && !element.checkVisibility())) return;
    if (isFrame(element)) {
      if (!isVisible(element)) return;
      parts.push(html, slotOf(element));
      html = "";
      return;
    }
    if (element.matches("input, textarea, select")) {
      const checked = checkedState(element);
      const value = checked === undefined ? shownValue(element) || flatText(element) : checked ? "☑" : "☐";
      if (visibility === "visible")
        html += ` ${escapeHtml(element.localName === "textarea" ? shownValue(element) : value)} `;
      return;
    }
    const tag = depth < DEEPEST_MARKUP && MEANINGFUL.test(element.localName) ? element.localName : "";
    // An empty block parts its neighbours as a wrapper would, and adds no depth.
    const gap = isInline(display) ? "" : display.startsWith("inline") ? " " : "<div></div>";
    html += tag ? `<${tag}${readableAttributes(element)}>` : gap + raisedMark(element, html.slice(-1));
    const isFolded = element instanceof HTMLDetailsElement && !element.open;
    // Markdown has no spans, so a cell is written in each place that it covers.
    if (element instanceof HTMLTableElement && element.querySelector("[colspan], [rowspan]")) {
      const { grid, width } = cellsOf(element);
      for (const { row, cells } of grid) places.set(row, cells.slice(0, width));
    }
    for (const cell of places.get(element) ?? []) {
      if (cell) write(cell, depth + 1);
      else html += "<td></td>";
    }
    eachFlatChild(element, (child) => {
      if (places.has(element)) return;
      if (child instanceof Element) write(child, depth + Number(tag !== ""));
      else if (visibility === "visible" && !isFolded) html += escapeHtml(child.data);
    });
    html += tag ? (/^(br|hr|img)$/.test(tag) ? "" : `</${tag}>`) : gap;
  };
  write(rootOf(scope), 0);
  return [...parts, html];
}
