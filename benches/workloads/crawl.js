// 10 x (click a link, wait, check, back, wait) in the Python tutorial. Both waits are for the `load` event, and the
// check reads the chapter's heading. Each document logs its own `load`, so a tool that leaves early fails.
import assert from "node:assert/strict";

/** @import { Chapter, Workload } from "../harness/types.js" */

const INDEX = "/docs/tutorial/index.html";

const chapters = [
  ["appetite", "Whetting Your Appetite"],
  ["interpreter", "Using the Python Interpreter"],
  ["introduction", "An Informal Introduction to Python"],
  ["controlflow", "More Control Flow Tools"],
  ["datastructures", "Data Structures"],
  ["modules", "Modules"],
  ["inputoutput", "Input and Output"],
  ["errors", "Errors and Exceptions"],
  ["classes", "Classes"],
  ["stdlib", "Brief Tour of the Standard Library"],
].map(([file, title], index) => ({
  path: `/docs/tutorial/${file}.html`,
  link: `.toctree-l1 > a[href="${file}.html"]`,
  heading: `#${title.toLowerCase().replaceAll(" ", "-")} > h1`,
  title: `${index + 1}. ${title}¶`,
}));

/** @type {Workload} */
export const crawl = {
  name: "crawl",
  // A crawl.lua beside site.lua would stand in for the built-in module.
  work: "browse",
  title: "Crawl: 10 x (click a link, wait, check, back, wait)",
  path: INDEX,
  contestants: ["floor", "moonhand", "playwright", "puppeteer", "stagehand", "stagehand-batch"],
  warmUps: [chapters.slice(0, 3)],
  passes: Array(2).fill(chapters),
  evidence: "sessionStorage.loaded",
  check(/** @type {Chapter[]} */ input, headings, loaded) {
    assert.deepEqual(
      headings,
      input.map(({ title }) => title),
    );
    assert.deepEqual(
      loaded?.trim().split(" "),
      input.flatMap(({ path }) => [path, INDEX]),
    );
  },
  bars: [
    { who: "moonhand", metric: "ms", times: 2, peers: ["playwright"] },
    { who: "moonhand", metric: "ms", times: 1.1, peers: ["stagehand-batch"] },
  ],
};

const peers = ["playwright", "puppeteer", "stagehand"];

/** @type {Workload} */
export const ownCrawl = {
  ...crawl,
  name: "own-crawl",
  title: "The crawl, with each tool launching its own way",
  contestants: ["moonhand", ...peers],
  hasOwnBrowser: true,
  // A tool may keep the back/forward cache on, and then the index does not load again.
  check(/** @type {Chapter[]} */ input, headings, loaded) {
    const chapterLoads = loaded?.split(" ").filter((/** @type {string} */ path) => path && path !== INDEX);
    assert.deepEqual([headings, chapterLoads], [input.map(({ title }) => title), input.map(({ path }) => path)]);
  },
  bars: [{ who: "moonhand", metric: "ms", times: 2, peers }],
};
