// Scrolling through content that is drawn only while it is near the view.

/** A blank that is taller than this, at an end of a scroller, stands for rows and not for padding. */
const TALLEST_PADDING = 150;

/**
 * What scrolls an element's content. An application's page often stands still while a pane inside it scrolls.
 * @param {Element} element
 */
function contentScroller(element) {
  const own = scrollerOf(element);
  if (own.scrollHeight > own.clientHeight + 1) return own;
  /** @param {Element} it */
  const area = (it) => it.clientWidth * it.clientHeight;
  const panes = outermost(element, (it) => !OPAQUE_TAGS.has(it.localName) && isScrollable(it, getComputedStyle(it)))
    .filter(isVisible)
    .sort((a, b) => area(b) - area(a));
  // A sidebar is no rival to the main pane.
  const rivals = panes.filter((it) => area(it) * 2 > area(panes[0]));
  if (rivals.length < 2) return panes[0] ?? own;
  throw new Failure("ambiguous", `the page does not scroll, but ${rivals.length} parts of it do`, {
    notes: rivals.slice(0, 5).map((it, at) => `${at + 1}: ${describe(it)}`),
    hint: "say which, with a locator or a scope",
  });
}

/**
 * The boxes of the text, pictures and fields under an element. Spacers have none.
 * @param {Element} element
 * @param {boolean} backwards
 * @returns {Generator<DOMRect>}
 */
function* drawnBoxes(element, backwards) {
  /** @type {(Element | Text)[]} */
  const children = [];
  eachFlatChild(element, (child) => children.push(child));
  for (const child of backwards ? children.reverse() : children) {
    if (child instanceof Text) {
      if (!child.data.trim()) continue;
      const range = new Range();
      range.selectNode(child);
      yield* range.getClientRects();
    } else if (OPAQUE_TAGS.has(child.localName) || child.matches("img, svg, iframe")) {
      yield* child.getClientRects();
    } else {
      yield* drawnBoxes(child, backwards);
    }
  }
}

/** @param {Element} scroller */
function viewTop(scroller) {
  return scroller === document.scrollingElement ? 0 : scroller.getBoundingClientRect().top;
}

/**
 * The ends at which a scroller keeps room for content that it has not drawn, as the outline words them.
 * @param {Element} scroller
 */
function undrawnEnds(scroller) {
  const { scrollTop, scrollHeight, clientHeight } = scroller;
  const start = viewTop(scroller) - scrollTop;
  const above = scrollTop > 1 && !drawnBoxes(scroller, false).some((box) => box.top < start + TALLEST_PADDING);
  const below =
    scrollTop + clientHeight < scrollHeight - 1 &&
    !drawnBoxes(scroller, true).some((box) => box.bottom > start + scrollHeight - TALLEST_PADDING);
  return [...(above ? ["more-above"] : []), ...(below ? ["more-below"] : [])];
}

/**
 * Scrolls to `top`, and says where to go next so that nothing passes by before it has been drawn.
 * @param {Element} container
 * @param {{ top: number, past_rows: boolean }} request
 */
async function scrollAndPlan(container, { top, past_rows }) {
  const scroller = contentScroller(container);
  const before = scroller.scrollTop;
  scroller.scrollTo({ top, behavior: "instant" });
  // A list draws its rows in the frame after the scroll event, if not later.
  await nextFrame();
  await nextFrame();
  const { scrollTop, scrollHeight, clientHeight } = scroller;
  const [edge, stride] = [viewTop(scroller), clientHeight * 0.8];
  let drawn = past_rows ? stride : 0;
  for (const box of drawnBoxes(scroller, false)) {
    if (box.top < edge + clientHeight) drawn = Math.max(drawn, box.bottom - edge);
    if (drawn >= stride) break;
  }
  return {
    next: scrollTop + Math.min(drawn, stride),
    moved: Math.abs(scrollTop - before) >= 1,
    at_end: scrollTop + clientHeight >= scrollHeight - 1,
    is_loading: past_rows && isLoading(scroller),
  };
}

/**
 * Whether a list says that more is on its way.
 * @param {Element} scroller
 */
function isLoading(scroller) {
  const busy = "[aria-busy=true], [role=progressbar]:not([aria-valuenow]), progress:not([value])";
  if (scroller.matches(busy) || queryCss(scroller, busy).some(isVisible)) return true;
  return scroller instanceof HTMLElement && /^[ \t]*loading\b.{0,20}$/im.test(scroller.innerText);
}
