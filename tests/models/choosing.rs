//! Names, addresses, keys, `auto` and the catalog.

use moonhand::base::ErrorKind;
use moonhand::model::{ModelSettings, Models};
use serde_json::{Value, json};

use crate::stand_in::{KEYS, StandIn, canned, key};
use crate::{ask, assert_fails, catalog_file, named, question};

async fn name_of(models: &Models, name: Option<&str>) -> Option<String> {
    models.get(name).await.unwrap().map(|model| model.name().to_owned())
}

fn listing(ids: &[&str]) -> Value {
    json!({ "body": { "data": Vec::from_iter(ids.iter().map(|id| json!({ "id": id }))) } })
}

#[test]
fn wrong_settings_are_refused_at_once() {
    for (settings, phrase) in [
        (named("antropic/claude"), "did you mean `anthropic`?"),
        (named("gpt-4.1"), "PROVIDER/gpt-4.1"),
        (named("openai/"), "names no model"),
        (ModelSettings { url: Some("localhost:8080".into()), ..named("x") }, "--model-url is not an http"),
        (ModelSettings { budget_usd: Some(f64::NAN), ..named("none") }, "0 dollars or more"),
    ] {
        assert_fails(Models::new(settings), ErrorKind::Usage, &[phrase]);
    }
}

#[tokio::test]
async fn a_calls_own_name_beats_the_setting_and_nothing_is_sent_yet() {
    fn shared<T: Send + Sync>(value: T) -> T {
        value
    }
    let server = StandIn::giving([]).await;
    let models = shared(server.models(named("none"), &KEYS));
    assert_eq!(name_of(&models, None).await, None);
    assert_eq!(name_of(&models, Some("google/x")).await.unwrap(), "gemini/x");
    assert_fails(models.get(Some("opnai/x")).await, ErrorKind::Usage, &["did you mean `openai`?"]);
    assert!(server.requests().is_empty());
}

#[tokio::test]
async fn a_missing_key_is_named_before_any_request() {
    let server = StandIn::giving([]).await;
    for (provider, variable) in ["anthropic/x", "openai/x", "gemini/x", "openrouter/x"].into_iter().zip(KEYS) {
        assert_fails(server.models(named(provider), &[]).get(None).await, ErrorKind::Model, &[variable]);
    }
    assert!(server.requests().is_empty());
}

#[tokio::test]
async fn auto_takes_the_first_provider_with_a_key_and_probes_once() {
    for (first, provider) in ["anthropic/", "openai/", "gemini/", "openrouter/", ""].into_iter().enumerate() {
        let server = StandIn::giving([]).await;
        let models = server.models(ModelSettings::default(), &KEYS[first..]);
        assert!(server.requests().is_empty());
        let (one, other) = tokio::join!(name_of(&models, None), name_of(&models, Some("auto")));
        assert_eq!(one, other);
        assert!(one.map_or(provider.is_empty(), |name| !provider.is_empty() && name.starts_with(provider)));
        assert_eq!(server.paths(), ["/ollama/api/tags"]);
    }
}

#[tokio::test]
async fn auto_prefers_a_local_ollama_model_that_can_chat() {
    let tags = json!([
        { "name": "big:cloud", "remote_host": "https://cloud.example" },
        { "name": "vectors" },
        { "name": "chatty" },
    ]);
    let server = StandIn::giving([
        json!({ "body": { "models": tags } }),
        json!({ "body": { "capabilities": ["embedding"] } }),
        json!({ "body": { "capabilities": ["completion"], "parameters": "top_k 4\nnum_ctx      40000" } }),
    ])
    .await;
    let model = server.models(named("auto"), &KEYS).get(None).await.unwrap().unwrap();
    assert_eq!((model.name(), model.prompt_limit()), ("ollama/chatty", 30_000));
}

#[tokio::test]
async fn a_providers_key_never_goes_to_another_address() {
    let home = StandIn::giving([]).await;
    for (model, vendor, path) in [
        ("openai/x", "compatible", "compatible/v1"),
        ("vendor/x", "compatible", "compatible/v1/chat/completions"),
        ("anthropic/x", "anthropic", "anthropic/v1"),
        ("gemini/x", "gemini", "gemini"),
        ("openrouter/vendor/x", "openrouter", "openrouter/api/v1"),
    ] {
        let other = StandIn::giving([canned(vendor, "answer"), canned(vendor, "answer")]).await;
        let settings = ModelSettings { url: Some(format!("{}/{path}", other.url)), ..named(model) };
        ask(&home.models(settings.clone(), &KEYS[..4]), &question()).await.unwrap();
        ask(&home.models(settings, &KEYS), &question()).await.unwrap();
        let requests = other.requests();
        assert!(!requests[0].to_string().contains("marker"), "{model}");
        assert!(requests[1].to_string().contains(&key("MOONHAND_MODEL_KEY")), "{model}");
    }
    assert!(home.requests().is_empty());
}

#[tokio::test]
async fn a_providers_key_goes_to_its_own_address_however_that_is_named() {
    let server = StandIn::giving([canned("compatible", "answer")]).await;
    ask(&server.models(server.compatible("openai/x"), &KEYS), &question()).await.unwrap();
    assert_eq!(server.requests()[0]["headers"]["authorization"], format!("Bearer {}", key("OPENAI_API_KEY")));
}

#[tokio::test]
async fn an_address_alone_takes_the_servers_only_model() {
    let server = StandIn::giving([listing(&["text-embed", "small"]), listing(&["a", "b"])]).await;
    let at_root = || server.models(ModelSettings { url: Some(server.url.clone()), ..ModelSettings::default() }, &[]);
    assert_eq!(name_of(&at_root(), None).await.unwrap(), "small");
    assert_fails(at_root().get(None).await, ErrorKind::Model, &["has 2 models", "a, b", "--model"]);
    assert_eq!(name_of(&at_root(), None).await.unwrap(), "default");
    assert_eq!(server.paths(), ["/v1/models"; 3]);
}

#[tokio::test]
async fn a_catalog_overrides_field_by_field() {
    let catalog = catalog_file(json!({
        "defaults": { "anthropic": "claude-haiku-4-5-20251001" },
        "models": { "anthropic/claude-haiku-4-5": { "context": 8000 } },
    }));
    let server = StandIn::giving([canned("anthropic", "answer")]).await;
    let models = server.models(ModelSettings { catalog: Some(catalog.path().into()), ..named("anthropic") }, &KEYS);
    let model = models.get(None).await.unwrap().unwrap();
    assert_eq!((model.name(), model.prompt_limit()), ("anthropic/claude-haiku-4-5-20251001", 6000));
    assert!(ask(&models, &question()).await.unwrap().usage.cost.is_some());
}

#[tokio::test]
async fn a_wrong_catalog_is_refused_with_the_place() {
    let server = StandIn::giving([]).await;
    for (catalog, phrase) in [
        (json!({ "models": { "x": { "contxt": 1 } } }), "unknown field `contxt`"),
        (json!({ "models": { "x": { "context": 0 } } }), "models.x.context"),
        (json!({ "models": { "x": { "price": { "input": -1, "output": 1 } } } }), "cannot be negative"),
        (json!({ "defaults": { "opnai": "x" } }), "did you mean `openai`?"),
    ] {
        let file = catalog_file(catalog);
        let models = server.models(ModelSettings { catalog: Some(file.path().into()), ..named("openai") }, &KEYS);
        assert_fails(models.get(None).await, ErrorKind::Usage, &[phrase, file.path().to_str().unwrap()]);
    }
}

#[tokio::test]
async fn ollama_thinking_is_disabled_except_for_gpt_oss() {
    for (architecture, expected) in [("gptoss", json!("low")), ("gpt-oss", json!("low")), ("qwen3", json!(false))] {
        let server = StandIn::giving([
            json!({ "body": { "model_info": { "general.architecture": architecture } } }),
            json!({ "body": { "message": { "content": "{}" }, "done": true } }),
        ])
        .await;
        ask(&server.models(named("ollama/renamed"), &[]), &question()).await.unwrap();
        assert_eq!(server.requests()[1]["body"]["think"], expected, "{architecture}");
    }
}

#[test]
fn the_catalog_prices_its_default_models_and_lists_no_retired_model() {
    let catalog: Value = serde_json::from_str(include_str!("../../src/model/catalog.json")).unwrap();
    for provider in ["anthropic", "openai", "gemini"] {
        let name = format!("{provider}/{}", catalog["defaults"][provider].as_str().unwrap());
        assert!(catalog["models"][&name]["price"].is_object(), "{name}");
    }
    // Retirement date: 2027-01-14.
    for name in ["openai/gpt-4.1", "openai/gpt-4.1-mini", "openai/gpt-4o-mini"] {
        assert_eq!(catalog["models"].get(name), None, "{name}");
    }
}
