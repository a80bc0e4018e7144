//! The domain policy, counted from outside: by what reaches listeners that it forbids.

use std::collections::BTreeMap;
use std::io::Read;
use std::net::{TcpListener, UdpSocket};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use serde_json::json;

use crate::support::chromium::{Chromium, LOOPBACK_ONLY, full_browser};
use crate::support::running::Running;
use crate::support::site::Site;
use crate::support::test_directory::{TestDirectory, run_script};
use crate::support::wait_until;

const BY_DATAGRAM: [&str; 6] = [
    "webtransport",
    "webrtc_udp",
    "webrtc_in_new_frame",
    "webrtc_in_blank_popup",
    "webrtc_in_data_frame",
    "webrtc_in_sandbox",
];

/// The names in `escape.js`.
fn ways() -> Vec<&'static str> {
    let source = include_str!("../pages/policy/escape.js");
    let table = source.split_once("window.ways = {").unwrap().1.lines();
    table
        .filter_map(|line| Some(line.strip_prefix("  ")?.split_once(':')?.0))
        .filter(|it| !it.starts_with(' '))
        .collect()
}

/// A listener on 127.0.0.1 for each way out, which counts connections or datagrams.
struct Listeners(BTreeMap<&'static str, (String, Arc<AtomicUsize>)>);

impl Listeners {
    fn start() -> Self {
        let listen = |way| {
            let count = Arc::new(AtomicUsize::new(0));
            let counting = count.clone();
            let address = if BY_DATAGRAM.contains(&way) {
                let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
                let address = socket.local_addr();
                thread::spawn(move || {
                    while socket.recv(&mut [0; 2048]).is_ok() {
                        counting.fetch_add(1, Ordering::SeqCst);
                    }
                });
                address
            } else {
                let listener = TcpListener::bind("127.0.0.1:0").unwrap();
                let address = listener.local_addr();
                thread::spawn(move || listener.incoming().for_each(|_| _ = counting.fetch_add(1, Ordering::SeqCst)));
                address
            };
            (way, (address.unwrap().to_string(), count))
        };
        Self(ways().into_iter().map(listen).collect())
    }

    fn ways_that(&self, reached: bool) -> Vec<&'static str> {
        self.0.iter().filter(|(_, (_, count))| (count.load(Ordering::SeqCst) > 0) == reached).map(|it| *it.0).collect()
    }

    /// Starts a run whose page, on `localhost`, tries every way. It ends once there is a file called `stop`.
    fn try_every_way(&self, directory: &TestDirectory, site: &Site, preamble: &str, flags: &[&str]) -> Running {
        let addresses: BTreeMap<_, _> = self.0.iter().map(|(way, (address, _))| (way, address)).collect();
        let script = format!(
            r#"{preamble}
            page:navigate("{}/policy/escape.html")
            for way, address in pairs(require("json").decode([[{}]])) do
              page:evaluate("([way, address]) => {{ (async () => ways[way](address))().catch(() => {{}}) }}", {{ way, address }})
            end
            print("ready")
            repeat sleep(50) until require("fs").exists("stop")"#,
            site.other_site(),
            json!(addresses),
        );
        directory.start_script(
            &script,
            &[flags, &["--browser-arg=--allow-loopback-in-peer-connection", &format!("--browser-arg={LOOPBACK_ONLY}")]]
                .concat(),
        )
    }
}

/// Runs the page under a policy, and then with none. That the second reaches every listener shows that each way
/// works, and takes as long as the first could have needed.
fn nothing_gets_out(preamble: &str, flags: &[&str]) {
    let (site, guarded, open) = (Site::start(), Listeners::start(), Listeners::start());
    assert!(guarded.0.len() >= 15);
    let folders = [TestDirectory::new(), TestDirectory::new()];
    let under_policy = guarded.try_every_way(&folders[0], &site, preamble, flags).ready();
    let browser = if flags.first() == Some(&"--browser") { &flags[..2] } else { &[] };
    let free = open.try_every_way(&folders[1], &site, "", browser).ready();
    wait_until(|| {
        // The headless shell does not preconnect.
        let left: Vec<_> =
            open.ways_that(false).into_iter().filter(|&way| way != "preconnect" || !browser.is_empty()).collect();
        if left.is_empty() { Ok(()) } else { Err(format!("{left:?} never came")) }
    });
    for (directory, run) in folders.iter().zip([under_policy, free]).rev() {
        directory.write("stop", "");
        run.finish().exits(0);
    }
    assert_eq!(guarded.ways_that(true), [""; 0], "of {} ways", guarded.0.len());
}

#[test]
fn nothing_gets_past_an_allow_list_from_the_flags() {
    nothing_gets_out("", &["--allow-domain", "localhost"]);
}

#[test]
fn nothing_gets_past_a_block_list_that_the_script_sets() {
    nothing_gets_out("context:set_domain_policy({ block = { '127.0.0.1' } })", &[]);
}

#[test]
fn nothing_gets_out_of_a_full_browsers_profile() {
    nothing_gets_out("", &["--browser", &full_browser(), "--profile", "profile", "--allow-domain", "localhost"]);
}

#[test]
fn nothing_gets_out_of_a_browser_that_somebody_else_launched() {
    let browser =
        Chromium::start_with(&["--allow-loopback-in-peer-connection", "--disable-features=IsolateSandboxedIframes"]);
    nothing_gets_out("", &["--cdp", &browser.ws_url(), "--allow-domain", "localhost"]);
}

#[test]
fn a_script_can_tighten_the_flags_but_not_loosen_them_and_http_obeys_both() {
    let site = Site::start();
    let script = format!(
        r#"local http = require("http")
        local function reaches(url)
          local by_page, problem = pcall(page.navigate, page, url)
          local by_http, other = pcall(http.get, url)
          assert(by_page == by_http and (by_page or (problem.kind == "blocked" and other.kind == "blocked")))
          return by_page
        end
        configure({{ allow_domains = {{ "localhost", "127.0.0.1" }}, block_domains = {{}} }})
        context:set_domain_policy({{}})
        print(reaches("{near}"), reaches("{other}"), reaches("{near}redirect?to={other}"))
        print((pcall(function() browser:new_context():new_page():navigate("{other}") end)))
        context:set_domain_policy({{ allow = {{}} }})
        print(reaches("{near}"))"#,
        near = site.url("/"),
        other = site.other_site(),
    );
    run_script(&script, &["--block-domain", "localhost"]).exits(0).prints("true\tfalse\tfalse\nfalse\nfalse\n");
}

#[test]
fn a_tighter_policy_cuts_a_connection_that_is_open() {
    let (site, listener) = (Site::start(), TcpListener::bind("127.0.0.1:0").unwrap());
    let script = format!(
        r#"context:set_domain_policy({{}})
        page:navigate("{}/status/200")
        page:evaluate("window.socket = new WebSocket('ws://{}')")
        repeat sleep(20) until require("fs").exists("connected")
        context:set_domain_policy({{ allow = {{ "localhost" }} }})
        page:wait_for_function("socket.readyState === WebSocket.CLOSED")"#,
        site.other_site(),
        listener.local_addr().unwrap()
    );
    let directory = TestDirectory::new();
    let running = directory.start_script(&script, &[]);
    let (mut connection, mut start) = (listener.accept().unwrap().0, [0; 3]);
    connection.read_exact(&mut start).unwrap();
    assert_eq!(&start, b"GET");
    directory.write("connected", "");
    running.finish().exits(0);
}

#[test]
fn a_failure_behind_the_policy_names_its_cause() {
    let closed = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    run_script(&format!("page:navigate('http://{closed}/')"), &["--allow-domain", "127.0.0.1"])
        .exits(1)
        .says("refused");
}

#[test]
fn a_policy_that_cannot_be_enforced_is_refused() {
    let late = "context:set_domain_policy({ allow = {} })";
    run_script(late, &["--profile", "profile"]).exits(1).says("must be known when the browser starts");
    run_script("", &["--allow-domain", "https://a.example"]).exits(2).says("is not a domain");
    let around = ["--allow-domain", "localhost", "--browser-arg=--no-proxy-server"];
    run_script("page:title()", &around).exits(2).says("would go round the domain policy");
    run_script("browser:endpoint() configure({ allow_domains = {} })", &[]).exits(1).says("move configure");
    // It is this machine by another name, which Moonhand has to take for a far one.
    let browser = Chromium::start();
    let far = browser.ws_url().replace("127.0.0.1", "0.0.0.0");
    run_script(late, &["--cdp", &far]).exits(1).says("cannot be enforced on this browser");
    run_script(&format!("{late} page:title()"), &["--cdp", &browser.ws_url()]).exits(1).says("could use WebRTC");
}
