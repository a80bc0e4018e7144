//! What a page logs, and the exceptions that it does not catch.

use chromiumoxide::cdp::js_protocol::runtime::ReleaseObjectGroupParams;
use serde::Serialize;
use serde_json::Value;

use super::{EventKind, PageEvent};
use crate::browser::tab::Tab;
use crate::cdp::{Event, Session};

/// One call of a page's `console`.
#[derive(Debug, Clone, Serialize)]
pub struct ConsoleMessage {
    /// `log`, `warning`, `error` and so on.
    #[serde(rename = "type")]
    pub kind: String,
    /// Its arguments, with spaces between.
    pub text: String,
    /// The script that made it.
    pub url: Option<String>,
    /// The line there, from 1.
    pub line: Option<u64>,
}

/// An exception or a rejected promise that a page left unhandled.
#[derive(Debug, Clone, Serialize)]
pub struct PageError {
    /// Such as `TypeError: x is not a function`.
    pub message: String,
    /// The message, and the calls that led to it.
    pub stack: String,
}

/// A value as a console shows it folded: an object has its first fields only.
pub(in crate::browser) fn show(value: &Value) -> String {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let (preview, subtype) = (&value["preview"], value["subtype"].as_str());
    if let (Some(fields), None | Some("array")) = (preview["properties"].as_array(), subtype) {
        let field = |it: &Value| match subtype {
            None => format!("{}: {}", text(&it["name"]), text(&it["value"])),
            Some(_) => text(&it["value"]),
        };
        let fields: Vec<_> =
            fields.iter().map(field).chain((preview["overflow"] == true).then(|| "...".into())).collect();
        return if subtype.is_none() {
            format!("{{{}}}", fields.join(", "))
        } else {
            format!("[{}]", fields.join(", "))
        };
    }
    text(value.get("description").or(value.get("value")).unwrap_or(&value["type"]))
}

impl Tab {
    pub fn on_console(&self, session: &Session, event: &Event<'_>) {
        if event.method == "Runtime.exceptionThrown" {
            self.emit(EventKind::PageError, || {
                let details = &event.params::<Value>()?["exceptionDetails"];
                let stack = details.get("exception").map(show).or(details["text"].as_str().map(str::to_owned))?;
                Some(PageEvent::PageError(PageError {
                    message: stack.split("\n    at ").next()?.trim_start_matches("Uncaught ").to_owned(),
                    stack,
                }))
            });
        } else {
            self.emit(EventKind::Console, || {
                let call: Value = event.params()?;
                let place = &call["stackTrace"]["callFrames"][0];
                Some(PageEvent::Console(ConsoleMessage {
                    kind: call["type"].as_str()?.to_owned(),
                    text: call["args"].as_array()?.iter().map(show).collect::<Vec<_>>().join(" "),
                    url: place["url"].as_str().filter(|url| !url.is_empty()).map(str::to_owned),
                    line: place["lineNumber"].as_u64().map(|line| line + 1),
                }))
            });
        }
        // The browser would keep each logged object alive for us.
        if event.mentions("\"objectId\"") {
            session.notify(ReleaseObjectGroupParams::new("console"));
        }
    }
}
