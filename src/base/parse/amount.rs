//! Numbers and money: what the text around the digits does to their value.

use std::sync::LazyLock;

use regress::Regex;
use serde::Serialize;
use serde_json::Number;

use super::currency::{self, Currency};
use super::numeral::Numeral;
use super::source::{Source, pattern};
use super::{Locale, magnitude};
use crate::base::Result;

/// A word or any one character. CJK text has no spaces, so each of its characters stands alone.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?:(?![\u2e80-\uffff])[\p{L}\p{M}\p{Sc}])+|."));

/// The dashes of "12,-", which stand for no cents.
static NO_CENTS: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[.,:][-−]{1,2}"));

/// An amount of money.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Money {
    /// How much, in whole units such as dollars.
    pub amount: Number,
    /// The ISO 4217 code, where the text makes it certain: "€" does, and "$" does not.
    pub currency: Option<String>,
}

/// Reads the one number in `text`, which may have a unit or words around it.
///
/// Fails with [`Schema`](crate::base::ErrorKind::Schema) if there is none, if there are several, if a word such as
/// "million" scales it, or if it can be read two ways and `locale` does not settle which.
pub fn number(text: &str, locale: &Locale) -> Result<Number> {
    let source = Source::new(text, "a number")?;
    let amount = Amount::find(&source)?;
    amount.value(amount.currencies().next().is_some(), locale)
}

/// Reads the one amount of money in `text`.
///
/// Fails as [`number`] does, and also on percentages, amounts in cents and currencies that contradict each other.
pub fn money(text: &str, locale: &Locale) -> Result<Money> {
    let source = Source::new(text, "money")?;
    let amount = Amount::find(&source)?;
    if let Some(unit) = amount.unit().filter(|unit| currency::is_minor_unit(unit)) {
        return Err(source.refuse(format!("\"{unit}\" counts hundredths of a currency")));
    }
    let is_percent = |token: Option<&&str>| token.is_some_and(|token| ["%", "٪", "‰"].contains(token));
    if is_percent(amount.after.iter().find(|token| **token != " ")) || is_percent(amount.before.last()) {
        return Err(source.refuse("it is a percentage"));
    }
    Ok(Money { amount: amount.value(true, locale)?, currency: amount.code()?.map(str::to_owned) })
}

/// A numeral with the tokens on each side of it.
struct Amount<'a> {
    source: &'a Source<'a>,
    numeral: Numeral<'a>,
    before: Vec<&'a str>,
    after: Vec<&'a str>,
}

impl<'a> Amount<'a> {
    fn find(source: &'a Source<'a>) -> Result<Self> {
        let numeral = Numeral::find(source)?;
        let after = NO_CENTS.find(numeral.after).map_or(numeral.after, |found| &numeral.after[found.end()..]);
        Ok(Self { source, before: tokens(numeral.before), after: tokens(after), numeral })
    }

    fn value(&self, priced: bool, locale: &Locale) -> Result<Number> {
        if let Some(word) = self.scale(priced) {
            let reason = format!("\"{word}\" may scale the number");
            return Err(self.source.refuse(reason).with_hint("use the full figure, or take the text and convert it"));
        }
        if self.unit().is_some_and(|unit| ["DR", "Dr"].contains(&unit)) {
            return Err(self.source.refuse("the sign of a debit depends on the account"));
        }
        let is_minus = |word: &&str| ["minus", "negative", "moins", "menos", "минус"].contains(&&*word.to_lowercase());
        if self.before.iter().any(is_minus) {
            return Err(self.source.refuse("its sign is spelled out"));
        }
        let negative = is_negative(&shape(&self.before), &shape(&self.after)).map_err(|why| self.source.refuse(why))?;
        self.numeral.value(negative, locale)
    }

    /// The first word after the number.
    fn unit(&self) -> Option<&'a str> {
        self.after.iter().copied().find(|token| ![" ", "+", "-", ")"].contains(token))
    }

    fn scale(&self, priced: bool) -> Option<&'a str> {
        let attached = self.after.first() != Some(&" ");
        let suffix = self.unit().filter(|unit| magnitude::is_suffix(unit, attached, priced));
        suffix.or_else(|| self.before.iter().chain(&self.after).copied().find(|word| magnitude::is_word(word)))
    }

    /// The currencies named next to the number, with no other word in between.
    fn currencies(&self) -> impl Iterator<Item = Currency> {
        let is_near = |token: &&&str| shape_of(token) != 'w';
        let near = self.before.iter().rev().take_while(is_near).chain(self.after.iter().take_while(is_near));
        near.filter_map(|token| Currency::named(token))
    }

    fn code(&self) -> Result<Option<&'static str>> {
        let words = self.before.iter().chain(&self.after).filter(|token| matches!(shape_of(token), 'w' | '¤')).count();
        let mut codes = self.currencies().filter_map(|currency| match currency {
            Currency::Certain(code) => Some(code),
            Currency::Wordlike(code) => (words == 1).then_some(code),
            Currency::Uncertain => None,
        });
        let first = codes.next();
        match first.zip(codes.find(|code| Some(*code) != first)) {
            Some((one, other)) => Err(self.source.refuse(format!("it names both {one} and {other}"))),
            None => Ok(first),
        }
    }
}

fn tokens(text: &str) -> Vec<&str> {
    TOKEN.find_iter(text).map(|found| &text[found.range()]).collect()
}

/// The tokens with `¤` for each currency and `w` for each other word.
fn shape(tokens: &[&str]) -> String {
    tokens.iter().map(|token| shape_of(token)).collect::<String>().replace("¤.", "¤")
}

fn shape_of(token: &str) -> char {
    match token.chars().next() {
        _ if Currency::named(token).is_some() => '¤',
        Some(c) if !c.is_alphabetic() => c,
        _ => 'w',
    }
}

/// Reads the sign from the shapes on each side of a number, or says why it is unclear.
fn is_negative(before: &str, after: &str) -> Result<bool, &'static str> {
    const PADDING: [char; 3] = [' ', '¤', '%'];
    let (lead, tail) = (before.trim_end_matches(PADDING), after.trim_start_matches(PADDING));

    let ends_in_dash = tail.strip_prefix(['-', '−']).is_some_and(|rest| !rest.contains('w') || after.starts_with("- "));
    if ends_in_dash {
        return Err("the dash after it could be a minus sign or the start of a range");
    }
    if lead.ends_with(['▲', '△', '▼', '▽', '↓', '±']) || lead.ends_with("+/-") {
        return Err("the mark before it could be a minus sign");
    }
    // In "-Ksh 500" the word may be a currency that is not listed.
    let unworded = lead.trim_end_matches(['.', '/']).strip_suffix('w').and_then(|rest| rest.strip_suffix(['-', '−']));
    if unworded.is_some_and(|label| !label.ends_with('w')) {
        return Err("a word parts it from what could be its minus sign");
    }
    if let Some((label, rest)) = lead.strip_suffix('(').zip(tail.strip_prefix(')')) {
        // "Reviews (22)" and "Net income (22)" look alike.
        let labelled = label.contains('w') || rest.contains('w');
        return if labelled { Err("the parentheses could make it negative, or be an aside") } else { Ok(true) };
    }
    let Some(label) = lead.strip_suffix('-') else { return Ok(lead.ends_with('−')) };
    let spaced = before[lead.len()..].starts_with(' ');
    let follows_word = label.ends_with(['w', '-']);
    if spaced || follows_word { Err("the dash before it could be a minus sign or punctuation") } else { Ok(true) }
}
