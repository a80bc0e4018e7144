//! Waiting for the download that a step begins, and telling it from one that an earlier step did.

use std::time::{Duration, Instant};

use futures_util::future::join_all;
use serde_json::{Value, json};

use super::Download;
use crate::base::{Deadline, Error, ErrorKind, Result};
use crate::browser::hooks::{EventKind, PageEvent, Watch};
use crate::browser::world::World;
use crate::browser::{ACTION_TIMEOUT, Context, NAVIGATION_TIMEOUT, Page, WaitOptions};

/// How long a download that a page has asked for may still begin.
const LONGEST_DUE: Duration = Duration::from_secs(120);

/// A page that is busy has asked for nothing meanwhile.
const PAGE_PATIENCE: Duration = Duration::from_secs(1);

/// The browser says nothing of a link that is marked as a download until its server has answered. The page's helper
/// sees the click, though, and this sets what it saw against what has begun.
#[derive(Default)]
pub(in crate::browser) struct Ledger {
    due: Vec<(String, Instant)>,
    pub(super) begun: Vec<String>,
}

impl Ledger {
    fn settle(&mut self, asked: &[String]) {
        self.due.extend(asked.iter().map(|url| (url.clone(), Instant::now())));
        self.due.retain(|(_, since)| since.elapsed() < LONGEST_DUE);
        for url in self.begun.drain(..) {
            // One that was redirected has another address.
            let at = self.due.iter().position(|(due, _)| *due == url).unwrap_or(0);
            self.due.drain(at..self.due.len().min(at + 1));
        }
    }
}

/// Waits for a download that a page begins from now on.
pub struct DownloadWatch {
    page: Page,
    events: Watch,
    /// The addresses that were due before the watch began, and those that have been asked for since.
    earlier: Vec<String>,
    asked: Vec<String>,
    /// Someone else's default context, whose downloads are ours only while this lives.
    borrowed: Option<Context>,
}

impl Page {
    /// Starts watching for a download. Call it before whatever begins one.
    pub async fn watch_download(&self) -> Result<DownloadWatch> {
        if !self.permit().may_download() {
            return Err(crate::base::permit::ungranted("download", "--allow-write DIR"));
        }
        self.watch_any_download().await
    }

    async fn watch_any_download(&self) -> Result<DownloadWatch> {
        let context = self.context();
        // Another tool may have told the browser otherwise.
        if self.browser.0.is_shared() {
            context.collect_downloads(context.id().await?)?.done(Deadline::after(ACTION_TIMEOUT)).await?;
        }
        let borrowed = self.is_in_foreign_context().then_some(context);
        self.newly_asked_downloads().await;
        let earlier = self.tab.state.borrow().downloads.due.iter().map(|(url, _)| url.clone()).collect();
        let events = self.watch(EventKind::Download).await;
        Ok(DownloadWatch { page: self.clone(), events, earlier, asked: Vec::new(), borrowed })
    }

    /// The same where no download was asked for, which is no reason to take over someone else's.
    pub(in crate::browser) async fn watch_own_downloads(&self) -> Result<Option<DownloadWatch>> {
        if self.is_in_foreign_context() { Ok(None) } else { self.watch_any_download().await.map(Some) }
    }

    fn is_in_foreign_context(&self) -> bool {
        self.tab.context.is_default() && self.browser.0.process.is_none()
    }

    async fn newly_asked_downloads(&self) -> Vec<String> {
        let deadline = Deadline::after(PAGE_PATIENCE);
        let ask = |frame: String| async move {
            World::of(&self.tab, &frame, deadline).await?.call::<Vec<String>>("downloads", &Value::Null, deadline).await
        };
        let asked: Vec<_> =
            join_all(self.frames_in_use().into_iter().map(ask)).await.into_iter().flatten().flatten().collect();
        self.tab.state.send_modify(|state| state.downloads.settle(&asked));
        asked
    }
}

impl DownloadWatch {
    /// Waits for it to begin and to end, and puts it in the download folder, with any that began beside it.
    pub async fn wait(&mut self, options: WaitOptions) -> Result<Download> {
        let deadline = Deadline::of(options.timeout, NAVIGATION_TIMEOUT);
        loop {
            let event = self.events.next(deadline, "no download began").await.map_err(|error| {
                self.page.stop_leaving();
                error.with_hint(
                    "a file that the browser shows, as a full one does a PDF, takes context:download(url, path)",
                )
            });
            self.asked.extend(self.page.newly_asked_downloads().await);
            if let Some(download) = self.keep(event?, options).await? {
                self.keep_begun(options).await?;
                return Ok(download);
            }
        }
    }

    /// The same, but gives nothing at once if none has begun or been asked for.
    pub(in crate::browser) async fn wait_if_any(&mut self) -> Result<Option<Download>> {
        self.asked.extend(self.page.newly_asked_downloads().await);
        match self.keep_begun(WaitOptions::default()).await? {
            None if !self.asked.is_empty() => self.wait(WaitOptions::default()).await.map(Some),
            first => Ok(first),
        }
    }

    async fn keep_begun(&mut self, options: WaitOptions) -> Result<Option<Download>> {
        let mut first = None;
        while let Some(event) = self.events.take() {
            first = first.or(self.keep(event, options).await?);
        }
        Ok(first)
    }

    /// Puts a download in the folder, and gives it unless it is an earlier step's.
    async fn keep(&mut self, event: PageEvent, options: WaitOptions) -> Result<Option<Download>> {
        let PageEvent::Download(download) = event else { return Ok(None) };
        let url = download.url().to_owned();
        if !self.asked.contains(&url) && !self.earlier.is_empty() {
            let at = self.earlier.iter().position(|earlier| *earlier == url).ok_or_else(|| {
                let summary = format!("{} may be the download of an earlier step", download.suggested_filename());
                let error =
                    Error::new(ErrorKind::Ambiguous, summary).with_hint("wait for each download, and long enough");
                error.with_note(format!("one had not begun yet: {}", self.page.quote(&self.earlier[0])))
            })?;
            self.earlier.remove(at);
            return Ok(None);
        }
        download.path(options).await.map(|_| Some(download))
    }
}

impl Drop for DownloadWatch {
    fn drop(&mut self) {
        if let Some(context) = &self.borrowed {
            drop(context.command(None, "Browser.setDownloadBehavior", json!({ "behavior": "default" })));
        }
    }
}
