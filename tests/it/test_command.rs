//! `moonhand test`.

use std::fs;

use crate::support::running::Outcome;
use crate::support::site::Site;
use crate::support::test_directory::TestDirectory;

const ONE_FAILURE: &str = r#"
    test("adds <b> & co", function() expect(1 + 1):to_equal(2) end)
    test("miscounts", function() expect(1 + 1):to_equal(3) end)
    test("goes on", function() end)
"#;

/// The run has a line `summary`, which is the last one on its stream.
#[track_caller]
fn assert_closes_with(outcome: &Outcome, summary: &str) {
    let closes = [&outcome.stdout, &outcome.stderr].iter().any(|text| text.lines().last() == Some(summary));
    assert!(closes, "it does not close with {summary:?}\n{outcome}");
}

fn run_tests(source: &str, flags: &[&str]) -> Outcome {
    TestDirectory::new().write("cart_test.lua", source).run(&[&["test"], flags].concat())
}

#[test]
fn test_files_are_found_in_folders_or_named() {
    let directory = TestDirectory::new();
    directory.write("a_test.lua", "test('a', function() end)");
    directory.write("deep/er/b_test.lua", "test('b', require('helper')) test('c', function() end)");
    directory.write("deep/er/helper.lua", "return function() end");
    directory.write("deep/script.lua", "error('not a test file')");
    assert_closes_with(directory.run(&["test"]).exits(0), "3 passed, 0 failed");
    assert_closes_with(directory.run(&["test", "deep"]).exits(0), "2 passed, 0 failed");
    assert_closes_with(directory.run(&["test", "a_test.lua"]).exits(0), "1 passed, 0 failed");
}

#[test]
fn a_failing_test_exits_1_is_shown_and_stops_no_other() {
    let outcome = run_tests(ONE_FAILURE, &[]);
    assert_closes_with(outcome.exits(1), "2 passed, 1 failed");
    let report = outcome.to_string();
    assert!(report.contains("miscounts") && report.contains("cart_test.lua:3"), "{outcome}");
}

#[test]
fn a_file_that_does_not_load_fails_the_run() {
    let directory = TestDirectory::new();
    directory.write("good_test.lua", "test('fine', function() end)").write("broken_test.lua", "test('unfinished',");
    let outcome = directory.run(&["test"]);
    assert!(!outcome.status.success() && outcome.to_string().contains("broken_test.lua:1"), "{outcome}");
}

#[test]
fn finding_no_test_exits_2() {
    TestDirectory::new().run(&["test"]).exits(2);
    run_tests("-- nothing yet", &[]).exits(2);
    run_tests(ONE_FAILURE, &["--filter", "no such name"]).exits(2);
}

#[test]
fn filter_picks_tests_by_name() {
    assert_closes_with(run_tests(ONE_FAILURE, &["--filter", "goes"]).exits(0), "1 passed, 0 failed");
}

#[test]
fn junit_lists_every_test_and_the_failure() {
    let directory = TestDirectory::new();
    directory.write("cart_test.lua", ONE_FAILURE).run(&["test", "--junit", "report.xml"]).exits(1);
    let report = fs::read_to_string(directory.path("report.xml")).unwrap();
    assert_eq!((report.matches("<testcase ").count(), report.matches("<failure").count()), (3, 1), "{report}");
    assert!(report.contains("adds &lt;b&gt; &amp; co"), "{report}");
}

#[test]
fn each_test_gets_before_each_and_a_fresh_context() {
    let source = r#"
        before_each(function() page:navigate("index.html") end)
        for round = 1, 3 do
          test("round " .. round, function()
            expect(page):to_have_title("Sign in - Moon Shop")
            expect(page:evaluate("[document.cookie, localStorage.length]")):to_equal({ "", 0 })
            expect(#context:pages()):to_equal(1)
            page:evaluate("document.cookie = 'seen=1'; localStorage.seen = 1")
            context:new_page()
          end)
        end
    "#;
    let site = Site::start();
    let outcome = run_tests(source, &["--jobs", "1", "--base-url", &site.url("/shop/")]);
    assert_closes_with(outcome.exits(0), "3 passed, 0 failed");
}

#[test]
fn jobs_run_side_by_side() {
    // Each test waits for the other, so one after the other they would never end.
    let meet = |me: &str, other: &str| {
        format!("test('{me}', function() io.open('{me}', 'w'):close() repeat sleep(20) until io.open('{other}') end)")
    };
    let directory = TestDirectory::new();
    directory.write("left_test.lua", &meet("left", "right")).write("right_test.lua", &meet("right", "left"));
    assert_closes_with(directory.run(&["test", "--jobs", "2"]).exits(0), "2 passed, 0 failed");
}
