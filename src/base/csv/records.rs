//! Splitting text into records.
//!
//! The `csv` crate's reader accepts every input, so a quote that is never closed would swallow the rows below it
//! without a word. This one refuses that, and knows the line of each record whatever the line ending.

use crate::base::{Error, Result};

/// The number of records that delimiter and header detection examine.
pub(super) const SAMPLE_RECORD_COUNT: usize = 50;

/// One non-empty row of a CSV file or a worksheet.
#[derive(Debug, Clone, Default)]
pub struct Record {
    /// The 1-based line or row number at which it starts.
    pub line: usize,
    /// The text of its cells.
    pub cells: Vec<String>,
    /// Whether an empty row precedes it.
    pub follows_gap: bool,
}

impl Record {
    pub(super) fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_empty()).count()
    }

    /// Its width without the empty cells at its end.
    pub(super) fn reach(&self) -> usize {
        self.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
    }
}

/// The records of a text, but for the empty ones. It ends after its first error.
#[derive(Clone)]
pub(super) struct Records<'a> {
    pub rest: &'a str,
    pub line: usize,
    pub delimiter: char,
}

impl<'a> Records<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { rest: text, line: 1, delimiter: ',' }
    }

    pub fn split_by(&self, delimiter: char) -> Self {
        Self { delimiter, ..self.clone() }
    }

    /// The first few records, as far as they can be read.
    pub fn sample(&self) -> Vec<Record> {
        self.clone().map_while(Result::ok).take(SAMPLE_RECORD_COUNT).collect()
    }

    /// Passes over lines without reading them as CSV.
    pub fn skip_to_line(&mut self, line: usize) {
        while self.line < line && !self.rest.is_empty() {
            self.rest = self.rest.trim_start_matches(|c| !is_line_break(c));
            self.end_line();
        }
    }

    fn end_line(&mut self) {
        let rest = self.rest.strip_prefix('\r').unwrap_or(self.rest);
        self.rest = rest.strip_prefix('\n').unwrap_or(rest);
        self.line += 1;
    }

    fn record(&mut self, follows_gap: bool) -> Result<Record> {
        let (line, mut cells) = (self.line, vec![self.cell()?]);
        while let Some(rest) = self.rest.strip_prefix(self.delimiter) {
            self.rest = rest;
            cells.push(self.cell()?);
        }
        self.end_line();
        Ok(Record { line, cells, follows_gap })
    }

    /// White space around a cell is padding, unless it is inside the quotes.
    fn cell(&mut self) -> Result<String> {
        let delimiter = self.delimiter;
        let ends_cell = |c: char| c == delimiter || is_line_break(c);
        let is_padding = |c: char| (c.is_whitespace() || c == '\u{feff}') && !ends_cell(c);
        let start = self.rest.trim_start_matches(is_padding);
        let Some(quoted) = start.strip_prefix('"') else {
            let (cell, rest) = start.split_at(start.find(ends_cell).unwrap_or(start.len()));
            self.rest = rest;
            return Ok(cell.trim_end().into());
        };
        let opened = self.line;
        let bad_quote = |problem: String| {
            Error::usage(format!("line {opened}: {problem}"))
                .with_hint("put the whole cell in quotes, and write a quote inside it as \"\"")
        };
        let end = closing_quote(quoted).ok_or_else(|| bad_quote("a quote is never closed".into()))?;
        let cell = &quoted[..end];
        self.line += line_breaks(cell);
        self.rest = quoted[end + 1..].trim_start_matches(is_padding);
        if self.rest.starts_with(|c| !ends_cell(c)) {
            return Err(bad_quote(match self.line {
                line if line == opened => "a cell goes on after its closing quote".into(),
                line => format!("a quote is not closed before the next one, on line {line}"),
            }));
        }
        Ok(if cell.contains('"') { cell.replace("\"\"", "\"") } else { cell.into() })
    }
}

impl<'a> Iterator for Records<'a> {
    type Item = Result<Record>;

    fn next(&mut self) -> Option<Self::Item> {
        let mut follows_gap = false;
        while !self.rest.is_empty() {
            match self.record(follows_gap) {
                Ok(record) if record.reach() == 0 => follows_gap = true,
                outcome => return Some(outcome.inspect_err(|_| self.rest = "")),
            }
        }
        None
    }
}

fn closing_quote(text: &str) -> Option<usize> {
    let mut from = 0;
    loop {
        let at = from + text[from..].find('"')?;
        if !text[at + 1..].starts_with('"') {
            return Some(at);
        }
        from = at + 2;
    }
}

pub(super) fn is_line_break(c: char) -> bool {
    matches!(c, '\n' | '\r')
}

pub(super) fn line_breaks(text: &str) -> usize {
    text.matches(is_line_break).count() - text.matches("\r\n").count()
}

/// The commonest of some widths and how often it comes. Of two that are as common, the greater.
pub(super) fn commonest(widths: impl Iterator<Item = usize>) -> (usize, usize) {
    let mut widths: Vec<_> = widths.collect();
    widths.sort_unstable();
    widths.chunk_by(|a, b| a == b).map(|run| (run[0], run.len())).max_by_key(|(_, count)| *count).unwrap_or_default()
}
