//! Recognises secrets that a script has not declared, by their name or their position.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

/// A user name of at least this length in a URL without a password is an access token.
const MIN_URL_TOKEN_LENGTH: usize = 16;

/// Returns true if a field name, a locator or an instruction mentions a password.
pub(crate) fn is_password_name(text: &str) -> bool {
    contains_term(text, &["passw", "password", "passcode", "passphrase"], &["pwd"])
}

/// Returns true if a field name, a locator or an instruction mentions a password or another kind of secret.
pub fn is_sensitive_name(text: &str) -> bool {
    is_password_name(text)
        || contains_term(text, &["secret", "apikey", "token", "authorization"], &["cvv", "cvc", "otp"])
        || ["pass", "pin", "pw"].iter().any(|name| text.trim().eq_ignore_ascii_case(name))
}

/// `substrings` match inside a word, or as two adjacent words such as `api_key`. `words` match only as whole words.
fn contains_term(text: &str, substrings: &[&str], words: &[&str]) -> bool {
    let lowercase = text.to_lowercase();
    let text_words: Vec<_> = lowercase.split(|character: char| !character.is_alphabetic()).collect();
    substrings.iter().any(|substring| lowercase.contains(substring))
        || text_words.iter().any(|word| words.contains(word))
        || text_words
            .array_windows()
            .any(|[first, second]| substrings.iter().any(|substring| substring.strip_prefix(first) == Some(second)))
}

/// Finds the values in "password VALUE" and "change the password from VALUE to VALUE" that are quoted or contain a digit
/// or a symbol.
pub(super) fn find_passwords_in_instruction(instruction: &str) -> impl Iterator<Item = &str> {
    static PASSWORD_PHRASE: LazyLock<Regex> = LazyLock::new(|| {
        let name = r"\bpass(?:word|code|phrase)";
        let value = r#"(?:"([^"]+)"|'([^']+)'|([^\s%]*[\d!@#$^&*+_][^\s,]*))"#;
        let change = format!(r"\b(?:change|set|update|reset)\s+(?:\S+\s+){{0,3}}?{name}(?:\s+(?:of|for)\s+\S+)?");
        let pattern = format!(
            r"(?i){change}(?:\s+from\s+(?:{value}|\S+))?\s+to\s+{value}|{name}(?:\s+is\s+|\s*[:=]\s*|\s+){value}"
        );
        Regex::new(&pattern).expect("the pattern is valid")
    });
    // Compiling the pattern takes longer than a whole step.
    let matches = is_password_name(instruction).then(|| PASSWORD_PHRASE.captures_iter(instruction));
    let list_values = |captures: regex::Captures<'_>| -> Vec<_> {
        captures.iter().skip(1).flatten().map(|value| value.range()).collect()
    };
    matches.into_iter().flatten().flat_map(list_values).map(|span| &instruction[span])
}

/// Finds the password or the access token of each URL in `text`.
pub(super) fn find_url_credentials(text: &str) -> impl Iterator<Item = Range<usize>> {
    let ends_authority = |character: char| character.is_whitespace() || "/\\?#\"<>".contains(character);
    let has_at_sign = text.contains('@');
    let separators = has_at_sign.then(|| text.match_indices("://")).into_iter().flatten();
    separators.filter_map(move |(index, separator)| {
        let start = index + separator.len();
        let (user_info, _) = text[start..].split(ends_authority).next()?.rsplit_once('@')?;
        match user_info.split_once(':').unwrap_or((user_info, "")) {
            (user, "") => (user.len() >= MIN_URL_TOKEN_LENGTH).then_some(start..start + user.len()),
            (user, _) => Some(start + user.len() + 1..start + user_info.len()),
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sensitive_name_does_not_span_unrelated_words() {
        for name in ["X-Api-Key", "apiKey", "user_pass_word", "csrftoken", "PIN"] {
            assert!(is_sensitive_name(name), "{name}");
        }
        for name in ["ship to Kenya", "bypass warning", "shipping"] {
            assert!(!is_sensitive_name(name), "{name}");
        }
    }

    #[test]
    fn a_password_is_distinguished_from_other_words_after_its_name() {
        for (instruction, expected) in [
            ("log in as ada with password hunter2, then wait", &["hunter2"][..]),
            ("the Password is \"open sesame\" and the passcode: 8841", &["open sesame", "8841"]),
            ("change my password from old-pw1 to 'open sesame'", &["old-pw1", "open sesame"]),
            ("reset the password of ada to hunter2", &["hunter2"]),
            ("send the password to ada@a.example", &[]),
            ("set the password length to 12", &[]),
            ("click the password field", &[]),
            ("log in with password %SHOP_PASSWORD%", &[]),
        ] {
            assert_eq!(find_passwords_in_instruction(instruction).collect::<Vec<_>>(), expected, "{instruction}");
        }
    }

    #[test]
    fn only_the_credentials_of_a_url_are_found() {
        for (text, expected) in [
            ("at http://ada:p@ss:1@a.example/ and ws://:x@[::1]:80", &["p@ss:1", "x"][..]),
            ("https://0123456789abcdef@a.example/", &["0123456789abcdef"]),
            ("ssh://git@a.example:22/ http://a.example:80?to=b@c.example", &[]),
            (r#"["http://a.example:80","b@c.example"] https://a.example/@ada"#, &[]),
        ] {
            assert_eq!(find_url_credentials(text).map(|span| &text[span]).collect::<Vec<_>>(), expected, "{text}");
        }
    }
}
