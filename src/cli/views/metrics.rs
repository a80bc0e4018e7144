//! `--metrics`: one run's totals, as JSON or as Prometheus text.

use std::path::Path;
use std::sync::atomic::AtomicU64;

use moonhand::base::files::{self, Readers};
use moonhand::{Error, Result};
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;
use serde_json::json;

use super::Verdict;
use crate::cli::PASSED;

type Labels = Vec<(&'static str, &'static str)>;

/// A name, what it counts, and its values.
pub type Figure = (&'static str, &'static str, Vec<(Labels, f64)>);

/// What a run adds to a sum over many.
pub fn figures(verdict: &Verdict) -> Vec<Figure> {
    let (metrics, steps) = (&verdict.totals.metrics, &verdict.totals.steps);
    let status = |has_passed| ("status", if has_passed { "passed" } else { "failed" });
    let by_step = |value: fn(&(u64, f64)) -> f64| {
        steps
            .iter()
            .map(|(&(method, has_passed), sums)| (vec![("method", method), status(has_passed)], value(sums)))
            .collect()
    };
    let operations = || metrics.by_operation().map(|(name, (calls, usage))| (vec![("operation", name)], calls, usage));
    let tokens = operations().flat_map(|(labels, _, usage)| {
        [("input", usage.input_tokens), ("output", usage.output_tokens)]
            .map(|(kind, count)| ([&labels[..], &[("kind", kind)]].concat(), count as f64))
    });
    let cache = [("hit", metrics.cache_hits), ("miss", metrics.cache_misses), ("heal", metrics.cache_heals)];
    vec![
        ("steps", "Steps taken", by_step(|sums| sums.0 as f64)),
        ("step_seconds", "The time in them", by_step(|sums| sums.1)),
        (
            "cases",
            "Tests or rows",
            [true, false].into_iter().zip(verdict.cases).map(|(it, count)| (vec![status(it)], count as f64)).collect(),
        ),
        ("model_calls", "Model calls", operations().map(|(labels, calls, _)| (labels, calls as f64)).collect()),
        ("model_tokens", "Tokens that models took and gave", tokens.collect()),
        (
            "model_dollars",
            "What they cost, where that is known",
            operations().map(|(labels, _, it)| (labels, it.cost.unwrap_or_default())).collect(),
        ),
        (
            "cache_lookups",
            "Verbs that looked in the cache",
            cache.map(|(it, count)| (vec![("result", it)], count as f64)).into(),
        ),
        ("tokens_saved", "What the cache's answers had cost", vec![(Vec::new(), metrics.tokens_saved as f64)]),
        ("cdp_commands", "Commands sent to the browser", vec![(Vec::new(), metrics.cdp_commands as f64)]),
    ]
}

/// They are gauges, since each run's file replaces the last.
fn prometheus_text(verdict: &Verdict) -> Result<String, std::fmt::Error> {
    let title = verdict.title.clone();
    let mut registry = Registry::with_prefix_and_labels("moonhand_run", [("script".into(), title.into())].into_iter());
    let own = [
        ("passed", "Whether it passed", f64::from(verdict.exit_code == PASSED)),
        ("exit_code", "Its exit code", verdict.get_process_exit_code().into()),
        ("duration_seconds", "How long it took", verdict.duration_ms as f64 / 1000.0),
        ("start_timestamp_seconds", "When it began", verdict.started.as_second() as f64),
    ];
    for (name, help, values) in
        own.map(|(name, help, value)| (name, help, vec![(Vec::new(), value)])).into_iter().chain(figures(verdict))
    {
        if let [(_, value)] = values.iter().filter(|(labels, _)| labels.is_empty()).collect::<Vec<_>>()[..] {
            let gauge = Gauge::<f64, AtomicU64>::default();
            gauge.set(*value);
            registry.register(name, help, gauge);
        } else {
            let family = Family::<Labels, Gauge<f64, AtomicU64>>::default();
            values.iter().for_each(|(labels, value)| _ = family.get_or_create(labels).set(*value));
            registry.register(name, help, family);
        }
    }
    let mut text = String::new();
    prometheus_client::encoding::text::encode(&mut text, &registry).map(|()| text)
}

pub fn write(verdict: &Verdict, path: &Path) -> Result<()> {
    let text = if path.extension().is_some_and(|it| it.eq_ignore_ascii_case("prom")) {
        prometheus_text(verdict).map_err(|cause| Error::file("write", path, cause))?
    } else {
        let mut all = json!({
            "script": verdict.title,
            "status": verdict.status(),
            "exit_code": verdict.get_process_exit_code(),
            "started": verdict.started.to_string(),
            "duration_ms": verdict.duration_ms,
            "steps": verdict.totals.step_count(),
            "cases_passed": verdict.cases[0],
            "cases_failed": verdict.cases[1],
        });
        for (name, value) in json!(verdict.totals.metrics).as_object().into_iter().flatten() {
            all[name] = value.clone();
        }
        format!("{all:#}\n")
    };
    files::replace(path, text.as_bytes(), Readers::Usual)
}
