//! `--out`: when the file is replaced, what a rerun adds, and the exit code.

mod crawl;
mod interop;
mod memory;

use std::fs;
use std::process::Stdio;

use rustix::process::Signal;

use crate::support::running::{Outcome, Running};
use crate::support::test_directory::TestDirectory;

const EARLIER_CSV: &str = "id\n7\n8\n9\n";

/// Emits two records, and a third only if the file `ready` exists.
const INTERRUPTED_EXPORT: &str =
    "emit({ id = 1 }) emit({ id = 2 }) assert(require('fs').exists('ready'), 'unavailable') emit({ id = 3 })";

pub fn run_script(directory: &TestDirectory, source: &str, flags: &str) -> Outcome {
    directory.start_script(source, &flags.split_whitespace().collect::<Vec<_>>()).finish()
}

pub fn read_file(directory: &TestDirectory, name: &str) -> String {
    fs::read_to_string(directory.path(name)).unwrap()
}

#[test]
fn a_closed_pipe_leaves_the_file_unchanged_and_fails() {
    for flags in [&["--out", "out.csv"][..], &["--out", "out.csv", "--each", "rows.csv"]] {
        let directory = TestDirectory::new();
        directory.write("out.csv", EARLIER_CSV).write("rows.csv", "n\n1\n2\n");
        let mut command = directory.command(&["run", "-e", "while true do print(1) emit({ id = 1 }) sleep(1) end"]);
        let mut running = Running::start_with(command.args(flags), |command| {
            command.stdout(Stdio::piped());
        });
        running.close_stdout_pipe();
        running.finish().exits(1).says("out.csv is unchanged");
        assert_eq!(read_file(&directory, "out.csv"), EARLIER_CSV);
    }
}

#[test]
fn a_run_without_records_replaces_a_file_with_records_only_on_request() {
    let directory = TestDirectory::new();
    for name in ["out.csv", "out.tsv", "out.xlsx", "out.json", "out.jsonl"] {
        run_script(&directory, "emit({ id = 1 })", &format!("--out {name}")).exits(0);
        let earlier = fs::read(directory.path(name)).unwrap();
        run_script(&directory, "return {}", &format!("--out {name}")).exits(1).says("produced no records");
        run_script(&directory, "return {}", &format!("--out {name} --append")).exits(0);
        assert_eq!(fs::read(directory.path(name)).unwrap(), earlier);
        run_script(&directory, "return {}", &format!("--out {name} --allow-incomplete"))
            .exits(0)
            .says("wrote 0 records");
        run_script(&directory, "return {}", &format!("--out {name}")).exits(0);
    }
    assert_eq!(read_file(&directory, "out.json"), "[]\n");
}

#[test]
fn os_exit_completes_a_run_or_a_row_only_with_code_zero() {
    let directory = TestDirectory::new();
    directory.write("out.csv", EARLIER_CSV).write("rows.csv", "code\n0\n4\n");
    run_script(&directory, "emit({ id = 1 }) os.exit(2)", "--out out.csv").exits(2);
    assert_eq!(read_file(&directory, "out.csv"), EARLIER_CSV);
    run_script(&directory, "emit({ id = 1 }) os.exit(0)", "--out out.csv").exits(0);
    assert_eq!(read_file(&directory, "out.csv"), "id\n1\n");
    let outcome = run_script(&directory, "emit(args.code) os.exit(tonumber(args.code))", "--each rows.csv");
    outcome.exits(1).prints("\"0\"\n").says("the script called os.exit(4)").says("1 passed, 1 failed");
}

#[test]
fn a_rerun_after_a_failed_append_adds_each_record_once() {
    for rerun_flags in ["--append", "--append --resume", "--key id"] {
        let directory = TestDirectory::new();
        run_script(directory.write("out.csv", "id\n0\n"), INTERRUPTED_EXPORT, "--out out.csv --append").exits(1);
        assert_eq!(read_file(&directory, "out.partial.csv"), "id\n1\n2\n");
        run_script(directory.write("ready", ""), INTERRUPTED_EXPORT, &format!("--out out.csv {rerun_flags}")).exits(0);
        assert_eq!(read_file(&directory, "out.csv"), "id\n0\n1\n2\n3\n");
    }
}

#[test]
fn a_rerun_after_failed_rows_were_appended_needs_resume_or_restart() {
    let directory = TestDirectory::new();
    let source = "assert(args.id == '1' or require('fs').exists('ready')) emit({ id = args.id })";
    let flags = "--each rows.csv --out out.csv --append";
    run_script(directory.write("rows.csv", "id\n1\n2\n"), source, flags).exits(1);
    run_script(directory.write("ready", ""), source, flags).exits(2).says("--resume").says("--restart");
    run_script(&directory, source, &format!("{flags} --resume")).exits(0);
    assert_eq!(read_file(&directory, "out.csv"), "id\n1\n2\n");
    run_script(&directory, source, &format!("{flags} --restart")).exits(0);
    assert_eq!(read_file(&directory, "out.csv"), "id\n1\n2\n1\n2\n");
}

#[test]
fn resuming_a_script_without_rows_does_not_duplicate_records_that_differ_between_runs() {
    let directory = TestDirectory::new();
    let source = "local is_ready = require('fs').exists('ready')
        emit({ id = 1, time = is_ready and 'later' or 'earlier' }) assert(is_ready) emit({ id = 2 })";
    run_script(directory.write("out.csv", EARLIER_CSV), source, "--out out.csv").exits(1);
    run_script(directory.write("ready", ""), source, "--out out.csv --resume").exits(0).says("out.partial.csv");
    assert_eq!(read_file(&directory, "out.csv"), "id,time\n1,later\n2,\n");
    assert_eq!(read_file(&directory, "out.partial.csv"), "id,time\n1,earlier\n");
}

#[test]
fn a_resume_is_rejected_after_the_script_or_an_argument_changed() {
    let directory = TestDirectory::new();
    let source = "assert(args.id == '1' or require('fs').exists('ready')) emit({ id = args.id, year = args.year })";
    let flags = "--each rows.csv --out out.csv";
    run_script(directory.write("rows.csv", "id\n1\n2\n"), source, &format!("{flags} --arg year=2024")).exits(1);
    directory.write("ready", "");
    run_script(&directory, source, &format!("{flags} --arg year=2025 --resume")).exits(2).says("--arg year changed");
    let edited = format!("{source} -- edited");
    let resume_flags = format!("{flags} --arg year=2024 --resume");
    run_script(&directory, &edited, &resume_flags).exits(2).says("the script changed");
    assert_eq!(read_file(&directory, "out.csv"), "id,year\n1,2024\n");
    run_script(&directory, &edited, &format!("{resume_flags} --allow-changes")).exits(0).says("1 had passed before");
    assert_eq!(read_file(&directory, "out.csv"), "id,year\n1,2024\n2,2024\n");
}

#[test]
fn a_partial_file_never_replaces_a_users_file_or_one_with_more_records() {
    let directory = TestDirectory::new();
    directory.write("out.csv", EARLIER_CSV).write("out.partial.csv", "mine").write("out.previous.csv", "mine");
    for _ in 0..2 {
        run_script(&directory, INTERRUPTED_EXPORT, "--out out.csv")
            .exits(1)
            .says("out.partial-2.csv has its 2 records");
    }
    run_script(&directory, "emit({ id = 1 }) error()", "--out out.csv").exits(1).says("out.partial-3.csv");
    run_script(directory.write("ready", ""), INTERRUPTED_EXPORT, "--out out.csv").exits(0);
    assert!(!directory.path("out.partial-3.csv").exists() && !directory.path(".moonhand").exists());
    assert_eq!(read_file(&directory, "out.partial-2.csv"), "id\n1\n2\n");
    assert_eq!(["out.partial.csv", "out.previous.csv"].map(|name| read_file(&directory, name)), ["mine"; 2]);
}

#[test]
fn the_next_run_recovers_the_records_of_a_killed_run() {
    let directory = TestDirectory::new();
    let source = "emit({ id = 1 }) print('ready') sleep(600000)";
    let running =
        directory.write("out.csv", EARLIER_CSV).start_script(source, &["--out", "out.csv", "--append"]).ready();
    running.signal(Signal::KILL);
    running.finish();
    run_script(&directory, "emit({ id = 2 })", "--out out.csv --append").exits(0).says("was interrupted");
    assert_eq!(read_file(&directory, "out.csv"), format!("{EARLIER_CSV}2\n"));
    assert_eq!(read_file(&directory, "out.partial.csv"), "id\n1\n");
}

#[test]
fn records_that_the_format_cannot_hold_go_to_json_lines() {
    let directory = TestDirectory::new();
    let outcome = run_script(&directory, "emit({ text = ('x'):rep(40000) })", "--out out.xlsx");
    outcome.exits(1).says("out.partial.jsonl has its 1 record");
    assert_eq!(read_file(&directory, "out.partial.jsonl"), format!("{{\"text\":\"{}\"}}\n", "x".repeat(40_000)));
}

#[test]
fn rows_with_many_records_are_written_in_input_order_and_a_failed_one_is_omitted() {
    let directory = TestDirectory::new();
    let source = "for index = 1, 40 do emit({ row = args.row, index = index, padding = ('x'):rep(4000) }) sleep(0) end
        assert(args.row ~= 'b')";
    run_script(directory.write("rows.csv", "row\na\nb\nc\n"), source, "--each rows.csv --jobs 3 --out out.jsonl")
        .exits(1);
    let printed = run_script(&directory, source, "--each rows.csv --jobs 3").stdout;
    let to_line =
        |row, index| format!("{{\"index\":{index},\"padding\":\"{}\",\"row\":\"{row}\"}}\n", "x".repeat(4000));
    let [first, last] = ["a", "c"].map(|row| (1..=40).map(|index| to_line(row, index)).collect::<String>());
    assert!(read_file(&directory, "out.jsonl") == format!("{first}{last}"));
    assert!(printed == format!("{first}{last}") || printed == format!("{last}{first}"));
}

#[test]
fn integers_keep_every_digit() {
    const DIGITS: &str = "89014103211118510720";
    let directory = TestDirectory::new();
    directory.write("cards.json", &format!("[{{\"iccid\": {DIGITS}}}]"));
    run_script(&directory, "emit(args.iccid)", "--each cards.json").exits(0).prints(&format!("\"{DIGITS}\"\n"));
    let decode = "print(require('json').decode(require('fs').read('cards.json'))[1].iccid)";
    run_script(&directory, decode, "").exits(0).prints(&format!("{DIGITS}\n"));
    run_script(&directory, "emit({ iccid = 1 })", "--out cards.json --key iccid").exits(0);
    assert_eq!(
        read_file(&directory, "cards.json"),
        format!("[\n  {{\"iccid\": {DIGITS}}},\n  {{\n    \"iccid\": 1\n  }}\n]\n")
    );
    for name in ["out.csv", "out.xlsx", "out.json"] {
        run_script(&directory, "emit({ id = math.maxinteger })", &format!("--out {name}")).exits(0);
        run_script(&directory, "print(args.id)", &format!("--each {name}")).prints(&format!("{}\n", i64::MAX));
    }
}

#[test]
fn records_with_an_empty_key_are_distinguished_by_their_other_fields() {
    let directory = TestDirectory::new();
    let source = "emit({ id = '', name = 'Ada' }) emit({ id = '', name = 'Grace' }) emit({ id = 1, name = 'Linus' })";
    for name in ["out.csv", "out.xlsx", "out.jsonl"] {
        run_script(&directory, source, &format!("--out {name} --key id")).exits(0).says("added 3 records");
        run_script(&directory, source, &format!("--out {name} --key id")).exits(0).says("added 0 records");
    }
}

#[test]
fn a_float_key_matches_however_the_file_stores_it() {
    let directory = TestDirectory::new();
    directory.write("commas.csv", "id;price\n0,5;1,5\n");
    let source = "emit({ id = 64.0 }) emit({ id = 0.1 + 0.2 }) emit({ id = 1e-7 }) emit({ price = 2.0 })";
    for name in ["commas.csv", "out.csv", "out.xlsx", "out.json"] {
        run_script(&directory, source, &format!("--out {name} --key id")).exits(0).says("added 4 records");
        run_script(&directory, source, &format!("--out {name} --key id")).exits(0).says("added 0 records");
    }
}

#[test]
fn a_null_in_a_row_keeps_its_column_and_is_an_empty_key() {
    let directory = TestDirectory::new();
    directory.write("rows.json", r#"[{ "id": null, "name": "Ada", "note": null }, { "id": 2, "name": "Bo" }]"#);
    run_script(&directory, "emit(args)", "--each rows.json --out out.csv --key id").exits(0);
    assert_eq!(read_file(&directory, "out.csv"), "id,name,note\n,Ada,\n2,Bo,\n");
}

#[test]
fn rows_that_all_produced_nothing_run_again_on_resume() {
    let directory = TestDirectory::new();
    directory.write("rows.csv", "id\n1\n").write("out.csv", EARLIER_CSV);
    let source = "if require('fs').exists('ready') then emit({ id = args.id }) end";
    let flags = "--each rows.csv --out out.csv --resume";
    run_script(&directory, source, flags).exits(1).says("produced no records");
    run_script(directory.write("ready", ""), source, flags).exits(0);
    assert_eq!(read_file(&directory, "out.csv"), "id\n1\n");
    run_script(&directory, source, flags).exits(0).says("no row is run");
}

#[test]
fn an_append_uses_the_decimal_comma_of_the_file() {
    let directory = TestDirectory::new();
    directory.write("out.csv", "item;price\r\nlamp;1,5\r\n");
    run_script(&directory, "emit({ item = 'v1.2', price = 2.125 })", "--out out.csv --append").exits(0);
    assert_eq!(read_file(&directory, "out.csv"), "item;price\r\nlamp;1,5\r\nv1.2;2,125\r\n");
}

#[test]
fn a_records_field_that_matches_in_no_row_keeps_its_column() {
    let directory = TestDirectory::new();
    let source = "page:navigate('data:text/html,<li><b>Lamp</b></li><li><b>Desk</b></li>')
        local rows = locator('li'):records({ name = 'b', price = '.price' })
        assert(rows[1].price == nil)
        rows[2].price = 5
        emit(rows[1])
        print(require('json').encode(rows))";
    let outcome = run_script(&directory, source, "--out out.csv");
    outcome.exits(0).prints("[{\"name\":\"Lamp\",\"price\":null},{\"name\":\"Desk\",\"price\":5}]\n");
    assert_eq!(read_file(&directory, "out.csv"), "name,price\nLamp,\n");
}

#[test]
fn a_workbook_takes_appended_rows_and_new_columns() {
    let directory = TestDirectory::new();
    run_script(&directory, "emit({ name = '=1+1', zip = '02134' })", "--out out.xlsx --columns zip").exits(0);
    run_script(&directory, "emit({ ZIP = '10001', total = 2.5 })", "--out out.xlsx --append").exits(0);
    let expected =
        "{\"zip\":\"02134\",\"name\":\"=1+1\",\"total\":\"\"}\n{\"zip\":\"10001\",\"name\":\"\",\"total\":\"2.5\"}\n";
    run_script(&directory, "emit(args)", "--each out.xlsx").exits(0).prints(expected);
}

#[test]
fn conflicting_and_unwritable_paths_are_rejected_before_the_script_runs() {
    let directory = TestDirectory::new();
    directory.write("file", "").write("rows.csv", "id\n1\n");
    for (flags, expected) in [
        ("--out m.json --metrics ./m.json", "--metrics and --out are the same file"),
        ("--out rows.csv --each rows.csv", "--out and --each are the same file"),
        ("--out login.json --state login.json", "--out and --state are the same file"),
        ("--junit script.lua", "--junit and the script are the same file"),
        ("--out file/out.csv", "cannot write file/out.csv"),
        ("--junit file/junit.xml", "cannot write file/junit.xml"),
        ("--metrics tmp", "cannot write tmp"),
        ("--state file/login.json", "cannot write file/login.json"),
    ] {
        run_script(&directory, "print('ran')", flags).exits(2).prints("").says(expected);
        assert_eq!(read_file(&directory, "script.lua"), "print('ran')");
        assert_eq!(read_file(&directory, "rows.csv"), "id\n1\n");
        assert!(!directory.path("m.json").exists());
    }
}

#[test]
fn the_exit_code_is_2_only_if_nothing_ran() {
    let directory = TestDirectory::new();
    directory.write("file", "").write("rows.csv", "id\n1\n");
    let click = "page:navigate('data:text/html,<button>Order</button>') locator('button'):click()";
    for failure in ["require('fs').write('file/receipt', '')", "locator('button'):clik()", "extract('a summary')"] {
        for flags in ["", "--agent", "--each rows.csv"] {
            run_script(&directory, &format!("{click} {failure}"), flags).exits(1);
        }
    }
    run_script(&directory, "emit(1) regex()", "").exits(1);
    run_script(&directory, "regex()", "").exits(2);
    run_script(&directory, click, "--browser ./file").exits(2);
}

#[test]
fn page_text_cannot_reorder_the_terminal_or_invalidate_the_junit_file() {
    let directory = TestDirectory::new();
    let outcome = run_script(&directory, "error('a\\u{202E}b\\u{FFFE}c')", "--junit junit.xml");
    outcome.exits(1).says(r"a\u202eb\ufffec").never_says("\u{202e}");
    let junit = read_file(&directory, "junit.xml");
    assert!(junit.contains(r"a\u202eb") && !junit.contains('\u{fffe}'), "{junit}");
}
