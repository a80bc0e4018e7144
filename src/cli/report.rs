//! Showing an error: the user's line with a caret, the evidence, and the likely fix.

use std::io::{self, IsTerminal};
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use moonhand::secrets::{SecretRegistry, is_sensitive_name};
use moonhand::{Error, Script};

use super::output::{harmless, log_json, logs_as_json, wants_colour, write_line};
use super::redact::{has_escaped_secret, without_strings};

/// The script that is running, whose text may be in no file, and the secrets to keep out of its lines.
pub type Sources<'a> = Option<(&'a Script, &'a SecretRegistry)>;

pub fn print(error: &Error, sources: Sources<'_>) {
    if logs_as_json() {
        return log_json("error", error.summary(), Some(("error", serde_json::json!(error))));
    }
    let renderer = if io::stderr().is_terminal() && wants_colour() { Renderer::styled() } else { Renderer::plain() };
    let _ = write_line(io::stderr(), &render(error, sources, renderer));
}

pub fn render(error: &Error, sources: Sources<'_>, renderer: Renderer) -> String {
    let title = Level::ERROR.secondary_title(harmless(error.summary())).id(error.kind().to_string());
    let mut group = Group::with_title(title);
    if let Some(at) = error.location() {
        let line = sources.and_then(|(running, secrets)| {
            let script = if running.name() == at.file { running.clone() } else { Script::from_file(&at.file).ok()? };
            let line = script.line(at.line)?;
            let hides_strings = is_sensitive_name(&line) || has_escaped_secret(&line, secrets);
            let line = if hides_strings { without_strings(&line) } else { line };
            Some(secrets.mask(&line).into_owned())
        });
        let line = line.unwrap_or_default();
        let caret = AnnotationKind::Primary.span(culprit(&line, at.callee.as_deref()));
        group = group.element(Snippet::source(line).path(&at.file).line_start(at.line).annotation(caret));
    }
    let callers = error.trace().iter().skip(1).map(|at| format!("called from: {}:{}", at.file, at.line));
    let notes = error
        .notes()
        .iter()
        .cloned()
        .chain(callers)
        .map(|note| Level::NOTE.no_name().message(harmless(&note).into_owned()));
    let hint = error.hint().map(|hint| Level::HELP.message(harmless(hint)));
    renderer.term_width(160).render(&[group.elements(notes).elements(hint)])
}

/// Lua knows lines but not columns, so this is the last call of that name on the line, or else the whole line.
fn culprit(line: &str, callee: Option<&str>) -> Range<usize> {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let places = callee.into_iter().flat_map(|name| line.match_indices(name)).map(|(at, name)| at..at + name.len());
    let whole: Vec<_> =
        places.filter(|at| !line[..at.start].ends_with(is_word) && !line[at.end..].starts_with(is_word)).collect();
    let call = whole.iter().rfind(|at| line[at.end..].trim_start().starts_with(['(', '{']));
    call.or(whole.last()).cloned().unwrap_or(
        line.len() - line.trim_start().len()..line.trim_end().len().max(line.len() - line.trim_start().len()),
    )
}
