//! The lines that worked, as a script.

use std::collections::BTreeSet;

use moonhand::browser::Query;
use moonhand::{Shown, Syntax, syntax_of};

use moonhand::base::lua_tokens::{Kind, Token, quoted, tokens};
use moonhand::secrets::SecretRegistry;

/// What a line was for, which says how a script does the same.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// It has an effect, or no value.
    Doing,
    /// Its value was wanted, so the script prints that.
    Reading,
    /// It only looked at a locator or a function, so the script has no use for it.
    Looking,
}

impl Purpose {
    /// `wanted` is the line's value, if it gave one and took no step.
    pub fn of(source: &str, wanted: Option<&Shown>) -> Self {
        const NARROWING: [&str; 7] = ["locator", "filter", "or_", "first", "last", "nth", "regex"];
        let only_finds = |pair: &[Token<'_>]| {
            let is_call = pair[1].is("(") || pair[1].is("{") || pair[1].kind == Kind::Text;
            !is_call
                || pair[0].kind != Kind::Name
                || pair[0].text.starts_with("get_by_")
                || NARROWING.contains(&pair[0].text)
        };
        match wanted {
            Some(Shown::Matches(..) | Shown::Opaque(_)) if tokens(source).windows(2).all(only_finds) => Self::Looking,
            Some(Shown::Matches(..) | Shown::Opaque(_)) | None => Self::Doing,
            Some(_) => Self::Reading,
        }
    }
}

struct Line {
    source: String,
    purpose: Purpose,
    /// Whether it set `_`, and whether a later line read that.
    gave_value: bool,
    is_needed: bool,
}

#[derive(Default)]
pub struct Transcript(Vec<Line>);

impl Transcript {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn add(&mut self, source: &str, purpose: Purpose, gave_value: bool, refs: &[(String, Query)]) {
        let all = tokens(source);
        let declares = |at: usize| at > 0 && matches!(all[at - 1].text, "for" | "local");
        let first_use = all.iter().position(|token| token.kind == Kind::Name && token.text == "_");
        if first_use.is_some_and(|at| !declares(at))
            && let Some(giver) = self.0.iter_mut().rfind(|line| line.gave_value)
        {
            giver.is_needed = true;
        }
        // A `return` would end the script there.
        let source = match all.first() {
            Some(first) if first.text == "return" => &source[first.end()..],
            Some(_) => source,
            None => return,
        };
        self.0.push(Line { source: without_refs(source.trim(), refs), purpose, gave_value, is_needed: false });
    }

    /// The script. Secrets that were spelt out come from the environment in it.
    pub fn script(&self, secrets: &SecretRegistry) -> String {
        self.0.iter().filter_map(Line::statement).map(|it| without_secrets(&it, secrets) + "\n").collect()
    }
}

impl Line {
    fn statement(&self) -> Option<String> {
        let Self { source, purpose, is_needed, .. } = self;
        let syntax = syntax_of(source);
        let code = tokens(source).into_iter().rfind(|token| token.kind != Kind::Comment && !token.is(";"));
        let (value, comment) = source.split_at(code.map_or(0, |token| token.end()));
        Some(match (syntax, purpose) {
            (Syntax::Statements, _) => source.clone(),
            (_, Purpose::Reading) if *is_needed => format!("local _ = {source}\nprint(_)"),
            _ if *is_needed => format!("local _ = {source}"),
            (_, Purpose::Looking) => return None,
            (_, Purpose::Reading) => format!("print({value}){comment}"),
            (Syntax::Call, Purpose::Doing) => source.clone(),
            (_, Purpose::Doing) => format!("do local _ = {value} end{comment}"),
        })
        // It would otherwise call whatever the line before ends in.
        .map(|statement| if statement.starts_with('(') { format!(";{statement}") } else { statement })
    }
}

/// Whether a script still has a ref, which holds only on the page that gave it out.
pub fn has_refs(script: &str) -> bool {
    tokens(script).iter().any(|token| token.kind == Kind::Text && token.inside().trim_start().starts_with("ref="))
}

/// The names that a script gives to `secret`.
pub fn secrets_used(script: &str) -> BTreeSet<String> {
    let all = tokens(script);
    let calls = all.windows(3).filter(|it| it[0].text == "secret" && it[1].is("(") && it[2].kind == Kind::Text);
    calls.map(|call| call[2].inside().to_owned()).collect()
}

fn without_refs(source: &str, refs: &[(String, Query)]) -> String {
    let (all, mut rewritten, mut done) = (tokens(source), String::new(), 0);
    for (at, name) in all.iter().enumerate().filter(|(_, token)| token.kind == Kind::Name && token.text == "locator") {
        let (selector, last) = match &all[at + 1..] {
            [open, selector, close, ..] if open.is("(") && close.is(")") => (selector, close),
            [selector, ..] => (selector, selector),
            [] => continue,
        };
        let is_it = |(used, _): &&(String, Query)| selector.kind == Kind::Text && selector.inside() == used;
        if let Some((_, query)) = refs.iter().find(is_it) {
            let receiver = if at > 0 && all[at - 1].is(":") { "" } else { "page:" };
            rewritten += &format!("{}{receiver}{query}", &source[done..name.start]);
            done = last.end();
        }
    }
    rewritten + &source[done..]
}

fn without_secrets(source: &str, secrets: &SecretRegistry) -> String {
    let (all, mut rewritten, mut done) = (tokens(source), String::new(), 0);
    for (at, token) in all.iter().enumerate().filter(|(_, token)| matches!(token.kind, Kind::Text | Kind::Comment)) {
        // Masking ignores case, so it is kept from plain strings, where the password `password` would take a label too.
        let masked =
            || (token.kind == Kind::Comment || token.text.contains('%')).then(|| secrets.mask(token.text).into_owned());
        let calls = (token.kind == Kind::Text).then(|| with_secret_calls(token, secrets)).flatten();
        if let Some(joined) = calls.or_else(masked).filter(|joined| joined != token.text) {
            // A bare string may be a call's argument, or have a method called on it.
            let is_bare = at > 0 && all[at - 1].kind == Kind::Name && token.kind == Kind::Text;
            rewritten += &source[done..token.start];
            rewritten += &if is_bare { format!("({joined})") } else { joined };
            done = token.end();
        }
    }
    rewritten + &source[done..]
}

/// A string that spells out secrets, as an expression that takes them from the environment.
fn with_secret_calls(literal: &Token<'_>, secrets: &SecretRegistry) -> Option<String> {
    let text = moonhand::string_value(literal.text)?;
    let (mut rest, mut parts) = (&*text, Vec::new());
    while let Some((span, name)) = secrets.find_first_secret(rest) {
        parts.extend((span.start > 0).then(|| quoted(&rest[..span.start])));
        parts.push(format!("secret({})", quoted(&name)));
        rest = &rest[span.end..];
    }
    parts.extend((!parts.is_empty() && !rest.is_empty()).then(|| quoted(rest)));
    (!parts.is_empty()).then(|| parts.join(" .. "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_line_becomes_a_statement_that_does_the_same() {
        let mut transcript = Transcript::default();
        for (source, purpose, gave_value) in [
            ("page:navigate('a')", Purpose::Doing, true),
            ("page:title() -- look", Purpose::Reading, true),
            ("locator('a')", Purpose::Looking, true),
            ("for _, x in ipairs(y) do end", Purpose::Doing, false),
            ("locator('b')", Purpose::Looking, true),
            ("(_):click()", Purpose::Doing, false),
            ("return 1 + 1", Purpose::Reading, true),
        ] {
            transcript.add(source, purpose, gave_value, &[]);
        }
        let expected = "page:navigate('a')\nprint(page:title()) -- look\nfor _, x in ipairs(y) do end\n\
            local _ = locator('b')\n;(_):click()\nprint(1 + 1)\n";
        assert_eq!(transcript.script(&SecretRegistry::default()), expected);
    }

    #[test]
    fn a_password_that_is_a_common_word_leaves_the_code_alone() {
        let (mut transcript, secrets) = (Transcript::default(), SecretRegistry::default());
        secrets.add_password("test").unwrap();
        transcript.add("page:get_by_test_id('Test'):fill('test') -- test", Purpose::Doing, false, &[]);
        assert_eq!(transcript.script(&secrets), "page:get_by_test_id('Test'):fill(secret(\"PASSWORD\")) -- ***\n");
    }

    #[test]
    fn refs_and_secrets_are_replaced_however_they_are_written() {
        let (mut transcript, secrets) = (Transcript::default(), SecretRegistry::default());
        secrets.add_password("mo\"on").unwrap();
        let refs = [("ref=e1".to_owned(), Query::default().locator("#a").unwrap())];
        let source = r#"locator"ref=e1":fill'mo"on' tab:locator('ref=e1'):fill("a mo\"on") f("ref=e1")"#;
        transcript.add(source, Purpose::Doing, false, &refs);
        let script = transcript.script(&secrets);
        let expected = r##"page:locator("#a"):fill(secret("PASSWORD")) tab:locator("#a"):fill("a " .. secret("PASSWORD")) f("ref=e1")"##;
        assert_eq!(
            (script.trim(), secrets_used(&script), has_refs(&script)),
            (expected, ["PASSWORD".to_owned()].into(), true)
        );
    }
}
