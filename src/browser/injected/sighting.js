// Describing controls to the verbs: briefly, to choose among them, and fully, to find one again.

/** @typedef {{ element: Element, role: string, name: string }} Control */

const LONG_LIST = 50;

const STABLE_ATTRIBUTES = ["id", "name", "type", "data-testid"];

/**
 * The mark of each element that a verb was told to leave out.
 * @type {WeakMap<Element, number>}
 */
const ignoredBy = new WeakMap();

/**
 * What each control was when the model was shown it. The page may have changed by the time it answers.
 * @type {Map<Element, ReturnType<typeof describeFully>>}
 */
let remembered = new Map();

/**
 * Something by which to tell controls with no name apart: what their markup calls them, or their icon.
 * @param {Element} element
 */
function iconHint(element) {
  const icon = element.querySelector("use, img, [class]");
  const hints = [
    icon?.getAttribute("href") ?? icon?.getAttribute("src"),
    icon?.getAttribute("class"),
    element.getAttribute("name"),
    element.getAttribute("class"),
  ];
  return squeeze(hints.find((hint) => hint && hint.length < 200 && !hint.startsWith("data:")) ?? "");
}

/**
 * Where a link or a picture leads.
 * @param {Element} element
 */
function addressOf(element) {
  if (element instanceof HTMLImageElement) return element.currentSrc || element.src;
  return resolvedAttribute(element, "href") ?? undefined;
}

/**
 * What a control goes by: its name, or with none its column's header or the text beside it.
 * @param {Control} control
 */
function labelOf({ element, role, name }) {
  return (
    name ||
    (NAMED_BY_CONTENT.has(role) && !CHECKABLE_ROLES.has(role)
      ? ""
      : recall("beside", element, () => columnOf(element) || textBeside(element)))
  );
}

/** @param {Control} control */
function describeBriefly(control) {
  const { element, role, name } = control;
  const field =
    element.matches("input:not([type=button], [type=submit], [type=reset]), select, textarea") ||
    isEditingHost(element);
  const placeholder = element.getAttribute("placeholder") ?? "";
  // A name that comes from a placeholder or a title does not stop people going by the text beside it.
  const weaklyNamed = field && [placeholder, element.getAttribute("title")].includes(name);
  const labels = [
    labelOf(control),
    placeholder,
    element.getAttribute("title") ?? "",
    weaklyNamed ? textBeside(element) : "",
  ];
  const backing = role === "combobox" || role === "listbox" ? element.querySelector("select") : null;
  if (field || role === "combobox" || backing)
    labels.push(...labelTexts(element), ...(backing ? labelTexts(backing) : []));
  else if (role !== "scrollable" && (element.firstElementChild || element.matches("[aria-label], [aria-labelledby]")))
    labels.push(shownText(element));
  const href = element.getAttribute("href") ?? "";
  return {
    ref: refOf(element),
    role,
    name,
    labels: [...new Set(labels.map(squeeze))].filter((label) => label && label !== name),
    input_type: element instanceof HTMLInputElement ? element.type : element.localName,
    editable:
      isTextField(element) || isRichText(element) || PICKED_TYPES.has(/** @type {HTMLInputElement} */ (element).type),
    opens_menu:
      role === "button" &&
      element.matches("[aria-expanded]:is([aria-haspopup], [class*=dropdown]), [aria-haspopup=listbox]"),
    is_list_of_dropdown: role === "listbox" && isListOfDropdown(element),
    looks_like_button: /\b(btn|button)/i.test(element.getAttribute("class") ?? ""),
    checked: checkedState(element) === true,
    options:
      element instanceof HTMLSelectElement ? [...element.options].map((option) => squeeze(option.label)) : undefined,
    address: /^(#$|javascript:)/.test(href) ? undefined : addressOf(element),
  };
}

/**
 * @param {Control} control
 * @param {{ size: number, byAncestor: Map<Element, number>, sameLabel: boolean }} twins Those of its role and label.
 * @param {number} place
 */
function describeFully(control, twins, place) {
  const { element } = control;
  const { item, repeated } = itemOf(element, twins.byAncestor);
  const attributes = Object.fromEntries(
    STABLE_ATTRIBUTES.map((name) => [name, element.getAttribute(name) || undefined]),
  );
  const brief = describeBriefly(control);
  const label = labelOf(control);
  if (isFrame(element)) attributes.src = URL.parse(element.src)?.pathname;
  return {
    ...brief,
    label,
    attributes: {
      ...attributes,
      href: brief.address && element.getAttribute("href"),
      pressed: element.ariaPressed === "true" ? "true" : undefined,
      icon: label ? undefined : iconHint(element),
    },
    chunks: chunksOf(element, item).filter(({ text }) => text !== control.name),
    sections: sectionsOf(element).map(({ source, title, top }) => ({
      title,
      uncounted: withoutCount(title),
      top,
      inside_item: repeated && !!item?.contains(source),
    })),
    region: regionOf(element),
    in_modal: flatClosest(element, (it) => it.ariaModal === "true") !== null,
    visible: surfacesOf(element).length > 0,
    repeated,
    // Among "Pack (10)" and "Pack (50)" the number is no count.
    uncounted: twins.sameLabel ? withoutCount(label) : label,
    twins: twins.size,
    place,
  };
}

/**
 * A quick test that passes every control whose row could have the text.
 * @param {Element} control
 * @param {Map<Element, number>} twinCounts
 * @param {string} text
 */
function mayBeNear(control, twinCounts, text) {
  const widest = flatClosest(control, (it) => twinCounts.get(flatParent(it) ?? it) !== 1) ?? control;
  const unusual = recall("unusual", document.documentElement, unusualElements);
  const own = squeeze(flatText(widest, undefined, unusual));
  return (
    own.toLowerCase().includes(text.toLowerCase()) ||
    own === squeeze(flatText(control, undefined, unusual)) ||
    widest.querySelector("img") !== null
  );
}

/**
 * Describes some controls fully, each beside its twins among `all`.
 * @param {Control[]} all
 * @param {(control: Control) => boolean} wanted
 * @param {string} [near] Text that a row must have to be of use, which spares describing a long list's other rows.
 */
function sightingsOf(all, wanted, near) {
  /** @type {Map<Element, ReturnType<typeof describeFully>>} */
  const sightings = new Map();
  for (const group of Map.groupBy(all, (control) => `${control.role} ${withoutCount(labelOf(control))}`).values()) {
    if (!group.some(wanted)) continue;
    const byAncestor = countByAncestor(group.map(({ element }) => element));
    const twins = { size: group.length, byAncestor, sameLabel: new Set(group.map(labelOf)).size === 1 };
    for (const [place, control] of group.entries()) {
      const isFar = near !== undefined && twins.size > LONG_LIST && !mayBeNear(control.element, byAncestor, near);
      if (!isFar && wanted(control)) sightings.set(control.element, describeFully(control, twins, place));
    }
  }
  return sightings;
}

/**
 * The controls of a role in a scope, as the outline has them.
 * @param {Element | Document} scope
 * @param {string} role
 * @param {string} label
 * @param {number | undefined} ignore
 * @returns {Control[]}
 */
function controlsOfRole(scope, role, label, ignore) {
  /** @type {(elements: Element[], name: (element: Element) => string) => Control[]} */
  const listed = (elements, name) =>
    elements
      .filter((element) => ignore === undefined || !flatClosest(element, (it) => ignoredBy.get(it) === ignore))
      .map((element) => ({ element, role, name: name(element) }));
  if (role === "iframe") return listed(queryCss(scope, "iframe, frame").filter(isVisible), (it) => nameOf(it, ""));
  if (role === "text")
    return listed(queryText(scope, { pattern: label, whole: true, ignore_case: true }).filter(isVisible), shownText);
  const root = scope instanceof Document ? scope.documentElement : scope;
  if (!CONTROL_ROLES.has(role)) return outlineOf(root, ignore).controls.filter((control) => control.role === role);
  // Asking for one role is far quicker than a walk of the whole page.
  const modal = openModal();
  const usable = [root, ...queryCss(root, selectorOfRole(role))].filter(
    (it) =>
      roleOf(it) === role &&
      !it.matches("select option") &&
      !isBackingSelect(it) &&
      (isRendered(it) || surfacesOf(it).length > 0) &&
      !flatClosest(it, isSilenced) &&
      (!modal || flatContains(modal, it)),
  );
  return listed(usable, (it) => nameOf(it, role));
}

/**
 * Controls that include the wanted ones and their twins. None may be lost, or the rest would seem less ambiguous.
 * @param {Element} root
 * @param {Set<Element | undefined>} wanted
 * @param {string[]} roles Theirs.
 * @param {number | undefined} ignore
 */
function controlsAround(root, wanted, roles, ignore) {
  const ofRole = roles.length === 1 ? controlsOfRole(root, roles[0], "", ignore) : [];
  const hasAll = ofRole.filter(({ element }) => wanted.has(element)).length === wanted.size;
  return hasAll ? ofRole : outlineOf(root, ignore).controls;
}

/**
 * Describes the controls with these refs fully, as they are now or as the model saw them.
 * @param {Step[]} scope
 * @param {{ numbers: number[], roles: string[], ignore?: number, as_shown?: boolean, near?: string }} request
 */
function sightRefs(scope, { numbers, roles, ignore, as_shown, near }) {
  const wanted = new Set(numbers.map((number) => refs.elementOf(number, as_shown)));
  const sightings = as_shown
    ? remembered
    : sightingsOf(controlsAround(rootOf(scope), wanted, roles, ignore), ({ element }) => wanted.has(element), near);
  return [...sightings].filter(([element]) => wanted.has(element)).map(([, sighting]) => sighting);
}

/**
 * Describes the smallest elements whose whole text this is.
 * @param {Step[]} scope
 * @param {{ text: string, ignore?: number }} request
 */
function sightText(scope, { text, ignore }) {
  return [...sightingsOf(controlsOfRole(rootOf(scope), "text", text, ignore), () => true).values()];
}

/**
 * Describes the frame element in a slot.
 * @param {Step[]} scope
 * @param {number} slot
 */
function sightFrame(scope, slot) {
  const frames = controlsOfRole(rootOf(scope), "iframe", "", undefined);
  return [...sightingsOf(frames, ({ element }) => element === elementOfSlot(slot)).values()];
}

/**
 * The slots of an element and of the wrappers that hold nothing else, any of which may have the listener.
 * None if it is styled as a link, which is sign enough.
 * @param {Element} element
 */
function possibleListeners(element) {
  const wrappers = [element];
  for (
    let up = flatParent(element);
    up && up !== document.body && shownText(up) === shownText(element);
    up = flatParent(up)
  )
    wrappers.push(up);
  return wrappers.some((it) => getComputedStyle(it).textDecorationLine.includes("underline"))
    ? []
    : wrappers.map(slotOf);
}
