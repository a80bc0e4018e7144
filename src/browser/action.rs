//! What every action shares: taking turns, answering dialogs, and waiting for what the action set off.

use std::time::{Duration, Instant};

use futures_util::future::join_all;
use serde::Deserialize;
use serde_json::Value;

use super::world::World;
use super::{ACTION_TIMEOUT, Dialog, Download, NAVIGATION_TIMEOUT, Page, REPLY_GRACE};
use crate::base::{Deadline, Error, ErrorKind, Millis, Result};

/// The longest wait for a child frame's navigation, or for requests, that an action started.
const LONGEST_AFTERMATH: Duration = Duration::from_secs(5);

/// How many requests in a row, each made in answer to the one before, are waited for.
const LONGEST_CHAIN: usize = 3;

/// How long a call waits.
#[derive(Debug, Clone, Copy, Default, Deserialize)]
#[serde(default)]
pub struct WaitOptions {
    /// 15 seconds unless given.
    pub timeout: Option<Millis>,
}

impl WaitOptions {
    pub(super) fn deadline(&self) -> Deadline {
        Deadline::of(self.timeout, ACTION_TIMEOUT)
    }
}

/// What to do with a `confirm` or `prompt`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs)]
pub enum DialogAnswer {
    Accept,
    Dismiss,
}

/// The options of every action.
#[derive(Debug, Clone, Copy, Default, Deserialize)]
#[serde(default)]
pub struct ActionOptions {
    /// 15 seconds unless given.
    pub timeout: Option<Millis>,
    /// Without it, a `confirm` or `prompt` is dismissed and the action fails.
    pub dialog: Option<DialogAnswer>,
}

/// What a page did in answer to a verb.
#[derive(Default)]
pub(crate) struct Aftermath {
    pub dialogs: Vec<Dialog>,
    pub popup: Option<Page>,
    pub download: Option<Download>,
}

/// An action that is under way: the answer that it was given, and the dialogs that have opened since it began.
pub(super) struct Listener {
    id: u64,
    pub answer: Option<DialogAnswer>,
    pub opened: Vec<Dialog>,
}

/// Collects the dialogs that open while it lives. The newest one's answer holds.
pub(super) struct Listening<'a> {
    page: &'a Page,
    id: u64,
    /// How many navigations had been asked for when it started, and the document then.
    departures: u64,
    document: String,
}

impl<'a> Listening<'a> {
    pub fn start(page: &'a Page, answer: Option<DialogAnswer>) -> Self {
        let mut id = 0;
        page.tab.state.send_modify(|state| {
            id = state.actions.last().map_or(0, |newest| newest.id + 1);
            state.actions.push(Listener { id, answer, opened: Vec::new() });
            state.late_answer = None;
            state.last_action = Some(Instant::now());
        });
        let state = page.tab.state.borrow();
        Self { page, id, departures: state.departures, document: state.loader.clone() }
    }

    /// The dialogs so far. One that had to be dismissed unasked means that the action did not happen.
    fn dialogs(&self) -> Result<Vec<Dialog>> {
        let own = self.page.tab.state.borrow().actions.iter().find(|it| it.id == self.id).map(|it| it.opened.clone());
        let opened = own.unwrap_or_default();
        match opened.iter().find(|dialog| !dialog.is_chosen && !dialog.accepted) {
            Some(Dialog { kind, message, .. }) => Err(Error::new(
                ErrorKind::Dialog,
                format!("the page opened a {kind} dialog, which was dismissed"),
            )
            .with_note(format!("it said: {}", self.page.tab.quote(message)))
            .with_hint(
                "pass { dialog = \"accept\" } or { dialog = \"dismiss\" }, or answer it in page:on(\"dialog\", ...)",
            )),
            None => Ok(opened),
        }
    }
}

impl Drop for Listening<'_> {
    fn drop(&mut self) {
        self.page.tab.state.send_modify(|state| {
            let own = state.actions.extract_if(.., |action| action.id == self.id).next();
            // A page may ask only once a request of its own has been answered.
            let unused = own.and_then(|own| own.answer.filter(|_| own.opened.is_empty()));
            state.late_answer = unused.map(|answer| (answer, Deadline::after(LONGEST_AFTERMATH)));
        });
    }
}

impl Page {
    /// Runs one action, then waits for any navigation that it started.
    pub(super) async fn act<T, F>(&self, options: ActionOptions, action: impl FnOnce(Deadline) -> F) -> Result<T>
    where
        F: Future<Output = Result<T>>,
    {
        let _turn = self.take_turn(options.timeout).await?;
        let listening = Listening::start(self, options.dialog);
        let outcome = action(Deadline::of(options.timeout, ACTION_TIMEOUT)).await;
        self.after_action(outcome, &listening, options).await
    }

    pub(super) async fn take_turn(&self, timeout: Option<Millis>) -> Result<Option<tokio::sync::MutexGuard<'_, ()>>> {
        // The action that a locator handler has interrupted still has the turn, and lends it.
        if self.is_inside_locator_handler() {
            return Ok(None);
        }
        let waiting = Deadline::of(timeout, NAVIGATION_TIMEOUT);
        waiting.bound(self.tab.turn.lock()).await.map(Some).ok_or_else(|| {
            Error::new(ErrorKind::Timeout, format!("another action on the page had not ended after {waiting}"))
                .with_hint("a handler cannot act on the page while the action that set it off waits for it")
        })
    }

    /// Waits for what an action has set off since `listening` began, and fails if that went wrong.
    pub(super) async fn after_action<T>(
        &self,
        outcome: Result<T>,
        listening: &Listening<'_>,
        options: ActionOptions,
    ) -> Result<T> {
        let (departures, document) = (listening.departures, listening.document.clone());
        // A dismissed dialog explains a failure better than the failure does.
        listening.dialogs()?;
        let value = outcome?;
        let deadline = Deadline::of(options.timeout, NAVIGATION_TIMEOUT).at_least(REPLY_GRACE);
        let settled = async {
            self.settle_navigation(deadline).await?;
            let is_staying =
                |state: &super::tab::TabState| state.frames.children().all(|(_, it)| it.leaving <= Some(departures));
            self.tab.wait_until(deadline.at_most(LONGEST_AFTERMATH), is_staying).await
        };
        self.unless_closed_by_action(settled.await.map(drop))?;
        listening.dialogs()?;
        if self.tab.state.borrow().loader != document {
            self.check_not_blocked()?;
        }
        let state = self.tab.state.borrow();
        if state.unreachable && state.loader != document {
            let summary = format!("the action led to {}, which failed to load", self.tab.quote(&state.url));
            return Err(Error::new(ErrorKind::Navigation, summary));
        }
        Ok(value)
    }

    /// A tab that closes in answer to an action has taken it.
    pub(super) fn unless_closed_by_action(&self, outcome: Result<()>) -> Result<()> {
        match outcome {
            Err(error)
                if error.kind() == ErrorKind::Closed
                    && !error.is_browser_lost()
                    && !self.tab.state.borrow().crashed =>
            {
                Ok(())
            }
            other => other,
        }
    }

    /// Waits for two nested timers, which is how long most pages take to act on what they have just learnt.
    pub(super) async fn let_timers_run(&self, deadline: Deadline) {
        let wait = |frame: String| async move {
            World::of(&self.tab, &frame, deadline).await?.call::<()>("timers", &Value::Null, deadline).await
        };
        join_all(self.frames_in_use().into_iter().map(wait)).await;
    }

    /// The main frame, and the one that the last input was for.
    pub(super) fn frames_in_use(&self) -> Vec<String> {
        let mut frames = vec![self.tab.id.clone(), self.tab.state.borrow().last_frame_used.clone()];
        frames.dedup();
        frames
    }

    /// Runs actions, then also waits for the timers and the requests that they set off, so that a
    /// step which knows nothing of the page does not meet it half changed.
    pub(crate) async fn act_and_settle<T>(
        &self,
        answer: Option<DialogAnswer>,
        actions: impl Future<Output = Result<T>>,
    ) -> Result<(T, Aftermath)> {
        let (_watching, mut popups) = (self.watch_requests(), self.watch_popup().await);
        let mut downloads = self.watch_own_downloads().await?;
        let listening = Listening::start(self, answer);
        let since = self.tab.state.borrow().traffic.started;
        let value = actions.await?;
        let settled = async {
            let deadline = Deadline::after(LONGEST_AFTERMATH);
            for _ in 0..=LONGEST_CHAIN {
                self.let_timers_run(deadline).await;
                self.settle_navigation(Deadline::after(NAVIGATION_TIMEOUT)).await?;
                let is_busy = |state: &super::tab::TabState| state.traffic.has_open_after(since);
                if !is_busy(&self.tab.state.borrow()) || !self.tab.wait_until(deadline, |state| !is_busy(state)).await?
                {
                    break;
                }
            }
            Ok(())
        };
        self.unless_closed_by_action(settled.await)?;
        let popup = popups.opened();
        if let Some(popup) = &popup {
            popup.await_first_document(Deadline::after(NAVIGATION_TIMEOUT)).await;
        }
        let dialogs = listening.dialogs()?;
        let download = match &mut downloads {
            Some(downloads) => downloads.wait_if_any().await?,
            None => None,
        };
        // A tab that was opened only to download has been closed.
        let popup = popup.filter(|popup| download.is_none() || !popup.tab.state.borrow().loader.is_empty());
        Ok((value, Aftermath { dialogs, popup, download }))
    }
}
