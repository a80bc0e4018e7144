//! The hosted APIs, against stand-ins that the vendors' SDKs check.

use moonhand::base::ErrorKind;
use moonhand::model::{Message, ModelSettings, Role};
use serde_json::{Value, json};

use crate::stand_in::{HOSTED, KEYS, StandIn, canned, key};
use crate::{ask, assert_fails, catalog_file, named, question, question_for, user};

const ANSWER: &str = r#"{"answer":"yes"}"#;
const SCHEMA_IN_WORDS: &str = "fitting this JSON Schema";

fn has_schema(request: &Value) -> bool {
    ["\"json_schema\"", "responseJsonSchema"].iter().any(|mark| request.to_string().contains(mark))
}

#[tokio::test]
async fn an_answer_comes_with_its_usage_and_cost() {
    let costs = [Some(0.00141), Some(0.000705), Some(0.001065), Some(0.25), None];
    for ((vendor, variable), cost) in HOSTED.into_iter().zip(KEYS).zip(costs) {
        let (server, models) = StandIn::of(vendor, &["answer"]).await;
        let reply = ask(&models, &question()).await.unwrap();
        let usage = reply.usage;
        assert_eq!(reply.text, ANSWER);
        assert_eq!((usage.input_tokens, usage.cached_input_tokens), (1000, 600), "{vendor}");
        assert_eq!((usage.output_tokens, usage.reasoning_tokens), (50, 30), "{vendor}");
        assert_eq!(usage.cost.map(|usd| (usd * 1e9).round() / 1e9), cost, "{vendor}");
        assert_eq!(models.spent(), usage);

        let request = &server.requests()[0];
        assert!(has_schema(request) && request["headers"].to_string().contains(&key(variable)), "{request}");
        assert_eq!(request.to_string().contains(SCHEMA_IN_WORDS), vendor == "compatible");
    }
}

#[tokio::test]
async fn a_users_own_schema_is_rewritten_for_each_provider() {
    let mut request = question_for(json!({ "type": "array", "minItems": 2, "items": { "$ref": "#/$defs/product" } }));
    request.schema["$defs"] = json!({ "product": {
        "type": "object",
        "required": ["name"],
        "properties": {
            "name": { "type": "string", "pattern": "^(?!x)", "minLength": 1 },
            "note": { "type": ["string", "null"], "description": "any remark" },
            "size": { "type": ["string", "null"], "enum": ["S", "M", null] },
            "price": { "oneOf": [{ "type": "number", "exclusiveMinimum": 0 }, { "const": "free" }] },
        },
    }});
    for vendor in HOSTED {
        let (server, models) = StandIn::of(vendor, &["answer"]).await;
        ask(&models, &request).await.unwrap();
        assert!(has_schema(&server.requests()[0]), "{vendor}");
    }
}

#[tokio::test]
async fn a_schema_that_cannot_be_expressed_goes_in_the_prompt() {
    for vendor in HOSTED {
        let (server, models) = StandIn::of(vendor, &["answer"]).await;
        ask(&models, &question_for(json!({ "type": "array", "items": { "$ref": "#" } }))).await.unwrap();
        let request = &server.requests()[0];
        assert!(!has_schema(request) && request.to_string().contains(SCHEMA_IN_WORDS), "{request}");
    }
}

#[tokio::test]
async fn a_schema_that_the_server_rejects_goes_in_the_prompt() {
    for vendor in HOSTED {
        let (server, models) = StandIn::of(vendor, &["bad_schema", "answer"]).await;
        assert_eq!(ask(&models, &question()).await.unwrap().text, ANSWER);
        let request = &server.requests()[1];
        assert!(!has_schema(request) && request.to_string().contains(SCHEMA_IN_WORDS), "{request}");
    }
}

#[tokio::test]
async fn a_server_with_no_formats_still_gives_bare_json() {
    let (server, models) = StandIn::of("compatible", &["bad_schema", "bad_schema", "wrapped"]).await;
    assert_eq!(ask(&models, &question()).await.unwrap().text, ANSWER);
    assert_eq!(server.requests()[2]["body"].get("response_format"), None);
}

#[tokio::test]
async fn a_long_conversation_keeps_to_each_providers_rules() {
    let mut request = question();
    request.system.clear();
    for answer in ["{}", " ", "{}", "{}", "{}"] {
        let repair = user("That does not fit.");
        request.messages.extend([Message { role: Role::Assistant, ..user(answer) }, repair]);
    }
    for vendor in HOSTED {
        let (_server, models) = StandIn::of(vendor, &["answer"]).await;
        ask(&models, &request).await.unwrap();
    }
}

#[tokio::test]
async fn only_the_system_prompt_is_written_to_the_prompt_cache() {
    for (vendor, model, system_pointer, marker) in [
        ("anthropic", "anthropic", "/system/0", "cache_control"),
        ("openrouter", "openrouter/anthropic/claude", "/messages/0/content/0", "cache_control"),
        ("openai", "openai/gpt-5.6-luna", "/input/0/content/0", "prompt_cache_breakpoint"),
        ("openai", "openai/gpt-6-sol", "/input/0/content/0", "prompt_cache_breakpoint"),
        ("openrouter", "openrouter/openai/gpt-6.1-terra", "/messages/0/content/0", "prompt_cache_breakpoint"),
    ] {
        let server = StandIn::giving([canned(vendor, "answer")]).await;
        ask(&server.models(named(model), &KEYS), &question()).await.unwrap();
        let body = &server.requests()[0]["body"];
        let system_block = body.pointer(system_pointer).unwrap();
        assert!(system_block["text"] == question().system && system_block[marker].is_object(), "{body}");
        assert_eq!(body.to_string().matches(marker).count(), 1, "{body}");
        assert_eq!(body["prompt_cache_options"]["mode"] == "explicit", model.contains("gpt"), "{body}");
    }
}

#[tokio::test]
async fn models_before_gpt_5_6_get_no_cache_options() {
    for (vendor, model) in [("openai", "openai/gpt-5.5"), ("openrouter", "openrouter/openai/gpt-oss-120b")] {
        let server = StandIn::giving([canned(vendor, "answer")]).await;
        ask(&server.models(named(model), &KEYS), &question()).await.unwrap();
        let body = server.requests()[0]["body"].to_string();
        assert!(body.contains(&question().system) && !body.contains("cache"), "{body}");
    }
}

#[tokio::test]
async fn the_catalogs_output_limit_is_sent() {
    for vendor in ["anthropic", "openai", "gemini", "openrouter"] {
        let catalog = catalog_file(json!({ "models": { format!("{vendor}/x"): { "max_output": 4321 } } }));
        let server = StandIn::giving([canned(vendor, "answer")]).await;
        let settings = ModelSettings { catalog: Some(catalog.path().into()), ..named(&format!("{vendor}/x")) };
        ask(&server.models(settings, &KEYS), &question()).await.unwrap();
        assert!(server.requests()[0]["body"].to_string().contains(":4321"), "{vendor}");
    }
}

#[tokio::test]
async fn a_200_with_no_answer_is_an_error_whose_tokens_count() {
    for (vendors, reply, phrase) in [
        (&HOSTED[..], "refusal", "refused to answer"),
        (&HOSTED[1..], "filtered", "refused to answer"),
        (&HOSTED, "cut_off", "was cut off"),
        (&["gemini"], "continuation", "was cut off"),
        (&HOSTED, "error_in_200", "failed while answering"),
        (&["anthropic"], "out_of_context", "ran out of context"),
        (&["compatible"], "empty", "gave an empty answer"),
    ] {
        for vendor in vendors {
            let (server, models) = StandIn::of(vendor, &[reply]).await;
            assert_fails(ask(&models, &question()).await, ErrorKind::Model, &[phrase, "help: "]);
            assert_eq!((models.spent().tokens(), server.requests().len()), (1050, 1), "{vendor} {reply}");
        }
    }
}

#[tokio::test]
async fn a_200_that_holds_only_an_error_is_an_error() {
    let server =
        StandIn::giving([json!({ "body": { "error": { "code": 502, "message": "The host is down." } } })]).await;
    let outcome = ask(&server.models(named("openrouter"), &KEYS), &question()).await;
    assert_fails(outcome, ErrorKind::Model, &["failed while answering", "The host is down."]);
}

#[tokio::test]
async fn a_rate_limit_is_waited_out() {
    for vendor in HOSTED {
        let (_server, models) = StandIn::of(vendor, &["rate_limit", "answer"]).await;
        assert!(ask(&models, &question()).await.unwrap().usage.inference_time_ms >= 600);
    }
}

#[tokio::test]
async fn a_failing_server_gets_its_providers_number_of_tries() {
    for (vendor, tries) in HOSTED.into_iter().zip([3, 3, 5, 3, 3]) {
        let (server, models) = StandIn::of(vendor, &["server_error"; 6]).await;
        let phrases = ["failed (HTTP 5", "Overloaded.", &format!("tried {tries} times")];
        assert_fails(ask(&models, &question()).await, ErrorKind::Model, &phrases);
        assert_eq!(server.requests().len(), tries);
    }
}

#[tokio::test]
async fn what_a_retry_cannot_mend_is_not_retried() {
    for (vendors, reply, phrase) in [
        (&HOSTED[..], "too_long", "no room"),
        (&["anthropic", "openai", "openrouter"], "no_credit", "out of credit"),
        (&["openai"], "credit_exhausted", "out of credit"),
        (&["anthropic", "openai"], "spend_limit", "a spend limit is reached"),
        (&["anthropic", "openai"], "usage_limit", "a spend limit is reached"),
    ] {
        for vendor in vendors {
            let (server, models) = StandIn::of(vendor, &[reply]).await;
            assert_fails(ask(&models, &question()).await, ErrorKind::Model, &[phrase]);
            assert_eq!(server.requests().len(), 1);
        }
    }
}

#[tokio::test]
async fn a_bad_key_is_named_and_never_shown() {
    for (vendor, variable) in HOSTED.into_iter().zip(KEYS) {
        let (_server, models) = StandIn::of(vendor, &["bad_key"]).await;
        let error =
            assert_fails(ask(&models, &question()).await, ErrorKind::Model, &["denied access", variable, "***"]);
        assert!(!format!("{error:?} {models:?}").contains("marker"), "{error:?}");
    }
}
