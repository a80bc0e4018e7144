//! The order of the system calls that make `--out` durable.

use std::process::Command;

use super::read_file;
use crate::support::running::Running;
use crate::support::test_directory::TestDirectory;

#[test]
#[ignore = "needs strace: run make test-interop"]
fn the_output_file_is_synced_before_the_resume_log_is_removed() {
    let directory = TestDirectory::new();
    let moonhand = directory.command(&["run", "-e", "emit({ id = 1 })", "--out", "out.csv", "--no-keep"]);
    let mut command = Command::new("strace");
    command.args(["-f", "-y", "-o", "trace.txt", "-e", "trace=/sync|rename|unlink"]).current_dir(directory.path(""));
    command.envs(moonhand.get_envs().filter_map(|(name, value)| Some((name, value?))));
    Running::start(command.arg(moonhand.get_program()).args(moonhand.get_args())).finish().exits(0);

    let trace = read_file(&directory, "trace.txt");
    let directory_descriptor = format!("<{}>", directory.path("").canonicalize().unwrap().display());
    let mut calls = trace.lines();
    for (name, argument) in [
        ("fsync", ".moonhand-"),
        ("rename", "out.csv"),
        ("fsync", &directory_descriptor),
        ("unlink", "resume/out.csv.jsonl"),
    ] {
        assert!(calls.any(|call| call.contains(name) && call.contains(argument)), "no {name} of {argument}:\n{trace}");
    }
}
