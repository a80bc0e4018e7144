import { existsSync } from "node:fs";
import { parseArgs } from "node:util";
import { WORKLOADS } from "../workloads/index.js";
import { CONTESTANTS } from "./contestants.js";
import { DOCS, MOONHAND } from "./paths.js";

const WORKLOAD_NAMES = WORKLOADS.map(({ name }) => name);
const CONTESTANT_NAMES = Object.keys(CONTESTANTS);
const ROUNDS = "3";

export const USAGE = `Usage: benches/run.sh [WORKLOAD...] [--only CONTESTANT,...] [--rounds N]

Workloads:    ${WORKLOAD_NAMES.join(", ")} (default: all but the longest; large is every large-*)
Contestants:  ${CONTESTANT_NAMES.join(", ")}
Rounds:       ${ROUNDS} by default; each gives every contestant one turn of several samples

The report goes to standard output, as Markdown. A wrong result fails the run; a missed bar does not.
In frames, a peer that cannot finish is reported as such.

Environment:
  MOONHAND_BIN          the binary to measure (default: target/release/moonhand)
  BENCH_CHROMIUM        a full Chromium
  BENCH_HEADLESS_SHELL  Chromium's headless shell
  BENCH_DOCS            the HTML of Debian's python3.11-doc`;

/** @type {(kind: string, names: string[], known: string[]) => string[]} */
function choose(kind, names, known) {
  const unknown = names.find((name) => !known.includes(name));
  if (unknown !== undefined) throw new Error(`There is no ${kind} "${unknown}". Choose from ${known.join(", ")}.`);
  return names.length > 0 ? names : known;
}

/** What the command line asks for, or null for help. Throws if that cannot be run. */
export function readOptions() {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      only: { type: "string" },
      rounds: { type: "string", default: ROUNDS },
      help: { type: "boolean", short: "h" },
    },
  });
  if (values.help) return null;

  const rounds = Number(values.rounds);
  if (!Number.isInteger(rounds) || rounds < 1) throw new Error("--rounds takes a whole number, 1 or more.");
  const named = positionals.flatMap((name) =>
    name === "large" ? WORKLOAD_NAMES.filter((it) => it.startsWith("large-")) : [name],
  );
  const workloads = choose("workload", named, WORKLOAD_NAMES);
  const only = choose("contestant", values.only?.split(",") ?? [], CONTESTANT_NAMES);
  const heats = WORKLOADS.filter(({ name, isLong }) => (isLong ? named : workloads).includes(name))
    .map((workload) => ({
      workload,
      names: workload.contestants.filter((name) => only.includes(name) && !CONTESTANTS[name].absent),
    }))
    .filter(({ names }) => names.length > 0);

  if (heats.length === 0) throw new Error("None of these contestants runs any of these workloads.");
  if (heats.some(({ names }) => names.some((name) => name.startsWith("moonhand"))) && !existsSync(MOONHAND)) {
    throw new Error(`Cannot find ${MOONHAND}. Run \`cargo build --release\`, or set MOONHAND_BIN.`);
  }
  if (heats.some(({ workload }) => workload.path.startsWith("/docs/")) && !existsSync(DOCS)) {
    throw new Error(`Cannot find ${DOCS}. Install Debian's python3.11-doc, or set BENCH_DOCS.`);
  }
  return { heats, rounds };
}
