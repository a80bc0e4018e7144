//! The frames of one tab, as its events describe them.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use tokio::sync::OnceCell;

use super::world::Installed;
use crate::cdp::Session;

#[derive(Default)]
pub(super) struct Frame {
    pub parent: Option<String>,
    /// Its document's.
    pub origin: String,
    /// What the parent's helper calls this frame's element.
    pub slot: Option<u64>,
    /// What refs call this frame's document.
    pub number: Option<u64>,
    /// The document's isolated world. Each document has a new cell, which so identifies it.
    pub world: Arc<OnceCell<Installed>>,
    /// A navigation that has been asked for and has not ended, with its place among all of the tab's.
    pub leaving: Option<u64>,
}

pub(super) struct Frames {
    main_id: String,
    main: Frame,
    children: HashMap<String, Frame>,
    /// The frames that have a process, and so a session, of their own.
    pub remote: HashMap<String, Session>,
    /// The whole context's.
    last_number: Arc<AtomicU64>,
}

impl Frames {
    pub fn new(main_id: String, last_number: Arc<AtomicU64>) -> Self {
        Self { main_id, main: Frame::default(), children: HashMap::new(), remote: HashMap::new(), last_number }
    }

    pub fn main(&self) -> &Frame {
        &self.main
    }

    pub fn children(&self) -> impl Iterator<Item = (&String, &Frame)> {
        self.children.iter()
    }

    pub fn get(&self, id: &str) -> Option<&Frame> {
        if id == self.main_id { Some(&self.main) } else { self.children.get(id) }
    }

    pub fn get_mut(&mut self, id: &str) -> Option<&mut Frame> {
        if id == self.main_id { Some(&mut self.main) } else { self.children.get_mut(id) }
    }

    /// A child frame, added if it is new. A page that returns from the back/forward cache does not announce its frames.
    pub fn child(&mut self, id: &str, parent: &str) -> &mut Frame {
        self.children
            .entry(id.to_owned())
            .or_insert_with(|| Frame { parent: Some(parent.to_owned()), ..Frame::default() })
    }

    /// The session of the nearest frame at or above `id` that has its own, unless that is the main frame.
    pub fn remote_session(&self, id: &str) -> Option<&Session> {
        std::iter::successors(Some(id), |id| self.children.get(*id)?.parent.as_deref())
            .find_map(|id| self.remote.get(id))
    }

    /// The number that refs into this frame's document start with. No two documents get the same.
    pub fn number(&mut self, id: &str) -> Option<u64> {
        let next = || self.last_number.fetch_add(1, Ordering::Relaxed) + 1;
        Some(*self.children.get_mut(id)?.number.get_or_insert_with(next))
    }

    /// The frame has a new document, or has moved to another process.
    pub fn renew(&mut self, id: &str) {
        if let Some(frame) = self.get_mut(id) {
            *frame = Frame { parent: frame.parent.take(), slot: frame.slot, ..Frame::default() };
        }
        self.remove_children(id);
    }

    pub fn remove(&mut self, id: &str) {
        self.children.remove(id);
        self.remove_children(id);
    }

    fn remove_children(&mut self, id: &str) {
        let gone: Vec<_> = self.children.extract_if(|_, frame| frame.parent.as_deref() == Some(id)).collect();
        gone.iter().for_each(|(child, _)| self.remove_children(child));
    }
}
