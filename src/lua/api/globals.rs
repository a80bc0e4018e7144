//! The global functions, and those of Lua's own that the host replaces.

mod require;

use mlua::Value;

use crate::base::permit::denied;
use crate::base::{Error, ErrorKind, Millis, Regex, Result, StopReason};
use crate::journal::{Event, Level};
use crate::lua::arguments::{Callback, Caller, Raw, Rest};
use crate::lua::binding::{Binding, Bindings, Owner, Returned};
use crate::lua::console::{self, Captured, Console, Pause};
use crate::lua::handle::Handle;
use crate::lua::vm::Suite;
use crate::lua::{Settings, convert, errors};

pub(super) fn register(all: &mut Vec<Binding>) {
    Bindings(Owner::Table("_G"), all)
        .add("print", print)
        .add("emit", emit)
        .add("sleep", sleep)
        .add("now", async |caller: Caller| Ok(caller.session.host.started.elapsed().as_secs_f64() * 1000.0))
        .pure("regex", regex)
        .add("configure", async |caller: Caller, settings: Settings| caller.session.configure(settings))
        .add("history", async |caller: Caller| Ok(caller.session.journal.history()))
        .add("metrics", async |caller: Caller| Ok(caller.session.metrics()))
        .add("pause", pause)
        .add("test", test)
        .add("before_each", async |caller: Caller, setup: Callback| {
            declare(&caller, |suite| suite.setups.push(setup.0))
        });
    Bindings(Owner::Table("log"), all)
        .add("debug", async |caller: Caller, values: Rest| log(&caller, Level::Debug, &values))
        .add("info", async |caller: Caller, values: Rest| log(&caller, Level::Info, &values))
        .add("warn", async |caller: Caller, values: Rest| log(&caller, Level::Warn, &values))
        .add("error", async |caller: Caller, values: Rest| log(&caller, Level::Error, &values));
    Bindings(Owner::Class("Regex"), all).add("test", regex_test);
    Bindings(Owner::Table("os"), all).add("exit", exit);
    Bindings(Owner::Table("debug"), all).add("traceback", traceback);
    Bindings(Owner::Table("host"), all)
        .add("find_module", require::find_module)
        .effect("note_effect", async |_: Caller| Ok(()))
        .add("deny", async |_: Caller, what: String| Err::<(), _>(denied(what)))
        .add("exceed", async |_: Caller, what: String| Err::<(), _>(Error::new(ErrorKind::Limit, what)));
}

/// A plain table prints as JSON, which says more than its address.
fn join(caller: &Caller, Rest(values): &Rest) -> Result<String> {
    let show = |value: &Value| {
        let data = Some(value).filter(|it| convert::is_plain_table(it)).and_then(|it| convert::to_data(it).ok());
        data.map_or_else(|| convert::to_text(&caller.lua, value), |json| Ok(json.to_string()))
    };
    let mut line = String::new();
    for (at, value) in values.iter().enumerate() {
        line.extend([if at > 0 { "\t" } else { "" }, &show(value)?]);
        caller.session.host.permit.hold("the line would pass", line.len())?;
    }
    Ok(line)
}

async fn print(caller: Caller, values: Rest) -> Result<()> {
    caller.session.journal.record(Event::Print(join(&caller, &values)?));
    Ok(())
}

fn log(caller: &Caller, level: Level, values: &Rest) -> Result<()> {
    caller.session.journal.log(level, join(caller, values)?);
    Ok(())
}

async fn emit(caller: Caller, Raw(record): Raw) -> Result<()> {
    if record.is_nil() {
        return Err(Error::usage("emit got nil, and needs a record"));
    }
    caller.session.journal.record(Event::Emit(convert::to_data(&record)?));
    Ok(())
}

async fn sleep(_: Caller, time: Millis) -> Result<()> {
    tokio::time::sleep(time.0).await;
    Ok(())
}

async fn regex(_: Caller, source: String, flags: Option<String>) -> Result<Handle> {
    Regex::new(source, flags.unwrap_or_default()).map(Handle::Regex)
}

async fn regex_test(regex: Handle, text: String, caller: Caller) -> Result<bool> {
    let Handle::Regex(regex) = regex else { return Ok(false) };
    let too_long = || Error::new(ErrorKind::Limit, format!("the text is too long for a sandbox to match {regex} with"));
    regex.matcher(caller.permit())?.is_match(&text).ok_or_else(too_long)
}

async fn pause(Caller { lua, session }: Caller) -> Result<()> {
    if session.host.on_pause().is_none() {
        session
            .journal
            .log(Level::Warn, "pause() needs `moonhand run` in a terminal, with no sandbox, so the script goes on");
        return Ok(());
    }
    let Captured { scope, write_back } = console::capture(&lua)?;
    Console::open(&lua, &session, scope, Pause::Called(errors::trace(&lua, Some("pause")).into_iter().next())).await?;
    Ok(write_back.call(())?)
}

async fn test(caller: Caller, name: String, Callback(body): Callback) -> Result<()> {
    declare(&caller, |suite| suite.tests.push((name, body)))
}

fn declare(caller: &Caller, add: impl FnOnce(&mut Suite)) -> Result<()> {
    let mut suite = caller.lua.app_data_mut::<Suite>().ok_or_else(|| {
        Error::usage("tests are declared here, but this is not a test run")
            .with_hint("run the file with `moonhand test`")
    })?;
    add(&mut suite);
    Ok(())
}

/// Unwinds like any other stop, so that the browser is closed.
async fn exit(caller: Caller, Raw(status): Raw, _: Rest) -> Result<()> {
    let code = match status {
        Value::Nil | Value::Boolean(true) => 0,
        other => other.as_integer().and_then(|code| u8::try_from(code).ok()).unwrap_or(1),
    };
    if code == 0 {
        caller.session.save_state().await?;
    }
    caller.session.host.stop.fail(StopReason::ScriptExit(code).into());
    Ok(())
}

async fn traceback(caller: Caller, Raw(message): Raw, _: Rest) -> Result<Returned> {
    if !message.is_nil() && !message.is_string() {
        return Ok(Returned::Lua(message));
    }
    let frames = errors::trace(&caller.lua, None).into_iter().map(|at| format!("\t{}:{}", at.file, at.line));
    let heading = message.as_string().map(|text| text.to_string_lossy()).into_iter().chain(["stack traceback:".into()]);
    Ok(heading.chain(frames).collect::<Vec<_>>().join("\n").into())
}
