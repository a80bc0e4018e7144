//! Text that may be a password, on its way from a call to the browser.

use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::Value;

use super::redactor::is_whole_word;
use super::registry::MIN_PASSWORD_LENGTH;
use super::{MASK, SecretRegistry};
use crate::base::text::{map_strings, replace_spans};
use crate::base::{Error, ErrorKind};

/// Text to be typed. It is omitted from its step's record until the page reports that its field is not sensitive, so a
/// new way of typing is safe by default. It implements neither `Display` nor `Serialize`. Clones share that report.
#[derive(Clone)]
pub struct SensitiveText {
    text: Arc<str>,
    /// Whether the text is the name of a key that types no character, such as `Enter`.
    is_named_key: bool,
    /// `None` until the text has reached a field. Afterwards, whether any field that it reached was sensitive.
    has_sensitive_field: Arc<Mutex<Option<bool>>>,
}

impl SensitiveText {
    /// Wraps `text`.
    pub fn new(text: &str) -> Self {
        Self { text: text.into(), is_named_key: false, has_sensitive_field: Arc::default() }
    }

    /// Wraps the name of a key or a chord. Only a key that types a character can be a part of a password.
    pub fn from_key(key: &str) -> Self {
        let text = Self::new(key);
        Self { is_named_key: text.get_typed_character().is_none(), ..text }
    }

    /// Returns the text itself, to be sent to the browser.
    pub fn reveal(&self) -> &str {
        &self.text
    }

    /// For the name of a key: returns the character that it types, as in `a` and `Shift+A`.
    pub(crate) fn get_typed_character(&self) -> Option<&str> {
        Some(self.text.trim_start_matches("Shift+")).filter(|key| key.chars().count() == 1)
    }

    /// Records that the text, or a part of it, is going into a field.
    pub(crate) fn record_field(&self, is_sensitive: bool) {
        *self.has_sensitive_field.lock().get_or_insert_default() |= is_sensitive;
    }

    fn is_public(&self) -> bool {
        *self.has_sensitive_field.lock() == Some(false)
    }
}

impl std::fmt::Debug for SensitiveText {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(MASK)
    }
}

/// The arguments of one step that its record may have to omit.
#[derive(Clone, Default)]
pub(crate) struct SensitiveArguments {
    /// Omitted unless they went into a field that is not sensitive.
    pub inputs: Vec<SensitiveText>,
    /// Omitted while the step runs. Afterwards the registry knows whether they are passwords.
    pub pending: Vec<String>,
    /// Like `pending`, but also omitted if the step fails before it has found the field that they are for.
    pub awaiting_field: Vec<String>,
    /// Always omitted, because their name says that they are secret.
    pub named: Vec<String>,
}

/// How far a step has come.
#[derive(Clone, Copy)]
pub(crate) enum StepState<'a> {
    Running,
    Ended(Option<&'a Error>),
}

impl SensitiveArguments {
    /// Returns the texts to omit from the record of a step, longest first.
    pub fn list_omitted(&self, state: StepState<'_>, has_sensitive_subject: bool) -> Vec<&str> {
        let omits_pending = has_sensitive_subject || matches!(state, StepState::Running);
        let has_no_field = matches!(state, StepState::Ended(Some(error))
            if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::Ambiguous | ErrorKind::Model));
        let inputs = self.inputs.iter().filter(|input| has_sensitive_subject || !input.is_public());
        let inputs = inputs.filter(|input| !input.is_named_key).map(SensitiveText::reveal);
        let pending = self.pending.iter().filter(|_| omits_pending);
        let awaiting_field = self.awaiting_field.iter().filter(|_| omits_pending || has_no_field);
        let others = pending.chain(awaiting_field).chain(&self.named).map(String::as_str);
        let mut texts: Vec<_> = inputs.chain(others).filter(|text| !text.is_empty()).collect();
        texts.sort_by_key(|text| std::cmp::Reverse(text.len()));
        texts
    }

    /// Replaces each of `omitted_texts` that occurs as a whole word in a string of `value`.
    pub fn omit_from_json(value: &mut Value, omitted_texts: &[&str], secrets: &SecretRegistry) {
        if !omitted_texts.is_empty() {
            map_strings(value, &|text| omit_texts(text, omitted_texts, secrets));
        }
    }

    /// Omits the arguments that may be secret from `error`, unless they are too short to tell from its words.
    pub fn omit_from_error(&self, error: Error, secrets: &SecretRegistry) -> Error {
        let mut omitted_texts = self.list_omitted(StepState::Ended(Some(&error)), false);
        omitted_texts.retain(|text| text.chars().count() >= MIN_PASSWORD_LENGTH);
        if omitted_texts.is_empty() { error } else { error.map_text(|text| omit_texts(text, &omitted_texts, secrets)) }
    }
}

/// Masks `secrets` first, because omitting a part of a secret would leave its other part unrecognised.
fn omit_texts(text: &str, omitted_texts: &[&str], secrets: &SecretRegistry) -> String {
    omitted_texts.iter().fold(secrets.mask(text).into_owned(), |text, omitted| {
        let omitted = secrets.mask(omitted);
        let spans = text.match_indices(&*omitted).map(|(start, _)| start..start + omitted.len());
        replace_spans(&text, spans.filter(|span| is_whole_word(&text, span)), |_| MASK).into_owned()
    })
}
