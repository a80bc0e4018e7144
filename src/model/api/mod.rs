//! The adapters: each writes one API's requests and reads its replies, and does nothing else.
//!
//! Replies are read by indexing, which gives null for whatever is absent, so no shape can fail to decode.

pub mod anthropic;
pub mod chat;
pub mod computer;
pub mod gemini;
pub mod ollama;
pub mod openai;
pub mod openrouter;

use serde_json::Value;

use super::retry::Policy;
use super::schema::Dialect;
use super::{Image, Message, Role};
use crate::base::Usage;

const BEARER: (&str, &str) = ("authorization", "Bearer ");

/// One wire protocol.
pub struct Api {
    /// What errors call its server.
    pub title: &'static str,
    /// The header that holds the key, and what comes before the key in it.
    pub key_header: (&'static str, &'static str),
    pub headers: &'static [(&'static str, &'static str)],
    /// The path that requests go under, given the path of the address that the user wrote.
    pub root: fn(&str) -> String,
    /// The path under the root where a model of this id answers.
    pub path: fn(&str) -> String,
    pub dialect: &'static Dialect,
    /// Whether the model gets to read the schema. Local servers only constrain its output.
    pub shows_schema: bool,
    pub has_json_mode: bool,
    pub retry: Policy,
    pub write: fn(&Call) -> Value,
    pub read: fn(&Value) -> Answer,
    pub computer: Option<&'static computer::Computer>,
}

/// A request, ready for an adapter.
pub struct Call<'a> {
    pub model: &'a str,
    pub system: Option<&'a str>,
    pub messages: Vec<&'a Message>,
    pub format: Format<'a>,
    pub context: usize,
    pub max_output: usize,
    /// Whether `max_output` is the user's. Ours could be above a model's own limit, so it is sent only where needed.
    pub is_max_output_chosen: bool,
    pub thinking_level: Option<&'static str>,
    /// Whether the model answers with coordinates in the image.
    pub is_screen: bool,
}

/// What the server is asked to hold the answer to.
#[derive(Clone, Copy)]
pub enum Format<'a> {
    Schema(&'a Value),
    Json,
    Text,
}

/// A reply, as an adapter read it.
pub struct Answer {
    pub text: String,
    pub usage: Usage,
    /// The part of the input that was written to the provider's cache, which can cost more.
    pub cache_write_tokens: u64,
    pub ending: Ending,
}

/// Why the model stopped.
pub enum Ending {
    Complete,
    CutOff,
    OutOfContext,
    Refused(String),
    Failed(String),
}

impl Call<'_> {
    /// The messages, grouped so that the roles alternate, as many chat templates insist.
    fn turns(&self) -> impl Iterator<Item = (Role, &[&Message])> {
        self.messages.chunk_by(|a, b| a.role == b.role).map(|turn| (turn[0].role, turn))
    }
}

/// The message of an error in any of the shapes that servers use.
pub fn error_message(body: &Value) -> Option<&str> {
    body["error"]["message"].as_str().or(body["error"].as_str()).filter(|message| !message.is_empty())
}

fn joined(turn: &[&Message]) -> String {
    turn.iter().map(|message| message.content.as_str()).collect::<Vec<_>>().join("\n\n")
}

fn images<'a>(turn: &'a [&Message]) -> impl Iterator<Item = &'a Image> {
    turn.iter().filter_map(|message| message.image.as_ref())
}

/// `object` without its null fields, so that `json!` can take options.
fn without_nulls(mut object: Value) -> Value {
    if let Value::Object(fields) = &mut object {
        fields.retain(|_, field| !field.is_null());
    }
    object
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn count(number: &Value) -> u64 {
    number.as_u64().unwrap_or(0)
}
