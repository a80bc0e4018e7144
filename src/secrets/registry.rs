//! The one store of a run's secrets.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use parking_lot::RwLock;
use serde_json::Value;

use super::MASK;
use super::detection::{find_passwords_in_instruction, find_url_credentials};
use super::redactor::{MatchRule, Redactor, is_word_or_number};
use crate::base::text::replace_spans;
use crate::base::{DomainRule, Error, Result};

/// Masking a shorter password everywhere would corrupt ordinary text. It is omitted only from the step that types it.
pub(super) const MIN_PASSWORD_LENGTH: usize = 4;

/// Every secret of a run. Clones share one set, and nothing is ever removed from it.
#[derive(Clone, Default)]
pub struct SecretRegistry {
    pub(super) state: Arc<RwLock<State>>,
    /// Its domain restrictions also apply here, but its secrets are not masked: a sandboxed script could test guesses
    /// against the masking of its own errors.
    pub(super) parent: Option<Arc<Self>>,
    /// Whether `parent` also receives each password.
    shares_passwords: bool,
    /// Another registry whose secrets are masked too.
    also_masked: Option<Arc<Self>>,
}

#[derive(Default)]
pub(super) struct State {
    pub declared: Vec<DeclaredSecret>,
    /// Each password, and the order in which it was added.
    passwords: HashMap<String, usize>,
    latest_word_password: Option<String>,
    redactor: Redactor,
}

pub(super) struct DeclaredSecret {
    pub name: String,
    pub value: String,
    pub domains: Vec<DomainRule>,
    /// The host of the page on which a verb first typed it.
    pub pinned_host: Option<String>,
}

impl SecretRegistry {
    /// Creates the empty registry of a sandbox. With `shares_passwords`, this registry also masks the child's passwords.
    pub(crate) fn create_child(&self, shares_passwords: bool) -> Self {
        Self { parent: Some(Arc::new(self.clone())), shares_passwords, ..Self::default() }
    }

    /// Returns a handle to this registry that also masks the secrets of `other`.
    pub(crate) fn also_masking(&self, other: &Self) -> Self {
        let also_masked = (!Arc::ptr_eq(&self.state, &other.state)).then(|| Arc::new(other.clone()));
        Self { also_masked, ..self.clone() }
    }

    /// Declares a secret. With `domains`, it may be sent only to those.
    pub fn add(&self, name: &str, value: &str, domains: Vec<DomainRule>) -> Result<()> {
        let mut state = self.state.write();
        if let Some(known) = state.declared.iter_mut().find(|secret| secret.name == name && secret.value == value) {
            let new_domains: Vec<_> = domains.into_iter().filter(|rule| !known.domains.contains(rule)).collect();
            known.domains.extend(new_domains);
        } else if !value.trim().is_empty() {
            state.redactor.insert(value, MatchRule::IgnoreCase)?;
            state.declared.push(DeclaredSecret { name: name.into(), value: value.into(), domains, pinned_host: None });
        }
        Ok(())
    }

    /// Declares the secret in the environment variable `name`.
    pub fn add_from_environment(&self, name: &str) -> Result<()> {
        self.add(name, &Self::read_from_environment(name)?, Vec::new())
    }

    /// Returns the value of the environment variable `name`, which must not be empty.
    pub fn read_from_environment(name: &str) -> Result<String> {
        std::env::var(name).ok().filter(|value| !value.trim().is_empty()).ok_or_else(|| {
            Error::usage(format!("the secret {name} is not set"))
                .with_hint(format!("set the environment variable {name}, or put it in a file and pass --env-file"))
        })
    }

    /// Masks `password` for the rest of the run, unless it has fewer than four characters.
    pub fn add_password(&self, password: &str) -> Result<()> {
        if password.trim().chars().count() < MIN_PASSWORD_LENGTH || password == MASK {
            return Ok(());
        }
        if let Some(parent) = self.parent.as_ref().filter(|_| self.shares_passwords) {
            parent.add_password(password)?;
        }
        let mut state = self.state.write();
        if state.declared.iter().any(|secret| secret.value == password) {
            return Ok(());
        }
        if is_word_or_number(password) {
            state.latest_word_password = Some(password.to_owned());
        }
        if !state.passwords.contains_key(password) {
            state.redactor.insert(password, MatchRule::for_password(password))?;
            let index = state.passwords.len();
            state.passwords.insert(password.to_owned(), index);
        }
        Ok(())
    }

    /// Adds the credentials of each URL in `text` as passwords, so that they are also masked outside a URL.
    pub fn add_url_credentials(&self, text: &str) -> Result<()> {
        let decode = |span: Range<usize>| percent_encoding::percent_decode_str(&text[span]).decode_utf8_lossy();
        find_url_credentials(text).try_for_each(|span| self.add_password(&decode(span)))
    }

    /// Adds each password that `instruction` introduces with the word "password" or has in a URL.
    pub fn add_passwords_from_instruction(&self, instruction: &str) -> Result<()> {
        find_passwords_in_instruction(instruction).try_for_each(|password| self.add_password(password))?;
        self.add_url_credentials(instruction)
    }

    /// Declares `value`, which was computed from the secret in `source`, with that secret's name and domains.
    pub(super) fn add_derived(&self, source: &str, value: &str) -> Result<()> {
        let state = self.state.read();
        let origin = state.declared.iter().find(|secret| source.contains(&secret.value));
        let (name, source_value) = origin.map(|secret| (secret.name.clone(), secret.value.clone())).unwrap_or_default();
        drop(state);
        // The outermost restriction is the host program's.
        self.add(&name, value, self.list_restrictions(&source_value).pop().unwrap_or_default())
    }

    /// If `typed_text` has a declared secret, also declares `field_value`, which a field made of it by reformatting.
    pub(crate) fn add_reformatted(&self, typed_text: &str, field_value: &str) -> Result<()> {
        if self.contains_declared_secret(typed_text) && !self.contains_declared_secret(field_value) {
            self.add_derived(typed_text, field_value)?;
        }
        Ok(())
    }

    /// Returns the span and the name of the first secret that occurs literally in `text`. Passwords are named
    /// `PASSWORD`, `PASSWORD_2` and so on.
    pub fn find_first_secret(&self, text: &str) -> Option<(Range<usize>, String)> {
        let state = self.state.read();
        let spans = state.redactor.find_spans(text).into_iter();
        let literal_spans = spans.filter(|span| state.get_name(&text[span.clone()]).is_some());
        let span = literal_spans.min_by_key(|span| (span.start, std::cmp::Reverse(span.end)))?;
        Some((span.clone(), state.get_name(&text[span])?))
    }

    /// Returns the name of the first declared secret in `text`.
    pub(crate) fn find_declared_name(&self, text: &str) -> Option<String> {
        let state = self.state.read();
        let found = state.declared.iter().filter_map(|secret| Some((text.find(&secret.value)?, secret)));
        found
            .min_by_key(|(start, secret)| (*start, std::cmp::Reverse(secret.value.len())))
            .map(|(_, secret)| secret.name.clone())
    }

    /// Returns true if `text` is exactly a password that is not also a declared secret.
    pub(crate) fn is_password(&self, text: &str) -> bool {
        let is_known = self.state.read().passwords.contains_key(text);
        is_known && !self.contains_declared_secret(text)
    }

    /// Returns the latest password that could be an ordinary word or number, such as `admin`.
    pub(crate) fn get_latest_word_password(&self) -> Option<String> {
        self.state.read().latest_word_password.clone()
    }

    /// Returns the number of masked values, which grows whenever masking changes.
    pub fn count_values(&self) -> usize {
        self.state.read().redactor.get_value_count() + self.also_masked.as_ref().map_or(0, |other| other.count_values())
    }

    /// Returns true if no secret has been added. Credentials in a URL are masked even then.
    pub fn is_empty(&self) -> bool {
        self.count_values() == 0
    }

    /// Returns true if [`Self::mask`] would change `text`.
    pub fn contains_secret(&self, text: &str) -> bool {
        !self.find_spans(text).is_empty()
    }

    /// Returns the span of each `***` that [`Self::mask`] would insert, in order.
    pub(crate) fn find_spans(&self, text: &str) -> Vec<Range<usize>> {
        let mut spans = self.state.read().redactor.find_spans(text);
        spans.extend(find_url_credentials(text));
        spans.extend(self.also_masked.iter().flat_map(|other| other.find_spans(text)));
        spans.sort_by_key(|span| span.start);
        spans.dedup_by(|next, previous| {
            let overlaps = next.start < previous.end;
            if overlaps {
                previous.end = previous.end.max(next.end);
            }
            overlaps
        });
        spans
    }

    /// Replaces every secret in `text`, plain or encoded, with `***`.
    pub fn mask<'a>(&self, text: &'a str) -> Cow<'a, str> {
        self.replace_secrets(text, |_| MASK.into())
    }

    /// Replaces every secret in `text` with what `get_replacement` returns for the matched text.
    pub(crate) fn replace_secrets<'a>(
        &self,
        text: &'a str,
        get_replacement: impl Fn(&str) -> Cow<'static, str>,
    ) -> Cow<'a, str> {
        replace_spans(text, self.find_spans(text), get_replacement)
    }

    /// Masks `text` in place.
    pub fn mask_in_place(&self, text: &mut String) {
        if let Cow::Owned(masked) = self.mask(text) {
            *text = masked;
        }
    }

    /// Masks every string in `value`, but not its keys.
    pub fn mask_json(&self, value: &mut Value) {
        match value {
            Value::String(text) => self.mask_in_place(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.mask_json(item)),
            Value::Object(fields) => fields.values_mut().for_each(|field| self.mask_json(field)),
            _ => {}
        }
    }

    /// Masks the summary, the notes and the hint of `error`.
    pub fn mask_error(&self, error: Error) -> Error {
        error.map_text(|text| self.mask(text).into_owned())
    }
}

impl State {
    fn get_name(&self, value: &str) -> Option<String> {
        if let Some(secret) = self.declared.iter().find(|secret| secret.value == value) {
            return Some(secret.name.clone());
        }
        let names = (1..).map(|number| if number == 1 { "PASSWORD".to_owned() } else { format!("PASSWORD_{number}") });
        let is_free = |name: &String| self.declared.iter().all(|secret| secret.name != *name);
        names.filter(is_free).nth(*self.passwords.get(value)?)
    }
}

impl std::fmt::Debug for SecretRegistry {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("SecretRegistry").finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use base64::Engine;
    use base64::engine::general_purpose::STANDARD;
    use proptest::prelude::*;

    use super::*;

    fn create_registry(values: &[&str]) -> SecretRegistry {
        let secrets = SecretRegistry::default();
        for value in values {
            secrets.add("KEY", value, Vec::new()).unwrap();
        }
        secrets
    }

    #[test]
    fn nested_and_overlapping_secrets_are_masked_as_one() {
        let secrets = create_registry(&["hunter", "hunter2-long", "long-tail"]);
        assert_eq!(secrets.mask("a hunter2-long-tail b HUNTER c"), "a *** b *** c");
    }

    #[test]
    fn encoded_copies_are_masked() {
        let value = "p@ss \"wörd\"/1";
        let passwords = SecretRegistry::default();
        passwords.add_password(value).unwrap();
        for copy in [
            "p%40ss+%22w%C3%B6rd%22%2F1",
            "p%40ss%20%22w%c3%b6rd%22%2f1",
            "p@ss%20%22w%C3%B6rd%22/1",
            "p%2540ss%2B%2522w%25C3%25B6rd%2522%252F1",
            r#"p@ss \"wörd\"/1"#,
            r#"p@ss \"w\u00f6rd\"\/1"#,
            "p@ss &quot;wörd&quot;/1",
            "cEBzcyAid8O2cmQiLzE=",
        ] {
            for secrets in [&create_registry(&[value]), &passwords] {
                assert_eq!(secrets.mask(&format!("%C3%A9 {copy} 5%")), "%C3%A9 *** 5%");
            }
        }
    }

    #[test]
    fn a_password_that_is_a_short_word_is_masked_only_as_that_word() {
        let secrets = SecretRegistry::default();
        for password in ["admin", "2024", "abc"] {
            secrets.add_password(password).unwrap();
        }
        let masked = secrets.mask(r#"Admin administrator ?pw=admin&a=%22admin%22 "a\nadmin" 120245 2024.50 2024. abc"#);
        assert_eq!(masked, r#"Admin administrator ?pw=***&a=%22***%22 "a\n***" 120245 2024.50 ***. abc"#);
    }

    #[test]
    fn url_credentials_are_masked_in_the_url_and_once_added_everywhere() {
        let (secrets, url) = (SecretRegistry::default(), "https://ada:hunter%402@a.example/");
        assert_eq!(secrets.mask(&format!("{url} hunter@2")), "https://ada:***@a.example/ hunter@2");
        secrets.add_url_credentials(url).unwrap();
        assert_eq!(secrets.mask("hunter@2"), "***");
    }

    #[test]
    fn a_child_does_not_mask_the_secrets_of_its_parent_and_shares_passwords_only_on_request() {
        let parent = create_registry(&["parent-key"]);
        parent.create_child(false).add_password("private-1").unwrap();
        let child = parent.create_child(true);
        child.add_password("shared-1").unwrap();
        assert_eq!(child.mask("parent-key shared-1"), "parent-key ***");
        assert_eq!(parent.mask("private-1 shared-1"), "private-1 ***");
    }

    proptest! {
        #![proptest_config(crate::base::seeded())]
        #[test]
        fn a_secret_is_masked_anywhere_inside_base64(before in "[a-z:]{0,9}", value in "[!-~]{8,20}", after in "[a-z]{0,5}") {
            let encoded = STANDARD.encode(format!("{before}{value}{after}"));
            let masked = create_registry(&[&value]).mask(&encoded).into_owned();
            prop_assert!(masked.len() + value.len() <= encoded.len() + MASK.len(), "{}", masked);
        }

        #[test]
        fn every_password_stays_masked_as_more_are_added(passwords in prop::collection::vec("[a-c%+é]{3,5}[0-9]", 1..12)) {
            let secrets = SecretRegistry::default();
            for (index, password) in passwords.iter().enumerate() {
                secrets.add_password(password).unwrap();
                for earlier in &passwords[..=index] {
                    prop_assert_eq!(secrets.mask(earlier), MASK);
                }
            }
        }
    }
}
