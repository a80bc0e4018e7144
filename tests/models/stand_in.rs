//! A loopback server in place of every provider, each under its own path.
//!
//! It returns scripted replies. If [`EXCHANGE_LOG_VARIABLE`] is set, each exchange that used a reply from `replies/`
//! is appended to that file, which `interop::sdk` compares with the vendor's SDK.

use std::collections::VecDeque;
use std::fs::File;
use std::io::Write;
use std::sync::Arc;

use axum::Router;
use axum::extract::State;
use axum::http::{HeaderMap, Response, Uri};
use moonhand::model::{ModelSettings, Models};
use parking_lot::Mutex;
use serde_json::{Map, Value, json};
use tokio::net::TcpListener;

use crate::named;

/// The environment variable with the path of the exchange log. Each line is `[test_name, exchange]` in JSON.
pub const EXCHANGE_LOG_VARIABLE: &str = "MOONHAND_TEST_EXCHANGE_LOG";

pub const HOSTED: [&str; 5] = ["anthropic", "openai", "gemini", "openrouter", "compatible"];
pub const KEYS: [&str; 5] =
    ["ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GEMINI_API_KEY", "OPENROUTER_API_KEY", "MOONHAND_MODEL_KEY"];

pub struct StandIn {
    pub url: String,
    script: Arc<Mutex<Script>>,
}

#[derive(Default)]
struct Script {
    replies: VecDeque<Value>,
    exchanges: Vec<Value>,
}

/// The value that tests give to a key's variable.
pub fn key(variable: &str) -> String {
    format!("marker-{}", variable.to_lowercase())
}

/// A reply from `replies/`. One that is `like` another lists only the fields that differ.
pub fn canned(vendor: &str, name: &str) -> Value {
    let path = format!("{}/tests/models/replies/{vendor}.json", env!("CARGO_MANIFEST_DIR"));
    let all: Value = serde_json::from_str(&std::fs::read_to_string(path).unwrap()).unwrap();
    let mut reply = all[name].clone();
    let mut body = reply["like"].as_str().map_or(Map::new(), |like| all[like]["body"].as_object().unwrap().clone());
    body.extend(reply["body"].as_object().unwrap().clone());
    reply["body"] = body.into();
    reply["vendor"] = vendor.into();
    reply
}

impl StandIn {
    /// Gives each of `replies` once, then 404. A reply has a `body`, and may have a `status` and `headers`.
    pub async fn giving(replies: impl IntoIterator<Item = Value>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let script = Arc::new(Mutex::new(Script { replies: replies.into_iter().collect(), exchanges: Vec::new() }));
        tokio::spawn(axum::serve(listener, Router::new().fallback(answer).with_state(script.clone())).into_future());
        Self { url, script }
    }

    /// Gives these canned replies, to a model of that vendor with every key set.
    pub async fn of(vendor: &str, replies: &[&str]) -> (Self, Models) {
        let server = Self::giving(replies.iter().map(|name| canned(vendor, name))).await;
        let models = match vendor {
            "compatible" => server.models(server.compatible("small"), &["MOONHAND_MODEL_KEY"]),
            provider => server.models(named(provider), &KEYS),
        };
        (server, models)
    }

    pub fn compatible(&self, model: &str) -> ModelSettings {
        ModelSettings { url: Some(format!("{}/compatible/v1", self.url)), ..named(model) }
    }

    /// Models for which every provider is this server, and only these keys are set.
    pub fn models(&self, settings: ModelSettings, keys: &[&'static str]) -> Models {
        let addresses = [
            ("OLLAMA_BASE_URL", "ollama/v1"),
            ("ANTHROPIC_BASE_URL", "anthropic"),
            ("OPENAI_BASE_URL", "openai/v1/"),
            ("GOOGLE_GEMINI_BASE_URL", "gemini"),
            ("OPENROUTER_BASE_URL", "openrouter/api/v1"),
        ];
        let addresses = addresses.map(|(name, path)| (name, format!("{}/{path}", self.url)));
        Models::with_env(settings, keys.iter().map(|name| (*name, key(name))).chain(addresses)).unwrap()
    }

    /// The `path`, `headers` and `body` of each request so far.
    pub fn requests(&self) -> Vec<Value> {
        self.script.lock().exchanges.iter().map(|exchange| exchange["request"].clone()).collect()
    }

    pub fn paths(&self) -> Vec<String> {
        self.requests().iter().map(|request| request["path"].as_str().unwrap().to_owned()).collect()
    }
}

impl Drop for StandIn {
    fn drop(&mut self) {
        let Some(log_path) = std::env::var_os(EXCHANGE_LOG_VARIABLE) else { return };
        let mut log = File::options().append(true).open(log_path).unwrap();
        // Tests run in parallel, and their lines must not interleave.
        log.lock().unwrap();
        for exchange in self.script.lock().exchanges.iter().filter(|exchange| exchange["vendor"].is_string()) {
            writeln!(log, "{}", json!([std::thread::current().name(), exchange])).unwrap();
        }
    }
}

async fn answer(
    State(script): State<Arc<Mutex<Script>>>,
    uri: Uri,
    headers: HeaderMap,
    body: String,
) -> Response<String> {
    let mut script = script.lock();
    let mut reply = script.replies.pop_front().unwrap_or(json!({ "status": 404, "body": { "error": "not found" } }));
    let status = reply["status"].as_u64().unwrap_or(200);
    reply["status"] = status.into();

    let sent_key = ["authorization", "x-api-key", "x-goog-api-key"].iter().find_map(|name| headers.get(*name));
    let text = reply["body"].as_str().map_or(reply["body"].to_string(), str::to_owned);
    let mut response = Response::builder().status(status as u16);
    for (name, value) in reply["headers"].as_object().into_iter().flatten() {
        response = response.header(name, value.as_str().unwrap());
    }
    let response = response.body(text.replace("$KEY", sent_key.map_or("", |key| key.to_str().unwrap()))).unwrap();

    let headers: Value = headers.iter().map(|(name, value)| (name.as_str(), value.to_str().unwrap())).collect();
    let body: Value = serde_json::from_str(&body).unwrap_or_default();
    let request = json!({ "path": uri.to_string(), "headers": headers, "body": body });
    script.exchanges.push(json!({ "vendor": reply["vendor"], "request": request, "reply": reply }));
    response
}
