//! For people: the steps as they are taken, and the verdict.

use std::time::Duration;

use indicatif::ProgressBar;
use moonhand::base::Usage;
use moonhand::journal::{Event, Source, Step};
use serde_json::json;

use super::Verdict;
use crate::cli::PASSED;
use crate::cli::output::{self, counted, harmless, tell};

const LONGEST_ARGUMENT: usize = 200;

pub struct Live {
    /// An objective has the terminal to itself. A script may be reading from it.
    spinner: Option<ProgressBar>,
    count: u64,
}

/// A step as a script would write it, less its options.
pub fn describe(step: &Step) -> String {
    let subject = step.subject.as_ref().map(|subject| format!("{subject}:")).unwrap_or_default();
    let first = step.parameters.first().map(|it| it.get("description").unwrap_or(it));
    let argument = first.filter(|it| !it.is_object() && !it.is_null()).map(ToString::to_string).unwrap_or_default();
    let argument = argument
        .char_indices()
        .nth(LONGEST_ARGUMENT)
        .map_or(argument.clone(), |(at, _)| format!("{}...", &argument[..at]));
    format!("{subject}{}({argument})", step.method)
}

pub fn duration(milliseconds: u64) -> String {
    match milliseconds {
        ..1000 => format!("{milliseconds} ms"),
        1000..120_000 => format!("{:.1} s", milliseconds as f64 / 1000.0),
        _ => format!("{} min", milliseconds / 60_000),
    }
}

pub fn spending(usage: &Usage) -> String {
    let cost = usage.cost.map(|cost| format!(", ${cost:.4}")).unwrap_or_default();
    format!("{}{cost}", counted(usage.tokens() as usize, "token"))
}

fn milliseconds(step: &Step) -> u64 {
    step.end_time.duration_since(step.timestamp).as_millis().unsigned_abs() as u64
}

pub fn log_step(step: &Step) {
    let level = if step.error.is_some() { "warn" } else { "info" };
    let Step { id, parent, case, location, method, error, token_usage, .. } = step;
    let fields = json!({
        "id": id, "parent": parent, "case": case, "at": location, "method": method, "error": error,
        "duration_ms": milliseconds(step), "usage": token_usage, "source": step.meta.as_ref().map(|it| it.source),
    });
    output::log_json(level, &describe(step), Some(("step", fields)));
}

impl Live {
    pub fn new(is_objective: bool) -> Self {
        let spinner =
            (is_objective && !output::logs_as_json()).then(|| ProgressBar::new_spinner().with_message("starting"));
        spinner.iter().filter(|it| !it.is_hidden()).for_each(|it| it.enable_steady_tick(Duration::from_millis(100)));
        output::keep_clear_of(spinner.clone());
        Self { spinner, count: 0 }
    }

    pub fn clear(&self) {
        self.spinner.iter().for_each(ProgressBar::finish_and_clear);
        output::keep_clear_of(None);
    }

    pub fn hear(&mut self, event: &Event) {
        let spin = |text: &str| {
            self.spinner.iter().for_each(|it| it.set_message(harmless(text).chars().take(70).collect::<String>()))
        };
        match event {
            Event::Start(step) if step.method != "agent" => spin(&describe(step)),
            Event::Start(_) => spin("planning"),
            // A script's exact steps may be thousands, and -v lists those.
            Event::Step(step)
                if step.method != "agent"
                    && (self.spinner.is_some() || step.meta.is_some() || step.parent.is_some()) =>
            {
                spin("planning");
                self.count += 1;
                let source = match step.meta.as_ref().map(|meta| meta.source) {
                    Some(Source::Cache) => ", from the cache".into(),
                    _ => step
                        .token_usage
                        .filter(|it| it.tokens() > 0)
                        .map(|it| format!(", {}", spending(&it)))
                        .unwrap_or_default(),
                };
                let why = step
                    .error
                    .as_ref()
                    .and_then(|it| it.lines().next())
                    .map(|why| format!(": {why}"))
                    .unwrap_or_default();
                let mark = if step.error.is_some() { "FAIL" } else { "ok  " };
                if !output::logs_as_json() {
                    tell(&format!(
                        "{mark} {:>2} {} ({}{source}){why}",
                        self.count,
                        describe(step),
                        duration(milliseconds(step))
                    ));
                }
            }
            _ => {}
        }
    }
}

/// Tells the verdict if the steps were listed, and where the evidence of a failure is in any case.
pub fn conclude(verdict: &Verdict, is_listed: bool) {
    let (metrics, steps) = (&verdict.totals.metrics, verdict.totals.step_count());
    if output::logs_as_json() {
        let level = if verdict.exit_code == PASSED { "info" } else { "error" };
        return output::log_json(level, verdict.status(), Some(("verdict", verdict.to_json())));
    }
    if is_listed && steps > 0 {
        tell(&format!(
            "{} in {}: {}, {}, {}, {}",
            verdict.status(),
            duration(verdict.duration_ms),
            counted(steps as usize, "step"),
            counted(metrics.total.0 as usize, "model call"),
            spending(&metrics.total.1),
            counted(metrics.cache_hits as usize, "cache hit"),
        ));
    }
    if let Some(id) = verdict.run.as_ref().filter(|_| verdict.has_evidence && verdict.exit_code != PASSED) {
        tell(&format!("to see what the page showed: moonhand runs show {id}"));
    }
}
