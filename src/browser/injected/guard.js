// Runs at the start of every document, so its listeners come before the page's own. It cancels input
// of ours that is about to reach anything but the element it was meant for.

/**
 * Judges the events of one action. `see` gives true to cancel the event and the rest of its gesture.
 * @typedef {{ see(event: Event): boolean }} Watch
 */

/**
 * @typedef {object} Guard
 * @property {(watch: Watch | null) => void} arm
 * @property {() => number | null} strays Gives, and forgets, how many inputs were cancelled that were meant for
 *   another frame. Null if some got through, or if the guard turns out to be deaf.
 * @property {() => void} fence Cancels all typing until the next `arm`, for when another frame should get it.
 * @property {WeakSet<EventTarget>} loaded The scripts that have run, or have failed to load.
 */

/** @returns {Guard} */
function installGuard() {
  // The host signs a guarded press with this pen pressure, which a mouse never has. So even a frame
  // that has only just appeared can tell that a press was meant for something else.
  const SIGNATURE = 1 / 1024;
  const POINTER = ["pointerdown", "mousedown", "pointerup", "mouseup", "click", "auxclick", "dblclick", "contextmenu"];
  const TYPING = ["keydown", "keypress", "beforeinput", "input", "keyup"];
  const PROBE = "guardprobe";
  const FENCE_MS = 2000;

  /** @type {Watch | null} */
  let watch = null;
  let cancelling = false;
  let fencedUntil = 0;
  let strays = 0;
  let typedInto = false;
  let hears = false;

  /** @param {Event} event */
  function isUnwanted(event) {
    if (event.type === "pointerdown") {
      const ours = /** @type {PointerEvent} */ (event).tangentialPressure === SIGNATURE;
      cancelling = ours && (!watch || watch.see(event));
      if (ours && !watch) strays++;
    } else if (TYPING.includes(event.type)) {
      const fenced = performance.now() < fencedUntil && event.type !== "keyup";
      if (fenced) strays++;
      else if (!watch && event.type !== "keyup") typedInto = true;
      cancelling = false;
      return fenced || (watch?.see(event) ?? false);
    } else {
      cancelling ||= watch?.see(event) ?? false;
      return cancelling && POINTER.includes(event.type);
    }
    return cancelling;
  }

  /** @param {Event} event */
  function intercept(event) {
    hears = true;
    if (!event.isTrusted || !isUnwanted(event)) return;
    event.stopImmediatePropagation();
    // The focus moves on mousedown, which does not fire if pointerdown is prevented.
    if (event.type !== "pointerdown") event.preventDefault();
  }

  function listen() {
    for (const type of [...POINTER, ...TYPING, "focusin", "drop", PROBE]) addEventListener(type, intercept, true);
    // A blank popup keeps its window's listeners for its next document, which skips the capturing
    // phase until it has seen a listener added.
    addEventListener("guardwake", intercept, true);
    removeEventListener("guardwake", intercept, true);
  }

  /** @type {WeakSet<EventTarget>} */
  const loaded = new WeakSet();
  for (const type of ["load", "error"]) {
    document.addEventListener(type, ({ target }) => target instanceof HTMLScriptElement && loaded.add(target), true);
  }

  listen();
  return {
    loaded,
    arm(next) {
      // document.open() drops every listener.
      if (next) listen();
      watch = next;
      [cancelling, typedInto] = [false, false];
      fencedUntil = 0;
    },
    fence() {
      [strays, typedInto] = [0, false];
      fencedUntil = performance.now() + FENCE_MS;
    },
    strays() {
      const count = strays || (typedInto ? null : 0);
      [strays, typedInto, hears] = [0, false, false];
      document.dispatchEvent(new Event(PROBE));
      return hears ? count : null;
    },
  };
}

const world = /** @type {{ guard?: Guard }} */ (globalThis);
world.guard ??= installGuard();
const guard = world.guard;
