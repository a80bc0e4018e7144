//! Colour and width, where the output has them.

use std::io::{self, IsTerminal};

use unicode_width::UnicodeWidthStr;

use crate::cli::output::{harmless, wants_colour};
use moonhand::base::lua_tokens::{Kind, tokens};

#[derive(Clone, Copy)]
pub struct Style {
    pub colour: bool,
    /// A pipe has none, and gets everything whole.
    pub width: Option<usize>,
}

#[derive(Clone, Copy)]
pub enum Ink {
    Bold = 1,
    Dim = 2,
    Green = 32,
    Yellow = 33,
    Magenta = 35,
    Cyan = 36,
}

impl Style {
    pub fn of_stdout() -> Self {
        let is_terminal = io::stdout().is_terminal();
        let width = terminal_size::terminal_size().map_or(80, |(width, _)| usize::from(width.0).max(20));
        Self { colour: is_terminal && wants_colour(), width: is_terminal.then_some(width) }
    }

    /// Text that cannot command the terminal, in a colour.
    pub fn paint(self, ink: Ink, text: &str) -> String {
        if self.colour { format!("\x1b[{}m{}\x1b[0m", ink as u8, harmless(text)) } else { harmless(text).into_owned() }
    }

    pub fn lua(self, source: &str) -> String {
        let (mut painted, mut done) = (String::new(), 0);
        for token in tokens(source) {
            let ink = match token.kind {
                Kind::Keyword if matches!(token.text, "nil" | "true" | "false") => Ink::Yellow,
                Kind::Keyword => Ink::Magenta,
                Kind::Number => Ink::Yellow,
                Kind::Text | Kind::OpenText => Ink::Green,
                Kind::Comment => Ink::Dim,
                Kind::Name if source[token.end()..].starts_with('(') => Ink::Cyan,
                Kind::Name | Kind::Mark => continue,
            };
            painted.extend([harmless(&source[done..token.start]).into_owned(), self.paint(ink, token.text)]);
            done = token.end();
        }
        painted + &harmless(&source[done..])
    }

    /// Prose broken into lines that fit after `indent` spaces.
    pub fn wrapped(self, prose: &str, indent: usize) -> String {
        let room = self.width.unwrap_or(120).min(120).saturating_sub(indent);
        let mut lines: Vec<String> = Vec::new();
        for word in prose.split_whitespace() {
            match lines.last_mut().filter(|line| line.width() + 1 + word.width() <= room) {
                Some(line) => line.extend([" ", word]),
                None => lines.push(word.to_owned()),
            }
        }
        lines.join(&format!("\n{}", " ".repeat(indent)))
    }
}

/// `text` on one line of at most `width` columns.
pub fn fitted(text: &str, width: usize) -> String {
    let text = harmless(text).replace(['\n', '\t'], " ");
    if text.width() <= width {
        return text;
    }
    // Some sequences of characters are wider than their parts.
    let cuts = text.char_indices().map(|(at, _)| &text[..at]).take_while(|start| start.width() < width);
    cuts.last().map(|start| format!("{start}…")).unwrap_or_default()
}
