import { chromium } from "playwright-core";
import { playwrightJobs } from "./large.js";

/** @import { Driver, Launch, Plan, Viewport } from "../harness/types.js" */

/** @param {Launch} given */
function start({ path, args, sandbox }) {
  return chromium.launch({ executablePath: path, args, chromiumSandbox: sandbox });
}

/** @type {(given: string | Launch, viewport: Viewport, options: { trace?: string }) => Promise<Driver>} */
export async function attach(given, viewport, { trace }) {
  const browser = await (typeof given === "string" ? chromium.connectOverCDP(given, { isLocal: true }) : start(given));
  const page = await (browser.contexts()[0] ?? browser).newPage();
  await page.setViewportSize(viewport);
  if (trace) await page.context().tracing.start({ screenshots: true, snapshots: true, sources: true });

  return {
    navigate: (url) => page.goto(url, { waitUntil: "load" }),
    evaluate: (expression) => page.evaluate(expression),
    outline: () => page.ariaSnapshot({ mode: "ai" }),

    async form(contacts) {
      const statuses = [];
      for (const { name, email, city } of contacts) {
        await page.locator("#name").fill(name);
        await page.locator("#email").fill(email);
        await page.locator("#city").fill(city);
        await page.locator("#save").click();
        statuses.push(await page.locator("#status").textContent());
      }
      return statuses;
    },

    async frames(contacts) {
      // A frame is quicker than a frame locator, which finds its way again for every action.
      const [outer, inner] = ["outer", "inner"].map((name) => page.frame({ name }));
      if (!outer || !inner) throw new Error("A frame is missing.");
      const statuses = [];
      for (const { name, email, city } of contacts) {
        await page.locator("#name").fill(name);
        await outer.locator("#email").fill(email);
        await inner.locator("#city").fill(city);
        await inner.locator("#save").click();
        statuses.push(await inner.locator("#status").textContent());
      }
      return statuses;
    },

    async browse(chapters) {
      const headings = [];
      for (const { link, heading } of chapters) {
        // The click waits for its navigation to commit, so the load state is the new document's.
        await page.locator(link).click();
        await page.waitForLoadState("load");
        headings.push(await page.locator(heading).textContent());
        await page.goBack({ waitUntil: "load" });
      }
      return headings;
    },

    large: (job) => playwrightJobs[job](page),

    async detach() {
      if (trace) await page.context().tracing.stop({ path: trace });
      await page.close();
      await browser.close();
    },
  };
}

/** @type {(browser: Launch, plan: Plan) => Promise<string>} */
export async function launch(given, { url, viewport }) {
  const browser = await start(given);
  try {
    const page = await browser.newPage({ viewport });
    await page.goto(url, { waitUntil: "load" });
    return await page.title();
  } finally {
    await browser.close();
  }
}

/** @type {(browser: Launch, plan: Plan, options: { tabs: number }) => Promise<string[]>} */
export async function site(given, { url, viewport }, { tabs }) {
  const browser = await start(given);
  const context = await browser.newContext({ viewport });
  const [folder, seen, queue] = [new URL(".", url).href, new Set([url]), [url]];
  /** @type {string[]} */
  const pages = [];
  let busy = 0;
  async function work() {
    const page = await context.newPage();
    while (queue.length > 0 || busy > 0) {
      const next = queue.shift();
      if (!next) {
        await new Promise((resolve) => setTimeout(resolve, 10));
        continue;
      }
      busy++;
      if ((await page.goto(next, { waitUntil: "load" }))?.ok()) {
        const [title, links] = await page.evaluate(() => [
          document.title,
          [...new Set(Array.from(document.links, (link) => link.href.split("#")[0]))].join(" "),
        ]);
        pages.push(`${next} ${title}`);
        for (const link of links.split(" ")) {
          if (link.startsWith(folder) && link.endsWith(".html") && !seen.has(link) && seen.add(link)) queue.push(link);
        }
      }
      busy--;
    }
  }
  await Promise.all(Array.from({ length: tabs }, work)).finally(() => browser.close());
  return pages;
}
