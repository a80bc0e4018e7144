//! One connection to a browser: matches replies to calls and hands events to listeners.

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use serde::Deserialize;
use tokio::sync::{mpsc, oneshot, watch};

use super::message::{Envelope, Event, parse_json, salvage_id};
use super::{CallError, Session};
use crate::base::Error;

/// Takes a session's events. It runs on the reading task, in the order of the wire, so by the
/// time a caller has its reply every earlier event has had its effect. It must not wait.
pub trait Listener: Send + Sync {
    fn on_event(self: Arc<Self>, session: &Session, event: &Event<'_>);

    /// The connection is gone.
    fn on_disconnect(&self, _cause: &Error) {}
}

pub(super) type Answer = Result<String, CallError>;

/// Who waits for a reply.
pub(super) enum Caller {
    Task(oneshot::Sender<Answer>),
    /// Runs as a listener does, so that the reply keeps its place among the events.
    InOrder(Box<dyn FnOnce(Answer) + Send>),
}

impl Caller {
    fn tell(self, answer: Answer) {
        match self {
            Self::Task(task) => drop(task.send(answer)),
            Self::InOrder(call) => call(answer),
        }
    }
}

pub struct Connection {
    state: Mutex<State>,
    /// Asks the transport to move to the background. It lets go of its receivers once it has.
    pub(super) moving: watch::Sender<()>,
}

#[derive(Default)]
struct State {
    /// Dropped on closing, which ends the transport's writer.
    outgoing: Option<mpsc::UnboundedSender<String>>,
    last_id: u64,
    waiting: HashMap<u64, (Arc<str>, Caller)>,
    listeners: HashMap<Arc<str>, (Session, Weak<dyn Listener>)>,
    closed: Option<Error>,
}

impl Connection {
    /// A connection, and the messages that its transport must write.
    pub(super) fn new() -> (Arc<Self>, mpsc::UnboundedReceiver<String>) {
        let (sender, receiver) = mpsc::unbounded_channel();
        let state = Mutex::new(State { outgoing: Some(sender), ..State::default() });
        (Arc::new(Self { state, moving: watch::Sender::new(()) }), receiver)
    }

    /// The session with this id, whose events go to `listener`. The browser's own has the empty id.
    pub fn session(self: &Arc<Self>, id: &str, listener: Weak<dyn Listener>) -> Session {
        let session = Session::new(self.clone(), id.into());
        self.state.lock().listeners.insert(id.into(), (session.clone(), listener));
        session
    }

    /// From now on, messages go on flowing while the caller's thread is held up.
    pub async fn move_to_background(&self) {
        self.moving.send_replace(());
        self.moving.closed().await;
    }

    /// How many commands have been sent.
    pub fn commands_sent(&self) -> u64 {
        self.state.lock().last_id
    }

    /// Why the connection is gone, if it is.
    pub fn closed(&self) -> Option<Error> {
        self.state.lock().closed.clone()
    }

    /// Fails every waiting and later call with `cause`. Messages already queued are still written.
    pub fn close(&self, cause: Error) {
        let mut state = self.state.lock();
        let cause = state.closed.get_or_insert(cause).clone();
        state.outgoing = None;
        let (waiting, listeners) = (std::mem::take(&mut state.waiting), std::mem::take(&mut state.listeners));
        drop(state);
        listeners.values().filter_map(|(_, listener)| listener.upgrade()).for_each(|it| it.on_disconnect(&cause));
        for (_, caller) in waiting.into_values() {
            caller.tell(Err(CallError::Closed(cause.clone())));
        }
    }

    /// Queues a command. `fields` is its JSON without the id and the opening brace.
    pub(super) fn send(&self, session: &Arc<str>, fields: &str, caller: Option<Caller>) -> u64 {
        let mut state = self.state.lock();
        state.last_id += 1;
        let id = state.last_id;
        let message = format!("{{\"id\":{id},{fields}");
        let queued = state.outgoing.as_ref().is_some_and(|outgoing| outgoing.send(message).is_ok());
        if let Some(caller) = caller.filter(|_| queued) {
            state.waiting.insert(id, (session.clone(), caller));
        }
        id
    }

    pub(super) fn forget_call(&self, id: u64) {
        self.state.lock().waiting.remove(&id);
    }

    /// The browser never answers calls to a target that has gone, so they are failed here.
    pub(super) fn fail_calls(&self, session: &str, cause: &Error) {
        let failed: Vec<_> = self.state.lock().waiting.extract_if(|_, (owner, _)| **owner == *session).collect();
        for (_, (_, caller)) in failed {
            caller.tell(Err(CallError::Closed(cause.clone())));
        }
    }

    pub(super) fn forget_session(&self, session: &str) {
        self.state.lock().listeners.remove(session);
    }

    /// Takes one whole message from the transport.
    pub(super) fn receive(&self, bytes: &[u8]) {
        let text = String::from_utf8_lossy(bytes);
        match serde_json::from_str::<Envelope>(&text) {
            Ok(Envelope { id: Some(id), error: Some(error), .. }) => self.answer(id, Err(refusal(error.get()))),
            Ok(Envelope { id: Some(id), result, .. }) => self.answer(id, Ok(result.map_or("{}", |r| r.get()).into())),
            Ok(Envelope { method: Some(method), session, params, .. }) => {
                let entry = self.state.lock().listeners.get(&*session).cloned();
                if let Some((session, Some(listener))) = entry.map(|(session, weak)| (session, weak.upgrade())) {
                    listener.on_event(&session, &Event { method: &method, params: params.map_or("{}", |p| p.get()) });
                }
            }
            Ok(_) => {}
            Err(cause) => match salvage_id(&text) {
                Some(id) => self.answer(id, Err(CallError::Unreadable(cause.to_string()))),
                // Whatever it was, somebody may be waiting for it.
                None => self.close(Error::browser_lost(format!("the browser sent an unreadable message: {cause}"))),
            },
        }
    }

    fn answer(&self, id: u64, answer: Answer) {
        let waiting = self.state.lock().waiting.remove(&id);
        if let Some((_, caller)) = waiting {
            caller.tell(answer);
        }
    }
}

fn refusal(error: &str) -> CallError {
    #[derive(Deserialize)]
    struct Refusal {
        message: String,
        data: Option<String>,
    }
    CallError::Refused(match parse_json(error) {
        Ok(Refusal { message, data: Some(data) }) => format!("{message} ({data})"),
        Ok(Refusal { message, data: None }) => message,
        Err(_) => error.to_owned(),
    })
}
