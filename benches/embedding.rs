//! What a plugin costs its host: loading, memory, a call, and 100 at once.

use std::time::{Duration, Instant};

use futures_util::future::try_join_all;
use moonhand::{Result, Runtime, Script};

const PLUGIN: &str = r#"
    local total = 0
    return {
        add = function(item) total = total + item.price; return { total = total } end,
        compute = function()
            local words = {}
            for i = 1, 200000 do words[#words + 1] = tostring(i):gsub("1", "one"):upper() end
            table.sort(words)
            return #words
        end,
        browse = function(name)
            page:navigate("data:text/html,<input>")
            return locator("input"):fill(name)
        end,
    }"#;

fn resident_kib() -> f64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    status.split_once("VmRSS:").unwrap().1.split_whitespace().next().unwrap().parse().unwrap()
}

async fn time<T>(
    what: &str,
    rounds: usize,
    pause: Duration,
    mut work: impl AsyncFnMut() -> Result<T>,
) -> Result<Vec<T>> {
    let (mut times, mut results) = (Vec::new(), Vec::new());
    for _ in 0..rounds {
        std::thread::sleep(pause);
        let start = Instant::now();
        results.push(work().await?);
        times.push(start.elapsed());
    }
    times.sort();
    println!("{what}: median {:.1?}, 99th percentile {:.1?}", times[rounds / 2], times[rounds * 99 / 100]);
    Ok(results)
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let (runtime, script) = (Runtime::builder().build()?, Script::new("plugin.lua", PLUGIN));
    let (plugin, before) = (runtime.load(&script).await?, resident_kib());
    let plugins = time("load", 100, Duration::ZERO, async || runtime.load(&script).await).await?;
    println!("memory for each: {:.0} KiB", (resident_kib() - before) / 100.0);

    let item = serde_json::json!({ "name": "lamp", "price": 2 });
    let add = async || plugin.call::<serde_json::Value>("add", &item).await.map(drop);
    time("a hook, one after another", 100_000, Duration::ZERO, add).await?;
    time("a hook, after 2 ms of rest", 1000, Duration::from_millis(2), add).await?;

    let trusted = runtime.child().trusted().build()?.load(&script).await?;
    for (what, plugin) in [("Lua's own work, sandboxed", &plugin), ("Lua's own work, trusted", &trusted)] {
        time(what, 5, Duration::ZERO, async || plugin.call::<usize>("compute", ()).await).await?;
    }

    runtime.browser().await?;
    let start = Instant::now();
    let browse = async |(number, plugin): (usize, &moonhand::Plugin)| {
        plugin.call::<String>("browse", number.to_string()).await.map(|typed| assert_eq!(typed, number.to_string()))
    };
    try_join_all(plugins.iter().enumerate().map(browse)).await?;
    println!("100 plugins at once, each opening a context and filling a field: {:.1?}", start.elapsed());
    runtime.close().await;
    Ok(())
}
