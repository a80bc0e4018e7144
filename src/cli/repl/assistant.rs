//! What the line editor asks as a person types: completions, hints, colours, and whether the input is whole.

use std::borrow::Cow;
use std::sync::Arc;

use parking_lot::Mutex;
use rustyline::Context;
use rustyline::completion::{Completer, FilenameCompleter, Pair};
use rustyline::highlight::{CmdKind, Highlighter};
use rustyline::hint::{Hint, Hinter};
use rustyline::validate::{ValidationContext, ValidationResult, Validator};
use unicode_width::UnicodeWidthStr;

use super::commands::COMMANDS;
use super::completion::Knowledge;
use super::editor::{is_command, is_unfinished};
use super::style::{Ink, Style, fitted};

/// No prompt is longer.
const PROMPT_WIDTH: usize = 8;

/// The editor lists every choice, and nobody reads more.
const MOST_CHOICES: usize = 100;

pub struct Assistant(pub Arc<Mutex<Knowledge>>);

impl rustyline::Helper for Assistant {}

impl Completer for Assistant {
    type Candidate = Pair;

    fn complete(&self, line: &str, at: usize, _: &Context<'_>) -> rustyline::Result<(usize, Vec<Pair>)> {
        let before = &line[..at];
        let (start, mut choices) = match before.split_once(' ') {
            None if before.starts_with('.') => {
                let names = COMMANDS.iter().filter_map(|(usage, _)| usage.split(' ').next());
                (0, names.filter(|name| name.starts_with(before)).map(str::to_owned).collect())
            }
            Some((".load" | ".save" | ".save!" | ".shot", _)) => {
                return FilenameCompleter::new().complete_path(line, at);
            }
            Some((".help", name)) => {
                let (start, choices) = self.0.lock().complete(name);
                (at - name.len() + start, choices)
            }
            _ if is_command(before) => (0, Vec::new()),
            _ => self.0.lock().complete(before),
        };
        let total = choices.len();
        // They are in order, so with the last one kept, what they all start with stays the same.
        let last = choices.pop().map(|replacement| match total > MOST_CHOICES {
            true => Pair { display: format!("and {} more", total - MOST_CHOICES + 1), replacement },
            false => Pair { display: replacement.trim_end_matches(" = ").to_owned(), replacement },
        });
        let pair = |replacement: String| Pair { display: replacement.trim_end_matches(" = ").to_owned(), replacement };
        Ok((start, choices.into_iter().take(MOST_CHOICES - 1).map(pair).chain(last).collect()))
    }
}

/// A hint that is only to be read.
pub struct Aside(String);

impl Hint for Aside {
    fn display(&self) -> &str {
        &self.0
    }

    fn completion(&self) -> Option<&str> {
        None
    }
}

impl Hinter for Assistant {
    type Hint = Aside;

    fn hint(&self, line: &str, at: usize, _: &Context<'_>) -> Option<Aside> {
        let hint = self.0.lock().hint(line).filter(|_| at == line.len() && !is_command(line))?;
        let used = PROMPT_WIDTH + line.rsplit('\n').next()?.width();
        let room = Style::of_stdout().width?.checked_sub(used + 1).filter(|&room| room > 20)?;
        // As a comment, so that with no colour it is not taken for input.
        Some(Aside(fitted(&format!("  -- {hint}"), room)))
    }
}

impl Highlighter for Assistant {
    fn highlight<'l>(&self, line: &'l str, _: usize) -> Cow<'l, str> {
        if is_command(line) { line.into() } else { Style::of_stdout().lua(line).into() }
    }

    fn highlight_prompt<'b, 's: 'b, 'p: 'b>(&'s self, prompt: &'p str, _: bool) -> Cow<'b, str> {
        Style::of_stdout().paint(Ink::Bold, prompt).into()
    }

    fn highlight_hint<'h>(&self, hint: &'h str) -> Cow<'h, str> {
        Style::of_stdout().paint(Ink::Dim, hint).into()
    }

    fn highlight_char(&self, _: &str, _: usize, kind: CmdKind) -> bool {
        kind != CmdKind::MoveCursor
    }
}

impl Validator for Assistant {
    fn validate(&self, context: &mut ValidationContext) -> rustyline::Result<ValidationResult> {
        // Two empty lines run it as it is, which shows what it lacks.
        let waits = is_unfinished(context.input()) && !context.input().ends_with("\n\n");
        Ok(if waits { ValidationResult::Incomplete } else { ValidationResult::Valid(None) })
    }
}
