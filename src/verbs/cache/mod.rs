//! The cache: one readable JSON file an entry, written atomically, with the latest in memory.

mod key;

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

pub(super) use key::{Key, address_shape};
use lru::LruCache;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::base::files::{self, Readers};
use crate::base::text::json_size;
use crate::base::{Error, Result};

/// The version of the files' format.
const VERSION: u32 = 1;

/// One instruction can mean something else on each step of a wizard, so an entry keeps a few answers.
const MOST_ANSWERS: usize = 6;

const ENTRIES_IN_MEMORY: NonZeroUsize = NonZeroUsize::new(512).unwrap();
const BYTES_WITHOUT_FILES: u64 = 8 << 20;

/// A folder of answers. Clones share it, and so can other processes.
#[derive(Clone)]
pub struct Cache {
    folder: PathBuf,
    has_files: bool,
    recent: Arc<Mutex<Recent>>,
}

type Recent = LruCache<PathBuf, (Stamp, Vec<Answer>)>;

/// The time and size of a file, which tell whether another process has replaced it.
type Stamp = (SystemTime, u64);

#[derive(Serialize, Deserialize)]
struct File {
    version: u32,
    #[serde(flatten)]
    key: Key,
    /// Newest first.
    answers: Vec<Answer>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Answer {
    /// How many times running a model has given it.
    pub count: u32,
    /// What it cost.
    pub tokens: u64,
    /// Set if it holds only for a page with exactly this content.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub page: Option<String>,
    /// The verb's own account of it.
    pub value: Value,
}

/// What one file of the cache is about.
#[derive(Debug, Clone)]
pub struct CacheEntry {
    /// The file.
    pub path: PathBuf,
    /// The verb, or "damaged" for a file that cannot be read.
    pub verb: String,
    /// The instruction, with its placeholders.
    pub instruction: String,
    /// The shape of the addresses that it is for.
    pub address: String,
    /// What its answers cost.
    pub tokens: u64,
}

fn read_file(path: &Path) -> Result<File, &'static str> {
    let bytes = std::fs::read(path).map_err(|_| "no_entry")?;
    let json: Value = serde_json::from_str(&encoding_rs::UTF_8.decode(&bytes).0).map_err(|_| "damaged")?;
    match json["version"].as_u64() {
        Some(version) if version > VERSION.into() => Err("newer_version"),
        _ => serde_json::from_value(json).map_err(|_| "damaged"),
    }
}

fn stamp(path: &Path) -> Option<Stamp> {
    let metadata = path.metadata().ok()?;
    Some((metadata.modified().ok()?, metadata.len()))
}

impl Cache {
    /// The cache in a folder, which is made when there is something to keep.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self {
            folder: folder.into(),
            has_files: true,
            recent: Arc::new(Mutex::new(LruCache::sparse(ENTRIES_IN_MEMORY))),
        }
    }

    /// One that keeps its latest entries for as long as it lives, and no files.
    pub(crate) fn in_memory() -> Self {
        Self { has_files: false, ..Self::new("") }
    }

    /// Where it is.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Every entry, by file name. Other files in the folder are none of its business.
    pub fn entries(&self) -> Result<Vec<CacheEntry>> {
        let listing = match std::fs::read_dir(&self.folder) {
            Err(cause) if cause.kind() == std::io::ErrorKind::NotFound => return Ok(Vec::new()),
            other => other.map_err(|cause| Error::file("read", &self.folder, cause))?,
        };
        let mut paths: Vec<_> = listing.flatten().map(|it| it.path()).filter(|path| key::is_entry_name(path)).collect();
        paths.sort();
        let describe = |path: PathBuf| match read_file(&path) {
            Ok(File { key: Key { verb, instruction, address, .. }, answers, .. }) => CacheEntry {
                path,
                verb,
                instruction,
                address,
                tokens: answers.iter().map(|answer| answer.tokens).sum(),
            },
            Err(why) => {
                CacheEntry { path, verb: why.into(), instruction: String::new(), address: String::new(), tokens: 0 }
            }
        };
        Ok(paths.into_iter().map(describe).collect())
    }

    /// Removes every entry, and says how many there were.
    pub fn clear(&self) -> Result<usize> {
        let entries = self.entries()?;
        entries.iter().try_for_each(|entry| {
            std::fs::remove_file(&entry.path).map_err(|cause| Error::file("remove", &entry.path, cause))
        })?;
        Ok(entries.len())
    }

    /// The answers under a key, newest first, or why there are none.
    pub(super) fn read(&self, key: &Key) -> Result<Vec<Answer>, &'static str> {
        let path = self.folder.join(key.file_name());
        if !self.has_files {
            return self.recent.lock().get(&path).map(|(_, answers)| answers.clone()).ok_or("no_entry");
        }
        let stamp = stamp(&path).ok_or("no_entry")?;
        if let Some((_, answers)) = self.recent.lock().get(&path).filter(|(known, _)| *known == stamp) {
            return Ok(answers.clone());
        }
        let file = Some(read_file(&path)?).filter(|file| file.key == *key).ok_or("damaged")?;
        self.recent.lock().put(path, (stamp, file.answers.clone()));
        Ok(file.answers)
    }

    /// Puts an answer first, in place of any that `is_replaced`. Gives how often it has now been given.
    pub(super) fn write(&self, key: &Key, mut answer: Answer, is_replaced: impl Fn(&Answer) -> bool) -> Result<u32> {
        let mut answers = match self.read(key) {
            // A later release wrote it, and it is not ours to lose.
            Err("newer_version") => return Ok(0),
            other => other.unwrap_or_default(),
        };
        let is_same = |other: &Answer| other.value == answer.value && other.page == answer.page;
        let count = answers.iter().find(|other| is_same(other)).map_or(1, |same| same.count.saturating_add(1));
        answers.retain(|other| !is_same(other) && !is_replaced(other));
        answer.count = count;
        answers.insert(0, answer);
        // Answers for one page each must not push out those that serve many.
        while answers.len() > MOST_ANSWERS {
            answers.remove(
                answers.iter().rposition(|it| it.page.is_some()).filter(|&at| at > 0).unwrap_or(answers.len() - 1),
            );
        }

        let path = self.folder.join(key.file_name());
        if !self.has_files {
            let size = answers.iter().map(|answer| json_size(&answer.value) as u64).sum();
            let mut recent = self.recent.lock();
            recent.put(path, ((SystemTime::UNIX_EPOCH, size), answers));
            while recent.iter().map(|(_, ((_, size), _))| size).sum::<u64>() > BYTES_WITHOUT_FILES {
                recent.pop_lru();
            }
            return Ok(count);
        }
        let text = serde_json::to_string_pretty(&File { version: VERSION, key: key.clone(), answers });
        let text = text.map_err(|cause| Error::file("write", &path, cause))? + "\n";
        let saved = files::replace(&path, text.as_bytes(), Readers::Usual);
        self.recent.lock().pop(&path);
        saved.map(|()| count)
    }
}
