//! Memory, time, tabs and output. A limit that does not hold hangs or exhausts the test, so none is timed.

use std::sync::Arc;
use std::time::Duration;

use moonhand::ErrorKind::{Limit, Permission, TimeLimit, Usage};
use moonhand::{Sandbox, Script};
use serde_json::json;

use super::{builder, fails, run, under};
use crate::support::wait_until;

/// A plugin's thread holds the host's functions until it ends.
fn ends(witness: &Arc<()>, source: &str) {
    wait_until(|| if Arc::strong_count(witness) == 1 { Ok(()) } else { Err(format!("it runs on: {source}")) });
}

#[tokio::test]
async fn nothing_outlasts_the_time_limit() {
    for source in [
        "while true do end",
        "sleep(1e9)",
        "kept = coroutine.wrap(function() sleep(1e9) end) kept()",
        "while true do pcall(function() while true do end end) end",
        "local function spin() while true do end end xpcall(spin, spin)",
        "local function spin() while true do end end coroutine.wrap(function() local _ <close> = setmetatable({}, { __close = spin }) spin() end)()",
        "local _ <close> = setmetatable({}, { __close = function() while true do end end }) while true do end",
        "coroutine.wrap(function() local _ <close> = setmetatable({}, { __close = function() while true do end end }) while true do end end)()",
        "while true do coroutine.yield() end",
        "table.sort({ 1, 2, 3 }, function() while true do end end)",
        "string.gsub('a', 'a', function() while true do end end)",
        "print(setmetatable({}, { __tostring = function() while true do end end }))",
        "error(setmetatable({}, { __tostring = function() while true do end end }))",
        "local a = ('a'):rep(1e7) table.move(setmetatable({}, { __index = function() return a:upper() end }), 1, 1e5, 1, setmetatable({}, { __newindex = rawequal }))",
        "local a, list = ('a'):rep(1e7), {} for i = 1, 1e5 do list[i] = a end table.sort(list)",
        "local a = ('a'):rep(1e7) while true do local _ = a .. a end",
        "configure({ timeout = 1e9 }) while true do end",
        "wait_for_ever()",
    ] {
        let witness = Arc::new(());
        let held = witness.clone();
        let runtime = builder().async_function("wait_for_ever", move || {
            let _ = &held;
            std::future::pending::<moonhand::Result<()>>()
        });
        let runtime = runtime.build().unwrap();
        let sandbox = Sandbox::new().time(Duration::from_millis(300));
        let error = under(&runtime, sandbox).run(&Script::new("spin.lua", source)).await.unwrap_err();
        assert_eq!(error.kind(), TimeLimit, "{source}\n{error}");
        assert_eq!(run(&under(&runtime, Sandbox::new()), "return 1").await, 1);
        drop(runtime);
        ends(&witness, source);
    }
}

#[tokio::test]
async fn one_step_that_could_not_be_stopped_is_refused() {
    let runtime = builder().build().unwrap();
    let sparse = "local list = {} for power = 61, 0, -1 do list[1 << power] = 1 end";
    for (kind, source) in [
        (Limit, "string.find(('a'):rep(50), ('a*'):rep(30) .. 'b')".to_owned()),
        (Limit, "for _ in ('a'):rep(1e6):gmatch('.-b') do end".into()),
        (Limit, "('a'):rep(1e7):find(('a'):rep(1e6) .. 'b', 1, true)".into()),
        (Limit, "('a'):rep(1e6):gsub('', ('%0'):rep(1e6))".into()),
        (Limit, "table.move(setmetatable({}, { __index = {} }), 1, 1e7, 1, {})".into()),
        (Limit, "regex('a[ab]{3000}c'):test(('ab'):rep(3e6))".into()),
        (Limit, "table.move({}, 1, 1 << 60, 2)".into()),
        (Limit, format!("{sparse} table.insert(list, 1, 0) error('its length was short')")),
        (Permission, "table.remove(setmetatable({}, { __len = function() return 1 << 60 end }), 1)".into()),
        (Permission, "regex('^(a+)+\\\\1$'):test('a')".into()),
        (Usage, "regex(('('):rep(50000) .. 'a')".into()),
        (Usage, "local it = locator('a') for _ = 1, 2000 do it = locator('a'):filter({ has = it }) end".into()),
    ] {
        fails(&runtime, kind, &source).await;
    }
    let harmless = "return { (''):rep(1 << 60), regex('^(a+)+$'):test(('a'):rep(100) .. 'b'), select(2, ('ab '):rep(1e6):gsub('%s+', '')) }";
    assert_eq!(run(&runtime, harmless).await, json!(["", false, 1_000_000]));
}

#[tokio::test]
async fn memory_is_limited_inside_lua_and_beside_it() {
    let directory = crate::support::test_directory::TestDirectory::new();
    directory.write("large", &"a".repeat(5 << 20));
    let sandbox = Sandbox::new().memory(4 << 20).secret("KEY", "moonlight").read(directory.path(""));
    let runtime = builder().sandbox(sandbox).arg("file", directory.path("large")).build().unwrap();
    let doubled = "local a, b = {}, {} for _ = 1, 60 do a, b = { a, a }, { b, b } end";
    for source in [
        "local list = {} while true do list[#list + 1] = {} end".to_owned(),
        "return ('a'):rep(1e9)".into(),
        format!("{doubled} return a"),
        format!("{doubled} emit(a)"),
        format!("{doubled} page:evaluate('1', a)"),
        format!("{doubled} expect(a):to_equal(b)"),
        "local a, list = ('a'):rep(1e6), {} for i = 1, 1e4 do list[i] = a end print(table.unpack(list))".into(),
        "local a, list = ('a'):rep(1e6), {} for i = 1, 1e4 do list[i] = secret('KEY') .. a end".into(),
        "local it = locator('a') while true do it = it:or_(it) end".into(),
        "require('fs').read(args.file)".into(),
        "local rows = {} for i = 1, 5000 do rows[i] = { ['k' .. i] = 1 } end require('csv').encode(rows)".into(),
        "local it = {} for i = 1, 2e4 do it[i] = 1 end for _ = 1, 900 do it = { it } end require('json').encode(it, { pretty = true })".into(),
        "local a, kept = ('a'):rep(2e5), {} for i = 1, 1e4 do local _, it = pcall(require, a .. i) kept[i] = (getmetatable(it) or error(it)).original end".into(),
        "page:on('console', type) page:evaluate('void setInterval(() => console.log(`a`.repeat(2e5)))') while true do end".into(),
        "local a = ('1;'):rep(5e5) while true do context:add_init_script(a) end".into(),
        "while true do context:on('console', print) end".into(),
    ] {
        fails(&runtime, Limit, &source).await;
    }
    fails(&builder().build().unwrap(), Limit, "local function f() return 1 + f() end f()").await;
}

#[tokio::test]
async fn output_is_limited_and_the_limit_cannot_be_caught() {
    let runtime = builder().sandbox(Sandbox::new().output(10_000)).build().unwrap();
    for source in ["while true do pcall(print, 'a') end", "while true do emit({ 1 }) end", "return ('a'):rep(20000)"] {
        fails(&runtime, Limit, source).await;
    }
    let plugin =
        runtime.load(&Script::new("a.lua", "return { say = function() print(('a'):rep(9000)) end }")).await.unwrap();
    for _ in 0..3 {
        plugin.call::<()>("say", ()).await.unwrap();
    }
}

#[tokio::test]
async fn tabs_are_limited_however_they_are_opened() {
    let runtime = builder().sandbox(Sandbox::new().tabs(2)).build().unwrap();
    fails(&runtime, Limit, "context:new_page() context:new_page()").await;
    fails(&runtime, Limit, "context:new_page() browser:new_context():new_page()").await;
    fails(&runtime, Limit, "while true do browser:new_context() end").await;
    let popups = "page:evaluate('for (let i = 0; i < 5; i++) void open()') local count = #context:pages()
        context:pages()[2]:close() context:new_page() return count";
    assert_eq!(run(&runtime, popups).await, 2);
}

#[tokio::test]
async fn a_stopped_plugins_pages_stop_too() {
    let runtime = builder().build().unwrap();
    let source = "return { spin = function() page:evaluate('setTimeout(() => { for (;;); })') configure({ timeout = 200 }) sleep(1e9) end }";
    let plugin = runtime.load(&Script::new("spin.lua", source)).await.unwrap();
    assert_eq!(plugin.call::<()>("spin", ()).await.unwrap_err().kind(), TimeLimit);
    let browser = runtime.browser().await.unwrap();
    while browser.cdp("Target.getBrowserContexts", &json!({}), Default::default()).await.unwrap()["browserContextIds"]
        != json!([])
    {
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
    assert_eq!(run(&runtime, "return page:evaluate('1')").await, 1);
}

#[tokio::test]
async fn a_handler_between_calls_has_the_time_limit_too() {
    let runtime = builder().build().unwrap();
    run(&runtime, "page:title()").await;
    let source = "page:on('console', function() while true do for _ = 1, 1e7 do end sleep(0) end end) return {}";
    let plugin = under(&runtime, Sandbox::new().time(Duration::from_secs(10)));
    let plugin = plugin.load(&Script::new("a.lua", source)).await.unwrap();
    plugin.page().await.unwrap().evaluate("console.log(1)", &json!(null), Default::default()).await.unwrap();
    assert_eq!(wait_until(|| plugin.why_stopped().ok_or("it runs on".into())).kind(), TimeLimit);
}
