//! The pages that have been found, and which of them are still to be opened.

use std::collections::{HashSet, VecDeque};
use std::path::Path;
use std::sync::Arc;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tokio::sync::Notify;
use url::Url;

use crate::base::append_log::{AppendLog, LogFormat};
use crate::base::{Error, Result};

const FORMAT: LogFormat = LogFormat { name: "moonhand_crawl", version: 1 };

/// Removes the crawl state at `path`, so that the next crawl starts from the beginning. Fails for any other file.
pub fn remove_state(path: &Path) -> Result<()> {
    drop(AppendLog::open(path, FORMAT)?);
    std::fs::remove_file(path).map_err(|cause| Error::file("remove", path, cause))
}

pub(super) struct Link {
    pub url: Url,
    pub depth: u32,
    pub from: Option<Arc<str>>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Entry {
    Starts(Vec<Url>),
    /// A page, where it led if that was elsewhere, and the links on it that were new.
    Done {
        url: Url,
        depth: u32,
        led_to: Option<Url>,
        found: Vec<Url>,
    },
}

pub(super) struct Frontier {
    state: Mutex<State>,
    changed: Notify,
    /// Whether an earlier run had completed a page.
    pub is_resumed: bool,
}

#[derive(Default)]
struct State {
    /// With where they have been found to lead.
    starts: Vec<Url>,
    seen: HashSet<Url>,
    queue: VecDeque<Link>,
    /// How many are being worked on, how many more may be opened, and how many are for a later run.
    open: usize,
    allowed: usize,
    put_off: usize,
    has_completed_page: bool,
    log: Option<AppendLog>,
}

impl State {
    /// Gives those that were new.
    fn add(&mut self, mut urls: Vec<Url>, depth: u32, from: Option<&Url>) -> Vec<Url> {
        urls.iter_mut().for_each(|url| url.set_fragment(None));
        urls.retain(|url| !self.seen.contains(url) && self.seen.insert(url.clone()));
        let from = from.map(|url| Arc::from(url.as_str()));
        self.queue.extend(urls.iter().map(|url| Link { url: url.clone(), depth, from: from.clone() }));
        urls
    }
}

impl Frontier {
    pub fn new(starts: &[Url], max_pages: Option<usize>, file: Option<&Path>) -> Result<Self> {
        let mut state = State { starts: starts.to_vec(), allowed: max_pages.unwrap_or(usize::MAX), ..State::default() };
        state.add(starts.to_vec(), 0, None);
        let mut completed_urls = HashSet::new();
        if let Some(path) = file {
            let mut log = AppendLog::open(path, FORMAT)?;
            let mut stored_starts = None;
            for entry in log.read_entries(log.get_entry_range()) {
                match entry?.1 {
                    Entry::Starts(starts) => stored_starts = Some(starts),
                    Entry::Done { url, depth, led_to, found } => {
                        state.add(found, depth + 1, Some(led_to.as_ref().unwrap_or(&url)));
                        state.seen.extend(led_to.clone());
                        state.starts.extend(led_to.filter(|_| depth == 0));
                        completed_urls.insert(url);
                    }
                }
            }
            match stored_starts {
                None => log.append(&Entry::Starts(starts.to_vec()))?,
                Some(stored) if stored == starts => state.queue.retain(|link| !completed_urls.contains(&link.url)),
                Some(_) => return Err(Error::file("resume from", path, "it belongs to a crawl with other start URLs")),
            }
            state.log = Some(log);
        }
        Ok(Self { state: state.into(), changed: Notify::new(), is_resumed: !completed_urls.is_empty() })
    }

    pub fn starts(&self) -> Vec<Url> {
        self.state.lock().starts.clone()
    }

    /// The next page to open. It waits while others may still find one.
    pub async fn next(&self) -> Option<Link> {
        loop {
            let changed = self.changed.notified();
            {
                let mut state = self.state.lock();
                if state.allowed == 0 || (state.queue.is_empty() && state.open == 0) {
                    return None;
                }
                if let Some(link) = state.queue.pop_front() {
                    (state.open, state.allowed) = (state.open + 1, state.allowed - 1);
                    return Some(link);
                }
            }
            changed.await;
        }
    }

    /// Whether an address that a redirect has led to is new.
    pub fn claim(&self, url: &Url) -> bool {
        self.state.lock().seen.insert(url.clone())
    }

    pub fn done(&self, link: &Link, arrival: Option<&Url>, found: Vec<Url>) -> Result<()> {
        let mut state = self.state.lock();
        let found = state.add(found, link.depth + 1, arrival);
        state.open -= 1;
        self.changed.notify_waiters();
        let led_to = arrival.filter(|url| **url != link.url).cloned();
        let entry = Entry::Done { url: link.url.clone(), depth: link.depth, led_to, found };
        state.has_completed_page = true;
        state.log.as_mut().map_or(Ok(()), |log| log.append(&entry))
    }

    /// Leaves a page for a later run.
    pub fn put_off(&self) {
        let mut state = self.state.lock();
        (state.open, state.put_off) = (state.open - 1, state.put_off + 1);
        self.changed.notify_waiters();
    }

    /// Lets no more pages be opened.
    pub fn close(&self) {
        self.state.lock().allowed = 0;
        self.changed.notify_waiters();
    }

    /// Returns the number of pages that were never opened. Removes the state file if no page is left to retry.
    pub fn finish(self) -> usize {
        let state = self.state.into_inner();
        // A resumed crawl in which every page failed again has ended. Otherwise one broken link would block every
        // later crawl.
        let has_retries = state.put_off > 0 && (state.has_completed_page || !self.is_resumed);
        if let Some(log) = state.log.filter(|_| state.queue.len() + state.open == 0 && !has_retries) {
            let _ = std::fs::remove_file(log.get_path());
        }
        state.queue.len()
    }
}
