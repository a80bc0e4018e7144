//! Completion, hints, colour, help and history.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use super::{CTRL_C, CTRL_D, has, piped};
use crate::support::site::Site;
use crate::support::terminal::Terminal;
use crate::support::test_directory::TestDirectory;
use crate::support::wait_until;

const CLEAR_LINE: &str = "\x15";

#[test]
fn tab_completes_globals_methods_options_and_the_pages_own_names() {
    let (site, directory) = (Site::start(), TestDirectory::new());
    let mut terminal = Terminal::start(&directory, &["repl", &site.url("/shop/index.html")]);
    terminal.shows("navigate (").enter("local field = page:get_by_label('Email')");
    for (typed, completed) in [
        ("expec\t(field):to_have_v\t", "> expect(field):to_have_value"),
        ("field:fill('a', { ti\t", "> field:fill('a', { timeout ="),
        (".outl\t", "> .outline"),
        ("page:get_by_\t", "get_by_placeholder"),
    ] {
        terminal.press(typed).shows(completed).press(CLEAR_LINE);
    }
    // The page's names come a moment after the prompt.
    wait_until(|| {
        terminal.press(CLEAR_LINE).press("page:get_by_role('but\t', { name = 'si\t");
        std::thread::sleep(std::time::Duration::from_millis(100));
        Some(terminal.screen()).filter(|it| !it.contains("('button', { name = 'Sign in")).map_or(Ok(()), Err)
    });
    terminal
        .press(CLEAR_LINE)
        .press("page:navigate(")
        .shows("-- navigate(url: string|Secret, options?: NavigateOptions)");
}

#[test]
fn input_goes_on_until_it_is_whole() {
    let directory = TestDirectory::new();
    let mut terminal = Terminal::start(&directory, &[]);
    assert_eq!(terminal.enter("for i = 1, 2 do\n  print(i * 21)\nend"), "21\n42");
    assert_eq!(terminal.enter("1 +\n2"), "3");
    has(&terminal.enter("page:title"), "error[syntax]");
    has(&terminal.enter("if true then\n\n"), "'end' expected");
    terminal.press("\x1b[200~local a = 1\nprint(a + 98)\x1b[201~\r").shows("\n99\n");
}

#[test]
fn colour_is_for_terminals_that_want_it() {
    let directory = TestDirectory::new();
    for wants_colour in [true, false] {
        let mut terminal =
            Terminal::start_with(&directory, &[], |it| _ = wants_colour.then(|| it.env_remove("NO_COLOR")));
        assert_eq!(terminal.enter("{ 'tea', nil }"), "{ \"tea\" }");
        terminal.enter("error('no')");
        let raw = terminal.raw();
        assert_eq!(raw.contains("\x1b[32m'tea'") && raw.contains("\x1b[32m\"tea\""), wants_colour, "{raw:?}");
        assert_eq!(raw.contains("\x1b[0m"), wants_colour, "{raw:?}");
    }
}

#[test]
fn help_comes_from_the_definitions() {
    let outcome = piped(
        &TestDirectory::new(),
        ".help\n.help page:navigate\n.help fill\n.help context\n.help csv.read\n.help navigat",
        &[],
    );
    for part in [
        ".outline [TEXT]",
        "wait_until?: LoadState - How far",
        "Locator:fill(",
        "add_cookies, add_init_script",
        "csv.read(",
    ] {
        has(&outcome.stdout, part);
    }
    outcome.says("the nearest is `navigate`");
}

#[test]
fn history_lasts_can_be_searched_and_never_holds_a_secret() {
    let (site, directory) = (Site::start(), TestDirectory::new());
    let args = ["repl", &site.url("/shop/index.html"), "--secret", "TOKEN"];
    let mut terminal = Terminal::start_with(&directory, &args, |it| _ = it.env("TOKEN", "t0ken-value"));
    terminal.shows("navigate (");
    for line in [
        "6 * 7",
        "#'t0ken-value'",
        "browser:new_context({ proxy = 'ada:pr0xy-word@127.0.0.1:1' }):set_extra_headers({})",
        "context:set_extra_headers({ Authorization = 'Bearer b34rer' })",
        "local word = 'moonlight'",
        "locator('#pasword'):fill('moonlight', { timeout = 1 })",
        "page:get_by_label('Password field'):fill('never-typed', { timeout = 1 })",
        "local latest = 'moonlighting'",
        "locator('#nowhere'):fill('unknown', { timeout = 1 })",
        "locator('form input'):nth(2):fill(word)",
    ] {
        terminal.enter(line);
    }
    assert_eq!(terminal.enter("word"), "\"***\"");
    terminal.press(CTRL_D).exits(0);
    let history = directory.path("home/history");
    assert_eq!(
        fs::read_to_string(&history).unwrap(),
        "#V2\n6 * 7\nlocal latest = 'moonlighting'\nlocator('form input'):nth(2):fill(word)\nword\n"
    );
    assert_eq!(fs::metadata(history).unwrap().permissions().mode() & 0o777, 0o600);

    let mut again = Terminal::start(&directory, &[]);
    again.prompt().press("\x126 *").shows("6 * 7").press("\r").shows("\n42\n");
    again.prompt().press("\x1b[A\x1b[A").shows("> word").press(CTRL_C);
}

#[test]
fn taking_a_secret_out_of_the_history_leaves_another_repls_lines() {
    let (site, directory) = (Site::start(), TestDirectory::new());
    let mut first = Terminal::start(&directory, &["repl", &site.url("/shop/index.html")]);
    first.shows("navigate (").enter("word = 'moonlight'");
    Terminal::start(&directory, &["--headless"]).enter("other = 1");
    first.enter("locator('form input'):nth(2):fill(word)");
    let history = fs::read_to_string(directory.path("home/history")).unwrap();
    assert_eq!(history, "#V2\nother = 1\nlocator('form input'):nth(2):fill(word)\n");
}

#[test]
fn a_paste_runs_as_if_it_were_typed_and_a_tilde_is_the_home_folder() {
    let directory = TestDirectory::new();
    let mut terminal =
        Terminal::start_with(&directory, &["--headless"], |it| _ = it.env("HOME", directory.path("ada")));
    terminal
        .prompt()
        .press("\x1b[200~local t = {\n 1, 2 }\n#t * 21\n.save ~/a.lua\x1b[201~\r")
        .shows("42\nwrote 3 lines");
    assert_eq!(fs::read_to_string(directory.path("ada/a.lua")).unwrap(), "local t = {\n 1, 2 }\nprint(#t * 21)\n");
    has(&terminal.enter(".pick"), "needs a window");
}
