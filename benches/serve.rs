//! `moonhand serve` under load: 2,000 scripts from 16 clients, with its browser killed half way.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use serde_json::{Value, json};

const RUNS: usize = 2000;
const CLIENTS: usize = 16;
const SCRIPT: &str = r#"page:navigate("data:text/html,<input>") return locator("input"):fill(args.number)"#;

fn report(server: u32, runs: usize) {
    let status = std::fs::read_to_string(format!("/proc/{server}/status")).unwrap();
    let field = |name| status.split_once(name).unwrap().1.split_whitespace().next().unwrap();
    let files = std::fs::read_dir(format!("/proc/{server}/fd")).unwrap().count();
    println!("after {runs} runs: {} KiB, {} threads, {files} open files", field("VmRSS:"), field("Threads:"));
}

fn kill_browser(server: u32) {
    let children = Command::new("ps").args(["-o", "pid=", "--ppid", &server.to_string()]).output().unwrap().stdout;
    let children = String::from_utf8(children).unwrap();
    let group = rustix::process::Pid::from_raw(children.trim().parse().unwrap()).unwrap();
    rustix::process::kill_process_group(group, rustix::process::Signal::KILL).unwrap();
}

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let mut command = Command::new(env!("CARGO_BIN_EXE_moonhand"));
    command.args(["serve", "--listen", "127.0.0.1:0", "--model", "none"]).env("MOONHAND_TOKEN", "load");
    let mut server = command.stderr(Stdio::piped()).spawn().unwrap();
    let mut said = BufReader::new(server.stderr.take().unwrap()).lines().map_while(Result::ok);
    let address = said.find_map(|line| Some(format!("{}/v1/run", line.strip_prefix("listening on ")?))).unwrap();
    let client = moonhand::net::http::client_for(&address.parse().unwrap()).unwrap().build().unwrap();
    let post = async |script: &str, number: usize| {
        let order = json!({ "script": script, "args": { "number": number.to_string() } });
        client.post(&address).bearer_auth("load").json(&order).send().await.unwrap().json::<Value>().await.unwrap()
    };

    for (what, script) in [("with no browser work", "return 1"), ("that fills a field", SCRIPT)] {
        let mut times = Vec::new();
        for number in 0..31 {
            let start = Instant::now();
            assert_eq!(post(script, number).await["ok"], true);
            times.push(start.elapsed());
        }
        times.sort();
        println!("one run {what}: median {:.1?}", times[15]);
    }

    let (next, passed, start) = (AtomicUsize::new(1), AtomicUsize::new(0), Instant::now());
    let work = async |_| {
        while let number @ ..=RUNS = next.fetch_add(1, Ordering::Relaxed) {
            if number == RUNS / 2 {
                kill_browser(server.id());
            }
            let answer = post(SCRIPT, number).await;
            if answer["value"].as_str() == Some(&number.to_string()) {
                passed.fetch_add(1, Ordering::Relaxed);
            } else {
                assert_eq!(answer["error"]["browser_lost"], true, "{answer}");
                println!("run {number} failed: {}", answer["error"]["message"]);
            }
            if number % 250 == 0 {
                report(server.id(), number);
            }
        }
    };
    futures_util::future::join_all((0..CLIENTS).map(work)).await;
    println!("{passed:?} of {RUNS} passed in {:.1?}", start.elapsed());
    Command::new("kill").arg(server.id().to_string()).status().unwrap();
    assert!(server.wait().unwrap().success());
}
