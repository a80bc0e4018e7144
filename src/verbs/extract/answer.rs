//! A model's answer to `extract`: asking for it, in parts if need be, and holding it to the page.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::shape::{Kind, Shape};
use crate::base::parse::{self, Locale};
use crate::base::text::estimate_tokens;
use crate::base::{Error, Result};
use crate::model::Model;
use crate::secrets::{MASK, SecretRegistry};
use crate::verbs::decide::too_large;
use crate::verbs::excerpt::parts;
use crate::verbs::shown::Shown;
use crate::verbs::variables::Variables;
use crate::verbs::verb_call::{Question, VerbCall, strict_object};
use crate::verbs::words::chooses;

/// Where the data came from, by the model's own account. The later is the further from the page.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    Copy,
    #[default]
    Selection,
    Derived,
}

/// Data as the model saw it: masked text, and each address as the place of its link among the page's controls.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Extracted {
    #[serde(default)]
    pub data: Value,
    #[serde(default = "yes")]
    pub found: bool,
    #[serde(default)]
    pub kind: Origin,
}

fn yes() -> bool {
    true
}

/// What a model writes for the page's own address.
const PAGE: &str = "page";

impl Extracted {
    /// Checks that every copied value is on the page.
    fn held_to(mut self, shown: &Shown, shape: &Shape, locale: &Locale, partial: bool) -> Result<Self, String> {
        if !self.found {
            // That there are none is an answer too.
            self.found = matches!(shape.kind, Kind::List(_)) && self.data == json!([]);
            return Ok(self);
        }
        let page = shown.haystack();
        let places: std::collections::HashMap<&str, usize> =
            shown.outline.controls.iter().map(|control| control.r#ref.as_str()).zip(0..).collect();
        let mut check = |value: &Value, path: &str, kind: &Kind| match (kind, value) {
            (Kind::Address, Value::String(text)) => match places.get(text.trim()) {
                Some(&place) if shown.outline.controls[place].address.is_some() => Ok(place.into()),
                Some(_) => Err(format!("{path}: {text} has no address")),
                None if text == PAGE || (text.contains("://") && page.holds(text)) => Ok(value.clone()),
                None => Err(format!("{path}: {text} is not the ref of a link or picture in the outline")),
            },
            (Kind::Address, _) => Err(format!("{path} must be a ref")),
            (Kind::Boolean | Kind::Choice(_) | Kind::Other(_), _) => Ok(value.clone()),
            _ if self.kind == Origin::Derived => Ok(value.clone()),
            (_, Value::String(text)) if page.holds(text) => Ok(value.clone()),
            (_, Value::Number(number))
                if page
                    .numbers()
                    .any(|it| parse::number(&it, locale).is_ok_and(|it| it.as_f64() == number.as_f64())) =>
            {
                Ok(value.clone())
            }
            _ => Err(format!("{path}: {value} is not on the page; copy values exactly as they are shown")),
        };
        self.data = shape.map(&self.data, "", partial, &mut check)?;
        Ok(self)
    }

    /// The data with the page's real text and addresses, ready to be converted.
    pub fn unmasked(
        &self,
        shown: &Shown,
        shape: &Shape,
        variables: &Variables,
        secrets: &SecretRegistry,
    ) -> Result<Value> {
        let page = &shown.outline.text;
        let hidden: std::collections::BTreeSet<&str> =
            secrets.find_spans(page).into_iter().map(|span| &page[span]).collect();
        shape.map(&self.data, "", false, &mut |value, path, kind| match (kind, value) {
            (Kind::Address, Value::Number(place)) => {
                let control = place.as_u64().and_then(|place| shown.outline.controls.get(place as usize));
                control
                    .and_then(|control| control.address.clone())
                    .map(Value::from)
                    .ok_or_else(|| format!("{path}: the link is gone").into())
            }
            (Kind::Address, _) if value == PAGE => Ok(shown.address.as_str().into()),
            // A number that the model worked out is written plainly, whatever the page's language.
            (Kind::Number | Kind::Integer | Kind::Money, Value::String(text))
                if self.kind == Origin::Derived && !shown.haystack().holds(text) =>
            {
                Ok(text.parse::<serde_json::Number>().map_or_else(|_| value.clone(), Value::from))
            }
            (_, Value::String(text)) if text.contains(MASK) && !hidden.is_empty() => {
                let parts: Vec<_> = text.split(MASK).map(|part| variables.restore(part, page)).collect();
                // The page may also show asterisks of its own, as in a card number.
                let replacements: Vec<_> = hidden.iter().copied().chain(page.contains(MASK).then_some(MASK)).collect();
                let mut candidates: Vec<_> = replacements.iter().map(|replacement| parts.join(replacement)).collect();
                candidates.retain(|candidate| replacements.len() == 1 || page.contains(candidate));
                candidates.pop().filter(|_| candidates.is_empty()).map(Value::from).ok_or_else(|| {
                    Error::from(format!("{path} contains {MASK}, which stands for several texts on the page"))
                        .with_hint("pass a scope, or read it with a locator")
                })
            }
            (_, Value::String(text)) => Ok(variables.restore(text, page).into()),
            _ => Ok(value.clone()),
        })
    }
}

/// Joins what two parts of a page gave. Nothing if they disagree.
fn merge(left: Value, right: Value) -> Option<Value> {
    match (left, right) {
        (Value::Null, other) | (other, Value::Null) => Some(other),
        (Value::Array(left), Value::Array(right)) => Some([left, right].concat().into()),
        (Value::Object(mut left), Value::Object(right)) => {
            for (key, value) in right {
                let own = left.entry(key).or_insert(Value::Null);
                *own = merge(own.take(), value)?;
            }
            Some(left.into())
        }
        (left, right) => (left == right).then_some(left),
    }
}

impl VerbCall<'_> {
    pub(super) async fn ask_for_data(
        &mut self,
        model: &dyn Model,
        shown: &Shown,
        shape: &Shape,
        locale: &Locale,
    ) -> Result<Extracted> {
        let question = |data: Value| Question {
            task: include_str!("../prompts/extract.txt"),
            schema: strict_object(json!({
                "found": { "type": "boolean" },
                "kind": { "type": "string", "enum": ["copy", "selection", "derived"] },
                "data": data,
            })),
        };
        let whole = question(shape.for_model(true));
        let room = self.room(model, &whole, shown);
        let read = |partial| move |answer: Extracted, _: &Variables| answer.held_to(shown, shape, locale, partial);
        let parts = parts(&shown.text, room);
        if let [only] = &parts[..] {
            return self.ask(model, &whole, format!("{}\n\n{only}", shown.heading), read(false)).await;
        }

        let (of_part, mut answers) = (question(shape.with_optional_fields().for_model(true)), Vec::new());
        for (part, nth) in parts.iter().zip(1..) {
            let notice = format!(
                "This is part {nth} of {} of a long page, and (...) marks the rest. Answer for this part alone.",
                parts.len()
            );
            let answer =
                self.ask(model, &of_part, format!("{}\n{notice}\n\n{part}", shown.heading), read(true)).await?;
            answers.extend(Some(answer).filter(|answer| answer.found));
        }
        let Some(kind) = answers.iter().map(|answer| answer.kind).max() else {
            return Ok(Extracted { data: Value::Null, found: false, kind: Origin::Copy });
        };
        // A total, or the cheapest, of each part is not that of the whole.
        let is_additive = answers.len() == 1 || (kind != Origin::Derived && !chooses(self.instruction, ""));
        if let Some(data) =
            answers.iter().try_fold(Value::Null, |all, answer| merge(all, answer.data.clone())).filter(|_| is_additive)
        {
            return Ok(Extracted { data, found: true, kind });
        }
        let as_shown = |answer: &Extracted| {
            shape.map::<String>(&answer.data, "", true, &mut |value, _, kind| match (
                kind,
                value.as_u64().and_then(|at| shown.outline.controls.get(at as usize)),
            ) {
                (Kind::Address, Some(control)) => Ok(control.r#ref.as_str().into()),
                _ => Ok(value.clone()),
            })
        };
        let lines = answers
            .iter()
            .map(|answer| as_shown(answer).map(|data| format!("\n{data}")))
            .collect::<Result<String, _>>()?;
        if estimate_tokens(&lines) > room {
            return Err(too_large(model, "so are the answers for its parts"));
        }
        let notice = "The page was too long, so the request was answered for each part of it. Those answers follow, \
            in place of the outline. Give the one answer for the whole page. \
            If they do not settle it, `found` is false.";
        self.ask(model, &whole, format!("{}\n{notice}\n{lines}", shown.heading), read(false)).await
    }
}

impl Shape {
    /// A part of a page may have only some of an object's fields.
    fn with_optional_fields(&self) -> Self {
        let mut shape = self.clone();
        if let Kind::Object(fields) = &mut shape.kind {
            for (_, field) in fields {
                *field = field.with_optional_fields();
                field.optional = true;
            }
        }
        shape
    }
}
