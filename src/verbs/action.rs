//! One step, as data.

use serde::{Deserialize, Serialize};

use crate::browser::{Sighting, Target};

/// What a step does to its element.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum Method {
    Click,
    DoubleClick,
    RightClick,
    MiddleClick,
    Hover,
    /// Replaces a field's text at once.
    Fill,
    /// Replaces it key by key.
    Type,
    Press,
    Check,
    Uncheck,
    /// Chooses in a dropdown, native or custom.
    Select,
    ScrollIntoView,
    /// Scrolls content to a percentage, or a screenful `up` or `down`.
    ScrollTo,
    Drag,
    Upload,
}

impl Method {
    pub(super) const ALL: [Self; 15] = [
        Self::Click,
        Self::DoubleClick,
        Self::RightClick,
        Self::MiddleClick,
        Self::Hover,
        Self::Fill,
        Self::Type,
        Self::Press,
        Self::Check,
        Self::Uncheck,
        Self::Select,
        Self::ScrollIntoView,
        Self::ScrollTo,
        Self::Drag,
        Self::Upload,
    ];

    pub(super) fn takes_value(self) -> bool {
        matches!(self, Self::Fill | Self::Type | Self::Press | Self::Select | Self::ScrollTo | Self::Upload)
    }
}

impl std::fmt::Display for Method {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

/// A step that `observe` found or `act` took. It holds placeholders, and never a variable's value.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Action {
    /// Works in `locator()` for as long as the element stays. With a `target`, `act` goes by that instead.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub selector: String,
    /// For people.
    #[serde(default)]
    pub description: String,
    /// What to do.
    pub method: Method,
    /// The text, key, option or path, for the methods that take one.
    #[serde(default)]
    pub arguments: Vec<String>,
    /// The element's fingerprint. A step on the page itself has neither this nor a selector.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub target: Option<Target>,
    /// Where a drag ends.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub destination: Option<Target>,
}

/// An element that has been picked on the page as it is now.
#[derive(Debug, Clone)]
pub struct Picked {
    /// With the page's real text.
    pub target: Target,
    pub sighting: Sighting,
}

/// A step that is ready to be taken.
#[derive(Debug, Clone)]
pub struct Step {
    pub method: Method,
    /// With placeholders.
    pub arguments: Vec<String>,
    /// None for a step on the page itself.
    pub element: Option<Picked>,
    pub destination: Option<Picked>,
    pub description: Option<String>,
}

impl Step {
    pub fn new(method: Method, value: Option<String>, element: Option<Picked>) -> Self {
        Self { method, arguments: value.into_iter().collect(), element, destination: None, description: None }
    }

    /// Whether two readings of an instruction come to the same thing.
    pub fn is_same(&self, other: &Self) -> bool {
        let refs = |step: &Self| {
            [&step.element, &step.destination].map(|it| it.as_ref().map(|it| it.sighting.control.r#ref.clone()))
        };
        self.method == other.method && self.arguments == other.arguments && refs(self) == refs(other)
    }

    /// Whether the two name different elements, or different text for one.
    pub fn contradicts(&self, other: &Self) -> bool {
        let refs = self
            .element
            .iter()
            .zip(&other.element)
            .map(|(a, b)| (&a.sighting.control.r#ref, &b.sighting.control.r#ref));
        refs.chain(self.arguments.iter().zip(&other.arguments)).any(|(a, b)| !a.eq_ignore_ascii_case(b))
    }

    /// The step as data. `mask` is for the page's text, and `hide` for text that has its placeholders already.
    pub fn to_action(&self, mask: &impl Fn(&str) -> String, hide: &impl Fn(&str) -> String) -> Action {
        let masked = |picked: &Option<Picked>| picked.as_ref().map(|it| it.target.clone().map_text(mask));
        let (target, destination) = (masked(&self.element), masked(&self.destination));
        let subject = target.as_ref().map_or("the page".to_owned(), Target::to_string);
        Action {
            selector: self.element.as_ref().map(|it| format!("ref={}", it.sighting.control.r#ref)).unwrap_or_default(),
            description: self
                .description
                .as_deref()
                .map_or_else(|| format!("{} {subject}", self.method.to_string().replace('_', " ")), hide),
            method: self.method,
            arguments: self.arguments.iter().map(|argument| hide(argument)).collect(),
            target,
            destination,
        }
    }
}
