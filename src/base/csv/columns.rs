//! Maps the fields of JSON rows to the columns of a table.

use std::collections::HashMap;

use serde_json::Value;

use super::Record;
use super::header::HeaderIndex;
use crate::base::{Error, Result};

/// The columns of a table that is being written: those of an initial header, then one for each other field.
pub struct Columns {
    /// Fields match these columns by their loose name.
    initial: HeaderIndex,
    added_names: Vec<String>,
    indexes_by_field: HashMap<String, usize>,
}

impl Columns {
    /// Starts with the columns of `header`.
    pub fn new(header: Record) -> Self {
        Self { initial: HeaderIndex::new(header), added_names: Vec::new(), indexes_by_field: HashMap::new() }
    }

    /// Returns the initial header.
    pub fn get_initial_header(&self) -> &Record {
        &self.initial.header
    }

    /// Returns the names of the columns that [`Self::add_fields`] added.
    pub fn get_added_names(&self) -> &[String] {
        &self.added_names
    }

    /// Returns the names of all columns.
    pub fn get_names(&self) -> Vec<String> {
        [&self.initial.header.cells[..], &self.added_names].concat()
    }

    /// Fails if a column was added.
    pub(super) fn check_unchanged(&self) -> Result<()> {
        self.added_names.iter().try_for_each(|name| self.initial.require_column(name).map(drop))
    }

    /// Assigns a column to each field of `row`, and adds one where none matches.
    pub fn add_fields(&mut self, row: &Value) -> Result<()> {
        let Value::Object(fields) = row else { return Ok(()) };
        for field in fields.keys() {
            if self.indexes_by_field.contains_key(field) {
                continue;
            }
            let initial_names = &self.initial.header.cells;
            let is_available =
                |index: &usize| initial_names[*index] == *field || !fields.contains_key(&initial_names[*index]);
            let index = self.initial.find_column(field)?.filter(is_available).unwrap_or_else(|| {
                self.added_names.push(field.clone());
                initial_names.len() + self.added_names.len() - 1
            });
            self.indexes_by_field.insert(field.clone(), index);
        }
        Ok(())
    }

    /// Returns the cells of `row` in column order. `row` is a list, or an object that [`Self::add_fields`] has seen.
    pub fn get_cells<'a>(&self, row: &'a Value, row_number: usize) -> Result<Vec<&'a Value>> {
        let column_count = self.initial.header.cells.len() + self.added_names.len();
        let mut cells = vec![&Value::Null; column_count];
        match row {
            Value::Object(fields) => {
                for (field, value) in fields {
                    let cell = &mut cells[self.indexes_by_field[field]];
                    if !cell.is_null() {
                        return Err(Error::usage(format!("row {row_number} has two fields for the column {field:?}")));
                    }
                    *cell = value;
                }
            }
            Value::Array(items) if column_count > 0 && items.len() > column_count => {
                let cell_count = items.len();
                let summary = format!("row {row_number} has {cell_count} cells, but the header has {column_count}");
                return Err(Error::usage(summary));
            }
            Value::Array(items) => drop(cells.splice(..items.len().min(column_count), items)),
            other => return Err(Error::usage(format!("row {row_number} is {other}, and not a table"))),
        }
        Ok(cells)
    }
}
