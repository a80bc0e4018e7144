//! What can happen in a run.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::detail::{Case, CrawlEvent, Exchange, Failure, Recording, Sight};
use crate::base::text::json_size;
use crate::base::{Location, Usage};
use crate::secrets::SecretRegistry;

/// One thing that happened. It serialises as an object whose `type` is the variant's name in snake case.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Event {
    /// The script printed a line.
    Print(String),
    /// The script gave a result row. This is data that it asked for, so it is not masked.
    Emit(Value),
    /// A message for people.
    Log {
        /// How much it matters.
        level: Level,
        /// The text.
        message: String,
    },
    /// A navigation, an action, an assertion or a verb ended.
    Step(Box<Step>),
    /// A model answered.
    ModelCall {
        /// The verb that asked.
        operation: Operation,
        /// What the call consumed.
        usage: Usage,
    },
    /// A step began. This and those below come only to a [`Sink`](super::Sink) that asks for more detail.
    Start(Box<Step>),
    /// What a model was asked, and what it said.
    Exchange(Box<Exchange>),
    /// A script or a test failed. What its page showed follows, if that can be had.
    Failure(Box<Failure>),
    /// What a page showed.
    Sight(Box<Sight>),
    /// A crawl made progress.
    Crawl(CrawlEvent),
    /// A part of a recording.
    Recording(Box<Recording>),
}

impl Serialize for Event {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Print(text) => json!({ "type": "print", "text": text }),
            Self::Emit(record) => json!({ "type": "emit", "record": record }),
            Self::Log { level, message } => json!({ "type": "log", "level": level, "message": message }),
            Self::Step(step) => json!({ "type": "step", "step": step }),
            Self::ModelCall { operation, usage } => {
                json!({ "type": "model_call", "operation": operation, "usage": usage })
            }
            Self::Start(step) => json!({ "type": "start", "step": step }),
            Self::Exchange(exchange) => json!({ "type": "exchange", "exchange": exchange }),
            Self::Failure(failure) => json!({ "type": "failure", "failure": failure }),
            Self::Sight(sight) => json!({ "type": "sight", "sight": sight }),
            Self::Crawl(progress) => json!({ "type": "crawl", "crawl": progress }),
            Self::Recording(recording) => json!({ "type": "recording", "recording": recording }),
        }
        .serialize(serializer)
    }
}

impl Event {
    /// The least that a taker must have asked for to get it.
    pub fn detail(&self) -> super::Detail {
        match self {
            Self::Start(_) | Self::Exchange(_) | Self::Failure(_) | Self::Sight(_) | Self::Crawl(_) => {
                super::Detail::Full
            }
            Self::Recording(_) => super::Detail::Recorded,
            _ => super::Detail::Plain,
        }
    }

    /// About how many bytes of a script's making it takes.
    pub(crate) fn size(&self) -> usize {
        size_of::<Self>()
            + match self {
                Self::Print(text) | Self::Log { message: text, .. } => text.len(),
                Self::Emit(record) => json_size(record),
                Self::Step(step) => step.size(),
                _ => 0,
            }
    }

    pub(super) fn mask(&mut self, secrets: &SecretRegistry) {
        match self {
            Self::Print(text) | Self::Log { message: text, .. } => secrets.mask_in_place(text),
            Self::Exchange(exchange) => exchange.mask(secrets),
            Self::Failure(failure) => failure.error = secrets.mask_error(failure.error.clone()),
            Self::Sight(sight) => sight.mask(secrets),
            Self::Recording(recording) => recording.mask(secrets),
            Self::Step(step) | Self::Start(step) => {
                step.meta
                    .iter_mut()
                    .flat_map(|it| it.sources.iter_mut().flatten())
                    .for_each(|it| secrets.mask_json(it.1));
                step.parameters.iter_mut().chain([&mut step.result]).for_each(|value| secrets.mask_json(value));
                for text in step.error.iter_mut().chain(&mut step.subject) {
                    secrets.mask_in_place(text);
                }
            }
            Self::Emit(_) | Self::ModelCall { .. } | Self::Crawl(_) => {}
        }
    }
}

/// How much a message matters.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs)]
pub enum Level {
    Debug,
    Info,
    Warn,
    Error,
}

impl std::fmt::Display for Level {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

/// The calls that are counted apart in [`Metrics`](super::Metrics).
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs)]
pub enum Operation {
    Act,
    Extract,
    Observe,
    Verify,
    Agent,
}

/// One entry of a run's history.
#[derive(Debug, Clone, Serialize)]
pub struct Step {
    /// No two steps of one process have the same.
    pub id: u64,
    /// The step that it is a part of, such as an `agent`.
    pub parent: Option<u64>,
    /// The test or the row that it belongs to.
    pub case: Option<Arc<Case>>,
    /// The script's line, where a taker of events has asked for [more detail](super::Detail).
    pub location: Option<Location>,
    /// Whether it comes from a route that an agent found earlier.
    pub replayed: bool,
    /// The call's name, such as `click`.
    pub method: &'static str,
    /// What it was called on or expects something of: a locator, as a script would write it.
    pub subject: Option<String>,
    /// Its arguments.
    pub parameters: Vec<Value>,
    /// What it gave.
    pub result: Value,
    /// Why it failed, if it did.
    pub error: Option<String>,
    /// When it started.
    #[serde(serialize_with = "as_text")]
    pub timestamp: jiff::Timestamp,
    /// When it ended.
    #[serde(serialize_with = "as_text")]
    pub end_time: jiff::Timestamp,
    /// What its model calls consumed.
    pub token_usage: Option<Usage>,
    /// How a verb found its answer.
    pub meta: Option<Meta>,
}

impl Step {
    pub(super) fn size(&self) -> usize {
        let texts = self.subject.iter().chain(&self.error).map(String::len);
        self.parameters.iter().chain([&self.result]).map(json_size).chain(texts).sum()
    }
}

fn as_text<S: serde::Serializer>(time: &jiff::Timestamp, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&format_args!("{time:.3}"))
}

/// How a verb found its answer.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Meta {
    /// The step that was sure.
    pub source: Source,
    /// What its model calls consumed.
    pub usage: Usage,
    /// What the cache had.
    pub cache: CacheReport,
    /// For `extract`: where each value stood, by its path in the data.
    pub sources: Option<serde_json::Map<String, Value>>,
    /// For `verify`: the lines of the outline that settle the claim by themselves, if there are any.
    pub evidence: Option<String>,
}

/// Where a verb's answer came from.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Source {
    /// An earlier answer, checked against the page.
    Cache,
    /// The page alone.
    #[default]
    Local,
    /// A model.
    Model,
}

/// What the cache had for a verb.
#[derive(Debug, Clone, Default, Serialize)]
pub struct CacheReport {
    /// Whether it served the answer.
    pub status: CacheStatus,
    /// Why it did not.
    pub miss_reason: Option<&'static str>,
    /// Whether the page had changed, and the entry was brought up to date.
    pub healed: bool,
    /// How many equal answers an entry needs before it is served.
    pub threshold: u32,
    /// How many it has.
    pub count: u32,
    /// What the answer cost when a model gave it.
    pub tokens_saved: u64,
}

/// Whether the cache served an answer.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "UPPERCASE")]
#[allow(missing_docs)]
pub enum CacheStatus {
    Hit,
    Miss,
    #[default]
    Disabled,
}
