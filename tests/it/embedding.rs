//! The library, used as the programs in `examples/` use it.

use std::env;
use std::process::Command;
use std::sync::Arc;

use futures_util::future::BoxFuture;
use moonhand::browser::{Browser, BrowserSettings, ContextOptions, NavigateOptions, WaitOptions};
use moonhand::journal::{Event, Journal, Source};
use moonhand::model::{Model, ModelSettings, Models, Reply, Request};
use moonhand::verbs::{Cache, Instruction, ModelChoice, VerbOptions, Verbs};
use moonhand::{ErrorKind, Result, Runtime, RuntimeBuilder, Script, Settings};
use parking_lot::Mutex;
use serde_json::json;

use crate::support::chat::element_after;
use crate::support::running::Running;
use crate::support::test_directory::TestDirectory;
use crate::support::{processes, wait_until};

fn builder() -> RuntimeBuilder {
    let browser = env::var_os("MOONHAND_BROWSER").map(Into::into);
    Runtime::builder().settings(Settings { browser, model: Some("none".into()), ..Settings::default() })
}

#[tokio::test]
async fn a_runtime_gives_a_scripts_events_value_and_errors() {
    let seen = Arc::new(Mutex::new(Vec::new()));
    let sink = seen.clone();
    let note = move |event: &Event| {
        sink.lock().push(match event {
            Event::Step(step) => step.method.to_owned(),
            other => format!("{other:?}"),
        });
    };
    let runtime = builder().arg("name", "Moon").on_event(note).build().unwrap();
    let source = r#"page:navigate("data:text/html,<input>")
        print("typing")
        return { name = locator("input"):fill(args.name) }"#;
    assert_eq!(runtime.run(&Script::new("hello.lua", source)).await.unwrap(), json!({ "name": "Moon" }));
    assert_eq!(*seen.lock(), ["navigate", "Print(\"typing\")", "fill"]);

    let error = runtime.run(&Script::new("wrong.lua", "\nexpect(1):to_equal(2)")).await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Assertion);
    assert_eq!(error.location().map(|at| (at.file.as_str(), at.line)), Some(("wrong.lua", 2)));
    runtime.close().await;
}

#[tokio::test]
async fn test_file_rejects_an_invalid_index_and_isolates_concurrent_calls() {
    let source = "for _, name in ipairs({ 'first', 'second' }) do
        test(name, function()
            page:navigate('data:text/html,<title>' .. name .. '</title>')
            expect(page:title()):to_equal(name)
            expect(#history()):to_equal(1)
        end)
    end";
    let runtime = builder().trusted().build().unwrap();
    let tests = runtime.load_tests(&Script::new("titles_test.lua", source)).await.unwrap();
    let error = tests.run(2).await.unwrap_err();
    assert_eq!(
        (error.kind(), error.summary()),
        (ErrorKind::Usage, "test index 2 is out of range: the test count is 2")
    );
    tokio::try_join!(tests.run(0), tests.run(1), tests.run(0)).unwrap();
    runtime.close().await;
}

struct Shopper;

impl Model for Shopper {
    fn name(&self) -> &str {
        "shopper"
    }

    fn generate<'a>(&'a self, request: &'a Request) -> BoxFuture<'a, Result<Reply>> {
        let element = element_after(&request.messages[0].content, "Checkout");
        let answer = json!({ "element": element, "method": "click", "depends_on_data": false });
        Box::pin(async move { Ok(Reply { text: answer.to_string(), ..Reply::default() }) })
    }
}

#[tokio::test]
async fn the_verbs_work_with_a_rust_model_and_no_lua() -> Result<()> {
    let executable = env::var_os("MOONHAND_BROWSER").map(Into::into);
    let browser = Browser::open(&BrowserSettings { executable, ..BrowserSettings::default() }).await?;
    let page = browser.default_context(ContextOptions::default()).new_page().await?;
    let directory = TestDirectory::new();
    let verbs = Verbs {
        models: Arc::new(Models::new(ModelSettings { model: Some("none".into()), ..ModelSettings::default() })?),
        cache: Some(Cache::new(directory.path("cache"))),
        frozen: false,
        typed: Default::default(),
        journal: Journal::default(),
    };
    let options = VerbOptions { model: ModelChoice::Custom(Arc::new(Shopper)), ..VerbOptions::default() };
    let address = "data:text/html,<button>Leave</button><button onclick=\"document.title='Paid'\">Checkout</button>";
    for source in [Source::Model, Source::Cache] {
        page.navigate(address, NavigateOptions::default()).await?;
        let (_, meta) = verbs.act(&page, &Instruction::Text("finish my purchase".into()), &options).await?;
        assert_eq!(meta.source, source);
        assert_eq!(page.title(WaitOptions::default()).await?, "Paid");
    }
    browser.close().await;
    Ok(())
}

/// Set when the test binary is run again to play the program that panics.
const PLAYS_THE_PROGRAM: &str = "PANIC_WITH_A_BROWSER";

#[tokio::main(flavor = "current_thread")]
async fn panic_with_a_browser() {
    let runtime = builder().trusted().build().unwrap();
    runtime.run(&Script::new("open.lua", "page:title()")).await.unwrap();
    println!("\nready");
    runtime.run(&Script::new("wait.lua", "repeat sleep(20) until io.open('go')")).await.unwrap();
    panic!("the program has a bug");
}

#[test]
fn a_panic_leaves_no_process_or_profile() {
    if env::var_os(PLAYS_THE_PROGRAM).is_some() {
        return panic_with_a_browser();
    }
    let directory = TestDirectory::new();
    let mut command = Command::new(env::current_exe().unwrap());
    command.args(["--exact", "embedding::a_panic_leaves_no_process_or_profile", "--nocapture"]);
    command.env(PLAYS_THE_PROGRAM, "1").env("TMPDIR", directory.tmp()).current_dir(directory.path(""));
    let running = Running::start(&mut command).ready();
    let browser = processes::descendants(running.id());
    assert!(!browser.is_empty() && !directory.profiles().is_empty(), "it holds no browser");

    directory.write("go", "");
    running.finish().exits(101).says("the program has a bug");
    wait_until(|| {
        let left: Vec<_> = processes::all().into_iter().filter(|process| browser.contains(process)).collect();
        match (left.as_slice(), directory.profiles().as_slice()) {
            ([], []) => Ok(()),
            left => Err(format!("left behind: {left:#?}")),
        }
    });
}
