//! `moonhand run`.

use std::io::{IsTerminal, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use clap::parser::ValueSource;
use clap::{ArgMatches, Args, Command};
use futures_util::future::BoxFuture;
use moonhand::{Error, ErrorKind, Pause, Result, RuntimeBuilder, Script, StopReason};
use serde_json::Value;

use super::each::EachFlags;
use super::flags::{FOR_SERVER, Flags};
use super::output::Output;
use super::results::{JobIdentity, OutFlags, Results, ScriptSubscriber};
use super::views::{self, ViewFlags, Views};
use super::{COULD_NOT_RUN, FAILED, PASSED, drive, exit_code, get_run_exit_code, repl, report, serve};

#[derive(Args)]
pub struct Arguments {
    /// The script, or - for standard input
    #[arg(required_unless_present = "code")]
    file: Option<PathBuf>,
    /// Run this code in place of a file
    #[arg(short = 'e', long = "eval", conflicts_with = "file", allow_hyphen_values = true)]
    code: Option<String>,
    /// If the script fails, open the REPL at that line
    #[arg(long)]
    repl_on_error: bool,
    /// Run it at this `moonhand serve`, whose token is MOONHAND_TOKEN
    #[arg(long, value_name = "URL", conflicts_with_all = ["repl_on_error", "each", "out", "resume", "restart"])]
    server: Option<url::Url>,
    #[command(flatten)]
    flags: Flags,
    #[command(flatten)]
    each: EachFlags,
    #[command(flatten)]
    out: OutFlags,
    #[command(flatten)]
    views: ViewFlags,
}

pub fn run(arguments: Arguments, given: &ArgMatches) -> u8 {
    views::watch(arguments.views.clone(), "run", |views| run_script(arguments, given, views))
}

fn run_script(
    Arguments { file, code, repl_on_error, server, flags, each, out, views: reports }: Arguments,
    given: &ArgMatches,
    views: &Views,
) -> Result<u8> {
    let script = match file {
        None => Script::new("(command line)", code.unwrap_or_default()),
        Some(path) if path == Path::new("-") => {
            let mut source = Vec::new();
            std::io::stdin().read_to_end(&mut source).map_err(|cause| Error::file("read", &path, cause))?;
            Script::new("(standard input)", source)
        }
        Some(path) => Script::from_file(path)?,
    };
    if let Some(server) = server {
        if reports.are_used() || given.value_source("notify") == Some(ValueSource::CommandLine) {
            return Err(Error::usage(
                "a run at a server has no journal here, so the flags for reports cannot go with --server",
            ));
        }
        return run_at(&server, &script, flags, given);
    }
    let has_shown_error = Arc::new(AtomicBool::new(false));
    let with_repl = |builder: RuntimeBuilder, output: &Output| {
        let (script, output, has_shown_error) = (script.clone(), output.clone(), has_shown_error.clone());
        let open = move |console, why| -> BoxFuture<'static, ()> {
            has_shown_error.store(matches!(why, Pause::Failed(_)), Ordering::Relaxed);
            Box::pin(repl::pause(console, why, script.clone(), output.clone()))
        };
        // With nobody at a terminal, it would wait for ever.
        if repl::is_interactive() && !views.is_for_program() { builder.on_pause(repl_on_error, open) } else { builder }
    };
    let inputs = [[("the script", script.path()), ("--each", each.each.as_deref())], flags.list_input_paths()].concat();
    views.check_paths(&[("--out", out.out.as_deref())], &inputs)?;
    let rows = each.read_rows(&script, flags.get_args())?;
    let identity = JobIdentity::new(&script, flags.get_args());
    let lists_steps = rows.is_none() && std::io::stderr().is_terminal() && !flags.is_verbose();
    let subscriber = ScriptSubscriber::default();
    let (runtime, output) = flags.runtime_with(script.folder(), false, |builder, output| {
        let builder = builder.on_event(views.clone());
        if rows.is_some() { builder } else { with_repl(builder.on_event(subscriber.clone()), output) }
    })?;
    let results = Results::open(&out, each.each.as_deref(), identity)?;
    views.begin(&runtime, script.name(), Some(&script), lists_steps)?;
    let has_file = results.is_some();
    if let Some(results) = results {
        output.ignore_records();
        match rows {
            Some(rows) => return each.run(&runtime, &script, &rows, results, views, &output),
            None => subscriber.connect(results, runtime.stop().clone()),
        }
    }
    let outcome = drive(&runtime, async {
        let outcome = runtime.run(&script).await;
        runtime.report_verdict(outcome.as_ref().err().filter(|_| runtime.stop().exit_code() != Some(PASSED))).await;
        views.note_browser(&runtime);
        outcome
    })?;
    let value = match outcome {
        Ok(value) => value,
        Err(error) if error.get_stop_reason() == Some(StopReason::ScriptExit(0)) => Value::Null,
        Err(error) => {
            views.note_error(&error);
            if error.get_stop_reason().is_none() && !has_shown_error.load(Ordering::Relaxed) {
                report::print(&error, Some((&script, runtime.secrets())));
            }
            subscriber.finish(None)?;
            return Ok(get_run_exit_code(&runtime, &error, has_file));
        }
    };
    views.note_result("", &value);
    if !value.is_null() && (!has_file || subscriber.has_emitted()) {
        output.result(&value);
    }
    subscriber.finish(Some(value))?;
    Ok(runtime.stop().exit_code().unwrap_or(PASSED))
}

fn run_at(server: &url::Url, script: &Script, flags: Flags, given: &ArgMatches) -> Result<u8> {
    let all = Flags::augment_args(Command::new("run"));
    let is_unheard = |id: &str| !FOR_SERVER.contains(&id) && given.value_source(id) == Some(ValueSource::CommandLine);
    if let Some(flag) = all.get_arguments().find(|it| is_unheard(it.get_id().as_str())).and_then(|it| it.get_long()) {
        return Err(Error::usage(format!("--{flag} cannot go with --server")).with_hint("give it to `moonhand serve`"));
    }
    let (args, timeout, output) = flags.for_server();
    let (error, code) = match serve::run_remotely(server, script, args, timeout, &output) {
        Ok(Ok(value)) => {
            if !value.is_null() {
                output.line(&value.to_string());
            }
            return Ok(PASSED);
        }
        // The server has accepted the script, so only a syntax error shows that nothing ran.
        Ok(Err(error)) => match exit_code(&error) {
            COULD_NOT_RUN if error.kind() != ErrorKind::Syntax => (error, FAILED),
            code => (error, code),
        },
        Err(error) => (error, COULD_NOT_RUN),
    };
    // The server chooses the name of the file, so no other than the script is opened.
    let is_ours = error.location().is_some_and(|at| at.file == script.name());
    report::print(&error, is_ours.then_some((script, &Default::default())));
    Ok(code)
}
