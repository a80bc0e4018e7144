// Finding a control again by its fingerprint. Whatever is in doubt is not found.

/**
 * @typedef {object} Target
 * @property {string} role
 * @property {string} label
 * @property {Record<string, string>} [attributes]
 * @property {{ text: string, column?: string, lead?: boolean }[]} [anchors] Text that its row must have.
 * @property {string[]} [sections] Titles that it must stand under. An empty one means under none.
 * @property {string} [region]
 * @property {[number, number]} [position] Which of how many identical controls it is.
 */

/** @typedef {ReturnType<typeof describeFully>} Sighting */

/**
 * Text less what changes without changing its meaning: its case, and the marks round it.
 * @param {string} text
 */
function gistOf(text) {
  const gist = squeeze(text)
    .toLowerCase()
    .replace(/^[\s*:.\u2026\u2190\u2192\u2039\u203a\xab\xbb]+|[\s*:.!\u2026\u2190\u2192\u2039\u203a\xab\xbb]+$/g, "");
  return gist || text;
}

/** @param {string} text */
function withoutCount(text) {
  return text.replace(/\s*\(\d{1,3}\)$/, "") || text;
}

/**
 * A number in brackets that matters is a part of the recorded text. One that only counts was left off it.
 * @param {string} now
 * @param {string} recorded
 */
function meansTheSame(now, recorded) {
  return [now, withoutCount(now)].some((text) => gistOf(text) === gistOf(recorded));
}

/**
 * @param {Sighting} sighting
 * @param {Target} target
 */
function standsAsRecorded({ chunks, sections, region, attributes }, target) {
  const { anchors = [], sections: titles = [] } = target;
  /** @type {(a: string, b: string) => boolean} */
  const same = (a, b) => a.toLowerCase() === b.toLowerCase();
  /** @param {string} text */
  const isAnchor = (text) => anchors.some((anchor) => same(anchor.text, text));
  // A card that is now alone has its heading as a section, and a section may have become its one card.
  /** @param {(typeof anchors)[number]} anchor */
  const hasAnchor = ({ text, column, lead }) =>
    chunks.some(
      (it) => same(it.text, text) && (column && it.column ? gistOf(it.column) === gistOf(column) : it.lead || !lead),
    ) ||
    (!!lead && sections.length > 0 && same(sections[0].title, text));
  /** @param {string} title */
  const isUnder = (title) =>
    title
      ? sections.some((it) => meansTheSame(it.title, title))
      : sections.every((it) => it.top || it.inside_item || isAnchor(it.title));
  return (
    anchors.every(hasAnchor) &&
    titles.every(isUnder) &&
    // Pressing a toggle that is already in the other state would undo the step.
    target.attributes?.pressed === attributes.pressed &&
    (target.region === undefined || target.region === region) &&
    (target.label !== "" || target.attributes?.icon === undefined || target.attributes.icon === attributes.icon)
  );
}

/**
 * Whether a control with another label is still the recorded one: a link to the same place, or a
 * field that sends the same thing, whose label still has the old one's word.
 * A button with other words may do something else, so it never is.
 * @param {Control} control
 * @param {Target} target
 */
function isReworded(control, { label, attributes = {} }) {
  const { element, role } = control;
  if (role === "link") {
    const [shorter, longer] = [label, labelOf(control)]
      .map((it) => ` ${gistOf(it)} `)
      .sort((a, b) => a.length - b.length);
    return (
      longer.includes(shorter) && attributes.href !== undefined && element.getAttribute("href") === attributes.href
    );
  }
  if (!element.matches("input, select, textarea") || role === "button" || CHECKABLE_ROLES.has(role)) return false;
  /** @param {string} text */
  const letters = (text) => text.toLowerCase().replace(/[^\p{L}\d]/gu, "");
  const sent = letters(attributes.name ?? "");
  const bothSayIt = sent.length > 2 && [label, labelOf(control)].every((text) => letters(text).includes(sent));
  return (
    bothSayIt &&
    element.getAttribute("name") === attributes.name &&
    element.getAttribute("type") === (attributes.type ?? null)
  );
}

/**
 * @param {Element | Document} scope
 * @param {{ target: Target, ignore?: number, pin?: number }} step `pin` is the ref that the target was just made from.
 * @returns {Sighting[] & { elements: Element[] }}
 */
function sightTarget(scope, { target, ignore, pin }) {
  const all = controlsOfRole(scope, target.role, target.label, ignore);
  /** @type {((control: Control) => boolean)[]} */
  const likenesses = [
    (control) => labelOf(control) === target.label,
    (control) => meansTheSame(labelOf(control), target.label),
    // A style may add words to an element while the pointer is on it.
    ({ element }) => element === refs.elementOf(pin ?? 0) && !element.ariaLabel && shownText(element) === target.label,
    (control) => isReworded(control, target),
  ];
  const alike = likenesses.find((likeness) => all.some(likeness)) ?? (() => false);
  let found = [...sightingsOf(all, alike, target.anchors?.[0]?.text.split(" ").at(-1))].filter(([, sighting]) =>
    standsAsRecorded(sighting, target),
  );

  /** @param {(entry: (typeof found)[number]) => boolean} test */
  const prefer = (test) => {
    if (found.length > 1 && found.filter(test).length === 1) found = found.filter(test);
  };
  prefer(([element]) => pin !== undefined && element === refs.elementOf(pin));
  if (target.position) {
    const [place, count] = target.position;
    found = found.filter(
      ([, it]) => (pin !== undefined && found.length === 1) || (it.place === place && it.twins === count),
    );
  }
  prefer(([, it]) => it.visible);
  // Attributes with a number in them often go by position, and so say nothing of identity.
  for (const [name, value] of Object.entries(target.attributes ?? {})) {
    if (name === "href" || name === "src" || !/\d/.test(value))
      prefer(([, it]) => Reflect.get(it.attributes, name) === value);
  }
  if (target.role === "link" && found.every(([, it]) => it.address && it.address === found[0][1].address))
    found = found.slice(0, 1);
  return Object.assign(
    found.map(([, sighting]) => sighting),
    { elements: found.map(([element]) => element) },
  );
}

/**
 * Describes what a locator's last step, which is a fingerprint, matches.
 * @param {Step[]} steps
 */
function sightLastStep(steps) {
  const last = /** @type {Extract<Step, { kind: "target" }>} */ (steps.at(-1));
  enterFrames(steps);
  const scopes = steps.length > 1 ? locate(steps.slice(0, -1)) : [document];
  return scopes.flatMap((scope) => sightTarget(scope, last));
}
