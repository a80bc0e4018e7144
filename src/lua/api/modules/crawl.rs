//! The `crawl` module.

use futures_util::future::join_all;
use mlua::Value;

use crate::base::{Result, address};
use crate::browser::Page;
use crate::crawl::{Crawl, CrawlOptions, Summary, Visit};
use crate::lua::arguments::{Callback, Caller, Several};
use crate::lua::binding::{Binding, Bindings, Owner};
use crate::lua::seat::Seat;
use crate::lua::{convert, errors};

pub(super) fn register(all: &mut Vec<Binding>) {
    Bindings(Owner::Module("crawl"), all).add("run", run);
}

async fn run(
    caller: Caller,
    Several(starts): Several<String>,
    Callback(visitor): Callback,
    options: CrawlOptions,
) -> Result<Summary> {
    let Caller { lua, session } = &caller;
    options.state.iter().try_for_each(|path| caller.permit().write(path).map(drop))?;
    // A second attempt would skip the pages that the state file lists.
    if options.state.is_some() {
        session.host.has_acted.store(true, std::sync::atomic::Ordering::Relaxed);
    }
    let starts =
        starts.iter().map(|it| address::resolve(session.base_url().as_ref(), it)).collect::<Result<Vec<_>>>()?;
    let crawl = Crawl::new(&session.context().await?, &starts, options, session.http_rules(), session.journal.clone())?;
    let visitor = &visitor;
    let visit = move |visit: Visit| async move {
        // The verbs go back to the crawl's tab, wherever the last visit left them.
        session.activate(&session.page().await?);
        let (answer, _) =
            errors::call_for_two(lua, visitor, vec![convert::from_json(lua, &serde_json::json!(visit))?]).await?;
        Ok(answer != Value::Boolean(false))
    };
    // A page that hangs or crashes takes its tab with it, and not the crawl.
    let tab = || {
        Seat::of_task().iter().for_each(|seat| drop(seat.page.take_if(Page::is_closed)));
        session.page()
    };
    const MOST_TABS: usize = 64;
    let workers = (0..crawl.limit().min(MOST_TABS)).map(|_| Seat::take(crawl.work(tab, &visit)));
    let outcomes = join_all(workers).await;
    outcomes.into_iter().collect::<Result<()>>().map(|()| crawl.finish())
}
