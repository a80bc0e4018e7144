//! What the journal is told of a step, and of a failure.

use std::sync::Arc;

use serde_json::Value as Json;

use super::arguments::Call;
use super::binding::Returned;
use super::errors;
use super::session::Session;
use crate::base::{ErrorKind, Result};
use crate::browser::{Locator, Page};
use crate::journal::{Detail, Event, Failure, Meta, Occasion, OpenStep, Step};
use crate::secrets::SensitiveArguments;

/// A call's entry in the history, less its outcome.
pub(super) struct Entry {
    pub open: Arc<OpenStep>,
    step: Box<Step>,
    sensitive_arguments: SensitiveArguments,
    is_announced: bool,
    /// Whether it waits in a batch, and so starts only when that is sent.
    is_queued: bool,
    /// Its tab, if that is to be looked at afterwards.
    page: Option<Page>,
}

impl Entry {
    pub fn new(call: &Call, subject: Option<String>, is_queued: bool) -> Self {
        let open = OpenStep::new();
        let is_detailed = call.session.journal.detail() > Detail::Plain;
        let step = Box::new(Step {
            case: call.session.case.clone(),
            location: is_detailed.then(|| errors::place(&call.lua)).flatten(),
            subject,
            ..Step::new(&open, call.name)
        });
        Self {
            open,
            step,
            sensitive_arguments: SensitiveArguments::default(),
            is_announced: false,
            is_queued,
            page: None,
        }
    }

    pub fn set_parameters(&mut self, parameters: Vec<Json>, sensitive_arguments: SensitiveArguments) {
        self.step.parameters = parameters;
        self.sensitive_arguments = sensitive_arguments;
    }

    fn announce(&mut self, session: &Session) {
        if session.journal.detail() > Detail::Plain && !std::mem::replace(&mut self.is_announced, true) {
            session.journal.record_step_start(Step::clone(&self.step), &self.sensitive_arguments);
        }
    }

    /// Looks at the page that the step has left, where that is wanted, and then records the step.
    pub async fn finish(mut self, session: &Session, outcome: &Result<Returned>) {
        let (page, id, has_asked) = (self.page.take(), self.step.id, self.open.usage.lock().is_some());
        let is_planned = self.step.parent.is_some() && !self.step.replayed;
        let holds_secret =
            || self.step.parameters.iter().any(|it| session.host.secrets.contains_secret(&it.to_string()));
        let is_recorded = session.journal.detail() == Detail::Recorded;
        let typed_secret = is_recorded && holds_secret();
        self.record(session, outcome);
        match page.filter(|page| !page.is_closed()) {
            Some(page) if is_recorded => Box::pin(page.record_after(id, typed_secret)).await,
            Some(page) if has_asked || is_planned => {
                Box::pin(page.bear_witness(Occasion::Step(id), session.case.clone())).await
            }
            _ => {}
        }
    }

    pub fn record(mut self, session: &Session, outcome: &Result<Returned>) {
        self.announce(session);
        let step = &mut self.step;
        (step.result, step.meta) = match outcome {
            Ok(Returned::Json(json)) => (json.clone(), None),
            Ok(Returned::Answer { value, meta, .. }) => (value.clone(), Some(Meta::clone(meta))),
            _ => (Json::Null, None),
        };
        session.journal.record_step_end(*self.step, &self.open, outcome.as_ref().err(), &self.sensitive_arguments);
    }
}

impl Call {
    /// Tells that the step begins, now that its arguments are known to be right.
    pub fn announce(&mut self) {
        if let Some(entry) =
            self.entry.as_mut().filter(|it| !it.is_queued && self.session.journal.detail() > Detail::Plain)
        {
            entry.set_parameters(self.taken.clone(), self.sensitive_arguments.clone());
            entry.announce(&self.session);
        }
    }

    /// Notes what the step is about, and records the page as it is before.
    pub async fn approach(&mut self, subject: Option<Locator>) {
        let Some((entry, subject)) = self.entry.as_mut().zip(subject) else { return };
        entry.page = Some(subject.page().clone());
        *self.session.last_used.lock() = entry.page.clone();
        if self.session.journal.detail() == Detail::Recorded {
            Box::pin(subject.record_before(entry.step.id)).await;
        }
    }
}

impl Session {
    /// Tells how a script or a test has ended, and what its page shows, while that is still open.
    pub async fn account_for<T>(&self, outcome: &Result<T>) {
        let occasion = match (outcome, self.journal.detail()) {
            (_, Detail::Plain) | (Ok(_), Detail::Full) => return,
            (Ok(_), _) => Occasion::End,
            // Whoever stopped it is waiting.
            (Err(error), _) if error.kind() == ErrorKind::Cancelled => return,
            (Err(error), _) => {
                self.journal
                    .record(Event::Failure(Box::new(Failure { case: self.case.clone(), error: error.clone() })));
                Occasion::Failure
            }
        };
        if let Some(page) = self.page_in_question() {
            Box::pin(page.bear_witness(occasion, self.case.clone())).await;
        }
    }

    /// The tab that a failure is most likely about.
    fn page_in_question(&self) -> Option<Page> {
        let used = self.last_used.lock().clone().filter(|page| !page.is_closed());
        used.or_else(|| self.last_active()).or_else(|| self.opened_page())
    }
}
