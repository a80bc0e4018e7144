//! An append-only file of JSON lines, from which interrupted work can be resumed.

use std::fs::{File, TryLockError};
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::{Error, Result};

/// The name and the current version of a log's format. Each version can read the entries of all earlier ones.
#[derive(Debug, Clone, Copy)]
pub struct LogFormat {
    /// The key in the first line.
    pub name: &'static str,
    /// A single digit, so that an older header can be overwritten in place.
    pub version: u8,
}

/// A log that one process has locked. Its first line has the name and the version of its format.
#[derive(Debug)]
pub struct AppendLog {
    file: File,
    path: PathBuf,
    header: String,
    length: u64,
}

impl AppendLog {
    /// Opens or creates the log, readable only by the user. Removes a last line that was not written completely.
    pub fn open(path: &Path, format: LogFormat) -> Result<Self> {
        let file = open_locked(path).map_err(|cause| Error::file("use", path, cause))?;
        let header = format!("{}\n", json!({ format.name: format.version }));
        let mut log = Self { file, path: path.to_owned(), header, length: 0 };
        log.recover(format).map_err(|cause| log.to_error(cause))?;
        Ok(log)
    }

    fn recover(&mut self, format: LogFormat) -> io::Result<()> {
        let mut reader = BufReader::new(&self.file);
        let mut line = Vec::new();
        reader.by_ref().take(self.header.len() as u64 + 8).read_until(b'\n', &mut line)?;
        let version = serde_json::from_slice::<Value>(&line).unwrap_or_default()[format.name].as_u64();
        if version.is_some_and(|version| version > format.version.into()) {
            return Err(io::Error::other("a later release wrote it"));
        }
        if !line.is_empty() && (version.is_none() || line.len() != self.header.len()) {
            return Err(io::Error::other(format!("expected its first line to be {}", self.header.trim_end())));
        }
        self.length = self.header.len() as u64;
        line.clear();
        while reader.read_until(b'\n', &mut line)? > 0 && line.ends_with(b"\n") {
            self.length += line.len() as u64;
            line.clear();
        }
        self.file.rewind()?;
        self.file.write_all(self.header.as_bytes())?;
        self.truncate(self.length)
    }

    /// Returns the path of the log.
    pub fn get_path(&self) -> &Path {
        &self.path
    }

    /// Returns the byte range that all entries occupy. The next entry starts at its end.
    pub fn get_entry_range(&self) -> Range<u64> {
        self.header.len() as u64..self.length
    }

    /// Iterates over the entries in `range`, which must start and end at entry boundaries, with the range of each.
    pub fn read_entries<T: DeserializeOwned>(
        &self,
        range: Range<u64>,
    ) -> impl Iterator<Item = Result<(Range<u64>, T)>> + use<'_, T> {
        let mut reader = BufReader::new((&self.file).take(range.end - range.start));
        let mut offset = range.start;
        let mut line = Vec::new();
        let mut read_entry = move || -> io::Result<Option<(Range<u64>, T)>> {
            if offset == range.start {
                (&self.file).seek(SeekFrom::Start(offset))?;
            }
            line.clear();
            let start = offset;
            offset += reader.read_until(b'\n', &mut line)? as u64;
            if line.is_empty() {
                return Ok(None);
            }
            let entry = serde_json::from_slice(&line)
                .map_err(|cause| io::Error::other(format!("the entry at byte {start} is damaged: {cause}")))?;
            Ok(Some((start..offset, entry)))
        };
        std::iter::from_fn(move || read_entry().map_err(|cause| self.to_error(cause)).transpose())
    }

    /// Appends an entry with one write. If that fails, the next entry overwrites whatever part was written.
    pub fn append(&mut self, entry: &impl Serialize) -> Result<()> {
        let mut line = serde_json::to_vec(entry).map_err(|cause| self.to_error(cause))?;
        line.push(b'\n');
        let written = self.file.seek(SeekFrom::Start(self.length)).and_then(|_| self.file.write_all(&line));
        written.map_err(|cause| self.to_error(cause))?;
        self.length += line.len() as u64;
        Ok(())
    }

    /// Waits until the entries are on disk.
    pub fn sync(&self) -> Result<()> {
        self.file.sync_data().map_err(|cause| self.to_error(cause))
    }

    /// Removes every entry.
    pub fn clear(&mut self) -> Result<()> {
        self.truncate(self.header.len() as u64).map_err(|cause| self.to_error(cause))
    }

    fn truncate(&mut self, length: u64) -> io::Result<()> {
        self.file.set_len(length)?;
        self.length = length;
        Ok(())
    }

    fn to_error(&self, cause: impl std::fmt::Display) -> Error {
        Error::file("use", &self.path, cause)
    }
}

/// Does not use append mode, in which Windows denies `set_len`. The lock excludes other writers.
fn open_locked(path: &Path) -> io::Result<File> {
    path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let file = options.read(true).write(true).create(true).truncate(false).open(path)?;
    file.try_lock().map_err(|cause| match cause {
        TryLockError::WouldBlock => io::Error::other("another run is using it"),
        TryLockError::Error(cause) => cause,
    })?;
    Ok(file)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::base::seeded())]
        #[test]
        fn truncation_at_any_byte_keeps_the_complete_entries(
            entries in prop::collection::vec("[aé\n\"]{0,5}", 0..5),
            retained_bytes in 0..40_u64,
        ) {
            let directory = tempfile::tempdir().unwrap();
            let path = directory.path().join("log.jsonl");
            let mut log = AppendLog::open(&path, LogFormat { name: "test", version: 1 }).unwrap();
            entries.iter().for_each(|entry| log.append(entry).unwrap());
            let range = log.get_entry_range();
            log.truncate(range.end.min(range.start + retained_bytes)).unwrap();
            drop(log);
            let complete_count = std::fs::read(&path).unwrap().iter().filter(|byte| **byte == b'\n').count() - 1;

            let mut log = AppendLog::open(&path, LogFormat { name: "test", version: 2 }).unwrap();
            log.append(&"last").unwrap();
            let actual: Vec<String> = log.read_entries(log.get_entry_range()).map(|entry| entry.unwrap().1).collect();
            prop_assert_eq!(actual, [&entries[..complete_count], &["last".to_owned()]].concat());
        }
    }
}
