import puppeteer from "puppeteer-core";
import { puppeteerJobs } from "./large.js";

/** @import { Driver, Launch, Plan, Viewport } from "../harness/types.js" */

// By default a short text is typed key by key, which no other tool's fill does.
const AT_ONCE = { typingThreshold: 0 };

/**
 * @param {Launch} given
 * @param {Viewport} viewport
 */
function start({ path, args, sandbox }, viewport) {
  return puppeteer.launch({
    executablePath: path,
    headless: "shell",
    pipe: true,
    defaultViewport: viewport,
    args: sandbox ? args : [...args, "--no-sandbox"],
  });
}

/** @type {(given: string | Launch, viewport: Viewport) => Promise<Driver>} */
export async function attach(given, viewport) {
  const browser = await (typeof given === "string"
    ? puppeteer.connect({ browserWSEndpoint: given, defaultViewport: viewport })
    : start(given, viewport));
  const page = await browser.newPage();
  const text = (/** @type {string} */ selector) => page.$eval(selector, (element) => element.textContent);

  return {
    navigate: (url) => page.goto(url, { waitUntil: "load" }),
    evaluate: (expression) => page.evaluate(expression),

    large: (job) => puppeteerJobs[job](page),

    async form(contacts) {
      const statuses = [];
      for (const { name, email, city } of contacts) {
        await page.locator("#name").fill(name, AT_ONCE);
        await page.locator("#email").fill(email, AT_ONCE);
        await page.locator("#city").fill(city, AT_ONCE);
        await page.locator("#save").click();
        statuses.push(await text("#status"));
      }
      return statuses;
    },

    async frames(contacts) {
      const [outer, inner] = await Promise.all(
        ["/outer.html", "/inner.html"].map((path) => page.waitForFrame((frame) => frame.url().endsWith(path))),
      );
      const statuses = [];
      // Plain CSS is Puppeteer's quickest query but stops at a shadow root.
      for (const { name, email, city } of contacts) {
        await page.locator("pierce/#name").fill(name, AT_ONCE);
        await outer.locator("pierce/#email").fill(email, AT_ONCE);
        await inner.locator("pierce/#city").fill(city, AT_ONCE);
        await inner.locator("pierce/#save").click();
        statuses.push(await inner.$eval("pierce/#status", (element) => element.textContent));
      }
      return statuses;
    },

    async browse(chapters) {
      const headings = [];
      for (const { link, heading } of chapters) {
        await Promise.all([page.waitForNavigation({ waitUntil: "load" }), page.locator(link).click()]);
        headings.push(await text(heading));
        await page.goBack({ waitUntil: "load" });
      }
      return headings;
    },

    async detach() {
      await page.close();
      await (typeof given === "string" ? browser.disconnect() : browser.close());
    },
  };
}

/** @type {(browser: Launch, plan: Plan) => Promise<string>} */
export async function launch(given, { url, viewport }) {
  const browser = await start(given, viewport);
  try {
    const [page] = await browser.pages();
    await page.goto(url, { waitUntil: "load" });
    return await page.title();
  } finally {
    await browser.close();
  }
}
