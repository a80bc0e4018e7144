//! Kept runs, their reports and their recordings.

mod interop;

use std::fs;
use std::io::Read;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::Command;

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::chat::Chat;
use crate::support::repository;
use crate::support::running::{Outcome, Running};
use crate::support::site::Site;
use crate::support::test_directory::TestDirectory;

const MARKER: &str = "m4rker-S3cret";

fn listed(directory: &TestDirectory) -> Vec<Value> {
    directory.run_at_home(&["runs", "--json", "-n", "1000"], &[]).exits(0).events()
}

fn newest(directory: &TestDirectory) -> PathBuf {
    directory.path("home/runs").join(listed(directory)[0]["id"].as_str().unwrap())
}

fn evidence(directory: &TestDirectory) -> Vec<Value> {
    let events = fs::read_to_string(newest(directory).join("events.jsonl")).unwrap();
    events
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap())
        .filter(|it| it["sight"]["occasion"] == "failure")
        .collect()
}

#[test]
fn a_failure_leaves_its_evidence_and_the_report_shows_page_text_as_text() {
    let (site, directory, chat) = (Site::start(), TestDirectory::new(), Chat::clicking("Go"));
    let source = r#"local function buy()
          locator("text=<img src=x onerror=alert(1)> missing"):click({ timeout = 50 })
        end
        page:navigate("/markup?html=<button>Go</button><p>%26lt;img src=x%26gt;</p><script>console.error('<h6>logged'); nothing()</script>")
        act("get going") print("</pre><h6>printed")
        buy()"#;
    directory.write("script.lua", source);
    let outcome = directory
        .run_at_home(&[&["run", "script.lua", "--base-url", &site.url("/")], &chat.flags(&[])[..]].concat(), &[]);
    outcome.exits(1).says(&format!("moonhand runs show {}", listed(&directory)[0]["id"].as_str().unwrap()));
    assert_eq!(fs::metadata(newest(&directory)).unwrap().permissions().mode() & 0o777, 0o700);
    directory.run_at_home(&["runs"], &[]).exits(0);
    directory.run_at_home(&["runs", "show", "--out", "report.html"], &[]).exits(0).prints("report.html\n");

    let looking = r#"local requests = 0
        page:on("request", function(request) requests = requests + (request.url:find("^data:") and 0 or 1) end)
        page:navigate(args.report)
        local failure = locator(".failure")
        for _, part in ipairs({ "<h6>logged", "nothing is not defined", "<img src=x>", "/markup?html=", "script.lua:2", "script.lua:6 buy()" }) do
          assert(failure:text_content():find(part, 1, true), part)
        end
        local act = locator(".row"):filter({ has_text = "get going" }):first()
        act:locator("summary"):first():click()
        expect(act):to_contain_text("script.lua:5")
        expect(act):to_contain_text("2050 tokens")
        expect(act:locator(".answer")):to_contain_text('"method":"click"')
        expect(locator(".said")):to_contain_text("</pre><h6>printed")
        page:wait_for_function("[...document.images].every((it) => it.naturalWidth == 1280)")
        return { locator("img"):count(), locator("h6, script"):count(), requests }"#;
    let report = format!("report=file://{}", directory.path("report.html").display());
    directory.start_script(looking, &["--arg", &report]).finish().exits(0).prints("[2,0,1]\n");
}

#[test]
fn a_timeout_a_test_and_a_row_leave_theirs_too() {
    let directory = TestDirectory::new();
    let open = "page:navigate('data:text/html,<h1>Here')";
    directory
        .write("a_test.lua", &format!("test('one', function() {open} error('no') end)"))
        .write("rows.csv", "n\n1\n");
    for (command, code, case) in [
        (&["run", "-e", &format!("{open} configure({{ timeout = 100 }}) locator('a'):click()")][..], 3, Value::Null),
        (&["test"], 1, json!("one")),
        (&["run", "-e", &format!("{open} error('no')"), "--each", "rows.csv"], 1, json!("row 1 (n = \"1\")")),
    ] {
        directory.run_at_home(command, &[]).exits(code);
        let [event] = &evidence(&directory)[..] else { panic!("not one sight for {command:?}") };
        assert_eq!((&event["sight"]["case"]["name"], &event["sight"]["outline"]), (&case, &json!("# Here")));
        assert!(fs::read(newest(&directory).join(event["file"].as_str().unwrap())).unwrap().starts_with(b"\x89PNG"));
    }
}

#[test]
fn the_newest_200_are_kept_and_a_stored_or_a_killed_one_opens() {
    let directory = TestDirectory::new();
    let stored = repository().join("tests/stored/run-v1");
    for number in 0..205 {
        let run = directory.path(&format!("home/runs/20200101-000000-{number:03}"));
        fs::create_dir_all(&run).unwrap();
        fs::read_dir(&stored)
            .unwrap()
            .flatten()
            .for_each(|it| _ = fs::copy(it.path(), run.join(it.file_name())).unwrap());
    }
    directory.write("home/runs/notes/mine.txt", "");
    directory.run_at_home(&["run", "-e", "", "--no-keep"], &[]).exits(0);
    assert_eq!(listed(&directory).len(), 205);
    directory.run_at_home(&["run", "-e", ""], &[]).exits(0);
    assert!(listed(&directory).len() == 200 && !directory.path("home/runs/20200101-000000-005").exists());
    directory.run_at_home(&["runs", "show", "000000-204", "--out", "old.html"], &[]).exits(0);
    let report = fs::read_to_string(directory.path("old.html")).unwrap();
    assert!(
        ["nothing matched", "stored.lua:2", "data:image/png", "# Stored"].iter().all(|part| report.contains(part)),
        "{report}"
    );
    directory.run_at_home(&["runs", "show", "20200101"], &[]).exits(2).says("199 runs");
    directory.write("home/runs/20200101-000000-204/run.json", r#"{"moonhand_run":2}"#);
    directory.run_at_home(&["runs", "show", "000000-204"], &[]).exits(2).says("a later release");

    let running = Running::start(
        directory.command(&["run", "-e", "print('ready') sleep(100000)"]).env("MOONHAND_HOME", directory.path("home")),
    )
    .ready();
    directory.run_at_home(&["runs", "clear"], &[]).exits(0).prints("removed 200 runs\n");
    assert_eq!(listed(&directory)[0]["status"], "running");
    running.signal(Signal::KILL);
    running.finish();
    assert!(listed(&directory)[0]["status"] == "killed" && directory.path("home/runs/notes/mine.txt").exists());
    directory.run_at_home(&["runs", "show"], &[]).exits(0);
}

#[test]
fn a_run_past_its_room_keeps_its_last_events() {
    let directory = TestDirectory::new();
    directory
        .run_at_home(
            &["run", "-e", "for n = 1, 1000 do log.debug(n .. ('x'):rep(60000)) end log.debug('the last')"],
            &[],
        )
        .exits(0);
    let events = fs::read_to_string(newest(&directory).join("events.jsonl")).unwrap();
    assert!(events.len() < 40 << 20 && events.contains("the last") && events.contains("\"gap\""));
}

/// Writes a mock `ffmpeg` that always fails, and returns a `PATH` on which it precedes the real one.
fn install_failing_ffmpeg(directory: &TestDirectory) -> String {
    let ffmpeg = directory.write("bin/ffmpeg", "#!/bin/sh\necho 'no encoder' >&2; exit 1").path("bin/ffmpeg");
    fs::set_permissions(ffmpeg, fs::Permissions::from_mode(0o755)).unwrap();
    format!("{}:{}", directory.path("bin").display(), std::env::var("PATH").unwrap())
}

/// Runs a script with `--record` that exposes `MARKER` in several ways and then fails.
fn record_failing_run(directory: &TestDirectory, variables: &[(&str, &str)]) -> Outcome {
    let site = Site::start();
    let chat = Chat::clicking("Go");
    let source = r#"local key = secret("KEY")
        page:navigate("/shop/index.html")
        sleep(300)
        page:get_by_label("Email"):fill(key)
        page:get_by_label("Password"):fill("never-declared")
        page:navigate("/markup?html=<button>Go</button><p>" .. key .. "</p><script>console.error('" .. key .. "')</script>")
        page:evaluate("(key) => { document.querySelector('p').innerHTML = [...key].map((it) => `<b>${it}</b>`).join('') }", key)
        act("get going") print(key:reveal()) emit({ key:reveal() })
        error(key:reveal())"#;
    directory.write("script.lua", source);
    let flags = ["run", "script.lua", "--record", "--agent", "--metrics", "home/m.json", "--base-url", &site.url("/")];
    directory.run_at_home(&[&flags[..], &chat.flags(&[])].concat(), &[variables, &[("KEY", MARKER)]].concat())
}

#[test]
fn a_recording_opens_in_playwright_and_contains_no_secret() {
    let directory = TestDirectory::new();
    let outcome = record_failing_run(&directory, &[("PATH", &install_failing_ffmpeg(&directory))]);
    outcome.exits(1).never_says(MARKER);
    directory.run_at_home(&["runs", "show"], &[]).exits(0);
    let run = newest(&directory);

    let mut everything = outcome.stdout.clone().into_bytes();
    for entry in walkdir::WalkDir::new(directory.path("home")).into_iter().flatten().filter(|it| it.path().is_file()) {
        everything.extend(fs::read(entry.path()).unwrap());
    }
    let mut trace = zip::ZipArchive::new(fs::File::open(run.join("trace.zip")).unwrap()).unwrap();
    (0..trace.len()).for_each(|at| _ = trace.by_index(at).unwrap().read_to_end(&mut everything).unwrap());
    let everything = String::from_utf8_lossy(&everything);
    assert!(!everything.contains(MARKER) && !everything.contains("never-declared"));
    assert!(!everything.contains(r#"["B",{},"m"]"#));
    assert!(everything.contains(r#""__playwright_value_":"***""#) && run.join("final.png").exists());

    let playwright = |arguments: &[&str]| {
        let cli = repository().join("node_modules/playwright-core/cli.js");
        let output =
            Command::new("node").arg(cli).arg("trace").args(arguments).current_dir(directory.tmp()).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    };
    playwright(&["open", run.join("trace.zip").to_str().unwrap()]);
    let count = |what| serde_json::from_str::<Value>(&playwright(&[what, "--json"])).unwrap();
    let lengths = ["actions", "requests", "console"].map(|what| {
        // A browser with a window asks for one.
        count(what).as_array().map(|all| all.iter().filter(|it| !it.to_string().contains("favicon")).count())
    });
    assert_eq!(lengths, [Some(5), Some(5), Some(2)]);
    assert!(playwright(&["action", "2"]).contains("script.lua:4"));
}

#[test]
fn with_no_ffmpeg_the_rest_of_a_recording_is_written() {
    let directory = TestDirectory::new();
    let path = install_failing_ffmpeg(&directory);
    let command = ["run", "-e", "page:navigate('data:text/html,<h1>A') sleep(1000)", "--record=out", "--no-keep"];
    directory.run_at_home(&command, &[("PATH", &path)]).exits(0).says("there is no video").says("no encoder");
    assert!(
        directory.path("out/trace.zip").exists()
            && directory.path("out/final.png").exists()
            && !directory.path("home").exists()
    );
}

#[test]
fn a_password_that_is_not_called_a_secret_is_in_no_record_of_its_step() {
    let directory = TestDirectory::new();
    let source = "page:navigate('data:text/html,<label>Password<input id=a type=password></label><input id=b>')
        locator('#a'):fill(args.word .. 1)
        locator('#a'):type(args.word .. 2)
        act('type ' .. args.word .. '3 into Password')
        act('fill Password with %it%', { variables = { it = args.word .. 4 } })
        assert(locator('#a'):evaluate('(it) => it.value.endsWith(4)'))
        pcall(act, 'fill Nothing with %password%', { variables = { password = args.word .. 5 }, timeout = 100 })
        for _, words in ipairs({ 'type %s into Confirm password', 'fill New password with \"%s\"', 'enter password %s' }) do
            print(pcall(act, words:format(args.word .. #words), { timeout = 100 }))
        end
        page.keyboard:type(args.word .. 6)
        page:evaluate('a.maxLength = 3')
        assert(not pcall(function() locator('#a'):fill(args.word .. 7) end))
        assert(not pcall(function() locator('#pw'):type(args.word .. 8, { timeout = 100 }) end))
        locator('#b'):fill('in the open')";
    directory.write("script.lua", source);
    let outcome = directory.run_at_home(&["run", "script.lua", "-v", "--agent", "--arg", "word=hunter"], &[]);
    let kept = fs::read_to_string(newest(&directory).join("events.jsonl")).unwrap();
    for text in [&outcome.exits(0).stdout, &outcome.stderr, &kept] {
        assert!(text.contains("in the open") && !text.contains("hunter"), "{text}");
    }
}

#[test]
fn a_password_that_the_script_spells_out_is_not_kept_with_its_run() {
    let directory = TestDirectory::new();
    let source = "local later = 'hunter1'
        local function log_in(word)
          locator('#a'):fill(word)
          pcall(function() locator('#pw'):fill('hunter2', { timeout = 50 }) end)
          locator('#b'):fill('in the open') -- hunter6
          error('stop')
        end
        page:navigate('data:text/html,<input id=a type=password><input id=b>') locator('#a'):fill('hunter3')
        log_in('hunter4', 'hunter5')
        locator('#a'):fill('hunter7')";
    directory.write("script.lua", source);
    directory.run_at_home(&["run", "script.lua"], &[]).exits(1);
    directory.run_at_home(&["runs", "show", "--out", "report.html"], &[]).exits(0);
    let run = newest(&directory);
    for file in [run.join("events.jsonl"), run.join("run.json"), directory.path("report.html")] {
        let text = fs::read_to_string(file).unwrap();
        assert!(!text.contains("hunter"), "{text}");
    }
    let report = fs::read_to_string(directory.path("report.html")).unwrap();
    assert!(["in the open", "log_in(", "):fill(word)"].iter().all(|line| report.contains(line)), "{report}");
}

#[test]
fn an_error_shows_its_line_without_a_password() {
    let directory = TestDirectory::new();
    let start = "page:navigate('data:text/html,<input id=a type=password>')\n";
    for (line, shown) in [
        ("page:get_by_label('Password'):fill('hunter2', { timeout = 50 })", "('Password'):fill(\"***\", { timeout"),
        ("page:get_by_label('Password'):fil('hunter2')", "('Password'):fil(\"***\")"),
        ("act('log in as ada with password hunter2', { timeout = 50 })", "log in as ada with password ***"),
        ("expect(locator('[type=password]')):to_have_value('hunter2', { timeout = 50 })", "the value \"***\""),
        ("locator('#a'):fill('hunter2') error('stop')", "locator('#a'):fill('***') error('stop')"),
    ] {
        directory.write("script.lua", &format!("{start}{line}"));
        let outcome = directory.run_at_home(&["run", "script.lua"], &[]);
        assert!(outcome.never_says("hunter").stderr.contains(shown), "{}", outcome.stderr);
        let kept = fs::read_to_string(newest(&directory).join("events.jsonl")).unwrap();
        assert!(!kept.contains("hunter"), "{kept}");
    }
}
