//! Every way of typing an undeclared password, against every output of a run.
//!
//! Neither the field nor the script names a password, so only the field's type identifies one. The page then displays
//! each password in its text, title, URL and console.

use std::fs;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use moonhand::browser::{ActionOptions, KeyOptions, NavigateOptions, RelayUse, WaitOptions};
use moonhand::journal::{Detail, Event, Sink};
use moonhand::verbs::{Instruction, VerbOptions};
use moonhand::{Runtime, Settings};
use parking_lot::Mutex;
use serde_json::{Value, json};
use url::Url;

use crate::support::chat::{Chat, Request};
use crate::support::site::Site;
use crate::support::test_directory::TestDirectory;

/// Each password is this marker followed by the name of the way in which it is typed.
const MARKER: &str = "zqx7";

const PAGE: &str = r#"<meta charset="utf-8">
    <label>Name <input id="name"></label>
    <label>Code <input id="code" type="password" oninput="console.error('input ' + this.value)"></label>
    <button onclick="reveal()">Send</button>
    <p id="received"></p>
    <script>
      const values = [];
      function reveal() {
        values.push(code.value);
        code.value = '';
        document.title = received.textContent = 'Received ' + values.join(' ');
        history.replaceState(null, '', '/received?' + new URLSearchParams({ values }));
      }
    </script>"#;

const LUA_WAYS: [&str; 9] = ["fill", "type", "split", "tab", "keyboard", "press", "act", "model", "agent"];

const SCRIPT: &str = r##"
    local code = locator("#code")
    local ways = {
      fill = function(text) code:fill(text) end,
      type = function(text) code:type(text) end,
      split = function(text) code:type(text:sub(1, 3)) code:type(text:sub(4)) end,
      tab = function(text) locator("#name"):type("ada\t" .. text) end,
      keyboard = function(text) locator("#name"):focus() page.keyboard:type("ada\t" .. text) end,
      press = function(text) for key in text:gmatch(".") do code:press(key) end end,
      act = function(text) act("type " .. text .. " into Code") end,
      model = function(text) act("authenticate with %it%", { variables = { it = text } }) end,
      agent = function(text) agent("get in with %it%", { variables = { it = text } }) end,
    }
    local function type_all()
      for way in args.ways:gmatch("%a+") do
        ways[way](args.marker .. way)
        locator("button"):click()
      end
    end
    page:navigate(args.url)
    if args.batch then experimental_batch(type_all) else type_all() end
    locator("#name"):fill("public text")
    io.open("received.txt", "w"):write(page:title()):close()
    print(page:title(), page:url(), page:snapshot())
    log.warn(page:title())
    act("pass it on")
    io.open("history.json", "w"):write(require("json").encode(history())):close()
    expect(page):to_have_title("Something else", { timeout = 100 })"##;

fn answer_prompt(request: &Request) -> Value {
    if request.wants("steps") {
        let check = json!({ "do": "verify", "text": "the page confirms the earlier codes" });
        json!({ "note": "", "steps": [{ "do": "act", "text": "type %it% into Code" }, check, { "do": "done" }] })
    } else if request.wants("holds") {
        json!({ "holds": true, "evidence": "Received", "reason": "", "conclusive": true })
    } else if request.prompt().contains("authenticate") {
        request.step("fill", "\"Code\"", Some("%it%"))
    } else {
        request.step("hover", "\"Send\"", None)
    }
}

fn get_page_url(site: &Site) -> Url {
    Url::parse_with_params(&site.url("/markup"), [("html", PAGE)]).unwrap()
}

fn build_expected_title(ways: &[&str]) -> String {
    ways.iter().fold("Received".to_owned(), |title, way| format!("{title} {MARKER}{way}"))
}

#[track_caller]
fn assert_no_leak(output_name: &str, text: &str) {
    assert!(!text.is_empty(), "{output_name} is empty");
    if let Some(index) = text.find(MARKER) {
        let context = &text[text.floor_char_boundary(index.saturating_sub(200))..text.ceil_char_boundary(index + 60)];
        panic!("{output_name} has a password: {context}");
    }
}

/// Concatenates the files at or below `path`, with the entries of each zip archive unpacked.
fn read_files(path: &Path) -> String {
    let mut bytes = Vec::new();
    for entry in walkdir::WalkDir::new(path).into_iter().map(Result::unwrap).filter(|entry| entry.path().is_file()) {
        if entry.path().extension().is_some_and(|extension| extension == "zip") {
            let mut archive = zip::ZipArchive::new(fs::File::open(entry.path()).unwrap()).unwrap();
            for index in 0..archive.len() {
                archive.by_index(index).unwrap().read_to_end(&mut bytes).unwrap();
            }
        } else {
            bytes.extend(fs::read(entry.path()).unwrap());
        }
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

fn check_script(mode_flags: &[&str]) {
    let site = Site::start();
    // A recording takes steps one at a time and bypasses the relay for `fill`, so it needs a run of its own.
    for report_flags in [&["--verbose", "--junit", "junit.xml"][..], &["--agent", "--record=recording"]] {
        let directory = TestDirectory::new();
        let chat = Chat::start(answer_prompt);
        let args = [
            format!("url={}", get_page_url(&site)),
            format!("marker={MARKER}"),
            format!("ways={}", LUA_WAYS.join(",")),
        ];
        let args: Vec<_> = args.iter().flat_map(|arg| ["--arg", arg]).collect();
        let command = [&["run", "script.lua"], &*args, mode_flags, &chat.flags(report_flags)].concat();
        let outcome = directory.write("script.lua", SCRIPT).run_at_home(&command, &[]);
        outcome.exits(1).says("Received ***");
        assert_eq!(read_files(&directory.path("received.txt")), build_expected_title(&LUA_WAYS));
        directory.run_at_home(&["runs", "show", "--out", "report.html"], &[]).exits(0);

        assert_no_leak("stdout", &outcome.stdout);
        assert_no_leak("stderr", &outcome.stderr);
        assert_no_leak("a prompt", &format!("{:#?}", chat.requests()));
        let report_path = if report_flags.contains(&"--junit") { "junit.xml" } else { "recording/trace.zip" };
        for path in ["history.json", "home/runs", "report.html", ".moonhand/cache", report_path] {
            assert_no_leak(path, &read_files(&directory.path(path)));
        }
        let history: Vec<Value> = serde_json::from_str(&read_files(&directory.path("history.json"))).unwrap();
        let get_texts =
            |method| history.iter().filter(move |step| step["method"] == method).map(|step| &step["parameters"][0]);
        assert_eq!(get_texts("fill").collect::<Vec<_>>(), ["***", "public text"]);
        assert!(get_texts("press").chain(get_texts("type")).all(|text| text == "***"), "{history:#?}");
    }
}

#[test]
fn no_output_of_a_script_has_a_password_that_it_typed_directly() {
    check_script(&["--relay", "off"]);
}

#[test]
fn no_output_of_a_script_has_a_password_that_it_typed_through_the_relay() {
    check_script(&["--relay", "on"]);
}

#[test]
fn no_output_of_a_script_has_a_password_that_it_typed_in_a_batch() {
    check_script(&["--relay", "on", "--arg", "batch=1"]);
}

#[derive(Clone, Default)]
struct EventLog(Arc<Mutex<Vec<Event>>>);

impl Sink for EventLog {
    fn on_event(&self, event: &Event) {
        self.0.lock().push(event.clone());
    }

    fn detail(&self) -> Detail {
        Detail::Full
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn no_output_of_a_rust_program_has_a_password_that_it_typed() -> moonhand::Result<()> {
    const WAYS: [&str; 5] = ["fill", "type", "keyboard", "act", "model"];
    let site = Site::start();
    for relay in [RelayUse::Off, RelayUse::On] {
        let directory = TestDirectory::new();
        let chat = Chat::start(answer_prompt);
        let events = EventLog::default();
        let settings = Settings {
            browser: std::env::var_os("MOONHAND_BROWSER").map(Into::into),
            relay: Some(relay),
            model: Some("openai/mock".into()),
            model_url: Some(chat.url().into()),
            cache_dir: Some(directory.path("cache")),
            ..Settings::default()
        };
        let runtime = Runtime::builder().settings(settings).on_event(events.clone()).build()?;
        let page = runtime.new_page().await?;
        page.navigate(get_page_url(&site).as_str(), NavigateOptions::default()).await?;
        let act = async |instruction: String, options| {
            runtime.verbs().act(&page, &Instruction::Text(instruction), &options).await
        };
        let code = page.locator("#code")?;
        for way in WAYS {
            let password = format!("{MARKER}{way}");
            code.focus(WaitOptions::default()).await?;
            match way {
                "fill" => drop(code.fill(&password, ActionOptions::default()).await?),
                "type" => code.type_text(&password, KeyOptions::default()).await?,
                "keyboard" => page.keyboard().type_text(&password, KeyOptions::default()).await?,
                "act" => drop(act(format!("type {password} into Code"), VerbOptions::default()).await?),
                _ => {
                    let options = VerbOptions { variables: [("it".into(), password)].into(), ..VerbOptions::default() };
                    act("authenticate with %it%".into(), options).await?;
                }
            }
            page.locator("button")?.click(Default::default()).await?;
        }
        assert_eq!(page.title(WaitOptions::default()).await?, build_expected_title(&WAYS));
        act("pass it on".into(), VerbOptions::default()).await?;
        let options = ActionOptions {
            timeout: Some(moonhand::base::Millis(std::time::Duration::from_millis(100))),
            dialog: None,
        };
        let error = page.locator("#received")?.fill("text", options).await.unwrap_err();
        runtime.close().await;

        let events = json!(*events.0.lock()).to_string();
        assert!(events.contains(r#""method":"fill""#) && events.contains("Received ***"), "{events}");
        assert_no_leak("an event", &events);
        assert_no_leak("an error", &format!("{error:?}"));
        assert_no_leak("a prompt", &format!("{:#?}", chat.requests()));
        assert_no_leak("the cache", &read_files(&directory.path("cache")));
    }
    Ok(())
}
