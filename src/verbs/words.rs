//! The words of instructions and of pages.

use std::collections::HashSet;

use unicode_normalization::UnicodeNormalization;
use unicode_segmentation::UnicodeSegmentation;

/// Words that pick among things by their order or their data.
const CHOOSING: &str = "first second third fourth fifth sixth seventh eighth ninth tenth last top topmost bottom \
    uppermost leftmost rightmost middle most least more less fewer cheapest cheaper dearest priciest newest newer \
    oldest older latest earliest recent highest higher lowest lower largest larger biggest bigger smallest smaller \
    longest shortest best worst nearest closest minimum maximum random unread overdue";

/// Words that keep some rows and drop others.
const FILTERING: &str = "only except excluding without than over under above below between where whose which that \
    matching containing sorted not no";

/// Words whose meaning moves with the calendar.
const DATED: &str = "today tonight tomorrow yesterday ago week month year upcoming overdue expired";

const NEGATING: &str = "no not never none nothing nobody without neither nor empty absent gone hidden isn't aren't \
    doesn't don't hasn't haven't wasn't can't cannot";

/// Words that speak of a whole set.
const SWEEPING: &str = "all every each both only exactly any always entire whole unique same twice once";

/// Words that name nothing.
const COMMON: &str = "a an the of for to in on at by with from and or is it its my me this that as into be";

fn is_listed(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

/// The words of a text, in lower case. A number keeps its separators, so 120.50 does not hold 50.
pub fn words(text: &str) -> Vec<String> {
    let normal: String = text.nfkc().map(|c| if c == '’' { '\'' } else { c }).collect();
    normal.to_lowercase().unicode_words().map(|word| word.strip_suffix("'s").unwrap_or(word).to_owned()).collect()
}

/// The words that could name something.
pub fn telling_words(text: &str) -> HashSet<String> {
    words(text).into_iter().filter(|word| !is_listed(COMMON, word)).collect()
}

/// Whether an instruction picks by order or by comparing, apart from any words that are in `names`.
pub fn chooses(instruction: &str, names: &str) -> bool {
    let names = words(names);
    let is_ordinal = |word: &str| {
        word.starts_with(|c: char| c.is_ascii_digit()) && ["st", "nd", "rd", "th"].iter().any(|end| word.ends_with(end))
    };
    words(instruction)
        .iter()
        .any(|word| (is_listed(CHOOSING, word) || is_listed(DATED, word) || is_ordinal(word)) && !names.contains(word))
}

pub fn filters(instruction: &str) -> bool {
    words(instruction).iter().any(|word| is_listed(FILTERING, word)) || instruction.contains(['<', '>'])
}

/// Today's date, if an instruction may depend on it.
pub fn date_for(instruction: &str) -> Option<String> {
    words(instruction)
        .iter()
        .any(|word| is_listed(DATED, word) || word == "next")
        .then(|| jiff::ZonedDateTime::now().strftime("%A %F").to_string())
}

/// Whether a claim is about a whole set, or counts things in other words than `line` does.
pub fn sweeps(claim: &str, line: &Haystack) -> bool {
    let said = words(claim);
    let is_count = |pair: &[String]| pair[0].starts_with(|c: char| c.is_ascii_digit()) && !is_listed(COMMON, &pair[1]);
    said.iter().any(|word| is_listed(SWEEPING, word) && !line.holds(word))
        || said.windows(2).any(|pair| is_count(pair) && !line.holds(&pair.join(" ")))
}

pub fn negates(claim: &str) -> bool {
    words(claim).iter().any(|word| is_listed(NEGATING, word))
}

/// Stands for the sign of a negative number, which would otherwise be lost with the punctuation.
const MINUS: &str = "minus";

/// As [`words`], with each negative number marked as such.
fn signed_words(text: &str) -> String {
    let is_sign = |c: char| c == '-' || c == '−';
    let mark = |word: &str| {
        let digits = word.trim_start_matches(|c: char| !c.is_alphanumeric());
        let is_negative =
            digits.starts_with(|c: char| c.is_ascii_digit()) && word[..word.len() - digits.len()].contains(is_sign);
        if is_negative { format!("{MINUS}{digits} ") } else { format!("{word} ") }
    };
    words(&text.split_whitespace().map(mark).collect::<String>()).join(" ")
}

/// Text in which runs of whole words can be looked for, whatever their case and punctuation.
pub struct Haystack {
    /// Each word, with a space on both sides.
    spaced: String,
    /// Where the last search ended. Answers follow the page's order, so the next is most likely just after.
    cursor: std::sync::atomic::AtomicUsize,
}

impl Haystack {
    pub fn new(text: &str) -> Self {
        Self { spaced: format!(" {} ", signed_words(text)), cursor: 0.into() }
    }

    pub fn numbers(&self) -> impl Iterator<Item = String> {
        self.spaced
            .split_whitespace()
            .filter(|word| word.contains(|c: char| c.is_numeric()))
            .map(|word| word.replacen(MINUS, "-", 1))
    }

    /// Text with no words is in every haystack.
    pub fn holds(&self, text: &str) -> bool {
        use std::sync::atomic::Ordering::Relaxed;
        let needle = format!(" {} ", signed_words(text));
        let find =
            |from: usize| memchr::memmem::find(&self.spaced.as_bytes()[from..], needle.as_bytes()).map(|at| from + at);
        let found = find(self.cursor.load(Relaxed)).or_else(|| find(0));
        found.inspect(|at| self.cursor.store(*at, Relaxed)).is_some() || needle.trim().is_empty()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_words_and_whole_numbers_are_held() {
        let page = Haystack::new("Arc lamp — $120.50, Ann’s 東京都, -$7, 2-3");
        for held in ["arc LAMP", "$120.50", "Ann", "東京", "—", "-$7", "3"] {
            assert!(page.holds(held), "{held}");
        }
        for absent in ["120", "50", "lam", "lamp arc", "$7", "-3"] {
            assert!(!page.holds(absent), "{absent}");
        }
    }

    #[test]
    fn a_choosing_word_in_a_name_chooses_nothing() {
        assert!(chooses("open the 2nd result", "Lamp"));
        assert!(chooses("buy the cheapest", "Buy"));
        assert!(!chooses("put Ada as my first name", "First name"));
    }
}
