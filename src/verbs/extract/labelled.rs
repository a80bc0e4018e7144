//! Copying what the page labels itself, where the schema's names are the page's own.

use serde::Deserialize;
use serde_json::{Map, Value};

use super::shape::{Kind, Shape};
use crate::verbs::words::words;

/// A value's text, and the address of the one link or picture in it.
type Cell = (String, Option<String>);

#[derive(Deserialize)]
pub struct Labelled {
    tables: Vec<Table>,
    pairs: Vec<(String, Cell)>,
    json_ld: Vec<String>,
    pub language: String,
    address: url::Url,
}

#[derive(Deserialize)]
struct Table {
    headers: Vec<String>,
    /// It draws only the rows near the view.
    is_partial: bool,
    rows: Vec<Vec<Cell>>,
}

fn is_named(label: &str, field: &str) -> bool {
    let letters = |text: &str| words(text).concat().replace('_', "");
    letters(label) == letters(field)
}

/// The one item, or the one that all the items are.
fn agreed<T: PartialEq>(mut items: impl Iterator<Item = T>) -> Option<T> {
    let first = items.next()?;
    items.all(|other| other == first).then_some(first)
}

/// Nothing if the cell cannot hold such a value.
fn read_cell((text, address): &Cell, shape: &Shape) -> Option<Value> {
    match shape.kind {
        Kind::List(_) | Kind::Object(_) | Kind::Other(_) => None,
        Kind::Address if address.is_some() => Some(address.clone().into()),
        _ if shape.optional && matches!(text.as_str(), "-" | "–" | "—") => Some(Value::Null),
        _ => Some(text.as_str().into()),
    }
}

impl Labelled {
    /// The data as text, and what it came from. Every field must have exactly one source, even an optional
    /// one: the page may have it under another name.
    pub fn copy(&self, shape: &Shape) -> Option<(Value, &'static str)> {
        match &shape.kind {
            Kind::List(item) => {
                let Kind::Object(fields) = &item.kind else { return None };
                agreed(self.tables.iter().filter_map(|table| table.rows(fields))).map(|rows| (rows, "a table's column"))
            }
            Kind::Object(fields) => {
                let pairs = fields.iter().map(|(name, field)| Some((name.clone(), self.field(name, field)?)));
                let from_pairs = pairs.collect::<Option<Map<_, _>>>().map(|object| (object.into(), "a label"));
                from_pairs.or_else(|| {
                    agreed(self.things().iter().filter_map(|thing| self.read_json_ld(thing, shape)))
                        .map(|it| (it, "JSON-LD"))
                })
            }
            _ => None,
        }
    }

    /// Whether a copy would give some of a table's rows as if they were all.
    pub fn would_miss_rows(&self, shape: &Shape) -> bool {
        match &shape.kind {
            Kind::List(item) => {
                let Kind::Object(fields) = &item.kind else { return false };
                self.tables.iter().any(|table| table.is_partial && table.rows(fields).is_some())
            }
            Kind::Object(fields) => fields.iter().any(|(_, field)| self.would_miss_rows(field)),
            _ => false,
        }
    }

    fn field(&self, name: &str, shape: &Shape) -> Option<Value> {
        match shape.kind {
            Kind::List(_) | Kind::Object(_) => self.copy(shape).map(|(data, _)| data),
            _ => agreed(
                self.pairs.iter().filter(|(label, _)| is_named(label, name)).map(|(_, cell)| read_cell(cell, shape)),
            )?,
        }
    }

    /// What the page's JSON-LD describes at its top level.
    fn things(&self) -> Vec<Value> {
        let documents = self.json_ld.iter().filter_map(|text| crate::base::json::parse_json(text).ok());
        documents
            .flat_map(|it| it["@graph"].as_array().or(it.as_array()).cloned().unwrap_or_else(|| vec![it]))
            .collect()
    }

    fn read_json_ld(&self, thing: &Value, shape: &Shape) -> Option<Value> {
        match (&shape.kind, thing) {
            (Kind::Object(fields), Value::Object(own)) => {
                // A product's price stands in its one offer.
                let offer = thing["offers"].as_object().into_iter().flatten();
                let find = |name: &str| {
                    own.iter().chain(offer.clone()).find(|(key, _)| is_named(key, name)).map(|(_, value)| value)
                };
                fields
                    .iter()
                    .map(|(name, field)| Some((name.clone(), self.read_json_ld(find(name)?, field)?)))
                    .collect::<Option<Map<_, _>>>()
                    .map(Value::from)
            }
            (Kind::List(item), Value::Array(items)) => items.iter().map(|it| self.read_json_ld(it, item)).collect(),
            (Kind::List(_) | Kind::Object(_), _) | (_, Value::Array(_)) => None,
            (Kind::Text, Value::Object(own)) => own.get("name").cloned(),
            (_, Value::Object(_)) => None,
            // JSON-LD writes numbers with a point, whatever the page's language.
            (Kind::Number | Kind::Integer | Kind::Money, Value::String(text)) => {
                text.parse::<serde_json::Number>().ok().map(Value::from)
            }
            (Kind::Address, Value::String(text)) => self.address.join(text).ok().map(|url| url.as_str().into()),
            _ => Some(thing.clone()),
        }
    }
}

impl Table {
    fn rows(&self, fields: &[(String, Shape)]) -> Option<Value> {
        let column = |name: &str| agreed((0..self.headers.len()).filter(|&at| is_named(&self.headers[at], name)));
        // A repeated header is told apart by `_2`, and then neither column is sure.
        let is_repeated = |name: &str| column(&format!("{name}_2")).is_some();
        let columns =
            fields.iter().map(|(name, _)| column(name).filter(|_| !is_repeated(name))).collect::<Option<Vec<_>>>()?;
        let row = |cells: &Vec<Cell>| {
            let values = fields
                .iter()
                .zip(&columns)
                .map(|((name, shape), &at)| Some((name.clone(), read_cell(cells.get(at)?, shape)?)));
            values.collect::<Option<Map<_, _>>>().map(Value::from)
        };
        self.rows
            .iter()
            .filter(|cells| cells.iter().any(|(text, address)| !text.is_empty() || address.is_some()))
            .map(row)
            .collect()
    }
}
