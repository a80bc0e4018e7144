//! What a tab requests. Watching costs an event or five for every resource, so it is on only while somebody
//! listens, and from a call that needs it until the page next leaves by itself.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use chromiumoxide::cdp::browser_protocol::network::{DisableParams, EnableParams};
use serde::Deserialize;

use super::message::Head;
use super::{Request, Response};
use crate::browser::Page;
use crate::browser::frames::Frames;
use crate::browser::hooks::{EventKind, PageEvent};
use crate::browser::tab::Tab;
use crate::cdp::{Event, Session};

/// A redirect by script brings a new document, and few pages chain more than this.
const RESPONSES_KEPT: usize = 4;

#[derive(Default)]
pub struct Traffic {
    watching: bool,
    /// How many calls need it now.
    users: usize,
    /// Whether a listener or a route does.
    kept_on: bool,
    /// How many requests scripts have made, and those that are still open.
    pub started: u64,
    open: HashMap<String, Open>,
    /// Every request that has not ended.
    loading: HashMap<String, Request>,
    documents: VecDeque<(String, Request, Head)>,
}

struct Open {
    place: u64,
    start: Instant,
    /// When the last part of its answer came.
    heard: Option<Instant>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct RequestEvent {
    request_id: String,
    #[serde(rename = "type", default)]
    kind: String,
    frame_id: Option<String>,
    #[serde(default)]
    loader_id: String,
    request: Option<Request>,
    #[serde(alias = "redirectResponse")]
    response: Option<Head>,
    error_text: Option<String>,
}

impl Traffic {
    pub fn extend_to(&self, session: &Session) {
        if self.watching {
            session.notify(EnableParams::default());
        }
    }

    pub fn keep_on(&mut self, kept_on: bool) {
        self.kept_on = kept_on;
        self.watching |= kept_on;
    }

    pub(in crate::browser) fn stop_unless_needed(&mut self, main: &Session, frames: &Frames) {
        if self.watching && self.users == 0 && !self.kept_on {
            *self = Self::default();
            frames.remote.values().chain([main]).for_each(|session| session.notify(DisableParams {}));
        }
    }

    /// The document that `loader` brought has replaced the one whose requests these were.
    pub fn forget_requests(&mut self, loader: &str) {
        self.open.clear();
        self.loading.retain(|id, _| id == loader);
    }

    pub(super) fn is_loading(&self, id: &str) -> bool {
        self.loading.contains_key(id)
    }

    /// Whether a request that a script made after the first `since` is still open.
    pub fn has_open_after(&self, since: u64) -> bool {
        self.awaits_after(since, Duration::MAX)
    }

    /// The same, leaving out those whose answer has begun and then been silent for so long.
    pub fn awaits_after(&self, since: u64, silence: Duration) -> bool {
        self.open.values().any(|it| it.place > since && it.heard.is_none_or(|heard| heard.elapsed() < silence))
    }

    /// How long the newest of the open requests has been open.
    pub fn age_of_youngest(&self) -> Option<Duration> {
        self.open.values().map(|it| it.start.elapsed()).min()
    }

    /// Gives the request as it was known until now.
    fn advance(&mut self, step: &str, event: &RequestEvent, main_frame: &str) -> Option<Request> {
        let RequestEvent { request_id: id, kind, frame_id, request, response, .. } = event;
        if let Some(open) = self.open.get_mut(id).filter(|_| matches!(step, "responseReceived" | "dataReceived")) {
            open.heard = Some(Instant::now());
        }
        match step {
            "dataReceived" => None,
            "requestWillBeSent" => {
                // A worker's script has no loader, and ends in the worker's session.
                if matches!(&**kind, "Fetch" | "XHR" | "Script" | "Document") && !event.loader_id.is_empty() {
                    self.started += 1;
                    self.open.entry(id.clone()).or_insert(Open {
                        place: self.started,
                        start: Instant::now(),
                        heard: None,
                    });
                }
                self.loading.insert(id.clone(), request.clone()?)
            }
            "responseReceived" => {
                let (request, head) = (self.loading.get(id).cloned(), response.as_ref()?);
                if kind == "Document" && frame_id.as_deref() == Some(main_frame) {
                    self.documents.truncate(RESPONSES_KEPT - 1);
                    self.documents.push_front((id.clone(), request.clone().unwrap_or_default(), head.clone()));
                // A stream never ends, and a frame's document may end in another session.
                } else if kind == "Document" || head.headers.values().any(|it| it.contains("event-stream")) {
                    self.open.remove(id);
                }
                request
            }
            _ => {
                self.open.remove(id);
                self.loading.remove(id)
            }
        }
    }
}

impl Tab {
    pub fn on_traffic(self: &Arc<Self>, session: &Session, event: &Event<'_>) -> Option<()> {
        let step = event.method.strip_prefix("Network.")?;
        let wanted = matches!(
            step,
            "requestWillBeSent" | "responseReceived" | "dataReceived" | "loadingFinished" | "loadingFailed"
        );
        let mut event: RequestEvent = wanted.then(|| event.params())??;
        event.request = event.request.map(|request| request.of_type(&event.kind));
        let mut known = None;
        self.state.send_modify(|state| known = state.traffic.advance(step, &event, &self.id));
        let RequestEvent { request_id, request, response, error_text, .. } = event;
        match (known, response) {
            (Some(known), Some(head)) => self.emit(EventKind::Response, || {
                Some(PageEvent::Response(Response::new(self.page()?, session, request_id, known, head)))
            }),
            (Some(known), None) if error_text.is_some() => self.emit(EventKind::RequestFailed, || {
                Some(PageEvent::RequestFailed(Request { failure: error_text, ..known }))
            }),
            _ => {}
        }
        self.emit(EventKind::Request, || request.map(PageEvent::Request));
        Some(())
    }
}

/// Keeps a tab's requests watched for as long as it lives.
pub struct Watching<'a> {
    page: &'a Page,
    /// Whether they were not watched until now.
    pub is_new: bool,
}

impl Drop for Watching<'_> {
    fn drop(&mut self) {
        self.page.tab.state.send_modify(|state| state.traffic.users -= 1);
    }
}

impl Page {
    pub(in crate::browser) fn watch_requests(&self) -> Watching<'_> {
        let is_new = !self.tab.state.borrow().traffic.watching;
        self.tab.state.send_modify(|state| {
            state.traffic.users += 1;
            if !std::mem::replace(&mut state.traffic.watching, true) {
                state.frames.remote.values().chain([&self.tab.session]).for_each(|it| state.traffic.extend_to(it));
            }
        });
        Watching { page: self, is_new }
    }

    /// The response that brought the current document, if it was seen.
    pub(in crate::browser) fn document_response(&self) -> Option<Response> {
        let state = self.tab.state.borrow();
        let (id, request, head) = state.traffic.documents.iter().find(|(id, ..)| *id == state.loader)?.clone();
        Some(Response::new(self.clone(), &self.tab.session, id, request, head))
    }
}
