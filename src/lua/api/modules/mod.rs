//! The built-in modules that `require` gives.

mod base64;
mod crawl;
mod csv;
mod fs;
mod http;
mod json;
mod model;
mod parse;
mod task;
mod time;
mod url;
mod values;

pub(super) use self::values::MaybeSecret;
use crate::lua::binding::Binding;

pub(super) fn register(all: &mut Vec<Binding>) {
    for register in [
        base64::register,
        crawl::register,
        csv::register,
        fs::register,
        http::register,
        json::register,
        model::register,
        parse::register,
        task::register,
        time::register,
        url::register,
    ] {
        register(all);
    }
}
