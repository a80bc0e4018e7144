// Choosing in a dropdown that is not a <select>: find the option that it opened, and see that the choice took.

const OPTIONS = "[role=option], [role=menuitem], [role=menuitemradio], [role=menuitemcheckbox], [role=treeitem]";

/** A wrapper that is taller than this is no longer a part of the dropdown. */
const TALLEST_DROPDOWN = 120;

/**
 * The choice that is under way.
 * @type {{ box: Element, label: string, before: Set<Element>, shown: string[], option?: Element } | null}
 */
let choice = null;

/** @param {string} label */
function visibleOptions(label) {
  const stated = queryCss(document, OPTIONS).filter(isVisible);
  const worded = queryText(document, { pattern: label, whole: true, ignore_case: true }).filter(isVisible);
  return [...stated, ...worded.filter((it) => !flatClosest(it, (up) => up.matches(OPTIONS)))];
}

/**
 * The lists that a dropdown says are its own.
 * @param {Element} box
 */
function listsOf(box) {
  const root = /** @type {Document | ShadowRoot} */ (box.getRootNode());
  const ids = `${box.getAttribute("aria-controls") ?? ""} ${box.getAttribute("aria-owns") ?? ""}`.split(/\s+/);
  return ids.map((id) => /** @type {Element | null} */ (root.getElementById(id))).filter((list) => list !== null);
}

/** @param {Element} list */
function isListOfDropdown(list) {
  const root = /** @type {Document | ShadowRoot} */ (list.getRootNode());
  return [...root.querySelectorAll("[role=combobox]")].some((box) => box !== list && listsOf(box).includes(list));
}

/** @param {Element} option */
function isOneOfSeveral(option) {
  return flatClosest(option, (it) => it.ariaMultiSelectable === "true") !== null;
}

/** @param {Element} option */
function optionState(option) {
  return { selected: isSelected(option), one_of_several: isOneOfSeveral(option) };
}

/**
 * @param {Element} box
 * @param {string} label
 */
function beginChoice(box, label) {
  const open = box.ariaExpanded === "true" || roleOf(box) === "listbox";
  // An open list that names no owner can only be told by floating over the page.
  /** @param {Element} it */
  const floats = (it) => flatClosest(it, (up) => /absolute|fixed/.test(getComputedStyle(up).position));
  const displays = displaysOf(box);
  choice = {
    box,
    label,
    shown: displays.map(shownChoice),
    before: new Set(visibleOptions(label).filter((it) => !open || !floats(it))),
  };
  const is = matcher({ pattern: label, whole: true, ignore_case: false });
  const isChosen = (/** @type {Element} */ display) =>
    !isTextField(display) && shownPieces(display).some((text) => [text, ...text.split(", ")].some(is));
  return {
    open,
    editable: isTextField(box) && !box.readOnly && box.ariaReadOnly !== "true",
    is_free_text: box.hasAttribute("list"),
    shows_label: displays.some(isChosen),
  };
}

/** The options of the dropdown being chosen from that have the wanted label. */
function findOption() {
  if (!choice) throw new Failure("left", "the page was left");
  const { box, label, before } = choice;
  const lists = [box, ...listsOf(box)];
  const all = visibleOptions(label);
  const owned = all.filter((it) =>
    lists.some((list) => flatContains(list, it) && (list !== box || it.matches(OPTIONS))),
  );
  const offered = owned.length ? owned : all.filter((it) => !before.has(it));
  for (const ignore_case of [false, true]) {
    const fits = matcher({ pattern: label, whole: true, ignore_case });
    const fitting = offered.filter((it) => fits(shownText(it)) || fits(nameOf(it, "option")));
    choice.option = fitting[0] ?? choice.option;
    if (fitting.length) return fitting;
  }
  const notes = offered.length
    ? [
        `the options are: ${offered
          .slice(0, 30)
          .map((it) => JSON.stringify(shownText(it)))
          .join(", ")}`,
      ]
    : ["no list of options opened"];
  throw new Failure("not_found", `no option is ${JSON.stringify(label)}`, { notes, passing: true });
}

/** @param {Element} element */
function isOptionList(element) {
  return element === choice?.option || element.matches(`${OPTIONS}, [role=listbox], label, select`);
}

/** @param {Element} display */
function shownPieces(display) {
  /** @param {Element} it */
  const isLeaf = (it) => [...it.childNodes].some((child) => child instanceof Text && child.data.trim());
  const holders = isLeaf(display) ? [display] : outermost(display, (it) => isOptionList(it) || isLeaf(it));
  const shown = holders
    .filter((it) => isRendered(it) && !isOptionList(it))
    .map((it) => shownText(it, (inner) => roleOf(inner) === "button"));
  // A <select> that the dropdown keeps inside itself is its own record of what is chosen.
  return [...shown, ...[...(display.querySelector("select")?.selectedOptions ?? [])].map((option) => option.label)];
}

/** @param {Element} display */
function shownChoice(display) {
  return isTextField(display) ? display.value : shownText(display, isOptionList);
}

/**
 * Where a dropdown shows its choice: in itself or, for a search box, in a wrapper that holds no other field.
 * @param {Element} box
 */
function displaysOf(box) {
  const displays = roleOf(box) === "listbox" ? [] : [box];
  for (let up = flatParent(box); up && isTextField(box) && displays.length < 4; up = flatParent(up)) {
    if (
      up.getBoundingClientRect().height > TALLEST_DROPDOWN ||
      up === document.body ||
      up.querySelectorAll("input:not([type=hidden], [aria-hidden=true]), [role=combobox]").length > 1
    )
      break;
    displays.push(up);
  }
  return displays;
}

/**
 * An option that is only highlighted has not been chosen: the dropdown itself must show it.
 * @returns {boolean} Whether its list has stayed open.
 */
function requireChosen() {
  if (!choice?.option) throw new Failure("left", "the page was left");
  const { box, label, option } = choice;
  // A menu's item is a command, and a dropdown that has gone can say no more.
  const isCommand = roleOf(option) === "menuitem" || (roleOf(box) === "button" && option.closest("a, button") !== null);
  if (isCommand || !box.isConnected) return false;
  const staysOpen = box.ariaExpanded === "true" && isOneOfSeveral(option);
  const keepsList = roleOf(box) === "listbox" || isOneOfSeveral(option);
  if ((keepsList && isSelected(option)) || checkedState(option) === true) return staysOpen;
  const [is, holds] = [true, false].map((whole) => matcher({ pattern: label, whole, ignore_case: true }));
  // "Extra Large" holds "Large", so text that was there before must be the label whole.
  const shows = (/** @type {Element} */ display, /** @type {number} */ at) => {
    const text = shownChoice(display);
    const isPiece = shownPieces(display).some(is);
    // A search box shows what was typed into it for as long as its list is open.
    if (isTextField(display) && isVisible(option)) return false;
    return is(text) || isPiece || (text !== choice?.shown[at] && holds(text));
  };
  if (displaysOf(box).some(shows)) return staysOpen;
  throw new Failure("rejected", `${JSON.stringify(label)} was clicked, but the dropdown does not show it as chosen`, {
    notes: [`found: ${describe(box)}`],
    passing: true,
  });
}

/**
 * Lets the list fade out. A dropdown that is opened again before then may hide the new list with the old.
 * @param {Step[]} steps
 */
async function listAtRest(steps) {
  enterFrames(steps);
  const end = performance.now() + LONGEST_TRANSITION_MS;
  /** @param {Animation} it */
  const isEnding = (it) => it.playState === "running" && it.effect?.getComputedTiming().endTime !== Infinity;
  const isFading = () => flatClosest(choice?.option ?? null, (it) => it.getAnimations().some(isEnding));
  if (!isFading()) return;
  while (isFading() && performance.now() < end) await nextFrame();
  // The page hears of the end in the next frame.
  await nextFrame();
}
