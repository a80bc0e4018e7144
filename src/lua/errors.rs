//! Errors on their way into Lua and out again, with the user's line taken from the stack as data.

use mlua::{AnyUserData, Function, Lua, Table, Value};

use super::{Script, convert, sandbox, slips};
use crate::base::{Error, ErrorKind, Location, Result};

/// The registry's name for the Lua function that makes an error table.
pub(super) const WRAP: &str = "moonhand.wrap_error";

/// In an error table's metatable: the error that it stands for.
const ORIGINAL: &str = "original";

const MOST_FRAMES: usize = 8;

impl From<mlua::Error> for Error {
    fn from(error: mlua::Error) -> Self {
        match (error.downcast_ref::<Error>(), &error) {
            (Some(ours), _) => ours.clone(),
            (None, mlua::Error::CallbackError { cause, .. }) => Self::from(mlua::Error::clone(cause)),
            (None, mlua::Error::MemoryError(_)) => Error::new(ErrorKind::Limit, "Lua's memory would pass its limit"),
            (None, _) => Error::new(ErrorKind::Script, error.to_string().lines().next().unwrap_or_default()),
        }
    }
}

/// The calls under way in users' files, innermost first, each with the short name that Lua's messages give its file.
fn frames(lua: &Lua) -> impl Iterator<Item = (Location, String)> {
    let frame = |debug: &mlua::debug::Debug| {
        let source = debug.source();
        let file = source.source?.strip_prefix('@')?.to_owned();
        Some((Location { file, line: debug.current_line()?, callee: None }, source.short_src?.into_owned()))
    };
    (0..).map_while(move |level| lua.inspect_stack(level, frame)).flatten().take(MOST_FRAMES)
}

/// The line that is running in a user's file. A call from the built-in Lua has none.
pub(super) fn place(lua: &Lua) -> Option<Location> {
    frames(lua).next().map(|(location, _)| location)
}

pub(super) fn trace(lua: &Lua, callee: Option<&str>) -> Vec<Location> {
    let mut trace: Vec<_> = frames(lua).map(|(location, _)| location).collect();
    if let Some(innermost) = trace.first_mut() {
        innermost.callee = callee.map(str::to_owned);
    }
    trace
}

/// The table that `pcall` gives for an error.
pub(super) fn to_table(lua: &Lua, error: Error) -> mlua::Result<Value> {
    let (fields, message) =
        (lua.create_table_from([("kind", error.kind().to_string())])?, lua.create_string(error.message())?);
    fields.raw_set("message", &message)?;
    if let Some(Location { file, line, .. }) = error.location() {
        fields.raw_set("file", file.as_str())?;
        fields.raw_set("line", *line)?;
    }
    // The original weighs as much as its message, which a limit on memory should see.
    let original = lua.create_any_userdata(error)?;
    original.set_user_value(message)?;
    lua.named_registry_value::<Function>(WRAP)?.call((fields, original))
}

/// Whatever Lua raised, as an error. It must run before the stack unwinds.
fn from_raised(lua: &Lua, raised: &Value) -> Error {
    let original =
        raised.as_table().and_then(Table::metatable).and_then(|meta| meta.raw_get::<AnyUserData>(ORIGINAL).ok());
    if let Some(error) = original.and_then(|original| original.borrow::<Error>().ok()) {
        return error.clone();
    }
    let text = match raised {
        Value::Error(error) => return Error::from(mlua::Error::clone(error)).raised_at(|| trace(lua, None)),
        _ if convert::is_plain_table(raised) => {
            convert::to_data(raised).map_or_else(|_| "a table was raised".to_owned(), |json| json.to_string())
        }
        other => convert::to_text(lua, other).unwrap_or_else(|_| other.type_name().to_owned()),
    };
    // Lua starts a message with the place that it blames, which `error(message, 2)` may put further out.
    let frames: Vec<_> = frames(lua).collect();
    let blamed = frames
        .iter()
        .enumerate()
        .find_map(|(depth, (at, short))| Some((depth, text.strip_prefix(&format!("{short}:{}: ", at.line))?)));
    let (depth, message) = blamed.unwrap_or((0, &text));
    let error = sandbox::explain(lua, message).unwrap_or_else(|| {
        slips::runtime_hint(lua, message).into_iter().fold(Error::new(ErrorKind::Script, message), Error::with_hint)
    });
    error.raised_at(|| frames[depth..].iter().map(|(at, _)| at.clone()).collect())
}

/// For a run that opens a console when it fails: the latest error's text, and the variables where it was raised.
pub(super) struct LastFailure(pub Option<(String, Table)>);

/// An error that leaves a callback is raised again further out, where the variables are others.
fn note_failure(lua: &Lua, error: &Error) {
    let text = lua.app_data_ref::<LastFailure>().map(|last| (error.to_string(), last.0.clone()));
    if let Some((text, _)) = text.filter(|(text, last)| last.as_ref().is_none_or(|(earlier, _)| earlier != text)) {
        lua.set_app_data(LastFailure(super::console::capture(lua).ok().map(|captured| (text, captured.scope))));
    }
}

/// Lua's own `xpcall`, and a handler for it that makes an [`Error`] while the stack is still there.
#[derive(Clone)]
struct Catcher {
    xpcall: Function,
    capture: Function,
}

pub(super) fn install(lua: &Lua) -> mlua::Result<()> {
    let capture = lua.create_function(|lua, raised: Value| {
        let error = from_raised(lua, &raised);
        note_failure(lua, &error);
        lua.create_any_userdata(error)
    })?;
    lua.set_app_data(Catcher { xpcall: lua.globals().get("xpcall")?, capture });
    Ok(())
}

/// Calls a Lua function, which may wait, and gives its first value.
pub(super) async fn call(lua: &Lua, function: &Function) -> Result<Value> {
    call_for_two(lua, function, Vec::new()).await.map(|(first, _)| first)
}

pub(super) async fn call_for_two(lua: &Lua, function: &Function, arguments: Vec<Value>) -> Result<(Value, Value)> {
    let catcher = lua.app_data_ref::<Catcher>().map(|it| it.clone());
    let Catcher { xpcall, capture } = catcher.ok_or(mlua::Error::CallbackDestructed)?;
    match xpcall.call_async::<(bool, Value, Value)>((function, capture, mlua::Variadic::from_iter(arguments))).await? {
        (true, first, second) => Ok((first, second)),
        (false, raised, _) => {
            let captured = raised.as_userdata().and_then(|it| it.borrow::<Error>().ok()).map(|error| error.clone());
            Err(captured.unwrap_or_else(|| from_raised(lua, &raised)))
        }
    }
}

/// Compiles a script. Bytecode is refused, since the VM does not check it.
pub(super) fn compile(lua: &Lua, script: &Script) -> Result<Function> {
    super::args_table::register_source(lua, script);
    let chunk = lua.load(script.code()).set_name(script.chunk_name()).set_mode(mlua::chunk::ChunkMode::Text);
    chunk.into_function().map_err(|error| {
        let mlua::Error::SyntaxError { message, .. } = &error else { return error.into() };
        // A syntax error has no stack to ask, only its message: `file:line: problem`.
        let mut parts = message.match_indices(':').filter_map(|(colon, _)| message[colon + 1..].split_once(": "));
        let Some((line, problem)) = parts.find_map(|(line, problem)| Some((line.parse().ok()?, problem))) else {
            return Error::new(ErrorKind::Syntax, format!("{}: {message}", script.name()));
        };
        let callee = problem.rsplit_once(" near '").and_then(|(_, token)| token.strip_suffix('\'')).map(str::to_owned);
        let error = Error::new(ErrorKind::Syntax, problem)
            .raised_at(|| vec![Location { file: script.name().to_owned(), line, callee }]);
        script.line(line).and_then(|source| slips::syntax_hint(&source)).into_iter().fold(error, Error::with_hint)
    })
}
