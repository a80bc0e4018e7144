//! `--cdp`: a browser that someone else started, reached over a connection that may be guarded, newer or faulty.

use std::io::{self, BufRead, BufReader, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::thread;

use serde_json::{Value, json};
use tokio_tungstenite::tungstenite::Message;

use crate::support::chat::Chat;
use crate::support::chromium::{Chromium, FIRST_TAB};
use crate::support::proxy::{Proxy, Tamper, tls_config};
use crate::support::running::{Outcome, Running};
use crate::support::site::Site;
use crate::support::test_directory::{TestDirectory, run_script};

const GREET: &str = r#"
    page:navigate("data:text/html,<input aria-label=Name><button onclick='document.title = this.previousSibling.value'>Go</button>")
    page:get_by_label("Name"):fill("Ada")
    page:get_by_role("button"):click()
    print(page:title())
"#;

const TOKEN: (&str, &str) = ("authorization", "Bearer moon: 1");

fn run_tampered(script: &str, tamper: Tamper) -> Outcome {
    let browser = Chromium::start();
    run_script(script, &["--cdp", &Proxy { tamper: Some(tamper), ..Proxy::default() }.start(&browser)])
}

/// Whether this answers the script's `page:evaluate("'marked'")`.
fn is_marked(message: &Value) -> bool {
    message["result"].to_string().contains("marked")
}

fn unchanged(message: &Value) -> Vec<Message> {
    vec![message.to_string().into()]
}

#[test]
fn ws_and_http_addresses_work_and_only_our_tabs_are_closed() {
    let browser = Chromium::start();
    for address in [browser.ws_url(), browser.http_url()] {
        run_script(&format!("{GREET} context:new_page()"), &["--cdp", &address]).exits(0).prints("Ada\n");
        browser.wait_for_tabs(&[FIRST_TAB]);
    }
}

#[test]
fn neither_a_failure_nor_browser_close_harms_the_browser() {
    let browser = Chromium::start();
    for (ending, code) in [("error('stop')", 1), ("browser:close()", 0)] {
        run_script(&format!("{GREET} {ending}"), &["--cdp", &browser.ws_url()]).exits(code).prints("Ada\n");
        browser.wait_for_tabs(&[FIRST_TAB]);
    }
}

#[test]
fn headers_are_sent_with_the_handshake() {
    let browser = Chromium::start();
    let address = Proxy { required_header: Some(TOKEN), ..Proxy::default() }.start(&browser);
    let flags = ["--cdp", &address, "--cdp-header", "Authorization: Bearer moon: 1", "--cdp-header", "X-Team: qa"];
    run_script(GREET, &flags).exits(0).prints("Ada\n");
}

#[test]
fn a_refused_handshake_shows_its_status_and_not_the_credentials() {
    let browser = Chromium::start();
    let address = Proxy { required_header: Some(TOKEN), ..Proxy::default() }.start(&browser);
    let flags = ["--cdp", &address, "--cdp-header", "Authorization: Bearer expired-token"];
    run_script(GREET, &flags).exits(2).says("401").never_says("expired-token");
}

/// Starts a loopback TCP forwarder to `browser` and returns its address. `rewrite_line` is applied to the request line
/// and to each header line of a connection's first request.
fn start_forwarder(browser: &Chromium, rewrite_line: impl Fn(&str) -> String + Send + 'static) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    let browser_address = browser.http_url().replace("http://", "");
    thread::spawn(move || {
        for mut client in listener.incoming().flatten() {
            let mut reader = BufReader::new(client.try_clone().unwrap());
            let lines = (&mut reader).lines().map_while(Result::ok).take_while(|line| !line.is_empty());
            let head: String = lines.map(|line| rewrite_line(&line) + "\r\n").collect();
            let mut upstream = TcpStream::connect(&browser_address).unwrap();
            upstream.write_all(format!("{head}\r\n").as_bytes()).unwrap();
            let mut upstream_reader = upstream.try_clone().unwrap();
            thread::spawn(move || io::copy(&mut upstream_reader, &mut client));
            thread::spawn(move || {
                _ = io::copy(&mut reader, &mut upstream);
                _ = upstream.shutdown(Shutdown::Both);
            });
        }
    });
    address
}

fn get_socket_path(browser: &Chromium) -> String {
    url::Url::parse(&browser.ws_url()).unwrap().path().to_owned()
}

#[test]
fn a_browser_is_reached_by_a_host_name_that_it_rejects() {
    let browser = Chromium::start();
    // The browser receives the Host header that it would if the name `chrome` resolved to the forwarder.
    let address = start_forwarder(&browser, |line| line.replace("127.0.0.1", "chrome"));
    for url in [format!("http://{address}"), format!("ws://{address}{}", get_socket_path(&browser))] {
        run_script(GREET, &["--cdp", &url]).exits(0).prints("Ada\n");
    }
}

#[test]
fn an_explicit_host_header_is_sent_and_its_rejection_is_explained() {
    let browser = Chromium::start();
    for url in [browser.http_url(), browser.ws_url()] {
        run_script(GREET, &["--cdp", &url, "--cdp-header", "Host: localhost"]).exits(0).prints("Ada\n");
        let outcome = run_script(GREET, &["--cdp", &url, "--cdp-header", "Host: chrome"]);
        outcome.exits(2).says("the Host header must be an IP address or localhost");
    }
}

#[test]
fn a_browser_without_json_endpoints_is_reached_at_the_default_socket_path() {
    let browser = Chromium::start();
    let socket_target = format!(" {} ", get_socket_path(&browser));
    // Emulates the chrome://inspect mode, whose approval dialog needs a user.
    let address = start_forwarder(&browser, move |line| {
        line.replace(" /json/version ", " /absent ").replace(" /devtools/browser ", &socket_target)
    });
    run_script(GREET, &["--cdp", &format!("http://{address}")]).exits(0).prints("Ada\n");
}

#[test]
fn loopback_cdp_and_model_requests_bypass_the_environment_proxy() {
    let browser = Chromium::start();
    let proxy = Chat::hanging_up();
    let chat = Chat::clicking("Go");
    let directory = TestDirectory::new();
    let script = format!("{GREET} act('finish my purchase')");
    for host in ["127.0.0.1", "localhost"] {
        let cdp_url = browser.http_url().replace("127.0.0.1", host);
        let model_url = chat.url().replace("127.0.0.1", host);
        let mut command = directory.command(&["run", "-e", &script, "--no-cache", "--cdp", &cdp_url]);
        command.args(["--model", "openai/mock", "--model-url", &model_url]);
        command.env_remove("NO_PROXY").env_remove("no_proxy").env("HTTP_PROXY", proxy.url());
        Running::start(&mut command).finish().exits(0).prints("Ada\n");
    }
    assert_eq!(chat.calls(), 2);
    assert!(proxy.requests().is_empty(), "{:?}", proxy.requests());
}

// Other systems keep their authorities where SSL_CERT_FILE does not reach.
#[cfg(target_os = "linux")]
#[test]
fn wss_works_with_a_trusted_certificate_only() {
    let (browser, directory) = (Chromium::start(), TestDirectory::new());
    let address = Proxy { tls: Some(tls_config(&directory.path("."))), ..Proxy::default() }.start(&browser);
    let args = ["run", "-e", GREET, "--cdp", &address];
    directory.run(&args).exits(2).says("certificate");

    let mut trusting = directory.command(&args);
    Running::start(trusting.env("SSL_CERT_FILE", directory.path("authority.pem"))).finish().exits(0).prints("Ada\n");
}

const ENUMS: &[&str] = &[
    "crossOriginIsolatedContextType",
    "initialPriority",
    "referrerPolicy",
    "resourceIPAddressSpace",
    "secureContextType",
    "securityState",
    "transitionType",
];

/// Adds a field to every object and gives enums new values, as a later Chromium might.
fn modernise(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(modernise),
        Value::Object(fields) => {
            for (name, field) in fields.iter_mut() {
                match name.as_str() {
                    // These hold the page's data, not the protocol's.
                    "value" | "headers" => {}
                    name if ENUMS.contains(&name) => *field = json!("FromTheFuture"),
                    _ => modernise(field),
                }
            }
            fields.insert("futureField".into(), json!({ "id": [1, null] }));
        }
        _ => {}
    }
}

#[test]
fn unknown_events_fields_and_enum_values_in_binary_frames_are_tolerated() {
    let site = Site::start();
    let script = format!("print(page:navigate('{}').status) {GREET}", site.url("/shop/index.html"));
    let outcome = run_tampered(&script, |mut message| {
        let mut event = json!({ "method": "Future.happened", "params": { "id": 1, "frameId": [] } });
        if let Some(session) = message.get("sessionId") {
            event["sessionId"] = session.clone();
        }
        let target = json!({ "targetId": "F00", "type": "hologram", "title": "", "url": "", "attached": false });
        let created = json!({ "method": "Target.targetCreated", "params": { "targetInfo": target } });
        modernise(&mut message);
        Some([event, created, message].map(|message| Message::binary(message.to_string())).into())
    });
    outcome.exits(0).prints("200\nAda\n");
}

#[test]
fn a_reply_that_cannot_be_parsed_fails_its_caller() {
    // With an hour to wait, only the reply itself can end the call in time.
    let script = r#"print((pcall(page.evaluate, page, "'marked'", nil, { timeout = 3600 * 1000 })))"#;
    let outcome = run_tampered(script, |message| {
        let cut_short = format!(r#"{{"id":{},"result":{{"result":{{"value":"mar"#, message["id"]);
        Some(if is_marked(&message) { vec![cut_short.into()] } else { unchanged(&message) })
    });
    outcome.prints("false\n");
}

#[test]
fn a_dropped_connection_fails_the_run() {
    let script = r#"page:evaluate("'marked'", nil, { timeout = 3600 * 1000 })"#;
    run_tampered(script, |message| (!is_marked(&message)).then(|| unchanged(&message))).exits(1).says("script.lua:1");
}

#[test]
fn a_result_of_30_mb_arrives_over_a_websocket() {
    let browser = Chromium::start();
    let script = r#"print(#page:evaluate("'x'.repeat(30_000_000)", nil, { timeout = 60000 }))"#;
    run_script(script, &["--cdp", &browser.ws_url()]).exits(0).prints("30000000\n");
}

#[test]
fn an_upload_sends_the_bytes_and_the_runtime_domain_waits_for_a_console_listener() {
    let (site, browser) = (Site::start(), Chromium::start());
    let work = r#"
        page:route("**/routed", function(route) route:fulfill({ body = "routed" }) end)
        page:navigate("/robustness/watchful.html?cross")
        act("click Fetch")
        expect(locator("body")):to_contain_text("routed")
        context:download("/attachment", "report.txt")
        page:expect_popup(function() page:evaluate("void open('/button.html')") end):get_by_text("Save"):click()
        page:navigate("/markup?html=<input type=file>")
        locator("input"):set_input_files("report.txt")
        print(locator("input"):evaluate("async ({ files: [file] }) => `${file.name}: ${(await file.text()).trim()}`"))
    "#;
    for (ending, is_enabled) in [("", false), ("page:on('console', print) page:title()", true)] {
        let proxy = Proxy::default();
        let (commands, address) = (proxy.commands.clone(), proxy.start(&browser));
        let outcome = run_script(&format!("{work} {ending}"), &["--cdp", &address, "--base-url", &site.url("/")]);
        outcome.exits(0).prints("report.txt: A report.\n");
        let was_sent = |method: &str| commands.lock().unwrap().iter().any(|it| it["method"] == method);
        assert_eq!(was_sent("Runtime.enable"), is_enabled);
        assert!(!was_sent("DOM.setFileInputFiles"), "a path means nothing on another machine");
    }
}
