//! The `json` module.

use std::fmt::Display;

use mlua::Value;
use serde::Deserialize;

use crate::base::files::utf8_text;
use crate::base::json::quote_large_integers;
use crate::base::{Error, Result};
use crate::lua::arguments::{Caller, Raw};
use crate::lua::binding::{Binding, Bindings, Owner, Returned};
use crate::lua::handle::Handle;
use crate::lua::read::Data;
use crate::lua::{build, convert};

#[derive(Default, Deserialize)]
#[serde(default)]
struct EncodeOptions {
    pretty: bool,
}

pub(super) fn register(all: &mut Vec<Binding>) {
    Bindings(Owner::Module("json"), all).add("encode", encode).add("decode", decode).add("object", object);
}

/// Text with a secret in it is a secret too.
async fn encode(caller: Caller, Raw(value): Raw, options: EncodeOptions) -> Result<Returned> {
    let mut holds_secret = false;
    let data = Data::of(&value, &mut |handle| match handle {
        Handle::Secret(text) => {
            holds_secret = true;
            Ok((*text).into())
        }
        other => Err(convert::not_data(&other)),
    })?;
    caller.permit().hold("the indents would pass", if options.pretty { data.indents } else { 0 })?;
    let text = data.to_text(options.pretty)?;
    Ok(if holds_secret { Handle::Secret(text.into()).into() } else { Returned::Bytes(text.into()) })
}

async fn decode(Caller { lua, .. }: Caller, Raw(text): Raw) -> Result<Returned> {
    let text =
        text.as_string().ok_or_else(|| Error::usage(format!("json.decode needs text, not {}", text.type_name())))?;
    let bytes = text.as_bytes();
    let not_json = |cause: &dyn Display| Error::usage(format!("the text is not JSON: {cause}"));
    let text = utf8_text(&bytes).map_err(|error| not_json(&error.summary()))?;
    let text = quote_large_integers(&text);
    let mut parser = serde_json::Deserializer::from_str(&text);
    let value = build::from_data(&lua, &mut parser)?.and_then(|value| parser.end().map(|()| value));
    value.map(Returned::Lua).map_err(|cause| not_json(&cause))
}

async fn object(Caller { lua, .. }: Caller, Raw(fields): Raw) -> Result<Returned> {
    let table = match fields {
        Value::Nil => lua.create_table()?,
        Value::Table(table) => table,
        other => return Err(Error::usage(format!("json.object needs a table, not {}", other.type_name()))),
    };
    match table.metatable() {
        None => table.set_metatable(Some(convert::object_metatable(&lua, std::iter::empty())?))?,
        Some(own) if table.is_empty() && !own.contains_key(convert::KEYS)? => {
            return Err(Error::usage("json.object cannot mark an empty table that has a metatable of its own"));
        }
        Some(_) => {}
    }
    Ok(Returned::Lua(Value::Table(table)))
}
