//! Turns text copied from web pages into numbers, amounts of money and dates.
//!
//! Text that can be read only one way is read that way. Text that can be read two ways is read by the [`Locale`], and
//! refused where that does not settle it.

mod amount;
mod currency;
mod date;
mod locale;
mod magnitude;
mod month;
mod numeral;
mod source;

pub use amount::{Money, money, number};
pub use date::date;
pub use locale::Locale;

#[cfg(test)]
mod tests {
    mod amounts;
    mod dates;
    mod properties;
}
