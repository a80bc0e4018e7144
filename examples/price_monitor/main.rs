//! A price monitor whose shops are plugins that others wrote: `cargo run --example price_monitor [FOLDER]`.
//! Each plugin is a directory with an `init.lua`, so it can `require` its own modules and no other plugin's.
//! It has a `prices` hook, and may have an `on_drop` hook. The plugins read a bundled shop.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use futures_util::future::join_all;
use moonhand::journal::Event;
use moonhand::{Plugin, Runtime, Sandbox, Script};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
struct Offer {
    name: String,
    price: f64,
}

type Failure = Box<dyn std::error::Error>;

#[tokio::main]
async fn main() -> Result<(), Failure> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let folder = std::env::args_os().nth(1).map_or(root.join("examples/price_monitor/plugins"), PathBuf::from);
    let sandbox = Sandbox::new().domain("127.0.0.1").secret("SHOP_PASSWORD", "moonlight").time(Duration::from_secs(30));
    let runtime = Runtime::builder()
        .sandbox(sandbox)
        .arg("shop", serve(root.join("scripts/shop")).await?)
        .function("monitor.watchlist", || Ok(["Moon Lamp"]))
        .async_function("monitor.alert", async |message: String| {
            // A real one would send a mail.
            tokio::time::sleep(Duration::from_millis(10)).await;
            println!("alert: {message}");
            Ok(())
        })
        .build()?;

    let mut plugins = Vec::new();
    for entry in std::fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            plugins.extend(load(&runtime, &path).await.inspect_err(|error| println!("not loaded: {error}")));
        }
    }
    let last_week = HashMap::from([("Moon Lamp", 99.0)]);
    for (plugin, outcome) in plugins.iter().zip(join_all(plugins.iter().map(|it| check(it, &last_week))).await) {
        outcome.unwrap_or_else(|error| println!("{} failed with {}: {error}", plugin.name(), error.kind()));
    }
    runtime.close().await;
    Ok(())
}

async fn load(runtime: &Runtime, plugin_directory: &Path) -> moonhand::Result<Plugin> {
    let name = plugin_directory.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let show = move |event: &Event| {
        if let Event::Print(line) = event {
            println!("{name}: {}", line.escape_debug());
        }
    };
    runtime.child().on_event(show).build()?.load(&Script::from_file(plugin_directory.join("init.lua"))?).await
}

async fn check(plugin: &Plugin, earlier: &HashMap<&str, f64>) -> moonhand::Result<()> {
    for offer in plugin.call::<Vec<Offer>>("prices", ()).await? {
        println!("{}: {:.2}", offer.name.escape_debug(), offer.price);
        let has_dropped = earlier.get(&*offer.name).is_some_and(|before| offer.price < *before);
        if has_dropped && plugin.hooks().iter().any(|hook| hook == "on_drop") {
            plugin.call::<()>("on_drop", &offer).await?;
        }
    }
    Ok(())
}

/// Serves a folder on loopback, and gives its address.
async fn serve(folder: PathBuf) -> std::io::Result<String> {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
    let address = format!("http://{}/", listener.local_addr()?);
    let files = axum::Router::new().fallback_service(tower_http::services::ServeDir::new(folder));
    tokio::spawn(axum::serve(listener, files).into_future());
    Ok(address)
}
