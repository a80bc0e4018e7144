//! Appends rows to an existing CSV file, in that file's column order and dialect.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::sync::LazyLock;

use encoding_rs::UTF_8;
use regex::Regex;
use serde_json::Value;

use super::records::{SAMPLE_RECORD_COUNT, is_line_break};
use super::stream::CODE_FENCE;
use super::write::{Dialect, to_write_error};
use super::{Columns, Delimiter, ReadOptions, Record, RecordStream, TableWriter, WriteOptions, formula, header};
use crate::base::{Error, Result, folders};

/// The number of records from which the decimal separator is inferred. It bounds the time that one append takes.
const DIALECT_SAMPLE_RECORD_COUNT: usize = 500;

/// Adds rows to a file in place, or creates it. Adds none if one has a field that the file has no column for.
pub fn append(path: &Path, rows: &[Value], options: &WriteOptions) -> Result<()> {
    let file = match File::open(path) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => return super::write(path, rows, options),
        other => other.map_err(|cause| Error::file("append to", path, cause))?,
    };
    let encode_rows = || {
        let mut existing = ExistingFile::open(file, rows.iter().find(|row| row.is_object()), options)?;
        rows.iter().try_for_each(|row| existing.writer.scan_row(row))?;
        if existing.has_header {
            existing.writer.columns.check_unchanged()?;
        }
        let mut text = Vec::from(existing.missing_line_ending);
        existing.writer.write_rows(&mut text, rows.iter().map(Ok))?;
        Ok(text)
    };
    folders::append(path, &encode_rows().map_err(|error: Error| error.in_file("append to", path))?)
}

/// A CSV file that rows are appended to.
pub struct ExistingFile {
    file: File,
    has_header: bool,
    /// Empty unless the last line is unterminated.
    missing_line_ending: &'static str,
    /// Writes the rows that follow the file's content.
    pub writer: TableWriter,
}

impl ExistingFile {
    /// Reads the header and the dialect. The fields of `first_row` distinguish the header from a title.
    pub fn open(mut file: File, first_row: Option<&Value>, options: &WriteOptions) -> Result<Self> {
        let mut stream = RecordStream::new(&file, &ReadOptions { delimiter: options.delimiter, ..Default::default() })?;
        if stream.get_encoding() != UTF_8 {
            return Err(Error::usage("it is not UTF-8 text").with_hint("save it as CSV in UTF-8"));
        }
        if stream.split_buffer().0.starts_with(CODE_FENCE) {
            return Err(Error::usage("its table is inside a Markdown code fence").with_hint("remove the ``` lines"));
        }
        let delimiter = stream.delimiter;
        let text = stream.split_buffer().1;
        let has_text = !text.is_empty();
        let is_crlf = text.find(is_line_break).is_some_and(|index| text[index..].starts_with("\r\n"));
        let records: Vec<_> = stream.by_ref().take(DIALECT_SAMPLE_RECORD_COUNT).collect::<Result<_>>()?;

        let mut writer = TableWriter::new(options);
        writer.writes_bom &= file.metadata().map_err(to_write_error)?.len() == 0;
        writer.dialect =
            Dialect { delimiter, is_crlf, column_decimal_commas: infer_decimal_commas(&records, delimiter) };
        let fields = first_row.and_then(Value::as_object).into_iter().flat_map(|fields| fields.keys());
        let expected_names: Vec<_> = options.columns.iter().chain(fields).cloned().collect();
        let has_header = !options.headless && !records.is_empty();
        if has_header {
            let sample = &records[..records.len().min(SAMPLE_RECORD_COUNT)];
            let mut header = match header::find_header(sample, &expected_names) {
                Ok(index) => sample[index].clone(),
                // Rows that are lists need only the width of the table.
                Err(_) if expected_names.is_empty() => sample[sample.len() - 1].clone(),
                Err(error) => return Err(error),
            };
            header.cells = header.cells.iter().map(|name| formula::unguard(name).to_owned()).collect();
            writer.columns = Columns::new(header);
            writer.writes_header = false;
        }
        let line_ending = if is_crlf { "\r\n" } else { "\n" };
        let is_unterminated = has_text && !ends_with_line_break(&mut file).map_err(to_write_error)?;
        let missing_line_ending = if is_unterminated { line_ending } else { "" };
        Ok(Self { file, has_header, missing_line_ending, writer })
    }

    /// Copies the file to `output`, with a cell for each column that the scanned rows added. Nothing else changes.
    pub fn copy_to(&mut self, mut output: impl Write) -> Result<()> {
        self.file.rewind().map_err(to_write_error)?;
        if self.has_header && !self.writer.columns.get_added_names().is_empty() {
            self.copy_with_added_columns(&mut output)?;
        } else {
            io::copy(&mut self.file, &mut output).map_err(to_write_error)?;
        }
        output.write_all(self.missing_line_ending.as_bytes()).map_err(to_write_error)
    }

    fn copy_with_added_columns(&mut self, output: &mut impl Write) -> Result<()> {
        let mut write_text = |text: &str| output.write_all(text.as_bytes()).map_err(to_write_error);
        let mut prefix = Vec::new();
        (&self.file).take(3).read_to_end(&mut prefix).and_then(|_| self.file.rewind()).map_err(to_write_error)?;
        if prefix == "\u{feff}".as_bytes() {
            write_text("\u{feff}")?;
        }
        let delimiter = self.writer.dialect.delimiter;
        let header = self.writer.columns.get_initial_header();
        let added_names = self.writer.columns.get_added_names();
        let options = ReadOptions { delimiter: Some(Delimiter(delimiter)), ..ReadOptions::default() };
        let mut stream = RecordStream::new(&self.file, &options)?;
        write_text(stream.split_buffer().0)?;
        while let Some((record, source)) = stream.read_record()? {
            let content = source.trim_end_matches(is_line_break);
            write_text(content)?;
            if record.line == header.line {
                write_text(&format!("{delimiter}{}", self.encode_names(added_names)?))?;
            } else if record.line > header.line {
                if record.reach() > header.cells.len() {
                    let summary = format!("line {}: the row has more cells than the header", record.line);
                    return Err(Error::usage(summary).with_note(format!("new columns: {}", added_names.join(", "))));
                }
                let missing_count = (header.cells.len() + added_names.len()).saturating_sub(record.cells.len());
                write_text(&delimiter.to_string().repeat(missing_count))?;
            }
            write_text(&source[content.len()..])?;
        }
        write_text(stream.split_buffer().1)
    }

    fn encode_names(&self, names: &[String]) -> Result<String> {
        let mut line = Vec::new();
        let mut writer = self.writer.create_writer(&mut line, names);
        writer.write_record(names.iter().cloned().map(formula::guard)).map_err(to_write_error)?;
        drop(writer);
        Ok(String::from_utf8_lossy(&line).trim_end_matches(is_line_break).to_owned())
    }
}

fn ends_with_line_break(file: &mut File) -> io::Result<bool> {
    let mut last_byte = [0];
    file.seek(SeekFrom::End(-1))?;
    file.read_exact(&mut last_byte)?;
    Ok(is_line_break(last_byte[0].into()))
}

/// Returns for each column whether its fractions have a decimal comma, or `None` if it has none or mixes both forms.
fn infer_decimal_commas(records: &[Record], delimiter: char) -> Vec<Option<bool>> {
    static NUMBER: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^[-+]?([0-9]+|[0-9]{1,3}([., ][0-9]{3})+)([.,])([0-9]+)$").expect("the pattern is valid")
    });
    let has_decimal_comma = |cell: &String| {
        let captures = NUMBER.captures(cell)?;
        let is_comma = &captures[3] == ",";
        // In `1,250` the separator may group thousands. Semicolons come from locales with a decimal comma.
        let may_be_grouping = captures[4].len() == 3 && captures[1].len() <= 3 && &captures[1] != "0";
        let is_grouping = captures.get(2).is_some_and(|group| group.as_str().starts_with(&captures[3]));
        (!is_grouping && (!may_be_grouping || is_comma == (delimiter == ';'))).then_some(is_comma)
    };
    let column_count = records.iter().map(Record::reach).max().unwrap_or_default();
    let infer_column = |index: usize| {
        let mut votes = records.iter().filter_map(|record| has_decimal_comma(record.cells.get(index)?));
        votes.next().filter(|first| votes.all(|vote| vote == *first))
    };
    (0..column_count).map(infer_column).collect()
}
