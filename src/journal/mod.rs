//! One stream of what a run does. Secrets are masked on the way in, and everything that reports on
//! a run is a view of it.

mod detail;
mod event;
mod open;
mod step_recorder;
mod tally;

use std::sync::Arc;

use futures_util::Stream;
use parking_lot::Mutex;

use crate::secrets::SecretRegistry;
pub use detail::{Case, CrawlEvent, Detail, Exchange, Failure, Occasion, Recorded, Recording, Sight, milliseconds};
pub use event::{CacheReport, CacheStatus, Event, Level, Meta, Operation, Source, Step};
pub(crate) use open::OpenStep;
pub(crate) use step_recorder::ApiCall;
pub use tally::Metrics;
use tally::Tally;

/// Takes every event of a run, at the moment that it happens.
pub trait Sink: Send + Sync {
    /// Handles one event. It should not wait.
    fn on_event(&self, event: &Event);

    /// Which events it wants.
    fn detail(&self) -> Detail {
        Detail::Plain
    }
}

impl<F: Fn(&Event) + Send + Sync> Sink for F {
    fn on_event(&self, event: &Event) {
        self(event);
    }
}

/// Gives an event to those of `sinks` that want it.
pub(crate) fn pass_on(event: &Event, sinks: &[Arc<dyn Sink>]) {
    sinks.iter().filter(|sink| sink.detail() >= event.detail()).for_each(|sink| sink.on_event(event));
}

/// A taker of events, and the stream of what it takes. That ends when the runtimes that have the taker are gone. Events
/// wait in it until they are read.
pub fn stream() -> (impl Sink, impl Stream<Item = Event> + Send + Unpin) {
    let (sender, mut events) = tokio::sync::mpsc::unbounded_channel();
    (
        move |event: &Event| drop(sender.send(event.clone())),
        futures_util::stream::poll_fn(move |it| events.poll_recv(it)),
    )
}

/// Where a run's events go. Clones share one stream.
#[derive(Clone, Default)]
pub struct Journal {
    secrets: SecretRegistry,
    sinks: Arc<[Arc<dyn Sink>]>,
    detail: Detail,
    tally: Arc<Mutex<Tally>>,
    records_api_steps: bool,
}

impl Journal {
    /// A journal that masks `secrets` and passes its events to `sinks`.
    pub fn new(secrets: SecretRegistry, sinks: Vec<Arc<dyn Sink>>) -> Self {
        let detail = sinks.iter().map(|sink| sink.detail()).max().unwrap_or_default();
        Self { secrets, sinks: sinks.into(), detail, tally: Arc::default(), records_api_steps: false }
    }

    /// Returns a handle to this journal that also masks the secrets of `other`.
    pub(crate) fn also_masking(&self, other: &SecretRegistry) -> Self {
        Self { secrets: self.secrets.also_masking(other), ..self.clone() }
    }

    /// The most that any of its takers wants.
    pub fn detail(&self) -> Detail {
        self.detail
    }

    /// The secrets that it masks.
    pub fn secrets(&self) -> &SecretRegistry {
        &self.secrets
    }

    /// Adds an event.
    pub fn record(&self, mut event: Event) {
        event.mask(&self.secrets);
        if let Event::ModelCall { usage, .. } = event {
            OpenStep::charge(usage);
        }
        pass_on(&event, &self.sinks);
        self.tally.lock().add(event);
    }

    /// Adds a message for people.
    pub fn log(&self, level: Level, message: impl Into<String>) {
        self.record(Event::Log { level, message: message.into() });
    }

    /// The latest steps, oldest first.
    pub fn history(&self) -> Vec<Step> {
        self.tally.lock().history.iter().cloned().collect()
    }

    /// The totals so far.
    pub fn metrics(&self) -> Metrics {
        self.tally.lock().metrics.clone()
    }
}
