//! The file formats of `--each` and `--out`.

pub mod json;
pub mod xlsx;

use std::fs::File;
use std::path::Path;

use moonhand::base::csv::{ReadOptions, Record, RowReader};
use moonhand::{Error, Result};

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Csv,
    Tsv,
    Xlsx,
    Json,
    JsonLines,
}

impl Format {
    pub fn from_path(path: &Path) -> Option<Self> {
        Some(match &*path.extension()?.to_string_lossy().to_lowercase() {
            "csv" => Self::Csv,
            "tsv" => Self::Tsv,
            "xlsx" => Self::Xlsx,
            "json" => Self::Json,
            "jsonl" | "ndjson" => Self::JsonLines,
            _ => return None,
        })
    }

    pub fn is_table(self) -> bool {
        matches!(self, Self::Csv | Self::Tsv | Self::Xlsx)
    }
}

/// Calls `consume` with a reader of the CSV file or the worksheet at `path`. Errors do not name the path.
pub fn read_table<T>(
    path: &Path,
    options: &ReadOptions,
    sheet_name: Option<&str>,
    consume: impl FnOnce(RowReader<'_>) -> Result<T>,
) -> Result<T> {
    if Format::from_path(path) != Some(Format::Xlsx) {
        return consume(RowReader::from_csv(File::open(path).map_err(to_error)?, options)?);
    }
    let consume_sheet = |rows: &mut dyn Iterator<Item = std::io::Result<xlsx::SheetRow>>| {
        let mut previous_number = 0;
        let records = rows.map(move |row| {
            let xlsx::SheetRow { number, cells } = row.map_err(to_error)?;
            let follows_gap = number > std::mem::replace(&mut previous_number, number) + 1;
            Ok(Record { line: number, cells, follows_gap })
        });
        consume(RowReader::from_worksheet(records, options)?)
    };
    xlsx::read_sheet(path, sheet_name, consume_sheet).map_err(to_error)?
}

/// Converts an I/O or parse error. The caller adds the path with [`Error::in_file`].
pub fn to_error(cause: impl std::fmt::Display) -> Error {
    Error::usage(cause.to_string())
}
