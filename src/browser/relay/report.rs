//! What the relay did of a step. `relay.js` describes the fields.

use std::time::Duration;

use serde::Deserialize;
use serde_json::Value;

use crate::base::{Deadline, Result};
use crate::browser::gesture::{Conclusion, Verdict, unaccounted};
use crate::browser::input::InputDestination;
use crate::browser::navigation::Started;
use crate::browser::world::{Outcome, Setback};
use crate::browser::{Page, Point, Query};
use crate::cdp::CallError;

#[derive(Default, Deserialize)]
#[serde(default)]
pub(in crate::browser) struct Report {
    pub clean: bool,
    pub sent: bool,
    halted: bool,
    leaving: bool,
    replaced: bool,
    answer: Option<Outcome<Value>>,
    first: Value,
    conclusion: Option<Outcome<Conclusion>>,
    pub started: Option<Started>,
    pub url: Option<String>,
    spent: f64,
}

impl Report {
    pub fn spent(&self) -> Duration {
        Duration::try_from_secs_f64(self.spent / 1000.0).unwrap_or_default()
    }

    /// Keeps the host's picture of the mouse and the focus true.
    pub(super) fn note_input(&self, page: &Page) {
        if let (true, Some(Outcome::Value(answer))) = (self.sent, &self.answer) {
            page.tab.state.send_modify(|state| state.last_frame_used = page.tab.id.clone());
            Point::deserialize(answer).into_iter().for_each(|point| page.mouse().let_go_at(point));
        }
    }

    /// Returns the field that a typing step was prepared for, if the step got that far.
    pub(super) fn get_destination(&self) -> Option<InputDestination> {
        let Some(Outcome::Value(answer)) = &self.answer else { return None };
        Some(InputDestination::deserialize(answer).unwrap_or_default())
    }

    /// The account of an action's input, as if the host had sent it. Nothing if the action is still to be done.
    pub async fn conclusion(self, page: &Page, query: &Query, deadline: Deadline) -> Result<Option<Conclusion>> {
        let done = |value| Some(Conclusion { verdict: Verdict::Landed, landed: 1, value, ..Conclusion::default() });
        if !self.sent {
            return match self.answer.map(|answer| answer.into_result(&page.tab)) {
                Some(Ok(value)) => Ok(done(value)),
                Some(Err(Setback::Failed(error))) => Err(page.about(query, error)),
                // A change that took its own document away has been made.
                _ => Ok(self.first.get("done").cloned().and_then(done)),
            };
        }
        let conclusion = match self.conclusion.map(|it| it.into_result(&page.tab)) {
            Some(Ok(conclusion)) => conclusion,
            Some(Err(Setback::Failed(error) | Setback::Passing(error))) => return Err(page.about(query, error)),
            _ if self.halted && !self.leaving && !self.replaced => return Err(CallError::Unanswered(deadline).into()),
            _ => Conclusion::of_lost_document(Verdict::deserialize(&self.first).unwrap_or_default()),
        };
        if conclusion.verdict == Verdict::Unseen && !page.is_safe_to_repeat(|| !self.replaced).await {
            return page.tab.check_open().and(Err(unaccounted()));
        }
        Ok(Some(conclusion))
    }
}
