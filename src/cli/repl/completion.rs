//! What could come next in a line, and which call it is in the middle of.

use std::sync::LazyLock;

use moonhand::browser::PageNames;
use moonhand::definitions::{Definitions, Entry, Function};
use moonhand::{Name, Names};

use moonhand::base::lua_tokens::{KEYWORDS, Kind, Token, is_name, quoted, tokens};

pub static DEFINITIONS: LazyLock<Definitions> = LazyLock::new(Definitions::load);

/// What is known of the console and its page. It is gathered between lines, so that no key waits for either.
#[derive(Default)]
pub struct Knowledge {
    pub variables: Names,
    pub page: PageNames,
}

/// What an expression is known to be.
#[derive(Default, Clone, Copy)]
struct Type<'a> {
    class: &'a str,
    fields: Option<&'a Names>,
}

impl<'a> From<&'a Name> for Type<'a> {
    fn from(name: &'a Name) -> Self {
        Self { class: name.class.as_deref().unwrap_or_default(), fields: Some(&name.fields) }
    }
}

/// Where in a call the line ends.
struct Place<'a> {
    function: &'static Function,
    argument: usize,
    /// Whether it is inside a table that is that argument, and the key there whose value it is at.
    in_table: bool,
    key: Option<&'a str>,
    first_text: Option<&'a str>,
}

/// The fields of a class and of its parents.
pub fn fields_of(class: &str) -> impl Iterator<Item = &'static Entry> + use<> {
    let lineage = DEFINITIONS.class(class.trim_end_matches('?')).into_iter().flat_map(|it| DEFINITIONS.lineage(it));
    lineage.flat_map(|class| &class.fields)
}

/// The functions of a class and of its parents, or of a module. With no name, the globals.
pub fn functions_of(owner: &str) -> Vec<&'static Function> {
    let parents = DEFINITIONS.class(owner).into_iter().flat_map(|class| DEFINITIONS.lineage(class));
    let owners: Vec<_> = parents.map(|class| &*class.name).chain([owner]).collect();
    DEFINITIONS.functions().filter(|function| owners.contains(&function.owner())).collect()
}

/// The strings that a type spells out.
fn literals_of(kind: &'static str) -> Vec<&'static str> {
    let part = |part: &'static str| match DEFINITIONS.alias(part.trim_end_matches("[]")) {
        Some(alias) => literals_of(&alias.kind),
        None => part.strip_prefix('"').and_then(|it| it.strip_suffix('"')).into_iter().collect(),
    };
    kind.split('|').flat_map(part).collect()
}

/// The bracket that is still open at the end of `tokens`.
fn open_bracket(tokens: &[Token<'_>]) -> Option<usize> {
    let mut depth = 0;
    tokens.iter().rposition(|token| {
        depth += i32::from([")", "}", "]"].iter().any(|it| token.is(it)));
        depth -= i32::from(["(", "{", "["].iter().any(|it| token.is(it)));
        depth < 0
    })
}

impl Knowledge {
    /// Where the word that `line` ends in starts, and what it could become.
    pub fn complete(&self, line: &str) -> (usize, Vec<String>) {
        let all = tokens(line);
        let (start, typed, mut choices) = match all.split_last() {
            Some((last, before)) if last.kind == Kind::OpenText => {
                let typed = last.inside();
                return self.complete_text(before, line.len() - typed.len(), typed);
            }
            Some((last, _)) if last.kind == Kind::Comment => return (0, Vec::new()),
            Some((last, before)) if matches!(last.kind, Kind::Name | Kind::Keyword) && last.end() == line.len() => {
                (last.start, last.text, self.names_after(before))
            }
            _ => (line.len(), "", self.names_after(&all)),
        };
        choices.retain(|choice| choice.starts_with(typed) && (!choice.starts_with('_') || !typed.is_empty()));
        choices.sort();
        choices.dedup();
        (start, choices)
    }

    /// The signature of the call that `line` ends in, or in a table of options their names.
    pub fn hint(&self, line: &str) -> Option<String> {
        let all = tokens(line);
        let place = self.place(&all[..all.len() - usize::from(all.last()?.kind == Kind::OpenText)])?;
        let options: Vec<_> = options_at(&place).map(Entry::bare_name).collect();
        Some(match options_at(&place).find(|option| Some(option.bare_name()) == place.key) {
            Some(option) => format!("{}  {}", option.declaration(), option.prose),
            None if place.in_table && !options.is_empty() => options.join(", "),
            None => place.function.signature()[place.function.name.len() - place.function.member().len()..].to_owned(),
        })
    }

    /// The function that an expression names.
    pub fn function_named(&self, expression: &str) -> Option<&'static Function> {
        self.function_at(&tokens(expression))
    }

    /// The class of an expression.
    pub fn class_of<'a>(&'a self, expression: &'a str) -> &'a str {
        self.type_of(&tokens(expression)).class
    }

    fn names_after(&self, before: &[Token<'_>]) -> Vec<String> {
        let members = |object, is_method: bool| {
            let Type { class, fields } = self.type_of(object);
            let fields =
                if class == "string" && is_method { self.variables.get(class).map(|it| &it.fields) } else { fields };
            let live =
                fields.into_iter().flatten().filter(|(_, it)| !is_method || it.class.as_deref() == Some("function"));
            let functions =
                functions_of(class).into_iter().filter(|it| !class.is_empty() && it.name.contains(':') == is_method);
            let defined =
                functions.map(Function::member).chain(fields_of(class).map(Entry::bare_name).filter(|_| !is_method));
            defined.map(str::to_owned).chain(live.map(|(name, _)| name.clone()).filter(|name| is_name(name))).collect()
        };
        match (before.split_last(), self.place(before)) {
            (Some((last, object)), _) if last.is(":") || last.is(".") => members(object, last.is(":")),
            (_, Some(place)) if place.in_table && place.key.is_none() && options_at(&place).next().is_some() => {
                options_at(&place).map(|option| format!("{} = ", option.bare_name())).collect()
            }
            _ => self.variables.keys().cloned().chain(KEYWORDS.map(String::from)).collect(),
        }
    }

    fn complete_text(&self, before: &[Token<'_>], start: usize, typed: &str) -> (usize, Vec<String>) {
        let is_require = before.iter().rev().find(|token| !token.is("(")).is_some_and(|token| token.text == "require");
        let under = |kind: &str| self.page.get(kind).into_iter().flatten().map(String::as_str).collect();
        let roles = || self.page.iter().filter_map(|(kind, names)| Some((kind.strip_prefix("role ")?, names)));
        let every_name = || roles().flat_map(|(_, names)| names).map(String::as_str).collect();
        let place = self.place(before);
        let (mut starts, at) = (vec![0], place.as_ref().map(|it| (it.function.member(), it.argument, it.key)));
        let choices: Vec<&str> = match (at, &place) {
            _ if is_require => {
                DEFINITIONS.classes().map(|it| &*it.name).filter(|it| it.starts_with(char::is_lowercase)).collect()
            }
            (Some(("get_by_role", 0, _)), _) => roles().map(|(role, _)| role).collect(),
            (Some(("get_by_role", _, Some("name"))), Some(place)) => {
                under(&format!("role {}", place.first_text.unwrap_or_default()))
            }
            (Some(("get_by_label", 0, _)), _) => under("label"),
            (Some(("get_by_placeholder", 0, _)), _) => under("placeholder"),
            (Some(("get_by_alt_text", 0, _)), _) => under("alt"),
            (Some(("get_by_test_id", 0, _)), _) => under("data-testid"),
            (Some(("get_by_text", 0, _) | (_, _, Some("has_text" | "has_not_text"))), _) => every_name(),
            (Some(("act" | "observe", 0, _)), _) => {
                starts = typed.match_indices(' ').map(|(at, _)| at + 1).collect();
                every_name()
            }
            (Some((.., Some(key))), Some(place)) => {
                options_at(place).filter(|it| it.bare_name() == key).flat_map(|it| literals_of(&it.kind)).collect()
            }
            (_, Some(place)) => {
                place.function.parameters.get(place.argument).map_or(Vec::new(), |it| literals_of(&it.kind))
            }
            _ => Vec::new(),
        };
        let fitting = starts.into_iter().map(|at| (start + at, starting_with(&choices, &typed[at..])));
        fitting.into_iter().find(|(_, found)| !found.is_empty()).unwrap_or_default()
    }

    fn place<'a>(&self, before: &'a [Token<'a>]) -> Option<Place<'a>> {
        let inner = open_bracket(before)?;
        let in_table = before[inner].is("{");
        // A call with one table needs no round brackets.
        let is_argument = in_table && !before[..inner].last().is_some_and(|token| token.kind == Kind::Name);
        let call = if is_argument { open_bracket(&before[..inner]).filter(|&at| before[at].is("("))? } else { inner };
        let is_own_comma = |at: &usize| before[*at].is(",") && open_bracket(&before[..*at]) == Some(call);
        let key = match before {
            [.., key, equals] if in_table && equals.is("=") => Some(key.text),
            _ => None,
        };
        Some(Place {
            function: self.function_at(&before[..call])?,
            argument: if before[call].is("(") { (call..before.len()).filter(is_own_comma).count() } else { 0 },
            in_table,
            key,
            first_text: before.get(call + 1).filter(|token| token.kind == Kind::Text).map(Token::inside),
        })
    }

    fn function_at(&self, expression: &[Token<'_>]) -> Option<&'static Function> {
        let (owner, name) = match expression {
            [object @ .., mark, name] if mark.is(":") || mark.is(".") => {
                (Some(self.type_of(object).class).filter(|class| !class.is_empty())?, name)
            }
            [.., name] => ("", name),
            [] => return None,
        };
        functions_of(owner).into_iter().find(|function| function.member() == name.text)
    }

    fn type_of<'a>(&'a self, expression: &[Token<'a>]) -> Type<'a> {
        let of_kind = |kind: &'static str| Type { class: kind.trim_end_matches('?'), fields: None };
        let found = match expression {
            [object @ .., dot, name] if dot.is(".") => {
                let Type { class, fields } = self.type_of(object);
                let defined =
                    || fields_of(class).find(|field| field.bare_name() == name.text).map(|it| of_kind(&it.kind));
                fields.and_then(|fields| fields.get(name.text)).map(Type::from).or_else(defined)
            }
            // A module or a class goes by its own name, as `schema` does before it is loaded.
            [.., name] if name.kind == Kind::Name => match self.variables.get(name.text).map(Type::from) {
                Some(known) if !known.class.is_empty() => Some(known),
                known => Some(Type { class: name.text, ..known.unwrap_or_default() }),
            },
            [inside @ .., closing] if closing.kind == Kind::Mark => {
                open_bracket(inside).and_then(|at| match closing.text {
                    "]" => Some(Type { class: self.type_of(&inside[..at]).class.strip_suffix("[]")?, fields: None }),
                    ")" | "}" => Some(of_kind(&self.function_at(&inside[..at])?.results.first()?.kind)),
                    _ => None,
                })
            }
            _ => None,
        };
        found.unwrap_or_default()
    }
}

/// The options that a call takes at a place. Arguments before them may have been left out.
fn options_at(place: &Place<'_>) -> impl Iterator<Item = &'static Entry> + use<> {
    let mut parameters = place.function.parameters.iter().skip(place.argument).flat_map(|it| it.kind.split('|'));
    let is_plain = |kind: &&str| DEFINITIONS.class(kind).is_some_and(|class| !class.has_methods);
    fields_of(parameters.find(is_plain).unwrap_or_default())
}

/// The choices that start with `typed`, as they are written in a string. Its case counts only if some have it.
fn starting_with(choices: &[&str], typed: &str) -> Vec<String> {
    let written = |choice: &&str| {
        let literal = quoted(choice);
        literal[1..literal.len() - 1].replace('\'', "\\'")
    };
    let head = typed.split('\\').next().unwrap_or_default();
    let alike = choices
        .iter()
        .filter(|it| !it.is_empty() && it.get(..head.len()).is_some_and(|it| it.eq_ignore_ascii_case(head)));
    let mut found: Vec<_> = alike.map(written).collect();
    if found.iter().any(|choice| choice.starts_with(typed)) {
        found.retain(|choice| choice.starts_with(typed));
    }
    found.sort();
    found.dedup();
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    fn knowledge() -> Knowledge {
        let holding = |class: &str| Name { class: Some(class.into()), ..Name::default() };
        let row =
            Name { fields: [("total".into(), Name::default()), ("a b".into(), Name::default())].into(), class: None };
        let variables =
            [("page", holding("Page")), ("context", holding("Context")), ("sheet", holding("csv")), ("row", row)];
        let page =
            [("role button", &["Sign in", "Say \"hi\""][..]), ("role link", &["Sign up"]), ("label", &["Email"])];
        Knowledge {
            variables: variables.map(|(name, held)| (name.to_owned(), held)).into(),
            page: page.map(|(kind, names)| (kind.to_owned(), names.iter().map(|it| (*it).to_owned()).collect())).into(),
        }
    }

    #[test]
    fn each_place_has_its_own_choices() {
        for (line, expected) in [
            ("x = pa", &["page"][..]),
            ("page:nav", &["navigate"]),
            ("page.k", &["keyboard"]),
            ("page.keyboard:p", &["press"]),
            ("page:get_by_role('a', { name = ')' }):first():dbl", &["dblclick"]),
            ("context:pages()[1]:tit", &["title"]),
            ("expect(page):to_have_u", &["to_have_url"]),
            ("sheet.wr", &["write"]),
            ("schema.str", &["string"]),
            ("row.", &["total"]),
            ("page:navigate('a', { ", &["timeout = ", "wait_until = "]),
            ("page:navigate(f(1, 2), { timeout = 1, wait_until = 'd", &["domcontentloaded"]),
            ("configure{ hea", &["headed = "]),
            ("extract('a', { loc", &["locale = "]),
            ("page:on('dia", &["dialog"]),
            ("require('cs", &["csv"]),
            ("page:get_by_role('", &["button", "link"]),
            ("page:get_by_role('button', { name = \"s", &["Say \\\"hi\\\"", "Sign in"]),
            ("page:get_by_label(\"E", &["Email"]),
            ("act('click Sign u", &["Sign up"]),
            ("-- pa", &[]),
        ] {
            assert_eq!(knowledge().complete(line).1, expected, "{line}");
        }
        assert_eq!(knowledge().complete("act('click Sign u").0, "act('click ".len());
    }

    #[test]
    fn the_hint_is_of_the_innermost_call() {
        let hint = |line| knowledge().hint(line).unwrap_or_default();
        assert_eq!(hint("print(sleep("), "sleep(ms: number)");
        assert!(hint("page:navigate(f(1), ").starts_with("navigate(url: "));
        assert_eq!(hint("page:navigate('a', { "), "wait_until, timeout");
        assert_eq!(hint("sleep(1)"), "");
    }
}
