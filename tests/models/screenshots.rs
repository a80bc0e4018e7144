//! Pictures, and the providers' computer-use tools, against stand-ins that the vendors' SDKs check.

use moonhand::model::{Image, Message, Request};
use serde_json::{Value, json};

use crate::stand_in::{HOSTED, KEYS, StandIn, canned};
use crate::{ask, named, question, user};

fn with_picture(is_screen: bool) -> Request {
    let shown = Message { image: Some(Image::new(b"\x89PNG and so on")), ..user("The screen.") };
    Request { messages: vec![shown, user("Sign in.")], is_screen, ..question() }
}

#[tokio::test]
async fn every_provider_is_sent_the_picture() {
    for vendor in HOSTED {
        let (server, models) = StandIn::of(vendor, &["answer"]).await;
        ask(&models, &with_picture(false)).await.unwrap();
        let sent = server.requests()[0]["body"].to_string();
        assert!(
            sent.contains("iVBORyBhbmQgc28gb24=") && sent.contains("image/png") && !sent.contains("tools"),
            "{sent}"
        );
    }
}

fn calling(vendor: &str, calls: Value) -> Value {
    let mut reply = canned(vendor, "answer");
    let (body, calls) = (&mut reply["body"], calls.as_array().unwrap());
    if vendor == "anthropic" {
        let block = |call: &Value| json!({ "type": "tool_use", "id": "toolu_1", "toolset_name": "computer", "name": call[0], "input": call[1] });
        body["content"] = [body["content"][0].clone()].into_iter().chain(calls.iter().map(block)).collect();
        body["stop_reason"] = "tool_use".into();
    } else {
        let call = json!({ "type": "computer_call", "id": "cu_1", "call_id": "call_1", "status": "completed", "pending_safety_checks": [], "actions": calls });
        body["output"] = json!([body["output"][0], call]);
    }
    reply
}

#[tokio::test]
async fn calls_of_a_computer_tool_become_steps_and_history_is_only_added_to() {
    let by_anthropic = json!([["left_click", { "coordinate": [3, 4] }], ["type", { "text": "a" }], ["key", { "text": "Return" }], ["left_click", { "text": "shift" }]]);
    let by_openai = json!([
        { "type": "click", "button": "left", "x": 3, "y": 4 }, { "type": "type", "text": "a" }, { "type": "keypress", "keys": ["ENTER"] },
        { "type": "click", "button": "left", "x": 3, "y": 4, "keys": ["SHIFT"] },
    ]);
    for (vendor, history, look, calls) in [
        ("anthropic", "messages", json!([["screenshot", {}]]), by_anthropic),
        ("openai", "input", json!([{ "type": "screenshot" }]), by_openai),
    ] {
        let server = StandIn::giving([calling(vendor, look), calling(vendor, calls)]).await;
        let reply = ask(&server.models(named(vendor), &KEYS), &with_picture(true)).await.unwrap();
        let expected = json!([
            { "do": "click", "x": 3, "y": 4, "sets_cursor": true },
            { "do": "type", "value": "a", "at_cursor": true },
            { "do": "press", "value": "Enter" },
            { "do": "unknown", "text": "the mouse with a key held" },
        ]);
        assert_eq!(
            (&serde_json::from_str::<Value>(&reply.text).unwrap()["steps"], reply.usage.input_tokens),
            (&expected, 2000)
        );
        let [first, second] = [0, 1].map(|at| server.requests()[at]["body"][history].as_array().unwrap().clone());
        assert!(second.starts_with(&first) && second.last().unwrap().to_string().contains("iVBOR"));
    }
}

#[tokio::test]
async fn a_model_that_has_no_computer_tool_is_asked_in_json_from_then_on() {
    let refusal = json!({ "status": 400, "body": { "error": { "message": "Tool 'computer' is not supported with this model." } } });
    let server = StandIn::giving([refusal, canned("openai", "answer"), canned("openai", "answer")]).await;
    let models = server.models(named("openai"), &KEYS);
    for _ in 0..2 {
        assert_eq!(ask(&models, &with_picture(true)).await.unwrap().text, r#"{"answer":"yes"}"#);
    }
    assert_eq!(
        server.requests().iter().map(|it| it["body"]["tools"].is_array()).collect::<Vec<_>>(),
        [true, false, false]
    );
}

#[tokio::test]
async fn a_triple_click_keeps_its_click_count() {
    let server = StandIn::giving([calling("anthropic", json!([["triple_click", { "coordinate": [3, 4] }]]))]).await;
    let reply = ask(&server.models(named("anthropic"), &KEYS), &with_picture(true)).await.unwrap();
    let answer: Value = serde_json::from_str(&reply.text).unwrap();
    assert_eq!(answer["steps"], json!([{ "do": "click", "x": 3, "y": 4, "click_count": 3 }]));
}

#[tokio::test]
async fn openai_is_not_sent_a_screen_at_high_detail() {
    for (model, is_screen, expected) in
        [("openai", true, "original"), ("openai/gpt-5.4-mini", true, "auto"), ("openai", false, "high")]
    {
        let server = StandIn::giving([canned("openai", "answer")]).await;
        ask(&server.models(named(model), &KEYS), &with_picture(is_screen)).await.unwrap();
        let body = server.requests()[0]["body"].to_string();
        assert!(body.contains(&format!(r#""detail":"{expected}""#)), "{body}");
    }
}
