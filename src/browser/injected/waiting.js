// Failures, and trying again until there is none.

/**
 * Why a call has no result. It is thrown, but is no Error: a stack would cost time and tell nothing.
 * Page text goes in `notes`, which the host masks and then shortens.
 */
class Failure {
  /**
   * @param {string} kind
   * @param {string} summary
   * @param {{ notes?: string[], hint?: string, passing?: boolean }} [more] A passing failure may go away by itself.
   */
  constructor(kind, summary, { notes = [], hint, passing = false } = {}) {
    this.kind = kind;
    this.summary = summary;
    this.notes = notes;
    this.hint = hint;
    this.passing = passing;
  }
}

/**
 * The element is there but cannot be used yet.
 * @param {Element} element
 * @param {string} state
 * @param {{ notes?: string[], hint?: string }} [more]
 */
function notReady(element, state, { notes = [], hint } = {}) {
  const all = [`found: ${describe(element)}`, ...notes];
  return new Failure("timeout", `the element ${state}`, { notes: all, hint, passing: true });
}

/**
 * The element cannot do what was asked of it, however long we wait.
 * @param {Element} element
 * @param {string} summary
 * @param {string} [hint]
 */
function rejected(element, summary, hint) {
  return new Failure("rejected", summary, { notes: [`found: ${describe(element)}`], hint });
}

/** Styles and properties change without a mutation, so waiting also looks again this often. */
const POLL_MS = 30;

let timesAbandoned = 0;
/** @type {Set<() => void>} */
const sleepers = new Set();

/** Ends every wait. The host starts again those that it still wants. */
function abandonWaits() {
  timesAbandoned++;
  for (const wake of sleepers) wake();
}

// A call must not wake up again when the page comes back from the back/forward cache.
addEventListener("pagehide", abandonWaits);

const SCRIPTS_ARE_OFF = matchMedia("(scripting: none)").matches;

/**
 * A timer that also fires in a document that is sandboxed against scripts, as `setTimeout` does not.
 * @param {number} ms
 * @param {() => void} callback
 * @returns {() => void} Cancels it.
 */
function startTimer(ms, callback) {
  if (!SCRIPTS_ARE_OFF) {
    const timer = setTimeout(callback, ms);
    return () => clearTimeout(timer);
  }
  const signal = AbortSignal.timeout(Math.max(0, Math.ceil(ms)));
  signal.addEventListener("abort", callback);
  return () => signal.removeEventListener("abort", callback);
}

/**
 * @param {number} ms
 * @param {(wake: () => void) => (() => void) | undefined} [alsoOn] Starts a watch that may wake it sooner, and gives its undoing.
 * @returns {Promise<void>}
 */
function sleep(ms, alsoOn) {
  const before = timesAbandoned;
  return new Promise((resolve, reject) => {
    const wake = () => {
      cancelTimer();
      undo?.();
      sleepers.delete(wake);
      if (before === timesAbandoned) resolve();
      else reject(new Failure("left", "the page was left"));
    };
    const cancelTimer = startTimer(ms, wake);
    const undo = alsoOn?.(wake);
    sleepers.add(wake);
  });
}

/** The next animation frame, raced against a timer because a hidden frame gets none. */
function nextFrame() {
  return sleep(100, (wake) => {
    const request = requestAnimationFrame(wake);
    return () => cancelAnimationFrame(request);
  });
}

/** @param {number} ms */
function nextMutation(ms) {
  return sleep(ms, (wake) => {
    const observer = new MutationObserver(wake);
    observer.observe(document, { subtree: true, childList: true, attributes: true, characterData: true });
    return () => observer.disconnect();
  });
}

/**
 * Runs `attempt` until it gives a value or a lasting failure. At `end` a passing failure is thrown too.
 * @template T
 * @param {number} end
 * @param {(tries: number) => T | Promise<T>} attempt
 * @returns {Promise<T>}
 */
async function until(end, attempt) {
  for (let tries = 0; ; tries++) {
    const start = performance.now();
    try {
      return await attempt(tries);
    } catch (thrown) {
      const now = performance.now();
      if (!(thrown instanceof Failure && thrown.passing) || now >= end) throw thrown;
      // On a large or restless page, looking must leave most of the time to the page.
      if (now - start > 4 || tries > 20) await sleep(Math.min(3 * (now - start) + 4, 250, end - now));
      else await nextMutation(Math.min(POLL_MS, end - now));
    }
  }
}

/** How long into a document's life a call on one element waits for the rest of it. */
const PARSING_GRACE_MS = 3000;

function navigationTiming() {
  return /** @type {PerformanceNavigationTiming | undefined} */ (performance.getEntriesByType("navigation")[0]);
}

/** Whether this is the empty document that a frame has until its own arrives. It calls itself complete. */
function isPlaceholder() {
  if (window === top || document.URL !== "about:blank" || document.body?.hasChildNodes()) return false;
  return navigationTiming()?.name === "" && !/^\s*javascript:/i.test(frameElement?.getAttribute("src") ?? "");
}

function isParsed() {
  if (isPlaceholder()) return false;
  if (document.readyState === "complete") return true;
  // Deferred scripts, which attach the page's handlers, run after "interactive". A document that a
  // script writes may stay "loading" for good, but its own markup came long ago, or it had none.
  const timing = navigationTiming();
  return !timing || timing.domContentLoadedEventStart > 0 || /^(about:blank|$)/.test(timing.name);
}

/**
 * Half a document would give half a list, or hide a second match.
 * @param {number} end
 * @param {boolean} needsAll Whether the answer is about the whole document.
 */
async function documentParsed(end, needsAll) {
  if (isPlaceholder()) {
    // The host decides whether to ask again: an outline does not wait for a frame that may never load.
    await sleep(Math.min(POLL_MS, end - performance.now()));
    throw new Failure("timeout", "the frame has not loaded", {
      hint: "if it is a lazy one, scroll it into view first",
      passing: true,
    });
  }
  while (!isParsed()) {
    const overdue = performance.now() > (navigationTiming()?.responseStart ?? 0) + PARSING_GRACE_MS;
    if (overdue && !(needsAll && document.readyState === "loading")) return;
    if (performance.now() >= end) {
      throw new Failure("timeout", "the page is still loading", {
        hint: "its server, or a script that it loads, is slow to answer",
        passing: true,
      });
    }
    await sleep(Math.min(POLL_MS, end - performance.now()), (wake) => {
      const later = () => startTimer(0, wake);
      addEventListener("DOMContentLoaded", later);
      return () => removeEventListener("DOMContentLoaded", later);
    });
  }
}

/**
 * A form that the server drew takes input before the `async` script that gives it life has run, and then loses it.
 * @param {number} end
 */
async function scriptsRun(end) {
  /** @param {HTMLScriptElement} script */
  const isPending = (script) =>
    script.async &&
    script.src &&
    !script.noModule &&
    /^(module|.*script|)$/.test(script.type) &&
    !guard.loaded.has(script);
  const latest = Math.min(end, (navigationTiming()?.responseStart ?? 0) + PARSING_GRACE_MS);
  while (document.readyState !== "complete" && performance.now() < latest && [...document.scripts].some(isPending)) {
    await sleep(5);
  }
}

/** A dialog or a drawer takes about this long at the most to come or go. */
const LONGEST_TRANSITION_MS = 600;

/** Waits for two nested timers, and for a transition of something large, after which the page is often another. */
async function pageAtRest() {
  /** @param {Animation} animation */
  const isLarge = ({ effect, playState }) => {
    const box = effect instanceof KeyframeEffect && playState === "running" && effect.target?.getBoundingClientRect();
    const isBrief = Number(effect?.getComputedTiming().endTime) <= LONGEST_TRANSITION_MS;
    return box && isBrief && box.width * box.height > (innerWidth * innerHeight) / 4;
  };
  const end = performance.now() + 2 * LONGEST_TRANSITION_MS;
  await sleep(0).then(() => sleep(0));
  const roots = [document, ...shadowRootsIn(document)];
  const isChanging = () => roots.some((root) => root.getAnimations().some(isLarge)) && performance.now() < end;
  while (isChanging()) {
    while (isChanging()) await nextFrame();
    // The page hears of the end in the next frame, and may start another transition then.
    await nextFrame().then(nextFrame);
  }
}
