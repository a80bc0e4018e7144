//! `.record` and `.pick`. Playwright stands in for the person, since its input is trusted as theirs is.

use std::fs;
use std::process::Command;

use super::{CTRL_C, CTRL_D, has};
use crate::support::repository;
use crate::support::running::Running;
use crate::support::site::Site;
use crate::support::terminal::Terminal;
use crate::support::test_directory::TestDirectory;

fn open(directory: &TestDirectory, address: &str) -> (Terminal, String) {
    let mut terminal = Terminal::start(directory, &["repl", address]);
    let endpoint = terminal.shows("navigate (").enter("browser:endpoint()").trim_matches('"').to_owned();
    (terminal, endpoint)
}

/// `look()` is the moment that a person takes to see a new page.
fn as_person(endpoint: &str, steps: &str) {
    let code = format!("const [page] = pages; const look = () => page.waitForTimeout(1000); {steps}");
    let guest = repository().join("tests/guests/guest.mjs");
    Running::start(Command::new("node").arg(guest).args(["playwright", endpoint, &code])).finish().exits(0);
}

/// Records `steps`, runs `last_line`, and gives the saved script, less the lines that set the scene.
fn record(directory: &TestDirectory, address: &str, steps: &str, last_line: &str) -> String {
    let (mut terminal, endpoint) = open(directory, address);
    terminal.enter(".record");
    as_person(&endpoint, steps);
    terminal.enter("");
    terminal.enter(last_line);
    terminal.enter(".save recorded.lua");
    terminal.press(CTRL_D).exits(0);
    assert!(!terminal.raw().contains("moonlight"));
    let script = fs::read_to_string(directory.path("recorded.lua")).unwrap();
    script.lines().skip(2).map(|line| format!("{line}\n")).collect()
}

fn replay(directory: &TestDirectory) -> String {
    Running::start(directory.command(&["run", "recorded.lua"]).env("PASSWORD", "moonlight"))
        .finish()
        .exits(0)
        .stdout
        .clone()
}

#[test]
fn a_recorded_purchase_runs_unchanged() {
    let (site, directory) = (Site::start(), TestDirectory::new());
    let steps = "await page.getByLabel('Email').click();
        await page.keyboard.type('ada@example.con'); await page.keyboard.press('Backspace'); await page.keyboard.type('m');
        await page.keyboard.press('Tab'); await page.keyboard.type('moonlight'); await page.keyboard.press('Enter');
        await page.waitForURL('**/products.html'); await look();
        await page.locator('li', { hasText: 'Moon Lamp' }).getByRole('button').click();
        await page.getByRole('link', { name: 'Cart' }).click(); await look();
        await page.reload(); await look();";
    let script = record(&directory, &site.url("/shop/index.html"), steps, "locator('td.name'):all_texts()");
    assert_eq!(
        script,
        r#"page:get_by_label("Email"):fill("ada@example.com")
page:get_by_label("Password"):fill(secret("PASSWORD"))
page:get_by_label("Password"):press("Enter")
page:get_by_role("listitem"):filter({ has_text = "Moon Lamp" }):get_by_role("button", { name = "Add to cart" }):click()
page:get_by_role("link", { name = "Cart" }):click()
page:reload()
print(locator('td.name'):all_texts())
"#
    );
    assert!(replay(&directory).ends_with("[\"Moon Lamp\"]\n"));
}

#[test]
fn frames_choices_dialogs_popups_and_downloads_are_recorded() {
    let (site, directory) = (Site::start(), TestDirectory::new());
    let steps = "const frame = page.frameLocator('iframe');
        page.on('dialog', (dialog) => dialog.accept(dialog.type() === 'prompt' ? 'Ada' : undefined));
        await frame.getByLabel('Card').pressSequentially('42');
        await frame.getByText('Remember me').click();
        await frame.getByLabel('Currency').press('ArrowDown');
        await frame.getByRole('button').click();
        await page.getByText('Twice').dblclick();
        await page.getByLabel('Note').click(); await page.keyboard.type('a'); await page.keyboard.press('Enter'); await page.keyboard.type('b');
        await page.getByText('Delete').click();
        await page.getByText('Rename').click();
        await page.getByText('File').click(); await look();
        const opening = page.waitForEvent('popup'); await page.getByText('Help').click(); const popup = await opening; await look();
        await popup.getByRole('button').click();";
    let script = record(&directory, &site.url("/recording.html"), steps, "page:evaluate('[...log, note.value]')");
    has(&script, "local popup = page:expect_popup(function()");
    let seen = r#"["42 on CHF","twice",true,"Ada","helped","a\nb"]"#;
    assert!(replay(&directory).ends_with(&format!("{seen}\n")), "{script}");
    assert!(directory.path("downloads/report.txt").exists(), "{script}");
}

#[test]
fn pick_gives_the_locator_of_what_is_clicked_and_keeps_the_click_from_the_page() {
    let (site, directory) = (Site::start(), TestDirectory::new());
    let (mut terminal, endpoint) = open(&directory, &site.url("/recording.html"));
    terminal.prompt().press(".pick\r").shows("Click an element");
    as_person(&endpoint, "await look(); await page.frameLocator('iframe').getByRole('button').click()");
    terminal.shows("button \"Pay\"\n  page:get_by_title(\"Payment\"):get_by_role(\"button\", { name = \"Pay\" })");
    terminal.prompt().press(".pick \r").shows(".pick \nClick an element").press(CTRL_C).shows("interrupted");
    terminal.enter("page:get_by_text('Twice'):dblclick()");
    assert_eq!(terminal.enter("page:evaluate('log')"), "{ \"twice\" }");
}

#[test]
fn dialogs_in_a_row_or_late_an_editors_formatting_and_shown_passwords_replay_as_they_were() {
    let (site, directory) = (Site::start(), TestDirectory::new());
    let steps = "const replies = [true, false, true, 'moonlight'];
        page.on('dialog', (dialog) => { const reply = replies.shift(); return reply ? dialog.accept(String(reply)) : dialog.dismiss() });
        await page.getByText('Two').click();
        await page.getByText('Late').click(); await look(); await look();
        await page.getByText('Unlock').click();
        await page.getByText('Show').click(); await page.getByLabel('Word').pressSequentially('moonlight');
        await page.getByLabel('Draft').click({ position: { x: 300, y: 8 } });
        await page.keyboard.type(' more '); await page.keyboard.press('Control+b'); await page.keyboard.type('bold');
        await page.keyboard.press('Alt+ArrowRight');";
    let script = record(
        &directory,
        &site.url("/recording-more.html"),
        steps,
        "page:evaluate('[...log, draft.innerHTML.replaceAll(`&nbsp;`, ` `)]')",
    );
    has(&script, "expect(page:get_by_role(\"textbox\", { name = \"Draft\" })):to_have_text(\"First draft more bold\")");
    assert!(!script.contains("moonlight") && !script.contains("Alt"), "{script}");
    assert!(replay(&directory).ends_with("[true,false,true,9,\"<b>First</b> draft more <b>bold</b>\"]\n"), "{script}");
}
