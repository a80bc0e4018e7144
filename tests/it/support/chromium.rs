//! A browser that the test starts, for `--cdp` to connect to.

use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::{env, fs};

use rustix::process::{Pid, Signal, geteuid, kill_process_group};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio_tungstenite::tungstenite;

use super::wait_until;

/// Keeps a browser on this machine, whatever a page asks for.
pub const LOOPBACK_ONLY: &str = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost";

/// The tab that is open before Moonhand connects.
pub const FIRST_TAB: &str = "data:text/html,untouched";

const BROWSERS: &[&str] = &[
    "chromium-headless-shell",
    "chrome-headless-shell",
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "microsoft-edge",
    "microsoft-edge-stable",
    "brave-browser",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Microsoft Edge.app/Contents/MacOS/Microsoft Edge",
    "/Applications/Brave Browser.app/Contents/MacOS/Brave Browser",
];

pub struct Chromium {
    child: Child,
    profile: TempDir,
}

impl Chromium {
    pub fn start() -> Self {
        Self::start_with(&[])
    }

    pub fn start_with(flags: &[&str]) -> Self {
        let profile = TempDir::new().unwrap();
        let child = Command::new(executable())
            .args(["--headless", "--remote-debugging-port=0", "--no-first-run", "--disable-gpu", LOOPBACK_ONLY])
            .args(["--disable-background-networking", "--disable-component-update", "--disable-sync"])
            .args(flags)
            .args(geteuid().is_root().then_some("--no-sandbox"))
            .arg(format!("--user-data-dir={}", profile.path().display()))
            .arg(FIRST_TAB)
            .env("TMPDIR", profile.path())
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()
            .unwrap();
        let chromium = Self { child, profile };
        chromium.wait_for_tabs(&[FIRST_TAB]);
        chromium
    }

    pub fn http_url(&self) -> String {
        format!("http://127.0.0.1:{}", self.endpoint().0)
    }

    pub fn ws_url(&self) -> String {
        let (port, path) = self.endpoint();
        format!("ws://127.0.0.1:{port}{path}")
    }

    /// Waits until the open tabs are at exactly these addresses.
    #[track_caller]
    pub fn wait_for_tabs(&self, expected: &[&str]) {
        let (mut socket, _) = tungstenite::connect(self.ws_url()).unwrap();
        wait_until(|| {
            socket.send(json!({ "id": 1, "method": "Target.getTargets" }).to_string().into()).unwrap();
            let reply: Value = serde_json::from_slice(&socket.read().unwrap().into_data()).unwrap();
            let targets = reply["result"]["targetInfos"].as_array().unwrap().iter();
            let tabs: Vec<_> = targets.filter(|t| t["type"] == "page").filter_map(|t| t["url"].as_str()).collect();
            if tabs == expected { Ok(()) } else { Err(format!("the open tabs are {tabs:?}")) }
        });
    }

    fn endpoint(&self) -> (String, String) {
        wait_until(|| {
            let text = fs::read_to_string(self.profile.path().join("DevToolsActivePort")).unwrap_or_default();
            let (port, path) = text.trim().split_once('\n').ok_or("the browser has opened no port")?;
            Ok((port.to_owned(), path.to_owned()))
        })
    }
}

impl Drop for Chromium {
    fn drop(&mut self) {
        let _ = kill_process_group(Pid::from_child(&self.child), Signal::KILL);
        let _ = self.child.wait();
    }
}

/// Full Chromium, for what the headless shell does not do.
pub fn full_browser() -> String {
    let found = BROWSERS.iter().filter(|name| !name.contains("headless")).find_map(|name| which::which(name).ok());
    found.expect("no full browser was found: run `make browser`").display().to_string()
}

/// The browser that the tests run on.
pub fn executable() -> PathBuf {
    let named = env::var_os("MOONHAND_BROWSER").map(PathBuf::from);
    let found = named.or_else(|| BROWSERS.iter().find_map(|name| which::which(name).ok()));
    found.expect("no browser was found: run `make browser`, or set MOONHAND_BROWSER")
}
