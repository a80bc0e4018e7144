//! Learning where an answer stood on its page, and reading other pages of that make with no model.

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::answer::{Extracted, Origin};
use super::convert::convert;
use super::shape::{Kind, Shape};
use crate::base::Result;
use crate::base::text::{map_strings, squeeze};
use crate::verbs::shown::Shown;
use crate::verbs::verb_call::VerbCall;
use crate::verbs::words::{chooses, filters};

#[derive(Deserialize)]
struct Cooked {
    recipe: Value,
    data: Value,
    language: String,
}

/// An answer as the page's helper takes it. `given` has the places of links, and `real` the unmasked text.
fn sample(shape: &Shape, given: &Value, real: &Value, shown: &Shown) -> Option<Value> {
    Some(match (&shape.kind, real) {
        (Kind::Object(fields), _) => {
            let each = fields
                .iter()
                .map(|(name, field)| Some((name.clone(), sample(field, &given[name], &real[name], shown)?)));
            json!({ "fields": each.collect::<Option<Map<_, _>>>()? })
        }
        (_, Value::Null) => json!({}),
        (Kind::List(item), Value::Array(items)) => {
            let each = items.iter().enumerate().map(|(at, it)| sample(item, &given[at], it, shown));
            json!({ "items": each.collect::<Option<Vec<_>>>()? })
        }
        (Kind::Address, _) if given.is_number() => {
            let link = &shown.outline.controls.get(given.as_u64()? as usize)?.r#ref;
            json!({ "ref": shown.outline.own_ref(link)? })
        }
        (Kind::Boolean | Kind::Other(_), _) => return None,
        (_, Value::String(text)) => json!({ "text": squeeze(text) }),
        _ => return None,
    })
}

impl VerbCall<'_> {
    /// The data that a recipe reads from the page, if it can read all of it.
    pub(super) async fn cook(&self, shape: &Shape, request: Value) -> Result<Option<(Value, Value)>> {
        let cooked: Option<Cooked> = self.view.read("recipe", request, self.deadline).await?;
        Ok(cooked.and_then(|it| Some((convert(shape, &it.data, &self.locale(&it.language)).ok()?, it.recipe))))
    }

    /// A recipe for an answer that is an unfiltered copy, if there is one that gives exactly `data`.
    pub(super) async fn learn(
        &self,
        shape: &Shape,
        answer: &Extracted,
        real: &Value,
        data: &Value,
        shown: &Shown,
    ) -> Result<Option<Value>> {
        let names = shape.for_model(false).to_string().replace('_', " ");
        let is_steered = !self.variables.used_in(self.instruction).is_empty()
            || chooses(self.instruction, &names)
            || filters(self.instruction);
        let Some(sample) =
            sample(shape, &answer.data, real, shown).filter(|_| answer.kind == Origin::Copy && !is_steered)
        else {
            return Ok(None);
        };
        let recipe = self
            .cook(shape, json!({ "sample": sample }))
            .await?
            .filter(|(cooked, _)| cooked == data)
            .map(|(_, recipe)| recipe);
        // It keeps the text round each value, which must hold no secret and no variable's value.
        Ok(recipe.filter(|recipe| {
            let mut masked = recipe.clone();
            map_strings(&mut masked, &|text| self.variables.mask(text));
            masked == *recipe
        }))
    }
}
