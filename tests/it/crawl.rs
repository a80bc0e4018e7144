//! `crawl`, on a site that notes what it is asked for, and what ends with a task.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use axum::Router;
use axum::extract::Path;
use axum::http::StatusCode;
use axum::response::{Html, IntoResponse, Redirect};
use axum::routing::get;

use crate::support::repository;
use crate::support::site::Site;
use crate::support::test_directory::{TestDirectory, run_script};

type Asked = Arc<Mutex<Vec<(String, Instant)>>>;

fn site() -> (Site, Asked) {
    let (asked, notes) = {
        let asked = Asked::default();
        (asked.clone(), asked)
    };
    let page = async move |Path(name): Path<String>| {
        let mut asked = notes.lock().unwrap();
        asked.push((name.clone(), Instant::now()));
        let links = match &*name {
            "index" => "a a#top ./b private/c busy gone moved away file ../button.html mailto:a@b.example",
            "a" => "index b deep",
            "busy" if asked.iter().filter(|(name, _)| name == "busy").count() == 1 => {
                return (StatusCode::TOO_MANY_REQUESTS, [("retry-after", "1")]).into_response();
            }
            "gone" => return StatusCode::NOT_FOUND.into_response(),
            "moved" => return Redirect::to("a").into_response(),
            "away" => return Redirect::to("/button.html").into_response(),
            "file" => return ([("content-disposition", "attachment")], "a").into_response(),
            _ => "",
        };
        Html(
            links
                .split_whitespace()
                .fold(format!("<title>{name}</title>"), |html, it| format!("{html}<a href='{it}'>x</a>")),
        )
        .into_response()
    };
    let robots = get(async || "User-agent: *\nDisallow: /site/private/\n");
    (Site::with(Router::new().route("/site/{*name}", get(page)).route("/robots.txt", robots)), asked)
}

const CRAWL: &str = r#"
    local function names(misses)
        local all = {}
        for _, miss in ipairs(misses) do all[#all + 1] = miss.url:match("[^/]*$") end
        table.sort(all)
        return table.concat(all, " ")
    end
    local titles = {}
    local summary = require("crawl").run("/site/index", function(visit)
        assert(page:title() == visit.title)
        titles[#titles + 1] = visit.title .. visit.depth
        return visit.title ~= args.leaf
    end, require("json").decode(args.options))
    table.sort(titles)
    print(table.concat(titles, " ") .. "|" .. names(summary.failed) .. "|" .. names(summary.skipped) .. "|" .. summary.left)
"#;

fn crawl(directory: &TestDirectory, site: &Site, options: &str, leaf: &str) -> String {
    let flags =
        ["--base-url", &site.url("/"), "--arg", &format!("options={options}"), "--arg", &format!("leaf={leaf}")];
    directory.start_script(CRAWL, &flags).finish().exits(0).stdout.trim().to_owned()
}

#[test]
fn each_page_in_scope_is_visited_once_as_its_host_allows() {
    let ((site, asked), directory) = (site(), TestDirectory::new());
    assert_eq!(crawl(&directory, &site, "{}", ""), "a1 b1 busy1 deep2 index0|gone|away c file|0");
    let asked = std::mem::take(&mut *asked.lock().unwrap());
    let times =
        |wanted: &str| asked.iter().filter(|(name, _)| name == wanted).map(|(_, time)| *time).collect::<Vec<_>>();
    assert_eq!(["index", "b", "gone", "private/c"].map(|name| times(name).len()), [1, 1, 1, 0]);
    assert!(times("busy")[1] - times("busy")[0] >= Duration::from_secs(1));

    let narrow = r#"{"robots":false,"scope":["**/site/{a,deep,private/c}"]}"#;
    assert_eq!(crawl(&directory, &site, narrow, "a"), "a1 index0 private/c1|||0");
    assert_eq!(crawl(&directory, &site, r#"{"max_depth":0}"#, ""), "index0|||0");
}

#[test]
fn tabs_share_the_hosts_pace() {
    let (site, _) = site();
    let source = "local start = now()
        local summary = require('crawl').run({ '/site/b', '/site/c', '/site/d', '/site/e' }, function() end, { delay = 400 })
        print(summary.visited, now() - start >= 1200)";
    run_script(source, &["--base-url", &site.url("/")]).exits(0).prints("4\ttrue\n");
}

#[test]
fn a_crawl_goes_on_from_its_state() {
    let ((site, _), directory) = (site(), TestDirectory::new());
    assert_eq!(crawl(&directory, &site, r#"{"state":"s.jsonl","max_pages":2,"limit":1}"#, ""), "a1 index0|||8");
    assert_eq!(crawl(&directory, &site, r#"{"state":"s.jsonl"}"#, ""), "b1 busy1 deep2|gone|away c file|0");
    assert!(!directory.path("s.jsonl").exists());

    let stored = std::fs::read_to_string(repository().join("tests/stored/crawl-v1.jsonl")).unwrap();
    directory.write("s.jsonl", &stored.replace("http://127.0.0.1:1/", &site.url("/")));
    assert_eq!(crawl(&directory, &site, r#"{"state":"s.jsonl"}"#, ""), "b1|||0");
}

#[test]
fn an_error_in_a_visit_at_the_start_or_in_a_forgotten_task_fails_the_run() {
    let (site, _) = site();
    let run = |source| run_script(source, &["--base-url", &site.url("/")]);
    run("require('crawl').run('/site/index', function(visit)\nassert(visit.depth == 0, 'deep') end)")
        .exits(1)
        .says("script.lua:2");
    run("require('crawl').run('/site/gone', print)").exits(1).says("HTTP 404");
    run("require('task').spawn(function() sleep(20) print('late') error('no') end)")
        .exits(1)
        .prints("late\n")
        .says("nothing waited for");
}

#[test]
fn a_page_that_hangs_or_hides_its_title_does_not_end_the_crawl() {
    let page = async |Path(name): Path<String>| match &*name {
        "index" => Html("<title>index</title><a href=hangs>1</a><a href=named>2</a>"),
        "hangs" => Html("<script>addEventListener('load', () => { onpageshow = () => { for (;;); } })</script>"),
        _ => Html("<title>named</title><img name=title><img name=querySelectorAll>"),
    };
    let (site, directory) = (Site::with(Router::new().route("/site/{name}", get(page))), TestDirectory::new());
    let source = "local summary = require('crawl').run('/site/index', function(visit) print(visit.title) end,
        { limit = 1, timeout = 5000, retries = 0 })
        print(#summary.failed, summary.failed[1].url:match('%a+$'))";
    directory
        .start_script(source, &["--base-url", &site.url("/")])
        .finish()
        .exits(0)
        .prints("index\nnamed\n1\thangs\n");
}

#[test]
fn a_page_whose_links_cannot_be_read_after_its_visit_is_listed_as_failed() {
    let page = async |Path(name): Path<String>| Html(format!("<title>{name}</title><a href=next>next</a>"));
    let (site, directory) = (Site::with(Router::new().route("/site/{name}", get(page))), TestDirectory::new());
    let source = "local summary = require('crawl').run('/site/index', function(visit)
            if visit.title == 'index' then page:evaluate('void (Array.from = () => { throw 1 })') end
        end, { limit = 1 })
        print(summary.visited, #summary.failed, summary.failed[1].reason:match('links may be missing'))";
    let outcome = directory.start_script(source, &["--base-url", &site.url("/")]).finish();
    outcome.exits(0).prints("2\t1\tlinks may be missing\n");
}
