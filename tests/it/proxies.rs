//! Proxies, their logins, and certificates.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::thread;

use rustls::{ServerConnection, StreamOwned};

use crate::support::chromium::Chromium;
use crate::support::forward_proxy::ForwardProxy;
use crate::support::proxy::tls_config;
use crate::support::site::Site;
use crate::support::test_directory::{TestDirectory, run_script};
use crate::support::wait_until;

const POLICY: [&str; 2] = ["--allow-domain", "127.0.0.1,localhost"];

/// The address of a server whose certificate nobody trusts.
fn untrusted_site() -> String {
    let (config, listener) = (tls_config(&TestDirectory::new().path("")), TcpListener::bind("127.0.0.1:0").unwrap());
    let address = format!("https://{}/", listener.local_addr().unwrap());
    thread::spawn(move || {
        for tcp in listener.incoming().flatten() {
            let mut stream = StreamOwned::new(ServerConnection::new(config.clone()).unwrap(), tcp);
            thread::spawn(move || {
                BufReader::new(&mut stream).lines().map_while(Result::ok).find(String::is_empty);
                let _ = stream.write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 6\r\nConnection: close\r\n\r\nsecure");
            });
        }
    });
    address
}

#[test]
fn a_proxy_gets_its_login_from_every_target_and_the_site_never_does() {
    let (site, secure, browser) = (Site::start(), untrusted_site(), Chromium::start());
    for extra in [&[][..], &POLICY, &["--cdp", &browser.ws_url()]] {
        let proxy = ForwardProxy::http();
        let script = format!(
            r#"local json = require("json")
            page:navigate("{near}private")
            print(page:locator("body"):inner_text())
            page:navigate("{near}markup?html=<iframe src='{other}/echo?from=frame'></iframe>")
            local headers = json.decode(page:locator("iframe >> pre"):text_content()).headers
            print(headers.authorization, headers["proxy-authorization"])
            page:evaluate("void new Worker('/policy/worker.js?to=/echo?from=worker')")
            page:expect_popup(function() page:evaluate("void open('/echo?from=popup')") end)
            context:download("{near}echo?from=download", "echo.json")
            require("http").get("{near}echo?from=http")
            sleep(500)
            print(page:navigate("{secure}"):text())"#,
            near = site.url("/"),
            other = site.other_site(),
        );
        let address = format!("http://ada:moon@{}", proxy.address);
        let flags = [&["--proxy", &address, "--ignore-https-errors"], extra].concat();
        run_script(&script, &flags).exits(0).prints("Who are you?\nnil\tnil\nsecure\n");
        for request in
            ["from=frame", "echo?from=worker", "from=popup", "from=download", "from=http", "CONNECT 127.0.0.1"]
        {
            assert!(proxy.has_passed(request), "{request} with {extra:?}: {:?}", proxy.passed);
        }
    }
}

/// The browser remembers a login, so only the first request through the proxy is asked for one.
#[test]
fn a_frame_a_popup_or_a_worker_that_meets_the_proxy_first_logs_in() {
    let (site, proxy) = (Site::start(), ForwardProxy::http());
    let script = r#"
        for name, start in pairs({
          frame = "document.body.append(Object.assign(document.createElement('iframe'), { src: url }))",
          popup = "open(url)",
          worker = "new Worker(script)",
        }) do
          local proxy = { server = args.proxy, username = "ada", password = "moon", bypass = "127.0.0.1" }
          local tab = browser:new_context({ proxy = proxy }):new_page()
          tab:navigate("/button.html")
          tab:evaluate(([[(url) => {
            const body = `fetch("${url}", { mode: "no-cors" })`;
            const script = `/answer?content-type=text/javascript&body=${encodeURIComponent(body)}`;
            %s;
          }]]):format(start), args.other .. "/echo?from=" .. name)
        end
        print("ready")
        repeat sleep(20) until io.open("go")"#;
    let (server, other) = (format!("proxy=http://{}", proxy.address), format!("other={}", site.other_site()));
    let directory = TestDirectory::new();
    let running =
        directory.start_script(script, &["--base-url", &site.url("/"), "--arg", &server, "--arg", &other]).ready();
    wait_until(|| {
        let targets = ["frame", "popup", "worker"];
        let missing: Vec<_> = targets.into_iter().filter(|it| !proxy.has_passed(&format!("from={it}"))).collect();
        if missing.is_empty() { Ok(()) } else { Err(format!("no login from {missing:?}")) }
    });
    directory.write("go", "");
    running.finish().exits(0);
}

#[test]
fn a_login_that_the_proxy_refuses_is_offered_once_and_is_an_error_that_does_not_show_it() {
    let site = Site::start();
    for (url, extra) in [(site.url("/echo"), &[][..]), (site.url("/echo"), &POLICY), (untrusted_site(), &POLICY)] {
        let proxy = ForwardProxy::http();
        let address = format!("ada:wr0ng@{}", proxy.address);
        let outcome = run_script(&format!("page:navigate('{url}')"), &[&["--proxy", &address], extra].concat());
        outcome.exits(1).says("the proxy refused the login").never_says("wr0ng");
        let refused = proxy.refused.lock().unwrap();
        let offers = refused.iter().filter(|line| line.contains("127.0.0.1")).count();
        assert_eq!(offers, 1, "{url} with {extra:?}: {refused:?}");
    }
}

#[test]
fn a_context_has_a_proxy_of_its_own_which_some_hosts_bypass() {
    let site = Site::start();
    for extra in [&[][..], &POLICY] {
        let proxy = ForwardProxy::socks();
        let script = format!(
            r#"page:navigate("{other}/echo")
            local tab = browser:new_context({{ proxy = {{ server = "socks5://{proxy}", bypass = "localhost" }} }}):new_page()
            print(tab:navigate("{other}/echo").status, tab:navigate("{near}").status)"#,
            proxy = proxy.address,
            near = site.url("/echo"),
            other = site.other_site(),
        );
        run_script(&script, extra).exits(0).prints("200\t200\n");
        assert!(proxy.has_passed("127.0.0.1") && !proxy.has_passed("localhost"), "{:?}", proxy.passed);
    }
}

#[test]
fn a_wrong_certificate_is_an_error_unless_the_user_opts_out() {
    let address = untrusted_site();
    let script = format!("print(page:navigate('{address}'):text(), require('http').get('{address}'):text())");
    run_script(&script, &[]).exits(1).says("ERR_CERT_AUTHORITY_INVALID").says("--ignore-https-errors");
    run_script(&format!("context:download('{address}', 'a.txt')"), &[]).exits(1).says("cannot download");
    run_script(&script, &["--ignore-https-errors"]).exits(0).prints("secure\tsecure\n");
    let one_context = format!(
        "print(browser:new_context({{ ignore_https_errors = true }}):new_page():navigate('{address}').status)
        page:navigate('{address}')"
    );
    run_script(&one_context, &[]).exits(1).prints("200\n");
}
