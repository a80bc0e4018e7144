//! `%name%` placeholders: putting values in, and keeping them out of prompts and the cache.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use parking_lot::Mutex;

use super::VerbOptions;
use crate::base::{Error, Result, closest, text};
use crate::secrets::{MASK, SecretRegistry, is_sensitive_name};

/// A shorter value, such as a quantity, tells nothing and turns up everywhere.
pub const SHORTEST_CARRIED: usize = 3;

/// The variables that [`lift_secrets`] creates are named with this prefix and a number.
const LIFTED_NAME_PREFIX: &str = "_secret";

const WORD_PASSWORD_NAME: &str = "_password";

/// The latest value that a verb typed under each variable's name. Clones share them.
#[derive(Clone, Default)]
pub struct TypedVariables(Arc<Mutex<BTreeMap<String, String>>>);

impl TypedVariables {
    pub(super) fn note(&self, name: &str, value: &str) {
        // The registry already masks the value of a lifted variable.
        if !name.starts_with(LIFTED_NAME_PREFIX)
            && (value.chars().count() >= SHORTEST_CARRIED || is_sensitive_name(name))
        {
            self.0.lock().insert(name.to_owned(), value.to_owned());
        }
    }

    /// A call's own variables, and the typed ones that its instruction does not spell out itself.
    pub(super) fn beside(&self, own: &BTreeMap<String, String>, instruction: &str) -> BTreeMap<String, String> {
        let mut all = self.0.lock().clone();
        let said = instruction.to_lowercase();
        all.retain(|_, value| !said.contains(&value.to_lowercase()) && !own.values().any(|it| it == value));
        all.extend(own.clone());
        all
    }
}

pub struct Variables<'a> {
    values: BTreeMap<String, String>,
    secrets: &'a SecretRegistry,
    /// Each way in which a value may show, in lower case and longest first, with its name.
    spellings: Vec<(String, String)>,
}

/// Each `%name%` in a text, with its place.
pub fn placeholders(text: &str) -> impl Iterator<Item = (Range<usize>, &str)> {
    let mut from = 0;
    std::iter::from_fn(move || {
        loop {
            let start = from + text[from..].find('%')?;
            let name = text[start + 1..].split_once('%')?.0;
            from = start + 1;
            if name.starts_with(|c: char| c.is_alphabetic() || c == '_')
                && name.chars().all(|c| c.is_alphanumeric() || c == '_')
            {
                from += name.len() + 1;
                return Some((start..from, name));
            }
        }
    })
}

/// Makes a variable of each secret that was joined into an instruction, so that a model can still place it.
pub fn lift_secrets(instruction: &str, options: &VerbOptions, secrets: &SecretRegistry) -> (String, VerbOptions) {
    let (mut lifted, mut options) = (instruction.to_owned(), options.clone());
    let names: Vec<_> = placeholders(instruction).map(|(place, _)| place).collect();
    let is_in_name = |span: &Range<usize>| names.iter().any(|name| name.start < span.start && span.end < name.end);
    for (index, span) in secrets
        .find_spans(instruction)
        .into_iter()
        .filter(|span| !is_in_name(span))
        .enumerate()
        .collect::<Vec<_>>()
        .into_iter()
        .rev()
    {
        let name = format!("{LIFTED_NAME_PREFIX}{}", index + 1);
        lifted.replace_range(span.clone(), &format!("%{name}%"));
        options.variables.insert(name, instruction[span].to_owned());
    }
    (lifted, options)
}

/// Replaces each placeholder that [`lift_secrets`] created with `***`, for a message to the user.
pub fn mask_lifted_placeholders(text: &str) -> String {
    let lifted = placeholders(text).filter(|(_, name)| name.starts_with(LIFTED_NAME_PREFIX));
    lifted.fold(text.to_owned(), |masked, (span, _)| masked.replace(&text[span], MASK))
}

/// The text in lower case, with every character as long as it was so that places carry over.
fn lower_in_place(text: &str) -> String {
    let lower = |c: char| {
        Some(c.to_lowercase())
            .filter(|it| it.len() == 1)
            .and_then(|mut it| it.next())
            .filter(|it| it.len_utf8() == c.len_utf8())
    };
    text.chars().map(|c| lower(c).unwrap_or(c)).collect()
}

/// Whether two characters run together as one word. Scripts without spaces have no such edges.
fn joins(left: Option<char>, right: Option<char>) -> bool {
    [left, right].iter().all(|c| c.is_some_and(|c| c.is_alphanumeric() && c < '\u{2E80}'))
}

impl<'a> Variables<'a> {
    pub fn new(values: BTreeMap<String, String>, secrets: &'a SecretRegistry) -> Self {
        let mut spellings = Vec::new();
        for (name, value) in values.iter().filter(|(_, value)| !value.trim().is_empty()) {
            let in_form: String = url::form_urlencoded::byte_serialize(value.as_bytes()).collect();
            let shown = text::squeeze(value);
            let all = [value.clone(), shown.replace('|', "\\|"), shown, in_form.replace('+', "%20"), in_form];
            spellings.extend(all.iter().map(|spelling| (lower_in_place(spelling), name.clone())));
        }
        spellings.sort_by(|a, b| b.0.len().cmp(&a.0.len()).then(a.cmp(b)));
        spellings.dedup();
        Self { values, secrets, spellings }
    }

    /// Adds a variable for the latest password that is also an ordinary word, such as `admin`. Unlike `***`, its
    /// placeholder can be filled in again, so that a cached step still finds an element with that name.
    pub fn with_word_password(mut self) -> Self {
        let password = self.secrets.get_latest_word_password();
        if let Some(password) = password.filter(|password| self.values.values().all(|value| value != password)) {
            self.values.entry(WORD_PASSWORD_NAME.to_owned()).or_insert(password);
        }
        self
    }

    /// Fails if `text` has a placeholder that no variable fills.
    pub fn check(&self, text: &str) -> Result<()> {
        // In an address such as caf%C3%A9 these are bytes.
        let is_hex = |text: &str| text.len() >= 2 && text.bytes().take(2).all(|it| it.is_ascii_hexdigit());
        let is_missing = |(place, name): &(Range<usize>, &str)| {
            !(self.values.contains_key(*name) || (is_hex(name) && is_hex(&text[place.end..])))
        };
        let Some((_, name)) = placeholders(text).find(is_missing) else { return Ok(()) };
        let hint = match closest(name, self.values.keys().map(String::as_str)) {
            Some(near) => format!("did you mean %{near}%?"),
            None => format!("pass {{ variables = {{ {name} = ... }} }}"),
        };
        Err(Error::usage(format!("no variable fills %{name}%")).with_hint(hint))
    }

    /// The names of the variables that `text` uses.
    pub fn used_in<'t>(&self, text: &'t str) -> Vec<&'t str> {
        placeholders(text).map(|(_, name)| name).filter(|name| self.values.contains_key(*name)).collect()
    }

    /// Puts the values in, once and literally.
    pub fn fill(&self, text: &str) -> String {
        let (mut filled, mut done) = (String::new(), 0);
        for (place, value) in placeholders(text).filter_map(|(place, name)| Some((place, self.values.get(name)?))) {
            filled.extend([&text[done..place.start], value]);
            done = place.end;
        }
        filled + &text[done..]
    }

    /// As [`Self::fill`], for text that was copied from `page`, which may show a value in another case.
    pub fn restore(&self, text: &str, page: &str) -> String {
        let filled = self.fill(text);
        if filled == text || page.contains(&filled) {
            return filled;
        }
        let found = lower_in_place(page).find(&lower_in_place(&filled));
        found.and_then(|at| page.get(at..at + filled.len())).map_or(filled, str::to_owned)
    }

    /// Replaces each password that is a variable's value with its placeholder, and every other secret with `***`.
    pub fn mask_secrets<'t>(&self, text: &'t str) -> Cow<'t, str> {
        self.secrets.replace_secrets(text, |secret| {
            let variable = self.values.iter().find(|(_, value)| *value == secret && self.secrets.is_password(value));
            variable.map_or(MASK.into(), |(name, _)| format!("%{name}%").into())
        })
    }

    /// Hides secrets, and then each value that stands as whole words.
    pub fn mask(&self, text: &str) -> String {
        let text = self.mask_secrets(text);
        if self.spellings.is_empty() {
            return text.into_owned();
        }
        let lower = lower_in_place(&text);
        let mut found: Vec<(Range<usize>, &str)> = Vec::new();
        for (spelling, name) in &self.spellings {
            let places = lower.match_indices(spelling).map(|(at, _)| at..at + spelling.len());
            let is_whole = |at: &Range<usize>| {
                [at.start, at.end]
                    .iter()
                    .all(|&edge| !joins(lower[..edge].chars().next_back(), lower[edge..].chars().next()))
            };
            found.extend(places.filter(is_whole).map(|place| (place, name.as_str())));
        }
        // The sort is stable, so of two at one place the longer stays first.
        found.sort_by_key(|(place, _)| place.start);
        let (mut masked, mut done) = (String::new(), 0);
        for (place, name) in found {
            if place.start >= done {
                masked.extend([&text[done..place.start], "%", name, "%"]);
                done = place.end;
            }
        }
        masked + &text[done..]
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn with<T>(pairs: &[(&str, &str)], work: impl FnOnce(&Variables) -> T) -> T {
        let values = pairs.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect();
        work(&Variables::new(values, &SecretRegistry::default()))
    }

    #[test]
    fn the_longest_value_is_masked_in_any_case_and_only_as_whole_words() {
        let masked = with(&[("a", "Ann"), ("b", "Ann Lée")], |it| it.mask("ANN LÉE, Annual, Ann's ?q=Ann+L%C3%A9e"));
        assert_eq!(masked, "%b%, Annual, %a%'s ?q=%b%");
    }

    #[test]
    fn percent_signs_that_name_nothing_are_text() {
        assert!(with(&[], |it| it.check("5% now, 10% later, caf%C3%A9 100%")).is_ok());
        assert!(with(&[("user", "x")], |it| it.check("50%%usr%")).is_err());
        assert!(with(&[], |it| it.check("type %ADDRESS% into Name")).is_err());
    }

    proptest! {
        #![proptest_config(crate::base::seeded())]
        #[test]
        fn masking_is_undone_by_filling(before in "[xyİ ]{0,6}", value in "[a-c$é\\\\]{1,4}( [a-c]{1,3})?", after in "[xyß ]{0,6}") {
            let text = format!("{before} {value} {after}");
            let masked = with(&[("v", &value)], |it| it.mask(&text));
            prop_assert_eq!(&masked, &format!("{before} %v% {after}"));
            prop_assert_eq!(with(&[("v", &value)], |it| it.fill(&masked)), text);
        }
    }
}
