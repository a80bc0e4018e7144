//! The isolated world of one document, where our JavaScript runs out of the page's reach.

use std::sync::Arc;
use std::time::{Duration, Instant};

use chromiumoxide::cdp::browser_protocol::page::CreateIsolatedWorldParams;
use chromiumoxide::cdp::js_protocol::runtime::{EvaluateParams, ExecutionContextId};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::sync::OnceCell;

use super::query::Step;
use super::scripts::HELPER;
use super::shadow::Census;
use super::tab::Tab;
use crate::base::{Deadline, Error, ErrorKind};
use crate::cdp::{Call, CallError, Session, parse_json};

pub(super) const NAME: &str = "moonhand";

/// The function that hands the helper a [`request`].
pub(super) const CALL: &str = "function(json){return this.moonhand.call(json)}";

/// Why a call into a document has no value.
pub(super) enum Setback {
    /// The document went away, or the frame did. The call had no effect, or its outcome is lost with it.
    Left,
    /// The steps go on, from this one, inside the frame in this slot.
    Enter {
        slot: u64,
        step: usize,
        hidden: bool,
    },
    /// The helper needs a count of the shadow trees first.
    Uncounted,
    /// The count shows shadow roots that the helper does not know.
    Miscounted,
    /// The operation is one for exploring, and the helper has not been sent those.
    Unequipped,
    /// Not yet, but waiting may help.
    Passing(Error),
    Failed(Error),
}

impl From<Error> for Setback {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

impl From<Setback> for Error {
    fn from(setback: Setback) -> Self {
        match setback {
            Setback::Passing(error) | Setback::Failed(error) => error,
            _ => Error::new(ErrorKind::Stale, "the page changed during the call"),
        }
    }
}

/// The handle of a world that has the helper, and when that was sent.
pub(super) struct Installed {
    global: String,
    context: i64,
    at: Instant,
}

#[derive(Clone)]
pub(super) struct World {
    tab: Arc<Tab>,
    pub frame: String,
    pub session: Session,
    /// Whether the frames round it hide it.
    pub hidden: bool,
    document: Arc<OnceCell<Installed>>,
}

#[derive(Deserialize)]
pub(super) struct Evaluated {
    pub result: Remote,
    #[serde(rename = "exceptionDetails")]
    pub exception: Option<Value>,
}

#[derive(Deserialize)]
pub(super) struct Remote {
    #[serde(default)]
    pub value: Value,
    #[serde(rename = "objectId")]
    pub id: Option<String>,
    pub description: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Outcome<T> {
    Value(T),
    Left,
    Uncounted,
    Miscounted,
    Unequipped,
    Enter { slot: u64, step: usize, hidden: bool },
    Failure { kind: ErrorKind, summary: String, notes: Vec<String>, hint: Option<String>, passing: bool },
}

impl<T> Outcome<T> {
    pub fn into_result(self, tab: &Tab) -> Result<T, Setback> {
        match self {
            Self::Value(value) => Ok(value),
            Self::Left => Err(Setback::Left),
            Self::Unequipped => Err(Setback::Unequipped),
            Self::Uncounted => Err(Setback::Uncounted),
            Self::Miscounted => Err(Setback::Miscounted),
            Self::Enter { slot, step, hidden } => Err(Setback::Enter { slot, step, hidden }),
            Self::Failure { kind, summary, notes, hint, passing } => {
                let error =
                    notes.iter().fold(Error::new(kind, summary), |error, note| error.with_note(tab.quote(note)));
                let error = hint.into_iter().fold(error, Error::with_hint);
                Err(if passing { Setback::Passing(error) } else { Setback::Failed(error) })
            }
        }
    }
}

/// What the helper is asked. After `expiry` of its life, it does nothing.
pub(super) fn request(
    operation: &str,
    steps: &[Step],
    params: &Value,
    patience: Duration,
    is_hidden: bool,
    expiry: Duration,
    census: Census,
) -> impl Serialize {
    (operation, steps, params, patience.as_millis(), is_hidden, expiry.as_millis(), census)
}

/// Calls a function on an object, with one argument as JSON text.
pub(super) fn invoke(
    session: &Session,
    object_id: Option<&String>,
    function: &str,
    arguments: impl Serialize,
    by_value: bool,
) -> Call {
    #[derive(Serialize)]
    #[serde(rename_all = "camelCase")]
    struct Params<'a> {
        function_declaration: &'a str,
        object_id: Option<&'a String>,
        arguments: [Argument; 1],
        await_promise: bool,
        return_by_value: bool,
    }
    #[derive(Serialize)]
    struct Argument {
        value: String,
    }
    // The browser compiles an object argument as a script of its own; a string it just hands over.
    let arguments = [Argument { value: serde_json::to_string(&arguments).unwrap_or_default() }];
    let params =
        Params { function_declaration: function, object_id, arguments, await_promise: true, return_by_value: by_value };
    session.send_raw("Runtime.callFunctionOn", &params)
}

impl World {
    /// The world of the document that the frame has now, with the helper in it.
    pub async fn of(tab: &Arc<Tab>, frame: &str, deadline: Deadline) -> Result<Self, Setback> {
        tab.check_open()?;
        let world = {
            let frames = &tab.state.borrow().frames;
            let session = frames.remote_session(frame).unwrap_or(&tab.session).clone();
            let document = frames.get(frame).ok_or(Setback::Left)?.world.clone();
            Self { tab: tab.clone(), frame: frame.to_owned(), session, hidden: false, document }
        };
        world.document.get_or_try_init(|| world.install(deadline)).await?;
        Ok(world)
    }

    async fn install(&self, deadline: Deadline) -> Result<Installed, Setback> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Created {
            execution_context_id: i64,
        }
        let create = CreateIsolatedWorldParams {
            world_name: Some(NAME.into()),
            ..CreateIsolatedWorldParams::new(self.frame.clone())
        };
        let created: Created = self.reply(self.session.send(create), deadline).await?;
        // A context's number is used again after a navigation, and then names another world. An object's
        // id is not. So the number is used once, for something harmless, and trusted only if the document stayed.
        let context_id = Some(ExecutionContextId::new(created.execution_context_id));
        let global = self.session.send(EvaluateParams { context_id, ..EvaluateParams::new("globalThis") });
        let global = self.reply::<Evaluated>(global, deadline).await?.result.id.filter(|_| self.is_current());
        let global = global.ok_or(Setback::Left)?;
        let mut numbering = (None, self.tab.context.memory.lock().last_ref + 1);
        self.tab.state.send_modify(|state| {
            numbering = state.frames.number(&self.frame).map_or(numbering, |number| (Some(number), 1));
        });
        drop(self.invoke_on(Some(&global), &HELPER, numbering, true));
        Ok(Installed { global, context: created.execution_context_id, at: Instant::now() })
    }

    pub fn tab(&self) -> &Tab {
        &self.tab
    }

    /// What identifies the document.
    pub fn document(&self) -> &Arc<OnceCell<Installed>> {
        &self.document
    }

    pub fn global(&self) -> Option<&String> {
        self.document.get().map(|it| &it.global)
    }

    pub fn context_id(&self) -> Option<ExecutionContextId> {
        self.document.get().map(|it| ExecutionContextId::new(it.context))
    }

    fn is_document_of(&self, state: &super::tab::TabState) -> bool {
        state.frames.get(&self.frame).is_some_and(|frame| Arc::ptr_eq(&frame.world, &self.document))
    }

    pub fn is_current(&self) -> bool {
        self.is_document_of(&self.tab.state.borrow())
    }

    /// Waits for a reply from this document, but not beyond the document's end.
    pub async fn reply<T: DeserializeOwned>(&self, call: Call, deadline: Deadline) -> Result<T, Setback> {
        let mut changes = self.tab.state.subscribe();
        let answer = tokio::select! {
            biased;
            answer = call.reply(deadline) => answer,
            () = async { drop(changes.wait_for(|state| !self.is_document_of(state)).await) } => return Err(Setback::Left),
        };
        answer.map_err(|error| match (self.tab.check_open(), error) {
            (Err(ended), _) => Setback::Failed(ended),
            (_, CallError::Closed(cause)) if cause.is_browser_lost() => Setback::Failed(cause),
            // A well-formed call is refused only when its context has gone, which an event may not have said yet.
            (_, CallError::Refused(why)) => {
                tracing::debug!("a document went away: {why}");
                self.forget();
                Setback::Left
            }
            (_, CallError::Closed(_)) => Setback::Left,
            (_, unanswered @ CallError::Unanswered(_)) if self.tab.has_open_dialog() => {
                Setback::Failed(Error::from(unanswered).with_hint("it has a dialog open: answer that first"))
            }
            (_, other) => Setback::Failed(other.into()),
        })
    }

    fn forget(&self) {
        self.tab.state.send_modify(|state| {
            if self.document.initialized()
                && self.is_document_of(state)
                && let Some(frame) = state.frames.get_mut(&self.frame)
            {
                frame.world = Arc::default();
            }
        });
    }

    /// Keeps the context's other documents from giving out the refs below this, so that none means two things.
    pub fn note_refs(&self, next_ref: u64) {
        let mut memory = self.tab.context.memory.lock();
        if self.frame != self.tab.id || memory.last_ref + 1 >= next_ref {
            return;
        }
        memory.last_ref = next_ref - 1;
        drop(memory);
        for tab in self.tab.context.tabs().iter().filter(|tab| tab.id != self.tab.id) {
            if let Some(other) = tab.state.borrow().frames.main().world.get() {
                let skip = "function(json){this.moonhand.skipRefs(JSON.parse(json))}";
                drop(Self { session: tab.session.clone(), ..self.clone() }.invoke_on(
                    Some(&other.global),
                    skip,
                    next_ref,
                    true,
                ));
            }
        }
    }

    pub fn invoke_on(
        &self,
        object_id: Option<&String>,
        function: &str,
        arguments: impl Serialize,
        by_value: bool,
    ) -> Call {
        invoke(&self.session, object_id, function, arguments, by_value)
    }

    /// Starts one of the helper's operations on an action that is under way.
    pub fn start(&self, operation: &str, steps: &[Step], params: &Value, patience: Duration) -> Call {
        self.start_with(operation, steps, params, patience, Census::None)
    }

    pub fn start_with(
        &self,
        operation: &str,
        steps: &[Step],
        params: &Value,
        patience: Duration,
        census: Census,
    ) -> Call {
        let expiry =
            self.document.get().map(|it| it.at.elapsed()).unwrap_or_default() + patience + super::REPLY_GRACE / 2;
        self.invoke_on(
            self.global(),
            CALL,
            request(operation, steps, params, patience, self.hidden, expiry, census),
            true,
        )
    }

    /// The outcome of an operation from [`Self::start`].
    pub async fn finish<T: DeserializeOwned>(&self, call: Call, deadline: Deadline) -> Result<T, Setback> {
        let Evaluated { result, .. } = self.reply(call, deadline).await?;
        let json = result.value.as_str().ok_or_else(|| {
            Error::new(
                ErrorKind::Javascript,
                format!("the page's helper failed: {}", result.description.unwrap_or_default()),
            )
        })?;
        let outcome: Outcome<T> =
            parse_json(json).map_err(|cause| Error::from(CallError::Unreadable(cause.to_string())))?;
        outcome.into_result(&self.tab)
    }

    /// Runs an operation that needs no element and does not wait.
    pub async fn call<T: DeserializeOwned>(
        &self,
        operation: &str,
        params: &Value,
        deadline: Deadline,
    ) -> Result<T, Setback> {
        self.finish(self.start(operation, &[], params, Default::default()), deadline).await
    }

    /// Starts an operation whose outcome nobody needs.
    pub fn notify(&self, operation: &str) {
        drop(self.start(operation, &[], &Value::Null, Default::default()));
    }
}
