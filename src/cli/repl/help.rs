//! `.help`: the commands, and what the definitions say of a name.

use moonhand::definitions::{Class, Entry, Function};
use moonhand::{Error, Result};

use super::commands::COMMANDS;
use super::completion::{DEFINITIONS, Knowledge, fields_of, functions_of};
use super::style::{Ink, Style};

const KEYS: &str = "Anything else is Lua, and _ is its last value. Tab completes, Ctrl-R searches the history, Ctrl-C stops \
    what is running, and Ctrl-D leaves.";

impl Style {
    pub fn overview(self) -> String {
        let line = |(usage, what): &(&str, &str)| {
            format!("{} {}\n", self.paint(Ink::Cyan, &format!("{usage:<17}")), self.wrapped(what, 18))
        };
        COMMANDS.iter().map(line).collect::<String>() + "\n" + &self.wrapped(KEYS, 0)
    }

    /// `name` is an expression such as `page:navigate`, a bare method, a class or a module.
    pub fn help(self, name: &str, knowledge: &Knowledge) -> Result<String> {
        let name = name.trim_end_matches("()");
        let member = name.rsplit([':', '.']).next().unwrap_or(name);
        let mut functions: Vec<_> = knowledge.function_named(name).into_iter().collect();
        let class = DEFINITIONS.class(knowledge.class_of(name)).filter(|_| functions.is_empty());
        let class = class
            .or_else(|| DEFINITIONS.classes().find(|it| functions.is_empty() && it.name.eq_ignore_ascii_case(name)));
        if let Some(class) = class {
            return Ok(self.class_help(class));
        }
        if let Some(alias) = DEFINITIONS.alias(name) {
            return Ok(self.entry_help(alias, 0));
        }
        if functions.is_empty() {
            functions.extend(DEFINITIONS.functions().filter(|function| function.member() == member));
        }
        if functions.is_empty() {
            let members = DEFINITIONS.functions().map(Function::member);
            let near =
                members.max_by(|a, b| strsim::jaro_winkler(a, member).total_cmp(&strsim::jaro_winkler(b, member)));
            return Err(Error::usage(format!("there is no help for `{name}`")).with_hint(format!(
                "the nearest is `{}`; .help page lists a page's methods",
                near.unwrap_or_default()
            )));
        }
        Ok(functions.iter().map(|function| self.function_help(function)).collect::<Vec<_>>().join("\n\n"))
    }

    fn function_help(self, function: &'static Function) -> String {
        let mut lines = vec![self.paint(Ink::Bold, &function.signature())];
        lines.extend(function.overloads.iter().map(|it| self.paint(Ink::Bold, &format!("{}{it}", function.name))));
        lines.push(format!("  {}", self.wrapped(&function.prose, 2)));
        let explained = function.parameters.iter().chain(&function.results).filter(|entry| !entry.prose.is_empty());
        let is_plain = |kind: &&str| DEFINITIONS.class(kind).is_some_and(|class| !class.has_methods);
        let options =
            function.parameters.last().map(|last| &*last.kind).filter(is_plain).into_iter().flat_map(fields_of);
        lines.extend(explained.chain(options).map(|entry| self.entry_help(entry, 2)));
        lines.join("\n")
    }

    fn class_help(self, class: &Class) -> String {
        let mut lines = vec![self.paint(Ink::Bold, &class.name)];
        lines.extend((!class.prose.is_empty()).then(|| format!("  {}", self.wrapped(&class.prose, 2))));
        lines.extend(fields_of(&class.name).map(|field| self.entry_help(field, 2)));
        let mut names: Vec<_> = functions_of(&class.name).into_iter().map(Function::member).collect();
        names.sort_unstable();
        lines.extend(
            (!names.is_empty()).then(|| format!("  {}", self.paint(Ink::Cyan, &self.wrapped(&names.join(", "), 2)))),
        );
        lines.join("\n")
    }

    fn entry_help(self, entry: &Entry, indent: usize) -> String {
        let text = self.wrapped(
            &format!(
                "{} {}",
                entry.declaration(),
                if entry.prose.is_empty() { String::new() } else { format!("- {}", entry.prose) }
            ),
            indent + 4,
        );
        let rest = text.strip_prefix(&entry.name).unwrap_or(&text);
        format!("{}{}{rest}", " ".repeat(indent), self.paint(Ink::Cyan, &entry.name))
    }
}
