//! Spots words that scale a number. They are refused: such a figure is rounded, and "billion", "B" and "m" mean
//! different things in different places.

use super::currency::{self, Currency};

/// The starts of words that scale a number wherever they stand, as in "12 (in millions)".
const STEMS: &str = "hundred thousand million billion trillion quadrillion dozen lakh crore hundert tausend dutzend \
    milliard millier millon millón millard billon billón milion milión miliard miliar milhão milhõ milhar bilhão bilhõ \
    bilion trilh trilion triliun miljoen miljon miljoon miljard miljar milijun milijon milijar millió milyon milyar \
    trilyon biljo duizend tusen tusind tuhat tuhan tysi tisíc tisuć тыс тис хиляд миллион миллиард триллион милион \
    милиард мільйон мільярд трильйон χιλιάδ εκατομ δισεκ ألف الف آلاف مليون ملايين مليار هزار میلیون میلیارد אלף אלפי \
    מיליון מיליארד हज़ार हजार लाख करोड अरब হাজার লাখ কোটি พัน หมื่น แสน ล้าน nghìn ngàn triệu";

/// Words and abbreviations that scale the number just before them.
const SUFFIXES: &str = "k к b bn bln bil bill bi mn mln mil mill mille mila mio mia mld mlrd md mds mrd mdr mr mlr \
    mlyn milj mdd mdp tn trn tril tsd thou ths tys tis tūkst mii ezer bin rb ribu jt juta tr tỷ tỉ lac lacs cr grand \
    mkr tkr mdkr kkr млн млрд трлн хил χιλ εκ εκατ δισ 十 百 千 万 萬 亿 億 兆 백 천 만 억 조 십";

/// `attached` says that no space parts `word` from the number, and `priced` that a currency is named.
pub(super) fn is_suffix(word: &str, attached: bool, priced: bool) -> bool {
    let letters = word.trim_matches(currency::is_sign);
    match letters {
        "M" | "MM" | "G" | "T" | "М" => true,
        // Metres, miles and other units, unless the number is money.
        "m" | "м" => attached || priced,
        "mm" | "t" | "L" | "mi" => priced,
        _ => SUFFIXES.split(' ').any(|suffix| suffix == letters.to_lowercase()) || is_scaled_code(word),
    }
}

pub(super) fn is_word(word: &str) -> bool {
    let lower = word.to_lowercase();
    STEMS.split(' ').any(|stem| lower.starts_with(stem)) || is_scaled_code(word)
}

/// As in "kEUR", "MSEK" and "T€".
fn is_scaled_code(word: &str) -> bool {
    let is_currency = |rest: &str| {
        ["$", "€", "£"].contains(&rest)
            || Currency::named(rest).is_some_and(|named| matches!(named, Currency::Certain(code) if code == rest))
    };
    word.strip_prefix(['k', 'K', 'm', 'M', 'T']).is_some_and(is_currency)
}
