/**
 * What a driver process does in one turn. For each pass it loads `url`, evaluates `before`, times the workload on the
 * pass's input, evaluates `after`, and prints a `Pass` as a line of JSON. `launch` and `site` use only `url` and `viewport`.
 * @typedef {object} Plan
 * @property {string} url
 * @property {Viewport} viewport
 * @property {string} before
 * @property {string} after
 * @property {any[]} passes
 * @property {string} [near] The browser's address without the delay line, for Stagehand's extension.
 */

/**
 * @typedef {object} Pass
 * @property {number} ms
 * @property {any} read What the tool read from the page while it was timed.
 * @property {any} [after] The value of the plan's `after`.
 */

/**
 * @typedef {object} Workload
 * @property {string} name
 * @property {string} [work] The name of the drivers' method and of the script, if that is another.
 * @property {string} title
 * @property {boolean} [hasOwnBrowser] Each tool launches one its own way, before the passes are timed.
 * @property {boolean} [isFar] The browser is behind the delay line.
 * @property {boolean} [isLong] It runs only by name, and one round.
 * @property {string} path The page that each pass starts on.
 * @property {string[]} contestants
 * @property {string[]} [mayNotFinish] Those whose failure goes into the report, and does not end the run.
 * @property {boolean} [launches] Each tool starts its own browser, and the whole process is timed.
 * @property {any[]} warmUps The inputs of a turn's first passes, which are checked but not counted.
 * @property {any[]} passes The inputs of the passes that count.
 * @property {string} [evidence] An expression that gives what the page saw, or a promise of it.
 * @property {(input: any, read: any, evidence: any) => void} check Throws if a pass went wrong.
 * @property {(read: any) => Promise<number>} [tokens]
 * @property {Bar[]} bars
 */

/**
 * A goal: `who` is `times` better than the best of `peers`, or stays within `atMost`.
 * @typedef {{ who: string, metric: Metric } & ({ times: number, peers: string[] } | { atMost: number })} Bar
 */

/**
 * A Node tool that is attached to the browser, with a tab of its own.
 * @typedef {object} Driver
 * @property {(url: string) => Promise<unknown>} navigate Waits for `load`.
 * @property {(expression: string) => Promise<unknown>} evaluate
 * @property {() => Promise<unknown>} detach Closes the tab and leaves the browser running.
 * @property {(contacts: Contact[]) => Promise<unknown>} [form]
 * @property {(contacts: Contact[]) => Promise<unknown>} [frames]
 * @property {(chapters: Chapter[]) => Promise<unknown>} [browse]
 * @property {(job: string) => Promise<unknown>} [large]
 * @property {() => Promise<string>} [outline]
 * @property {(instruction: string) => Promise<unknown>} [act]
 */

/**
 * Each contestant's samples. One that did not finish has none, and has its reason in `failures`.
 * @typedef {{ samples: Record<string, Sample[]>, failures: Record<string, string> }} Measured
 */

/** @typedef {"ms" | "mb" | "tokens"} Metric */
/** @typedef {Partial<Record<Metric, number>>} Sample */
/** @typedef {{ width: number, height: number }} Viewport */
/** @typedef {{ name: string, email: string, city: string }} Contact */
/** @typedef {{ path: string, link: string, heading: string, title: string }} Chapter `link` and `heading` are CSS. */
/** @typedef {{ path: string, args: string[], sandbox: boolean }} Launch The browser for a tool to start. */

export {};
