//! Stopping Lua from inside. mlua's own hooks will not do: to raise, they clear the frame that they interrupted, which
//! runs its `<close>` handlers where no hook can reach them.

use std::time::{Duration, Instant};

use mlua::{Lua, ffi};
use parking_lot::Mutex;

use super::Stop;
use crate::base::Deadline;

/// How many instructions run between two looks. In a sandbox, one may join or compare strings of many megabytes.
const INTERVAL: i32 = 20_000;
const SANDBOX_INTERVAL: i32 = 250;

/// It is boxed in the VM's own data, and each of its coroutines has the address.
pub(super) struct Watch {
    stop: Stop,
    /// A sandbox's time limit.
    longest: Option<Duration>,
    busy: Mutex<Busy>,
}

/// How long a plugin has run since its last call. Its event handlers have no other time limit.
#[derive(Default)]
struct Busy {
    earlier: Duration,
    since: Option<Instant>,
}

impl Watch {
    pub fn install(lua: &Lua, stop: Stop, longest: Option<Duration>) -> mlua::Result<()> {
        let watch = Box::new(Self { stop, longest, busy: Mutex::default() });
        let address: *const Self = &*watch;
        lua.set_app_data(watch);
        // SAFETY: the extra space has room for a pointer and is ours alone. The box lives until Lua has closed.
        unsafe { lua.exec_raw::<()>((), |state| ffi::lua_getextraspace(state).cast::<*const Self>().write(address))? };
        Self::look(lua, false)
    }

    /// Has the running coroutine, and those that it makes, look at the usual interval or at every instruction.
    pub fn look(lua: &Lua, is_stopping: bool) -> mlua::Result<()> {
        // SAFETY: `install` has run.
        unsafe { lua.exec_raw((), |state| set_hook(state, is_stopping)) }
    }

    /// Counts the time that `run` takes.
    pub fn timing<T>(lua: &Lua, run: impl FnOnce() -> T) -> T {
        Self::change(lua, |busy| busy.since = Some(Instant::now()));
        let outcome = run();
        Self::change(lua, |busy| busy.earlier += busy.since.take().map(|since| since.elapsed()).unwrap_or_default());
        outcome
    }

    pub fn start_afresh(lua: &Lua) {
        Self::change(lua, |busy| *busy = Busy { earlier: Duration::ZERO, since: Some(Instant::now()) });
    }

    fn change(lua: &Lua, change: impl FnOnce(&mut Busy)) {
        if let Some(watch) = lua.app_data_ref::<Box<Self>>() {
            change(&mut watch.busy.lock());
        }
    }

    /// A call does not read the clock. Whoever waits for the script throws the switch at its deadline.
    fn must_stop(&self, is_call: bool) -> bool {
        if is_call {
            return self.stop.is_thrown();
        }
        let is_over = |longest: &Duration| {
            let busy = self.busy.lock();
            busy.since.is_some_and(|since| busy.earlier + since.elapsed() > *longest)
        };
        self.longest
            .filter(is_over)
            .into_iter()
            .for_each(|time| self.stop.fail(super::stop::out_of_time(Deadline::after(time))));
        // In this order, a limit that runs out between the two is thrown too, and so seen by the next call.
        let is_stopped = self.stop.reason_at(self.stop.depth()).is_some();
        is_stopped.then(|| self.stop.reason()).flatten().into_iter().for_each(|reason| self.stop.fail(reason));
        is_stopped
    }
}

unsafe fn watch_of<'a>(state: *mut ffi::lua_State) -> &'a Watch {
    // SAFETY: a new coroutine gets a copy of the main one's extra space.
    unsafe { &**ffi::lua_getextraspace(state).cast::<*const Watch>() }
}

unsafe fn set_hook(state: *mut ffi::lua_State, is_stopping: bool) {
    // SAFETY: the caller's.
    unsafe {
        // A loop in C that calls other C functions runs no instruction.
        let (calls, usual) =
            if watch_of(state).longest.is_some() { (ffi::LUA_MASKCALL, SANDBOX_INTERVAL) } else { (0, INTERVAL) };
        ffi::lua_sethook(state, Some(hook), calls | ffi::LUA_MASKCOUNT, if is_stopping { 1 } else { usual });
    }
}

/// Once it has raised it does so at every instruction, so a `pcall` that catches it is left in turn. What it raises
/// does not matter, since a run that was stopped ends with the reason.
unsafe extern "C-unwind" fn hook(state: *mut ffi::lua_State, event: *mut ffi::lua_Debug) {
    // SAFETY: a hook has room on the stack and may raise, and this frame owns nothing that the jump could leak.
    unsafe {
        if watch_of(state).must_stop((*event).event != ffi::LUA_HOOKCOUNT) {
            set_hook(state, true);
            ffi::lua_pushboolean(state, 0);
            ffi::lua_error(state);
        }
    }
}
