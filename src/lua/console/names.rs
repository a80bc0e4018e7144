//! What a console's variables hold, in enough detail to complete names from.

use std::collections::BTreeMap;

use mlua::{Table, Value};

use super::Console;
use crate::lua::handle::Handle;

/// A longer table is data, whose keys nobody completes.
const MOST_FIELDS: usize = 300;

/// Variables, or the fields of a table.
pub type Names = BTreeMap<String, Name>;

/// What one of them holds.
#[derive(Debug, Clone, Default)]
pub struct Name {
    /// Its class or module in the definitions, or `function` or `string`.
    pub class: Option<String>,
    /// A table's fields.
    pub fields: Names,
}

impl Console {
    /// The globals and the `local`s, and two levels of their fields.
    pub fn names(&self) -> Names {
        let loaded = self.lua.named_registry_value::<Table>("_LOADED");
        let modules: Vec<(String, Value)> = loaded.iter().flat_map(Table::pairs).flatten().collect();
        self.variables().map(|(name, value)| (name, describe(&value, &modules, 2))).collect()
    }
}

fn describe(value: &Value, modules: &[(String, Value)], depth: usize) -> Name {
    let class = match value {
        Value::Function(_) | Value::String(_) => Some(value.type_name().to_owned()),
        Value::Table(_) => modules.iter().find(|(_, module)| module == value).map(|(name, _)| name.clone()),
        other => Handle::of(other).map(|handle| handle.class().to_owned()),
    };
    let table = value.as_table().filter(|_| depth > 0 && class.as_deref() != Some("_G"));
    let fields = table.into_iter().flat_map(Table::pairs::<Value, Value>).take(MOST_FIELDS).flatten();
    let named = fields
        .filter_map(|(key, field)| Some((key.as_string()?.to_string_lossy(), describe(&field, modules, depth - 1))));
    Name { class, fields: named.collect() }
}
