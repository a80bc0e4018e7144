//! Dialogs. Whoever opened one is stuck until it closes, so every one gets an answer.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};
use std::time::Duration;

use chromiumoxide::cdp::browser_protocol::page::HandleJavaScriptDialogParams;
use serde::{Deserialize, Serialize};

use super::{EventKind, PageEvent};
use crate::base::{Deadline, Error, ErrorKind, Result};
use crate::browser::explore::Signal;
use crate::browser::tab::{Tab, TabState};
use crate::browser::{ACTION_TIMEOUT, DialogAnswer, Page, Recorded, WaitOptions};
use crate::cdp::{Call, CallError, Event, Session};
use crate::journal::Level;

/// How long another tool on the same browser gets to answer a question that none of our actions led to.
const GUEST_PATIENCE: Duration = Duration::from_secs(1);

const LOCKED_AFTER: Duration = Duration::from_secs(8);

/// A dialog that a page opened, and how it ended.
#[derive(Debug, Clone, Serialize)]
pub struct Dialog {
    /// `alert`, `confirm`, `prompt` or `beforeunload`.
    #[serde(rename = "type")]
    pub kind: String,
    /// What it said.
    pub message: String,
    /// Whether it was accepted.
    pub accepted: bool,
    /// Whether somebody chose the answer.
    #[serde(skip)]
    pub(in crate::browser) is_chosen: bool,
}

/// A dialog that waits for its answer. Dropped without one, it gets the usual one.
#[derive(Clone)]
pub struct OpenDialog(Arc<Prompt>);

pub(in crate::browser) struct Prompt {
    tab: Weak<Tab>,
    session: Session,
    text: Opening,
    is_closed: AtomicBool,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Opening {
    #[serde(rename = "type")]
    kind: String,
    message: String,
    default_prompt: String,
}

/// What to say to a `confirm` or a `prompt`.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(untagged, expecting = "expected true for OK, false for Cancel, or a prompt's text")]
pub enum Reply {
    /// OK, or Cancel.
    Button(bool),
    /// OK, with this in the field.
    Text(String),
}

impl Page {
    /// Gives `replies`, in order, to the questions that come during `cause` or after it, and waits for them all.
    pub async fn expect_dialogs(
        &self,
        replies: &[Reply],
        cause: impl Future<Output = Result<()>>,
        options: WaitOptions,
    ) -> Result<Vec<String>> {
        let (mut watch, mut messages) = (self.watch(EventKind::Dialog).await, Vec::new());
        let (mut cause, mut deadline) = (std::pin::pin!(cause), None);
        while deadline.is_none() || messages.len() < replies.len() {
            let missing = format!("only {} of {} dialogs opened", messages.len(), replies.len());
            tokio::select! {
                done = &mut cause, if deadline.is_none() => {
                    deadline = Some(done.map(|()| Deadline::of(options.timeout, ACTION_TIMEOUT))?);
                }
                event = watch.next(deadline.unwrap_or(Deadline::after(Duration::MAX)), &missing) => {
                    let (PageEvent::Dialog(dialog), Some(reply)) = (event?, replies.get(messages.len())) else { continue };
                    match reply {
                        _ if !dialog.0.is_question() => continue,
                        Reply::Button(true) => dialog.accept(None),
                        Reply::Button(false) => dialog.dismiss(),
                        Reply::Text(text) => dialog.accept(Some(text)),
                    }?;
                    messages.push(dialog.message().to_owned());
                }
            }
        }
        Ok(messages)
    }
}

impl OpenDialog {
    /// `alert`, `confirm`, `prompt` or `beforeunload`.
    pub fn kind(&self) -> &str {
        &self.0.text.kind
    }

    /// What it says.
    pub fn message(&self) -> &str {
        &self.0.text.message
    }

    /// What a prompt's field holds.
    pub fn default_value(&self) -> &str {
        &self.0.text.default_prompt
    }

    /// Presses OK, with this text in a prompt's field.
    pub fn accept(&self, text: Option<&str>) -> Result<()> {
        if let Some((text, tab)) = text.zip(self.0.tab.upgrade()) {
            let address = tab.state.borrow().dialog_address.clone();
            tab.context.environment.journal.secrets().authorize_destination(text, &address)?;
        }
        self.choose(DialogAnswer::Accept, text)
    }

    /// Presses Cancel.
    pub fn dismiss(&self) -> Result<()> {
        self.choose(DialogAnswer::Dismiss, None)
    }

    /// Gives it the usual answer, unless it has had one.
    pub fn finish(&self) {
        self.0.answer(None, None);
    }

    fn choose(&self, answer: DialogAnswer, text: Option<&str>) -> Result<()> {
        self.0.answer(Some(answer), text).ok_or_else(|| {
            Error::usage("the dialog has been answered already").with_hint("answer it once, before its handler returns")
        })
    }
}

impl Prompt {
    fn is_question(&self) -> bool {
        matches!(&*self.text.kind, "confirm" | "prompt")
    }

    /// Gives nothing if it comes too late.
    fn answer(&self, chosen: Option<DialogAnswer>, text: Option<&str>) -> Option<()> {
        let tab = self.tab.upgrade().filter(|_| !self.is_closed.swap(true, Ordering::Relaxed))?;
        let Opening { kind, message, default_prompt } = &self.text;
        let accepted = chosen.map_or(matches!(&**kind, "alert" | "beforeunload"), |it| it == DialogAnswer::Accept);
        let (level, outcome) = if accepted { (Level::Info, "accepted") } else { (Level::Warn, "dismissed") };
        let level = if chosen.is_some() { Level::Debug } else { level };
        tab.context.environment.journal.log(level, format!("{outcome} the page's {kind} dialog: {message:?}"));
        tab.state.send_modify(|state| {
            state.stays += u64::from(kind == "beforeunload" && !accepted);
            for action in &mut state.actions {
                action.opened.push(Dialog {
                    kind: kind.clone(),
                    message: message.clone(),
                    accepted,
                    is_chosen: chosen.is_some(),
                });
            }
        });
        let prompt_text = Some(text.unwrap_or(default_prompt).to_owned());
        let answering = self.session.send(HandleJavaScriptDialogParams { accept: accepted, prompt_text });
        if let Ok(executor) = tokio::runtime::Handle::try_current() {
            executor.spawn(async move { tab.end_if_locked(answering).await });
        }
        Some(())
    }
}

impl Drop for Prompt {
    fn drop(&mut self) {
        self.answer(None, None);
    }
}

impl Tab {
    pub fn on_dialog(self: &Arc<Self>, session: &Session, event: &Event<'_>) -> Option<()> {
        #[derive(Deserialize)]
        struct Source {
            url: String,
        }
        let (tab, session) = (Arc::downgrade(self), session.clone());
        let prompt = Arc::new(Prompt { tab, session, text: event.params()?, is_closed: false.into() });
        let (mut given, mut is_ours) = (None, false);
        self.state.send_modify(|state| {
            let late = state.late_answer.take().filter(|(_, until)| !until.has_passed()).map(|(answer, _)| answer);
            given = state.actions.last().and_then(|action| action.answer).or(late);
            is_ours = !state.actions.is_empty();
            state.open_dialog = Arc::downgrade(&prompt);
            state.dialog_address = event.params().map(|Source { url }| url).unwrap_or_default();
        });
        if given.is_some() {
            return prompt.answer(given, None);
        }
        self.emit(EventKind::Dialog, || Some(PageEvent::Dialog(OpenDialog(prompt.clone()))));
        if !is_ours
            && !self.is_heard(EventKind::Dialog)
            && let Some(left) = &mut self.context.memory.lock().persons_dialogs
        {
            left.push(prompt.clone());
        }
        if prompt.is_question() && !is_ours && self.context.instance.upgrade()?.is_shared() {
            tokio::spawn(async move {
                tokio::time::sleep(GUEST_PATIENCE).await;
                drop(prompt);
            });
        }
        Some(())
    }

    /// A dialog that opens just as the next document is to take its place can be answered by nobody, and holds that
    /// document back for good. No command gets through then, so the tab is given up.
    async fn end_if_locked(self: Arc<Self>, answering: Call) {
        let arrivals = self.state.borrow().arrivals;
        let answer = answering.done(Deadline::after(ACTION_TIMEOUT)).await;
        let is_refused =
            matches!(answer, Err(CallError::Refused(why)) if why.contains("Not attached to an active page"));
        let moves_on = |state: &TabState| state.arrivals > arrivals || state.frames.main().leaving.is_none();
        if is_refused && matches!(self.wait_until(Deadline::after(LOCKED_AFTER), moves_on).await, Ok(false)) {
            let why = "the page opened a dialog just as it was being left, which locks the browser's tab";
            self.end(Error::new(ErrorKind::Closed, why).with_hint("wait for the page's dialog before leaving it"));
            self.page().iter().for_each(Page::close_soon);
        }
    }

    pub fn has_open_dialog(&self) -> bool {
        let open = self.state.borrow().open_dialog.upgrade();
        open.is_some_and(|prompt| !prompt.is_closed.load(Ordering::Relaxed))
    }

    /// Somebody has answered, and it may not have been us.
    pub fn on_dialog_closed(self: &Arc<Self>, event: &Event<'_>) -> Option<()> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Closed {
            result: bool,
            user_input: String,
        }
        let prompt = self.state.borrow().open_dialog.upgrade()?;
        prompt.is_closed.store(true, Ordering::Relaxed);
        self.signal(|| {
            let Closed { result, user_input } = event.params().filter(|_| prompt.is_question())?;
            let is_changed = prompt.text.kind == "prompt" && user_input != prompt.text.default_prompt;
            let reply = if result && is_changed { Reply::Text(user_input) } else { Reply::Button(result) };
            Some(Signal::Seen(Recorded::Dialog(prompt.text.message.clone(), reply)))
        });
        Some(())
    }
}
