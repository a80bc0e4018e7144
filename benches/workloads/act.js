// One `act` on a form that has just been loaded and painted. Models answer at once, so the time is the tool's own,
// with whatever it waits for before and after the click.
import assert from "node:assert/strict";

/** @import { Workload } from "../harness/types.js" */

const INSTRUCTION = "click the Save button";
const ours = ["moonhand", "moonhand-cached"];

/** @type {Workload} */
export const act = {
  name: "act",
  title: "One act with an instant model",
  path: "/form.html",
  contestants: [...ours, "stagehand", "stagehand-no-quiet"],
  warmUps: Array(2).fill(INSTRUCTION),
  passes: Array(4).fill(INSTRUCTION),
  evidence: "saved",
  check(_input, success, saved) {
    assert.equal(success, true);
    assert.deepEqual(saved, [{ name: "", email: "", city: "", trusted: true }]);
  },
  bars: ours.flatMap((who) => [
    { who, metric: "ms", times: 15, peers: ["stagehand"] },
    { who, metric: "ms", times: 1, peers: ["stagehand-no-quiet"] },
  ]),
};
