//! Decides which file receives the records in the resume log, and writes it.
//!
//! An existing output file is replaced only by a run that completed. The records of any other run go to a partial file
//! next to it.

use std::io::Seek;
use std::path::{Path, PathBuf};

use moonhand::base::files::{Readers, Replacement};
use moonhand::{Error, ErrorKind, Result};

use super::output_file::OutputFile;
use super::resume_log::{Entry, PartialFile, ResumeLog, Selection};
use super::{Results, compute_stream_digest, has_digest};
use crate::cli::formats::Format;
use crate::cli::output::{counted, tell, warn};

/// How the script, or all rows together, ended.
#[derive(Clone, Copy, PartialEq)]
pub enum RunOutcome {
    Passed,
    /// The script passed, and a crawl has pages left because of `max_pages`.
    Paused,
    /// The script passed, but it caught an error that ended a crawl.
    CrawlAborted,
    /// Every row was tried, and some failed.
    RowsFailed,
    /// The script failed, or the run was stopped.
    Failed,
}

impl RunOutcome {
    fn has_failed(self) -> bool {
        matches!(self, Self::Failed | Self::RowsFailed)
    }
}

/// A file's new content that has not yet replaced the old.
struct EncodedFile {
    replacement: Replacement,
    digest: String,
    record_count: usize,
}

impl Results {
    /// Writes the records and closes the job. `get_rank` gives the position of a row in the input. Fails if a script
    /// passed but the run is not complete.
    pub fn finish(&self, outcome: RunOutcome, get_rank: impl Fn(&str) -> usize) -> Result<()> {
        let mut log = self.log.lock();
        let rejection = match &self.file {
            Some(file) => self.publish_records(&mut log, file, outcome, get_rank)?,
            None => None,
        };
        self.close_job(&mut log, outcome)?;
        rejection.map_or(Ok(()), Err)
    }

    /// Returns the error to report if the script passed but the run is not complete.
    fn publish_records(
        &self,
        log: &mut ResumeLog,
        file: &OutputFile,
        outcome: RunOutcome,
        get_rank: impl Fn(&str) -> usize,
    ) -> Result<Option<Error>> {
        let has_units = self.has_rows || !log.state.crawl_state_paths.is_empty();
        let selection = if has_units {
            log.select_committed(if file.appends { log.state.written_offset } else { 0 }, get_rank)?
        } else {
            log.select_current_run()?
        };
        let is_empty = selection.record_count == 0;
        let has_failed = outcome.has_failed();
        let failed_page_count = log.state.failed_pages.len();
        let shortfall = match outcome {
            RunOutcome::Failed => Some("the run did not complete".to_owned()),
            _ if self.allows_incomplete => None,
            RunOutcome::RowsFailed => Some("not every row passed".to_owned()),
            RunOutcome::Paused => Some("the crawl has pages left".to_owned()),
            RunOutcome::CrawlAborted => Some("a crawl ended with an error".to_owned()),
            _ if failed_page_count > 0 => Some(format!("the crawl missed {}", counted(failed_page_count, "page"))),
            _ if is_empty && !file.appends && file.has_records() => Some("the run produced no records".to_owned()),
            _ => None,
        };
        let is_written_by_this_job =
            || log.state.last_write.as_ref().is_some_and(|(digest, _)| has_digest(&file.path, digest));
        // A rerun of a script without units emits its records again, so they are appended only if it passes.
        let is_protected = || {
            if file.appends {
                has_failed && !has_units
            } else {
                file.path.exists() && (is_empty || !is_written_by_this_job())
            }
        };
        let path = file.path.display();
        let message = match shortfall {
            Some(reason) if is_protected() && is_empty => format!("{path} is unchanged, because {reason}"),
            Some(reason) if is_protected() => {
                format!("{path} is unchanged, because {reason}; {}", write_partial_file(log, file, &selection)?)
            }
            shortfall => {
                let has_nothing_to_write = is_empty && (has_failed || (file.appends && file.has_content()));
                if !has_nothing_to_write {
                    write_output_file(log, file, &selection)?;
                }
                let Some(reason) = shortfall.filter(|_| !has_nothing_to_write || !has_failed) else { return Ok(None) };
                format!("{path} is incomplete, because {reason}")
            }
        };
        if has_failed || outcome == RunOutcome::Paused {
            tell(&message);
            return Ok(None);
        }
        // Rows that passed without records must run again, even with --resume.
        if is_empty && !file.appends && self.has_rows {
            log.clear()?;
        }
        Ok(Some(Error::new(ErrorKind::Script, message).with_hint("pass --allow-incomplete to accept such a run")))
    }

    /// Records whether the next run may start from the beginning, and removes a log that has no further use.
    fn close_job(&self, log: &mut ResumeLog, outcome: RunOutcome) -> Result<()> {
        let has_crawl_state = log.state.has_crawl_state();
        let has_failed = outcome.has_failed();
        let is_interrupted =
            outcome == RunOutcome::Paused || (outcome == RunOutcome::Failed && (self.has_rows || has_crawl_state));
        let would_duplicate = has_failed
            && log.state.written_offset > 0
            && self.file.as_ref().is_some_and(|file| file.appends && file.key_column.is_none());
        if outcome == RunOutcome::Paused {
            tell("the crawl has pages left: pass --resume to continue it");
        }
        if is_interrupted || would_duplicate {
            return Ok(());
        }
        if self.has_rows || has_crawl_state {
            return log.append(Entry::Ended);
        }
        let partial_file = log.state.partial_file.take();
        log.clear()?;
        match partial_file.filter(|_| self.file.as_ref().is_some_and(|file| !file.appends)) {
            Some(partial_file) => log.append(Entry::Partial(partial_file))?,
            None => log.remove(),
        }
        Ok(())
    }

    /// Completes the log of a run that was killed just after it replaced the output file.
    pub(super) fn confirm_interrupted_write(&self, log: &mut ResumeLog) -> Result<()> {
        if let (Some(file), Some((digest, offset))) = (&self.file, &log.state.last_write)
            && *offset > log.state.written_offset
            && has_digest(&file.path, digest)
        {
            log.append(Entry::Written)?;
        }
        Ok(())
    }

    /// Writes the records of a killed run to a partial file.
    pub(super) fn save_unsaved_records(&self, log: &mut ResumeLog) -> Result<()> {
        let Some(file) = self.file.as_ref().filter(|_| log.state.has_unsaved_records) else { return Ok(()) };
        let selection = if log.state.has_commits { log.select_committed(0, |_| 0)? } else { log.select_all()? };
        if selection.record_count > 0 {
            warn(&format!("an earlier run was interrupted; {}", write_partial_file(log, file, &selection)?));
        }
        Ok(())
    }

    /// Discards the progress of the earlier job, but none of its records.
    pub(super) fn start_new_job(&self, log: &mut ResumeLog, is_resume: bool) -> Result<()> {
        self.save_unsaved_records(log)?;
        for path in log.state.crawl_state_paths.iter().filter(|path| path.exists()) {
            moonhand::crawl::remove_state(path)?;
        }
        let partial_file = log.state.partial_file.take().filter(|_| !log.state.appends);
        log.clear()?;
        match partial_file {
            // A script that tracks its own progress would not emit these records again.
            Some(partial_file) if is_resume => warn(&format!(
                "the script starts from its beginning, so the earlier run's records remain in {} only",
                partial_file.file_name
            )),
            Some(partial_file) => log.append(Entry::Partial(partial_file))?,
            None => {}
        }
        Ok(())
    }
}

fn encode_file(log: &ResumeLog, file: &OutputFile, selection: &Selection) -> Result<EncodedFile> {
    let to_error = |cause| Error::file("write", &file.path, cause);
    let mut replacement = Replacement::create(&file.path, Readers::Usual).map_err(to_error)?;
    let output = replacement.get_file();
    let record_count = file.encode(output, &|| log.read_records(selection))?;
    let digest = output.rewind().and_then(|()| compute_stream_digest(output)).map_err(to_error)?;
    Ok(EncodedFile { replacement, digest, record_count })
}

fn write_output_file(log: &mut ResumeLog, file: &OutputFile, selection: &Selection) -> Result<()> {
    let written = encode_file(log, file, selection).and_then(|encoded| {
        log.append(Entry::Writing(encoded.digest))?;
        // After a power failure, the log must show that the file may already have the appended records.
        if file.appends {
            log.sync()?;
        }
        encoded.replacement.commit_durably().map_err(|cause| Error::file("write", &file.path, cause))?;
        Ok(encoded.record_count)
    });
    let record_count = written.map_err(|error| match write_partial_file(log, file, selection) {
        Ok(location) => error.with_note(location),
        Err(_) => error.with_note("the records remain in the resume log, from which the next run recovers them"),
    })?;
    log.append(Entry::Written)?;
    if let Some(path) = find_superseded_partial_file(log, file, selection) {
        let _ = std::fs::remove_file(path);
        log.state.partial_file = None;
    }
    let verb = if file.appends { "added" } else { "wrote" };
    tell(&format!("{verb} {} to {}", counted(record_count, "record"), file.path.display()));
    Ok(())
}

/// Returns a clause that says where the records are. Falls back to JSON Lines, which can represent every record.
fn write_partial_file(log: &mut ResumeLog, file: &OutputFile, selection: &Selection) -> Result<String> {
    let encode = |path: PathBuf| {
        let format = Format::from_path(&path).unwrap_or(file.format);
        encode_file(log, &file.with_path(&path, format), selection).map(|encoded| (path, encoded))
    };
    let path =
        find_superseded_partial_file(log, file, selection).unwrap_or_else(|| find_unused_partial_path(&file.path));
    let (path, encoded) =
        encode(path).or_else(|_| encode(find_unused_partial_path(&file.path.with_extension("jsonl"))))?;
    encoded.replacement.commit_durably().map_err(|cause| Error::file("write", &path, cause))?;
    let file_name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let record_count = encoded.record_count;
    log.append(Entry::Partial(PartialFile { file_name, digest: encoded.digest, record_count }))?;
    Ok(format!("{} has its {}", path.display(), counted(record_count, "record")))
}

/// Returns the partial file that an earlier run wrote, if it is unmodified and has no more records than `selection`.
fn find_superseded_partial_file(log: &ResumeLog, file: &OutputFile, selection: &Selection) -> Option<PathBuf> {
    let partial_file = log.state.partial_file.as_ref()?;
    let path = file.path.with_file_name(&partial_file.file_name);
    (partial_file.record_count <= selection.record_count && has_digest(&path, &partial_file.digest)).then_some(path)
}

/// Returns `NAME.partial.EXT`, or `NAME.partial-2.EXT` and so on if that exists.
fn find_unused_partial_path(output_path: &Path) -> PathBuf {
    let extension = output_path.extension().unwrap_or_default().to_string_lossy();
    let mut path = output_path.with_extension(format!("partial.{extension}"));
    let mut number = 1;
    while path.symlink_metadata().is_ok() {
        number += 1;
        path = output_path.with_extension(format!("partial-{number}.{extension}"));
    }
    path
}
