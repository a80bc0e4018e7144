// Stagehand exports traces only when given `telemetry`, and calls Browserbase only when given a key or a session. It
// gets none of them, its model is a local function, and the browser that runs its extension resolves no outside name.
import { localBrowser, Stagehand } from "@browserbasehq/stagehand";

/** @import { ClientLLM, Page } from "@browserbasehq/stagehand" */
/** @import { Chapter, Contact, Driver, Launch, Plan, Viewport } from "../harness/types.js" */

/** @type {ClientLLM} */
const instantModel = {
  async generate({ messages }) {
    const elementId = JSON.stringify(messages).match(/\[(\d+-\d+)\] button: Save/)?.[1];
    const action = elementId ? { elementId, description: "Save", method: "click", arguments: [] } : null;
    return {
      role: "assistant",
      content: [],
      outputFormat: "json_schema",
      structuredContent: { action, twoStep: false },
    };
  },
};

/** @type {{ model: ClientLLM, logging: { level: "off" } }} */
const SETTINGS = { model: instantModel, logging: { level: "off" } };

// These three are also sent to the extension as a batch's source text, so they use nothing from outside.

/** @type {(batch: { page: Page }, contacts: Contact[]) => Promise<string[]>} */
async function form({ page }, contacts) {
  const statuses = [];
  for (const { name, email, city } of contacts) {
    await page.locator("#name").fill(name);
    await page.locator("#email").fill(email);
    await page.locator("#city").fill(city);
    await page.locator("#save").click();
    statuses.push(await page.locator("#status").textContent());
  }
  return statuses;
}

/** @type {(batch: { page: Page }, contacts: Contact[]) => Promise<string[]>} */
async function frames({ page }, contacts) {
  const statuses = [];
  for (const { name, email, city } of contacts) {
    await page.locator("#name").fill(name);
    await page.locator("#outer >> #email").fill(email);
    await page.locator("#outer >> #inner >> #city").fill(city);
    await page.locator("#outer >> #inner >> #save").click();
    statuses.push(await page.locator("#outer >> #inner >> #status").textContent());
  }
  return statuses;
}

/** @type {(batch: { page: Page }, chapters: Chapter[]) => Promise<string[]>} */
async function browse({ page }, chapters) {
  const headings = [];
  for (const { link, heading } of chapters) {
    await page.locator(link).click();
    // The click does not wait for its navigation. Without this, the load state could be the old document's.
    await page.waitForSelector(heading, { state: "attached" });
    await page.waitForLoadState("load");
    headings.push(await page.locator(heading).textContent());
    await page.goBack({ waitUntil: "load" });
  }
  return headings;
}

/**
 * @param {Launch} given
 * @param {Viewport} viewport
 */
function start({ path, args, sandbox }, viewport) {
  return localBrowser.launch({
    executablePath: path,
    headless: true,
    chromiumSandbox: sandbox,
    args,
    viewport,
  });
}

/** @type {(given: string | Launch, viewport: Viewport, options: { batch?: boolean, quiet?: boolean, near?: string }) => Promise<Driver>} */
export async function attach(given, viewport, { batch = false, quiet = true, near }) {
  const browser = await (typeof given === "string"
    ? localBrowser.connect({ cdpUrl: given, extensionCdpUrl: near })
    : start(given, viewport));
  // The quiet period has no switch; 1 ms is the lowest limit that is accepted.
  const stagehand = await Stagehand.create({ browser, ...SETTINGS, ...(quiet ? {} : { domSettleTimeoutMs: 1 }) });
  const page = await browser.context.newPage();
  await page.setViewportSize(viewport.width, viewport.height);

  /** @type {(work: (batch: any, input: any) => Promise<string[]>, input: any) => Promise<unknown>} */
  const run = (work, input) => (batch ? stagehand.experimentalBatch(work, input, { page }) : work({ page }, input));

  return {
    navigate: (url) => page.goto(url, { waitUntil: "load" }),
    evaluate: (expression) => page.evaluate(expression),
    form: (contacts) => run(form, contacts),
    frames: (contacts) => run(frames, contacts),
    browse: (chapters) => run(browse, chapters),
    // Only the tree goes to a model, so the maps of XPaths and addresses beside it are not counted.
    outline: async () => (await page.snapshot()).formattedTree,
    act: async (instruction) => (await stagehand.act(instruction, { page })).data.success,

    async detach() {
      await page.close();
      await stagehand.close();
      await (typeof given === "string" ? browser.disconnect() : browser.close());
    },
  };
}

/** @type {(browser: Launch, plan: Plan) => Promise<string>} */
export async function launch(given, { url, viewport }) {
  const browser = await start(given, viewport);
  try {
    const stagehand = await Stagehand.create({ browser, ...SETTINGS });
    const [page] = await browser.context.pages();
    await page.goto(url, { waitUntil: "load" });
    const title = await page.title();
    await stagehand.close();
    return title;
  } finally {
    await browser.close();
  }
}
