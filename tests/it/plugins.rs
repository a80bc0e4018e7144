//! Plugins: hooks, the host's functions and model, events, stopping, reloading, and being kept apart.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::future::{BoxFuture, try_join_all};
use moonhand::journal::{self, Event};
use moonhand::model::{Model, Reply, Request};
use moonhand::{Error, ErrorKind, Plugin, Result, Runtime, Sandbox, Script, Settings};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::sandbox::{builder, fails, run, under};
use crate::support::chat::element_after;
use crate::support::site::Site;
use crate::support::test_directory::TestDirectory;

async fn load(runtime: &Runtime, source: &str) -> Plugin {
    runtime.load(&Script::new("plugin.lua", source)).await.unwrap()
}

async fn kind_of(plugin: &Plugin, hook: &str) -> ErrorKind {
    plugin.call::<Value>(hook, ()).await.unwrap_err().kind()
}

#[tokio::test]
async fn hooks_keep_their_state_and_give_typed_values() {
    #[derive(Debug, PartialEq, Deserialize)]
    struct Sum {
        total: u32,
        notes: Vec<String>,
    }
    let runtime = builder().build().unwrap();
    let source = "local total = 0
        return { add = function(item) total = total + item.price return { total = total, notes = {} } end,
            empty = function() return {} end, version = 1,
            fail = function() error('no luck') end }";
    let plugin = load(&runtime, source).await;
    assert_eq!(plugin.hooks(), ["add", "empty", "fail"]);
    let error = plugin.call::<()>("fail", ()).await.unwrap_err();
    assert_eq!((error.kind(), error.to_string()), (ErrorKind::Script, "plugin.lua:4: no luck".into()));
    for total in [2, 4] {
        let sum = tokio::spawn({
            let plugin = plugin.clone();
            async move { plugin.call::<Sum>("add", json!({ "price": 2 })).await }
        });
        assert_eq!(sum.await.unwrap().unwrap(), Sum { total, notes: vec![] });
    }
    assert!(plugin.call::<BTreeMap<String, u8>>("empty", ()).await.unwrap().is_empty());
    let misfit = plugin.call::<Sum>("add", json!({ "price": -9 })).await.unwrap_err();
    assert!(misfit.kind() == ErrorKind::Schema && misfit.summary().contains("`total`"), "{misfit}");
    assert_eq!(plugin.call::<()>("ad", ()).await.unwrap_err().hint(), Some("did you mean `add`?"));
    assert_eq!(runtime.load(&Script::new("a.lua", "x = 1")).await.unwrap_err().kind(), ErrorKind::Usage);
}

#[tokio::test]
async fn the_hosts_functions_and_modules_are_called_as_any_other() {
    let runtime = builder()
        .function("add", |a: i64, b: Option<i64>| Ok(a + b.unwrap_or(1)))
        .function("shop.fail", || Err::<(), _>(Error::host("the shop is shut")))
        .function("shop.crash", || -> Result<()> { panic!("a bug in the host") })
        .async_function("shop.stock", async |names: Vec<String>| {
            tokio::time::sleep(Duration::from_millis(1)).await;
            Ok(json!({ "count": names.len() }))
        })
        .module("twice", Script::new("twice.lua", "return function(n) return add(n, n) end"))
        .build()
        .unwrap();
    let source = "return { add(1), require('twice')(4), require('shop').stock({ 'a' }).count }";
    assert_eq!(runtime.run_as::<[i64; 3]>(&Script::new("a.lua", source)).await.unwrap(), [2, 8, 1]);
    let error = fails(&runtime, ErrorKind::Host, "\nreturn require('shop').fail()").await;
    assert_eq!(error.to_string(), "plugin.lua:2: the shop is shut");
    assert!(fails(&runtime, ErrorKind::Usage, "add('a')").await.summary().starts_with("bad argument 1 to add"));
    fails(&runtime, ErrorKind::Host, "require('shop').crash()").await;
}

#[tokio::test]
async fn events_stream_with_secrets_masked() {
    let (sink, events) = journal::stream();
    let runtime = builder().sandbox(Sandbox::new().secret("KEY", "moonlight")).on_event(sink).build().unwrap();
    run(&runtime, "print(secret('KEY'):reveal()) emit({ a = 1 })").await;
    drop(runtime);
    let events: Vec<Event> = events.collect().await;
    assert_eq!(json!(events), json!([{ "type": "print", "text": "***" }, { "type": "emit", "record": { "a": 1 } }]));
}

#[tokio::test]
async fn a_stopped_plugin_waits_for_a_reload_and_a_failed_reload_changes_nothing() {
    let (runtime, directory) = (builder().build().unwrap(), TestDirectory::new());
    let source = |version| {
        format!("return {{ version = function() return {version} end, spin = function() while true do end end }}")
    };
    let plugin =
        runtime.load(&Script::from_file(directory.write("p.lua", &source(1)).path("p.lua")).unwrap()).await.unwrap();
    let cancel = async {
        tokio::time::sleep(Duration::from_millis(20)).await;
        plugin.cancel();
    };
    assert_eq!(tokio::join!(kind_of(&plugin, "spin"), cancel).0, ErrorKind::Cancelled);
    assert_eq!(kind_of(&plugin, "version").await, ErrorKind::Cancelled);

    directory.write("p.lua", &source(2));
    plugin.reload().await.unwrap();
    directory.write("p.lua", "return {");
    assert_eq!(plugin.reload().await.unwrap_err().kind(), ErrorKind::Syntax);
    assert_eq!(plugin.call::<u8>("version", ()).await.unwrap(), 2);

    assert!(tokio::time::timeout(Duration::from_millis(20), plugin.call::<()>("spin", ())).await.is_err());
    assert!(plugin.why_stopped().is_some());
    plugin.reload_from(&Script::new("p.lua", source(3))).await.unwrap();
    runtime.stop().cancel("the host is ending", None);
    assert_eq!(plugin.call::<()>("version", ()).await.unwrap_err().summary(), "the host is ending");
}

#[derive(Clone, Default)]
struct Shopper(Arc<AtomicUsize>);

impl Model for Shopper {
    fn name(&self) -> &str {
        "shopper"
    }

    fn generate<'a>(&'a self, request: &'a Request) -> BoxFuture<'a, Result<Reply>> {
        self.0.fetch_add(1, Ordering::Relaxed);
        let element = element_after(&request.messages[0].content, "Checkout");
        let text = json!({ "element": element, "method": "click", "depends_on_data": false }).to_string();
        Box::pin(async move {
            Ok(Reply { text, usage: moonhand::base::Usage { input_tokens: 5000, ..Default::default() } })
        })
    }
}

const BUYER: &str = "return { buy = function(options)
    page:navigate('data:text/html,<button>Leave</button><button>Checkout</button>')
    options.meta = true
    return select(2, act('finish my purchase', options)).source end }";

async fn buy(plugin: &Plugin, options: Value) -> Result<String, ErrorKind> {
    plugin.call("buy", options).await.map_err(|error| error.kind())
}

#[tokio::test]
async fn each_plugin_has_its_own_budget_and_cache_within_the_runtimes() {
    let model = Shopper::default();
    let runtime = builder().model(model.clone()).build().unwrap();
    fails(&runtime, ErrorKind::Permission, "page:navigate('data:text/html,Moon') extract('the gist')").await;

    let settings = Settings { budget_tokens: Some(10_000), ..runtime.settings().clone() };
    let granted = runtime.child().settings(settings).sandbox(Sandbox::new().budget_tokens(5000)).build().unwrap();
    let [first, second, third] =
        [load(&granted, BUYER).await, load(&granted, BUYER).await, load(&granted, BUYER).await];
    assert_eq!(buy(&first, json!({})).await.unwrap(), "model");
    first.reload().await.unwrap();
    assert_eq!(buy(&first, json!({})).await.unwrap(), "cache");
    assert_eq!(buy(&first, json!({ "cache": false })).await, Err(ErrorKind::Budget));
    assert_eq!(buy(&second, json!({ "model": "openai/any" })).await, Err(ErrorKind::Permission));
    assert_eq!(buy(&second, json!({})).await.unwrap(), "model");
    assert_eq!(buy(&third, json!({})).await, Err(ErrorKind::Budget));
    assert_eq!(model.0.load(Ordering::Relaxed), 2);
}

#[tokio::test]
async fn a_cache_folder_has_a_part_for_each_plugin() {
    let (directory, runtime) = (TestDirectory::new(), builder().model(Shopper::default()).build().unwrap());
    let settings = Settings { cache_dir: Some(directory.path("cache")), ..runtime.settings().clone() };
    let runtime = runtime.child().settings(settings).sandbox(Sandbox::new().budget_tokens(9000)).build().unwrap();
    for (name, source) in [("a.lua", "model"), ("b.lua", "model"), ("a.lua", "cache")] {
        assert_eq!(buy(&runtime.load(&Script::new(name, BUYER)).await.unwrap(), json!({})).await.unwrap(), source);
    }
}

#[tokio::test]
async fn plugins_at_once_see_nothing_of_each_other() {
    let site = Site::start();
    let runtime = builder().arg("site", site.url("markup")).build().unwrap();
    let source = "return {
        mark = function(number)
            mark, string.mark = number, number
            page:navigate(args.site)
            page:evaluate('(n) => { document.cookie = `${n}=1`; localStorage[n] = 1 }', number)
        end,
        look = function()
            page:reload()
            return { mark, string.mark, page:evaluate('document.cookie + Object.keys(localStorage)'), #context:pages(),
                (pcall(secret, 'KEY_1')), #history() }
        end }";
    let visit = async |number: usize| {
        let sandbox = Sandbox::new().domain("127.0.0.1").secret(format!("KEY_{number}"), "moonlight");
        let plugin = load(&under(&runtime, sandbox), source).await;
        plugin.call::<()>("mark", number).await.map(|()| plugin)
    };
    for (number, plugin) in try_join_all((0..6).map(visit)).await.unwrap().iter().enumerate() {
        let seen: Value = plugin.call("look", ()).await.unwrap();
        assert_eq!(seen, json!([number, number, format!("{number}=1{number}"), 1, number == 1, 2]));
    }
}

#[tokio::test]
async fn routes_hold_between_calls_and_a_lost_browser_is_replaced() {
    let runtime = builder().sandbox(Sandbox::new().domain("localhost")).build().unwrap();
    let source = "context:route('**', function(route) route:fulfill({ body = '<title>Routed</title>' }) end)
        return { title = function() return page:title() end }";
    let plugin = load(&runtime, source).await;
    let site = Site::start();
    plugin.page().await.unwrap().navigate(&site.other_site(), Default::default()).await.unwrap();
    assert_eq!(plugin.call::<String>("title", ()).await.unwrap(), "Routed");

    runtime.browser().await.unwrap().kill();
    assert_eq!(run(&runtime, "return page:url()").await, "about:blank");
    assert_eq!(plugin.call::<String>("title", ()).await.unwrap(), "");
    runtime.close().await;
    assert_eq!(kind_of(&plugin, "title").await, ErrorKind::Closed);
}

#[test]
fn the_examples_run() {
    let built = std::path::Path::new(env!("CARGO_BIN_EXE_moonhand")).with_file_name("examples");
    for (name, lines) in [
        ("embed", &["Moon"][..]),
        ("custom_model", &["Paid (source: Model)"]),
        (
            "price_monitor",
            &["moon_shop: signed in", "alert: Moon Lamp is down to", "nosy/init.lua failed with permission"],
        ),
    ] {
        assert!(built.join(name).exists(), "run `cargo build --examples` first");
        let outcome =
            crate::support::running::Running::start(&mut std::process::Command::new(built.join(name))).finish();
        assert!(outcome.exits(0).stderr.is_empty() && lines.iter().all(|it| outcome.stdout.contains(it)), "{outcome}");
    }
    let page = std::fs::read_to_string(crate::support::repository().join("docs/embedding.md")).unwrap();
    assert!(page.contains(include_str!("../../examples/embed.rs").split_once('\n').unwrap().1));
}
