//! Text to match: a string or a regular expression.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::permit::denied;
use super::{Error, Permit, Result};

/// In bytes.
const LONGEST: usize = 100_000;

/// In a sandbox a match may take as long as the compiled size times the text's, so that product is limited.
const SIZES_IN_SANDBOX: [usize; 4] = [1 << 11, 1 << 14, 1 << 17, 1 << 20];
const MOST_WORK: u64 = 1 << 34;

/// A regular expression in JavaScript's syntax, which is where most of them run.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Regex {
    #[serde(rename = "regex")]
    source: String,
    flags: String,
}

impl Regex {
    /// Checks the syntax. `flags` holds any of `i`, `m`, `s` and `u`.
    pub fn new(source: impl Into<String>, flags: impl Into<String>) -> Result<Self> {
        let regex = Self { source: source.into(), flags: flags.into() };
        if let Some(flag) = regex.flags.chars().find(|&c| !"imsu".contains(c) || regex.flags.matches(c).count() > 1) {
            return Err(Error::usage(format!("{regex} has an unknown or repeated flag `{flag}`"))
                .with_hint("the flags are i, m, s and u"));
        }
        regex.compile()?;
        Ok(regex)
    }

    /// Whether the expression matches anywhere in `text`.
    pub fn is_match(&self, text: &str) -> Result<bool> {
        Ok(self.compile()?.find(text).is_some())
    }

    /// Nothing can stop a match that backtracks, so a sandbox gets an engine that does not.
    pub(crate) fn matcher(&self, permit: &Permit) -> Result<Matcher> {
        let whole = self.compile()?;
        if !permit.is_sandbox() {
            return Ok(Matcher::Whole(whole));
        }
        let linear = jsonschema_regex::to_standard_regex(&self.source).ok().and_then(|source| {
            let [ignores_case, by_line, dot_all] = ['i', 'm', 's'].map(|flag| self.flags.contains(flag));
            let mut builder = regex::RegexBuilder::new(&source);
            builder.case_insensitive(ignores_case).multi_line(by_line).dot_matches_new_line(dot_all).crlf(true);
            SIZES_IN_SANDBOX
                .into_iter()
                .find_map(|size| Some((builder.size_limit(size).build().ok()?, MOST_WORK / size as u64)))
        });
        linear.map(|(regex, longest)| Matcher::Linear(regex, longest)).ok_or_else(|| {
            denied(format_args!("match {self} outside the page"))
                .with_hint("write it without look-around, back-references or very large counts")
        })
    }

    fn compile(&self) -> Result<regress::Regex> {
        if self.source.len() > LONGEST {
            return Err(Error::usage(format!("a regular expression may be {LONGEST} bytes long")));
        }
        regress::Regex::with_flags(&self.source, self.flags.as_str())
            .map_err(|cause| Error::usage(format!("{self} is not a valid regular expression: {cause}")))
    }
}

/// A regular expression that is ready to use.
#[derive(Clone)]
pub(crate) enum Matcher {
    Whole(regress::Regex),
    /// With the longest text that it takes.
    Linear(regex::Regex, u64),
}

impl Matcher {
    /// Nothing if the text is too long.
    pub fn is_match(&self, text: &str) -> Option<bool> {
        match self {
            Self::Whole(regex) => Some(regex.find(text).is_some()),
            Self::Linear(regex, longest) => (text.len() as u64 <= *longest).then(|| regex.is_match(text)),
        }
    }
}

impl fmt::Display for Regex {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "regex({:?}", self.source)?;
        if !self.flags.is_empty() {
            write!(f, ", {:?}", self.flags)?;
        }
        f.write_str(")")
    }
}

/// Text to match. The call that takes it says whether a string must match whole.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "expected a string or a regex(...)")]
pub enum Pattern {
    /// Literal text.
    Text(String),
    /// A regular expression.
    Regex(Regex),
}

impl From<&str> for Pattern {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(text) => write!(f, "{text:?}"),
            Self::Regex(regex) => regex.fmt(f),
        }
    }
}
