//! A Selenium Grid on loopback: a hub and two nodes.

use std::fs;
use std::net::TcpListener;
use std::os::unix::process::CommandExt;
use std::process::Command;

use rustix::process::{Pid, Signal, kill_process_group};
use serde_json::{Value, json};

use super::start;
use crate::support::chromium::LOOPBACK_ONLY;
use crate::support::running::Running;
use crate::support::site::Site;
use crate::support::test_directory::TestDirectory;
use crate::support::{repository, wait_until};

/// A server with its drivers and browsers, which all end when it is dropped.
struct Server(Running);

impl Drop for Server {
    fn drop(&mut self) {
        let _ = kill_process_group(Pid::from_raw(self.0.id() as i32).unwrap(), Signal::KILL);
    }
}

fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

fn server(directory: &TestDirectory, role: &str, port: u16, bus: [u16; 2], more: &[&str]) -> Server {
    let mut command = Command::new("java");
    command.args(["-XX:TieredStopAtLevel=1", "-Xmx256m", "-jar"]).arg(repository().join(".tools/selenium/server.jar"));
    command.args([
        role,
        "--host",
        "127.0.0.1",
        "--bind-host",
        "true",
        "--tracing",
        "false",
        "--port",
        &port.to_string(),
    ]);
    for (flag, port) in ["--publish-events", "--subscribe-events"].into_iter().zip(bus) {
        command.args([flag, &format!("tcp://127.0.0.1:{port}")]);
    }
    Server(Running::start(
        command.args(more).current_dir(directory.path("")).env("TMPDIR", directory.tmp()).process_group(0),
    ))
}

/// How many sessions each node has.
fn sessions(grid: &str) -> Vec<usize> {
    let status =
        Command::new("curl").args(["-s", "--noproxy", "*", &format!("{grid}/status")]).output().unwrap().stdout;
    let status: Value = serde_json::from_slice(&status).unwrap_or_default();
    let busy =
        |node: &Value| node["slots"].as_array().unwrap().iter().filter(|slot| !slot["session"].is_null()).count();
    status["value"]["nodes"].as_array().into_iter().flatten().map(busy).collect()
}

#[test]
#[ignore = "needs Java and Selenium: run make test-interop"]
fn every_row_is_finished_when_a_node_is_stopped_midway() {
    let (directory, site, port, bus) = (TestDirectory::new(), Site::start(), free_port(), [free_port(), free_port()]);
    let stereotype =
        json!({ "browserName": "chrome", "goog:chromeOptions": { "binary": which::which("chromium").unwrap() } });
    let node = format!(
        "[node]\ndetect-drivers = false\nselenium-manager = false\n[[node.driver-configuration]]\ndisplay-name = 'Chromium'\n\
        webdriver-executable = {:?}\nmax-sessions = 1\nstereotype = '{stereotype}'",
        which::which("chromedriver").unwrap()
    );
    directory
        .write("node.toml", &node)
        .write("rows.csv", &(1..=16).fold("number\n".to_owned(), |all, it| format!("{all}{it}\n")));
    let grid = format!("http://127.0.0.1:{port}");
    let _hub = server(&directory, "hub", port, bus, &[]);
    let mut nodes = vec![];
    for _ in 0..2 {
        nodes.push(server(&directory, "node", free_port(), bus, &["--config", "node.toml", "--grid-url", &grid]));
    }
    wait_until(|| if sessions(&grid).len() == 2 { Ok(()) } else { Err("the nodes have not joined".into()) });

    // Once both jobs are half way through a row, one loses its node.
    let source = r#"local fs = require("fs")
        page:navigate("/markup?html=<input>")
        local typed = locator("input"):fill(args.number)
        if tonumber(args.number) > 6 then
            fs.write("held/" .. browser:info().id, "")
            repeat sleep(20) until fs.exists("go")
        end
        emit({ typed = locator("input"):input_value() })"#;
    let loopback = format!("--browser-arg={LOOPBACK_ONLY}");
    let flags = [
        &["--provider", "selenium", "--each", "rows.csv", "--jobs", "2", "--retries", "1", "--out", "out.csv"][..],
        &[
            "--base-url",
            &site.url("/"),
            "--headless",
            "--browser-arg=--no-sandbox",
            "--browser-arg=--disable-dev-shm-usage",
            &loopback,
        ],
    ];
    let running = start(&directory, source, &flags.concat(), &[("SELENIUM_REMOTE_URL", &grid)]);
    wait_until(|| {
        fs::read_dir(directory.path("held"))
            .is_ok_and(|it| it.count() == 2)
            .then_some(())
            .ok_or_else(|| running.stderr())
    });
    assert_eq!(sessions(&grid), [1, 1]);
    nodes.pop();
    directory.write("go", "");
    running.finish().exits(0).says("is run again").says("16 rows: 16 passed");
    assert_eq!(
        fs::read_to_string(directory.path("out.csv")).unwrap(),
        fs::read_to_string(directory.path("rows.csv")).unwrap().replace("number", "typed")
    );
    assert!(sessions(&grid).contains(&0), "the node that is left was not released");
}
