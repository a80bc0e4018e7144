//! The views of a run's journal: the kept run, NDJSON, the step list, metrics, telemetry and the verdict.

mod junit;
mod live;
mod metrics;
mod ndjson;
mod notify;
mod telemetry;
mod verdict;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use clap::builder::FalseyValueParser;
use clap::{Args, ValueEnum};
use moonhand::journal::{Detail, Event, Sink, Step};
use moonhand::secrets::SecretRegistry;
use moonhand::{Error, Result, Runtime, Script};
use parking_lot::Mutex;
use serde_json::Value;

pub use self::junit::Outcome;
use self::live::Live;
pub use self::live::{describe, duration, spending};
use self::ndjson::Ndjson;
use self::telemetry::Telemetry;
pub use self::verdict::Verdict;
use super::output::{self, warn};
use super::preflight::{NamedPath, check_paths};
use super::runs::Keeper;
use super::{COULD_NOT_RUN, PASSED, TIMED_OUT, create_http_client, exit_code, report, watchdog};

/// For the watchdog, which may have to end the process from its own thread.
static CURRENT: OnceLock<Views> = OnceLock::new();

#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Reports")]
pub struct ViewFlags {
    /// Write NDJSON events, and nothing else, to standard output
    #[arg(long)]
    agent: bool,
    /// Also keep a Playwright trace, a video and a last picture: with the run, or in DIR
    #[arg(long, value_name = "DIR", require_equals = true)]
    record: Option<Option<PathBuf>>,
    /// Do not keep this run
    #[arg(long, env = "MOONHAND_NO_KEEP", value_parser = FalseyValueParser::new())]
    no_keep: bool,
    /// Write the totals: as Prometheus text to a .prom file, and otherwise as JSON
    #[arg(long, value_name = "FILE")]
    metrics: Option<PathBuf>,
    /// Write a JUnit report
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Post the verdict to this address
    #[arg(long, value_name = "URL", env = "MOONHAND_NOTIFY", hide_env_values = true)]
    notify: Option<String>,
    /// How standard error is written
    #[arg(long, value_name = "FORMAT", env = "MOONHAND_LOG_FORMAT", default_value = "text")]
    log_format: LogFormat,
}

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
enum LogFormat {
    #[default]
    Text,
    Json,
}

#[derive(Clone)]
pub struct Views(Arc<Shared>);

struct Shared {
    flags: ViewFlags,
    ndjson: Option<Mutex<Ndjson>>,
    /// A row's records count only once it has passed.
    has_rows: AtomicBool,
    /// It is taken at the end.
    state: Mutex<Option<State>>,
}

struct State {
    verdict: Verdict,
    runtime: Option<Runtime>,
    /// The steps that have begun and not ended.
    open: BTreeMap<u64, Box<Step>>,
    outcomes: Vec<Outcome>,
    live: Option<Live>,
    keeper: Option<Keeper>,
    telemetry: Option<Telemetry>,
    skips_reports: bool,
}

/// Does a command's `work`, tells each view how it ended, and gives the exit code.
pub fn watch(mut flags: ViewFlags, command: &'static str, work: impl FnOnce(&Views) -> Result<u8>) -> u8 {
    // As a CI secret is that has not been set.
    flags.notify.take_if(|address| address.is_empty());
    output::log_as_json(flags.log_format == LogFormat::Json);
    let state = State {
        verdict: Verdict::new(command),
        runtime: None,
        open: BTreeMap::new(),
        outcomes: Vec::new(),
        live: None,
        keeper: None,
        telemetry: None,
        skips_reports: false,
    };
    let ndjson = flags.agent.then(|| Ndjson::new().into());
    let views = CURRENT
        .get_or_init(|| Views(Arc::new(Shared { flags, ndjson, has_rows: false.into(), state: Some(state).into() })));
    let code = views.0.flags.check().and_then(|()| work(views)).unwrap_or_else(|error| {
        report::print(&error, None);
        views.note_error(&error);
        exit_code(&error)
    });
    views.finish(code)
}

/// Ends the views of a run that cannot end by itself, and gives the exit code.
pub fn abandon(reason: &Error, code: u8) -> u8 {
    CURRENT.get().map_or(code, |views| {
        views.note_error(reason);
        views.finish(code)
    })
}

/// A command line that asks for NDJSON gets its `run_end` even if it cannot be read.
pub fn refuse(summary: &str) {
    Ndjson::new().end(&Verdict { summary: summary.into(), ..Verdict::new("run") }.ended(COULD_NOT_RUN));
}

impl ViewFlags {
    /// Whether any was given that needs the run's own journal, other than those that the environment may give.
    pub fn are_used(&self) -> bool {
        self.agent || self.record.is_some() || self.metrics.is_some() || self.junit.is_some()
    }

    fn check(&self) -> Result<()> {
        self.notify.as_deref().map_or(Ok(()), |address| notify::check(address).map(drop))
    }
}

impl Views {
    /// The thread that holds the state may be stuck, on a reader that takes no output.
    fn with<T>(&self, change: impl FnOnce(&mut State) -> T) -> Option<T> {
        self.0.state.try_lock_for(watchdog::patience())?.as_mut().map(change)
    }

    fn with_ndjson(&self, write: impl FnOnce(&mut Ndjson)) {
        if let Some(mut ndjson) = self.0.ndjson.as_ref().and_then(|it| it.try_lock_for(watchdog::patience())) {
            write(&mut ndjson);
        }
    }

    /// Checks the report files along with the command's other `outputs` and its `inputs`. If that fails, no report is
    /// written, because it could overwrite one of those files.
    pub fn check_paths(&self, outputs: &[NamedPath<'_>], inputs: &[NamedPath<'_>]) -> Result<()> {
        let flags = &self.0.flags;
        let reports = [("--metrics", flags.metrics.as_deref()), ("--junit", flags.junit.as_deref())];
        check_paths(&[outputs, &reports].concat(), inputs).inspect_err(|_| {
            self.with(|state| state.skips_reports = true);
        })
    }

    pub fn is_for_program(&self) -> bool {
        self.0.flags.agent
    }

    /// Starts the views that need the settings and the environment. `script` is one whose text may be in no file.
    pub fn begin(&self, runtime: &Runtime, title: &str, script: Option<&Script>, lists_steps: bool) -> Result<()> {
        let flags = &self.0.flags;
        self.with_ndjson(|ndjson| ndjson.stop = Some(runtime.stop().clone()));
        let begin = |state: &mut State| {
            state.verdict.title = runtime.secrets().mask(title).into_owned();
            state.runtime = Some(runtime.clone());
            state.live = (lists_steps && !flags.agent).then(|| Live::new(state.verdict.command == "do"));
            state.telemetry = Telemetry::start(&state.verdict)?;
            if !flags.no_keep || flags.record.is_some() {
                match Keeper::start(&state.verdict, script, runtime.secrets(), flags.record.clone(), !flags.no_keep) {
                    Ok(keeper) => state.keeper = Some(keeper),
                    Err(error) if flags.record.is_some() => return Err(error),
                    Err(error) => warn(&format!("this run is not kept: {}", error.summary())),
                }
            }
            Ok(())
        };
        self.with(begin).unwrap_or(Ok(()))
    }

    /// Notes where a provider shows the session, while its browser is still there.
    pub fn note_browser(&self, runtime: &Runtime) {
        let links =
            runtime.running_browser().map(|browser| (browser.provider().to_string(), browser.session_info().replay));
        self.with(|state| links.map(|links| (state.verdict.provider, state.verdict.test_url) = links));
    }

    pub fn note_error(&self, error: &Error) {
        self.with(|state| {
            (state.verdict.summary, state.verdict.error) = (error.summary().to_owned(), Some(error.clone()))
        });
    }

    /// Notes what the run came to, and the data that it gave.
    pub fn note_result(&self, summary: &str, data: &Value) {
        self.with(|state| (state.verdict.summary, state.verdict.data) = (summary.to_owned(), data.clone()));
    }

    /// Notes how one test or one row ended.
    pub fn note_outcome(&self, outcome: Outcome) {
        self.with_ndjson(|ndjson| ndjson.outcome(&outcome));
        self.with(|state| {
            state.verdict.cases[usize::from(outcome.failure.is_some())] += 1;
            state.outcomes.extend(self.0.flags.junit.is_some().then_some(outcome));
        });
    }

    pub fn start_rows(&self) {
        self.0.has_rows.store(true, Ordering::Relaxed);
    }

    /// Tells a program what a row that passed has emitted.
    pub fn report_row_record(&self, row_name: &str, mut record: Value, secrets: &SecretRegistry) {
        self.with_ndjson(|ndjson| {
            secrets.mask_json(&mut record);
            ndjson.record_of(row_name, record);
        });
    }

    pub fn start_suite(&self, files: usize, jobs: usize) {
        self.with_ndjson(|ndjson| ndjson.start_suite(files, jobs));
    }

    pub fn start_file(&self, script: &Script) {
        self.with_ndjson(|ndjson| ndjson.start_file(script.name()));
    }

    pub fn skip_file(&self, script: &Script, reason: &Error) {
        self.with_ndjson(|ndjson| ndjson.skip_file(script.name(), reason.summary()));
        self.note_error(reason);
    }

    pub fn end_file(&self, script: &Script) {
        self.cut_steps_short(|step| step.case.as_ref().is_some_and(|case| case.script == script.name()));
        let provider = self.with(|state| state.verdict.provider.clone()).unwrap_or_default();
        self.with_ndjson(|ndjson| ndjson.end_file(script.name(), provider));
    }

    /// A step that a stop has cut off does not say that it has ended.
    fn cut_steps_short(&self, is_over: impl Fn(&Step) -> bool) {
        let cut = self.with(|state| state.open.values().rev().filter(|it| is_over(it)).cloned().collect::<Vec<_>>());
        for step in cut.unwrap_or_default() {
            let error = Some("it was stopped".to_owned());
            self.on_event(&Event::Step(Box::new(Step { error, end_time: jiff::Timestamp::now(), ..*step })));
        }
    }

    fn finish(&self, code: u8) -> u8 {
        self.cut_steps_short(|_| true);
        let state = self.0.state.try_lock_for(watchdog::patience()).and_then(|mut state| state.take());
        let verdict = state.map_or_else(|| Verdict::new("run").ended(code), |state| state.finish(&self.0.flags, code));
        self.with_ndjson(|ndjson| ndjson.end(&verdict));
        // A program that reads the events knows only four codes.
        let exit_code = if self.is_for_program() && code > TIMED_OUT { COULD_NOT_RUN } else { verdict.exit_code };
        Verdict { exit_code, ..verdict }.get_process_exit_code()
    }
}

impl State {
    fn finish(self, flags: &ViewFlags, code: u8) -> Verdict {
        let mut verdict = self.verdict.ended(code);
        self.runtime.iter().for_each(|runtime| verdict.complete_from(runtime));
        self.live.iter().for_each(Live::clear);
        let written = [
            self.keeper.map(|keeper| keeper.finish(&mut verdict)),
            flags.metrics.as_ref().filter(|_| !self.skips_reports).map(|path| metrics::write(&verdict, path)),
            flags
                .junit
                .as_ref()
                .filter(|_| !self.skips_reports)
                .map(|path| junit::write(&verdict, self.outcomes, path)),
        ];
        for error in written.into_iter().flatten().filter_map(Result::err) {
            report::print(&error, None);
            if verdict.exit_code == PASSED {
                verdict = Verdict { summary: error.summary().to_owned(), ..verdict }.ended(COULD_NOT_RUN);
            }
        }
        self.telemetry.into_iter().for_each(|telemetry| telemetry.finish(&verdict));
        if let Some(Err(error)) = flags.notify.as_ref().map(|address| notify::post(address, &verdict)) {
            warn(&format!("the verdict was not posted: {}", error.summary()));
        }
        live::conclude(&verdict, self.live.is_some());
        verdict
    }

    fn hear(&mut self, event: &Event) {
        match event {
            Event::Start(step) => drop(self.open.insert(step.id, step.clone())),
            Event::Step(step) => drop(self.open.remove(&step.id)),
            Event::Emit(_) => self.verdict.has_started = true,
            Event::Failure(_) => watchdog::allow_for_evidence(),
            _ => {}
        }
        self.verdict.totals.add(event);
        self.live.iter_mut().for_each(|live| live.hear(event));
        self.keeper.iter_mut().for_each(|keeper| keeper.hear(event));
        self.telemetry.iter_mut().for_each(|telemetry| telemetry.hear(event));
    }
}

impl Sink for Views {
    fn on_event(&self, event: &Event) {
        let masked = match event {
            // The script's own output is as it gave it, and these are records of the run.
            Event::Emit(record) => self.with(|state| {
                let mut record = record.clone();
                state.runtime.iter().for_each(|runtime| runtime.secrets().mask_json(&mut record));
                Event::Emit(record)
            }),
            _ => None,
        };
        let event = masked.as_ref().unwrap_or(event);
        if let (Event::Step(step), LogFormat::Json) = (event, self.0.flags.log_format) {
            live::log_step(step);
        }
        self.with(|state| state.hear(event));
        if !matches!(event, Event::Emit(_)) || !self.0.has_rows.load(Ordering::Relaxed) {
            self.with_ndjson(|ndjson| ndjson.hear(event));
        }
    }

    fn detail(&self) -> Detail {
        let flags = &self.0.flags;
        if flags.record.is_some() { Detail::Recorded } else { Detail::Full }
    }
}
