//! The `parse` module.

use serde::Deserialize;

use crate::base::parse::{self, Locale};
use crate::base::{Error, Result};
use crate::lua::arguments::Caller;
use crate::lua::binding::{Binding, Bindings, Owner};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Options {
    locale: Option<String>,
}

pub(super) fn register(all: &mut Vec<Binding>) {
    Bindings(Owner::Module("parse"), all)
        .add("number", async |_: Caller, text: String, options: Options| parse::number(&text, &options.locale()?))
        .add("money", async |_: Caller, text: String, options: Options| parse::money(&text, &options.locale()?))
        .add("date", async |_: Caller, text: String, options: Options| parse::date(&text, &options.locale()?));
}

impl Options {
    /// A page's unknown language is passed over, but one that a script names is a slip.
    fn locale(&self) -> Result<Locale> {
        match (&self.locale, Locale::new(self.locale.as_deref())) {
            (Some(tag), locale) if locale == Locale::default() => {
                Err(Error::usage(format!("unknown locale {tag:?}"))
                    .with_hint("write a tag such as \"en-US\" or \"de\""))
            }
            (_, locale) => Ok(locale),
        }
    }
}
