//! Looking a name up on a handle.

use std::sync::Arc;

use mlua::{Lua, Value};

use super::BINDINGS;
use crate::base::{Error, Result};
use crate::lua::arguments::{Caller, Raw};
use crate::lua::binding::{Binding, Bindings, Owner, Returned};
use crate::lua::handle::Handle;
use crate::lua::session::Session;
use crate::lua::vm::Classes;
use crate::lua::{errors, slips};

pub(super) fn register(all: &mut Vec<Binding>) {
    Bindings(Owner::Table("host"), all).pure("index", index);
}

async fn index(Caller { lua, session }: Caller, Raw(object): Raw, Raw(key): Raw) -> Result<Returned> {
    let handle = Handle::of(&object).ok_or_else(|| Error::usage("this is not one of Moonhand's objects"))?;
    let class = handle.class();
    if let Handle::Expectation(_) = handle {
        session.bare_expectations.lock().retain(|(bare, _)| *bare != object);
    }
    let methods = lua.app_data_ref::<Classes>().and_then(|classes| classes.0.get(class).cloned());
    if let Some(method) = methods.and_then(|methods| methods.raw_get::<Value>(&key).ok()).filter(Value::is_function) {
        return Ok(Returned::Lua(method));
    }
    Ok(match (handle, key.to_string()?.as_str()) {
        (Handle::Page(page), "keyboard") => Handle::Keyboard(page).into(),
        (Handle::Page(page), "mouse") => Handle::Mouse(page).into(),
        (Handle::Response(response), "status") => response.status.into(),
        (Handle::Response(response), "ok") => response.ok().into(),
        (Handle::Response(response), "url") => (&response.url).into(),
        (Handle::Response(response), "headers") => (&response.headers).into(),
        (Handle::Response(response), "request") => (&response.request).into(),
        (Handle::Context(context), "clipboard") => Handle::Clipboard(context).into(),
        (Handle::Route(route), "request") => route.request().into(),
        (Handle::Dialog(dialog), "type") => dialog.kind().into(),
        (Handle::Dialog(dialog), "message") => dialog.message().into(),
        (Handle::Dialog(dialog), "default_value") => dialog.default_value().into(),
        (Handle::Download(download), "url") => download.url().into(),
        (Handle::Download(download), "suggested_filename") => download.suggested_filename().into(),
        (Handle::Tool(tool), name @ ("name" | "description" | "input_schema" | "annotations")) => {
            serde_json::json!(tool.info)[name].take().into()
        }
        (Handle::Locator(..), _) if key.is_integer() => {
            return Err(
                Error::usage("a locator is not a list").with_hint("write :nth(n) for one match, or :all() for a list")
            );
        }
        (_, name) => {
            let error = slips::unknown_member(class, name, &methods_of(class), &methods_of("Locator"));
            return Err(error.raised_at(|| errors::trace(&lua, Some(name))));
        }
    })
}

fn methods_of(class: &'static str) -> Vec<&'static str> {
    BINDINGS.iter().filter(|binding| binding.owner == Owner::Class(class)).map(|binding| binding.name).collect()
}

/// `==` for handles.
pub(in crate::lua) fn are_same(lua: &Lua, left: &Value, right: &Value) -> bool {
    match (Handle::of(left), Handle::of(right), lua.app_data_ref::<Arc<Session>>()) {
        (Some(Handle::Page(left)), Some(Handle::Page(right)), Some(session)) => left.is(&right, &session),
        (Some(Handle::Secret(left)), Some(Handle::Secret(right)), _) => left == right,
        _ => false,
    }
}
