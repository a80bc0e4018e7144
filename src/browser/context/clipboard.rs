//! The browser's clipboard: the system's when there is a window, and one of its own when there is none.

use serde_json::Value;
use url::Url;

use super::Context;
use crate::base::{Error, ErrorKind, Result};
use crate::browser::tab::Role;
use crate::browser::{NavigateOptions, WaitOptions};

/// The permission goes to an origin that no site can have, so that none gets to read the clipboard.
const ORIGIN: &str = "https://clipboard.invalid/";

/// The clipboard. Pages copy and paste with the keys that people use.
#[derive(Clone, Copy)]
pub struct Clipboard<'a>(&'a Context);

impl Context {
    /// The clipboard.
    pub fn clipboard(&self) -> Clipboard<'_> {
        Clipboard(self)
    }
}

impl Clipboard<'_> {
    /// Its text.
    pub async fn read_text(self) -> Result<String> {
        Ok(self.run("navigator.clipboard.readText()", Value::Null).await?.as_str().unwrap_or_default().to_owned())
    }

    /// Replaces what it holds.
    pub async fn write_text(self, text: &str) -> Result<()> {
        if self.0.shared.environment.journal.secrets().contains_declared_secret(text) {
            return Err(Error::new(
                ErrorKind::Permission,
                "a secret may not go on the clipboard, where any program can read it",
            )
            .with_hint("use fill or type"));
        }
        self.run("(text) => navigator.clipboard.writeText(text)", text.into()).await.map(drop)
    }

    async fn run(self, source: &str, arg: Value) -> Result<Value> {
        let permissions = ["clipboard-read", "clipboard-write"].map(String::from);
        self.0.grant_permissions(&permissions, Url::parse(ORIGIN).ok().as_ref()).await?;
        let run = |tab: crate::browser::Page| async move {
            tab.navigate(ORIGIN, NavigateOptions::default()).await?;
            tab.evaluate(source, &arg, WaitOptions::default()).await
        };
        self.0.in_scratch_tab(Role::Blank, run).await
    }
}
