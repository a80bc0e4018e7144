//! Keeping a tab's state in step with its events.

use std::sync::{Arc, Weak};

use chromiumoxide::cdp::browser_protocol::target::DetachFromTargetParams;
use chromiumoxide::cdp::js_protocol::runtime::{EvaluateParams, RunIfWaitingForDebuggerParams};
use serde::Deserialize;
use serde_json::Value;

use super::explore::{Recorded, Signal};
use super::tab::{Tab, TabState};
use super::world::World;
use super::{ACTION_TIMEOUT, LoadState};
use crate::base::{Deadline, Error, ErrorKind};
use crate::cdp::{Event, Listener, Session};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Attached {
    pub session_id: String,
    pub target_info: TargetInfo,
    #[serde(default)]
    pub waiting_for_debugger: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct TargetInfo {
    pub target_id: String,
    #[serde(rename = "type", default)]
    pub kind: String,
    #[serde(default)]
    pub url: String,
    pub opener_id: Option<String>,
    pub browser_context_id: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Detached {
    pub session_id: String,
}

/// The fields of the events about one frame. Each event has some of them.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct FrameEvent {
    frame_id: String,
    parent_frame_id: String,
    url: String,
    reason: String,
    disposition: String,
    navigation_type: String,
}

#[derive(Deserialize)]
struct Navigated {
    frame: Document,
    #[serde(rename = "type", default)]
    kind: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Document {
    id: String,
    parent_id: Option<String>,
    loader_id: String,
    pub url: String,
    url_fragment: String,
    security_origin: String,
    unreachable_url: Option<String>,
}

impl Attached {
    /// Resumes a target that is no concern of ours, and detaches from it.
    pub fn let_go(self, parent: &Session) {
        let session = parent.connection().session(&self.session_id, Weak::<Tab>::new());
        let (resuming, parent) = (session.send(RunIfWaitingForDebuggerParams {}), parent.clone());
        tokio::spawn(async move {
            // Detached before it has heard, a worker would wait for ever.
            let _ = resuming.done(Deadline::after(ACTION_TIMEOUT)).await;
            session.end(Error::new(ErrorKind::Closed, "the target is not ours"));
            parent.notify(DetachFromTargetParams { session_id: Some(self.session_id.into()) });
        });
    }
}

impl Listener for Tab {
    fn on_event(self: Arc<Self>, session: &Session, event: &Event<'_>) {
        self.handle(session, event);
    }

    fn on_disconnect(&self, cause: &Error) {
        self.end(cause.clone());
    }
}

impl Tab {
    fn handle(self: &Arc<Self>, session: &Session, event: &Event<'_>) -> Option<()> {
        let is_own = session.id() == self.session.id();
        match event.method {
            "Page.frameNavigated" => self.on_document(session, event.params()?),
            "Page.domContentEventFired" if is_own => self.reach(LoadState::DomContentLoaded),
            "Page.loadEventFired" if is_own => self.reach(LoadState::Load),
            "Page.javascriptDialogOpening" => self.on_dialog(session, event)?,
            "Page.javascriptDialogClosed" => self.on_dialog_closed(event)?,
            "Runtime.bindingCalled" => {
                self.signal(|| Some(Signal::Payload(event.params::<Value>()?["payload"].as_str()?.into())))
            }
            "Page.screencastFrame" => self.on_film_frame(event)?,
            "Page.fileChooserOpened" => self.on_file_chooser(event),
            "Fetch.requestPaused" | "Fetch.authRequired" => self.on_paused(session, event)?,
            "Runtime.consoleAPICalled" | "Runtime.exceptionThrown" => self.on_console(session, event),
            method if method.starts_with("WebMCP.") => self.on_tool_event(session, event)?,
            "Target.attachedToTarget" => match event.params::<Attached>()? {
                frame if frame.target_info.kind == "iframe" => self.on_remote_frame(frame),
                worker => worker.let_go(session),
            },
            "Target.detachedFromTarget" => self.drop_remote_frame(&event.params::<Detached>()?.session_id),
            "Inspector.targetCrashed" if is_own => {
                self.state.send_modify(|state| state.crashed = true);
                self.end(Error::new(ErrorKind::Closed, "the page crashed").with_hint("it may have run out of memory"));
            }
            "Input.dragIntercepted" => {
                let data = event.params::<Value>()?.get_mut("data")?.take();
                self.state.send_modify(|state| state.drag = Some(data));
            }
            method if method.starts_with("Network.") => self.on_traffic(session, event)?,
            method if method.starts_with("Page.frame") || method == "Page.navigatedWithinDocument" => {
                let frame = event.params()?;
                if method == "Page.frameStartedNavigating" {
                    self.signal(|| self.navigation_by_person(&frame).map(Signal::Seen));
                }
                self.state.send_if_modified(|state| self.on_frame_event(state, method, frame).is_some());
            }
            _ => {}
        }
        Some(())
    }

    /// A navigation that the page has not asked for comes from the browser's own controls.
    fn navigation_by_person(&self, event: &FrameEvent) -> Option<Recorded> {
        let state = self.state.borrow();
        let is_popups_first = state.loader.is_empty() && self.opener.strong_count() > 0;
        (event.frame_id == self.id && state.frames.main().leaving.is_none() && !is_popups_first).then(|| {
            if event.navigation_type.starts_with("reload") {
                Recorded::Reload
            } else {
                Recorded::Navigation(event.url.clone())
            }
        })
    }

    fn on_frame_event(&self, state: &mut TabState, method: &str, event: FrameEvent) -> Option<()> {
        let (id, is_main) = (&event.frame_id, event.frame_id == self.id);
        match method {
            "Page.frameAttached" => _ = state.frames.child(id, &event.parent_frame_id),
            // A swap moves the frame to another process, where it goes on.
            "Page.frameDetached" if event.reason != "swap" => state.frames.remove(id),
            "Page.frameRequestedNavigation" if event.disposition == "currentTab" => {
                state.departures += 1;
                state.frames.get_mut(id)?.leaving = Some(state.departures);
                if is_main {
                    state.is_staying = false;
                    state.traffic.stop_unless_needed(&self.session, &state.frames);
                }
            }
            "Page.frameStartedNavigating" if is_main => {
                state.stopped = false;
                state.is_staying = matches!(&*event.navigation_type, "sameDocument" | "historySameDocument");
                state.departures += 1;
                state.frames.get_mut(id)?.leaving = Some(state.departures);
            }
            "Page.frameStartedLoading" if is_main => state.stopped = false,
            "Page.frameStoppedLoading" => {
                let frame = state.frames.get_mut(id)?;
                state.stopped |= is_main;
                // The main frame's may belong to the load before, so `settle_navigation` makes sure.
                if !is_main {
                    frame.leaving = None;
                } else if frame.leaving.is_none() {
                    state.load = LoadState::Load;
                }
            }
            "Page.navigatedWithinDocument" => {
                state.arrivals += 1;
                // A script may change the history while a navigation elsewhere is still open.
                if !is_main || state.is_staying {
                    state.frames.get_mut(id)?.leaving = None;
                }
                if is_main {
                    state.url = event.url;
                }
            }
            _ => return None,
        }
        Some(())
    }

    fn on_document(self: &Arc<Self>, session: &Session, Navigated { frame, kind }: Navigated) {
        // The headless shell runs no start-up script in a page without scripts until something is evaluated there.
        session.notify(EvaluateParams::new("0"));
        // A script that used the last document will use this one, whose helper can be installed while it loads.
        if frame.id == self.id && self.state.borrow().frames.main().world.initialized() {
            let tab = self.clone();
            tokio::spawn(async move { World::of(&tab, &tab.id, Deadline::after(ACTION_TIMEOUT)).await.map(drop) });
        }
        self.state.send_modify(|state| {
            state.arrivals += 1;
            let is_main = frame.id == self.id;
            state.frames.renew(&frame.id);
            state.tools.forget((!is_main).then_some(&*frame.id));
            if is_main {
                // A restored page has loaded already, and will not say so again.
                state.load = if kind == "BackForwardCacheRestore" { LoadState::Load } else { LoadState::Commit };
                state.traffic.forget_requests(&frame.loader_id);
            }
            self.note_document(state, frame);
        });
    }

    pub fn note_document(&self, state: &mut TabState, frame: Document) {
        // Another site's frame has storage of its own under this one, which a saved login does not carry.
        let site = |address: &str| {
            let host = url::Url::parse(address).ok()?.host_str()?.to_owned();
            Some(host.rsplit('.').take(2).map(str::to_owned).collect::<Vec<_>>())
        };
        let is_first_party = frame.id == self.id || site(&frame.security_origin) == site(&state.url);
        let is_real = frame.unreachable_url.is_none() && !frame.security_origin.ends_with(".invalid");
        if frame.security_origin.starts_with("http") && is_first_party && is_real {
            self.context.memory.lock().origins.insert(frame.security_origin.clone());
        }
        if frame.id == self.id {
            state.unreachable = frame.unreachable_url.is_some();
            state.url = frame.unreachable_url.unwrap_or(frame.url + &frame.url_fragment);
            state.loader = frame.loader_id;
        } else if let Some(parent) = &frame.parent_id {
            state.frames.child(&frame.id, parent);
        }
        if let Some(known) = state.frames.get_mut(&frame.id) {
            known.origin = frame.security_origin;
        }
    }

    fn reach(&self, load: LoadState) {
        self.state.send_modify(|state| state.load = state.load.max(load));
    }

    fn on_remote_frame(self: &Arc<Self>, attached: Attached) {
        let session = self.session.connection().session(&attached.session_id, Arc::<Self>::downgrade(self));
        // Listed first, so that a route which is added meanwhile reaches it one way or the other.
        self.state.send_modify(|state| {
            state.frames.renew(&attached.target_info.target_id);
            state.frames.remote.insert(attached.target_info.target_id, session.clone());
        });
        self.set_up(&session);
    }

    fn drop_remote_frame(&self, session_id: &str) {
        self.state.send_modify(|state| {
            let gone: Vec<_> = state.frames.remote.extract_if(|_, session| session.id() == session_id).collect();
            for (id, session) in gone {
                session.end(Error::new(ErrorKind::Closed, "the frame was removed"));
                state.frames.renew(&id);
            }
        });
    }
}
