// What the outline says of one control: whether it is one, its states and its value.

const MOST_OPTIONS_LISTED = 30;

/**
 * Whether an element with no role still answers to clicks. Listeners cannot be seen from here, but their signs can.
 * @param {Element} element
 * @param {Inherited} inner
 * @param {Inherited} outer
 */
function isClickable(element, inner, outer) {
  if (inner.inert) return false;
  const signs = "[onclick], [ondblclick], [draggable=true], [tabindex]:not([tabindex^='-'], [role], pre)";
  if (!(inner.pointer && !outer.pointer) && !(element.hasAttributes() && element.matches(signs))) return false;
  if (element === document.body || element === document.documentElement) return false;
  // A wrapper that only spreads the cursor round one control adds nothing.
  const controls = outermost(element, (it) => CONTROL_ROLES.has(roleOf(it)));
  return controls.length !== 1 || squeeze(flatText(controls[0])) !== squeeze(flatText(element));
}

/**
 * The visible text of a clickable element that is named by something else.
 * @param {Element} element
 */
function namedText(element) {
  const [name, text] = [nameOf(element, ""), shownText(element)];
  return name && !name.includes(text) ? [`text=${JSON.stringify(text)}`] : [];
}

/**
 * What tells a control with no name from its neighbours.
 * @param {Element} element
 */
function hintDetails(element) {
  const hint = iconHint(element);
  return hint ? [`hint=${JSON.stringify(hint)}`] : [];
}

/**
 * A control's live states and value. A password's value is never among them.
 * @param {Element} element
 * @param {string} role
 */
function controlDetails(element, role) {
  if (role === "link" && !element.hasAttribute("role")) {
    return [
      element.ariaCurrent && element.ariaCurrent !== "false" ? "current" : "",
      element.ariaDisabled === "true" ? "disabled" : "",
    ].filter(Boolean);
  }
  const field = /** @type {HTMLInputElement} */ (element);
  const [checked, expanded] = [checkedState(element), expandedState(element)];
  const details = [
    checked !== undefined && (checked === "mixed" ? "mixed" : checked ? "checked" : "unchecked"),
    expanded !== undefined && (expanded ? "expanded" : "collapsed"),
    element.ariaPressed === "true" && "pressed",
    isSelected(element) && "selected",
    isDisabled(element) && "disabled",
    (field.readOnly || element.ariaReadOnly === "true") && "readonly",
    (field.required || element.ariaRequired === "true") && "required",
    element.ariaInvalid === "true" && "invalid",
    element instanceof HTMLInputElement &&
      /^(password|file|date|time|month|week|color)/.test(field.type) &&
      `type=${field.type}`,
  ].filter((detail) => detail !== false);

  const value = shownValue(element);
  if (value) details.push(`value=${JSON.stringify(value)}`);
  else if (field.placeholder && squeeze(field.placeholder) !== nameOf(element, role)) {
    details.push(`placeholder=${JSON.stringify(field.placeholder)}`);
  }
  if (element instanceof HTMLSelectElement) {
    const labels = [...element.options].filter((option) => !option.hidden).map((option) => squeeze(option.label));
    const more = labels.length - MOST_OPTIONS_LISTED;
    details.push(`options=${JSON.stringify(labels.slice(0, MOST_OPTIONS_LISTED))}${more > 0 ? `+${more}` : ""}`);
  }
  return details;
}

/** @param {Element} element */
function shownValue(element) {
  if (element instanceof HTMLSelectElement) return embeddedValue(element);
  if (element instanceof HTMLInputElement) {
    if (isValueHidden(element)) return element.value && "***";
    if (element.type === "file") return [...(element.files ?? [])].map((file) => file.name).join(", ");
    return /^(button|checkbox|radio)$/.test(implicitRole(element)) ? "" : element.value;
  }
  if (element instanceof HTMLTextAreaElement || isEditingHost(element)) {
    return isValueHidden(element) ? valueOfField(element) && "***" : valueOfField(element);
  }
  const gauge = element instanceof HTMLProgressElement || element instanceof HTMLMeterElement;
  return element.ariaValueText ?? element.ariaValueNow ?? (gauge ? String(element.value) : "");
}
