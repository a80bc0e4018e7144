//! The duration of each test, persisted so that the next run can start the slowest first.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fs;
use std::time::Duration;

use parking_lot::Mutex;

const CACHE_PATH: &str = concat!(env!("CARGO_TARGET_TMPDIR"), "/spec-durations.json");

pub struct Durations {
    previous: BTreeMap<String, Duration>,
    current: Mutex<Vec<(String, Duration)>>,
}

impl Durations {
    /// Treats a missing or invalid cache file as empty, since it affects only the order of the tests.
    pub fn load() -> Self {
        let previous = serde_json::from_slice(&fs::read(CACHE_PATH).unwrap_or_default()).unwrap_or_default();
        Self { previous, current: Mutex::default() }
    }

    /// Returns `Duration::MAX` for a test that has not run before.
    pub fn get_previous(&self, test_name: &str) -> Duration {
        self.previous.get(test_name).copied().unwrap_or(Duration::MAX)
    }

    pub fn record(&self, test_name: String, duration: Duration) {
        self.current.lock().push((test_name, duration));
    }

    /// Prints this run's durations to standard error, slowest first, and merges them into the cache file.
    pub fn print_and_save(&self) {
        let mut current = self.current.lock();
        current.sort_by_key(|(_, duration)| Reverse(*duration));
        for (test_name, duration) in current.iter() {
            eprintln!("{:6.1} s  {test_name}", duration.as_secs_f64());
        }
        let mut merged = self.previous.clone();
        merged.extend(current.drain(..));
        fs::write(CACHE_PATH, serde_json::to_vec(&merged).unwrap()).expect(CACHE_PATH);
    }
}
