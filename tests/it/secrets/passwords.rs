//! Passwords that a script never declares: after a "show" toggle, in a URL, in a sandbox, and as an ordinary word.

use std::fs;

use crate::support::chat::Chat;
use crate::support::running::Outcome;
use crate::support::site::Site;
use crate::support::test_directory::TestDirectory;

const LOGIN_PAGE: &str = "page:navigate([[data:text/html,<label>Code <input id=code type=password></label>\
    <button onclick=\"code.type = 'text'\">Show</button>]])";

/// Runs `source`, and asserts that neither its output nor its stored run contains `hunter2x`.
#[track_caller]
fn run_without_leak(source: &str, flags: &[&str]) -> Outcome {
    let directory = TestDirectory::new();
    directory.write("script.lua", source).write("rows.csv", "code\nhunter2x\n");
    let outcome = directory.run_at_home(&[&["run", "script.lua"], flags].concat(), &[]);
    assert!(!outcome.never_says("hunter2x").stdout.contains("hunter2x"), "{outcome}");
    for entry in
        walkdir::WalkDir::new(directory.path("home")).into_iter().flatten().filter(|entry| entry.path().is_file())
    {
        let text = String::from_utf8_lossy(&fs::read(entry.path()).unwrap()).into_owned();
        assert!(!text.contains("hunter2x"), "{}: {text}", entry.path().display());
    }
    outcome
}

#[test]
fn a_password_stays_masked_after_its_field_shows_it() {
    for failure in
        ["expect(locator('input')):to_have_value('', { timeout = 100 })", "error(locator('input'):input_value())"]
    {
        let source = format!("{LOGIN_PAGE}\nlocator('input'):fill('hunter2x') locator('button'):click() {failure}");
        for flags in [&[][..], &["--sandbox"]] {
            run_without_leak(&source, flags).exits(1).says("fill('***')");
        }
    }
}

#[test]
fn a_password_that_a_field_rejects_is_masked() {
    for change in ["code.disabled = true", "code.maxLength = 3"] {
        let source =
            format!("{LOGIN_PAGE} page:evaluate('{change}')\nlocator('input'):fill('hunter2x', {{ timeout = 100 }})");
        run_without_leak(&source, &[]).exits(1).says("fill('***'");
    }
}

#[test]
fn the_stored_run_and_the_name_of_a_row_lose_a_password_that_is_typed_later() {
    let source = format!(
        "{LOGIN_PAGE} page:evaluate('(title) => document.title = title', args.code)
        expect(page):to_have_title(args.code) locator('input'):fill(args.code) error('stop')"
    );
    for flags in [&["--each", "rows.csv"][..], &["--each", "rows.csv", "--sandbox"]] {
        run_without_leak(&source, flags).exits(1).says("row 1 (code = \"***\")");
    }
}

#[test]
fn the_password_in_a_url_is_masked_wherever_the_url_comes_from() {
    let site = Site::start();
    let base_url = site.url("/").replace("://", "://ada:hunter2x@");
    let failure = "locator('nothing'):click({ timeout = 100 })";
    let outcome = run_without_leak(
        &format!("page:navigate('{base_url}button.html') print(page:url(), 'hunter2x') {failure}"),
        &[],
    );
    outcome.exits(1).says("ada:***@");
    run_without_leak(&format!("page:navigate('button.html') {failure}"), &["--base-url", &base_url]).exits(1);
    let outcome = run_without_leak(&format!("require('http').get('{base_url}button.html') print('hunter2x')"), &[]);
    outcome.exits(0).prints("***\n");
    run_without_leak("print('ftp://ada:hunter2x@files.example/')", &[]).prints("ftp://ada:***@files.example/\n");
}

#[test]
fn a_password_that_is_a_word_on_the_page_breaks_neither_verbs_nor_their_cache() {
    let directory = TestDirectory::new();
    let chat = Chat::start(|request| request.step("click", "button \"%_password% area", None));
    let source = r#"page:navigate([[data:text/html,<label>User <input></label> <label>Password <input type=password></label>
          <button onclick="document.title = 'opened'">admin area</button> <h1>Administration</h1>]])
        act("type admin into Password")
        act(observe("type admin into User")[1])
        assert(page:get_by_label("User"):input_value() == "admin")
        act("open the back office")
        print(page:title(), locator("h1"):inner_text(), locator("button"):inner_text())"#;
    for _ in 0..2 {
        directory.start_script(source, &chat.flags(&[])).finish().exits(0).prints("opened\tAdministration\t*** area\n");
        assert_eq!(chat.calls(), 1);
    }
    assert!(!chat.requests()[0].prompt().contains("admin"));
}

#[test]
fn a_password_is_masked_if_its_field_was_toggled_before_it_was_typed() {
    let shadow_page = "page:navigate('about:blank') page:evaluate([[document.body.attachShadow({ mode: 'open' }).innerHTML = \
        `<input type=password><button onclick=\"this.previousSibling.type = 'text'\">Show</button>`]])";
    for page in [LOGIN_PAGE, shadow_page] {
        let source = format!(
            "{page}\nlocator('button'):click() locator('input'):fill('hunter2x')
            print(locator('input'):get_attribute('type'), locator('input'):input_value())"
        );
        run_without_leak(&source, &[]).exits(0).prints("text\t***\n");
    }
}

#[test]
fn an_act_that_finds_no_field_omits_its_text() {
    let source = format!("{LOGIN_PAGE}\nact('type ' .. args.code .. ' into Kennwort', {{ timeout = 100 }})");
    run_without_leak(&source, &["--arg", "code=hunter2x"]).exits(1).says("type *** into Kennwort");
}

#[test]
fn a_source_line_hides_a_password_that_is_written_with_escapes() {
    let source = format!("{LOGIN_PAGE}\nlocator('input'):fill('\\65\\'s-hunter2x') error('stop')");
    run_without_leak(&source, &[]).exits(1).says("fill(\"***\")");
}

#[test]
fn omitting_a_misread_value_leaves_no_part_of_a_password() {
    let source = format!(
        "{LOGIN_PAGE} local text = 'in hunter2x'\nlocator('input'):fill('log ' .. text .. '!')
        pcall(act, 'type log ' .. text .. '! in Missing', {{ timeout = 100 }}) error('stop')"
    );
    run_without_leak(&source, &[]).exits(1);
}

#[test]
fn extract_keeps_asterisks_that_the_page_itself_shows() {
    let chat = Chat::start(|_| serde_json::json!({ "data": "Card ***", "found": true, "kind": "copy" }));
    let source = r#"page:navigate("data:text/html,<input type=password><p>Card ***</p><p>Code hunter2x</p>")
        locator("input"):fill("hunter2x")
        assert(extract("the payment method") == "Card " .. ("*"):rep(3))"#;
    TestDirectory::new().start_script(source, &chat.flags(&[])).finish().exits(0);
    assert_eq!(chat.calls(), 1);
}
