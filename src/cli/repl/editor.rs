//! Reading lines, on a thread of its own, so that the browser and the handlers go on while a person thinks.

use std::io::{self, BufRead, IsTerminal};
use std::sync::{Arc, mpsc};

use moonhand::secrets::SecretRegistry;
use moonhand::{Syntax, syntax_of};
use parking_lot::Mutex;
use rustyline::error::ReadlineError;
use rustyline::history::FileHistory;
use rustyline::{ColorMode, CompletionType, Config, ExternalPrinter};

use super::assistant::Assistant;
use super::commands::COMMANDS;
use super::completion::Knowledge;
use super::history::Archive;
use super::style::Style;
use crate::cli::output;

const LINES_KEPT: usize = 5000;

pub enum Input {
    Line(String),
    /// Ctrl-C at the prompt.
    Cleared,
    Ended,
}

pub struct Editor {
    prompts: mpsc::Sender<(String, bool)>,
    inputs: tokio::sync::mpsc::UnboundedReceiver<Input>,
    #[cfg(unix)]
    _modes: Option<Modes>,
}

/// Whether there is a person, at a terminal.
pub fn is_interactive() -> bool {
    io::stdin().is_terminal() && io::stdout().is_terminal()
}

impl Editor {
    pub fn start(knowledge: Arc<Mutex<Knowledge>>, secrets: SecretRegistry) -> Self {
        let ((prompts, asked), (answer, inputs)) =
            (mpsc::channel::<(String, bool)>(), tokio::sync::mpsc::unbounded_channel());
        #[cfg(unix)]
        let _modes = rustix::termios::tcgetattr(io::stdin()).ok().map(Modes);
        std::thread::spawn(move || {
            let mut terminal = is_interactive().then(|| Terminal::open(knowledge, secrets).ok()).flatten();
            for (prompt, has_failed) in asked {
                let _ = answer
                    .send(terminal.as_mut().map_or_else(read_piped, |terminal| terminal.read(&prompt, has_failed)));
            }
        });
        Self {
            prompts,
            inputs,
            #[cfg(unix)]
            _modes,
        }
    }

    /// Shows the prompt. It is only now that the last line goes into the history, when its secrets are known.
    pub fn ask(&self, prompt: &str, has_failed: bool) {
        let _ = self.prompts.send((prompt.to_owned(), has_failed));
    }

    pub async fn answer(&mut self) -> Input {
        self.inputs.recv().await.unwrap_or(Input::Ended)
    }
}

/// The terminal's modes, which a run that is stopped at the prompt must put back.
#[cfg(unix)]
struct Modes(rustix::termios::Termios);

#[cfg(unix)]
impl Drop for Modes {
    fn drop(&mut self) {
        const END_BRACKETED_PASTE: &str = "\x1b[?2004l";
        if output::divert(None) {
            let _ = rustix::termios::tcsetattr(io::stdin(), rustix::termios::OptionalActions::Now, &self.0);
            println!("{END_BRACKETED_PASTE}");
        }
    }
}

/// Whether the prompt should wait for more before it runs this.
pub fn is_unfinished(input: &str) -> bool {
    !is_command(input) && syntax_of(input) == Syntax::Unfinished
}

pub fn is_command(input: &str) -> bool {
    input.trim_start().strip_prefix('.').is_some_and(|rest| rest.starts_with(char::is_alphabetic))
}

fn read_piped() -> Input {
    let mut bytes = Vec::new();
    loop {
        let has_ended = !matches!(io::stdin().lock().read_until(b'\n', &mut bytes), Ok(1..));
        let input = encoding_rs::UTF_8.decode(&bytes).0;
        if bytes.is_empty() {
            return Input::Ended;
        }
        if has_ended || !is_unfinished(&input) {
            return Input::Line(input.trim_end().replace("\r\n", "\n"));
        }
    }
}

struct Terminal {
    editor: rustyline::Editor<Assistant, FileHistory>,
    archive: Archive,
    last: Option<String>,
    printer: mpsc::Sender<String>,
}

impl Terminal {
    fn open(knowledge: Arc<Mutex<Knowledge>>, secrets: SecretRegistry) -> rustyline::Result<Self> {
        let config = (Config::builder().completion_type(CompletionType::List).max_history_size(LINES_KEPT)?)
            .color_mode(if Style::of_stdout().colour { ColorMode::Enabled } else { ColorMode::Disabled })
            .completion_show_all_if_ambiguous(true)
            .history_ignore_space(true);
        let archive = Archive::new(config.clone().build(), secrets);
        let mut editor = rustyline::Editor::with_config(config.build())?;
        editor.set_helper(Some(Assistant(knowledge)));
        archive.load_into(editor.history_mut());
        // Printing above the prompt waits for the editor, which nothing else may.
        let (mut above, (printer, texts)) = (editor.create_external_printer().ok(), mpsc::channel::<String>());
        std::thread::spawn(move || {
            for text in texts {
                above.as_mut().and_then(|above| above.print(text.clone()).ok()).unwrap_or_else(|| print!("{text}"));
            }
        });
        Ok(Self { editor, archive, last: None, printer })
    }

    fn read(&mut self, prompt: &str, has_failed: bool) -> Input {
        self.last.take().iter().for_each(|line| self.archive.add(line, has_failed, self.editor.history_mut()));
        self.archive.purge(self.editor.history_mut());
        output::divert(Some(self.printer.clone()));
        let read = self.editor.readline(prompt);
        output::divert(None);
        match read {
            Ok(line) => Input::Line(self.last.insert(line).clone()),
            Err(ReadlineError::Interrupted) => Input::Cleared,
            Err(ReadlineError::Io(cause)) if cause.kind() == io::ErrorKind::InvalidData => Input::Cleared,
            Err(_) => Input::Ended,
        }
    }
}

/// What was pasted, as the inputs that typing it would have made. Whole Lua stays whole.
pub fn pieces(input: &str) -> Vec<String> {
    let is_known_command = |line: &str| {
        let name = line.split_whitespace().next().unwrap_or_default().trim_end_matches('!');
        COMMANDS.iter().any(|(usage, _)| usage.split(' ').next() == Some(name))
    };
    let mut all: Vec<String> = Vec::new();
    for line in input.lines() {
        match all.last_mut().filter(|last| is_unfinished(last)) {
            Some(last) => *last += &format!("\n{line}"),
            None => all.push(line.to_owned()),
        }
    }
    let is_series =
        all.iter().all(|it| is_command(it) || syntax_of(it) != Syntax::Wrong) && syntax_of(input) == Syntax::Wrong;
    if is_series || all.iter().any(|it| is_known_command(it)) { all } else { vec![input.to_owned()] }
}
