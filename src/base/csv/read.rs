//! Turns the records of a CSV file or a worksheet into named columns and rows.

use std::collections::VecDeque;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use serde::Deserialize;

use super::header::{self, Header, HeaderIndex};
use super::records::{Record, SAMPLE_RECORD_COUNT};
use super::{Delimiter, RecordStream, formula};
use crate::base::{Error, Result};

/// How to read a table. Whatever is unset is found from the text.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct ReadOptions {
    /// What stands between the cells.
    pub delimiter: Option<Delimiter>,
    /// Where the header is.
    pub header: Header,
    /// The columns to keep, under these spellings. With no header, the names of all of them in order.
    pub columns: Vec<String>,
    /// Such as `windows-1252`. It is UTF-8 unless given, and a byte order mark beats both.
    pub encoding: Option<String>,
    /// Whether a short row lacks its last cells, and is not a mistake.
    pub pad: bool,
    /// Whether to keep a last row that looks like totals. Unless this is given, one is an error.
    pub totals: Option<bool>,
    /// The same, for a first row that looks like units or a second header.
    pub units: Option<bool>,
}

/// Rows of text.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Table {
    /// The names, all different. There are none if neither a header nor the caller gave any.
    pub columns: Vec<String>,
    /// Each has one cell for each name, if there are names.
    pub rows: Vec<Vec<String>>,
}

/// Reads a file.
pub fn read(path: &Path, options: &ReadOptions) -> Result<Table> {
    let file = File::open(path).map_err(|cause| Error::file("read", path, cause))?;
    read_table(file, options).map_err(|error| error.in_file("read", path))
}

/// Reads a file's content.
pub fn decode(bytes: &[u8], options: &ReadOptions) -> Result<Table> {
    read_table(bytes, options)
}

fn read_table(reader: impl Read, options: &ReadOptions) -> Result<Table> {
    let mut reader = RowReader::from_csv(reader, options)?;
    let mut rows = Vec::new();
    while let Some(row) = reader.read_row()? {
        rows.push(row);
    }
    let names = reader.get_used_column_names();
    if names.contains(&None) {
        for row in &mut rows {
            let mut names = names.iter();
            row.retain(|_| names.next().is_some_and(Option::is_some));
        }
    }
    Ok(Table { columns: names.into_iter().flatten().collect(), rows })
}

/// Reads the rows below a table's header, one at a time.
pub struct RowReader<'a> {
    records: Box<dyn Iterator<Item = Result<Record>> + 'a>,
    /// Records that were read ahead, to detect the header, a row of units and a row of totals.
    lookahead: VecDeque<Record>,
    /// `None` for a worksheet.
    delimiter: Option<char>,
    options: ReadOptions,
    header: Record,
    columns: Vec<Column>,
}

struct Column {
    name: String,
    cell_index: usize,
    /// False while the column has neither a name in the header nor a non-empty cell.
    is_used: bool,
}

impl<'a> RowReader<'a> {
    /// Reads CSV text up to its header.
    pub fn from_csv(reader: impl Read + 'a, options: &ReadOptions) -> Result<Self> {
        let records = RecordStream::new(reader, options)?;
        let delimiter = records.delimiter;
        Self::new(records, Some(delimiter), options)
    }

    /// Reads a worksheet up to its header. Its records may omit their trailing empty cells.
    pub fn from_worksheet(records: impl Iterator<Item = Result<Record>> + 'a, options: &ReadOptions) -> Result<Self> {
        Self::new(records, None, &ReadOptions { pad: true, ..options.clone() })
    }

    fn new(
        mut records: impl Iterator<Item = Result<Record>> + 'a,
        delimiter: Option<char>,
        options: &ReadOptions,
    ) -> Result<Self> {
        let first_line = if let Header::Line(line) = options.header { line.get() } else { 1 };
        let is_above_header = |record: &Result<Record>| record.as_ref().is_ok_and(|record| record.line < first_line);
        let sample = records.by_ref().skip_while(is_above_header).take(SAMPLE_RECORD_COUNT);
        let mut sample: VecDeque<Record> = sample.collect::<Result<_>>()?;
        let mut header = match options.header {
            Header::Present(true) => {
                let title_count = header::find_header(sample.make_contiguous(), &options.columns)?;
                sample.drain(..title_count);
                sample.pop_front().unwrap_or_default()
            }
            Header::Line(_) => sample.pop_front().ok_or_else(|| {
                Error::usage(format!("line {first_line} is to be the header, but the text ends before it"))
            })?,
            Header::Present(false) => Record { line: 1, cells: options.columns.clone(), follows_gap: false },
        };
        if delimiter.is_none() && options.header != Header::Present(false) {
            let width = sample.iter().map(Record::reach).fold(header.cells.len(), usize::max);
            header.cells.resize(width, String::new());
        }
        let columns = if header.cells.is_empty() { Vec::new() } else { select_columns(&header, &options.columns)? };
        let mut reader = Self {
            records: Box::new(records),
            lookahead: sample,
            delimiter,
            options: options.clone(),
            header,
            columns,
        };
        reader.check_first_row()?;
        Ok(reader)
    }

    /// Returns the header as it is in the file. It has no cells if the table has no header.
    pub fn get_header(&self) -> &Record {
        &self.header
    }

    /// Returns the name for each cell of a row. An unnamed column is `column_N`.
    pub fn get_column_names(&self) -> Vec<String> {
        self.columns.iter().map(|column| column.name.clone()).collect()
    }

    /// Like [`Self::get_column_names`], with `None` for an unnamed column that was empty in every row read so far.
    pub fn get_used_column_names(&self) -> Vec<Option<String>> {
        self.columns.iter().map(|column| column.is_used.then(|| column.name.clone())).collect()
    }

    /// Returns the next row: one cell for each column, or all cells if the table has no header.
    pub fn read_row(&mut self) -> Result<Option<Vec<String>>> {
        self.fill_lookahead(2)?;
        let Some(mut record) = self.lookahead.pop_front() else { return Ok(None) };
        if self.delimiter.is_some() {
            for cell in &mut record.cells {
                let guard_length = cell.len() - formula::unguard(cell).len();
                cell.drain(..guard_length);
            }
        }
        if self.columns.is_empty() {
            return Ok(Some(record.cells));
        }
        self.check_width(&record)?;
        if self.lookahead.is_empty() && is_totals(&record) && self.options.totals != Some(true) {
            return match self.options.totals {
                Some(_) => Ok(None),
                None => {
                    Err(Error::usage(format!("line {}: the last row looks like totals, and not data", record.line))
                        .with_hint("set totals = false to leave it out, or totals = true to keep it"))
                }
            };
        }
        let read_cell = |column: &mut Column| {
            let cell = record.cells.get(column.cell_index).cloned().unwrap_or_default();
            column.is_used |= !cell.is_empty();
            cell
        };
        Ok(Some(self.columns.iter_mut().map(read_cell).collect()))
    }

    fn fill_lookahead(&mut self, record_count: usize) -> Result<()> {
        while self.lookahead.len() < record_count
            && let Some(record) = self.records.next().transpose()?
        {
            if !is_repeated_header(&record, &self.header) {
                self.lookahead.push_back(record);
            }
        }
        Ok(())
    }

    fn check_first_row(&mut self) -> Result<()> {
        self.lookahead.retain(|record| !is_repeated_header(record, &self.header));
        if self.columns.is_empty() || !header::starts_with_units(self.lookahead.make_contiguous()) {
            return Ok(());
        }
        match self.options.units {
            Some(true) => {}
            Some(false) => drop(self.lookahead.pop_front()),
            None => {
                let line = self.lookahead[0].line;
                return Err(Error::usage(format!("line {line}: the first row looks like units or a second header"))
                    .with_hint("set units = false to leave it out, or units = true to keep it"));
            }
        }
        Ok(())
    }

    fn check_width(&self, row: &Record) -> Result<()> {
        let header = &self.header;
        let (cell_count, expected_count, hint) = if row.reach() > header.cells.len() {
            let hint = match self.delimiter {
                Some(delimiter) => format!("put quotes around a cell that holds {delimiter:?}"),
                None => "name every column that has data".into(),
            };
            (row.reach(), header.cells.len(), hint)
        } else if row.cells.len() < header.reach() && !self.options.pad {
            (row.cells.len(), header.reach(), "fix the row, or set pad = true if it only lacks its last cells".into())
        } else {
            return Ok(());
        };
        let noun = if cell_count == 1 { "cell" } else { "cells" };
        let line = row.line;
        Err(Error::usage(format!("line {line}: the row has {cell_count} {noun}, but the header has {expected_count}"))
            .with_note(format!("the header is: {}", header.cells.join(", ")))
            .with_hint(hint))
    }
}

/// Files that were concatenated repeat their header.
fn is_repeated_header(record: &Record, header: &Record) -> bool {
    header.reach() > 1 && record.cells == header.cells
}

/// Returns the columns with `requested_names`, or all columns if that is empty.
fn select_columns(header: &Record, requested_names: &[String]) -> Result<Vec<Column>> {
    let get_name = |(index, cell): (usize, &String)| match formula::unguard(cell).trim() {
        "" => format!("column_{}", index + 1),
        name => name.to_owned(),
    };
    let names: Vec<_> = header.cells.iter().enumerate().map(get_name).collect();
    let index = HeaderIndex::new(Record { cells: names.clone(), ..header.clone() });
    let select_column = |name: &String| {
        let cell_index = index.require_column(name)?;
        let is_used = !requested_names.is_empty() || !header.cells[cell_index].trim().is_empty();
        Ok(Column { name: name.clone(), cell_index, is_used })
    };
    if requested_names.is_empty() { &names } else { requested_names }.iter().map(select_column).collect()
}

/// Whether a row is a word for "total" and then only figures.
fn is_totals(row: &Record) -> bool {
    const WORDS: [&str; 9] = ["total", "totals", "grandtotal", "sum", "summe", "gesamt", "totale", "totaal", "合計"];
    let mut filled = row.cells.iter().filter(|cell| !cell.is_empty());
    filled.next().is_some_and(|label| WORDS.contains(&&*header::loose_name(label.trim_end_matches(':'))))
        && row.filled() > 1
        && filled.all(|cell| cell.contains(char::is_numeric))
}
