//! Asking a model which steps an instruction means.

use serde::Deserialize;
use serde_json::{Value, json};

use super::action::{Action, Method, Picked, Step};
use super::excerpt::narrow;
use super::shown::Shown;
use super::variables::Variables;
use super::verb_call::{Question, VerbCall, strict_object};
use super::words::chooses;
use crate::base::text::estimate_tokens;
use crate::base::{Error, ErrorKind, Result};
use crate::browser::{Moment, is_key};
use crate::model::Model;
use crate::secrets::MASK;

const ACT: &str = concat!(include_str!("prompts/act.txt"), "\n", include_str!("prompts/step.txt"));
const OBSERVE: &str = concat!(include_str!("prompts/observe.txt"), "\n", include_str!("prompts/step.txt"));

/// The element of a step on the page itself.
const PAGE: &str = "page";

/// A step as a model names it.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Proposal {
    element: Option<String>,
    method: Option<Method>,
    value: Option<Value>,
    description: Option<String>,
}

/// The answer to `act` is one proposal, and to `observe` a list of them.
#[derive(Deserialize)]
struct Reply {
    #[serde(flatten)]
    only: Proposal,
    actions: Option<Vec<Proposal>>,
    /// A model that does not say is taken to have said yes.
    depends_on_data: Option<bool>,
    reason: Option<String>,
}

/// A proposal that has been checked against the page that the model saw.
struct Choice {
    element: String,
    method: Method,
    value: Option<String>,
    description: Option<String>,
}

pub struct Decision {
    pub steps: Vec<Step>,
    /// Whether they are right for other pages of this make too.
    pub is_general: bool,
    /// Why there are none.
    pub reason: String,
}

fn schema(is_list: bool) -> Value {
    let (text, nullable, flag) =
        (json!({ "type": "string" }), json!({ "type": ["string", "null"] }), json!({ "type": "boolean" }));
    let method = json!({ "type": "string", "enum": Method::ALL });
    if is_list {
        let step = strict_object(json!({ "element": text, "method": method, "value": nullable, "description": text }));
        strict_object(json!({ "actions": { "type": "array", "items": step }, "depends_on_data": flag }))
    } else {
        strict_object(
            json!({ "reason": text, "element": nullable, "method": method, "value": nullable, "depends_on_data": flag }),
        )
    }
}

fn check(
    proposal: Proposal,
    shown: &Shown,
    instruction: &str,
    variables: &Variables,
) -> Result<Option<Choice>, String> {
    let Some(element) = proposal.element.filter(|element| !element.is_empty()) else { return Ok(None) };
    let method = proposal.method.ok_or("`method` is missing")?;
    let value = proposal.value.map(|value| value.as_str().map_or_else(|| value.to_string(), str::to_owned));
    let value = value.filter(|_| method.takes_value() || method == Method::Drag);
    let check_element = |element: &str| match element.strip_prefix("text=") {
        Some(text) if shown.haystack().holds(text) => Ok(()),
        _ if shown.control(element).is_some() => Ok(()),
        _ => Err(format!("{element} is not in the outline")),
    };
    if !(element == PAGE && matches!(method, Method::Press | Method::ScrollTo)) {
        check_element(&element)?;
    }
    match (method, value.as_deref()) {
        (Method::Drag, Some(destination)) => check_element(destination)?,
        (_, None) if method.takes_value() || method == Method::Drag => return Err(format!("{method} needs a value")),
        (Method::Press, Some(key)) if !is_key(&variables.fill(key)) => return Err(format!("{key:?} is not a key")),
        // Otherwise a page could talk the model into sending any file.
        (Method::Upload, Some(path))
            if path.is_empty()
                || !instruction.split([' ', '"', '\'']).any(|word| word.trim_end_matches([',', '.']) == path)
                    && !instruction.contains(&format!("\"{path}\"")) =>
        {
            return Err("the path must be one that the request gives".into());
        }
        (_, Some(value)) if value.contains(MASK) && !instruction.contains(MASK) => {
            return Err("*** stands for a secret, and cannot be typed".into());
        }
        (_, Some(value)) => {
            variables.check(value).map_err(|error| error.summary().to_owned())?;
            if let Some(name) =
                variables.used_in(value).iter().find(|name| !variables.used_in(instruction).contains(name))
            {
                return Err(format!("the request does not give %{name}%"));
            }
        }
        _ => {}
    }
    Ok(Some(Choice { element, method, value, description: proposal.description }))
}

impl VerbCall<'_> {
    /// `recorded` is the step that this instruction meant before. Healing changes its element and nothing else.
    pub async fn decide(
        &mut self,
        model: &dyn Model,
        shown: &Shown,
        is_list: bool,
        recorded: Option<&Action>,
    ) -> Result<Decision> {
        let question = Question { task: if is_list { OBSERVE } else { ACT }, schema: schema(is_list) };
        let (room, instruction) = (self.room(model, &question, shown), self.instruction);
        let page = if estimate_tokens(&shown.text) <= room {
            format!("{}\n\n{}", shown.heading, shown.text)
        } else if chooses(instruction, "") {
            return Err(too_large(model, "a choice by order or by comparing needs all of it"));
        } else {
            format!(
                "{}\nThe page is long: (...) marks where lines are left out.\n\n{}",
                shown.heading,
                narrow(&shown.text, instruction, room)
            )
        };
        let read = |reply: Reply, variables: &Variables| {
            let proposals = if is_list { reply.actions.ok_or("`actions` is missing")? } else { vec![reply.only] };
            let choices =
                proposals.into_iter().filter_map(|proposal| check(proposal, shown, instruction, variables).transpose());
            Ok((choices.collect::<Result<Vec<_>, _>>()?, reply.depends_on_data, reply.reason))
        };
        let (choices, depends_on_data, reason) = self.ask(model, &question, page, read).await?;
        let decision = self.settle_on(choices, shown, recorded).await?;
        let is_general = decision.is_general && depends_on_data == Some(false);
        Ok(Decision { is_general, reason: reason.unwrap_or_default(), ..decision })
    }

    /// The same for a step that a model has chosen already, from the last outline that the page was asked to remember.
    pub(super) async fn adopt(&self, proposal: Proposal, shown: &Shown) -> Result<Decision> {
        let choice = check(proposal, shown, self.instruction, &self.variables)
            .and_then(|choice| choice.ok_or_else(|| "`element` is missing".to_owned()))
            .map_err(|problem| Error::new(ErrorKind::Stale, format!("the step cannot be taken: {problem}")))?;
        self.settle_on(vec![choice], shown, None).await
    }

    async fn settle_on(&self, choices: Vec<Choice>, shown: &Shown, recorded: Option<&Action>) -> Result<Decision> {
        let mut decision = Decision { steps: Vec::new(), is_general: true, reason: String::new() };
        for Choice { element, mut method, mut value, description } in choices {
            let control = shown.control(&element);
            if let Some(recorded) = recorded.filter(|it| it.method.takes_value() && method != Method::Drag) {
                let fits = match recorded.method {
                    Method::Fill | Method::Type => control.is_some_and(|control| control.editable),
                    _ => method.takes_value(),
                };
                method = if fits { recorded.method } else { method };
                value = recorded.arguments.first().cloned().filter(|_| method.takes_value());
            }
            // A step sets a state, so that running it again does no harm.
            if let Some(toggle) =
                control.filter(|it| method == Method::Click && matches!(&*it.role, "checkbox" | "switch"))
            {
                method = if toggle.checked { Method::Uncheck } else { Method::Check };
                decision.is_general = false;
            }
            let destination = value.take_if(|_| method == Method::Drag);
            let is_from_page = matches!(method, Method::Fill | Method::Type | Method::Select)
                && !value.iter().all(|it| self.is_given(it));
            decision.is_general &= !is_from_page;
            let mut step = Step { description, ..Step::new(method, value, None) };
            for (place, chosen) in
                [(&mut step.element, Some(element).filter(|it| it != PAGE)), (&mut step.destination, destination)]
            {
                if let Some(chosen) = chosen {
                    let (picked, is_general) = self.pick(shown, &chosen, &step.arguments).await?;
                    decision.is_general &= is_general;
                    *place = Some(picked);
                }
            }
            decision.steps.push(step);
        }
        Ok(decision)
    }

    /// The element as it was when the model saw it, so that a row which has changed since is not acted on.
    async fn pick(&self, shown: &Shown, element: &str, values: &[String]) -> Result<(Picked, bool)> {
        let mut sightings = match element.strip_prefix("text=") {
            Some(text) => self.view.sight_text(&shown.outline, &self.variables.fill(text), self.deadline).await?,
            None => self.view.sight_refs(&shown.outline, &[element], Moment::AsShown, self.deadline).await?,
        };
        let sighting = match (sightings.pop(), sightings.len()) {
            (Some(only), 0) => only,
            (Some(_), others) => {
                return Err(Error::new(
                    ErrorKind::Ambiguous,
                    format!("the model chose {element}, which fits {} elements", others + 1),
                ));
            }
            (None, _) => {
                return Err(Error::new(
                    ErrorKind::Stale,
                    format!("the model chose {element}, which is not on the page now"),
                ));
            }
        };
        let frames = self.view.frames_to(&shown.outline, &sighting.control.r#ref, self.deadline).await?;
        self.fingerprint(sighting, frames, values).await
    }
}

pub fn too_large(model: &dyn Model, why: &str) -> Error {
    Error::new(ErrorKind::Model, format!("the page is too large for {}, and {why}", model.name()))
        .with_hint("pass a scope, leave parts out with ignore, or use a model with a larger context")
}
