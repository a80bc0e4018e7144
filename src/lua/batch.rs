//! `experimental_batch`: steps whose value nobody waits for are held back, and go to the browser together.

use std::ffi::{c_int, c_short, c_void};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use mlua::{Function, Lua, Table, Value, ffi};
use parking_lot::Mutex;

use super::binding::Returned;
use super::entry::Entry;
use super::errors;
use super::session::Session;
use crate::base::{Location, Result};
use crate::browser::Deferred;

/// Enough to make a trip's cost small, and few enough to plan again cheaply when the relay hands one back.
const MOST_QUEUED: usize = 200;

tokio::task_local!(static BATCH: Arc<Batch>);

#[derive(Default)]
pub(super) struct Batch {
    /// The address of the coroutine whose steps queue. Those of one that it starts, or of a callback, do not.
    coroutine: AtomicUsize,
    queue: Mutex<Vec<(Deferred, Held)>>,
}

/// What a queued step needs to tell of its outcome.
pub(super) struct Held {
    pub entry: Option<Entry>,
    pub trace: Vec<Location>,
}

impl Batch {
    pub fn current() -> Option<Arc<Self>> {
        BATCH.try_with(Clone::clone).ok()
    }

    /// Calls `body` as a batch. The steps before an error of the script's own still run, as they would outside one.
    pub async fn run(lua: &Lua, session: &Session, body: Function, page: Value) -> Result<Value> {
        let (batch, host) = (Arc::new(Self::default()), lua.named_registry_value::<Table>("moonhand.host")?);
        let start: Function = host.raw_get("start_batch")?;
        let outcome =
            BATCH.scope(batch.clone(), errors::call_for_two(lua, &start, vec![Value::Function(body), page])).await;
        batch.send(session).await.and(outcome).map(|(value, _)| value)
    }

    pub fn claim(&self, coroutine: usize) {
        self.coroutine.store(coroutine, Ordering::Relaxed);
    }

    pub fn takes_steps_of(&self, coroutine: usize) -> bool {
        self.coroutine.load(Ordering::Relaxed) == coroutine
    }

    pub fn is_empty(&self) -> bool {
        self.queue.lock().is_empty()
    }

    pub async fn add(&self, session: &Session, step: Deferred, held: Held) -> Result<()> {
        self.queue.lock().push((step, held));
        if self.queue.lock().len() < MOST_QUEUED { Ok(()) } else { self.send(session).await }
    }

    /// Takes the queued steps. The first that fails raises at its own line, and the rest are dropped.
    pub async fn send(&self, session: &Session) -> Result<()> {
        let (steps, held): (Vec<_>, Vec<_>) = std::mem::take(&mut *self.queue.lock()).into_iter().unzip();
        let mut held = held.into_iter();
        let tell = |outcome: Result<_>| {
            let Some(Held { entry, trace }) = held.next() else { return outcome.map(drop) };
            let outcome = outcome.map(Returned::given);
            entry.into_iter().for_each(|entry| entry.record(session, &outcome));
            outcome.map(drop).map_err(|error| error.raised_at(|| trace))
        };
        Deferred::run_all(&steps, tell).await
    }
}

/// The start of Lua 5.4's `CallInfo`, from `lstate.h`.
#[repr(C)]
struct CallInfo {
    function_top_previous_next: [*const c_void; 4],
    of_its_kind: [*const c_void; 3],
    transfer: c_int,
    results_wanted: c_short,
}

/// Whether the running C function was called as a statement, so that what it gives is thrown away. That is what lets
/// `fill` queue and still give its real value to a script that takes it. Lua's API does not tell, but the Lua that is
/// built in is fixed, and a test holds this to it.
pub(super) unsafe fn is_statement(state: *mut ffi::lua_State) -> bool {
    // SAFETY: `lua_getstack` fills in the last field of `lua_Debug`, which is the running call's `CallInfo`.
    unsafe {
        let mut frame: ffi::lua_Debug = std::mem::zeroed();
        ffi::lua_getstack(state, 0, &mut frame) != 0 && {
            let call = (&raw const frame).add(1).cast::<*const CallInfo>().sub(1).read();
            (*call).results_wanted == 0
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_call_whose_value_is_thrown_away_is_a_statement() {
        unsafe extern "C-unwind" fn probe(state: *mut ffi::lua_State) -> c_int {
            unsafe {
                ffi::lua_pushboolean(state, is_statement(state).into());
                ffi::lua_setglobal(state, c"seen".as_ptr());
            }
            0
        }
        let lua = Lua::new();
        lua.globals().set("f", unsafe { lua.create_c_function(probe) }.unwrap()).unwrap();
        for source in [
            "f()",
            "local t = { f = f } t:f(1)",
            "local a = f()",
            "local a, b = f()",
            "return f()",
            "type(f() or 1)",
            "pcall(f)",
        ] {
            lua.load(source).exec().unwrap();
            assert_eq!(
                lua.globals().get::<bool>("seen").unwrap(),
                source == "f()" || source.ends_with("f(1)"),
                "{source}"
            );
        }
    }
}
