//! Exit codes, and what a failure tells the user.

use crate::support::running::{Outcome, Running};
use crate::support::test_directory::{TestDirectory, run_script};

const COVERED_BUTTON: &str = "page:navigate([[data:text/html,<button>Save draft</button>\
    <div id=cookie-banner style='position:fixed;inset:0'>We use cookies</div>]])";

/// The report names `place`, and shows `source` with a caret under it.
#[track_caller]
fn assert_points_at(outcome: &Outcome, place: &str, source: &str) {
    outcome.says(place).never_says("stack traceback");
    let lines: Vec<_> = outcome.stderr.lines().collect();
    let shown = lines.windows(2).any(|pair| pair[0].contains(source) && pair[1].contains('^'));
    assert!(shown, "no caret under {source:?}\n{outcome}");
}

/// The report without the source that it quotes, where anything that the script says would be found.
fn explanation(outcome: &Outcome) -> String {
    let is_source = |line: &&str| line.split_once('|').is_some_and(|(number, _)| number.trim().parse::<u32>().is_ok());
    outcome.stderr.lines().filter(|line| !is_source(line)).collect::<Vec<_>>().join("\n")
}

#[track_caller]
fn assert_explains(outcome: &Outcome, texts: &[&str]) {
    for text in texts {
        assert!(explanation(outcome).contains(text), "the explanation lacks {text:?}\n{outcome}");
    }
}

#[test]
fn a_lua_error_exits_1_and_keeps_earlier_output() {
    let outcome = run_script("print('before')\nlocal order\nprint(order.total)\nprint('after')", &[]);
    assert_points_at(outcome.exits(1).prints("before\n"), "script.lua:3", "print(order.total)");
    assert_explains(&outcome, &["nil value"]);
}

#[test]
fn a_syntax_error_exits_2_and_runs_nothing() {
    let outcome = run_script("print('before')\nlocal total = = 1\n", &[]);
    assert_points_at(outcome.exits(2).prints(""), "script.lua:2", "local total = = 1");
}

#[test]
fn a_wrong_command_line_exits_2() {
    let directory = TestDirectory::new();
    directory.run(&["run", "absent.lua"]).exits(2).says("absent.lua");
    directory.run(&["run", "-e", "print(1)", "--no-such-flag"]).exits(2).prints("").says("--no-such-flag");
    directory.run(&["run", "-e", "print(1)", "--arg", "nameless"]).exits(2).prints("").says("nameless");
    directory.run(&["run", "-e", "print(1)", "--timeout", "soon"]).exits(2).prints("").says("soon");
}

#[test]
fn a_blocked_click_says_where_what_was_awaited_what_was_in_the_way_and_a_fix() {
    let click = r#"page:get_by_role("button", { name = "Save draft" }):click({ timeout = 3000 })"#;
    let outcome = run_script(&format!("{COVERED_BUTTON}\n\n{click}\nprint('after')"), &[]);
    assert_points_at(outcome.exits(1).prints(""), "script.lua:3", click);
    assert_explains(&outcome, &["Save draft", "cookie-banner", "help:"]);
}

#[test]
fn a_failed_expectation_shows_both_texts() {
    let check = r#"expect(locator("button")):to_have_text("Publish", { timeout = 3000 })"#;
    let outcome = run_script(&format!("{COVERED_BUTTON}\n{check}"), &[]);
    assert_points_at(outcome.exits(1), "script.lua:2", check);
    assert_explains(&outcome, &["Publish", "Save draft"]);
}

#[test]
fn an_act_that_fails_ends_a_script_that_ignores_its_result() {
    let outcome = run_script("act('click Pay', { timeout = 200 })\nprint('paid')", &[]);
    outcome.exits(1).prints("").says("script.lua:1");
}

#[test]
fn a_tail_call_keeps_its_line() {
    let call = r##"return page:locator("#absent"):text_content({ timeout = 100 })"##;
    for script in [format!("\n{call}"), format!("local function read()\n  {call}\nend\nprint(read())")] {
        assert_points_at(run_script(&script, &[]).exits(1), "script.lua:2", call);
    }
}

#[test]
fn an_error_in_a_module_points_into_the_module() {
    let directory = TestDirectory::new();
    directory.write("steps.lua", "return function()\n  page:evaluate('nothing.here')\nend");
    let outcome = directory.start_script("require('steps')()", &[]).finish();
    assert_points_at(outcome.exits(1), "steps.lua:2", "page:evaluate('nothing.here')");
    assert_explains(&outcome, &["nothing is not defined"]);
}

#[test]
fn a_caught_error_has_fields_and_does_not_fail_the_run() {
    let script = r##"local _, err = pcall(function()
          locator("#absent"):click({ timeout = 1000 })
        end)
        print(err.kind, err.file:match("script%.lua$"), err.line, ("" .. err):find("#absent") ~= nil)
    "##;
    run_script(script, &[]).exits(0).prints("not_found\tscript.lua\t2\ttrue\n");
}

#[test]
fn a_slip_gets_the_right_spelling() {
    for (slip, spelling) in [
        ("page:goto('about:blank')", "navigate"),
        ("page.title()", "page:title"),
        ("page:getByRole('button')", "get_by_role"),
        ("page:wait_for_timeout(10)", "sleep"),
        ("page:navigate('about:blank', { waitUntil = 'load' })", "wait_until"),
    ] {
        let outcome = run_script(slip, &[]);
        assert!(!outcome.status.success(), "{outcome}");
        assert_points_at(&outcome, "script.lua:1", slip);
        assert_explains(&outcome, &[spelling]);
    }
}

#[test]
fn a_browser_path_that_is_not_there_exits_2() {
    run_script("page:title()", &["--browser", "/missing"]).exits(2).says("/missing");
}

// Elsewhere, browsers are found in fixed places.
#[cfg(target_os = "linux")]
#[test]
fn with_no_browser_it_says_how_to_get_one() {
    let directory = TestDirectory::new();
    let mut command = directory.command(&["run", "-e", "page:title()"]);
    command.env("PATH", "").env("HOME", directory.tmp()).env_remove("MOONHAND_BROWSER");
    Running::start(&mut command).finish().exits(2).says("install").says("chromium");
}

#[test]
fn an_expectation_with_no_assertion_fails_the_run() {
    assert_points_at(
        run_script("local total = 1\nexpect(total == 2)", &[]).exits(2),
        "script.lua:2",
        "expect(total == 2)",
    );
}
