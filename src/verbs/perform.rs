//! Taking a step, through the same locator actions that scripts use.

use std::path::PathBuf;

use super::action::{Method, Picked};
use super::verb_call::VerbCall;
use crate::base::text::squeeze;
use crate::base::{Error, ErrorKind, Millis, Result};
use crate::browser::{ACTION_TIMEOUT, ActionOptions, Choice, ClickOptions, Locator, MouseButton, WaitOptions};

impl VerbCall<'_> {
    pub fn locator_of(&self, picked: &Picked) -> Locator {
        self.view.locate(&picked.target, Some(&picked.sighting.control.r#ref))
    }

    /// With no `element`, the step is on the page itself.
    pub async fn perform(
        &self,
        method: Method,
        element: Option<Locator>,
        arguments: &[String],
        destination: Option<Locator>,
    ) -> Result<()> {
        // An optional step waits briefly for its element to be there, but as long as any other for it to be ready.
        let time = if self.options.optional && self.options.timeout.is_none() {
            ACTION_TIMEOUT
        } else {
            self.deadline.remaining()
        };
        let options = ActionOptions { timeout: Some(Millis(time)), dialog: self.options.dialog };
        let wait = WaitOptions { timeout: options.timeout };
        let values: Vec<String> = arguments.iter().map(|argument| self.variables.fill(argument)).collect();
        let value = match values.first() {
            Some(value) => value.as_str(),
            None if method.takes_value() => return Err(Error::usage(format!("{method} needs one argument"))),
            None => "",
        };
        let is_forbidden =
            |path: &&String| self.options.uploads.as_ref().is_some_and(|allowed| !allowed.contains(path));
        if let Some(path) = values.iter().filter(|_| method == Method::Upload).find(is_forbidden) {
            return Err(Error::new(
                ErrorKind::Permission,
                format!("{path} is not among the files that may be uploaded"),
            ));
        }
        if matches!(method, Method::Fill | Method::Type) {
            arguments.iter().for_each(|argument| self.note_typed(argument));
        }
        let page = &self.view.page;
        let it = match (element, method) {
            (Some(locator), _) => locator,
            (None, Method::Press) => return page.keyboard().press(value, options.into()).await,
            (None, Method::ScrollTo) if self.options.scope.is_some() => page.find(self.view.scope.clone()),
            (None, Method::ScrollTo) => page.locator(":root")?,
            (None, _) => return Err(Error::usage(format!("{method} needs a selector or a target"))),
        };
        let with_button = |button| ClickOptions { button, ..options.into() };
        match method {
            Method::Click => it.click(options.into()).await,
            Method::DoubleClick => it.dblclick(options.into()).await,
            Method::RightClick => it.click(with_button(MouseButton::Right)).await,
            Method::MiddleClick => it.click(with_button(MouseButton::Middle)).await,
            Method::Hover => it.hover(options.into()).await,
            Method::Fill => it.fill(value, options).await.map(drop),
            Method::Type => it.retype(value, options).await,
            Method::Press => it.press(value, options.into()).await,
            Method::Check | Method::Uncheck => it.set_checked(method == Method::Check, options.into()).await,
            Method::Select => match it.read::<Option<Vec<String>>>("option_labels", ().into(), wait).await? {
                Some(labels) => it
                    .select_option(&values.iter().map(|it| choice_among(&labels, it)).collect::<Vec<_>>(), options)
                    .await
                    .map(drop),
                None => it.choose(value, options).await,
            },
            Method::ScrollIntoView => it.scroll_into_view(wait).await,
            Method::ScrollTo if matches!(value, "up" | "down") => it.read("scroll_to", value.into(), wait).await,
            Method::ScrollTo => {
                let percent = value.trim_end_matches('%').trim().parse();
                it.scroll_to(
                    percent.map_err(|_| {
                        Error::usage(format!("scroll_to takes a percentage, up or down, not {value:?}"))
                    })?,
                    wait,
                )
                .await
            }
            Method::Drag => {
                it.drag_to(&destination.ok_or_else(|| Error::usage("drag needs a destination"))?, options).await
            }
            Method::Upload => it.set_input_files(&values.iter().map(PathBuf::from).collect::<Vec<_>>(), options).await,
        }
    }
}

/// People name an option by its label, and not always in its case.
fn choice_among(labels: &[String], wanted: &str) -> Choice {
    let wanted = squeeze(wanted);
    let alike: Vec<_> = labels.iter().filter(|label| label.to_lowercase() == wanted.to_lowercase()).collect();
    let label = if let [only] = alike[..] { only.clone() } else { wanted };
    Choice::By { label: Some(label), value: None, index: None }
}
