use std::fs;
use std::io::{self, Read, Write};
use std::path::Path;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rust_xlsxwriter::{Chart, ChartType, Format, Formula, Table, Workbook, Worksheet};
use serde_json::{Value, json};
use tempfile::NamedTempFile;
use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

use super::cell::Position;
use super::{HeaderExtension, SheetRow, append_rows, read_sheet, write_workbook};

const SHEET_PART: &str = "xl/worksheets/sheet1.xml";
const NAMESPACE: &str = "http://schemas.openxmlformats.org/spreadsheetml/2006/main";
const NO_NEW_COLUMNS: HeaderExtension<'_> =
    HeaderExtension { header_row_number: 1, first_new_column_index: 0, new_columns: &[] };

fn save_workbook(workbook: &mut Workbook) -> NamedTempFile {
    let file = NamedTempFile::new().unwrap();
    workbook.save(file.path()).unwrap();
    file
}

fn build_workbook(fill_sheet: impl FnOnce(&mut Worksheet)) -> NamedTempFile {
    let mut workbook = Workbook::new();
    fill_sheet(workbook.add_worksheet());
    save_workbook(&mut workbook)
}

fn build_number_workbook(number: f64, format_code: &str) -> NamedTempFile {
    build_workbook(|sheet| {
        sheet.write_number_with_format(0, 0, number, &Format::new().set_num_format(format_code)).unwrap();
    })
}

/// Copies `source` with `content` as the part `part_name`, or without that part if `content` is empty.
fn replace_part(source: &NamedTempFile, part_name: &str, content: &str) -> NamedTempFile {
    let mut archive = ZipArchive::new(source.reopen().unwrap()).unwrap();
    let mut writer = ZipWriter::new(NamedTempFile::new().unwrap());
    for index in 0..archive.len() {
        let part = archive.by_index_raw(index).unwrap();
        if part.name().unwrap() != part_name {
            writer.raw_copy_file(part).unwrap();
        }
    }
    if !content.is_empty() {
        writer.start_file(part_name, SimpleFileOptions::default()).unwrap();
        writer.write_all(content.as_bytes()).unwrap();
    }
    writer.finish().unwrap()
}

fn build_raw_workbook(worksheet_content: &str) -> NamedTempFile {
    let xml = format!(r#"<worksheet xmlns="{NAMESPACE}">{worksheet_content}</worksheet>"#);
    replace_part(&build_workbook(|_| {}), SHEET_PART, &xml)
}

fn read_part(file: &NamedTempFile, part_name: &str) -> String {
    let mut content = String::new();
    ZipArchive::new(file.reopen().unwrap()).unwrap().by_name(part_name).unwrap().read_to_string(&mut content).unwrap();
    content
}

fn read_rows(file: impl AsRef<Path>, sheet_name: Option<&str>) -> io::Result<Vec<SheetRow>> {
    read_sheet(file.as_ref(), sheet_name, |rows| rows.collect())?
}

/// Returns each row of the default sheet as `number:cell|cell`.
fn format_rows(file: &NamedTempFile) -> Vec<String> {
    read_rows(file, None).unwrap().iter().map(|row| format!("{}:{}", row.number, row.cells.join("|"))).collect()
}

fn write_rows(header: &[String], rows: Vec<Vec<Value>>) -> io::Result<NamedTempFile> {
    let mut output = NamedTempFile::new()?;
    write_workbook(output.as_file_mut(), header, &mut rows.into_iter().map(Ok))?;
    Ok(output)
}

fn append_json(source: &NamedTempFile, header: &HeaderExtension<'_>, rows: Value) -> io::Result<NamedTempFile> {
    let rows: Vec<Vec<Value>> = serde_json::from_value(rows)?;
    let mut output = NamedTempFile::new()?;
    append_rows(source.path(), output.as_file_mut(), header, &mut rows.into_iter().map(Ok))?;
    Ok(output)
}

#[track_caller]
fn assert_contains(text: &str, expected: &str) {
    assert!(text.contains(expected), "expected {expected:?} in {text:?}");
}

#[track_caller]
fn assert_error_contains<T: std::fmt::Debug>(result: io::Result<T>, expected: &str) {
    assert_contains(&result.unwrap_err().to_string(), expected);
}

#[test]
fn reads_numbers_according_to_their_format() {
    for (number, format_code, expected) in [
        (42.0, "General", "42"),
        (-0.0, "General", "0"),
        (0.1 + 0.2, "General", "0.3"),
        (1.5e-7, "0.00E+00", "0.00000015"),
        (9_007_199_254_740_991.0, "General", "9007199254740991"),
        (1234.5, "$#,##0.00", "1234.5"),
        (0.25, "0%", "0.25"),
        (5.0, r#"0" days""#, "5"),
        (2134.0, "00000", "02134"),
        (-7.0, "[Blue]000", "-007"),
        (1_234_567.0, "00000", "1234567"),
        (1.5, "00000", "1.5"),
        (21_340_001.0, r"00000\-0000", "02134-0001"),
        (42.0, r#""INV-"0000"#, "INV-0042"),
        (45_351.0, "dd/mm/yyyy", "2024-02-29"),
        (45_351.75, "mmm yy", "2024-02-29"),
        (45_351.0, "yyyy-mm-dd hh:mm", "2024-02-29T00:00:00"),
        (45_351.0 + 1.0 / 3.0, "m/d/yy h:mm", "2024-02-29T08:00:00"),
        (59.0, "yyyy-mm-dd", "1900-02-28"),
        (61.0, "yyyy-mm-dd", "1900-03-01"),
        (0.0, "h:mm", "00:00:00"),
        (0.75, "h:mm AM/PM", "18:00:00"),
        (1.5 / 86_400.0, "mm:ss.0", "00:00:01.5"),
        (1.5, "[h]:mm:ss", "36:00:00"),
    ] {
        assert_eq!(
            format_rows(&build_number_workbook(number, format_code)),
            [format!("1:{expected}")],
            "{format_code}"
        );
    }
}

#[test]
fn rejects_inexact_integers_and_invalid_dates() {
    for (number, format_code, expected) in [
        (9_007_199_254_740_992.0, "General", "format the cell as Text"),
        (4_111_111_111_111_110.0, "0", "format the cell as Text"),
        (60.0, "yyyy-mm-dd", "not a valid date"),
        (-1.0, "yyyy-mm-dd", "not a valid date"),
        (1e7, "yyyy-mm-dd", "not a valid date"),
    ] {
        let message = read_rows(build_number_workbook(number, format_code), None).unwrap_err().to_string();
        assert_contains(&message, r#"sheet "Sheet1": cell A1"#);
        assert_contains(&message, expected);
    }
}

#[test]
fn reads_the_1904_date_system() {
    let source = build_number_workbook(43_889.0, "yyyy-mm-dd");
    let xml = read_part(&source, "xl/workbook.xml").replace("<workbookPr ", r#"<workbookPr date1904="1" "#);
    assert_eq!(format_rows(&replace_part(&source, "xl/workbook.xml", &xml)), ["1:2024-02-29"]);
}

#[test]
fn reads_sparse_rows_booleans_errors_and_cached_values() {
    let file = build_raw_workbook(
        r#"<sheetData><row r="2"><c r="B2" t="b"><v>1</v></c><c r="D2" t="e"><v>#N/A</v></c><c r="F2"/></row>
        <row r="3"><c t="str"><f>""</f><v></v></c></row><row><c><f>1+1</f><v>2</v></c></row></sheetData>"#,
    );
    assert_eq!(format_rows(&file), ["2:|true||#N/A", "4:2"]);
}

#[test]
fn reports_an_uncalculated_formula_after_the_rows_above_it() {
    for value in ["", "<v/>", "<v>0</v>"] {
        let file = build_raw_workbook(&format!(
            "<sheetData><row><c><v>0</v></c></row><row><c><f>A1+1</f>{value}</c></row><row><c><v>1</v></c></row></sheetData>"
        ));
        let mut rows = read_sheet(file.path(), None, |rows| rows.collect::<Vec<_>>()).unwrap();
        assert_eq!(rows.len(), 2);
        assert_error_contains(rows.remove(1), "cell A2: the formula has no calculated value");
        assert_eq!(rows.remove(0).unwrap().cells, ["0"]);
    }
}

#[test]
fn reads_a_calculated_zero() {
    let source = build_raw_workbook("<sheetData><row><c><f>1-1</f><v>0</v></c></row></sheetData>");
    let xml = read_part(&source, "xl/workbook.xml").replace(r#" fullCalcOnLoad="1""#, "");
    assert_eq!(format_rows(&replace_part(&source, "xl/workbook.xml", &xml)), ["1:0"]);
}

#[test]
fn selects_the_only_visible_sheet_with_data() {
    let mut workbook = Workbook::new();
    workbook.add_worksheet().write_blank(0, 0, &Format::new().set_bold()).unwrap();
    workbook.add_worksheet().set_name("Hidden").unwrap().set_hidden(true).write(0, 0, "hidden").unwrap();
    workbook.add_worksheet().set_name("R&D").unwrap().write(0, 0, "visible").unwrap();
    let file = save_workbook(&mut workbook);
    assert_eq!(format_rows(&append_json(&file, &NO_NEW_COLUMNS, json!([[1]])).unwrap()), ["1:visible", "2:1"]);
    assert_eq!(read_rows(&file, Some("Hidden")).unwrap()[0].cells, ["hidden"]);
    assert_error_contains(read_rows(&file, Some("Other")), r#"the sheets are ["Sheet1", "Hidden", "R&D"]"#);

    workbook.add_worksheet().set_name("Notes").unwrap().write(0, 0, "note").unwrap();
    let file = save_workbook(&mut workbook);
    let expected = r#"several sheets have data: ["R&D", "Notes"]"#;
    assert_error_contains(read_rows(&file, None), expected);
    assert_error_contains(append_json(&file, &NO_NEW_COLUMNS, json!([])), expected);
}

#[test]
fn rejects_invalid_files() {
    let file = NamedTempFile::new().unwrap();
    for (content, expected) in [
        (&b"name,zip\n"[..], "not a valid .xlsx workbook"),
        (b"", "not a valid .xlsx workbook"),
        (b"\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1", "an .xls workbook or is encrypted"),
    ] {
        fs::write(&file, content).unwrap();
        assert_error_contains(read_rows(&file, None), expected);
    }
    assert_error_contains(
        read_rows(replace_part(&build_workbook(|_| {}), "_rels/.rels", ""), None),
        "no workbook part",
    );
    let unordered = build_raw_workbook(r#"<sheetData><row><c r="B1"/><c r="A1"/></row></sheetData>"#);
    assert_error_contains(read_rows(unordered, None), "cell A1 is duplicated or out of order");
}

#[test]
fn rejects_a_part_that_exceeds_the_limit_or_its_declared_size() {
    let part_name = "xl/sharedStrings.xml";
    let file = replace_part(&build_workbook(|_| {}), part_name, "<sst/>");
    let mut archive = ZipArchive::new(file.reopen().unwrap()).unwrap();
    let part = archive.by_name(part_name).unwrap();
    // The offsets of the uncompressed size in the local header and in the central directory.
    let size_offsets = [part.header_start() + 22, part.central_header_start() + 24];
    let mut bytes = fs::read(&file).unwrap();
    for (declared_size, expected) in
        [(257_u32 << 20, "xl/sharedStrings.xml exceeds the limit of 256 MiB"), (2, "declared uncompressed size")]
    {
        for offset in size_offsets {
            bytes[offset as usize..][..4].copy_from_slice(&declared_size.to_le_bytes());
        }
        fs::write(&file, &bytes).unwrap();
        assert_error_contains(read_rows(&file, None), expected);
    }
}

#[test]
fn writes_each_json_type() {
    let row = json!(["=1+1", null, true, 1.5, 123_456_789_012_u64, 1_234_567_890_123_456_u64, [1], {"a": null}]);
    let file = write_rows(&["name".to_owned()], vec![serde_json::from_value(row).unwrap()]).unwrap();
    assert_eq!(format_rows(&file), ["1:name", r#"2:=1+1||true|1.5|123456789012|1234567890123456|[1]|{"a":null}"#]);
    let xml = read_part(&file, SHEET_PART);
    for expected in [
        r#"<dimension ref="A1:H2">"#,
        r#"state="frozen""#,
        r#"<c r="A1" s="1" t="inlineStr">"#,
        r#"<c r="A2" t="inlineStr">"#,
        r#"<c r="E2" s="2"><v>123456789012</v>"#,
        r#"<c r="F2" t="inlineStr">"#,
    ] {
        assert_contains(&xml, expected);
    }
    let styles = read_part(&file, "xl/styles.xml");
    assert_contains(&styles, r#"<cellXfs count="3">"#);
    let appended = append_json(&file, &NO_NEW_COLUMNS, json!([[999_999_999_999_999_u64]])).unwrap();
    assert_contains(&read_part(&appended, SHEET_PART), r#"<c r="A3" s="2">"#);
    assert_eq!(read_part(&appended, "xl/styles.xml"), styles);
}

#[test]
fn rejects_output_that_exceeds_a_limit() {
    assert!(write_rows(&[], vec![vec![json!("x".repeat(32_767)); 2], vec![json!(1); 16_384]]).is_ok());
    assert_error_contains(write_rows(&[], vec![vec![json!("😀".repeat(16_384))]]), "cell A1 has 32768 characters");
    assert_error_contains(
        write_rows(&[], vec![vec![json!(1); 16_385]]),
        "cell XFE1 exceeds the limit of 16384 columns",
    );
    let source = build_workbook(|sheet| _ = sheet.write(1_048_574, 0, 1).unwrap());
    assert!(append_json(&source, &NO_NEW_COLUMNS, json!([[2]])).is_ok());
    assert_error_contains(append_json(&source, &NO_NEW_COLUMNS, json!([[2], [3]])), "limit of 1048576 rows");
}

#[test]
fn returns_the_error_of_the_row_iterator() {
    let mut rows = [Ok(vec![json!(1)]), Err(io::Error::other("source failed"))].into_iter();
    assert_error_contains(write_workbook(&mut tempfile::tempfile().unwrap(), &[], &mut rows), "source failed");
}

#[test]
fn append_retains_other_parts_and_extends_the_table() {
    let source = build_workbook(|sheet| {
        sheet.write_row(1, 0, [1, 2]).unwrap().write_formula(1, 2, Formula::new("A2+B2").set_result("3")).unwrap();
        sheet.add_table(0, 0, 1, 2, &Table::new()).unwrap();
        let mut chart = Chart::new(ChartType::Bar);
        chart.add_series().set_values("Sheet1!$A$2:$B$2");
        sheet.insert_chart(5, 5, &chart).unwrap();
    });
    let header = HeaderExtension { header_row_number: 1, first_new_column_index: 3, new_columns: &["new".to_owned()] };
    let file = append_json(&source, &header, json!([[4, 5, null, "x"]])).unwrap();
    assert_eq!(format_rows(&file), ["1:Column1|Column2|Column3|new", "2:1|2|3", "3:4|5||x"]);
    assert_contains(&read_part(&file, SHEET_PART), "<f>A2+B2</f>");
    let table_part = "xl/tables/table1.xml";
    assert_eq!(read_part(&file, table_part).matches(r#"ref="A1:C3""#).count(), 2);
    let archive = ZipArchive::new(source.reopen().unwrap()).unwrap();
    for name in archive.file_names().map(Result::unwrap).filter(|name| name != SHEET_PART && name != table_part) {
        assert_eq!(read_part(&file, &name), read_part(&source, &name), "{name}");
    }
}

#[test]
fn append_does_not_extend_a_table_with_a_totals_row() {
    let source = build_workbook(|sheet| {
        sheet.add_table(0, 0, 2, 0, &Table::new().set_total_row(true)).unwrap().write(2, 0, "Total").unwrap();
    });
    let file = append_json(&source, &NO_NEW_COLUMNS, json!([[1]])).unwrap();
    assert_contains(&read_part(&file, "xl/tables/table1.xml"), r#"ref="A1:A3""#);
}

#[test]
fn append_fills_formatted_blank_rows() {
    let source = build_workbook(|sheet| {
        let date_format = Format::new().set_num_format("yyyy-mm-dd");
        sheet.write(0, 0, "name").unwrap().autofilter(0, 0, 0, 0).unwrap();
        for (row_index, column_index) in [(2, 1), (2, 2), (2, 5), (9, 0)] {
            sheet.write_blank(row_index, column_index, &date_format).unwrap();
        }
    });
    let file = append_json(&source, &NO_NEW_COLUMNS, json!([["a"], ["b", "c", 5, "d"], ["e"]])).unwrap();
    assert_eq!(format_rows(&file), ["1:name", "2:a", "3:b|c|5|d", "4:e"]);
    let xml = read_part(&file, SHEET_PART);
    for expected in
        [r#"<c r="B3" s="1" t"#, r#"<c r="F3" s="1">"#, r#"<c r="A10" s="1">"#, r#"<autoFilter ref="A1:A4">"#]
    {
        assert_contains(&xml, expected);
    }
}

#[test]
fn append_handles_an_empty_sheet_and_missing_styles() {
    let source = replace_part(&build_raw_workbook("<sheetData/>"), "xl/styles.xml", "");
    let header = HeaderExtension { header_row_number: 1, first_new_column_index: 0, new_columns: &["id".to_owned()] };
    let file = append_json(&source, &header, json!([[123_456_789_012_u64]])).unwrap();
    assert_eq!(format_rows(&file), ["1:id", "2:123456789012"]);
    assert_contains(&read_part(&file, SHEET_PART), r#"<c r="A2" t="inlineStr">"#);
    assert_error_contains(append_json(&file, &header, json!([])), "cell A1 is not empty");
}

#[test]
fn append_handles_namespace_prefixes_and_implicit_positions() {
    let xml = format!(
        r#"<x:worksheet xmlns:x="{NAMESPACE}"><x:dimension ref="A1"/><x:sheetData><x:row><x:c><x:v>1</x:v></x:c></x:row>
        <x:row><x:c><x:v>2</x:v></x:c></x:row><x:row><x:c/><x:c/></x:row><x:row/></x:sheetData></x:worksheet>"#
    );
    let source = replace_part(&build_workbook(|_| {}), SHEET_PART, &xml);
    let header = HeaderExtension { header_row_number: 1, first_new_column_index: 1, new_columns: &["b".to_owned()] };
    let file = append_json(&source, &header, json!([[null, 3, 4], [5], [6]])).unwrap();
    assert_eq!(format_rows(&file), ["1:1|b", "2:2", "3:|3|4", "4:5", "5:6"]);
    let xml = read_part(&file, SHEET_PART);
    assert_contains(&xml, r#"<x:dimension ref="A1:C5">"#);
    assert_contains(&xml, r#"<x:row r="5"><x:c r="A5"><x:v>6</x:v></x:c></x:row>"#);
}

/// Generates a value and the text that it reads back as.
fn generate_cell() -> impl Strategy<Value = (Value, String)> {
    let text = "(_x|_x0041|_x005F_|000D|[_ \t\r\n\\x00-\\x1F<>&=\u{85}\u{2028}\u{FFFE}\u{FFFF}]|\\PC){0,8}";
    prop_oneof![
        4 => text.prop_map(|text| (json!(text), text)),
        1 => (any::<i64>(), 0..64_u32).prop_map(|(bits, shift)| (json!(bits >> shift), (bits >> shift).to_string())),
        1 => any::<i32>().prop_map(|cents| f64::from(cents) / 100.0).prop_map(|number| (json!(number), number.to_string())),
        1 => any::<bool>().prop_map(|boolean| (json!(boolean), boolean.to_string())),
        1 => Just((Value::Null, String::new())),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 48,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn written_and_appended_rows_round_trip(
        rows in prop::collection::vec(prop::collection::vec(generate_cell(), 0..8), 0..16),
    ) {
        let (values, mut expected): (Vec<Vec<Value>>, Vec<Vec<String>>) =
            rows.into_iter().map(|row| row.into_iter().unzip()).unzip();
        for cells in &mut expected {
            while cells.pop_if(|cell| cell.is_empty()).is_some() {}
        }
        expected.retain(|cells| !cells.is_empty());
        let (written, appended) = values.split_at(values.len() / 2);
        let file = append_json(&write_rows(&[], written.to_vec())?, &NO_NEW_COLUMNS, json!(appended))?;
        let actual: Vec<Vec<String>> = read_rows(&file, None)?.into_iter().map(|row| row.cells).collect();
        prop_assert_eq!(actual, expected);
    }

    #[test]
    fn positions_round_trip(row_number in 1..=1_048_576_usize, column_index in 0..16_384_usize) {
        let position = Position { row_number, column_index };
        prop_assert_eq!(Position::parse(&position.to_string()), Some(position));
    }
}
