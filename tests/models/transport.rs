//! Servers that are slow, absent or not what they should be.

use moonhand::base::{ErrorKind, Result};
use moonhand::model::{ModelSettings, Models, Reply};
use serde_json::{Value, json};
use tokio::net::{TcpListener, TcpSocket};

use crate::stand_in::{KEYS, StandIn, canned};
use crate::{ask, assert_fails, catalog_file, named, question};

async fn ask_anthropic(replies: impl IntoIterator<Item = Value>) -> (Result<Reply>, usize) {
    let server = StandIn::giving(replies).await;
    (ask(&server.models(named("anthropic"), &KEYS), &question()).await, server.requests().len())
}

async fn ask_at(url: String, settings: ModelSettings) -> Result<Reply> {
    ask(&Models::with_env(ModelSettings { url: Some(url), ..settings }, [("", ""); 0])?, &question()).await
}

#[tokio::test]
async fn a_silent_server_runs_into_the_time_limit() {
    let silent = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let catalog = catalog_file(json!({ "models": { "small": { "timeout_seconds": 1 } } }));
    let settings = ModelSettings { catalog: Some(catalog.path().into()), ..named("small") };
    let outcome = ask_at(format!("http://{}", silent.local_addr().unwrap()), settings).await;
    assert_fails(outcome, ErrorKind::Model, &["did not answer within 1 s", "timeout_seconds"]);
}

#[tokio::test]
async fn an_absent_server_is_named_without_the_secrets_in_its_address() {
    let not_listening = TcpSocket::new_v4().unwrap();
    not_listening.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let address = not_listening.local_addr().unwrap();
    let outcome = ask_at(format!("http://me:marker@{address}/marker?key=marker"), named("ollama/x")).await;
    let error = assert_fails(outcome, ErrorKind::Model, &[&format!("cannot reach Ollama at http://{address}")]);
    assert!(!format!("{error:?}").contains("marker"), "{error:?}");
}

#[tokio::test]
async fn a_dropped_connection_is_retried() {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(async move {
        while let Ok((mut connection, _)) = listener.accept().await {
            _ = tokio::io::AsyncReadExt::read(&mut connection, &mut [0; 16]).await;
        }
    });
    assert_fails(ask_at(url, named("small")).await, ErrorKind::Model, &["cannot reach", "tried 3 times"]);
}

#[tokio::test]
async fn a_gateways_error_page_is_retried_after_a_backoff() {
    let page = json!({ "status": 502, "body": "<h1>Bad gateway</h1>" });
    let (outcome, requests) = ask_anthropic([page, canned("anthropic", "answer")]).await;
    assert!(outcome.unwrap().usage.inference_time_ms >= 375 && requests == 2);
}

#[tokio::test]
async fn the_server_can_rule_a_retry_out() {
    for (headers, phrase) in
        [(json!({ "retry-after": "3600" }), "a wait of 3600 s"), (json!({ "x-should-retry": "false" }), "rate")]
    {
        let (outcome, requests) = ask_anthropic([json!({ "status": 429, "headers": headers, "body": {} })]).await;
        assert_fails(outcome, ErrorKind::Model, &[phrase]);
        assert_eq!(requests, 1);
    }
}

#[tokio::test]
async fn a_redirect_is_not_followed() {
    let elsewhere = StandIn::giving([]).await;
    let redirect = json!({ "status": 307, "headers": { "location": elsewhere.url }, "body": "" });
    assert_fails(ask_anthropic([redirect]).await.0, ErrorKind::Model, &["redirects elsewhere"]);
    assert!(elsewhere.requests().is_empty());
}

#[tokio::test]
async fn a_web_page_is_not_an_answer_and_is_quoted_briefly() {
    let (outcome, _) = ask_anthropic([json!({ "body": "<p>Willkommen im Café</p>\n".repeat(1000) })]).await;
    let error = assert_fails(outcome, ErrorKind::Model, &["did not answer with a JSON object", "Café"]);
    assert!(error.message().len() < 700);
}

#[tokio::test]
async fn a_reply_of_the_wrong_shape_is_an_error() {
    let body = json!({ "content": 1, "choices": "x", "candidates": {}, "output": [[]], "usage": [] });
    for provider in ["anthropic", "openai", "gemini", "openrouter"] {
        let server = StandIn::giving([json!({ "body": body })]).await;
        assert_fails(ask(&server.models(named(provider), &KEYS), &question()).await, ErrorKind::Model, &["empty"]);
    }
}
