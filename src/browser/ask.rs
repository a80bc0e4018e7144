//! Asking the page about a locator: across its frames, and through its navigations, until the deadline.

use std::time::Duration;

use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::query::Step;
use super::world::{Setback, World};
use super::{Page, Point, Query, REPLY_GRACE};
use crate::base::{Deadline, Error, ErrorKind, Result};
use crate::cdp::Call;

/// The longest that one call waits in the page. Between calls the locator's frames are looked up
/// afresh, and a call whose caller has gone does not act much later.
pub(super) const LONGEST_WAIT: Duration = Duration::from_millis(1000);

/// The same, while a locator handler may have to clear the way.
const WAIT_BETWEEN_HANDLERS: Duration = Duration::from_millis(100);

/// The operations that arm the guard or change the page.
const ACTING: [&str; 5] = ["aim", "ready_to_fill", "ready_for_keys", "select_options", "attach_files"];

/// The pause before trying again where there is no event to wait for.
pub(super) const RETRY_PAUSE: Duration = Duration::from_millis(5);

/// An operation's value, the document that gave it, and how many of the steps it took to get there.
pub(super) struct Found<T> {
    pub value: T,
    pub world: World,
    pub depth: usize,
    /// For an operation that arms the guard: its verdict on the first input, still to come.
    pub first_verdict: Option<Call>,
}

#[derive(serde::Deserialize)]
struct Done<T> {
    done: T,
}

/// An acting operation whose caller may give up on it. It must then neither go on waiting nor leave the guard armed.
struct Underway(Option<World>);

impl Drop for Underway {
    fn drop(&mut self) {
        self.0.iter().for_each(|world| world.notify("abandon"));
    }
}

impl Page {
    /// Runs one of the helper's operations on what `query` matches, waiting as long as its failure may pass.
    pub(super) async fn ask<T: DeserializeOwned>(
        &self,
        query: &Query,
        operation: &str,
        params: Value,
        deadline: Deadline,
    ) -> Result<Found<T>> {
        let overtime = deadline.at_least(REPLY_GRACE);
        loop {
            if ACTING.contains(&operation) || operation == "require" {
                self.clear_interruptions(deadline).await?;
            }
            let error = match self.ask_once(query, operation, &params, deadline).await {
                Ok(found) => return Ok(found),
                Err(Setback::Failed(error)) => return Err(self.about(query, error)),
                Err(Setback::Passing(_)) if !deadline.has_passed() => continue,
                Err(Setback::Passing(error)) => error,
                // Even a call with no time left gets one look at a document that stays.
                Err(_) if !overtime.has_passed() => {
                    tokio::time::sleep(RETRY_PAUSE).await;
                    continue;
                }
                Err(_) => Error::new(ErrorKind::Timeout, "the page or its frame kept changing, or never loaded"),
            };
            return Err(self.gave_up(query, error, deadline));
        }
    }

    async fn ask_once<T: DeserializeOwned>(
        &self,
        query: &Query,
        operation: &str,
        params: &Value,
        deadline: Deadline,
    ) -> Result<Found<T>, Setback> {
        let (mut frame, mut depth) = self.starting_point(query.steps())?;
        let mut is_hidden = false;
        loop {
            // Nothing inside a hidden frame changes when it is shown.
            let patience = deadline.remaining().min(match is_hidden {
                true => RETRY_PAUSE * 4,
                false if self.tab.interruptions.are_possible() => WAIT_BETWEEN_HANDLERS,
                false => LONGEST_WAIT,
            });
            let reply_by = deadline.at_least(patience + REPLY_GRACE);
            let mut world = World::of(&self.tab, &frame, reply_by).await?;
            world.hidden = is_hidden;
            // Asked ahead of the operation, so that it waits in the page before any input is sent. Input
            // overtakes calls, and once it has started a navigation nothing more reaches this document.
            let first_verdict =
                ACTING.contains(&operation).then(|| world.start("first_verdict", &[], &Value::Null, Duration::ZERO));
            let mut underway = Underway(first_verdict.is_some().then(|| world.clone()));
            let outcome = world.search(operation, &query.steps()[depth..], params, patience, reply_by).await;
            underway.0.take_if(|_| !matches!(outcome, Err(Setback::Failed(_))));
            match (outcome, first_verdict) {
                (Err(Setback::Enter { slot, step, hidden }), _) => {
                    is_hidden |= hidden;
                    frame = world.child_frame(slot, reply_by).await?;
                    depth += step;
                }
                // A change that took its own document away has been made, and must not be made again.
                (Err(Setback::Left), Some(first)) => {
                    let Done { done } =
                        world.finish(first, Deadline::after(RETRY_PAUSE * 20)).await.map_err(|_| Setback::Left)?;
                    return Ok(Found { value: done, world, depth, first_verdict: None });
                }
                (outcome, first_verdict) => return outcome.map(|value| Found { value, world, depth, first_verdict }),
            }
        }
    }

    /// The frame and the step to start from. A ref names its own frame, whatever comes before it.
    fn starting_point(&self, steps: &[Step]) -> Result<(String, usize)> {
        if let [Step::Held { frame }] = steps {
            return Ok((frame.clone(), 0));
        }
        let last_ref = steps.iter().enumerate().rev().find_map(|(at, step)| match step {
            Step::Ref { frame, .. } => Some((at, *frame)),
            _ => None,
        });
        let Some((at, number @ Some(_))) = last_ref else {
            return Ok((self.tab.id.clone(), last_ref.map_or(0, |(at, _)| at)));
        };
        let state = self.tab.state.borrow();
        let frame = state.frames.children().find(|(_, frame)| frame.number == number).map(|(id, _)| (id.clone(), at));
        frame.ok_or_else(|| {
            Error::new(ErrorKind::Stale, "the frame that the ref was in is gone").with_hint("take a new snapshot")
        })
    }

    pub(super) fn about(&self, query: &Query, error: Error) -> Error {
        if query.steps().is_empty() { error } else { error.with_first_note(format!("looking for: {query}")) }
    }

    /// Adds what was being waited for, and where, to the last failure before the deadline.
    pub(super) fn gave_up(&self, query: &Query, error: Error, deadline: Deadline) -> Error {
        let subject = if query.steps().is_empty() { "the page".to_owned() } else { query.to_string() };
        let state = self.tab.state.borrow();
        let failed = if state.unreachable { " (which failed to load)" } else { "" };
        let is_forbidden = |origin: &&String| origin.parse().is_ok_and(|url| self.tab.context.check(&url).is_err());
        let blocked = state.frames.children().map(|(_, frame)| &frame.origin).find(is_forbidden);
        let error =
            blocked.iter().fold(error, |error, it| error.with_note(format!("the domain policy blocked a frame: {it}")));
        let error = error.with_first_note(format!("waited {deadline} for: {subject}"));
        error.with_note(format!("at: {}{failed}", self.tab.quote(&state.url)))
    }

    /// Carries points from a frame's viewport up to the page's. With `check`, nothing may cover the first on the way.
    pub(super) async fn lift(
        &self,
        from: &World,
        mut points: Vec<Point>,
        check: bool,
        deadline: Deadline,
    ) -> Result<Vec<Point>, Setback> {
        let deadline = deadline.at_least(REPLY_GRACE);
        let mut frame = from.frame.clone();
        while frame != self.tab.id {
            let place = self.tab.state.borrow().frames.get(&frame).and_then(|it| it.parent.clone().zip(it.slot));
            let (parent, slot) = place.ok_or(Setback::Left)?;
            let request = json!({ "slot": slot, "points": points, "check": check });
            points = World::of(&self.tab, &parent, deadline).await?.call("lift", &request, deadline).await?;
            frame = parent;
        }
        Ok(points)
    }
}
