//! Everything that scripts can call, as lists of names and short functions. `stdlib/types` describes each.

mod agent;
mod batch;
mod browser;
mod context;
mod custom_model;
mod events;
mod expect;
mod finders;
mod globals;
mod input;
mod locator;
mod members;
mod modules;
mod network;
mod page;
mod secret;
mod verbs;

use std::sync::LazyLock;

pub(super) use members::are_same;

use super::binding::{Binding, Owner};

pub(super) static BINDINGS: LazyLock<Vec<Binding>> = LazyLock::new(|| {
    let mut all = Vec::new();
    for register in [
        agent::register,
        batch::register,
        browser::register,
        context::register,
        events::register,
        expect::register,
        finders::register,
        globals::register,
        input::register,
        locator::register,
        members::register,
        modules::register,
        network::register,
        page::register,
        secret::register,
        verbs::register,
    ] {
        register(&mut all);
    }
    all
});

/// A function that the host gives to scripts.
#[derive(Debug, Clone)]
pub struct Registered {
    /// As the definitions name it: `Page:navigate`, `json.encode` or `sleep`.
    pub name: String,
    /// The names in its table of options, if it takes one.
    pub options: Option<Vec<&'static str>>,
}

/// Every function that the host adds to Lua's own.
pub fn registered() -> Vec<Registered> {
    let describe = |binding: &Binding| {
        let name = match (binding.owner, binding.name) {
            (Owner::Table("host" | "os" | "debug"), _) | (Owner::Table("_G"), "print") => return None,
            (Owner::Table("_G"), name) => name.to_owned(),
            (Owner::Table(table) | Owner::Module(table), name) => format!("{table}.{name}"),
            (Owner::Class(class), name) => format!("{class}:{name}"),
        };
        Some(Registered { name, options: binding.options.clone() })
    };
    BINDINGS.iter().filter_map(describe).collect()
}
