//! From a selector string to a locator's steps.

use super::query::{Step, TextMatch};
use crate::base::{Error, Pattern, Regex, Result};

pub(super) fn parse(selector: &str) -> Result<Vec<Step>> {
    split(selector).into_iter().map(|part| parse_part(part.trim(), selector)).collect()
}

/// Splits at each `>>` that is outside quotes and brackets.
fn split(selector: &str) -> Vec<&str> {
    let (mut parts, mut start, mut depth, mut quote) = (Vec::new(), 0, 0_usize, None);
    let mut chars = selector.char_indices();
    while let Some((at, c)) = chars.next() {
        // In bare text an apostrophe or a bracket is just a character.
        let literal =
            selector[start..at].trim_start().strip_prefix("text=").is_some_and(|text| !text.trim_start().is_empty());
        match (quote, c) {
            (_, '\\') => drop(chars.next()),
            (Some(open), _) if c == open => quote = None,
            (Some(_), _) => {}
            (None, '>') if depth == 0 && selector[at..].starts_with(">>") => {
                parts.push(&selector[start..at]);
                start = at + 2;
                chars.next();
            }
            _ if literal => {}
            (None, '"' | '\'') => quote = Some(c),
            (None, '[' | '(') => depth += 1,
            (None, ']' | ')') => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    parts.push(&selector[start..]);
    parts
}

fn parse_part(part: &str, whole: &str) -> Result<Step> {
    let engine = part.split_once('=').filter(|(name, _)| name.chars().all(|c| c.is_ascii_alphabetic() || c == '-'));
    let (engine, body) = match engine {
        Some((name, body)) => (name, body.trim()),
        None if ["/", "./", "..", "(/", "(./"].iter().any(|start| part.starts_with(start)) => ("xpath", part),
        None => ("css", part),
    };
    match engine {
        _ if body.is_empty() => Err(Error::usage(format!("the selector {whole:?} is empty, or has an empty part"))),
        "css" => Ok(Step::Css { selector: body.to_owned() }),
        "xpath" => Ok(Step::Xpath { selector: body.to_owned() }),
        "text" => Ok(Step::Text { text: parse_text(body)? }),
        "ref" => parse_ref(body).ok_or_else(|| {
            Error::usage(format!("{body:?} is not a ref"))
                .with_hint("refs look like e12 or f2e7, and come from page:snapshot()")
        }),
        _ => Err(Error::usage(format!("unknown kind of selector `{engine}=`")).with_hint(match engine {
            "role" => "use get_by_role(...)",
            "nth" => "use :nth(...), which counts from 1",
            "id" => "write #id",
            _ => "the kinds are css=, xpath=, text= and ref=",
        })),
    }
}

fn parse_text(body: &str) -> Result<TextMatch> {
    let quoted = |mark| body.strip_prefix(mark)?.strip_suffix(mark);
    if let Some(inner) = quoted('"').or_else(|| quoted('\'')) {
        let mut chars = inner.chars();
        let text = std::iter::from_fn(|| chars.next().map(|c| if c == '\\' { chars.next().unwrap_or(c) } else { c }));
        return Ok(TextMatch::finder(Pattern::Text(text.collect()), true));
    }
    let pattern = match body.strip_prefix('/').and_then(|rest| rest.rsplit_once('/')) {
        Some((source, flags)) if flags.chars().all(|flag| "imsu".contains(flag)) => {
            Pattern::Regex(Regex::new(source, flags)?)
        }
        _ => body.into(),
    };
    Ok(TextMatch::finder(pattern, false))
}

/// A ref as the outline writes it: `e12`, or `f2e7` in a child frame.
pub(super) fn parse_ref(text: &str) -> Option<Step> {
    let digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit()).then(|| text.parse().ok())?;
    let (frame, number) = text.split_once('e')?;
    let frame = if frame.is_empty() { None } else { Some(digits(frame.strip_prefix('f')?)?) };
    Some(Step::Ref { frame, number: digits(number)? })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn chains_split_outside_quotes_and_brackets_only() {
        assert_eq!(split(r#"a[title=">>"] >> text=it's (new >> b"#), [r#"a[title=">>"] "#, " text=it's (new ", " b"]);
    }

    #[test]
    fn each_kind_is_recognised() {
        let steps = parse("//td >> ref=f2e7 >> input[name=q] >> (//a)[2]").unwrap();
        assert!(matches!(
            steps[..],
            [Step::Xpath { .. }, Step::Ref { frame: Some(2), number: 7 }, Step::Css { .. }, Step::Xpath { .. }]
        ));
        for wrong in ["", "a >>", "ref=12", "ref=e+1", "role=button"] {
            assert!(parse(wrong).is_err(), "{wrong}");
        }
    }

    proptest! {
        #![proptest_config(crate::base::seeded())]
        #[test]
        fn quoted_text_comes_back_whole(text in r#"[a-c"'\\>\[( é]{0,12}"#) {
            let quoted = text.replace('\\', "\\\\").replace('"', "\\\"");
            let steps = parse(&format!("a >> text=\"{quoted}\" >> b")).unwrap();
            prop_assert_eq!(steps.len(), 3);
            prop_assert_eq!(&steps[1], &Step::Text { text: TextMatch::finder(Pattern::Text(text), true) });
        }

        #[test]
        fn no_selector_panics(selector in r#"(text=|ref=|>>|[a"'\\\[\]()/é= >]){0,12}"#) {
            prop_assert!(parse(&selector).map_or_else(|error| !error.summary().is_empty(), |steps| !steps.is_empty()));
        }
    }
}
