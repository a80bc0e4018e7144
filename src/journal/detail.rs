//! What a run tells only to those who ask for it, since it costs time to find out.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::base::{Error, Usage};
use crate::secrets::SecretRegistry;

/// How much a [`Sink`](super::Sink) wants to hear.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Detail {
    /// What scripts print, log and emit, and their steps and model calls once those have ended.
    #[default]
    Plain,
    /// Also the start and the line of each step, prompts and answers, and what the page showed after a step that
    /// asked a model and at a failure.
    Full,
    /// Also a film, the documents round each step, requests and console messages.
    Recorded,
}

/// One test of a file, or one row.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Case {
    /// The script's name.
    pub script: String,
    /// It is empty while a test file's top level runs.
    pub name: String,
}

/// The progress of a crawl, from which a subscriber can tell whether the emitted records are complete.
#[derive(Debug, Clone, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum CrawlEvent {
    /// With `is_resumed`, the crawl skips the pages that `state_path` lists as completed.
    Started { state_path: Option<PathBuf>, is_resumed: bool },
    /// The visitor returned. `page_id` is the same in every run that visits this URL with this `state`.
    PageVisited { page_id: String },
    /// The page could not be loaded, or its links could not be read.
    PageFailed { page_id: String },
    /// With `is_paused`, the crawl reached `max_pages` and its `state` has the remaining pages.
    Finished { is_paused: bool },
}

/// One prompt, and its answer.
#[derive(Debug, Clone, Serialize)]
#[allow(missing_docs)]
pub struct Exchange {
    /// The step that asked.
    pub step: Option<u64>,
    pub model: String,
    pub system: String,
    pub messages: Vec<String>,
    pub answer: String,
    pub usage: Usage,
}

/// Why a script or a test failed.
#[derive(Debug, Clone, Serialize)]
#[allow(missing_docs)]
pub struct Failure {
    pub case: Option<Arc<Case>>,
    pub error: Error,
}

/// When a page was looked at.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Occasion {
    /// After the step with this id.
    Step(u64),
    /// After a [`Failure`].
    Failure,
    /// At the end of a recorded script that passed.
    End,
}

/// What a page showed. A part that it did not give in time is left out.
#[derive(Debug, Clone, Serialize)]
#[allow(missing_docs)]
pub struct Sight {
    pub occasion: Occasion,
    pub case: Option<Arc<Case>>,
    pub url: String,
    /// With any secret covered: a JPEG after a step, and otherwise a PNG.
    #[serde(skip)]
    pub picture: Option<Vec<u8>>,
    pub outline: Option<String>,
    /// The errors of the document that is showing.
    pub console: Vec<String>,
}

/// Something that was recorded in a tab.
#[derive(Debug, Clone, Serialize)]
#[allow(missing_docs)]
pub struct Recording {
    /// The tab's id, where that is known.
    pub page: Option<String>,
    /// In milliseconds since 1970.
    pub time: f64,
    #[serde(flatten)]
    pub what: Recorded,
    /// A frame's JPEG, a document's tree, or the body of a style, a picture or a font.
    #[serde(skip)]
    pub content: Vec<u8>,
}

/// What a [`Recording`] is of.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(tag = "of", rename_all = "lowercase")]
#[allow(missing_docs)]
pub enum Recorded {
    /// One frame of the film.
    Frame {
        width: u32,
        height: u32,
    },
    /// One frame's document, as a tree in the form of Playwright's traces.
    Document {
        step: u64,
        is_after: bool,
        frame: String,
        url: String,
        width: u32,
        height: u32,
    },
    Console {
        kind: String,
        text: String,
        url: String,
        line: u64,
    },
    PageError {
        message: String,
        stack: String,
    },
    /// It starts at the recording's time. With no status, it failed.
    Request {
        method: String,
        url: String,
        resource_type: String,
        request_headers: BTreeMap<String, String>,
        status: Option<u16>,
        response_headers: BTreeMap<String, String>,
        failure: Option<String>,
        milliseconds: f64,
    },
}

/// The time as recordings count it.
pub fn milliseconds(time: jiff::Timestamp) -> f64 {
    time.as_microsecond() as f64 / 1000.0
}

fn mask_all<'a>(secrets: &SecretRegistry, texts: impl IntoIterator<Item = &'a mut String>) {
    texts.into_iter().for_each(|text| secrets.mask_in_place(text));
}

impl Exchange {
    pub(super) fn mask(&mut self, secrets: &SecretRegistry) {
        mask_all(secrets, self.messages.iter_mut().chain([&mut self.system, &mut self.answer]));
    }
}

impl Sight {
    pub(super) fn mask(&mut self, secrets: &SecretRegistry) {
        mask_all(secrets, self.console.iter_mut().chain(&mut self.outline).chain([&mut self.url]));
    }
}

impl Recording {
    pub(super) fn mask(&mut self, secrets: &SecretRegistry) {
        match &mut self.what {
            Recorded::Frame { .. } => return,
            Recorded::Document { url, .. } => mask_all(secrets, [url]),
            Recorded::Console { text, url, .. } => mask_all(secrets, [text, url]),
            Recorded::PageError { message, stack } => mask_all(secrets, [message, stack]),
            Recorded::Request { url, request_headers, response_headers, .. } => {
                mask_all(secrets, request_headers.values_mut().chain(response_headers.values_mut()).chain([url]));
            }
        }
        if let Ok(text) = std::str::from_utf8(&self.content) {
            self.content = secrets.mask(text).into_owned().into();
        }
    }
}
