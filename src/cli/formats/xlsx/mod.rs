//! Streams rows from and to .xlsx workbooks. Error messages name the sheet and cell; the caller adds the path.

mod append;
mod cell;
mod merge;
mod number_format;
mod package;
mod read;
#[cfg(test)]
mod tests;
mod workbook;
mod write;

use std::error::Error;
use std::io;

pub use self::append::{HeaderExtension, append_rows};
pub use self::number_format::round_to_stored_digits;
pub use self::read::{SheetRow, read_sheet};
pub use self::write::write_workbook;

fn invalid_data(cause: impl Into<Box<dyn Error + Send + Sync>>) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, cause)
}

fn sheet_error(sheet_name: &str, cause: impl std::fmt::Display) -> io::Error {
    invalid_data(format!("sheet {sheet_name:?}: {cause}"))
}
