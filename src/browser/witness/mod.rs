//! What the journal is told of a page: pictures in which secrets are covered, a failure's evidence, and recordings.

mod film;
mod picture;
mod recording;

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use serde_json::{Value, json};

pub(super) use self::film::Film;
pub(crate) use self::picture::Place;
use super::hooks::show_value;
use super::{ImageType, Page, SnapshotOptions};
use crate::base::{Deadline, Error, ErrorKind, Millis, Result};
use crate::cdp::{Event, Listener, Session};
use crate::journal::{self, Case, Journal, Occasion, Sight};

/// How long a page gets to show itself. One that is stuck must not hold the run up for long.
const PATIENCE: Duration = Duration::from_secs(3);

const MOST_ERRORS: usize = 50;
const OUTLINE_TOKENS: usize = 50_000;

#[derive(Default)]
struct ConsoleErrors(Mutex<Vec<String>>);

impl Listener for ConsoleErrors {
    fn on_event(self: Arc<Self>, _: &Session, event: &Event<'_>) {
        let told: Value = event.params().unwrap_or_default();
        let (details, entry) = (&told["exceptionDetails"], &told["entry"]);
        self.0.lock().extend(match event.method {
            "Runtime.exceptionThrown" => {
                details.get("exception").map(show_value).or(details["text"].as_str().map(Into::into))
            }
            "Runtime.consoleAPICalled" if told["type"] == "error" || told["type"] == "assert" => {
                told["args"].as_array().map(|all| all.iter().map(show_value).collect::<Vec<_>>().join(" "))
            }
            "Log.entryAdded" if entry["level"] == "error" => {
                Some(["text", "url"].map(|part| entry[part].as_str().unwrap_or_default()).join(" "))
            }
            _ => None,
        });
    }
}

impl Page {
    pub(super) fn journal(&self) -> &Journal {
        &self.tab.context.environment.journal
    }

    /// Tells the journal what the page shows. After a step that is a picture alone.
    pub(crate) async fn bear_witness(&self, occasion: Occasion, case: Option<Arc<Case>>) {
        let (deadline, is_failure) = (Deadline::after(PATIENCE), occasion == Occasion::Failure);
        if is_failure {
            // Or the browser would hold every call back.
            self.stop_leaving();
        }
        let format = if matches!(occasion, Occasion::Step(_)) { ImageType::Jpeg } else { ImageType::Png };
        let has_secrets = !self.secrets().is_empty();
        let is_secret = |text: &str| self.secrets().contains_secret(text);
        let picture = self.covered_picture(format, has_secrets.then_some(&is_secret), deadline);
        let outline = async {
            let options =
                SnapshotOptions { timeout: Some(Millis(PATIENCE)), scope: None, max_tokens: Some(OUTLINE_TOKENS) };
            if is_failure { self.snapshot(options).await.ok() } else { None }
        };
        let console = async { if is_failure { self.console_errors(deadline).await.ok() } else { None } };
        let (picture, outline, console) = tokio::join!(deadline.bound(picture), deadline.bound(outline), console);
        if !matches!(occasion, Occasion::Step(_)) {
            self.end_film(deadline).await;
        }
        let url = self.tab.state.borrow().url.clone();
        let (picture, outline) = (picture.and_then(Result::ok), outline.flatten());
        let sight = Sight { occasion, case, url, picture, outline, console: console.unwrap_or_default() };
        self.journal().record(journal::Event::Sight(Box::new(sight)));
    }

    /// The browser keeps a document's messages, and tells them to each session that starts to listen. So nothing
    /// listens during a run, which would cost time and which a page can notice.
    async fn console_errors(&self, deadline: Deadline) -> Result<Vec<String>> {
        let (id, errors) =
            (self.browser.0.attach_apart(&self.tab.id, deadline).await?, Arc::new(ConsoleErrors::default()));
        let session = self.tab.session.connection().session(&id, Arc::<ConsoleErrors>::downgrade(&errors));
        let calls = ["Runtime.enable", "Log.enable"].map(|method| session.send_raw(method, &json!({})));
        crate::cdp::Call::settle_all(calls.into(), deadline).await;
        session.end(Error::new(ErrorKind::Closed, "the console has been read"));
        drop(self.browser.0.send_detach(&id));
        let errors = errors.0.lock();
        Ok(errors[errors.len().saturating_sub(MOST_ERRORS)..].to_vec())
    }
}
