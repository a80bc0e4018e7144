//! Memory does not grow with the number of records or rows.

use std::fmt::Write;
use std::time::Duration;

use crate::support::running::Outcome;
use crate::support::test_directory::TestDirectory;

const MAX_PEAK_KILOBYTES: u64 = 100 * 1000;

/// Runs `source` and asserts that the process's peak resident set stays under 100 MB.
fn run_within_memory_limit(directory: &TestDirectory, source: &str, flags: &str) -> Outcome {
    let running = directory.start_script(source, &flags.split(' ').collect::<Vec<_>>());
    let read_peak_kilobytes = || {
        let status = std::fs::read_to_string(format!("/proc/{}/status", running.id())).ok()?;
        status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.trim().strip_suffix(" kB")?.parse::<u64>().ok())
    };
    let mut peak_kilobytes = 0;
    while let Some(kilobytes) = read_peak_kilobytes() {
        peak_kilobytes = kilobytes;
        std::thread::sleep(Duration::from_millis(5));
    }
    println!("{flags}: {peak_kilobytes} kB");
    assert!(peak_kilobytes < MAX_PEAK_KILOBYTES, "{flags}: the peak was {peak_kilobytes} kB");
    running.finish()
}

fn write_and_append(file_name: &str, record_count: usize, name_length: usize) {
    let directory = TestDirectory::new();
    let source = format!("for id = 1, {record_count} do emit({{ id = id, name = ('x'):rep({name_length}) }}) end");
    let outcome = run_within_memory_limit(&directory, &source, &format!("--out {file_name}"));
    outcome.exits(0).says(&format!("wrote {record_count} records"));
    let outcome = run_within_memory_limit(
        &directory,
        "emit({ id = 1 }) emit({ id = 0 })",
        &format!("--out {file_name} --key id"),
    );
    outcome.exits(0).says("added 1 record");
}

fn write_rows(directory: &TestDirectory, row_count: usize) {
    let mut rows = "id,name,email,city,note\n".to_owned();
    for id in 1..=row_count {
        writeln!(rows, "{id},Name {id},user{id}@example.com,Oslo,some text").unwrap();
    }
    directory.write("rows.csv", &rows);
}

#[test]
fn sixty_megabytes_of_records_are_not_held_in_memory() {
    write_and_append("out.jsonl", 2_000, 30_000);
}

#[test]
fn the_rows_of_a_large_file_are_not_held_in_memory() {
    let directory = TestDirectory::new();
    write_rows(&directory, 100_000);
    run_within_memory_limit(&directory, "if", "--each rows.csv").exits(2).says("100000 not run");
}

mod stress {
    use super::*;

    #[test]
    #[ignore = "takes minutes: run make stress"]
    fn a_million_records_in_each_format_peak_under_100_megabytes() {
        for file_name in ["out.csv", "out.tsv", "out.xlsx", "out.json", "out.jsonl"] {
            write_and_append(file_name, 1_000_000, 12);
        }
    }

    #[test]
    #[ignore = "takes minutes: run make stress"]
    fn a_hundred_thousand_rows_peak_under_100_megabytes() {
        let directory = TestDirectory::new();
        write_rows(&directory, 100_000);
        let outcome = run_within_memory_limit(&directory, "emit(args)", "--each rows.csv --jobs 2 --out out.csv");
        outcome.exits(0).says("wrote 100000 records");
    }
}
