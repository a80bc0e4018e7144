// Recipes: where on a page each value of an answer stood, so that other pages of its make need no model.

/**
 * Where one value stands.
 * @typedef {object} Place
 * @property {string} path
 * @property {string} label What the page calls the value there, or "".
 * @property {[number, number]} [position] Which of how many it is, where the path and the label leave several.
 * @property {[number, number]} among Which of how many it was by the path alone. Its label may not trade places.
 * @property {string} prefix The rest of the element's text.
 * @property {string} suffix
 * @property {boolean} address
 */

/**
 * `places` has every place that the value could have come from, and they must agree. `figures` says that
 * it had no letters. A `makeup` has the kinds of text that stood in a row, or round a value; another kind is a miss.
 * @typedef {{ places: Place[], blanks: string[], figures: boolean, makeup?: string[] }} ValueRecipe
 * @typedef {{ rows: string, section: string, others: number, heading: string, makeup: string[], each: Recipe }} ListRecipe
 * @typedef {{ value: ValueRecipe } | { fields: Record<string, Recipe> } | { list: ListRecipe }} Recipe
 */

/** @param {string} why */
function misfit(why) {
  return new Failure("not_found", why);
}

/**
 * @param {Element} base
 * @param {string} path
 */
function follow(base, path) {
  if (!path) return [base];
  const found = shadowRootsOf(document).length
    ? queryCss(base, `> ${path}`)
    : [...base.querySelectorAll(`:scope > ${path}`)];
  return found.filter(
    (it) => isRendered(it) && !flatClosest(it, (up) => ignoring !== undefined && ignoredBy.get(up) === ignoring),
  );
}

/** @type {number | undefined} */
let ignoring;

/** @param {Element} element */
function textOfPlace(element) {
  return element.matches("input, textarea, select") ? shownValue(element) : shownText(element);
}

/**
 * What the page calls the value in an element: its column, its term, or the one thing before it.
 * @param {Element} element
 * @param {Element} base
 */
function captionOf(element, base) {
  const stated = columnOf(element) || (element.matches("input, textarea, select") ? nameOf(element, "") : "");
  if (stated) return stated;
  for (let at = /** @type {Element | null} */ (element); at && at !== base; at = at.parentElement) {
    const before = at.previousElementSibling;
    const text = before ? shownText(before) : "";
    const isPair = at.parentElement?.childElementCount === 2 && at.parentElement !== base && !before?.matches(HEADINGS);
    if (before && (before.matches("dt, th") || text.endsWith(":") || (isPair && text.length <= 30 && !/\d/.test(text))))
      return text;
    if (before) break;
  }
  return "";
}

/**
 * @param {Element} base
 * @param {Place} place
 * @returns {{ element: Element, text: string } | undefined} Nothing if the place is not there.
 */
function readPlace(base, { path, label, position, among, prefix, suffix, address }) {
  const alike = follow(base, path);
  const all = alike.filter((it) => !label || captionOf(it, base) === label);
  if (!all.length) return undefined;
  if (all.length !== (position?.[1] ?? 1)) throw misfit("a value's place is no longer the only one of its kind");
  const element = all[position?.[0] ?? 0];
  if (label && alike.length === among[1] && alike[among[0]] !== element) throw misfit("the labels have changed places");
  const text = address ? (addressOf(element) ?? "") : textOfPlace(element);
  if (!text.startsWith(prefix) || !text.endsWith(suffix)) return { element, text: `\0${text}` };
  return { element, text: text.slice(prefix.length, text.length - suffix.length).trim() };
}

/**
 * @param {Element} base
 * @param {{ rows: string, section: string }} list
 */
function rowsOf(base, { rows, section }) {
  /** @param {Element} row */
  const isHeader = (row) => row.localName === "tr" && (row.matches("thead > *") || !row.querySelector("td"));
  const found = follow(base, rows).filter(
    (row) => !isHeader(row) && (!section || sectionsOf(row)[0]?.title === section),
  );
  const taken = new Set(found);
  const siblings = [...new Set(found.map((row) => row.parentElement))].flatMap((parent) => [
    ...(parent?.children ?? []),
  ]);
  return {
    found,
    others: siblings.filter((it) => !taken.has(it) && !isHeader(it) && isRendered(it) && shownText(it)).length,
  };
}

/**
 * The kinds of text in an element, each as the path to it and whether it is struck out or a total.
 * @param {Element} element
 */
function makeupOf(element) {
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  /** @type {Set<string>} */
  const kinds = new Set();
  for (let node = walker.nextNode(); node; node = walker.nextNode()) {
    const [holder, text] = [node.parentElement, node.textContent?.trim()];
    if (!holder || !text || !isRendered(holder)) continue;
    const isStruck = (/** @type {Element} */ it) => getComputedStyle(it).textDecorationLine === "line-through";
    const struck = flatClosest(holder, (it) => it === element || isStruck(it));
    kinds.add(
      pathBetween(element, holder) + (struck && isStruck(struck) ? " struck" : "") + (isTotal(text) ? " total" : ""),
    );
  }
  return [...kinds];
}

/** @param {string} text */
function isTotal(text) {
  return /^(sub|grand )?totals?:?$/i.test(text);
}

/**
 * A value's element, or its parent if that holds little else.
 * @param {Element} element
 */
function surroundingsOf(element) {
  const parent = element.parentElement;
  return parent && parent !== document.body && piecesOf(parent).length <= 3 ? parent : element;
}

/**
 * The heading over a list, unless it is the page's own subject, which differs from page to page.
 * @param {Element} row
 */
function headingOverList(row) {
  const title = sectionsOf(row).find(({ top, source }) => !top && !row.contains(source))?.title ?? "";
  return document.title.includes(title) ? "" : title.replace(/\d+/g, "0");
}

/**
 * The data that a recipe reads now, as text.
 * @param {Element} base
 * @param {Recipe} recipe
 * @returns {unknown}
 */
function readRecipe(base, recipe) {
  if ("fields" in recipe) {
    return Object.fromEntries(Object.entries(recipe.fields).map(([name, inner]) => [name, readRecipe(base, inner)]));
  }
  if ("list" in recipe) {
    const { found, others } = rowsOf(base, recipe.list);
    if (!found.length || others !== recipe.list.others) throw misfit("the list has rows of another kind, or none");
    const { heading, makeup } = recipe.list;
    if (headingOverList(found[0]) !== heading) throw misfit("the list stands under another heading");
    if (found.some((row) => makeupOf(row).some((kind) => !makeup.includes(kind))))
      throw misfit("a row has text of a new kind");
    const items = found.map((row) => readRecipe(row, recipe.list.each));
    // A field that no row has is more likely to have moved than to be empty everywhere.
    const names = "fields" in recipe.list.each ? Object.keys(recipe.list.each.fields) : [];
    const isLost = (/** @type {string} */ name) => items.every((item) => Object(item)[name] === null);
    if (names.some(isLost)) throw misfit("a field is in no row");
    return items;
  }
  const { places, blanks, figures, makeup } = recipe.value;
  const texts = new Set(places.map((place) => readPlace(base, place)?.text ?? ""));
  const [text] = texts;
  if (texts.size > 1) throw misfit("the places of a value disagree");
  if (blanks.includes(text)) return null;
  if (!text || text.startsWith("\0")) throw misfit("a value is not where it was");
  if (figures && /\p{L}/u.test(text)) throw misfit("a figure has gained words");
  const element = makeup && readPlace(base, places[0])?.element;
  if (element && makeupOf(surroundingsOf(element)).some((kind) => !makeup.includes(kind)))
    throw misfit("a value has text of a new kind round it");
  return text;
}
