//! `moonhand doctor`.

use std::fs;
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;

use rustix::process::{Signal, geteuid};

use crate::support::chat::Chat;
use crate::support::chromium::{Chromium, FIRST_TAB, LOOPBACK_ONLY, full_browser};
use crate::support::running::{Outcome, Running};
use crate::support::site::Site;
use crate::support::test_directory::TestDirectory;
use crate::support::{processes, wait_until};

fn start(directory: &TestDirectory, flags: &[&str], variables: &[(&str, &str)]) -> Running {
    let mut command = directory.command(&["doctor", &format!("--browser-arg={LOOPBACK_ONLY}")]);
    command
        .args(flags)
        .env_remove("MOONHAND_HEADED")
        .env_remove("DISPLAY")
        .env_remove("WAYLAND_DISPLAY")
        .envs(variables.iter().copied());
    Running::start(&mut command)
}

fn doctor(directory: &TestDirectory, flags: &[&str]) -> Outcome {
    start(directory, flags, &[]).finish()
}

/// The finding that starts with `heading`, such as `ok browser`, has each of `texts`.
#[track_caller]
fn finds(outcome: &Outcome, heading: &str, texts: &[&str]) {
    let unfolded = outcome.stdout.replace("\n ", " ");
    let mut findings = unfolded.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "));
    let finding = findings.find(|line| line.starts_with(heading));
    assert!(finding.is_some_and(|it| texts.iter().all(|text| it.contains(text))), "{heading} {texts:?}: {outcome}");
}

/// A browser's command line names its profile, which is inside the folder.
fn browsers(directory: &TestDirectory) -> Vec<processes::Process> {
    let tmp = directory.tmp().display().to_string();
    processes::all().into_iter().filter(|process| process.command.contains(&tmp)).collect()
}

#[track_caller]
fn assert_nothing_is_left(directory: &TestDirectory) {
    wait_until(|| if browsers(directory).is_empty() { Ok(()) } else { Err(format!("{:?}", browsers(directory))) });
    assert_eq!(directory.profiles(), [""; 0]);
}

fn fake_browser(directory: &TestDirectory, commands: &str) -> &'static str {
    directory.write("fake", &format!("#!/bin/sh\n{commands}\n"));
    fs::set_permissions(directory.path("fake"), fs::Permissions::from_mode(0o755)).unwrap();
    "--browser=./fake"
}

#[test]
fn a_working_setup_passes_and_nothing_is_left_behind() {
    let directory = TestDirectory::new();
    directory.write("moonhand.toml", "state = 'login.json'\nallow_domains = ['localhost']");
    let outcome = start(&directory, &[], &[("MOONHAND_HOME", "data/moonhand")]).finish();
    finds(outcome.exits(0), "ok settings", &["moonhand.toml"]);
    finds(&outcome, "ok browser /", &["Chrome/", "opened a page"]);
    finds(&outcome, if geteuid().is_root() { "note sandbox off" } else { "ok sandbox on" }, &[]);
    finds(&outcome, "note model", &["turned off"]);
    finds(&outcome, "ok data", &["data/moonhand can be made"]);
    assert!(outcome.stdout.ends_with("Scripts can run.\n") && outcome.stderr.is_empty(), "{outcome}");
    assert!(!directory.path("login.json").exists() && !directory.path("data").exists());
    assert_nothing_is_left(&directory);
}

#[test]
fn what_scripts_can_do_without_is_a_note() {
    let directory = TestDirectory::new();
    let variables = [("MOONHAND_HOME", "file/moonhand"), ("MOONHAND_MODEL", "auto")];
    let outcome = start(directory.write("file", ""), &["--browser-arg=--no-sandbox"], &variables).finish();
    finds(outcome.exits(0), "note settings", &["fix: `moonhand init`"]);
    finds(&outcome, "note sandbox", &["off, by --no-sandbox", "fix:"]);
    finds(&outcome, "note model", &["no model was found", "ANTHROPIC_API_KEY"]);
    finds(&outcome, "note data", &["cannot write in file/moonhand", "fix: set MOONHAND_HOME"]);
}

#[test]
fn a_browser_that_is_missing_or_crashes_fails() {
    let directory = TestDirectory::new();
    finds(doctor(&directory, &["--browser", "./absent"]).exits(2), "FAIL browser", &["./absent", "--install-browser"]);
    let crashing = fake_browser(&directory, "echo 'libnss3.so is missing' >&2");
    finds(doctor(&directory, &[crashing]).exits(2), "FAIL browser", &["libnss3.so is missing", "fake", "fix:"]);
}

#[test]
fn a_browser_that_never_answers_is_given_up_and_ended() {
    let directory = TestDirectory::new();
    let silent = fake_browser(&directory, "sleep 60; exit");
    finds(doctor(&directory, &[silent, "--timeout", "1"]).exits(2), "FAIL browser", &["ran out"]);
    assert_nothing_is_left(&directory);

    let running = start(&directory, &[silent], &[]);
    wait_until(|| browsers(&directory).pop().ok_or_else(|| "no browser has started".to_owned()));
    running.signal(Signal::INT);
    running.finish().exits(130);
    assert_nothing_is_left(&directory);
}

#[test]
#[cfg(target_os = "linux")]
fn headed_needs_a_full_browser_and_a_display() {
    let (directory, full) = (TestDirectory::new(), full_browser());
    let outcome = doctor(&directory, &["--headed", "--browser", &full]);
    finds(outcome.exits(2), "FAIL browser", &["fix: leave out --headed"]);
    finds(&outcome, "ok headed", &[&full]);
    finds(&outcome, "note display", &["xvfb-run"]);

    fake_browser(&directory, "exit");
    fs::rename(directory.path("fake"), directory.path("headless_shell")).unwrap();
    let outcome = start(&directory, &["--browser=./headless_shell"], &[("WAYLAND_DISPLAY", "moon-0")]).finish();
    finds(&outcome, "note headed", &["no window", "fix:"]);
    finds(&outcome, "ok display", &["moon-0"]);
}

#[test]
fn a_running_browser_is_checked_and_left_as_it_was() {
    let (directory, chromium, site) = (TestDirectory::new(), Chromium::start(), Site::start());
    finds(doctor(&directory, &["--cdp", &chromium.http_url()]).exits(0), "ok browser", &["Chrome/", "opened a page"]);
    chromium.wait_for_tabs(&[FIRST_TAB]);

    let outcome = doctor(&directory, &["--cdp", &site.url("/?token=hush")]);
    finds(outcome.exits(2), "FAIL browser", &["HTTP 404", "fix:"]);
    assert!(!outcome.to_string().contains("hush"), "{outcome}");
}

#[test]
fn broken_settings_fail_and_the_rest_is_still_checked() {
    let directory = TestDirectory::new();
    let outcome = doctor(directory.write("moonhand.toml", "\nbase_ur = 'x'"), &[]);
    finds(outcome.exits(2), "FAIL settings", &["line 2", "base_ur"]);
    finds(&outcome, "ok browser", &[]);
    assert!(outcome.stdout.ends_with("Scripts cannot run.\n"), "{outcome}");
}

#[test]
fn options_that_a_run_would_refuse_fail() {
    let directory = TestDirectory::new();
    finds(doctor(&directory, &["--model", "antropic/x"]).exits(2), "FAIL options", &["anthropic"]);
    finds(doctor(&directory, &["--device", "Toaster"]).exits(2), "FAIL browser", &["Toaster"]);
}

#[test]
fn the_key_is_named_but_not_shown_and_the_provider_is_not_called() {
    let (directory, chat) = (TestDirectory::new(), Chat::hanging_up());
    directory.write(".env", "OPENAI_API_KEY=sk-hush-hush");
    let outcome = start(&directory, &["--model=auto", "--env-file=.env"], &[("OPENAI_BASE_URL", chat.url())]).finish();
    finds(outcome.exits(0), "ok model openai/", &["127.0.0.1", "the key in OPENAI_API_KEY"]);
    assert!(!outcome.to_string().contains("hush"), "{outcome}");

    let outcome = start(&directory, &["--model=anthropic"], &[("ANTHROPIC_BASE_URL", chat.url())]).finish();
    finds(outcome.exits(0), "note model", &["fix: set ANTHROPIC_API_KEY"]);
    finds(&doctor(&directory, &chat.flags(&[])), "ok model openai/stand-in", &["with no key"]);
    assert!(chat.requests().is_empty());
}

#[test]
fn a_model_server_that_never_answers_is_given_up() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/v1", silent.local_addr().unwrap());
    let outcome =
        doctor(&TestDirectory::new(), &["--model=auto", "--model-url", &url, "--timeout=1", "--browser=./absent"]);
    finds(&outcome, "note model", &["ran out", "fix:"]);
}

#[test]
fn a_browser_is_installed_whole_or_not_at_all_and_then_used() {
    use std::io::Write;

    use axum::routing::get;
    let platform = if cfg!(target_arch = "x86_64") { "linux64" } else { "linux-arm64" };
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    let options = zip::write::SimpleFileOptions::default().unix_permissions(0o755);
    zip.start_file(format!("chrome-headless-shell-{platform}/chrome-headless-shell"), options).unwrap();
    let (path, real) = (std::env::var("PATH").unwrap(), which::which(crate::support::chromium::executable()).unwrap());
    write!(zip, "#!/bin/sh\nPATH='{path}' exec '{}' \"$@\"", real.display()).unwrap();
    let whole = zip.finish().unwrap().into_inner();
    let cut = whole[..whole.len() / 2].to_vec();
    let site =
        Site::with(axum::Router::new().route("/whole", get(async move || whole)).route("/cut", get(async move || cut)));
    let directory = TestDirectory::new();
    let home = directory.path("home").display().to_string();
    let install = |archive: &str| {
        let download = serde_json::json!([{ "platform": platform, "url": site.url(archive) }]);
        let releases = serde_json::json!({ "channels": { "Stable": { "version": "156.0.1.2", "downloads": { "chrome-headless-shell": download } } } });
        let releases = url::Url::parse_with_params(&site.url("/answer"), [("body", releases.to_string())]).unwrap();
        let mut command = directory.command(&[
            "doctor",
            "--install-browser",
            "--headless",
            &format!("--browser-arg={LOOPBACK_ONLY}"),
        ]);
        command.env_remove("MOONHAND_BROWSER").envs([
            ("MOONHAND_HOME", &*home),
            ("MOONHAND_BROWSER_RELEASES", releases.as_str()),
            ("PATH", ""),
        ]);
        Running::start(&mut command).finish()
    };
    for broken in ["/cut", "/status/404"] {
        install(broken).exits(2).says("cannot get the browser");
        assert_eq!(fs::read_dir(directory.path("home/browsers")).unwrap().count(), 0);
    }
    finds(
        install("/whole").exits(0).says("installed"),
        "ok browser",
        &["156.0.1.2/chrome-headless-shell", "opened a page"],
    );
    install("/cut").exits(0).says("already");
}
