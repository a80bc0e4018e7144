//! The relay: when it is used, what it saves, and a connection that is cut under it.

use std::time::Duration;

use serde_json::Value;

use crate::support::chromium::Chromium;
use crate::support::proxy::Proxy;
use crate::support::site::Site;
use crate::support::test_directory::run_script;

const FORM: &str = r#"page:navigate("data:text/html,<input><button onclick='(window.log ??= []).push(this.previousSibling.value)'>Go</button>")"#;

fn count(proxy: &Proxy, start: &str) -> usize {
    proxy.commands.lock().unwrap().iter().filter(|it| it["method"].as_str().unwrap().starts_with(start)).count()
}

#[test]
fn a_far_browser_gets_one_command_for_each_action_and_a_refusal_changes_only_the_speed() {
    let browser = Chromium::start();
    let script = format!(
        "{FORM} locator('input'):fill('') local before = metrics().cdp_commands
        locator('input'):fill('a') locator('button'):click() locator('button'):press('Enter')
        print(page:evaluate('log.join()'), metrics().cdp_commands - before < 8)"
    );
    let far = || Proxy { delay: Duration::from_millis(5), ..Proxy::default() };
    let proxy = far();
    run_script(&script, &["--cdp", &proxy.clone().start(&browser), "--relay", "auto"]).exits(0).prints("a,a\ttrue\n");
    assert_eq!(count(&proxy, "Input."), 0);

    let refusing = Proxy { refused_method: Some("Target.exposeDevToolsProtocol"), ..far() }.start(&browser);
    run_script(&script, &["--cdp", &refusing, "--relay", "auto"]).exits(0).prints("a,a\tfalse\n");
    run_script(&script, &["--cdp", &refusing, "--relay", "on"]).exits(1).says("the browser refused");
    browser.wait_for_tabs(&[crate::support::chromium::FIRST_TAB]);
}

#[test]
fn the_host_sends_no_input_command_for_any_relayed_action() {
    let browser = Chromium::start();
    let script = "page:navigate('data:text/html,<input id=text><input id=box type=checkbox><button>Go</button>')
        page:evaluate([[window.log = [];
            addEventListener('input', ({ target }) => log.push(target.id == 'box' ? target.checked : target.value));
            addEventListener('dblclick', () => log.push('dblclick'))]])
        local text, box = locator('#text'), locator('#box')
        text:fill('a') text:press('b') text:clear()
        box:check() box:uncheck() box:click()
        locator('button'):dblclick()
        experimental_batch(function() text:fill('c') box:click() end)
        print(page:evaluate('log.join()'))";
    let count_input_commands = |relay_mode| {
        let proxy = Proxy::default();
        run_script(script, &["--cdp", &proxy.clone().start(&browser), "--relay", relay_mode])
            .exits(0)
            .prints("a,ab,,true,false,true,dblclick,c,false\n");
        count(&proxy, "Input.")
    };
    assert_eq!(count_input_commands("on"), 0);
    assert_ne!(count_input_commands("off"), 0);
}

#[test]
fn a_connection_cut_in_mid_batch_leaves_the_outcome_unknown_and_nothing_sent_twice() {
    let browser = Chromium::start();
    let script = format!(
        "{FORM}\nexperimental_batch(function()\nfor number = 1, 40 do\nlocator('input'):fill('n' .. number)\nlocator('button'):click()\nend\nend)"
    );
    let cut =
        |message: Value| (!message["result"].to_string().contains("n5")).then(|| vec![message.to_string().into()]);
    let address = Proxy { tamper: Some(cut), ..Proxy::default() }.start(&browser);
    let outcome = run_script(&script, &["--cdp", &address, "--relay", "on"]);
    outcome
        .exits(1)
        .says("outcome unknown: the connection to the browser was lost")
        .says("script.lua:4")
        .says("nothing is sent again");

    let look = "print(context:attach(regex('button')):evaluate('log.join(` `)'))";
    let seen = run_script(look, &["--cdp", &browser.ws_url()]).exits(0).stdout.clone();
    let numbers: Vec<usize> = seen.split_whitespace().map(|it| it[1..].parse().unwrap()).collect();
    assert!(numbers.len() >= 4 && numbers.iter().copied().eq(1..=numbers.len()), "{seen}");
}

#[test]
fn a_batch_that_is_stopped_sends_no_more() {
    let (browser, site) = (Chromium::start(), Site::start());
    let script = "page:navigate('/markup?html=<button hidden onclick=localStorage.clicked=1>Go</button>')
        page:evaluate('localStorage.clear(); void setTimeout(() => document.querySelector(`button`).hidden = false, 600)')
        configure({ timeout = 100 })
        experimental_batch(function() locator('button'):click() locator('button'):click() end)";
    let flags = ["--cdp", &browser.ws_url(), "--relay", "on", "--base-url", &site.url("/")];
    run_script(script, &flags).exits(3);
    run_script("page:navigate('/markup') sleep(700) print(page:evaluate('localStorage.length'))", &flags).prints("0\n");
}
