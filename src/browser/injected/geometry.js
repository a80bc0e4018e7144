// Where elements are, and what a pointer would hit there.

/** @typedef {{ x: number, y: number }} Point */

/** Where to try, as fractions of a box: the centre first. */
const SPOTS = [0.5, 0.25, 0.75, 0.06, 0.94];

/** Successive tries scroll to other places, to get out from under a sticky header or footer. */
const ALIGNMENTS = /** @type {ScrollLogicalPosition[]} */ (["center", "end", "start"]);

/**
 * The innermost element at a point of this frame's viewport.
 * @param {Point} point
 */
function elementAt({ x, y }) {
  let hit = document.elementFromPoint(x, y);
  for (let root = hit && shadowRootOf(hit); hit && root; root = shadowRootOf(hit)) {
    const inner = root.elementFromPoint(x, y);
    // Slotted text counts as its host's, so what is drawn round it is next in the stack.
    const next = inner === hit ? root.elementsFromPoint(x, y).find((it) => it !== hit) : inner;
    if (!next || !flatContains(hit, next)) break;
    hit = next;
  }
  return hit;
}

/**
 * Points inside the viewport that lie on the element's boxes, best first.
 * @param {Element} element
 * @returns {Generator<Point>}
 */
function* pointsOn(element) {
  const boxes = boxesOf(element).slice(0, 8);
  for (const down of SPOTS) {
    for (const across of SPOTS) {
      for (const box of boxes) {
        const [left, right] = [Math.max(box.left, 0), Math.min(box.right, innerWidth)];
        const [top, bottom] = [Math.max(box.top, 0), Math.min(box.bottom, innerHeight)];
        if (right - left < 1 || bottom - top < 1) continue;
        yield { x: left + (right - left) * across, y: top + (bottom - top) * down };
      }
    }
  }
}

/**
 * @param {Element} element
 * @param {Point} point
 */
function covers(element, { x, y }) {
  return boxesOf(element).some((box) => x >= box.left && x <= box.right && y >= box.top && y <= box.bottom);
}

/**
 * @param {Element} element
 * @param {number} [tries]
 */
function scrollIntoPlace(element, tries = 0) {
  const place = ALIGNMENTS[tries % ALIGNMENTS.length];
  const boxed = flatClosest(element, (it) => it.getClientRects().length) ?? element;
  boxed.scrollIntoView({ block: place, inline: place, behavior: "instant" });
}

/**
 * Waits a frame only while something is animating, or when asked to.
 * @param {Element} element
 * @param {boolean} insist
 */
async function requireStill(element, insist) {
  const animated = () => flatClosest(element, (it) => it.getAnimations().some((a) => a.playState === "running"));
  if (!insist && !animated()) return;
  const place = () => JSON.stringify(element.getBoundingClientRect());
  const before = place();
  for (let frames = 0; frames < 2; frames++) {
    await nextFrame();
    if (place() !== before) throw notReady(element, "kept moving");
  }
}

/**
 * Maps a point of a child frame's viewport into this one, through its border, padding and transforms.
 * @param {HTMLElement} frame
 * @param {Point} point
 * @returns {Point}
 */
function pointOutside(frame, { x, y }) {
  let matrix = new DOMMatrix().scale(frame.currentCSSZoom ?? 1);
  for (let element = /** @type {Element | null} */ (frame); element; element = flatParent(element)) {
    const { transform, rotate, scale } = getComputedStyle(element);
    const parts = [
      /^\S+deg$/.test(rotate) ? `rotate(${rotate})` : "",
      scale === "none" ? "" : `scale(${scale.split(" ").slice(0, 2)})`,
      transform === "none" ? "" : transform,
    ];
    matrix = new DOMMatrix(parts.join(" ").trim()).multiply(matrix);
    if (element.matches(":modal, :popover-open")) break;
  }
  // Whatever the transform, the centre of the frame is the centre of its bounding box.
  const style = getComputedStyle(frame);
  const dx = x + frame.clientLeft + Number.parseFloat(style.paddingLeft) - frame.offsetWidth / 2;
  const dy = y + frame.clientTop + Number.parseFloat(style.paddingTop) - frame.offsetHeight / 2;
  const box = frame.getBoundingClientRect();
  return {
    x: box.left + box.width / 2 + matrix.a * dx + matrix.c * dy,
    y: box.top + box.height / 2 + matrix.b * dx + matrix.d * dy,
  };
}

/**
 * @param {Element} element
 * @param {Element | null} cover
 */
function unreachable(element, cover) {
  if (!cover) return notReady(element, "stayed outside the viewport");
  if (getComputedStyle(element).pointerEvents === "none") {
    return notReady(element, "takes no pointer events", { notes: [`they go to: ${describe(cover)}`] });
  }
  // The layer says more than the word of its text that happened to be there.
  const layer = flatClosest(cover, (it) => /fixed|sticky|absolute/.test(getComputedStyle(it).position));
  return notReady(element, "stayed covered", {
    notes: [`in the way: ${describe(layer && !flatContains(layer, element) ? layer : cover)}`],
    hint: "close what covers it first",
  });
}

/**
 * Carries points of a child frame up into this one. With `check`, the first must still hit the frame.
 * @param {{ slot: number, points: Point[], check: boolean }} request
 */
function liftPoints({ slot, points, check }) {
  const frame = /** @type {HTMLElement} */ (elementOfSlot(slot));
  const lifted = points.map((point) => pointOutside(frame, point));
  if (check && elementAt(lifted[0]) !== frame) throw unreachable(frame, elementAt(lifted[0]));
  return lifted;
}

/**
 * The nearest element that scrolls `start`, or the page's own.
 * @param {Element | null} start
 */
function scrollerOf(start) {
  const inner = flatClosest(start, (it) => isScrollable(it, getComputedStyle(it)));
  return inner ?? document.scrollingElement ?? document.documentElement;
}

/**
 * @param {Element} element
 * @param {CSSStyleDeclaration} style
 */
function isScrollable(element, { overflowY }) {
  if (overflowY !== "auto" && overflowY !== "scroll") return false;
  return element !== document.documentElement && element.scrollHeight > element.clientHeight + 1;
}

/** @param {Element} element */
async function bringIntoView(element) {
  if (!isRendered(element)) throw notReady(element, "stayed hidden");
  const [centre] = pointsOn(element);
  const { top: above, bottom: below } = element.getBoundingClientRect();
  if (window === top && centre && above >= 0 && below <= innerHeight && flatContains(element, elementAt(centre)))
    return;
  scrollIntoPlace(element);
  // A parent in another process scrolls a moment later.
  if (window !== top) await nextFrame().then(nextFrame);
}

/**
 * @param {Element} element
 * @param {number | "up" | "down"} where A percentage, or a screenful in one direction.
 */
function scrollContent(element, where) {
  const whole = element === document.body || element === document.documentElement;
  const scroller = whole ? contentScroller(document.body) : element;
  const range = scroller.scrollHeight - scroller.clientHeight;
  const screenful = scroller.clientHeight * (where === "up" ? -0.9 : 0.9);
  const top = Math.min(range, typeof where === "number" ? (range * where) / 100 : scroller.scrollTop + screenful);
  scroller.scrollTo({ top, behavior: "instant" });
  if (top > 1 && scroller.scrollTop === 0) throw rejected(element, "the element does not scroll");
}

/**
 * @param {Element} element
 * @returns {Point[]} None if it is not visible.
 */
function cornersOf(element) {
  if (!isVisible(element)) return [];
  const boxes = element.getClientRects().length ? [element.getBoundingClientRect()] : boxesOf(element);
  return boxes.flatMap((box) => [box.top, box.bottom].flatMap((y) => [box.left, box.right].map((x) => ({ x, y }))));
}

/**
 * An animation leaves the page's markup as it was.
 * @param {Element[]} elements
 */
function highlight(elements) {
  const ring = { outline: "3px solid #e8590c", outlineOffset: "1px" };
  for (const element of elements) element.animate([ring, ring], 2000);
}
