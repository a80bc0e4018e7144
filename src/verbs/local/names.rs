//! Whether what an instruction calls something is its whole name.

use unicode_normalization::UnicodeNormalization;

use crate::base::text::squeeze;
use crate::browser::Control;

/// How well a name fits. The better is the greater.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    InAnotherCase,
    Exact,
}

/// Text less the marks round it that nobody says: a label's colon and star, arrows, icons, dots.
pub fn bare(text: &str) -> String {
    let plain = |c: char| match c {
        '’' | '‘' => '\'',
        '“' | '”' => '"',
        '‐' | '‑' | '–' | '−' => '-',
        '♯' => '#',
        other => other,
    };
    let text = squeeze(&text.nfkc().map(plain).collect::<String>());
    let is_mark =
        |c: char| !c.is_alphanumeric() && !unicode_normalization::char::is_combining_mark(c) || c == '\u{FE0F}';
    // A sign that touches its word belongs to it: C++, A-, -5, $20. So does one that compares a number: < 5.
    let compares = |rest: &str| {
        let after = rest.strip_prefix(['<', '>', '≤', '≥']);
        after.is_some_and(|it| it.trim_start_matches([' ', '=', '$', '€', '£', '¥']).starts_with(char::is_numeric))
    };
    let starts = |&(at, c): &(usize, char)| !is_mark(c) || "+-$€£¥(%.".contains(c) || compares(&text[at..]);
    let start = text.char_indices().find(starts).map_or("", |(at, _)| &text[at..]);
    let start = ["+ ", "- "].iter().find_map(|bullet| start.strip_prefix(bullet)).unwrap_or(start);
    let word = start.trim_end_matches(|c| is_mark(c) && !"+#%)♭".contains(c));
    let has_minus = word.ends_with(char::is_alphanumeric) && &start[word.len()..] == "-";
    let trimmed = if has_minus { start } else { word };
    if trimmed.is_empty() { text } else { trimmed.to_owned() }
}

/// A label, and the label less a note in brackets that is not a part of its name.
fn spellings(label: &str) -> impl Iterator<Item = String> {
    let whole = bare(label);
    let short = whole.strip_suffix(')').and_then(|it| it.rsplit_once('(')).filter(|(_, note)| {
        note.bytes().all(|byte| byte.is_ascii_digit()) || ["required", "optional"].contains(&&*note.to_lowercase())
    });
    short.map(|(name, _)| bare(name)).into_iter().chain([whole.clone()])
}

fn fold(text: &str) -> String {
    text.to_lowercase().replace(" & ", " and ").replace("e-mail", "email")
}

/// `wanted` has been through [`bare`].
pub fn fit(wanted: &str, label: &str) -> Option<Fit> {
    let compare = |name: String| {
        if name == wanted { Some(Fit::Exact) } else { (fold(&name) == fold(wanted)).then_some(Fit::InAnotherCase) }
    };
    spellings(label).filter_map(compare).max()
}

pub fn labels_of(control: &Control) -> impl Iterator<Item = &String> {
    std::iter::once(&control.name).chain(&control.labels).filter(|label| !label.is_empty())
}

/// Whether `wanted` is a piece of a row's text, or one of the parts that dashes and dots divide it into.
pub fn names_piece(wanted: &str, piece: &str) -> bool {
    let parts = [" — ", " – ", " - ", " · ", " • ", " | ", ": "].iter().flat_map(|divider| piece.split(divider));
    parts.into_iter().any(|part| fit(&without_number_signs(wanted), &without_number_signs(part)).is_some())
}

/// Order #12 is order 12, but C# is not C.
fn without_number_signs(text: &str) -> String {
    let ends_word =
        |at: usize| text[..at].ends_with(char::is_alphanumeric) && !text[at + 1..].starts_with(char::is_alphanumeric);
    text.char_indices().filter(|&(at, c)| c != '#' || ends_word(at)).map(|(_, c)| c).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn marks_round_a_name_do_not_count() {
        for label in [
            "Email:",
            "Email *",
            "* Email",
            "✉ Email",
            "Email (required)",
            "Email (3)",
            "Email…",
            "+ Email",
            "Email →",
            "< Email",
            "Email -",
            "Email->",
        ] {
            assert_eq!(fit("Email", label), Some(Fit::Exact), "{label}");
        }
    }

    #[test]
    fn signs_and_other_words_do() {
        for (wanted, label) in [
            ("C", "C++"),
            ("5", "-5"),
            ("5", "−5"),
            ("C", "C#"),
            ("F#", "F"),
            ("F", "F♯"),
            ("B", "B♭"),
            ("A", "A-"),
            ("> 5", "< 5"),
            ("$20", "≥ $20"),
            ("+", "-"),
            ("Save", "Save (as draft)"),
            ("Save", "Save all"),
            ("Page (2)", "Page (3)"),
        ] {
            assert_eq!(fit(&bare(wanted), label), None, "{label}");
            assert!(!names_piece(&bare(wanted), label), "{label}");
        }
    }

    #[test]
    fn a_number_sign_need_not_be_said() {
        for (wanted, piece) in [("12", "#12"), ("order 12", "Order #12"), ("order #12", "Order 12"), ("C#", "C#")] {
            assert!(names_piece(&bare(wanted), piece), "{piece}");
        }
    }
}
