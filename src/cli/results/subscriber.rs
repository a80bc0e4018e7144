//! Event subscribers that pass a script's records and crawl progress to the resume log.

use std::collections::HashMap;
use std::sync::Arc;

use moonhand::journal::{CrawlEvent, Detail, Event, Sink};
use moonhand::{Error, Result, Stop, crawl};
use parking_lot::Mutex;
use serde_json::Value;

use super::resume_log::Entry;
use super::{Batch, Results, RunOutcome, to_records};

/// The unit for the records that precede the first crawl with a `state`, which every resumed run emits again.
const PREAMBLE_UNIT_ID: &str = "preamble";

/// Collects the records of a run without `--each`. It ignores events until it is connected. Clones share their state.
#[derive(Clone, Default)]
pub struct ScriptSubscriber(Arc<Mutex<Option<ScriptCollector>>>);

impl ScriptSubscriber {
    /// Starts collecting. `stop` is triggered if a record cannot be stored.
    pub fn connect(&self, results: Results, stop: Stop) {
        *self.0.lock() = Some(ScriptCollector { results, stop, state: ScriptState::default() });
    }

    pub fn has_emitted(&self) -> bool {
        self.0.lock().as_ref().is_some_and(|collector| collector.state.has_emitted)
    }

    /// Writes the output file, if there is one. `return_value` is `None` if the script failed.
    pub fn finish(&self, return_value: Option<Value>) -> Result<()> {
        let collector = self.0.lock().take();
        collector.map_or(Ok(()), |collector| collector.finish(return_value))
    }
}

struct ScriptCollector {
    results: Results,
    stop: Stop,
    state: ScriptState,
}

#[derive(Default)]
struct ScriptState {
    /// The records that were emitted outside the visitor of a crawl with a `state`.
    script_batch: Batch,
    page_batches: HashMap<String, Batch>,
    has_emitted: bool,
    has_stateful_crawl: bool,
    running_crawl_count: usize,
    is_paused: bool,
}

impl ScriptCollector {
    fn finish(mut self, return_value: Option<Value>) -> Result<()> {
        let has_passed = return_value.is_some();
        if let Some(value) = return_value.filter(|_| !self.state.has_emitted) {
            to_records(value).iter().try_for_each(|record| self.add_record(record))?;
        }
        let state = self.state;
        let mut log = self.results.lock_log();
        // While a crawl state exists, its completed pages are not visited again, so nothing emits these records again.
        let is_final = has_passed || log.state.has_crawl_state();
        if state.has_stateful_crawl && is_final {
            log.commit_batch(state.script_batch, None)?;
        }
        drop(log);
        let outcome = if !has_passed {
            RunOutcome::Failed
        } else if state.running_crawl_count > 0 {
            RunOutcome::CrawlAborted
        } else if state.is_paused {
            RunOutcome::Paused
        } else {
            RunOutcome::Passed
        };
        self.results.finish(outcome, |_| 0)
    }

    fn add_record(&mut self, record: &Value) -> Result<()> {
        let state = &mut self.state;
        state.has_emitted = true;
        if let Some(page_id) = crawl::get_current_page_id() {
            return self.results.add_record(state.page_batches.entry(page_id).or_default(), record);
        }
        self.results.add_record(&mut state.script_batch, record)?;
        self.results.lock_log().flush_batch(&mut state.script_batch)
    }

    fn handle_crawl_event(&mut self, event: &CrawlEvent) -> Result<()> {
        let state = &mut self.state;
        let mut log = self.results.lock_log();
        match event {
            CrawlEvent::Started { state_path, is_resumed } => {
                state.running_crawl_count += 1;
                let Some(path) = state_path else { return Ok(()) };
                if *is_resumed && !log.state.has_commits && !log.state.appends {
                    let summary = format!("{} continues a crawl whose records --out does not have", path.display());
                    return Err(Error::usage(summary).with_hint("remove that file to crawl again, or pass --append"));
                }
                let path = std::path::absolute(path).map_err(|cause| Error::file("use", path, cause))?;
                log.append(Entry::CrawlState(path))?;
                if !std::mem::replace(&mut state.has_stateful_crawl, true) {
                    log.commit_batch(std::mem::take(&mut state.script_batch), Some(PREAMBLE_UNIT_ID))?;
                }
            }
            CrawlEvent::PageVisited { page_id } => {
                let batch = state.page_batches.remove(page_id);
                if batch.is_some() || (state.has_stateful_crawl && log.state.failed_pages.contains(page_id)) {
                    log.commit_batch(batch.unwrap_or_default(), Some(page_id))?;
                }
            }
            CrawlEvent::PageFailed { page_id } => log.append(Entry::PageFailed(page_id.clone()))?,
            CrawlEvent::Finished { is_paused } => {
                state.running_crawl_count -= 1;
                state.is_paused = *is_paused;
            }
        }
        Ok(())
    }
}

impl Sink for ScriptSubscriber {
    fn on_event(&self, event: &Event) {
        let Some(collector) = &mut *self.0.lock() else { return };
        let handled = match event {
            Event::Emit(record) => collector.add_record(record),
            Event::Crawl(event) => collector.handle_crawl_event(event),
            _ => Ok(()),
        };
        if let Err(error) = handled {
            collector.stop.fail(error);
        }
    }

    fn detail(&self) -> Detail {
        Detail::Full
    }
}

/// Collects the records of one attempt at a row. Clones share their state.
#[derive(Clone)]
pub struct RowSubscriber {
    results: Arc<Results>,
    state: Arc<Mutex<RowState>>,
}

#[derive(Default)]
struct RowState {
    batch: Batch,
    failed_page_ids: Vec<String>,
    error: Option<Error>,
}

impl RowSubscriber {
    pub fn new(results: Arc<Results>) -> Self {
        Self { results, state: Arc::default() }
    }

    /// Marks the row as passed. Its records are those that it emitted, or else its `return_value`. Calls `report` with
    /// each of them, if that is given.
    pub fn commit(&self, row_id: &str, return_value: Value, report: Option<impl FnMut(Value)>) -> Result<()> {
        let RowState { mut batch, failed_page_ids, error } = std::mem::take(&mut *self.state.lock());
        error.map_or(Ok(()), Err)?;
        if batch.is_empty() {
            to_records(return_value).iter().try_for_each(|record| self.results.add_record(&mut batch, record))?;
        }
        let mut log = self.results.lock_log();
        if let Some(report) = report {
            log.visit_batch(&batch, report)?;
        }
        failed_page_ids.into_iter().try_for_each(|page_id| log.append(Entry::PageFailed(page_id)))?;
        log.commit_batch(if self.results.has_file() { batch } else { Batch::default() }, Some(row_id))
    }
}

impl Sink for RowSubscriber {
    fn on_event(&self, event: &Event) {
        let state = &mut *self.state.lock();
        match event {
            Event::Emit(record) if state.error.is_none() => {
                state.error = self.results.add_record(&mut state.batch, record).err();
            }
            Event::Crawl(CrawlEvent::PageFailed { page_id }) => state.failed_page_ids.push(page_id.clone()),
            _ => {}
        }
    }

    fn detail(&self) -> Detail {
        Detail::Full
    }
}
