//! Rewrites a JSON Schema into the small subset that constrained decoders accept.
//!
//! In that subset each node has one `type` or is an `anyOf` of such nodes, objects are closed, and there are no
//! references. Bounds, patterns and formats move into descriptions: providers reject or ignore many of them, a large
//! `maxLength` crashes Ollama's runner, and the caller checks the answer against the original schema anyway.

mod dialect;
#[cfg(test)]
mod tests;

use serde_json::{Map, Value, json};

pub use self::dialect::Dialect;

type Node = Map<String, Value>;

/// References can double a schema at each level.
const MOST_STEPS: usize = 20_000;
const DEEPEST: usize = 64;

const HINTS: [&str; 12] = [
    "format",
    "pattern",
    "minLength",
    "maxLength",
    "minimum",
    "maximum",
    "exclusiveMinimum",
    "exclusiveMaximum",
    "multipleOf",
    "minItems",
    "maxItems",
    "uniqueItems",
];

/// `schema` for a provider, or `None` if its dialect cannot express it.
pub fn rewrite(schema: &Value, dialect: &Dialect) -> Option<Value> {
    let mut rewriter =
        Rewriter { dialect, scopes: vec![schema.clone()], open_references: Vec::new(), steps: 0, depth: 0 };
    let rewritten = rewriter.schema(schema)?;
    (rewritten["type"] == "object" && dialect.has_room_for(&rewritten)).then_some(rewritten)
}

struct Rewriter<'a> {
    dialect: &'a Dialect,
    /// The root, then each enclosing schema that references may be relative to.
    scopes: Vec<Value>,
    open_references: Vec<String>,
    steps: usize,
    depth: usize,
}

impl Rewriter<'_> {
    fn schema(&mut self, schema: &Value) -> Option<Value> {
        let exact = schema.as_object().and_then(|node| self.node(node.clone()));
        let anything = || json!({ "type": ["string", "number", "boolean", "object", "array", "null"] });
        exact.or_else(|| (self.dialect.has_free_values && self.steps <= MOST_STEPS).then(anything))
    }

    fn node(&mut self, mut node: Node) -> Option<Value> {
        self.steps += 1;
        if self.steps > MOST_STEPS || self.depth > DEEPEST {
            return None;
        }
        let (scopes, references) = (self.scopes.len(), self.open_references.len());
        let marks_of_a_scope = ["$id", "$defs", "definitions"];
        if marks_of_a_scope.iter().any(|keyword| node.contains_key(*keyword)) {
            self.scopes.push(node.clone().into());
            node.retain(|keyword, _| !marks_of_a_scope.contains(&keyword.as_str()));
        }
        self.depth += 1;
        let rewritten = self.flattened(node);
        self.depth -= 1;
        self.scopes.truncate(scopes);
        self.open_references.truncate(references);
        rewritten
    }

    /// Takes away one reference, intersection or union, and goes on with what is left.
    fn flattened(&mut self, mut node: Node) -> Option<Value> {
        if let Some(reference) = node.shift_remove("$ref") {
            let target = self.open(reference.as_str()?)?;
            return self.node(merge(target, node));
        }
        if let Some(part) = node.get_mut("allOf").and_then(Value::as_array_mut).filter(|parts| !parts.is_empty()) {
            let part = part.remove(0);
            return self.node(merge(node, part.as_object()?.clone()));
        }
        let description = node.shift_remove("description");
        let branches = match node.shift_remove("anyOf").or_else(|| node.shift_remove("oneOf")) {
            Some(branches) => (branches.as_array()?.iter())
                .map(|branch| self.node(merge(node.clone(), branch.as_object()?.clone())))
                .collect::<Option<_>>()?,
            None => self.by_type(&node)?,
        };
        let mut rewritten = union(branches)?;
        let hints = HINTS.iter().filter_map(|keyword| Some(format!("{keyword}: {}", node.get(*keyword)?)));
        let mut sentences: Vec<_> = (description.iter().chain(rewritten.get("description")))
            .filter_map(|text| text.as_str().map(str::to_owned))
            .collect();
        let unsaid: Vec<_> = hints.filter(|hint| !sentences.iter().any(|text| text.contains(hint))).collect();
        sentences.extend(unsaid);
        if !sentences.is_empty() {
            rewritten["description"] = sentences.join("; ").into();
        }
        Some(rewritten)
    }

    /// The schema that a reference points at, unless that is already being written out.
    fn open(&mut self, reference: &str) -> Option<Node> {
        if self.open_references.iter().any(|open| open == reference) {
            return None;
        }
        self.open_references.push(reference.to_owned());
        let pointer = percent_encoding::percent_decode_str(reference.strip_prefix('#')?).decode_utf8().ok()?;
        // A schema that was nested in another may still point at its own definitions.
        let base = self.scopes.iter().rfind(|scope| scope.get("$id").is_some()).or(self.scopes.first());
        base.into_iter().chain(self.scopes.iter().rev()).find_map(|scope| scope.pointer(&pointer))?.as_object().cloned()
    }

    /// One branch for each type that `node` allows.
    fn by_type(&mut self, node: &Node) -> Option<Vec<Value>> {
        let types: Vec<&str> = match node.get("type") {
            Some(Value::Array(types)) => types.iter().filter_map(Value::as_str).collect(),
            Some(name) => vec![name.as_str()?],
            None if node.contains_key("properties") => vec!["object"],
            None if node.contains_key("items") => vec!["array"],
            None => Vec::new(),
        };
        if let Some(values) = node.get("const").map(std::slice::from_ref).or_else(|| list(node, "enum")) {
            return literals(values, &types);
        }
        let branch = |name: &&str| match *name {
            "object" => self.object(node),
            "array" if node.contains_key("prefixItems") => None,
            "array" => {
                Some(json!({ "type": "array", "items": self.schema(node.get("items").unwrap_or(&Value::Null))? }))
            }
            "string" | "number" | "integer" | "boolean" | "null" => Some(json!({ "type": name })),
            _ => None,
        };
        types.iter().map(branch).collect()
    }

    fn object(&mut self, node: &Node) -> Option<Value> {
        let none = Node::new();
        let given = node.get("properties").and_then(Value::as_object).unwrap_or(&none);
        let wanted = list(node, "required").unwrap_or_default();
        let is_free_form = match node.get("additionalProperties") {
            Some(Value::Bool(false)) => false,
            Some(Value::Object(others)) if !others.is_empty() => true,
            _ => given.is_empty() || wanted.iter().filter_map(Value::as_str).any(|name| !given.contains_key(name)),
        };
        if is_free_form || node.contains_key("patternProperties") {
            return self.dialect.has_free_values.then(|| json!({ "type": "object" }));
        }
        let (mut properties, mut required) = (Node::new(), Vec::new());
        for (name, schema) in given {
            let is_wanted = wanted.iter().any(|wanted| wanted == name);
            let mut property = self.schema(schema)?;
            if !is_wanted && self.dialect.requires_every_property {
                property = nullable(property)?;
            }
            required.extend((is_wanted || self.dialect.requires_every_property).then_some(name));
            properties.insert(name.clone(), property);
        }
        Some(json!({ "type": "object", "properties": properties, "required": required, "additionalProperties": false }))
    }
}

fn list<'a>(node: &'a Node, keyword: &str) -> Option<&'a [Value]> {
    node.get(keyword)?.as_array().map(Vec::as_slice)
}

/// One node that asks for what both do. Where they set the same limit, `second`'s is kept.
fn merge(mut first: Node, second: Node) -> Node {
    for (keyword, value) in second {
        match (keyword.as_str(), first.get_mut(&keyword), value) {
            ("required" | "allOf", Some(Value::Array(known)), Value::Array(more)) => known.extend(more),
            ("properties", Some(Value::Object(known)), Value::Object(more)) => {
                for (name, schema) in more {
                    let both = known.get(&name).map(|known| json!({ "allOf": [known, schema] }));
                    known.insert(name, both.unwrap_or(schema));
                }
            }
            (.., value) => _ = first.insert(keyword, value),
        }
    }
    first
}

/// The branches of an enum: Anthropic and Gemini take only enums of one type.
fn literals(values: &[Value], types: &[&str]) -> Option<Vec<Value>> {
    if values.iter().any(|value| value.is_array() || value.is_object()) {
        return None;
    }
    let allows = |name| types.is_empty() || types.contains(&name);
    let branch = |name, fits: fn(&Value) -> bool| {
        let own: Vec<_> = values.iter().filter(|value| fits(value)).collect();
        let is_listed = !matches!(name, "boolean" | "null");
        (allows(name) && !own.is_empty())
            .then(|| if is_listed { json!({ "type": name, "enum": own }) } else { json!({ "type": name }) })
    };
    let is_whole = |value: &Value| value.as_f64().is_some_and(|number| number.fract() == 0.0);
    let numbers = branch("number", Value::is_number).or_else(|| branch("integer", is_whole));
    let branches = [
        branch("string", Value::is_string),
        numbers,
        branch("boolean", Value::is_boolean),
        branch("null", Value::is_null),
    ];
    Some(branches.into_iter().flatten().collect())
}

/// Any of `branches`, with nested unions spread out and repeats dropped. There is no union of nothing.
fn union(branches: Vec<Value>) -> Option<Value> {
    let mut flat: Vec<&Value> = Vec::new();
    for branch in &branches {
        for single in branch["anyOf"].as_array().map_or(std::slice::from_ref(branch), Vec::as_slice) {
            if !flat.contains(&single) {
                flat.push(single);
            }
        }
    }
    let mut rewritten = match flat.as_slice() {
        [] => return None,
        [only] => (*only).clone(),
        several => json!({ "anyOf": several }),
    };
    let mut nested = branches.iter().filter(|branch| branch.get("anyOf").is_some());
    if let Some(description) = nested.find_map(|branch| branch.get("description")) {
        rewritten["description"] = description.clone();
    }
    Some(rewritten)
}

/// `schema` or null, which the caller takes for a missing property.
fn nullable(schema: Value) -> Option<Value> {
    if schema["type"] == "null" { Some(schema) } else { union(vec![schema, json!({ "type": "null" })]) }
}
