//! Downloads. The browser writes each to a private folder under its id, and it gets its name only once it is whole.

mod watch;

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::json;
use tempfile::TempPath;
use tokio::sync::watch::{Receiver, Sender, channel};

pub use self::watch::DownloadWatch;
pub(super) use self::watch::Ledger;
use super::hooks::{EventKind, PageEvent};
use super::instance::Instance;
use super::tab::Tab;
use super::{Context, WaitOptions};
use crate::base::files::{self, Readers};
use crate::base::{Deadline, Error, ErrorKind, Millis, Result};
use crate::cdp::{Call, Event, Session};
use crate::journal::Level;

/// How long a download that has begun may take, unless told otherwise.
pub(super) const LONGEST_DOWNLOAD: Duration = Duration::from_secs(600);

/// How to save a file.
#[derive(Debug, Clone, Copy, Default, Deserialize)]
#[serde(default)]
pub struct SaveOptions {
    /// 10 minutes unless given.
    pub timeout: Option<Millis>,
    /// Replace a file that is there. Otherwise that is an error.
    pub overwrite: bool,
}

/// A file that a page has begun to download. It is thrown away unless [`Self::path`] or [`Self::save_as`] is called.
#[derive(Clone)]
pub struct Download(Arc<Transfer>);

struct Transfer {
    url: String,
    name: String,
    /// Where the browser writes it.
    staged: PathBuf,
    folder: PathBuf,
    permit: crate::base::Permit,
    progress: Receiver<Progress>,
    saved: Mutex<Option<PathBuf>>,
    /// The browser's session, and the parameters that cancel it.
    cancel: (Session, serde_json::Value),
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Progress {
    guid: String,
    state: String,
    total_bytes: f64,
    received_bytes: f64,
}

/// The downloads that are under way, by id.
pub(super) type Transfers = HashMap<String, (Sender<Progress>, PathBuf)>;

impl Download {
    /// Where it comes from.
    pub fn url(&self) -> &str {
        &self.0.url
    }

    /// The name that the page gave it, made safe to use as a file's.
    pub fn suggested_filename(&self) -> &str {
        &self.0.name
    }

    /// Waits until it is whole, and gives its path. That is in the download folder, with a number if the name is taken.
    pub async fn path(&self, options: WaitOptions) -> Result<PathBuf> {
        self.0.permit.write(&self.0.folder)?;
        self.finish(options.timeout).await?;
        let mut saved = self.0.saved.lock();
        if let Some(path) = &*saved {
            return Ok(path.clone());
        }
        let wanted = self.0.folder.join(&self.0.name);
        let mut draft = draft_of(&self.0.staged, &wanted)?;
        for path in (1..).map(|number| self.0.folder.join(numbered(&self.0.name, number))) {
            match draft.persist_noclobber(&path) {
                Err(taken) if taken.error.kind() == io::ErrorKind::AlreadyExists => draft = taken.path,
                Err(other) => return Err(Error::file("write", &path, other.error)),
                Ok(()) => {
                    let _ = std::fs::remove_file(&self.0.staged);
                    return Ok(saved.insert(path).clone());
                }
            }
        }
        Ok(wanted)
    }

    /// Waits until it is whole, and moves it to `path`.
    pub async fn save_as(&self, path: &Path, options: SaveOptions) -> Result<PathBuf> {
        self.0.permit.write(path)?;
        self.finish(options.timeout).await?;
        let mut saved = self.0.saved.lock();
        if saved.as_ref().is_some_and(|now| path.exists() && now.canonicalize().ok() == path.canonicalize().ok()) {
            return Ok(path.to_owned());
        }
        check_free(path, options.overwrite)?;
        let source = saved.clone().unwrap_or_else(|| self.0.staged.clone());
        *saved = Some(place(draft_of(&source, path)?, path, options.overwrite)?);
        let _ = std::fs::remove_file(source);
        Ok(path.to_owned())
    }

    async fn finish(&self, timeout: Option<Millis>) -> Result<()> {
        let (deadline, mut changes) = (Deadline::of(timeout, LONGEST_DOWNLOAD), self.0.progress.clone());
        let failed = |kind, why: &str| Error::new(kind, format!("the download of {} {why}", self.0.name));
        let ended = deadline.bound(async { changes.wait_for(Progress::has_ended).await.map(|it| it.clone()) }).await;
        match ended {
            None => Err(failed(ErrorKind::Timeout, &format!("had not ended after {deadline}"))),
            Some(Err(_)) => Err(failed(ErrorKind::Closed, "ended with the browser")),
            Some(Ok(Progress { state, total_bytes, received_bytes, .. }))
                if state != "completed" || received_bytes < total_bytes =>
            {
                Err(failed(ErrorKind::Navigation, "was cut short, cancelled or refused by its server"))
            }
            Some(Ok(_)) if self.0.saved.lock().is_none() && !self.0.staged.exists() => {
                Err(failed(ErrorKind::Usage, "is on the browser's machine, out of reach")
                    .with_hint("fetch it through the connection: context:download(url, path)"))
            }
            Some(Ok(_)) => Ok(()),
        }
    }
}

impl Progress {
    fn has_ended(&self) -> bool {
        matches!(&*self.state, "completed" | "canceled")
    }
}

impl Drop for Transfer {
    fn drop(&mut self) {
        if !self.progress.borrow().has_ended() {
            drop(self.cancel.0.send_sparse("Browser.cancelDownload", self.cancel.1.take()));
        }
        let _ = std::fs::remove_file(&self.staged);
    }
}

/// A nameless copy of `source` beside `destination`.
fn draft_of(source: &Path, destination: &Path) -> Result<TempPath> {
    let mut content = std::fs::File::open(source).map_err(|cause| Error::file("read", source, cause))?;
    let mut copy = || {
        let mut draft = files::draft_for(destination, Readers::Usual)?;
        io::copy(&mut content, draft.as_file_mut()).map(|_| draft.into_temp_path())
    };
    copy().map_err(|cause| Error::file("write", destination, cause))
}

pub(super) fn check_free(path: &Path, overwrite: bool) -> Result<()> {
    match path.symlink_metadata() {
        Ok(_) if path.is_dir() => Err(Error::file("write", path, "it is a folder").with_hint("add the file's name")),
        Ok(_) if !overwrite => {
            Err(Error::file("write", path, "it is there already").with_hint("pass { overwrite = true } to replace it"))
        }
        _ => Ok(()),
    }
}

pub(super) fn place(draft: TempPath, path: &Path, overwrite: bool) -> Result<PathBuf> {
    let placed = if overwrite { draft.persist(path) } else { draft.persist_noclobber(path) };
    placed.map(|()| path.to_owned()).map_err(|cause| Error::file("write", path, cause.error))
}

/// A name that stays in its folder, is not hidden, and leaves room for a number.
fn safe_name(suggested: &str) -> String {
    const LONGEST_BYTES: usize = 200;
    let plain = suggested.replace(|c: char| c.is_control() || r#"/\:*?"<>|"#.contains(c), "_");
    let mut name = plain.trim_matches(['.', ' ']).to_owned();
    while name.len() > LONGEST_BYTES {
        let extension = name.rfind('.').filter(|&dot| name.len() - dot < 16).unwrap_or(name.len());
        name.remove(name[..extension].char_indices().last().map_or(0, |(at, _)| at));
    }
    if name.is_empty() { "download".into() } else { name }
}

fn numbered(name: &str, number: u64) -> String {
    let dot = name.rfind(".tar.").or(name.rfind('.')).unwrap_or(name.len());
    if number == 1 { name.to_owned() } else { format!("{} ({number}){}", &name[..dot], &name[dot..]) }
}

impl Context {
    /// Has the browser tell us of the context's downloads, and keep them out of the user's own download folder.
    pub(super) fn collect_downloads(&self, id: Option<&str>) -> Result<Call> {
        let behavior = if self.shared.permit().may_download() { "allowAndName" } else { "deny" };
        let params = json!({ "behavior": behavior, "downloadPath": self.browser.0.staging()?, "eventsEnabled": true });
        Ok(self.command(id, "Browser.setDownloadBehavior", params))
    }
}

impl Instance {
    pub fn on_download_progress(&self, progress: Progress) {
        let mut transfers = self.transfers.lock();
        let Some((sender, staged)) = transfers.get(&progress.guid) else { return };
        // The length that the server announced, whatever the browser makes of it later.
        let total_bytes = sender.borrow().total_bytes.max(progress.total_bytes);
        sender.send_replace(Progress { total_bytes, ..progress.clone() });
        if progress.has_ended() {
            if sender.is_closed() {
                let _ = std::fs::remove_file(staged);
            }
            transfers.remove(&progress.guid);
        }
    }

    pub fn on_download(&self, event: &Event<'_>) -> Option<()> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Beginning {
            frame_id: String,
            guid: String,
            url: String,
            suggested_filename: String,
        }
        let Beginning { frame_id, guid, url, suggested_filename } = event.params()?;
        let tab = self.source_of_download(&frame_id)?;
        tab.state.send_modify(|state| state.downloads.begun.push(url.clone()));
        let (options, name) = (tab.context.options(), safe_name(&suggested_filename));
        let (sender, progress) = channel(Progress::default());
        let staged = self.staging().ok()?.join(safe_name(&guid));
        self.transfers.lock().insert(guid.clone(), (sender, staged.clone()));
        if !tab.is_heard(EventKind::Download) {
            let why =
                format!("a download of {name} was thrown away; to keep one, begin it inside page:expect_download");
            tab.context.environment.journal.log(Level::Warn, why);
        }
        let context = tab.browser_context.as_ref().filter(|_| !tab.context.is_default());
        let cancel = (self.session.clone(), json!({ "guid": guid, "browserContextId": context }));
        let folder = options.downloads.clone().unwrap_or_else(|| "downloads".into());
        let permit = tab.context.permit().clone();
        let download = Download(Arc::new(Transfer {
            url,
            name,
            staged,
            folder,
            permit,
            progress,
            saved: Mutex::default(),
            cancel,
        }));
        tab.emit(EventKind::Download, || Some(PageEvent::Download(download)));
        Some(())
    }

    /// A tab that was opened only to download stands for its opener, and is closed.
    fn source_of_download(&self, frame: &str) -> Option<Arc<Tab>> {
        let tabs = self.targets.lock().tabs.clone();
        let tab = tabs.into_iter().find(|tab| tab.state.borrow().frames.get(frame).is_some())?;
        let is_empty = tab.state.borrow().loader.is_empty();
        match tab.opener.upgrade().filter(|_| is_empty) {
            Some(opener) => {
                drop(self.send_close(&tab));
                Some(opener)
            }
            // "Your download will start shortly", says a page that the one which is waited on has opened.
            None => Some(
                tab.opener
                    .upgrade()
                    .filter(|it| it.is_heard(EventKind::Download) && !tab.is_heard(EventKind::Download))
                    .unwrap_or(tab),
            ),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_number_goes_before_the_extension() {
        assert_eq!(["a.pdf", "a.tar.gz", "a"].map(|name| numbered(name, 2)), ["a (2).pdf", "a (2).tar.gz", "a (2)"]);
    }

    proptest! {
        #![proptest_config(crate::base::seeded())]
        #[test]
        fn a_name_stays_in_its_folder(suggested in r"(\.\.|[./\\:é \x00\n]|a{90}){0,9}") {
            let name = numbered(&safe_name(&suggested), 1000);
            let path = Path::new("folder").join(&name);
            prop_assert_eq!(path.parent(), Some(Path::new("folder")));
            prop_assert!(name.len() < 255 && !name.starts_with('.') && !name.contains(['\\', '\0']));
        }
    }
}
