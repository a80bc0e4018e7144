//! The API's one description: the LuaLS annotations in `stdlib/types`, for editors, the REPL and the reference.

#![allow(missing_docs)]

use std::iter;

macro_rules! files {
    ($($name:literal),+) => { &[$((concat!($name, ".d.lua"), include_str!(concat!("../stdlib/types/", $name, ".d.lua")))),+] };
}

/// Each file's name and text, in the order in which a reader should meet them.
pub const FILES: &[(&str, &str)] = files!(
    "globals", "verbs", "agent", "schema", "page", "locator", "expect", "browser", "context", "events", "network",
    "csv", "fs", "http", "json", "parse", "url", "base64", "time", "task", "crawl", "model"
);

pub struct Definitions {
    pub sections: Vec<Section>,
}

/// One file.
#[derive(Default)]
pub struct Section {
    pub title: String,
    /// The globals that are not functions.
    pub values: Vec<Entry>,
    pub functions: Vec<Function>,
    pub classes: Vec<Class>,
    pub aliases: Vec<Entry>,
    /// The blocks that use more of the syntax than is read here, or whose parameters are not those annotated.
    pub unread: Vec<String>,
}

/// Something with a type: a parameter, a result, a field, a global or an alias.
pub struct Entry {
    /// Ends in `?` if it is optional. A result may have none.
    pub name: String,
    pub kind: String,
    pub prose: String,
}

pub struct Function {
    /// `sleep`, `json.encode` or `Page:navigate`.
    pub name: String,
    pub prose: String,
    pub parameters: Vec<Entry>,
    pub results: Vec<Entry>,
    /// Other signatures, each from its opening bracket on.
    pub overloads: Vec<String>,
}

pub struct Class {
    pub name: String,
    pub parent: Option<String>,
    pub prose: String,
    pub fields: Vec<Entry>,
    /// Whether it is an object or a module, and not a plain table.
    pub has_methods: bool,
}

impl Definitions {
    pub fn load() -> Self {
        Self { sections: FILES.iter().map(|(_, text)| Section::read(text)).collect() }
    }

    pub fn functions(&self) -> impl Iterator<Item = &Function> {
        self.sections.iter().flat_map(|section| &section.functions)
    }

    pub fn classes(&self) -> impl Iterator<Item = &Class> {
        self.sections.iter().flat_map(|section| &section.classes)
    }

    pub fn class(&self, name: &str) -> Option<&Class> {
        self.classes().find(|class| class.name == name)
    }

    pub fn alias(&self, name: &str) -> Option<&Entry> {
        self.sections.iter().flat_map(|section| &section.aliases).find(|alias| alias.name == name)
    }

    /// A class, its parent, and so on.
    pub fn lineage<'a>(&'a self, class: &'a Class) -> impl Iterator<Item = &'a Class> {
        iter::successors(Some(class), |class| self.class(class.parent.as_ref()?))
    }
}

impl Section {
    fn read(text: &'static str) -> Self {
        let mut section = Self::default();
        let lines: Vec<_> = text.lines().collect();
        for block in lines.split(|line| line.is_empty()).filter(|block| !block.is_empty()) {
            if section.add(block).is_none() {
                section.unread.push(block.join("\n"));
            }
        }
        section
    }

    fn add(&mut self, block: &[&str]) -> Option<()> {
        let after = |prefix: &'static str| block.iter().filter_map(move |line| line.strip_prefix(prefix));
        let prose = after("--- ").collect::<Vec<_>>().join(" ");
        let code = block.iter().copied().find(|line| !line.starts_with("---")).unwrap_or_default();
        if after("---@meta").next().is_some() {
            self.title = prose.strip_prefix("# ")?.to_owned();
        } else if let Some(heading) = after("---@class ").next() {
            let mut names = heading.split(": ").map(str::to_owned);
            let (fields, has_methods) = (after("---@field ").map(Entry::named).collect(), !code.is_empty());
            self.classes.push(Class { name: names.next()?, parent: names.next(), prose, fields, has_methods });
        } else if after("---@alias ").next().is_some() {
            self.aliases.extend(after("---@alias ").map(|text| Entry { prose: prose.clone(), ..Entry::named(text) }));
        } else if let Some(signature) = code.strip_prefix("function ") {
            let (name, declared) = signature.strip_suffix(") end")?.split_once('(')?;
            let parameters: Vec<_> = after("---@param ").map(Entry::named).collect();
            let annotated: Vec<_> = parameters.iter().map(Entry::bare_name).collect();
            (annotated.join(", ") == declared).then_some(())?;
            self.functions.push(Function {
                name: name.to_owned(),
                prose,
                parameters,
                results: after("---@return ").map(Entry::result).collect(),
                overloads: after("---@overload fun").map(without_self).collect(),
            });
        } else if !code.starts_with("return ") {
            let kind = after("---@type ").next().unwrap_or("table").to_owned();
            self.values.push(Entry { name: code.split_once(" = ")?.0.to_owned(), kind, prose });
        }
        Some(())
    }
}

impl Entry {
    /// Reads `NAME TYPE PROSE`.
    fn named(text: &str) -> Self {
        let (name, rest) = text.split_once(' ').unwrap_or((text, ""));
        let (kind, prose) = split_type(rest);
        Self { name: name.to_owned(), kind: kind.to_owned(), prose: prose.to_owned() }
    }

    /// Reads `TYPE NAME PROSE`.
    fn result(text: &str) -> Self {
        let (kind, rest) = split_type(text);
        let (name, prose) = rest.split_once(' ').unwrap_or((rest, ""));
        Self { name: name.to_owned(), kind: kind.to_owned(), prose: prose.to_owned() }
    }

    /// Such as `timeout?: number`.
    pub fn declaration(&self) -> String {
        format!("{}: {}", self.name, self.kind)
    }

    pub fn bare_name(&self) -> &str {
        self.name.trim_end_matches('?')
    }
}

impl Function {
    /// Such as `sleep(ms: number)`.
    pub fn signature(&self) -> String {
        let parameters: Vec<_> = self.parameters.iter().map(Entry::declaration).collect();
        let results: Vec<_> = self.results.iter().map(|result| result.kind.as_str()).collect();
        let colon = if results.is_empty() { "" } else { ": " };
        format!("{}({}){colon}{}", self.name, parameters.join(", "), results.join(", "))
    }

    /// Its class or table. A global has none.
    pub fn owner(&self) -> &str {
        self.name.split_once(['.', ':']).map_or("", |(owner, _)| owner)
    }

    pub fn member(&self) -> &str {
        self.name.split_once(['.', ':']).map_or(&self.name, |(_, member)| member)
    }
}

/// A type ends at the first space that is outside brackets and follows no `:` or `,`.
fn split_type(text: &str) -> (&str, &str) {
    let mut depth = 0;
    for (at, character) in text.char_indices() {
        match character {
            '(' | '{' | '<' | '[' => depth += 1,
            ')' | '}' | '>' | ']' => depth -= 1,
            ' ' if depth == 0 && !text[..at].ends_with([':', ',']) => return (&text[..at], &text[at + 1..]),
            _ => {}
        }
    }
    (text, "")
}

fn without_self(signature: &str) -> String {
    let rest = signature.strip_prefix("(self: ").and_then(|rest| rest.split_once(", "));
    rest.map_or_else(|| signature.to_owned(), |(_, rest)| format!("({rest}"))
}
