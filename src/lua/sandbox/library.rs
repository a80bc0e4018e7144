//! Lua's own library, as a sandbox has it. `stdlib/sandbox.lua` does the rest.

use std::ffi::c_int;

use mlua::{Function, Lua, LuaString, Table, Value, ffi};

use super::patterns::Rehearsal;
use crate::base::permit::{denied, over_limit};
use crate::base::{Error, Permit};
use crate::lua::Stop;
use crate::lua::handle::Handle;

const CONFINEMENT: &str = include_str!("../../../stdlib/sandbox.lua");

/// What a sandbox lacks, as Lua's messages name it.
const WITHHELD: [(&str, &str); 7] = [
    ("global 'io'", "the fs module reads and writes in the granted folders"),
    ("global 'os'", "require(\"time\") has the date, and args and secret(name) have the settings"),
    ("global 'debug'", "pcall gives an error's file and line"),
    ("global 'package'", "require finds the built-in modules, the host's, and the script's own"),
    ("global 'dofile'", "use require"),
    ("global 'loadfile'", "use require"),
    ("field 'dump'", "bytecode can be neither made nor loaded"),
];

pub(in crate::lua) fn confine(lua: &Lua, internals: &Table, permit: &Permit, stop: Stop) -> mlua::Result<()> {
    let has_metafield = |_: &Lua, (list, name): (Table, LuaString)| {
        list.metatable().map_or(Ok(false), |meta| meta.raw_get::<Value>(name).map(|it| !it.is_nil()))
    };
    internals.raw_set("guard", lua.create_function(guard)?)?;
    internals.raw_set("is_cheap", lua.create_function(is_cheap)?)?;
    internals.raw_set("has_metafield", lua.create_function(has_metafield)?)?;
    internals.raw_set("is_stopping", lua.create_function(move |_, ()| Ok(stop.reason_at(stop.depth()).is_some()))?)?;
    lua.load(CONFINEMENT).set_name("=moonhand").call::<()>(internals)?;
    lua.set_app_data(permit.clone());
    lua.set_memory_limit(permit.memory()).map(drop)
}

/// One of Lua's C functions, with `check` called first. Any values that it gives replace the first arguments. Both run
/// in one frame, so that Lua's messages keep their names and lines.
fn guard(lua: &Lua, (original, check): (Function, Function)) -> mlua::Result<Function> {
    const CHECKED: c_int = 5;
    unsafe extern "C-unwind" fn enter(state: *mut ffi::lua_State) -> c_int {
        // SAFETY: Lua gives a C function room for 20 more values, and this frame owns nothing that a jump could leak.
        // The functions that are guarded have no upvalues of their own.
        unsafe {
            let given = ffi::lua_gettop(state);
            ffi::lua_pushvalue(state, ffi::lua_upvalueindex(2));
            for index in 1..=given.min(CHECKED) {
                ffi::lua_pushvalue(state, index);
            }
            ffi::lua_call(state, given.min(CHECKED), ffi::LUA_MULTRET);
            let replaced = ffi::lua_gettop(state) - given;
            for index in 1..=replaced {
                ffi::lua_copy(state, given + index, index);
            }
            ffi::lua_settop(state, given.max(replaced));
            ffi::lua_tocfunction(state, ffi::lua_upvalueindex(1)).map_or(0, |original| original(state))
        }
    }
    // SAFETY: the two arguments are on the stack, and become the closure's upvalues.
    unsafe { lua.exec_raw((original, check), |state| ffi::lua_pushcclosure(state, enter, 2)) }
}

/// Whether a search ends soon. `how` is the function's name, or `plain`. Lua refuses wrong arguments by itself.
fn is_cheap(
    lua: &Lua,
    (how, text, pattern, start, most, replacement): (LuaString, Value, Value, Value, Value, Value),
) -> mlua::Result<bool> {
    let (Some(text), Some(pattern)) = (lua.coerce_string(text)?, lua.coerce_string(pattern)?) else { return Ok(true) };
    let (text, pattern) = (text.as_bytes(), pattern.as_bytes());
    let from = match lua.coerce_integer(start)?.unwrap_or(1) {
        start @ 1.. => start.unsigned_abs() as usize - 1,
        0 => 0,
        from_end => text.len().saturating_sub(from_end.unsigned_abs() as usize),
    };
    let most = lua.coerce_integer(most)?.map_or(usize::MAX, |most| most.try_into().unwrap_or(0));
    let mut rehearsal = Rehearsal::new(&text, &pattern);
    rehearsal.steps_for_each_match =
        replacement.as_string().map_or(0, |it| memchr::memchr_iter(b'%', &it.as_bytes()).count());
    Ok(match &*how.as_bytes() {
        b"find" if !pattern.iter().any(|byte| b"^$*+?.([%-".contains(byte)) => rehearsal.find_plain(from).is_ok(),
        b"plain" => rehearsal.find_plain(from).is_ok(),
        how => rehearsal.search(from, most, how != b"gmatch").is_ok(),
    })
}

/// What one of Lua's own messages comes to in a sandbox.
pub(in crate::lua) fn explain(lua: &Lua, message: &str) -> Option<Error> {
    let memory = lua.app_data_ref::<Permit>()?.memory();
    if message == "not enough memory" {
        return Some(over_limit("Lua's memory would pass", memory, "--max-memory"));
    }
    let (name, hint) = WITHHELD.iter().find(|(name, _)| message.contains(&format!("a nil value ({name})")))?;
    Some(denied(format_args!("use {}", name.split('\'').nth(1)?)).with_hint(*hint))
}

/// What a handle holds outside Lua's memory, as a value that weighs the same inside it.
pub(in crate::lua) fn weigh(lua: &Lua, handle: &Handle) -> mlua::Result<Option<LuaString>> {
    const NEGLIGIBLE: usize = 256;
    if lua.app_data_ref::<Permit>().is_none() {
        return Ok(None);
    }
    let bytes = match handle {
        Handle::Secret(text) => text.len(),
        Handle::Locator(_, query) => serde_json::to_vec(query).map_or(0, |json| json.len()),
        Handle::Regex(regex) => regex.to_string().len(),
        _ => 0,
    };
    (bytes > NEGLIGIBLE).then(|| lua.create_string(vec![0; bytes])).transpose()
}
