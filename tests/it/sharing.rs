//! One browser, shared with Playwright and Puppeteer.

use std::process::Command;

use crate::support::chromium::{Chromium, FIRST_TAB};
use crate::support::repository;
use crate::support::running::Running;
use crate::support::site::Site;
use crate::support::test_directory::{TestDirectory, run_script};

/// Lua that defines `guest(code)`, which runs JavaScript in another tool and waits for it, with `page` as the tab of
/// the form. That form's log is all that each has done there.
fn with_guest(tool: &str, script: &str) -> String {
    format!(
        r#"local function guest(code)
          local find = "const page = pages.find((it) => it.url().includes('markup'));"
          assert(os.execute(("node {} {tool} %s %q"):format(browser:endpoint(), find .. code:gsub("\n", " "))))
        end
        local FORM = "/markup?html=<script src=/log.js></script><input><a href=/attachment>File</a>"
          .. "<button onclick=\"log.push([document.querySelector('input').value, confirm()].join())\">Send</button>"
        {script}"#,
        repository().join("tests/guests/guest.mjs").display()
    )
}

fn run_guest(endpoint: &str, code: &str) -> Running {
    let guest = repository().join("tests/guests/guest.mjs");
    Running::start(Command::new("node").arg(guest).args(["playwright", endpoint, code]))
}

const TURNS: &str = r#"
    page:navigate(FORM)
    for turn = 1, 2 do
      locator("input"):fill("moonhand " .. turn)
      locator("button"):click({ dialog = "dismiss" })
      guest([[page.once('dialog', (dialog) => dialog.accept());
        await page.locator('input').fill('guest'); await page.locator('button').click();
        await page.waitForFunction('log.length % 2 === 0')]])
    end
    print(page:evaluate("log"))
    print(require("fs").read(page:expect_download(function() locator("a"):click() end):path()))
"#;

const TURNS_TAKEN: &str = "[\"moonhand 1,false\",\"guest,true\",\"moonhand 2,false\",\"guest,true\"]\nA report.\n\n";

#[test]
fn playwright_and_a_script_take_turns_on_one_page() {
    let site = Site::start();
    run_script(&with_guest("playwright", TURNS), &["--base-url", &site.url("/")]).exits(0).prints(TURNS_TAKEN);
}

#[test]
fn puppeteer_and_a_script_take_turns_and_its_close_ends_nothing() {
    let site = Site::start();
    run_script(&with_guest("puppeteer", TURNS), &["--base-url", &site.url("/")]).exits(0).prints(TURNS_TAKEN);
}

#[test]
fn they_take_turns_on_a_browser_that_neither_launched() {
    let (site, browser) = (Site::start(), Chromium::start());
    let flags = ["--base-url", &site.url("/"), "--cdp", &browser.ws_url()];
    run_script(&with_guest("playwright", TURNS), &flags).exits(0).prints(TURNS_TAKEN);
    browser.wait_for_tabs(&[FIRST_TAB]);
}

#[test]
fn a_guests_tabs_are_its_own_and_obey_the_policy() {
    let site = Site::start();
    let script = format!(
        r#"page:navigate(FORM)
        guest([[const tab = await (await browser.newContext()).newPage();
          console.log((await tab.goto('{near}')).status(), (await tab.goto('{other}')).status())]])
        print(#context:pages())"#,
        near = site.url("/echo"),
        other = site.other_site()
    );
    let flags = ["--base-url", &site.url("/"), "--allow-domain", "127.0.0.1"];
    run_script(&with_guest("playwright", &script), &flags).exits(0).prints("200 403\n1\n");
}

#[test]
fn the_endpoint_needs_its_key() {
    let script = "print((browser:endpoint())) print('ready') repeat sleep(20) until io.open('stop')";
    let directory = TestDirectory::new();
    let running =
        directory.start_script(&format!("require('fs').write('address', browser:endpoint()) {script}"), &[]).ready();
    let address = std::fs::read_to_string(directory.path("address")).unwrap();
    assert!(tokio_tungstenite::tungstenite::connect(&address).is_ok());
    assert!(tokio_tungstenite::tungstenite::connect(&address[..address.len() - 1]).is_err());
    directory.write("stop", "");
    running.finish().exits(0);
}

#[test]
fn a_script_works_in_playwrights_tab_and_leaves_it_open() {
    let (site, browser, directory) = (Site::start(), Chromium::start(), TestDirectory::new());
    let layers = site.url("/shadow/layers.html?path=cross,closed");
    let guest = run_guest(
        &browser.ws_url(),
        &format!(
            "const page = await browser.contexts()[0].newPage();
            await page.setViewportSize({{ width: 700, height: 500 }});
            await page.goto('{layers}');
            console.log('ready');
            while (!process.getBuiltinModule('fs').existsSync('{}')) await page.waitForTimeout(20);
            console.log(await page.evaluate('`${{log}} ${{innerWidth}}`'));",
            directory.path("stop").display()
        ),
    )
    .ready();
    let script = r#"
        local _, several = pcall(context.attach, context, "**")
        local _, none = pcall(context.attach, context, "**/orders", { timeout = 100 })
        local tab = context:attach("**/layers.html*")
        act('type "42" into Card')
        tab:locator("iframe"):get_by_role("button"):click()
        tab:wait_for_function("log.length")
        print(several.kind, none.kind, tab:url():match("layers"))
        context:close()"#;
    directory
        .start_script(script, &["--cdp", &browser.ws_url()])
        .finish()
        .exits(0)
        .prints("ambiguous\tnot_found\tlayers\n");
    directory.write("stop", "");
    guest.finish().exits(0).prints("ready\n42 EUR 700\n");
}
