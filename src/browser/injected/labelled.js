// The values that a page labels itself: table columns, terms, form fields and JSON-LD.

/**
 * @param {Element} holder
 */
function labelledValue(holder) {
  const targets = holder.matches("a[href], img") ? [holder] : [...holder.querySelectorAll("a[href]")];
  const [target, second] = targets.length ? targets : holder.querySelectorAll("img");
  const box = holder.matches("[type=checkbox]")
    ? holder
    : !shownText(holder) && holder.querySelector("[type=checkbox], [aria-checked]");
  const field = holder.querySelector(":scope > input:only-child");
  const text = box ? String(checkedState(box)) : textOfPlace(holder) || (field ? textOfPlace(field) : "");
  return [text, target && !second ? (addressOf(target) ?? null) : null];
}

/**
 * A field's value. A custom dropdown may show a prompt, or a count of its choices, in place of one.
 * @param {Element} field
 */
function fieldValue(field) {
  if (field.role !== "combobox") return labelledValue(field);
  if (field.getAttribute("data-placeholder") === "") return ["", null];
  const options = listsOf(field)
    .filter(isOneOfSeveral)
    .flatMap((list) => outermost(list, (it) => it.matches(OPTIONS)));
  const chosen = options.filter(isSelected).map((it) => shownText(it));
  return options.length ? [chosen.join(", "), null] : labelledValue(field);
}

/**
 * A dropdown's search box says nothing of the choice beside it, whether it is empty or in use.
 * @param {Element} field
 */
function isSearchOfDropdown(field) {
  if (!(field instanceof HTMLInputElement) || field.role !== "combobox") return false;
  return !field.value || (!field.readOnly && field.ariaExpanded === "true");
}

/**
 * @param {Element} table
 * @param {Element} row
 */
function hasUndrawnRows(table, row) {
  const scroller = scrollerOf(row);
  if (scroller === document.scrollingElement) return false;
  // Room in a pane that holds other things too need not be for this table.
  const isOwn = flatContains(table, scroller) || squeeze(flatText(scroller)) === squeeze(flatText(table));
  return isOwn && undrawnEnds(scroller).length > 0;
}

/**
 * @param {Step[]} scope
 * @param {{ ignore?: number }} request
 */
function readLabelled(scope, { ignore }) {
  const root = rootOf(scope);
  /** @param {Element} element */
  const counts = (element) =>
    isRendered(element) && !flatClosest(element, (it) => ignore !== undefined && ignoredBy.get(it) === ignore);
  /** @param {string} selector */
  const shown = (selector) => [...(root.matches(selector) ? [root] : []), ...queryCss(root, selector)].filter(counts);

  const tables = shown("table, [role=table], [role=grid]").map((table) => {
    const { headers, rows } = gridOf(table);
    const data = rows.filter(
      ({ row, cells }) => !isInFooter(row) && counts(row) && !isTotal(shownText(cells[0] ?? row)),
    );
    return {
      headers,
      is_partial: data.length > 0 && hasUndrawnRows(table, data[0].row),
      rows: data.map(({ cells }) => headers.map((_, at) => (cells[at] ? labelledValue(cells[at]) : ["", null]))),
    };
  });
  const terms = shown("dt + dd:not(:has(+ dd)), tr > th:first-child + td:last-child");
  const fields = shown(
    "input:not([type=password], [type=radio], [type=submit], [type=button]), select, textarea, [role=combobox]",
  ).filter((it) => !it.matches("[aria-hidden=true]") && !isSearchOfDropdown(it));
  const pairs = [
    ...terms.map((value) => [shownText(value.previousElementSibling ?? value), labelledValue(value)]),
    ...fields.map((field) => [
      labelTexts(field).find((text) => !text.endsWith(` ${shownText(field)}`)) ||
        nameOf(field, "") ||
        textBeside(field),
      fieldValue(field),
    ]),
  ];
  const scripts = scope.length ? [] : [...document.querySelectorAll('script[type="application/ld+json"]')];
  return {
    tables,
    pairs,
    json_ld: scripts.map((script) => script.textContent),
    language: document.documentElement.lang,
    address: document.baseURI,
  };
}
