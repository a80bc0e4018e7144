//! The part of a page that one verb works on.

use std::collections::HashSet;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use chromiumoxide::cdp::browser_protocol::dom_debugger::GetEventListenersParams;
use futures_util::future::try_join_all;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::outline::{Detail, Outline};
use super::query::Step;
use super::selector::parse_ref;
use super::sighting::{Sighting, Target};
use super::world::{Setback, World};
use super::{Locator, Page, Query, REPLY_GRACE};
use crate::base::{Deadline, Error, ErrorKind, Result};

/// A request that has been open this long is a long poll, and no longer a sign that the page is still filling.
const LONGEST_LOAD: Duration = Duration::from_secs(2);

/// A page, less what is outside a scope or is to be ignored.
pub(crate) struct View {
    pub page: Page,
    pub scope: Query,
    ignored: Vec<Query>,
    /// What the ignored elements are marked with in the page, if there are any.
    mark: Option<u64>,
}

/// When controls are described.
#[derive(Clone, Copy)]
pub(crate) enum Moment<'a> {
    /// When the outline was made.
    AsShown,
    /// Now. Of a long list, only the rows that may have the word `near` are.
    Now { near: Option<&'a str> },
}

#[derive(Deserialize)]
struct Sighted {
    sightings: Vec<Sighting>,
    next_ref: u64,
}

impl View {
    pub fn new(page: &Page, scope: Query, ignored: Vec<Query>) -> Self {
        static MARKS: AtomicU64 = AtomicU64::new(1);
        let mark = (!ignored.is_empty()).then(|| MARKS.fetch_add(1, Ordering::Relaxed));
        Self { page: page.clone(), scope, ignored, mark }
    }

    /// The scope and the ignored parts, as a script would write them.
    pub fn description(&self) -> Vec<String> {
        let scope = Some(self.scope.to_string()).filter(|scope| !scope.is_empty());
        scope.into_iter().chain(self.ignored.iter().map(|query| format!("not {query}"))).collect()
    }

    /// Waits for the scope and for data that the page has just asked for, and marks what is to be ignored.
    pub async fn settle(&self, deadline: Deadline) -> Result<()> {
        let tab = &self.page.tab;
        let youngest = tab.state.borrow().traffic.age_of_youngest();
        if let Some(left) = youngest.and_then(|age| LONGEST_LOAD.checked_sub(age)) {
            let is_idle =
                |state: &super::tab::TabState| state.traffic.age_of_youngest().is_none_or(|age| age >= LONGEST_LOAD);
            tab.wait_until(deadline.at_most(left), is_idle).await?;
            self.page.let_timers_run(deadline).await;
        }
        self.page.clear_interruptions(deadline).await?;
        if !self.scope.steps().is_empty() {
            self.page.ask::<u64>(&self.scope, "slot", Value::Null, deadline).await?;
        }
        try_join_all(self.ignored.iter().map(|query| self.page.ask::<()>(query, "ignore", json!(self.mark), deadline)))
            .await
            .map(drop)
    }

    pub async fn outline(&self, detail: Detail, deadline: Deadline) -> Result<Outline> {
        self.page.outline(&self.scope, json!({ "ignore": self.mark, "detail": detail }), deadline).await
    }

    /// Runs one of the helper's operations on the scope.
    pub async fn read<T: DeserializeOwned>(&self, operation: &str, mut params: Value, deadline: Deadline) -> Result<T> {
        params["ignore"] = json!(self.mark);
        Ok(self.page.ask(&self.scope, operation, params, deadline).await?.value)
    }

    /// A locator for a fingerprint. Among equals it takes `pin`, the ref that the fingerprint was just made from.
    pub fn locate(&self, target: &Target, pin: Option<&str>) -> Locator {
        let step = |target: &Target, pin| Step::Target {
            target: Target { frames: Vec::new(), ..target.clone() },
            ignore: self.mark,
            pin,
        };
        let steps = target.frames.iter().map(|frame| step(frame, None)).chain([step(target, pin.and_then(ref_number))]);
        Locator { chosen_by_verb: true, ..self.page.find(self.scope.then(steps, format_args!("{target}"))) }
    }

    /// What a fingerprint matches now.
    pub async fn sight(&self, target: &Target, pin: Option<&str>, deadline: Deadline) -> Result<Vec<Sighting>> {
        match self.page.ask(self.locate(target, pin).query(), "sight_target", Value::Null, deadline).await {
            Ok(found) => Ok(self.note_refs(&found.world, found.value)),
            // Several frames fit, so nothing in them is sure.
            Err(error) if error.kind() == ErrorKind::Ambiguous => Ok(Vec::new()),
            Err(error) => Err(error),
        }
    }

    /// Describes some of an outline's controls fully.
    pub async fn sight_refs(
        &self,
        outline: &Outline,
        refs: &[&str],
        moment: Moment<'_>,
        deadline: Deadline,
    ) -> Result<Vec<Sighting>> {
        let (mut sightings, wanted) = (Vec::new(), HashSet::<_>::from_iter(refs.iter().copied()));
        let controls = outline.controls.iter().filter(|it| wanted.contains(&*it.r#ref));
        let roles: HashSet<_> = controls.map(|it| &it.role).collect();
        for (index, (world, number)) in outline.frames.iter().enumerate() {
            let own =
                refs.iter().filter(|it| matches!(parse_ref(it), Some(Step::Ref { frame, .. }) if frame == *number));
            let numbers: Vec<u64> = own.filter_map(|it| ref_number(it)).collect();
            if !numbers.is_empty() {
                let (as_shown, near) = match moment {
                    Moment::AsShown => (true, None),
                    Moment::Now { near } => (false, near),
                };
                let request = json!({
                    "numbers": numbers, "roles": roles, "ignore": self.mark, "as_shown": as_shown, "near": near,
                });
                sightings.extend(self.sight_in(outline, index, world, "sight_refs", request, deadline).await?);
            }
        }
        Ok(sightings)
    }

    /// Describes the smallest elements, in any frame of an outline, whose whole text this is.
    pub async fn sight_text(&self, outline: &Outline, text: &str, deadline: Deadline) -> Result<Vec<Sighting>> {
        let request = json!({ "text": text, "ignore": self.mark });
        let each =
            outline.frames.iter().enumerate().map(|(index, (world, _))| {
                self.sight_in(outline, index, world, "sight_text", request.clone(), deadline)
            });
        Ok(try_join_all(each).await?.concat())
    }

    /// The fingerprints of the frames between the scope and a ref, outermost first.
    pub async fn frames_to(&self, outline: &Outline, r#ref: &str, deadline: Deadline) -> Result<Vec<Target>> {
        let gone = || Error::new(ErrorKind::Stale, "the frame went away");
        let Some(Step::Ref { frame: number, .. }) = parse_ref(r#ref) else { return Err(gone()) };
        let mut index = outline.frames.iter().position(|(_, it)| *it == number).ok_or_else(gone)?;
        let mut frames = Vec::new();
        while index > 0 {
            let place = self
                .page
                .tab
                .state
                .borrow()
                .frames
                .get(&outline.frames[index].0.frame)
                .and_then(|it| it.parent.clone().zip(it.slot));
            let (parent, slot) = place.ok_or_else(gone)?;
            index = outline.frames.iter().position(|(world, _)| world.frame == parent).ok_or_else(gone)?;
            let seen =
                self.sight_in(outline, index, &outline.frames[index].0, "sight_frame", slot.into(), deadline).await?;
            let seen = seen.first().ok_or_else(gone)?;
            let position = (seen.twins > 1).then_some((seen.place, seen.twins));
            let anchors = seen.chunks.iter().filter(|chunk| seen.twins > 1 && chunk.lead).cloned().collect();
            frames.insert(0, Target { position, anchors, ..seen.bare_target() });
        }
        Ok(frames)
    }

    async fn sight_in(
        &self,
        outline: &Outline,
        index: usize,
        world: &World,
        operation: &str,
        request: Value,
        deadline: Deadline,
    ) -> Result<Vec<Sighting>> {
        let steps = if index == 0 { &self.scope.steps()[outline.depth..] } else { &[] };
        let reply_by = deadline.at_least(REPLY_GRACE * 5);
        match world.search(operation, steps, &request, Duration::ZERO, reply_by).await {
            Ok(sighted) => Ok(self.note_refs(world, sighted)),
            Err(Setback::Failed(error)) => Err(error),
            Err(_) => Ok(Vec::new()),
        }
    }

    fn note_refs(&self, world: &World, sighted: Sighted) -> Vec<Sighting> {
        world.note_refs(sighted.next_ref);
        sighted.sightings
    }
}

pub(crate) fn ref_number(r#ref: &str) -> Option<u64> {
    if let Some(Step::Ref { number, .. }) = parse_ref(r#ref) { Some(number) } else { None }
}

impl Locator {
    /// Whether text that is no control would still answer to a click.
    pub(crate) async fn takes_clicks(&self, deadline: Deadline) -> Result<bool> {
        #[derive(Deserialize)]
        struct Listeners {
            listeners: Vec<Value>,
        }
        let found = self.page.ask::<Vec<u64>>(&self.query, "possible_listeners", Value::Null, deadline).await?;
        let (world, deadline) = (&found.world, deadline.at_least(REPLY_GRACE));
        for slot in &found.value {
            let element = world.in_page_world(*slot, deadline).await?;
            let asking = world.session.send(GetEventListenersParams::new(element.clone()));
            world.release(element);
            let Listeners { listeners } = world.reply(asking, deadline).await?;
            if listeners.iter().any(|it| {
                matches!(it["type"].as_str(), Some("click" | "dblclick" | "mousedown" | "mouseup" | "pointerdown"))
            }) {
                return Ok(true);
            }
        }
        Ok(found.value.is_empty())
    }
}
