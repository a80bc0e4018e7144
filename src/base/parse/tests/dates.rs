use crate::base::ErrorKind;
use crate::base::parse::{Locale, date};

fn read(text: &str, tag: &str) -> String {
    date(text, &Locale::new(Some(tag))).unwrap_or_else(|error| error.message())
}

#[test]
fn text_with_one_reading_ignores_the_locale() {
    let cases = [
        "2024-03-15",
        "2024/3/15",
        "20240315",
        "2024-03-15T23:30:00.123-05:00",
        "2024-03-15T10:00Z",
        "15/03/2024",
        "3/15/2024 5:30 PM",
        "15. 3. 2024",
        "15.03.2024, 10.30 Uhr",
        "Friday, March 15th, 2024 at 5pm",
        "the 15th of March 2024",
        "Fri, 15 Mar 2024 10:00:00 +0100",
        "Fri Mar 15 10:00:00 UTC 2024",
        "15-Mar-24",
        "Mar 15, '24",
        "15MAR2024",
        "Posted on Mar. 15, 2024 by Jan",
        "Freitag, 15. März 2024",
        "15 mars 2024 à 14h30",
        "viernes, 15 de marzo de 2024",
        "15 de MARCO de 2024",
        "15 марта 2024 г.",
        "15 marca 2024",
        "15. března 2024",
        "15. maaliskuuta 2024 klo 10.30",
        "2024. március 15.",
        "15 Μαρτίου 2024",
        "15 Mart 2024 Cuma",
        "١٥ مارس ٢٠٢٤",
        "15 במרץ 2024",
        "15 मार्च 2024",
        "15 tháng 3, 2024",
        "2024年3月15日(金) 10時30分",
        "2024년 3월 15일",
        "2024. 3. 15.",
    ];
    for text in cases {
        for tag in ["", "en-US", "de", "ja"] {
            assert_eq!(read(text, tag), "2024-03-15", "{text} in {tag}");
        }
    }
    assert_eq!(read("mar. 1er oct. 2024", ""), "2024-10-01");
    assert_eq!(read("02/02/2024", ""), "2024-02-02");
}

#[test]
fn the_locale_settles_the_order_and_shared_names() {
    for tag in ["en-GB", "en-AU", "en-IN", "de-AT", "fr", "es-MX", "pt", "no", "ru", "ar", "nl", "it", "pl", "th"] {
        assert_eq!(read("01/02/2024", tag), "2024-02-01", "{tag}");
    }
    assert_eq!(read("01/02/2024", "en-US"), "2024-01-02");
    assert_eq!(read("24/01/02", "ja"), "2024-01-02");
    assert_eq!([read("5 listopada 2024", "pl"), read("5. listopada 2024.", "hr")], ["2024-11-05", "2024-10-05"]);
    assert!(read("5 listopada 2024", "").contains("2024-10-05 or 2024-11-05"));
}

#[test]
fn an_unsettled_order_gives_both_readings() {
    for tag in ["", "en", "en-CA", "fr-CA", "ja", "junk"] {
        let message = read("01/02/2024", tag);
        assert!(
            message.contains(r#""01/02/2024" as a date: it could be 2024-01-02 or 2024-02-01"#),
            "{tag}: {message}"
        );
        assert!(message.contains("`locale`"));
    }
}

#[test]
fn a_short_year_is_read_only_near_the_present() {
    assert_eq!([read("1/2/39", "en-US"), read("1/2/70", "en-US")], ["2039-01-02", "1970-01-02"]);
    assert!(read("1/2/55", "en-US").contains("1955 or 2055"));
}

#[test]
fn incomplete_impossible_and_doubtful_dates_are_refused() {
    let cases = [
        "",
        "yesterday",
        "March 5",
        "March 2024",
        "5/3",
        "Mar 5, 10:30",
        "5 Mar 10 am",
        "5 Jan, 12 comments",
        "5 Jan 12 comments",
        "March 5-10",
        "5-10 March 2024",
        "2024-03-05 to 2024-03-06",
        "2023-02-29",
        "31 April 2024",
        "2024-13-01",
        "5 out of 2024",
        "1.2.3",
        "令和6年3月5日",
        "15 มีนาคม 2567",
        "1403/01/15",
    ];
    for text in cases {
        assert_eq!(
            date(text, &Locale::new(Some("en-US"))).map_err(|error| error.kind()),
            Err(ErrorKind::Schema),
            "{text}"
        );
    }
}
