//! Anthropic's Messages API.

use serde_json::{Value, json};

use super::{Answer, Api, Call, Ending, Format, count, images, items, without_nulls};
use crate::base::Usage;
use crate::model::Image;
use crate::model::retry::Policy;
use crate::model::schema::Dialect;

pub const API: Api = Api {
    title: "Anthropic",
    // Gateways know this older pair better than the newest one.
    key_header: ("x-api-key", ""),
    headers: &[("anthropic-version", "2023-06-01")],
    root: |path| format!("{}/v1", path.trim_end_matches("/v1")),
    path: |_| "messages".to_owned(),
    dialect: &Dialect::ANTHROPIC,
    shows_schema: true,
    has_json_mode: false,
    retry: Policy::USUAL,
    write,
    read,
    computer: Some(&super::computer::ANTHROPIC),
};

/// Sampling fields and forced tools are left out: current models reject both.
fn write(call: &Call) -> Value {
    let output_config = match call.format {
        Format::Schema(schema) => Some(json!({ "format": { "type": "json_schema", "schema": schema } })),
        Format::Json | Format::Text => None,
    };
    let messages = call.turns().map(|(role, turn)| {
        let text_blocks = turn.iter().map(|message| json!({ "type": "text", "text": message.content }));
        json!({ "role": role, "content": text_blocks.chain(images(turn).map(image_block)).collect::<Value>() })
    });
    without_nulls(json!({
        "model": call.model,
        "max_tokens": call.max_output,
        "system": call.system.map(|system| [build_cached_block(system)]),
        "messages": messages.collect::<Value>(),
        "output_config": output_config,
    }))
}

pub(super) fn image_block(image: &Image) -> Value {
    json!({ "type": "image", "source": { "type": "base64", "media_type": image.media_type(), "data": image.data() } })
}

/// A text block that ends the cached prefix. Claude caches nothing without one.
pub(super) fn build_cached_block(text: &str) -> Value {
    json!({ "type": "text", "text": text, "cache_control": { "type": "ephemeral" } })
}

fn read(reply: &Value) -> Answer {
    let usage = &reply["usage"];
    let cached_input_tokens = count(&usage["cache_read_input_tokens"]);
    let cache_write_tokens = count(&usage["cache_creation_input_tokens"]);
    Answer {
        text: items(&reply["content"]).filter_map(|block| block["text"].as_str()).collect(),
        usage: Usage {
            input_tokens: count(&usage["input_tokens"])
                .saturating_add(cached_input_tokens)
                .saturating_add(cache_write_tokens),
            output_tokens: count(&usage["output_tokens"]),
            reasoning_tokens: count(&usage["output_tokens_details"]["thinking_tokens"]),
            cached_input_tokens,
            ..Usage::default()
        },
        cache_write_tokens,
        ending: match reply["stop_reason"].as_str() {
            // An answer that broke the schema goes to the caller, which checks it and asks for a repair.
            None | Some("end_turn" | "tool_use" | "stop_sequence" | "schema_enforcement_failed") => Ending::Complete,
            Some("max_tokens") => Ending::CutOff,
            Some("model_context_window_exceeded") => Ending::OutOfContext,
            Some("refusal") => {
                Ending::Refused(reply["stop_details"]["explanation"].as_str().unwrap_or("it gave no reason").to_owned())
            }
            Some(other) => Ending::Failed(format!("it stopped with {other}")),
        },
    }
}
