//! `moonhand test`.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Instant;

use annotate_snippets::Renderer;
use clap::Args;
use futures_util::{StreamExt, stream};
use moonhand::{Error, ErrorKind, Result, Runtime, Script};
use walkdir::WalkDir;

use super::flags::Flags;
use super::output::Output;
use super::views::{self, Outcome, ViewFlags, Views};
use super::{FAILED, PASSED, drive, exit_code, report, worse};

#[derive(Args)]
pub struct Arguments {
    /// Test files, or folders to look for *_test.lua in [default: the working folder]
    paths: Vec<PathBuf>,
    /// How many files run side by side
    #[arg(short, long, value_name = "N", default_value = "1")]
    jobs: NonZeroUsize,
    /// Run only the tests whose name contains this
    #[arg(long, value_name = "TEXT", default_value = "", hide_default_value = true)]
    filter: String,
    #[command(flatten)]
    flags: Flags,
    #[command(flatten)]
    views: ViewFlags,
}

struct Runner<'a> {
    runtime: &'a Runtime,
    output: &'a Output,
    views: &'a Views,
    filter: &'a str,
}

pub fn run(arguments: Arguments) -> u8 {
    views::watch(arguments.views.clone(), "test", |views| run_all(arguments, views))
}

fn run_all(Arguments { mut paths, jobs, filter, flags, .. }: Arguments, views: &Views) -> Result<u8> {
    if paths.is_empty() {
        paths.push(".".into());
    }
    let scripts = paths.iter().map(|path| find(path)).collect::<Result<Vec<_>>>()?.concat();
    let inputs = scripts.iter().map(|script| ("a test file", script.path())).chain(flags.list_input_paths());
    views.check_paths(&[], &inputs.collect::<Vec<_>>())?;
    // The nearest moonhand.toml at or above the first path, within the working folder.
    let project = paths[0].ancestors().find(|folder| folder.join("moonhand.toml").is_file());
    let (runtime, output) =
        flags.runtime_with(project.unwrap_or(Path::new("")), false, |builder, _| builder.on_event(views.clone()))?;
    views.begin(
        &runtime,
        &paths.iter().map(|path| path.to_string_lossy()).collect::<Vec<_>>().join(" "),
        None,
        false,
    )?;
    views.start_suite(scripts.len(), jobs.get());
    let runner = Runner { runtime: &runtime, output: &output, views, filter: &filter };
    let running = stream::iter(&scripts).map(|script| runner.run_file(script)).buffer_unordered(jobs.get());
    let outcomes = drive(&runtime, async {
        let outcomes: Vec<Outcome> = running.concat().await;
        runtime.report_verdict(outcomes.iter().find_map(|it| Some(&it.failure.as_ref()?.0))).await;
        views.note_browser(&runtime);
        outcomes
    })?;
    if outcomes.is_empty() {
        let named = if filter.is_empty() { String::new() } else { format!(" with {filter:?} in its name") };
        return Err(Error::usage(format!("no test{named} was found"))
            .with_hint("tests are test(name, fn) calls in *_test.lua files"));
    }
    let failures: Vec<_> = outcomes.iter().filter_map(|outcome| outcome.failure.as_ref()).collect();
    let summary = format!("{} passed, {} failed", outcomes.len() - failures.len(), failures.len());
    output.line(&format!("\n{summary}"));
    views.note_result(&summary, &serde_json::Value::Null);
    // A stop must not pass for a success, whatever code it asked for.
    let stopped = runtime
        .stop()
        .reason()
        .map(|reason| runtime.stop().exit_code().unwrap_or_else(|| exit_code(&reason)).max(FAILED));
    let codes = failures.iter().map(|(error, _)| exit_code(error));
    Ok(match views.is_for_program() {
        true => codes.chain(stopped).fold(PASSED, worse),
        false => stopped.or_else(|| codes.max()).unwrap_or(PASSED),
    })
}

fn find(path: &Path) -> Result<Vec<Script>> {
    let is_searched = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0 || !(name.starts_with('.') || name == "node_modules" || name == "target")
    };
    let mut scripts = Vec::new();
    for entry in WalkDir::new(path).sort_by_file_name().into_iter().filter_entry(is_searched) {
        let entry = entry.map_err(|cause| Error::file("read", path, cause))?;
        if entry.path().is_file() && (entry.depth() == 0 || entry.file_name().to_string_lossy().ends_with("_test.lua"))
        {
            scripts.push(Script::from_file(entry.path().strip_prefix(".").unwrap_or(entry.path()))?);
        }
    }
    Ok(scripts)
}

impl Runner<'_> {
    async fn run_file(&self, script: &Script) -> Vec<Outcome> {
        if let Some(reason) = self.runtime.stop().reason() {
            self.views.skip_file(script, &reason);
            return Vec::new();
        }
        self.views.start_file(script);
        let outcomes = self.run_tests(script).await;
        self.views.end_file(script);
        outcomes
    }

    async fn run_tests(&self, script: &Script) -> Vec<Outcome> {
        let tests = match self.runtime.load_tests(script).await {
            Ok(tests) => tests,
            Err(error) => return vec![self.conclude(script, "(loading the file)".into(), Instant::now(), Err(error))],
        };
        let mut outcomes = Vec::new();
        for (index, name) in tests.names().into_iter().enumerate().filter(|(_, name)| name.contains(self.filter)) {
            let start = Instant::now();
            let result = tests.run(index).await;
            let is_last =
                result.as_ref().is_err_and(|it| matches!(it.kind(), ErrorKind::TimeLimit | ErrorKind::Cancelled));
            outcomes.push(self.conclude(script, name, start, result));
            if is_last {
                break;
            }
        }
        outcomes
    }

    fn conclude(&self, script: &Script, name: String, start: Instant, result: Result<()>) -> Outcome {
        let (time, secrets) = (start.elapsed(), self.runtime.secrets());
        let name = secrets.mask(&name).into_owned();
        let failure = result.err().map(|error| {
            let report = report::render(&error, Some((script, secrets)), Renderer::plain());
            (error, report)
        });
        let verdict = if failure.is_some() { "FAIL" } else { "ok  " };
        self.output.line(&format!("{verdict} {}: {name} ({} ms)", script.name(), time.as_millis()));
        if let Some((_, report)) = &failure {
            self.output.line(&format!("{report}\n"));
        }
        let outcome = Outcome { file: script.name().to_owned(), name, time, failure };
        self.views.note_outcome(outcome.clone());
        outcome
    }
}
