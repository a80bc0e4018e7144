// Aiming the mouse at an element, and guarding the press.

/**
 * @typedef {object} AimRequest
 * @property {"press" | "hover" | "drop"} purpose
 * @property {boolean} [checked] Make sure of this state, by a press if needed.
 * @property {Point} [position]
 * @property {boolean} [force]
 * @property {number} attempt How many earlier presses missed.
 * @property {boolean} [release_only] The page has seen the press already, and should see only the release.
 */

const PRESSABLE = "button, a[href], [role=button], [role=link]";

/**
 * Whether a pointer that hits `hit` works `surface`, and not some other control inside it.
 * @param {Element | null} hit
 * @param {Element} surface
 */
function reaches(hit, surface) {
  if (!hit) return false;
  if (!flatContains(surface, hit)) {
    // The content of a button often lets the pointer through to the button.
    return hit.matches(PRESSABLE) && flatContains(hit, surface) && getComputedStyle(surface).pointerEvents === "none";
  }
  const inner = flatClosest(hit, (it) => it === surface || CONTROL_ROLES.has(roleOf(it)));
  if (!inner || inner === surface) return true;
  if (surface instanceof HTMLLabelElement) return inner === surface.control;
  if (squeeze(flatText(inner)) === squeeze(flatText(surface))) return true;
  // A plain wrapper is often clicked for the link or the field in it, but never for one of its buttons.
  const worksItself =
    CONTROL_ROLES.has(roleOf(surface)) ||
    surface.matches("[onclick]") ||
    getComputedStyle(surface).cursor === "pointer";
  return !worksItself && roleOf(inner) !== "button" && !CHECKABLE_ROLES.has(roleOf(inner));
}

/**
 * Where a person would press to work the element. A restyled checkbox is worked through its label.
 * @param {Element} element
 * @returns {Element[]}
 */
function surfacesOf(element) {
  const toggles = element instanceof HTMLInputElement && /^(checkbox|radio|file)$/.test(element.type);
  // A dropdown's search box may be a speck, or lie under the choices that it shows.
  const others = toggles
    ? labelsOf(element)
    : element.matches("input[role=combobox]") && isRendered(element)
      ? displaysOf(element).slice(1)
      : [];
  return [element, ...others].filter(isVisible);
}

/**
 * @param {Element[]} surfaces
 * @param {AimRequest} request
 * @returns {{ point?: Point, cover: Element | null }}
 */
function findSpot(surfaces, { position, force }) {
  /** @type {Element | null} */
  let cover = null;
  for (const surface of surfaces) {
    const corner = surface.getBoundingClientRect();
    const chosen = position && {
      x: corner.left + surface.clientLeft + position.x,
      y: corner.top + surface.clientTop + position.y,
    };
    for (const point of chosen ? [chosen] : pointsOn(surface)) {
      const hit = elementAt(point);
      if (hit && (force || (chosen ? flatContains(surface, hit) : reaches(hit, surface)))) return { point, cover };
      cover ??= hit;
    }
  }
  return { cover };
}

/**
 * Waits for nothing: it throws a passing failure unless the element can be pressed now.
 * @param {Step[]} steps
 * @param {AimRequest} request
 * @param {number} tries
 * @returns {Promise<Point | null>} Null when the element is in the wanted state already.
 */
async function aim(steps, request, tries) {
  const { purpose, checked, force, attempt } = request;
  const matched = only(locate(steps));
  const element = checked === undefined ? matched : checkableFor(matched);
  if (checked !== undefined && checkedState(element) === checked) return null;
  if (checked === false && roleOf(element) === "radio") {
    throw rejected(element, "a radio button cannot be unchecked", "check another one of its group");
  }
  const surfaces = surfacesOf(element);
  if (!surfaces.length) throw notReady(element, "stayed hidden");
  if (purpose === "press" && !force && isDisabled(fieldFor(element))) throw notReady(element, "stayed disabled");
  await requireStill(surfaces[0], attempt > 0);

  // Only the host can see what hides a child frame, so after a miss there it scrolls in any case.
  let spot = attempt > 0 && window !== top ? undefined : findSpot(surfaces, request);
  if (!spot?.point) {
    scrollIntoPlace(surfaces[surfaces.length - 1], Math.max(attempt - 1, 0) + tries);
    if (window !== top) await requireStill(surfaces[0], true);
    spot = findSpot(surfaces, request);
  }
  if (!spot.point) throw unreachable(element, spot.cover);

  if (purpose === "press") guardPress(steps, matched, element, request);
  else if (purpose === "drop") new Gesture((event, it) => event.type === "drop" && judgeDrop(event, element, it));
  return spot.point;
}

/**
 * @param {Event} event
 * @param {Element} target
 * @param {Gesture} drop
 */
function judgeDrop(event, target, drop) {
  const hit = receiverOf(event);
  if (flatContains(target, hit)) return drop.land();
  event.stopImmediatePropagation();
  event.preventDefault();
  return drop.cancel("missed", `in the way: ${describe(hit)}`);
}

/** @param {Element} matched */
function checkableFor(matched) {
  const element = fieldFor(matched);
  if (checkedState(element) !== undefined) return element;
  // A web component often wraps the real checkbox.
  const parts = [...(shadowRootOf(element)?.querySelectorAll("*") ?? [])];
  const inner = parts.filter((it) => checkedState(it) !== undefined);
  if (inner.length === 1) return inner[0];
  throw rejected(element, "the element is not a checkbox, a radio button or a switch");
}

/**
 * @param {Step[]} steps
 * @param {Element} matched What the locator matched.
 * @param {Element} element What should be worked: `matched`, or the checkbox that it stands for.
 * @param {AimRequest} request
 */
function guardPress(steps, matched, element, { checked, force, position, release_only }) {
  const text = flatText(matched);
  /** @type {(hit: Element, target: Element) => boolean} */
  const works = (hit, target) =>
    position ? flatContains(target, hit) : surfacesOf(target).some((it) => reaches(hit, it));
  /** @param {Element} hit The page may have drawn an equal element in the old one's place. */
  const worksTwin = (hit) => stillMatches(steps, (now) => flatText(now) === text && works(hit, now));

  const press = new Gesture((event, press) => {
    const hit = receiverOf(event);
    const muted = release_only && press.landed <= Number(event.type === "mousedown");
    if (muted && event.type.endsWith("down")) event.stopImmediatePropagation();
    if (event.type === "pointerdown") {
      if (force) return press.land();
      if (press.verdict === "missed" || press.verdict === "slipped") return true;
      if (!element.isConnected) return worksTwin(hit) ? press.land() : press.cancel("missed", "it was removed");
      if (!works(hit, element)) return press.cancel("missed", `in the way: ${describe(hit)}`);
      if (press.landed > 0) return press.land();
      if (isDisabled(fieldFor(element))) return press.cancel("missed", "it became disabled");
      return stillMatches(steps, (now) => now === matched)
        ? press.land()
        : press.cancel("missed", "its content changed");
    }
    if (event.type !== "pointerup" || press.verdict !== "landed" || force) return false;
    // A control that opens a backdrop or goes away when pressed has done its work. One that a message
    // pushed aside, or that was drawn afresh, has not had its click.
    const surfaces = surfacesOf(element);
    if (surfaces.some((it) => flatContains(it, hit) || covers(it, /** @type {PointerEvent} */ (event)))) return false;
    const slipped = element.isConnected ? surfaces.length > 0 : worksTwin(hit);
    return slipped && press.cancel("slipped", "it moved between the press and the release");
  });

  if (checked === undefined) return;
  /** @param {Element} it */
  const textAround = (it) => squeeze(flatText(flatClosest(it, (up) => flatText(up).trim()) ?? it));
  const around = textAround(matched);
  press.confirm = (end) =>
    until(end, () => {
      const drawn = element.isConnected
        ? [element]
        : locate(steps)
            .filter((it) => textAround(it) === around)
            .map(checkableFor);
      // With none, it has left the page, as a done item leaves a list of open ones.
      if (drawn.length !== 1 || checkedState(drawn[0]) === checked) return null;
      const summary = `the element was clicked but stayed ${checked ? "unchecked" : "checked"}`;
      throw new Failure("rejected", summary, { notes: [`found: ${describe(element)}`], passing: true });
    });
}

/**
 * After a hover: whether the pointer rests on the element, or on something that hovering it brought up.
 * @param {Step[]} steps
 * @param {Point} point
 */
function isUnderPointer(steps, point) {
  const found = locate(steps);
  return found.length !== 1 || !isVisible(found[0]) || surfacesOf(found[0]).some((it) => covers(it, point));
}

/** @type {{ source?: Element, press?: Event, start?: Event, watch?: AbortController }} */
let dragWatch = {};

function watchDrag() {
  dragWatch.watch?.abort();
  const watch = new AbortController();
  dragWatch = { watch };
  const options = { capture: true, signal: watch.signal };
  addEventListener("mousedown", (press) => Object.assign(dragWatch, { press, source: receiverOf(press) }), options);
  addEventListener("dragstart", (start) => Object.assign(dragWatch, { start }), options);
}

/** @returns {"html" | "mouse" | "lost"} */
function dragStart() {
  const { source, press, start, watch } = dragWatch;
  watch?.abort();
  dragWatch = {};
  if (start) return start.defaultPrevented ? "mouse" : "html";
  /** @param {Element} it */
  const isDraggable = (it) => getComputedStyle(it).getPropertyValue("-webkit-user-drag") === "element";
  return source?.isConnected && !press?.defaultPrevented && flatClosest(source, isDraggable) ? "lost" : "mouse";
}
