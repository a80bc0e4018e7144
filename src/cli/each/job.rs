//! One of the jobs that take rows from a shared queue.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use indicatif::ProgressBar;
use moonhand::journal::Case;
use moonhand::{Error, ErrorKind, Result, Runtime, Script, Settings, StopReason};
use serde_json::{Map, Value};
use tokio::sync::watch;

use super::rows::{Rows, format_label};
use crate::cli::output::{Output, tell, warn};
use crate::cli::report;
use crate::cli::results::{Results, RowSubscriber};
use crate::cli::views::{Outcome, Views};

/// How many failures are shown whole as they come, and how many are listed at the end.
const SHOWN_WHOLE: usize = 3;
const LISTED: usize = 100;

/// How often a row that had only looked is run again after losing its tab or its browser.
const HARMLESS_RETRIES: u32 = 2;

/// A request in a provider's queue cannot be taken back. It gets the browser that another job gives up at the end, which
/// must then be given up again.
const QUEUE_GRACE: Duration = Duration::from_secs(20);

pub struct Job<'a> {
    pub runtime: &'a Runtime,
    pub script: &'a Script,
    pub rows: &'a Rows,
    pub results: Arc<Results>,
    pub views: &'a Views,
    pub output: &'a Output,
    pub retries: u32,
    pub work: watch::Sender<Work>,
    pub bar: ProgressBar,
}

#[derive(Default)]
pub struct Work {
    /// Each row's place, and how often it has been tried.
    pub queue: VecDeque<(usize, u32)>,
    pub running: usize,
    pub passed: usize,
    pub failed_count: usize,
    /// A description of each of the first failed rows, by index.
    pub failures: BTreeMap<usize, String>,
    /// What no other row would escape.
    pub fatal: Option<Error>,
}

/// What becomes of a row after one try.
enum Fate {
    Passed,
    Again(Error),
    Failed(Error),
    /// No other row would escape it.
    Fatal(Error),
}

impl Work {
    fn record_failure(&mut self, index: usize, row_name: &str, error: &Error) {
        let location = error.location().map(|location| format!(" at {}:{}", location.file, location.line));
        let description = format!("{row_name}: {}{}: {}", error.kind(), location.unwrap_or_default(), error.summary());
        self.failed_count += 1;
        self.failures.insert(index, description);
        if self.failures.len() > LISTED {
            self.failures.pop_last();
        }
    }

    pub fn list_failures(&self) {
        for description in self.failures.values() {
            tell(&format!("failed: {description}"));
        }
        if self.failed_count > LISTED {
            tell(&format!("failed: and {} more", self.failed_count - LISTED));
        }
    }

    fn is_over(&self) -> bool {
        self.fatal.is_some() || (self.queue.is_empty() && self.running == 0)
    }
}

impl Job<'_> {
    /// Takes rows until there are no more. It fails if it cannot get a browser, and leaves them to the others.
    pub async fn work(&self) -> Result<()> {
        let is_lent = self.is_lent();
        let child = self
            .runtime
            .child()
            .share_passwords()
            .settings(Settings { timeout: None, ..self.runtime.settings().clone() });
        let runtime = if is_lent { child.own_browser() } else { child }.build()?;
        let (mut changes, mut last_failure) = (self.work.subscribe(), None);
        let working = async {
            while !self.work.borrow().is_over() && runtime.stop().reason().is_none() {
                // A row must not wait in a provider's queue while another job's browser is free.
                if is_lent {
                    let is_too_late = async {
                        let _ = changes.wait_for(Work::is_over).await.is_ok();
                        tokio::time::sleep(QUEUE_GRACE).await;
                    };
                    tokio::select! {
                        browser = runtime.browser() => drop(browser?),
                        () = is_too_late => break,
                        _ = runtime.stop().wait() => break,
                    }
                }
                let _ = changes.wait_for(|work| work.is_over() || !work.queue.is_empty()).await;
                let mut next = None;
                self.work.send_modify(|work| {
                    next = work.queue.pop_front().filter(|_| work.fatal.is_none());
                    work.running += usize::from(next.is_some());
                });
                if let Some((place, tries)) = next {
                    last_failure = self.take(&runtime, place, tries).await.or(last_failure.take());
                }
            }
            Ok(())
        };
        let outcome: Result<()> = working.await;
        runtime.report_verdict(last_failure.as_ref()).await;
        runtime.close().await;
        outcome.inspect_err(|error| warn(&format!("a job has no browser: {}", runtime.secrets().mask(error.summary()))))
    }

    /// Whether each job has a provider's browser of its own.
    fn is_lent(&self) -> bool {
        self.runtime.settings().provider.is_some_and(|provider| provider.lends())
    }

    /// Gives the row's error, if it has failed for good.
    async fn take(&self, runtime: &Runtime, place: usize, tries: u32) -> Option<Error> {
        let start = Instant::now();
        let fields = self.rows.read_fields(place);
        let name = format!("row {} ({})", place + 1, fields.as_ref().map(format_label).unwrap_or_default());
        let mut case = Case { script: self.script.name().to_owned(), name: runtime.secrets().mask(&name).into_owned() };
        let fate = match fields {
            Ok(fields) => self.try_row(runtime, self.rows.get_id(place), fields, &case, tries).await,
            Err(error) => Fate::Fatal(error),
        };
        // The row may have typed the cell in its name into a password field.
        runtime.secrets().mask_in_place(&mut case.name);
        let outcome = |error: Option<&Error>| {
            let failure = error.map(|error| (error.clone(), error.to_string()));
            Outcome { file: case.script.clone(), name: case.name.clone(), time: start.elapsed(), failure }
        };
        match &fate {
            Fate::Passed => self.views.note_outcome(outcome(None)),
            Fate::Again(error) => warn(&format!("row {} is run again: {}", place + 1, error.summary())),
            Fate::Failed(error) | Fate::Fatal(error) => self.views.note_outcome(outcome(Some(error))),
        }
        let mut failures = 0;
        self.work.send_modify(|work| {
            work.running -= 1;
            match &fate {
                Fate::Passed => work.passed += 1,
                Fate::Again(_) => work.queue.push_front((place, tries + 1)),
                Fate::Failed(error) => work.record_failure(place, &case.name, error),
                Fate::Fatal(error) => drop(work.fatal.get_or_insert_with(|| error.clone())),
            }
            failures = work.failed_count;
            self.bar.set_position((work.passed + failures) as u64);
        });
        let Fate::Failed(error) = fate else { return None };
        self.bar.set_message(format!(", {failures} failed"));
        if failures <= SHOWN_WHOLE {
            let named = error.clone().with_note(format!("in: {}", case.name));
            report::print(&named, Some((self.script, runtime.secrets())));
        }
        Some(error)
    }

    async fn try_row(
        &self,
        runtime: &Runtime,
        row_id: &str,
        fields: Map<String, Value>,
        case: &Case,
        tries: u32,
    ) -> Fate {
        let subscriber = RowSubscriber::new(self.results.clone());
        let row_runtime = match runtime.child().case(case.clone()).row(fields).on_event(subscriber.clone()).build() {
            Ok(row_runtime) => row_runtime,
            Err(error) => return Fate::Fatal(error),
        };
        let return_value = match row_runtime.run(self.script).await {
            Ok(value) => value,
            Err(error) if error.get_stop_reason() == Some(StopReason::ScriptExit(0)) => Value::Null,
            Err(error) => return self.judge(runtime, error, row_runtime.has_acted(), tries).await,
        };
        let prints_records = !self.results.has_file();
        let report_record = |record: Value| {
            if prints_records {
                self.output.result(&record);
            }
            self.views.report_row_record(&case.name, record, runtime.secrets());
        };
        let report_record = (prints_records || self.views.is_for_program()).then_some(report_record);
        subscriber.commit(row_id, return_value, report_record).map_or_else(Fate::Fatal, |()| Fate::Passed)
    }

    async fn judge(&self, runtime: &Runtime, mut error: Error, has_acted: bool, tries: u32) -> Fate {
        // A hub keeps the connection open when its node has gone, and the row only times out.
        if error.kind() == ErrorKind::Timeout && runtime.stop().reason().is_none() {
            error = runtime.check_browser().await.err().unwrap_or(error);
        }
        if runtime.stop().reason().is_some() || matches!(error.kind(), ErrorKind::Syntax | ErrorKind::Budget) {
            return Fate::Fatal(error);
        }
        let mut allowed = self.retries;
        if error.kind() == ErrorKind::Closed {
            if !self.is_lent()
                && let Err(no_browser) = runtime.browser().await
            {
                return Fate::Fatal(no_browser);
            }
            if has_acted {
                let note = "the row may have changed something, so it was not run again; --retries does that";
                error = error.with_note(note);
            } else {
                allowed = allowed.max(HARMLESS_RETRIES);
            }
        }
        if tries < allowed { Fate::Again(error) } else { Fate::Failed(error) }
    }
}
