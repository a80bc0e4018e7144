//! Builds the record of a step, for a Lua binding or for a direct call of the Rust API.

use std::pin::Pin;
use std::sync::atomic::Ordering;

use serde_json::Value;

use super::{Detail, Event, Journal, Meta, OpenStep, Step};
use crate::base::{Error, Result};
use crate::secrets::{SecretRegistry, SensitiveArguments, StepState, is_sensitive_name};

/// The description of one call of the Rust API.
#[derive(Default)]
pub(crate) struct ApiCall {
    /// The name of the corresponding Lua method.
    pub method: &'static str,
    pub subject: Option<String>,
    pub parameters: Vec<Value>,
    pub sensitive_arguments: SensitiveArguments,
}

impl Journal {
    /// Returns a handle to this journal that also records each call of the Rust API as a step.
    pub(crate) fn with_api_steps(self) -> Self {
        Self { records_api_steps: true, ..self }
    }

    /// Runs `work` as a step and masks its error, unless it is a part of another step or of a script.
    ///
    /// `work` is boxed because each enclosing future would otherwise store another copy of its state.
    pub(crate) async fn run_api_step<T>(
        &self,
        describe_call: impl FnOnce() -> ApiCall,
        get_meta: fn(&T) -> Option<Meta>,
        work: Pin<Box<impl Future<Output = Result<T>>>>,
    ) -> Result<T> {
        if !self.records_api_steps || OpenStep::current().is_some() {
            return work.await;
        }
        let ApiCall { method, subject, parameters, sensitive_arguments } = describe_call();
        let open_step = OpenStep::new();
        let mut step = Step { subject, parameters, ..Step::new(&open_step, method) };
        if self.detail > Detail::Plain {
            self.record_step_start(step.clone(), &sensitive_arguments);
        }
        let outcome = open_step.during(work).await;
        step.meta = outcome.as_ref().ok().and_then(get_meta);
        self.record_step_end(step, &open_step, outcome.as_ref().err(), &sensitive_arguments);
        outcome.map_err(|error| self.secrets.mask_error(error))
    }

    pub(crate) fn record_step_start(&self, mut step: Step, sensitive_arguments: &SensitiveArguments) {
        step.omit_arguments(sensitive_arguments, StepState::Running, &self.secrets);
        self.record(Event::Start(Box::new(step)));
    }

    pub(crate) fn record_step_end(
        &self,
        mut step: Step,
        open_step: &OpenStep,
        error: Option<&Error>,
        sensitive_arguments: &SensitiveArguments,
    ) {
        step.error = error.map(Error::message);
        step.end_time = jiff::Timestamp::now();
        step.token_usage = open_step.usage.lock().or(step.meta.as_ref().map(|meta| meta.usage));
        step.omit_arguments(sensitive_arguments, StepState::Ended(error), &self.secrets);
        self.record(Event::Step(Box::new(step)));
    }
}

impl Step {
    /// Creates the record of a step that starts now.
    pub(crate) fn new(open_step: &OpenStep, method: &'static str) -> Self {
        let now = jiff::Timestamp::now();
        let parent = open_step.parent.as_ref();
        Self {
            id: open_step.id,
            parent: parent.map(|parent| parent.id),
            case: None,
            location: None,
            replayed: parent.is_some_and(|parent| parent.is_replaying.load(Ordering::Relaxed)),
            method,
            subject: None,
            parameters: Vec::new(),
            result: Value::Null,
            error: None,
            timestamp: now,
            end_time: now,
            token_usage: None,
            meta: None,
        }
    }

    fn omit_arguments(
        &mut self,
        sensitive_arguments: &SensitiveArguments,
        state: StepState<'_>,
        secrets: &SecretRegistry,
    ) {
        let has_sensitive_subject = self.subject.as_deref().is_some_and(is_sensitive_name);
        let omitted_texts = sensitive_arguments.list_omitted(state, has_sensitive_subject);
        for value in self.parameters.iter_mut().chain([&mut self.result]) {
            SensitiveArguments::omit_from_json(value, &omitted_texts, secrets);
        }
        // `fill` returns the text as the field has reformatted it.
        if !omitted_texts.is_empty() && self.result.is_string() {
            self.result = Value::Null;
        }
    }
}
