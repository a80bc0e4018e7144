//! `--timeout` and signals stop a script, whatever it is doing.

use rustix::process::Signal;

use crate::support::test_directory::{TestDirectory, run_script};

const SLEEP: &str = "sleep(3600 * 1000)";
const BROWSER_WAIT: &str = "locator('#absent'):click({ timeout = 3600 * 1000 })";
const BUSY_LOOP: &str = "while true do end";
const PCALL_LOOP: &str = "while true do pcall(function() while true do end end) end";
const RUNAWAY_PATTERN: &str = "string.find(('a'):rep(300), ('a-'):rep(20) .. 'b')";

#[track_caller]
fn assert_times_out(script: &str) {
    run_script(script, &["--timeout", "1"]).exits(3).says("timeout");
}

#[test]
fn timeout_stops_a_wait() {
    assert_times_out(SLEEP);
    assert_times_out(BROWSER_WAIT);
}

#[test]
fn timeout_stops_a_busy_loop() {
    assert_times_out(BUSY_LOOP);
    assert_times_out(&format!("coroutine.wrap(function() {BUSY_LOOP} end)()"));
}

#[test]
fn timeout_cannot_be_caught() {
    assert_times_out(PCALL_LOOP);
    assert_times_out("while true do pcall(sleep, 10) end");
}

#[test]
fn timeout_stops_a_runaway_pattern_match() {
    assert_times_out(RUNAWAY_PATTERN);
}

#[test]
fn a_script_that_ends_in_time_does_not_wait_for_the_timeout() {
    run_script("return 1", &["--timeout", "3600"]).exits(0).prints("1\n");
}

#[track_caller]
fn assert_signal_exits(signal: Signal, code: i32) {
    for work in [SLEEP, PCALL_LOOP, RUNAWAY_PATTERN] {
        let directory = TestDirectory::new();
        let running = directory.start_script(&format!("print('ready') {work}"), &[]).ready();
        running.signal(signal);
        running.finish().exits(code).prints("ready\n");
    }
}

#[test]
fn sigint_exits_130() {
    assert_signal_exits(Signal::INT, 130);
}

#[test]
fn sigterm_exits_143() {
    assert_signal_exits(Signal::TERM, 143);
}
