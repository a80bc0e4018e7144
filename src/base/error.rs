//! The one error type.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A result whose error is [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What sort of failure an [`Error`] is. Scripts see these names in snake case.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ErrorKind {
    /// Nothing ever matched.
    NotFound,
    /// Something matched, but never became ready.
    Timeout,
    /// Several elements matched where one was needed.
    Ambiguous,
    /// The page refused a value.
    Rejected,
    /// The element that a ref or an action stood for is gone.
    Stale,
    /// The action opened a dialog that nobody had an answer for.
    Dialog,
    /// An expectation did not come true.
    Assertion,
    /// A page could not be loaded.
    Navigation,
    /// The domain policy refused a connection.
    Blocked,
    /// JavaScript threw, or the browser refused a command.
    Javascript,
    /// The tab or the browser is gone, or the browser never started.
    Closed,
    /// No model could be reached, or it gave no answer.
    Model,
    /// Data did not fit its schema.
    Schema,
    /// The budget for model calls is spent.
    Budget,
    /// An agent gave up, went round in circles, or ran out of steps.
    Agent,
    /// The script may not do that.
    Permission,
    /// A call or a setting is wrong.
    Usage,
    /// The script is not valid Lua.
    Syntax,
    /// The script raised an error of its own.
    Script,
    /// The run's time limit ran out.
    TimeLimit,
    /// A sandbox's limit on memory, tabs or output, or on one step's work, was reached.
    Limit,
    /// A function of the host program failed.
    Host,
    /// The host stopped the run.
    Cancelled,
}

impl fmt::Display for ErrorKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// Why a run ended early although nothing failed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum StopReason {
    /// The script called `os.exit` with this code.
    ScriptExit(u8),
    /// The reader of standard output closed its end, as `head` does.
    OutputClosed,
}

impl From<StopReason> for Error {
    fn from(reason: StopReason) -> Self {
        let summary = match reason {
            StopReason::ScriptExit(code) => format!("the script called os.exit({code})"),
            StopReason::OutputClosed => "the reader of standard output closed the pipe".to_owned(),
        };
        let mut error = Self::new(ErrorKind::Cancelled, summary);
        error.0.stop_reason = Some(reason);
        error
    }
}

/// Where in a script a call was made.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Location {
    /// The script's path or name.
    pub file: String,
    /// The line, from 1.
    pub line: usize,
    /// The name of the function that was called there, if known.
    pub callee: Option<String>,
}

/// A failure, with its evidence and the likely fix.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Error(Box<Details>);

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Details {
    kind: ErrorKind,
    #[serde(rename = "message")]
    summary: String,
    notes: Vec<String>,
    hint: Option<String>,
    trace: Vec<Location>,
    browser_lost: bool,
    #[serde(skip)]
    is_download: bool,
    #[serde(skip)]
    stop_reason: Option<StopReason>,
}

impl Error {
    /// An error whose `summary` says in one line what went wrong.
    pub fn new(kind: ErrorKind, summary: impl Into<String>) -> Self {
        let summary = summary.into();
        Self(Box::new(Details {
            kind,
            summary,
            notes: Vec::new(),
            hint: None,
            trace: Vec::new(),
            browser_lost: false,
            is_download: false,
            stop_reason: None,
        }))
    }

    /// A wrong call or setting.
    pub fn usage(summary: impl Into<String>) -> Self {
        Self::new(ErrorKind::Usage, summary)
    }

    /// The failure of a function that the host program gave to scripts.
    pub fn host(cause: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Host, cause.to_string())
    }

    /// A file that could not be used; `verb` is what was tried, such as "read".
    pub fn file(verb: &str, path: &std::path::Path, cause: impl fmt::Display) -> Self {
        Self::usage(format!("cannot {verb} {}: {cause}", path.display()))
    }

    /// Prefixes the summary as [`Self::file`] does, and keeps the kind, the notes and the hint.
    pub fn in_file(self, verb: &str, path: &std::path::Path) -> Self {
        let summary = Self::file(verb, path, self.summary()).0.summary;
        self.with_summary(summary)
    }

    pub(crate) fn browser_lost(summary: impl Into<String>) -> Self {
        let mut error = Self::new(ErrorKind::Closed, summary);
        error.0.browser_lost = true;
        error
    }

    /// Marks the failure of a navigation whose address gave a file.
    pub(crate) fn of_download(mut self) -> Self {
        self.0.is_download = true;
        self
    }

    pub(crate) fn is_of_download(&self) -> bool {
        self.0.is_download
    }

    /// Adds a piece of evidence, such as what was in the way.
    pub fn with_note(mut self, note: impl Into<String>) -> Self {
        self.0.notes.push(note.into());
        self
    }

    pub(crate) fn with_first_note(mut self, note: String) -> Self {
        self.0.notes.insert(0, note);
        self
    }

    pub(crate) fn with_summary(mut self, summary: String) -> Self {
        self.0.summary = summary;
        self
    }

    /// Sets the likely fix.
    pub fn with_hint(mut self, hint: impl Into<String>) -> Self {
        self.0.hint = Some(hint.into());
        self
    }

    pub(crate) fn with_kind(mut self, kind: ErrorKind) -> Self {
        self.0.kind = kind;
        self
    }

    /// Sets where the error was raised, unless that is already known.
    pub(crate) fn raised_at(mut self, trace: impl FnOnce() -> Vec<Location>) -> Self {
        if self.0.trace.is_empty() {
            self.0.trace = trace();
        }
        self
    }

    /// Rewrites each piece of text, as masking needs.
    pub(crate) fn map_text(mut self, rewrite: impl Fn(&str) -> String) -> Self {
        let details = &mut *self.0;
        for text in std::iter::once(&mut details.summary).chain(&mut details.notes).chain(&mut details.hint) {
            *text = rewrite(text);
        }
        self
    }

    /// What sort of failure this is.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// What went wrong, in one line.
    pub fn summary(&self) -> &str {
        &self.0.summary
    }

    /// The evidence.
    pub fn notes(&self) -> &[String] {
        &self.0.notes
    }

    /// The likely fix.
    pub fn hint(&self) -> Option<&str> {
        self.0.hint.as_deref()
    }

    /// The script's line that failed.
    pub fn location(&self) -> Option<&Location> {
        self.0.trace.first()
    }

    /// The script's calls that led to the failure, innermost first.
    pub fn trace(&self) -> &[Location] {
        &self.0.trace
    }

    /// Returns the reason if this error only reports that the run ended early.
    pub fn get_stop_reason(&self) -> Option<StopReason> {
        self.0.stop_reason
    }

    /// Whether the whole browser is gone, and not just a tab.
    pub fn is_browser_lost(&self) -> bool {
        self.0.browser_lost
    }

    /// The summary, the evidence and the fix, a line each.
    pub fn message(&self) -> String {
        let hint = self.hint().map(|hint| format!("help: {hint}"));
        let lines: Vec<&str> =
            std::iter::once(self.summary()).chain(self.notes().iter().chain(&hint).map(String::as_str)).collect();
        lines.join("\n  ")
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(Location { file, line, .. }) = self.location() {
            write!(f, "{file}:{line}: ")?;
        }
        f.write_str(&self.message())
    }
}

impl std::error::Error for Error {}
