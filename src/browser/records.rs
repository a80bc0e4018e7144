//! A locator's readers of many values, and its ways through lists that are drawn as they scroll.

use std::collections::BTreeMap;
use std::mem::{replace, take};
use std::time::{Duration, Instant};

use serde::Deserialize;
use serde_json::{Value, json};

use super::overlap::Overlap;
use super::{FilterOptions, Locator, WaitOptions};
use crate::base::{Deadline, Error, ErrorKind, Millis, Result, unknown_name};
use crate::journal::Level;

/// One row of values, by name. A value that is not there is null.
pub type Record = serde_json::Map<String, Value>;

/// How long a list that cannot scroll further gets to grow, once its requests have ended.
const END_OF_LIST: Duration = Duration::from_millis(700);

/// The same, for one that says that it is loading. Some say so for good.
const END_OF_LOADING: Duration = Duration::from_secs(5);

/// How long requests may keep rows from being read. A page that is never quiet for that long is read as it stands.
const LONGEST_HOLD: Duration = Duration::from_secs(10);

/// How long an answer may be silent and still keep rows from being read. One that the page ignores never ends.
const SILENT_ANSWER: Duration = Duration::from_secs(1);

/// How long a whole list gets unless told otherwise.
const WHOLE_LIST: Duration = Duration::from_secs(60);

/// How to read a list that grows as it scrolls.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct ScrollRecordsOptions {
    /// For the whole list: 60 seconds unless given.
    pub timeout: Option<Millis>,
    /// Of rows with the same value in this field, keep only the first.
    pub key: Option<String>,
    /// Stop after this many records.
    pub max: Option<usize>,
}

impl Locator {
    /// The text of every match, each on one line.
    pub async fn all_texts(&self, options: WaitOptions) -> Result<Vec<String>> {
        self.read("all_texts", Value::Null, options).await
    }

    /// A table's rows, keyed by their column headers.
    pub async fn table(&self, options: WaitOptions) -> Result<Vec<Record>> {
        let (headers, rows): (Vec<String>, Vec<Vec<Value>>) = self.read("table", Value::Null, options).await?;
        Ok(rows.into_iter().map(|cells| headers.iter().cloned().zip(cells).collect()).collect())
    }

    /// A record for each match. A field is `css`, `css@attribute`, `@attribute` or empty. Logs a warning for a field
    /// that is null in every record.
    pub async fn records(&self, fields: &BTreeMap<String, String>, options: WaitOptions) -> Result<Vec<Record>> {
        let records: Vec<Record> = self.read("records", json!(fields), options).await?;
        self.warn_about_unmatched_fields(fields, &records);
        Ok(records)
    }

    /// As [`Self::records`], but scrolls the list to its end and reads each row once.
    pub async fn scroll_records(
        &self,
        fields: &BTreeMap<String, String>,
        options: ScrollRecordsOptions,
    ) -> Result<Vec<Record>> {
        #[derive(Deserialize)]
        struct Screenful {
            records: Vec<Record>,
            bottoms: Vec<f64>,
            scrolled: f64,
            next: f64,
            is_loading: bool,
        }
        if let Some(key) = options.key.as_ref().filter(|key| !fields.contains_key(*key)) {
            return Err(unknown_name("key field", key, &fields.keys().map(String::as_str).collect::<Vec<_>>()));
        }
        let deadline = Deadline::of(options.timeout, WHOLE_LIST);
        let (_watching, since) = (self.page.watch_requests(), self.page.tab.state.borrow().traffic.started);
        let (mut kept, mut overlap, mut changed) = (Vec::new(), Overlap::new(options.key), Instant::now());
        let (max, mut rewind) = (options.max.unwrap_or(usize::MAX), true);
        let (mut by, mut was_over, mut last_quiet) = (0.0, false, Instant::now());
        let traffic = || {
            let traffic = &self.page.tab.state.borrow().traffic;
            (traffic.started, traffic.awaits_after(since, SILENT_ANSWER))
        };
        loop {
            // Rows that have stopped coming may have more after a gap, or a footer to scroll past.
            let (past_rows, past_loading) = (changed.elapsed() >= END_OF_LIST, changed.elapsed() >= END_OF_LOADING);
            let request = json!({
                "fields": fields, "rewind": take(&mut rewind), "by": take(&mut by),
                "past_rows": past_rows, "past_loading": past_loading,
            });
            let traffic_before = traffic();
            let Screenful { records, bottoms, scrolled, next, is_loading } =
                self.page.ask(&self.query, "scroll_and_read", request, deadline).await?.value;
            overlap.note_scroll(scrolled);
            // While the page is fetching, any row may be a stand-in, however real it looks.
            let is_quiet = matches!(traffic_before, (_, false)) && traffic() == traffic_before;
            let is_restless = last_quiet.elapsed() >= LONGEST_HOLD;
            if is_quiet && !is_restless {
                last_quiet = Instant::now();
            }
            let (is_read, before) = (is_quiet || is_restless, kept.len());
            if is_read {
                kept.extend(overlap.new_among(records, &bottoms).into_iter().take(max - before));
                by = next;
            }
            if scrolled.abs() >= 1.0 || kept.len() > before || self.awaits_answer(since) {
                changed = Instant::now();
            }
            // The first look that finds the list over only plans the move that would show otherwise.
            let is_over = is_read && past_rows && (past_loading || !is_loading) && has_ended(changed, is_loading);
            if kept.len() == max || (replace(&mut was_over, is_over) && is_over) {
                self.warn_about_unmatched_fields(fields, &kept);
                return Ok(kept);
            }
            if deadline.has_passed() {
                let error =
                    Error::new(ErrorKind::Timeout, format!("the list had not ended after {} records", kept.len()));
                return Err(self.page.gave_up(&self.query, error.with_hint("pass max, or a longer timeout"), deadline));
            }
        }
    }

    /// Scrolls this container from its top until `target` is drawn, and brings that into view.
    pub async fn scroll_until(&self, target: &Locator, options: WaitOptions) -> Result<()> {
        #[derive(Deserialize)]
        struct Plan {
            next: f64,
            moved: bool,
            at_end: bool,
            is_loading: bool,
        }
        let deadline = Deadline::of(options.timeout, WHOLE_LIST);
        let within = || WaitOptions { timeout: Some(Millis(deadline.remaining())) };
        let drawn = target.page.find(target.query.filter(FilterOptions { visible: Some(true), ..Default::default() }));
        let (_watching, since) = (self.page.watch_requests(), self.page.tab.state.borrow().traffic.started);
        let (mut top, mut is_over, mut changed) = (0.0, false, Instant::now());
        // Each move is planned before the look that precedes it, so it passes only what that look has seen.
        while drawn.count(within()).await? == 0 {
            if is_over {
                let error = Error::new(ErrorKind::NotFound, "the list ended, and nothing matched");
                return Err(self.page.about(&target.query, error.with_note(format!("scrolled: {}", self.query))));
            }
            if deadline.has_passed() {
                let error = Error::new(ErrorKind::Timeout, "nothing had matched, and the list had not ended");
                return Err(self.page.gave_up(&target.query, error.with_hint("pass a longer timeout"), deadline));
            }
            let past_rows = changed.elapsed() >= END_OF_LIST;
            let request = json!({ "top": top, "past_rows": past_rows });
            let Plan { next, moved, at_end, is_loading } =
                self.page.ask(&self.query, "scroll_and_plan", request, deadline).await?.value;
            if moved || self.awaits_answer(since) {
                changed = Instant::now();
            }
            (top, is_over) = (next, at_end && past_rows && has_ended(changed, is_loading));
        }
        drawn.scroll_into_view(within()).await
    }

    /// Logs a warning, once per context, for each field that is null in all `records`. It is not an error, because an
    /// optional field can be absent from a whole page.
    fn warn_about_unmatched_fields(&self, fields: &BTreeMap<String, String>, records: &[Record]) {
        let context = &self.page.tab.context;
        for (name, selector) in fields {
            if records.is_empty() || records.iter().any(|record| record.get(name).is_some_and(|value| !value.is_null()))
            {
                continue;
            }
            let warning = format!(
                "field {name:?} is missing from every record: {selector:?} matched nothing in any row of {}",
                self.query
            );
            let is_first_occurrence = context.memory.lock().unmatched_field_warnings.insert(warning.clone());
            if is_first_occurrence {
                context.environment.journal.log(Level::Warn, warning);
            }
        }
    }

    fn awaits_answer(&self, since: u64) -> bool {
        self.page.tab.state.borrow().traffic.awaits_after(since, END_OF_LOADING)
    }
}

fn has_ended(last_change: Instant, is_loading: bool) -> bool {
    last_change.elapsed() >= if is_loading { END_OF_LOADING } else { END_OF_LIST }
}
