// What the browser itself costs: bare CDP with trusted input and a hit test, and no other check, wait or retry.
import { connect } from "../harness/cdp.js";

/** @import { Driver, Viewport } from "../harness/types.js" */

/**
 * Runs in the page. Gives the element's centre, scrolled into view, or throws if something else is there.
 * @param {string} selector
 */
function aim(selector) {
  const element = /** @type {Element} */ (document.querySelector(selector));
  const { top, bottom } = element.getBoundingClientRect();
  if (top < 0 || bottom > innerHeight) element.scrollIntoView({ block: "center", behavior: "instant" });
  const box = element.getBoundingClientRect();
  const point = { x: box.x + box.width / 2, y: box.y + box.height / 2 };
  if (!element.contains(document.elementFromPoint(point.x, point.y))) throw new Error(`${selector} is covered.`);
  return point;
}

/**
 * Runs in the page.
 * @param {string} selector
 */
function selectText(selector) {
  const field = /** @type {HTMLInputElement} */ (document.querySelector(selector));
  field.focus();
  field.select();
}

/** @type {(cdpUrl: string, viewport: Viewport) => Promise<Driver>} */
export async function attach(cdpUrl, viewport) {
  const cdp = await connect(cdpUrl);
  const { targetId } = await cdp.send("Target.createTarget", { url: "about:blank" });
  const { sessionId } = await cdp.send("Target.attachToTarget", { targetId, flatten: true });
  const send = (/** @type {string} */ method, params = {}) => cdp.send(method, params, sessionId);
  await send("Page.enable");
  await send("Emulation.setDeviceMetricsOverride", { ...viewport, deviceScaleFactor: 1, mobile: false });

  /** @param {string} expression */
  async function evaluate(expression) {
    const reply = await send("Runtime.evaluate", { expression, returnByValue: true, awaitPromise: true });
    if (reply.exceptionDetails) throw new Error(reply.result.description);
    return reply.result.value;
  }

  /** @type {(inPage: (selector: string) => unknown, selector: string) => Promise<any>} */
  const call = (inPage, selector) => evaluate(`(${inPage})(${JSON.stringify(selector)})`);

  /** @param {string} selector */
  const text = (selector) => call((css) => document.querySelector(css)?.textContent, selector);

  /** @type {(selector: string, value: string) => Promise<void>} */
  async function fill(selector, value) {
    await call(selectText, selector);
    await send("Input.insertText", { text: value });
  }

  /** @param {string} selector */
  async function click(selector) {
    const press = { ...(await call(aim, selector)), button: "left", clickCount: 1 };
    await Promise.all([
      send("Input.dispatchMouseEvent", { type: "mousePressed", ...press }),
      send("Input.dispatchMouseEvent", { type: "mouseReleased", ...press }),
    ]);
  }

  /** @param {() => Promise<unknown>} navigate */
  const untilLoad = (navigate) => Promise.all([cdp.next("Page.loadEventFired"), navigate()]);

  return {
    navigate: (url) => untilLoad(() => send("Page.navigate", { url })),
    evaluate,

    async form(contacts) {
      const statuses = [];
      for (const { name, email, city } of contacts) {
        await fill("#name", name);
        await fill("#email", email);
        await fill("#city", city);
        await click("#save");
        statuses.push(await text("#status"));
      }
      return statuses;
    },

    async browse(chapters) {
      const { entries, currentIndex } = await send("Page.getNavigationHistory");
      const headings = [];
      for (const { link, heading } of chapters) {
        await untilLoad(() => click(link));
        headings.push(await text(heading));
        await untilLoad(() => send("Page.navigateToHistoryEntry", { entryId: entries[currentIndex].id }));
      }
      return headings;
    },

    async detach() {
      await cdp.send("Target.closeTarget", { targetId });
      cdp.close();
    },
  };
}
