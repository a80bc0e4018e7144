//! The browser's command line.

use super::BrowserSettings;
use crate::browser::network::{Gate, proxy_flags};

/// No first-run work, no traffic of its own, and no slowing of pages that are not in front.
const FLAGS: [&str; 24] = [
    "--allow-pre-commit-input",
    "--disable-background-networking",
    "--disable-background-timer-throttling",
    "--disable-backgrounding-occluded-windows",
    "--disable-breakpad",
    "--disable-client-side-phishing-detection",
    "--disable-component-extensions-with-background-pages",
    "--disable-component-update",
    "--disable-default-apps",
    "--disable-dev-shm-usage",
    "--disable-domain-reliability",
    "--disable-field-trial-config",
    "--disable-hang-monitor",
    "--disable-ipc-flooding-protection",
    "--disable-popup-blocking",
    "--disable-prompt-on-repost",
    "--disable-renderer-backgrounding",
    "--disable-search-engine-choice-screen",
    "--disable-sync",
    "--force-color-profile=srgb",
    "--no-default-browser-check",
    "--no-first-run",
    "--password-store=basic",
    "--use-mock-keychain",
];

/// A prerendered page would take the place of a tab without being attached to, and a sandboxed `srcdoc` frame in a
/// process of its own would run before it was set up. A new frame for each document of one site, and a spare renderer
/// for each context, cost a tenth of the time each, and the hidden pages of each window's address bar a third.
/// The rest call home.
const DISABLED_FEATURES: &str = "Prerender2,IsolateSandboxedIframes,RenderDocument,SpareRendererForSitePerProcess,\
    WebUIOmniboxPopup,WebUIOmniboxAimPopup,PreloadTopChromeWebUI,\
    Translate,MediaRouter,OptimizationHints,AutofillServerCommunication,HttpsUpgrades,PaintHolding";

pub(super) fn arguments(settings: &BrowserSettings, gate: Option<&Gate>, is_shell: bool) -> Vec<String> {
    let mut arguments: Vec<String> = FLAGS.map(String::from).into();
    if !settings.headed {
        // Without the pointer settings a headless page's styles take it for a touch screen.
        let pointer =
            "--blink-settings=primaryHoverType=2,availableHoverTypes=2,primaryPointerType=4,availablePointerTypes=4";
        arguments.extend(["--headless", "--hide-scrollbars", "--mute-audio", pointer].map(String::from));
    } else {
        // Room for the usual viewport under the browser's own bars.
        arguments.push("--window-size=1296,880".into());
    }
    if is_shell {
        // A full browser does this by itself.
        arguments.push("--site-per-process".into());
    } else {
        arguments.push("--no-startup-window".into());
    }
    if let Some((server, bypass)) = proxy_flags(gate, settings.proxy.as_ref()) {
        arguments.extend([format!("--proxy-server={server}"), format!("--proxy-bypass-list={bypass}")]);
        // WebRTC would go round the proxy. The shell and the full browser each know one of these names.
        arguments.extend(
            ["--", "--force-"].map(|start| format!("{start}webrtc-ip-handling-policy=disable_non_proxied_udp")),
        );
    }
    #[cfg(unix)]
    if rustix::process::geteuid().is_root() {
        arguments.push("--no-sandbox".into());
    }
    // The browser reads only the last of a repeated flag, so the user's lists are joined to ours.
    let mut lists =
        [("--disable-features=", DISABLED_FEATURES.to_owned()), ("--enable-features=", "WebMCP".to_owned())];
    for argument in &settings.args {
        match lists.iter_mut().find_map(|(flag, list)| Some((list, argument.strip_prefix(*flag)?))) {
            Some((list, features)) => list.extend([",", features]),
            None => arguments.push(argument.clone()),
        }
    }
    arguments.extend(lists.map(|(flag, list)| format!("{flag}{list}")));
    arguments
}
