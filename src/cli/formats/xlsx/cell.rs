//! Cell positions, the limits of a sheet, and the encoding of a JSON value as a cell.

use std::fmt;
use std::io::{self, Write};

use serde_json::Value;

use super::invalid_data;

const MAX_ROW_COUNT: usize = 1_048_576;
pub const MAX_COLUMN_COUNT: usize = 16_384;
/// Counted in UTF-16 code units.
const MAX_TEXT_LENGTH: usize = 32_767;
/// Spreadsheet applications retain 15 significant digits.
pub const MIN_16_DIGIT_INTEGER: f64 = 1e15;
/// The General format shows integers from this value in scientific notation.
const MIN_12_DIGIT_INTEGER: f64 = 1e11;

/// A cell position, ordered by row and then by column. Displays in A1 notation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    pub row_number: usize,
    pub column_index: usize,
}

impl Position {
    /// Converts calamine's 0-based row and column indexes.
    pub fn from_indexes((row_index, column_index): (u32, u32)) -> Self {
        Self { row_number: row_index as usize + 1, column_index: column_index as usize }
    }

    /// Parses A1 notation.
    pub fn parse(reference: &str) -> Option<Self> {
        let (letters, digits) = reference.split_at(reference.find(|character: char| !character.is_ascii_alphabetic())?);
        if !(1..=3).contains(&letters.len()) {
            return None;
        }
        let column_number =
            letters.bytes().fold(0, |number, letter| number * 26 + usize::from(letter.to_ascii_uppercase() - b'A') + 1);
        Some(Self { row_number: digits.parse().ok()?, column_index: column_number - 1 })
    }

    /// Returns the bottom right corner of the range that contains both positions.
    pub fn extend_to(self, other: Self) -> Self {
        Self {
            row_number: self.row_number.max(other.row_number),
            column_index: self.column_index.max(other.column_index),
        }
    }

    pub fn check_limits(self) -> io::Result<()> {
        if self.row_number > MAX_ROW_COUNT {
            return Err(invalid_data(format!("row {} exceeds the limit of {MAX_ROW_COUNT} rows", self.row_number)));
        }
        if self.column_index >= MAX_COLUMN_COUNT {
            return Err(invalid_data(format!("cell {self} exceeds the limit of {MAX_COLUMN_COUNT} columns")));
        }
        Ok(())
    }
}

impl fmt::Display for Position {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}{}", format_column(self.column_index), self.row_number)
    }
}

fn format_column(column_index: usize) -> String {
    let mut letters = if column_index < 26 { String::new() } else { format_column(column_index / 26 - 1) };
    letters.push(char::from(b'A' + (column_index % 26) as u8));
    letters
}

pub fn check_text_length(position: Position, text: &str) -> io::Result<()> {
    let length = text.encode_utf16().count();
    if length > MAX_TEXT_LENGTH {
        return Err(invalid_data(format!("cell {position} has {length} characters; the limit is {MAX_TEXT_LENGTH}")));
    }
    Ok(())
}

/// The content of a non-empty cell to write.
pub enum Content {
    Text(String),
    Boolean(bool),
    Number(f64),
    /// An integer of 12 to 15 digits, which needs a number format to show every digit.
    LongInteger(f64),
}

impl Content {
    /// Returns `None` for a value that leaves the cell empty.
    pub fn from_json(value: Value) -> Option<Self> {
        Some(match value {
            Value::Null => return None,
            Value::String(text) if text.is_empty() => return None,
            Value::String(text) => Self::Text(text),
            Value::Bool(boolean) => Self::Boolean(boolean),
            other => match other.as_f64().filter(|number| number.abs() < MIN_16_DIGIT_INTEGER) {
                Some(number) if number.abs() >= MIN_12_DIGIT_INTEGER && number.fract() == 0.0 => {
                    Self::LongInteger(number)
                }
                Some(number) => Self::Number(number),
                None => Self::Text(other.to_string()),
            },
        })
    }

    /// Writes a `c` element. `prefix` is empty, or a namespace prefix with its colon.
    pub fn write_xml(
        &self,
        output: &mut impl Write,
        prefix: &str,
        position: Position,
        style_index: usize,
    ) -> io::Result<()> {
        write!(output, r#"<{prefix}c r="{position}""#)?;
        if style_index != 0 {
            write!(output, r#" s="{style_index}""#)?;
        }
        match self {
            Self::Text(text) => {
                check_text_length(position, text)?;
                let text = escape_text(text);
                write!(
                    output,
                    r#" t="inlineStr"><{prefix}is><{prefix}t xml:space="preserve">{text}</{prefix}t></{prefix}is>"#
                )?;
            }
            Self::Boolean(boolean) => write!(output, r#" t="b"><{prefix}v>{}</{prefix}v>"#, u8::from(*boolean))?,
            Self::Number(number) | Self::LongInteger(number) => write!(output, "><{prefix}v>{number}</{prefix}v>")?,
        }
        write!(output, "</{prefix}c>")
    }
}

/// Escapes markup as XML, and characters that XML cannot contain as `_xHHHH_`.
fn escape_text(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for (index, character) in text.char_indices() {
        match character {
            '&' => escaped.push_str("&amp;"),
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '\r' => escaped.push_str("&#13;"),
            '_' if starts_with_escape(&text[index..]) => escaped.push_str("_x005F_"),
            _ if is_forbidden_in_xml(character) => escaped.push_str(&format!("_x{:04X}_", u32::from(character))),
            _ => escaped.push(character),
        }
    }
    escaped
}

fn is_forbidden_in_xml(character: char) -> bool {
    matches!(character, '\0'..='\x08' | '\x0B' | '\x0C' | '\x0E'..='\x1F' | '\u{FFFE}' | '\u{FFFF}')
}

/// Returns true if a reader would decode the start of `text` as `_xHHHH_`. The closing underscore can also come from
/// the escape of the next character.
fn starts_with_escape(text: &str) -> bool {
    text.strip_prefix("_x").and_then(|rest| rest.split_at_checked(4)).is_some_and(|(digits, rest)| {
        digits.bytes().all(|digit| digit.is_ascii_hexdigit())
            && rest.starts_with(|next| next == '_' || is_forbidden_in_xml(next))
    })
}
