//! Which of the browser's domains a tab has on. Each costs time, and some a page can notice, so each is on
//! only while something needs it.

use serde_json::{Value, json};

use super::EventKind;
use crate::browser::network::ResourceType;
use crate::browser::tab::{Role, Tab};
use crate::cdp::{Call, Session};

const BODY_BYTES_KEPT: usize = 200 << 20;

#[derive(Clone, Default, PartialEq)]
pub(in crate::browser) struct Needs {
    /// The requests that wait for our word.
    paused: Vec<Value>,
    /// Whether each request is reported.
    pub traffic: bool,
    /// Whether no request may be answered by a cache or a service worker, unseen.
    uncached: bool,
    console: bool,
    choosers: bool,
    tools: bool,
}

impl Needs {
    /// The commands that take a session from `before` to this.
    pub fn apply(&self, before: &Self, session: &Session) -> Vec<Call> {
        let mut calls = Vec::new();
        let mut send = |method: &str, params: Value| calls.push(session.send_raw(method, &params));
        if self.paused != before.paused {
            match self.paused.is_empty() {
                true => send("Fetch.disable", json!({})),
                false => send("Fetch.enable", json!({ "patterns": self.paused, "handleAuthRequests": true })),
            }
        }
        // It goes off again when the page next leaves.
        if self.traffic && !before.traffic {
            // A body is then kept outside the page's process, where it outlasts a navigation that follows at once.
            send("Network.enable", json!({ "enableDurableMessages": true, "maxTotalBufferSize": BODY_BYTES_KEPT }));
        }
        if self.uncached != before.uncached {
            send("Network.setCacheDisabled", json!({ "cacheDisabled": self.uncached }));
            send("Network.setBypassServiceWorker", json!({ "bypass": self.uncached }));
        }
        if self.console && !before.console {
            // Or the messages from before anybody listened would come now.
            send("Runtime.discardConsoleEntries", json!({}));
            send("Runtime.enable", json!({}));
        }
        if self.choosers != before.choosers {
            send("Page.setInterceptFileChooserDialog", json!({ "enabled": self.choosers }));
        }
        if self.tools && !before.tools {
            send("WebMCP.enable", json!({}));
        }
        calls
    }
}

impl Tab {
    /// What the tab's listeners, routes and settings need now.
    pub fn wanted(&self, before: &Needs) -> Needs {
        let is_heard = |kinds: &[EventKind]| kinds.iter().any(|kind| self.is_heard(*kind));
        let uncached = self.role.is_scratch() || self.hooked(|hooks| vec![hooks.routes.len()]).iter().any(|&it| it > 0);
        let mut paused = match uncached || self.context.vets_requests() {
            true => vec![json!({ "urlPattern": "*" })],
            false => self.hooked(|hooks| hooks.blocked_types.iter().flat_map(ResourceType::patterns).collect()),
        };
        if self.opener.strong_count() > 0 && self.context.options().user_agent.is_some() {
            paused.push(json!({ "resourceType": "Document" }));
        }
        if let Role::Capture(_) = self.role {
            paused.push(json!({ "resourceType": "XHR", "requestStage": "Response" }));
        }
        Needs {
            paused,
            traffic: uncached || is_heard(&[EventKind::Request, EventKind::Response, EventKind::RequestFailed]),
            uncached,
            // Turning it off would invalidate the handles of our worlds.
            console: before.console || is_heard(&[EventKind::Console, EventKind::PageError]),
            choosers: is_heard(&[EventKind::FileChooser]),
            tools: self.state.borrow().tools.is_wanted,
        }
    }

    /// Brings the tab and its frames into step with what is wanted, and gives the commands that do so.
    pub fn tune(&self) -> Vec<Call> {
        let mut applied = self.needs.lock();
        let wanted = self.wanted(&applied);
        if wanted == *applied {
            return Vec::new();
        }
        let before = std::mem::replace(&mut *applied, wanted);
        self.state.send_modify(|state| state.traffic.keep_on(applied.traffic));
        self.sessions().iter().flat_map(|session| applied.apply(&before, session)).collect()
    }
}
