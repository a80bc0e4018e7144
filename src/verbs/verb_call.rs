//! One call of a verb: what it may look at, how long it may wait, and what it has spent.

use std::sync::Arc;
use std::time::{Duration, Instant};

use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::cache::{Answer, Cache, Key, address_shape};
use super::shown::Shown;
use super::variables::Variables;
use super::words::date_for;
use super::{CacheUse, VerbOptions, Verbs};
use crate::base::text::estimate_tokens;
use crate::base::{Deadline, Error, ErrorKind, Result};
use crate::browser::{ACTION_TIMEOUT, Detail, EXPECT_TIMEOUT, Page, View};
use crate::journal::{CacheStatus, Level, Meta, Operation, Source};
use crate::model::{Message, Model, Request, Role};

/// Raise it when a prompt changes so that its earlier answers no longer hold.
const PROMPT_VERSION: u32 = 1;

pub const PAGE_PROMPT: &str = include_str!("prompts/page.txt");

/// How long a page gets to show what the cache or a plain reading expects, before a model is paid to look.
const BEFORE_ASKING: Duration = Duration::from_millis(750);

/// How long an optional step waits for its target.
const OPTIONAL_WAIT: Duration = Duration::from_millis(1500);

const BETWEEN_LOOKS: Duration = Duration::from_millis(40);

/// How often a model that found nothing is asked again, each time about a page that has changed.
pub const MOST_ASKS: usize = 3;

/// Room for a repair turn, and for the schema where a provider wants it in the prompt.
const SPARE_TOKENS: usize = 400;

pub struct VerbCall<'a> {
    verbs: &'a Verbs,
    operation: Operation,
    pub options: &'a VerbOptions,
    /// With its placeholders, and with any secret that was written into it.
    pub instruction: &'a str,
    pub variables: Variables<'a>,
    pub view: View,
    pub deadline: Deadline,
    pub meta: Meta,
    patience: Deadline,
    key: Option<Key>,
}

/// What a model is asked.
pub struct Question<'a> {
    /// What follows the part of the system prompt that all verbs share.
    pub task: &'a str,
    pub schema: Value,
}

/// The schema of an object with all of these properties and no others, which is what strict providers ask for.
pub fn strict_object(properties: Value) -> Value {
    let required: Vec<_> = properties.as_object().into_iter().flat_map(|it| it.keys().cloned()).collect();
    json!({ "type": "object", "properties": properties, "required": required, "additionalProperties": false })
}

impl<'a> VerbCall<'a> {
    pub async fn open(
        verbs: &'a Verbs,
        operation: Operation,
        page: &Page,
        instruction: &'a str,
        options: &'a VerbOptions,
    ) -> Result<Self> {
        Variables::new(options.variables.clone(), verbs.journal.secrets()).check(instruction)?;
        let values = verbs.typed.beside(&options.variables, instruction);
        let variables = Variables::new(values, verbs.journal.secrets()).with_word_password();
        let usual = match operation {
            Operation::Verify => EXPECT_TIMEOUT,
            _ if options.optional => OPTIONAL_WAIT,
            _ => ACTION_TIMEOUT,
        };
        let deadline = Deadline::of(options.timeout, usual);
        let view = View::new(page, options.scope.clone().unwrap_or_default(), options.ignore.clone());
        view.settle(deadline).await?;
        let patience = deadline.at_most(BEFORE_ASKING);
        Ok(Self {
            verbs,
            operation,
            options,
            instruction,
            variables,
            view,
            deadline,
            meta: Meta::default(),
            patience,
            key: None,
        })
    }

    pub fn hide_secrets(&self, text: &str) -> String {
        self.verbs.journal.secrets().mask(text).into_owned()
    }

    /// Notes that the variables in `text` are going into the page.
    pub fn note_typed(&self, text: &str) {
        for (name, value) in
            self.variables.used_in(text).into_iter().filter_map(|name| self.options.variables.get_key_value(name))
        {
            self.verbs.typed.note(name, value);
        }
    }

    pub fn secrets(&self) -> &crate::secrets::SecretRegistry {
        self.verbs.journal.secrets()
    }

    pub async fn show(&self, detail: Detail) -> Result<Shown> {
        let outline = self.view.outline(detail, self.deadline).await?;
        Ok(Shown::new(outline, self.view.page.url()?, &self.variables))
    }

    /// Stands for this request on exactly this page and, if it speaks of the time, on this day.
    pub fn digest(&self, shown: &Shown) -> String {
        shown.digest(&(self.variables.fill(self.instruction) + &date_for(self.instruction).unwrap_or_default()))
    }

    /// Pauses before another look that needs no model. False when it is time to ask one, or to give up.
    pub async fn may_look_again(&self) -> Result<bool> {
        if self.deadline.has_passed() || (self.patience.has_passed() && self.model().await?.is_some()) {
            return Ok(false);
        }
        self.pause().await.map(|()| true)
    }

    pub async fn pause(&self) -> Result<()> {
        tokio::time::sleep(BETWEEN_LOOKS).await;
        self.view.settle(self.deadline).await
    }

    /// Whether the page has not yet had its short while to fill.
    pub fn is_patient(&self) -> bool {
        !self.patience.has_passed()
    }

    pub fn is_caching(&self) -> bool {
        self.key.is_some()
    }

    /// Whether the page comes to differ from what a model was shown, before the time is up.
    pub async fn page_changes(&self, shown: &Shown) -> Result<bool> {
        let seen = self.digest(shown);
        while !self.deadline.has_passed() {
            tokio::time::sleep((BETWEEN_LOOKS * 5).min(self.deadline.remaining())).await;
            self.view.settle(self.deadline).await?;
            if self.digest(&self.show(Detail::Text).await?) != seen {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn cache(&self) -> Option<(&'a Cache, u32)> {
        let CacheUse::Threshold(threshold) = self.options.cache else { return None };
        Some((self.verbs.cache.as_ref()?, threshold))
    }

    /// The kept answers that may be served, newest first. From here on the call counts as a miss until it is a hit.
    pub fn recall(&mut self, schema: &Value) -> Result<Vec<Answer>> {
        let Some((cache, threshold)) = self.cache() else { return Ok(Vec::new()) };
        let key = self.key.insert(Key {
            verb: format!("{:?}", self.operation).to_lowercase(),
            instruction: self.verbs.journal.secrets().mask(self.instruction).into_owned(),
            address: address_shape(&self.view.page.url()?, |text| self.variables.mask(text)),
            scope: self.view.description().iter().map(|text| self.variables.mask(text)).collect(),
            schema: schema.clone(),
            prompt: PROMPT_VERSION,
        });
        let (mut answers, reason) =
            cache.read(key).map_or_else(|why| (Vec::new(), why), |answers| (answers, "below_threshold"));
        answers.retain(|answer| answer.count >= threshold);
        let report = &mut self.meta.cache;
        (report.status, report.threshold) = (CacheStatus::Miss, threshold);
        report.miss_reason = Some(if answers.is_empty() { reason } else { "page_changed" });
        Ok(answers)
    }

    pub fn note_hit(&mut self, answer: &Answer) {
        self.meta.source = Source::Cache;
        let report = &mut self.meta.cache;
        (report.status, report.miss_reason, report.count, report.tokens_saved) =
            (CacheStatus::Hit, None, answer.count, answer.tokens);
    }

    /// Keeps a model's answer, now that it has worked. It takes the place of any other for the same page.
    pub fn keep(&mut self, value: Value, page: Option<String>) {
        let (Some((cache, threshold)), Some(key)) = (self.cache().filter(|_| !self.verbs.frozen), &self.key) else {
            return;
        };
        // A password that this very step typed was not yet known when the key was made.
        if self.secrets().contains_secret(&key.instruction) {
            return;
        }
        let answer = Answer { count: 1, tokens: self.meta.usage.tokens(), page: page.clone(), value };
        match cache.write(key, answer, |other| other.count < threshold || (page.is_some() && other.page == page)) {
            Ok(count) => self.meta.cache.count = count,
            // The step itself has happened, so failing it would be a lie.
            Err(error) => self.verbs.journal.log(Level::Warn, format!("the step was not cached: {error}")),
        }
    }

    pub async fn model(&self) -> Result<Option<Arc<dyn Model>>> {
        self.verbs.model(&self.options.model).await
    }

    pub fn without_model(&self, error: Error) -> Error {
        self.verbs.without_model(error)
    }

    pub async fn require_model(&self) -> Result<Arc<dyn Model>> {
        let error = Error::new(
            ErrorKind::Model,
            format!("only a model could answer {:?}, and there is none", self.instruction),
        );
        let note = match self.meta.cache.miss_reason {
            Some("recipe_failed") => Some("the cached recipe cannot read this page, whose layout or rows have changed"),
            Some("page_changed") => Some("the cached answer depends on the page's data, which has changed"),
            Some("damaged") => Some("its cache file is damaged"),
            _ => None,
        };
        self.model().await?.ok_or_else(|| self.without_model(note.into_iter().fold(error, Error::with_note)))
    }

    /// How many tokens of outline fit beside the rest of a prompt.
    pub fn room(&self, model: &dyn Model, question: &Question, shown: &Shown) -> usize {
        let rest = [PAGE_PROMPT, question.task, self.instruction, &shown.heading, &question.schema.to_string()]
            .map(estimate_tokens);
        model.prompt_limit().saturating_sub(rest.iter().sum::<usize>() + SPARE_TOKENS).max(SPARE_TOKENS)
    }

    /// Asks about a page. An answer that `read` refuses, saying why, gets one repair.
    pub async fn ask<A: DeserializeOwned, T>(
        &mut self,
        model: &dyn Model,
        question: &Question<'_>,
        page: String,
        read: impl Fn(A, &Variables) -> Result<T, String>,
    ) -> Result<T> {
        let today = date_for(self.instruction).map(|date| format!("Today is {date}.\n")).unwrap_or_default();
        let request = Request {
            system: format!("{PAGE_PROMPT}\n{}", question.task),
            messages: vec![
                Message::new(Role::User, page),
                Message::new(Role::User, format!("{today}Request: {}", self.variables.mask_secrets(self.instruction))),
            ],
            schema: question.schema.clone(),
            is_screen: false,
        };
        self.meta.source = Source::Model;
        let (start, variables) = (Instant::now(), &self.variables);
        let read = |text: &str| parse_reply(text).and_then(|answer| read(answer, variables));
        let outcome = self.verbs.converse(self.operation, model, request, &mut self.meta.usage, read).await;
        self.deadline = self.deadline.extended(start.elapsed());
        outcome.map_err(|error| match error.kind() {
            ErrorKind::Schema => error.with_note(format!("it was asked: {}", self.instruction)),
            _ => error,
        })
    }
}

/// Models that cannot be held to a schema tend to put their JSON in a code fence.
pub fn parse_reply<A: DeserializeOwned>(text: &str) -> Result<A, String> {
    let object = text
        .find('{')
        .zip(text.rfind('}'))
        .and_then(|(start, end)| text.get(start..=end))
        .ok_or("it is not a JSON object")?;
    serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(object)).map_err(|cause| cause.to_string())
}
