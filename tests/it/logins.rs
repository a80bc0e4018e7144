//! Logins that last from run to run: `--state` and `--profile`.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::support::chromium::Chromium;
use crate::support::site::Site;
use crate::support::test_directory::TestDirectory;

const STORED: &str = include_str!("../stored/login-v1.json");

/// Prints the cookie and the local storage that it finds, and then counts its visit in both.
const VISIT: &str = r#"
    page:navigate("/echo")
    print(require("json").decode(page:locator("pre"):text_content()).headers.cookie, page:evaluate("localStorage.visits"))
    page:evaluate("document.cookie = `visits=${localStorage.visits = +(localStorage.visits ?? 0) + 1}; max-age=600`")
    assert(not args.fail)
"#;

#[test]
fn a_state_is_saved_after_a_pass_only_and_is_private() {
    let (site, directory) = (Site::start(), TestDirectory::new());
    let run = |extra: &[&str]| {
        directory
            .start_script(VISIT, &[&["--base-url", &site.url("/"), "--state", "auth/login.json"], extra].concat())
            .finish()
    };
    run(&[]).exits(0).prints("nil\tnil\n");
    assert_eq!(fs::metadata(directory.path("auth/login.json")).unwrap().permissions().mode() & 0o777, 0o600);
    run(&["--arg", "fail=yes"]).exits(1).prints("visits=1\t1\n");
    run(&["--allow-domain", "127.0.0.1"]).exits(0).prints("visits=1\t1\n");
    run(&[]).exits(0).prints("visits=2\t2\n");
}

#[test]
fn a_state_is_saved_when_the_script_closes_the_browser_or_exits_with_a_pass() {
    let site = Site::start();
    for ending in ["browser:close()", "context:close()", "os.exit(0)"] {
        let (directory, flags) = (TestDirectory::new(), ["--base-url", &site.url("/"), "--state", "login.json"]);
        directory.start_script(&format!("{VISIT} {ending}"), &flags).finish().exits(0);
        let failing = format!("{VISIT} {} error('no')", ending.replace('0', "1"));
        directory.start_script(&failing, &flags).finish().exits(1).prints("visits=1\t1\n");
        directory.start_script(VISIT, &flags).finish().prints("visits=1\t1\n");
    }
}

#[test]
fn a_full_browser_keeps_session_cookies_while_the_script_has_no_tab() {
    let script = r#"
        local function cookies_later()
          context:cookies()
          sleep(500)
          return #context:cookies()
        end
        print(cookies_later())
        for _ = 1, 2 do
          context:new_page()
          for _, tab in ipairs(context:pages()) do tab:close() end
          print(cookies_later(), #context:pages())
        end"#;
    let flags = ["--state", "login.json", "--browser", &crate::support::chromium::full_browser()];
    TestDirectory::new()
        .write("login.json", STORED)
        .start_script(script, &flags)
        .finish()
        .exits(0)
        .prints("1\n1\t0\n1\t0\n");
}

#[test]
fn version_1_opens_whole_however_it_was_saved() {
    let directory = TestDirectory::new();
    for text in [STORED.to_owned(), format!("\u{feff}{}", STORED.replace('\n', "\r\n"))] {
        directory
            .write("login.json", &text)
            .start_script("context:cookies()", &["--state", "login.json"])
            .finish()
            .exits(0);
        assert_eq!(fs::read_to_string(directory.path("login.json")).unwrap(), STORED);
    }
}

#[test]
fn a_state_that_cannot_be_loaded_is_named_and_left_as_it_is() {
    let directory = TestDirectory::new();
    for (text, cause) in [
        (STORED[..100].to_owned(), "not JSON"),
        (STORED.replace(": 1,", ": 2,"), "a newer Moonhand"),
        (STORED.replace("true", "\"s3cret\""), "`cookies[0].httpOnly`"),
        (STORED.replace("\"localStorage\"", "\"indexedDB\""), "IndexedDB"),
        ("{}".to_owned(), "`cookies` is missing"),
    ] {
        let outcome =
            directory.write("login.json", &text).start_script("page:title()", &["--state", "login.json"]).finish();
        outcome.exits(2).says("login.json").says(cause).never_says("s3cret");
        assert_eq!(fs::read_to_string(directory.path("login.json")).unwrap(), text);
    }
}

#[test]
fn a_profile_lasts_and_takes_one_run_at_a_time() {
    let (site, directory) = (Site::start(), TestDirectory::new());
    let flags = ["--base-url", &site.url("/"), "--profile", "profile"];
    directory.start_script(VISIT, &flags).finish().exits(0).prints("nil\tnil\n");
    let first = directory
        .start_script(&format!("{VISIT} print('ready') repeat sleep(20) until io.open('stop')"), &flags)
        .ready();
    directory.start_script(VISIT, &flags).finish().exits(2).says("another run is using it");
    directory.write("stop", "");
    first.finish().exits(0).prints("visits=1\t1\nready\n");
    assert_eq!(directory.profiles(), [""; 0]);
}

#[test]
fn a_new_state_takes_no_cookie_from_someone_elses_browser() {
    let (browser, directory) = (Chromium::start(), TestDirectory::new());
    let theirs = "context:add_cookies({ name = 'theirs', value = '1', domain = 'localhost' })";
    directory.start_script(theirs, &["--cdp", &browser.ws_url()]).finish().exits(0);
    directory.start_script("page:title()", &["--cdp", &browser.ws_url(), "--state", "login.json"]).finish().exits(0);
    assert!(!fs::read_to_string(directory.path("login.json")).unwrap().contains("theirs"));
}
