//! Following what a person does in a context's tabs.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use chromiumoxide::cdp::js_protocol::runtime::AddBindingParams;
use serde::Deserialize;
use serde_json::Value;
use tokio::sync::mpsc;

use crate::base::Deadline;
use crate::browser::hooks::{EventKind, PageEvent, Subscription};
use crate::browser::query::Step;
use crate::browser::tab::Tab;
use crate::browser::world::{self, World};
use crate::browser::{Context, Download, Page, Point, Query, REPLY_GRACE, Reply};
use crate::cdp::parse_json;

/// How soon a new document is listened to. No person is quicker.
const NEW_DOCUMENT_POLL: Duration = Duration::from_millis(20);

/// What a person did to an element.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(tag = "do", rename_all = "lowercase")]
#[allow(missing_docs)]
pub enum Gesture {
    /// With `focuses`, the element is one that is typed into. With a `position`, it puts an editor's caret there.
    Click {
        button: String,
        modifiers: Vec<String>,
        focuses: bool,
        position: Option<Point>,
    },
    /// It follows the two clicks that it is made of.
    Dblclick {
        position: Option<Point>,
    },
    Check {
        checked: bool,
    },
    /// With `may_edit`, a `Fill` that follows at once is all that the key did.
    Press {
        key: String,
        may_edit: bool,
    },
    /// The field's whole text, after each change.
    Fill {
        text: String,
        is_secret: bool,
    },
    /// Text at a rich-text editor's caret, and all that the editor then `holds`, once that is known.
    Type {
        text: String,
        holds: Option<String>,
    },
    Select {
        labels: Vec<String>,
    },
    /// A page learns the names of files, and not where they are.
    Upload {
        names: Vec<String>,
    },
}

/// One thing that a person did in a tab, or that it led to.
#[allow(missing_docs)]
pub enum Recorded {
    Gesture(Query, Gesture),
    /// By the address bar or the history.
    Navigation(String),
    Reload,
    Popup(Page),
    Download(Download),
    /// The question, and the answer.
    Dialog(String, Reply),
}

/// What a tab's events tell a recorder.
pub(in crate::browser) enum Signal {
    Payload(String),
    Seen(Recorded),
}

#[derive(Deserialize)]
struct Payload {
    frame: String,
    steps: Vec<Step>,
    action: Gesture,
}

/// Follows a context until it is dropped.
pub struct Recorder {
    context: Context,
    signals: mpsc::UnboundedReceiver<(Arc<Tab>, Signal)>,
    /// Each frame's document that is listened to, and the way into it.
    frames: HashMap<String, (World, Query)>,
    _downloads: Subscription,
}

impl Tab {
    /// Tells the context's recorder, if it has one.
    pub fn signal(self: &Arc<Self>, make: impl FnOnce() -> Option<Signal>) {
        let recorder = self.context.memory.lock().recorder.clone().filter(|_| !self.role.is_scratch());
        if let Some((recorder, signal)) = recorder.and_then(|recorder| Some((recorder, make()?))) {
            let _ = recorder.send((self.clone(), signal));
        }
    }
}

impl Context {
    /// Starts following what a person does.
    pub async fn record(&self) -> Recorder {
        let (sender, signals) = mpsc::unbounded_channel();
        self.shared.memory.lock().recorder = Some(sender);
        let context = Arc::downgrade(&self.shared);
        let keep = move |event| {
            if let (PageEvent::Download(download), Some(context)) = (event, context.upgrade()) {
                context
                    .tabs()
                    .first()
                    .into_iter()
                    .for_each(|tab| tab.signal(|| Some(Signal::Seen(Recorded::Download(download.clone())))));
            }
        };
        let _downloads = self.scope().on(EventKind::Download, keep).await;
        let mut recorder = Recorder { context: self.clone(), signals, frames: HashMap::new(), _downloads };
        recorder.listen_to_new_documents().await;
        recorder
    }
}

impl Recorder {
    /// Waits for the next thing, and gives it with its tab. Nothing is lost if the wait is given up.
    pub async fn next(&mut self) -> (Page, Recorded) {
        loop {
            if let Some(next) = self.take() {
                return next;
            }
            self.listen_to_new_documents().await;
            tokio::time::sleep(NEW_DOCUMENT_POLL).await;
        }
    }

    /// The next thing, if it has happened.
    pub fn take(&mut self) -> Option<(Page, Recorded)> {
        std::iter::from_fn(|| self.signals.try_recv().ok()).find_map(|(tab, signal)| {
            let recorded = match signal {
                Signal::Seen(recorded) => recorded,
                Signal::Payload(json) => {
                    let Payload { frame, steps, action } = parse_json(&json).ok()?;
                    Recorded::Gesture(self.frames.get(&frame)?.1.followed_by(steps), action)
                }
            };
            Some((tab.page()?, recorded))
        })
    }

    async fn listen_to_new_documents(&mut self) {
        for page in self.context.pages() {
            for world in page.worlds().await {
                let is_known = self.frames.get(&world.frame).is_some_and(|(known, _)| known.is_current());
                if !is_known && let Some(way) = listen(&page, &world).await {
                    self.frames.insert(world.frame.clone(), (world, way));
                }
            }
        }
    }
}

async fn listen(page: &Page, world: &World) -> Option<Query> {
    let way = page.way_into(world.frame.clone()).await.ok()?;
    let execution_context_name = Some(world::NAME.into());
    world.session.notify(AddBindingParams { execution_context_name, ..AddBindingParams::new("moonhandRecorded") });
    let (frame, deadline) = (Value::from(world.frame.clone()), Deadline::after(REPLY_GRACE));
    world.search::<()>("record", &[], &frame, Duration::ZERO, deadline).await.ok().map(|()| way)
}

impl Drop for Recorder {
    fn drop(&mut self) {
        self.context.shared.memory.lock().recorder = None;
        self.frames.values().for_each(|(world, _)| world.notify("stop_recording"));
    }
}
