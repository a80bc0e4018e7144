//! The global `args`, which raises an error for a misspelt name instead of returning nil.

use std::collections::HashSet;

use mlua::{Lua, Table, Value};

use super::session::Session;
use super::{Script, Setup, convert, errors};
use crate::base::Error;
use crate::base::argument_usage::{ArgumentAccess, ArgumentUsage};
use crate::base::csv::loose_name;
use crate::journal::Level;

/// Shorter names are within one edit of too many others.
const MIN_NEAR_MISS_LENGTH: usize = 3;

/// From this length on, two edits are a near miss.
const MIN_TWO_EDIT_LENGTH: usize = 8;

/// The sources that the VM has compiled. They are scanned only when a read is a near miss.
#[derive(Default)]
struct CompiledSources {
    unscanned: Vec<String>,
    accesses: Vec<ArgumentAccess>,
    warned_names: HashSet<String>,
}

pub(super) fn register_source(lua: &Lua, script: &Script) {
    if let Some(mut sources) = lua.app_data_mut::<CompiledSources>() {
        sources.unscanned.push(script.text().into_owned());
    }
}

pub(super) fn create_args_table(lua: &Lua, setup: &Setup) -> mlua::Result<Value> {
    let args = convert::from_json(lua, &serde_json::json!(setup.args))?;
    let Some(metatable) = args.as_table().and_then(Table::metatable).filter(|_| !setup.args.is_empty()) else {
        return Ok(args);
    };
    let null_names: Vec<_> =
        setup.args.iter().filter(|(_, value)| value.is_null()).map(|(name, _)| name.clone()).collect();
    if let Some(args) = args.as_table().filter(|_| !null_names.is_empty()) {
        convert::set_null_fields(args, &null_names)?;
    }
    lua.set_app_data(CompiledSources::default());
    let provided_names: Vec<String> = setup.args.keys().cloned().collect();
    let has_row = setup.has_row;
    let index = lua.create_function(move |lua, (args, key): (Table, Value)| {
        let Some(name) = key.as_string().map(|key| key.to_string_lossy()) else { return Ok(Value::Nil) };
        // A JSON null is provided, but absent from the table.
        if provided_names.contains(&name) {
            return Ok(Value::Nil);
        }
        let mut matches = provided_names.iter().filter(|provided| loose_name(provided) == loose_name(&name));
        match (matches.next(), matches.next()) {
            (Some(column), None) if has_row => args.raw_get(column.as_str()),
            _ => check_absent_name(lua, &name, &provided_names).map(|()| Value::Nil),
        }
    })?;
    metatable.raw_set("__index", index)?;
    Ok(args)
}

/// Fails if `name` is a near miss of a provided name that no source reads.
fn check_absent_name(lua: &Lua, name: &str, provided_names: &[String]) -> mlua::Result<()> {
    let candidates: Vec<_> = provided_names.iter().filter(|provided| is_near_miss(name, provided)).collect();
    let Some(mut sources) = lua.app_data_mut::<CompiledSources>().filter(|_| !candidates.is_empty()) else {
        return Ok(());
    };
    for source in std::mem::take(&mut sources.unscanned) {
        sources.accesses.extend(ArgumentUsage::scan(&source).accesses);
    }
    let is_read = |provided: &str| {
        sources.accesses.iter().any(|access| access.name != name && loose_name(&access.name) == loose_name(provided))
    };
    let Some(provided) = candidates.into_iter().find(|provided| !is_read(provided)) else { return Ok(()) };
    let message = format!("args.{name} is not set, but the script never reads the similar {provided:?}");
    // With a default, the name may be an unrelated option, as `page` is next to `age`. The same letters in another
    // order or case are not.
    let has_default = sources.accesses.iter().any(|access| access.name == name && access.has_default);
    let is_warning = has_default && sort_letters(name) != sort_letters(provided);
    let is_first_warning = is_warning && sources.warned_names.insert(name.to_owned());
    drop(sources);
    if !is_warning {
        let error =
            Error::usage(message).with_hint(format!("fix the name, or write rawget(args, {name:?}) if it is optional"));
        return Err(mlua::Error::external(error.raised_at(|| errors::trace(lua, Some(name)))));
    }
    if let Some(session) = lua.app_data_ref::<std::sync::Arc<Session>>().filter(|_| is_first_warning) {
        session.journal.log(Level::Warn, message);
    }
    Ok(())
}

fn is_near_miss(name: &str, provided: &str) -> bool {
    let (name, provided) = (loose_name(name), loose_name(provided));
    let is_numbered_variant = name.trim_end_matches(char::is_numeric) == provided.trim_end_matches(char::is_numeric);
    let length = name.chars().count().min(provided.chars().count());
    let max_distance = if length >= MIN_TWO_EDIT_LENGTH { 2 } else { 1 };
    name == provided
        || (!is_numbered_variant
            && length >= MIN_NEAR_MISS_LENGTH
            && strsim::osa_distance(&name, &provided) <= max_distance)
}

fn sort_letters(name: &str) -> Vec<char> {
    let mut letters: Vec<char> = loose_name(name).chars().collect();
    letters.sort_unstable();
    letters
}
