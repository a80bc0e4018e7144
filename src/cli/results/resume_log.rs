//! The resume log: every record of a job, and which units of work have passed.
//!
//! A unit is a row of `--each`, or a page of a crawl with a `state`. Its records form a batch, which is committed when
//! the unit passes. A resumed run keeps the committed batches and skips their units.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::Range;
use std::path::{Path, PathBuf};

use moonhand::Result;
use moonhand::base::append_log::{AppendLog, LogFormat};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use super::job_identity::JobIdentity;
use super::output_file::Records;
use crate::cli::formats::to_error;

/// Version 1 has only `appends`, `passed` without `batch`, `writing`, `written`, `set_aside` and `ended`.
const FORMAT: LogFormat = LogFormat { name: "moonhand_resume", version: 2 };

/// The size at which a batch's buffered records are written to the log.
const MAX_BUFFERED_BYTES: usize = 64 << 10;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Entry {
    /// Starts each run.
    Job(JobIdentity),
    /// The job appends to its file, so a resumed run must not replace that file.
    Appends,
    /// Uncommitted records. The id of a batch is the offset of its first entry.
    Pending { batch: u64, records: Vec<Box<RawValue>> },
    /// Commits `records`, and the pending records of `batch`.
    Passed {
        #[serde(rename = "row")]
        unit_id: Option<String>,
        records: Vec<Box<RawValue>>,
        #[serde(skip_serializing_if = "Option::is_none")]
        batch: Option<u64>,
    },
    /// The job has a crawl whose state is at this path.
    CrawlState(PathBuf),
    /// The records of this page are missing, unless the page passes later.
    PageFailed(String),
    /// The output file is about to have this digest.
    Writing(String),
    /// The output file has every record so far.
    Written,
    /// This partial file has every record so far.
    Partial(PartialFile),
    /// The version 1 form of `partial`, which has only the digest.
    SetAside(String),
    /// A new run may discard the log.
    Ended,
}

/// A file with the records of a run that did not complete.
#[derive(Clone, Serialize, Deserialize)]
pub struct PartialFile {
    pub file_name: String,
    pub digest: String,
    pub record_count: usize,
}

/// The records of one attempt at a unit, or of a run that has no units.
#[derive(Default)]
pub struct Batch {
    id: Option<u64>,
    buffer: Vec<Box<RawValue>>,
    buffered_bytes: usize,
    /// The part of the log that contains the flushed records.
    flushed_range: Range<u64>,
}

impl Batch {
    pub fn is_empty(&self) -> bool {
        self.id.is_none() && self.buffer.is_empty()
    }
}

/// What the entries so far say about the job.
#[derive(Default)]
pub struct JobState {
    pub identity: Option<JobIdentity>,
    run_offset: u64,
    pub appends: bool,
    pub passed_units: HashSet<String>,
    pub has_commits: bool,
    pub crawl_state_paths: BTreeSet<PathBuf>,
    pub failed_pages: HashSet<String>,
    /// Whether the log has records that neither the output file nor a partial file has.
    pub has_unsaved_records: bool,
    pub partial_file: Option<PartialFile>,
    pub has_ended: bool,
    /// The last `writing` entry: the digest, and its offset in the log.
    pub last_write: Option<(String, u64)>,
    /// The batches that were committed before this offset are in the output file.
    pub written_offset: u64,
}

impl JobState {
    /// Returns true if the state file of one of the job's crawls still exists.
    pub fn has_crawl_state(&self) -> bool {
        self.crawl_state_paths.iter().any(|path| path.exists())
    }

    fn apply_entry(&mut self, entry: Entry, offset: u64) {
        match entry {
            Entry::Job(identity) => {
                self.identity = Some(identity);
                self.run_offset = offset;
            }
            Entry::Appends => self.appends = true,
            Entry::Pending { .. } => {
                self.has_unsaved_records = true;
                self.has_ended = false;
            }
            Entry::Passed { unit_id, records, .. } => {
                self.has_commits = true;
                self.has_unsaved_records |= !records.is_empty();
                self.has_ended = false;
                if let Some(unit_id) = unit_id {
                    self.failed_pages.remove(&unit_id);
                    self.passed_units.insert(unit_id);
                }
            }
            Entry::CrawlState(path) => drop(self.crawl_state_paths.insert(path)),
            Entry::PageFailed(page_id) => drop(self.failed_pages.insert(page_id)),
            Entry::Writing(digest) => self.last_write = Some((digest, offset)),
            Entry::Written => {
                self.written_offset = offset;
                self.has_unsaved_records = false;
            }
            Entry::Partial(partial_file) => {
                self.partial_file = Some(partial_file);
                self.has_unsaved_records = false;
            }
            Entry::SetAside(_) => self.has_unsaved_records = false,
            Entry::Ended => self.has_ended = true,
        }
    }
}

/// Consecutive entries of one batch.
struct Segment {
    batch: u64,
    range: Range<u64>,
}

/// The location in the log of a sequence of records.
#[derive(Default)]
pub struct Selection {
    ranges: Vec<Range<u64>>,
    pub record_count: usize,
}

pub struct ResumeLog {
    log: AppendLog,
    pub state: JobState,
}

impl ResumeLog {
    /// Opens the log for the output or input file `job_path`.
    pub fn open(job_path: &Path) -> Result<Self> {
        let file_name = format!("{}.jsonl", job_path.file_name().unwrap_or_default().to_string_lossy());
        let log = AppendLog::open(&job_path.with_file_name(".moonhand").join("resume").join(file_name), FORMAT)?;
        let mut state = JobState::default();
        for entry in log.read_entries(log.get_entry_range()) {
            let (range, entry) = entry?;
            state.apply_entry(entry, range.start);
        }
        Ok(Self { log, state })
    }

    pub fn append(&mut self, entry: Entry) -> Result<()> {
        let offset = self.log.get_entry_range().end;
        self.log.append(&entry)?;
        self.state.apply_entry(entry, offset);
        Ok(())
    }

    pub fn sync(&self) -> Result<()> {
        self.log.sync()
    }

    pub fn clear(&mut self) -> Result<()> {
        self.state = JobState::default();
        self.log.clear()
    }

    /// Removes the log, and its two parent directories if they are then empty.
    pub fn remove(&self) {
        let _ = std::fs::remove_file(self.log.get_path());
        for directory in self.log.get_path().ancestors().skip(1).take(2) {
            let _ = std::fs::remove_dir(directory);
        }
    }

    pub fn add_record(&mut self, batch: &mut Batch, record: &Value) -> Result<()> {
        let record = serde_json::value::to_raw_value(record).map_err(to_error)?;
        batch.buffered_bytes += record.get().len();
        batch.buffer.push(record);
        if batch.buffered_bytes >= MAX_BUFFERED_BYTES { self.flush_batch(batch) } else { Ok(()) }
    }

    /// Writes the buffered records of `batch` to the log, uncommitted.
    pub fn flush_batch(&mut self, batch: &mut Batch) -> Result<()> {
        if batch.buffer.is_empty() {
            return Ok(());
        }
        let id = *batch.id.get_or_insert(self.log.get_entry_range().end);
        batch.buffered_bytes = 0;
        self.append(Entry::Pending { batch: id, records: std::mem::take(&mut batch.buffer) })?;
        batch.flushed_range = id..self.log.get_entry_range().end;
        Ok(())
    }

    /// Commits `batch`, unless its unit has already passed.
    pub fn commit_batch(&mut self, batch: Batch, unit_id: Option<&str>) -> Result<()> {
        if unit_id.is_some_and(|unit_id| self.state.passed_units.contains(unit_id)) {
            return Ok(());
        }
        self.append(Entry::Passed { unit_id: unit_id.map(str::to_owned), records: batch.buffer, batch: batch.id })
    }

    /// Calls `visit` with each record of an uncommitted batch.
    pub fn visit_batch(&self, batch: &Batch, mut visit: impl FnMut(Value)) -> Result<()> {
        for entry in self.log.read_entries(batch.flushed_range.clone()) {
            if let Entry::Pending { batch: id, records } = entry?.1
                && Some(id) == batch.id
            {
                records.iter().try_for_each(|record| parse_record(record).map(&mut visit))?;
            }
        }
        batch.buffer.iter().try_for_each(|record| parse_record(record).map(&mut visit))
    }

    /// Selects the records of the batches that were committed at or after `min_offset`, ordered by the rank of their
    /// unit and then by the time of their commit.
    pub fn select_committed(&self, min_offset: u64, get_rank: impl Fn(&str) -> usize) -> Result<Selection> {
        let mut segments = Vec::new();
        let mut pending_counts = HashMap::<u64, usize>::new();
        let mut sort_keys = HashMap::new();
        let mut record_count = 0;
        for entry in self.log.read_entries(self.log.get_entry_range()) {
            let (range, entry) = entry?;
            let batch = match entry {
                Entry::Pending { batch, records } => {
                    *pending_counts.entry(batch).or_default() += records.len();
                    batch
                }
                Entry::Passed { unit_id, records, batch } if range.start >= min_offset => {
                    let batch = batch.unwrap_or(range.start);
                    record_count += records.len() + pending_counts.remove(&batch).unwrap_or_default();
                    sort_keys.insert(batch, (unit_id.map_or(0, |unit_id| get_rank(&unit_id)), range.start));
                    batch
                }
                _ => continue,
            };
            match segments.last_mut() {
                Some(Segment { batch: last_batch, range: last }) if *last_batch == batch && last.end == range.start => {
                    last.end = range.end;
                }
                _ => segments.push(Segment { batch, range }),
            }
        }
        segments.retain(|segment| sort_keys.contains_key(&segment.batch));
        segments.sort_by_cached_key(|segment| sort_keys[&segment.batch]);
        Ok(Selection { ranges: merge_adjacent(segments.into_iter().map(|segment| segment.range)), record_count })
    }

    /// Selects every record, committed or not, in the order in which they were written.
    pub fn select_all(&self) -> Result<Selection> {
        self.select_range(self.log.get_entry_range())
    }

    /// Like [`Self::select_all`], for the entries since the last `job` entry.
    pub fn select_current_run(&self) -> Result<Selection> {
        self.select_range(self.state.run_offset..self.log.get_entry_range().end)
    }

    fn select_range(&self, range: Range<u64>) -> Result<Selection> {
        let counts = self.log.read_entries(range.clone()).map(|entry| Ok(into_records(entry?.1).len()));
        Ok(Selection { record_count: counts.sum::<Result<usize>>()?, ranges: Vec::from([range]) })
    }

    pub fn read_records<'a>(&'a self, selection: &'a Selection) -> Records<'a> {
        let entries = selection.ranges.iter().flat_map(|range| self.log.read_entries(range.clone()));
        Box::new(entries.flat_map(|entry| match entry {
            Ok((_, entry)) => into_records(entry).iter().map(|record| parse_record(record)).collect(),
            Err(error) => vec![Err(error)],
        }))
    }
}

fn into_records(entry: Entry) -> Vec<Box<RawValue>> {
    match entry {
        Entry::Pending { records, .. } | Entry::Passed { records, .. } => records,
        _ => Vec::new(),
    }
}

fn merge_adjacent(ranges: impl Iterator<Item = Range<u64>>) -> Vec<Range<u64>> {
    let mut merged: Vec<Range<u64>> = Vec::new();
    for range in ranges {
        match merged.last_mut() {
            Some(last) if last.end == range.start => last.end = range.end,
            _ => merged.push(range),
        }
    }
    merged
}

/// A script may emit a record that is nested more deeply than the parser's default limit.
fn parse_record(record: &RawValue) -> Result<Value> {
    let mut deserializer = serde_json::Deserializer::from_str(record.get());
    deserializer.disable_recursion_limit();
    Value::deserialize(&mut deserializer).map_err(to_error)
}
