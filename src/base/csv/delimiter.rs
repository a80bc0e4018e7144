//! What stands between the cells.

use serde::Deserialize;

use super::records::{Records, commonest, is_line_break};
use crate::base::{Error, Result};

/// Those that are found without being named.
pub(super) const USUAL: [char; 4] = [',', ';', '\t', '|'];

/// One ASCII character that is neither a quote nor a line break.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(try_from = "char")]
pub struct Delimiter(pub(super) char);

impl Delimiter {
    /// The delimiter of a TSV file.
    pub const TAB: Self = Self('\t');
}

impl TryFrom<char> for Delimiter {
    type Error = Error;

    fn try_from(c: char) -> Result<Self> {
        match c.is_ascii() && c != '"' && !is_line_break(c) {
            true => Ok(Self(c)),
            false => Err(Error::usage(format!("{c:?} cannot be a delimiter"))),
        }
    }
}

/// The records from `first_line` on, split by the `given` delimiter, else by the one that Excel's `sep=;` line names,
/// else by the one that fits best.
pub(super) fn split(text: &str, given: Option<Delimiter>, first_line: usize) -> Result<Records<'_>> {
    let (declared, mut records) = (declared(text), Records::new(text));
    records.skip_to_line(first_line.max(if declared.is_some() { 2 } else { 1 }));
    let delimiter = given.or(declared).map_or_else(|| best_fit(&records), |known| Ok(known.0))?;
    Ok(records.split_by(delimiter))
}

fn declared(text: &str) -> Option<Delimiter> {
    let (key, value) = text.split(is_line_break).next()?.trim_matches('"').split_once('=')?;
    let delimiter = value.chars().next().filter(|first| value.trim_end_matches(' ').chars().all(|c| c == *first))?;
    delimiter.try_into().ok().filter(|_| key.eq_ignore_ascii_case("sep"))
}

fn best_fit(records: &Records) -> Result<char> {
    let mut fits: Vec<_> = USUAL.into_iter().filter_map(|c| Some((fit(&records.split_by(c))?, c))).collect();
    fits.sort_by_key(|(fit, _)| std::cmp::Reverse(*fit));
    match fits[..] {
        [(best, one), (next, other), ..] if best == next => {
            let line = records.split_by(one).sample().first().map_or(1, |first| first.line);
            Err(Error::usage(format!("line {line}: the delimiter could be {one:?} or {other:?}"))
                .with_hint("set the `delimiter` option"))
        }
        [(_, best), ..] => Ok(best),
        [] => Ok(','),
    }
}

/// How many records the delimiter splits, and how many of those evenly. One that splits neither the first record
/// nor half of them is only a part of some cells.
fn fit(records: &Records) -> Option<(usize, usize)> {
    let sample = records.sample();
    let widths = || sample.iter().map(|record| record.cells.len()).filter(|width| *width > 1);
    let split = widths().count();
    (sample.first()?.cells.len() > 1 || 2 * split >= sample.len()).then(|| (split, commonest(widths()).1))
}
