//! The outline of a page: each frame's own, spliced together.

use std::time::Duration;

use futures_util::future::{BoxFuture, join_all};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::ask::Found;
use super::query::Step;
use super::selector::parse_ref;
use super::world::{Setback, World};
use super::{Control, Page, Query, WaitOptions};
use crate::base::{Deadline, Error, Millis, Result, text};

/// How long a child frame may hold up the outline.
const FRAME_PATIENCE: Duration = Duration::from_millis(1500);

/// What to outline.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct SnapshotOptions {
    /// 15 seconds unless given.
    pub timeout: Option<Millis>,
    /// Outline this element only.
    pub scope: Option<Query>,
    /// Stop at about this size, with a last line that says how much is left out.
    pub max_tokens: Option<usize>,
}

/// How much an outline says beside its text.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Detail {
    Text,
    /// A list of the controls.
    Controls,
    /// The list, and the page keeps each control's surroundings for when a model has chosen.
    Remembered,
}

#[derive(Default)]
pub(crate) struct Outline {
    pub text: String,
    pub controls: Vec<Control>,
    pub title: String,
    pub language: String,
    /// Why each frame that is left out could not be read.
    pub unread: Vec<Error>,
    /// Each document, with its number in refs. The scope's comes first.
    pub(super) frames: Vec<(World, Option<u64>)>,
    /// How many of the scope's steps lead to its frame.
    pub(super) depth: usize,
}

impl Outline {
    /// The number of a ref, if it is in the frame that the outline starts in.
    pub fn own_ref(&self, r#ref: &str) -> Option<u64> {
        match parse_ref(r#ref)? {
            Step::Ref { frame, number } if frame == self.frames.first()?.1 => Some(number),
            _ => None,
        }
    }
}

#[derive(Deserialize)]
struct FrameOutline {
    lines: Vec<Line>,
    controls: Vec<Control>,
    next_ref: u64,
    title: String,
    language: String,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Line {
    Text(String),
    Frame { slot: u64, indent: usize },
}

impl Page {
    /// The page's visible text, structure and controls, as a model sees it.
    pub async fn snapshot(&self, SnapshotOptions { timeout, scope, max_tokens }: SnapshotOptions) -> Result<String> {
        let request = json!({ "detail": Detail::Text });
        let outline = self.outline(&scope.unwrap_or_default(), request, WaitOptions { timeout }.deadline()).await?;
        Ok(shorten(outline.text, max_tokens.unwrap_or(usize::MAX)))
    }

    pub(super) async fn outline(&self, scope: &Query, request: Value, deadline: Deadline) -> Result<Outline> {
        let Found { value, world, depth, .. } = self.ask(scope, "outline", request.clone(), deadline).await?;
        Ok(Outline { depth, ..self.with_child_frames(value, world, &request).await })
    }

    /// Splices in the outline of each child frame. They are read side by side.
    fn with_child_frames<'a>(&'a self, own: FrameOutline, world: World, request: &'a Value) -> BoxFuture<'a, Outline> {
        Box::pin(async move {
            world.note_refs(own.next_ref);
            let slots = own
                .lines
                .iter()
                .filter_map(|line| if let Line::Frame { slot, .. } = line { Some(*slot) } else { None });
            let reading: Vec<_> = slots.map(|slot| self.read_child(&world, slot, request)).collect();
            let mut children = join_all(reading).await.into_iter();
            let number = self.tab.state.borrow().frames.get(&world.frame).and_then(|frame| frame.number);
            let FrameOutline { lines, controls, title, language, .. } = own;
            let mut whole = Outline { controls, title, language, frames: vec![(world, number)], ..Outline::default() };
            for line in lines {
                match line {
                    Line::Text(line) => whole.text.extend([&line, "\n"]),
                    Line::Frame { indent, .. } => {
                        let child = children.next().unwrap_or(Err(Setback::Left)).unwrap_or_else(|why| Outline {
                            text: "(not loaded)".into(),
                            unread: vec![why.into()],
                            ..Outline::default()
                        });
                        let margin = " ".repeat(indent);
                        whole.text.extend(child.text.lines().flat_map(|line| [&margin, line, "\n"]));
                        whole.controls.extend(child.controls);
                        whole.frames.extend(child.frames);
                        whole.unread.extend(child.unread);
                    }
                }
            }
            whole.text.pop();
            whole
        })
    }

    async fn read_child(&self, parent: &World, slot: u64, request: &Value) -> Result<Outline, Setback> {
        let (own, world) = self.ask_child(parent, slot, "outline", request).await?;
        Ok(self.with_child_frames(own, world, request).await)
    }

    /// Runs an operation in the frame in a slot, which is given only so long.
    pub(super) async fn ask_child<T: serde::de::DeserializeOwned>(
        &self,
        parent: &World,
        slot: u64,
        operation: &str,
        request: &Value,
    ) -> Result<(T, World), Setback> {
        let deadline = Deadline::after(FRAME_PATIENCE);
        let world = World::of(&self.tab, &parent.child_frame(slot, deadline).await?, deadline).await?;
        let answer = world.search(operation, &[], request, deadline.remaining(), deadline.extended(FRAME_PATIENCE));
        Ok((answer.await?, world))
    }
}

fn shorten(outline: String, max_tokens: usize) -> String {
    if text::estimate_tokens(&outline) <= max_tokens {
        return outline;
    }
    let mut used = 0;
    let kept: Vec<&str> = (outline.lines())
        .take_while(|line| {
            used += text::estimate_tokens(line) + 1;
            used <= max_tokens
        })
        .collect();
    let left_out = outline.lines().count() - kept.len();
    format!("{}\n({left_out} more lines are left out; raise max_tokens or pass a scope)", kept.join("\n"))
}
