//! Five adapters against a real Ollama. Its model is tiny, so these test the wire and not the answers.

use std::process::{Child, Command};
use std::time::Duration;

use moonhand::base::ErrorKind;
use moonhand::model::{ModelSettings, Models, Request};
use serde_json::{Value, json};
use tempfile::NamedTempFile;
use tokio::sync::{Mutex, MutexGuard};

use super::get_installed_path;
use crate::{ask, assert_fails, catalog_file, named, question, question_for, user};

static ONE_AT_A_TIME: Mutex<()> = Mutex::const_new(());

struct Ollama {
    url: String,
    process: Child,
    log: NamedTempFile,
    catalog: NamedTempFile,
    _turn: MutexGuard<'static, ()>,
}

impl Ollama {
    /// A server of the test's own, with these catalog entries for its model.
    async fn start(entries: Value) -> Self {
        let turn = ONE_AT_A_TIME.lock().await;
        let log = NamedTempFile::new().unwrap();
        let process = Command::new(get_installed_path("env/bin/ollama"))
            .arg("serve")
            .env_clear()
            .envs([("HOME", get_installed_path("")), ("OLLAMA_MODELS", get_installed_path("store"))])
            .envs([("OLLAMA_HOST", "127.0.0.1:0"), ("OLLAMA_NO_CLOUD", "1"), ("OLLAMA_NOPRUNE", "1")])
            .stdout(std::process::Stdio::null())
            .stderr(log.as_file().try_clone().unwrap())
            .spawn()
            .unwrap();
        let catalog = catalog_file(json!({ "models": entries }));
        let mut server = Self { url: String::new(), process, log, catalog, _turn: turn };
        for _ in 0..1200 {
            if let Some((address, _)) =
                server.log().split_once("Listening on ").and_then(|(_, rest)| rest.split_once(' '))
            {
                server.url = format!("http://{address}");
                // It listens some time before it answers, and `auto` does not wait long.
                server.models(named("ollama/tiny")).get(None).await.unwrap();
                return server;
            }
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
        panic!("Ollama did not start:\n{}", server.log());
    }

    fn log(&self) -> String {
        String::from_utf8_lossy(&std::fs::read(self.log.path()).unwrap()).into_owned()
    }

    fn models(&self, settings: ModelSettings) -> Models {
        let v1 = format!("{}/v1", self.url);
        let addresses = ["ANTHROPIC", "OPENAI", "OPENROUTER"].map(|name| (format!("{name}_BASE_URL"), v1.clone()));
        let keys = ["ANTHROPIC", "OPENAI", "OPENROUTER"].map(|name| (format!("{name}_API_KEY"), "unused".to_owned()));
        let host = ("OLLAMA_HOST".to_owned(), self.url.replace("http://", ""));
        let settings = ModelSettings { catalog: Some(self.catalog.path().into()), ..settings };
        Models::with_env(settings, addresses.into_iter().chain(keys).chain([host])).unwrap()
    }

    fn compatible(&self, model: &str) -> ModelSettings {
        ModelSettings { url: Some(self.url.clone()), ..named(model) }
    }
}

impl Drop for Ollama {
    fn drop(&mut self) {
        // Asked rather than killed, so that it stops its runner too.
        _ = Command::new("sh").args(["-c", &format!("kill {}", self.process.id())]).status();
        _ = self.process.wait();
    }
}

async fn assert_answers(models: &Models, request: &Request) {
    let reply = ask(models, request).await.unwrap();
    let answer: Value = serde_json::from_str(&reply.text).unwrap();
    assert!(jsonschema::is_valid(&request.schema, &answer), "{answer}");
    assert!(reply.usage.input_tokens > 10 && reply.usage.output_tokens > 0 && reply.usage.inference_time_ms > 0);
}

#[tokio::test]
#[ignore = "needs Ollama: run make test-interop"]
async fn auto_finds_ollama_which_is_free_and_loads_its_model_once() {
    let ollama = Ollama::start(json!({})).await;
    let models = ollama.models(ModelSettings { budget_usd: Some(0.01), ..ModelSettings::default() });
    let model = models.get(None).await.unwrap().unwrap();
    // It was trained on 8,192 tokens, and a quarter is kept for the answer.
    assert_eq!((model.name(), model.prompt_limit()), ("ollama/tiny:latest", 6144));
    assert_answers(&models, &question()).await;
    let loads = || ollama.log().matches("runner started").count();
    let after_one_call = loads();
    assert_answers(&models, &question_for(json!({ "type": ["boolean", "null"] }))).await;
    assert!(after_one_call > 0 && loads() == after_one_call, "{}", ollama.log());
    assert_eq!(models.spent().cost, Some(0.0));
    assert_fails(models.get(Some("ollama/absent")).await, ErrorKind::Model, &["ollama pull absent"]);
}

#[tokio::test]
#[ignore = "needs Ollama: run make test-interop"]
async fn a_users_own_schema_constrains_the_answer() {
    let ollama = Ollama::start(json!({})).await;
    // Neither branch leaves the tiny model room to ramble.
    let mut request = question_for(json!({ "anyOf": [{ "$ref": "#/$defs/word" }, { "type": "boolean" }] }));
    request.schema["$defs"] =
        json!({ "word": { "type": "string", "enum": ["yes"], "pattern": "\\w", "maxLength": 5000 } });
    assert_answers(&ollama.models(named("ollama/tiny")), &request).await;
}

#[tokio::test]
#[ignore = "needs Ollama: run make test-interop"]
async fn nothing_is_cut_silently() {
    let entries = json!({ "ollama/tiny": { "context": 512, "max_output": 2 }, "anthropic/tiny": { "max_output": 1 } });
    let ollama = Ollama::start(entries).await;
    let models = ollama.models(named("ollama/tiny"));
    let long = Request { messages: vec![user(&"word ".repeat(600)), user("Is it open?")], ..question() };
    assert_fails(ask(&models, &long).await, ErrorKind::Model, &["no room", "`context`"]);

    // Reaching the limit also shows that each schema was taken. As it stands, the length crashes the runner.
    let free = json!({ "type": "array", "items": { "anyOf": [{ "$ref": "#" }, { "type": "object" }] } });
    for answer in [free, json!({ "type": "string", "pattern": "\\d", "maxLength": 5000 }), json!({ "enum": [] })] {
        assert_fails(ask(&models, &question_for(answer)).await, ErrorKind::Model, &["was cut off", "`max_output`"]);
    }
    assert_eq!(models.spent().output_tokens, 6);

    // Ollama's Messages API ignores schemas, so only this much of that adapter can be tried here.
    let models = ollama.models(named("anthropic/tiny"));
    assert_fails(ask(&models, &question()).await, ErrorKind::Model, &["was cut off"]);
    assert!(models.spent().input_tokens > 10);
}

#[tokio::test]
#[ignore = "needs Ollama: run make test-interop"]
async fn responses_and_chat_completions_keep_to_the_schema() {
    let ollama = Ollama::start(json!({})).await;
    for settings in
        [named("openai/tiny"), named("openrouter/tiny"), ollama.compatible("tiny"), ollama.compatible("auto")]
    {
        assert_answers(&ollama.models(settings), &question()).await;
    }
    assert_fails(
        ask(&ollama.models(ollama.compatible("absent")), &question()).await,
        ErrorKind::Model,
        &["no such model"],
    );
}
