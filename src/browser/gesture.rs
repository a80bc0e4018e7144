//! Sending input under the page's guard, and trying again only when none of it got through.

use std::time::Duration;

use futures_util::future::join_all;
use serde::Deserialize;
use serde_json::Value;

use super::ask::{Found, RETRY_PAUSE};
use super::world::{Setback, World};
use super::{Locator, NAVIGATION_TIMEOUT, Page, REPLY_GRACE};
use crate::base::{Deadline, Error, ErrorKind, Result};
use crate::cdp::Call;

/// How long a page's state gets to follow input that has landed.
pub(super) const CONFIRM_PATIENCE: Duration = Duration::from_secs(1);

/// How long a frame that the action is not about may hold it up.
const BYSTANDER_PATIENCE: Duration = Duration::from_millis(250);

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Verdict {
    /// The guard saw no input.
    #[default]
    Unseen,
    /// It cancelled input that was about to reach something else.
    Missed,
    /// The press landed, but the element moved from under the release.
    Slipped,
    Landed,
}

#[derive(Default, Deserialize)]
pub(super) struct Conclusion {
    pub verdict: Verdict,
    pub obstacle: String,
    /// How many presses or keys reached the element.
    pub landed: usize,
    pub value: Value,
    /// The document went away after the first of the input landed.
    #[serde(skip)]
    pub left: bool,
}

impl Conclusion {
    /// From the guard's verdict on the first input alone.
    pub fn of_lost_document(verdict: Verdict) -> Self {
        let left = verdict == Verdict::Landed;
        Self { verdict, left, landed: usize::from(left), obstacle: "the page was replaced".into(), ..Self::default() }
    }
}

/// Guards that are armed, and the operation that undoes that. However the action ends, they do not stay so.
pub(super) struct Armed(pub Vec<World>, pub &'static str);

impl Armed {
    /// Awaited, or raw keys that follow could overtake it and be cancelled.
    pub async fn lift(mut self) {
        tell_all(&std::mem::take(&mut self.0), self.1).await;
    }
}

impl Drop for Armed {
    fn drop(&mut self) {
        self.0.iter().for_each(|world| world.notify(self.1));
    }
}

pub(super) fn unaccounted() -> Error {
    Error::new(ErrorKind::Stale, "the page changed as the input was sent, and it is not known where all of that went")
        .with_hint("wait for the page to settle before this step, for example with expect(...)")
}

async fn tell_all(worlds: &[World], operation: &str) {
    let deadline = Deadline::after(BYSTANDER_PATIENCE);
    join_all(worlds.iter().map(|world| world.call::<()>(operation, &Value::Null, deadline))).await;
}

impl Page {
    /// Sends the input that an armed guard is waiting for, and gives the guard's account of it.
    pub(super) async fn send_guarded<T>(
        &self,
        Found { world, first_verdict: first, .. }: Found<T>,
        deadline: Deadline,
        input: impl FnOnce() -> Vec<Call>,
    ) -> Result<Conclusion> {
        self.tab.state.send_modify(|state| state.last_frame_used = world.frame.clone());
        let (mut armed, world) = (Armed(vec![world.clone()], "disarm"), &world);
        let delivered = self.delivered(input(), deadline).await;
        self.unless_closed_by_action(delivered)?;

        // Commands of two domains may overtake each other, so this goes only after the input's replies.
        let concluding = world.start("conclude", &[], &Value::Null, CONFIRM_PATIENCE);
        armed.0.clear();
        let concluded = world.finish::<Conclusion>(concluding, deadline.at_least(CONFIRM_PATIENCE + REPLY_GRACE)).await;
        let conclusion = match concluded {
            Ok(conclusion) => conclusion,
            Err(Setback::Left) => self.conclude_without(world, first).await?,
            Err(Setback::Failed(error)) if error.kind() == ErrorKind::Timeout && self.is_leaving() => {
                let _ = deadline.bound(self.settle_navigation(Deadline::after(NAVIGATION_TIMEOUT))).await;
                self.conclude_without(world, first).await?
            }
            Err(Setback::Failed(error)) if error.kind() == ErrorKind::Closed => {
                self.unless_closed_by_action(Err(error.clone()))?;
                Some(self.conclude_without(world, first).await?).filter(|it| it.left).ok_or(error)?
            }
            Err(other) => return Err(other.into()),
        };
        if conclusion.verdict == Verdict::Unseen && !self.is_safe_to_repeat(|| world.is_current()).await {
            return Err(unaccounted());
        }
        Ok(conclusion)
    }

    fn is_leaving(&self) -> bool {
        self.tab.state.borrow().frames.main().leaving.is_some()
    }

    /// The document cannot be asked any more, so its first word has to do.
    async fn conclude_without(&self, world: &World, first: Option<Call>) -> Result<Conclusion> {
        let verdict =
            world.finish(first.ok_or(Setback::Left)?, Deadline::after(BYSTANDER_PATIENCE)).await.unwrap_or_default();
        Ok(Conclusion::of_lost_document(verdict))
    }

    /// Whether input that its own guard never saw is known to have had no effect.
    pub(super) async fn is_safe_to_repeat(&self, has_stayed: impl FnOnce() -> bool) -> bool {
        let deadline = Deadline::after(REPLY_GRACE);
        let worlds = self.worlds_except(None, deadline).await;
        let strays = join_all(worlds.iter().map(|it| it.call::<u64>("strays", &Value::Null, deadline))).await;
        // Every frame has a guard, so if all of them stayed and none saw it, the browser dropped it.
        let frames = self.tab.state.borrow().frames.children().count() + 1;
        let all_answered = has_stayed() && strays.iter().flatten().count() == frames;
        all_answered || strays.iter().flatten().any(|&count| count > 0)
    }

    pub(super) async fn worlds_except(&self, frame: Option<&String>, deadline: Deadline) -> Vec<World> {
        let ids: Vec<_> = {
            let state = self.tab.state.borrow();
            [&self.tab.id]
                .into_iter()
                .chain(state.frames.children().map(|(id, _)| id))
                .filter(|id| Some(*id) != frame)
                .cloned()
                .collect()
        };
        join_all(ids.iter().map(|id| World::of(&self.tab, id, deadline))).await.into_iter().flatten().collect()
    }

    /// As [`Self::send_guarded`], while every other frame cancels typing in case one of them takes the focus.
    pub(super) async fn type_guarded<T>(
        &self,
        armed: Found<T>,
        deadline: Deadline,
        input: impl FnOnce() -> Vec<Call>,
    ) -> Result<Conclusion> {
        let others = self.fence_frames_but(&armed.world.frame).await;
        let conclusion = self.send_guarded(armed, deadline, input).await;
        others.lift().await;
        conclusion
    }

    pub(super) async fn fence_frames_but(&self, frame: &String) -> Armed {
        let others = Armed(self.worlds_except(Some(frame), Deadline::after(BYSTANDER_PATIENCE)).await, "disarm");
        tell_all(&others.0, "fence").await;
        others
    }

    /// Waits until the page has handled input.
    pub(super) async fn delivered(&self, input: Vec<Call>, deadline: Deadline) -> Result<()> {
        for call in input {
            call.done(deadline.at_least(REPLY_GRACE)).await?;
        }
        Ok(())
    }
}

impl Locator {
    /// Pauses before the next try, or fails with what was in the way if there is no time for one.
    pub(super) async fn before_retry(&self, obstacle: Error, deadline: Deadline) -> Result<()> {
        if deadline.has_passed() {
            return Err(self.page.gave_up(&self.query, obstacle, deadline));
        }
        tokio::time::sleep(RETRY_PAUSE).await;
        Ok(())
    }

    pub(super) fn obstacle(&self, conclusion: &Conclusion) -> Error {
        let error = Error::new(ErrorKind::Timeout, "the input kept missing the element, and was cancelled each time");
        match conclusion.verdict {
            Verdict::Unseen => error.with_note("it never reached the element's frame"),
            _ => error.with_note(self.page.tab.quote(&conclusion.obstacle)),
        }
    }
}
