//! What the tests share: the binary, folders to run it in, and servers for it to talk to.

pub mod chat;
pub mod chromium;
pub mod forward_proxy;
pub mod processes;
pub mod proxy;
pub mod running;
pub mod shopper;
pub mod site;
pub mod terminal;
pub mod test_directory;

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;
use std::time::{Duration, Instant};
use std::{env, thread};

/// How long anything may take before it counts as a hang. Generous, because the machine may be busy.
const PATIENCE: Duration = Duration::from_secs(120);

/// The built binary, cut off from the models and settings of whoever runs the tests.
pub fn moonhand() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_moonhand"));
    for (name, _) in env::vars_os() {
        if name.to_str().is_some_and(is_personal) {
            command.env_remove(name);
        }
    }
    command
        .env("MOONHAND_MODEL", "none")
        .env("MOONHAND_HOME", Path::new(env!("CARGO_TARGET_TMPDIR")).join("home"))
        .env("OLLAMA_BASE_URL", &*NO_OLLAMA)
        .env("NO_PROXY", "127.0.0.1,localhost")
        .env("NO_COLOR", "1");
    command
}

fn is_personal(variable: &str) -> bool {
    variable.ends_with("_API_KEY")
        || variable.ends_with("_BASE_URL")
        || variable.starts_with("OLLAMA_")
        || (variable.starts_with("MOONHAND_")
            && !matches!(variable, "MOONHAND_BROWSER" | "MOONHAND_HEADED" | "MOONHAND_RELAY"))
        || ["OTEL_", "TRACEPARENT", "BROWSERBASE_", "BROWSERSTACK_", "LT_", "SELENIUM_"]
            .iter()
            .any(|start| variable.starts_with(start))
}

/// A server that has nothing, so that a test which turns the model on cannot find a real Ollama at its usual port.
static NO_OLLAMA: LazyLock<String> = LazyLock::new(|| {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/v1", listener.local_addr().unwrap());
    thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            BufReader::new(&stream).lines().map_while(Result::ok).find(String::is_empty);
            let _ = stream.write_all(b"HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\nConnection: close\r\n\r\n");
        }
    });
    url
});

/// The root of the repository.
pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// Polls until `attempt` succeeds, and panics with its last complaint if it never does.
#[track_caller]
pub fn wait_until<T>(mut attempt: impl FnMut() -> Result<T, String>) -> T {
    let start = Instant::now();
    loop {
        match attempt() {
            Ok(value) => return value,
            Err(complaint) => assert!(start.elapsed() < PATIENCE, "after {PATIENCE:?}: {complaint}"),
        }
        thread::sleep(Duration::from_millis(25));
    }
}
