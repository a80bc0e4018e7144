//! What each provider's structured output allows.

use serde_json::Value;

/// One provider's rules for schemas.
#[derive(Debug)]
pub struct Dialect {
    /// Whether an optional property must become a required one that may be null.
    pub(super) requires_every_property: bool,
    /// Whether a part of the answer may be left unconstrained.
    pub(super) has_free_values: bool,
    most: Size,
}

#[derive(Debug, Default)]
struct Size {
    levels: usize,
    properties: usize,
    optional_properties: usize,
    unions: usize,
    enum_values: usize,
    /// In property names and enum values.
    characters: usize,
}

const UNLIMITED: Size = Size {
    levels: usize::MAX,
    properties: usize::MAX,
    optional_properties: usize::MAX,
    unions: usize::MAX,
    enum_values: usize::MAX,
    characters: usize::MAX,
};

impl Dialect {
    pub const OPENAI: Self = Self {
        requires_every_property: true,
        has_free_values: false,
        most: Size { levels: 10, properties: 5000, enum_values: 1000, characters: 120_000, ..UNLIMITED },
    };

    pub const ANTHROPIC: Self =
        Self { most: Size { optional_properties: 24, unions: 16, ..UNLIMITED }, ..Self::GEMINI };

    pub const GEMINI: Self = Self { requires_every_property: false, has_free_values: false, most: UNLIMITED };

    /// Small models need every constraint that they can get, so one free part does not cost them the whole schema.
    pub const OLLAMA: Self = Self { has_free_values: true, ..Self::GEMINI };

    pub(super) fn has_room_for(&self, rewritten: &Value) -> bool {
        let (mut size, most) = (Size::default(), &self.most);
        size.add(rewritten, 1);
        size.levels <= most.levels
            && size.properties <= most.properties
            && size.optional_properties <= most.optional_properties
            && size.unions <= most.unions
            && size.enum_values <= most.enum_values
            && size.characters <= most.characters
    }
}

impl Size {
    fn add(&mut self, schema: &Value, level: usize) {
        let list = |keyword: &str| schema[keyword].as_array().map_or(&[][..], Vec::as_slice);
        self.unions += usize::from(!list("anyOf").is_empty());
        self.enum_values += list("enum").len();
        self.characters += list("enum").iter().filter_map(Value::as_str).map(str::len).sum::<usize>();
        list("anyOf").iter().for_each(|branch| self.add(branch, level));
        if let Some(items) = schema.get("items") {
            self.levels = self.levels.max(level);
            self.add(items, level + 1);
        }
        if let Some(properties) = schema["properties"].as_object() {
            self.levels = self.levels.max(level);
            self.properties += properties.len();
            self.optional_properties += properties.len().saturating_sub(list("required").len());
            for (name, property) in properties {
                self.characters += name.len();
                self.add(property, level + 1);
            }
        }
    }
}
