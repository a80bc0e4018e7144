// Start a browser, open a page, wait for `load`, read the title, close the browser and exit. The time is the whole
// process's; the memory is the driver's peak resident set, without the browser's.
import assert from "node:assert/strict";

/** @import { Workload } from "../harness/types.js" */

const peers = ["playwright", "puppeteer", "stagehand"];

/** @type {Workload} */
export const launch = {
  name: "launch",
  title: "Launch, open a page, exit (headless shell; Stagehand on full Chromium)",
  path: "/form.html",
  contestants: ["moonhand", ...peers],
  launches: true,
  warmUps: [null],
  passes: [null, null],
  check(_input, title) {
    assert.equal(title, "New contact");
  },
  bars: [
    { who: "moonhand", metric: "ms", times: 2, peers },
    { who: "moonhand", metric: "mb", atMost: 25 },
  ],
};
