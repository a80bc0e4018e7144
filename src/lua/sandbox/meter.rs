//! The limit on what a sandbox puts out.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::base::Result;
use crate::base::permit::over_limit;
use crate::journal::{Detail, Event, Sink, pass_on};
use crate::lua::Stop;

/// Passes events on until they are too many, and then stops the script.
pub(in crate::lua) struct Meter {
    sinks: Vec<Arc<dyn Sink>>,
    stop: Stop,
    limit: usize,
    used: AtomicUsize,
}

impl Meter {
    pub fn new(sinks: Vec<Arc<dyn Sink>>, stop: Stop, limit: usize) -> Self {
        Self { sinks, stop, limit, used: 0.into() }
    }

    pub fn reset(&self) {
        self.used.store(0, Ordering::Relaxed);
    }

    pub fn count(&self, bytes: usize) -> Result<()> {
        if self.used.fetch_add(bytes, Ordering::Relaxed).saturating_add(bytes) <= self.limit {
            return Ok(());
        }
        let error = over_limit("the output passed", self.limit, "--max-output");
        self.stop.fail(error.clone());
        Err(error)
    }
}

impl Sink for Meter {
    fn on_event(&self, event: &Event) {
        if event.detail() > Detail::Plain || self.count(event.size()).is_ok() {
            pass_on(event, &self.sinks);
        }
    }

    fn detail(&self) -> Detail {
        self.sinks.iter().map(|sink| sink.detail()).max().unwrap_or_default()
    }
}
