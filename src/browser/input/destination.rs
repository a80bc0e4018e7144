//! The checks between typed text and the field that receives it. Every way of typing goes through them.

use std::time::Duration;

use serde::Deserialize;
use serde_json::Value;

use crate::base::{Deadline, ErrorKind, Result};
use crate::browser::{Locator, Page};
use crate::secrets::SensitiveText;

/// A page that has stopped responding must not delay the error for longer.
const PROBE_TIMEOUT: Duration = Duration::from_millis(500);

/// What the page reports about the field that is about to receive input.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(in crate::browser) struct InputDestination {
    pub origin: String,
    pub is_sensitive: bool,
    /// For a sensitive field: the text that the input will be added to.
    pub existing_text: String,
    /// Whether the field takes one character and then moves the focus.
    pub one_by_one: bool,
}

impl Page {
    /// Records that `typed_part` of `text` is about to go into `destination`. If that field is sensitive, its content
    /// is masked from now on, which is before the page can react to the input.
    pub(in crate::browser) fn record_destination(
        &self,
        text: &SensitiveText,
        typed_part: &str,
        destination: &InputDestination,
    ) -> Result<()> {
        if typed_part.is_empty() {
            return Ok(());
        }
        text.record_field(destination.is_sensitive);
        if destination.is_sensitive {
            self.secrets().add_password(typed_part)?;
            self.secrets().add_password(&format!("{}{typed_part}", destination.existing_text))?;
        }
        Ok(())
    }
}

impl Locator {
    /// Describes the element, or with an empty query the focused one.
    pub(in crate::browser) async fn describe_destination(&self, deadline: Deadline) -> Result<InputDestination> {
        Ok(self.page.ask(&self.query, "describe_destination", Value::Null, deadline).await?.value)
    }

    /// If `text` contains a declared secret, checks that it may go to the element and returns the element's origin.
    pub(in crate::browser) async fn authorize_input(
        &self,
        text: &SensitiveText,
        deadline: Deadline,
    ) -> Result<Option<String>> {
        let secrets = self.page.secrets();
        if !secrets.contains_declared_secret(text.reveal()) {
            return Ok(None);
        }
        let origin = self.describe_destination(deadline).await?.origin;
        if self.chosen_by_verb {
            secrets.authorize_verb_destination(text.reveal(), &origin, &self.page.url()?)?;
        } else {
            secrets.authorize_destination(text.reveal(), &origin)?;
        }
        Ok(Some(origin))
    }

    /// Returns `outcome`. If the element rejected `text` and is a sensitive field, masks `text` all the same.
    pub(in crate::browser) async fn check_rejected_input<T>(
        &self,
        text: &SensitiveText,
        outcome: Result<T>,
    ) -> Result<T> {
        if outcome.as_ref().is_err_and(|error| matches!(error.kind(), ErrorKind::Rejected | ErrorKind::Timeout))
            && let Some(Ok(destination)) =
                Deadline::after(PROBE_TIMEOUT).bound(self.describe_destination(Deadline::after(Duration::ZERO))).await
            && destination.is_sensitive
        {
            self.page.secrets().add_password(text.reveal())?;
        }
        outcome
    }
}

/// Returns true for a character that can move the focus to another field.
pub(in crate::browser) fn is_field_separator(character: char) -> bool {
    matches!(character, '\t' | '\n' | '\r')
}
