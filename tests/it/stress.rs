//! Long runs and injected faults. They take minutes, and read Linux's `/proc`: run them with `make stress`.

use std::fs;
use std::io::Write;
use std::net::TcpListener;
use std::process::Command;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::{Duration, Instant};

use axum::Router;
use axum::body::{Body, Bytes};
use axum::http::StatusCode;
use axum::response::Redirect;
use axum::routing::any;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use tokio_tungstenite::tungstenite::Message;

use crate::support::chromium::Chromium;
use crate::support::proxy::Proxy;
use crate::support::running::{Outcome, Running};
use crate::support::site::Site;
use crate::support::test_directory::TestDirectory;
use crate::support::{processes, wait_until};

const FORM: &str = "/markup?html=<input id=a><button onclick='out.textContent=a.value'>Go</button><p id=out>";

/// Five actions.
const ROUND: &str = "local function round(page, n)
      page:locator('#a'):fill('Moon ' .. n)
      page:get_by_role('button'):click()
      expect(page:locator('#out')):to_have_text('Moon ' .. n)
      page:locator('#a'):press('End')
      page:act('click Go')
    end";

#[track_caller]
fn assert_nothing_is_left(directory: &TestDirectory) {
    let tmp = directory.tmp().display().to_string();
    wait_until(|| match processes::all().into_iter().find(|it| it.command.contains(&tmp)) {
        Some(left) => Err(format!("{left:?} is left")),
        None => Ok(()),
    });
}

#[test]
#[ignore = "make stress"]
fn fifty_thousand_actions_leave_memory_flat_and_nothing_behind() {
    let (site, directory) = (Site::start(), TestDirectory::new());
    let source = format!(
        "{ROUND}
        local function own(field) return tonumber(io.open('/proc/self/status'):read('a'):match(field .. ':%s*(%d+)')) end
        page:navigate(args.form)
        for n = 1, 500 do
          local fresh = browser:new_context()
          local tab = fresh:new_page()
          for visit = 1, 4 do
            tab:navigate(args.form .. n .. visit)
            for again = 1, 3 do round(tab, again) end
          end
          fresh:close()
          for again = 1, 8 do round(page, again) end
          if n % 50 == 0 then
            collectgarbage()
            page:cdp('HeapProfiler.collectGarbage')
            emit({{ rss = own('RssAnon'), threads = own('Threads'), files = #require('fs').list('/proc/self/fd'),
              page = page:cdp('Runtime.getHeapUsage').usedSize // 1024, targets = #browser:cdp('Target.getTargets').targetInfos }})
          end
        end"
    );
    directory.write("soak.lua", &source);
    let output = directory
        .command(&["run", "soak.lua", "--no-cache", "--arg", &format!("form={}", site.url(FORM))])
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let marks: Vec<Value> =
        serde_json::Deserializer::from_slice(&output.stdout).into_iter().map(Result::unwrap).collect();
    marks.iter().for_each(|mark| println!("{mark}"));
    for (figure, slack) in [("rss", 3000), ("page", 500), ("threads", 1), ("files", 2), ("targets", 0)] {
        let [early, late] = [&marks[1], &marks[9]].map(|mark| mark[figure].as_u64().unwrap());
        assert!(late <= early + slack, "{figure} grew from {early} to {late}");
    }
    assert_nothing_is_left(&directory);
    assert_eq!(directory.profiles(), [""; 0]);
}

/// Each fault is struck this long after the script has begun, so that it lands in a different call each time.
const MOMENTS: [u64; 8] = [0, 60, 170, 330, 520, 710, 930, 1240];

fn start(directory: &TestDirectory, site: &Site, mut command: Command, flags: &[&str]) -> Running {
    let source = format!(
        "{ROUND} page:title() log.info('begun')
        for n = 1, 1e9 do page:navigate(args.form .. n) round(page, n) emit({{ n = n, text = ('x'):rep(3000) }}) end"
    );
    directory.write("loop.lua", &source).write("out.json", "[]");
    command.args(["run", "loop.lua", "--agent", "--out", "out.json", "--append", "--metrics", "m.json", "--arg"]);
    command.arg(format!("form={}", site.url(FORM))).args(flags).env("MOONHAND_HOME", directory.path("home"));
    Running::start(&mut command)
}

/// Every file that a run has written still opens, and the next run can go on from it.
#[track_caller]
fn assert_is_sound(directory: &TestDirectory, outcome: &Outcome, has_ended: bool) {
    assert_eq!(outcome.events().pop().is_some_and(|it| it["type"] == "run_end"), has_ended, "{outcome}");
    assert_nothing_is_left(directory);
    directory.run_at_home(&["runs", "show"], &[]).exits(0);
    assert_eq!(fs::read_to_string(directory.path("out.json")).unwrap(), "[]");
    let next_source = "page:title() emit({ n = 0 })";
    directory.run_at_home(&["run", "-e", next_source, "--out", "out.json", "--append", "--resume"], &[]).exits(0);
    // A run that failed before its first record has no partial file.
    let partial_file = fs::read(directory.path("out.partial.json")).ok();
    let records: Vec<Value> = partial_file.map(|bytes| serde_json::from_slice(&bytes).unwrap()).unwrap_or_default();
    assert!((1..).zip(&records).all(|(n, record)| record["n"] == n), "{outcome}");
    fs::read(directory.path("m.json")).iter().for_each(|bytes| drop(serde_json::from_slice::<Value>(bytes).unwrap()));
    assert_eq!(directory.profiles(), [""; 0]);
}

#[track_caller]
fn promptly(running: Running) -> Outcome {
    let start = Instant::now();
    let outcome = running.finish();
    assert!(start.elapsed() < Duration::from_secs(10), "it took {:?}: {outcome}", start.elapsed());
    outcome
}

#[test]
#[ignore = "make stress"]
fn signals_and_killed_processes_end_a_run_promptly() {
    let site = Site::start();
    for moment in MOMENTS {
        for (victim, signal, code, said) in [
            ("--type=renderer", Signal::KILL, Some(1), "the page crashed"),
            ("--remote-debugging-pipe", Signal::KILL, Some(1), "error[closed]"),
            ("", Signal::INT, Some(1), "interrupted"),
            ("", Signal::TERM, Some(1), "terminated"),
            ("", Signal::KILL, None, ""),
        ] {
            let directory = TestDirectory::new();
            let running = start(&directory, &site, directory.command(&[]), &[]);
            running.said_after("info: begun");
            std::thread::sleep(Duration::from_millis(moment));
            if victim.is_empty() {
                running.signal(signal);
            }
            for process in processes::descendants(running.id())
                .iter()
                .filter(|it| !victim.is_empty() && it.command.contains(victim))
            {
                let _ = kill_process(Pid::from_raw(process.id as i32).unwrap(), signal);
            }
            let outcome = promptly(running);
            assert_eq!(outcome.says(said).status.code(), code, "{victim} {signal:?} at {moment} ms: {outcome}");
            assert_is_sound(&directory, &outcome, code.is_some());
        }
    }
}

#[test]
#[ignore = "make stress"]
fn a_cut_connection_ends_a_run_promptly() {
    static LEFT: AtomicI64 = AtomicI64::new(0);
    let (site, browser) = (Site::start(), Chromium::start());
    let tamper =
        |message: Value| (LEFT.fetch_sub(1, Ordering::Relaxed) > 0).then(|| vec![Message::from(message.to_string())]);
    let url = Proxy { tamper: Some(tamper), ..Proxy::default() }.start(&browser);
    for (messages, relay) in (0..24).map(|at| (at * at / 2 + at, ["off", "on"][at as usize % 2])) {
        LEFT.store(messages, Ordering::Relaxed);
        let directory = TestDirectory::new();
        let outcome = promptly(start(&directory, &site, directory.command(&[]), &["--cdp", &url, "--relay", relay]));
        // Exit code 2 is possible only if the connection was cut before the script had a page.
        let has_not_started = outcome.status.code() == Some(2) && !outcome.stderr.contains("info: begun");
        assert_is_sound(&directory, outcome.exits(if has_not_started { 2 } else { 1 }).says("error[closed]"), true);
    }
}

#[test]
#[ignore = "make stress"]
fn a_stalled_model_ends_at_the_time_limit() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/v1", silent.local_addr().unwrap());
    for call in
        ["act('get going')", "extract('the price')", "verify('it is there')", "observe('the way on')", "agent('go')"]
    {
        let directory = TestDirectory::new();
        let source = format!("page:navigate('data:text/html,<button>Go') {call}");
        let outcome = promptly(
            directory.start_script(&source, &["--agent", "--timeout", "3", "--model", "openai/x", "--model-url", &url]),
        );
        assert_eq!(outcome.exits(3).last_event()["status"], "timeout");
        assert_nothing_is_left(&directory);
    }
}

/// The binary, in a shell that has run `setup`.
fn limited(directory: &TestDirectory, setup: &str) -> Command {
    let (plain, mut command) = (directory.command(&[]), Command::new("sh"));
    command.args(["-c", &format!("{setup}; exec \"$0\" \"$@\"")]).arg(plain.get_program());
    command.current_dir(directory.path("")).envs(plain.get_envs().filter_map(|(name, value)| Some((name, value?))));
    command
}

/// A limit on the size of files stands in for a full disk: a write fails half way. The browser is outside it.
#[test]
#[ignore = "make stress"]
fn a_full_disk_ends_a_run_and_loses_nothing() {
    let (site, browser) = (Site::start(), Chromium::start());
    for blocks in [16, 24, 40, 64, 100] {
        let directory = TestDirectory::new();
        let command = limited(&directory, &format!("trap '' XFSZ; ulimit -f {blocks}; exec >/dev/null"));
        let outcome = promptly(start(&directory, &site, command, &["--cdp", &browser.ws_url()]));
        assert_is_sound(&directory, outcome.exits(1).says("File too large"), false);
    }
}

#[test]
#[ignore = "make stress"]
fn input_far_past_each_limit_is_refused_promptly_within_a_gibibyte() {
    let endless = async || {
        let chunk = Bytes::from(vec![b' '; 1 << 20]);
        Body::from_stream(futures_util::stream::repeat_with(move || Ok::<_, std::io::Error>(chunk.clone())))
    };
    let busy = async || (StatusCode::TOO_MANY_REQUESTS, [("retry-after", "86400")]);
    let routes = Router::new()
        .route("/endless/{*rest}", any(endless))
        .route("/busy/{*rest}", any(busy))
        .route("/loop", any(async || Redirect::to("/loop")));
    let (site, browser) = (Site::with(routes), Chromium::start());
    let ask = "page:navigate('data:text/html,<button>Go') act('get going')";
    for (source, model, expected) in [
        ("local t = {} for _ = 1, 1e6 do t = { t } end emit(t)", "busy", "1000 levels"),
        ("page:evaluate('{ let t = []; for (let n = 0; n < 1e6; n++) t = [t]; t }')", "busy", "1000 levels"),
        ("require('json').decode(('['):rep(1e8))", "busy", "recursion limit"),
        ("local s = schema.string() for _ = 1, 400 do s = schema.array(s) end extract(s)", "busy", "16 levels"),
        ("regex(('(a'):rep(1e7))", "busy", "100000 bytes"),
        ("require('http').get('/endless/x')", "busy", "larger than 256 MiB"),
        ("require('http').get('/loop')", "busy", "20 redirects"),
        ("require('crawl').run('/busy/x', print, { robots = false })", "busy", "HTTP 429"),
        (ask, "endless", "32 M"),
        (ask, "busy", "429"),
    ] {
        let (directory, model_url) = (TestDirectory::new(), site.url(&format!("/{model}/v1")));
        let mut command = limited(&directory, "ulimit -d 1048576");
        command.args(["run", "-e", source, "--cdp", &browser.ws_url(), "--base-url", &site.url("/")]);
        let outcome = promptly(Running::start(command.args(["--model", "openai/x", "--model-url", &model_url])));
        outcome.says("error[").says(expected);
    }
}

#[test]
#[ignore = "make stress"]
fn a_browsers_message_far_past_the_limit_is_refused_promptly_within_a_gibibyte() {
    let (listener, directory) = (TcpListener::bind("127.0.0.1:0").unwrap(), TestDirectory::new());
    let mut command = limited(&directory, "ulimit -d 1048576");
    let address = format!("ws://{}/devtools/browser/x", listener.local_addr().unwrap());
    let running = Running::start(command.args(["run", "-e", "page:title()", "--cdp", &address]));
    let mut socket = tokio_tungstenite::tungstenite::accept(listener.accept().unwrap().0).unwrap();
    let text_frame_of_a_tebibyte = [&[0x81, 127][..], &(1_u64 << 40).to_be_bytes()].concat();
    socket.get_mut().write_all(&text_frame_of_a_tebibyte).unwrap();
    promptly(running).exits(2).says("more than 1 GiB");
}
