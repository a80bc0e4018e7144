//! However a run ends, its browser and profile do not outlive it.

use std::process::Stdio;

use rustix::process::Signal;

use crate::support::processes::{self, Process};
use crate::support::running::{Outcome, Running};
use crate::support::test_directory::TestDirectory;
use crate::support::wait_until;

/// Holds a browser open until there is a file called `go`.
const HOLD: &str = "page:navigate('data:text/html,<title>Held</title>')
    print('ready')
    repeat sleep(20) until io.open('go')";

/// Starts a script that holds its browser, and notes the browser's processes: not all of them name the profile.
fn hold(directory: &TestDirectory, ending: &str) -> (Running, Vec<Process>) {
    let running = directory.start_script(&format!("{HOLD}\n{ending}"), &[]).ready();
    let browser = processes::descendants(running.id());
    assert!(browser.iter().any(|process| uses(directory, process)), "no browser among {browser:#?}");
    assert!(!directory.profiles().is_empty(), "the profile is not in TMPDIR");
    (running, browser)
}

fn uses(directory: &TestDirectory, process: &Process) -> bool {
    process.command.contains(directory.tmp().to_str().unwrap())
}

#[track_caller]
fn wait_until_gone(is_ours: impl Fn(&Process) -> bool) {
    wait_until(|| {
        let left: Vec<_> = processes::all().into_iter().filter(&is_ours).collect();
        if left.is_empty() { Ok(()) } else { Err(format!("still running: {left:#?}")) }
    });
}

#[track_caller]
fn assert_nothing_left(directory: &TestDirectory, browser: &[Process]) {
    wait_until_gone(|process| browser.contains(process) || uses(directory, process));
    wait_until(|| match directory.profiles().as_slice() {
        [] => Ok(()),
        left => Err(format!("profiles are left: {left:?}")),
    });
}

#[track_caller]
fn end_by_script(ending: &str) -> Outcome {
    let directory = TestDirectory::new();
    let (running, browser) = hold(&directory, ending);
    directory.write("go", "");
    let outcome = running.finish();
    assert_nothing_left(&directory, &browser);
    outcome
}

#[track_caller]
fn end_by_signal(signal: Signal) -> Outcome {
    let directory = TestDirectory::new();
    let (running, browser) = hold(&directory, "");
    running.signal(signal);
    let outcome = running.finish();
    assert_nothing_left(&directory, &browser);
    outcome
}

#[test]
fn after_success() {
    end_by_script("").exits(0);
}

#[test]
fn after_a_lua_error() {
    end_by_script("error('stop')").exits(1);
}

#[test]
fn after_os_exit() {
    end_by_script("os.exit(7)").exits(7);
}

#[test]
fn after_a_page_that_never_yields() {
    end_by_script("page:evaluate('while (true);', nil, { timeout = 500 })").exits(1);
}

#[test]
fn after_sigint() {
    end_by_signal(Signal::INT).exits(130);
}

#[test]
fn after_sigterm() {
    end_by_signal(Signal::TERM).exits(143);
}

#[test]
fn after_a_timeout() {
    // The pattern match cannot be interrupted, so there the clean-up must do without the script's thread.
    for work in ["sleep(3600 * 1000)", "string.find(('a'):rep(300), ('a-'):rep(20) .. 'b')"] {
        let directory = TestDirectory::new();
        directory.start_script(&format!("page:title() {work}"), &["--timeout", "3"]).finish().exits(3);
        assert_nothing_left(&directory, &[]);
    }
}

#[test]
fn after_the_reader_of_standard_output_has_gone() {
    for write in ["print('row')", "emit({ row = 1 })"] {
        let directory = TestDirectory::new();
        let mut command = directory.command(&["run", "-e", &format!("page:title() while true do {write} end")]);
        let mut running = Running::start_with(&mut command, |command| {
            command.stdout(Stdio::piped());
        });
        running.close_stdout_pipe();
        running.finish().never_says("panicked");
        assert_nothing_left(&directory, &[]);
    }
}

#[test]
fn after_sigkill_the_browser_ends_and_the_next_run_sweeps_only_the_dead_profile() {
    let directory = TestDirectory::new();
    let (survivor, survivors_browser) = hold(&directory, "return page:title()");
    let live = directory.profiles();

    let (victim, victims_browser) = hold(&directory, "");
    victim.signal(Signal::KILL);
    victim.finish();
    wait_until_gone(|process| victims_browser.contains(process));

    let dead: Vec<_> = directory.profiles().into_iter().filter(|name| !live.contains(name)).collect();
    let (sweeper, _) = hold(&directory, "");
    wait_until(|| match directory.profiles().iter().find(|name| dead.contains(name)) {
        Some(name) => Err(format!("{name} was not swept")),
        None => Ok(()),
    });
    assert!(directory.profiles().contains(&live[0]), "the live profile was swept");

    directory.write("go", "");
    sweeper.finish().exits(0);
    survivor.finish().exits(0).prints("ready\n\"Held\"\n");
    assert_nothing_left(&directory, &survivors_browser);
}
