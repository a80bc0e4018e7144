//! `--env-file`: `NAME=value` lines whose values are literal, with no variable expansion and no escapes.

use std::path::Path;

use moonhand::base::files::read_text;
use moonhand::{Error, Result};

/// Sets each variable in the file that is not already set. Must be called before any thread starts.
pub fn load_env_file(path: &Path) -> Result<()> {
    for (name, value) in parse_variables(&read_text(path)?).map_err(|error| error.in_file("read", path))? {
        if std::env::var_os(&name).is_none() {
            // SAFETY: the process has one thread at this point, so nothing reads the environment concurrently.
            unsafe { std::env::set_var(name, value) };
        }
    }
    Ok(())
}

/// Errors name the line number and never quote the line, which may contain a secret.
fn parse_variables(text: &str) -> Result<Vec<(String, String)>> {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let mut lines = (1..).zip(text.lines());
    let mut variables = Vec::new();
    while let Some((line_number, line)) = lines.next() {
        let line = line.trim_start();
        if line.is_empty() || line.starts_with('#') {
            continue;
        }
        let assignment = line.strip_prefix("export ").unwrap_or(line).split_once('=');
        let (name, source) = assignment
            .map(|(name, source)| (name.trim(), source))
            .filter(|(name, _)| is_variable_name(name))
            .ok_or_else(|| Error::usage(format!("line {line_number} is not NAME=value")))?;
        let to_error = |problem: &str| Error::usage(format!("line {line_number}: the value of {name} {problem}"));
        let value = match source.trim_start().chars().next() {
            Some(quote @ ('"' | '\'')) => {
                parse_quoted_value(&source.trim_start()[1..], quote, lines.by_ref().map(|(_, line)| line)).ok_or_else(
                    || {
                        to_error("starts with a quote but does not end with one")
                            .with_hint("put the whole value in quotes")
                    },
                )?
            }
            _ => parse_unquoted_value(source).ok_or_else(|| {
                to_error("has a # that may start a comment")
                    .with_hint("put the value in quotes, or put a space after the # of a comment")
            })?,
        };
        if value.contains('\0') {
            return Err(to_error("contains a NUL character"));
        }
        variables.push((name.to_owned(), value));
    }
    Ok(variables)
}

fn is_variable_name(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|character| character.is_ascii_alphanumeric() || "_.".contains(character))
}

fn is_empty_or_comment(text: &str) -> bool {
    text.trim().is_empty() || (text.starts_with(char::is_whitespace) && text.trim_start().starts_with('#'))
}

/// A `#` with white space on both sides starts a comment. Returns `None` for one with white space only before it.
fn parse_unquoted_value(source: &str) -> Option<String> {
    let Some((index, _)) = source.match_indices('#').find(|(index, _)| source[..*index].ends_with([' ', '\t'])) else {
        return Some(source.trim().to_owned());
    };
    let is_comment = source[index + 1..].chars().next().is_none_or(char::is_whitespace);
    is_comment.then(|| source[..index].trim().to_owned())
}

/// The value ends at the first `quote` that only a comment follows. It spans lines only if it contains no `quote`.
fn parse_quoted_value<'a>(first_line: &'a str, quote: char, lines: impl Iterator<Item = &'a str>) -> Option<String> {
    let mut value = String::new();
    for line in std::iter::once(first_line).chain(lines) {
        let mut quote_indexes = line.match_indices(quote).map(|(index, _)| index);
        let end = if value.is_empty() {
            quote_indexes.find(|index| is_empty_or_comment(&line[index + 1..]))
        } else {
            quote_indexes.next().filter(|index| is_empty_or_comment(&line[index + 1..]))
        };
        match end {
            Some(end) => return Some(value + &line[..end]),
            None if line.contains(quote) => return None,
            None => value.extend([line, "\n"]),
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    fn parse_value(source: &str) -> Result<String, String> {
        let variables = parse_variables(&format!("# Login\n\nA={source}\nB=\"2\"\n"));
        let variables = variables.map_err(|error| error.summary().to_owned())?;
        assert_eq!(variables[1..], [("B".to_owned(), "2".to_owned())]);
        Ok(variables[0].1.clone())
    }

    #[test]
    fn values_are_literal() {
        for (source, expected) in [
            ("pa$$word1", "pa$$word1"),
            ("${HOME}\\n", "${HOME}\\n"),
            ("\"C:\\new\\$x\"", "C:\\new\\$x"),
            ("it's two words ", "it's two words"),
            ("#a#b=c", "#a#b=c"),
            ("a # a comment", "a"),
            (" # a comment", ""),
            ("'a #b' # it's a comment", "a #b"),
            ("\"a\"b\"", "a\"b"),
            ("\"first\nsecond\"", "first\nsecond"),
        ] {
            assert_eq!(parse_value(source), Ok(expected.to_owned()), "{source}");
        }
    }

    #[test]
    fn an_ambiguous_value_is_rejected_without_being_quoted() {
        for source in ["hunter #2", "\"hunter2", "'hunter'2", "hunter\0"] {
            let message = parse_value(source).unwrap_err();
            assert!(message.starts_with("line 3: the value of A ") && !message.contains("hunter"), "{message}");
        }
    }

    proptest! {
        #![proptest_config(Config { cases: 256, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]
        #[test]
        fn a_value_without_white_space_round_trips(
            value in r#"[a$\\#=][a1$\\#="'{}`é]{0,8}"#,
            quote in prop::sample::select(&["", "'", "\""]),
            line_ending in prop::sample::select(&["\n", "\r\n", "\r"]),
        ) {
            let text = format!("# Login{line_ending}export A={quote}{value}{quote}{line_ending}");
            prop_assert_eq!(parse_variables(&text).unwrap(), [("A".to_owned(), value)]);
        }
    }
}
