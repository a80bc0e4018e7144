//! The rows of `--each`. They are validated up front and spooled to a temporary file, so that memory holds only an id
//! and an offset for each.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs::File;
use std::io::{BufRead, BufReader, BufWriter, Seek, SeekFrom, Write};
use std::path::Path;

use moonhand::base::csv::ReadOptions;
use moonhand::base::json::parse_json;
use moonhand::secrets::is_sensitive_name;
use moonhand::{Error, Result};
use parking_lot::Mutex;
use serde_json::{Map, Value, json};

use crate::cli::formats::json::read_records;
use crate::cli::formats::{Format, read_table, to_error};
use crate::cli::results::compute_digest;

const MAX_LABEL_CHARACTERS: usize = 60;

pub struct Rows {
    entries: Vec<RowEntry>,
    spool: Mutex<File>,
    /// Every name that some row has.
    pub column_names: BTreeSet<String>,
}

struct RowEntry {
    id: Box<str>,
    spool_offset: u64,
}

struct RowsBuilder {
    entries: Vec<RowEntry>,
    spool: BufWriter<File>,
    spool_length: u64,
    column_names: BTreeSet<String>,
    counts_by_digest: HashMap<String, usize>,
}

impl RowsBuilder {
    fn add_row(&mut self, fields: &Map<String, Value>) -> Result<()> {
        // Empty cells are ignored, so that adding a column for one row does not change the ids of the others.
        let filled: BTreeMap<_, _> = fields.iter().filter(|(_, cell)| !cell.is_null() && *cell != "").collect();
        let digest = compute_digest(json!(filled).to_string().as_bytes());
        let copy_index = *self.counts_by_digest.entry(digest.clone()).and_modify(|count| *count += 1).or_default();
        self.entries.push(RowEntry { id: format!("{digest}.{copy_index}").into(), spool_offset: self.spool_length });
        for name in fields.keys() {
            if !self.column_names.contains(name) {
                self.column_names.insert(name.clone());
            }
        }
        let mut line = serde_json::to_vec(fields).map_err(to_error)?;
        line.push(b'\n');
        self.spool_length += line.len() as u64;
        self.spool.write_all(&line).map_err(to_spool_error)
    }

    fn add_json_rows(&mut self, path: &Path, format: Format) -> Result<()> {
        read_records(path, format, |text| match parse_json(text).map_err(to_error)? {
            Value::Object(fields) => self.add_row(&fields),
            _ => Err(Error::usage(format!("row {} is not an object", self.entries.len() + 1))),
        })
    }

    fn add_table_rows(&mut self, path: &Path, options: &ReadOptions, sheet_name: Option<&str>) -> Result<()> {
        read_table(path, options, sheet_name, |mut reader| {
            let names = reader.get_column_names();
            while let Some(cells) = reader.read_row()? {
                let default_names = (names.len() + 1..).map(|number| format!("column_{number}"));
                let all_names = names.iter().cloned().chain(default_names);
                self.add_row(&all_names.zip(cells.into_iter().map(Value::from)).collect())?;
            }
            for (name, used_name) in names.iter().zip(reader.get_used_column_names()) {
                if used_name.is_none() {
                    self.column_names.remove(name);
                }
            }
            Ok(())
        })
    }
}

fn to_spool_error(cause: impl std::fmt::Display) -> Error {
    Error::file("buffer the rows in", &std::env::temp_dir(), cause)
}

impl Rows {
    pub fn read(path: &Path, options: &ReadOptions, sheet_name: Option<&str>) -> Result<Self> {
        let mut builder = RowsBuilder {
            entries: Vec::new(),
            spool: BufWriter::new(tempfile::tempfile().map_err(to_spool_error)?),
            spool_length: 0,
            column_names: BTreeSet::new(),
            counts_by_digest: HashMap::new(),
        };
        let added = match Format::from_path(path).filter(|format| !format.is_table()) {
            Some(format) => builder.add_json_rows(path, format),
            None => builder.add_table_rows(path, options, sheet_name),
        };
        added.map_err(|error| {
            match error.hint().map(str::to_owned) {
                Some(hint) => {
                    error.with_hint(format!("{hint}; pass such an option with --csv, as in --csv 'header = 3'"))
                }
                None => error,
            }
            .in_file("read", path)
        })?;
        if builder.entries.is_empty() {
            return Err(Error::file("read", path, "it has no rows").with_hint("its first line must name the columns"));
        }
        let spool = Mutex::new(builder.spool.into_inner().map_err(to_spool_error)?);
        Ok(Self { entries: builder.entries, spool, column_names: builder.column_names })
    }

    pub fn count(&self) -> usize {
        self.entries.len()
    }

    /// Returns a digest of the row's content, which survives sorting the file and editing other rows.
    pub fn get_id(&self, index: usize) -> &str {
        &self.entries[index].id
    }

    pub fn read_fields(&self, index: usize) -> Result<Map<String, Value>> {
        let mut spool = self.spool.lock();
        let mut line = Vec::new();
        spool.seek(SeekFrom::Start(self.entries[index].spool_offset)).map_err(to_spool_error)?;
        BufReader::new(&*spool).read_until(b'\n', &mut line).map_err(to_spool_error)?;
        let mut fields: Map<String, Value> = serde_json::from_slice(&line).map_err(to_spool_error)?;
        fields.retain(|name, _| self.column_names.contains(name));
        Ok(fields)
    }
}

/// Returns the first cell that is not a password, by which a person can recognise the row.
pub fn format_label(fields: &Map<String, Value>) -> String {
    let field = fields.iter().find(|(name, _)| !is_sensitive_name(name));
    let label = field.map(|(name, value)| format!("{name} = {value}")).unwrap_or_default();
    label.chars().take(MAX_LABEL_CHARACTERS).collect()
}
