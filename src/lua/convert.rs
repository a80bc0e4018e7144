//! Between Lua values and JSON. Nothing is dropped: what JSON cannot carry is an error.

use mlua::{Lua, Table, Value};
use serde_json::{Map, Value as Json};

use super::handle::Handle;
use crate::base::{Error, ErrorKind, Permit, Result};
use crate::secrets::MASK;

/// As deep as `evaluate` results go. A table that holds itself ends here too.
pub(super) const DEEPEST: usize = 1000;

/// In the metatable of a table that is an object: its keys, in order.
pub(super) const KEYS: &str = "__keys";

/// In the [`KEYS`] table: a list of the fields that are written as null where the object lacks them.
pub(super) const NULL_FIELDS_INDEX: i64 = 1;

/// Decides what a handle becomes.
pub(super) type HandleRule<'a> = &'a mut dyn FnMut(Handle) -> Result<Json>;

/// A value as data: for `emit`, and a script's result.
pub(super) fn to_data(value: &Value) -> Result<Json> {
    to_json(value, &mut |handle| match handle {
        Handle::Secret(_) => Ok(MASK.into()),
        other => Err(not_data(&other)),
    })
}

pub(super) fn not_data(handle: &Handle) -> Error {
    let error = Error::usage(format!("a {} cannot be written as JSON", handle.class().to_lowercase()));
    match handle {
        Handle::Locator(..) => error.with_hint("read something from it, such as :inner_text() or :count()"),
        _ => error,
    }
}

pub(super) fn to_json(value: &Value, handles: HandleRule<'_>) -> Result<Json> {
    super::read::Data::of(value, handles)?.to_json()
}

/// What may still be taken in going through a value. A small table that holds one thing many times is large as data.
pub(super) struct Allowance {
    permit: Permit,
    used: usize,
}

impl Allowance {
    pub fn for_value(value: &Value) -> Self {
        let lua = value.as_table().and_then(|table| table.weak_lua().try_upgrade());
        Self { permit: lua.and_then(|lua| Some(lua.app_data_ref::<Permit>()?.clone())).unwrap_or_default(), used: 0 }
    }

    /// Counts one item, and the bytes that it holds.
    pub fn take(&mut self, bytes: usize) -> Result<()> {
        self.used += 32 + bytes;
        self.permit.hold("as data, the table would pass", self.used)
    }
}

/// A script's value as a type of the host's.
pub(crate) fn typed<T: serde::de::DeserializeOwned>(mut value: Json) -> Result<T> {
    // A type that takes either keeps its floats.
    if let Ok(fitting) = T::deserialize(&value) {
        return Ok(fitting);
    }
    super::arguments::whole_floats_to_integers(&mut value);
    // Lua cannot tell an empty list from an empty object.
    let as_object =
        value.as_array().filter(|it| it.is_empty()).and_then(|_| T::deserialize(Json::Object(Map::new())).ok());
    serde_path_to_error::deserialize(value).or_else(|cause| {
        let place = if cause.path().iter().len() == 0 { String::new() } else { format!(" at `{}`", cause.path()) };
        as_object.ok_or_else(|| {
            Error::new(ErrorKind::Schema, format!("the script's value does not fit{place}: {}", cause.inner()))
        })
    })
}

/// Each key's place in a table that came from an object. Other keys come last.
pub(super) fn key_order(table: &Table) -> impl Fn(&str) -> usize {
    let order = table.metatable().and_then(|it| it.raw_get::<Option<Table>>(KEYS).ok()?);
    move |key| order.as_ref().and_then(|order| order.raw_get::<Option<usize>>(key).ok()?).unwrap_or(usize::MAX)
}

/// Whether a value is a table that has no text of its own.
pub(super) fn is_plain_table(value: &Value) -> bool {
    value
        .as_table()
        .is_some_and(|table| table.metatable().is_none_or(|meta| !meta.contains_key("__tostring").unwrap_or(true)))
}

/// A value as Lua's `tostring` writes it.
pub(super) fn to_text(lua: &Lua, value: &Value) -> mlua::Result<String> {
    lua.coerce_string(value.clone())?.map_or_else(|| value.to_string(), |text| Ok(text.to_string_lossy()))
}

/// JSON as a Lua value. Null is `nil`, except in a list.
pub(super) fn from_json(lua: &Lua, json: &Json) -> mlua::Result<Value> {
    super::build::from_data(lua, json)?.map_err(mlua::Error::external)
}

/// Converts rows that all have the same fields. A field that is null in every row is nil in Lua, but is written as null,
/// so that a table keeps its column.
pub(super) fn from_records(lua: &Lua, records: Vec<Map<String, Json>>) -> mlua::Result<Value> {
    let is_null_everywhere = |name: &&String| records.iter().all(|record| record.get(*name).is_none_or(Json::is_null));
    let null_fields = records.first().into_iter().flat_map(Map::keys).filter(is_null_everywhere);
    let null_fields: Vec<String> = null_fields.cloned().collect();
    let rows = from_json(lua, &records.into())?;
    if let Some(rows) = rows.as_table().filter(|_| !null_fields.is_empty()) {
        rows.sequence_values::<Table>().try_for_each(|row| set_null_fields(&row?, &null_fields))?;
    }
    Ok(rows)
}

/// Has the fields with `names` be written as null while `object`, which [`from_json`] made, lacks them.
pub(super) fn set_null_fields(object: &Table, names: &[String]) -> mlua::Result<()> {
    let Some(metatable) = object.metatable() else { return Ok(()) };
    metatable.raw_get::<Table>(KEYS)?.raw_set(NULL_FIELDS_INDEX, names)
}

/// What marks a table as an object whose keys have this order.
pub(super) fn object_metatable<'a>(lua: &Lua, keys: impl Iterator<Item = &'a String>) -> mlua::Result<Table> {
    lua.create_table_from([(KEYS, lua.create_table_from(keys.map(String::as_str).zip(1..))?)])
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn any_json() -> impl Strategy<Value = Json> {
        let leaf = prop_oneof![
            any::<bool>().prop_map(Json::from),
            any::<i64>().prop_map(Json::from),
            (-1e9..1e9_f64).prop_map(Json::from),
            ".{0,6}".prop_map(Json::from),
        ];
        leaf.prop_recursive(4, 32, 5, |inner| {
            prop_oneof![
                prop::collection::vec(prop_oneof![inner.clone(), Just(Json::Null)], 0..5).prop_map(Json::from),
                prop::collection::vec(("[a-c1]{0,2}", inner), 0..5)
                    .prop_map(|fields| Json::Object(fields.into_iter().collect())),
            ]
        })
    }

    proptest! {
        #![proptest_config(crate::base::seeded())]
        #[test]
        fn json_survives_a_trip_through_lua(json in any_json()) {
            let lua = Lua::new();
            prop_assert_eq!(to_data(&from_json(&lua, &json).unwrap()).unwrap().to_string(), json.to_string());
            let text = json.to_string();
            let parsed = super::super::build::from_data(&lua, &mut serde_json::Deserializer::from_str(&text));
            let expected: Json = serde_json::from_str(&text).unwrap();
            let data = super::super::read::Data::of(&parsed.unwrap().unwrap(), &mut |it| Err(not_data(&it))).unwrap();
            prop_assert_eq!(data.to_text(false).unwrap(), expected.to_string());
            prop_assert_eq!(data.to_text(true).unwrap(), format!("{expected:#}"));
        }
    }
}
