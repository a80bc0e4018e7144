use crate::base::ErrorKind;
use crate::base::parse::{Locale, money, number};

fn read(text: &str, tag: &str) -> String {
    number(text, &Locale::new(Some(tag))).map_or_else(|error| error.message(), |value| value.to_string())
}

#[test]
fn text_with_one_reading_ignores_the_locale() {
    let cases = [
        ("1,234.56", "1234.56"),
        ("1.234,56", "1234.56"),
        ("1\u{202F}234,5", "1234.5"),
        ("1’234’567", "1234567"),
        ("12,34,567", "1234567"),
        ("1.234.567", "1234567"),
        ("0,125", "0.125"),
        ("1234.567", "1234.567"),
        (".5", "0.5"),
        ("−7", "-7"),
        ("–7 °C", "-7"),
        ("(1,234.50)", "-1234.5"),
        ("(5%)", "-5"),
        ("-0.0", "0.0"),
        ("١٬٢٣٤٫٥", "1234.5"),
        ("१२३", "123"),
        ("１２．５", "12.5"),
        ("\u{200E}-3", "-3"),
        ("12 kg", "12"),
        ("85 m²", "85"),
        ("12 m", "12"),
        ("3 miles", "3"),
        ("45%", "45"),
        ("5-star", "5"),
        ("No.5", "5"),
        ("In stock (22 available)", "22"),
        ("9007199254740993", "9007199254740993"),
        ("500 millilitres", "500"),
    ];
    for (text, expected) in cases {
        for tag in ["", "en", "de", "fr"] {
            assert_eq!(read(text, tag), expected, "{text} in {tag}");
        }
    }
}

#[test]
fn the_locale_settles_a_lone_mark() {
    for tag in [
        "en",
        "EN_us",
        "en-AE",
        "es-MX",
        "es-PE",
        "es-US",
        "es-GT",
        "ko",
        "th",
        "he",
        "ar",
        "ms",
        "ja",
        "zh-Hant-TW",
        "hi",
        "en-u-nu-latn",
    ] {
        assert_eq!([read("1,234", tag), read("1.234", tag)], ["1234", "1.234"], "{tag}");
    }
    for tag in [
        "de", "de-AT", "es", "pt-BR", "es-AR", "es-CO", "es-CL", "nl-BE", "ro", "vi", "it", "nl", "tr", "id", "da",
        "el",
    ] {
        assert_eq!([read("1,234", tag), read("1.234", tag)], ["1.234", "1234"], "{tag}");
    }
    assert_eq!([read("1.234", "de-CH"), read("1,234", "en-ZA"), read("1,234", "fr")], ["1.234"; 3]);
}

#[test]
fn an_unsettled_number_gives_both_readings() {
    for tag in ["", "{{lang}}", "xx-US", "en-DE", "es-419", "de-CH"] {
        let message = read("1,234", tag);
        assert!(
            message.starts_with(r#"cannot read "1,234" as a number: it could be 1.234 or 1234"#),
            "{tag}: {message}"
        );
        assert!(message.contains("`locale`"));
    }
}

#[test]
fn doubtful_numbers_are_refused() {
    let long = "1".repeat(1_000_000);
    let cases = [
        "",
        "none",
        "3 of 5",
        "10-20",
        "12\n345",
        "12  345",
        "1 2",
        "1,23,4",
        "1.2.3",
        "1e5",
        "1½",
        "10²",
        "5'10\"",
        "1.2k",
        "1.2 M",
        "5m",
        "£5 m",
        "3 million",
        "10+ million",
        "12 (in thousands)",
        "2,5 Mio.",
        "3 тыс.",
        "1.2万",
        "5 k€",
        "40 MSEK",
        "2 lakh",
        "SKU-12",
        "Price - 5",
        "5.00-",
        "▲5",
        "-Ksh 500",
        "+/-5",
        "minus 5",
        "Reviews (22)",
        "99999999999999999999",
        "0.12345678901234567891",
        &long,
    ];
    for text in cases {
        assert_eq!(
            number(text, &Locale::new(Some("en"))).map_err(|error| error.kind()),
            Err(ErrorKind::Schema),
            "{text}"
        );
    }
}

#[test]
fn money_has_a_currency_only_where_it_is_certain() {
    let cases = [
        ("$1,299.00", "1299.0", ""),
        ("-$5", "-5", ""),
        ("$-5", "-5", ""),
        ("($5)", "-5", ""),
        ("$ (5)", "-5", ""),
        ("$.99", "0.99", ""),
        ("US$5", "5", "USD"),
        ("$5 CAD", "5", "CAD"),
        ("-EUR 5", "-5", "EUR"),
        ("12,- €", "12", "EUR"),
        ("CHF 1'200.–", "1200", "CHF"),
        ("CHF-5", "-5", "CHF"),
        ("R$ 9,90", "9.9", "BRL"),
        ("Rs.1,23,456", "123456", ""),
        ("199 kr", "199", ""),
        ("￥500", "500", ""),
        ("税込1,980円", "1980", "JPY"),
        ("49,99 zł", "49.99", "PLN"),
        ("From £9.50/month", "9.5", "GBP"),
        ("TRY 5", "5", "TRY"),
        ("ALL $5", "5", ""),
    ];
    for (text, amount, currency) in cases {
        let read = money(text, &Locale::new(Some("en"))).unwrap();
        assert_eq!((&*read.amount.to_string(), &*read.currency.unwrap_or_default()), (amount, currency), "{text}");
    }
}

#[test]
fn doubtful_money_is_refused() {
    for text in ["Free", "$5 $4", "12€50", "$12⁹⁹", "99¢", "50p", "20% off", "€5 USD", "$3bn", "$5MM", "5.00 DR"]
    {
        assert!(money(text, &Locale::new(Some("en"))).is_err(), "{text}");
    }
}
