//! Finding a browser on this machine.

use std::path::{Path, PathBuf};

use chromiumoxide::detection::{DetectionOptions, default_executable};

use super::BrowserSettings;
use crate::base::{Error, Result, home};

/// The headless shell starts in a third of the time of a full browser.
const SHELLS: [&str; 3] = ["chromium-headless-shell", "chrome-headless-shell", "headless_shell"];

/// What the library's own search does not know of.
const OTHERS: [&str; 8] = [
    "google-chrome",
    "brave-browser",
    "brave",
    "/opt/google/chrome/chrome",
    "/Applications/Brave Browser.app/Contents/MacOS/Brave Browser",
    r"C:\Program Files\Google\Chrome\Application\chrome.exe",
    r"C:\Program Files\Microsoft\Edge\Application\msedge.exe",
    r"C:\Program Files\BraveSoftware\Brave-Browser\Application\brave.exe",
];

const HOW_TO_INSTALL: &str = if cfg!(target_os = "macos") {
    "run `moonhand doctor --install-browser`, install one with `brew install --cask google-chrome`, or name yours with --browser PATH or MOONHAND_BROWSER"
} else if cfg!(windows) {
    "run `moonhand doctor --install-browser`, install one with `winget install Google.Chrome`, or name yours with --browser PATH or MOONHAND_BROWSER"
} else {
    "run `moonhand doctor --install-browser`, install one with `sudo apt-get install chromium chromium-headless-shell` (Debian) or \
     `sudo dnf install chromium` (Fedora), or name yours with --browser PATH or MOONHAND_BROWSER"
};

pub(super) fn executable(settings: &BrowserSettings) -> Result<PathBuf> {
    if let Some(given) = &settings.executable {
        return which::which(given).map_err(|_| {
            Error::browser_lost(format!("there is no browser program at {}", given.display())).with_hint(HOW_TO_INSTALL)
        });
    }
    let first_of = |names: &[&str]| names.iter().find_map(|name| which::which(name).ok());
    let shell = if settings.headed { None } else { first_of(&SHELLS).or_else(installed_shell) };
    shell
        .or_else(|| default_executable(DetectionOptions::default()).ok().filter(|path| path.is_file()))
        .or_else(|| first_of(&OTHERS))
        .ok_or_else(|| Error::browser_lost("no Chrome, Chromium, Edge or Brave was found").with_hint(HOW_TO_INSTALL))
}

/// The newest that `moonhand doctor --install-browser` has put there.
fn installed_shell() -> Option<PathBuf> {
    let version = |name: &str| name.split('.').map(|part| part.parse().ok()).collect::<Option<Vec<u32>>>();
    let folders = std::fs::read_dir(home::browsers()?).ok()?.flatten();
    let (_, newest) = folders.filter_map(|it| Some((version(it.file_name().to_str()?)?, it.path()))).max()?;
    which::which(newest.join("chrome-headless-shell")).ok()
}

pub(super) fn is_headless_shell(executable: &Path) -> bool {
    executable.file_name().is_some_and(|name| name.to_string_lossy().contains("headless"))
}
