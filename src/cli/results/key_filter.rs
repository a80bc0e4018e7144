//! `--key`: detects records whose key is already in the output file.

use std::collections::BTreeSet;

use moonhand::base::csv::loose_name;
use moonhand::{Error, Result};
use serde_json::{Map, Number, Value};
use sha2::{Digest, Sha256};

use crate::cli::formats::xlsx;

type FloatFormat = fn(&Number) -> String;

/// Keys are compared as text, which is all that a table stores. These are the ways in which a file may store a float.
const FLOAT_FORMATS: [FloatFormat; 3] = [
    Number::to_string,
    |number| number.to_string().replace('.', ","),
    |number| number.as_f64().map(|float| xlsx::round_to_stored_digits(float).to_string()).unwrap_or_default(),
];

/// Stores a 128-bit digest for each key, so that memory does not depend on the size of the records.
pub struct KeyFilter<'a> {
    column: &'a str,
    digests: BTreeSet<[u8; 16]>,
}

impl<'a> KeyFilter<'a> {
    pub fn new(column: &'a str) -> Self {
        Self { column, digests: BTreeSet::new() }
    }

    /// Returns true if the key of `record` is new.
    pub fn insert(&mut self, record: &Value) -> bool {
        let has_float = record.as_object().is_some_and(|fields| fields.values().any(Value::is_f64));
        let mut alternative_formats = FLOAT_FORMATS[1..].iter().filter(|_| has_float);
        !alternative_formats.any(|format| self.digests.contains(&self.compute_digest(record, *format)))
            && self.digests.insert(self.compute_digest(record, FLOAT_FORMATS[0]))
    }

    /// A record whose key is empty or absent is identified by all of its fields.
    fn compute_digest(&self, record: &Value, format_float: FloatFormat) -> [u8; 16] {
        let format_value = |value: &Value| match value {
            Value::Null => String::new(),
            Value::String(text) => text.clone(),
            Value::Number(number) if number.is_f64() => format_float(number),
            other => other.to_string(),
        };
        let key = find_key(self.column, record).map(format_value).filter(|key| !key.trim().is_empty());
        let digest = match (key, record) {
            (Some(key), _) => Sha256::digest(key),
            (None, Value::Object(fields)) => {
                let cells = fields.iter().map(|(name, value)| (loose_name(name), format_value(value)));
                let cells: BTreeSet<_> = cells.filter(|(_, text)| !text.is_empty()).collect();
                // No UTF-8 key starts with this byte.
                Sha256::new().chain_update([0xff]).chain_update(serde_json::json!(cells).to_string()).finalize()
            }
            (None, other) => Sha256::new().chain_update([0xff]).chain_update(other.to_string()).finalize(),
        };
        std::array::from_fn(|index| digest[index])
    }
}

/// Finds the field with exactly this name, or else with the same loose name.
pub fn find_field<'a>(fields: &'a Map<String, Value>, name: &str) -> Option<(&'a String, &'a Value)> {
    fields.get_key_value(name).or_else(|| fields.iter().find(|(other, _)| loose_name(other) == loose_name(name)))
}

fn find_key<'a>(column: &str, record: &'a Value) -> Option<&'a Value> {
    Some(find_field(record.as_object()?, column)?.1)
}

/// Fails if `record` has no field `column`.
pub fn check_key_column(column: &str, record: &Value) -> Result<()> {
    find_key(column, record).map(drop).ok_or_else(|| {
        let names: Vec<_> = record.as_object().into_iter().flat_map(Map::keys).map(String::as_str).collect();
        Error::usage(format!("a record has no {column:?}, which --key names"))
            .with_note(format!("it has: {}", names.join(", ")))
    })
}
