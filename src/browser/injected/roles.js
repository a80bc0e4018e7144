// ARIA roles and states.

/** @param {string} words */
const setOf = (words) => new Set(words.split(" "));

const CONTROL_ROLES = setOf(
  "button checkbox combobox link listbox menuitem menuitemcheckbox menuitemradio option radio searchbox slider " +
    "spinbutton switch tab textbox treeitem",
);
const CHECKABLE_ROLES = setOf("checkbox menuitemcheckbox menuitemradio radio switch");
const ROLES = new Set([
  ...CONTROL_ROLES,
  ...setOf(
    "alert alertdialog application article banner blockquote caption cell code columnheader complementary " +
      "contentinfo definition deletion dialog document emphasis feed figure form generic grid gridcell group " +
      "heading img insertion list listitem log main mark marquee math menu menubar meter navigation none note " +
      "paragraph progressbar radiogroup region row rowgroup rowheader scrollbar search separator status strong " +
      "subscript superscript table tablist tabpanel term time timer toolbar tooltip tree treegrid",
  ),
]);

/** @type {Record<string, string | undefined>} */
const ROLE_ALIASES = {
  presentation: "none",
  image: "img",
  "doc-backlink": "link",
  "doc-biblioref": "link",
  "doc-glossref": "link",
  "doc-noteref": "link",
};

/** The tags that can have each role without saying so. `implicitRole` has the conditions. */
const TAGS_BY_ROLE = new Map(
  Object.entries({
    article: "article",
    banner: "header",
    blockquote: "blockquote",
    button: "button input summary",
    caption: "caption",
    cell: "td",
    checkbox: "input",
    code: "code",
    columnheader: "th",
    combobox: "select input",
    complementary: "aside",
    contentinfo: "footer",
    definition: "dd",
    deletion: "del",
    dialog: "dialog",
    emphasis: "em",
    figure: "figure",
    form: "form",
    gridcell: "td",
    group: "fieldset details optgroup",
    heading: "h1 h2 h3 h4 h5 h6",
    img: "img svg",
    insertion: "ins",
    link: "a area",
    list: "ul ol menu",
    listbox: "select",
    listitem: "li",
    main: "main",
    mark: "mark",
    math: "math",
    meter: "meter",
    navigation: "nav",
    option: "option",
    paragraph: "p",
    progressbar: "progress",
    radio: "input",
    region: "section",
    row: "tr",
    rowgroup: "thead tbody tfoot",
    rowheader: "th",
    search: "search",
    searchbox: "input",
    separator: "hr",
    slider: "input",
    spinbutton: "input",
    status: "output",
    strong: "strong",
    subscript: "sub",
    superscript: "sup",
    table: "table",
    term: "dt dfn",
    textbox: "input textarea [contenteditable]",
    time: "time",
  }),
);

const ROLE_BY_TAG = new Map([...TAGS_BY_ROLE].flatMap(([role, tags]) => tags.split(" ").map((tag) => [tag, role])));

/** @type {Record<string, string | undefined>} */
const ROLE_BY_INPUT_TYPE = {
  button: "button",
  checkbox: "checkbox",
  file: "button",
  hidden: "",
  image: "button",
  number: "spinbutton",
  radio: "radio",
  range: "slider",
  reset: "button",
  search: "searchbox",
  submit: "button",
};

/**
 * The role, or "" for none.
 * @param {Element} element
 */
function roleOf(element) {
  const stated = element.getAttribute("role");
  if (stated) {
    for (const word of stated.toLowerCase().split(/\s+/)) {
      const role = ROLE_ALIASES[word] ?? word;
      // What takes the focus cannot give up its role.
      if (role === "none") return /** @type {HTMLElement} */ (element).tabIndex >= 0 ? implicitRole(element) : "";
      if (ROLES.has(role)) return role;
    }
  }
  return implicitRole(element);
}

/**
 * A selector for everything that could have a role.
 * @param {string} role
 */
function selectorOfRole(role) {
  return ["[role]", ...(TAGS_BY_ROLE.get(role)?.split(" ") ?? [])].join();
}

/** @param {Element} element */
function implicitRole(element) {
  const tag = element.localName;
  switch (tag) {
    case "a":
    case "area":
      return element.hasAttribute("href") ? "link" : "";
    case "input": {
      const { type, list } = /** @type {HTMLInputElement} */ (element);
      const role = ROLE_BY_INPUT_TYPE[type] ?? "textbox";
      return list && (role === "textbox" || role === "searchbox") ? "combobox" : role;
    }
    case "select": {
      const { multiple, size } = /** @type {HTMLSelectElement} */ (element);
      return multiple || size > 1 ? "listbox" : "combobox";
    }
    case "img":
      return element.getAttribute("alt") === "" && !element.hasAttribute("title") ? "" : "img";
    case "header":
    case "footer":
      return element.closest("article, aside, main, nav, section") ? "" : (ROLE_BY_TAG.get(tag) ?? "");
    case "section":
      return element.matches("[aria-label], [aria-labelledby]") ? "region" : "";
    case "td":
      return element.closest("table")?.matches("[role=grid], [role=treegrid]") ? "gridcell" : "cell";
    case "th": {
      const scope = element.getAttribute("scope") ?? "";
      const besideData = !element.closest("thead") && element.parentElement?.querySelector(":scope > td:not(:empty)");
      return scope.startsWith("row") || (!scope && besideData) ? "rowheader" : "columnheader";
    }
    default:
      return isEditingHost(element) ? "textbox" : (ROLE_BY_TAG.get(tag) ?? "");
  }
}

/** @param {Element} element */
function isEditingHost(element) {
  if (!element.hasAttribute("contenteditable") || !(element instanceof HTMLElement)) return false;
  return element.isContentEditable && !element.parentElement?.isContentEditable;
}

/** @param {Element} element */
function isDisabled(element) {
  if (element.matches(":disabled")) return true;
  const stating = flatClosest(element, (it) => it.hasAttribute("aria-disabled") || it.matches("button:disabled"));
  return stating !== null && stating.getAttribute("aria-disabled") !== "false";
}

/**
 * @param {Element} element
 * @returns {boolean | "mixed" | undefined} Undefined for an element that cannot be checked.
 */
function checkedState(element) {
  if (element instanceof HTMLInputElement && (element.type === "checkbox" || element.type === "radio")) {
    return element.indeterminate && element.type === "checkbox" ? "mixed" : element.checked;
  }
  if (!CHECKABLE_ROLES.has(roleOf(element)) && !element.hasAttribute("aria-checked")) return undefined;
  return element.ariaChecked === "mixed" ? "mixed" : element.ariaChecked === "true";
}

/** @param {Element} element */
function expandedState(element) {
  if (element.localName === "summary") return element.parentElement?.hasAttribute("open");
  return element.ariaExpanded === null ? undefined : element.ariaExpanded === "true";
}

/** @param {Element} element */
function isSelected(element) {
  return element instanceof HTMLOptionElement ? element.selected : element.ariaSelected === "true";
}

/** @param {Element} element */
function headingLevel(element) {
  return Number(element.ariaLevel ?? /^h([1-6])$/.exec(element.localName)?.[1] ?? 0);
}

/** @param {Element} element */
function isHiddenFromAria(element) {
  return !isRendered(element) || flatClosest(element, (it) => it.ariaHidden === "true") !== null;
}

/**
 * The field that a label, or something inside one, stands for. Any other element stands for itself.
 * @param {Element} element
 */
function fieldFor(element) {
  if (CONTROL_ROLES.has(roleOf(element))) return element;
  return element.closest("label")?.control ?? element;
}
