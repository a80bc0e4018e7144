//! What every layer shares.

pub mod address;
pub mod append_log;
pub mod argument_usage;
pub(crate) mod background;
pub mod csv;
mod deadline;
mod domain;
mod error;
pub mod files;
pub mod folders;
pub mod home;
pub mod json;
pub mod lua_tokens;
pub mod parse;
mod pattern;
pub(crate) mod permit;
mod policy;
mod proxy;
mod reach;
mod suggest;
pub mod text;
pub mod tls;
mod usage;

pub use deadline::{Deadline, Millis};
pub use domain::DomainRule;
pub use error::{Error, ErrorKind, Location, Result, StopReason};
pub(crate) use pattern::Matcher;
pub use pattern::{Pattern, Regex};
pub use permit::Permit;
pub use policy::DomainPolicy;
pub use proxy::{Login, Proxy};
pub use reach::PrivateReach;
pub use reach::is_loopback;
pub use suggest::closest;
pub(crate) use suggest::unknown_name;
pub use usage::Usage;

/// Quick property tests that try the same cases on every run.
#[cfg(test)]
pub(crate) fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    let fuzzing = std::env::var("FUZZ_CASES").ok().and_then(|cases| cases.parse().ok());
    let (cases, rng_seed) = fuzzing.map_or((128, RngSeed::Fixed(1)), |cases| (cases, RngSeed::Random));
    Config { cases, rng_seed, max_global_rejects: cases * 8, failure_persistence: None, ..Config::default() }
}
