//! How a script's handlers bear on its run.

use crate::support::site::Site;
use crate::support::test_directory::{TestDirectory, run_script};

#[test]
fn an_error_in_a_handler_fails_the_run_at_its_own_line() {
    let script = "page:on('dialog', function(dialog)\n  dialog:acept()\nend)\npcall(page.evaluate, page, 'confirm()')\nsleep(1e6)";
    run_script(script, &[]).exits(1).says("script.lua:2").says("did you mean `accept`");
}

#[test]
fn an_error_in_a_handler_fails_its_own_test_only() {
    let tests =
        "test('first', function() page:on('console', function() error('loud') end) page:evaluate('console.log(1)') end)
        test('second', function() page:evaluate('console.log(1)') end)";
    let outcome = TestDirectory::new().write("a_test.lua", tests).run(&["test"]);
    assert!(outcome.exits(1).stdout.contains("loud") && outcome.stdout.contains("1 passed, 1 failed"), "{outcome}");
}

#[test]
fn a_run_waits_for_a_handler_that_has_started() {
    let script =
        "page:on('console', function(it) sleep(300) print(it.text) end) page:evaluate('console.log(\"late\")')";
    run_script(script, &[]).exits(0).prints("late\n");
}

#[test]
fn a_handler_that_acts_while_its_action_waits_fails_and_does_not_hang() {
    let script = "page:navigate('data:text/html,<button onclick=confirm()>Ask</button>')
        page:on('dialog', function() locator('button'):click({ timeout = 300 }) end)
        locator('button'):click()";
    run_script(script, &[]).exits(1).says("another action on the page had not ended");
}

#[test]
fn a_download_goes_to_the_working_folder_and_one_that_nobody_wants_goes_nowhere() {
    let (site, directory) = (Site::start(), TestDirectory::new());
    let script = "page:navigate('/markup?html=<a href=/attachment>Report</a>')
        locator('a'):click()
        sleep(200)
        print(page:expect_download(function() locator('a'):click() end):path())
        print(#require('fs').list('downloads'))";
    let outcome = directory.start_script(script, &["--base-url", &site.url("/")]).finish();
    outcome.exits(0).prints("downloads/report.txt\n1\n").says("report.txt was thrown away");
    assert_eq!(directory.profiles(), [""; 0]);
}

#[test]
fn a_script_that_uses_no_events_turns_none_on() {
    let site = Site::start();
    let script = "page:navigate('/python/index.html')
        page:get_by_role('link', { name = 'Tutorial' }):first():click()
        local before = metrics().cdp_commands
        page:evaluate('Promise.all(Array.from({ length: 50 }, (_, n) => fetch(`/echo?${n}`).then(() => console.log({}))))')
        return metrics().cdp_commands - before < 10";
    run_script(script, &["--base-url", &site.url("/")]).exits(0).prints("true\n");
}

#[test]
fn a_routed_request_never_reaches_the_server_when_its_handler_fails_or_the_script_has_ended() {
    let (site, server) = (Site::start(), std::net::TcpListener::bind("127.0.0.1:0").unwrap());
    let start = format!(
        "page:navigate('{}') local PAY = 'http://{}/pay' local function pay(js) page:evaluate(js, PAY) end",
        site.url("/status/200"),
        server.local_addr().unwrap()
    );
    let failing = "page:route(PAY, function(route) route:fulfil() end) pay('(url) => fetch(url)')";
    run_script(&format!("{start} {failing}"), &[]).exits(1);
    let ending = "page:route(PAY, function(route) route:fulfill() end)
        page:on('console', function() sleep(500) end)
        pay('(url) => { setInterval(() => fetch(url), 5); console.log(1) }')";
    run_script(&format!("{start} {ending}"), &[]).exits(0);
    server.set_nonblocking(true).unwrap();
    assert!(server.accept().is_err());
}

#[test]
fn contexts_that_are_closed_keep_no_descriptor_whatever_their_handlers_hold() {
    let script = "local function open_files() return #require('fs').list('/proc/self/fd') end
        local counts = {}
        for round = 1, 12 do
          local own = browser:new_context({ domain_policy = {} })
          own:route('**', function() print(own) end)
          own:cookies()
          own:close()
          sleep(20)
          counts[round] = open_files()
        end
        return counts[12] - counts[2] < 5";
    run_script(script, &[]).exits(0).prints("true\n");
}
