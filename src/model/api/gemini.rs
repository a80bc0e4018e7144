//! Gemini's `generateContent` API.

use std::time::Duration;

use serde_json::{Value, json};

use super::{Answer, Api, Call, Ending, Format, count, images, items, without_nulls};
use crate::base::Usage;
use crate::model::Role;
use crate::model::retry::Policy;
use crate::model::schema::Dialect;

const REFUSALS: [&str; 6] = ["SAFETY", "RECITATION", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII", "MODEL_ARMOR"];

pub const API: Api = Api {
    title: "Gemini",
    key_header: ("x-goog-api-key", ""),
    headers: &[],
    // Aliases such as `gemini-flash-latest` are not in `v1`.
    root: |path| format!("{}/v1beta", path.trim_end_matches("/v1beta")),
    path: |model| format!("models/{}:generateContent", model.trim_start_matches("models/")),
    dialect: &Dialect::GEMINI,
    shows_schema: true,
    has_json_mode: true,
    retry: Policy {
        retries: 4,
        first_wait: Duration::from_secs(1),
        is_passing: |status| matches!(status, 408 | 429 | 500 | 502..=504 | 529),
    },
    write,
    read,
    computer: None,
};

fn write(call: &Call) -> Value {
    let contents = call.turns().map(|(role, turn)| {
        let pictures =
            images(turn).map(|it| json!({ "inlineData": { "mime_type": it.media_type(), "data": it.data() } }));
        let parts: Vec<_> = turn.iter().map(|message| json!({ "text": message.content })).chain(pictures).collect();
        json!({ "role": if role == Role::User { "user" } else { "model" }, "parts": parts })
    });
    let (media_type, schema) = match call.format {
        Format::Schema(schema) => ("application/json", Some(schema)),
        Format::Json => ("application/json", None),
        Format::Text => ("text/plain", None),
    };
    without_nulls(json!({
        "systemInstruction": call.system.map(|system| json!({ "parts": [{ "text": system }] })),
        "contents": contents.collect::<Vec<_>>(),
        "generationConfig": without_nulls(json!({
            "responseMimeType": media_type,
            "responseJsonSchema": schema,
            "maxOutputTokens": call.is_max_output_chosen.then_some(call.max_output),
        })),
    }))
}

fn read(reply: &Value) -> Answer {
    let (candidate, usage) = (&reply["candidates"][0], &reply["usageMetadata"]);
    let spoken = items(&candidate["content"]["parts"]).filter(|part| part["thought"] != true);
    let reasoning_tokens = count(&usage["thoughtsTokenCount"]);
    Answer {
        text: spoken.filter_map(|part| part["text"].as_str()).collect(),
        usage: Usage {
            input_tokens: count(&usage["promptTokenCount"]),
            // Thoughts are counted apart from the answer, and charged like it.
            output_tokens: count(&usage["candidatesTokenCount"]).saturating_add(reasoning_tokens),
            reasoning_tokens,
            cached_input_tokens: count(&usage["cachedContentTokenCount"]),
            ..Usage::default()
        },
        cache_write_tokens: 0,
        ending: match (reply["promptFeedback"]["blockReason"].as_str(), candidate["finishReason"].as_str()) {
            (Some(reason), _) => Ending::Refused(format!("the prompt was blocked: {reason}")),
            (_, None | Some("STOP")) => Ending::Complete,
            (_, Some("MAX_TOKENS" | "CONTINUATION")) => Ending::CutOff,
            (_, Some(reason)) if REFUSALS.contains(&reason) => Ending::Refused(format!("it stopped with {reason}")),
            (_, Some(reason)) => Ending::Failed(format!("it stopped with {reason}")),
        },
    }
}
