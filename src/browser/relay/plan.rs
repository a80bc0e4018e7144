//! One step, as the relay is told it. `relay.js` describes the fields.

use std::time::Duration;

use serde::Serialize;
use serde_json::{Value, json};

use crate::browser::ask::LONGEST_WAIT;
use crate::browser::gesture::CONFIRM_PATIENCE;
use crate::browser::input::Input;
use crate::browser::query::Step;
use crate::browser::shadow::Census;
use crate::browser::{LoadState, Query, REPLY_GRACE, world};
use crate::secrets::SensitiveText;

#[derive(Default, Serialize)]
pub(in crate::browser) struct Plan {
    ask: Option<Value>,
    input: Option<Value>,
    fenced: Option<Vec<String>>,
    go: Option<String>,
    history: Option<isize>,
    load: u8,
    /// How long the host waits for it.
    #[serde(skip)]
    pub(super) patience: Duration,
    /// The argument that the input comes from, and the characters that it types.
    #[serde(skip)]
    pub(super) typed_text: Option<(SensitiveText, String)>,
}

/// The relay stops by itself when the host gives up, so its calls do not expire.
fn request(operation: &str, steps: &[Step], params: &Value, patience: Duration) -> Value {
    json!(world::request(operation, steps, params, patience, false, Duration::from_secs(u32::MAX.into()), Census::None))
}

impl Plan {
    /// A call of the helper in the main frame. A ref may be of another, which only the host can find.
    pub fn ask(query: &Query, operation: &str, params: &Value, timeout: Duration) -> Option<Self> {
        let is_plain =
            !query.steps().iter().any(|step| matches!(step, Step::Held { .. } | Step::Ref { frame: Some(_), .. }));
        let steps = &query.steps()[query.steps().iter().rposition(|it| matches!(it, Step::Ref { .. })).unwrap_or(0)..];
        let wait = timeout.min(LONGEST_WAIT);
        let ask = json!({ "request": request(operation, steps, params, wait), "patience": wait.as_millis() });
        is_plain.then(|| Self { ask: Some(ask), patience: timeout.max(wait + REPLY_GRACE), ..Self::default() })
    }

    /// With input to send if the call returns an object.
    pub fn then(self, input: &[Input]) -> Self {
        let types = !input.iter().any(|it| matches!(it, Input::Mouse(_)));
        let input = json!({
            "commands": input.iter().map(|it| (it.method(), it)).collect::<Vec<_>>(),
            "first": request("first_verdict", &[], &Value::Null, Duration::ZERO),
            "conclude": request("conclude", &[], &Value::Null, CONFIRM_PATIENCE),
        });
        Self { input: Some(input), fenced: types.then(Vec::new), ..self }
    }

    /// Has the report tell whether `typed_part` of `text` went into a sensitive field.
    pub fn with_typed_text(self, text: &SensitiveText, typed_part: &str) -> Self {
        Self { typed_text: Some((text.clone(), typed_part.to_owned())), ..self }
    }

    /// A wait for the page to load, after any move.
    pub fn load(state: LoadState, patience: Duration) -> Self {
        Self { load: state as u8, patience, ..Self::default() }
    }

    pub fn after_going(self, url: &url::Url) -> Self {
        Self { go: Some(url.to_string()), ..self }
    }

    pub fn after_history(self, offset: isize) -> Self {
        Self { history: Some(offset), ..self }
    }

    pub(super) fn types(&self) -> bool {
        self.fenced.is_some()
    }

    pub(super) fn note_fenced(&mut self, frames: &[String]) {
        self.fenced.iter_mut().for_each(|fenced| *fenced = frames.to_vec());
    }
}
