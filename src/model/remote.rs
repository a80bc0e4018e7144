//! A model behind an HTTP API: everything that the adapters have in common.

use std::num::NonZeroUsize;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use futures_util::future::BoxFuture;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::api::{Answer, Call, Ending, Format, error_message};
use super::budget::Budget;
use super::catalog::Entry;
use super::endpoint::{Endpoint, Failure};
use super::{Description, Message, Model, Reply, Request, Role, schema};
use crate::base::{Error, ErrorKind, Result, Usage};

pub const CONTEXT_HINT: &str = "narrow the call with `scope`, or set the model's `context` in a --model-catalog file";

/// Room for a long extract and the reasoning before it.
const USUAL_MAX_OUTPUT: usize = 32_000;

/// The default timeout of OpenAI's and Anthropic's SDKs.
const MIN_DEFAULT_TIMEOUT: Duration = Duration::from_mins(10);
/// The generation speed that Anthropic's SDK assumes for a reply that is not streamed.
const OUTPUT_TOKENS_PER_HOUR: u64 = 128_000;

/// What is known of a model before the catalog has its say.
pub struct Profile {
    /// The name that users and the catalog know it by.
    pub name: String,
    /// The name that its server knows it by.
    pub id: String,
    pub usual_context: usize,
    /// What the server would silently cut a larger context down to.
    pub largest_context: Option<usize>,
    pub billing: Billing,
    /// The lowest thinking level of an Ollama model whose thinking cannot be turned off.
    pub thinking_level: Option<&'static str>,
}

/// Where the cost of a call comes from.
#[derive(Clone, Copy, PartialEq)]
pub enum Billing {
    ByCatalog,
    /// Each reply states it.
    Reported,
    Free,
}

pub struct Remote {
    endpoint: Endpoint,
    profile: Profile,
    entry: Entry,
    context: usize,
    max_output: usize,
    /// Charged here for answers that end in an error, which cannot carry their usage.
    budget: Arc<Budget>,
    /// Whether its provider has refused it the computer-use tool.
    lacks_computer: AtomicBool,
}

impl Remote {
    pub fn new(endpoint: Endpoint, profile: Profile, entry: Entry, budget: Arc<Budget>) -> Self {
        let context = entry.context.map_or(profile.usual_context, NonZeroUsize::get);
        let context = context.min(profile.largest_context.unwrap_or(context));
        let max_output = entry.max_output.map_or(USUAL_MAX_OUTPUT.min(context / 4), NonZeroUsize::get);
        Self { endpoint, profile, entry, context, max_output, budget, lacks_computer: false.into() }
    }

    pub fn describe(&self) -> Description {
        let (name, server) = (self.profile.name.clone(), self.endpoint.to_string());
        Description { name, server, key_variable: self.endpoint.key_source() }
    }

    async fn answer(&self, request: &Request) -> Result<Reply> {
        if self.profile.billing == Billing::ByCatalog && !self.entry.is_priced() {
            self.budget.allow_unpriced(self.name())?;
        }
        let started = Instant::now();
        let (body, Answer { text, mut usage, cache_write_tokens, ending }) = match self.use_computer(request).await? {
            Some(answered) => answered,
            None => {
                let body = self.ask_as_strictly_as_possible(request).await?;
                let answer = (self.endpoint.api.read)(&body);
                (body, answer)
            }
        };
        let free = (self.profile.billing == Billing::Free).then_some(0.0);
        usage.cost = usage.cost.or(self.entry.cost(&usage, cache_write_tokens)).or(free);
        let ending = error_message(&body).map_or(ending, |message| Ending::Failed(message.to_owned()));
        if let Some(error) = self.fault_in(ending, &text) {
            self.budget.charge(Usage { inference_time_ms: started.elapsed().as_millis() as u64, ..usage });
            return Err(error);
        }
        Ok(Reply { text: json_within(&text).to_owned(), usage })
    }

    /// Nothing if the request is not about a screen, or the model has no tool for one.
    async fn use_computer(&self, request: &Request) -> Result<Option<(Value, Answer)>> {
        let (api, screen) = (self.endpoint.api, request.messages.iter().rev().find_map(|it| it.image.as_ref()));
        let is_wanted = request.is_screen && !self.lacks_computer.load(Ordering::Relaxed);
        let Some((computer, screen)) = api.computer.zip(screen).filter(|_| is_wanted) else { return Ok(None) };
        let mut body = self.write(request, Format::Text);
        (computer.offer)(&mut body);
        let mut reply = match self.send(&body).await {
            Err(Failure { status: Some(400), error })
                if ["tool", "computer"].iter().any(|word| error.message().contains(word)) =>
            {
                self.lacks_computer.store(true, Ordering::Relaxed);
                return Ok(None);
            }
            reply => reply?,
        };
        let mut answer = (api.read)(&reply);
        // These models are trained to ask for the screen first, even when they have been given it.
        if (computer.steps)(&reply).is_some_and(|steps| steps.is_empty()) {
            (computer.show)(&mut body, &reply, screen);
            reply = self.send(&body).await?;
            let first = std::mem::replace(&mut answer, (api.read)(&reply));
            answer.usage += first.usage;
            answer.cache_write_tokens += first.cache_write_tokens;
        }
        if let Some(steps) = (computer.steps)(&reply) {
            answer.text = json!({ "note": answer.text, "steps": steps }).to_string();
        }
        Ok(Some((reply, answer)))
    }

    /// Servers have limits on schemas that they do not publish, and some know no format at all.
    async fn ask_as_strictly_as_possible(&self, request: &Request) -> Result<Value> {
        let rewritten = schema::rewrite(&request.schema, self.endpoint.api.dialect);
        let json_mode = self.endpoint.api.has_json_mode.then_some(Format::Json);
        for format in rewritten.as_ref().map(Format::Schema).into_iter().chain(json_mode) {
            match self.ask(request, format).await {
                Err(failure) if blames_the_format(&failure) => {
                    tracing::debug!("loosening the format: {}", failure.error)
                }
                outcome => return Ok(outcome?),
            }
        }
        Ok(self.ask(request, Format::Text).await?)
    }

    async fn ask(&self, request: &Request, format: Format<'_>) -> Result<Value, Failure> {
        self.send(&self.write(request, format)).await
    }

    fn write(&self, request: &Request, format: Format<'_>) -> Value {
        let api = self.endpoint.api;
        // It is not in the system prompt, so that calls with different schemas share a cached prefix.
        let schema_in_words = (!api.shows_schema || !matches!(format, Format::Schema(_))).then(|| {
            let has_tool = request.is_screen && api.computer.is_some() && !self.lacks_computer.load(Ordering::Relaxed);
            let opening = if has_tool { "Use the computer tool to act. For any other step, answer" } else { "Answer" };
            Message::new(
                Role::User,
                format!("{opening} with JSON alone, fitting this JSON Schema:\n{}", request.schema),
            )
        });
        // Several APIs reject a blank message.
        let messages = request.messages.iter().chain(&schema_in_words).filter(|m| !m.content.trim().is_empty());
        let call = Call {
            model: &self.profile.id,
            system: Some(request.system.as_str()).filter(|system| !system.trim().is_empty()),
            messages: messages.collect(),
            format,
            context: self.context,
            max_output: self.max_output,
            is_max_output_chosen: self.entry.max_output.is_some(),
            thinking_level: self.profile.thinking_level,
            is_screen: request.is_screen,
        };
        (api.write)(&call)
    }

    async fn send(&self, body: &Value) -> Result<Value, Failure> {
        let api = self.endpoint.api;
        let timeout = match self.entry.timeout_seconds {
            Some(seconds) => Duration::from_secs(seconds.get().into()),
            None => compute_default_timeout(self.max_output),
        };
        self.endpoint.send(&(api.path)(&self.profile.id), Some(body), timeout, &api.retry).await
    }

    fn fault_in(&self, ending: Ending, text: &str) -> Option<Error> {
        let (problem, words, fix) = match ending {
            Ending::Complete if !text.trim().is_empty() => return None,
            Ending::Complete => ("gave an empty answer", None, "try again, or use another model"),
            Ending::CutOff => (
                "was cut off before the end of its answer",
                None,
                "ask for less at once, or raise the model's `max_output` in a --model-catalog file",
            ),
            Ending::OutOfContext => ("ran out of context before the end of its answer", None, CONTEXT_HINT),
            Ending::Refused(why) => ("refused to answer", Some(why), "reword the instruction, or use another model"),
            Ending::Failed(why) => ("failed while answering", Some(why), "try again, or use another model"),
        };
        let error = Error::new(ErrorKind::Model, format!("{} {problem}", self.name())).with_hint(fix);
        Some(words.iter().fold(error, |error, words| error.with_note(self.endpoint.quote(words))))
    }
}

impl Model for Remote {
    fn name(&self) -> &str {
        &self.profile.name
    }

    fn prompt_limit(&self) -> usize {
        self.context - self.max_output.min(self.context / 2)
    }

    fn generate<'a>(&'a self, request: &'a Request) -> BoxFuture<'a, Result<Reply>> {
        Box::pin(self.answer(request))
    }
}

/// Replies are not streamed, so the timeout has to cover generating `max_output_tokens`.
fn compute_default_timeout(max_output_tokens: usize) -> Duration {
    let generation_seconds = (max_output_tokens as u64).saturating_mul(3600) / OUTPUT_TOKENS_PER_HOUR;
    Duration::from_secs(generation_seconds).max(MIN_DEFAULT_TIMEOUT)
}

fn blames_the_format(failure: &Failure) -> bool {
    let words = failure.error.notes().join(" ").to_lowercase();
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| words.contains(phrase));
    match failure.status {
        Some(400 | 422) => says(&["schema", "_format", ".format", "output_config", "grammar", "json", "structured"]),
        // OpenRouter, when none of a model's hosts takes the format.
        Some(404) => says(&["requested parameters"]),
        // Ollama.
        Some(500) => says(&["schema"]),
        _ => false,
    }
}

/// The JSON object that an unconstrained model wrapped in a code fence, prose or its thoughts; or else all of `text`.
fn json_within(text: &str) -> &str {
    let is_json = |text: &&str| serde_json::from_str::<IgnoredAny>(text).is_ok();
    let answer = text.split_once("</think>").map_or(text, |(_, answer)| answer);
    let braced = answer.find('{').zip(answer.rfind('}')).and_then(|(start, end)| answer.get(start..=end));
    [text].into_iter().chain(braced).find(is_json).unwrap_or(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_default_timeout_grows_with_the_output_limit() {
        for (max_output_tokens, expected_seconds) in [(1, 600), (4096, 600), (USUAL_MAX_OUTPUT, 900), (128_000, 3600)] {
            assert_eq!(compute_default_timeout(max_output_tokens).as_secs(), expected_seconds);
        }
    }
}
