//! The `csv` module.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use mlua::{Function, Lua, Table, Value};
use serde::Deserialize;
use serde_json::Value as Json;

use super::values::{Bytes, Public};
use crate::base::Result;
use crate::base::csv::{self, Delimiter, ReadOptions, WriteOptions, loose_name};
use crate::lua::arguments::Caller;
use crate::lua::binding::{Binding, Bindings, Owner, Returned};
use crate::lua::convert;

#[derive(Default, Deserialize)]
#[serde(default)]
struct EncodeOptions {
    delimiter: Option<Delimiter>,
    columns: Vec<String>,
    header: Option<bool>,
    bom: bool,
}

/// Not flattened, which would hide the names from the check for unknown options.
#[derive(Default, Deserialize)]
#[serde(default)]
struct FileOptions {
    delimiter: Option<Delimiter>,
    columns: Vec<String>,
    header: Option<bool>,
    bom: bool,
    append: bool,
}

impl From<EncodeOptions> for WriteOptions {
    fn from(EncodeOptions { delimiter, columns, header, bom }: EncodeOptions) -> Self {
        Self { delimiter, columns, headless: header == Some(false), bom }
    }
}

pub(super) fn register(all: &mut Vec<Binding>) {
    Bindings(Owner::Module("csv"), all)
        .add("read", read)
        .add("decode", decode)
        .effect("write", write)
        .add("encode", encode);
}

async fn read(caller: Caller, path: PathBuf, options: ReadOptions) -> Result<Returned> {
    to_rows(&caller.lua, csv::read(caller.permit().load(&path)?, &options)?)
}

async fn decode(caller: Caller, Bytes(text): Bytes, options: ReadOptions) -> Result<Returned> {
    to_rows(&caller.lua, csv::decode(&text.as_bytes(), &options)?)
}

async fn write(caller: Caller, path: PathBuf, Public(rows): Public<Vec<Json>>, options: FileOptions) -> Result<()> {
    caller.permit().write(&path)?;
    check_size(&caller, &rows, &options.columns)?;
    let FileOptions { delimiter, columns, header, bom, append } = options;
    let options = EncodeOptions { delimiter, columns, header, bom }.into();
    if append { csv::append(&path, &rows, &options) } else { csv::write(&path, &rows, &options) }
}

async fn encode(caller: Caller, Public(rows): Public<Vec<Json>>, options: EncodeOptions) -> Result<Returned> {
    check_size(&caller, &rows, &options.columns)?;
    csv::encode(&rows, &options.into()).map(Returned::Bytes)
}

/// Rows that each bring a new column make a table of their number squared.
fn check_size(caller: &Caller, rows: &[Json], columns: &[String]) -> Result<()> {
    let names: HashSet<_> = rows.iter().filter_map(Json::as_object).flat_map(|row| row.keys()).chain(columns).collect();
    caller.permit().hold("the table's cells would pass", (rows.len() * names.len()).saturating_mul(size_of::<String>()))
}

fn to_rows(lua: &Lua, csv::Table { columns, rows }: csv::Table) -> Result<Returned> {
    if columns.is_empty() {
        return Ok(rows.into());
    }
    let shape = convert::object_metatable(lua, columns.iter())?;
    shape.raw_set("__index", loose_index(lua, &columns)?)?;
    let list = lua.create_table_with_capacity(rows.len(), 0)?;
    for cells in rows {
        let row = lua.create_table_from(columns.iter().map(String::as_str).zip(cells))?;
        row.set_metatable(Some(shape.clone()))?;
        list.raw_push(row)?;
    }
    Ok(Returned::Lua(Value::Table(list)))
}

/// Lets `row.first_name` find the column `First Name`, where only one column is so named.
fn loose_index(lua: &Lua, columns: &[String]) -> mlua::Result<Function> {
    let mut names = HashMap::new();
    for name in columns {
        names.entry(loose_name(name)).and_modify(|only| *only = None).or_insert(Some(name.clone()));
    }
    lua.create_function(move |_, (row, key): (Table, Value)| {
        let name = key.as_string().and_then(|key| names.get(&loose_name(&key.to_string_lossy()))?.as_deref());
        name.map_or(Ok(Value::Nil), |name| row.raw_get(name))
    })
}
