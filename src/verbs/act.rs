//! `act`: one step, from an instruction or from an observed action.

use serde::Serialize;

use super::action::Action;
use super::local::{self, Finding};
use super::resolve::{Resolution, lost};
use super::variables::lift_secrets;
use super::verb_call::VerbCall;
use super::{Proposal, VerbOptions, Verbs};
use crate::base::{Error, ErrorKind, Result};
use crate::browser::{Detail, Dialog, Download, Locator, Page};
use crate::journal::{Meta, Operation, Source};

/// What `act` is to do.
#[derive(Debug, Clone)]
pub enum Instruction {
    /// One step in plain words.
    Text(String),
    /// A step that `observe` gave, or one written like it.
    Action(Box<Action>),
}

/// What `act` did.
#[derive(Serialize)]
pub struct ActResult {
    /// Always true: a step that fails is an error.
    pub success: bool,
    /// For people.
    pub message: String,
    /// The step.
    pub actions: Vec<Action>,
    /// The dialogs that it opened.
    pub dialogs: Vec<Dialog>,
    /// The tab that it opened.
    #[serde(skip)]
    pub popup: Option<Page>,
    /// The file that it downloaded, which is whole and in the download folder.
    #[serde(skip)]
    pub download: Option<Download>,
}

impl Verbs {
    /// Takes one step and waits for the page to answer. Gives nothing if it is optional and its target is not there.
    pub async fn act(
        &self,
        page: &Page,
        instruction: &Instruction,
        options: &VerbOptions,
    ) -> Result<(Option<ActResult>, Meta)> {
        let verbs = self.with_secrets_of(page);
        let text = match instruction {
            Instruction::Text(text) => text,
            Instruction::Action(action) => &action.description,
        };
        verbs.run_step("act", Some(text), options, Box::pin(verbs.try_act(page, instruction, options))).await
    }

    async fn try_act(
        &self,
        page: &Page,
        instruction: &Instruction,
        options: &VerbOptions,
    ) -> Result<(Option<ActResult>, Meta)> {
        let text = match instruction {
            Instruction::Text(text) if text.trim().is_empty() => return Err(Error::usage("act needs an instruction")),
            Instruction::Text(text) => text.clone(),
            Instruction::Action(action) => action.arguments.join(" "),
        };
        let (text, options) = &lift_secrets(&text, options, self.journal.secrets());
        let mut verb_call = VerbCall::open(self, Operation::Act, page, text, options).await?;
        let resolved = match instruction {
            Instruction::Text(_) => verb_call.resolve(false).await,
            Instruction::Action(action) if action.target.is_none() => {
                return verb_call.act_by_selector(action).await.map(|result| (result, verb_call.meta));
            }
            Instruction::Action(action) => verb_call.await_recorded(action).await,
        };
        let resolution = match resolved {
            Err(error) if options.optional && error.kind() == ErrorKind::NotFound => return Ok((None, verb_call.meta)),
            other => other?,
        };
        verb_call.take_all(&resolution).await.map(|result| (result, verb_call.meta))
    }

    /// Takes a step that a model has chosen from a view of the page, and keeps it as what `instruction` means.
    pub(crate) async fn act_as(
        &self,
        page: &Page,
        instruction: &str,
        choice: Proposal,
        options: &VerbOptions,
    ) -> Result<(Option<ActResult>, Meta)> {
        let (text, options) = &lift_secrets(instruction, options, self.journal.secrets());
        let mut verb_call = VerbCall::open(self, Operation::Act, page, text, options).await?;
        verb_call.recall(&serde_json::Value::Null)?;
        verb_call.meta.source = Source::Model;
        let shown = verb_call.show(Detail::Controls).await?;
        let decision = verb_call.adopt(choice, &shown).await?;
        // Or a script would say one thing and do another.
        if let Finding::Sure(meant) = verb_call.resolve_locally(&local::read(text)).await?
            && decision.steps.iter().any(|step| step.contradicts(&meant))
        {
            let meant = verb_call.action_of(&meant);
            let summary =
                format!("the words mean another element or value: {} ({})", meant.description, meant.selector);
            return Err(Error::new(ErrorKind::Ambiguous, summary));
        }
        let new = Some((!decision.is_general).then(|| verb_call.digest(&shown)));
        verb_call.take_all(&Resolution { steps: decision.steps, new }).await.map(|result| (result, verb_call.meta))
    }
}

impl VerbCall<'_> {
    async fn take_all(&mut self, resolution: &Resolution) -> Result<Option<ActResult>> {
        let mut result = None;
        for step in &resolution.steps {
            let [element, destination] =
                [&step.element, &step.destination].map(|it| it.as_ref().map(|it| self.locator_of(it)));
            result = Some(self.take(self.action_of(step), &step.arguments, element, destination).await?);
        }
        self.keep_steps(resolution);
        Ok(result)
    }

    async fn take(
        &self,
        action: Action,
        arguments: &[String],
        element: Option<Locator>,
        destination: Option<Locator>,
    ) -> Result<ActResult> {
        let taking = self.perform(action.method, element, arguments, destination);
        let ((), aftermath) = self.view.page.act_and_settle(self.options.dialog, taking).await?;
        let message = action.description.clone();
        Ok(ActResult {
            success: true,
            message,
            actions: vec![action],
            dialogs: aftermath.dialogs,
            popup: aftermath.popup,
            download: aftermath.download,
        })
    }

    async fn await_recorded(&self, action: &Action) -> Result<Resolution> {
        loop {
            match self.find_again(action).await? {
                Ok(step) => return Ok(Resolution { steps: vec![step], new: None }),
                Err(reason) if self.deadline.has_passed() => {
                    return Err(lost(action, Some(reason)).with_hint("observe again"));
                }
                Err(_) => self.pause().await?,
            }
        }
    }

    async fn act_by_selector(&self, action: &Action) -> Result<Option<ActResult>> {
        let find = |selector: &String| {
            self.view.scope.locator(selector).map(|query| self.view.page.find(query).chosen_by_verb())
        };
        let element = Some(&action.selector).filter(|selector| !selector.is_empty()).map(find).transpose()?;
        let destination =
            action.arguments.first().filter(|_| action.method == super::Method::Drag).map(find).transpose()?;
        let arguments = action.arguments.iter().map(|argument| self.hide_secrets(argument)).collect();
        let description = if action.description.is_empty() {
            format!("{} {}", action.method, action.selector)
        } else {
            action.description.clone()
        };
        if let Some(element) = element.as_ref().filter(|_| self.options.optional) {
            match element
                .read::<u64>(
                    "slot",
                    ().into(),
                    crate::browser::WaitOptions { timeout: Some(crate::base::Millis(self.deadline.remaining())) },
                )
                .await
            {
                Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
                other => drop(other?),
            }
        }
        self.take(Action { arguments, description, ..action.clone() }, &action.arguments, element, destination)
            .await
            .map(Some)
    }
}
