//! A tokenizer for Lua source that accepts incomplete input.

/// The class of a token.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Kind {
    Name,
    Keyword,
    Number,
    Text,
    /// A string that the source ends inside.
    OpenText,
    Comment,
    Mark,
}

/// A token and its byte offset in the source.
#[derive(Debug, Clone, Copy)]
#[allow(missing_docs)]
pub struct Token<'a> {
    pub kind: Kind,
    pub start: usize,
    pub text: &'a str,
}

/// The reserved words of Lua 5.4.
pub const KEYWORDS: [&str; 22] = [
    "and", "break", "do", "else", "elseif", "end", "false", "for", "function", "goto", "if", "in", "local", "nil",
    "not", "or", "repeat", "return", "then", "true", "until", "while",
];

impl Token<'_> {
    /// Returns the byte offset after the token.
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    /// Returns true if the token is this operator or punctuation mark.
    pub fn is(&self, mark: &str) -> bool {
        self.kind == Kind::Mark && self.text == mark
    }

    /// What stands between a string's quotes, with its escapes as they are written.
    pub fn inside(&self) -> &str {
        let mark = if self.text.starts_with('[') { self.text[1..].find('[').map_or(1, |at| at + 2) } else { 1 };
        &self.text[mark..self.text.len() - if self.kind == Kind::Text { mark } else { 0 }]
    }
}

/// Returns true if `text` is one identifier.
pub fn is_name(text: &str) -> bool {
    matches!(tokens(text)[..], [Token { kind: Kind::Name, text: name, .. }] if name == text)
}

/// Text as a Lua string.
pub fn quoted(text: &str) -> String {
    let escape = |c: char| match c {
        '"' | '\\' | '\n' | '\t' | '\r' => c.escape_default().to_string(),
        _ if c.is_control() => c.escape_unicode().to_string(),
        _ => c.to_string(),
    };
    format!("\"{}\"", text.chars().map(escape).collect::<String>())
}

/// Everything but the white space.
pub fn tokens(source: &str) -> Vec<Token<'_>> {
    let (mut all, mut rest) = (Vec::new(), source.trim_start());
    while let Some(first) = rest.chars().next() {
        let run = |is_part: fn(char) -> bool| rest.find(|c| !is_part(c)).unwrap_or(rest.len());
        let (kind, length) = match first {
            '-' if rest.starts_with("--") => {
                (Kind::Comment, long_bracket(&rest[2..]).map_or_else(|| run(|c| c != '\n'), |(_, length)| length + 2))
            }
            '"' | '\'' => short_string(rest, first),
            '0'..='9' => (Kind::Number, run(|c| c.is_ascii_alphanumeric() || c == '.')),
            _ if first.is_ascii_alphabetic() || first == '_' => {
                let length = run(|c| c.is_ascii_alphanumeric() || c == '_');
                (if KEYWORDS.contains(&&rest[..length]) { Kind::Keyword } else { Kind::Name }, length)
            }
            _ if ["..", "==", "~=", "<=", ">=", "::"].iter().any(|mark| rest.starts_with(mark)) => (Kind::Mark, 2),
            _ => long_bracket(rest).unwrap_or((Kind::Mark, first.len_utf8())),
        };
        all.push(Token { kind, start: source.len() - rest.len(), text: &rest[..length] });
        rest = rest[length..].trim_start();
    }
    all
}

fn short_string(source: &str, quote: char) -> (Kind, usize) {
    let mut chars = source.char_indices().skip(1);
    while let Some((at, c)) = chars.next() {
        match c {
            '\\' => drop(chars.next()),
            _ if c == quote => return (Kind::Text, at + 1),
            _ => {}
        }
    }
    (Kind::OpenText, source.len())
}

fn long_bracket(source: &str) -> Option<(Kind, usize)> {
    let body = source.strip_prefix('[')?.trim_start_matches('=').strip_prefix('[')?;
    let opening = source.len() - body.len();
    let closing = body.find(&format!("]{}]", "=".repeat(opening - 2)));
    Some(closing.map_or((Kind::OpenText, source.len()), |at| (Kind::Text, at + 2 * opening)))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn strings_and_comments_hide_what_is_in_them() {
        let kinds: Vec<_> = tokens(r#"if a("b\"--", [=[]]]=]) --[[ " ]] 1.5 'é"#).iter().map(|it| it.kind).collect();
        use Kind::*;
        assert_eq!(kinds, [Keyword, Name, Mark, Text, Mark, Text, Mark, Comment, Number, OpenText]);
    }

    proptest! {
        #![proptest_config(crate::base::seeded())]
        #[test]
        fn no_source_loses_a_character(source in r#"[a1.=\-\[\]"'\\é \n]{0,16}"#) {
            let all = tokens(&source);
            let strings = all.iter().filter(|it| matches!(it.kind, Kind::Text | Kind::OpenText));
            prop_assert!(strings.clone().all(|it| it.text.contains(it.inside())));
            prop_assert!(all.iter().all(|it| source[it.start..it.end()] == *it.text));
            let dense = |text: &str| text.split_whitespace().collect::<String>();
            prop_assert_eq!(dense(&all.iter().map(|it| it.text).collect::<String>()), dense(&source));
        }

        #[test]
        fn lua_reads_quoted_text_back(text in r#"[a1"'\\\]é\x00\x1b\u{9b}\r\n]{0,10}"#) {
            prop_assert_eq!(mlua::Lua::new().load(quoted(&text)).eval::<String>().unwrap(), text);
        }
    }
}
