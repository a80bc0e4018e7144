//! Converts a stored number to text according to the cell's number format.

use calamine::Style;
use jiff::SignedDuration;
use jiff::civil::{Time, date};

use super::cell::MIN_16_DIGIT_INTEGER;

const MIN_INEXACT_INTEGER: f64 = (1u64 << 53) as f64;
const MILLISECONDS_PER_DAY: f64 = 86_400_000.0;

enum Token {
    Code,
    Literal(char),
}

/// Rounds a fraction to the 15 significant digits that a spreadsheet retains.
pub fn round_to_stored_digits(number: f64) -> f64 {
    if number.fract() == 0.0 { number } else { format!("{number:.14e}").parse().unwrap_or(number) }
}

/// The first section of a format code, which applies to positive numbers.
#[derive(Default)]
pub struct NumberFormat {
    tokens: Vec<Token>,
    /// The characters of the `Token::Code` tokens.
    codes: String,
}

impl NumberFormat {
    pub fn from_style(style: &Style) -> Self {
        let format_code = style.number_format.as_ref().map_or("", |format| &format.format_code);
        let mut format = Self::default();
        let mut characters = format_code.chars();
        while let Some(character) = characters.next() {
            match character {
                ';' => break,
                '"' => format.tokens.extend(characters.by_ref().take_while(|&next| next != '"').map(Token::Literal)),
                '\\' => format.tokens.extend(characters.next().map(Token::Literal)),
                // A color, locale or condition, and the character after a spacing or fill code, are not displayed.
                '[' => _ = characters.find(|&next| next == ']'),
                '_' | '*' => _ = characters.next(),
                '-' | ' ' | '(' | ')' | '+' => format.tokens.push(Token::Literal(character)),
                _ => {
                    format.tokens.push(Token::Code);
                    format.codes.push(character.to_ascii_lowercase());
                }
            }
        }
        if format.codes == "general" { Self::default() } else { format }
    }

    /// Returns true if a number with this format does not read back as a plain number.
    pub fn changes_number(&self) -> bool {
        self.is_zero_padded() || self.has_date() || self.has_time()
    }

    fn is_zero_padded(&self) -> bool {
        self.codes.len() > 1 && self.codes.bytes().all(|code| code == b'0')
    }

    fn has_time(&self) -> bool {
        self.codes.contains(['h', 's'])
    }

    /// A single or double `m` means minutes if the format has hours or seconds.
    fn has_date(&self) -> bool {
        self.codes.contains(['y', 'd']) || self.codes.contains(if self.has_time() { "mmm" } else { "m" })
    }

    pub fn format_number(&self, number: f64) -> Result<String, String> {
        if !number.is_finite() {
            return Err(format!("{number} is not a finite number"));
        }
        // Excel replaces the 16th digit of a typed number, such as a card number, with 0.
        if number.abs() >= MIN_INEXACT_INTEGER || (number.abs() >= MIN_16_DIGIT_INTEGER && number % 10.0 == 0.0) {
            return Err(format!(
                "the number {number:e} has more than 15 digits and may have lost some; \
                 format the cell as Text and enter the value again"
            ));
        }
        let rounded = round_to_stored_digits(number);
        let sign = if rounded < 0.0 { "-" } else { "" };
        let digits = rounded.abs().to_string();
        let digits = if self.is_zero_padded() && rounded.fract() == 0.0 { self.pad_digits(&digits) } else { digits };
        Ok(format!("{sign}{digits}"))
    }

    /// Fills the zero placeholders with `digits`. The first placeholder receives any surplus digits.
    fn pad_digits(&self, digits: &str) -> String {
        let placeholder_count = self.codes.len();
        let padded = format!("{}{digits}", "0".repeat(placeholder_count.saturating_sub(digits.len())));
        let mut digit_count = padded.len() - placeholder_count + 1;
        let mut remaining_digits = padded.chars();
        let mut text = String::new();
        for token in &self.tokens {
            match token {
                Token::Literal(character) => text.push(*character),
                Token::Code => text.extend(remaining_digits.by_ref().take(std::mem::replace(&mut digit_count, 1))),
            }
        }
        text
    }

    /// Formats a serial date as ISO 8601, with the parts (date, time or both) that the format displays.
    pub fn format_date_time(&self, serial: f64, epoch: Epoch) -> Result<String, String> {
        let range_error = || format!("{serial} is not a valid date or time; correct the value or the cell's format");
        let elapsed = to_duration(serial).filter(|elapsed| !elapsed.is_negative()).ok_or_else(range_error)?;
        let day_count = elapsed.as_hours() / 24;
        // The codes of the East Asian built-in formats depend on the locale, so the value decides.
        let is_unknown = !self.has_date() && !self.has_time();
        if !self.has_date() && (self.has_time() || day_count == 0) {
            return Ok(Time::midnight().wrapping_add(elapsed).to_string());
        }
        // The 1900 date system has no day 0, and its day 60 is the nonexistent 1900-02-29.
        let day_zero = match (epoch, day_count) {
            (Epoch::Year1904, _) => date(1904, 1, 1),
            (Epoch::Year1900, 0 | 60) => return Err(range_error()),
            (Epoch::Year1900, ..60) => date(1899, 12, 31),
            (Epoch::Year1900, _) => date(1899, 12, 30),
        };
        let date_time = day_zero.at(0, 0, 0, 0).checked_add(elapsed).map_err(|_| range_error())?;
        let includes_time = self.has_time() || (is_unknown && date_time.time() != Time::midnight());
        Ok(if includes_time { date_time.to_string() } else { date_time.date().to_string() })
    }
}

#[derive(Clone, Copy)]
pub enum Epoch {
    Year1900,
    Year1904,
}

fn to_duration(day_count: f64) -> Option<SignedDuration> {
    let milliseconds = (day_count * MILLISECONDS_PER_DAY).round();
    (milliseconds.abs() < MIN_INEXACT_INTEGER).then(|| SignedDuration::from_millis(milliseconds as i64))
}

/// Formats an elapsed time (`[h]:mm:ss`) like a time of day whose hours can exceed 23.
pub fn format_duration(day_count: f64) -> Result<String, String> {
    let duration = to_duration(day_count).ok_or_else(|| format!("{day_count} days is not a valid duration"))?;
    let sign = if duration.is_negative() { "-" } else { "" };
    let time = Time::midnight().wrapping_add(duration.abs());
    Ok(format!("{sign}{:02}:{}", duration.abs().as_hours(), time.strftime("%M:%S%.f")))
}
