//! `--out` for a crawl with failed pages, and for one that is resumed from its `state`.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use axum::Router;
use axum::extract::Path;
use axum::http::StatusCode;
use axum::response::Html;
use axum::routing::get;

use super::{EARLIER_CSV, read_file, run_script};
use crate::support::site::Site;
use crate::support::test_directory::TestDirectory;

/// Serves an index that links to `a` and `b`. While the flag is set, `b` responds with 503.
fn start_site() -> (Site, Arc<AtomicBool>) {
    let is_down = Arc::new(AtomicBool::new(true));
    let flag = is_down.clone();
    let serve_page = async move |Path(name): Path<String>| {
        let status =
            if name == "b" && flag.load(Ordering::Relaxed) { StatusCode::SERVICE_UNAVAILABLE } else { StatusCode::OK };
        (status, Html(format!("<title>{name}</title><a href=a>a</a><a href=b>b</a>")))
    };
    (Site::with(Router::new().route("/site/{name}", get(serve_page))), is_down)
}

fn build_script(site: &Site, visitor_suffix: &str, options: &str) -> String {
    let start = site.url("/site/index");
    format!(
        "emit({{ title = 'start' }})
        require('crawl').run('{start}', function(visit) emit({{ title = visit.title }}) {visitor_suffix} end,
          {{ retries = 0, limit = 1, {options} }})"
    )
}

#[test]
fn a_crawl_with_a_failed_page_replaces_the_file_only_on_request() {
    let (site, _) = start_site();
    let directory = TestDirectory::new();
    let source = build_script(&site, "", "");
    let outcome = run_script(directory.write("out.csv", EARLIER_CSV), &source, "--out out.csv");
    outcome.exits(1).says("out.csv is unchanged, because the crawl missed 1 page");
    assert_eq!(read_file(&directory, "out.csv"), EARLIER_CSV);
    assert_eq!(read_file(&directory, "out.partial.csv"), "title\nstart\nindex\na\n");
    run_script(&directory, &source, "--out out.csv --allow-incomplete").exits(0);
    assert_eq!(read_file(&directory, "out.csv"), "title\nstart\nindex\na\n");
    run_script(&directory, &source, "--out new.csv").exits(1).says("new.csv is incomplete");
    assert_eq!(read_file(&directory, "new.csv"), "title\nstart\nindex\na\n");
}

#[test]
fn a_resumed_crawl_retries_only_the_failed_page_and_then_replaces_the_file() {
    let (site, is_down) = start_site();
    let directory = TestDirectory::new();
    let source = build_script(&site, "print(visit.title)", "state = 'state.jsonl'");
    run_script(directory.write("out.csv", EARLIER_CSV), &source, "--out out.csv").exits(1);
    is_down.store(false, Ordering::Relaxed);
    run_script(&directory, &source, "--out out.csv --resume").exits(0).prints("b\n");
    assert_eq!(read_file(&directory, "out.csv"), "title\nstart\nindex\na\nb\n");
    assert!(["out.partial.csv", "state.jsonl", ".moonhand"].iter().all(|name| !directory.path(name).exists()));
}

#[test]
fn a_link_that_always_fails_does_not_block_later_crawls() {
    let (site, _) = start_site();
    let directory = TestDirectory::new();
    let source = build_script(&site, "print(visit.title)", "state = 'state.jsonl'");
    for (flags, expected_titles) in
        [("", "index\na\n"), ("", "index\na\n"), ("--resume", ""), ("--resume", "index\na\n")]
    {
        let outcome = run_script(&directory, &source, &format!("--out out.csv --allow-incomplete {flags}"));
        outcome.exits(0).prints(expected_titles);
        assert_eq!(read_file(&directory, "out.csv"), "title\nstart\nindex\na\n");
    }
}

#[test]
fn the_records_of_an_interrupted_visit_are_not_duplicated() {
    let (site, is_down) = start_site();
    is_down.store(false, Ordering::Relaxed);
    let source =
        build_script(&site, "assert(visit.title ~= 'a' or require('fs').exists('ready'))", "state = 'state.jsonl'");
    for (mode, rerun_flag) in [("", "--resume"), ("--append", "--resume"), ("", "--restart")] {
        let directory = TestDirectory::new();
        let flags = format!("--out out.csv {mode}");
        run_script(&directory, &source, &flags).exits(1);
        run_script(directory.write("ready", ""), &source, &flags).exits(2).says("--resume");
        run_script(&directory, &source, &format!("{flags} {rerun_flag}")).exits(0);
        assert_eq!(read_file(&directory, "out.csv"), "title\nstart\nindex\na\nb\n");
    }
}

#[test]
fn the_rest_of_a_crawl_does_not_pass_for_all_of_it() {
    let (site, _) = start_site();
    let directory = TestDirectory::new();
    let source = build_script(&site, "", "state = 'state.jsonl', max_pages = 1");
    run_script(directory.write("out.csv", EARLIER_CSV), &source, "").exits(0);
    run_script(&directory, &source, "--out out.csv").exits(1).says("whose records --out does not have");
    assert_eq!(read_file(&directory, "out.csv"), EARLIER_CSV);
}

#[test]
fn a_version_1_resume_file_keeps_the_records_of_its_crawl() {
    let (site, is_down) = start_site();
    is_down.store(false, Ordering::Relaxed);
    let directory = TestDirectory::new();
    let source =
        build_script(&site, "", "state = 'state.jsonl', max_pages = 2").replace("emit({ title = 'start' })", "");
    run_script(&directory, &source, "").exits(0);
    let stored_log = r#"{"moonhand_resume":1}
{"passed":{"row":null,"records":[{"title":"stored"}]}}
{"set_aside":"00000000000000000000000000000000"}
"#;
    run_script(directory.write(".moonhand/resume/out.csv.jsonl", stored_log), &source, "--out out.csv --resume")
        .exits(0);
    assert_eq!(read_file(&directory, "out.csv"), "title\nstored\nb\n");
}
