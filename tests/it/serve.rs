//! `moonhand serve`, its clients, and `moonhand mcp`.

mod interop;

use std::fs;
use std::process::Command;

use futures_util::future::join_all;
use reqwest::{RequestBuilder, Response};
use rustix::process::{Pid, Signal, kill_process_group};
use serde_json::{Value, json};

use crate::support::running::Running;
use crate::support::site::Site;
use crate::support::test_directory::TestDirectory;
use crate::support::{processes, repository, wait_until};

const TOKEN: &str = "t0ken";

/// It says when it has begun, and ends when it is told to.
const WAITER: &str =
    "page:title() print('begun') repeat sleep(10) until require('fs').exists('go') return page:title()";

struct Server {
    running: Running,
    url: String,
    directory: TestDirectory,
}

impl Server {
    fn start(flags: &[&str]) -> Self {
        let directory = TestDirectory::new();
        let mut command = directory.command(&["serve", "--listen", "127.0.0.1:0", "--allow-read", "."]);
        let running = Running::start(command.args(flags).env("MOONHAND_TOKEN", TOKEN));
        Self { url: running.said_after("listening on "), running, directory }
    }

    fn request(&self, method: &str, path: &str) -> RequestBuilder {
        let client = moonhand::net::http::client_for(&self.url.parse().unwrap()).unwrap().build().unwrap();
        client.request(method.parse().unwrap(), format!("{}{path}", self.url))
    }

    fn post(&self, order: Value) -> RequestBuilder {
        self.request("POST", "/v1/run").bearer_auth(TOKEN).json(&order)
    }

    async fn stream(&self, script: &str) -> Response {
        self.post(json!({ "script": script })).header("accept", "application/x-ndjson").send().await.unwrap()
    }

    async fn waiter(&self) -> Response {
        let mut response = self.stream(WAITER).await;
        assert_eq!(response.chunk().await.unwrap().unwrap(), "{\"type\":\"print\",\"text\":\"begun\"}\n");
        response
    }

    async fn metrics(&self) -> String {
        self.request("GET", "/metrics").bearer_auth(TOKEN).send().await.unwrap().text().await.unwrap()
    }
}

/// Every answer fits the description that the server gives.
async fn answer(request: RequestBuilder) -> (u16, Value) {
    let response = request.send().await.unwrap();
    let (status, body) = (response.status().as_u16(), response.json().await.unwrap());
    assert!(fits("Answer", &body)["paths"]["/v1/run"]["post"]["responses"][status.to_string()].is_object());
    (status, body)
}

fn fits(schema: &str, value: &Value) -> Value {
    let mut description: Value = serde_json::from_str(include_str!("../../src/cli/serve/openapi.json")).unwrap();
    description["$ref"] = format!("#/components/schemas/{schema}").into();
    jsonschema::validate(&description, value).unwrap();
    description
}

async fn lines(response: Response) -> Vec<Value> {
    let lines: Vec<_> = response.text().await.unwrap().lines().map(|it| serde_json::from_str(it).unwrap()).collect();
    lines.iter().for_each(|line| drop(fits("Event", line)));
    lines.into_iter().filter(|line| line["type"] != "heartbeat").collect()
}

#[tokio::test]
async fn a_script_gives_its_value_its_events_or_its_error() {
    let server = Server::start(&[]);
    let script =
        "print('a') log.warn('b') emit(args.rows[1]) page:navigate('data:,') seen = (seen or 0) + 1 return seen";
    for _ in 0..2 {
        let expected = json!({ "ok": true, "value": 1, "records": [{ "n": 1 }], "printed": ["a"], "log": [{ "level": "warn", "message": "b" }] });
        assert_eq!(
            answer(server.post(json!({ "script": script, "args": { "rows": [{ "n": 1 }] } }))).await,
            (200, expected)
        );
    }
    let (status, body) = answer(server.post(json!({ "script": "emit(1)\nio.read()", "name": "a.lua" }))).await;
    assert_eq!((status, &body["error"]["kind"], &body["records"]), (422, &json!("permission"), &json!([1])));
    assert_eq!((&body["error"]["trace"][0]["file"], &body["error"]["trace"][0]["line"]), (&json!("a.lua"), &json!(2)));
    let (_, body) = answer(server.post(json!({ "script": "while true do end", "timeout": 0.1 }))).await;
    assert_eq!(body["error"]["kind"], "time_limit");

    let events = lines(server.stream("page:navigate('data:,') emit(1) return 2").await).await;
    assert_eq!(events[0]["step"]["method"], "navigate");
    assert_eq!(
        events[1..],
        [json!({ "type": "emit", "record": 1 }), json!({ "type": "result", "ok": true, "value": 2 })]
    );
    let metrics = server.metrics().await;
    assert!(metrics.contains("moonhand_runs_total{outcome=\"passed\"} 3\n"), "{metrics}");
}

#[tokio::test]
async fn a_wrong_request_is_refused_and_says_why() {
    let server = Server::start(&["--max-body", "1"]);
    let (order, bare) = (json!({ "script": "return 1" }), || server.request("POST", "/v1/run"));
    for (status, request) in [
        (401, bare().json(&order)),
        (401, bare().bearer_auth("t0ke").json(&order)),
        (401, server.request("GET", "/metrics")),
        (415, bare().bearer_auth(TOKEN).body("return 1")),
        (400, bare().bearer_auth(TOKEN).header("content-type", "application/json").body("{")),
        (400, server.post(json!({ "code": "" }))),
        (400, server.post(json!({ "script": "", "timeout": -1 }))),
        (413, server.post(json!({ "script": " ".repeat(2000) }))),
    ] {
        assert_eq!(answer(request).await.0, status);
    }
    for path in ["/health", "/openapi.json"] {
        server.request("GET", path).send().await.unwrap().error_for_status().unwrap().json::<Value>().await.unwrap();
    }

    let open = Server::start(&["--no-token"]);
    assert_eq!(answer(open.request("POST", "/v1/run").json(&order)).await.0, 200);
    assert_eq!(answer(open.request("POST", "/v1/run").header("origin", &open.url).json(&order)).await.0, 403);
    open.directory.run(&["serve", "--no-token", "--listen", "0.0.0.0:0"]).exits(2).says("anybody");
    let unset = Running::start(&mut open.directory.command(&["serve", "--listen", "127.0.0.1:0"]));
    assert_eq!(unset.said_after("MOONHAND_TOKEN=").len(), 32);
}

#[tokio::test]
async fn the_queue_is_bounded_and_hanging_up_frees_a_place() {
    let server = Server::start(&["--jobs", "1", "--queue", "1"]);
    let (first, second) = (server.waiter().await, server.stream("return 2").await);
    let full = server.post(json!({ "script": "" })).send().await.unwrap();
    assert_eq!((full.status().as_u16(), &full.headers()["retry-after"]), (429, &"1".parse().unwrap()));
    drop(first);
    assert_eq!(lines(second).await[0]["value"], 2);
}

#[tokio::test]
async fn a_killed_browser_fails_only_the_runs_in_flight() {
    let server = Server::start(&["--jobs", "2"]);
    let in_flight = [server.waiter().await, server.waiter().await];
    let queued = join_all([0; 3].map(|_| server.stream("return page:evaluate('6 * 7')"))).await;
    let browser = processes::descendants(server.running.id()).remove(0);
    kill_process_group(Pid::from_raw(browser.id as i32).unwrap(), Signal::KILL).unwrap();
    wait_until(|| if processes::all().contains(&browser) { Err("it lives".into()) } else { Ok(()) });
    server.directory.write("go", "");
    for response in in_flight {
        let error = lines(response).await.remove(0)["error"].take();
        assert_eq!(
            (&error["message"], &error["browser_lost"]),
            (&json!("the browser exited unexpectedly"), &json!(true))
        );
    }
    for response in queued {
        assert_eq!(lines(response).await[0]["value"], 42);
    }
}

#[tokio::test]
async fn a_signal_lets_the_runs_end_and_a_second_stops_them() {
    for is_patient in [true, false] {
        let server = Server::start(&[]);
        let (in_flight, browser) = (server.waiter().await, processes::descendants(server.running.id()));
        server.running.signal(Signal::TERM);
        server.running.said_after("stopping when");
        assert_eq!(answer(server.post(json!({ "script": "" }))).await.0, 503);
        if is_patient {
            _ = server.directory.write("go", "")
        } else {
            server.running.signal(Signal::TERM)
        }
        let result = lines(in_flight).await.remove(0);
        assert_eq!((&result["ok"], result["error"]["kind"] == "cancelled"), (&json!(is_patient), !is_patient));
        server.running.finish().exits(0);
        wait_until(|| {
            if processes::all().iter().any(|it| browser.contains(it)) {
                Err("a browser is left".into())
            } else {
                Ok(())
            }
        });
    }
}

#[test]
fn run_with_a_server_looks_like_a_run_without() {
    let (server, directory) = (Server::start(&[]), TestDirectory::new());
    let run = |token: &str, source: &str, flags: &[&str]| {
        let mut command = directory.write("a.lua", source).command(&["run", "a.lua", "--server", &server.url]);
        Running::start(command.args(flags).env("MOONHAND_TOKEN", token)).finish()
    };
    let source = "page:navigate('data:,') print(args.name) emit({ 1 }) log.warn('hm') return { a = 1 }";
    run(TOKEN, source, &["--arg", "name=Moon", "-v"])
        .exits(0)
        .prints("Moon\n[1]\n{\"a\":1}\n")
        .says("warn: hm")
        .says("step: navigate(");
    run(TOKEN, "\nexpect(1):to_equal(2)", &[]).exits(1).says("a.lua:2").says("expect(1):to_equal(2)");
    run(TOKEN, "sleep(1e6)", &["--timeout", "0.1"]).exits(3);
    run("wrong", "", &[]).exits(2).says("MOONHAND_TOKEN");
    run(TOKEN, "", &["--state", "a.json"]).exits(2).says("--state cannot go with --server");
}

/// Saves the `language` code block of docs/serving.md as `file_name`, and runs `shell_command` against a new server.
fn assert_documented_client_runs(language: &str, file_name: &str, shell_command: &str) {
    let server = Server::start(&[]);
    let markdown = fs::read_to_string(repository().join("docs/serving.md")).unwrap();
    let source = markdown.split_once(&format!("```{language}\n")).unwrap().1.split_once("```").unwrap().0;
    server.directory.write(file_name, &source.replace("http://127.0.0.1:7070", &server.url));
    let mut shell = Command::new("sh");
    shell
        .args(["-c", shell_command])
        .current_dir(server.directory.path(""))
        .env("MOONHAND_TOKEN", TOKEN)
        .env("no_proxy", "127.0.0.1");
    let outcome = Running::start(&mut shell).finish();
    assert!(outcome.exits(0).stdout.contains("Moon"), "{outcome}");
}

#[test]
fn the_documented_curl_client_runs() {
    assert_documented_client_runs("bash", "client.sh", "sh client.sh");
}

#[test]
fn the_documented_typescript_client_runs() {
    assert_documented_client_runs("ts", "client.mts", "node client.mts");
}

#[test]
fn the_official_mcp_client_completes_a_task() {
    let (site, directory) = (Site::start(), TestDirectory::new());
    let server = directory.command(&[]);
    let mut client = Command::new("node");
    client.arg(repository().join("tests/guests/mcp.mjs")).arg(server.get_program()).arg(site.url("/shop/"));
    client.envs(server.get_envs().filter_map(|(name, value)| Some((name, value?)))).current_dir(directory.path(""));
    Running::start(client.env("SHOP_PASSWORD", "moonlight")).finish().exits(0);
    assert_eq!(directory.profiles(), [""; 0]);
}
