//! The names of the months in the major languages.

use std::collections::HashMap;
use std::sync::LazyLock;

use pure_rust_locales::locale_match;
use unicode_normalization::UnicodeNormalization;

use super::Locale;
use super::locale::main_locales;

/// Common forms that glibc lacks.
const EXTRA_NAMES: &[(&str, &str, i8)] = &[
    ("en", "sept", 9),
    ("de", "jänner", 1),
    ("de", "jän", 1),
    ("de", "maerz", 3),
    ("de", "mrz", 3),
    ("es", "setiembre", 9),
    ("ru", "февр", 2),
    ("ru", "сент", 9),
    ("ru", "нояб", 11),
    ("cs", "čvn", 6),
    ("cs", "čvc", 7),
    ("hr", "studenog", 11),
    ("hi", "फरवरी", 2),
    ("hi", "सितंबर", 9),
    ("hi", "अक्टूबर", 10),
    ("hi", "नवंबर", 11),
    ("hi", "दिसंबर", 12),
];

/// For each name, the languages that have it and the month that it is there.
static NAMES: LazyLock<HashMap<String, Vec<(&str, i8)>>> = LazyLock::new(|| {
    let mut names: HashMap<_, Vec<_>> = HashMap::new();
    let mut add = |language, name: &str, month| names.entry(key(name)).or_default().push((language, month));
    for main in main_locales() {
        let full = locale_match!(main.data => LC_TIME::MON);
        let short = locale_match!(main.data => LC_TIME::ABMON);
        let standalone = locale_match!(main.data => LC_TIME::ALT_MON).unwrap_or_default();
        for (name, month) in [full, short, standalone].into_iter().flat_map(|list| list.iter().zip(1..=12)) {
            add(main.language, name, month);
            // Dates use the partitive in Finnish, and a joined preposition in Hebrew.
            match main.language {
                "fi" => add("fi", &format!("{name}ta"), month),
                "he" => add("he", &format!("ב{name}"), month),
                _ => {}
            }
        }
    }
    EXTRA_NAMES.iter().for_each(|&(language, name, month)| add(language, name, month));
    names
});

/// The months that `name` could be: "listopad" is November in Polish and October in Croatian.
pub(super) fn months_named(name: &str, locale: &Locale) -> Vec<i8> {
    let meanings = NAMES.get(&key(name)).map(Vec::as_slice).unwrap_or_default();
    let is_local = meanings.iter().any(|(language, _)| *language == locale.language);
    meanings.iter().filter(|(language, _)| !is_local || *language == locale.language).map(|(_, month)| *month).collect()
}

/// Drops what varies between pages: case, accents, dots, and the "de" that glibc's Catalan names carry.
fn key(name: &str) -> String {
    let name = name.trim().trim_start_matches("de ").trim_start_matches("d’");
    let letters = name.nfd().filter(|c| !matches!(c, '.' | '॰' | '\u{300}'..='\u{36F}'));
    letters.collect::<String>().to_lowercase().replace('ı', "i")
}
