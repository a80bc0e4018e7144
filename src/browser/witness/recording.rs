//! Recording a context: its documents round each step, its requests and its console.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use futures_util::future::{BoxFuture, join_all};
use parking_lot::Mutex;
use serde::Deserialize;

use super::PATIENCE;
use crate::base::Deadline;
use crate::browser::query::Step;
use crate::browser::world::World;
use crate::browser::{EventKind, Headers, Locator, Page, PageEvent, Request, Response};
use crate::journal::{Event, Journal, Recorded, Recording, milliseconds};
use crate::secrets::MASK;

/// What a document needs to be drawn again. Other bodies hold the site's data, and are not kept.
const DRAWN_WITH: [&str; 3] = ["stylesheet", "image", "font"];

/// Parts of the names of headers that carry a login.
const PRIVATE_HEADERS: [&str; 8] = ["auth", "cookie", "token", "key", "secret", "session", "csrf", "xsrf"];

const MOST_OPEN: usize = 10_000;

#[derive(Deserialize)]
struct Document {
    tree: String,
    frames: Vec<u64>,
    url: String,
    width: u32,
    height: u32,
}

/// When the requests that are open began, by their address.
type Starts = Mutex<HashMap<String, VecDeque<f64>>>;

fn now() -> f64 {
    milliseconds(jiff::Timestamp::now())
}

fn tell(journal: &Journal, page: Option<String>, time: f64, what: Recorded, content: Vec<u8>) {
    journal.record(Event::Recording(Box::new(Recording { page, time, what, content })));
}

fn without_logins(mut headers: Headers) -> Headers {
    let is_private = |name: &str| PRIVATE_HEADERS.iter().any(|part| name.contains(part));
    headers.iter_mut().filter(|(name, _)| is_private(name)).for_each(|(_, value)| *value = MASK.into());
    headers
}

fn tell_request(journal: &Journal, starts: &Starts, request: Request, response: Option<Response>) {
    let mut starts = starts.lock();
    let start = starts.get_mut(&request.url).and_then(VecDeque::pop_front).unwrap_or_else(now);
    if starts.get(&request.url).is_some_and(VecDeque::is_empty) {
        starts.remove(&request.url);
    }
    if starts.len() > MOST_OPEN {
        starts.retain(|_, times| times.back().is_some_and(|time| now() - time < 60_000.0));
    }
    let (journal, needs_body) = (journal.clone(), DRAWN_WITH.contains(&&*request.resource_type));
    let what = Recorded::Request {
        method: request.method,
        url: request.url,
        resource_type: request.resource_type,
        request_headers: without_logins(request.headers),
        status: response.as_ref().map(|it| it.status),
        response_headers: without_logins(response.as_ref().map(|it| it.headers.clone()).unwrap_or_default()),
        failure: request.failure,
        milliseconds: now() - start,
    };
    let page = response.as_ref().map(|it| it.page.tab.id.clone());
    match response.filter(|_| needs_body) {
        Some(it) => {
            drop(tokio::spawn(async move { tell(&journal, page, start, what, it.body().await.unwrap_or_default()) }))
        }
        None => tell(&journal, page, start, what, Vec::new()),
    }
}

fn hear(journal: &Journal, starts: &Starts, event: PageEvent) {
    let what = match event {
        PageEvent::Request(Request { url, .. }) | PageEvent::Response(Response { url, .. })
            if url.starts_with("data:") =>
        {
            return;
        }
        PageEvent::Request(request) => return starts.lock().entry(request.url).or_default().push_back(now()),
        PageEvent::Response(response) => {
            return tell_request(journal, starts, response.request.clone(), Some(response));
        }
        PageEvent::RequestFailed(request) => return tell_request(journal, starts, request, None),
        PageEvent::Console(it) => Recorded::Console {
            kind: it.kind,
            text: it.text,
            url: it.url.unwrap_or_default(),
            line: it.line.unwrap_or(1),
        },
        PageEvent::PageError(it) => Recorded::PageError { message: it.message, stack: it.stack },
        _ => return,
    };
    tell(journal, None, now(), what, Vec::new());
}

impl Locator {
    /// Records the page before a step that is about this. The first such step starts the recording.
    pub(crate) async fn record_before(&self, step: u64) {
        let (page, deadline) = (&self.page, Deadline::after(PATIENCE));
        if !std::mem::replace(&mut page.tab.context.memory.lock().is_recorded, true) {
            use EventKind::{Console, PageError, Request, RequestFailed, Response};
            let starts = Arc::new(Starts::default());
            for kind in [Request, Response, RequestFailed, Console, PageError] {
                let (journal, starts) = (page.journal().clone(), starts.clone());
                page.context().scope().on(kind, move |event| hear(&journal, &starts, event)).await.keep();
            }
        }
        page.start_film();
        let looking = async {
            page.develop_film(false, false, deadline).await;
            page.record_document(page.tab.id.clone(), self.query.steps(), (step, false), deadline).await;
        };
        deadline.bound(looking).await;
    }
}

impl Page {
    pub(crate) async fn record_after(&self, step: u64, typed_secret: bool) {
        let deadline = Deadline::after(PATIENCE);
        self.develop_film(typed_secret, true, deadline).await;
        deadline.bound(self.record_document(self.tab.id.clone(), &[], (step, true), deadline)).await;
    }

    /// Records a frame's document, and those inside it.
    fn record_document<'a>(
        &'a self,
        frame: String,
        target: &'a [Step],
        (step, is_after): (u64, bool),
        deadline: Deadline,
    ) -> BoxFuture<'a, Option<()>> {
        Box::pin(async move {
            let world = World::of(&self.tab, &frame, deadline).await.ok()?;
            let Document { mut tree, frames, url, width, height } =
                world.witness("document_tree", target, format!("call@{step}").into(), deadline).await.ok()?;
            let briefly = deadline.at_most(deadline.remaining() / 4);
            let children = join_all(frames.iter().map(|slot| world.child_frame(*slot, briefly))).await;
            let children: Vec<_> =
                frames.iter().zip(children).filter_map(|(slot, id)| Some((slot, id.ok()?))).collect();
            children.iter().for_each(|(slot, id)| tree = tree.replace(&format!("moonhand-frame-{slot}-"), id));
            let what = Recorded::Document { step, is_after, frame, url, width, height };
            tell(self.journal(), Some(self.tab.id.clone()), now(), what, tree.into());
            join_all(children.into_iter().map(|(_, id)| self.record_document(id, &[], (step, is_after), briefly)))
                .await;
            Some(())
        })
    }
}
