//! The views of the journal that a script can read: its history and its metrics.

use std::collections::VecDeque;

use serde::ser::{Serialize, SerializeMap, Serializer};

use super::{CacheStatus, Event, Operation, Step};
use crate::base::Usage;

/// Older steps are dropped, so that a long run's memory stays flat.
const STEPS_KEPT: usize = 1000;
const BYTES_KEPT: usize = 32 << 20;

const OPERATIONS: [(Operation, &str); 5] = [
    (Operation::Act, "act"),
    (Operation::Extract, "extract"),
    (Operation::Observe, "observe"),
    (Operation::Verify, "verify"),
    (Operation::Agent, "agent"),
];

#[derive(Default)]
pub(super) struct Tally {
    pub history: VecDeque<Step>,
    history_size: usize,
    pub metrics: Metrics,
}

/// A run's totals. They serialise as one flat map, with names such as `act_prompt_tokens`.
#[derive(Debug, Clone, Default)]
pub struct Metrics {
    by_operation: [(u64, Usage); OPERATIONS.len()],
    /// How many model calls were made, and what they consumed.
    pub total: (u64, Usage),
    /// Verbs that the cache answered.
    pub cache_hits: u64,
    /// Verbs that it could not answer.
    pub cache_misses: u64,
    /// Entries that were brought up to date.
    pub cache_heals: u64,
    /// What the hits would have cost.
    pub tokens_saved: u64,
    /// Commands sent to the browser.
    pub cdp_commands: u64,
}

impl Metrics {
    /// Counts an event.
    pub fn add(&mut self, event: &Event) {
        match event {
            Event::ModelCall { operation, usage } => {
                for (calls, sum) in [&mut self.by_operation[*operation as usize], &mut self.total] {
                    *calls += 1;
                    *sum += *usage;
                }
            }
            Event::Step(step) => {
                if let Some(cache) = step.meta.as_ref().map(|meta| &meta.cache) {
                    self.cache_hits += u64::from(cache.status == CacheStatus::Hit);
                    self.cache_misses += u64::from(cache.status == CacheStatus::Miss);
                    self.cache_heals += u64::from(cache.healed);
                    self.tokens_saved += cache.tokens_saved;
                }
            }
            _ => {}
        }
    }

    /// Each operation's name, how many model calls it made, and what they consumed.
    pub fn by_operation(&self) -> impl Iterator<Item = (&'static str, (u64, Usage))> {
        OPERATIONS.iter().map(|&(operation, name)| (name, self.by_operation[operation as usize]))
    }
}

impl Tally {
    pub fn add(&mut self, event: Event) {
        self.metrics.add(&event);
        if let Event::Step(step) = event {
            while self.history.len() == STEPS_KEPT || self.history_size > BYTES_KEPT {
                self.history_size -= self.history.pop_front().map_or(0, |oldest| oldest.size());
            }
            self.history_size += step.size();
            self.history.push_back(*step);
        }
    }
}

impl Serialize for Metrics {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        for (name, (calls, usage)) in self.by_operation().chain([("total", self.total)]) {
            for (counter, count) in [
                ("prompt_tokens", usage.input_tokens),
                ("completion_tokens", usage.output_tokens),
                ("reasoning_tokens", usage.reasoning_tokens),
                ("cached_input_tokens", usage.cached_input_tokens),
                ("inference_time_ms", usage.inference_time_ms),
                ("calls", calls),
            ] {
                map.serialize_entry(&format!("{name}_{counter}"), &count)?;
            }
            map.serialize_entry(&format!("{name}_cost"), &usage.cost.unwrap_or_default())?;
        }
        map.serialize_entry("cache_hits", &self.cache_hits)?;
        map.serialize_entry("cache_misses", &self.cache_misses)?;
        map.serialize_entry("cache_heals", &self.cache_heals)?;
        map.serialize_entry("tokens_saved", &self.tokens_saved)?;
        map.serialize_entry("cdp_commands", &self.cdp_commands)?;
        map.end()
    }
}
