//! Finds the fields of `args` that Lua source reads.

use super::lua_tokens::{Kind, Token, tokens};

/// How one source file uses the global `args`.
#[derive(Debug, Default, PartialEq)]
pub struct ArgumentUsage {
    /// Each `args.NAME` and `args["NAME"]`.
    pub accesses: Vec<ArgumentAccess>,
    /// Whether `args` is used in any other way, as in `pairs(args)`.
    pub has_dynamic_access: bool,
    /// The argument of each `require`, or an empty string if that is not a literal.
    pub required_modules: Vec<String>,
}

/// One read of a field of `args`.
#[derive(Debug, PartialEq)]
pub struct ArgumentAccess {
    /// The name of the field.
    pub name: String,
    /// Whether `or` follows.
    pub has_default: bool,
}

impl ArgumentUsage {
    /// Scans `source`, ignoring its comments and strings.
    pub fn scan(source: &str) -> Self {
        let mut usage = Self::default();
        let mut tokens = tokens(source);
        tokens.retain(|token| token.kind != Kind::Comment);
        for (index, token) in tokens.iter().enumerate() {
            let is_field = index > 0 && (tokens[index - 1].is(".") || tokens[index - 1].is(":"));
            let following = &tokens[index + 1..];
            match token.text {
                "args" if !is_field => match parse_access(following) {
                    Some(access) => usage.accesses.push(access),
                    None => usage.has_dynamic_access = true,
                },
                "require" if !is_field => {
                    let argument =
                        following.iter().find(|token| !token.is("(")).filter(|token| token.kind == Kind::Text);
                    usage.required_modules.push(argument.map_or("", Token::inside).to_owned());
                }
                _ => {}
            }
        }
        usage
    }
}

fn parse_access(tokens: &[Token<'_>]) -> Option<ArgumentAccess> {
    let (name, rest) = match tokens {
        [dot, name, rest @ ..] if dot.is(".") => (name.text, rest),
        [open, name, close, rest @ ..] if open.is("[") && name.kind == Kind::Text && close.is("]") => {
            (name.inside(), rest)
        }
        _ => return None,
    };
    let has_default = rest.iter().find(|token| !token.is(")")).is_some_and(|token| token.text == "or");
    Some(ArgumentAccess { name: name.to_owned(), has_default })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_reads_of_the_global_count() {
        let source = r#"-- args.comment
            local count = tonumber(args.count) or 1
            emit({ email = args["E-Mail"], text = "args.text", other = job.args.other })
            require "csv""#;
        let access = |name: &str, has_default| ArgumentAccess { name: name.into(), has_default };
        let expected = ArgumentUsage {
            accesses: vec![access("count", true), access("E-Mail", false)],
            has_dynamic_access: false,
            required_modules: vec!["csv".into()],
        };
        assert_eq!(ArgumentUsage::scan(source), expected);
        assert!(ArgumentUsage::scan("for name in pairs(args) do end").has_dynamic_access);
    }
}
