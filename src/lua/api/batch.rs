//! `experimental_batch`.

use crate::base::Result;
use crate::lua::arguments::{Call, Callback, Caller};
use crate::lua::batch::Batch;
use crate::lua::binding::{Binding, Bindings, Owner, Receiver, Returned};
use crate::lua::handle::Handle;

pub(super) fn register(all: &mut Vec<Binding>) {
    for owner in [Owner::Table("_G"), Owner::Class("Page")] {
        Bindings(owner, all).add("experimental_batch", batch);
    }
    // Any call that is not pure sends the queue.
    Bindings(Owner::Table("host"), all).add("send_batch", async |_: Caller| Ok(())).add("claim_batch", claim);
}

/// The page that was named, or else the one that the verbs work on.
struct On(Handle);

impl Receiver for On {
    async fn bind(handle: Option<Handle>, call: &Call) -> Result<Self> {
        let active = || call.session.last_active().map_or(Handle::Page(Default::default()), Handle::page);
        Ok(Self(handle.unwrap_or_else(active)))
    }
}

async fn batch(On(page): On, Callback(body): Callback, Caller { lua, session }: Caller) -> Result<Returned> {
    Batch::run(&lua, &session, body, page.into_value(&lua)?).await.map(Returned::Lua)
}

struct Coroutine(usize);

impl Receiver for Coroutine {
    async fn bind(_: Option<Handle>, call: &Call) -> Result<Self> {
        Ok(Self(call.site.coroutine))
    }
}

async fn claim(Coroutine(address): Coroutine) -> Result<()> {
    Batch::current().iter().for_each(|batch| batch.claim(address));
    Ok(())
}
