//! What the verbs are made of, for a caller that asks a model itself: the page as a model is shown it, and the call.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Serialize;
use serde_json::Value;

use super::excerpt::narrow;
use super::shown::digest;
use super::variables::{SHORTEST_CARRIED, Variables};
use super::verb_call::{VerbCall, parse_reply};
use super::{ModelChoice, VerbOptions, Verbs};
use crate::base::text::estimate_tokens;
use crate::base::{Error, ErrorKind, Result, Usage};
use crate::browser::{Detail, ImageType, Page, Place};
use crate::journal::{self, Event, Exchange, OpenStep, Operation};
use crate::model::{Image, Message, Model, Request, Role, SETUP_HINT};

/// How much of a page to show.
pub(crate) struct ViewOptions {
    pub max_tokens: Option<usize>,
    /// A longer outline is narrowed to the lines that share words with this.
    pub about: String,
    pub picture: bool,
    /// Whether to scale the screenshot down to the image size limit of the providers.
    pub fit_screenshot: bool,
}

/// A page, with secrets and variables masked.
#[derive(Serialize)]
pub(crate) struct PageView {
    heading: String,
    outline: String,
    digest: String,
    picture_digest: Option<String>,
    /// Image pixels per CSS pixel, with `fit_screenshot`.
    screenshot_scale: Option<f64>,
    controls: Option<Vec<Place>>,
    #[serde(skip)]
    pub picture: Option<Vec<u8>>,
}

impl Verbs {
    pub(crate) async fn model(&self, choice: &ModelChoice) -> Result<Option<Arc<dyn Model>>> {
        match choice {
            _ if self.frozen => Ok(None),
            ModelChoice::Usual => self.models.get(None).await,
            ModelChoice::Named(name) => self.models.get(Some(name)).await,
            ModelChoice::Custom(model) => Ok(Some(model.clone())),
        }
    }

    /// Says how a model could have helped with a failure.
    pub(super) fn without_model(&self, error: Error) -> Error {
        match self.frozen {
            true => error.with_hint("--frozen-cache allows no model call: run once without it, and commit the cache"),
            false if self.models.are_denied() => {
                let kind = if error.kind() == ErrorKind::Model { ErrorKind::Permission } else { error.kind() };
                error.with_kind(kind).with_hint(
                    "the sandbox has no model until it is granted a budget, with --budget-usd or --budget-tokens",
                )
            }
            false => error.with_hint(SETUP_HINT),
        }
    }

    /// Asks a model. An answer that `read` refuses, saying why, gets one repair.
    pub(super) async fn converse<T>(
        &self,
        operation: Operation,
        model: &dyn Model,
        mut request: Request,
        spent: &mut Usage,
        read: impl Fn(&str) -> Result<T, String>,
    ) -> Result<T> {
        let (hide, mut is_repair) = (|text: &str| self.journal.secrets().mask(text).into_owned(), false);
        loop {
            let reply = self.models.generate(model, &request).await?;
            *spent += reply.usage;
            self.journal.record(Event::ModelCall { operation, usage: reply.usage });
            if self.journal.detail() > journal::Detail::Plain {
                self.journal.record(Event::Exchange(Box::new(Exchange {
                    step: OpenStep::current().map(|step| step.id),
                    model: model.name().to_owned(),
                    system: request.system.clone(),
                    messages: request.messages.iter().map(|message| message.content.clone()).collect(),
                    answer: reply.text.clone(),
                    usage: reply.usage,
                })));
            }
            let problem = match read(&reply.text) {
                Ok(value) => return Ok(value),
                Err(problem) => hide(&problem),
            };
            if std::mem::replace(&mut is_repair, true) {
                return Err(Error::new(
                    ErrorKind::Schema,
                    format!("{}'s answer was wrong twice: {problem}", model.name()),
                ));
            }
            let repair = format!("That answer is wrong: {problem}. Give the whole answer again.");
            request
                .messages
                .extend([Message::new(Role::Assistant, hide(&reply.text)), Message::new(Role::User, repair)]);
        }
    }

    /// A model's answer to a prompt of the caller's own, which is kept from the secrets and held to its schema.
    pub(crate) async fn generate(&self, choice: &ModelChoice, mut request: Request) -> Result<(Value, Usage)> {
        let validator = jsonschema::validator_for(&request.schema)
            .map_err(|cause| Error::usage(format!("the schema is not valid: {cause}")))?;
        let why = if self.frozen { "the cache has no answer" } else { "there is none" };
        let missing = || self.without_model(Error::new(ErrorKind::Model, format!("this needs a model, and {why}")));
        let model = self.model(choice).await?.ok_or_else(missing)?;
        for text in request.messages.iter_mut().map(|it| &mut it.content).chain([&mut request.system]) {
            *text = self.journal.secrets().mask(text).into_owned();
        }
        let (is_screen, mut spent) = (request.is_screen, Usage::default());
        let read = |text: &str| {
            let mut answer: Value = parse_reply(text)?;
            // Strict providers write null for a field that may be left out.
            if !validator.is_valid(&answer) {
                drop_nulls(&mut answer);
            }
            match validator.validate(&answer) {
                Err(cause) if !is_screen => Err(format!("at \"{}\": {cause}", cause.instance_path())),
                _ => Ok(answer.clone()),
            }
        };
        self.converse(Operation::Agent, &*model, request, &mut spent, read).await.map(|answer| (answer, spent))
    }

    pub(crate) async fn view(&self, page: &Page, wanted: &ViewOptions, options: &VerbOptions) -> Result<PageView> {
        let verb_call = VerbCall::open(self, Operation::Agent, page, "", options).await?;
        let shown = verb_call.show(Detail::Remembered).await?;
        let (mut picture, mut controls) = (None, None);
        let mut screenshot_scale = None;
        if wanted.picture {
            // A short value, such as a quantity, would have half of the page covered.
            let mut values = self.typed.beside(&options.variables, "");
            values.retain(|_, value| value.chars().count() >= SHORTEST_CARRIED);
            let is_needed = !values.is_empty() || !self.journal.secrets().is_empty();
            let private = Variables::new(values, self.journal.secrets());
            let is_private = |text: &str| private.mask(text) != text;
            let is_private = is_needed.then_some(&is_private as _);
            picture = Some(if wanted.fit_screenshot {
                let fitted =
                    page.capture_masked_viewport(Image::compute_fit_scale, is_private, verb_call.deadline).await?;
                screenshot_scale = Some(fitted.scale);
                fitted.png
            } else {
                page.covered_picture(ImageType::Png, is_private, verb_call.deadline).await?
            });
            let mut places = page.places(&shown.outline, verb_call.deadline).await;
            places.iter_mut().for_each(|place| place.name = verb_call.variables.mask(&place.name));
            controls = Some(places);
        }
        Ok(PageView {
            digest: shown.digest(""),
            picture_digest: picture.as_deref().map(|bytes| digest([Image::new(bytes).data()])),
            outline: match wanted.max_tokens.filter(|most| estimate_tokens(&shown.text) > *most) {
                Some(most) => narrow(&shown.text, &wanted.about, most),
                None => shown.text,
            },
            heading: shown.heading,
            controls,
            screenshot_scale,
            picture,
        })
    }

    /// `text` with secrets and these variables' values hidden, as a model would be shown it.
    pub(crate) fn mask(&self, text: &str, variables: BTreeMap<String, String>) -> String {
        Variables::new(variables, self.journal.secrets()).mask(text)
    }
}

fn drop_nulls(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|_, field| !field.is_null());
            fields.values_mut().for_each(drop_nulls);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        _ => {}
    }
}
