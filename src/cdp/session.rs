//! Sending commands to one target.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use chromiumoxide::Command;
use serde::Serialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use tokio::sync::oneshot;

use super::Connection;
use super::connection::{Answer, Caller};
use super::message::parse_json;
use crate::base::{Deadline, Error, ErrorKind};

/// The browser itself, a tab, or a frame in a process of its own.
#[derive(Clone)]
pub struct Session {
    connection: Arc<Connection>,
    id: Arc<str>,
    ended: Arc<OnceLock<Error>>,
    sent: Arc<AtomicU64>,
}

/// Why a command has no result.
#[derive(Debug, Clone)]
pub enum CallError {
    /// The target or the connection is gone.
    Closed(Error),
    /// The browser answered with an error.
    Refused(String),
    /// The reply is not what the protocol says.
    Unreadable(String),
    /// No reply came in time.
    Unanswered(Deadline),
}

/// A command that is already on its way, so several can travel together.
#[must_use = "use `notify` when the reply does not matter"]
pub struct Call {
    session: Session,
    id: Option<u64>,
    answer: oneshot::Receiver<Answer>,
}

impl Session {
    pub(super) fn new(connection: Arc<Connection>, id: Arc<str>) -> Self {
        Self { connection, id, ended: Arc::default(), sent: Arc::default() }
    }

    pub fn id(&self) -> &str {
        &self.id
    }

    pub fn connection(&self) -> &Arc<Connection> {
        &self.connection
    }

    pub fn commands_sent(&self) -> u64 {
        self.sent.load(Ordering::Relaxed)
    }

    pub fn send(&self, command: impl Command) -> Call {
        self.send_raw(&command.identifier(), &command)
    }

    pub fn send_raw(&self, method: &str, params: &impl Serialize) -> Call {
        let (caller, answer) = oneshot::channel();
        Call { session: self.clone(), id: self.write(method, params, Some(Caller::Task(caller))), answer }
    }

    /// Sends a command less its parameters that are null, which the browser would refuse.
    pub fn send_sparse(&self, method: &str, mut params: serde_json::Value) -> Call {
        params.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, value| !value.is_null()));
        self.send_raw(method, &params)
    }

    /// Sends a command whose reply nobody needs.
    pub fn notify(&self, command: impl Command) {
        self.write(&command.identifier(), &command, None);
    }

    /// Fails every waiting and later call with `cause`, and stops its events.
    pub fn end(&self, cause: Error) {
        self.connection.fail_calls(&self.id, self.ended.get_or_init(|| cause));
        self.connection.forget_session(&self.id);
    }

    fn write(&self, method: &str, params: &impl Serialize, caller: Option<Caller>) -> Option<u64> {
        #[derive(Serialize)]
        struct Outgoing<'a, P> {
            method: &'a str,
            params: P,
            #[serde(rename = "sessionId", skip_serializing_if = "str::is_empty")]
            session: &'a str,
        }
        let json = serde_json::to_string(&Outgoing { method, params, session: &self.id }).ok()?;
        self.sent.fetch_add(1, Ordering::Relaxed);
        self.ended.get().is_none().then(|| self.connection.send(&self.id, &json[1..], caller))
    }
}

impl Call {
    /// Waits for the reply and decodes the fields that `T` names.
    pub async fn reply<T: DeserializeOwned>(mut self, deadline: Deadline) -> Result<T, CallError> {
        let answer = deadline.bound(&mut self.answer).await.ok_or(CallError::Unanswered(deadline))?;
        self.id = None;
        let json = answer.map_err(|_| {
            let cause = self.session.ended.get().cloned().or_else(|| self.session.connection.closed());
            CallError::Closed(cause.unwrap_or_else(|| Error::browser_lost("the connection to the browser was lost")))
        })??;
        parse_json(&json).map_err(|cause| CallError::Unreadable(cause.to_string()))
    }

    /// Waits until each call has been answered, has failed or has run out of time.
    pub async fn settle_all(calls: Vec<Self>, deadline: Deadline) {
        for call in calls {
            let _ = call.done(deadline).await;
        }
    }

    /// Waits for the reply and ignores its content.
    pub async fn done(self, deadline: Deadline) -> Result<(), CallError> {
        self.reply::<IgnoredAny>(deadline).await.map(drop)
    }
}

impl Drop for Call {
    fn drop(&mut self) {
        if let Some(id) = self.id {
            self.session.connection.forget_call(id);
        }
    }
}

impl From<CallError> for Error {
    fn from(error: CallError) -> Self {
        match error {
            CallError::Closed(cause) => cause,
            CallError::Refused(why) => Error::new(ErrorKind::Javascript, format!("the browser refused: {why}")),
            CallError::Unreadable(why) => {
                Error::new(ErrorKind::Javascript, format!("the browser's reply could not be read: {why}"))
            }
            CallError::Unanswered(deadline) => {
                Error::new(ErrorKind::Timeout, format!("the page did not answer within {deadline}"))
                    .with_hint("a script in it may be stuck in a loop, or it is waiting for a server")
            }
        }
    }
}
