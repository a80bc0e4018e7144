use jiff::civil::Date;
use proptest::prelude::*;
use proptest::sample::select;
use pure_rust_locales::locale_match;

use crate::base::parse::locale::main_locales;
use crate::base::parse::{Locale, date, money, number};

/// A tag, its grouping mark, its decimal mark and its date format.
const CONVENTIONS: &[(&str, &str, char, &str)] = &[
    ("en-US", ",", '.', "%-m/%-d/%Y"),
    ("en-GB", ",", '.', "%d/%m/%Y"),
    ("en-ZA", "\u{A0}", ',', "%Y/%m/%d"),
    ("de", ".", ',', "%d.%m.%Y"),
    ("de-CH", "’", '.', "%d.%m.%Y"),
    ("fr", "\u{202F}", ',', "%d/%m/%Y"),
    ("es", ".", ',', "%-d/%-m/%Y"),
    ("es-MX", ",", '.', "%d/%m/%Y"),
    ("nl", ".", ',', "%d-%m-%Y"),
    ("ja", ",", '.', "%Y年%-m月%-d日"),
];

const FRAGMENTS: &[&str] = &[
    "1", "12", "234", "2024", ",", ".", " ", "-", "−", "/", ":", "(", ")", "'", "$", "€", "k", "mar", "٫", "٣", "年",
    "İ",
];

fn grouped(whole: u64, mark: &str) -> String {
    if whole < 1000 { whole.to_string() } else { format!("{}{mark}{:03}", grouped(whole / 1000, mark), whole % 1000) }
}

fn any_text() -> impl Strategy<Value = String> {
    prop_oneof![
        prop::collection::vec(any::<char>(), 0..30).prop_map(String::from_iter),
        prop::collection::vec(select(FRAGMENTS), 0..10).prop_map(|fragments| fragments.concat()),
    ]
}

proptest! {
    #![proptest_config(crate::base::seeded())]

    #[test]
    fn amounts_round_trip(bits in 0..1u64 << 36, shift in 0..36, fraction in 0..1000u32, negative: bool) {
        let (whole, sign) = (bits >> shift, if negative { "-" } else { "" });
        for &(tag, grouping, decimal, _) in CONVENTIONS {
            let (locale, digits) = (Locale::new(Some(tag)), grouped(whole, grouping));
            let integer = number(&format!("{sign}{digits}"), &locale)?;
            prop_assert_eq!(integer.as_i64(), format!("{sign}{whole}").parse().ok());
            let price = money(&format!("{sign}€{digits}{decimal}{fraction:03}"), &locale)?;
            prop_assert_eq!(price.amount.as_f64(), format!("{sign}{whole}.{fraction:03}").parse().ok());
        }
    }

    #[test]
    fn dates_round_trip(year in 1900..2100i16, month in 1..=12i8, day in 1..=28i8) {
        let expected = Date::new(year, month, day)?;
        for &(tag, _, _, format) in CONVENTIONS {
            let text = expected.strftime(format).to_string();
            prop_assert_eq!(date(&text, &Locale::new(Some(tag)))?, expected.to_string());
        }
    }

    #[test]
    fn no_text_or_tag_panics(text in any_text(), tag in any_text()) {
        let locale = Locale::new(Some(&tag));
        let _ = (number(&text, &locale), money(&text, &locale), date(&text, &locale));
    }
}

#[test]
fn every_month_name_round_trips() {
    for main in main_locales().filter(|main| !["ja", "ko", "zh"].contains(&main.language)) {
        let locale = Locale::new(Some(main.language));
        for names in [locale_match!(main.data => LC_TIME::MON), locale_match!(main.data => LC_TIME::ABMON)] {
            for (name, month) in names.iter().zip(1..) {
                let read = date(&format!("5 {name} 2024"), &locale).map_err(|error| error.message());
                assert_eq!(read, Ok(format!("2024-{month:02}-05")), "{name} in {}", main.language);
            }
        }
    }
}
