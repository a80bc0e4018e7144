//! Writes rows as CSV text. A row is a JSON object or a list of cells.

use std::borrow::Borrow;
use std::io::Write;
use std::path::Path;

use csv::{QuoteStyle, Terminator, WriterBuilder};
use serde_json::Value;

use super::{Columns, Delimiter, Record, delimiter, formula};
use crate::base::files::{self, Readers};
use crate::base::{Error, Result};

/// How to write a table.
#[derive(Debug, Clone, Default)]
pub struct WriteOptions {
    /// A comma unless given.
    pub delimiter: Option<Delimiter>,
    /// The columns that come first. The others follow in the order in which the rows bring them.
    pub columns: Vec<String>,
    /// Leave the header out.
    pub headless: bool,
    /// Start with a byte order mark, without which Excel does not take a file for UTF-8.
    pub bom: bool,
}

/// The text of a whole file.
pub fn encode(rows: &[Value], options: &WriteOptions) -> Result<Vec<u8>> {
    let mut writer = TableWriter::new(options);
    rows.iter().try_for_each(|row| writer.scan_row(row))?;
    let mut text = Vec::new();
    writer.write_rows(&mut text, rows.iter().map(Ok))?;
    Ok(text)
}

/// Replaces a file, in one step.
pub fn write(path: &Path, rows: &[Value], options: &WriteOptions) -> Result<()> {
    files::replace(path, &encode(rows, options)?, Readers::Usual)
}

/// The conventions of a CSV file that appended rows follow.
#[derive(Clone)]
pub(super) struct Dialect {
    pub delimiter: char,
    pub is_crlf: bool,
    /// For each column, whether its numbers have a decimal comma. `None` if the column has no fractions.
    pub column_decimal_commas: Vec<Option<bool>>,
}

impl Dialect {
    /// A column without fractions has a decimal comma if other columns have one and none has a decimal point.
    fn has_decimal_comma(&self, column_index: usize) -> bool {
        let columns = &self.column_decimal_commas;
        let own = columns.get(column_index).copied().flatten();
        own.unwrap_or_else(|| columns.contains(&Some(true)) && !columns.contains(&Some(false)))
    }
}

/// Writes a table in two passes over its rows, so that they need not be in memory: [`Self::scan_row`] for each row,
/// then [`Self::write_rows`].
pub struct TableWriter {
    pub(super) columns: Columns,
    pub(super) dialect: Dialect,
    pub(super) writes_header: bool,
    pub(super) writes_bom: bool,
    pub(super) quotes_all_text: bool,
}

impl TableWriter {
    /// Creates a writer for a new file.
    pub fn new(options: &WriteOptions) -> Self {
        let delimiter = options.delimiter.map_or(',', |delimiter| delimiter.0);
        Self {
            columns: Columns::new(Record { line: 1, cells: options.columns.clone(), follows_gap: false }),
            dialect: Dialect { delimiter, is_crlf: false, column_decimal_commas: Vec::new() },
            writes_header: !options.headless,
            writes_bom: options.bom,
            quotes_all_text: false,
        }
    }

    /// Collects the columns and the quoting style that `row` needs.
    pub fn scan_row(&mut self, row: &Value) -> Result<()> {
        let fields = row.as_object().into_iter().flat_map(|fields| fields.values());
        let needs_quotes = fields.chain(row.as_array().into_iter().flatten()).any(|value| match value {
            Value::String(text) => self.needs_quotes(text),
            Value::Array(_) | Value::Object(_) => self.needs_quotes(&value.to_string()),
            _ => false,
        });
        self.quotes_all_text |= needs_quotes;
        self.columns.add_fields(row)
    }

    /// Without quotes such a cell would be trimmed, or split by a spreadsheet that expects another delimiter, and its
    /// second half could be a formula.
    fn needs_quotes(&self, cell: &str) -> bool {
        cell.trim().trim_start_matches('\u{feff}') != cell
            || cell.contains(|character| character != self.dialect.delimiter && delimiter::USUAL.contains(&character))
    }

    /// Writes the header, if the file needs one, and `rows`, all of which must have been scanned.
    pub fn write_rows(
        &self,
        mut output: impl Write,
        rows: impl Iterator<Item = Result<impl Borrow<Value>>>,
    ) -> Result<()> {
        if self.writes_bom {
            output.write_all("\u{feff}".as_bytes()).map_err(to_write_error)?;
        }
        let header = if self.writes_header { self.columns.get_names() } else { Vec::new() };
        let mut writer = self.create_writer(output, &header);
        if !header.is_empty() {
            writer.write_record(header.into_iter().map(formula::guard)).map_err(to_write_error)?;
        }
        for (row_number, row) in (1..).zip(rows) {
            let row = row?;
            let cells = self.columns.get_cells(row.borrow(), row_number)?;
            let texts = cells.into_iter().enumerate().map(|(index, value)| self.format_cell(value, index));
            writer.write_record(texts).map_err(to_write_error)?;
        }
        writer.flush().map_err(to_write_error)
    }

    pub(super) fn create_writer<W: Write>(&self, output: W, header: &[String]) -> csv::Writer<W> {
        let quotes_all_text = self.quotes_all_text || header.iter().any(|name| self.needs_quotes(name));
        WriterBuilder::new()
            .delimiter(self.dialect.delimiter as u8)
            .terminator(if self.dialect.is_crlf { Terminator::CRLF } else { Terminator::Any(b'\n') })
            .flexible(true)
            .quote_style(if quotes_all_text { QuoteStyle::NonNumeric } else { QuoteStyle::Necessary })
            .from_writer(output)
    }

    fn format_cell(&self, value: &Value, column_index: usize) -> String {
        match value {
            Value::Null => String::new(),
            Value::String(text) => formula::guard(text.clone()),
            Value::Number(number) if number.is_f64() && self.dialect.has_decimal_comma(column_index) => {
                number.to_string().replace('.', ",")
            }
            other => other.to_string(),
        }
    }
}

pub(super) fn to_write_error(cause: impl std::fmt::Display) -> Error {
    Error::usage(cause.to_string())
}
