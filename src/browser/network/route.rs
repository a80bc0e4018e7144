//! A request that waits for a script's word.

use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::Value;

use super::message::{check_headers, in_lower_case};
use super::{Headers, Paused, Request};
use crate::base::{Error, Result, address};

/// How a request fails.
#[derive(Debug, Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs)]
pub enum AbortReason {
    #[default]
    Failed,
    Aborted,
    TimedOut,
    AccessDenied,
    ConnectionRefused,
    ConnectionReset,
    NameNotResolved,
    InternetDisconnected,
    BlockedByClient,
}

/// A response that no server gave. It has one of `body`, `json` and `path` at the most.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct Fulfillment {
    /// 200 unless given.
    pub status: Option<u16>,
    #[allow(missing_docs)]
    pub headers: Headers,
    /// Follows from `json` or `path` unless given.
    pub content_type: Option<String>,
    #[allow(missing_docs)]
    pub body: Option<Vec<u8>>,
    /// A body, as data.
    pub json: Option<Value>,
    /// A file that is the body.
    pub path: Option<PathBuf>,
}

/// What to change in a request on its way.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
#[allow(missing_docs)]
pub struct ContinueOptions {
    /// The page is not told.
    pub url: Option<String>,
    pub method: Option<String>,
    /// These are added to the request's own, or take their place.
    pub headers: Headers,
    pub post_data: Option<String>,
}

type Handler = Arc<dyn Fn(Route) + Send + Sync>;

/// A request that waits. Dropped undecided, it goes to the next handler, and after the last to the network.
#[derive(Clone)]
pub struct Route(Arc<Turn>);

struct Turn {
    request: Request,
    permit: crate::base::Permit,
    /// The request and the handlers after this one, last first, until it is decided.
    waiting: Mutex<Option<(Paused, Vec<Handler>)>>,
}

impl Paused {
    /// Gives the request to the last of `handlers`, or with none sends it on.
    pub(super) fn offer(self, mut handlers: Vec<Handler>) {
        match handlers.pop() {
            Some(handler) => handler(Route(Arc::new(Turn {
                request: self.request.clone(),
                permit: self.permit().clone(),
                waiting: Mutex::new(Some((self, handlers))),
            }))),
            None => self.proceed(ContinueOptions::default()),
        }
    }
}

impl Route {
    /// What the page asked for.
    pub fn request(&self) -> &Request {
        &self.0.request
    }

    /// Makes it fail.
    pub fn abort(&self, reason: AbortReason) -> Result<()> {
        self.decide().map(|paused| paused.fail(reason))
    }

    /// Answers it.
    pub fn fulfill(&self, Fulfillment { status, headers, content_type, body, json, path }: Fulfillment) -> Result<()> {
        let (body, usual_type) = match (body, json, path) {
            (body, None, None) => (body.unwrap_or_default(), None),
            (None, Some(json), None) => (json.to_string().into(), Some("application/json")),
            (None, None, Some(path)) => (
                std::fs::read(self.0.permit.load(&path)?).map_err(|cause| Error::file("read", &path, cause))?,
                mime_guess::from_path(&path).first_raw(),
            ),
            _ => return Err(Error::usage("a response has one of body, json and path")),
        };
        let status = status.unwrap_or(200);
        if !(200..600).contains(&status) {
            return Err(Error::usage(format!("a response's status goes from 200 to 599, not {status}")));
        }
        let mut headers = in_lower_case(headers);
        let given_type = content_type.or_else(|| headers.remove("content-type"));
        let is_page = self.0.request.resource_type == "document";
        let content_type =
            given_type.or(usual_type.or(is_page.then_some("text/html; charset=utf-8")).map(str::to_owned));
        headers.extend(content_type.map(|it| ("content-type".to_owned(), it)));
        check_headers(&headers)?;
        self.decide().map(|paused| paused.answer(status, headers, &body))
    }

    /// Sends it to the network, past any other handler.
    pub fn proceed(&self, mut changes: ContinueOptions) -> Result<()> {
        check_headers(&changes.headers)?;
        let own = address::resolve(None, &self.0.request.url)?;
        let url = changes.url.as_deref().map_or(Ok(own.clone()), |url| address::resolve(Some(&own), url))?;
        changes.url.iter().try_for_each(|_| self.0.permit.open(&url))?;
        changes.url = changes.url.map(|_| url.to_string());
        if let Some(method) = changes.method.as_ref().filter(|it| it.parse::<hyper::Method>().is_err()) {
            return Err(Error::usage(format!("{method:?} is not an HTTP method")));
        }
        if let Some((paused, _)) = &*self.0.waiting.lock() {
            let sent = changes.headers.values().chain(&changes.post_data).chain(&changes.url);
            sent.into_iter().try_for_each(|text| paused.secrets().authorize_destination(text, url.as_str()))?;
        }
        self.decide().map(|paused| paused.proceed(changes))
    }

    /// Passes it to the next handler, unless it has been decided.
    pub fn fallback(&self) {
        self.0.pass_on();
    }

    fn decide(&self) -> Result<Paused> {
        self.0.waiting.lock().take().map(|(paused, _)| paused).ok_or_else(|| {
            Error::usage("the request has been decided already").with_hint("decide it once, before its handler returns")
        })
    }
}

impl Turn {
    fn pass_on(&self) {
        let waiting = self.waiting.lock().take();
        waiting.into_iter().for_each(|(paused, handlers)| paused.offer(handlers));
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        self.pass_on();
    }
}
