//! From an instruction to steps: by the cache, then the local resolver, then a model.

use serde_json::{Value, json};

use super::action::{Action, Picked, Step};
use super::cache::Answer;
use super::local::{self, Finding};
use super::verb_call::{MOST_ASKS, VerbCall};
use crate::base::{Error, ErrorKind, Result};
use crate::browser::{Detail, Target};

pub struct Resolution {
    pub steps: Vec<Step>,
    /// Set if a model gave them: the page that they are bound to, if they are.
    pub new: Option<Option<String>>,
}

impl VerbCall<'_> {
    pub fn action_of(&self, step: &Step) -> Action {
        step.to_action(&|text| self.variables.mask(text), &|text| self.hide_secrets(text))
    }

    /// Keeps steps that a model gave, once they have worked.
    pub fn keep_steps(&mut self, resolution: &Resolution) {
        let actions: Vec<_> =
            resolution.steps.iter().map(|step| Action { selector: String::new(), ..self.action_of(step) }).collect();
        // A secret cannot be kept, and its mask must not be typed in its place.
        let is_whole = actions.iter().zip(&resolution.steps).all(|(action, step)| action.arguments == step.arguments);
        if let Some(page) = resolution.new.clone().filter(|_| is_whole && !actions.is_empty()) {
            self.keep(json!(actions), page);
        }
    }

    /// A recorded step with its elements found again, unless one is gone or in doubt.
    pub async fn find_again(&self, action: &Action) -> Result<Result<Step, &'static str>> {
        let mut step = Step {
            arguments: action.arguments.clone(),
            description: Some(action.description.clone()),
            ..Step::new(action.method, None, None)
        };
        for (place, recorded) in [(&mut step.element, &action.target), (&mut step.destination, &action.destination)] {
            let Some(recorded) = recorded else { continue };
            let target: Target =
                recorded.clone().map_text(&|text| crate::base::text::squeeze(&self.variables.fill(text)));
            let mut sightings = self.view.sight(&target, None, self.deadline).await?;
            match (sightings.pop(), sightings.is_empty()) {
                (Some(sighting), true) => *place = Some(Picked { target, sighting }),
                (Some(_), false) => return Ok(Err("target_ambiguous")),
                (None, _) => return Ok(Err("target_missing")),
            }
        }
        Ok(Ok(step))
    }

    /// The steps of the kept answers that fit the page, if they agree.
    async fn replay(&mut self, answers: &[(Answer, Vec<Action>)]) -> Result<Option<Vec<Step>>> {
        let is_bound = answers.iter().any(|(answer, _)| answer.page.is_some());
        let page = if is_bound { Some(self.digest(&self.show(Detail::Text).await?)) } else { None };
        let mut fitting: Option<(&Answer, Vec<Step>)> = None;
        'answers: for (answer, actions) in
            answers.iter().filter(|(answer, _)| answer.page.is_none() || answer.page == page)
        {
            let mut steps = Vec::new();
            for action in actions {
                match self.find_again(action).await? {
                    Ok(step) => steps.push(step),
                    Err(reason) => {
                        self.meta.cache.miss_reason = Some(reason);
                        continue 'answers;
                    }
                }
            }
            match &fitting {
                Some((_, first))
                    if first.len() == steps.len() && first.iter().zip(&steps).all(|(a, b)| a.is_same(b)) => {}
                Some(_) => {
                    self.meta.cache.miss_reason = Some("target_ambiguous");
                    return Ok(None);
                }
                None => fitting = Some((answer, steps)),
            }
            // It was given for exactly this page.
            if answer.page.is_some() {
                break;
            }
        }
        Ok(fitting.map(|(answer, steps)| {
            self.note_hit(answer);
            let has_changed = |it: &Picked| {
                ![&it.sighting.label, &it.sighting.uncounted].contains(&&it.target.label)
                    || it.sighting.bare_target().attributes != it.target.attributes
            };
            self.meta.cache.healed = steps.iter().flat_map(|step| &step.element).any(has_changed);
            steps
        }))
    }

    /// `is_list`: any number of steps will do, none included.
    pub async fn resolve(&mut self, is_list: bool) -> Result<Resolution> {
        let with_actions = |answer: Answer| {
            serde_json::from_value::<Vec<Action>>(answer.value.clone())
                .ok()
                .filter(|it| !it.is_empty())
                .map(|actions| (answer, actions))
        };
        let answers: Vec<_> = self.recall(&Value::Null)?.into_iter().filter_map(with_actions).collect();
        let readings = local::read(self.instruction);
        let mut refusal = None;
        while !answers.is_empty() || !readings.is_empty() {
            if let Some(steps) = self.replay(&answers).await? {
                return Ok(Resolution { steps, new: None });
            }
            let is_settled = match self.resolve_locally(&readings).await? {
                Finding::Sure(step) => return Ok(Resolution { steps: vec![*step], new: None }),
                Finding::Unsure(error) => refusal.insert(error).kind() == ErrorKind::Ambiguous && answers.is_empty(),
                Finding::Unread => {
                    answers.iter().all(|(answer, _)| answer.page.is_some()) && self.model().await?.is_some()
                }
            };
            if is_settled || !self.may_look_again().await? {
                break;
            }
        }

        let recorded =
            answers.iter().find(|(answer, _)| answer.page.is_none()).and_then(|(_, actions)| actions.first());
        let model = match (self.model().await?, refusal, recorded) {
            (Some(model), ..) => model,
            (None, Some(refusal), _) => return Err(self.without_model(refusal)),
            (None, None, Some(recorded)) => return Err(self.without_model(lost(recorded, self.meta.cache.miss_reason))),
            (None, None, None) => self.require_model().await?,
        };
        let mut asks = 0;
        loop {
            asks += 1;
            let shown = self.show(Detail::Remembered).await?;
            let decision = self.decide(&*model, &shown, is_list, recorded.filter(|_| !is_list)).await?;
            if is_list || !decision.steps.is_empty() {
                // While kept answers disagree, the next one is for this page alone.
                let is_general = decision.is_general && self.meta.cache.miss_reason != Some("target_ambiguous");
                self.meta.cache.healed = recorded.is_some();
                return Ok(Resolution { steps: decision.steps, new: Some((!is_general).then(|| self.digest(&shown))) });
            }
            if self.options.optional || asks == MOST_ASKS || !self.page_changes(&shown).await? {
                let error =
                    Error::new(ErrorKind::NotFound, format!("the model found no one step for {:?}", self.instruction));
                return Err(if decision.reason.is_empty() {
                    error
                } else {
                    error.with_note(format!("it said: {}", decision.reason))
                });
            }
        }
    }
}

/// The error for a recorded step whose element cannot be found again.
pub fn lost(action: &Action, reason: Option<&str>) -> Error {
    let subject = action.target.as_ref().map(Target::to_string).unwrap_or_default();
    match reason {
        Some("target_ambiguous") => {
            Error::new(ErrorKind::Ambiguous, format!("several elements now fit the recorded {subject}"))
        }
        _ => Error::new(ErrorKind::NotFound, format!("the recorded {subject} is not on the page")),
    }
}
