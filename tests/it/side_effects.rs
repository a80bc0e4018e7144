//! Which calls count as side effects, so that `--each` does not repeat their row after the browser is lost.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use axum::Router;
use axum::routing::post;
use moonhand::Settings;
use rustix::process::{Pid, Signal, kill_process_group};

use crate::sandbox::{builder, run};
use crate::support::site::Site;
use crate::support::test_directory::TestDirectory;
use crate::support::{processes, wait_until};

#[test]
fn row_is_not_repeated_after_wait_for_function_sent_a_request() {
    let order_count = Arc::new(AtomicUsize::new(0));
    let counter = order_count.clone();
    let count_order = async move || counter.fetch_add(1, Ordering::Relaxed).to_string();
    let site = Site::with(Router::new().route("/order", post(count_order)));
    let directory = TestDirectory::new();
    let source = "local fs = require('fs')
        page:navigate('/markup')
        page:wait_for_function('fetch(`/order`, { method: `POST` }).then((response) => response.ok)')
        if not fs.exists('ordered') then
            fs.write('ordered', '')
            repeat sleep(10) until page:title() == 'never'
        end";
    directory.write("rows.csv", "id\n1\n");
    let process = directory.start_script(source, &["--each", "rows.csv", "--base-url", &site.url("/")]);
    wait_until(|| directory.path("ordered").exists().then_some(()).ok_or_else(|| process.stderr()));
    let browser = processes::descendants(process.id()).remove(0);
    kill_process_group(Pid::from_raw(browser.id as i32).unwrap(), Signal::KILL).unwrap();
    process.finish().exits(1).says("may have changed something");
    assert_eq!(order_count.load(Ordering::Relaxed), 1);
}

#[tokio::test]
async fn has_acted_is_true_only_after_a_side_effect() {
    let site = Site::start();
    let directory = TestDirectory::new();
    let settings = Settings {
        base_url: Some(site.url("/").parse().unwrap()),
        downloads: Some(directory.path("downloads")),
        ..builder().build().unwrap().settings().clone()
    };
    let parent = builder().settings(settings).trusted().arg("path", directory.path("report.txt")).build().unwrap();
    let route = |call| format!("page:route('**', function(route) route:{call} end) page:navigate('/echo')");
    let confirm = "page:navigate('/markup?html=<script>confirm()</script>')";
    let download = "page:expect_download(function() pcall(page.navigate, page, '/attachment') end)";
    for (source, expected) in [
        ("page:navigate('/markup') page:wait_for_selector('html') page:content()".to_owned(), false),
        (route("continue()"), false),
        (route("fallback()"), false),
        (format!("page:on('dialog', function(dialog) dialog:dismiss() end) {confirm}"), false),
        ("page:wait_for_function('true')".to_owned(), true),
        ("context:add_init_script('1')".to_owned(), true),
        (route("continue({ method = 'POST' })"), true),
        (route("continue({ url = '/markup' })"), true),
        (route("fulfill({ body = 'text' })"), true),
        (format!("page:on('dialog', function(dialog) dialog:accept() end) {confirm}"), true),
        (format!("page:expect_dialogs({{ true }}, function() {confirm} end)"), true),
        ("context:download('/attachment', args.path)".to_owned(), true),
        (format!("{download}:path()"), true),
        (format!("{download}:save_as(args.path .. '.copy')"), true),
    ] {
        let runtime = parent.child().build().unwrap();
        run(&runtime, &source).await;
        assert_eq!(runtime.has_acted(), expected, "{source}");
    }
    parent.close().await;
}
