//! Input as data, which the host can send itself or hand to the relay.

use chromiumoxide::cdp::browser_protocol::input::{DispatchKeyEventParams, DispatchMouseEventParams, InsertTextParams};
use serde::Serialize;

use crate::browser::Page;
use crate::cdp::Call;

#[derive(Serialize)]
#[serde(untagged)]
pub(in crate::browser) enum Input {
    Key(DispatchKeyEventParams),
    Mouse(DispatchMouseEventParams),
    Text(InsertTextParams),
}

impl Input {
    pub fn method(&self) -> &'static str {
        match self {
            Self::Key(_) => "Input.dispatchKeyEvent",
            Self::Mouse(_) => "Input.dispatchMouseEvent",
            Self::Text(_) => "Input.insertText",
        }
    }
}

impl Page {
    /// Sends it in one burst.
    pub(in crate::browser) fn dispatch(&self, input: impl IntoIterator<Item = Input>) -> Vec<Call> {
        input.into_iter().map(|it| self.tab.session.send_raw(it.method(), &it)).collect()
    }
}
