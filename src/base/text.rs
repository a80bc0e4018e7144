//! Small operations on text.

use serde_json::Value;

/// `text` trimmed, with each run of white space as one space.
pub fn squeeze(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// A rough count of a model's tokens, on the high side: an outline is denser than prose.
pub fn estimate_tokens(text: &str) -> usize {
    text.len().div_ceil(3)
}

/// Rewrites every string in `value`, leaving keys alone.
pub fn map_strings(value: &mut Value, rewrite: &impl Fn(&str) -> String) {
    match value {
        Value::String(text) => *text = rewrite(text),
        Value::Array(items) => items.iter_mut().for_each(|item| map_strings(item, rewrite)),
        Value::Object(fields) => fields.values_mut().for_each(|field| map_strings(field, rewrite)),
        _ => {}
    }
}

/// Replaces each of `spans`, which are ordered and disjoint, with what `get_replacement` returns for its text.
pub(crate) fn replace_spans<'a, R: AsRef<str>>(
    text: &'a str,
    spans: impl IntoIterator<Item = std::ops::Range<usize>>,
    get_replacement: impl Fn(&str) -> R,
) -> std::borrow::Cow<'a, str> {
    let mut replaced = String::new();
    let mut copied_length = 0;
    for span in spans {
        replaced.push_str(&text[copied_length..span.start]);
        copied_length = span.end;
        replaced.push_str(get_replacement(&text[span]).as_ref());
    }
    if copied_length == 0 { text.into() } else { (replaced + &text[copied_length..]).into() }
}

/// About how many bytes a value takes as text.
pub fn json_size(value: &serde_json::Value) -> usize {
    use serde_json::Value;
    8 + match value {
        Value::String(text) => text.len(),
        Value::Array(items) => items.iter().map(json_size).sum(),
        Value::Object(fields) => fields.iter().map(|(name, field)| name.len() + json_size(field)).sum(),
        _ => 0,
    }
}
