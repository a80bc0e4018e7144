// Giving an element the focus, and guarding the keys that are meant for it.

/** Boxes for one character of a code are narrower than this. */
const CODE_BOX_WIDTH = 100;

/**
 * @param {Element} element
 * @returns {element is HTMLInputElement | HTMLTextAreaElement}
 */
function isTextField(element) {
  if (element instanceof HTMLTextAreaElement) return true;
  return element instanceof HTMLInputElement && /^(text|search|email|url|tel|password|number)$/.test(element.type);
}

/** @param {Element} element */
function isRichText(element) {
  return element instanceof HTMLElement && element.isContentEditable;
}

function focusedElement() {
  let element = null;
  for (let inner = document.activeElement; inner; inner = shadowRootOf(inner)?.activeElement ?? null) element = inner;
  return element;
}

/**
 * What takes the focus for an element: itself, or the editor that it is a part of.
 * @param {Element} element
 */
function focusHolder(element) {
  return /** @type {HTMLElement} */ ((isRichText(element) && flatClosest(element, isEditingHost)) || element);
}

/** @param {Element} element */
function takeFocus(element) {
  if (!isRendered(element)) throw notReady(element, "stayed hidden");
  if (isDisabled(element)) throw notReady(element, "stayed disabled");
  const holder = focusHolder(element);
  if (holder === document.body || holder === document.documentElement) {
    if (!isRichText(holder)) /** @type {HTMLElement | null} */ (focusedElement())?.blur();
    window.focus();
  }
  holder.focus();
  const focused = focusedElement();
  if (
    focused === holder ||
    (shadowRootOf(holder) && flatContains(holder, focused)) ||
    holder === document.documentElement
  ) {
    return;
  }
  throw notReady(element, "did not take the focus", {
    notes: focused && focused !== document.body ? [`the focus is on: ${describe(focused)}`] : [],
    hint: holder.tabIndex < 0 ? "only fields, links, buttons and elements with a tabindex take the focus" : undefined,
  });
}

/**
 * A field is about to get a secret, whose value it must never show, however it cuts or formats it.
 * @param {Element} field
 * @param {string | undefined} cleared The origin that the secret was cleared for. The frame may have navigated since.
 */
function admitSecret(field, cleared) {
  if (cleared === undefined) return;
  if (cleared !== origin) throw new Failure("permission", `the page moved to ${origin}`);
  fieldsWithSecrets.add(field);
}

/** @param {Element} element */
function requireWritable(element) {
  if (isDisabled(element)) throw notReady(element, "stayed disabled");
  if (/** @type {HTMLInputElement} */ (element).readOnly || element.ariaReadOnly === "true") {
    throw notReady(element, "stayed read-only", { hint: "if a picker sets this field, click it and choose there" });
  }
}

/** @param {Element} field */
function moveCaretToEnd(field) {
  if (isTextField(field)) {
    // A mask that shows its blanks takes keys at the first of them.
    const end = /__/.exec(field.value)?.index ?? field.value.length;
    if (field.selectionStart !== null) field.setSelectionRange(end, end);
    // Email and number fields have no selection range.
    else getSelection()?.modify("move", "forward", "documentboundary");
  } else if (isRichText(field)) {
    getSelection()?.selectAllChildren(field);
    getSelection()?.collapseToEnd();
  }
}

/** @param {Element} field */
function isCodeBox(field) {
  if (!(field instanceof HTMLInputElement)) return false;
  return (field.maxLength > 0 && field.maxLength <= 4) || field.offsetWidth < CODE_BOX_WIDTH;
}

/**
 * Whether a field has all it can take, so that moving the focus on is no theft.
 * @param {Element} field
 */
function isComplete(field) {
  if (!(field instanceof HTMLInputElement)) return false;
  return field.maxLength > 0 ? field.value.length >= field.maxLength : isCodeBox(field) && field.value.length === 1;
}

/**
 * Where the keys of the last `type` were going, so that it can go on there.
 * @type {Element | null}
 */
let typingInto = null;

/**
 * Where they started out, and the text that they are to add to.
 * @type {{ field: Element, value: string } | null}
 */
let typingFrom = null;

/**
 * Focuses the element and guards the keys that follow.
 * @param {Step[]} steps
 * @param {{ text: boolean, left: number, resume: boolean, whole?: string, cleared?: string }} request
 *   `text`: the keys are meant to add text. `whole`: what the field should hold once all that are `left` have landed.
 * @returns {Promise<{ one_by_one: boolean }>}
 */
async function readyForKeys(steps, { text, left, resume, whole, cleared }) {
  if (resume && typingInto && isCodeBox(typingInto)) {
    // Such boxes often move the focus on from a timer.
    await sleep(0);
    await nextFrame();
    if (isComplete(typingInto)) typingInto = focusedElement();
  }
  const element = resume && typingInto?.isConnected ? typingInto : fieldFor(only(locate(steps)));
  admitSecret(element, cleared);
  if (text) requireWritable(element);
  const wasFocused = focusedElement() === focusHolder(element);
  takeFocus(element);
  if (!resume && (!wasFocused || whole !== undefined)) moveCaretToEnd(element);
  typingInto = focusedElement() ?? element;
  const keepsText = isTextField(typingInto) && typingInto.selectionStart === typingInto.selectionEnd;
  if (!resume) typingFrom = { field: typingInto, value: keepsText ? valueOfField(typingInto) : "" };

  /** @type {Event[]} */
  let stroke = [];
  let refused = 0;
  const countRefusal = () => {
    const offered = stroke.find((it) => it instanceof InputEvent && it.inputType === "insertText");
    if (offered && !offered.defaultPrevented && !stroke.some((it) => it.type === "input")) refused++;
  };
  const keys = new Gesture((event, keys) => {
    const receiver = receiverOf(event);
    if (event.type === "focusin") {
      const answersKey = stroke.some((it) => it.eventPhase || /** @type {KeyboardEvent} */ (it).key === "Tab");
      if (answersKey || (keys.landed > 0 && typingInto && isComplete(typingInto))) typingInto = receiver;
      return false;
    }
    if (keys.verdict === "missed") return event.type !== "keyup";
    if (event.type !== "keydown") {
      stroke.push(event);
      return false;
    }
    if (/^(Shift|Control|Alt|Meta)$/.test(/** @type {KeyboardEvent} */ (event).key)) return false;
    countRefusal();
    stroke = [event];
    if (receiver === typingInto || (typingInto === document.documentElement && receiver === document.body)) {
      return keys.land();
    }
    return keys.cancel("missed", `the focus went to: ${describe(receiver)}`);
  });
  keys.confirm = () => {
    countRefusal();
    if (!text || !typingInto) return null;
    if (refused) throw rejected(typingInto, "the field refused some of the keys", limitHint(typingInto));
    if (keys.landed < left || typingInto !== typingFrom?.field) return null;
    if (whole !== undefined) return readBack(typingInto, whole, "");
    const isUnchanged = typingFrom.value !== "" && valueOfField(typingInto) === typingFrom.value;
    if (isUnchanged && stroke.some((it) => it.type === "input"))
      throw rejected(typingInto, "the field took none of the text");
    return null;
  };
  return { ...describeDestination(typingInto), one_by_one: text && isCodeBox(element) };
}

/** @param {Element} field */
function limitHint(field) {
  const { maxLength, type } = /** @type {HTMLInputElement} */ (field);
  if (type === "number") return "it takes a number";
  return maxLength > 0 ? `it takes at most ${maxLength} characters` : undefined;
}
