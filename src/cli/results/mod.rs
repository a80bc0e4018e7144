//! Stores the records of a run. They go to the resume log as they are emitted, and the output file is built from that
//! log at the end, so that a kill at any moment loses and duplicates nothing.

mod job_identity;
mod key_filter;
mod output_file;
mod publish;
mod resume_log;
mod subscriber;

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use clap::Args;
use moonhand::{Error, Result};
use parking_lot::{Mutex, MutexGuard};
use serde_json::Value;
use sha2::{Digest, Sha256};

pub use self::job_identity::JobIdentity;
use self::output_file::OutputFile;
pub use self::publish::RunOutcome;
pub use self::resume_log::Batch;
use self::resume_log::{Entry, ResumeLog};
pub use self::subscriber::{RowSubscriber, ScriptSubscriber};
use super::formats::Format;

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub struct OutFlags {
    /// Write what the script emits to this .csv, .tsv, .xlsx, .json or .jsonl file
    #[arg(long, value_name = "FILE")]
    pub out: Option<PathBuf>,
    /// Append to the file instead of replacing it
    #[arg(long, requires = "out")]
    append: bool,
    /// Append only the records whose value in this column is not in the file
    #[arg(long, value_name = "COLUMN", requires = "out")]
    key: Option<String>,
    /// The columns that come first
    #[arg(long, value_name = "A,B", value_delimiter = ',', requires = "out")]
    columns: Vec<String>,
    /// Accept a run with failed rows or crawled pages, or with no records, as the new content of the file
    #[arg(long, requires = "out")]
    allow_incomplete: bool,
    /// Continue an earlier run: skip the rows and crawled pages that passed, and keep their records
    #[arg(long)]
    resume: bool,
    /// Resume even if the script or an --arg has changed
    #[arg(long, requires = "resume")]
    allow_changes: bool,
    /// Discard the progress of an earlier run and start from the beginning
    #[arg(long, conflicts_with = "resume")]
    restart: bool,
}

pub struct Results {
    /// Without a file, the log tracks only which rows have passed.
    file: Option<OutputFile>,
    log: Mutex<ResumeLog>,
    has_rows: bool,
    allows_incomplete: bool,
    has_checked_key: AtomicBool,
}

pub fn compute_digest(bytes: &[u8]) -> String {
    hex::encode(&Sha256::digest(bytes)[..16])
}

/// Streams the same digest as [`compute_digest`].
fn compute_stream_digest(mut reader: impl Read) -> std::io::Result<String> {
    let mut hasher = Sha256::new();
    let mut buffer = vec![0; 64 << 10];
    loop {
        match reader.read(&mut buffer)? {
            0 => return Ok(hex::encode(&hasher.finalize()[..16])),
            length => hasher.update(&buffer[..length]),
        }
    }
}

fn has_digest(path: &Path, expected: &str) -> bool {
    path.is_file() && std::fs::File::open(path).and_then(compute_stream_digest).is_ok_and(|digest| digest == expected)
}

/// Converts the return value of a script that emitted nothing into records.
pub fn to_records(return_value: Value) -> Vec<Value> {
    match return_value {
        Value::Null => Vec::new(),
        Value::Array(records) => records,
        record => vec![record],
    }
}

impl OutFlags {
    /// Returns the output file, after checking that it can take records.
    fn open_file(&self) -> Result<Option<OutputFile>> {
        let Some(path) = self.out.clone() else { return Ok(None) };
        let format = Format::from_path(&path)
            .ok_or_else(|| Error::file("write", &path, "its name must end in .csv, .tsv, .xlsx, .json or .jsonl"))?;
        let file = OutputFile {
            path,
            format,
            appends: self.append || self.key.is_some(),
            key_column: self.key.clone(),
            leading_columns: self.columns.iter().map(|name| name.trim().to_owned()).collect(),
        };
        if file.appends {
            file.check_appendable()?;
        }
        Ok(Some(file))
    }
}

impl Results {
    /// Opens the resume log and decides whether to continue from it. Returns `None` without `--out` and `--each`.
    pub fn open(flags: &OutFlags, input_path: Option<&Path>, identity: JobIdentity) -> Result<Option<Self>> {
        let Some(job_path) = flags.out.clone().or_else(|| input_path?.file_name().map(PathBuf::from)) else {
            if flags.resume || flags.restart {
                return Err(Error::usage("--resume and --restart require --each or --out"));
            }
            return Ok(None);
        };
        let results = Self {
            file: flags.open_file()?,
            log: Mutex::new(ResumeLog::open(&job_path)?),
            has_rows: input_path.is_some(),
            allows_incomplete: flags.allow_incomplete,
            has_checked_key: AtomicBool::new(false),
        };
        let appends = results.file.as_ref().is_some_and(|file| file.appends);
        let mut log = results.log.lock();
        results.confirm_interrupted_write(&mut log)?;
        let state = &log.state;
        if flags.resume && state.has_commits {
            check_resumable(&log, flags, &job_path, &identity)?;
            // Version 1 did not distinguish a crawl's records from those that the script emits again.
            if state.identity.is_none() && !results.has_rows {
                results.save_unsaved_records(&mut log)?;
            }
        } else if state.has_commits && !state.has_ended && !flags.restart {
            return Err(Error::usage(format!("an earlier run for {} did not finish", job_path.display()))
                .with_hint("pass --resume to continue it, or --restart to start from the beginning"));
        } else {
            results.start_new_job(&mut log, flags.resume)?;
        }
        log.append(Entry::Job(identity))?;
        if appends {
            log.append(Entry::Appends)?;
        }
        drop(log);
        Ok(Some(results))
    }

    pub fn has_file(&self) -> bool {
        self.file.is_some()
    }

    pub fn lock_log(&self) -> MutexGuard<'_, ResumeLog> {
        self.log.lock()
    }

    pub fn add_record(&self, batch: &mut Batch, record: &Value) -> Result<()> {
        // Checking the first record catches a wrong name. A later one may lack the key, because Lua has no null.
        if let Some(column) = self.file.as_ref().and_then(|file| file.key_column.as_ref())
            && !self.has_checked_key.load(Ordering::Relaxed)
        {
            key_filter::check_key_column(column, record)?;
            self.has_checked_key.store(true, Ordering::Relaxed);
        }
        self.log.lock().add_record(batch, record)
    }
}

fn check_resumable(log: &ResumeLog, flags: &OutFlags, job_path: &Path, identity: &JobIdentity) -> Result<()> {
    let path = job_path.display();
    if log.state.appends && !flags.append && flags.key.is_none() {
        return Err(Error::usage(format!("the earlier run appended to {path}, and this one would replace it"))
            .with_hint("pass --append or --key again"));
    }
    let differences = log.state.identity.as_ref().map(|earlier| earlier.list_differences(identity));
    match differences.filter(|differences| !differences.is_empty() && !flags.allow_changes) {
        Some(differences) => {
            let differences = differences.join(" and ");
            Err(Error::usage(format!("cannot resume the earlier run for {path}: {differences} changed")).with_hint(
                "add --allow-changes to keep the earlier records anyway, or replace --resume with --restart",
            ))
        }
        None => Ok(()),
    }
}
