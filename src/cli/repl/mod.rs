//! `moonhand repl`, and the same prompt inside a script that has paused.

mod assistant;
mod commands;
mod completion;
mod editor;
mod help;
mod history;
mod picture;
mod recording;
mod style;
mod transcript;
mod view;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use clap::Args;
use moonhand::browser::Page;
use moonhand::{Console, Error, Evaluated, Pause, Result, Script, Shown};
use parking_lot::Mutex;

use self::completion::Knowledge;
pub use self::editor::is_interactive;
use self::editor::{Editor, Input, is_command, pieces};
use self::recording::Recording;
use self::style::{Ink, Style};
use self::transcript::{Purpose, Transcript};
use super::flags::Flags;
use super::output::{self, Output};
use super::{FAILED, PASSED, drive, exit_code, report};
use moonhand::base::lua_tokens::quoted;

/// How often the page is asked for new names while the prompt waits.
const IDLE_TICK: Duration = Duration::from_millis(300);

#[derive(Args)]
pub struct Arguments {
    /// The page to open
    url: Option<String>,
    #[command(flatten)]
    flags: Flags,
}

struct Repl {
    console: Console,
    output: Output,
    knowledge: Arc<Mutex<Knowledge>>,
    /// The page that the names in `knowledge` are of.
    known_page: Option<Page>,
    /// Each input so far, for errors to show their line.
    sources: Vec<Script>,
    transcript: Transcript,
    /// What a saved script needs in place of the flags.
    preamble: String,
    saved: Vec<PathBuf>,
    recording: Option<Recording>,
    failures: usize,
    /// How many lines failed after they had begun to run.
    left_out: usize,
}

pub fn run(Arguments { url, flags }: Arguments) -> Result<u8> {
    if let Some(file) = url.as_ref().filter(|url| url.ends_with(".lua") && Path::new(url).is_file()) {
        return Err(Error::usage(format!("{file} is a script, and not a page"))
            .with_hint(format!("write `moonhand run {file}`, or `.load {file}` at the prompt")));
    }
    let base_url = flags.base_url().cloned();
    let (runtime, output) =
        flags.runtime_with(Path::new(""), is_interactive() && has_display(), |builder, _| builder)?;
    let mut repl = Repl::new(runtime.console()?, output);
    let first = url.map(|url| format!("page:navigate({})", quoted(&whole_address(url, repl.console.has_base_url()))));
    repl.preamble.extend(base_url.map(|url| format!("configure({{ base_url = {} }})\n\n", quoted(url.as_str()))));
    if is_interactive() {
        let greeting = format!("Moonhand {}. Type .help for the commands.", env!("CARGO_PKG_VERSION"));
        repl.output.styled(&Style::of_stdout().paint(Ink::Dim, &greeting));
    }
    let console = repl.console.clone();
    let conversation = async {
        console.serve(repl.converse(false, first)).await?;
        let has_passed = runtime.stop().reason().is_none() && (is_interactive() || repl.failures == 0);
        if has_passed { console.save_state().await.map(|()| true) } else { Ok(false) }
    };
    let has_passed = drive(&runtime, conversation)??;
    Ok(match runtime.stop().reason() {
        Some(reason) => runtime.stop().exit_code().unwrap_or_else(|| {
            report::print(&reason, None);
            exit_code(&reason)
        }),
        None if has_passed => PASSED,
        None => FAILED,
    })
}

/// The prompt inside a script. It returns when the script should go on.
pub async fn pause(console: Console, why: Pause, script: Script, output: Output) {
    let mut repl = Repl::new(console, output);
    repl.sources.push(script);
    let invitation = match &why {
        Pause::Called(at) => {
            let place = at.as_ref().map(|at| format!(" at {}:{}", at.file, at.line)).unwrap_or_default();
            format!("Paused{place}. Type .continue to go on, or .exit to end the run.")
        }
        Pause::Failed(error) => {
            repl.report(error);
            "The page and the variables are as they were then. Type .exit to end the run.".to_owned()
        }
    };
    repl.output.styled(&Style::of_stdout().paint(Ink::Dim, &invitation));
    if repl.converse(true, None).await == Leaving::Exit && matches!(why, Pause::Called(_)) {
        repl.console.stop().cancel("the run was ended at its pause", Some(FAILED));
    }
}

/// What `.help NAME` says, as plain text.
pub fn help_for(name: &str) -> Result<String> {
    Style { colour: false, width: None }.help(name, &Knowledge::default())
}

fn has_display() -> bool {
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    if cfg!(any(target_os = "macos", windows)) {
        !is_set("SSH_CONNECTION")
    } else {
        is_set("DISPLAY") || is_set("WAYLAND_DISPLAY")
    }
}

/// An address as people type one into a browser.
fn whole_address(typed: String, has_base: bool) -> String {
    let file = || url::Url::from_file_path(std::fs::canonicalize(&typed).ok()?).ok();
    match typed.split(['/', ':']).next().unwrap_or_default() {
        "localhost" | "127.0.0.1" => format!("http://{typed}"),
        _ if has_base || moonhand::base::address::resolve(None, &typed).is_ok() => typed,
        _ if let Some(file) = file() => file.into(),
        _ => format!("https://{typed}"),
    }
}

#[derive(PartialEq)]
enum Leaving {
    Continue,
    Exit,
}

impl Repl {
    fn new(console: Console, output: Output) -> Self {
        Self {
            console,
            output,
            knowledge: Arc::default(),
            known_page: None,
            sources: Vec::new(),
            transcript: Transcript::default(),
            preamble: String::new(),
            saved: Vec::new(),
            recording: None,
            failures: 0,
            left_out: 0,
        }
    }

    /// Takes lines until there are no more. The `first` runs while the prompt is already there.
    async fn converse(&mut self, is_paused: bool, mut first: Option<String>) -> Leaving {
        let prompt = if is_paused { "paused> " } else { "> " };
        let _interruptible = is_interactive().then(|| self.console.take_interrupts());
        let mut editor = Editor::start(self.knowledge.clone(), self.console.secrets().clone());
        let mut failures = 0;
        while self.console.stop().reason().is_none() {
            self.knowledge.lock().variables = self.console.names();
            editor.ask(if self.recording.is_some() { "rec> " } else { prompt }, self.failures > failures);
            if let Some(line) = first.take() {
                let outcome = self.run_line(&line).await;
                self.settle(outcome);
            }
            let input = self.wait_for(&mut editor).await;
            if let Some(recording) = self.recording.take() {
                let lines = self.console.attempt(recording.finish(&self.console)).await;
                self.keep_recorded(lines);
            }
            let line = match input {
                Input::Line(line) => line,
                Input::Cleared => continue,
                Input::Ended => break,
            };
            failures = self.failures;
            for piece in pieces(&line) {
                let outcome = match piece.trim() {
                    _ if self.failures > failures => break,
                    "" => continue,
                    ".exit" | "exit" | "quit" => return Leaving::Exit,
                    ".continue" if is_paused => return Leaving::Continue,
                    ".continue" => Err(Error::usage("no script has paused")),
                    "help" | "?" if !self.console.names().contains_key("help") => self.take(".help").await,
                    piece => self.take(piece).await,
                };
                self.settle(outcome);
            }
        }
        Leaving::Continue
    }

    /// While the prompt waits, the window is the person's, and the page's names are kept fresh.
    async fn wait_for(&mut self, editor: &mut Editor) -> Input {
        let context = self.console.open_page().map(|page| page.context());
        let is_watched = self.recording.is_some() || (is_interactive() && self.console.has_window());
        context.iter().for_each(|context| context.leave_dialogs_to_person(is_watched));
        let input = tokio::select! {
            biased;
            input = editor.answer() => input,
            () = self.idle() => Input::Ended,
        };
        context.iter().for_each(|context| context.leave_dialogs_to_person(false));
        input
    }

    /// Returns only when the run has been stopped.
    async fn idle(&mut self) {
        while self.console.stop().reason().is_none() {
            if let Some(recording) = &mut self.recording {
                if let Ok((page, recorded)) = tokio::time::timeout(IDLE_TICK, recording.recorder.next()).await {
                    let lines = recording.add(&self.console, &page, recorded);
                    self.keep_recorded(lines);
                }
                continue;
            }
            if let Some(page) = self.console.open_page().filter(|_| is_interactive()) {
                // Taken, so that an answer which is given up half way is asked for again.
                let is_new = self.known_page.take().as_ref() != Some(&page);
                if let Ok(Some(mut names)) = page.names(is_new).await {
                    names.values_mut().for_each(|all| all.retain(|name| self.console.secrets().mask(name) == *name));
                    self.knowledge.lock().page = names;
                }
                self.known_page = Some(page);
            }
            tokio::time::sleep(IDLE_TICK).await;
        }
    }

    fn keep_recorded(&mut self, lines: Result<Vec<String>>) {
        for line in lines.as_deref().unwrap_or_default() {
            self.transcript.add(line, Purpose::Doing, false, &[]);
            self.output.styled(&Style::of_stdout().lua(&self.console.secrets().mask(line)));
        }
        self.settle(lines.map(drop));
    }

    async fn take(&mut self, input: &str) -> Result<()> {
        if let Some(cause) = self.console.recover() {
            let what = if cause.is_browser_lost() || cause.summary().contains("browser") { "browser" } else { "tab" };
            let note = format!("{}, so this line gets a new {what}, with no routes or handlers", cause.summary());
            output::tell(&Style::of_stdout().wrapped(&format!("note: {note}"), 0));
        }
        if is_command(input) { self.command(input).await } else { self.run_line(input).await }
    }

    async fn run_line(&mut self, source: &str) -> Result<()> {
        self.run(Script::new(format!("input {}", self.sources.len() + 1), source)).await
    }

    async fn run(&mut self, script: Script) -> Result<()> {
        self.sources.push(script.clone());
        self.output.collect_steps();
        let outcome = self.console.eval(&script).await;
        let (steps, style) = (self.output.collected_steps(), Style::of_stdout());
        self.left_out += usize::from(outcome.as_ref().is_err_and(|error| error.kind() != moonhand::ErrorKind::Syntax));
        let Evaluated { values, refs } = outcome?;
        let gave_value = values.first().is_some_and(|first| *first != Shown::Plain("nil".into()));
        let acted = steps.iter().any(|step| !matches!(step.method, "extract" | "observe"));
        // An action's own line says all that its result does, and a step that gives nothing need not say so.
        let is_acts_result = matches!(&values[..], [Shown::Fields(fields)] if fields.first().is_some_and(|it| it.0 == Shown::Text("success".into())));
        let is_silent =
            values == [Shown::Plain("nil".into())] && moonhand::syntax_of(&script.text()) == moonhand::Syntax::Call;
        if !(is_silent || (is_acts_result && acted)) {
            values.iter().for_each(|value| self.output.styled(&style.value(value)));
        }
        style.steps(&steps).iter().for_each(|line| self.output.aside(line));
        let purpose = Purpose::of(&script.text(), values.first().filter(|_| gave_value && !acted));
        self.transcript.add(&script.text(), purpose, gave_value, &refs);
        Ok(())
    }

    fn settle(&mut self, outcome: Result<()>) {
        if let Some(error) = outcome.err().filter(|_| self.console.stop().reason().is_none()) {
            self.failures += 1;
            self.report(&error);
        }
    }

    fn report(&self, error: &Error) {
        let file = error.location().map(|at| &*at.file);
        let script = self.sources.iter().rfind(|script| Some(script.name()) == file).or(self.sources.last());
        report::print(error, script.map(|script| (script, self.console.secrets())));
    }
}
