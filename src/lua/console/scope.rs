//! Compiling a console's line so that it shares its `local`s with the others. `stdlib/console.lua` does the rest.

use std::collections::BTreeSet;

use mlua::{Function, Lua, LuaOptions, StdLib, Table, Value, ffi};

use crate::base::Result;
use crate::lua::{Script, errors};

const KEYWORDS: &str = "and break do else elseif end false for function goto if in local nil not or repeat return then \
    true until while _ENV";

/// What some Lua source is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Syntax {
    /// One or more expressions that could not stand as a statement.
    Expression,
    /// A call, which is both.
    Call,
    /// Statements.
    Statements,
    /// The start of one of those.
    Unfinished,
    /// None of those.
    Wrong,
}

fn bare_lua() -> Option<Lua> {
    Lua::new_with(StdLib::NONE, LuaOptions::default()).ok()
}

/// The text that a Lua string literal stands for.
pub fn string_value(literal: &str) -> Option<String> {
    bare_lua()?.load(format!("return {literal}")).call(()).ok()
}

/// What `source` is. Nothing is run.
pub fn syntax_of(source: &str) -> Syntax {
    let Some(lua) = bare_lua() else { return Syntax::Wrong };
    let compile = |source: &str| lua.load(source).set_mode(mlua::chunk::ChunkMode::Text).into_function();
    match [compile(&format!("return {source}")), compile(source)] {
        [Ok(_), Ok(_)] if compile(&format!("return 0, {source}")).is_ok() => Syntax::Call,
        [_, Ok(_)] => Syntax::Statements,
        [Ok(_), _] => Syntax::Expression,
        // `page:title`, or a word too many, is a slip more often than the start of something.
        [Err(as_value), Err(as_statement)] => {
            let is_open = |error: &mlua::Error| matches!(error, mlua::Error::SyntaxError { incomplete_input: true, message } if !message.contains("arguments expected") && !message.contains("syntax error") && !message.contains("unfinished string"));
            if is_open(&as_value) || is_open(&as_statement) { Syntax::Unfinished } else { Syntax::Wrong }
        }
    }
}

fn helper(lua: &Lua, name: &str) -> mlua::Result<Function> {
    const KEY: &str = "moonhand.console";
    if lua.named_registry_value::<Option<Table>>(KEY)?.is_none() {
        // SAFETY: this is Lua's own opener of a library, and only the built-in code below gets what it returns.
        let debug: Table = unsafe { lua.create_c_function(ffi::luaopen_debug)? }.call(())?;
        let helper: Table = lua.load(include_str!("../../../stdlib/console.lua")).set_name("=moonhand").call(debug)?;
        lua.set_named_registry_value(KEY, helper)?;
    }
    lua.named_registry_value::<Table>(KEY)?.get(name)
}

/// The line as a function that gives its values, packed.
pub(super) fn bind(lua: &Lua, scope: &Table, line: &Script) -> Result<Function> {
    let source = line.text();
    let is_name =
        |word: &&str| word.starts_with(|c: char| !c.is_ascii_digit()) && !KEYWORDS.split(' ').any(|it| it == *word);
    let words: BTreeSet<_> = source.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(is_name).collect();
    let known = words.iter().filter(|word| scope.contains_key(**word).unwrap_or_default());
    // It shares the first line, so that the numbering holds.
    let head =
        known.fold("local __keep".to_owned(), |head, name| format!("{head}, {name}")) + " = ...; return function(...)";
    let compile = |start: &str, end: &str| {
        errors::compile(lua, &Script::new(line.name(), format!("{head} {start} {source}\n{end} end")))
    };
    let chunk = match syntax_of(&source) {
        Syntax::Expression | Syntax::Call => compile("return", "")?,
        _ => {
            errors::compile(lua, line)?;
            let readers: String = words.iter().map(|word| format!("{word} = function() return {word} end,")).collect();
            // Nothing may follow a `return`, after which there is nothing to keep either.
            compile("", &format!(";return __keep, {{ {readers} }}")).or_else(|_| compile("", ""))?
        }
    };
    Ok(helper(lua, "bind")?.call((scope, chunk))?)
}

pub(super) fn define(lua: &Lua, scope: &Table, name: &str, value: Value) -> Result<()> {
    Ok(scope
        .raw_set(name, lua.load("local value = ...; return function() return value end").call::<Function>(value)?)?)
}

/// The variables of a script's calls that are under way.
pub(in crate::lua) struct Captured {
    pub scope: Table,
    /// Assigns the script's own what the console has assigned these. The same calls must still be under way.
    pub write_back: Function,
}

pub(in crate::lua) fn capture(lua: &Lua) -> mlua::Result<Captured> {
    helper(lua, "capture")?.call(()).map(|(scope, write_back)| Captured { scope, write_back })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_is_told_from_the_start_of_one() {
        for (syntax, sources) in [
            (Syntax::Expression, &["1 + 1", "page", "a, b", "{ 1 } -- one"][..]),
            (Syntax::Call, &["page:title()", "f { 1 };"]),
            (Syntax::Statements, &["local a = 1", "f() g()", "", "-- note", "return 1"]),
            (Syntax::Unfinished, &["for i = 1, 2 do", "f(", "1 +", "a = [[", "{ a = 1,", "locator('a'):"]),
            (Syntax::Wrong, &["page:title", "click Sign in", "f(1))", "a = 'b", "page:goto('a')"]),
        ] {
            sources.iter().for_each(|source| assert_eq!(syntax_of(source), syntax, "{source}"));
        }
    }
}
