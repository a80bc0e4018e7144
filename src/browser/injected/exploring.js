// What a person at the REPL asks of a page. It is sent only to the documents that they ask.

/** @typedef {{ steps: Step[], description: string }} Candidate */

/**
 * An element on one line, as the outline would call it.
 * @param {Element} element
 */
function summarize(element) {
  const role = roleOf(element);
  const kind = ROLES.has(role) && role !== "generic" ? role : `<${element.localName}>`;
  const text = nameOf(element, role) || (element.matches("input, textarea") ? "" : shownText(element).slice(0, 2000));
  return `${isVisible(element) ? "" : "(hidden) "}${kind}${text && ` "${text}"`}`;
}

/** @type {(element: Element) => Candidate} */
const candidateFor = (element) => ({ steps: suggest(element), description: summarize(element) });

const NAMED = `${[...CONTROL_ROLES, "heading", "img", "dialog"].map(selectorOfRole)},input`;

/**
 * @param {{ text: string, most: number }} request
 * @returns {[number, Candidate[]]} How many there are, and the likeliest: controls, and whole matches, first.
 */
function search({ text, most }) {
  const [has, is] = [false, true].map((whole) => matcher({ pattern: text, whole, ignore_case: true }));
  const names = new Map(queryCss(document, NAMED).map((it) => [it, nameOf(it, roleOf(it))]));
  const named = [...names.keys()].filter((it) => has(names.get(it) ?? "") || has(it.getAttribute("placeholder") ?? ""));
  const holders = queryText(document, textMatch(text, false)).filter(
    (it) => !flatClosest(it, (up) => names.has(up) || (up instanceof HTMLLabelElement && up.control)),
  );
  const isWhole = (/** @type {Element} */ it) => Number(is(names.get(it) ?? flatText(it)));
  const found = [...named, ...holders].filter((it) => surfacesOf(it).length).sort((a, b) => isWhole(b) - isWhole(a));
  return [found.length, found.slice(0, most).map(candidateFor)];
}

let namesAreStale = true;
const nameWatcher = new MutationObserver(() => {
  namesAreStale = true;
  nameWatcher.disconnect();
});

/**
 * Each finder with the texts that it could be given. It yields often, so that it holds up no other call.
 * @param {boolean} insist Otherwise it gives nothing if the page is as it was.
 */
async function listNames(insist) {
  if (!namesAreStale && !insist) return null;
  namesAreStale = false;
  nameWatcher.observe(document, { subtree: true, childList: true, attributes: true, characterData: true });
  forgetIndexes();
  /** @type {Record<string, Set<string>>} */
  const names = {};
  /** @type {(kind: string, text: string | null) => void} */
  const note = (kind, text) => {
    if (text === null || text.length > LONGEST_NAME) return;
    names[kind] ??= new Set();
    names[kind].add(squeeze(text));
  };
  let pauseAt = performance.now() + 8;
  for (const element of queryCss(document, `${NAMED},table,nav,main,form,[role],[data-testid]`)) {
    if (performance.now() > pauseAt) {
      await new Promise((resolve) => setTimeout(resolve));
      pauseAt = performance.now() + 8;
    }
    if (!isRendered(element)) continue;
    const role = roleOf(element);
    if (ROLES.has(role) && role !== "generic") note(`role ${role}`, nameOf(element, role));
    if (element.matches("input, textarea, select")) for (const label of labelTexts(element)) note("label", label);
    for (const name of ["placeholder", "alt", "data-testid"]) note(name, element.getAttribute(name));
  }
  return Object.fromEntries(Object.entries(names).map(([kind, texts]) => [kind, [...texts]]));
}

/**
 * Gives the element that a person clicks next, and keeps that click from the page.
 * @param {number} end
 * @returns {Promise<Candidate | null>}
 */
async function pick(end) {
  /** @type {Element | undefined} */
  let picked;
  /** @type {Animation | undefined} */
  let ring;
  await sleep(end - performance.now(), (wake) => {
    /** @param {Event} event */
    const see = (event) => {
      if (!event.isTrusted) return;
      const element = controlAt(receiverOf(event));
      if (event.type === "pointermove") {
        ring?.cancel();
        ring = element.animate({ outline: "2px solid #e8590c", offset: [0, 1] }, 60_000);
        return;
      }
      event.stopImmediatePropagation();
      if (event.type !== "pointerdown") event.preventDefault();
      // A disabled control gets no click, so the release decides, and the click that follows is waited out.
      if (event.type === "pointerup") {
        picked = element;
        setTimeout(wake, 50);
      }
    };
    const types = ["pointermove", "pointerdown", "mousedown", "pointerup", "mouseup", "click"];
    for (const type of types) addEventListener(type, see, true);
    return () => {
      ring?.cancel();
      for (const type of types) removeEventListener(type, see, true);
    };
  });
  return picked ? candidateFor(picked) : null;
}

Object.assign(
  WHOLE_OPERATIONS,
  /** @type {Record<string, Operation>} */ ({
    preview: (steps, most) => {
      const found = locate(steps);
      return [found.length, found.slice(0, most).map(summarize)];
    },
    search: (_, request) => search(request),
    names: (_, insist) => listNames(insist),
    pick: (_steps, _params, _tries, end) => pick(end),
    record: (_, frame) => startRecording(frame),
  }),
);
Object.assign(
  PART_OPERATIONS,
  /** @type {Record<string, Operation>} */ ({
    suggest: onOne(suggest),
    stop_recording: () => recording?.abort(),
  }),
);
