//! Assertions.

use mlua::Value;
use serde::Deserialize;
use serde_json::Value as Json;

use crate::base::{Error, ErrorKind, Millis, Pattern, Result};
use crate::browser::{Condition, Deferred, Locator, WaitOptions};
use crate::lua::arguments::{Argument, Call, Caller, Raw};
use crate::lua::binding::{Binding, Bindings, Owner, Receiver, Returned};
use crate::lua::handle::Handle;
use crate::lua::{convert, errors};

#[derive(Default, Deserialize)]
#[serde(default)]
struct TextAssertionOptions {
    timeout: Option<Millis>,
    ignore_case: bool,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a string, a regex(...) or a list of them")]
enum Texts {
    // A list comes first, because serde would read two strings as a regex and its flags.
    Each(Vec<Pattern>),
    One(Pattern),
}

/// Registers an assertion and its opposite.
macro_rules! both {
    ($bindings:ident, $name:literal, $handler:expr) => {
        $bindings.look($name, $handler).deferring().look(concat!("not_", $name), $handler).deferring()
    };
}

pub(super) fn register(all: &mut Vec<Binding>) {
    Bindings(Owner::Table("_G"), all).pure("expect", expect);
    let mut each = Bindings(Owner::Class("Expectation"), all);
    both!(each, "to_be_visible", async |it: Subject, options| it.check(Condition::Visible, options));
    both!(each, "to_be_hidden", async |it: Subject, options| Subject { holds: !it.holds, ..it }
        .check(Condition::Visible, options));
    both!(each, "to_be_enabled", async |it: Subject, options| it.check(Condition::Enabled, options));
    both!(each, "to_be_checked", async |it: Subject, options| it.check(Condition::Checked, options));
    both!(each, "to_have_text", to_have_text);
    both!(each, "to_contain_text", to_contain_text);
    both!(each, "to_have_value", async |it: Subject, ExpectedValue(value), options| it
        .check(Condition::Value(value), options));
    both!(each, "to_have_attribute", to_have_attribute);
    both!(each, "to_have_count", async |it: Subject, count, options| it.check(Condition::Count(count), options));
    both!(each, "to_have_url", async |it: Subject, url, options| it.check(Condition::Url(url), options));
    both!(each, "to_have_title", async |it: Subject, title, options| it.check(Condition::Title(title), options));
    each.add("to_equal", async |it: Handle, Raw(expected)| to_equal(it, &expected, true))
        .add("not_to_equal", async |it: Handle, Raw(expected)| to_equal(it, &expected, false));
}

async fn expect(Caller { lua, session }: Caller, Raw(subject): Raw) -> Result<Returned> {
    let expectation = Handle::Expectation(subject).into_value(&lua)?;
    session.bare_expectations.lock().push((expectation.clone(), errors::trace(&lua, Some("expect"))));
    Ok(Returned::Lua(expectation))
}

/// What an assertion is about, and whether its condition should hold.
struct Subject {
    locator: Locator,
    holds: bool,
}

impl Receiver for Subject {
    async fn bind(handle: Option<Handle>, call: &Call) -> Result<Self> {
        let subject = if let Some(Handle::Expectation(subject)) = handle { Handle::of(&subject) } else { None };
        let wanted = if call.name.ends_with("url") || call.name.ends_with("title") { "Page" } else { "Locator" };
        if subject.as_ref().is_none_or(|subject| subject.class() != wanted) {
            return Err(Error::usage(format!("{} needs expect({})", call.name, wanted.to_lowercase()))
                .with_hint("for a plain value, write to_equal"));
        }
        Ok(Self { locator: Locator::bind(subject, call).await?, holds: !call.name.starts_with("not_") })
    }

    fn subject(&self) -> Option<Locator> {
        self.locator.subject()
    }
}

impl Subject {
    fn check(self, condition: Condition, options: WaitOptions) -> Result<Deferred> {
        Ok(Deferred::Expect(self.locator, condition, self.holds, options.timeout))
    }
}

async fn to_have_text(
    subject: Subject,
    texts: Texts,
    TextAssertionOptions { timeout, ignore_case }: TextAssertionOptions,
) -> Result<Deferred> {
    let condition = match texts {
        Texts::Each(texts) => Condition::Texts { texts, ignore_case },
        Texts::One(text) => Condition::Text { text, whole: true, ignore_case },
    };
    subject.check(condition, WaitOptions { timeout })
}

async fn to_contain_text(
    subject: Subject,
    text: Pattern,
    TextAssertionOptions { timeout, ignore_case }: TextAssertionOptions,
) -> Result<Deferred> {
    subject.check(Condition::Text { text, whole: false, ignore_case }, WaitOptions { timeout })
}

/// The expected value of a field, which is omitted from the history if the locator names a secret.
struct ExpectedValue(Pattern);

impl Argument for ExpectedValue {
    fn take(call: &mut Call) -> Result<Self> {
        let pattern = Pattern::take(call)?;
        call.sensitive_arguments.pending.extend(call.taken.last().and_then(Json::as_str).map(str::to_owned));
        Ok(Self(pattern))
    }
}

/// It may be left out, with the options in its place.
struct AttributeValue(Option<Pattern>);

impl Argument for AttributeValue {
    fn take(call: &mut Call) -> Result<Self> {
        if call.values.front().is_some_and(Value::is_table) { Ok(Self(None)) } else { Argument::take(call).map(Self) }
    }
}

async fn to_have_attribute(
    subject: Subject,
    name: String,
    AttributeValue(value): AttributeValue,
    options: WaitOptions,
) -> Result<Deferred> {
    subject.check(Condition::Attribute { name, value }, options)
}

fn to_equal(expectation: Handle, expected: &Value, holds: bool) -> Result<()> {
    let Handle::Expectation(actual) = expectation else { return Ok(()) };
    if matches!(Handle::of(&actual), Some(Handle::Locator(..))) {
        return Err(Error::usage("to_equal is for plain values")
            .with_hint("for a locator, write to_have_text or to_have_value"));
    }
    if are_equal(&actual, expected, &mut Vec::new(), &mut convert::Allowance::for_value(&actual))? == holds {
        return Ok(());
    }
    let show = |value: &Value| match convert::to_data(value) {
        Ok(Json::Null) => "nil".to_owned(),
        Ok(json) => json.to_string(),
        Err(_) => value.to_string().unwrap_or_default(),
    };
    let summary = if holds { "the values are not equal" } else { "the values are equal" };
    let negation = if holds { "" } else { "anything but " };
    Err(Error::new(ErrorKind::Assertion, summary)
        .with_note(format!("expected: {negation}{}", show(expected)))
        .with_note(format!("found: {}", show(&actual))))
}

/// `open` holds the pairs of tables that are being compared, so that a cycle ends.
fn are_equal(
    left: &Value,
    right: &Value,
    open: &mut Vec<(Value, Value)>,
    allowance: &mut convert::Allowance,
) -> Result<bool> {
    allowance.take(left.as_string().map_or(0, |text| text.as_bytes().len()))?;
    let (Value::Table(ours), Value::Table(theirs)) = (left, right) else { return Ok(left.equals(right)?) };
    let pair = (left.clone(), right.clone());
    if open.contains(&pair) {
        return Ok(true);
    }
    if open.len() >= convert::DEEPEST {
        return Err(Error::usage(format!("the tables are nested more than {} levels deep", convert::DEEPEST)));
    }
    open.push(pair);
    let mut count = 0;
    for entry in ours.pairs::<Value, Value>() {
        let (key, value) = entry?;
        if !are_equal(&value, &theirs.raw_get(key)?, open, allowance)? {
            return Ok(false);
        }
        count += 1;
    }
    open.pop();
    Ok(count == theirs.pairs::<Value, Value>().count())
}
