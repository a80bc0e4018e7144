//! When to send a request again, and after how long.

use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

use jiff::Timestamp;
use reqwest::header::HeaderMap;
use serde_json::Value;

use super::billing_error::BillingError;

/// A server that asks for a longer wait is not waited for.
pub const LONGEST_WAIT: Duration = Duration::from_secs(120);

/// One provider's rules.
pub struct Policy {
    pub retries: u32,
    /// It doubles with each retry.
    pub first_wait: Duration,
    /// Whether a failure with this HTTP status may pass by itself.
    pub is_passing: fn(u16) -> bool,
}

impl Policy {
    /// The rules of OpenAI's and Anthropic's SDKs.
    pub const USUAL: Self = Self {
        retries: 2,
        first_wait: Duration::from_millis(500),
        is_passing: |status| matches!(status, 408 | 409 | 429 | 500..),
    };

    pub const NEVER: Self = Self { retries: 0, ..Self::USUAL };

    /// Whether a failed request is worth sending again.
    pub fn allows(&self, status: u16, headers: &HeaderMap, body: &Value) -> bool {
        match header(headers, "x-should-retry") {
            _ if BillingError::parse(status, body).is_some() => false,
            Some("true") => true,
            Some("false") => false,
            _ => (self.is_passing)(status),
        }
    }

    /// The wait after `retries_made` retries, less up to a quarter so that parallel runs spread out.
    pub fn backoff(&self, retries_made: u32) -> Duration {
        let chance = RandomState::new().hash_one(retries_made) as f64 / u64::MAX as f64;
        (self.first_wait * 2_u32.pow(retries_made)).mul_f64(1.0 - chance / 4.0)
    }
}

/// The wait that the server asked for: in a header or, as Gemini does, in the error's details.
pub fn asked_wait(headers: &HeaderMap, body: &Value, now: Timestamp) -> Option<Duration> {
    let in_body = || {
        let delay = body["error"]["details"].as_array()?.iter().find_map(|detail| detail["retryDelay"].as_str())?;
        seconds(delay.strip_suffix('s')?)
    };
    crate::net::http::asked_wait(headers, now).or_else(in_body)
}

fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok().map(str::trim)
}

fn seconds(text: &str) -> Option<Duration> {
    Duration::try_from_secs_f64(text.parse().ok()?).ok()
}

#[cfg(test)]
mod tests {
    use jiff::SignedDuration;
    use jiff::fmt::rfc2822::DateTimePrinter;
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    const NOW: Timestamp = Timestamp::constant(1_800_000_000, 0);

    fn wait_for(headers: &[(&'static str, &str)]) -> Option<Duration> {
        let headers = headers.iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap())).collect();
        asked_wait(&headers, &Value::Null, NOW)
    }

    #[test]
    fn nonsense_asks_for_no_wait() {
        for text in ["", "-1", "NaN", "inf", "1e99", "soon", "Thu, 01 Jan 1970 00:00:00 GMT"] {
            assert_eq!(wait_for(&[("retry-after", text)]), None, "{text}");
        }
    }

    proptest! {
        #![proptest_config(crate::base::seeded())]
        #[test]
        fn every_spelling_of_a_wait_is_the_same_wait(count in 0..1_000_000_u32) {
            let wait = Some(Duration::from_secs(count.into()));
            let then = NOW + SignedDuration::from_secs(count.into());
            let date = DateTimePrinter::new().timestamp_to_rfc9110_string(&then);
            let gemini = json!({ "error": { "details": [{}, { "retryDelay": format!("{count}.0s") }] } });
            prop_assert_eq!(wait_for(&[("retry-after", &count.to_string())]), wait);
            prop_assert_eq!(wait_for(&[("retry-after", &date.unwrap())]), wait);
            prop_assert_eq!(wait_for(&[("retry-after", "7"), ("retry-after-ms", &format!("{count}000"))]), wait);
            prop_assert_eq!(asked_wait(&HeaderMap::new(), &gemini, NOW), wait);
        }

        #[test]
        fn any_header_is_read_without_a_panic(text in "[ -~]{0,32}|[-+0-9.e]{1,12}") {
            wait_for(&[("retry-after-ms", &text), ("retry-after", &text)]);
        }

        #[test]
        fn the_backoff_doubles_less_a_quarter_at_most(retries_made in 0..5_u32) {
            let full = Policy::USUAL.first_wait * (1 << retries_made);
            prop_assert!((full * 3 / 4..=full).contains(&Policy::USUAL.backoff(retries_made)));
        }
    }
}
