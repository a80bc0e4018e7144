//! OpenAI's Responses API.

use serde_json::{Value, json};

use super::{Answer, Api, Call, Ending, Format, chat, count, items, without_nulls};
use crate::base::Usage;
use crate::model::Message;

pub const API: Api = Api {
    title: "OpenAI",
    path: |_| "responses".to_owned(),
    write,
    read,
    computer: Some(&super::computer::OPENAI),
    ..chat::HOSTED
};

/// Temperature and effort are left out: which values are valid differs by model.
fn write(call: &Call) -> Value {
    let format = match call.format {
        Format::Schema(schema) => json!({ "type": "json_schema", "name": "answer", "strict": true, "schema": schema }),
        Format::Json => json!({ "type": "json_object" }),
        Format::Text => json!({ "type": "text" }),
    };
    // `high` may resize a screenshot, which shifts its coordinates. Not every earlier model accepts `original`.
    let detail = if !call.is_screen {
        "high"
    } else if parse_gpt_version(call.model) >= Some((5, 5)) {
        "original"
    } else {
        "auto"
    };
    let content = |message: &Message| match &message.image {
        None => json!(message.content),
        Some(image) => json!([
            { "type": "input_text", "text": message.content },
            { "type": "input_image", "image_url": image.url(), "detail": detail },
        ]),
    };
    let mut input: Vec<_> = call.messages.iter().map(|m| json!({ "role": m.role, "content": content(m) })).collect();
    let mut instructions = call.system;
    let has_breakpoints = supports_cache_breakpoints(call.model);
    // `instructions` is a plain string, which cannot carry a breakpoint.
    if has_breakpoints && let Some(system) = instructions.take() {
        input.insert(0, json!({ "role": "developer", "content": [build_cached_block("input_text", system)] }));
    }
    without_nulls(json!({
        "model": call.model,
        // The default is to keep every prompt, and so every page, for 30 days.
        "store": false,
        "instructions": instructions,
        "input": input,
        // The default mode writes the whole prompt to the cache, at 1.25 times the input price.
        "prompt_cache_options": has_breakpoints.then(|| json!({ "mode": "explicit" })),
        "text": { "format": format },
        "max_output_tokens": call.is_max_output_chosen.then_some(call.max_output),
    }))
}

/// Parses the major and minor version of a model id such as `gpt-5.6-luna` or `gpt-6-sol`.
fn parse_gpt_version(model: &str) -> Option<(u32, u32)> {
    let version = model.strip_prefix("gpt-")?.split(['-', ':']).next()?;
    let (major, minor) = version.split_once('.').unwrap_or((version, "0"));
    Some((major.parse().ok()?, minor.parse().ok()?))
}

/// Earlier models cache at no charge, and do not accept `prompt_cache_options`.
pub(super) fn supports_cache_breakpoints(model: &str) -> bool {
    parse_gpt_version(model) >= Some((5, 6))
}

/// A content block of `block_type` that ends the cached prefix.
pub(super) fn build_cached_block(block_type: &str, text: &str) -> Value {
    json!({ "type": block_type, "text": text, "prompt_cache_breakpoint": { "mode": "explicit" } })
}

fn read(reply: &Value) -> Answer {
    let parts = || {
        // Commentary is what a model says on its way to the answer.
        let messages =
            items(&reply["output"]).filter(|item| item["type"] == "message" && item["phase"] != "commentary");
        messages.flat_map(|message| items(&message["content"]))
    };
    let usage = &reply["usage"];
    let refusal = parts().find_map(|part| part["refusal"].as_str());
    Answer {
        text: parts().filter_map(|part| part["text"].as_str()).collect(),
        usage: Usage {
            input_tokens: count(&usage["input_tokens"]),
            output_tokens: count(&usage["output_tokens"]),
            reasoning_tokens: count(&usage["output_tokens_details"]["reasoning_tokens"]),
            cached_input_tokens: count(&usage["input_tokens_details"]["cached_tokens"]),
            ..Usage::default()
        },
        cache_write_tokens: count(&usage["input_tokens_details"]["cache_write_tokens"]),
        ending: match (refusal, reply["status"].as_str(), reply["incomplete_details"]["reason"].as_str()) {
            (Some(why), ..) => Ending::Refused(why.to_owned()),
            (_, None | Some("completed"), _) => Ending::Complete,
            (.., Some("max_output_tokens")) => Ending::CutOff,
            (.., Some("content_filter")) => Ending::Refused(chat::FILTERED.to_owned()),
            (_, Some(status), reason) => Ending::Failed(format!("it stopped with {}", reason.unwrap_or(status))),
        },
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::base::seeded())]
        #[test]
        fn a_gpt_version_is_parsed_with_any_suffix(major: u32, minor: u32, suffix in "([-:][a-z0-9.-]{1,12})?") {
            prop_assert_eq!(parse_gpt_version(&format!("gpt-{major}.{minor}{suffix}")), Some((major, minor)));
            prop_assert_eq!(parse_gpt_version(&format!("gpt-{major}{suffix}")), Some((major, 0)));
            prop_assert_eq!(parse_gpt_version(&format!("gpt-oss{suffix}")), None);
        }
    }
}
