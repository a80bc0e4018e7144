use proptest::prelude::*;
use serde_json::{Value, json};

use super::*;

fn options(given: Value) -> ReadOptions {
    serde_json::from_value(given).unwrap()
}

/// The table with `|` between cells and `/` between lines.
#[track_caller]
fn shown(text: impl AsRef<[u8]>, given: Value) -> String {
    let Table { columns, rows } = decode(text.as_ref(), &options(given)).unwrap();
    [columns].into_iter().chain(rows).map(|cells| cells.join("|")).collect::<Vec<_>>().join("/")
}

#[test]
fn a_table_is_the_same_however_it_was_saved() {
    let clean = "name,zip\nZoë,007\nBo,12\n";
    let utf16: Vec<u8> = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let texts = [
        format!("\u{feff}{clean}"),
        clean.replace('\n', "\r\n"),
        clean.replace('\n', "\r"),
        clean.replace('\n', "\r\r\n"),
        clean.replace(',', ";"),
        clean.replace(',', "\t"),
        clean.replace(',', " , "),
        clean.replace('\n', ",,\n"),
        format!("sep=:\n{}", clean.replace(',', ":")),
        format!("```csv\n{clean}```\n"),
        format!("Customers\n{clean}"),
        format!("Customers,\n,\n{clean}"),
        "\n\nname,zip\n\nZoë,007\n,\nname,zip\nBo,12".into(),
        "\" name\", \"zip\" \n\"Zoë\",\"007\"\nBo,12".into(),
    ];
    for bytes in texts.map(String::into_bytes).into_iter().chain([utf16]) {
        assert_eq!(shown(&bytes, json!({})), "name|zip/Zoë|007/Bo|12", "{:?}", String::from_utf8_lossy(&bytes));
    }
}

#[test]
fn a_delimiter_inside_cells_is_not_taken_for_the_real_one() {
    assert_eq!(shown("item;price\na;1,5\nb;2,5", json!({})), "item|price/a|1,5/b|2,5");
    assert_eq!(shown("tags\na;b\nc\nd", json!({})), "tags/a;b/c/d");
}

#[test]
fn what_could_be_misread_is_refused_with_its_line() {
    let cases: [(&[u8], &str); 16] = [
        (b"a,b\r\n1,\"x\r\ny\"\r\n2,\"open\r\n3,4", "line 4: a quote is never closed"),
        (b"a,b\n1,\"open\n2,\"x\"", "line 2: a quote is not closed before the next one, on line 3"),
        (b"a,b\n1,\"x\"y", "line 2: a cell goes on after its closing quote"),
        (b"a,b\n1,2\n\n1,2,3", "line 4: the row has 3 cells, but the header has 2"),
        (b"a,b\n1,2\n3", "line 3: the row has 1 cell, but the header has 2"),
        (b"a,b,a\n1,2,3", "line 1: columns 1 and 3 are both named \"a\""),
        (b"a;b,c\n1;2,3", "line 1: the delimiter could be ',' or ';'"),
        (b"name\nSmith, John\nDoe, Jane", "line 1 could be the header, or a title above a header on line 2"),
        (b"By,Ada\n\nitem,qty\nx,1", "line 1 could be the header, or a title above a header on line 3"),
        (b"Report\n\nname\nAda", "line 1 could be the header, or a title above a header on line 3"),
        (b"# By Ada\nname\nBo", "line 1 could be the header, or a title above a header on line 2"),
        (b"a,b\n,kg\nx,1\ny,2", "line 2: the first row looks like units or a second header"),
        (b"A,B,C\nname,mass,cost\nx,1,3\ny,2,4", "line 2: the first row looks like units or a second header"),
        (b"a,b\nx,1\nTotal:,1", "line 3: the last row looks like totals, and not data"),
        (b"name\nZo\xeb", "line 2: this is not UTF-8 text"),
        (b"a\0,\0b\0", "line 1: this is not UTF-8 text"),
    ];
    for (bytes, expected) in cases {
        assert_eq!(decode(bytes, &ReadOptions::default()).unwrap_err().summary(), expected);
    }
}

#[test]
fn options_settle_what_the_text_does_not() {
    assert_eq!(shown(b"name\nZo\xeb", json!({ "encoding": "windows-1252" })), "name/Zoë");
    assert_eq!(shown("a;b,c\n1;2,3", json!({ "delimiter": ";" })), "a|b,c/1|2,3");
    assert_eq!(shown("\"Title\n\na,b\nx,y", json!({ "header": 3 })), "a|b/x|y");
    assert_eq!(shown("a,b\n1", json!({ "pad": true })), "a|b/1|");
    assert_eq!(shown("Title\nx,E-Mail,x\na,b,c", json!({ "columns": ["email"] })), "email/b");
    assert_eq!(shown("1,2\n3,4", json!({ "header": false, "columns": ["a", "b"] })), "a|b/1|2/3|4");
    assert_eq!(shown("a,b\n,kg\nx,1\ny,2", json!({ "units": false })), "a|b/x|1/y|2");
    assert_eq!(shown("a,b\n,kg\nx,1\ny,2", json!({ "units": true })), "a|b/|kg/x|1/y|2");
    assert_eq!(shown("a,b,c\nw,n/a,-\nx,1,2\ny,2,3", json!({})), "a|b|c/w|n/a|-/x|1|2/y|2|3");
    assert_eq!(shown("t,w,h\ns,kg,m2\n1,2,3", json!({ "units": false })), "t|w|h/1|2|3");
    assert_eq!(shown("a,b\nw,free\nx,1\ny,2", json!({})), "a|b/w|free/x|1/y|2");
    assert_eq!(shown("a,b\nx,1\nTotal,1", json!({ "totals": false })), "a|b/x|1");
    assert_eq!(shown("a,b\nx,1\nTotal,1", json!({ "totals": true })), "a|b/x|1/Total|1");
    assert_eq!(shown(",a,b\n0,1,2", json!({})), "column_1|a|b/0|1|2");
}

#[test]
fn formulas_are_guarded_and_numbers_are_not() {
    let cells = json!([["=1+1", "@a", "+44 20", "-1+cmd", -5, "-5", "+1.5%", "-", "'=x"]]);
    let text = encode(cells.as_array().unwrap(), &WriteOptions::default()).unwrap();
    assert_eq!(String::from_utf8(text).unwrap(), "'=1+1,'@a,'+44 20,'-1+cmd,-5,-5,+1.5%,-,''=x\n");
}

#[test]
fn rows_are_appended_to_a_file_longer_than_its_head() {
    let folder = tempfile::tempdir().unwrap();
    let (path, earlier) = (folder.path().join("long.csv"), format!("a;b\r\n{}x;y", "é;\"1\n2\"\r\n".repeat(20_000)));
    std::fs::write(&path, &earlier).unwrap();
    append(&path, &[json!({ "B": 2, "a": 1 })], &WriteOptions::default()).unwrap();
    assert!(std::fs::read_to_string(path).unwrap() == earlier + "\r\n1;2\r\n");
}

#[test]
fn the_new_rows_tell_a_title_from_the_header() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("titled.csv");
    std::fs::write(&path, "Friends\nname,city\nAda,London\n").unwrap();
    append(&path, &[json!({ "city": "Oslo" })], &WriteOptions::default()).unwrap();
    assert!(std::fs::read_to_string(path).unwrap().ends_with("London\n,Oslo\n"));
}

#[test]
fn a_list_without_a_header_is_rejected_and_a_header_with_digits_is_not() {
    for text in [
        "ada@example.com\ngrace@example.com",
        "ada@example.com",
        "Ada,n/a,ada@example.com\nGrace,7,grace@example.com",
        "https://a.example/1\nhttps://a.example/2",
        "1001\n1002\n17",
        "SKU-1\nAB-22\nC-333",
        "Ada,36\nGrace,45.5",
        "2024-01-31;rent\n2024-02-01;food",
    ] {
        let error = decode(text.as_bytes(), &ReadOptions::default()).unwrap_err();
        assert_eq!(error.summary(), "line 1 looks like data, not like a header with column names", "{text}");
    }
    for text in [
        "country,2023,2024\nFrance,10,20",
        "Q1,Q2\n1,2",
        "id,1,2\n7,5,6",
        "phone1\n555-0100",
        "item,2024-01-31\nrent,900",
        "e@mail\nada@example.com",
    ] {
        assert_eq!(decode(text.as_bytes(), &ReadOptions::default()).unwrap().rows.len(), 1, "{text}");
    }
    assert_eq!(shown("1\n2", json!({ "header": 1 })), "1/2");
}

#[test]
fn appended_fractions_use_the_decimal_separator_of_the_file() {
    for (existing, expected_line) in [
        ("item;price\na;1,5\n", "x;2,125"),
        ("item;price\na;1.234,50\n", "x;2,125"),
        ("item;price\na;1,250\n", "x;2,125"),
        ("item;price;weight\na;3;0,5\n", "x;2,125;"),
        ("item,price\na,\"1,5\"\n", "x,\"2,125\""),
        ("item;price\na;1.5\n", "x;2.125"),
        ("item,price\na,\"1,250\"\n", "x,2.125"),
        ("item,price\na,\"1,250,000\"\n", "x,2.125"),
    ] {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, existing).unwrap();
        append(file.path(), &[json!({ "item": "x", "price": 2.125 })], &WriteOptions::default()).unwrap();
        assert_eq!(std::fs::read_to_string(&file).unwrap(), format!("{existing}{expected_line}\n"));
    }
}

#[test]
fn rows_are_not_appended_below_a_code_fence() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "```\nname\nAda\n```\n").unwrap();
    let error = append(file.path(), &[json!({ "name": "Bo" })], &WriteOptions::default()).unwrap_err();
    assert!(error.summary().ends_with("inside a Markdown code fence"), "{error}");
}

#[test]
fn records_and_line_numbers_are_correct_across_chunk_boundaries() {
    const ROW_COUNT: usize = 12_000;
    let row = "é,\"x\r\n\"\"y\"\r\n";
    // Each padding moves the chunk boundary to another byte of the row.
    for padding in 0..row.len() {
        let text = format!("a,b{}\r\n{}", " ".repeat(padding), row.repeat(ROW_COUNT));
        let table = decode(text.as_bytes(), &ReadOptions::default()).unwrap();
        assert_eq!(table.rows, vec![["é", "x\r\n\"y"]; ROW_COUNT]);
        let error = decode(format!("{text}1,\"open").as_bytes(), &ReadOptions::default()).unwrap_err();
        assert_eq!(error.summary(), format!("line {}: a quote is never closed", 2 * ROW_COUNT + 2));
    }
}

const AWKWARD: &str = "[a1é,;|\t\"'=+ \r\n-]";

proptest! {
    #![proptest_config(crate::base::seeded())]
    #[test]
    fn what_is_written_reads_back(
        width in 1..4_usize,
        cells in prop::collection::vec(prop::string::string_regex(&format!("{AWKWARD}{{1,5}}")).unwrap(), 3..12),
        delimiter in prop::sample::select(&delimiter::USUAL),
    ) {
        let columns: Vec<_> = (0..width).map(|place| format!("c{place}")).collect();
        let rows: Vec<_> = cells.chunks_exact(width).map(<[_]>::to_vec).collect();
        let objects: Vec<Value> = rows.iter().map(|row| columns.iter().cloned().zip(row.clone()).collect()).collect();
        let text = encode(&objects, &WriteOptions { delimiter: Some(Delimiter(delimiter)), ..Default::default() });
        let text = text.unwrap();
        let by_the_crate = csv::ReaderBuilder::new().delimiter(delimiter as u8).from_reader(&*text).into_records();
        for cell in by_the_crate.flat_map(|record| record.unwrap().iter().map(str::to_owned).collect::<Vec<_>>()) {
            prop_assert!(!cell.trim_start().starts_with('='));
        }
        prop_assert_eq!(decode(&text, &ReadOptions::default()).unwrap(), Table { columns, rows });
    }

    #[test]
    fn any_text_gives_even_rows_or_names_a_line(
        text in prop::string::string_regex(&format!("{AWKWARD}{{0,24}}")).unwrap(),
    ) {
        match decode(text.as_bytes(), &ReadOptions::default()) {
            Ok(table) => prop_assert!(table.rows.iter().all(|row| row.len() == table.columns.len())),
            Err(error) => prop_assert!(error.summary().starts_with("line ")),
        }
    }
}
