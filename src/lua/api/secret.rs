//! Secrets.

use mlua::Value;
use serde::Deserialize;

use crate::base::{Error, Result};
use crate::lua::arguments::{Caller, Raw};
use crate::lua::binding::{Binding, Bindings, Owner, Returned};
use crate::lua::convert;
use crate::lua::handle::Handle;

#[derive(Default, Deserialize)]
#[serde(default)]
struct SecretOptions {
    domains: Vec<String>,
}

pub(super) fn register(all: &mut Vec<Binding>) {
    Bindings(Owner::Table("_G"), all).pure("secret", secret);
    Bindings(Owner::Class("Secret"), all).add("reveal", async |secret: Handle| Ok(text_of(&secret))).add("totp", totp);
    Bindings(Owner::Table("host"), all).pure("concat", concat);
}

fn text_of(handle: &Handle) -> String {
    if let Handle::Secret(text) = handle { text.to_string() } else { handle.to_string() }
}

async fn secret(caller: Caller, name: String, options: SecretOptions) -> Result<Handle> {
    let domains = options.domains.iter().map(|rule| rule.parse()).collect::<Result<_>>()?;
    let (host, value) = (&caller.session.host, caller.session.host.secret(&name)?);
    host.secrets.add(&name, &value, domains).map(|()| Handle::Secret(value.into()))
}

async fn totp(seed: Handle, caller: Caller) -> Result<Handle> {
    caller
        .session
        .host
        .secrets
        .generate_one_time_code(&text_of(&seed), jiff::Timestamp::now())
        .map(|code| Handle::Secret(code.into()))
}

/// `..` with a handle on either side. Joined with anything, a secret stays a secret.
async fn concat(caller: Caller, Raw(left): Raw, Raw(right): Raw) -> Result<Returned> {
    let part = |value: &Value| match (Handle::of(value), value) {
        (Some(handle), _) => Ok(text_of(&handle)),
        (None, Value::String(_) | Value::Integer(_) | Value::Number(_)) => Ok(convert::to_text(&caller.lua, value)?),
        (None, other) => Err(Error::usage(format!("attempt to concatenate a {} value", other.type_name()))),
    };
    let joined = part(&left)? + &part(&right)?;
    let is_secret = [left, right].iter().any(|value| matches!(Handle::of(value), Some(Handle::Secret(_))));
    Ok(if is_secret { Handle::Secret(joined.into()).into() } else { joined.into() })
}
