//! Finds secrets in text, in any of their encodings.

use std::ops::Range;

use aho_corasick::{AhoCorasick, AhoCorasickKind};

use super::encodings::{UnescapedText, list_encodings};
use crate::base::{Error, Result};

/// A password of only letters or only digits that is shorter than this may also be a word or a number on the page.
const MIN_DISTINCTIVE_LENGTH: usize = 8;

/// How strictly a value must match.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum MatchRule {
    /// Anywhere, in any letter case.
    IgnoreCase,
    /// Anywhere, in the same case.
    Exact,
    /// In the same case, and not as a part of a longer word or number.
    WholeWord,
}

impl MatchRule {
    /// The password `admin` must not turn `Admin` or `administrator` into `***`.
    pub fn for_password(password: &str) -> Self {
        if is_word_or_number(password) && password.len() < MIN_DISTINCTIVE_LENGTH {
            Self::WholeWord
        } else {
            Self::Exact
        }
    }
}

#[derive(Default)]
pub(super) struct Redactor {
    values: Vec<(String, MatchRule)>,
    /// They cover `values` in order, and each is at least twice as large as the next. An insertion therefore rebuilds
    /// O(log n) values on average, which matters when each row of a job has its own password.
    segments: Vec<Segment>,
}

struct Segment {
    value_count: usize,
    automaton: AhoCorasick,
    /// The rule and the text of each pattern in `automaton`, which itself ignores case.
    patterns: Vec<(MatchRule, Box<str>)>,
}

impl Redactor {
    pub fn get_value_count(&self) -> usize {
        self.values.len()
    }

    pub fn insert(&mut self, value: &str, rule: MatchRule) -> Result<()> {
        let mut value_count = 1;
        let mut retained_count = self.segments.len();
        while retained_count > 0 && self.segments[retained_count - 1].value_count <= value_count {
            retained_count -= 1;
            value_count += self.segments[retained_count].value_count;
        }
        let new_value = (value.to_owned(), rule);
        let merged_values = self.values[self.values.len() + 1 - value_count..].iter().chain([&new_value]);
        let mut patterns = Vec::new();
        for (value, rule) in merged_values {
            for encoding in list_encodings(value) {
                let rule = if *rule == MatchRule::WholeWord && encoding != *value { MatchRule::Exact } else { *rule };
                patterns.push((rule, encoding.into_boxed_str()));
            }
            if *rule == MatchRule::IgnoreCase && !value.is_ascii() {
                patterns.push((*rule, value.to_uppercase().into()));
            }
        }
        let mut builder = AhoCorasick::builder();
        builder.ascii_case_insensitive(true).kind(Some(AhoCorasickKind::ContiguousNFA));
        let automaton = builder.build(patterns.iter().map(|(_, pattern)| pattern.as_bytes()));
        let automaton = automaton.map_err(|cause| Error::usage(format!("cannot mask a secret: {cause}")))?;
        self.segments.truncate(retained_count);
        self.segments.push(Segment { value_count, automaton, patterns });
        self.values.push(new_value);
        Ok(())
    }

    /// Returns the span of each occurrence, unordered and possibly overlapping.
    pub fn find_spans(&self, text: &str) -> Vec<Range<usize>> {
        // A URL inside another, as in a redirect, is escaped twice.
        if self.values.is_empty() { Vec::new() } else { self.find_escaped_spans(text, 2) }
    }

    fn find_escaped_spans(&self, text: &str, max_escape_depth: usize) -> Vec<Range<usize>> {
        let mut spans: Vec<_> = self.segments.iter().flat_map(|segment| segment.find_spans(text)).collect();
        if max_escape_depth > 0 && text.contains(['%', '+']) {
            let unescaped = UnescapedText::new(text);
            if unescaped.text != text {
                let to_original = |span: Range<usize>| {
                    unescaped.get_original_offset(span.start)..unescaped.get_original_offset(span.end)
                };
                spans.extend(
                    self.find_escaped_spans(&unescaped.text, max_escape_depth - 1).into_iter().map(to_original),
                );
            }
        }
        spans
    }
}

impl Segment {
    fn find_spans(&self, text: &str) -> impl Iterator<Item = Range<usize>> {
        self.automaton.find_overlapping_iter(text).filter_map(|found| {
            let (rule, pattern) = &self.patterns[found.pattern()];
            let span = found.range();
            let is_match = match rule {
                MatchRule::IgnoreCase => true,
                MatchRule::Exact => text[span.clone()] == **pattern,
                MatchRule::WholeWord => text[span.clone()] == **pattern && is_whole_word(text, &span),
            };
            is_match.then_some(span)
        })
    }
}

pub(super) fn is_word_or_number(text: &str) -> bool {
    text.chars().all(char::is_alphabetic) || text.chars().all(char::is_numeric)
}

/// The letter of an escape such as `\n` does not join a word, but a decimal point joins two numbers.
pub(super) fn is_whole_word(text: &str, span: &Range<usize>) -> bool {
    let (before, word, after) = (&text[..span.start], &text[span.clone()], &text[span.end..]);
    let follows_escape = ["\\n", "\\r", "\\t"].iter().any(|escape| before.ends_with(escape));
    let is_word_character = |character: char| character.is_ascii_alphanumeric();
    let is_digit = |character: char| character.is_ascii_digit();
    let is_in_decimal = word.chars().all(is_digit)
        && (before.strip_suffix('.').is_some_and(|integer| integer.ends_with(is_digit))
            || after.strip_prefix('.').is_some_and(|fraction| fraction.starts_with(is_digit)));
    (follows_escape || !before.ends_with(is_word_character)) && !after.starts_with(is_word_character) && !is_in_decimal
}
