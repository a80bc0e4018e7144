// A person's clicks and typing, told to the host as each happens, since the next moment the page may be gone.

/** @type {AbortController | undefined} */
let recording;

/** The inputs that are set with `fill`. */
const isTypedInto = (/** @type {Element} */ it) =>
  !it.matches("[readonly], [aria-readonly=true]") &&
  (isTextField(it) || (it instanceof HTMLInputElement && PICKED_TYPES.has(it.type)));

/** What these do is the browser's, and is recorded as what comes of it. */
const BROWSER_KEYS = /^(F\d+|Alt\+(Arrow(Left|Right)|Home|d)|ControlOrMeta\+(Shift\+)?([tnwlr\d]|Tab|Page(Up|Down)))$/i;

/**
 * In an editor, where a click is matters: it puts the caret there.
 * @param {Element} element
 * @param {MouseEvent} event
 */
function caretPosition(element, { clientX, clientY }) {
  if (!isRichText(element)) return undefined;
  const { left, top } = element.getBoundingClientRect();
  return { x: Math.round(clientX - left - element.clientLeft), y: Math.round(clientY - top - element.clientTop) };
}

/** @param {string} frame What the host calls this document's frame. */
function startRecording(frame) {
  recording?.abort();
  recording = new AbortController();
  /**
   * An element's name may change with what is done to it, so its locator is the one from before that.
   * @type {{ element: Element, steps: Step[] } | undefined}
   */
  let last;
  /** @param {Element} element */
  const stepsOf = (element) => {
    if (last?.element !== element) last = { element, steps: suggest(element) };
    return last.steps;
  };
  /** @type {(element: Element, action: object) => void} */
  const tell = (element, action) =>
    Reflect.get(globalThis, "moonhandRecorded")(JSON.stringify({ frame, steps: stepsOf(element), action }));
  /** @type {(type: string, listener: (element: Element, event: any) => void) => void} */
  const on = (type, listener) =>
    addEventListener(type, (event) => event.isTrusted && listener(controlAt(receiverOf(event)), event), {
      capture: true,
      signal: recording?.signal,
    });
  /** @param {Element} element */
  const isToggle = (element) => element.matches("input[type=checkbox], input[type=radio]");
  /** @param {KeyboardEvent | MouseEvent} event */
  const modifiersOf = (event) =>
    [(event.ctrlKey || event.metaKey) && "ControlOrMeta", event.altKey && "Alt", event.shiftKey && "Shift"].filter(
      Boolean,
    );

  // A press is told at once, because what it opens may be gone, or be another, by the release.
  on("pointerdown", (element, /** @type {PointerEvent} */ event) => {
    last = undefined;
    // It may be on a "show" toggle, which changes the type.
    for (const field of queryCss(document, "input[type=password]")) isSensitiveField(field);
    const control = fieldFor(element);
    const isOnScrollbar =
      event.offsetX >= element.clientWidth && element.clientWidth > 0 && element.scrollHeight > element.clientHeight;
    if (isOnScrollbar || isToggle(control) || control.matches("select, option, [type=file], [type=range], html, body"))
      return;
    const button = ["left", "middle", "right"][event.button];
    const [modifiers, position] = [modifiersOf(event), caretPosition(element, event)];
    if (button) tell(element, { do: "click", button, modifiers, position, focuses: isTypedInto(control) });
  });
  on("dblclick", (element, event) => {
    if (!isTypedInto(element) && !isToggle(element))
      tell(element, { do: "dblclick", position: caretPosition(element, event) });
  });
  on("focusin", (element) => (isTypedInto(element) || isRichText(element)) && stepsOf(element));
  // An editor's formatting cannot be filled in, so it gets the keys themselves.
  /** @type {(element: Element, text: string, holds?: string) => unknown} */
  const typed = (element, text, holds) => isRichText(element) && tell(element, { do: "type", text, holds });
  on("keyup", (element) => typed(element, "", squeeze(shownText(element))));
  on("compositionend", (element, event) => typed(element, event.data));
  on("paste", (element, event) => typed(element, event.clipboardData?.getData("text/plain") ?? ""));
  on("click", (element) => isToggle(element) && tell(element, { do: "check", checked: checkedState(element) }));
  on("keydown", (element, /** @type {KeyboardEvent} */ event) => {
    const { key } = event;
    if (event.isComposing || /^(Shift|Control|Alt|Meta|AltGraph|CapsLock|Dead|Process|Unidentified)$/.test(key)) return;
    const chord = [...modifiersOf(event), key === " " ? "Space" : key].join("+");
    if (isRichText(element) && [...key].length === 1 && !chord.includes("ControlOrMeta")) return typed(element, key);
    if (BROWSER_KEYS.test(chord) || (isRichText(element) && /^ControlOrMeta\+(Shift\+)?v$/i.test(chord))) return;
    const hasList = element.matches("[role=combobox], [aria-autocomplete], [aria-expanded=true]");
    const edits = isTypedInto(element)
      ? !/^(Enter|Escape)$/.test(key) && !(hasList && /^(ArrowUp|ArrowDown|Tab)$/.test(key))
      : key === "Tab" || ((isToggle(element) || element.matches("select, [type=range]")) && key !== "Enter");
    const breaksLine = key === "Enter" && isTypedInto(element) && !(element instanceof HTMLInputElement);
    // Whether Enter in a text area breaks the line or sends it is the page's choice: an input follows if it did.
    if (!edits) tell(element, { do: "press", key: chord, may_edit: breaksLine });
  });
  on("input", (element) => {
    if (element instanceof HTMLSelectElement) {
      tell(element, { do: "select", labels: [...element.selectedOptions].map((option) => squeeze(option.label)) });
    } else if (element instanceof HTMLInputElement && element.type === "file") {
      tell(element, { do: "upload", names: [...(element.files ?? [])].map((file) => file.name) });
    } else if (isTypedInto(element)) {
      tell(element, { do: "fill", text: valueOfField(element), is_secret: isValueHidden(element) });
    }
  });
}
