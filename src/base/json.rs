//! Parses JSON from outside without rounding large integers.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::text::replace_spans;

/// The number of digits of `i64::MAX`. Every shorter integer fits.
const MIN_LARGE_INTEGER_DIGITS: usize = 19;

/// Parses `text`. An integer that does not fit in 64 signed bits becomes a string of its digits.
pub fn parse_json(text: &str) -> serde_json::Result<Value> {
    serde_json::from_str(&quote_large_integers(text))
}

/// Puts quotes around each integer in the JSON `text` that a Lua integer cannot hold.
pub(crate) fn quote_large_integers(text: &str) -> Cow<'_, str> {
    static TOKEN: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"(?s)"(?:[^"\\]|\\.)*"|-?[0-9][0-9.eE+-]*"#).expect("the pattern is valid"));
    if !has_long_digit_run(text.as_bytes()) {
        return Cow::Borrowed(text);
    }
    let is_large_integer = |token: &str| {
        let digits = token.trim_start_matches('-');
        token.len() >= MIN_LARGE_INTEGER_DIGITS
            && digits.bytes().all(|byte| byte.is_ascii_digit())
            && !digits.starts_with('0')
            && token.parse::<i64>().is_err()
    };
    let spans = TOKEN.find_iter(text).filter(|token| is_large_integer(token.as_str())).map(|token| token.range());
    replace_spans(text, spans, |integer| format!("\"{integer}\""))
}

/// Any run of 19 digits covers a whole aligned block of 10 bytes, so most bytes are never examined.
fn has_long_digit_run(bytes: &[u8]) -> bool {
    const BLOCK_LENGTH: usize = MIN_LARGE_INTEGER_DIGITS.div_ceil(2);
    bytes.as_chunks::<BLOCK_LENGTH>().0.iter().enumerate().any(|(index, block)| {
        let (before, after) = bytes.split_at(index * BLOCK_LENGTH);
        block.iter().all(u8::is_ascii_digit)
            && count_digits(before.iter().rev()) + count_digits(after.iter()) >= MIN_LARGE_INTEGER_DIGITS
    })
}

fn count_digits<'a>(bytes: impl Iterator<Item = &'a u8>) -> usize {
    bytes.take_while(|byte| byte.is_ascii_digit()).count()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    #[test]
    fn fractions_and_strings_are_unchanged() {
        let text = r#"[0.12345678901234567890123, 12345678901234567890123e-3, "\"12345678901234567890123"]"#;
        assert_eq!(quote_large_integers(text), text);
    }

    proptest! {
        #![proptest_config(crate::base::seeded())]
        #[test]
        fn an_integer_keeps_every_digit(prefix in r#"[a1"\\]{0,12}"#, integer in "-?[1-9][0-9]{16,21}") {
            let expected = integer.parse::<i64>().map_or_else(|_| json!(integer), Value::from);
            let actual = parse_json(&format!("[{},{integer}]", json!(prefix))).unwrap();
            prop_assert_eq!(actual, json!([prefix, expected]));
        }
    }
}
