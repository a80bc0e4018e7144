import { constants } from "node:os";
import { startBrowser } from "./browser.js";
import { delayLine } from "./delay.js";
import { measure } from "./measure.js";
import { readOptions, USAGE } from "./options.js";
import { cleanUp } from "./processes.js";
import { report } from "./report.js";
import { serve } from "./server.js";

async function main() {
  const options = readOptions();
  if (!options) return USAGE;
  const browser = await startBrowser();
  const stage = { origin: await serve(), browser, farUrl: await delayLine(browser.url) };
  const results = [];
  for (const { workload, names } of options.heats) {
    results.push({ workload, ...(await measure(workload, names, workload.isLong ? 1 : options.rounds, stage)) });
  }
  return report(results, stage.browser.version);
}

/** @type {Promise<{ status: number, text: string }>} */
const outcome = new Promise((resolve) => {
  for (const signal of /** @type {const} */ (["SIGINT", "SIGTERM", "SIGHUP"])) {
    process.on(signal, () => resolve({ status: 128 + constants.signals[signal], text: "Interrupted." }));
  }
  main().then(
    (text) => resolve({ status: 0, text }),
    (error) => resolve({ status: 1, text: error.message }),
  );
});

const { status, text } = await outcome;
await cleanUp();
(status === 0 ? process.stdout : process.stderr).write(`${text}\n`, () => process.exit(status));
