//! What the server counts, for Prometheus.

use std::sync::atomic::AtomicU64;

use moonhand::journal::Event;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;

pub struct Gauges {
    registry: Registry,
    runs: Family<[(&'static str, String); 1], Counter>,
    tokens: Counter,
    dollars: Counter<f64, AtomicU64>,
    pub refused: Counter,
    pub seconds: Histogram,
    pub running: Gauge,
    pub waiting: Gauge,
}

/// Counts one in a gauge for as long as it lives.
pub struct Counted(Gauge);

impl Gauges {
    pub fn new() -> Self {
        let mut it = Self {
            registry: Registry::with_prefix("moonhand"),
            runs: Family::default(),
            tokens: Counter::default(),
            dollars: Counter::default(),
            refused: Counter::default(),
            seconds: Histogram::new(exponential_buckets(0.01, 2.0, 15)),
            running: Gauge::default(),
            waiting: Gauge::default(),
        };
        it.registry.register("runs", "Runs that ended: passed, or the kind of their error", it.runs.clone());
        it.registry.register("runs_refused", "Runs that found the queue full", it.refused.clone());
        it.registry.register("runs_running", "Runs under way", it.running.clone());
        it.registry.register("runs_waiting", "Runs in the queue", it.waiting.clone());
        it.registry.register("run_seconds", "The time of a run, less its wait", it.seconds.clone());
        it.registry.register("model_tokens", "Tokens that models took and gave", it.tokens.clone());
        it.registry.register("model_dollars", "What they cost, where that is known", it.dollars.clone());
        it
    }

    pub fn count_run(&self, outcome: String) {
        self.runs.get_or_create(&[("outcome", outcome)]).inc();
    }

    pub fn count_event(&self, event: &Event) {
        if let Event::ModelCall { usage, .. } = event {
            self.tokens.inc_by(usage.tokens());
            self.dollars.inc_by(usage.cost.unwrap_or_default());
        }
    }

    pub fn text(&self) -> String {
        let mut text = String::new();
        let _ = prometheus_client::encoding::text::encode(&mut text, &self.registry);
        text
    }
}

impl Counted {
    pub fn new(gauge: &Gauge) -> Self {
        gauge.inc();
        Self(gauge.clone())
    }
}

impl Drop for Counted {
    fn drop(&mut self) {
        self.0.dec();
    }
}
