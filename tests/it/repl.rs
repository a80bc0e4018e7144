//! The REPL, as a person at a terminal or a program at a pipe uses it.

mod editing;
mod exploring;
mod pausing;
mod recording;

use std::fs::{self, File};

use rustix::process::{Pid, Signal, kill_process};

use crate::support::running::{Outcome, Running};
use crate::support::site::Site;
use crate::support::terminal::Terminal;
use crate::support::test_directory::TestDirectory;
use crate::support::{processes, wait_until};

const CTRL_C: &str = "\x03";
const CTRL_D: &str = "\x04";

fn piped(directory: &TestDirectory, lines: &str, args: &[&str]) -> Outcome {
    directory.write("input", lines);
    let from_file =
        |command: &mut std::process::Command| _ = command.stdin(File::open(directory.path("input")).unwrap());
    Running::start_with(&mut directory.command(args), from_file).finish()
}

#[track_caller]
fn has(text: &str, part: &str) {
    assert!(text.contains(part), "no {part:?} in:\n{text}");
}

#[test]
fn lines_share_their_locals_as_the_lines_of_a_script_do() {
    let lines = "local count, limit <const> = 0, 3
        local function bump()
          count = count + 1
          return count
        end
        bump()
        count = 10
        bump(), limit
        _ * 2
        local count = 'new'
        bump(), count, rawget(_G, 'count')
        #{ 1, 2 }";
    piped(&TestDirectory::new(), lines, &[]).exits(0).prints("1\n11\n3\n22\n12\n\"new\"\nnil\n2\n");
}

#[test]
fn piped_input_has_no_prompt_or_colour_goes_on_after_an_error_and_fails_at_the_end() {
    let directory = TestDirectory::new();
    let outcome = piped(
        &directory,
        "\u{feff}1 + 1\r\nerror('no tea')\r\n.nothing\r\n{ { a = 1 }, { b = 'x' } }\r\nif true then",
        &["repl"],
    );
    outcome
        .exits(1)
        .prints("2\n   a  b\n1  1\n2     x\n")
        .says("no tea")
        .says("no command .nothing")
        .says("'end' expected");
    assert_eq!(directory.profiles(), [""; 0]);
}

#[test]
fn values_of_every_kind_print_and_none_commands_the_terminal() {
    let lines = r#"local loop = { 1 } loop[2] = loop
        loop
        { [1.5] = true, ["a b"] = print, z = "\27[2J", bytes = "\255\0" }
        "two\n\27]0;lines\7"
        page:navigate("data:text/html;charset=utf-8,<title>%1B[31m</title><button>%1B[2J%C2%9BSave</button><button hidden>B</button>")
        locator("button")
        .outline
        .tabs
        .find save"#;
    let outcome = piped(&TestDirectory::new(), lines, &[]);
    for part in [
        "{ 1, { ... } }",
        r#"{ [1.5] = true, ["a b"] = function, bytes = 2 bytes, z = "\u{1b}[2J" }"#,
        "2 matches\n  1  button \"\\u001b[2J\\u009bSave\"\n  2  (hidden) button \"B\"",
    ] {
        has(&outcome.exits(0).stdout, part);
    }
    assert!(!outcome.stdout.contains(['\x1b', '\u{9b}', '\x07']), "{outcome}");
}

#[test]
fn ctrl_c_stops_a_wait_or_a_busy_loop_and_keeps_the_browser_and_the_variables() {
    let (site, directory) = (Site::start(), TestDirectory::new());
    let mut terminal = Terminal::start(&directory, &["repl", &site.url("/status/200")]);
    terminal.shows("navigate (").enter("local kept = page:evaluate('window.mark = 7')");
    let never = format!("page:navigate('{}')", site.url("/never"));
    let stuck = [
        "locator('#never'):click({ timeout = 1e6 })",
        "while true do pcall(function() while true do end end) end",
        &never,
    ];
    for (number, line) in stuck.iter().enumerate() {
        terminal.prompt().press(&format!("print('run' .. {number}) {line}\r")).shows(&format!("run{number}"));
        terminal.press(CTRL_C).shows(&format!("input {}:1", 3 + 2 * number));
        assert_eq!(terminal.enter("for _ = 1, 1e6 do end print(kept + page:evaluate('mark'))"), "14");
    }
    terminal.press("half a line").shows("half a line").press(CTRL_C).prompt();
    terminal.press(CTRL_D).exits(0);
    assert_eq!(directory.profiles(), [""; 0]);
}

#[test]
fn a_killed_browser_is_reported_and_the_next_line_gets_another_under_the_same_policy() {
    let (site, directory) = (Site::start(), TestDirectory::new());
    let mut terminal = Terminal::start(&directory, &["repl", "--base-url", &site.url("/")]);
    terminal.enter("context:set_domain_policy({ block = { 'localhost' } }) local heading = locator('h1')");
    terminal.enter("page:navigate('/status/200')");
    terminal.prompt().press("print('wait' .. 'ing') heading:locator('b'):click({ timeout = 1e6 })\r").shows("waiting");
    for process in processes::descendants(terminal.id()) {
        let _ = kill_process(Pid::from_raw(process.id as i32).unwrap(), Signal::KILL);
    }
    terminal.shows("error[closed]");
    has(&terminal.enter("page:navigate('/status/201')"), "this line gets a new");
    assert_eq!(terminal.enter("heading:inner_text()"), "\"Status 201\"");
    has(&terminal.enter(&format!("page:navigate('{}')", site.other_site())), "error[blocked]");
    terminal.enter("page:close()");
    has(&terminal.enter("page:url()"), "gets a new tab, with no routes or handlers\n\"about:blank\"");
    terminal.press(CTRL_D).exits(0);
    assert_eq!(directory.profiles(), [""; 0]);
}

#[test]
fn the_prompt_does_not_wait_for_the_browser() {
    let directory = TestDirectory::new();
    let browser = directory.write("browser", "#!/bin/sh\nsleep 600\n").path("browser");
    fs::set_permissions(&browser, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    let mut terminal = Terminal::start(&directory, &["repl", "localhost:1", "--browser", browser.to_str().unwrap()]);
    terminal.prompt().press("page:tit\t").shows("page:title");
    for process in processes::descendants(terminal.id()) {
        let _ = kill_process(Pid::from_raw(process.id as i32).unwrap(), Signal::KILL);
    }
}

#[test]
fn handlers_run_while_the_prompt_waits_and_their_errors_end_nothing() {
    let directory = TestDirectory::new();
    let mut terminal = Terminal::start(&directory, &[]);
    terminal.enter("page:on('console', function(it) print('heard ' .. it.text) error('lo' .. 'ud') end)");
    terminal.enter("page:evaluate('void setTimeout(console.log, 300, `tea`)')");
    terminal.press("1 +").shows("heard tea").shows("loud").shows("\n> 1 +").press(" 1\r").shows("\n2\n");
}

#[test]
fn a_signal_at_the_prompt_leaves_the_terminal_as_it_was_and_no_browser() {
    let directory = TestDirectory::new();
    let mut terminal = Terminal::start(&directory, &[]);
    terminal.enter("page:title()");
    wait_until(|| if terminal.echoes() { Err("it is not editing yet".into()) } else { Ok(()) });
    kill_process(Pid::from_raw(terminal.id() as i32).unwrap(), Signal::TERM).unwrap();
    terminal.exits(143);
    assert!(terminal.echoes());
    assert_eq!(directory.profiles(), [""; 0]);
}
