//! Decoding what the browser sends. Only the envelope is decoded here, and later only the fields
//! that a caller asks for, so a newer browser's additions do no harm.

use std::borrow::Cow;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

#[derive(Deserialize)]
pub(super) struct Envelope<'a> {
    pub id: Option<u64>,
    #[serde(borrow)]
    pub method: Option<Cow<'a, str>>,
    #[serde(borrow, rename = "sessionId", default)]
    pub session: Cow<'a, str>,
    #[serde(borrow)]
    pub params: Option<&'a RawValue>,
    #[serde(borrow)]
    pub result: Option<&'a RawValue>,
    #[serde(borrow)]
    pub error: Option<&'a RawValue>,
}

/// Something that happened in the browser.
pub struct Event<'a> {
    pub method: &'a str,
    pub(super) params: &'a str,
}

impl Event<'_> {
    /// Whether its JSON has this text, which is quicker to learn than any field.
    pub fn mentions(&self, text: &str) -> bool {
        self.params.contains(text)
    }

    /// The fields that `T` names, or `None` if the event has another shape.
    pub fn params<T: DeserializeOwned>(&self) -> Option<T> {
        parse_json(self.params).inspect_err(|cause| tracing::debug!("unreadable {}: {cause}", self.method)).ok()
    }
}

/// Parses JSON from the browser, whose strings are UTF-16 and may hold half of a surrogate pair.
pub fn parse_json<T: DeserializeOwned>(json: &str) -> serde_json::Result<T> {
    serde_json::from_str(&replace_lone_surrogates(json))
}

fn replace_lone_surrogates(json: &str) -> Cow<'_, str> {
    const ESCAPE: usize = r"\uD800".len();
    let unit_at = |at: usize| u16::from_str_radix(json.get(at..at + ESCAPE)?.strip_prefix("\\u")?, 16).ok();
    let mut repaired = Cow::Borrowed(json);
    let mut next = 0;
    for at in memchr::memchr_iter(b'\\', json.as_bytes()) {
        if at < next {
            continue;
        }
        next = match unit_at(at) {
            Some(0xD800..=0xDBFF) if matches!(unit_at(at + ESCAPE), Some(0xDC00..=0xDFFF)) => at + 2 * ESCAPE,
            Some(0xD800..=0xDFFF) => {
                repaired.to_mut().replace_range(at..at + ESCAPE, r"\uFFFD");
                at + ESCAPE
            }
            // Skips the escaped character, which may itself be a backslash.
            _ => at + 2,
        };
    }
    repaired
}

/// The id of a reply that is not valid JSON, so that its caller can be told.
pub(super) fn salvage_id(message: &str) -> Option<u64> {
    let rest = message.trim_start().strip_prefix('{')?.trim_start().strip_prefix("\"id\"")?;
    rest.trim_start_matches([':', ' ']).split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn an_escaped_backslash_is_not_the_start_of_a_surrogate() {
        assert_eq!(parse_json::<String>(r#""\\ud83d \\\ud83d""#).unwrap(), "\\ud83d \\\u{FFFD}");
    }

    #[test]
    fn a_broken_reply_still_gives_its_id() {
        assert_eq!(salvage_id(r#"{"id":42,"result":{"#), Some(42));
        assert_eq!(salvage_id(r#"{"method":"x","params":{"id":3"#), None);
    }

    proptest! {
        #![proptest_config(crate::base::seeded())]
        #[test]
        fn any_utf16_reads_as_its_lossy_form(units in prop::collection::vec(prop_oneof![0xD7F0..0xE010_u16, Just(0x5C), Just(0x75)], 0..12)) {
            let escaped: String = units.iter().map(|&unit| match unit {
                0x5C => r"\\".to_owned(),
                0x75 => "u".to_owned(),
                _ => format!("\\u{unit:04x}"),
            }).collect();
            prop_assert_eq!(parse_json::<String>(&format!("\"{escaped}\"")).unwrap(), String::from_utf16_lossy(&units));
        }
    }
}
