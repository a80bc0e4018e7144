// The outline: the page's text, structure and controls in few tokens, from one walk of the flat tree.

/** Roles that get a line of their own, with their content indented under it. */
const CONTAINER_ROLES = setOf(
  "alert alertdialog article banner complementary contentinfo dialog form grid group main menu menubar navigation " +
    "radiogroup region search status table tablist tabpanel toolbar tree treegrid",
);

/** Controls whose content is other controls. */
const COMPOSITE_ROLES = setOf("listbox treeitem combobox");

/** What shows something other than its children. */
const OPAQUE_TAGS = setOf("audio canvas embed input meter object progress select textarea video");

const STRIKING = setOf("del s strike");

const FOCUSABLE = "a[href], button, input, select, textarea, summary, [role], [onclick], [tabindex], [contenteditable]";

/** @typedef {{ slot: number, indent: number }} FrameHole Where a child frame's outline goes. */

/**
 * What an element hands down to its children.
 * @typedef {object} Inherited
 * @property {boolean} visible
 * @property {boolean} preformatted
 * @property {boolean} pointer The cursor is a hand, which says nothing new about the children.
 * @property {boolean} inert People cannot use the controls here.
 * @property {boolean} muted The text is in a control's name already.
 */

class OutlineWriter {
  /** @type {(string | FrameHole)[]} */
  lines = [];
  /** @type {{ element: Element, role: string, name: string }[]} */
  controls = [];
  indent = 0;
  /** While above zero, blocks stay on one line, as in a table row or a heading. */
  joined = 0;
  /** Goes before the next line that has content. */
  marker = "";
  /** @type {number[]} For each column, how many more rows a cell from above covers. */
  #spanned = [];
  #column = 0;
  #line = "";
  /** Page text since the last token. It is escaped as a whole, since markup may split it anywhere. */
  #run = "";

  /** @param {number | undefined} ignore */
  constructor(ignore) {
    /** @type {(element: Element) => boolean} */
    this.ignores = (element) => ignore !== undefined && ignoredBy.get(element) === ignore;
    this.modal = openModal();
  }

  /** @param {string} text */
  text(text) {
    this.#run += text;
  }

  /** @param {string} token */
  token(token) {
    let run = this.#run.replace(/\s+/g, " ");
    if (run.includes("[")) run = run.replace(/\[(?=[a-z]+ (?:"|(?:[^\]]* )?(?:f\d+)?e\d+\]))/g, "\\[");
    if (this.joined && run.includes("|")) run = run.replaceAll("|", "\\|");
    const spaced = token.startsWith(" ") ? run.trimEnd() : run;
    this.#line += (this.#line.endsWith(" ") ? spaced.trimStart() : spaced) + token;
    this.#run = "";
  }

  endLine() {
    if (this.joined) return this.text(" ");
    if (!this.#run && !this.#line) return;
    this.token("");
    const line = this.#line.trim();
    this.#line = "";
    if (!line) return;
    this.lines.push(" ".repeat(this.indent) + this.marker + line);
    this.marker = "";
  }

  /**
   * @param {Element} element
   * @param {string} role
   * @param {string} name
   * @param {string[]} [details]
   */
  control(element, role, name, details = []) {
    this.controls.push({ element, role, name });
    const words = [role, ...(name ? [JSON.stringify(name)] : []), ...details];
    this.token(`[${words.join(" ")} ${refOf(element)}]`);
  }

  /**
   * @param {Element} element
   * @param {Inherited} inherited
   */
  children(element, inherited) {
    const folded = element instanceof HTMLDetailsElement && !element.open;
    eachFlatChild(element, (child) => {
      if (folded && child.nodeName !== "SUMMARY") return;
      if (child instanceof Element) return this.element(child, inherited);
      if (!inherited.visible || inherited.muted) return;
      if (!inherited.preformatted) return this.text(child.data);
      for (const [at, line] of child.data.split("\n").entries()) {
        if (at > 0) this.endLine();
        this.text(line);
      }
    });
  }

  /**
   * @param {Element} element
   * @param {Inherited} outer
   */
  element(element, outer) {
    const tag = element.localName;
    if (NEVER_SHOWN.has(tag) || this.ignores(element) || (tag === "select" && isBackingSelect(element))) return;
    const style = getComputedStyle(element);
    const display = style.display;
    if (display === "none") return;
    if (tag === "br") return this.endLine();
    const inline = isInline(display);
    if (!inline && style.contentVisibility === "hidden") return;

    /** @type {Inherited} */
    const inner = {
      visible: style.visibility === "visible",
      preformatted: inline ? outer.preformatted : style.whiteSpaceCollapse.startsWith("preserve"),
      pointer: style.cursor === "pointer",
      inert: isSilenced(element) || (outer.inert && element !== this.modal),
      muted: outer.muted,
    };
    const role = roleOf(element);
    // Buttons and the like sit in the line, however they are laid out, but must not run into their neighbours.
    const gap = inline ? null : display.startsWith("inline") ? () => this.text(" ") : () => this.endLine();
    gap?.();
    // An old price must not pass for the price.
    const struck =
      !element.firstElementChild || STRIKING.has(tag) ? style.textDecorationLine === "line-through" : false;
    const mark = struck && inner.visible && !inner.muted ? "~~" : "";
    this.text(raisedMark(element, this.#run) + mark);
    if (!inner.visible) this.children(element, inner);
    else if (isFrame(element)) this.frame(element);
    else if (CONTROL_ROLES.has(role) && !inner.inert) this.widget(element, role, inner);
    else if (role === "img") this.picture(element, inner, outer);
    else if (tag === "label") this.label(/** @type {HTMLLabelElement} */ (element), inner, outer);
    else if (!OPAQUE_TAGS.has(tag))
      this.structure(element, role, inner, outer, !inline && isScrollable(element, style));
    else if (role && !inner.inert) this.control(element, role, nameOf(element, role), controlDetails(element, role));
    this.text(mark);
    gap?.();
  }

  /** @param {Element} element */
  frame(element) {
    if (!isVisible(element)) return;
    const [joined, name] = [this.joined, nameOf(element, "")];
    this.joined = 0;
    this.endLine();
    this.token(`iframe${name && ` ${JSON.stringify(name)}`}:`);
    this.endLine();
    this.lines.push({ slot: slotOf(element), indent: this.indent + 1 });
    this.joined = joined;
  }

  /**
   * @param {Element} element
   * @param {string} role
   * @param {Inherited} inner
   */
  widget(element, role, inner) {
    const name = nameOf(element, role);
    const details = controlDetails(element, role);
    const opaque = OPAQUE_TAGS.has(element.localName) || isEditingHost(element);
    const composite = COMPOSITE_ROLES.has(role);
    const renamed = "[aria-label], [aria-labelledby], [aria-hidden]";
    if (
      !opaque &&
      !composite &&
      (!NAMED_BY_CONTENT.has(role) ||
        element.matches(renamed) ||
        element.querySelector(renamed) ||
        labelsOf(element).length)
    ) {
      const text = shownText(element);
      if (!name.includes(text)) details.push(`text=${JSON.stringify(text)}`);
    }
    if (!name && NAMED_BY_CONTENT.has(role)) details.push(...hintDetails(element));
    this.control(element, role, name, details);
    if (opaque) return;
    if (composite) this.children(element, { ...inner, muted: role === "treeitem" });
    else if (element.querySelector(FOCUSABLE)) this.children(element, { ...inner, muted: true });
    else if (role === "link") for (const image of element.querySelectorAll("img")) this.element(image, inner);
  }

  /**
   * @param {Element} element
   * @param {Inherited} inner
   * @param {Inherited} outer
   */
  picture(element, inner, outer) {
    const name = nameOf(element, "img");
    if (isClickable(element, inner, outer)) this.control(element, "clickable", name);
    else if (!inner.inert && (name || element.localName === "img")) this.control(element, "img", name);
    if (element.querySelector("text, a")) this.children(element, inner);
  }

  /**
   * @param {HTMLLabelElement} label
   * @param {Inherited} inner
   * @param {Inherited} outer
   */
  label(label, inner, outer) {
    const field = label.control;
    if (!field || inner.inert || isBackingSelect(field)) return this.structure(label, "", inner, outer, false);
    const role = roleOf(field);
    const restyled = !isRendered(field) && surfacesOf(field)[0] !== undefined;
    if (restyled && surfacesOf(field)[0] === label) this.widget(field, role, inner);
    const repeatsName = (restyled || !isHiddenFromAria(field)) && !field.matches("[aria-label], [aria-labelledby]");
    const quiet = repeatsName && !this.ignores(field) && !label.querySelector("[aria-hidden]");
    this.children(label, { ...inner, muted: inner.muted || quiet });
  }

  /**
   * @param {Element} element
   * @param {string} role
   * @param {Inherited} inner
   * @param {Inherited} outer
   * @param {boolean} scrolls
   */
  structure(element, role, inner, outer, scrolls) {
    const clickable = isClickable(element, inner, outer);
    if (clickable && role !== "row" && role !== "heading" && !element.querySelector(FOCUSABLE)) {
      const name = nameOf(element, "") || shownText(element) || nameOf(element, "button");
      return this.control(element, "clickable", name, name ? namedText(element) : hintDetails(element));
    }
    const content = () => {
      if (clickable) this.control(element, "clickable", "");
      else if (scrolls && !inner.inert) this.control(element, "scrollable", "", undrawnEnds(element));
      this.children(element, inner);
    };
    if (CELL_ROLES.has(role) && this.joined) {
      this.cell(/** @type {HTMLTableCellElement} */ (element), content);
    } else if (this.joined) {
      content();
    } else if (role === "heading") {
      this.oneLine(`${"#".repeat(headingLevel(element) || 2)} `, content);
    } else if (role === "row" && !element.querySelector("table, h1, h2, h3")) {
      this.row(element, content);
    } else if (role === "listitem") {
      this.listItem(content);
    } else if (CONTAINER_ROLES.has(role)) {
      this.container(element, role, content);
    } else {
      content();
    }
  }

  /**
   * @param {string} marker
   * @param {() => void} content
   */
  oneLine(marker, content) {
    this.endLine();
    const outerMarker = this.marker;
    this.marker += marker;
    this.joined++;
    content();
    this.token("");
    this.joined--;
    this.endLine();
    if (this.marker) this.marker = outerMarker;
  }

  /**
   * @param {Element} row
   * @param {() => void} content
   */
  row(row, content) {
    this.#spanned = row.previousElementSibling ? this.#spanned.map((rows) => rows - 1) : [];
    this.#column = 0;
    this.oneLine("| ", content);
  }

  /**
   * @param {HTMLTableCellElement} cell
   * @param {() => void} content
   */
  cell({ colSpan: claimed = 1, rowSpan = 1 }, content) {
    const colSpan = Math.min(claimed, Math.max(this.#spanned.length, 20));
    for (; this.#spanned[this.#column] > 0; this.#column++) this.token("^ | ");
    content();
    this.token(`${" |".repeat(colSpan)} `);
    for (let across = 0; across < colSpan; across++) this.#spanned[this.#column++] = rowSpan || Infinity;
  }

  /** @param {() => void} content */
  listItem(content) {
    this.endLine();
    const first = this.lines.length;
    this.indent++;
    content();
    this.endLine();
    this.indent--;
    const line = this.lines[first];
    if (typeof line === "string") this.lines[first] = `${" ".repeat(this.indent)}- ${line.trimStart()}`;
  }

  /**
   * @param {Element} element
   * @param {string} role
   * @param {() => void} content
   */
  container(element, role, content) {
    this.endLine();
    // A legend or a caption is read where it stands.
    const name = element.matches("[aria-label], [aria-labelledby], [title]") ? nameOf(element, role) : "";
    const count = this.lines.push(`${" ".repeat(this.indent)}${role}${name && ` ${JSON.stringify(name)}`}:`);
    this.indent++;
    content();
    this.endLine();
    this.indent--;
    if (this.lines.length === count) this.lines.pop();
  }
}

/** @param {Element} element */
function isSilenced(element) {
  return element.hasAttributes() && (element.ariaHidden === "true" || element.hasAttribute("inert"));
}

function openModal() {
  return [...document.querySelectorAll("dialog:modal")].pop();
}

/**
 * @param {Element} root
 * @param {number | undefined} ignore The mark of the elements to leave out.
 */
function outlineOf(root, ignore) {
  const writer = new OutlineWriter(ignore);
  const inert = writer.modal !== undefined && !flatContains(writer.modal, root);
  writer.element(root, { visible: true, preformatted: false, pointer: false, inert, muted: false });
  writer.endLine();
  return writer;
}

/**
 * @param {Step[]} scope
 * @param {{ ignore?: number, detail: "text" | "controls" | "remembered" }} request
 */
function writeOutline(scope, { ignore, detail }) {
  const { lines, controls } = outlineOf(rootOf(scope), ignore);
  if (detail === "remembered") remembered = sightingsOf(controls, () => true);
  return {
    lines,
    controls: detail === "text" ? [] : controls.map(describeBriefly),
    next_ref: refs.next,
    title: document.title,
    language: document.documentElement.lang,
  };
}
