//! How a run ended, and what it took.

use std::collections::BTreeMap;

use jiff::Timestamp;
use moonhand::journal::{Event, Metrics, Step};
use moonhand::{Error, Runtime};
use serde_json::{Map, Value, json};

use crate::cli::{COULD_NOT_RUN, FAILED, PASSED, TIMED_OUT};

const MOST_ASSERTIONS: usize = 1000;

#[derive(Clone, Default)]
pub struct Totals {
    pub metrics: Metrics,
    /// For each method and whether it passed: how many steps, and their seconds.
    pub steps: BTreeMap<(&'static str, bool), (u64, f64)>,
    /// How many passed and how many failed, and the first of them.
    pub assertions: ([u64; 2], Vec<Value>),
}

#[derive(Clone)]
pub struct Verdict {
    pub command: &'static str,
    pub title: String,
    pub started: Timestamp,
    pub duration_ms: u64,
    /// Classifies the ending. The process exits with [`Self::get_process_exit_code`].
    pub exit_code: u8,
    /// Whether a script started a step, had another effect, or emitted a record.
    pub has_started: bool,
    pub summary: String,
    pub error: Option<Error>,
    /// What the script returned, or the agent read.
    pub data: Value,
    pub totals: Totals,
    /// How many tests or rows passed, and how many failed.
    pub cases: [u64; 2],
    pub provider: String,
    pub test_url: Option<String>,
    /// The kept run's id, and whether that has what a page showed at a failure.
    pub run: Option<String>,
    pub has_evidence: bool,
}

pub fn status_of(exit_code: u8) -> &'static str {
    match exit_code {
        PASSED => "passed",
        FAILED => "failed",
        TIMED_OUT => "timeout",
        _ => "error",
    }
}

pub fn is_assertion(step: &Step) -> bool {
    step.method == "verify" || step.method.trim_start_matches("not_").starts_with("to_")
}

impl Totals {
    pub fn add(&mut self, event: &Event) {
        self.metrics.add(event);
        // An agent's own steps are counted.
        let Event::Step(step) = event else { return };
        if step.method == "agent" {
            return;
        }
        let (count, seconds) = self.steps.entry((step.method, step.error.is_none())).or_default();
        (*count, *seconds) = (*count + 1, *seconds + step.end_time.duration_since(step.timestamp).as_secs_f64());
        if is_assertion(step) {
            let detail = || {
                let detail = json!({ "step": super::describe(step), "passed": step.error.is_none(), "judged": step.method == "verify" });
                step.error.iter().fold(detail, |mut detail, error| {
                    detail["actual"] = error.as_str().into();
                    detail
                })
            };
            self.note_assertion(step.error.is_none(), detail);
        }
    }

    pub fn note_assertion(&mut self, has_passed: bool, detail: impl FnOnce() -> Value) {
        let (counts, details) = &mut self.assertions;
        counts[usize::from(!has_passed)] += 1;
        if details.len() < MOST_ASSERTIONS {
            details.push(detail());
        }
    }

    pub fn step_count(&self) -> u64 {
        self.steps.values().map(|(count, _)| count).sum()
    }
}

impl Verdict {
    pub fn new(command: &'static str) -> Self {
        Self {
            command,
            title: String::new(),
            started: Timestamp::now(),
            duration_ms: 0,
            exit_code: PASSED,
            has_started: false,
            summary: String::new(),
            error: None,
            data: Value::Null,
            totals: Totals::default(),
            cases: [0; 2],
            provider: "local".into(),
            test_url: None,
            run: None,
            has_evidence: false,
        }
    }

    pub fn ended(self, exit_code: u8) -> Self {
        let duration_ms = Timestamp::now().duration_since(self.started).as_millis().unsigned_abs() as u64;
        let summary = Some(self.summary).filter(|it| !it.is_empty()).unwrap_or_else(|| status_of(exit_code).into());
        Self { exit_code, duration_ms, summary, ..self }
    }

    /// Returns `COULD_NOT_RUN` only if nothing ran, so that a caller can safely retry on that code.
    pub fn get_process_exit_code(&self) -> u8 {
        let is_requested = self.error.as_ref().is_some_and(|error| error.get_stop_reason().is_some());
        if self.exit_code == COULD_NOT_RUN && self.has_started && !is_requested { FAILED } else { self.exit_code }
    }

    pub fn status(&self) -> &'static str {
        status_of(self.exit_code)
    }

    pub fn complete_from(&mut self, runtime: &Runtime) {
        self.has_started |= runtime.has_started();
        let secrets = runtime.secrets();
        secrets.mask_json(&mut self.data);
        for text in [&mut self.title, &mut self.summary].into_iter().chain(&mut self.test_url) {
            *text = secrets.mask(text).into_owned();
        }
        self.error = self.error.take().map(|error| secrets.mask_error(error));
        self.totals.metrics.cdp_commands = runtime.running_browser().map_or(0, |browser| browser.commands_sent());
        if let Some(provider) = runtime.settings().provider.filter(|_| runtime.running_browser().is_none()) {
            self.provider = provider.to_string();
        }
        // One that an agent or a pcall got over is no part of the verdict.
        if self.exit_code == PASSED {
            self.totals.assertions.0[1] = 0;
            self.totals.assertions.1.retain(|detail| detail["passed"] == true);
        }
    }

    /// As BrowserBash's `run_end`, less its `type`.
    pub fn to_json(&self) -> Value {
        let as_text = |value: &Value| Value::from(value.as_str().map_or_else(|| value.to_string(), str::to_owned));
        let final_state: Map<_, _> = match &self.data {
            Value::Null => Map::new(),
            Value::Object(fields) => fields.iter().map(|(name, value)| (name.clone(), as_text(value))).collect(),
            other => [("result".to_owned(), as_text(other))].into_iter().collect(),
        };
        let Totals { metrics, assertions: ([passed, failed], details), .. } = &self.totals;
        let (calls, usage) = metrics.total;
        let cache = match (metrics.cache_hits, metrics.cache_misses) {
            (0, 0) => "off",
            (1.., _) if calls == 0 => "hit",
            _ => "miss",
        };
        let mut json = json!({
            "status": self.status(),
            "summary": self.summary,
            "final_state": final_state,
            "duration_ms": self.duration_ms,
            "steps_executed": self.totals.step_count(),
            "provider": self.provider,
            "test_url": self.test_url,
            "cache": cache,
            "tokens_in": usage.input_tokens,
            "tokens_out": usage.output_tokens,
            "cost_usd": usage.cost,
            "assertions": (passed + failed > 0).then(|| json!({ "passed": passed, "failed": failed, "details": details })),
            "error": self.error.as_ref().filter(|_| self.exit_code != PASSED).map(|it| json!({ "kind": it.kind(), "message": it.message(), "at": it.location() })),
            "run": self.run,
        });
        json.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, value| !value.is_null()));
        json
    }
}
