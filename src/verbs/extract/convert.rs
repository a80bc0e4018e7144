//! From a page's text to the values that a schema asks for.

use serde_json::Value;

use super::shape::{Kind, Shape};
use crate::base::parse::{self, Locale};
use crate::base::{Error, ErrorKind, Result};

impl From<String> for Error {
    fn from(problem: String) -> Self {
        Self::new(ErrorKind::Schema, problem)
    }
}

/// Converts data whose single values are the page's text, and whose addresses are whole.
pub fn convert(shape: &Shape, data: &Value, locale: &Locale) -> Result<Value> {
    shape.map(data, "", false, &mut |value, path, kind| {
        convert_value(value, kind, locale).map_err(|error| {
            let summary = format!("{path}: {}", error.summary());
            error.with_summary(summary)
        })
    })
}

fn convert_value(value: &Value, kind: &Kind, locale: &Locale) -> Result<Value> {
    let misfit = |wanted: &str| Error::from(format!("{value} is not {wanted}"));
    Ok(match (kind, value) {
        (Kind::Other(_), _) | (Kind::Boolean, Value::Bool(_)) | (Kind::Number | Kind::Money, Value::Number(_)) => {
            value.clone()
        }
        (Kind::Text, _) => value.as_str().map_or_else(|| value.to_string(), |text| text.trim().to_owned()).into(),
        (Kind::Integer, Value::Number(number)) => {
            let whole = number.as_f64().filter(|float| float.fract() == 0.0 && float.abs() < 2_f64.powi(53));
            number.as_i64().or(whole.map(|float| float as i64)).ok_or_else(|| misfit("a whole number"))?.into()
        }
        (Kind::Integer, Value::String(text)) => convert_value(&parse::number(text, locale)?.into(), kind, locale)?,
        (Kind::Number, Value::String(text)) => parse::number(text, locale)?.into(),
        (Kind::Money, Value::String(text)) => parse::money(text, locale)?.amount.into(),
        (Kind::Date, Value::String(text)) => parse::date(text, locale)?.into(),
        (Kind::Address, Value::String(text)) => {
            url::Url::parse(text).map_err(|_| misfit("an address"))?.as_str().into()
        }
        (Kind::Boolean, Value::String(text)) => match text.trim().to_lowercase().as_str() {
            "true" | "yes" | "✓" | "✔" => true.into(),
            "false" | "no" | "✗" | "✘" => false.into(),
            _ => return Err(misfit("true or false")),
        },
        (Kind::Choice(choices), _) => {
            let written =
                |value: &Value| value.as_str().map_or_else(|| value.to_string(), |text| text.trim().to_lowercase());
            let choice = choices
                .iter()
                .find(|choice| *choice == value)
                .or_else(|| choices.iter().find(|choice| written(choice) == written(value)));
            choice.cloned().ok_or_else(|| misfit(&format!("one of {}", Value::from(choices.clone()))))?
        }
        _ => return Err(misfit("text")),
    })
}
