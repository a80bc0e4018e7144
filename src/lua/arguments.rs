//! Reading a call's arguments, with errors that say what was expected.

use std::collections::VecDeque;
use std::sync::Arc;

use mlua::{Function, Lua, Value};
use serde::de::{self, DeserializeOwned, Visitor};
use serde_json::{Value as Json, json};

use super::convert::{DEEPEST, not_data, to_json};
use super::entry::Entry;
use super::handle::{Handle, PageRef};
use super::session::Session;
use crate::base::{Error, Result, unknown_name};
use crate::secrets::{SensitiveArguments, SensitiveText};

/// One call from Lua, as its arguments are taken.
pub(super) struct Call {
    pub lua: Lua,
    pub session: Arc<Session>,
    pub name: &'static str,
    pub values: VecDeque<Value>,
    pub site: Site,
    /// Whether the binding uses a page, a file or the network.
    pub is_external: bool,
    /// The arguments taken so far, for the history.
    pub taken: Vec<Json>,
    /// Those among them that the history may have to omit.
    pub sensitive_arguments: SensitiveArguments,
    /// How many secrets were in them.
    pub secrets_taken: usize,
    /// The pages of the locators among them.
    pub pages: Vec<PageRef>,
    /// Its entry in the history, if it is a step.
    pub entry: Option<Entry>,
}

/// Where in Lua a call is made.
#[derive(Clone, Copy)]
pub(super) struct Site {
    /// The address of its coroutine.
    pub coroutine: usize,
    pub may_wait: bool,
    /// Whether its value is thrown away.
    pub is_statement: bool,
}

impl Call {
    pub fn next(&mut self) -> Value {
        self.values.pop_front().unwrap_or(Value::Nil)
    }

    /// A value as JSON in the form that the Rust API's types are read from.
    pub fn json(&mut self, value: &Value) -> Result<Json> {
        to_json(value, &mut |handle| match handle {
            Handle::Secret(text) => {
                self.secrets_taken += 1;
                Ok((*text).into())
            }
            Handle::Regex(regex) => Ok(json!(regex)),
            Handle::Locator(page, query) => {
                self.pages.push(page);
                Some(json!(query))
                    .filter(|query| depth_of(query) <= DEEPEST)
                    .ok_or_else(|| Error::usage("the locator is nested too deep"))
            }
            other => Err(not_data(&other)),
        })
    }

    /// Reads `value` as the next argument.
    pub fn read<T: DeserializeOwned>(&mut self, value: &Value) -> Result<T> {
        if value.is_function() {
            return Err(self.wrong("it cannot be a function"));
        }
        let json = self.json(value);
        let mut json = json.map_err(|error| self.wrong(error.summary()).with_kind(error.kind()))?;
        whole_floats_to_integers(&mut json);
        let shape = Shape::of::<T>();
        // Lua cannot tell an empty list from an empty object, and options may be left out.
        if shape.is_table && (json == json!([]) || (json.is_null() && !shape.is_optional)) {
            json = json!({});
        }
        if let Some(known) = shape.fields {
            match &json {
                Json::Object(given) => given.keys().try_for_each(|key| self.check_option(key, known))?,
                Json::Null => {}
                _ => return Err(self.wrong(&format!("expected a table of options ({})", known.join(", ")))),
            }
        }
        let parsed = serde_path_to_error::deserialize(&json).map_err(|cause| {
            let problem = cause.inner().to_string().replace("invalid type:", "got").replace("invalid value:", "got");
            let problem = problem
                .replace("got null", "got nil")
                .replace("got map", "got a table")
                .replace("got sequence", "got a list");
            let problem = problem.replace("expected struct Query", "expected a locator");
            self.wrong(&if cause.path().iter().len() == 0 { problem } else { format!("`{}`: {problem}", cause.path()) })
        });
        shorten_locators(&mut json);
        self.taken.push(json);
        parsed
    }

    fn check_option(&self, key: &str, known: &[&str]) -> Result<()> {
        if known.contains(&key) { Ok(()) } else { Err(unknown_name(&format!("option of {}:", self.name), key, known)) }
    }

    pub fn wrong(&self, problem: &str) -> Error {
        Error::usage(format!("bad argument {} to {}: {problem}", self.taken.len() + 1, self.name))
    }

    /// An argument too many is most often options in the wrong place, which must not go unheard.
    pub fn check_all_taken(&self, has_options: bool) -> Result<()> {
        let hint = if has_options { "options go in one table, last" } else { "it has no options" };
        match self.values.iter().any(|value| !value.is_nil()) {
            true => Err(self.wrong("it takes no more arguments").with_hint(hint)),
            false => Ok(()),
        }
    }
}

fn depth_of(json: &Json) -> usize {
    let inner = json.as_array().into_iter().flatten().chain(json.as_object().into_iter().flat_map(|it| it.values()));
    1 + inner.map(depth_of).max().unwrap_or(0)
}

/// The history shows a locator as it was written, and not its steps.
fn shorten_locators(json: &mut Json) {
    match json {
        Json::Object(fields) if fields.contains_key("steps") && fields.contains_key("written") => {
            *json = fields["written"].take()
        }
        Json::Object(fields) => fields.values_mut().for_each(shorten_locators),
        Json::Array(items) => items.iter_mut().for_each(shorten_locators),
        _ => {}
    }
}

/// Lua's `/` always gives a float.
pub(super) fn whole_floats_to_integers(json: &mut Json) {
    match json {
        Json::Number(number) if number.is_f64() => {
            if let Some(whole) = number.as_f64().filter(|float| float.fract() == 0.0 && float.abs() < 2_f64.powi(53)) {
                *json = (whole as i64).into();
            }
        }
        Json::Array(items) => items.iter_mut().for_each(whole_floats_to_integers),
        Json::Object(fields) => fields.values_mut().for_each(whole_floats_to_integers),
        _ => {}
    }
}

/// Something that a binding can take as a parameter.
pub(super) trait Argument: Sized + Send + 'static {
    fn take(call: &mut Call) -> Result<Self>;

    /// The names of its options, if it is a table of them.
    fn options() -> Option<Vec<&'static str>> {
        None
    }
}

impl<T: DeserializeOwned + Send + 'static> Argument for T {
    fn take(call: &mut Call) -> Result<Self> {
        let value = call.next();
        call.read(&value)
    }

    fn options() -> Option<Vec<&'static str>> {
        Shape::of::<T>().fields.map(Vec::from)
    }
}

/// A binding declares a parameter as sensitive by giving it this type.
impl Argument for SensitiveText {
    fn take(call: &mut Call) -> Result<Self> {
        let text = Self::new(&String::take(call)?);
        call.sensitive_arguments.inputs.push(text.clone());
        Ok(text)
    }
}

/// The name of a key or a chord, which is sensitive if it types a character.
pub(super) struct KeyName(pub SensitiveText);

impl Argument for KeyName {
    fn take(call: &mut Call) -> Result<Self> {
        let key = SensitiveText::from_key(&String::take(call)?);
        call.sensitive_arguments.inputs.push(key.clone());
        Ok(Self(key))
    }
}

/// Any value, as it is.
pub(super) struct Raw(pub Value);

/// All the remaining values.
pub(super) struct Rest(pub Vec<Value>);

pub(super) struct Callback(pub Function);

/// A function that may be left out.
pub(super) struct MaybeCallback(pub Option<Function>);

/// One `T`, or a list of them.
pub(super) struct Several<T>(pub Vec<T>);

/// The calling script, for a binding that needs more than its receiver. It takes no argument.
pub(super) struct Caller {
    pub lua: Lua,
    pub session: Arc<Session>,
}

impl Argument for Raw {
    fn take(call: &mut Call) -> Result<Self> {
        call.taken.push(Json::Null);
        Ok(Self(call.next()))
    }
}

impl Argument for Rest {
    fn take(call: &mut Call) -> Result<Self> {
        Ok(Self(call.values.drain(..).collect()))
    }
}

impl Argument for Callback {
    fn take(call: &mut Call) -> Result<Self> {
        let value = call.next();
        let function = value
            .as_function()
            .ok_or_else(|| call.wrong(&format!("got {}, expected a function", value.type_name())))?;
        call.taken.push(Json::Null);
        Ok(Self(function.clone()))
    }
}

impl Argument for MaybeCallback {
    fn take(call: &mut Call) -> Result<Self> {
        let is_given = call.values.front().is_some_and(|value| !value.is_nil());
        Ok(Self(is_given.then(|| Callback::take(call)).transpose()?.map(|Callback(function)| function)))
    }
}

impl<T: DeserializeOwned + Send + 'static> Argument for Several<T> {
    fn take(call: &mut Call) -> Result<Self> {
        let value = call.next();
        let is_list = value.as_table().is_some_and(|table| table.raw_len() > 0 || table.is_empty());
        if is_list { call.read(&value).map(Self) } else { call.read(&value).map(|one| Self(vec![one])) }
    }
}

impl Argument for Caller {
    fn take(call: &mut Call) -> Result<Self> {
        Ok(Self { lua: call.lua.clone(), session: call.session.clone() })
    }
}

/// What a type asks a deserializer for, found by offering it one that gives nothing.
#[derive(Default)]
struct Shape {
    is_optional: bool,
    is_table: bool,
    fields: Option<&'static [&'static str]>,
}

impl Shape {
    fn of<T: DeserializeOwned>() -> Self {
        let mut shape = Self::default();
        let _ = T::deserialize(&mut shape);
        shape
    }
}

impl<'de> de::Deserializer<'de> for &mut Shape {
    type Error = de::value::Error;

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Self::Error> {
        Err(de::Error::custom(""))
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Self::Error> {
        self.is_optional = true;
        visitor.visit_some(self)
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Self::Error> {
        self.is_table = true;
        self.deserialize_any(visitor)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Self::Error> {
        if name == "Query" {
            return self.deserialize_any(visitor);
        }
        self.fields = Some(fields);
        self.deserialize_map(visitor)
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf unit unit_struct
        newtype_struct seq tuple tuple_struct enum identifier ignored_any
    }
}

impl Caller {
    pub fn permit(&self) -> &crate::base::Permit {
        &self.session.host.permit
    }
}
