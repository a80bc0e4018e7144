//! From exploring a site to a script that runs.

use std::fs;

use super::{CTRL_D, has, piped};
use crate::support::repository;
use crate::support::running::Running;
use crate::support::site::Site;
use crate::support::terminal::Terminal;
use crate::support::test_directory::TestDirectory;

/// The ref of the last control in some lines of an outline that starts like this.
#[track_caller]
fn ref_of(outline: &str, control: &str) -> String {
    let (_, rest) = outline.rsplit_once(&format!("[{control}")).unwrap_or_else(|| panic!("no {control} in {outline}"));
    rest.split(']').next().unwrap().rsplit(' ').next().unwrap().to_owned()
}

#[test]
fn exploring_the_shop_gives_a_script_that_runs_unchanged() {
    let (site, directory) = (Site::start(), TestDirectory::new());
    let mut terminal = Terminal::start(&directory, &["repl", "index.html", "--base-url", &site.url("/shop/")]);
    let form = terminal.shows("navigate (").enter(".outline");
    terminal.enter(&format!("locator('ref={}'):fill('ada@example.com')", ref_of(&form, "textbox \"Email\"")));
    terminal.enter(&format!("page:locator(\"ref={}\"):fill('moonlight')", ref_of(&form, "textbox \"Password\"")));
    has(&terminal.enter("locator('#sign-in'):click({ timeout = 100 })"), "error[not_found]");
    has(&terminal.enter("act('click Sign in')"), "(local, 0 tokens, ");
    has(
        &terminal.enter("page:get_by_role('button', { name = 'Add to cart' })"),
        " matches\n  1  button \"Add to cart\"",
    );
    let products = terminal.enter(".outline");
    let lamp = products.split_once("Moon Lamp").unwrap().1.split_inclusive(']').next().unwrap();
    terminal.enter(&format!("local add = locator('ref={}')", ref_of(lamp, "button")));
    terminal.enter("add:click()");
    let found = terminal.enter(".find cart");
    has(&found, "link \"Cart\"\n  page:get_by_role(\"link\", { name = \"Cart\" })");
    terminal.enter(&format!("{}:click()", found.lines().nth(1).unwrap().trim()));
    has(&terminal.enter("locator('table'):table()"), "1  Moon Lamp ");
    assert_eq!(terminal.enter("_[1].Product"), "\"Moon Lamp\"");
    has(&terminal.enter(".save shop.lua"), "it needs the environment variable PASSWORD");
    terminal.press(CTRL_D).exits(0);

    let script = fs::read_to_string(directory.path("shop.lua")).unwrap();
    assert!(!script.contains("ref=") && !script.contains("moonlight") && !script.contains("sign-in"), "{script}");
    has(&script, r#"filter({ has_text = "Moon Lamp" }):get_by_role("button", { name = "Add to cart" })"#);
    let outcome = Running::start(directory.command(&["run", "shop.lua"]).env("PASSWORD", "moonlight")).finish();
    assert!(outcome.exits(0).stdout.ends_with("}]\nMoon Lamp\n"), "{outcome}\n{script}");
}

#[test]
fn exploring_the_python_docs_gives_a_script_that_runs_unchanged() {
    let (site, directory) = (Site::start(), TestDirectory::new());
    let mut terminal = Terminal::start(&directory, &["repl", &site.url("/python/index.html")]);
    terminal.shows("navigate (");
    for link in ["Library Reference", "Built-in Functions", "zip()"] {
        let outline = terminal.enter(&format!(".outline {link}"));
        terminal.enter(&format!("locator('ref={}'):click()", ref_of(&outline, &format!("link \"{link}\""))));
    }
    terminal.enter("local names = {}");
    terminal
        .enter("for _, name in ipairs(locator('dl.function > dt .sig-name'):all_texts()) do\nnames[name] = true\nend");
    assert_eq!(terminal.enter("names.zip, page:url():match('[^/]*$')"), "true\n\"functions.html#zip\"");
    has(&terminal.enter(".save docs.lua"), "wrote 9 lines");
    terminal.press(CTRL_D).exits(0);
    directory.run(&["run", "docs.lua"]).exits(0).prints("true\tfunctions.html#zip\n");
}

#[test]
fn every_locator_that_find_gives_means_its_own_element() {
    let site = Site::start();
    let markup = "<ul><li>Tea <button>Delete</button><li>Green Tea <button>Delete</button></ul>
        <button data-testid=t>Delete all</button><form id=f1234><label>Delete after <input></label></form>
        <p><a href=/a>Delete</a> <a href=/a>Delete</a><div style=cursor:pointer>Delete 'it' \"now\"</div>";
    let (directory, page) = (TestDirectory::new(), format!("data:text/html,{}", markup.replace('\n', "")));
    let found = piped(&directory, ".find delete", &["repl", &page]).stdout;
    let locators: Vec<_> = found.lines().filter_map(|line| line.strip_prefix("  ")).collect();
    let mark = |locator: &&str| format!("{locator}:evaluate('(it) => it.marks = (it.marks ?? 0) + 1')\n");
    let marks = piped(&directory, &locators.iter().map(mark).collect::<String>(), &["repl", &page]);
    assert!(marks.exits(0).stdout.ends_with(&"1\n".repeat(7)) && locators.len() == 7, "{found}\n{marks}");
    has(&found, r#"page:get_by_role("listitem"):filter({ has_text = "Green Tea" })"#);
    has(&found, "page:get_by_test_id(\"t\")");
    has(&found, "page:get_by_label(\"Delete after\")");

    let deep = piped(&directory, ".find pay", &["repl", &site.url("/shadow/layers.html?path=closed,cross,closed")]);
    has(&deep.stdout, "):get_by_role(\"button\", { name = \"Pay\" })");
    let click = format!("{}:click()\npage:wait_for_function('log[0]')", deep.stdout.lines().last().unwrap());
    has(
        &piped(&directory, &click, &["repl", &site.url("/shadow/layers.html?path=closed,cross,closed")]).stdout,
        " EUR",
    );
}

#[test]
fn tabs_metrics_pictures_and_files() {
    let (site, directory) = (Site::start(), TestDirectory::new());
    directory
        .write("helpers.lua", "\u{feff}local greeting = 'hello'\r\nlocal function greet() return greeting end\r\n");
    directory.write("taken.lua", "-- mine");
    let lines = ".load helpers.lua
        greet()
        local other = context:new_page()
        .tabs 1
        .tabs
        .tabs 3
        .metrics
        .shot
        .shot
        .save taken.lua
        .save! kept.lua";
    let outcome = piped(&directory, lines, &["repl", &site.url("/shop/index.html")]);
    for part in ["\"hello\"", "*1  page      Sign in - Moon Shop", " 2  other", "total_calls", "wrote shot-2.png"] {
        has(&outcome.stdout, part);
    }
    outcome.says("from 1 to 2").says(".save! taken.lua");
    piped(&directory, ".pick", &["repl", "--headless"]).exits(1).says("needs a window");
    assert!(fs::read(directory.path("shot-1.png")).unwrap().starts_with(b"\x89PNG"));
    assert_eq!(fs::read_to_string(directory.path("taken.lua")).unwrap(), "-- mine");
    directory.run(&["run", "kept.lua"]).exits(0).prints("hello\n");
}

#[test]
fn a_picture_is_drawn_where_the_terminal_can() {
    for (name, value, start) in
        [("TERM_PROGRAM", "WezTerm", "\x1b]1337;File=inline=1"), ("TERM", "xterm-kitty", "\x1b_Ga=T,f=100")]
    {
        let directory = TestDirectory::new();
        let mut terminal = Terminal::start_with(&directory, &[], |command| _ = command.env(name, value));
        terminal.enter(".shot");
        assert!(
            terminal.raw().contains(start)
                && terminal.raw().contains("iVBORw0KGgo")
                && !directory.path("shot-1.png").exists()
        );
    }
}

#[test]
fn the_readmes_transcript_is_what_happens() {
    let readme = fs::read_to_string(repository().join("README.md")).unwrap();
    let transcript = readme.split_once("```console\n$ moonhand repl ").unwrap().1.split_once("\n```").unwrap().0;
    let untimed = |text: &str| {
        let line = |line: &str| line.strip_suffix(" ms)").unwrap_or(line).trim_end_matches(char::is_numeric).to_owned();
        text.lines().map(line).collect::<Vec<_>>()
    };
    let (mut exchanges, directory) = (transcript.split("\n> "), TestDirectory::new());
    let mut terminal =
        Terminal::start(&directory, &["repl", repository().join(exchanges.next().unwrap()).to_str().unwrap()]);
    terminal.shows("navigate (");
    for (line, answer) in exchanges.map(|exchange| exchange.split_once('\n').unwrap()) {
        assert_eq!(untimed(&terminal.enter(line)), untimed(answer), "{line}");
    }
    has(
        &fs::read_to_string(directory.path("orders.lua")).unwrap(),
        r#"act("type " .. secret("PASSWORD") .. " into Password")"#,
    );
    let outcome = Running::start(directory.command(&["run", "orders.lua"]).env("PASSWORD", "moonlight")).finish();
    has(&outcome.exits(0).stdout, "A-1003");
}
