import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

/** @import { ChildProcess, StdioOptions } from "node:child_process" */

const TURN_LIMIT_MS = 600_000;
const GRACE_MS = 3000;
const MEMORY_POLL_MS = 10;

/** Holds every profile, cache and temporary file of a run. */
export const SCRATCH = mkdtempSync(join(tmpdir(), "mh-bench-"));

// No key, proxy or telemetry setting of the user's reaches a contestant.
const INHERITED = /^(PATH|HOME|LANG|LD_LIBRARY_PATH|RUST_.*|MOONHAND_LOG)$/;
const ENVIRONMENT = {
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => INHERITED.test(name))),
  TMPDIR: SCRATCH,
  MOONHAND_HOME: join(SCRATCH, "moonhand"),
};

/** @type {Set<ChildProcess>} */
const running = new Set();
let ending = false;

/**
 * Starts a process as the leader of a group, so that its children can be ended with it.
 * @type {(command: string[], stdio: StdioOptions) => ChildProcess}
 */
export function start([program, ...args], stdio) {
  if (ending) throw new Error("The run is over.");
  const child = spawn(program, args, { stdio, env: ENVIRONMENT, cwd: SCRATCH, detached: true });
  running.add(child);
  child.once("close", () => running.delete(child));
  return child;
}

/** @param {string} path Under `/proc`. Gives nothing once the process has ended, or where there is no `/proc`. */
function readProc(path) {
  try {
    return readFileSync(`/proc/${path}`, "utf8");
  } catch {
    return "";
  }
}

/** @type {(leaders: number[], signal: NodeJS.Signals) => void} */
function signalGroups(leaders, signal) {
  for (const leader of leaders) {
    try {
      process.kill(-leader, signal);
    } catch {
      // The group has already ended.
    }
  }
}

/** @param {ChildProcess} child */
async function stop(child) {
  const { pid } = child;
  const closed = new Promise((resolve) => child.once("close", resolve));
  // A driver puts its browser in a group of its own, and Stagehand leaves it there if it is ended while connecting.
  const browsers = readProc(`${pid}/task/${pid}/children`).match(/\d+/g) ?? [];
  const leaders = pid ? [pid, ...browsers.map(Number)] : [];
  signalGroups(leaders, "SIGTERM");
  await Promise.race([closed, sleep(GRACE_MS)]);
  signalGroups(leaders, "SIGKILL");
}

/** Ends every process that is still running and removes the run's files. */
export async function cleanUp() {
  ending = true;
  await Promise.all([...running].map(stop));
  rmSync(SCRATCH, { recursive: true, force: true, maxRetries: 10 });
}

/**
 * The kernel's high-water mark for one process, on Linux. `getrusage` would count the browser, a child, as well.
 * @param {ChildProcess} child
 */
function peakMegabytes({ pid }) {
  const kilobytes = readProc(`${pid}/status`).match(/^VmHWM:\s*(\d+)/m)?.[1];
  return kilobytes ? (Number(kilobytes) * 1024) / 1e6 : undefined;
}

/**
 * Runs a driver to its end, and gives its JSON lines, its wall time and, if asked, its peak memory.
 * @param {string[]} command
 * @param {{ memory?: boolean }} [options]
 */
export async function run(command, { memory = false } = {}) {
  const began = performance.now();
  const child = start(command, ["ignore", "pipe", "inherit"]);
  let output = "";
  child.stdout?.setEncoding("utf8").on("data", (chunk) => {
    output += chunk;
  });
  /** @type {number | undefined} */
  let mb;
  const readMemory = () => {
    mb = peakMegabytes(child) ?? mb;
  };
  const poll = memory ? setInterval(readMemory, MEMORY_POLL_MS) : undefined;
  const limit = setTimeout(stop, TURN_LIMIT_MS, child);
  const [code, signal] = await once(child, "close").finally(() => {
    clearInterval(poll);
    clearTimeout(limit);
  });
  const ms = performance.now() - began;
  if (ms > TURN_LIMIT_MS) throw new Error(`The driver did not finish in ${TURN_LIMIT_MS / 1000} s.`);
  if (code !== 0) throw new Error(`The driver ended with ${signal ?? `status ${code}`}.`);
  return {
    lines: output
      .split("\n")
      .filter(Boolean)
      .map((line) => JSON.parse(line)),
    ms,
    mb,
  };
}
