//! A trusted `Runtime::run` releases its tabs, contexts and VM.

use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use moonhand::browser::Browser;
use moonhand::{Runtime, Script, Settings};
use serde_json::{Value, json};
use tokio::sync::Notify;

use crate::sandbox::{builder, run};
use crate::support::site::Site;

async fn send_command(browser: &Browser, method: &str) -> Value {
    browser.cdp(method, &json!({}), Default::default()).await.unwrap()
}

/// Returns the number of tabs and the number of non-default contexts.
async fn count_targets(browser: &Browser) -> (usize, usize) {
    let targets = send_command(browser, "Target.getTargets").await;
    let tab_count = targets["targetInfos"].as_array().unwrap().iter().filter(|info| info["type"] == "page").count();
    let contexts = send_command(browser, "Target.getBrowserContexts").await;
    (tab_count, contexts["browserContextIds"].as_array().unwrap().len())
}

/// Waits until no context is left, and no tab other than a full browser's keepalive tab.
async fn wait_for_cleanup(runtime: &Runtime) {
    let browser = runtime.browser().await.unwrap();
    let is_full_browser = !browser.version().await.unwrap().starts_with("HeadlessChrome");
    let poll = async {
        while count_targets(&browser).await != (usize::from(is_full_browser), 0) {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    };
    let result = tokio::time::timeout(Duration::from_secs(60), poll).await;
    assert!(result.is_ok(), "remaining tabs and contexts: {:?}", count_targets(&browser).await);
}

#[tokio::test]
async fn finished_run_closes_tabs_and_contexts_and_preserves_cookies() {
    let site = Site::start();
    let default_settings = builder().build().unwrap().settings().clone();
    let full_browser_settings = Settings { browser: Some("chromium".into()), ..default_settings.clone() };
    for settings in [default_settings, full_browser_settings] {
        let runtime = builder().settings(settings).trusted().arg("url", site.url("markup")).build().unwrap();
        let source = "page:navigate(args.url) page:evaluate('document.cookie = `session=1`; void open()')
            context:new_page() browser:new_context():new_page()";
        run(&runtime, source).await;
        wait_for_cleanup(&runtime).await;
        runtime.run(&Script::new("failing.lua", "page:title() error('failed')")).await.unwrap_err();
        for _ in 0..3 {
            assert_eq!(
                run(&runtime, "page:navigate(args.url) return page:evaluate('document.cookie')").await,
                "session=1"
            );
        }
        wait_for_cleanup(&runtime).await;
        runtime.close().await;
    }
}

#[tokio::test]
async fn dropped_run_closes_tabs_and_contexts_and_frees_the_vm() {
    let started = Arc::new(Notify::new());
    let sender = started.clone();
    let notify = move || {
        sender.notify_one();
        Ok(())
    };
    let runtime = builder().trusted().function("notify", notify).build().unwrap();
    let script = Script::new("sleep.lua", "page:title() browser:new_context():new_page() notify() sleep(1e9)");
    tokio::select! {
        result = runtime.run(&script) => panic!("the script ended with {result:?}"),
        () = started.notified() => {}
    }
    wait_for_cleanup(&runtime).await;

    // The future is dropped while the command that creates the tab or the context is in flight.
    for source in ["page:title()", "browser:new_context():new_page()"] {
        let script = Script::new("open.lua", source);
        assert!(futures_util::poll!(pin!(runtime.run(&script))).is_pending());
    }
    run(&runtime, "page:title()").await;
    wait_for_cleanup(&runtime).await;

    // A leaked VM would hold the host function, and with it `sender`.
    drop(runtime);
    assert_eq!(Arc::strong_count(&started), 1);
}

#[tokio::test]
async fn runs_that_end_together_leave_one_keepalive_tab() {
    let settings = Settings { browser: Some("chromium".into()), ..builder().build().unwrap().settings().clone() };
    let ready_count = Arc::new(AtomicUsize::new(0));
    let counter = ready_count.clone();
    let runtime = builder().settings(settings).trusted();
    let runtime = runtime.function("mark_ready", move || Ok(counter.fetch_add(1, Ordering::Relaxed)));
    let runtime = runtime.function("count_ready", move || Ok(ready_count.load(Ordering::Relaxed))).build().unwrap();
    let source = "page:title() mark_ready() repeat sleep(1) until count_ready() == 3";
    futures_util::future::join_all((0..3).map(|_| run(&runtime, source))).await;
    wait_for_cleanup(&runtime).await;
    runtime.close().await;
}
