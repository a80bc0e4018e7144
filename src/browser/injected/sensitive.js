// Which fields take a password, and whose value must therefore never be shown.

const SENSITIVE_LABEL = /\b(pass(word|code|phrase)|secret|(api|access|private) (key|token))\W*$/i;

/** A field with such a name is about a password, but does not take one. */
const NON_PASSWORD_NAME = /hint|mail|user(name|.?id)|question|length/i;

/**
 * A field stays sensitive after a "show password" toggle has changed its type.
 * @type {WeakSet<Element>}
 */
const sensitiveFields = new WeakSet();

/**
 * Fields that received a declared secret, which they may have cut or reformatted.
 * @type {WeakSet<Element>}
 */
const fieldsWithSecrets = new WeakSet();

/** @param {HTMLInputElement} field */
function hasSensitiveName(field) {
  const labels = [...labelsOf(field), ...labellingElements(field)].map((label) => label.textContent);
  const identifiers = [field.name, field.id].filter((identifier) => /password/i.test(identifier));
  const texts = [...labels, field.ariaLabel ?? ""].filter((text) => SENSITIVE_LABEL.test(text));
  return [...identifiers, ...texts].some((name) => !NON_PASSWORD_NAME.test(name));
}

/**
 * Whether `element` takes a password or a similar credential.
 * @param {Element | null} element
 */
function isSensitiveField(element) {
  if (!(element instanceof HTMLInputElement)) return false;
  if (
    element.matches("[type=password], [autocomplete$=password]") ||
    (/^(text|tel|number)$/.test(element.type) && hasSensitiveName(element))
  ) {
    sensitiveFields.add(element);
  }
  return sensitiveFields.has(element);
}

/**
 * Remembers the password fields around the target of `event`, which may be about to toggle their type.
 * @param {Event} event
 */
function rememberPasswordFields(event) {
  for (const root of event.composedPath()) {
    if (!(root instanceof Document || root instanceof ShadowRoot)) continue;
    for (const field of root.querySelectorAll("input[type=password]")) sensitiveFields.add(field);
  }
}

/**
 * Whether the value of `element` must be left out of snapshots, messages and recordings.
 * @param {Element} element
 */
function isValueHidden(element) {
  return fieldsWithSecrets.has(element) || isSensitiveField(element);
}

/**
 * Describes the field that is about to receive input. The host reads it as `InputDestination`.
 * @param {Element | null} field
 */
function describeDestination(field) {
  if (!isSensitiveField(field)) return { origin };
  const { value, selectionStart, selectionEnd } = /** @type {HTMLInputElement} */ (field);
  return { origin, is_sensitive: true, existing_text: selectionStart === selectionEnd ? value : "" };
}

/**
 * Describes the element that `steps` match or, without steps, the one that raw keys would go to.
 * @param {Step[]} steps
 */
function describeTarget(steps) {
  if (steps.length) return describeDestination(fieldFor(only(locate(steps))));
  const focused = focusedElement();
  if (focused && isFrame(focused)) throw new FrameEntry(focused, 0);
  return describeDestination(focused);
}
