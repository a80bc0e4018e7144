import { join } from "node:path";
import { connect } from "./cdp.js";
import { fullChromium } from "./paths.js";
import { SCRATCH, start } from "./processes.js";

/** @import { ChildProcess } from "node:child_process" */

export const VIEWPORT = { width: 1280, height: 720 };

/** Chromium cannot use its sandbox as root. */
export const SANDBOX = process.getuid?.() !== 0;

/** Given to every browser, whoever launches it. */
export const OFFLINE_FLAGS = [
  "--disable-background-networking",
  "--no-proxy-server",
  "--host-resolver-rules=MAP localhost 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
];

const FLAGS = [
  ...OFFLINE_FLAGS,
  ...(SANDBOX ? [] : ["--no-sandbox"]),
  "--headless",
  "--remote-debugging-port=0",
  // Nothing is sent on the pipe. The browser exits when it closes, even if the harness is killed.
  "--remote-debugging-pipe",
  // Stagehand installs an extension, which then connects to the port.
  "--enable-unsafe-extension-debugging",
  "--remote-allow-origins=*",
  // Playwright launches with this. It also makes every step back a real load, with one event for all to wait for.
  "--disable-back-forward-cache",
  // The rest is what the tools pass when they launch, to keep the browser from throttling or doing work of its own.
  "--allow-pre-commit-input",
  "--disable-background-timer-throttling",
  "--disable-backgrounding-occluded-windows",
  "--disable-renderer-backgrounding",
  "--disable-ipc-flooding-protection",
  "--disable-component-extensions-with-background-pages",
  "--disable-component-update",
  "--disable-default-apps",
  "--disable-dev-shm-usage",
  "--disable-sync",
  "--disable-features=Translate,OptimizationHints,MediaRouter,AutofillServerCommunication,RenderDocument," +
    // Each new window would load hidden pages for its address bar, on the cores that the first samples need.
    "WebUIOmniboxPopup,WebUIOmniboxAimPopup,PreloadTopChromeWebUI",
  "--no-first-run",
  "--password-store=basic",
  "--use-mock-keychain",
];

/** @type {(browser: ChildProcess) => Promise<string>} */
function announcedAddress(browser) {
  return new Promise((resolve, reject) => {
    let log = "";
    browser.stderr?.on("data", function listen(chunk) {
      log += chunk;
      const address = log.match(/DevTools listening on (ws:\S+)\s/)?.[1];
      if (!address) return;
      browser.stderr?.off("data", listen);
      resolve(address);
    });
    browser.once("error", reject);
    browser.once("exit", () => reject(new Error(`Chromium did not start:\n${log}`)));
  });
}

/** Starts the browser that the contestants attach to, one at a time. */
export async function startBrowser() {
  const command = [fullChromium(), ...FLAGS, `--user-data-dir=${join(SCRATCH, "profile")}`, "about:blank"];
  const url = await announcedAddress(start(command, ["ignore", "ignore", "pipe", "pipe", "pipe"]));
  const cdp = await connect(url);

  return {
    url,
    /** @type {string} */
    version: (await cdp.send("Browser.getVersion")).product,

    /**
     * Stagehand leaves its extension behind, whose content script would run in the next contestant's pages, and a tool
     * that fails leaves its tab.
     */
    async tidy() {
      const { targetInfos } = await cdp.send("Target.getTargets");
      for (const { type, url, targetId } of targetInfos) {
        // A tab that its tool has closed may be listed for a moment longer.
        if (type === "page" && url.startsWith("http"))
          await cdp.send("Target.closeTarget", { targetId }).catch(() => {});
      }
      const { extensions } = await cdp.send("Extensions.getExtensions");
      for (const { id } of extensions) await cdp.send("Extensions.uninstall", { id });
    },
  };
}
