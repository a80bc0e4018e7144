//! The folder of kept runs. Each has `run.json`, which says how it ended, `events.jsonl`, and files that those name.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};

use moonhand::base::Usage;
use moonhand::base::files::{self, Readers};
use moonhand::{Error, Result};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::cli::home;

pub const VERSION: u32 = 1;
pub const MOST_RUNS: usize = 200;
pub const EVENTS: &str = "events.jsonl";
const SUMMARY: &str = "run.json";

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Summary {
    /// The version of the format.
    pub moonhand_run: u32,
    pub id: String,
    pub command: String,
    pub title: String,
    pub started: String,
    /// `running` until it has ended. One that never did is read as `killed`.
    pub status: String,
    pub summary: String,
    pub duration_ms: u64,
    pub steps: u64,
    pub model_calls: u64,
    pub cache_hits: u64,
    pub usage: Usage,
    pub test_url: Option<String>,
    pub error: Option<Value>,
}

pub struct Run {
    pub folder: PathBuf,
    pub summary: Summary,
}

pub fn root() -> Result<PathBuf> {
    let home =
        home::folder().ok_or_else(|| Error::usage("there is no folder for runs").with_hint("set MOONHAND_HOME"))?;
    Ok(home.join("runs"))
}

/// Makes a folder, and any above it, that only the user can enter.
pub fn make_private(folder: &Path) -> io::Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)
}

/// An id starts with the time in UTC, so that ids sort as the runs began.
pub fn new_id(started: jiff::Timestamp) -> String {
    format!("{}-{:03}{:x}", started.strftime("%Y%m%d-%H%M%S"), started.subsec_millisecond(), std::process::id())
}

fn is_id(name: &str) -> bool {
    let parts: Vec<_> = name.split('-').collect();
    matches!(parts[..], [day, time, _] if (day.len(), time.len()) == (8, 6))
        && parts.concat().bytes().all(|it| it.is_ascii_hexdigit())
}

/// The folders of the runs, newest first. Nothing else that is there is touched.
pub fn folders(root: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(root).into_iter().flatten().flatten();
    let mut folders: Vec<_> =
        entries.filter(|it| it.file_name().to_str().is_some_and(is_id)).map(|it| it.path()).collect();
    folders.sort_by(|a, b| b.as_os_str().cmp(a.as_os_str()));
    folders
}

/// A run holds the lock on its events for as long as its process lives.
fn is_running(folder: &Path) -> bool {
    File::open(folder.join(EVENTS)).is_ok_and(|events| events.try_lock_shared().is_err())
}

/// Removes all but the newest runs and those under way, and says how many that was.
pub fn prune(root: &Path, kept: usize) -> usize {
    folders(root).iter().skip(kept).filter(|folder| !is_running(folder) && fs::remove_dir_all(folder).is_ok()).count()
}

impl Run {
    pub fn open(folder: PathBuf) -> Result<Self> {
        let path = folder.join(SUMMARY);
        let unreadable = |cause: &dyn std::fmt::Display| Error::file("read", &path, cause);
        let json: Value = serde_json::from_str(&files::read_text(&path)?).map_err(|cause| unreadable(&cause))?;
        if json["moonhand_run"].as_u64() > Some(VERSION.into()) {
            return Err(unreadable(&"a later release wrote it"));
        }
        let mut summary = Summary::deserialize(json).map_err(|cause| unreadable(&cause))?;
        if summary.status == "running" && !is_running(&folder) {
            summary.status = "killed".into();
        }
        Ok(Self { folder, summary })
    }

    pub fn save(&self) -> Result<()> {
        files::replace(
            &self.folder.join(SUMMARY),
            format!("{:#}\n", serde_json::json!(self.summary)).as_bytes(),
            Readers::Owner,
        )
    }

    /// Its events, oldest first. A line that a kill cut short is passed over.
    pub fn events(&self) -> impl Iterator<Item = Value> + use<> {
        let lines = File::open(self.folder.join(EVENTS))
            .into_iter()
            .flat_map(|file| BufReader::new(file).split(b'\n').map_while(Result::ok));
        lines.filter_map(|line| serde_json::from_slice(&line).ok())
    }

    /// The file that an event names.
    pub fn file_of(&self, event: &Value) -> Option<Vec<u8>> {
        fs::read(self.folder.join(Path::new(event["file"].as_str()?).file_name()?)).ok()
    }
}

/// When a step began or ended, in milliseconds since 1970.
pub fn time_of(step: &Value, field: &str) -> f64 {
    step[field].as_str().and_then(|text| text.parse().ok()).map_or(0.0, moonhand::journal::milliseconds)
}
