//! A secret reaches the page, and nothing else that a run sends, shows or keeps.

mod matrix;
mod passwords;
mod runtime_pages;

use std::fs;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};
use url::Url;

use crate::support::chat::{Chat, Request};
use crate::support::running::Running;
use crate::support::site::Site;
use crate::support::test_directory::{TestDirectory, run_script};

/// Each encoding changes its middle. Only base64 changes its ends.
const SECRET: &str = r#"zqxhead "a\b"&c=d/é+<?>%zqxtail"#;

/// Shows whatever is typed into it, in every place and spelling that it can.
const ECHO: &str = r#"<meta charset="utf-8">
    <label>Token <input oninput="echo(this.value)"></label>
    <button onclick="alert('Sent ' + typed)">Send</button>
    <button onclick="confirm('Erase ' + typed)">Erase</button>
    <p id="plain"></p><p id="encoded"></p><a id="link">Share</a>
    <script>
      function echo(value) {
        const base64 = text => btoa(String.fromCharCode(...new TextEncoder().encode(text)));
        window.typed = value;
        document.title = plain.textContent = 'Got ' + value;
        encoded.textContent = [encodeURIComponent(value), JSON.stringify(value),
          base64(value), base64('a' + value), base64('ab' + value)].join(' ');
        link.href = '/share/' + encodeURIComponent(value);
        history.replaceState(null, '', '/seen?' + new URLSearchParams({ value }));
      }
    </script>"#;

const LEAKY_TESTS: &str = r##"
    local token = secret("TOKEN")
    local function show(...) print(select(2, pcall(...))) end

    test("by locator", function()
      page:navigate(args.url)
      print(page:get_by_label("Token"):fill(token))
      assert(page:evaluate("typed") == token:reveal())
      print(token, "Bearer " .. token, token:reveal(), { nested = token:reveal() })
      print(page:title(), page:url(), page:snapshot(), locator("#encoded"):inner_text())
      log.debug(page:title())
      log.warn(page:url())
      page:get_by_text("Send"):click()
      show(function() page:get_by_role("button", { name = "Erase" }):click() end)
      show(function() page:evaluate("throw new Error(typed)") end)
      show(function() locator("p"):click() end)
      print(page:get_by_text(token):count(), page:get_by_text(token):first():inner_text(), history())
      print("reached the end")
      expect(page):to_have_title("Something else", { timeout = 100 })
    end)

    test("by verb", function()
      page:navigate(args.url)
      print(act("authenticate with %token%", { variables = { token = token } }))
      assert(page:evaluate("typed") == token:reveal())
      print(act("pass it on"))
      print(observe("ways to pass on " .. token))
      print(extract("the receipt", { scope = locator("#plain") }))
      verify("it has received " .. token)
      print(history())
      print("reached the end")
      error("gave up at " .. page:url() .. " with " .. token:reveal())
    end)"##;

fn answer(request: &Request) -> Value {
    if request.wants("actions") {
        let step =
            json!({ "element": request.element("\"Send\""), "method": "click", "value": null, "description": "" });
        json!({ "actions": [step], "depends_on_data": false })
    } else if request.wants("data") {
        json!({ "found": true, "kind": "copy", "data": "Got ***" })
    } else if request.wants("holds") {
        json!({ "holds": true, "evidence": "Got", "reason": "" })
    } else if request.prompt().contains("authenticate") {
        request.step("fill", "\"Token\"", Some("%token%"))
    } else {
        request.step("click", "\"Send\"", None)
    }
}

#[track_caller]
fn assert_clean(place: &str, text: &str) {
    // The middle of the secret in base64, at each of the three alignments.
    let in_base64 = (0..3).map(|skip| STANDARD.encode(&SECRET.as_bytes()[skip..])[4..16].to_owned());
    for trace in ["zqxhead".to_owned(), "zqxtail".to_owned()].into_iter().chain(in_base64) {
        let leaks: Vec<_> = text.lines().filter(|line| line.contains(&trace)).collect();
        assert!(leaks.is_empty(), "{place} has {trace:?}: {leaks:#?}");
    }
}

#[test]
fn a_secret_that_the_page_echoes_is_in_nothing_that_is_sent_shown_or_kept() {
    let (directory, site, chat) = (TestDirectory::new(), Site::start(), Chat::start(answer));
    let url = format!("url={}", Url::parse_with_params(&site.url("/markup"), [("html", ECHO)]).unwrap());
    let mut command = directory.write("leaky_test.lua", LEAKY_TESTS).command(&["test", "leaky_test.lua"]);
    command.args(chat.flags(&["--verbose", "--junit", "junit.xml", "--arg", &url])).env("TOKEN", SECRET);
    let outcome = Running::start(&mut command).finish();

    let shown = format!("{}{}", outcome.exits(1).stdout, outcome.stderr);
    assert_eq!(shown.lines().filter(|line| line.trim() == "reached the end").count(), 2, "{outcome}");
    for masked in ["Got ***", "Sent ***", "Erase ***", "seen?value=***"] {
        assert!(shown.contains(masked), "{masked:?} was not shown\n{outcome}");
    }
    assert_clean("the output", &shown);

    let junit = fs::read_to_string(directory.path("junit.xml")).unwrap();
    assert!(junit.contains("Got ***") && junit.contains("with ***"), "{junit}");
    assert_clean("the JUnit file", &junit);

    assert_eq!(chat.calls(), 5);
    assert!(chat.requests()[2].prompt().contains("Got ***"));
    assert_clean("a request", &format!("{:#?}", chat.requests()));

    let entries: Vec<_> = fs::read_dir(directory.path(".moonhand/cache")).unwrap().flatten().collect();
    assert_eq!(entries.len(), 5);
    for entry in entries {
        assert_clean("a cache entry", &fs::read_to_string(entry.path()).unwrap());
    }
}

#[test]
fn each_way_of_putting_a_secret_in_an_address_is_masked() {
    let script = r#"
        print(page:evaluate([[text => [
          "encodeURI " + encodeURI(text),
          "query " + new URL("http://127.0.0.1/?" + text),
          "path " + new URL("http://127.0.0.1/" + text),
          "fragment " + new URL("http://127.0.0.1/#" + text),
        ].join("\n")]], secret("TOKEN"):reveal()))"#;
    let directory = TestDirectory::new();
    let outcome = Running::start(directory.command(&["run", "-e", script]).env("TOKEN", SECRET)).finish();
    assert_clean("the output", &outcome.exits(0).stdout);
    assert_eq!(outcome.stdout.matches("***").count(), 4, "{outcome}");
}

#[test]
fn the_flag_masks_from_the_start_even_in_a_quoted_line() {
    let directory = TestDirectory::new();
    directory.write("script.lua", &format!("print(os.getenv('TOKEN'))\nerror([[{SECRET}]])"));
    let mut command = directory.command(&["run", "script.lua"]);
    Running::start(command.env("TOKEN", SECRET)).finish().exits(1).prints(&format!("{SECRET}\n"));

    let outcome = Running::start(command.args(["--secret", "TOKEN"])).finish();
    assert_clean("the report", &outcome.exits(1).prints("***\n").says("error([[***]])").stderr);
}

#[test]
fn a_secret_that_is_not_set_is_named() {
    run_script("print('ran')", &["--secret", "NO_SUCH_TOKEN"]).exits(2).prints("").says("NO_SUCH_TOKEN is not set");
}

#[test]
fn an_env_file_gives_secrets_and_is_never_quoted() {
    let (directory, flags) = (TestDirectory::new(), ["--env-file", ".env", "--secret", "TOKEN"]);
    let script = "print(os.getenv('TOKEN')) return secret('TOKEN'):reveal()";
    let outcome = directory.write(".env", &format!("TOKEN='{SECRET}'\n")).start_script(script, &flags).finish();
    outcome.exits(0).prints(&format!("***\n{}\n", json!(SECRET)));

    let outcome = directory.write(".env", "A=1\nTOKEN=zqxhead #zqxtail\n").start_script(script, &flags).finish();
    assert_clean("the report", &outcome.exits(2).says(".env").says("line 2").stderr);

    std::fs::write(directory.path(".env"), b"TOKEN=zo\xEB-in-latin-1\n").unwrap();
    directory.start_script(script, &flags).finish().exits(2).says(".env: it is not UTF-8");
}

#[test]
fn totp_types_a_code_that_the_site_accepts() {
    // The page does its own RFC 6238, and allows for the time that has passed since the code was made.
    let script = r#"
        page:navigate(args.url)
        print(locator("input"):fill(secret("SEED"):totp()))
        return page:evaluate([[async () => {
          const seed = new TextEncoder().encode("12345678901234567890");
          const key = await crypto.subtle.importKey("raw", seed, { name: "HMAC", hash: "SHA-1" }, false, ["sign"]);
          const codes = await Promise.all([0, 1, 2].map(async age => {
            const counter = new DataView(new ArrayBuffer(8));
            counter.setUint32(4, Math.floor(Date.now() / 30000) - age);
            const hash = new DataView(await crypto.subtle.sign("HMAC", key, counter));
            return String((hash.getUint32(hash.getUint8(19) & 15) & 0x7fffffff) % 1e6).padStart(6, "0");
          }));
          return codes.includes(document.querySelector("input").value);
        }]])"#;
    let (directory, site) = (TestDirectory::new(), Site::start());
    let url = format!("url={}", site.url("/markup?html=<input>"));
    let mut command = directory.command(&["run", "-e", script, "--arg", &url]);
    Running::start(command.env("SEED", "GEZDGNBVGY3TQOJQGEZDGNBVGY3TQOJQ")).finish().exits(0).prints("***\ntrue\n");
}
