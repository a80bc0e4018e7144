//! The encodings in which a secret can appear.

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_NO_PAD, URL_SAFE_NO_PAD};

use crate::base::text::squeeze;

/// Shorter fragments of base64 occur in other text by chance.
const MIN_BASE64_LENGTH: usize = 6;

/// Text with its `%XX` escapes decoded and each `+` as a space.
///
/// Each part of a URL has its own escaping rules, so secrets are searched for in the decoded text.
pub(super) struct UnescapedText {
    pub text: String,
    /// For each position after a decoded escape: its offset in `text`, and its offset in the original.
    offsets: Vec<(usize, usize)>,
}

impl UnescapedText {
    pub fn new(original: &str) -> Self {
        let mut text = String::with_capacity(original.len());
        let mut offsets = Vec::new();
        let mut rest = original;
        while let Some(index) = rest.find('%') {
            text.push_str(&rest[..index]);
            let (character, length) = decode_escape(&rest[index..]).unwrap_or(('%', 1));
            text.push(character);
            rest = &rest[index + length..];
            offsets.push((text.len(), original.len() - rest.len()));
        }
        text.push_str(rest);
        Self { text: text.replace('+', " "), offsets }
    }

    pub fn get_original_offset(&self, offset: usize) -> usize {
        let preceding = &self.offsets[..self.offsets.partition_point(|(unescaped, _)| *unescaped <= offset)];
        preceding.last().map_or(offset, |(unescaped, original)| original + (offset - unescaped))
    }
}

/// Decodes the one to four escapes at the start of `text` that form a character. Also returns their length.
fn decode_escape(text: &str) -> Option<(char, usize)> {
    (1..=4).find_map(|byte_count| {
        let escapes = text.get(..3 * byte_count)?;
        let decoded = percent_encoding::percent_decode_str(escapes).decode_utf8().ok()?;
        (decoded.len() == byte_count).then_some((decoded.chars().next()?, escapes.len()))
    })
}

/// Returns `value` as it appears in URLs, forms, JSON, HTML, headers, snapshots and messages.
pub(super) fn list_encodings(value: &str) -> Vec<String> {
    let unquote = |quoted: String| quoted[1..quoted.len() - 1].to_owned();
    let escape_json = |text: &str| unquote(serde_json::Value::from(text).to_string());
    let escape_code_unit = |unit: u16| match u8::try_from(unit) {
        Ok(byte) if byte.is_ascii() => char::from(byte).to_string(),
        _ => format!("\\u{unit:04x}"),
    };
    let ascii_json: String = escape_json(value).encode_utf16().map(escape_code_unit).collect();
    let normalized = squeeze(value);
    let html_text = value.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    // A browser turns the backslashes in a URL's path into slashes.
    let (path, query) = value.split_at(value.find(['?', '#']).unwrap_or(value.len()));
    let mut encodings = vec![
        value.to_owned(),
        escape_json(value),
        escape_json(&escape_json(value)),
        ascii_json.replace('/', "\\/"),
        ascii_json,
        escape_json(&normalized),
        normalized.replace('|', "\\|"),
        normalized,
        html_text.replace('"', "&quot;"),
        html_text,
        unquote(format!("{value:?}")),
        STANDARD.encode(value),
        UnescapedText::new(value).text,
        UnescapedText::new(&value.replace('\\', "/")).text,
        UnescapedText::new(&(path.replace('\\', "/") + query)).text,
        value.replace('+', " "),
    ];
    // Inside longer base64 the value starts at one of three offsets, and the characters at its edges vary.
    for offset in 0..3_usize {
        let padded = [&[0; 2][..offset], value.as_bytes()].concat();
        let stable_range = (offset * 8).div_ceil(6)..padded.len() * 8 / 6;
        for engine in [STANDARD_NO_PAD, URL_SAFE_NO_PAD] {
            let encoded = engine.encode(&padded);
            let fragment = encoded.get(stable_range.clone()).filter(|fragment| fragment.len() >= MIN_BASE64_LENGTH);
            encodings.extend(fragment.map(str::to_owned));
        }
    }
    encodings.retain(|encoding| !encoding.is_empty());
    encodings.sort();
    encodings.dedup();
    encodings
}
