//! The definitions as one page.

use moonhand::definitions::{Class, Definitions, Entry, Function, Section};

const PREFACE: &str = "# Lua reference

<!-- Generated from stdlib/types. To rewrite it: UPDATE_DOCS=1 cargo test --test it reference -->

Times are in milliseconds, and indices start at 1. A `?` marks what may be left out or may be `nil`. Options are a last
table, and each section ends with the tables that its calls take and give.";

pub fn render(definitions: &Definitions) -> String {
    let contents: Vec<_> = definitions.sections.iter().map(|section| link(&section.title)).collect();
    let sections = definitions.sections.iter().flat_map(|it| section(definitions, it));
    let mut paragraphs: Vec<_> = [PREFACE.to_owned(), contents.join(" · ")].into_iter().chain(sections).collect();
    paragraphs.retain(|paragraph| !paragraph.is_empty());
    paragraphs.join("\n\n") + "\n"
}

fn section(definitions: &Definitions, section: &Section) -> Vec<String> {
    let (objects, tables): (Vec<_>, Vec<_>) = section.classes.iter().partition(|class| class.has_methods);
    let globals = section.functions.iter().filter(|it| definitions.class(it.owner()).is_none());
    let mut paragraphs =
        vec![format!("## {}", section.title), lines(section.values.iter().map(value).chain(globals.map(function)))];
    for class in objects {
        let methods = definitions.functions().filter(|function| function.owner() == class.name);
        let heading = if class.name == section.title { String::new() } else { format!("### {}", class.name) };
        paragraphs.extend([heading, class.prose.clone(), fields(class), lines(methods.map(function))]);
    }
    if !tables.is_empty() || !section.aliases.is_empty() {
        paragraphs.push("### Types".to_owned());
    }
    paragraphs.push(lines(section.aliases.iter().map(|it| item(&format!("{} = {}", it.name, it.kind), &it.prose))));
    for class in tables {
        let heading = format!("#### {}", class.name);
        paragraphs.extend([heading, class.prose.clone(), fields(class), inherited(definitions, class)]);
    }
    paragraphs
}

fn value(entry: &Entry) -> String {
    item(&entry.declaration(), &entry.prose)
}

fn function(function: &Function) -> String {
    let signature = function.signature();
    let overloads = function.overloads.iter().map(|overload| format!("  - Also `{}{overload}`", function.name));
    let explained = function.parameters.iter().chain(&function.results).filter(|entry| !entry.prose.is_empty());
    let notes = explained.map(|entry| format!("  - `{}`: {}", entry.bare_name(), entry.prose));
    lines([item(&signature, &function.prose)].into_iter().chain(notes).chain(overloads))
}

/// A table of the class's own fields, or one line if they need no explaining.
fn fields(class: &Class) -> String {
    if class.fields.iter().all(|field| field.prose.is_empty()) {
        let all: Vec<_> = class.fields.iter().map(|field| format!("`{}`", field.declaration())).collect();
        return if all.is_empty() { String::new() } else { format!("Fields: {}.", all.join(", ")) };
    }
    let cell = |text: &str| text.replace('|', "\\|");
    let rows = class.fields.iter().map(|it| format!("| `{}` | `{}` | {} |", it.name, cell(&it.kind), cell(&it.prose)));
    format!("| Field | Type | Meaning |\n|---|---|---|\n{}", lines(rows))
}

/// Names every inherited field, and points to the one place where it is explained.
fn inherited(definitions: &Definitions, class: &Class) -> String {
    let from = |ancestor: &Class| {
        let names: Vec<_> = ancestor.fields.iter().map(|field| format!("`{}`", field.bare_name())).collect();
        format!("{} from {}", names.join(", "), link(&ancestor.name))
    };
    let all: Vec<_> = definitions.lineage(class).skip(1).map(from).collect();
    if all.is_empty() { String::new() } else { format!("Also {}.", all.join("; ")) }
}

fn item(code: &str, prose: &str) -> String {
    if prose.is_empty() { format!("- `{code}`") } else { format!("- `{code}`\\\n  {prose}") }
}

fn link(heading: &str) -> String {
    format!("[{heading}](#{})", heading.to_lowercase().replace(' ', "-"))
}

fn lines(all: impl Iterator<Item = String>) -> String {
    all.collect::<Vec<_>>().join("\n")
}
