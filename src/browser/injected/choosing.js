// Choosing options of a native <select>, and files for a file input.

/** @typedef {string | { label?: string, value?: string, index?: number }} Choice */

/**
 * Whether this is the <select> that a custom dropdown keeps out of sight. Setting it would go unseen by the widget.
 * @param {Element} element
 */
function isBackingSelect(element) {
  if (!(element instanceof HTMLSelectElement) || element.tabIndex >= 0) return false;
  return element.hidden !== false || element.offsetWidth <= 2 || getComputedStyle(element).clip !== "auto";
}

/**
 * @param {HTMLSelectElement} select
 * @param {Choice} choice
 */
function optionFor(select, choice) {
  const options = [...select.options];
  /** @type {(option: HTMLOptionElement, label: string) => boolean} */
  const labelled = (option, label) => squeeze(option.label) === squeeze(label);
  const fitting = options.filter((option) =>
    typeof choice === "string"
      ? option.value === choice || labelled(option, choice)
      : (choice.label === undefined || labelled(option, choice.label)) &&
        (choice.value === undefined || option.value === choice.value) &&
        (choice.index === undefined || option.index + 1 === choice.index),
  );
  /** @param {HTMLOptionElement[]} listed */
  const list = (listed) => [
    ...listed
      .slice(0, 12)
      .map((it) => `${it.index + 1}: label ${JSON.stringify(it.label)}, value ${JSON.stringify(it.value)}`),
    ...(listed.length > 12 ? [`and ${listed.length - 12} more`] : []),
  ];
  const named = JSON.stringify(choice);
  if (fitting.length > 1) {
    const hint = "say which is meant: { label = ... }, { value = ... } or { index = ... }";
    throw new Failure("ambiguous", `${fitting.length} options fit ${named}`, { notes: list(fitting), hint });
  }
  if (!fitting.length) throw new Failure("not_found", `no option is ${named}`, { notes: list(options), passing: true });
  if (fitting[0].matches(":disabled")) {
    throw new Failure("rejected", `the option ${named} is disabled`, { notes: list(options) });
  }
  return fitting[0];
}

/**
 * @param {Element} matched
 * @param {Choice[]} choices
 */
async function selectOptions(matched, choices) {
  const select = fieldFor(matched);
  if (!(select instanceof HTMLSelectElement) || isBackingSelect(select)) {
    const hint = 'for a custom dropdown, click it and then the option, or use act("select ... in ...")';
    throw rejected(select, "the element is not a <select> that people use", hint);
  }
  if (!isVisible(select)) throw notReady(select, "stayed hidden");
  if (isDisabled(select)) throw notReady(select, "stayed disabled");
  const chosen = new Set(choices.map((choice) => optionFor(select, choice)));
  if (chosen.size > 1 && !select.multiple) throw rejected(select, "the <select> takes one option only");

  const values = () => [...select.selectedOptions].map((option) => option.value);
  select.selectedIndex = -1;
  for (const option of chosen) option.selected = true;
  const wanted = values();
  await announceChange(select, wanted);
  if (select.isConnected && JSON.stringify(values()) !== JSON.stringify(wanted)) {
    throw rejected(select, "the page did not keep the choice");
  }
  return wanted;
}

/**
 * @param {Element} matched
 * @param {number} count
 */
function fileInputFor(matched, count) {
  const input = fieldFor(matched);
  if (!(input instanceof HTMLInputElement) || input.type !== "file") {
    throw rejected(input, "the element is not a file input", 'it is often hidden: try locator("input[type=file]")');
  }
  if (isDisabled(input)) throw notReady(input, "stayed disabled");
  if (count > 1 && !input.multiple) throw rejected(input, "the input takes one file only");
  return input;
}

/**
 * Files for a browser that may be on another machine come as bytes.
 * @param {Element} matched
 * @param {{ name: string, type: string, base64: string }[]} files
 */
async function attachFiles(matched, files) {
  const input = fileInputFor(matched, files.length);
  const transfer = new DataTransfer();
  for (const { name, type, base64 } of files) {
    transfer.items.add(new File([Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0))], name, { type }));
  }
  input.files = transfer.files;
  await announceChange(input, null);
  return null;
}
