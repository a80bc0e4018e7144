//! A script's text for others to read. Any string or comment may spell a password out, typed yet or not.

use moonhand::base::lua_tokens::{Kind, Token, tokens};
use moonhand::secrets::{MASK, SecretRegistry};
use moonhand::string_value;

/// `source` with the same lines, no comments, and only the strings that name an element, a module, a secret or a test.
pub fn without_strings(source: &str) -> String {
    let (all, mut rewritten, mut done) = (tokens(source), String::new(), 0);
    for (at, token) in all.iter().enumerate() {
        let stand_in = match token.kind {
            Kind::Comment => String::new(),
            Kind::Text if takes_a_name(&all[..at]) => continue,
            Kind::Text | Kind::OpenText => format!("\"{}\"", MASK),
            _ => continue,
        };
        rewritten.extend([&source[done..token.start], &stand_in].into_iter().chain(token.text.matches('\n')));
        done = token.end();
    }
    rewritten + &source[done..]
}

/// Returns true if a string literal in `source` contains a secret that its escapes may hide from masking.
pub fn has_escaped_secret(source: &str, secrets: &SecretRegistry) -> bool {
    let literals = tokens(source).into_iter().filter(|token| token.kind == Kind::Text && token.text.contains('\\'));
    literals.filter_map(|token| string_value(&secrets.mask(token.text))).any(|text| secrets.contains_secret(&text))
}

fn takes_a_name(before: &[Token<'_>]) -> bool {
    let [.., call, open] = before else { return false };
    open.is("(") && (call.text.starts_with("get_by_") || ["locator", "require", "secret", "test"].contains(&call.text))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_names_are_left_and_lines_keep_their_numbers() {
        let source = "local word = [[a\nb]] -- c\npage:get_by_label('Name'):fill('d', { timeout = 5 })\nlocator('e";
        let expected =
            "local word = \"***\"\n \npage:get_by_label('Name'):fill(\"***\", { timeout = 5 })\nlocator(\"***\"";
        assert_eq!(without_strings(source), expected);
    }
}
