//! Reads the rows of a sheet as text.

use std::fs::File;
use std::io::{self, BufReader};
use std::path::Path;

use calamine::{DataRef, XlsxCellReader};

use super::cell::{Position, check_text_length};
use super::number_format::{Epoch, NumberFormat, format_duration};
use super::workbook::Workbook;
use super::{invalid_data, sheet_error};

/// One non-empty row.
#[derive(Debug, PartialEq)]
pub struct SheetRow {
    /// The 1-based row number.
    pub number: usize,
    /// The cells as text, from column A to the last non-empty cell.
    pub cells: Vec<String>,
}

/// Streams the rows of the named sheet, or by default of the only visible sheet that has data.
///
/// A cell that cannot be read ends the iterator with an error, after the rows above it.
pub fn read_sheet<T>(
    path: &Path,
    sheet_name: Option<&str>,
    consume: impl FnOnce(&mut dyn Iterator<Item = io::Result<SheetRow>>) -> T,
) -> io::Result<T> {
    let mut workbook = Workbook::open(path)?;
    let sheet_name = workbook.select_sheet(sheet_name)?;
    let uncalculated_position = find_uncalculated_formula(&mut workbook, &sheet_name)?;
    let epoch = if workbook.reader.has_1904_epoch() { Epoch::Year1904 } else { Epoch::Year1900 };
    let cells = workbook.reader.worksheet_cells_reader(&sheet_name).map_err(|error| sheet_error(&sheet_name, error))?;
    let formats = cells.styles().iter().map(NumberFormat::from_style).collect();
    let mut row_reader = RowReader { cells, formats, epoch, uncalculated_position, next_row: None, is_finished: false };
    Ok(consume(&mut std::iter::from_fn(|| {
        if row_reader.is_finished {
            return None;
        }
        let row = row_reader.read_row();
        row_reader.is_finished |= row.is_err();
        row.map_err(|error| sheet_error(&sheet_name, error)).transpose()
    })))
}

/// A separate pass, because calamine returns either a cell's formula or its style.
fn find_uncalculated_formula(workbook: &mut Workbook, sheet_name: &str) -> io::Result<Option<Position>> {
    // Libraries such as XlsxWriter store 0 as the result of every formula and request a calculation on load.
    let is_zero_a_placeholder = workbook.requires_calculation()?;
    workbook.find_data_cell(sheet_name, |_, cell| {
        cell.formula.is_some()
            && match &cell.value {
                DataRef::Empty => true,
                DataRef::Float(number) => is_zero_a_placeholder && *number == 0.0,
                DataRef::DateTime(serial) => is_zero_a_placeholder && serial.as_f64() == 0.0,
                _ => false,
            }
    })
}

struct RowReader<'a> {
    cells: XlsxCellReader<'a, BufReader<File>>,
    /// Indexed by style.
    formats: Vec<NumberFormat>,
    epoch: Epoch,
    uncalculated_position: Option<Position>,
    /// The lookahead: the next row up to its first non-empty cell, or the error of that cell.
    next_row: Option<io::Result<SheetRow>>,
    /// True after an error or the last cell. calamine fails if it is called again.
    is_finished: bool,
}

impl RowReader<'_> {
    fn read_row(&mut self) -> io::Result<Option<SheetRow>> {
        let mut row = self.next_row.take().transpose()?;
        while let Some((cell, style_index)) = self.cells.next_cell_with_style_id().map_err(invalid_data)? {
            let position = Position::from_indexes(cell.get_position());
            let text = self.format_cell(position, cell.get_value(), style_index);
            if text.as_ref().is_ok_and(String::is_empty) {
                continue;
            }
            let completed_row = row.take_if(|row| row.number != position.row_number);
            let extended_row = text.map(|text| {
                let mut cells = row.take().map(|row| row.cells).unwrap_or_default();
                cells.resize(position.column_index, String::new());
                cells.push(text);
                SheetRow { number: position.row_number, cells }
            });
            if completed_row.is_some() {
                self.next_row = Some(extended_row);
                return Ok(completed_row);
            }
            row = Some(extended_row?);
        }
        self.is_finished = true;
        Ok(row)
    }

    fn format_cell(&self, position: Position, value: &DataRef<'_>, style_index: usize) -> io::Result<String> {
        let general_format = NumberFormat::default();
        let format = self.formats.get(style_index).unwrap_or(&general_format);
        let text = match value {
            _ if self.uncalculated_position == Some(position) => Err("the formula has no calculated value; \
                 open the workbook in a spreadsheet application, recalculate it and save it"
                .to_owned()),
            DataRef::Empty => Ok(String::new()),
            DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => Ok(text.clone()),
            DataRef::SharedString(text) => Ok((*text).to_owned()),
            DataRef::Bool(boolean) => Ok(boolean.to_string()),
            DataRef::Error(error) => Ok(error.to_string()),
            DataRef::Int(integer) => Ok(integer.to_string()),
            DataRef::Float(number) => format.format_number(*number),
            DataRef::DateTime(serial) if serial.is_duration() => format_duration(serial.as_f64()),
            DataRef::DateTime(serial) => format.format_date_time(serial.as_f64(), self.epoch),
        };
        let text = text.map_err(|cause| invalid_data(format!("cell {position}: {cause}")))?;
        check_text_length(position, &text)?;
        Ok(text)
    }
}
