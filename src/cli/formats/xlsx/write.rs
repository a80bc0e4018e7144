//! Writes a new workbook by appending to an empty one, so that both kinds of output encode cells identically.

use std::fs::File;
use std::io::{self, Write};

use rust_xlsxwriter::{Format, Workbook, XlsxError};
use serde_json::Value;
use tempfile::NamedTempFile;

use super::append::{HeaderExtension, append_rows};
use super::cell::MAX_COLUMN_COUNT;

/// Fits a 15-digit integer, which a narrower column shows as `###`.
const COLUMN_WIDTH: u8 = 18;
/// The number of columns that get `COLUMN_WIDTH` if the header is shorter or absent.
const MIN_WIDENED_COLUMN_COUNT: u16 = 26;

/// Writes a new workbook. An empty `header` writes no header row.
pub fn write_workbook(
    output: &mut File,
    header: &[String],
    rows: &mut dyn Iterator<Item = io::Result<Vec<Value>>>,
) -> io::Result<()> {
    // `append_rows` reports a header that exceeds the limit.
    let header_length = header.len().min(MAX_COLUMN_COUNT) as u16;
    let mut template = NamedTempFile::new()?;
    template.write_all(&build_template(header_length).map_err(io::Error::other)?)?;
    let header = HeaderExtension { header_row_number: 1, first_new_column_index: 0, new_columns: header };
    append_rows(template.path(), output, &header, rows)
}

/// Returns a workbook whose only cells are the blank, bold cells of a frozen header row.
fn build_template(header_length: u16) -> Result<Vec<u8>, XlsxError> {
    let mut workbook = Workbook::new();
    let sheet = workbook.add_worksheet();
    sheet.set_column_range_width(0, header_length.max(MIN_WIDENED_COLUMN_COUNT) - 1, COLUMN_WIDTH)?;
    let bold = Format::new().set_bold();
    for column_index in 0..header_length {
        sheet.write_blank(0, column_index, &bold)?;
    }
    if header_length > 0 {
        sheet.set_freeze_panes(1, 0)?;
    }
    workbook.save_to_buffer()
}
