use proptest::prelude::*;
use serde_json::{Map, Value, json};

use super::{Dialect, rewrite};

const DIALECTS: [&Dialect; 4] = [&Dialect::OPENAI, &Dialect::ANTHROPIC, &Dialect::GEMINI, &Dialect::OLLAMA];

fn holding(schema: Value) -> Value {
    json!({ "type": "object", "properties": { "it": schema }, "required": ["it"], "additionalProperties": false })
}

fn rewritten(schema: Value, dialect: &Dialect) -> Option<Value> {
    rewrite(&holding(schema), dialect).map(|root| root["properties"]["it"].clone())
}

/// A schema, and a value that fits it with no property left out.
fn schema_and_value() -> impl Strategy<Value = (Value, Value)> {
    let leaf = prop::sample::select(vec![
        (json!({ "type": "string", "pattern": "\\d", "maxLength": 5000, "description": "a code" }), json!("a1")),
        (json!({ "type": ["string", "null"], "format": "date" }), json!(null)),
        (json!({ "type": "integer", "minimum": 1, "default": 1 }), json!(2)),
        (json!({ "type": ["string", "null"], "enum": ["a", "b", null] }), json!("b")),
        (json!({ "enum": [1, "one", true] }), json!(1)),
        (json!({ "const": "only" }), json!("only")),
        (json!({ "$ref": "#/$defs/money", "description": "a price" }), json!(1.5)),
    ]);
    leaf.prop_recursive(4, 16, 3, |inner| {
        let names = prop::sample::select(vec!["name", "type", "$ref", "properties", "pattern", "anyOf"]);
        let object = prop::collection::btree_map(names, (inner.clone(), any::<bool>()), 1..4).prop_map(|fields| {
            let required: Vec<_> = fields.iter().filter(|(_, (_, needed))| *needed).map(|(name, _)| *name).collect();
            let (properties, value): (Map<_, _>, Map<_, _>) = (fields.into_iter())
                .map(|(name, ((schema, value), _))| ((name.to_owned(), schema), (name.to_owned(), value)))
                .unzip();
            (json!({ "type": "object", "properties": properties, "required": required }), value.into())
        });
        prop_oneof![
            object,
            inner
                .clone()
                .prop_map(|(items, item)| (json!({ "type": "array", "items": items, "maxItems": 9 }), json!([item]))),
            (inner.clone(), inner.clone()).prop_map(|((a, _), (b, value))| (json!({ "anyOf": [a, b] }), value)),
            inner.prop_map(|(schema, value)| (json!({ "allOf": [schema], "description": "wrapped" }), value)),
        ]
    })
    .prop_map(|(schema, value)| {
        let mut root = holding(schema);
        root["$defs"] = json!({ "money": { "type": "number", "exclusiveMinimum": 0 } });
        (root, json!({ "it": value }))
    })
}

/// Any JSON, rich in the words of schemas.
fn nonsense() -> impl Strategy<Value = Value> {
    let words = |text: &'static str| prop::sample::select(text.split(' ').collect::<Vec<_>>());
    let leaf = prop_oneof![
        words("object array null # #/properties/it #/%ff").prop_map(Value::from),
        any::<bool>().prop_map(Value::from)
    ];
    leaf.prop_recursive(5, 40, 4, move |inner| {
        let keyword = words("type properties items required enum const anyOf oneOf allOf $ref $defs $id description");
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
            prop::collection::vec((keyword, inner), 0..4).prop_map(Value::from_iter),
        ]
    })
}

fn assert_plain(schema: &Value, dialect: &Dialect) {
    let keywords: Vec<_> = schema.as_object().unwrap().keys().filter(|keyword| *keyword != "description").collect();
    match keywords.iter().map(|keyword| keyword.as_str()).collect::<Vec<_>>()[..] {
        ["type"] | ["type", "enum"] => {}
        ["type", "items"] => assert_plain(&schema["items"], dialect),
        ["anyOf"] => schema["anyOf"].as_array().unwrap().iter().for_each(|branch| assert_plain(branch, dialect)),
        ["type", "properties", "required", "additionalProperties"] => {
            let properties = schema["properties"].as_object().unwrap();
            assert!(!dialect.requires_every_property || schema["required"] == json!(Vec::from_iter(properties.keys())));
            properties.values().for_each(|property| assert_plain(property, dialect));
        }
        _ => panic!("not plain: {schema}"),
    }
}

proptest! {
    #![proptest_config(crate::base::seeded())]
    #[test]
    fn a_rewritten_schema_is_plain_and_still_takes_a_right_answer((schema, value) in schema_and_value()) {
        prop_assert!(jsonschema::is_valid(&schema, &value));
        for dialect in DIALECTS {
            let rewritten = rewrite(&schema, dialect).unwrap();
            assert_plain(&rewritten, dialect);
            prop_assert!(jsonschema::is_valid(&rewritten, &value), "{} refuses {}", rewritten, value);
            prop_assert_eq!(jsonschema::is_valid(&rewritten, &json!({ "it": { "stray": 1 } })), false);
            prop_assert_eq!(rewrite(&rewritten, dialect), Some(rewritten));
        }
    }

    #[test]
    fn nonsense_is_rewritten_plainly_or_not_at_all(schema in nonsense()) {
        for dialect in DIALECTS {
            rewritten(schema.clone(), dialect).iter().for_each(|schema| assert_plain(schema, dialect));
        }
    }
}

#[test]
fn limits_move_into_the_description() {
    let schema = json!({ "type": "integer", "description": "stars", "minimum": 1, "maximum": 5 });
    let expected = json!({ "type": "integer", "description": "stars; minimum: 1; maximum: 5" });
    assert_eq!(rewritten(schema, &Dialect::ANTHROPIC), Some(expected));
}

#[test]
fn only_openai_turns_optional_into_nullable() {
    let schema = json!({ "type": "object", "properties": { "z": { "enum": ["x"] }, "a": { "type": "null" } } });
    let strict = rewritten(schema.clone(), &Dialect::OPENAI).unwrap();
    assert_eq!(strict["required"], json!(["z", "a"]));
    assert!(jsonschema::is_valid(&strict, &json!({ "z": null, "a": null })));
    assert_eq!(rewritten(schema, &Dialect::ANTHROPIC).unwrap()["required"], json!([]));
}

#[test]
fn a_nested_schema_keeps_its_definitions_and_intersections() {
    let schema = json!({
        "allOf": [
            { "$ref": "#/definitions/named" },
            { "properties": { "age": { "type": "integer" } }, "required": ["age"] },
        ],
        "definitions": { "named": { "properties": { "name": { "type": "string" } }, "required": ["name"] } },
    });
    assert_eq!(rewritten(schema, &Dialect::GEMINI).unwrap()["required"], json!(["name", "age"]));
}

#[test]
fn what_cannot_be_closed_is_left_free_or_given_up() {
    for schema in [
        json!({}),
        json!({ "enum": [] }),
        json!({ "type": "object" }),
        json!({ "type": "object", "additionalProperties": { "type": "string" } }),
        json!({ "type": "array", "prefixItems": [{ "type": "string" }] }),
        json!({ "type": "array", "items": { "$ref": "#" } }),
        json!({ "$ref": "other.json" }),
    ] {
        assert_eq!(rewritten(schema.clone(), &Dialect::OPENAI), None, "{schema}");
        assert!(rewritten(schema, &Dialect::OLLAMA).is_some());
    }
}

#[test]
fn a_schema_over_a_providers_limit_is_given_up() {
    let unions = |count| {
        let fields = (0..count).map(|n| (format!("p{n}"), json!({ "type": ["string", "null"] })));
        json!({ "type": "object", "properties": Map::from_iter(fields) })
    };
    assert!(rewritten(unions(16), &Dialect::ANTHROPIC).is_some());
    assert!(rewritten(unions(17), &Dialect::ANTHROPIC).is_none());
    assert!(rewritten(json!({ "enum": Vec::from_iter(0..1001) }), &Dialect::OPENAI).is_none());
}

#[test]
fn references_that_double_at_each_level_are_given_up() {
    let next = |level: usize| json!({ "$ref": format!("#/$defs/{}", level + 1) });
    let levels = (0..28).map(|n| (n.to_string(), json!({ "properties": { "a": next(n), "b": next(n) } })));
    let schema = json!({ "$ref": "#/$defs/0", "$defs": Map::from_iter(levels) });
    assert!(rewrite(&schema, &Dialect::OLLAMA).is_none());
}
