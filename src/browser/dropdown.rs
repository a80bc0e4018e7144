//! Choosing in a custom dropdown, as one verified step.

use std::time::Duration;

use serde::Deserialize;
use serde_json::Value;

use super::query::Step;
use super::{ActionOptions, Locator};
use crate::base::{Deadline, ErrorKind, Millis, Result};

/// How long a searchable dropdown gets to offer the option before its label is typed in.
const BEFORE_SEARCHING: Duration = Duration::from_millis(500);

/// How long a dropdown gets to show the choice.
const TO_COMMIT: Duration = Duration::from_secs(2);

impl Locator {
    /// Opens the dropdown, clicks the option with this label, and checks that the dropdown then shows it.
    pub(crate) async fn choose(&self, label: &str, options: ActionOptions) -> Result<()> {
        #[derive(Deserialize)]
        struct Dropdown {
            open: bool,
            editable: bool,
            /// It only suggests, as an input with a `<datalist>` does.
            is_free_text: bool,
            shows_label: bool,
        }
        #[derive(Deserialize)]
        struct Offered {
            selected: bool,
            one_of_several: bool,
        }
        let deadline = Deadline::of(options.timeout, super::ACTION_TIMEOUT);
        let within = || ActionOptions { timeout: Some(Millis(deadline.remaining())), ..options };
        let dropdown = self.page.ask::<Dropdown>(&self.query, "begin_choice", label.into(), deadline).await?;
        if dropdown.value.is_free_text {
            return self.fill(label, within()).await.map(drop);
        }
        // An open dropdown often hides or renames its own box, so the option is not looked for through that.
        let frame = self.query.first_steps(dropdown.depth);
        let option = self.page.find(frame.then([Step::Choice], format_args!("the option {label:?} of {}", self.query)));
        if !dropdown.value.open {
            self.click(within().into()).await?;
        }
        let Dropdown { open, editable, shows_label, .. } = dropdown.value;
        let may_be_absent = editable || shows_label;
        let soon = if may_be_absent { deadline.at_most(BEFORE_SEARCHING) } else { deadline };
        let offered = match self.page.ask::<Offered>(&option.query, "option_state", Value::Null, soon).await {
            Err(error) if may_be_absent && error.kind() == ErrorKind::NotFound => None,
            other => Some(other?.value),
        };
        // A dropdown that takes several marks what is chosen or stops offering it, and a click would undo it.
        if offered.as_ref().map_or(shows_label, |it| it.selected && (shows_label || it.one_of_several)) {
            return if open { Ok(()) } else { option.close_list(true, within()).await };
        }
        if offered.is_none() {
            self.fill(label, within()).await?;
        }
        let document = self.page.tab.state.borrow().loader.clone();
        option.click(within().into()).await?;
        // A choice that leads to another page has been taken.
        if self.page.is_closed() || self.page.tab.state.borrow().loader != document {
            return Ok(());
        }
        let stays_open =
            self.page.ask::<bool>(&option.query, "require_chosen", Value::Null, deadline.at_most(TO_COMMIT)).await?;
        option.close_list(stays_open.value, within()).await
    }

    /// Returns once the list that this option is in has gone.
    async fn close_list(&self, by_key: bool, options: ActionOptions) -> Result<()> {
        if by_key {
            self.page.keyboard().press("Escape", options.into()).await?;
        }
        // The choice stands, even if it has taken the dropdown's frame or tab away.
        drop(self.page.ask::<Value>(&self.query, "list_at_rest", Value::Null, Deadline::after(Duration::ZERO)).await);
        Ok(())
    }
}
