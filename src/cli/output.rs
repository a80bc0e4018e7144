//! Where a run's events go: results to standard output, and everything else to standard error.

use std::borrow::Cow;
use std::io::{self, IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock, mpsc};

use indicatif::ProgressBar;
use moonhand::journal::{Event, Level, Sink, Step};
use moonhand::{Stop, StopReason};
use parking_lot::Mutex;
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::prelude::*;

use super::FAILED;

/// While a prompt is showing: what writes above it.
static ABOVE_PROMPT: Mutex<Option<mpsc::Sender<String>>> = Mutex::new(None);

/// While a progress bar is showing.
static BAR: Mutex<Option<ProgressBar>> = Mutex::new(None);

static LOGS_AS_JSON: AtomicBool = AtomicBool::new(false);

/// Whether standard output is for NDJSON events alone.
static STDOUT_IS_TAKEN: AtomicBool = AtomicBool::new(false);

/// Has the library's own messages go the way of all others.
struct Teller(tracing::Level);

impl<'a> tracing_subscriber::fmt::MakeWriter<'a> for Teller {
    type Writer = Self;

    fn make_writer(&'a self) -> Self {
        Self(self.0)
    }

    fn make_writer_for(&'a self, event: &tracing::Metadata<'_>) -> Self {
        Self(*event.level())
    }
}

impl Write for Teller {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let say = if self.0 <= tracing::Level::WARN { warn } else { tell };
        say(String::from_utf8_lossy(bytes).trim_end());
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[derive(Clone)]
pub struct Output {
    /// Whether another subscriber handles emitted records.
    ignores_records: Arc<AtomicBool>,
    verbose: bool,
    is_terminal: bool,
    stop: Arc<OnceLock<Stop>>,
    steps: Arc<Mutex<Option<Vec<Step>>>>,
}

impl Output {
    pub fn new(verbose: bool) -> Self {
        let level = if verbose { LevelFilter::DEBUG } else { LevelFilter::INFO };
        let lines = tracing_subscriber::fmt::layer()
            .with_writer(Teller(tracing::Level::INFO))
            .without_time()
            .with_target(false)
            .with_level(false);
        let _ =
            tracing_subscriber::registry().with(lines).with(Targets::new().with_target("moonhand", level)).try_init();
        Self {
            ignores_records: Arc::default(),
            verbose,
            is_terminal: io::stdout().is_terminal(),
            stop: Arc::default(),
            steps: Arc::default(),
        }
    }

    /// Stops printing emitted records.
    pub fn ignore_records(&self) {
        self.ignores_records.store(true, Ordering::Relaxed);
    }

    pub fn stop_on_closed_pipe(&self, stop: Stop) {
        let _ = self.stop.set(stop);
    }

    /// Writes a line to standard output. A reader that has gone, as `head` does, ends the run quietly.
    pub fn line(&self, text: &str) {
        if STDOUT_IS_TAKEN.load(Ordering::Relaxed) {
            return tell(text);
        }
        self.styled(&if self.is_terminal { harmless(text) } else { text.into() });
    }

    /// Writes data that a script gave, unless an NDJSON event has it.
    pub fn result(&self, data: &serde_json::Value) {
        if !STDOUT_IS_TAKEN.load(Ordering::Relaxed) {
            self.line(&data.to_string());
        }
    }

    /// A line beside the results, which a pipe does not get. The caller has made any page text in it harmless.
    pub fn aside(&self, text: &str) {
        if self.is_terminal { self.styled(text) } else { tell(text) }
    }

    /// Tells of a step if it is verbose. It takes the step as JSON, as a server sends it.
    pub fn step(&self, step: &serde_json::Value) {
        if !self.verbose || logs_as_json() {
            return;
        }
        let subject = step["subject"].as_str().map(|subject| format!("{subject}:")).unwrap_or_default();
        let text =
            Some(&step["parameters"][0]).filter(|it| it.is_string()).map(ToString::to_string).unwrap_or_default();
        let source = step["meta"]["source"].as_str().map(|source| format!(", {source}")).unwrap_or_default();
        let failed = if step["error"].is_string() { ", failed" } else { "" };
        let [start, end] = ["timestamp", "end_time"].map(|name| step[name].as_str()?.parse::<jiff::Timestamp>().ok());
        let ms = end.zip(start).map_or(0, |(end, start)| end.duration_since(start).as_millis());
        tell(&format!(
            "step: {subject}{}({text}) {ms} ms{source}{failed}",
            step["method"].as_str().unwrap_or_default()
        ));
    }

    /// Keeps the steps from now on, until [`Self::collected_steps`].
    pub fn collect_steps(&self) {
        *self.steps.lock() = Some(Vec::new());
    }

    pub fn collected_steps(&self) -> Vec<Step> {
        self.steps.lock().take().unwrap_or_default()
    }

    /// As [`Self::line`], for text with escapes of our own. The caller has made any page text in it harmless.
    pub fn styled(&self, text: &str) {
        if let (Err(cause), Some(stop)) = (write_line(io::stdout(), text), self.stop.get()) {
            stop_for_stdout(stop, &cause);
        }
    }
}

impl Sink for Output {
    fn on_event(&self, event: &Event) {
        if let (Event::Step(step), Some(steps)) = (event, &mut *self.steps.lock()) {
            steps.push(Step::clone(step));
        }
        match event {
            Event::Print(text) => self.line(text),
            Event::Emit(record) if !self.ignores_records.load(Ordering::Relaxed) => self.result(record),
            Event::Log { level: Level::Debug, .. } | Event::Step(_) if !self.verbose => {}
            Event::Log { level, message } => log(*level, message),
            Event::Step(step) => self.step(&serde_json::json!(step)),
            _ => {}
        }
    }
}

/// Writes a line to standard error. With nobody left to tell, a failure to do so is dropped.
pub fn tell(text: &str) {
    match logs_as_json() {
        true => log_json("info", text, None),
        false => drop(write_line(io::stderr(), &harmless(text))),
    }
}

pub fn warn(text: &str) {
    log(Level::Warn, text);
}

pub fn log(level: Level, text: &str) {
    match logs_as_json() {
        true => log_json(&level.to_string(), text, None),
        false => tell(&format!("{level}: {text}")),
    }
}

pub fn log_json(level: &str, message: &str, more: Option<(&str, serde_json::Value)>) {
    let mut line =
        serde_json::json!({ "time": format!("{:.3}", jiff::Timestamp::now()), "level": level, "message": message });
    more.into_iter().for_each(|(name, value)| line[name] = value);
    let _ = write_line(io::stderr(), &harmless(&line.to_string()));
}

pub fn log_as_json(is_on: bool) {
    LOGS_AS_JSON.store(is_on, Ordering::Relaxed);
}

pub fn logs_as_json() -> bool {
    LOGS_AS_JSON.load(Ordering::Relaxed)
}

pub fn leave_stdout() {
    STDOUT_IS_TAKEN.store(true, Ordering::Relaxed);
}

pub fn stop_for_stdout(stop: &Stop, cause: &io::Error) {
    match cause.kind() {
        io::ErrorKind::BrokenPipe => stop.fail(StopReason::OutputClosed.into()),
        _ => stop.cancel(&format!("cannot write to standard output: {cause}"), Some(FAILED)),
    }
}

pub fn write_line(mut stream: impl Write + IsTerminal, text: &str) -> io::Result<()> {
    let above = ABOVE_PROMPT.lock().clone().filter(|_| stream.is_terminal());
    let (bar, line) = (BAR.lock().clone().filter(|_| stream.is_terminal()), format!("{text}\n"));
    match (above, bar) {
        (Some(above), _) => above.send(line).map_err(io::Error::other),
        (_, Some(bar)) => bar.suspend(|| stream.write_all(line.as_bytes())),
        _ => stream.write_all(line.as_bytes()),
    }
}

pub fn keep_clear_of(bar: Option<ProgressBar>) {
    *BAR.lock() = bar;
}

/// Has what goes to the terminal written above a prompt, or with `None` as usual. Gives whether it was diverted.
pub fn divert(above: Option<mpsc::Sender<String>>) -> bool {
    std::mem::replace(&mut *ABOVE_PROMPT.lock(), above).is_some()
}

pub fn wants_colour() -> bool {
    std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
        && std::env::var_os("TERM").is_none_or(|it| it != "dumb")
}

/// Escapes the characters by which page text could command a terminal or reorder what it displays, and the two
/// noncharacters that XML forbids.
pub fn harmless(text: &str) -> Cow<'_, str> {
    let is_command = |c: char| {
        (c.is_control() && !matches!(c, '\n' | '\t'))
            || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
    };
    if !text.contains(is_command) {
        return text.into();
    }
    let show = |c: char| if is_command(c) { format!("\\u{:04x}", u32::from(c)) } else { c.to_string() };
    text.replace("\r\n", "\n").chars().map(show).collect()
}

pub fn counted(count: usize, thing: &str) -> String {
    let plural = if thing.ends_with("ch") { "es" } else { "s" };
    format!("{count} {thing}{}", if count == 1 { "" } else { plural })
}
