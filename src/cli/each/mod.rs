//! `moonhand run --each FILE`: the script once for each row, several at a time.

mod column_check;
mod job;
mod rows;

use std::collections::{HashMap, VecDeque};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;

use clap::Args;
use futures_util::future::join_all;
use indicatif::{ProgressBar, ProgressStyle};
use moonhand::base::csv::ReadOptions;
use moonhand::{Error, Result, Runtime, Script};
use tokio::sync::watch;

use self::job::{Job, Work};
use self::rows::Rows;
use super::flags::Argument;
use super::formats::Format;
use super::output::{self, Output, counted, tell, warn};
use super::results::{Results, RunOutcome};
use super::views::Views;
use super::{FAILED, PASSED, drive, get_run_exit_code, report};

#[derive(Args)]
#[command(next_help_heading = "Rows")]
pub struct EachFlags {
    /// Run the script for each row of this CSV, TSV, XLSX, JSON or JSON Lines file, with the row in `args`
    #[arg(long, value_name = "FILE", conflicts_with_all = ["repl_on_error", "profile"])]
    pub each: Option<PathBuf>,
    /// How many rows run at once. With a provider, each has a browser of its own
    #[arg(short, long, value_name = "N", default_value = "1", requires = "each")]
    jobs: NonZeroUsize,
    /// Run a row that failed again, this many times, whatever it had done
    #[arg(long, value_name = "N", default_value = "0", requires = "each")]
    retries: u32,
    /// An option of csv.read for the file, such as 'header = 3' or 'encoding = "windows-1252"'
    #[arg(long, value_name = "OPTION", requires = "each")]
    csv: Vec<String>,
    /// The worksheet to read, if the workbook has several
    #[arg(long, value_name = "NAME", requires = "each")]
    sheet: Option<String>,
}

impl EachFlags {
    /// Reads the input file, and checks its columns against the script and the `--arg` values.
    pub fn read_rows(&self, script: &Script, args: &[Argument]) -> Result<Option<Rows>> {
        let Some(path) = &self.each else { return Ok(None) };
        if self.sheet.is_some() && Format::from_path(path) != Some(Format::Xlsx) {
            return Err(Error::usage(format!("--sheet requires an .xlsx file, but --each is {}", path.display())));
        }
        let rows = Rows::read(path, &self.parse_csv_options()?, self.sheet.as_deref())?;
        column_check::check_columns(&rows.column_names, script, args).map_err(|error| error.in_file("use", path))?;
        Ok(Some(rows))
    }

    fn parse_csv_options(&self) -> Result<ReadOptions> {
        let wrong =
            |cause: &dyn std::fmt::Display| Error::usage(format!("--csv is wrong: {}", cause.to_string().trim_end()));
        let table: toml::Table = self.csv.join("\n").parse().map_err(|cause| wrong(&cause))?;
        const KNOWN: [&str; 7] = ["delimiter", "header", "columns", "encoding", "pad", "totals", "units"];
        if let Some(name) = table.keys().find(|name| !KNOWN.contains(&name.as_str())) {
            return Err(wrong(&format!("it has no option {name}")).with_hint(format!("it has {}", KNOWN.join(", "))));
        }
        table.try_into().map_err(|cause| wrong(&cause))
    }

    pub fn run(
        &self,
        runtime: &Runtime,
        script: &Script,
        rows: &Rows,
        results: Results,
        views: &Views,
        output: &Output,
    ) -> Result<u8> {
        if let Some(path) = runtime.settings().state.as_ref().filter(|path| !path.exists()) {
            return Err(Error::file("share the login in", path, "it is not there")
                .with_hint("run a script that signs in with this --state first"));
        }
        let queue = build_queue(rows, &results)?;
        let skipped_count = rows.count() - queue.len();
        if queue.is_empty() {
            warn("no row is run, because all of them passed earlier; omit --resume to run them again");
        }
        let job_count = self.jobs.get().min(queue.len());
        let look = ProgressStyle::with_template("{wide_bar} {pos}/{len} rows, {per_sec:>9}, {eta} left{msg}");
        let bar =
            ProgressBar::new(queue.len() as u64).with_style(look.unwrap_or_else(|_| ProgressStyle::default_bar()));
        output::keep_clear_of(Some(bar.clone()));
        views.start_rows();
        let work = watch::Sender::new(Work { queue, ..Work::default() });
        let job =
            Job { runtime, script, rows, results: Arc::new(results), views, output, retries: self.retries, work, bar };
        let job_error = drive(runtime, join_all((0..job_count).map(|_| job.work())))?.into_iter().find_map(Result::err);
        job.bar.finish_and_clear();
        output::keep_clear_of(None);

        let work = job.work.send_replace(Work::default());
        work.list_failures();
        let Work { passed: passed_count, failed_count, fatal, .. } = work;
        let remaining_count = rows.count() - skipped_count - passed_count - failed_count;
        let fatal = runtime.stop().reason().or(fatal).or(job_error).filter(|_| remaining_count > 0);
        if let Some(error) = fatal.as_ref().filter(|error| error.get_stop_reason().is_none()) {
            report::print(error, Some((script, runtime.secrets())));
        }
        let outcome = match (remaining_count, failed_count) {
            (0, 0) => RunOutcome::Passed,
            (0, _) => RunOutcome::RowsFailed,
            _ => RunOutcome::Failed,
        };
        let indexes_by_id: HashMap<_, _> = (0..rows.count()).map(|index| (rows.get_id(index), index)).collect();
        let published = job.results.finish(outcome, |id| indexes_by_id.get(id).copied().unwrap_or(usize::MAX));

        let counts = [
            (passed_count, "passed"),
            (skipped_count, "had passed before"),
            (failed_count, "failed"),
            (remaining_count, "not run"),
        ];
        let counts: Vec<_> =
            counts.iter().filter(|(count, _)| *count > 0).map(|(count, label)| format!("{count} {label}")).collect();
        let advice = if outcome == RunOutcome::Passed { "" } else { "; --resume runs those that have not passed" };
        let summary = format!("{}: {}", counted(rows.count(), "row"), counts.join(", "));
        tell(&format!("{summary}{advice}"));
        published?;
        let Some(error) = fatal else {
            views.note_result(&summary, &serde_json::Value::Null);
            return Ok(if failed_count == 0 { PASSED } else { FAILED });
        };
        views.note_error(&error);
        Ok(get_run_exit_code(runtime, &error, job.results.has_file()))
    }
}

/// Returns the index and the attempt count of each row that has not passed in an earlier run.
fn build_queue(rows: &Rows, results: &Results) -> Result<VecDeque<(usize, u32)>> {
    let passed_ids = &results.lock_log().state.passed_units;
    let indexes = (0..rows.count()).filter(|index| !passed_ids.contains(rows.get_id(*index)));
    let queue: VecDeque<_> = indexes.map(|index| (index, 0)).collect();
    let changed_count = passed_ids.len() - (rows.count() - queue.len());
    if changed_count > 0 {
        return Err(Error::usage(format!(
            "the file has lost or changed {} that had passed",
            counted(changed_count, "row")
        ))
        .with_hint("undo that change, or replace --resume with --restart"));
    }
    Ok(queue)
}
