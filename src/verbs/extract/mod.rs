//! `extract`: data from the page, by a recipe, by the page's own labels, or by a model.

mod answer;
mod convert;
mod labelled;
mod recipe;
mod shape;

use serde_json::{Map, Value, json};

use self::answer::Extracted;
use self::convert::convert;
use self::labelled::Labelled;
use self::shape::{Kind, Shape};
use super::cache::Answer;
use super::shown::Shown;
use super::verb_call::{MOST_ASKS, VerbCall};
use super::{VerbOptions, Verbs};
use crate::base::parse::Locale;
use crate::base::{Error, ErrorKind, Result};
use crate::browser::{Detail, Page};
use crate::journal::{Meta, Operation};

/// What a model is asked when the schema has to speak for itself.
const ALL_OF_IT: &str = "the data that the schema describes";

impl Verbs {
    /// Data that fits a JSON Schema. With no schema it is text, and with no instruction either it is the outline.
    pub async fn extract(
        &self,
        page: &Page,
        instruction: Option<&str>,
        schema: Option<&Value>,
        options: &VerbOptions,
    ) -> Result<(Value, Meta)> {
        let verbs = self.with_secrets_of(page);
        verbs
            .run_step("extract", instruction, options, Box::pin(verbs.extract_data(page, instruction, schema, options)))
            .await
    }

    async fn extract_data(
        &self,
        page: &Page,
        instruction: Option<&str>,
        schema: Option<&Value>,
        options: &VerbOptions,
    ) -> Result<(Value, Meta)> {
        let text = json!({ "type": "string" });
        let wanted = schema.unwrap_or(&text);
        let shape = Shape::of(wanted)?;
        let validator = jsonschema::validator_for(wanted)
            .map_err(|cause| Error::usage(format!("the schema is not valid: {cause}")))?;
        let mut verb_call =
            VerbCall::open(self, Operation::Extract, page, instruction.unwrap_or(ALL_OF_IT), options).await?;
        if instruction.is_none() && schema.is_none() {
            return Ok((verb_call.view.outline(Detail::Text, verb_call.deadline).await?.text.into(), verb_call.meta));
        }
        let validate = |data: &Value| {
            let misfit = |cause: jsonschema::ValidationError| {
                format!("the data does not fit the schema, at \"{}\": {cause}", cause.instance_path())
            };
            validator.validate(data).map_err(|cause| Error::from(misfit(cause)))
        };
        let data = match verb_call.extract_for_free(&shape, wanted, instruction.is_none(), &validate).await? {
            Some(data) => data,
            None => verb_call.extract_by_model(&shape, &validate).await?,
        };
        Ok((data, verb_call.meta))
    }
}

type Validate<'a> = &'a (dyn Fn(&Value) -> Result<()> + Sync);

impl VerbCall<'_> {
    fn locale(&self, language: &str) -> Locale {
        Locale::new(self.options.locale.as_deref().or(Some(language)))
    }

    async fn extract_for_free(
        &mut self,
        shape: &Shape,
        schema: &Value,
        by_labels: bool,
        validate: Validate<'_>,
    ) -> Result<Option<Value>> {
        let answers = self.recall(schema)?;
        let mut misfit = None;
        while by_labels || !answers.is_empty() {
            if let Some(data) = self.extract_again(shape, &answers).await?.filter(|data| validate(data).is_ok()) {
                return Ok(Some(data));
            }
            if by_labels {
                let labelled: Labelled = self.view.read("labelled", json!({}), self.deadline).await?;
                if labelled.would_miss_rows(shape) {
                    let error = Error::new(ErrorKind::Schema, "the table draws only the rows that are near the view");
                    return Err(error.with_hint("read it with locator(rows):scroll_records(fields)"));
                }
                if let Some((texts, source)) = labelled.copy(shape) {
                    match convert(shape, &texts, &self.locale(&labelled.language))
                        .and_then(|data| validate(&data).map(|()| data))
                    {
                        // A table is often drawn before its rows have come.
                        Ok(data) if data == json!([]) && self.is_patient() => {}
                        Ok(data) => {
                            self.note_sources(shape, &texts, |_, _| source.into());
                            return Ok(Some(data));
                        }
                        Err(error) => misfit = Some(error),
                    }
                }
            }
            // An answer for one page alone is not likely to come true by waiting.
            let is_hopeless =
                !by_labels && answers.iter().all(|answer| answer.page.is_some()) && self.model().await?.is_some();
            if is_hopeless || (misfit.is_some() && !self.is_patient()) || !self.may_look_again().await? {
                break;
            }
        }
        match (misfit, self.model().await?) {
            (Some(error), None) => Err(error),
            (None, None) if by_labels => {
                let error = Error::new(
                    ErrorKind::NotFound,
                    "no one table, list of terms or form has every field of the schema",
                );
                Err(self.without_model(error.with_note(
                    "a field is copied when its name is the page's own label, in any case and with _ for a space",
                )))
            }
            _ => Ok(None),
        }
    }

    async fn extract_again(&mut self, shape: &Shape, answers: &[Answer]) -> Result<Option<Value>> {
        for answer in answers.iter().filter(|answer| answer.page.is_none() && answer.value["recipe"].is_object()) {
            // A recipe that has been damaged by hand is a miss like any other.
            let cooked = self
                .cook(shape, answer.value.clone())
                .await
                .or_else(|error| if error.kind() == ErrorKind::Javascript { Ok(None) } else { Err(error) })?;
            if let Some((data, _)) = cooked {
                self.note_hit(answer);
                self.note_sources(shape, &data, |_, _| "the recipe's place for it".into());
                return Ok(Some(data));
            }
            self.meta.cache.miss_reason = Some("recipe_failed");
        }
        if answers.iter().all(|answer| answer.page.is_none()) {
            return Ok(None);
        }
        let shown = self.show(Detail::Controls).await?;
        let page = Some(self.digest(&shown));
        let Some(answer) = answers.iter().find(|answer| answer.page == page) else { return Ok(None) };
        let Ok(extracted) = serde_json::from_value(answer.value.clone()) else { return Ok(None) };
        Ok(self.finish(shape, &extracted, &shown).ok().map(|(_, data)| data).inspect(|_| self.note_hit(answer)))
    }

    async fn extract_by_model(&mut self, shape: &Shape, validate: Validate<'_>) -> Result<Value> {
        let model = self.require_model().await?;
        let mut asks = 0;
        loop {
            let shown = self.show(Detail::Controls).await?;
            let answer = self.ask_for_data(&*model, &shown, shape, &self.locale(&shown.outline.language)).await?;
            if answer.found {
                let (texts, data) = self.finish(shape, &answer, &shown)?;
                validate(&data)?;
                self.meta.cache.healed = self.meta.cache.miss_reason == Some("recipe_failed");
                if self.is_caching() {
                    match self.learn(shape, &answer, &texts, &data, &shown).await? {
                        Some(recipe) => self.keep(json!({ "recipe": recipe }), None),
                        None => self.keep(json!(answer), Some(self.digest(&shown))),
                    }
                }
                return Ok(data);
            }
            asks += 1;
            if asks == MOST_ASKS || !self.page_changes(&shown).await? {
                return Err(Error::new(
                    ErrorKind::NotFound,
                    format!("the model did not find {:?} on the page", self.instruction),
                ));
            }
        }
    }

    /// A model's answer as the page's real text, and as converted data.
    fn finish(&mut self, shape: &Shape, answer: &Extracted, shown: &Shown) -> Result<(Value, Value)> {
        let texts = answer.unmasked(shown, shape, &self.variables, self.secrets())?;
        let data = convert(shape, &texts, &self.locale(&shown.outline.language))?;
        let (lines, mut last): (Vec<&str>, usize) = (shown.text.lines().collect(), 0);
        self.note_sources(shape, &answer.data, |value, kind| {
            let link = value
                .as_u64()
                .filter(|_| matches!(kind, Kind::Address))
                .and_then(|at| shown.outline.controls.get(at as usize));
            let text = link.map_or_else(
                || value.as_str().map_or_else(|| value.to_string(), str::to_owned),
                |link| format!(" {}]", link.r#ref),
            );
            // Values come in the page's order, so the search goes on from the last.
            let found = (last..lines.len()).chain(0..last).find(|&at| lines[at].contains(&text));
            found.inspect(|at| last = *at).map_or_else(
                || "the model's reading of the page".to_owned(),
                |at| lines[at].trim().chars().take(200).collect(),
            )
        });
        Ok((texts, data))
    }

    fn note_sources(&mut self, shape: &Shape, data: &Value, mut source: impl FnMut(&Value, &Kind) -> String) {
        let mut sources = Map::new();
        let _ = shape.map::<String>(data, "", true, &mut |value, path, kind| {
            sources.insert(path.to_owned(), source(value, kind).into());
            Ok(Value::Null)
        });
        self.meta.sources = Some(sources);
    }
}
