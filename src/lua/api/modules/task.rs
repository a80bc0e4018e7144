//! The `task` module. Tasks take turns on the script's one thread, and change over where one waits.

use std::num::{NonZeroU32, NonZeroUsize};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use futures_util::{StreamExt, TryFutureExt, stream};
use mlua::{Function, Lua, Table, Value};
use serde::Deserialize;

use crate::base::{Error, ErrorKind, Millis, Result};
use crate::journal::Level;
use crate::lua::arguments::{Callback, Caller, Raw, Rest};
use crate::lua::binding::{Binding, Bindings, Owner, Returned};
use crate::lua::errors;
use crate::lua::handle::Handle;
use crate::lua::seat::Seat;
use crate::lua::spawned::Task;

#[derive(Default, Deserialize)]
#[serde(default)]
struct MapOptions {
    limit: Option<NonZeroUsize>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct RetryOptions {
    tries: Option<NonZeroU32>,
    delay: Option<Millis>,
}

pub(super) fn register(all: &mut Vec<Binding>) {
    Bindings(Owner::Module("task"), all).add("spawn", spawn).add("all", all_of).add("map", map).add("retry", retry);
    Bindings(Owner::Class("Task"), all).add("wait", async |task: Arc<Task>| task.wait().await.map(Returned::Lua));
}

async fn spawn(Caller { session, .. }: Caller, Callback(body): Callback, Rest(arguments): Rest) -> Result<Handle> {
    Ok(Handle::Task(session.handlers.spawned.start(body, arguments, session.journal.clone())))
}

fn items_of(list: &Value, what: &str) -> Result<Vec<Value>> {
    let is_list = |table: &&Table| table.pairs::<Value, Value>().count() == table.sequence_values::<Value>().count();
    let list = list
        .as_table()
        .filter(is_list)
        .ok_or_else(|| Error::usage(format!("{what} needs a list, with no gaps and no names")))?;
    Ok(list.sequence_values().collect::<mlua::Result<_>>()?)
}

async fn call(lua: &Lua, body: &Function, arguments: Vec<Value>) -> Result<Value> {
    errors::call_for_two(lua, body, arguments).await.map(|(value, _)| value)
}

async fn all_of(Caller { lua, .. }: Caller, Raw(list): Raw) -> Result<Returned> {
    let one = async |item: Value| match (Handle::of(&item), item.as_function()) {
        (Some(Handle::Task(task)), _) => task.wait().await,
        (_, Some(body)) => Seat::take(call(&lua, body, Vec::new())).await,
        _ => Err(Error::usage(format!("task.all takes functions and tasks, and not a {}", item.type_name()))),
    };
    gather(&lua, items_of(&list, "task.all")?.into_iter().map(one).collect(), usize::MAX).await
}

async fn map(
    Caller { lua, .. }: Caller,
    Raw(list): Raw,
    Callback(body): Callback,
    options: MapOptions,
) -> Result<Returned> {
    // Set as a body raises. Its error comes later, once its tab has closed, and no item may start in between.
    let has_failed = AtomicBool::new(false);
    let one = async |(index, item)| {
        if has_failed.load(Ordering::Relaxed) {
            return Ok(Value::Nil);
        }
        let work = call(&lua, &body, vec![item, Value::Integer(index)]);
        Seat::take(work.inspect_err(|_| has_failed.store(true, Ordering::Relaxed))).await
    };
    gather(&lua, (1..).zip(items_of(&list, "task.map")?).map(one).collect(), options.limit.map_or(4, NonZeroUsize::get))
        .await
}

/// The values in order, or the first error once all have ended, so that none is left half done.
async fn gather(lua: &Lua, all: Vec<impl Future<Output = Result<Value>>>, limit: usize) -> Result<Returned> {
    let numbered: Vec<_> = (1_usize..).zip(all).map(|(index, one)| async move { (index, one.await) }).collect();
    let (values, mut failure, mut ended) = (lua.create_table()?, None, stream::iter(numbered).buffer_unordered(limit));
    while let Some((index, outcome)) = ended.next().await {
        match outcome {
            // A gap would end `ipairs` early.
            Ok(value) => values.raw_set(index, if value.is_nil() { Value::NULL } else { value })?,
            Err(error) => failure = failure.or(Some(error)),
        }
    }
    failure.map_or(Ok(Returned::Lua(Value::Table(values))), Err)
}

async fn retry(Caller { lua, session }: Caller, Callback(body): Callback, options: RetryOptions) -> Result<Returned> {
    let (tries, mut delay, mut attempt) =
        (options.tries.map_or(3, NonZeroU32::get), options.delay.map_or(Duration::from_millis(500), |it| it.0), 1);
    loop {
        let error = match errors::call_for_two(&lua, &body, vec![Value::Integer(attempt.into())]).await {
            Ok((value, _)) => return Ok(Returned::Lua(value)),
            Err(error) => error,
        };
        use ErrorKind::*;
        let would_recur =
            matches!(error.kind(), Usage | Syntax | Permission | Blocked | Budget | Limit | TimeLimit | Cancelled);
        if attempt >= tries || would_recur || error.is_browser_lost() {
            return Err(error);
        }
        session.journal.log(Level::Warn, format!("try {attempt} of {tries} failed: {}", error.summary()));
        tokio::time::sleep(delay).await;
        (attempt, delay) = (attempt + 1, delay.saturating_mul(2));
    }
}
