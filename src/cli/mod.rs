//! The command line: arguments in, exit code out. It uses the library's public API only.

mod cache;
mod completions;
mod doctor;
mod each;
mod env_file;
mod flags;
mod formats;
mod grants;
mod init;
mod install;
mod mcp;
mod objective;
mod output;
mod preflight;
mod redact;
mod repl;
mod report;
mod results;
mod run;
mod runs;
mod serve;
mod test;
mod views;
mod watchdog;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use moonhand::base::home;
use moonhand::{Error, ErrorKind, Result, Runtime};

/// Browser automation in Lua: exact steps and plain-English ones.
#[derive(Parser)]
#[command(version, after_help = EXIT_CODES)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Run a script
    Run(Box<run::Arguments>),
    /// Reach a goal that is given in plain English
    Do(Box<objective::Arguments>),
    /// Explore a page a line at a time (the default)
    Repl(repl::Arguments),
    /// Run the tests in *_test.lua files
    Test(Box<test::Arguments>),
    /// Run scripts that are posted over HTTP, each in a sandbox
    Serve(serve::Arguments),
    /// Give a coding agent a sandboxed browser, over standard input and output
    Mcp(mcp::Arguments),
    /// List past runs, or make a report of one
    Runs(runs::Arguments),
    /// List the cached steps, or clear them
    Cache(cache::Arguments),
    /// Start a project: a script, a test, settings and definitions for editors
    Init(init::Arguments),
    /// Check the browser, the settings and the model, and say how to fix what is missing
    Doctor(doctor::Arguments),
    /// Print a shell's completion script
    Completions(completions::Arguments),
}

const EXIT_CODES: &str = "Exit codes: 0 passed; 1 ran and failed; 2 nothing ran; 3 --timeout ran out.";

const PASSED: u8 = 0;
const FAILED: u8 = 1;
const COULD_NOT_RUN: u8 = 2;
const TIMED_OUT: u8 = 3;

pub fn main() -> ExitCode {
    let mut words: Vec<_> = std::env::args_os().collect();
    let is_repls_flag = |word: &str| word.starts_with("--") && !matches!(word, "--help" | "--version");
    if words.get(1).is_none_or(|first| is_repls_flag(&first.to_string_lossy())) {
        words.insert(words.len().min(1), "repl".into());
    }
    let refuse = |summary: &str| {
        if words.iter().any(|word| word == "--agent") {
            views::refuse(summary);
        }
    };
    let parse = || {
        Cli::command().try_get_matches_from(&words).unwrap_or_else(|mistake| {
            if mistake.use_stderr() {
                refuse(mistake.render().to_string().lines().next().unwrap_or_default().trim_start_matches("error: "));
            }
            mistake.exit()
        })
    };
    let mut given = parse();
    if let Some(path) = given.subcommand().and_then(|(_, own)| own.try_get_one::<PathBuf>("env_file").ok()?) {
        if let Err(error) = env_file::load_env_file(path) {
            report::print(&error, None);
            refuse(error.summary());
            return COULD_NOT_RUN.into();
        }
        // Flags take their defaults from the environment.
        given = parse();
    }
    let outcome =
        Cli::from_arg_matches(&given).unwrap_or_else(|mistake| mistake.exit()).command.map_or(Ok(PASSED), |command| {
            match command {
                Command::Repl(arguments) => repl::run(arguments),
                Command::Run(arguments) => Ok(run::run(*arguments, given.subcommand_matches("run").unwrap_or(&given))),
                Command::Do(arguments) => Ok(objective::run(*arguments)),
                Command::Runs(arguments) => runs::run(arguments),
                Command::Serve(arguments) => serve::run(arguments),
                Command::Mcp(arguments) => mcp::run(arguments),
                Command::Test(arguments) => Ok(test::run(*arguments)),
                Command::Cache(arguments) => cache::run(arguments),
                Command::Init(arguments) => init::run(arguments),
                Command::Doctor(arguments) => doctor::run(arguments),
                Command::Completions(arguments) => completions::run(arguments),
            }
        });
    ExitCode::from(outcome.unwrap_or_else(|error| {
        report::print(&error, None);
        exit_code(&error)
    }))
}

/// Returns the exit code for an error that ends a run before its first action. See [`views::Verdict`] for the rest.
fn exit_code(error: &Error) -> u8 {
    match error.kind() {
        ErrorKind::TimeLimit => TIMED_OUT,
        ErrorKind::Usage | ErrorKind::Syntax | ErrorKind::Model | ErrorKind::Budget => COULD_NOT_RUN,
        _ if error.is_browser_lost() => COULD_NOT_RUN,
        _ => FAILED,
    }
}

/// Of two exit codes, the one that a suite ends with under `--agent`.
fn worse(one: u8, other: u8) -> u8 {
    std::cmp::max_by_key(one, other, |code| {
        [PASSED, FAILED, TIMED_OUT].iter().position(|it| it == code).unwrap_or(usize::MAX)
    })
}

/// Runs `work` under the watchdog and closes the browser after it. The scripts and the connection
/// share one thread, so that no message waits for another thread to wake.
fn drive<T>(runtime: &Runtime, work: impl Future<Output = T>) -> Result<T> {
    watchdog::start(runtime.clone()).map_err(cannot_start)?;
    drive_service(runtime, work)
}

/// The same for work that hears signals itself, and whose scripts have threads of their own.
fn drive_service<T>(runtime: &Runtime, work: impl Future<Output = T>) -> Result<T> {
    let executor = executor()?;
    let _cleanup = watchdog::KillOnDrop(runtime);
    let outcome = executor.block_on(async {
        let outcome = work.await;
        watchdog::stand_down();
        runtime.close().await;
        outcome
    });
    // A name lookup that is still under way must not hold up the exit.
    executor.shutdown_background();
    Ok(outcome)
}

fn executor() -> Result<tokio::runtime::Runtime> {
    tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(cannot_start)
}

/// Returns the exit code of a run that `error` ended. A closed pipe is a failure only if it left an output file unchanged.
fn get_run_exit_code(runtime: &moonhand::Runtime, error: &Error, has_output_file: bool) -> u8 {
    if has_output_file && error.get_stop_reason() == Some(moonhand::StopReason::OutputClosed) {
        return FAILED;
    }
    runtime.stop().exit_code().unwrap_or_else(|| exit_code(error))
}

/// Creates a client for use while no executor runs. It times out after ten seconds without progress, and bypasses the
/// environment's proxy if `server_url` is on this machine.
fn create_http_client(server_url: &str) -> Result<reqwest::blocking::Client> {
    let builder = reqwest::blocking::Client::builder().use_preconfigured_tls(moonhand::base::tls::client_config()?);
    let is_local = server_url.parse().is_ok_and(|url| moonhand::base::is_loopback(&url));
    if is_local { builder.no_proxy() } else { builder }
        .timeout(std::time::Duration::from_secs(10))
        .build()
        .map_err(|cause| Error::usage(format!("cannot set up HTTP: {cause}")))
}

fn cannot_start(cause: std::io::Error) -> Error {
    Error::usage(format!("cannot start: {cause}"))
}
