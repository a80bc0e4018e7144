//! Time limits.

use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Deserializer, de};
use tokio::time::Instant;

/// A span of time that scripts write as a number of milliseconds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Millis(pub Duration);

impl Millis {
    /// Browsers' timers overflow just above this, and `math.huge` comes down to it.
    const LONGEST: Duration = Duration::from_secs(24 * 24 * 60 * 60);
}

impl<'de> Deserialize<'de> for Millis {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let ms = f64::deserialize(deserializer)?;
        Duration::try_from_secs_f64((ms / 1000.0).min(Self::LONGEST.as_secs_f64()))
            .map(Self)
            .map_err(|_| de::Error::custom(format!("expected milliseconds, 0 or more, but got {ms}")))
    }
}

/// When one call must be over. It prints as the time that it was given.
#[derive(Debug, Clone, Copy)]
pub struct Deadline {
    end: Instant,
    given: Duration,
}

impl Deadline {
    /// A deadline this long from now.
    pub fn after(given: Duration) -> Self {
        Self { end: Instant::now() + given.min(Millis::LONGEST), given }
    }

    /// The caller's `timeout`, or else the default for this sort of call.
    pub fn of(timeout: Option<Millis>, default: Duration) -> Self {
        Self::after(timeout.map_or(default, |millis| millis.0))
    }

    /// The time that is left.
    pub fn remaining(&self) -> Duration {
        self.end.saturating_duration_since(Instant::now())
    }

    /// Whether no time is left.
    pub fn has_passed(&self) -> bool {
        Instant::now() >= self.end
    }

    /// This deadline, or `limit` from now if that comes sooner.
    pub fn at_most(self, limit: Duration) -> Self {
        if self.remaining() > limit { Self::after(limit) } else { self }
    }

    /// This deadline, or `least` from now if that comes later: for work that must not be cut short.
    pub fn at_least(self, least: Duration) -> Self {
        Self { end: self.end.max(Instant::now() + least), ..self }
    }

    /// This deadline, moved back by time that should not count against it.
    pub fn extended(self, extra: Duration) -> Self {
        Self { end: self.end + extra, ..self }
    }

    /// This deadline, brought forward by time that has been spent on it elsewhere.
    pub fn shortened(self, spent: Duration) -> Self {
        Self { end: self.end.checked_sub(spent).unwrap_or_else(Instant::now), ..self }
    }

    /// The future's output, or `None` if the deadline comes first.
    pub async fn bound<F: Future>(self, future: F) -> Option<F::Output> {
        tokio::time::timeout_at(self.end, future).await.ok()
    }
}

impl fmt::Display for Deadline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.given.as_millis() {
            ms @ ..1000 => write!(f, "{ms} ms"),
            ms => write!(f, "{} s", ms as f64 / 1000.0),
        }
    }
}
