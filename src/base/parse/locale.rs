//! What a language tag settles about numbers and dates.

use pure_rust_locales::{Locale as Glibc, locale_match};

/// The locale that stands for each language when a tag names no region.
const MAIN_LOCALES: &str = "en_US de_DE fr_FR es_ES it_IT pt_BR nl_NL sv_SE da_DK nb_NO nn_NO fi_FI is_IS pl_PL cs_CZ \
    sk_SK sl_SI hr_HR sr_RS hu_HU ro_RO bg_BG ru_RU uk_UA el_GR tr_TR et_EE lv_LV lt_LT ca_ES ar_EG he_IL fa_IR hi_IN \
    bn_BD ta_IN ur_PK th_TH vi_VN id_ID ms_MY fil_PH ja_JP ko_KR zh_CN";

/// The order of the fields in a date written with digits.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Order {
    DayMonthYear,
    MonthDayYear,
    YearMonthDay,
}

/// The conventions by which text that could be read two ways is read.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Locale {
    tag: Option<String>,
    pub(super) language: String,
    pub(super) decimal: Option<char>,
    /// Only a comma or a dot: spaces and apostrophes group digits everywhere.
    pub(super) grouping: Option<char>,
    pub(super) order: Option<Order>,
}

impl Locale {
    /// The locale for a BCP 47 tag such as `de-CH`. One that is absent or unknown settles nothing.
    pub fn new(tag: Option<&str>) -> Self {
        tag.map(str::trim).and_then(Self::known).unwrap_or_default()
    }

    pub(super) fn tag(&self) -> Option<&str> {
        self.tag.as_deref()
    }

    fn known(tag: &str) -> Option<Self> {
        let (language, region) = language_and_region(tag)?;
        let regional = Glibc::try_from(format!("{language}_{region}").as_str()).ok();
        let main = main_locales().find(|main| main.language == language).map(|main| main.data);
        let data = regional.or(main)?;

        let (decimal, grouping) = match (language.as_str(), region.as_str()) {
            // glibc differs from CLDR, which is what browsers print.
            ("en", "ZA") => (Some(','), None),
            ("es", "PE" | "MX") => (Some('.'), Some(',')),
            ("el", _) => (Some(','), Some('.')),
            // Both marks are in everyday use.
            ("es", "419") | ("en", "150") | ("fr", "CH") | ("ar", "MA" | "DZ" | "TN" | "LB" | "LY") => (None, None),
            _ if regional.is_none() && region_disagrees(&region, data) => (None, None),
            _ => (decimal_of(data), grouping_of(data)),
        };
        let order = match (language.as_str(), region.as_str()) {
            ("en", _) if regional.is_none() => None,
            ("en" | "fr", "CA") | ("en", "PH") | ("es", "US" | "PR" | "PA") => None,
            // glibc gives these a format with a month name, or ISO, which is not what their pages use.
            ("en", "HK" | "DK") | ("de" | "nb" | "nn" | "ar" | "lv" | "is" | "ms" | "ta", _) => {
                Some(Order::DayMonthYear)
            }
            _ => order_of(data),
        };
        Some(Self { tag: Some(tag.to_owned()), language, decimal, grouping, order })
    }
}

pub(super) struct MainLocale {
    pub language: &'static str,
    region: &'static str,
    pub data: Glibc,
}

pub(super) fn main_locales() -> impl Iterator<Item = MainLocale> {
    MAIN_LOCALES.split(' ').filter_map(|name| {
        let (language, region) = name.split_once('_')?;
        Some(MainLocale { language, region, data: Glibc::try_from(name).ok()? })
    })
}

/// The region is empty where the tag has none.
fn language_and_region(tag: &str) -> Option<(String, String)> {
    if tag.len() > 64 || !tag.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c)) {
        return None;
    }
    let mut subtags = tag.split(['-', '_', '.']);
    let language = subtags.next()?.to_ascii_lowercase();
    // A script comes before the region, and a single letter opens the extensions.
    let region = subtags.take_while(|subtag| subtag.len() > 1).find(|subtag| subtag.len() <= 3).unwrap_or_default();
    Some((if language == "no" { "nb".to_owned() } else { language }, region.to_ascii_uppercase()))
}

/// Whether a tag such as `en-DE` pairs a language with a region that writes numbers the other way.
fn region_disagrees(region: &str, language: Glibc) -> bool {
    main_locales().any(|main| main.region == region && decimal_of(main.data) != decimal_of(language))
}

fn decimal_of(data: Glibc) -> Option<char> {
    comma_or_dot(locale_match!(data => LC_NUMERIC::DECIMAL_POINT))
}

fn grouping_of(data: Glibc) -> Option<char> {
    comma_or_dot(locale_match!(data => LC_NUMERIC::THOUSANDS_SEP))
}

fn comma_or_dot(mark: &str) -> Option<char> {
    mark.chars().next().filter(|mark| matches!(mark, ',' | '.'))
}

fn order_of(data: Glibc) -> Option<Order> {
    let format = locale_match!(data => LC_TIME::D_FMT);
    let fields: String = format.chars().filter(|c| "demyY".contains(*c)).collect();
    match fields.to_ascii_lowercase().replace('e', "d").as_str() {
        "dmy" => Some(Order::DayMonthYear),
        "mdy" => Some(Order::MonthDayYear),
        "ymd" => Some(Order::YearMonthDay),
        _ => None,
    }
}
