import { existsSync } from "node:fs";
import { delimiter, dirname, join, resolve } from "node:path";

export const BENCHES = dirname(import.meta.dirname);
export const DOCS = resolve(process.env.BENCH_DOCS ?? "/usr/share/doc/python3.11/html");
export const MOONHAND = resolve(process.env.MOONHAND_BIN ?? join(BENCHES, "../target/release/moonhand"));

/** @type {(variable: string, names: string[]) => string} */
function findBrowser(variable, names) {
  // Debian's commands on PATH are shell scripts that add flags and start-up time of their own.
  const folders = ["/usr/lib/chromium", ...(process.env.PATH ?? "").split(delimiter)];
  const chosen = process.env[variable];
  const candidates = chosen ? [resolve(chosen)] : names.flatMap((name) => folders.map((folder) => join(folder, name)));
  const found = candidates.find(existsSync);
  if (!found) throw new Error(`Cannot find ${chosen ?? names[0]}. Install it, or set ${variable} to its path.`);
  return found;
}

export const fullChromium = () => findBrowser("BENCH_CHROMIUM", ["chromium", "chromium-browser", "google-chrome"]);
export const headlessShell = () =>
  findBrowser("BENCH_HEADLESS_SHELL", ["chromium-headless-shell", "chrome-headless-shell"]);
