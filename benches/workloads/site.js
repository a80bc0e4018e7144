// Every page of the Python docs that links lead to, with all of its resources, to its `load` event. Each tool launches
// the headless shell, and reads each page's title and links. It is long, so it runs once, and only by name.
import assert from "node:assert/strict";

/** @import { Workload } from "../harness/types.js" */

/** @type {string[] | undefined} */
let firstSeen;

/** @type {Workload} */
export const site = {
  name: "site",
  title: "Site: all of the Python docs, from launch to exit",
  path: "/docs/index.html",
  contestants: ["moonhand", "playwright-2", "playwright-4", "playwright-8"],
  launches: true,
  isLong: true,
  warmUps: [],
  passes: [null],
  check(_, /** @type {string[]} */ pages) {
    firstSeen ??= pages.sort();
    assert.ok(pages.length > 500, `Only ${pages.length} pages were visited.`);
    assert.deepEqual(pages.sort(), firstSeen);
  },
  bars: [{ who: "moonhand", metric: "ms", times: 2, peers: ["playwright-2", "playwright-4", "playwright-8"] }],
};
