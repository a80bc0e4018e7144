import { readFileSync } from "node:fs";
import { availableParallelism, cpus } from "node:os";
import { join } from "node:path";
import { CONTESTANTS } from "./contestants.js";
import { BENCHES } from "./paths.js";

/** @import { Bar, Measured, Metric, Sample, Workload } from "./types.js" */
/** @typedef {{ workload: Workload } & Measured} Result */

const METRICS = {
  ms: { heading: "Median ms", better: "faster than" },
  mb: { heading: "Driver's peak MB", better: "less memory than" },
  tokens: { heading: "Tokens (o200k)", better: "fewer tokens than" },
};

/** @type {(samples: Sample[] | undefined, metric: Metric) => number[]} */
const sorted = (samples, metric) => (samples ?? []).flatMap((sample) => sample[metric] ?? []).sort((a, b) => a - b);

/** @type {(samples: Sample[] | undefined, metric: Metric) => number} NaN if nothing was measured. */
function median(samples, metric) {
  const values = sorted(samples, metric);
  return (values[Math.floor((values.length - 1) / 2)] + values[Math.floor(values.length / 2)]) / 2;
}

/** @param {number} value */
const figure = (value) =>
  Number.isNaN(value) ? "" : value.toLocaleString("en-US", { maximumFractionDigits: value < 100 ? 1 : 0 });

/** @type {(headings: string[], rows: string[][]) => string} */
const table = (headings, rows) =>
  [headings, headings.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`).join("\n");

/** @param {Result} result */
function figures({ workload, samples, failures }) {
  const all = Object.values(samples).flat();
  const extras = /** @type {Metric[]} */ (["mb", "tokens"]).filter((metric) => sorted(all, metric).length > 0);
  const rows = Object.entries(samples).map(([name, own]) => {
    if (name in failures) return [CONTESTANTS[name].label, "did not finish", "", "0", ...extras.map(() => "")];
    const times = sorted(own, "ms");
    return [
      CONTESTANTS[name].label,
      figure(median(own, "ms")),
      `${figure(times[0])} to ${figure(times[times.length - 1])}`,
      String(times.length),
      ...extras.map((metric) => figure(median(own, metric))),
    ];
  });
  const headings = [
    "Contestant",
    METRICS.ms.heading,
    "Range",
    "Samples",
    ...extras.map((metric) => METRICS[metric].heading),
  ];
  const reasons = Object.entries(failures).map(([name, reason]) => `${CONTESTANTS[name].label}: ${reason}`);
  return [`### ${workload.title}`, table(headings, rows), ...reasons].join("\n\n");
}

/**
 * The goal, the measurement and the verdict. A bar against the best of several peers needs them all.
 * @type {(bar: Bar, samples: Result["samples"]) => string[]}
 */
function judge(bar, samples) {
  /** @type {(goal: string, value: number, text: string, met: boolean) => string[]} */
  const cells = (goal, value, text, met) =>
    Number.isNaN(value) ? [goal, "", "not run"] : [goal, text, met ? "met" : "**missed**"];
  const ours = median(samples[bar.who], bar.metric);
  if ("atMost" in bar) {
    const unit = bar.metric.toUpperCase();
    return cells(`at most ${bar.atMost} ${unit}`, ours, `${figure(ours)} ${unit}`, ours <= bar.atMost);
  }
  const labels = bar.peers.map((peer) => CONTESTANTS[peer].label);
  const rival = labels.length > 1 ? `the best of ${labels.join(", ")}` : labels[0];
  const goal = bar.times === 1 ? `no worse than ${rival}` : `${bar.times}x ${METRICS[bar.metric].better} ${rival}`;
  const ratio = Math.min(...bar.peers.map((peer) => median(samples[peer], bar.metric))) / ours;
  // Rounded down, so that a miss never reads as the goal itself.
  return cells(goal, ratio, `${(Math.floor(ratio * 100) / 100).toFixed(2)}x`, ratio >= bar.times);
}

/** @param {string} browserVersion */
function setting(browserVersion) {
  const pins = JSON.parse(readFileSync(join(BENCHES, "package.json"), "utf8")).dependencies;
  return (
    `${browserVersion}, Node ${process.versions.node}, ${availableParallelism()} cores of ${cpus()[0]?.model}. ` +
    `Playwright ${pins["playwright-core"]}, Puppeteer ${pins["puppeteer-core"]}, ` +
    `Stagehand ${pins["@browserbasehq/stagehand"]}.`
  );
}

/** @type {(results: Result[], browserVersion: string) => string} The run as Markdown. */
export function report(results, browserVersion) {
  const bars = results.flatMap(({ workload, samples }) =>
    workload.bars.map((bar) => [workload.name, CONTESTANTS[bar.who].label, ...judge(bar, samples)]),
  );
  const verdicts = table(["Workload", "Contestant", "Bar", "Measured", "Verdict"], bars);
  return [setting(browserVersion), ...results.map(figures), `### Bars\n\n${verdicts}`].join("\n\n");
}
