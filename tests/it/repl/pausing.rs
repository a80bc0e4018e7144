//! The REPL inside a script.

use super::{CTRL_C, CTRL_D, has};
use crate::support::terminal::Terminal;
use crate::support::test_directory::{TestDirectory, run_script};

const PAUSING: &str = "local outer, unused = 'outer', 'unused'
local function visit(name)
  local count = 1
  page:navigate('data:text/html,<title>Tea</title>')
  pause()
  return name .. count .. outer
end
print('result ' .. visit('green'))";

#[test]
fn pause_has_the_scripts_variables_and_page_and_what_is_assigned_there_holds() {
    let directory = TestDirectory::new();
    let mut terminal = Terminal::start(directory.write("a.lua", PAUSING), &["run", "a.lua"]);
    terminal.shows("Paused at a.lua:5");
    assert_eq!(terminal.enter("name .. count .. outer .. unused .. page:title()"), "\"green1outerunusedTea\"");
    terminal.prompt().press("print('sp' .. 'in') while true do end\r").shows("spin").press(CTRL_C).shows("interrupted");
    terminal.enter("count, outer = 2, '!'");
    terminal.prompt().press(".continue\r").shows("result green2!").exits(0);
}

#[test]
fn leaving_a_pause_by_exit_ends_the_run() {
    let directory = TestDirectory::new();
    let mut terminal = Terminal::start(directory.write("a.lua", PAUSING), &["run", "a.lua"]);
    terminal.prompt().press(".exit\r").exits(1);
    assert!(!terminal.screen().contains("result") && directory.profiles().is_empty(), "{}", terminal.screen());
}

#[test]
fn a_failure_opens_the_repl_where_it_was_raised_and_the_run_still_fails() {
    let script = "page:expect_popup(function()
          for row = 1, 3 do
            local selector = '#row' .. row
            locator(selector):click({ timeout = 50 })
          end
        end)";
    let directory = TestDirectory::new();
    let mut terminal = Terminal::start(directory.write("a.lua", script), &["run", "a.lua", "--repl-on-error"]);
    terminal.shows("a.lua:4");
    assert_eq!(terminal.enter("row, selector"), "1\n\"#row1\"");
    has(&terminal.enter("locator(selector)"), "0 matches");
    terminal.press(CTRL_D).exits(1);
    assert_eq!(terminal.screen().matches("error[not_found]").count(), 1);
}

#[test]
fn with_no_terminal_nothing_waits() {
    run_script(PAUSING, &[]).exits(0).prints("result green1outer\n").says("pause() needs");
    run_script("error('no tea')", &["--repl-on-error"]).exits(1).says("no tea");
}
