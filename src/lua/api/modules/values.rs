//! Arguments that several modules take: bytes, and values in which a secret matters.

use mlua::Value;
use serde::de::DeserializeOwned;

use crate::base::{Error, Result};
use crate::lua::arguments::{Argument, Call, Raw};
use crate::lua::binding::Returned;
use crate::lua::handle::Handle;

/// A string that need not be text. It is not a secret.
pub(super) struct Bytes(pub mlua::LuaString);

/// A `T`, and whether any part of it came as a secret.
pub(in crate::lua::api) struct MaybeSecret<T>(pub T, pub bool);

/// A `T` that is about to go where nothing masks it, and so may hold no secret.
pub(super) struct Public<T>(pub T);

impl Argument for Bytes {
    fn take(call: &mut Call) -> Result<Self> {
        let Some(Value::String(bytes)) = call.values.front().cloned() else {
            let value = call.next();
            return Err(match Handle::of(&value) {
                Some(Handle::Secret(_)) => exposed(call),
                _ => call.wrong(&format!("got {}, expected a string", value.type_name())),
            });
        };
        Raw::take(call).map(|_| Self(bytes))
    }
}

impl<T: Argument> Argument for MaybeSecret<T> {
    fn take(call: &mut Call) -> Result<Self> {
        let before = call.secrets_taken;
        Ok(Self(T::take(call)?, call.secrets_taken > before))
    }

    fn options() -> Option<Vec<&'static str>> {
        T::options()
    }
}

impl<T: DeserializeOwned + Send + 'static> Argument for Public<T> {
    fn take(call: &mut Call) -> Result<Self> {
        match MaybeSecret::take(call)? {
            MaybeSecret(value, false) => Ok(Self(value)),
            MaybeSecret(_, true) => {
                // The message is about this argument, and not the next.
                call.taken.pop();
                Err(exposed(call))
            }
        }
    }
}

fn exposed(call: &Call) -> Error {
    call.wrong("it holds a secret, which would be left in the clear").with_hint("if that is meant, pass its :reveal()")
}

/// Text that was made from a secret is a secret too.
pub(super) fn text_or_secret(text: impl Into<String>, is_secret: bool) -> Returned {
    let text = text.into();
    if is_secret { Handle::Secret(text.into()).into() } else { text.into() }
}
