// Reading many values in one call: tables, records, and lists that grow as they scroll.

/** @typedef {Record<string, string | null>} Row */

const CELL_ROLES = setOf("cell gridcell columnheader rowheader");
const TABLE_ROLES = setOf("table grid treegrid");

/** @param {Element} element */
function isTable(element) {
  return element instanceof HTMLTableElement || TABLE_ROLES.has(roleOf(element));
}

/**
 * The outermost elements under `parent` that pass `test`.
 * @param {Element} parent
 * @param {(element: Element) => boolean} test
 * @param {Element[]} [found]
 */
function outermost(parent, test, found = []) {
  eachFlatChild(parent, (child) => {
    if (child instanceof Text) return;
    if (test(child)) found.push(child);
    else outermost(child, test, found);
  });
  return found;
}

/**
 * Several times quicker than `children`, which makes a collection for each parent.
 * @param {Element} parent
 */
function childrenOf(parent) {
  const children = [];
  for (let child = parent.firstElementChild; child; child = child.nextElementSibling) children.push(child);
  return children;
}

/**
 * A table's visible cells by row and column, with a spanning cell in each place that it covers.
 * @param {Element} table
 */
function cellsOf(table) {
  const native = table instanceof HTMLTableElement;
  const shown = isRendered(table) ? isRendered : () => true;
  const rows = (native ? [...table.rows] : outermost(table, (it) => roleOf(it) === "row")).filter(shown);
  const grid = rows.map((row) => ({ row, cells: /** @type {Element[]} */ ([]) }));
  for (const [at, { row, cells }] of grid.entries()) {
    let column = 0;
    for (const cell of native ? childrenOf(row) : outermost(row, (it) => CELL_ROLES.has(roleOf(it)))) {
      if (!shown(cell)) continue;
      const { colSpan = 1, rowSpan = 1 } = /** @type {HTMLTableCellElement} */ (cell);
      while (cells[column]) column++;
      for (let down = at; down < (rowSpan ? at + rowSpan : grid.length); down++) {
        if (down > at && grid[down]?.row.parentNode !== row.parentNode) break;
        for (let across = 0; across < colSpan; across++) grid[down].cells[column + across] = cell;
      }
    }
  }
  // A footer may claim to span a thousand columns, so only those in which some cell starts count.
  const width = grid.reduce((most, { cells }) => Math.max(most, cells.indexOf(cells[cells.length - 1]) + 1), 0);
  return { grid, width };
}

/**
 * A table's headers, and its rows of data.
 * @param {Element} table
 * @returns {{ headers: string[], rows: { row: Element, cells: Element[] }[] }}
 */
function gridOf(table) {
  const { grid, width } = cellsOf(table);
  /** @param {{ row: Element, cells: Element[] }} line */
  const isHeading = ({ row, cells }) =>
    row.parentElement?.localName === "thead" ||
    (cells.some((it) => roleOf(it) === "columnheader") &&
      cells.every((it) => roleOf(it) === "columnheader" || !shownText(it)));
  /** @param {{ cells: Element[] }} line A title or a note across the whole table, or a gap. */
  const isBanner = ({ cells }) =>
    !cells.length || (width > 1 && cells.length >= width && cells[0] === cells[width - 1]);
  const lines = grid.filter((line) => !isBanner(line));
  const firstData = lines.findIndex((line) => !isHeading(line));
  const heading = firstData < 0 ? lines : lines.slice(0, firstData);

  /** @type {string[]} */
  const headers = [];
  for (let column = 0; column < width; column++) {
    const stack = new Set(heading.map(({ cells }) => cells[column]).filter(Boolean));
    const name = squeeze([...stack].map((cell) => shownText(cell)).join(" ")) || `column_${column + 1}`;
    let unique = name;
    for (let copy = 2; headers.includes(unique); copy++) unique = `${name}_${copy}`;
    headers.push(unique);
  }
  return { headers, rows: lines.slice(heading.length) };
}

/**
 * A footer sums the data up, and is none of it.
 * @param {Element} row
 */
function isInFooter(row) {
  return row.parentElement?.localName === "tfoot";
}

/**
 * @param {Element} matched
 * @returns {[string[], string[][]]} The headers and the rows.
 */
function readTable(matched) {
  const tables = isTable(matched) ? [matched] : outermost(matched, isTable);
  if (!tables.length) throw notReady(matched, "holds no table");
  const { headers, rows } = gridOf(only(tables));
  const data = rows.filter(({ row }) => !isInFooter(row));
  return [headers, data.map(({ cells }) => headers.map((_, at) => (cells[at] ? shownText(cells[at]) : "")))];
}

/**
 * An attribute, with an address made absolute.
 * @param {Element} element
 * @param {string} name
 */
function resolvedAttribute(element, name) {
  const value = element.getAttribute(name);
  if (value === null || (name !== "href" && name !== "src")) return value;
  // The element's own property is the same address, several times sooner.
  const resolved = Reflect.get(element, name);
  return resolved && typeof resolved === "string" ? resolved : (URL.parse(value, element.baseURI)?.href ?? value);
}

/**
 * @param {Element[]} elements
 * @param {Record<string, string>} fields
 * @returns {Row[]}
 */
function readRecords(elements, fields) {
  const readers = Object.entries(fields).map(([field, place]) => {
    const [, selector, attribute] = /^(.*?)(?:@([\w:.-]+))?$/s.exec(place.trim()) ?? [];
    return { field, find: selector ? firstByCss(selector) : null, attribute };
  });
  return elements.map((element) => {
    /** @type {Row} */
    const record = Object.create(null);
    for (const { field, find, attribute } of readers) {
      const source = find ? find(element) : element;
      record[field] = source ? (attribute ? resolvedAttribute(source, attribute) : shownText(source)) : null;
    }
    return record;
  });
}

/**
 * What a row that stands in for one still to come shows, if it is such a row.
 * @param {Element} row
 * @param {Row} record
 */
function standIn(row, record) {
  const text = shownText(row);
  if (row.ariaBusy === "true" || /^loading(\W*|.{0,20}(\.\.\.|…))$/i.test(text)) return "loading";
  return /[\p{L}\p{N}\p{S}]/u.test(text + Object.values(record).join("")) ? null : "blank";
}

/**
 * Scrolls `by`, reads the records in view, and says how far to go next: never past the last one that has been drawn.
 * @param {Step[]} steps
 * @param {{ fields: Record<string, string>, rewind: boolean, by: number, past_rows: boolean, past_loading: boolean }} request
 */
async function scrollAndRead(steps, { fields, rewind, by, past_rows, past_loading }) {
  const REDRAW_MS = 500;
  const KEPT_IN_VIEW = 50;
  const scroller = scrollerOf(flatParent(some(locate(steps))[0]));
  if (rewind && scroller.scrollTop > 0) {
    scroller.scrollTo({ top: 0, behavior: "instant" });
    await nextMutation(REDRAW_MS);
  }
  const before = scroller.scrollTop;
  scroller.scrollBy({ top: by, behavior: "instant" });
  const scrolled = scroller.scrollTop - before;
  // What has only now come into view has had no time.
  if (scrolled >= 1) past_rows = past_loading = false;
  // A list draws its rows in the frame after the scroll event, if not later.
  await nextFrame();
  await nextFrame();
  const top = viewTop(scroller);
  const rows = some(locate(steps))
    .map((row) => ({ row, box: boxesOf(row)[0] }))
    .filter(({ box }) => box);
  const inView = rows.filter(({ box }) => box.bottom > top && box.top < top + scroller.clientHeight);
  // A list that recycles its elements keeps them in no order.
  if (inView.some(({ box }, at) => at > 0 && box.bottom <= inView[at - 1].box.top + 1)) {
    inView.sort((a, b) => a.box.top - b.box.top || a.box.left - b.box.left);
  }
  const records = readRecords(
    inView.map(({ row }) => row),
    fields,
  );

  let reach = past_rows ? Infinity : rows.reduce((most, { box }) => Math.max(most, box.top - top), 0);
  // The stand-ins below the last real row are neither read nor scrolled past, until they have had their time.
  let isHeld = false;
  while (inView.length) {
    const shows = standIn(inView[inView.length - 1].row, records[records.length - 1]);
    if (!shows || (shows === "loading" ? past_loading : past_rows)) break;
    isHeld ||= shows === "loading";
    inView.pop();
    records.pop();
    reach = Math.min(reach, Math.max(0, (inView.at(-1)?.box.bottom ?? top) - top - KEPT_IN_VIEW));
  }
  const bottoms = inView.map(({ box }) => box.bottom - top);
  const is_loading = isHeld || (past_rows && isLoading(scroller));
  return { records, bottoms, scrolled, next: Math.min(scroller.clientHeight * 0.8, reach), is_loading };
}
