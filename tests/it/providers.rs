//! The hosted providers, played by strict stand-ins in front of a real browser, and a real Selenium Grid.

mod interop;

use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::extract::{Path, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::chromium::Chromium;
use crate::support::proxy::Proxy;
use crate::support::running::Running;
use crate::support::site::Site;
use crate::support::test_directory::TestDirectory;

const KEY: &str = "k3y-of/the+user";

/// It uploads and downloads too, which a browser that cannot see our files makes hard.
const ERRAND: &str = r#"
    page:navigate("/markup?html=<input type=file aria-label=File>")
    locator("input"):set_input_files("script.lua")
    context:download("/attachment", "report.txt", { overwrite = true })
    print(page:evaluate("document.querySelector('input').files[0].name"), require("fs").read("report.txt"))
"#;

fn start(directory: &TestDirectory, source: &str, flags: &[&str], variables: &[(&str, &str)]) -> Running {
    Running::start(
        directory
            .write("script.lua", source)
            .command(&["run", "script.lua"])
            .args(flags)
            .envs(variables.iter().copied()),
    )
}

/// What it has been asked to do, in order. Its first answer is that it is busy.
type Asked = Arc<Mutex<Vec<String>>>;

fn browserbase(connect_url: String) -> (Site, Asked) {
    let asked = Asked::default();
    let create = async move |State(asked): State<Asked>, headers: HeaderMap, Json(order): Json<Value>| -> Response {
        let known = ["projectId", "timeout", "keepAlive", "region", "proxies", "browserSettings", "userMetadata"];
        if headers.get("x-bb-api-key").is_none_or(|key| key != KEY) {
            return (StatusCode::UNAUTHORIZED, Json(json!({ "message": "Unauthorized" }))).into_response();
        }
        if order.as_object().unwrap().keys().any(|name| !known.contains(&name.as_str())) {
            return (StatusCode::BAD_REQUEST, Json(json!({ "message": "body must NOT have additional properties" })))
                .into_response();
        }
        let mut asked = asked.lock().unwrap();
        asked.push(format!("create {order}"));
        match asked.len() {
            1 => (StatusCode::TOO_MANY_REQUESTS, [("retry-after-ms", "10")]).into_response(),
            number => (StatusCode::CREATED, Json(json!({ "id": format!("s{number}"), "connectUrl": connect_url })))
                .into_response(),
        }
    };
    let release =
        async |State(asked): State<Asked>, Path(id): Path<String>, headers: HeaderMap, Json(body): Json<Value>| {
            assert!(headers["x-bb-api-key"] == KEY && body == json!({ "status": "REQUEST_RELEASE" }));
            asked.lock().unwrap().push(format!("release {id}"));
        };
    let routes = Router::new().route("/v1/sessions", post(create)).route("/v1/sessions/{id}", post(release)).route(
        "/v1/sessions/{id}/debug",
        get(async || Json(json!({ "debuggerFullscreenUrl": "https://live.example/1" }))),
    );
    (Site::with(routes.with_state(asked.clone())), asked)
}

#[test]
fn browserbase_is_asked_used_and_released_however_the_run_ends() {
    let (browser, directory) = (Chromium::start(), TestDirectory::new());
    let (site, asked) = browserbase(format!("{}?signingKey=s1gn", Proxy::default().start(&browser)));
    let (base, flags) = (site.url(""), ["--provider", "browserbase", "--base-url", &site.url("/")]);
    let variables = [("BROWSERBASE_BASE_URL", &*base), ("BROWSERBASE_API_KEY", KEY)];
    let run = |source: &str, more: &[&str]| start(&directory, source, &[&flags, more].concat(), &variables);

    let source =
        format!("{ERRAND} print(browser:info().live_view, browser:info().id, os.getenv('BROWSERBASE_API_KEY'))");
    let outcome = run(&source, &["--provider-options", r#"{"region":"eu-central-1"}"#]).finish();
    outcome
        .exits(0)
        .prints("script.lua\tA report.\n\nhttps://live.example/1\ts2\t***\n")
        .says("browserbase.com/sessions/s2")
        .never_says("s1gn");
    let created = r#"create {"region":"eu-central-1"}"#;
    assert_eq!(*asked.lock().unwrap(), [created, created, "release s2"]);

    run("page:title() error('no')", &[]).finish().exits(1);
    let stuck = "page:title() print('ready') string.find(('a'):rep(50), ('a*'):rep(30) .. 'b')";
    let running = run(stuck, &[]).ready();
    running.signal(Signal::TERM);
    running.finish().exits(143);
    assert_eq!(asked.lock().unwrap()[3..], ["create {}", "release s4", "create {}", "release s6"]);

    run("page:title()", &["--provider-options", r#"{"regoin":1}"#])
        .finish()
        .exits(2)
        .says("HTTP 400")
        .says("additional properties");
    run("page:title()", &["--allow-domain", "a.example"]).finish().exits(2).says("cannot be enforced");
}

#[test]
fn a_session_whose_browser_cannot_be_reached_is_released() {
    let (site, asked) = browserbase(Site::start().url("cdp?signingKey=s1gn").replace("http", "ws"));
    let variables = [("BROWSERBASE_BASE_URL", &*site.url("")), ("BROWSERBASE_API_KEY", KEY)];
    let outcome = start(&TestDirectory::new(), "page:title()", &["--provider", "browserbase"], &variables).finish();
    outcome.exits(2).says("cannot connect").never_says("s1gn");
    assert_eq!(asked.lock().unwrap().last().unwrap(), "release s2");
}

#[test]
fn lambdatest_and_browserstack_get_their_order_a_heartbeat_and_the_verdict() {
    let (browser, site, directory) = (Chromium::start(), Site::start(), TestDirectory::new());
    let clouds = [
        (
            "lambdatest",
            "LT",
            "capabilities",
            ["/LT:Options/user", "/LT:Options/accessKey", "/browserName"],
            "lambdatest_action: ",
        ),
        (
            "browserstack",
            "BROWSERSTACK",
            "caps",
            ["/browserstack.username", "/browserstack.accessKey", "/browser"],
            "browserstack_executor: ",
        ),
    ];
    for (provider, prefix, parameter, places, marker) in clouds {
        let admits = move |address: &str| {
            let (name, order) =
                url::form_urlencoded::parse(address.split_once('?').unwrap().1.as_bytes()).next().unwrap();
            let order: Value = serde_json::from_str(&order).unwrap();
            let found = places.map(|place| order.pointer(place).and_then(Value::as_str).unwrap_or_default().to_owned());
            name == parameter && found[..2] == ["ada", KEY] && found[2].eq_ignore_ascii_case("chrome")
        };
        let proxy = Proxy { admits: Some(Arc::new(admits)), ..Proxy::default() };
        let (address, names) =
            (proxy.clone().start(&browser), ["CDP_URL", "USERNAME", "ACCESS_KEY"].map(|it| format!("{prefix}_{it}")));
        let run = |source: &str, key: &str| {
            let variables = [(&*names[0], &*address), (&names[1], "ada"), (&names[2], key)];
            start(&directory, source, &["--provider", provider, "--base-url", &site.url("/")], &variables)
        };
        let verdict = || {
            let commands = std::mem::take(&mut *proxy.commands.lock().unwrap());
            let text = commands
                .iter()
                .find_map(|it| it["params"]["arguments"][0]["value"].as_str()?.strip_prefix(marker))
                .unwrap();
            serde_json::from_str::<Value>(text).unwrap()["arguments"].to_string()
        };
        run(ERRAND, KEY).finish().exits(0).prints("script.lua\tA report.\n\n");
        assert!(verdict().contains("passed"));
        run("page:title() error('no luck')", KEY).finish().exits(1);
        assert!(verdict().replace("remark", "reason") == r#"{"status":"failed","reason":"no luck"}"#);
        run("page:title()", "wr0ng-key").finish().exits(2).says("HTTP 401").never_says("wr0ng");

        if provider == "lambdatest" {
            let idle = run("page:title() sleep(100) print('ready') sleep(1e6)", KEY).ready();
            std::thread::sleep(Duration::from_millis(200));
            proxy.commands.lock().unwrap().clear();
            crate::support::wait_until(|| proxy.commands.lock().unwrap().pop().ok_or("no heartbeat".to_owned()));
            drop(idle);
        }
    }
}

#[test]
fn a_wrong_provider_or_missing_credentials_stop_it_before_anything_runs() {
    let run = |flags: &[&str]| start(&TestDirectory::new(), "print('ran')", flags, &[]).finish();
    run(&["--provider", "browserstack"]).exits(2).prints("").says("BROWSERSTACK_USERNAME and BROWSERSTACK_ACCESS_KEY");
    run(&["--provider", "browserbse"]).exits(2).prints("").says("browserbase");
    run(&["--provider", "cdp"]).exits(2).says("--cdp");
    start(&TestDirectory::new(), "configure({ provider = 'selenium' })", &[], &[])
        .finish()
        .exits(2)
        .says("SELENIUM_REMOTE_URL");
}
