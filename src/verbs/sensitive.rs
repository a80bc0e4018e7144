//! Finds the passwords in a verb's instruction and variables before a model, the cache or an event sees them.

use std::collections::BTreeMap;
use std::pin::Pin;

use serde_json::Value;

use super::local::{self, Reading};
use super::variables::{Variables, mask_lifted_placeholders, placeholders};
use super::{VerbOptions, Verbs};
use crate::base::Result;
use crate::browser::Page;
use crate::journal::{ApiCall, Meta};
use crate::secrets::{SecretRegistry, SensitiveArguments, is_password_name, is_sensitive_name};

const TYPING_WORDS: [&str; 7] = ["type", "fill", "enter", "set", "put", "input", "write"];

/// A field with one of these in its name, as in "Password hint", is about a password but does not take one.
const NON_PASSWORD_WORDS: [&str; 5] = ["hint", "mail", "user", "question", "length"];

/// Adds the evident passwords to `secrets`, and returns the arguments that the step's record may have to omit.
pub(crate) fn classify_arguments(
    instruction: &str,
    variables: &BTreeMap<String, String>,
    secrets: &SecretRegistry,
) -> Result<SensitiveArguments> {
    secrets.add_passwords_from_instruction(instruction)?;
    let mut arguments = SensitiveArguments::default();
    for (name, value) in variables {
        if is_password_field_name(name) {
            secrets.add_password(value)?;
        }
        let texts = if is_sensitive_name(name) { &mut arguments.named } else { &mut arguments.pending };
        texts.push(value.clone());
    }
    let mut words = instruction.split_whitespace();
    if words.any(|word| TYPING_WORDS.iter().any(|typing_word| word.eq_ignore_ascii_case(typing_word))) {
        let readings = local::read(instruction);
        for (reading, value) in readings.iter().filter_map(|reading| Some((reading, reading.value.as_ref()?))) {
            if has_password_target(reading) {
                let variables = Variables::new(variables.clone(), secrets);
                if variables.check(value).is_ok() {
                    secrets.add_password(&variables.fill(value))?;
                }
            }
            if placeholders(value).next().is_none() {
                // "Set" may also choose an option, and its errors must name that.
                let may_be_option = reading.verb == local::Verb::Set;
                let texts = if may_be_option { &mut arguments.pending } else { &mut arguments.awaiting_field };
                texts.push(value.clone());
            }
        }
        // Any word of an instruction that mentions a secret and cannot be parsed may be that secret.
        let is_unparsed = readings.is_empty() && placeholders(instruction).next().is_none();
        if is_unparsed && is_sensitive_name(instruction) && !secrets.contains_secret(instruction) {
            arguments.named.push(instruction.to_owned());
        }
    }
    if is_sensitive_name(instruction) {
        arguments.named.append(&mut arguments.pending);
        arguments.named.append(&mut arguments.awaiting_field);
    }
    Ok(arguments)
}

fn is_password_field_name(name: &str) -> bool {
    is_password_name(name) && !NON_PASSWORD_WORDS.iter().any(|word| name.to_lowercase().contains(word))
}

fn has_password_target(reading: &Reading) -> bool {
    reading.element.as_ref().is_some_and(|phrase| {
        phrase.kind == Some(local::Kind::PasswordField) || phrase.name.as_deref().is_some_and(is_password_field_name)
    })
}

impl Verbs {
    /// Returns these verbs with the secrets of `page` masked too. The page may belong to a plugin or another runtime.
    pub(super) fn with_secrets_of(&self, page: &Page) -> Self {
        Self { journal: self.journal.also_masking(page.secrets()), ..self.clone() }
    }

    /// Classifies the arguments of a verb and runs `work`, which becomes a step if a Rust program called it directly.
    pub(super) async fn run_step<T>(
        &self,
        method: &'static str,
        instruction: Option<&str>,
        options: &VerbOptions,
        work: Pin<Box<impl Future<Output = Result<(T, Meta)>>>>,
    ) -> Result<(T, Meta)> {
        let arguments =
            classify_arguments(instruction.unwrap_or_default(), &options.variables, self.journal.secrets())?;
        let describe_call = || ApiCall {
            method,
            parameters: Vec::from_iter(instruction.map(Value::from)),
            sensitive_arguments: arguments.clone(),
            ..ApiCall::default()
        };
        // Errors quote the instruction.
        let mask_error =
            |error| arguments.omit_from_error(error, self.journal.secrets()).map_text(mask_lifted_placeholders);
        let work = Box::pin(async { work.await.map_err(mask_error) });
        self.journal.run_api_step(describe_call, |(_, meta)| Some(meta.clone()), work).await
    }
}
