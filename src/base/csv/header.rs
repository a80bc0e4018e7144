//! Finding the row that names the columns, and a column by its name.

use std::collections::{HashMap, HashSet};

use serde::Deserialize;

use super::records::{Record, commonest};
use crate::base::{Error, Result};

/// Where the header is. Scripts write `true`, `false` or a line number.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(untagged, expecting = "expected true, false or a line number")]
pub enum Header {
    /// Whether there is one. A title above it is passed over.
    Present(bool),
    /// On this line.
    Line(std::num::NonZeroUsize),
}

impl Default for Header {
    fn default() -> Self {
        Self::Present(true)
    }
}

/// What is left of a column's name without its case, spaces, `_` and `-`.
pub fn loose_name(name: &str) -> String {
    name.chars().filter(|c| !c.is_whitespace() && !matches!(c, '_' | '-')).flat_map(char::to_lowercase).collect()
}

/// Finds the columns of a header by name.
pub(super) struct HeaderIndex {
    pub header: Record,
    indexes_by_loose_name: HashMap<String, Vec<usize>>,
}

impl HeaderIndex {
    pub fn new(header: Record) -> Self {
        let mut indexes_by_loose_name = HashMap::<_, Vec<_>>::new();
        for (index, name) in header.cells.iter().enumerate() {
            indexes_by_loose_name.entry(loose_name(name)).or_default().push(index);
        }
        Self { header, indexes_by_loose_name }
    }

    /// Returns the index of the column with exactly this name, or else with the same loose name.
    pub fn find_column(&self, name: &str) -> Result<Option<usize>> {
        let Record { line, cells, .. } = &self.header;
        let similar = self.indexes_by_loose_name.get(&loose_name(name)).map_or(&[][..], Vec::as_slice);
        let exact: Vec<_> = similar.iter().copied().filter(|index| cells[*index].trim() == name).collect();
        match if exact.is_empty() { similar } else { &exact } {
            [] => Ok(None),
            [index] => Ok(Some(*index)),
            [first, second, ..] => Err(Error::usage(format!(
                "line {line}: columns {} and {} are both named {name:?}",
                first + 1,
                second + 1
            ))
            .with_hint("rename one, or name the columns that are needed in `columns`")),
        }
    }

    pub fn require_column(&self, name: &str) -> Result<usize> {
        self.find_column(name)?.ok_or_else(|| {
            Error::usage(format!("line {}: the header has no column {name:?}", self.header.line))
                .with_note(format!("it has: {}", self.header.cells.join(", ")))
        })
    }
}

/// Returns the index of the header in `sample`. The first record that has all of `expected_names` is the header.
pub(super) fn find_header(sample: &[Record], expected_names: &[String]) -> Result<usize> {
    let has_expected_names = |record: &Record| {
        let names: HashSet<_> = record.cells.iter().map(|cell| loose_name(cell)).collect();
        !expected_names.is_empty() && expected_names.iter().all(|name| names.contains(&loose_name(name)))
    };
    if let Some(index) = sample.iter().position(has_expected_names) {
        return Ok(index);
    }
    let index = count_titles(sample)?;
    match sample[index..].split_first() {
        Some((first, body)) if is_data_row(first, body) => {
            let line = first.line;
            Err(Error::usage(format!("line {line} looks like data, not like a header with column names")).with_hint(
                format!("add a header, or set header = false to read the line as data, or header = {line} to use it"),
            ))
        }
        _ => Ok(index),
    }
}

/// The format of a cell that is evidently data.
#[derive(PartialEq)]
enum CellFormat {
    Email,
    Url,
    /// Distinct from `Number`, because years are common as the names of numeric columns.
    Year,
    Number,
    /// The cell with each run of digits as `9` and each run of capitals as `A`, as for a date or a product code.
    Pattern(String),
}

fn get_cell_format(cell: &str) -> Option<CellFormat> {
    let is_numeric_character = |character: char| character.is_ascii_digit() || matches!(character, '.' | ',');
    if cell.contains("://") || cell.starts_with("www.") {
        Some(CellFormat::Url)
    } else if cell.split_once('@').is_some_and(|(user, domain)| !user.is_empty() && domain.contains('.')) {
        Some(CellFormat::Email)
    } else if !cell.contains(char::is_numeric) {
        None
    } else if cell.parse::<u16>().is_ok_and(|number| (1900..=2100).contains(&number)) {
        Some(CellFormat::Year)
    } else if cell.trim_start_matches('-').chars().all(is_numeric_character) {
        Some(CellFormat::Number)
    } else {
        let classify = |character: char| match character {
            _ if character.is_numeric() => '9',
            _ if character.is_uppercase() => 'A',
            _ => character,
        };
        let mut pattern: Vec<char> = cell.chars().map(classify).collect();
        pattern.dedup();
        Some(CellFormat::Pattern(pattern.into_iter().collect()))
    }
}

/// Returns true if `first` has the same format as the rows of `body`, so that the table has no header.
fn is_data_row(first: &Record, body: &[Record]) -> bool {
    let mut has_data_cell = false;
    let mut has_label_above_data = false;
    for (index, cell) in first.cells.iter().enumerate().filter(|(_, cell)| !cell.is_empty()) {
        let column = body.iter().filter_map(|row| row.cells.get(index)).filter(|cell| !cell.is_empty());
        let formats: Vec<_> = column.map(|cell| get_cell_format(cell)).collect();
        let format = get_cell_format(cell);
        let match_count = formats.iter().filter(|other| **other == format).count();
        match format {
            Some(CellFormat::Email | CellFormat::Url) if match_count > 0 || formats.is_empty() => return true,
            Some(_) => has_data_cell |= 2 * match_count > formats.len(),
            None => has_label_above_data |= !formats.is_empty() && match_count == 0,
        }
    }
    has_data_cell && !has_label_above_data
}

/// A narrow first row is a title or a header with names missing, so it is passed over only on evidence.
fn count_titles(sample: &[Record]) -> Result<usize> {
    let (width, _) = commonest(sample.iter().map(Record::reach));
    let Some(wide) = sample.iter().position(|record| record.reach() >= width) else { return Ok(0) };
    let unsure = |other: &Record| {
        let (first, other) = (sample[0].line, other.line);
        Err(Error::usage(format!("line {first} could be the header, or a title above a header on line {other}"))
            .with_hint(format!("give the header's line: header = {first} or header = {other}")))
    };
    if wide == 0 {
        return rival_header(sample, width).map_or(Ok(0), unsure);
    }
    let (above, table) = sample.split_at(wide);
    let is_sparse = |record: &Record| 2 * record.filled() <= width;
    let is_set_apart = table[0].follows_gap && is_all_labels(&table[0]);
    if is_set_apart || (above.iter().all(is_sparse) && heads_figures(table)) {
        Ok(wide)
    } else if is_sparse(&above[0]) || heads_figures(table) {
        unsure(&table[0])
    } else {
        Ok(0)
    }
}

/// Where the first row is as wide as the table, a later one that looks like the real header.
fn rival_header(sample: &[Record], width: usize) -> Option<&Record> {
    let is_comment = |record: &Record| record.reach() == 1 && record.cells[0].starts_with("# ");
    if is_comment(&sample[0]) {
        return sample.iter().find(|record| !is_comment(record));
    }
    let at = (1..sample.len()).find(|at| sample[*at].follows_gap)?;
    let (rival, is_double_spaced) = (&sample[at], sample.get(at + 1).is_none_or(|next| next.follows_gap));
    let heads_list = width == 1 && at == 1 && !is_double_spaced && is_all_labels(rival) && !is_figure(&rival.cells[0]);
    let is_header = heads_list || heads_figures(&sample[at..]);
    (is_header && rival.reach() >= width && rival.cells != sample[0].cells).then_some(rival)
}

/// Whether a cell is plainly data: it has a digit, or is an address.
fn is_figure(cell: &str) -> bool {
    cell.contains(|c: char| c.is_numeric() || c == '@') || cell.contains("://")
}

fn is_all_labels(record: &Record) -> bool {
    let is_label = |cell: &str| cell.contains(char::is_alphabetic) && !cell.starts_with(char::is_numeric);
    record.cells[..record.reach()].iter().all(|cell| is_label(cell) || cell == "#")
}

/// Whether the first record is all labels, one of which is no figure and stands above nothing but figures.
fn heads_figures(table: &[Record]) -> bool {
    let has_figures = |place: usize| {
        let mut below = table[1..].iter().filter_map(|row| row.cells.get(place)).filter(|it| !it.is_empty()).peekable();
        below.peek().is_some() && below.all(|cell| is_figure(cell))
    };
    is_all_labels(&table[0]) && table[0].cells.iter().enumerate().any(|(at, name)| !is_figure(name) && has_figures(at))
}

/// Whether the first row has words above every column of numbers, and more to show that they are no mere gaps in it.
pub(super) fn starts_with_units(body: &[Record]) -> bool {
    const SAMPLE: usize = 50;
    const GAPS: [&str; 9] = ["na", "n/a", "nan", "null", "none", "unknown", "tbd", "?", ""];
    let Some((first, rest)) = body.split_first().filter(|(_, rest)| !rest.is_empty()) else { return false };
    let is_number = |cell: &str| is_figure(cell) && !cell.contains(char::is_alphabetic);
    let heads_numbers = |place: usize| {
        let below = rest.iter().take(SAMPLE).filter_map(|row| row.cells.get(place)).filter(|it| !it.is_empty());
        let kinds: Vec<_> = below.map(|cell| is_number(cell)).collect();
        !kinds.is_empty() && !kinds.contains(&false)
    };
    let filled = first.cells.iter().enumerate().filter(|(_, cell)| !GAPS.contains(&&*loose_name(cell)));
    let (above_numbers, others): (Vec<_>, Vec<_>) = filled.partition(|(place, _)| heads_numbers(*place));
    let is_bracketed = |cell: &str| cell.starts_with(['(', '[']) && cell.ends_with([')', ']']);
    let differs = above_numbers.iter().any(|(_, cell)| *cell != above_numbers[0].1);
    !above_numbers.is_empty()
        && !first.cells.iter().any(|cell| is_number(cell) || cell.starts_with(char::is_numeric))
        && (differs || is_bracketed(above_numbers[0].1) || (others.is_empty() && first.cells.len() > 1))
}
