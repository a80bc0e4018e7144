// biome-ignore-all lint/performance/useDomNodeTextContent: Moonhand reads rendered text, so the peers must too
// The peers' ways to do the jobs of workloads/large.js, each by its quickest public call.

const NUMBERS = [9999, 5000, 17, 7321, 2500];
const TEXT = "Lorem ipsum, dolor 1".repeat(100);
const OBJECTS =
  "Array.from({ length: 100000 }, (_, n) => ({ id: n, name: 'Name ' + n, price: n / 4, tags: ['a', 'b'] }))";
const JSON_TEXT = `[${Array(100_000).fill('{"id":7,"name":"Name","price":0.25,"tags":["a","b"]}')}]`;
const FETCHES = `Promise.all(Array.from({ length: 300 }, (_, n) => fetch("/api/" + n).then((it) => it.text())))
  .then((all) => all.filter((it) => it === "routed").length)`;

/** @typedef {Record<string, (page: any) => Promise<unknown>>} Jobs */

/** @param {(n: number) => Promise<unknown>} find */
async function findEach(find) {
  const ids = [];
  for (const n of NUMBERS) ids.push(await find(n));
  return ids;
}

/** @type {Jobs} Neither has a call for tables, so a script reads them in the page. */
const shared = {
  async table(page) {
    const rows = await page.$eval("table", (/** @type {HTMLTableElement} */ table) => {
      const [head, ...body] = [...table.rows].map((row) => [...row.cells].map((cell) => cell.innerText));
      return body.map((cells) => Object.fromEntries(cells.map((text, at) => [head[at], text])));
    });
    return [rows.length, rows.at(-1).Total];
  },
  async records(page) {
    const rows = await page.$eval("tbody", (/** @type {HTMLTableSectionElement} */ body) =>
      [...body.rows].map((row) => ({ order: row.querySelector("td")?.innerText, link: row.querySelector("a")?.href })),
    );
    return [rows.length, rows.at(-1).order];
  },
  async typing(page) {
    await page.type("#text", TEXT);
    return page.evaluate("[keys, text.value.length]");
  },
  async screenshot(page) {
    for (let count = 0; count < 4; count++) await page.screenshot({ optimizeForSpeed: true });
    return (await page.screenshot({ optimizeForSpeed: true })).length > 50_000;
  },
  full_page: async (page) => (await page.screenshot({ fullPage: true, optimizeForSpeed: true })).length > 1_000_000,
  pdf: async (page) => (await page.pdf({ tagged: true })).length > 100_000,
  async evaluate(page) {
    const all = await page.evaluate(OBJECTS);
    return [all.length, all.at(-1).name];
  },
  async json() {
    const all = JSON.parse(JSON_TEXT);
    return [all.length, JSON.stringify(all) === JSON_TEXT];
  },
};

/** @type {Jobs} */
export const playwrightJobs = {
  ...shared,
  css: (page) => findEach((n) => page.locator(`div > span > #buy-${n}`).getAttribute("id")),
  xpath: (page) => findEach((n) => page.locator(`//button[text()="Buy ${n}."]`).getAttribute("id")),
  text: (page) => findEach((n) => page.getByText(`Buy ${n}.`).getAttribute("id")),
  role: (page) => findEach((n) => page.getByRole("button", { name: `Buy ${n}.` }).getAttribute("id")),
  label: (page) => findEach((n) => page.getByLabel(`Count ${n}.`).getAttribute("id")),
  placeholder: (page) => findEach((n) => page.getByPlaceholder(`Hint ${n}.`).getAttribute("id")),
  test_id: (page) => findEach((n) => page.getByTestId(`field-${n}`).getAttribute("id")),
  frames: async (page) => (await page.ariaSnapshot({ mode: "ai" })).match(/Frame \d+\./g).length,
  async routes(page) {
    await page.route("**/api/*", (/** @type {any} */ route) => route.fulfill({ body: "routed" }));
    return page.evaluate(FETCHES).finally(() => page.unrouteAll());
  },
};

/** @type {(page: any, selector: string) => Promise<string>} */
const idOf = (page, selector) => page.$eval(selector, (/** @type {Element} */ element) => element.id);

/** @type {Jobs} Its finders take the first match, and do not look for a second. */
export const puppeteerJobs = {
  ...shared,
  css: (page) => findEach((n) => idOf(page, `div > span > #buy-${n}`)),
  xpath: (page) => findEach((n) => idOf(page, `xpath///button[text()="Buy ${n}."]`)),
  text: (page) => findEach((n) => idOf(page, `text/Buy ${n}.`)),
  role: (page) => findEach((n) => idOf(page, `aria/Buy ${n}.[role="button"]`)),
  async routes(page) {
    await page.setRequestInterception(true);
    page.on("request", (/** @type {any} */ request) => request.respond({ body: "routed" }));
    const count = await page.evaluate(FETCHES);
    await page.removeAllListeners("request").setRequestInterception(false);
    return count;
  },
};
