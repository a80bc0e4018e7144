// Runs in a hidden target of a far browser, with a DevTools connection of its own, and takes steps next to the page.
// It knows no step by name. It calls the page's helper and sends the input that the host has prepared, for as long as
// all goes the plain way. At anything else it stops, and says what it has sent.

/**
 * @typedef {object} Plan One of `ask`, `go`, `history` and `load`, or a move and then `load`.
 * @property {{ request: unknown[], patience: number }} [ask] A call of the helper.
 * @property {{ commands: [string, object][], conclude: unknown[], first: unknown[] }} [input]
 *   It is sent if the call's answer is an object. A point in that answer aims it.
 * @property {string[]} [fenced] For typing: the frames that the host has told to cancel it.
 * @property {string} [go] An address.
 * @property {number} [history] A step through the history.
 * @property {number} [load] How far the page must have loaded: 0 committed, 1 parsed, 2 loaded.
 */

/**
 * @typedef {object} StepReport
 * @property {boolean} [clean] It went the plain way, and the next step has begun.
 * @property {boolean} [sent] Input or a navigation went out.
 * @property {boolean} [halted]
 * @property {boolean} [leaving] The page was on its way elsewhere when this was written.
 * @property {boolean} [replaced] The document that the step began on is gone.
 * @property {any} [answer] The helper's, to `ask`.
 * @property {any} [first] The guard's verdict on the first input.
 * @property {any} [conclusion] Its account of all of it.
 * @property {any} [started] The browser's answer to a navigation.
 * @property {string} [url] Where that leads.
 * @property {number} [spent] Milliseconds.
 */

/**
 * @param {string} json What it shares with the host: the world's name, the helper, and the two calls that it makes.
 */
// biome-ignore lint/correctness/noUnusedVariables: the host calls it.
function startRelay(json) {
  /** @type {{ world: string, helper: string, call: string, census: string }} */
  const shared = JSON.parse(json);
  /** @type {{ send(message: string): void, onmessage?(message: string): void }} */
  const wire = Reflect.get(globalThis, "moonhandWire");

  /** @type {Map<number, { session: string | undefined, settle(result: any): void }>} */
  const calls = new Map();
  let lastId = 0;

  /**
   * Gives nothing if the browser refuses.
   * @type {(session: string | undefined, method: string, params?: object) => Promise<any>}
   */
  const send = (session, method, params = {}) =>
    new Promise((settle) => {
      calls.set(++lastId, { session, settle });
      wire.send(JSON.stringify({ id: lastId, sessionId: session, method, params }));
    });

  class Tab {
    session = "";
    closed = false;
    leaving = false;
    /** Whether the open navigation is one within the document. */
    staying = false;
    /** How many documents there have been, and how many arrivals, which may be within one. */
    documents = 0;
    arrivals = 0;
    load = 2;
    /** How many things have happened that only the host can judge. */
    surprises = 0;
    /** @type {Set<string>} */
    frames = new Set();
    /** @type {string | undefined} */
    context;
    /** @type {Promise<string | undefined> | undefined} */
    global;
    /** @type {Set<() => void>} */
    watchers = new Set();

    /** @param {string} id */
    constructor(id) {
      this.id = id;
      this.ready = send(undefined, "Target.attachToTarget", { targetId: id, flatten: true }).then(async (attached) => {
        this.closed = !attached;
        this.session = attached?.sessionId ?? "";
        if (attached) await this.send("Page.enable");
      });
    }

    /** @type {(method: string, params?: object) => Promise<any>} */
    send = async (method, params) => (this.closed ? undefined : send(this.session, method, params));

    /** @type {(method: string, params: any) => void} */
    hear(method, params) {
      const isMain = (params.frameId ?? params.frame?.id) === this.id;
      if (method === "Runtime.executionContextCreated") {
        const { name, auxData, uniqueId } = params.context;
        if (name === shared.world && auxData.frameId === this.id) this.context = uniqueId;
      } else if (method === "Page.frameRequestedNavigation" && params.disposition === "currentTab") {
        if (isMain) [this.leaving, this.staying] = [true, false];
        else this.surprises++;
      } else if (method === "Page.frameStartedNavigating" && isMain) {
        [this.leaving, this.staying] = [true, /sameDocument/i.test(params.navigationType)];
      } else if (method === "Page.navigatedWithinDocument" && isMain) {
        this.arrivals++;
        this.leaving &&= !this.staying;
      } else if (method === "Page.frameNavigated" && isMain) {
        this.documents++;
        this.arrivals++;
        this.frames.clear();
        [this.leaving, this.context, this.global] = [false, undefined, undefined];
        this.load = params.type === "BackForwardCacheRestore" ? 2 : 0;
        if (params.frame.unreachableUrl || this.load) this.surprises++;
      } else if (method === "Page.frameAttached") this.frames.add(params.frameId);
      else if (method === "Page.frameDetached" && params.reason !== "swap") this.frames.delete(params.frameId);
      else if (method === "Page.domContentEventFired") this.load = Math.max(this.load, 1);
      else if (method === "Page.loadEventFired") this.load = 2;
      else if (method === "Page.javascriptDialogOpening") this.surprises++;
      else if (method === "Inspector.targetCrashed") this.closed = true;
      for (const watcher of this.watchers) watcher();
    }

    /**
     * Waits for `work`, but only until `isOver` or the tab closes.
     * @type {(isOver: () => boolean, work?: Promise<any>) => Promise<any>}
     */
    until = (isOver, work) =>
      new Promise((resolve) => {
        const end = (/** @type {unknown} */ value) => {
          this.watchers.delete(watcher);
          resolve(value);
        };
        const watcher = () => (this.closed || isOver()) && end(undefined);
        this.watchers.add(watcher);
        work?.then(end);
        watcher();
      });

    /** The host's isolated world, with the helper in it. Only `Runtime` tells of that, and is on for no longer. */
    async findWorld() {
      this.send("Runtime.evaluate", { expression: "0" });
      this.send("Runtime.enable");
      await this.send("Runtime.disable");
      const uniqueContextId = this.context;
      if (!uniqueContextId) return undefined;
      const [global, has] = await Promise.all(
        ["globalThis", "!!globalThis.moonhand"].map((expression) =>
          this.send("Runtime.evaluate", { expression, uniqueContextId }),
        ),
      );
      if (global && !has?.result.value) this.invoke(global.result.objectId, shared.helper, [null, 1]);
      return global?.result.objectId;
    }

    /** @type {(objectId: string, functionDeclaration: string, request: unknown) => Promise<any>} */
    async invoke(objectId, functionDeclaration, request) {
      const argument = { value: JSON.stringify(request) };
      const call = { objectId, functionDeclaration, arguments: [argument], awaitPromise: true, returnByValue: true };
      const text = (await this.send("Runtime.callFunctionOn", call))?.result.value;
      return typeof text === "string" ? JSON.parse(text) : undefined;
    }

    /** The browser holds a call back while a navigation is open, so a few that come back show that it came to nothing. */
    async settle() {
      for (let tries = 0; this.leaving && tries < 5; tries++) {
        await this.until(() => !this.leaving, this.send("Runtime.evaluate", { expression: "0" }));
      }
      const hasArrived = !this.leaving;
      this.leaving = false;
      return hasArrived;
    }
  }

  /** @type {Map<string, Tab>} */
  const tabs = new Map();

  wire.onmessage = (text) => {
    const { id, result, method, params, sessionId } = JSON.parse(text);
    calls.get(id)?.settle(result);
    calls.delete(id);
    const gone = method === "Target.detachedFromTarget" && params.sessionId;
    for (const tab of method ? tabs.values() : []) {
      if (tab.session === gone) {
        tab.closed = true;
        tabs.delete(tab.id);
        for (const [id, call] of calls) if (call.session === gone && calls.delete(id)) call.settle(undefined);
      }
      if (tab.session === (gone || sessionId)) tab.hear(method, params ?? {});
    }
  };

  /** Steps that go one after another, until one is not clean. */
  class Run {
    isOver = false;
    /** @type {Promise<unknown>} */
    last;
    /** @type {(() => void) | undefined} */
    onHalt;
    /** @type {((request: unknown) => unknown) | undefined} */
    callHelper;

    /** @param {Tab} tab */
    constructor(tab) {
      this.tab = tab;
      this.last = tab.ready;
      this.surprises = tab.surprises;
    }

    /** @type {(plan: Plan) => Promise<StepReport>} */
    async take(plan) {
      /** @type {StepReport} */
      const report = {};
      if (this.isOver) return report;
      const [tab, start, documents] = [this.tab, performance.now(), this.tab.documents];
      const halted = new Promise((resolve) => {
        this.onHalt = () => resolve(false);
      });
      const isPlain = await Promise.race([
        (plan.ask ? this.ask(plan, report) : this.move(plan, report)).catch(() => false),
        halted,
      ]);
      const clean = Boolean(isPlain) && !this.isOver && !tab.closed && tab.surprises === this.surprises;
      const state = { halted: this.isOver, leaving: tab.leaving, replaced: tab.documents !== documents };
      this.isOver = !clean;
      return { ...report, ...state, clean, spent: performance.now() - start };
    }

    /** @type {(plan: Plan, report: StepReport) => Promise<boolean>} */
    async ask({ ask, input, fenced }, report) {
      const tab = this.tab;
      const documents = tab.documents;
      const inDocument = (/** @type {Promise<any>} */ work) => tab.until(() => tab.documents !== documents, work);
      tab.global ??= tab.findWorld();
      const global = await inDocument(tab.global);
      if (!global) tab.global = undefined;
      if (!global || !ask || this.isOver) return false;
      const call = (/** @type {unknown} */ request) => inDocument(tab.invoke(global, shared.call, request));
      this.callHelper = call;

      const first = input && call(input.first).then((answer) => Object.assign(report, { first: answer?.value }));
      const [end, request] = [performance.now() + ask.patience, [...ask.request]];
      report.answer = await call(request);
      if (report.answer === "uncounted" && !this.isOver) {
        tab.send("DOM.enable");
        const search = await inDocument(tab.send("DOM.performSearch", { query: shared.census }));
        tab.send("DOM.disable");
        [request[3], request[6]] = [Math.max(0, end - performance.now()), search?.resultCount];
        if (!this.isOver) report.answer = await call(request);
      }
      const { value } = report.answer ?? {};
      if (value === undefined || !input) return value !== undefined;
      if (value === null || typeof value !== "object") return tab.settle();

      if (this.isOver || (fenced && [...tab.frames].some((frame) => !fenced.includes(frame)))) {
        report.answer = undefined;
        call(["abandon", [], null, 0]);
        return false;
      }
      report.sent = true;
      const aimed = (/** @type {object} */ params) => ("x" in params ? { ...params, ...value } : params);
      await Promise.all(input.commands.map(([method, params]) => tab.send(method, aimed(params))));
      report.conclusion = await call(input.conclude);
      const account = report.conclusion?.value;
      if (!account && !report.conclusion?.failure)
        await Promise.race([first, tab.send("Runtime.evaluate", { expression: "0" })]);
      const hasLanded = account
        ? account.verdict === "landed" && account.landed > 0
        : !report.conclusion?.failure && report.first === "landed";
      return hasLanded && tab.settle();
    }

    /** @type {(plan: Plan, report: StepReport) => Promise<boolean>} */
    async move({ go, history, load = 0 }, report) {
      const tab = this.tab;
      const isDisturbed = () => this.isOver || tab.surprises !== this.surprises;
      /** @type {[string, object] | undefined} */
      let command = go ? ["Page.navigate", { url: go }] : undefined;
      report.url = go;
      if (history) {
        const { currentIndex, entries } = await tab.send("Page.getNavigationHistory");
        const entry = entries[currentIndex + history];
        if (!entry || entry.url === "about:blank") return false;
        [command, report.url] = [["Page.navigateToHistoryEntry", { entryId: entry.id }], entry.url];
      }
      if (command) {
        if (isDisturbed()) return false;
        const arrivals = tab.arrivals;
        report.sent = true;
        report.started = await tab.send(...command);
        report.sent = report.started !== undefined;
        if (!report.started || report.started.errorText || report.started.isDownload) return false;
        await tab.until(() => tab.arrivals > arrivals || tab.leaving || isDisturbed());
        if (!(await tab.settle()) || tab.arrivals === arrivals) return false;
      } else if (tab.documents === 0) {
        // Its events were before our time.
        const state = await tab.send("Runtime.evaluate", { expression: "document.readyState" });
        if (state?.result.value !== "complete") return false;
      }
      do {
        if (!(await tab.settle())) return false;
        await tab.until(() => tab.load >= load || tab.leaving || isDisturbed());
      } while (tab.leaving && !isDisturbed());
      return true;
    }

    halt() {
      if (this.isOver) return;
      this.isOver = true;
      this.onHalt?.();
      this.callHelper?.(["abandon", [], null, 0]);
    }
  }

  /** @type {Map<number, Run>} */
  const runs = new Map();

  return {
    /** @param {string} json The run's number, its tab, a plan, and whether that is its last. */
    async step(json) {
      const [number, id, plan, isLast] = JSON.parse(json);
      const tab = tabs.get(id) ?? new Tab(id);
      const run = runs.get(number) ?? new Run(tab);
      tabs.set(id, tab);
      runs.set(number, run);
      const halted = new Promise((resolve) => {
        run.onHalt ??= () => resolve(undefined);
      });
      const report = Promise.race([run.last, halted]).then(() => run.take(plan));
      run.last = report;
      if (isLast) report.then(() => runs.delete(number));
      return JSON.stringify(await report);
    },
    /** @param {string} json The run's number. */
    halt: (json) => runs.get(JSON.parse(json))?.halt(),
  };
}
