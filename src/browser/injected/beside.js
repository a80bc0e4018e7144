// The text that labels a control whose markup does not say so.

const LONGEST_LABEL = 120;
const MOST_NEIGHBOURS = 40;

/** @typedef {{ text: string, isLabel: boolean } | "control" | "break"} Neighbour */

/**
 * What stands on one side of a node, nearest first.
 * @param {Node} node
 * @param {"nextSibling" | "previousSibling"} side
 */
function neighboursOf(node, side) {
  /** @type {Neighbour[]} */
  const found = [];
  for (let near = node[side]; near && found.length < MOST_NEIGHBOURS; near = near[side]) {
    if (!(near instanceof Text || (near instanceof Element && (near.localName === "br" || isRendered(near))))) continue;
    const element = near instanceof Element ? near : undefined;
    // In a label of another control, the text is that control's.
    const isTaken =
      element?.querySelector("input, select, textarea, button, [role=button]") ||
      (element instanceof HTMLLabelElement && element.control);
    if (element?.localName === "br") found.push("break");
    else if (isTaken || element?.matches(FOCUSABLE)) found.push("control");
    else {
      const text = element ? recall("text", element, () => shownText(element)) : squeeze(near.textContent ?? "");
      if (/[\p{L}\p{N}]/u.test(text)) found.push({ text, isLabel: element?.localName === "label" });
    }
  }
  return found;
}

/**
 * Labels stand on one side of all the controls in a run, so the run's ends tell which.
 * @param {Neighbour[]} before
 * @param {Neighbour[]} after
 * @param {boolean} isCheckable
 * @returns {Neighbour | undefined}
 */
function labelAmong(before, after, isCheckable) {
  const [startsWithText, endsWithText] = [before, after].map((side) => typeof side.at(-1) === "object");
  if (startsWithText) return isCheckable && endsWithText ? after[0] : before[0];
  // What follows a lone field is more often its unit or a hint.
  const isRun =
    [...before, ...after].filter((it) => typeof it === "object").length > 1 &&
    [...before, ...after].includes("control");
  if (endsWithText && (isCheckable || isRun || Object(after[0]).isLabel)) return after[0];
  return isCheckable && typeof after[0] === "object" ? after[0] : before[0];
}

/** @param {Element} control */
function textBeside(control) {
  const isCheckable = CHECKABLE_ROLES.has(roleOf(control));
  let node = /** @type {Node | null} */ (control);
  for (let climbs = 0; node && node !== document.body && climbs < 4; climbs++, node = node.parentNode) {
    const sides = [neighboursOf(node, "previousSibling"), neighboursOf(node, "nextSibling")];
    const line = sides.map((side) => side.slice(0, side.includes("break") ? side.indexOf("break") : undefined));
    const whole = sides.map((side) => side.filter((it) => it !== "break"));
    // Beyond its own wrapper a control has only the text before it, unless it is a checkbox.
    const above = isCheckable || climbs === 0 ? labelAmong(whole[0], whole[1], isCheckable) : whole[0][0];
    const label =
      (climbs === 0 && labelAmong(line[0], line[1], isCheckable)) ||
      (!isCheckable && sides[0][0] === "break" ? whole[0][0] : above);
    if (label) return typeof label === "object" && label.text.length <= LONGEST_LABEL ? label.text : "";
  }
  return "";
}
