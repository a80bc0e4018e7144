// 10 x (3 fills, a click, a text check). Nothing navigates, and the click's handler writes the status at once, so
// there is nothing to wait for beyond each tool's own checks: the text is read once. Every tool finds by CSS id.
import assert from "node:assert/strict";

/** @import { Contact, Workload } from "../harness/types.js" */

// Each value differs from the last from its first letter on, so every fill replaces the whole text.
export const contacts = ["Ada", "Ben", "Cleo", "Dev", "Eli", "Fay", "Gus", "Hana", "Ivo", "Jun"].map((first) => ({
  name: `${first} Moon`,
  email: `${first.toLowerCase()}@example.test`,
  city: `${first}ville`,
}));

/** @type {Workload} */
export const form = {
  name: "form",
  title: "Form: 10 x (3 fills, a click, a text check)",
  path: "/form.html",
  contestants: ["floor", "moonhand", "playwright", "puppeteer", "stagehand", "stagehand-batch"],
  warmUps: [contacts],
  passes: Array(3).fill(contacts),
  evidence: "saved",
  check(/** @type {Contact[]} */ input, statuses, saved) {
    assert.deepEqual(
      statuses,
      input.map(({ name }) => `Saved ${name}`),
    );
    assert.deepEqual(
      saved,
      input.map((contact) => ({ ...contact, trusted: true })),
    );
  },
  bars: [
    { who: "moonhand", metric: "ms", times: 4, peers: ["playwright"] },
    { who: "moonhand", metric: "ms", times: 2.5, peers: ["stagehand-batch"] },
  ],
};

/** @type {Workload} */
export const watchedForm = {
  ...form,
  name: "watched-form",
  work: "form",
  title: "The form, unwatched, kept and recorded",
  contestants: ["moonhand-unkept", "moonhand", "moonhand-record", "playwright", "playwright-trace"],
  passes: Array(6).fill(contacts),
  bars: [
    { who: "moonhand", metric: "ms", times: 0.97, peers: ["moonhand-unkept"] },
    { who: "moonhand-record", metric: "ms", times: 2, peers: ["playwright-trace"] },
  ],
};
