//! The text being read: its plain form, and the errors that quote it.

use std::fmt::Display;

use regress::Regex;
use unicode_normalization::UnicodeNormalization;

use super::Locale;
use crate::base::{Error, ErrorKind, Result};

const MAX_BYTES: usize = 1000;

/// The zero of each script's digits, which Unicode keeps in runs of ten.
const ZEROS: [u32; 19] = [
    0x660, 0x6F0, 0x7C0, 0x966, 0x9E6, 0xA66, 0xAE6, 0xB66, 0xBE6, 0xC66, 0xCE6, 0xD66, 0xDE6, 0xE50, 0xED0, 0xF20,
    0x1040, 0x17E0, 0x1810,
];

pub(super) struct Source<'a> {
    original: &'a str,
    wanted: &'static str,
    /// The text with ASCII digits and punctuation, single spaces and no invisible marks.
    pub plain: String,
}

impl<'a> Source<'a> {
    /// `wanted` is what errors call the value, such as "a date".
    pub fn new(original: &'a str, wanted: &'static str) -> Result<Self> {
        if original.len() > MAX_BYTES {
            // Not quoted: a secret that is cut short would escape masking.
            let summary = format!("cannot read {} bytes of text as {wanted}: the limit is {MAX_BYTES}", original.len());
            return Err(Error::new(ErrorKind::Schema, summary).with_hint("pass only the text of the value"));
        }
        Ok(Self { original, wanted, plain: squeeze(&original.nfc().filter_map(plain_char).collect::<String>()) })
    }

    pub fn refuse(&self, reason: impl Display) -> Error {
        Error::new(ErrorKind::Schema, format!("cannot read \"{}\" as {}: {reason}", self.original.trim(), self.wanted))
    }

    /// `examples` names locales that would settle it.
    pub fn ambiguous(&self, readings: &[impl ToString], locale: &Locale, examples: &str) -> Error {
        let readings: Vec<String> = readings.iter().map(ToString::to_string).collect();
        let note = match locale.tag() {
            Some(tag) => format!("the locale \"{tag}\" does not settle it"),
            None => "no locale is known".to_owned(),
        };
        self.refuse(format!("it could be {}", readings.join(" or ")))
            .with_note(note)
            .with_hint(format!("set the `locale` option, such as {examples}"))
    }
}

/// Compiles one of this module's own patterns.
pub(super) fn pattern(source: &str) -> Regex {
    Regex::with_flags(source, "u").expect("a built-in pattern is valid")
}

/// Not NFKC, which would turn "10²" into "102".
fn plain_char(c: char) -> Option<char> {
    let code = u32::from(c);
    match c {
        '\u{AD}' | '\u{61C}' | '\u{200B}'..='\u{200F}' | '\u{202A}'..='\u{202E}' | '\u{2060}'..='\u{2069}' => None,
        '\u{FEFF}' => None,
        '\u{2010}'..='\u{2015}' | '➖' => Some('-'),
        '’' | '‘' | 'ʼ' | '´' | '٬' => Some('\''),
        '،' => Some(','),
        '॰' => Some('.'),
        '\u{FE50}'..='\u{FE6B}' | '\u{FF01}'..='\u{FFE6}' => std::iter::once(c).nfkc().next(),
        _ => match ZEROS.iter().find(|&&zero| (zero..zero + 10).contains(&code)) {
            Some(zero) => char::from_digit(code - zero, 10),
            None => Some(c),
        },
    }
}

/// A line break, a tab or a wide gap between digits parts two numbers, so it must not become a grouping space.
fn squeeze(text: &str) -> String {
    let mut plain = String::new();
    let mut gap = None;
    for c in text.trim().chars() {
        if c.is_whitespace() {
            gap =
                Some(if gap.is_some() || c.is_control() || matches!(c, '\u{2028}' | '\u{2029}') { '\n' } else { ' ' });
            continue;
        }
        let between_digits = c.is_ascii_digit() && plain.ends_with(|last: char| last.is_ascii_digit());
        plain.extend(gap.take().map(|gap| if between_digits { gap } else { ' ' }));
        plain.push(c);
    }
    plain
}
