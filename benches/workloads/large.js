// One feature each, on an input of about ten times the usual size. lua/large.lua and contestants/large.js do the jobs.
import assert from "node:assert/strict";

/** @import { Workload } from "../harness/types.js" */

const BOTH = ["playwright", "puppeteer"];
const [CARDS, TABLE, FIELD] = ["cards", "table", "field"].map((page) => `/large.html?${page}`);
const DOCS_PAGE = "/docs/library/functions.html";
const NUMBERS = [9999, 5000, 17, 7321, 2500];

/** The peers take half a minute for a pass of these. */
const SLOW = { warmUps: [], mayNotFinish: BOTH, isLong: true };

/** @type {(job: string, title: string, path: string, expected: unknown, peers?: string[]) => Workload} */
const job = (job, title, path, expected, peers = BOTH) => ({
  name: `large-${job}`,
  work: "large",
  title,
  path,
  contestants: ["moonhand", ...peers],
  warmUps: [job],
  passes: [job, job],
  check: (_input, read) => assert.deepEqual(read, expected),
  bars: [{ who: "moonhand", metric: "ms", times: 2, peers }],
});

/** @type {(finder: string, id: string, peers?: string[]) => Workload} */
const finding = (finder, id, peers) =>
  job(
    finder,
    `Five finds by ${finder} among 100,000 elements`,
    CARDS,
    NUMBERS.map((n) => `${id}-${n}`),
    peers,
  );

export const large = [
  finding("css", "buy"),
  finding("xpath", "buy"),
  finding("text", "buy"),
  { ...finding("role", "buy"), ...SLOW },
  { ...finding("label", "count", ["playwright"]), ...SLOW },
  finding("placeholder", "count", ["playwright"]),
  finding("test_id", "count", ["playwright"]),
  job("table", "A table of 10,000 rows, as records", TABLE, [10_000, "$9999.50"]),
  job("records", "Two fields of each of its rows", TABLE, [10_000, "A-9999"]),
  job("frames", "The outline of a page with 30 frames", "/large.html?frames", 30, ["playwright"]),
  job("typing", "2,000 keys", FIELD, [2000, 2000]),
  job("screenshot", "Five pictures of the viewport", DOCS_PAGE, true),
  job("full_page", "A picture of a long page", DOCS_PAGE, true),
  job("pdf", "A long page as a PDF", DOCS_PAGE, true),
  job("routes", "300 requests, each answered by a route", FIELD, 300),
  job("evaluate", "100,000 objects from evaluate", FIELD, [100_000, "Name 99999"]),
  job("json", "100,000 objects from JSON and back", FIELD, [100_000, true], ["puppeteer"]),
];
