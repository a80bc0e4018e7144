// Replacing the value of a field, and checking that it took.

/** Input types that ignore inserted text, with a value in the form that each takes. */
const PICKED_TYPES = new Map([
  ["color", "#ff8800"],
  ["date", "2031-12-25"],
  ["datetime-local", "2031-12-25T13:30"],
  ["month", "2031-12"],
  ["range", "50"],
  ["time", "13:30"],
  ["week", "2031-W07"],
]);

/** @param {Element} field */
function valueOfField(field) {
  if ("value" in field && typeof field.value === "string") return field.value;
  return /** @type {HTMLElement} */ (field).innerText.replace(/\n+$/, "");
}

/** @param {Element} field */
function selectContent(field) {
  if (isTextField(field)) field.select();
  else getSelection()?.selectAllChildren(field);
}

/**
 * An amount with a point for its decimal mark and no grouping. Other text stays as it is.
 * @param {string} text
 */
function plainAmount(text) {
  const [, whole, fraction] = /^(-?(?:\d+|\d{1,3}(?:[., ]\d{3})+))[.,](\d{1,2})$/.exec(text.trim()) ?? [];
  return whole ? `${whole.replace(/[., ]/g, "")}.${fraction}` : text.trim();
}

/**
 * Whether `held` is `wanted`, or what a mask fairly makes of it: other separators, another case, a prefix or a unit.
 * @param {string} wanted
 * @param {string} held
 * @param {string} before
 */
function isFaithful(wanted, held, before) {
  if (squeeze(held) === squeeze(wanted)) return true;
  if (before && wanted && (held === before + wanted || held === wanted + before)) return false;
  const numeric = /^[\d\s()+./:,-]*$/.test(wanted);
  /** @param {string} text */
  const essence = (text) => text.toLowerCase().replace(numeric ? /\D/g : /[\s-]/g, "");
  if (!essence(wanted))
    return (
      !/[\p{L}\d]/u.test(held.replace(/^\+\d+|^\D*0([.,]0+)?\D*$/, "")) && (held !== before || held.includes("__"))
    );
  if (!numeric) return essence(held) === essence(wanted);
  const amount = /^(-?)0*(\d+?)(?:\.(\d*?)0*)?$/.exec(plainAmount(wanted));
  if (amount?.[1] && !/[-\u2212(]/.test(held)) return false;
  const [, fraction = ""] = /[.,](\d{1,2}|\d{4,})\D*$/.exec(held) ?? [];
  if (amount && (amount[3] || fraction)) {
    // The digits must keep their worth: 12.5 may become 12.50, but neither 125 nor 1.25.
    const [, whole, decimals] = /^(.*)[.,](\d+)\D*$/.exec(held) ?? [held, held, ""];
    return essence(whole).replace(/^0+\B/, "") === amount[2] && decimals.replace(/0+$/, "") === (amount[3] ?? "");
  }
  return essence(held) === essence(wanted) || (held.startsWith("+") && essence(held).endsWith(essence(wanted)));
}

/**
 * @param {Element} field
 * @param {string} wanted
 * @param {string} before
 */
function readBack(field, wanted, before) {
  const held = valueOfField(field);
  const needsExactMatch = /** @type {HTMLInputElement} */ (field).type === "password";
  // An editor's blocks read back with more line breaks than they hold.
  if (isRichText(field) && squeeze(held) === squeeze(wanted)) return wanted;
  if (needsExactMatch ? held === wanted : isFaithful(wanted, held, before)) return held;
  // A part of the text could be a part of a secret, which masking would not know.
  const shown =
    isValueHidden(field) || wanted.toLowerCase().includes(held.toLowerCase()) ? `${held.length} characters` : held;
  throw new Failure("rejected", "the field did not keep the text", {
    notes: [`found: ${describe(field)}`, `it holds: ${held ? shown : "nothing"}`],
    hint: limitHint(field) ?? "if it builds its value from key presses, use :type(...)",
  });
}

/**
 * @param {HTMLInputElement} field
 * @param {string} text
 */
async function setPicked(field, text) {
  const trial = /** @type {HTMLInputElement} */ (field.cloneNode());
  trial.value = text.trim();
  const value = trial.value;
  const fits = field.type === "range" ? text.trim() !== "" && Number(value) === Number(text) : value !== "" || !text;
  if (!fits || (field.type === "color" && value !== text.trim().toLowerCase())) {
    const form = field.type === "range" ? "a number within its range and step" : PICKED_TYPES.get(field.type);
    throw rejected(
      field,
      `${JSON.stringify(text)} is not a value for a ${field.type} field`,
      `write it like this: ${form}`,
    );
  }
  field.focus();
  field.value = value;
  await announceChange(field, value);
  if (field.isConnected && field.value !== value) throw rejected(field, "the page put another value in the field");
  return value;
}

/**
 * Tells the page, and lets a framework that renders in a microtask have its say.
 * @param {Element} field
 * @param {unknown} result What the call gives. The host is told first, since the page may answer by removing this frame.
 */
async function announceChange(field, result) {
  const microtasks = async () => {
    for (let turns = 0; turns < 10; turns++) await null;
  };
  awaitedVerdict.resolve({ done: result });
  await microtasks();
  field.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  field.dispatchEvent(new Event("change", { bubbles: true }));
  await microtasks();
}

/** @param {Element} matched */
function fillableFor(matched) {
  const element = fieldFor(matched);
  /** @param {Element} it */
  const fillable = (it) =>
    isTextField(it) || isRichText(it) || PICKED_TYPES.has(/** @type {HTMLInputElement} */ (it).type);
  if (fillable(element)) return element;
  // A web component often wraps the real field.
  const inner = [...(shadowRootOf(element)?.querySelectorAll("input, textarea") ?? [])].filter(fillable);
  if (inner.length === 1) return inner[0];
  const instead = { combobox: "select_option", listbox: "select_option", checkbox: "check", radio: "check" };
  const method = element.matches("[type=file]") ? "set_input_files" : Reflect.get(instead, roleOf(element));
  throw rejected(element, "the element is not a text field", method && `use :${method}(...)`);
}

/**
 * Selects the field's text and guards the insertion that follows.
 * @param {Step[]} steps
 * @param {{ text: string, cleared?: string }} request
 * @returns {Promise<string | { is_sensitive: boolean }>} A string is the field's value, if no input is needed.
 */
async function readyToFill(steps, { text, cleared }) {
  const matched = only(locate(steps));
  const field = fillableFor(matched);
  admitSecret(field, cleared);
  if (!isVisible(field)) throw notReady(field, "stayed hidden");
  requireWritable(field);
  if (field instanceof HTMLInputElement && PICKED_TYPES.has(field.type)) return setPicked(field, text);
  if (isTextField(field)) {
    const tooLong =
      field.maxLength >= 0 && field.type !== "number" && text.replaceAll("\r\n", "\n").length > field.maxLength;
    if (tooLong || (field.type === "number" && text.trim() && !Number.isFinite(Number(text)))) {
      throw rejected(field, "the field cannot hold the text", limitHint(field));
    }
  }

  // The focus comes first, because an editor's focus handler may set a selection of its own.
  takeFocus(field);
  const before = valueOfField(field);
  if (!text && !before && !field.matches(":invalid")) return "";
  selectContent(field);
  // Editors learn of a selection from an event, which comes in a later task.
  if (isRichText(field)) await sleep(0);

  const holder = focusHolder(field);
  const fill = new Gesture((event, fill) => {
    if (event.type !== "beforeinput" && event.type !== "keydown") return false;
    if (fill.verdict !== "unseen") return fill.verdict === "missed";
    const receiver = receiverOf(event);
    if (!flatContains(holder, receiver)) return fill.cancel("missed", `the focus went to: ${describe(receiver)}`);
    if (!stillMatches(steps, (now) => now === matched)) return fill.cancel("missed", "its content changed");
    selectContent(field);
    return fill.land();
  });
  fill.confirm = () => readBack(field, text, before);
  return { is_sensitive: isSensitiveField(field) };
}
