// The life of one guarded action: armed, judged as its input arrives, concluded.

/**
 * What the guard saw. `unseen`: nothing. `missed`: input for something else, which it cancelled.
 * `slipped`: the press landed, but the element moved from under the release. `landed`: all is well.
 * @typedef {"unseen" | "missed" | "slipped" | "landed"} Verdict
 */

/** @type {Gesture | null} */
let gesture = null;

/**
 * The host's standing question about the next gesture, or the next change that is made from inside the page.
 * @type {PromiseWithResolvers<Verdict | { done: unknown }>}
 */
let awaitedVerdict = Promise.withResolvers();

class Gesture {
  /** @type {Verdict} */
  verdict = "unseen";
  /** What went wrong, for the message if no try succeeds. */
  obstacle = "";
  /** How many presses or keys reached the element. */
  landed = 0;
  /**
   * Checks the outcome once the input has landed, and gives the call's result.
   * @type {(end: number) => unknown}
   */
  confirm = () => null;
  first = awaitedVerdict;

  /** @param {(event: Event, gesture: Gesture) => boolean} see */
  constructor(see) {
    dropGesture();
    gesture = this;
    guard.arm({
      see: (event) => {
        if (this.verdict === "unseen") rememberPasswordFields(event);
        return see(event, this);
      },
    });
  }

  land() {
    this.landed++;
    this.verdict = "landed";
    this.first.resolve(this.verdict);
    return false;
  }

  /**
   * @param {"missed" | "slipped"} verdict
   * @param {string} obstacle
   */
  cancel(verdict, obstacle) {
    this.verdict = verdict;
    this.obstacle = obstacle;
    this.first.resolve(verdict);
    return true;
  }
}

addEventListener("pagehide", dropGesture);

/**
 * The page's requests for a download, until the host takes them.
 * @type {(Event & { destination: { url: string } })[]}
 */
const downloadRequests = [];
Reflect.get(globalThis, "navigation")?.addEventListener("navigate", (/** @type {any} */ event) => {
  if (event.downloadRequest !== null) downloadRequests.push(event);
});

function takeDownloadRequests() {
  const requests = downloadRequests.splice(0).filter((event) => !event.defaultPrevented);
  return requests.map(({ destination }) => destination.url);
}

/** Ends the gesture, if there is one, and gives it. */
function dropGesture() {
  const ended = gesture;
  gesture = null;
  guard.arm(null);
  ended?.first.resolve(ended.verdict);
  return ended;
}

/**
 * Whether the locator still means this element and no other. The same node may hold other data by now.
 * @param {Step[]} steps
 * @param {(element: Element) => boolean} test
 */
function stillMatches(steps, test) {
  try {
    const found = locate(steps);
    return found.length === 1 && test(found[0]);
  } catch {
    return false;
  }
}

/** @param {Event} event */
function receiverOf(event) {
  const seen = event.composedPath().find((target) => target instanceof Element) ?? document.documentElement;
  if (!closedRoots.has(seen)) return seen;
  // An event's path stops at a closed root.
  const inner = event instanceof MouseEvent ? elementAt({ x: event.clientX, y: event.clientY }) : focusedElement();
  return inner && flatContains(seen, inner) ? inner : seen;
}

/** The verdict on the first input of the next gesture, after which the document may soon be gone. */
function firstVerdict() {
  awaitedVerdict.resolve("unseen");
  awaitedVerdict = Promise.withResolvers();
  return awaitedVerdict.promise;
}

/** @param {number} end */
async function concludeGesture(end) {
  const ended = dropGesture();
  if (!ended) throw new Failure("left", "the page was left");
  const { verdict, obstacle, landed } = ended;
  return { verdict, obstacle, landed, value: verdict === "landed" ? await ended.confirm(end) : null };
}
