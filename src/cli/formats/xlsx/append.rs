//! Copies a workbook with new rows. Only the sheet, its tables and the styles can change; other parts are copied raw.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufWriter, Cursor, Write};
use std::path::Path;

use quick_xml::Writer;
use quick_xml::events::Event;
use serde_json::Value;
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::cell::Position;
use super::merge::{NewRow, SheetMerger};
use super::package::{Package, Replacement, get_attribute, get_prefix, read_event, resolve_target, set_attribute};
use super::sheet_error;
use super::workbook::Workbook;

/// Column names to add to the header row.
pub struct HeaderExtension<'a> {
    /// The 1-based number of the header row.
    pub header_row_number: usize,
    /// The 0-based column index of the first of `new_columns`.
    pub first_new_column_index: usize,
    /// The names to write. Their cells must be empty.
    pub new_columns: &'a [String],
}

/// Writes to `output` a copy of the workbook at `path` with `rows` after the last row that has data on its default
/// sheet, and with the new columns of `header`.
pub fn append_rows(
    path: &Path,
    output: &mut File,
    header: &HeaderExtension<'_>,
    rows: &mut dyn Iterator<Item = io::Result<Vec<Value>>>,
) -> io::Result<()> {
    let mut workbook = Workbook::open(path)?;
    let sheet_name = workbook.select_sheet(None)?;
    let mut data_end = find_data_end(&mut workbook, &sheet_name, header)?;
    let header_row = (!header.new_columns.is_empty()).then(|| {
        data_end.row_number = data_end.row_number.max(header.header_row_number);
        let start = Position { row_number: header.header_row_number, column_index: header.first_new_column_index };
        Ok(NewRow { start, values: header.new_columns.iter().cloned().map(Value::String).collect() })
    });
    let data_rows = rows
        .zip(data_end.row_number + 1..)
        .map(|(values, row_number)| Ok(NewRow { start: Position { row_number, column_index: 0 }, values: values? }));
    let mut new_rows = header_row.into_iter().chain(data_rows);

    let sheet_part = workbook.find_sheet_part(&sheet_name)?;
    let styles = workbook.get_styles(&sheet_name)?;
    let package = &mut workbook.package;
    let mut merger = SheetMerger::new(&mut new_rows, &styles, data_end)?;
    let sheet_xml = merger.merge(&mut package.open_part(&sheet_part)?)?;

    let mut replacements = HashMap::from([(package.find_part(&sheet_part)?, sheet_xml)]);
    for relationship in package.read_relationships(&sheet_part)? {
        if relationship.type_uri.ends_with("/table") && !has_totals_row(package, &relationship.part_name)? {
            let table_xml = rewrite_part(package, &relationship.part_name, |event, _| match event {
                Event::Start(element) if matches!(element.local_name().as_ref(), "table" | "autoFilter") => {
                    merger.extend_range(element)
                }
                _ => Ok(()),
            })?;
            replacements.insert(package.find_part(&relationship.part_name)?, table_xml);
        }
    }
    if merger.uses_new_style {
        let styles_part = resolve_target(&workbook.part_name, "styles.xml");
        replacements.insert(package.find_part(&styles_part)?, add_integer_style(package, &styles_part, styles.len())?);
    }
    copy_package(package, output, replacements)
}

/// Returns the last row and the last column that have data. The row number is 0 if the sheet is empty.
fn find_data_end(workbook: &mut Workbook, sheet_name: &str, header: &HeaderExtension<'_>) -> io::Result<Position> {
    let new_column_indexes = header.first_new_column_index..header.first_new_column_index + header.new_columns.len();
    let mut data_end = Position { row_number: 0, column_index: 0 };
    let conflict = workbook.find_data_cell(sheet_name, |position, _| {
        data_end = data_end.extend_to(position);
        position.row_number == header.header_row_number && new_column_indexes.contains(&position.column_index)
    })?;
    match conflict {
        Some(position) => Err(sheet_error(sheet_name, format!("cannot add a column: cell {position} is not empty"))),
        None => Ok(data_end),
    }
}

fn has_totals_row(package: &mut Package, table_part: &str) -> io::Result<bool> {
    let Some(table) = package.find_elements(table_part, "table")?.pop() else { return Ok(false) };
    Ok(get_attribute(&table, "totalsRowCount")?.is_some_and(|count| count != "0"))
}

/// Adds a cell style with the built-in number format `0` after the `style_count` existing styles.
fn add_integer_style(package: &mut Package, styles_part: &str, style_count: usize) -> io::Result<Replacement> {
    let mut prefix = String::new();
    rewrite_part(package, styles_part, |event, output| match event {
        Event::Start(element) if element.local_name().as_ref() == "cellXfs" => {
            prefix = get_prefix(element);
            set_attribute(element, "count", Some(&(style_count + 1).to_string()))
        }
        Event::End(element) if element.local_name().as_ref() == "cellXfs" => {
            write!(output, r#"<{prefix}xf numFmtId="1" fontId="0" fillId="0" borderId="0" applyNumberFormat="1"/>"#)
        }
        _ => Ok(()),
    })
}

/// Copies a part in memory. `edit` can change each event, and write XML before it.
fn rewrite_part(
    package: &mut Package,
    part_name: &str,
    mut edit: impl FnMut(&mut Event<'_>, &mut Vec<u8>) -> io::Result<()>,
) -> io::Result<Replacement> {
    let mut reader = package.open_part(part_name)?;
    let mut xml = Vec::new();
    let mut buffer = Vec::new();
    loop {
        let mut event = read_event(&mut reader, &mut buffer)?;
        if event == Event::Eof {
            return Ok(Replacement { byte_count: xml.len() as u64, content: Box::new(Cursor::new(xml)) });
        }
        edit(&mut event, &mut xml)?;
        Writer::new(&mut xml).write_event(event)?;
    }
}

/// `replacements` is keyed by the index of the part in the archive.
fn copy_package(
    package: &mut Package,
    output: &mut File,
    mut replacements: HashMap<usize, Replacement>,
) -> io::Result<()> {
    let mut writer = ZipWriter::new(BufWriter::new(output));
    writer.set_raw_comment(package.archive.comment().into())?;
    for index in 0..package.archive.len() {
        let part = package.archive.by_index_raw(index)?;
        if let Some(mut replacement) = replacements.remove(&index) {
            let options = SimpleFileOptions::default().large_file(replacement.byte_count >= zip::ZIP64_BYTES_THR);
            writer.start_file(part.name()?, options)?;
            io::copy(&mut replacement.content, &mut writer)?;
        } else {
            writer.raw_copy_file(part)?;
        }
    }
    writer.finish()?.flush()
}
