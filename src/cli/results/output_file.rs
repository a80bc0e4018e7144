//! Encodes records in the format of `--out`, in bounded memory.

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter};
use std::path::{Path, PathBuf};

use moonhand::base::csv::{self, Columns, Delimiter, ExistingFile, ReadOptions, Record, TableWriter, WriteOptions};
use moonhand::base::json::parse_json;
use moonhand::{Error, Result};
use serde_json::{Map, Value, json};

use super::key_filter::{KeyFilter, check_key_column, find_field};
use crate::cli::formats::json::{RecordWriter, read_records};
use crate::cli::formats::{Format, read_table, to_error, xlsx};

pub type Records<'a> = Box<dyn Iterator<Item = Result<Value>> + 'a>;

/// Starts a pass over the records. A table takes two passes, because its header names every field.
pub type RecordSource<'a> = &'a dyn Fn() -> Records<'a>;

#[derive(Clone)]
pub struct OutputFile {
    pub path: PathBuf,
    pub format: Format,
    /// Whether the file's existing records precede the new ones.
    pub appends: bool,
    pub key_column: Option<String>,
    pub leading_columns: Vec<String>,
}

impl OutputFile {
    /// Returns true if the file exists and contains more than white space.
    pub fn has_content(&self) -> bool {
        let has_text = |file| BufReader::new(file).fill_buf().map(|bytes| !bytes.trim_ascii().is_empty());
        self.path.is_file() && File::open(&self.path).and_then(has_text).unwrap_or(true)
    }

    /// Returns true if the file has at least one record, or has content that cannot be read as records.
    pub fn has_records(&self) -> bool {
        self.has_content() && self.visit_existing_records(&[], |_| Err(Error::usage("found a record"))).is_err()
    }

    /// Fails if records could not be appended to the file as it is now.
    pub fn check_appendable(&self) -> Result<()> {
        let mut scratch_file =
            tempfile::tempfile().map_err(|cause| Error::file("write in", &std::env::temp_dir(), cause))?;
        self.encode(&mut scratch_file, &|| Box::new(std::iter::empty())).map(drop)
    }

    /// Writes the file's next content to `output`, and returns the number of new records in it.
    pub fn encode(&self, output: &mut File, source: RecordSource<'_>) -> Result<usize> {
        let verb = if self.appends { "append to" } else { "write" };
        self.encode_records(output, source).map_err(|error| error.in_file(verb, &self.path))
    }

    fn encode_records(&self, output: &mut File, source: RecordSource<'_>) -> Result<usize> {
        let first_record = source().next().transpose()?;
        let field_names = first_record.iter().filter_map(Value::as_object).flat_map(Map::keys).cloned();
        let field_names: Vec<_> = field_names.collect();
        let is_new = self.apply_key_filter(source, &field_names)?;
        let read_new_records = || {
            let is_new = |index: usize| is_new.as_ref().is_none_or(|flags| flags.get(index) != Some(&false));
            let records = source().enumerate().filter(move |(index, _)| is_new(*index));
            records.map(|(_, record)| record.map(|record| self.normalize_record(record)))
        };
        let has_existing = self.appends && self.has_content();
        let mut record_count = 0;
        let mut records = read_new_records().inspect(|_| record_count += 1);
        match self.format {
            Format::Json | Format::JsonLines => {
                let mut writer = RecordWriter::new(BufWriter::new(output), self.format);
                if has_existing {
                    read_records(&self.path, self.format, |text| writer.write_text(text))?;
                }
                records.try_for_each(|record| writer.write_record(&record?))?;
                writer.finish()?;
            }
            Format::Csv | Format::Tsv if has_existing => {
                let options = WriteOptions { columns: Vec::new(), ..self.get_csv_options() };
                let file = File::open(&self.path).map_err(to_error)?;
                let mut existing = ExistingFile::open(file, first_record.as_ref(), &options)?;
                records.try_for_each(|record| existing.writer.scan_row(&record?))?;
                let mut output = BufWriter::new(output);
                existing.copy_to(&mut output)?;
                existing.writer.write_rows(output, read_new_records())?;
            }
            Format::Csv | Format::Tsv => {
                let mut writer = TableWriter::new(&self.get_csv_options());
                records.try_for_each(|record| writer.scan_row(&record?))?;
                writer.write_rows(output, read_new_records())?;
            }
            Format::Xlsx => {
                let existing_header = if has_existing { Some(self.read_header(&field_names)?) } else { None };
                let existing_header = existing_header.filter(|header| !header.cells.is_empty());
                let new_header = || Record { line: 1, cells: self.leading_columns.clone(), follows_gap: false };
                let mut columns = Columns::new(existing_header.clone().unwrap_or_else(new_header));
                records.try_for_each(|record| columns.add_fields(&record?))?;
                let mut rows = (1..).zip(read_new_records()).map(|(row_number, record)| {
                    let cells = record.and_then(|record| {
                        Ok(columns.get_cells(&record, row_number)?.into_iter().cloned().collect::<Vec<_>>())
                    });
                    cells.map_err(|error| io::Error::other(error.summary()))
                });
                let written = if has_existing {
                    let first_new_column_index = existing_header.as_ref().map_or(0, |header| header.cells.len());
                    let header = xlsx::HeaderExtension {
                        header_row_number: columns.get_initial_header().line,
                        first_new_column_index,
                        new_columns: &columns.get_names()[first_new_column_index..],
                    };
                    xlsx::append_rows(&self.path, output, &header, &mut rows)
                } else {
                    xlsx::write_workbook(output, &columns.get_names(), &mut rows)
                };
                written.map_err(to_error)?;
            }
        }
        drop(records);
        Ok(record_count)
    }

    /// Returns for each record whether its key is new, or `None` without `--key`.
    fn apply_key_filter(&self, source: RecordSource<'_>, field_names: &[String]) -> Result<Option<Vec<bool>>> {
        let Some(column) = &self.key_column else { return Ok(None) };
        let mut filter = KeyFilter::new(column);
        if self.appends && self.has_content() {
            // A JSON record may lack an empty key, so the name is wrong only if no record has it.
            let mut key_check = None;
            self.visit_existing_records(field_names, |record| {
                if !matches!(key_check, Some(Ok(()))) {
                    key_check = Some(check_key_column(column, &record));
                }
                filter.insert(&record);
                Ok(())
            })?;
            key_check.transpose()?;
        }
        source().map(|record| Ok(filter.insert(&record?))).collect::<Result<_>>().map(Some)
    }

    fn visit_existing_records(&self, field_names: &[String], mut visit: impl FnMut(Value) -> Result<()>) -> Result<()> {
        if !self.format.is_table() {
            return read_records(&self.path, self.format, |text| visit(parse_json(text).map_err(to_error)?));
        }
        let Some(line) = std::num::NonZeroUsize::new(self.read_header(field_names)?.line) else { return Ok(()) };
        let options = ReadOptions { header: csv::Header::Line(line), ..self.get_read_options() };
        read_table(&self.path, &options, None, |mut reader| {
            let names = reader.get_column_names();
            while let Some(cells) = reader.read_row()? {
                visit(names.iter().cloned().zip(cells).collect())?;
            }
            Ok(())
        })
    }

    /// A row with all of `field_names`, or else with the key column, is the header even if it looks like data.
    fn read_header(&self, field_names: &[String]) -> Result<Record> {
        let read = |columns: &[String]| {
            let options = ReadOptions { columns: columns.to_vec(), ..self.get_read_options() };
            read_table(&self.path, &options, None, |reader| Ok(reader.get_header().clone()))
        };
        read(field_names).or_else(|_| read(self.key_column.as_slice()))
    }

    /// Every row is data, even if it looks like totals or units.
    fn get_read_options(&self) -> ReadOptions {
        let delimiter = self.get_csv_options().delimiter;
        ReadOptions { delimiter, pad: true, totals: Some(true), units: Some(true), ..ReadOptions::default() }
    }

    fn get_csv_options(&self) -> WriteOptions {
        let delimiter = (self.format == Format::Tsv).then_some(Delimiter::TAB);
        WriteOptions { delimiter, columns: self.leading_columns.clone(), ..WriteOptions::default() }
    }

    /// Moves the leading columns to the front of an object, and wraps a scalar for a table.
    fn normalize_record(&self, record: Value) -> Value {
        match record {
            Value::Object(mut fields) if !self.leading_columns.is_empty() => {
                let mut leading_fields = Map::new();
                for column in &self.leading_columns {
                    let name = find_field(&fields, column).map(|(name, _)| name.clone());
                    let value = name.and_then(|name| fields.shift_remove(&name));
                    leading_fields.extend(value.map(|value| (column.clone(), value)));
                }
                leading_fields.into_iter().chain(fields).collect()
            }
            Value::Object(_) | Value::Array(_) => record,
            scalar if self.format.is_table() => json!({ "value": scalar }),
            scalar => scalar,
        }
    }

    /// Returns a file at `path` with the same columns, which contains only the new records.
    pub fn with_path(&self, path: &Path, format: Format) -> Self {
        Self { path: path.to_owned(), format, appends: false, key_column: None, ..self.clone() }
    }
}
