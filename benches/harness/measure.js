import assert from "node:assert/strict";
import { VIEWPORT } from "./browser.js";
import { CONTESTANTS } from "./contestants.js";
import { run } from "./processes.js";

/** @import { startBrowser } from "./browser.js" */
/** @import { Measured, Pass, Plan, Sample, Workload } from "./types.js" */
/** @typedef {{ origin: string, farUrl: string, browser: Awaited<ReturnType<typeof startBrowser>> }} Stage */

// Waits for the first paint, so that the page's own start-up is not timed, and forgets the loads so far.
const BEFORE = `new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))
  .then(() => { sessionStorage.clear(); return true; })`;

/** @type {(workload: Workload, origin: string) => Plan} */
const planOf = ({ path, evidence, warmUps, passes }, origin) => ({
  url: origin + path,
  viewport: VIEWPORT,
  before: BEFORE,
  after: `Promise.resolve(${evidence ?? "null"})
    .then((evidence) => ({ viewport: { width: innerWidth, height: innerHeight }, evidence }))`,
  passes: [...warmUps, ...passes],
});

/**
 * One process, on the shared browser or its own. It is new each round, so it warms up each round.
 * @type {(workload: Workload, name: string, stage: Stage) => Promise<Sample[]>}
 */
async function attachedTurn(workload, name, { origin, browser, farUrl }) {
  const plan = { ...planOf(workload, origin), near: browser.url };
  const shared = workload.isFar ? farUrl : browser.url;
  const command = CONTESTANTS[name].command(
    workload.work ?? workload.name,
    plan,
    workload.hasOwnBrowser ? undefined : shared,
  );
  /** @type {{ lines: Pass[] }} */
  const { lines } = await run(command).finally(browser.tidy);

  assert.equal(lines.length, plan.passes.length, `Expected ${plan.passes.length} passes, got ${lines.length}.`);
  for (const [index, { ms, read, after }] of lines.entries()) {
    assert.ok(ms > 0, `A pass took ${ms} ms.`);
    assert.deepEqual(after.viewport, VIEWPORT);
    workload.check(plan.passes[index], read, after.evidence);
  }
  const counted = lines.slice(workload.warmUps.length);
  return Promise.all(counted.map(async ({ ms, read }) => ({ ms, tokens: await workload.tokens?.(read) })));
}

/**
 * A process for each pass. Only the system's file cache can be warmed, so the first round alone warms up.
 * @type {(workload: Workload, name: string, stage: Stage, round: number) => Promise<Sample[]>}
 */
async function launchingTurn(workload, name, { origin }, round) {
  const command = CONTESTANTS[name].command(workload.name, planOf(workload, origin));
  const warmUps = round === 0 ? workload.warmUps : [];
  const samples = [];
  for (const input of [...warmUps, ...workload.passes]) {
    const { lines, ms, mb } = await run(command, { memory: true });
    workload.check(input, lines[0]?.read, null);
    samples.push({ ms, mb });
  }
  return samples.slice(warmUps.length);
}

/**
 * Gives each contestant one turn a round. The order rotates, so drift hits all alike.
 * @type {(workload: Workload, names: string[], rounds: number, stage: Stage) => Promise<Measured>}
 */
export async function measure(workload, names, rounds, stage) {
  const turn = workload.launches ? launchingTurn : attachedTurn;
  /** @type {Record<string, Sample[]>} */
  const samples = Object.fromEntries(names.map((name) => [name, []]));
  /** @type {Measured["failures"]} */
  const failures = {};
  for (let round = 0; round < rounds; round++) {
    const first = Math.floor((round * names.length) / rounds);
    for (const name of [...names.slice(first), ...names.slice(0, first)]) {
      if (name in failures) continue;
      const heat = `${workload.name} ${round + 1}/${rounds} ${name}`;
      try {
        const taken = await turn(workload, name, stage, round);
        samples[name].push(...taken);
        console.error(`${heat}: ${taken.map(({ ms }) => ms?.toFixed(1)).join(", ")} ms`);
      } catch (cause) {
        const { message } = /** @type {Error} */ (cause);
        if (!workload.mayNotFinish?.includes(name)) throw new Error(`${workload.name}, ${name}: ${message}`, { cause });
        console.error(`${heat}: ${message}`);
        failures[name] = cause instanceof assert.AssertionError ? "Its result was wrong." : message;
        samples[name] = [];
      }
    }
  }
  return { samples, failures };
}
