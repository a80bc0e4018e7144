//! Finds the one run of digits and separators in a text, and works out its value.

use std::sync::LazyLock;

use regress::Regex;
use serde_json::Number;

use super::Locale;
use super::source::{Source, pattern};
use crate::base::Result;

/// A leading mark counts in "$.99", but in "Rs.99" it ends an abbreviation.
static NUMERAL: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?:(?<![\p{L}\p{M}.,])[.,٫])?\d+(?:[.,٫' ]\d+)*"));

/// Fractions, powers and the like. The "²" of "m²" is part of a unit.
static OTHER_NUMERAL: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?!\d|(?<=\p{L})[²³])\p{N}"));

/// An unsigned number as written, and the text on each side of it.
pub(super) struct Numeral<'a> {
    source: &'a Source<'a>,
    written: &'a str,
    pub before: &'a str,
    pub after: &'a str,
}

impl<'a> Numeral<'a> {
    pub fn find(source: &'a Source<'a>) -> Result<Self> {
        let text = source.plain.as_str();
        if let Some(found) = OTHER_NUMERAL.find(text) {
            return Err(source.refuse(format!("\"{}\" is not a plain digit", &text[found.range()])));
        }
        let mut found = NUMERAL.find_iter(text);
        let range = found.next().ok_or_else(|| source.refuse("it has no digits"))?.range();
        if found.next().is_some() {
            return Err(source.refuse("it holds several numbers").with_hint("pass only the text of the one you want"));
        }
        Ok(Self { source, before: &text[..range.start], after: &text[range.end..], written: &text[range] })
    }

    pub fn value(&self, negative: bool, locale: &Locale) -> Result<Number> {
        let digits = self.digits(locale)?;
        let signed = if negative { format!("-{digits}") } else { digits };
        exact(&signed).ok_or_else(|| self.source.refuse("it has too many digits to be kept exactly"))
    }

    /// The number with no grouping, and a dot for its decimal mark.
    fn digits(&self, locale: &Locale) -> Result<String> {
        let mut readings: Vec<String> =
            ['.', ',', '٫'].into_iter().filter_map(|mark| read(self.written, mark)).collect();
        readings.sort();
        readings.dedup();
        match readings.as_slice() {
            [] => Err(self.source.refuse("it holds several numbers, or one with oddly grouped digits")),
            [only] => Ok(only.clone()),
            // A mark that the locale uses for neither purpose shows that the text does not follow the locale.
            _ => locale
                .decimal
                .filter(|&decimal| self.written.contains(|c| c == decimal || Some(c) == locale.grouping))
                .and_then(|decimal| read(self.written, decimal))
                .ok_or_else(|| self.source.ambiguous(&readings, locale, r#""en-US" (1,234.5) or "de-DE" (1.234,5)"#)),
        }
    }
}

/// The digits of `written`, if it is well formed with `decimal` as its decimal mark.
fn read(written: &str, decimal: char) -> Option<String> {
    match written.split_once(decimal) {
        None => ungroup(written),
        Some((whole, fraction)) if fraction.bytes().all(|byte| byte.is_ascii_digit()) => {
            let whole = ungroup(if whole.is_empty() { "0" } else { whole })?;
            Some(format!("{whole}.{fraction}"))
        }
        Some(_) => None,
    }
}

fn ungroup(whole: &str) -> Option<String> {
    let Some(mark) = whole.chars().find(|c| !c.is_ascii_digit()) else { return Some(whole.to_owned()) };
    let sizes: Vec<usize> = whole.split(mark).map(str::len).collect();
    let [first, middle @ .., 3] = sizes.as_slice() else { return None };
    let grouped_by = |size| (1..=size).contains(first) && middle.iter().all(|&group| group == size);
    let indian = mark == ',' && grouped_by(2);
    let digits = whole.replace(mark, "");
    let well_formed = mark != '٫' && !whole.starts_with('0') && digits.bytes().all(|byte| byte.is_ascii_digit());
    (well_formed && (grouped_by(3) || indian)).then_some(digits)
}

/// `None` where a script's integers or floats would round the value.
fn exact(digits: &str) -> Option<Number> {
    if !digits.contains('.') {
        return digits.parse::<i64>().ok().map(Number::from);
    }
    let value: f64 = digits.parse().ok()?;
    let significant = |text: &str| text.replace(['-', '.'], "").trim_matches('0').to_owned();
    // Adding zero turns -0.0 into 0.0.
    Number::from_f64(value + 0.0).filter(|_| significant(&value.to_string()) == significant(digits))
}
