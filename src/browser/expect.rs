//! Waiting for a condition: assertions, and `wait_for`.

use serde::Deserialize;
use serde_json::{Value, json};

use super::query::TextMatch;
use super::relay::Plan;
use super::{ACTION_TIMEOUT, EXPECT_TIMEOUT, Locator};
use crate::base::{Deadline, Error, ErrorKind, Millis, Pattern, Result};
use crate::secrets::{MASK, is_sensitive_name};

/// Something that can be true of a locator. `Url` and `Title` are about its page.
#[derive(Debug, Clone)]
#[allow(missing_docs)]
pub enum Condition {
    Attached,
    Visible,
    Enabled,
    Checked,
    /// The one match has this text, or contains it if not `whole`.
    Text {
        text: Pattern,
        whole: bool,
        ignore_case: bool,
    },
    /// The matches have these texts, in order.
    Texts {
        texts: Vec<Pattern>,
        ignore_case: bool,
    },
    Value(Pattern),
    Attribute {
        name: String,
        value: Option<Pattern>,
    },
    Count(usize),
    Url(Pattern),
    Title(Pattern),
}

/// What `wait_for` can wait for.
#[derive(Debug, Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs)]
pub enum ElementState {
    #[default]
    Visible,
    Hidden,
    Attached,
    Detached,
}

/// What to wait for, and how long.
#[derive(Debug, Clone, Copy, Default, Deserialize)]
#[serde(default)]
pub struct StateOptions {
    /// 15 seconds unless given.
    pub timeout: Option<Millis>,
    /// Visible unless given.
    pub state: ElementState,
}

impl StateOptions {
    /// A condition, whether it should hold, and by when.
    pub(super) fn wait(&self) -> (Condition, bool, Deadline) {
        let (condition, holds) = match self.state {
            ElementState::Visible => (Condition::Visible, true),
            ElementState::Hidden => (Condition::Visible, false),
            ElementState::Attached => (Condition::Attached, true),
            ElementState::Detached => (Condition::Attached, false),
        };
        (condition, holds, Deadline::of(self.timeout, ACTION_TIMEOUT))
    }
}

impl std::fmt::Display for Condition {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Attached => write!(f, "be in the page"),
            Self::Visible => write!(f, "be visible"),
            Self::Enabled => write!(f, "be enabled"),
            Self::Checked => write!(f, "be checked"),
            Self::Text { text, whole: true, .. } => write!(f, "have the text {text}"),
            Self::Text { text, .. } => write!(f, "contain the text {text}"),
            Self::Texts { texts, .. } => {
                write!(
                    f,
                    "have the texts {{ {} }}",
                    texts.iter().map(Pattern::to_string).collect::<Vec<_>>().join(", ")
                )
            }
            Self::Value(value) => write!(f, "have the value {value}"),
            Self::Attribute { name, value: Some(value) } => write!(f, "have the attribute {name} = {value}"),
            Self::Attribute { name, .. } => write!(f, "have the attribute {name}"),
            Self::Count(count) => write!(f, "match {count} element{}", if *count == 1 { "" } else { "s" }),
            Self::Url(url) => write!(f, "have the address {url}"),
            Self::Title(title) => write!(f, "have the title {title}"),
        }
    }
}

impl Locator {
    /// Waits until the condition is as `holds` says, and fails with an assertion error otherwise.
    pub async fn expect(&self, condition: &Condition, holds: bool, timeout: Option<Millis>) -> Result<()> {
        self.run_step("expect", None, self.assert(condition, holds, Deadline::of(timeout, EXPECT_TIMEOUT))).await
    }

    pub(super) async fn assert(&self, condition: &Condition, holds: bool, deadline: Deadline) -> Result<()> {
        let outcome = self.require(condition, holds, deadline).await;
        outcome.map_err(|error| match error.kind() {
            ErrorKind::NotFound | ErrorKind::Timeout => error.with_kind(ErrorKind::Assertion),
            _ => error,
        })
    }

    /// Waits until the element is in a state.
    pub async fn wait_for(&self, options: StateOptions) -> Result<()> {
        let (condition, holds, deadline) = options.wait();
        self.require(&condition, holds, deadline).await
    }

    fn request(&self, condition: &Condition, holds: bool) -> Result<Value> {
        Ok(json!({ "condition": self.encode(condition)?, "holds": holds }))
    }

    pub(super) fn plan_wait(&self, condition: &Condition, holds: bool, deadline: Deadline) -> Option<Plan> {
        Plan::ask(&self.query, "require", &self.request(condition, holds).ok()?, deadline.remaining())
    }

    pub(super) async fn require(&self, condition: &Condition, holds: bool, deadline: Deadline) -> Result<()> {
        let outcome = self.page.ask::<()>(&self.query, "require", self.request(condition, holds)?, deadline).await;
        outcome.map(drop).map_err(|error| {
            if !matches!(error.kind(), ErrorKind::NotFound | ErrorKind::Timeout) {
                return error;
            }
            let subject = if self.query.steps().is_empty() { "the page" } else { "the locator" };
            let condition = match condition {
                Condition::Value(_) if is_sensitive_name(&self.query.to_string()) => {
                    Condition::Value(MASK.into()).to_string()
                }
                _ => condition.to_string(),
            };
            let expected = format!("expected {subject} {}to {condition}", if holds { "" } else { "not " });
            let cause = error.summary().to_owned();
            let error: Error = error.with_summary(expected);
            if cause.is_empty() { error } else { error.with_note(cause) }
        })
    }

    fn encode(&self, condition: &Condition) -> Result<Value> {
        let text = |pattern: &Pattern, whole, ignore_case| TextMatch { pattern: pattern.clone(), whole, ignore_case };
        let exactly = |pattern: &Pattern| text(pattern, true, false);
        Ok(match condition {
            Condition::Attached => json!({ "is": "attached" }),
            Condition::Visible => json!({ "is": "visible" }),
            Condition::Enabled => json!({ "is": "enabled" }),
            Condition::Checked => json!({ "is": "checked" }),
            Condition::Text { text: it, whole, ignore_case } => {
                json!({ "is": "text", "match": text(it, *whole, *ignore_case) })
            }
            Condition::Texts { texts, ignore_case } => {
                json!({ "is": "texts", "matches": texts.iter().map(|it| text(it, true, *ignore_case)).collect::<Vec<_>>() })
            }
            Condition::Value(value) => json!({ "is": "value", "match": exactly(value) }),
            Condition::Attribute { name, value } => {
                json!({ "is": "attribute", "name": name, "match": value.as_ref().map(exactly) })
            }
            Condition::Count(count) => json!({ "is": "count", "count": count }),
            Condition::Url(Pattern::Text(url)) => {
                json!({ "is": "url", "match": exactly(&self.page.absolute(url)?.as_str().into()) })
            }
            Condition::Url(url) => json!({ "is": "url", "match": exactly(url) }),
            Condition::Title(title) => json!({ "is": "title", "match": exactly(title) }),
        })
    }
}
