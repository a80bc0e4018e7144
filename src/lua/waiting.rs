//! The calls that wait inside a plugin's VM. Each holds the VM, and the VM holds each through its coroutine, so one
//! that is never resumed would keep both for ever.

use std::sync::{Arc, Weak};
use std::task::Poll;

use futures_util::future::BoxFuture;
use mlua::{Lua, MultiValue};
use parking_lot::Mutex;

type Outcome = mlua::Result<MultiValue>;
type Slot = Mutex<Option<BoxFuture<'static, Outcome>>>;

#[derive(Default)]
pub(super) struct Waiting(Mutex<Vec<Weak<Slot>>>);

impl Waiting {
    /// The same call, which [`Self::abandon`] can end from outside the VM.
    pub fn hold(lua: &Lua, call: BoxFuture<'static, Outcome>) -> BoxFuture<'static, Outcome> {
        let Some(waiting) = lua.app_data_ref::<Self>() else { return call };
        let (slot, mut slots) = (Arc::new(Mutex::new(Some(call))), waiting.0.lock());
        slots.retain(|slot| slot.strong_count() > 0);
        slots.push(Arc::downgrade(&slot));
        Box::pin(std::future::poll_fn(move |context| match slot.try_lock().as_mut().and_then(|call| call.as_mut()) {
            Some(call) => call.as_mut().poll(context),
            None => Poll::Ready(Err(mlua::Error::CallbackDestructed)),
        }))
    }

    pub fn abandon(lua: &Lua) {
        let slots = lua.remove_app_data::<Self>().unwrap_or_default().0.into_inner();
        slots.iter().filter_map(Weak::upgrade).for_each(|slot| drop(slot.lock().take()));
    }
}
