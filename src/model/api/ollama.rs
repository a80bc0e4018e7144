//! Ollama's native API. Its compatible one cannot set the context size, and cuts long prompts silently.

use std::time::Duration;

use serde_json::{Value, json};

use super::{Answer, Api, BEARER, Call, Ending, Format, chat, count, items, without_nulls};
use crate::base::{Error, ErrorKind, Result, Usage};
use crate::model::endpoint::{Endpoint, Failure};
use crate::model::remote::{Billing, Profile};
use crate::model::retry::Policy;
use crate::model::schema::Dialect;

/// Enough for most pages, in memory that a laptop has. Ollama's own default is 4,096 there.
const USUAL_CONTEXT: usize = 16_384;
const PROBE_TIME_LIMIT: Duration = Duration::from_millis(1500);
const SHOW_TIME_LIMIT: Duration = Duration::from_secs(30);

pub const API: Api = Api {
    title: "Ollama",
    key_header: BEARER,
    headers: &[],
    root: |path| format!("{}/api", path.trim_end_matches("/v1").trim_end_matches("/api")),
    path: |_| "chat".to_owned(),
    dialect: &Dialect::OLLAMA,
    shows_schema: false,
    has_json_mode: true,
    // Its 500 is a model that cannot be loaded or run, which a retry does not mend. A full queue is 503.
    retry: Policy { is_passing: |status| matches!(status, 429 | 502 | 503), ..Policy::USUAL },
    write,
    read,
    computer: None,
};

/// The `preferred` model, or else the first installed one that runs on the server itself and can chat.
pub async fn pick(endpoint: &Endpoint, preferred: Option<&str>) -> Result<Profile> {
    let tags = endpoint.send("tags", None, PROBE_TIME_LIMIT, &Policy::NEVER).await?;
    let local =
        items(&tags["models"]).filter(|model| !is_in_the_cloud(model)).filter_map(|model| model["name"].as_str());
    for id in preferred.into_iter().chain(local) {
        match describe(endpoint, id).await {
            Ok(profile) => return Ok(profile),
            Err(error) => tracing::debug!("passing over a model: {}", error.summary()),
        }
    }
    Err(Error::new(ErrorKind::Model, format!("{endpoint} has no local model that can chat"))
        .with_hint("install one with `ollama pull NAME`"))
}

/// Asks the server about a model, which must be installed and able to chat.
pub async fn describe(endpoint: &Endpoint, id: &str) -> Result<Profile> {
    let shown = match endpoint.send("show", Some(&json!({ "model": id })), SHOW_TIME_LIMIT, &API.retry).await {
        Err(Failure { status: Some(404), error }) => return Err(error.with_hint(format!("run `ollama pull {id}`"))),
        shown => shown?,
    };
    // Older servers list no capabilities.
    let can_chat =
        shown["capabilities"].as_array().map_or(!id.contains("embed"), |all| all.contains(&json!("completion")));
    if !can_chat {
        return Err(Error::new(ErrorKind::Model, format!("ollama/{id} cannot chat")).with_hint("use a chat model"));
    }
    let info = &shown["model_info"];
    let architecture = info["general.architecture"].as_str().unwrap_or_default();
    let trained = &info[format!("{architecture}.context_length")];
    Ok(Profile {
        name: format!("ollama/{id}"),
        id: id.to_owned(),
        usual_context: context_in_modelfile(&shown).unwrap_or(USUAL_CONTEXT),
        largest_context: trained.as_u64().and_then(|tokens| tokens.try_into().ok()),
        billing: if is_in_the_cloud(&shown) { Billing::ByCatalog } else { Billing::Free },
        // With `think: false` and a `format`, gpt-oss returns empty content. GGUF files use both spellings.
        thinking_level: matches!(architecture, "gptoss" | "gpt-oss").then_some("low"),
    })
}

fn is_in_the_cloud(model: &Value) -> bool {
    model["remote_host"].as_str().is_some_and(|host| !host.is_empty())
}

fn context_in_modelfile(shown: &Value) -> Option<usize> {
    shown["parameters"].as_str()?.lines().find_map(|line| line.strip_prefix("num_ctx")?.trim().parse().ok())
}

fn write(call: &Call) -> Value {
    let format = match call.format {
        Format::Schema(schema) => schema.clone(),
        Format::Json => json!("json"),
        Format::Text => Value::Null,
    };
    let turns = call.turns().map(|(role, turn)| {
        let images =
            Some(super::images(turn).map(|image| image.data()).collect::<Vec<_>>()).filter(|it| !it.is_empty());
        without_nulls(json!({ "role": role, "content": super::joined(turn), "images": images }))
    });
    without_nulls(json!({
        "model": call.model,
        "messages": chat::after_system(call, turns.collect()),
        "format": format,
        "stream": false,
        "think": call.thinking_level.map_or(json!(false), Value::from),
        // Without these two, a prompt that does not fit loses its start and only the server's log says so.
        "truncate": false,
        "shift": false,
        // The context is the same for every call, because a change reloads the model.
        "options": { "num_ctx": call.context, "num_predict": call.max_output, "temperature": 0 },
    }))
}

fn read(reply: &Value) -> Answer {
    Answer {
        text: reply["message"]["content"].as_str().unwrap_or_default().to_owned(),
        usage: Usage {
            input_tokens: count(&reply["prompt_eval_count"]),
            output_tokens: count(&reply["eval_count"]),
            cached_input_tokens: count(&reply["prompt_eval_cached_count"]),
            ..Usage::default()
        },
        cache_write_tokens: 0,
        ending: match reply["done_reason"].as_str() {
            Some("length") => Ending::CutOff,
            _ if reply["done"] == false => Ending::Failed("the server gave up part of the way through".to_owned()),
            _ => Ending::Complete,
        },
    }
}
