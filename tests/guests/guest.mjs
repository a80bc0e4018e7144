// Another tool on the same browser: `node guest.mjs TOOL ENDPOINT CODE` runs CODE with its `browser` and its `pages`.
const [tool, endpoint, code] = process.argv.slice(2);

let browser;
let pages;
if (tool === "playwright") {
  browser = await (await import("playwright-core")).chromium.connectOverCDP(endpoint);
  pages = browser.contexts().flatMap((context) => context.pages());
} else {
  browser = await (await import("puppeteer-core")).connect({ browserWSEndpoint: endpoint, defaultViewport: null });
  pages = await browser.pages();
}
const AsyncFunction = (async () => {}).constructor;
await new AsyncFunction("browser", "pages", code)(browser, pages);
await browser.close();
