//! Dates.

use std::sync::LazyLock;

use jiff::civil::Date;
use regress::{Match, Regex};

use super::locale::{Locale, Order};
use super::month::months_named;
use super::source::{Source, pattern};
use crate::base::Result;

/// A time of day with its zone. The patterns in this file see lower-case text.
static TIME: LazyLock<Regex> = LazyLock::new(|| {
    let clock = r"\d\d?:\d\d(?::\d\d(?:[.,]\d{1,9})?)?(?: ?[ap]\.?m\b\.?)?";
    let zone = r"(?: ?(?:gmt|utc)? ?[+−-]\d\d?(?::?\d\d)?(?![\d./:-]))?";
    let spoken =
        r"\d\d?(?:\.\d\d)? ?(?:[ap]\.?m|uhr)\b|\d\d? ?h(?: ?\d\d)?\b|(?<=(?:klo|kl\.?|at|ore|pukul) )\d\d?\.\d\d\b";
    let cjk = r"\d\d?[時时点시](?: ?\d\d?[分분])?(?: ?\d\d?[秒초])?";
    pattern(&format!(r"(?<!\d)(?:{clock}|{spoken}|{cjk}){zone}"))
});

/// The ways to write a date. `a`, `b` and `c` are fields whose order is not known.
static FORMS: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    let day = r"(?<day>\d\d?)(?:st|nd|rd|th|er|ste|de|e|\.?[ºª°o]|:[ae]|-?го|-е|η)?";
    let name = r"(?<![\p{L}\p{M}])(?<name>[\p{L}\p{M}]{1,20}(?:\.[\p{L}\p{M}]{1,3})?)(?![\p{L}\p{M}])";
    let year = r"(?<year>\d{4}|'\d\d)";
    let gap = "[ .,/-]{0,3}";
    let forms = [
        r"(?<year>\d{4})(?<mark>[./ -]) ?(?<month>\d\d?)\k<mark> ?(?<day>\d\d?)".to_owned(),
        r"(?<a>\d\d?) ?(?<mark>[./-]) ?(?<b>\d\d?) ?\k<mark> ?(?<c>\d{4}|\d\d?)".to_owned(),
        r"^(?<year>(?:19|20)\d\d)(?<month>\d\d)(?<day>\d\d)$".to_owned(),
        r"(?<year>\d{4}) ?[年년] ?(?<month>\d\d?) ?[月월] ?(?<day>\d\d?)".to_owned(),
        r"(?<day>\d\d?) (?:tháng|thg) (?<month>\d\d?),? (?:năm )?(?<year>\d{4})".to_owned(),
        format!(r"{day}{gap}(?:(?:day )?of |de |d')?{name}{gap}(?:del? )?{year}"),
        format!(r"{name}{gap}(?:the )?{day}[ .,/-]{{1,3}}{year}"),
        format!(r"(?<year>\d{{4}})(?: m\.|\. gada)?{gap}{name}{gap}(?<day>\d\d?)"),
        format!(r"(?<year>\d{{4}})\. gada (?<day>\d\d?)\. {name}"),
        // "5 Jan, 12 comments" has no year, so a bare short one needs matching separators and no word after it.
        format!(r"(?<day>\d\d?)(?<mark>[ /-]?){name}\.?\k<mark>(?<year>\d\d)(?=\P{{L}}*$)"),
    ];
    forms.iter().map(|form| pattern(&format!(r"(?<!\d){form}(?!\d)"))).collect()
});

/// Reads the one date in `text` as `YYYY-MM-DD`. A weekday, a time and a time zone are passed over.
///
/// Fails with [`Schema`](crate::base::ErrorKind::Schema) if the date is incomplete or impossible, if there are other
/// numbers in the text, or if it can be read two ways and `locale` does not settle which.
pub fn date(text: &str, locale: &Locale) -> Result<String> {
    let source = Source::new(text, "a date")?;
    let text = without_times(&source.plain.to_lowercase());
    let candidates: Vec<Candidate> = FORMS
        .iter()
        .filter_map(|form| form.find(&text))
        .filter(|found| !text[..found.start()].chars().chain(text[found.end()..].chars()).any(char::is_numeric))
        .map(|found| candidates(&found, &text, locale))
        .find(|candidates| !candidates.is_empty())
        .ok_or_else(|| source.refuse("it needs a day, a month and a year, and no other number but a time"))?;

    let (candidate, date) = choose(&candidates, &source, locale)?;
    match date.year() {
        _ if candidate.year.len() == 2 && ["th", "fa"].contains(&locale.language.as_str()) => {
            Err(source.refuse("the short year may be of another calendar"))
        }
        year @ 2040..=2069 if candidate.year.len() == 2 => {
            Err(source.refuse(format!("the year could be {} or {year}", year - 100)))
        }
        // Today's years in the Persian, Islamic and Buddhist calendars.
        year @ (1300..1500 | 2400..2700) if !candidate.has_western_month => {
            Err(source.refuse(format!("the year {year} seems to be of another calendar")))
        }
        _ => Ok(date.to_string()),
    }
}

/// One way to read the fields, which may not be a real date.
struct Candidate<'a> {
    year: &'a str,
    month: i8,
    day: i8,
    order: Option<Order>,
    has_western_month: bool,
}

impl<'a> Candidate<'a> {
    fn new(year: &'a str, month: i8, day: i8) -> Self {
        Self { year: year.trim_start_matches('\''), month, day, order: None, has_western_month: false }
    }

    fn date(&self) -> Option<Date> {
        let year = match (self.year.len(), self.year.parse().ok()?) {
            (4, year @ 1..) => year,
            (2, year @ 70..) => 1900 + year,
            (2, year) => 2000 + year,
            _ => return None,
        };
        Date::new(year, self.month, self.day).ok()
    }
}

fn without_times(text: &str) -> String {
    let mut rest = String::new();
    let mut start = 0;
    for time in TIME.find_iter(text) {
        rest.extend([&text[start..time.start()], " "]);
        start = time.end();
    }
    rest.push_str(&text[start..]);
    // Unix puts the time and the zone between the day and the year.
    rest.split_whitespace().filter(|word| !["utc", "gmt"].contains(word)).collect::<Vec<_>>().join(" ")
}

fn candidates<'a>(found: &Match, text: &'a str, locale: &Locale) -> Vec<Candidate<'a>> {
    let field = |name| found.named_group(name).map(|range| &text[range]);
    let numeric = |year, month: &str, day: &str| Some(Candidate::new(year, month.parse().ok()?, day.parse().ok()?));

    if let (Some(a), Some(b), Some(c)) = (field("a"), field("b"), field("c")) {
        let orders = [(Order::DayMonthYear, c, b, a), (Order::MonthDayYear, c, a, b), (Order::YearMonthDay, a, b, c)];
        let read = |(order, year, month, day)| Some(Candidate { order: Some(order), ..numeric(year, month, day)? });
        return orders.into_iter().filter_map(read).collect();
    }
    let (Some(year), Some(day)) = (field("year"), field("day")) else { return Vec::new() };
    let Some(name) = field("name") else {
        return field("month").and_then(|month| numeric(year, month, day)).into_iter().collect();
    };
    // Arabic and Thai script, whose month names also go with other eras, come after this in Unicode.
    let has_western_month = name.chars().all(|c| c < '\u{590}');
    let named = |month| Some(Candidate { has_western_month, ..Candidate::new(year, month, day.parse().ok()?) });
    // Thai "67" is 2567 of the Buddhist era.
    months_named(name, locale).into_iter().filter(|_| has_western_month || year.len() == 4).filter_map(named).collect()
}

fn choose<'a>(candidates: &'a [Candidate], source: &Source, locale: &Locale) -> Result<(&'a Candidate<'a>, Date)> {
    let mut real: Vec<_> = candidates.iter().filter_map(|candidate| Some((candidate, candidate.date()?))).collect();
    if let Some(local) = real.iter().find(|(candidate, _)| candidate.order.is_some() && candidate.order == locale.order)
    {
        return Ok(*local);
    }
    real.sort_by_key(|(_, date)| *date);
    real.dedup_by_key(|(_, date)| *date);
    match real.as_slice() {
        [] => Err(source.refuse("there is no such day")),
        [only] => Ok(*only),
        several => {
            let readings: Vec<Date> = several.iter().map(|(_, date)| *date).collect();
            let by_order = candidates.iter().any(|candidate| candidate.order.is_some());
            let examples = if by_order { r#""en-US" (month first) or "en-GB" (day first)"# } else { r#""pl" or "hr""# };
            Err(source.ambiguous(&readings, locale, examples))
        }
    }
}
