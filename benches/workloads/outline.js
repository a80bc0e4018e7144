// The page as each tool shows it to a model. Every pass takes the first outline of a document that has just been
// loaded and painted, so nobody profits from a cache.
import assert from "node:assert/strict";

/** @import { Workload } from "../harness/types.js" */

const peers = ["playwright", "stagehand"];

// From the top, the middle and the end of the page: a cut outline would be both fast and small.
const PHRASES = [
  "Built-in Functions",
  "Return the absolute value of a number",
  "Return the largest item in an iterable",
  "Iterate over several iterables in parallel",
  "Python Software Foundation",
];

/** @type {Workload} */
export const outline = {
  name: "outline",
  title: "Outline of library/functions.html",
  path: "/docs/library/functions.html",
  contestants: ["moonhand", ...peers],
  warmUps: [true],
  passes: [true, true],
  check(_input, /** @type {string} */ text) {
    for (const phrase of PHRASES) assert.ok(text.includes(phrase), `The outline lacks "${phrase}".`);
  },
  async tokens(text) {
    const { countTokens } = await import("gpt-tokenizer/encoding/o200k_base");
    return countTokens(text);
  },
  bars: [
    { who: "moonhand", metric: "ms", times: 3, peers },
    { who: "moonhand", metric: "tokens", times: 2.5, peers },
  ],
};
