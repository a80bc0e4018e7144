// What sets a control apart from others of its name: the text of its row or card, and the sections round it.

/**
 * One piece of a row's text. A `lead` is what the row goes by: its heading, or its first text.
 * @typedef {{ text: string, column?: string, lead: boolean }} Chunk
 */

const FORMATTING = setOf("abbr b code em i mark small strong sub sup u");
const ROWS = "tr, li, article, [role=row], [role=listitem], [role=article]";
const HEADINGS = "h1, h2, h3, h4, h5, h6, [role=heading]";
const REGION_ROLES = setOf("alertdialog banner complementary contentinfo dialog navigation");

/** More text than this is a page or a section, not one row. */
const MOST_CHUNKS = 40;
const MOST_CHUNKS_OF_A_LONE_ITEM = 12;

/**
 * What has been worked out about each element. It is forgotten whenever the page has had a chance to change.
 * @type {Map<string, Map<Element, any>>}
 */
const contextIndex = new Map();

/**
 * @template T
 * @param {string} topic
 * @param {Element} element
 * @param {() => T} compute
 * @returns {T}
 */
function recall(topic, element, compute) {
  const known = contextIndex.get(topic) ?? new Map();
  contextIndex.set(topic, known);
  if (!known.has(element)) known.set(element, compute());
  return known.get(element);
}

/**
 * The pieces of visible text in an element, each with what holds it. Buttons say nothing of their row.
 * @param {Element} root
 * @returns {{ text: string, holder: Element }[]}
 */
function piecesOf(root) {
  return recall("pieces", root, () => {
    /** @type {{ text: string, holder: Element }[]} */
    const pieces = [];
    if (NEVER_SHOWN.has(root.localName) || OPAQUE_TAGS.has(root.localName) || !isRendered(root)) return pieces;
    if (roleOf(root) === "button") return pieces;
    let run = root.localName === "img" ? (root.getAttribute("alt") ?? "") : "";
    const endRun = () => {
      if (/[\p{L}\p{N}]/u.test(run)) pieces.push({ text: squeeze(run), holder: root });
      run = "";
    };
    const isProse = [...root.childNodes].some((child) => child instanceof Text && child.data.trim());
    eachFlatChild(root, (child) => {
      if (pieces.length > MOST_CHUNKS) return;
      if (child instanceof Text || (isProse && FORMATTING.has(child.localName))) {
        run += child instanceof Text ? child.data : shownText(child);
      } else {
        endRun();
        pieces.push(...piecesOf(child));
      }
    });
    endRun();
    return pieces;
  });
}

/**
 * The text in `root` other than the control's own and its label's.
 * @param {Element} root
 * @param {Element} control
 */
function piecesBeside(root, control) {
  const own = [control, ...labelsOf(control)];
  return piecesOf(root).filter(({ holder }) => !own.some((it) => it.contains(holder)));
}

/**
 * Whether a neighbour is built as this element is, as the cards of one list are.
 * @param {Element} element
 */
function hasPeer(element) {
  /** @param {Element} it */
  const build = (it) => [it, piecesOf(it)[0]?.holder].map((part) => `${part?.localName}.${part?.classList[0]}`).join();
  return recall("peer", element, () =>
    /** @type {const} */ (["previousElementSibling", "nextElementSibling"]).some((side) => {
      const near = element[side];
      return [near, near?.[side]].some((other) => other && build(other) === build(element));
    }),
  );
}

/**
 * How many of `twins` each of their ancestors holds.
 * @param {Element[]} twins
 */
function countByAncestor(twins) {
  /** @type {Map<Element, number>} */
  const counts = new Map();
  for (const twin of twins) {
    for (let up = flatParent(twin); up; up = flatParent(up)) counts.set(up, (counts.get(up) ?? 0) + 1);
  }
  return counts;
}

/**
 * The row or card of a control. It never holds a twin, and it ends where a list of its like begins.
 * @param {Element} control
 * @param {Map<Element, number>} twinCounts
 * @returns {{ item?: Element, repeated: boolean }}
 */
function itemOf(control, twinCounts) {
  /** @type {Element[]} */
  const around = [];
  let up = flatParent(control);
  for (; up && (twinCounts.get(up) ?? 0) <= 1 && up !== document.body; up = flatParent(up)) {
    if (piecesOf(up).length > MOST_CHUNKS && !up.matches(ROWS)) break;
    if (!piecesBeside(up, control).length) continue;
    if (up.matches(ROWS)) return { item: up, repeated: true };
    around.push(up);
    if (REGION_ROLES.has(roleOf(up))) return { item: around.find(hasPeer) ?? up, repeated: around.some(hasPeer) };
  }
  const widest = around.at(-1);
  const bordersTwin = up !== null && (twinCounts.get(up) ?? 0) > 1;
  const peered = bordersTwin && widest && hasPeer(widest) ? widest : around.find(hasPeer);
  if (peered) return { item: peered, repeated: true };
  if (bordersTwin) return { item: widest, repeated: true };
  return { item: around.findLast((it) => piecesOf(it).length <= MOST_CHUNKS_OF_A_LONE_ITEM), repeated: false };
}

/**
 * The header of the column that an element stands in, or "".
 * @param {Element} element
 */
function columnOf(element) {
  const cell = flatClosest(element, (it) => CELL_ROLES.has(roleOf(it)));
  const table = cell && flatClosest(cell, isTable);
  if (!cell || !table) return "";
  const headers = recall("columns", table, () => {
    const { headers, rows } = gridOf(table);
    return new Map(rows.flatMap(({ cells }) => cells.map((it, at) => [it, headers[at].replace(/^column_\d+$/, "")])));
  });
  return headers.get(cell) ?? "";
}

/**
 * @param {Element} control
 * @param {Element | undefined} item
 * @returns {Chunk[]}
 */
function chunksOf(control, item) {
  if (!item) return [textBeside(control)].filter(Boolean).map((text) => ({ text, lead: true }));
  const pieces = piecesBeside(item, control);
  // A row's number says where it stands, not what it is.
  const first = pieces.find(({ text, holder }) => !holder.closest(HEADINGS) && !/^#?\d{1,3}\.?$/.test(text));
  return pieces.map(({ text, holder }) => ({
    text,
    column: columnOf(holder) || undefined,
    lead: holder === first?.holder || item.contains(holder.closest(HEADINGS)),
  }));
}

/**
 * The heading that an element is, or is only a wrapper of.
 * @param {Element} element
 */
function headingIn(element) {
  if (element.matches(HEADINGS)) return isRendered(element) ? element : null;
  const isTitleBar = piecesOf(element).length <= 3 && !element.matches(`${ROWS}, section, form`) && !hasPeer(element);
  return (isTitleBar && piecesOf(element)[0]?.holder.closest(HEADINGS)) || null;
}

/**
 * The headings that an element stands under, nearest first.
 * @param {Element} element
 * @returns {Element[]}
 */
function headingsOver(element) {
  const parent = flatParent(element);
  if (!parent) return [];
  const bySibling = recall("headings", parent, () => {
    let over = REGION_ROLES.has(roleOf(parent)) ? [] : headingsOver(parent);
    /** @type {Map<Element, Element[]>} */
    const found = new Map();
    eachFlatChild(parent, (child) => {
      if (child instanceof Text) return;
      const heading = child.matches("tr, li, td") ? null : headingIn(child);
      if (heading) over = [heading, ...over.filter((it) => headingLevel(it) < headingLevel(heading))];
      found.set(child, over);
    });
    return found;
  });
  return bySibling.get(element) ?? [];
}

/**
 * The titles of what an element stands in, nearest first. The page's own heading is marked `top`.
 * @param {Element} element
 */
function sectionsOf(element) {
  /** @type {{ source: Element, title: string, top: boolean }[]} */
  const sections = headingsOver(element)
    .filter((heading) => !heading.contains(element))
    .map((source) => ({
      source,
      title: recall("title", source, () => shownText(source)),
      top: headingLevel(source) === 1,
    }));
  for (let up = flatParent(element); up; up = flatParent(up)) {
    const source = up;
    const title = recall("title", source, () => {
      if (source instanceof HTMLDetailsElement) return shownText(source.querySelector("summary") ?? source);
      return CONTAINER_ROLES.has(roleOf(source)) ? nameOf(source, "") : "";
    });
    if (title && !source.matches(HEADINGS)) sections.push({ source, title, top: false });
  }
  // All of them come before the element, so the last in page order is the nearest.
  const order = inPageOrder(sections.map(({ source }) => source));
  return sections.filter(({ title }) => title).sort((a, b) => order.indexOf(b.source) - order.indexOf(a.source));
}

/** @param {Element} element */
function regionOf(element) {
  // A dialog's own header and footer are still the dialog.
  const dialog = flatClosest(flatParent(element), (it) => roleOf(it).endsWith("dialog"));
  const region = dialog ?? flatClosest(flatParent(element), (it) => REGION_ROLES.has(roleOf(it)));
  return region ? roleOf(region).replace("alertdialog", "dialog") : "";
}
