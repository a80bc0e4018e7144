//! Chat Completions, as llama.cpp, vLLM, LM Studio and most gateways speak it.

use std::time::Duration;

use serde_json::{Value, json};

use super::{Answer, Api, BEARER, Call, Ending, Format};
use super::{count, error_message, images, items, joined, without_nulls};
use crate::base::{Result, Usage};
use crate::model::endpoint::{Endpoint, Failure};
use crate::model::retry::Policy;
use crate::model::schema::Dialect;
use crate::model::{Image, Message};

pub(super) const FILTERED: &str = "a content filter stopped it";
const LIST_TIME_LIMIT: Duration = Duration::from_secs(10);

/// What the hosted APIs of this family start from.
pub(super) const HOSTED: Api = Api { shows_schema: true, ..API };

pub const API: Api = Api {
    title: "the model server",
    key_header: BEARER,
    headers: &[],
    root: |path| if path.is_empty() { "/v1" } else { path.trim_end_matches("/chat/completions") }.to_owned(),
    path: |_| "chat/completions".to_owned(),
    dialect: &Dialect::OPENAI,
    shows_schema: false,
    has_json_mode: true,
    retry: Policy::USUAL,
    write,
    read,
    computer: None,
};

/// The ids of the server's models, less those for embeddings. There are none if it keeps no list.
pub async fn list_models(endpoint: &Endpoint) -> Result<Vec<String>> {
    let list = match endpoint.send("models", None, LIST_TIME_LIMIT, &Policy::USUAL).await {
        Err(Failure { status: Some(404 | 405), .. }) => Value::Null,
        list => list?,
    };
    let ids = items(&list["data"]).filter_map(|model| model["id"].as_str());
    Ok(ids.filter(|id| !id.contains("embed")).map(str::to_owned).collect())
}

fn turns(call: &Call) -> Vec<Value> {
    let content = |turn: &[&Message]| match images(turn).next() {
        None => joined(turn).into(),
        Some(_) => [json!({ "type": "text", "text": joined(turn) })]
            .into_iter()
            .chain(images(turn).map(image_part))
            .collect::<Value>(),
    };
    call.turns().map(|(role, turn)| json!({ "role": role, "content": content(turn) })).collect()
}

fn image_part(image: &Image) -> Value {
    json!({ "type": "image_url", "image_url": { "url": image.url() } })
}

pub(super) fn after_system(call: &Call, turns: Vec<Value>) -> Vec<Value> {
    call.system.map(|system| json!({ "role": "system", "content": system })).into_iter().chain(turns).collect()
}

pub(super) fn write(call: &Call) -> Value {
    let format = match call.format {
        Format::Schema(schema) => {
            json!({ "type": "json_schema", "json_schema": { "name": "answer", "strict": true, "schema": schema } })
        }
        Format::Json => json!({ "type": "json_object" }),
        Format::Text => Value::Null,
    };
    without_nulls(json!({
        "model": call.model,
        "messages": after_system(call, turns(call)),
        "response_format": format,
        // More servers know this than its successor, `max_completion_tokens`.
        "max_tokens": call.is_max_output_chosen.then_some(call.max_output),
    }))
}

pub(super) fn read(reply: &Value) -> Answer {
    let (choice, usage) = (&reply["choices"][0], &reply["usage"]);
    let refusal = choice["message"]["refusal"].as_str().filter(|why| !why.is_empty());
    Answer {
        text: match &choice["message"]["content"] {
            Value::String(text) => text.clone(),
            parts => items(parts).filter_map(|part| part["text"].as_str()).collect(),
        },
        usage: Usage {
            input_tokens: count(&usage["prompt_tokens"]),
            output_tokens: count(&usage["completion_tokens"]),
            reasoning_tokens: count(&usage["completion_tokens_details"]["reasoning_tokens"]),
            cached_input_tokens: count(&usage["prompt_tokens_details"]["cached_tokens"]),
            ..Usage::default()
        },
        cache_write_tokens: count(&usage["prompt_tokens_details"]["cache_write_tokens"]),
        ending: match (refusal, choice["finish_reason"].as_str()) {
            (Some(why), _) => Ending::Refused(why.to_owned()),
            (_, Some("length")) => Ending::CutOff,
            (_, Some("content_filter")) => Ending::Refused(FILTERED.to_owned()),
            (_, Some("error")) => Ending::Failed(error_message(choice).unwrap_or("it gave no reason").to_owned()),
            // Servers have many words for a normal end.
            _ => Ending::Complete,
        },
    }
}
