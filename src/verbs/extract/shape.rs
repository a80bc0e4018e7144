//! What a JSON Schema asks for, in the terms in which a page is read.

use serde_json::{Map, Value, json};

use crate::base::{Error, Result};
use crate::verbs::verb_call::strict_object;

/// A schema that refers to itself has no end, and no page nests its data this deep.
const DEEPEST: usize = 16;

#[derive(Debug, Clone)]
pub struct Shape {
    pub kind: Kind,
    /// Whether it may be missing.
    pub optional: bool,
    /// Whether a missing value is written as null, and not left out.
    pub nullable: bool,
    description: Option<String>,
}

#[derive(Debug, Clone)]
pub enum Kind {
    Text,
    Number,
    Integer,
    Money,
    Boolean,
    Address,
    Date,
    Choice(Vec<Value>),
    List(Box<Shape>),
    Object(Vec<(String, Shape)>),
    /// Something that only the schema itself can describe, which is taken as the model gives it.
    Other(Value),
}

impl Shape {
    pub fn of(schema: &Value) -> Result<Self> {
        Self::read(schema, schema, 0)
    }

    fn read(schema: &Value, root: &Value, depth: usize) -> Result<Self> {
        if depth > DEEPEST {
            return Err(Error::usage(format!(
                "the schema refers to itself, or is nested more than {DEEPEST} levels deep"
            )));
        }
        let description = schema["description"].as_str().map(str::to_owned);
        let described = |inner: Self| Self { description: description.clone().or(inner.description), ..inner };
        if let Some(reference) = schema["$ref"].as_str() {
            let target = reference.strip_prefix('#').and_then(|pointer| root.pointer(pointer));
            let target =
                target.ok_or_else(|| Error::usage(format!("the schema's $ref {reference:?} is not inside it")))?;
            return Self::read(target, root, depth + 1).map(described);
        }
        if let Some([first, second]) = schema["anyOf"].as_array().map(Vec::as_slice)
            && let Some(inner) = [(first, second), (second, first)].iter().find(|(_, other)| other["type"] == "null")
        {
            return Self::read(inner.0, root, depth + 1).map(|inner| Self {
                optional: true,
                nullable: true,
                ..described(inner)
            });
        }

        let types: Vec<&str> = schema["type"]
            .as_array()
            .map_or_else(|| vec![&schema["type"]], Vec::from_iter)
            .into_iter()
            .filter_map(Value::as_str)
            .collect();
        let nullable = types.contains(&"null");
        let plain: Vec<&str> = types.into_iter().filter(|name| *name != "null").collect();
        let kind = match (
            &plain[..],
            schema["format"].as_str(),
            schema["enum"].as_array(),
            schema["properties"].as_object(),
        ) {
            (_, _, Some(choices), _) => {
                Kind::Choice(choices.iter().filter(|choice| !choice.is_null()).cloned().collect())
            }
            (["string"], Some("uri" | "url"), ..) => Kind::Address,
            (["string"], Some("date"), ..) => Kind::Date,
            (["string"], ..) => Kind::Text,
            (["number"], Some("money"), ..) => Kind::Money,
            (["number"], ..) => Kind::Number,
            (["integer"], ..) => Kind::Integer,
            (["boolean"], ..) => Kind::Boolean,
            (["array"], ..) if schema["items"].is_object() => {
                Kind::List(Box::new(Self::read(&schema["items"], root, depth + 1)?))
            }
            (["object"], _, _, Some(properties)) => {
                let is_required =
                    |name: &str| schema["required"].as_array().is_some_and(|names| names.iter().any(|it| it == name));
                let field = |(name, inner): (&String, &Value)| {
                    let inner = Self::read(inner, root, depth + 1)?;
                    Ok((
                        name.clone(),
                        Self {
                            optional: inner.optional || !is_required(name),
                            nullable: inner.nullable && is_required(name),
                            ..inner
                        },
                    ))
                };
                Kind::Object(properties.iter().map(field).collect::<Result<_>>()?)
            }
            _ => Kind::Other(schema.clone()),
        };
        Ok(Self { kind, optional: nullable, nullable, description })
    }

    /// The schema of what a model is to give: the page's own text for everything that is converted here.
    pub fn for_model(&self, optional: bool) -> Value {
        let (mut schema, advice) = match &self.kind {
            Kind::Text => (json!({ "type": "string" }), None),
            Kind::Number | Kind::Integer => (json!({ "type": "string" }), Some("A number, as shown.")),
            Kind::Money => (json!({ "type": "string" }), Some("An amount of money, as shown.")),
            Kind::Date => (json!({ "type": "string" }), Some("A date, as shown.")),
            Kind::Address => (json!({ "type": "string" }), Some("The ref of the link or picture.")),
            Kind::Boolean => (json!({ "type": "boolean" }), None),
            Kind::Choice(choices) if choices.iter().all(Value::is_string) => {
                (json!({ "type": "string", "enum": choices }), None)
            }
            Kind::Choice(choices) => (json!({ "enum": choices }), None),
            Kind::List(item) => (json!({ "type": "array", "items": item.for_model(item.optional) }), None),
            Kind::Object(fields) => {
                let properties: Map<_, _> =
                    fields.iter().map(|(name, field)| (name.clone(), field.for_model(field.optional))).collect();
                (strict_object(properties.into()), None)
            }
            Kind::Other(schema) => return schema.clone(),
        };
        if optional {
            schema = json!({ "anyOf": [schema, { "type": "null" }] });
        }
        let description: Vec<&str> = self.description.as_deref().into_iter().chain(advice).collect();
        if !description.is_empty() {
            schema["description"] = description.join(" ").into();
        }
        schema
    }

    /// Rebuilds `data` with each single value replaced by what `leaf` makes of it, given its path and its shape.
    /// A missing value is an error unless it is optional, or `partial` is set.
    pub fn map<E: From<String>>(
        &self,
        data: &Value,
        path: &str,
        partial: bool,
        leaf: &mut impl FnMut(&Value, &str, &Kind) -> Result<Value, E>,
    ) -> Result<Value, E> {
        let name = if path.is_empty() { "the data" } else { path };
        let is_blank = data.as_str().is_some_and(|text| text.trim().is_empty())
            && (self.optional || !matches!(self.kind, Kind::Text));
        match (&self.kind, data) {
            _ if data.is_null() || is_blank => match self.optional || partial {
                true => Ok(Value::Null),
                false => Err(format!("{name} is missing, and is not optional").into()),
            },
            (Kind::List(item), Value::Array(items)) => {
                items.iter().zip(1..).map(|(it, nth)| item.map(it, &format!("{path}[{nth}]"), false, leaf)).collect()
            }
            // Lua writes an empty object as an empty list.
            (Kind::Object(fields), _) if data.is_object() || *data == json!([]) => {
                let mut mapped = Map::new();
                for (key, field) in fields {
                    let value =
                        field.map(&data[key], format!("{path}.{key}").trim_start_matches('.'), partial, leaf)?;
                    if field.nullable || !value.is_null() {
                        mapped.insert(key.clone(), value);
                    }
                }
                Ok(mapped.into())
            }
            (Kind::List(_), _) => Err(format!("{name} must be a list").into()),
            (Kind::Object(_), _) => Err(format!("{name} must be an object").into()),
            (Kind::Other(_), _) => leaf(data, name, &self.kind),
            (_, Value::Array(_) | Value::Object(_)) => Err(format!("{name} must be a single value").into()),
            (kind, _) => leaf(data, name, kind),
        }
    }
}
