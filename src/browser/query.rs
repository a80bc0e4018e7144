//! What a locator looks for, as data that the page's helper can run.

use std::fmt::{self, Write};

use serde::{Deserialize, Serialize};

use super::{Target, selector};
use crate::base::{Error, Pattern, Result};

/// A description of elements, free of any page. The empty one stands for the whole page.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Query {
    steps: Vec<Step>,
    /// As a script would write it.
    written: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub(super) enum Step {
    Css {
        selector: String,
    },
    Xpath {
        selector: String,
    },
    Text {
        text: TextMatch,
    },
    Label {
        text: TextMatch,
    },
    Attribute {
        name: String,
        text: TextMatch,
    },
    Role {
        role: String,
        name: Option<TextMatch>,
        states: RoleOptions,
    },
    Ref {
        frame: Option<u64>,
        number: u64,
    },
    Filter {
        has_text: Option<TextMatch>,
        has_not_text: Option<TextMatch>,
        has: Option<Vec<Step>>,
        has_not: Option<Vec<Step>>,
        visible: Option<bool>,
    },
    Target {
        target: Target,
        ignore: Option<u64>,
        pin: Option<u64>,
    },
    /// The wanted option of the dropdown that is being chosen from.
    Choice,
    /// The element that a frame's helper has been given to hold.
    Held {
        frame: String,
    },
    /// From 0; -1 is the last.
    Nth {
        index: i64,
    },
    Or {
        left: Vec<Step>,
        right: Vec<Step>,
    },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct TextMatch {
    pub pattern: Pattern,
    pub whole: bool,
    pub ignore_case: bool,
}

impl TextMatch {
    /// A finder matches a substring in any case, unless it is `exact`. A regex says for itself.
    pub fn finder(pattern: Pattern, exact: bool) -> Self {
        Self { whole: exact, ignore_case: !exact && matches!(pattern, Pattern::Text(_)), pattern }
    }
}

/// How a finder matches text.
#[derive(Debug, Clone, Copy, Default, Deserialize)]
#[serde(default)]
pub struct TextOptions {
    /// Match the whole text, with its case.
    pub exact: bool,
}

/// What an element with a role must also be.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[allow(missing_docs)]
pub struct RoleOptions {
    /// The accessible name.
    pub name: Option<Pattern>,
    /// Match the whole name, with its case.
    pub exact: Option<bool>,
    pub checked: Option<bool>,
    pub disabled: Option<bool>,
    pub expanded: Option<bool>,
    pub pressed: Option<bool>,
    pub selected: Option<bool>,
    /// A heading's level.
    pub level: Option<u8>,
    /// Also match what is hidden from assistive technology.
    pub include_hidden: Option<bool>,
}

/// Conditions that every match must pass.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
#[allow(missing_docs)]
pub struct FilterOptions {
    pub has_text: Option<Pattern>,
    pub has_not_text: Option<Pattern>,
    /// There must be a match of this inside.
    pub has: Option<Query>,
    pub has_not: Option<Query>,
    pub visible: Option<bool>,
}

/// `{ a = 1, b = 2 }` from the options that are set, or nothing.
fn lua_table(fields: &[(&str, Option<String>)]) -> Option<String> {
    let set: Vec<_> = fields.iter().filter_map(|(name, value)| Some(format!("{name} = {}", value.as_ref()?))).collect();
    (!set.is_empty()).then(|| format!("{{ {} }}", set.join(", ")))
}

fn shown(value: &Option<impl ToString>) -> Option<String> {
    value.as_ref().map(ToString::to_string)
}

impl Query {
    pub(super) fn steps(&self) -> &[Step] {
        &self.steps
    }

    pub(super) fn then(&self, steps: impl IntoIterator<Item = Step>, call: fmt::Arguments<'_>) -> Self {
        let mut longer = self.clone();
        longer.steps.extend(steps);
        let _ = write!(longer.written, "{}{call}", if self.written.is_empty() { "" } else { ":" });
        longer
    }

    /// This query, and then steps that the page's helper has chosen, written as a script would write them.
    pub(super) fn followed_by(&self, steps: Vec<Step>) -> Self {
        steps.into_iter().fold(self.clone(), |query, step| match step {
            Step::Css { selector } => {
                query.then([Step::Css { selector: selector.clone() }], format_args!("locator({selector:?})"))
            }
            Step::Text { text } => query.get_by_text(text.pattern, TextOptions { exact: text.whole }),
            Step::Label { text } => query.get_by_label(text.pattern, TextOptions { exact: text.whole }),
            Step::Attribute { name, text } if name == "data-testid" => query.get_by_test_id(text.pattern),
            Step::Attribute { name, text } => {
                let finder = if name == "alt" { "alt_text" } else { &name };
                query.by_attribute(finder, &name, text.pattern, TextOptions { exact: text.whole })
            }
            Step::Role { role, name, states } => {
                let exact = name.as_ref().and_then(|name| name.whole.then_some(true));
                query.get_by_role(&role, RoleOptions { name: name.map(|name| name.pattern), exact, ..states })
            }
            Step::Filter { has_text, has, .. } => query.filter(FilterOptions {
                has_text: has_text.map(|text| text.pattern),
                has: has.map(|steps| Self { written: "page".into(), ..Self::default() }.followed_by(steps)),
                ..FilterOptions::default()
            }),
            Step::Nth { index: 0 } => query.first(),
            Step::Nth { index } => query.nth(index + 1).unwrap_or(query),
            _ => query,
        })
    }

    pub(super) fn first_steps(&self, count: usize) -> Self {
        Self { steps: self.steps[..count].to_vec(), written: String::new() }
    }

    fn by_text(&self, finder: &str, text: Pattern, options: TextOptions, step: impl FnOnce(TextMatch) -> Step) -> Self {
        let exact = if options.exact { ", { exact = true }" } else { "" };
        self.then(
            [step(TextMatch::finder(text.clone(), options.exact))],
            format_args!("get_by_{finder}({text}{exact})"),
        )
    }

    fn by_attribute(&self, finder: &str, name: &str, text: Pattern, options: TextOptions) -> Self {
        self.by_text(finder, text, options, |text| Step::Attribute { name: name.to_owned(), text })
    }

    /// By CSS, `xpath=`, `text=` or `ref=`, with `>>` between parts.
    pub fn locator(&self, selector: &str) -> Result<Self> {
        Ok(self.then(selector::parse(selector)?, format_args!("locator({selector:?})")))
    }

    /// By ARIA role.
    pub fn get_by_role(&self, role: &str, options: RoleOptions) -> Self {
        let RoleOptions { name, exact, checked, disabled, expanded, pressed, selected, level, include_hidden } =
            &options;
        let table = lua_table(&[
            ("name", shown(name)),
            ("exact", shown(exact)),
            ("checked", shown(checked)),
            ("disabled", shown(disabled)),
            ("expanded", shown(expanded)),
            ("pressed", shown(pressed)),
            ("selected", shown(selected)),
            ("level", shown(level)),
            ("include_hidden", shown(include_hidden)),
        ]);
        let table = table.map(|table| format!(", {table}")).unwrap_or_default();
        let name = name.clone().map(|name| TextMatch::finder(name, exact.unwrap_or_default()));
        self.then(
            [Step::Role { role: role.to_owned(), name, states: options }],
            format_args!("get_by_role({role:?}{table})"),
        )
    }

    /// The smallest elements that hold the text.
    pub fn get_by_text(&self, text: Pattern, options: TextOptions) -> Self {
        self.by_text("text", text, options, |text| Step::Text { text })
    }

    /// By `<label>`, `aria-labelledby` or `aria-label`.
    pub fn get_by_label(&self, text: Pattern, options: TextOptions) -> Self {
        self.by_text("label", text, options, |text| Step::Label { text })
    }

    /// By `placeholder`.
    pub fn get_by_placeholder(&self, text: Pattern, options: TextOptions) -> Self {
        self.by_attribute("placeholder", "placeholder", text, options)
    }

    /// By `alt`.
    pub fn get_by_alt_text(&self, text: Pattern, options: TextOptions) -> Self {
        self.by_attribute("alt_text", "alt", text, options)
    }

    /// By `title`.
    pub fn get_by_title(&self, text: Pattern, options: TextOptions) -> Self {
        self.by_attribute("title", "title", text, options)
    }

    /// By the whole value of `data-testid`.
    pub fn get_by_test_id(&self, id: Pattern) -> Self {
        let step = Step::Attribute { name: "data-testid".into(), text: TextMatch::finder(id.clone(), true) };
        self.then([step], format_args!("get_by_test_id({id})"))
    }

    /// Keeps the matches that pass every condition.
    pub fn filter(&self, FilterOptions { has_text, has_not_text, has, has_not, visible }: FilterOptions) -> Self {
        let Some(table) = lua_table(&[
            ("has_text", shown(&has_text)),
            ("has_not_text", shown(&has_not_text)),
            ("has", shown(&has)),
            ("has_not", shown(&has_not)),
            ("visible", shown(&visible)),
        ]) else {
            return self.clone();
        };
        let text = |pattern: Option<Pattern>| pattern.map(|pattern| TextMatch::finder(pattern, false));
        // An inner locator that was built from the same frame repeats the way there.
        let inner = |query: Option<Self>| query.map(|query| query.steps[self.shared_with(&query)..].to_vec());
        let step = Step::Filter {
            has_text: text(has_text),
            has_not_text: text(has_not_text),
            has: inner(has),
            has_not: inner(has_not),
            visible,
        };
        self.then([step], format_args!("filter({table})"))
    }

    /// How many first steps two queries have in common, short of the last step of either.
    fn shared_with(&self, other: &Self) -> usize {
        let pairs = self.steps.iter().zip(&other.steps).take(self.steps.len().min(other.steps.len()).saturating_sub(1));
        pairs.take_while(|(ours, theirs)| ours == theirs).count()
    }

    /// The matches of either, in page order.
    pub fn or(&self, other: &Self) -> Self {
        let shared = self.shared_with(other);
        let either = Step::Or { left: self.steps[shared..].to_vec(), right: other.steps[shared..].to_vec() };
        Self { steps: self.steps[..shared].to_vec(), written: self.written.clone() }
            .then([either], format_args!("or_({other})"))
    }

    /// The first match.
    pub fn first(&self) -> Self {
        self.then([Step::Nth { index: 0 }], format_args!("first()"))
    }

    /// The last match.
    pub fn last(&self) -> Self {
        self.then([Step::Nth { index: -1 }], format_args!("last()"))
    }

    /// One match, counting from 1; -1 is the last.
    pub fn nth(&self, position: i64) -> Result<Self> {
        if position == 0 {
            return Err(Error::usage("nth counts from 1").with_hint("write nth(1) or first() for the first match"));
        }
        Ok(self.then([Step::Nth { index: position - i64::from(position > 0) }], format_args!("nth({position})")))
    }
}

impl fmt::Display for Query {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.written)
    }
}
