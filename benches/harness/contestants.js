import { existsSync } from "node:fs";
import { join } from "node:path";
import { OFFLINE_FLAGS, SANDBOX } from "./browser.js";
import { BENCHES, fullChromium, headlessShell, MOONHAND } from "./paths.js";
import { SCRATCH } from "./processes.js";

/** @import { Plan } from "./types.js" */

/**
 * @typedef {object} Contestant
 * @property {string} label
 * @property {(workload: string, plan: Plan, cdpUrl?: string) => string[]} command With no address, it launches.
 * @property {boolean} [absent] It has a row in the table, but nothing to run.
 */

/** @type {(tool: string, options?: object, findBrowser?: () => string) => Contestant["command"]} */
function node(tool, options = {}, findBrowser = headlessShell) {
  return (workload, plan, cdpUrl) => {
    const browser = cdpUrl ?? { path: findBrowser(), args: OFFLINE_FLAGS, sandbox: SANDBOX };
    const turn = JSON.stringify({ tool, options, workload, plan, browser });
    return [process.execPath, join(BENCHES, "contestants/turn.js"), turn];
  };
}

const script = (/** @type {string} */ name) => join(BENCHES, "lua", `${name}.lua`);

process.env.MOONHAND_HOME = join(SCRATCH, "home");

/** @type {(flags: string[], suffix?: string) => Contestant["command"]} */
function moonhand(flags, suffix = "") {
  return (workload, plan, cdpUrl) => [
    MOONHAND,
    "run",
    script(workload + suffix),
    ...(cdpUrl
      ? ["--cdp", cdpUrl]
      : ["--browser", headlessShell(), ...OFFLINE_FLAGS.map((flag) => `--browser-arg=${flag}`)]),
    "--arg",
    `plan=${JSON.stringify(plan)}`,
    "--model",
    "none",
    ...flags,
  ];
}

/** @type {Record<string, Contestant>} */
export const CONTESTANTS = {
  floor: { label: "Bare CDP", command: node("floor") },
  moonhand: { label: "Moonhand", command: moonhand(["--no-cache"]) },
  "moonhand-cached": {
    label: "Moonhand, from its cache",
    command: moonhand(["--cache-dir", join(SCRATCH, "cache")], "_cached"),
    absent: !existsSync(script("act_cached")),
  },
  "moonhand-unkept": { label: "Moonhand, keeping no run", command: moonhand(["--no-cache", "--no-keep"]) },
  "moonhand-record": { label: "Moonhand with --record", command: moonhand(["--no-cache", "--record"]) },
  "playwright-trace": {
    label: "Playwright, tracing",
    command: node("playwright", { trace: join(SCRATCH, "trace.zip") }),
  },
  "moonhand-batch": { label: "Moonhand's batch", command: moonhand(["--no-cache"], "_batch") },
  ...Object.fromEntries(
    [2, 4, 8].map((tabs) => [
      `playwright-${tabs}`,
      { label: `Playwright, ${tabs} tabs`, command: node("playwright", { tabs }) },
    ]),
  ),
  playwright: { label: "Playwright", command: node("playwright") },
  puppeteer: { label: "Puppeteer", command: node("puppeteer") },
  stagehand: { label: "Stagehand", command: node("stagehand", {}, fullChromium) },
  "stagehand-batch": { label: "Stagehand's batch", command: node("stagehand", { batch: true }) },
  "stagehand-no-quiet": { label: "Stagehand, quiet period off", command: node("stagehand", { quiet: false }) },
};
