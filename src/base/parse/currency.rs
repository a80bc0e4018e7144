//! The signs, words and codes that name a currency.

/// ISO 4217.
const CODES: &str = "AED AFN AMD ANG AOA ARS AUD AWG AZN BAM BBD BDT BGN BHD BIF BMD BND BRL BSD BTN BWP BYN BZD CAD \
    CDF CHF CLP CNY COP CRC CVE CZK DJF DKK DOP DZD EGP ERN ETB EUR FJD FKP GBP GHS GIP GMD GNF GTQ GYD HKD HNL HRK \
    HTG HUF IDR ILS INR IQD IRR ISK JMD JOD JPY KES KGS KHR KMF KPW KRW KWD KYD KZT LAK LBP LKR LRD LSL LYD MDL MGA \
    MKD MMK MNT MRU MUR MVR MWK MXN MYR MZN NAD NGN NIO NOK NPR NZD OMR PAB PGK PHP PKR PLN PYG QAR RON RSD RUB RWF \
    SAR SBD SCR SDG SEK SGD SHP SLE SRD SSP STN SYP SZL THB TJS TMT TND TTD TWD TZS UAH UGX USD UYU UZS VES VND VUV \
    WST XAF XCD XCG XOF XPF YER ZAR ZMW ZWG";

/// Codes that are also words, as in "TRY 5 FREE".
const WORDLIKE_CODES: &str = "ALL BOB CUP GEL MAD MOP PEN SOS TOP TRY";

const CERTAIN_SIGNS: &[(&str, &str)] = &[
    ("AUD", "A$ AU$ $AU"),
    ("AZN", "₼"),
    ("BDT", "৳"),
    ("BGN", "лв"),
    ("BRL", "R$"),
    ("CAD", "CA$ Can$ CDN$ $CA"),
    ("CNY", "CN¥ RMB"),
    ("CZK", "Kč"),
    ("EGP", "E£"),
    ("EUR", "€ euro euros Euro Euros"),
    ("GBP", "£"),
    ("GEL", "₾"),
    ("HKD", "HK$"),
    ("HUF", "Ft"),
    ("IDR", "Rp"),
    ("ILS", "₪"),
    ("INR", "₹"),
    ("JPY", "円 JP¥"),
    ("KRW", "₩ 원"),
    ("KZT", "₸"),
    ("MXN", "MX$ Mex$"),
    ("MYR", "RM"),
    ("NGN", "₦"),
    ("NZD", "NZ$"),
    ("PHP", "₱"),
    ("PLN", "zł"),
    ("RUB", "₽"),
    ("SGD", "S$"),
    ("THB", "฿ บาท"),
    ("TRY", "₺ TL"),
    ("TWD", "NT$"),
    ("UAH", "₴ грн"),
    ("USD", "US$ $US U$S"),
    ("VND", "₫ đ"),
];

/// Names that several currencies share.
const SHARED_NAMES: &str = "kr Kr Fr Rs R 元 руб lei dollar dollars peso pesos";

/// What a word says about the currency.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Currency {
    Certain(&'static str),
    /// Certain only when there is nothing else beside the number.
    Wordlike(&'static str),
    Uncertain,
}

impl Currency {
    pub fn named(word: &str) -> Option<Self> {
        let find = |list: &'static str| list.split(' ').find(|entry| *entry == word);
        let code = find(CODES).or_else(|| CERTAIN_SIGNS.iter().find_map(|(code, signs)| find(signs).map(|_| *code)));
        code.map(Self::Certain)
            .or_else(|| find(WORDLIKE_CODES).map(Self::Wordlike))
            .or_else(|| (find(SHARED_NAMES).is_some() || word.contains(is_sign)).then_some(Self::Uncertain))
            .or_else(|| find_ignoring_case(word))
    }
}

/// In lower case most codes spell something else, such as "kgs".
fn find_ignoring_case(word: &str) -> Option<Currency> {
    ["USD", "EUR", "GBP", "CHF"].into_iter().find(|code| code.eq_ignore_ascii_case(word)).map(Currency::Certain)
}

pub(super) fn is_sign(c: char) -> bool {
    matches!(c, '$' | '¢'..='¥' | '֏' | '৳' | '฿' | '៛' | '\u{20A0}'..='\u{20CF}')
}

/// Whether `word` counts hundredths of a currency, as in "99¢".
pub(super) fn is_minor_unit(word: &str) -> bool {
    let names = "¢ c ct cts cent cents centimes centavos céntimos centesimi p pence gbx øre öre gr коп paise";
    word == "GBp" || names.split(' ').any(|name| name == word.to_lowercase())
}
