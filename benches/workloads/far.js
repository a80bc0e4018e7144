// The form and the crawl, with the browser behind a delay line. The pages stay next to the browser. In its batch,
// Moonhand checks each text with an assertion, which queues; Stagehand's batch reads it, next to the page.
import { ROUND_TRIP_MS } from "../harness/delay.js";
import { crawl } from "./crawl.js";
import { form } from "./form.js";

/** @import { Workload } from "../harness/types.js" */

/** @type {(near: Workload, bars: Workload["bars"]) => Workload} */
const far = (near, bars) => ({
  ...near,
  name: `far-${near.name}`,
  work: near.work ?? near.name,
  title: `${near.title}, ${ROUND_TRIP_MS} ms away`,
  isFar: true,
  contestants: ["moonhand", "moonhand-batch", "playwright", "stagehand", "stagehand-batch"],
  warmUps: near.warmUps.map((input) => input.slice(0, 3)),
  passes: near.passes.slice(0, 2),
  bars,
});

export const farForm = far(form, [
  { who: "moonhand-batch", metric: "ms", times: 3, peers: ["stagehand-batch"] },
  { who: "moonhand", metric: "ms", times: 1.2, peers: ["stagehand"] },
  { who: "moonhand", metric: "ms", times: 4, peers: ["playwright"] },
]);

export const farCrawl = far(crawl, [{ who: "moonhand-batch", metric: "ms", times: 1.2, peers: ["stagehand-batch"] }]);
