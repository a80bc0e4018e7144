//! `observe`: steps that could be taken, and are not.

use super::action::{Action, Method, Picked, Step};
use super::variables::{Variables, lift_secrets};
use super::verb_call::VerbCall;
use super::{VerbOptions, Verbs};
use crate::base::{ErrorKind, Result};
use crate::browser::{Detail, Moment, Page, Sighting, Target};
use crate::journal::{Meta, Operation};

impl Verbs {
    /// The steps that an instruction asks about. With none, one for each control, and no model is needed.
    pub async fn observe(
        &self,
        page: &Page,
        instruction: Option<&str>,
        options: &VerbOptions,
    ) -> Result<(Vec<Action>, Meta)> {
        let verbs = self.with_secrets_of(page);
        verbs.run_step("observe", instruction, options, Box::pin(verbs.find_actions(page, instruction, options))).await
    }

    async fn find_actions(
        &self,
        page: &Page,
        instruction: Option<&str>,
        own_options: &VerbOptions,
    ) -> Result<(Vec<Action>, Meta)> {
        let (text, options) = &lift_secrets(instruction.unwrap_or_default(), own_options, self.journal.secrets());
        let mut verb_call = VerbCall::open(self, Operation::Observe, page, text, options).await?;
        let steps = match instruction {
            None => verb_call.every_control().await?,
            Some(_) => match verb_call.resolve(true).await {
                Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
                other => other.inspect(|resolution| verb_call.keep_steps(resolution))?.steps,
            },
        };
        // The caller has no variable for a password that it wrote into the instruction, so it gets the text back.
        let secrets = self.journal.secrets();
        let mut passwords = options.variables.clone();
        passwords.retain(|name, value| !own_options.variables.contains_key(name) && secrets.is_password(value));
        let passwords = Variables::new(passwords, secrets);
        let restore_passwords = |action: Action| Action {
            description: passwords.fill(&action.description),
            arguments: action.arguments.iter().map(|argument| passwords.fill(argument)).collect(),
            target: action.target.map(|target| target.map_text(&|text| passwords.fill(text))),
            ..action
        };
        Ok((steps.iter().map(|step| restore_passwords(verb_call.action_of(step))).collect(), verb_call.meta))
    }
}

impl VerbCall<'_> {
    async fn every_control(&self) -> Result<Vec<Step>> {
        let outline = self.view.outline(Detail::Remembered, self.deadline).await?;
        let usable = outline
            .controls
            .iter()
            .filter(|control| !matches!(&*control.role, "img" | "scrollable" | "progressbar" | "meter"));
        let refs: Vec<&str> = usable.map(|control| control.r#ref.as_str()).collect();
        let order: std::collections::HashMap<&str, usize> = refs.iter().copied().zip(0..).collect();
        let mut sightings = self.view.sight_refs(&outline, &refs, Moment::AsShown, self.deadline).await?;
        sightings.sort_by_key(|sighting| order.get(sighting.control.r#ref.as_str()).copied());
        let mut steps = Vec::new();
        for sighting in sightings {
            let frames = self.view.frames_to(&outline, &sighting.control.r#ref, self.deadline).await?;
            let anchors = sighting.chunks.iter().filter(|chunk| chunk.lead && sighting.repeated).cloned().collect();
            let sections = sighting
                .sections
                .iter()
                .find(|it| !it.inside_item && !it.top)
                .map(|it| it.title.clone())
                .into_iter()
                .collect();
            let target =
                Target { frames, anchors, sections, region: Some(sighting.region.clone()), ..sighting.bare_target() };
            steps.push(Step::new(usual_method(&sighting), None, Some(Picked { target, sighting })));
        }
        Ok(steps)
    }
}

fn usual_method(Sighting { control, .. }: &Sighting) -> Method {
    match &*control.role {
        "combobox" | "listbox" if !control.editable => Method::Select,
        "checkbox" | "radio" | "switch" => Method::Check,
        _ if control.input_type == "file" => Method::Upload,
        _ if control.editable => Method::Fill,
        _ => Method::Click,
    }
}
