// The form's 50 actions over three documents, each inside the last and on another site than its parent, so in another
// process. Every control is in an open shadow root. Finding the frames is a part of what is timed.
import assert from "node:assert/strict";
import { contacts } from "./form.js";

/** @import { Contact, Workload } from "../harness/types.js" */

const peers = ["playwright", "puppeteer", "stagehand", "stagehand-batch"];

/** @type {Workload} */
export const frames = {
  name: "frames",
  title: "Frames: the form across nested cross-origin frames and shadow roots",
  path: "/frames/top.html",
  contestants: ["moonhand", ...peers],
  mayNotFinish: peers,
  warmUps: [contacts],
  passes: Array(3).fill(contacts),
  evidence: "seen()",
  check(/** @type {Contact[]} */ input, statuses, seen) {
    assert.deepEqual(
      statuses,
      input.map(({ city }) => `Saved ${city}`),
    );
    assert.deepEqual(seen, {
      name: input.map(({ name }) => name),
      email: input.map(({ email }) => email),
      city: input.map(({ city }) => city),
      saved: input.map(({ city }) => ({ city, trusted: true })),
    });
  },
  bars: peers.map((peer) => ({ who: "moonhand", metric: "ms", times: 2, peers: [peer] })),
};
