//! `--agent`: events in BrowserBash's shapes, alone on standard output.

use std::collections::HashMap;
use std::io::{self, Write};

use moonhand::Stop;
use moonhand::journal::{Event, Source, Step};
use serde_json::{Value, json};

use super::verdict::is_assertion;
use super::{Outcome, Verdict, describe};
use crate::cli::{COULD_NOT_RUN, FAILED, PASSED, TIMED_OUT, exit_code, output, worse};

pub struct Ndjson {
    /// None once the last event has been written.
    out: Option<Box<dyn Write + Send>>,
    pub stop: Option<Stop>,
    /// The number of each open step, and the last that was given in each test file or in the run.
    numbers: HashMap<u64, u64>,
    last: HashMap<String, u64>,
    /// The test files under way.
    files: HashMap<String, Verdict>,
    /// How many files have ended with each exit code, once a suite has begun.
    suite: Option<[u64; 4]>,
    skipped: u64,
}

/// Takes standard output, and leaves standard error in its place for whatever a script or its children write.
#[cfg(unix)]
fn take_stdout() -> Box<dyn Write + Send> {
    use std::os::fd::AsFd;
    match io::stdout().as_fd().try_clone_to_owned().and_then(|own| Ok((own, rustix::stdio::dup2_stdout(io::stderr())?)))
    {
        Ok((own, ())) => Box::new(std::fs::File::from(own)),
        Err(_) => Box::new(io::stdout()),
    }
}

#[cfg(not(unix))]
fn take_stdout() -> Box<dyn Write + Send> {
    Box::new(io::stdout())
}

fn now() -> i64 {
    jiff::Timestamp::now().as_millisecond()
}

fn base_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

impl Ndjson {
    pub fn new() -> Self {
        output::leave_stdout();
        let (numbers, last, files) = Default::default();
        Self { out: Some(take_stdout()), stop: None, numbers, last, files, suite: None, skipped: 0 }
    }

    fn write(&mut self, kind: &str, file: Option<&str>, fields: Value) {
        let mut event = json!({ "type": kind });
        for (name, value) in fields.as_object().into_iter().flatten() {
            event[name] = value.clone();
        }
        if let Some(file) = file {
            event["test"] = base_name(file).into();
        }
        let written = self.out.as_mut().map(|out| out.write_all(format!("{event}\n").as_bytes()));
        if let (Some(Err(cause)), Some(stop)) = (written, &self.stop) {
            output::stop_for_stdout(stop, &cause);
        }
    }

    pub fn hear(&mut self, event: &Event) {
        match event {
            Event::Start(step) | Event::Step(step) if step.method != "agent" => {
                self.step(step, matches!(event, Event::Start(_)))
            }
            Event::Emit(record) => self.write("emit", None, json!({ "record": record })),
            _ => {}
        }
        let Event::Step(step) = event else { return };
        if let Some(file) = step.case.as_ref().and_then(|case| self.files.get_mut(&case.script)) {
            let assertions = std::mem::take(&mut file.totals.assertions);
            file.totals.add(event);
            // A file's assertions are its tests, and a model call does not say whose it is.
            file.totals.assertions = assertions;
            let (calls, usage) = &mut file.totals.metrics.total;
            if let Some(spent) = step.token_usage.filter(|it| step.parent.is_none() && it.tokens() > 0) {
                *calls += 1;
                *usage += spent;
            }
        }
    }

    fn step(&mut self, step: &Step, is_start: bool) {
        let file = step.case.as_ref().map(|case| &*case.script).filter(|_| self.suite.is_some());
        let (number, status) = if is_start {
            let last = self.last.entry(file.unwrap_or_default().to_owned()).or_default();
            *last += 1;
            self.numbers.insert(step.id, *last);
            (*last, "running")
        } else {
            (self.numbers.remove(&step.id).unwrap_or_default(), if step.error.is_some() { "failed" } else { "passed" })
        };
        let action = match step.method {
            "fill" | "type" => "type_text",
            _ if is_assertion(step) => "verify",
            other => other,
        };
        let remark = step
            .error
            .iter()
            .fold(describe(step), |remark, error| format!("{remark}: {}", error.lines().next().unwrap_or_default()));
        let mut fields = json!({ "step": number, "status": status, "action": action, "remark": remark });
        let source = step.meta.as_ref().map(|meta| meta.source);
        if source == Some(Source::Cache) || (step.replayed && source != Some(Source::Model)) {
            fields["cached"] = true.into();
        }
        if let Some(row) = step.case.as_ref().filter(|_| file.is_none()) {
            fields["row"] = row.name.as_str().into();
        }
        self.write("step", file, fields);
    }

    pub fn record_of(&mut self, row: &str, record: Value) {
        self.write("emit", None, json!({ "record": record, "row": row }));
    }

    pub fn start_suite(&mut self, files: usize, jobs: usize) {
        self.suite = Some([0; 4]);
        self.write("suite_start", None, json!({ "tests": files, "concurrency": jobs, "ts": now() }));
    }

    pub fn start_file(&mut self, file: &str) {
        self.files.insert(file.to_owned(), Verdict::new("test"));
        self.write("test_start", Some(file), json!({ "ts": now() }));
    }

    pub fn skip_file(&mut self, file: &str, reason: &str) {
        self.skipped += 1;
        self.write("test_skipped", Some(file), json!({ "reason": reason, "ts": now() }));
    }

    pub fn outcome(&mut self, Outcome { file, name, failure, .. }: &Outcome) {
        let Some(verdict) = self.files.get_mut(file) else {
            let (status, summary) =
                failure.as_ref().map_or(("passed", "passed"), |(error, _)| ("failed", error.summary()));
            return self.write("row_end", None, json!({ "row": name, "status": status, "summary": summary }));
        };
        let mut detail = json!({ "step": name, "passed": failure.is_none() });
        if let Some((error, _)) = failure {
            detail["actual"] = error.summary().into();
            let code = if error.kind() == moonhand::ErrorKind::Cancelled { COULD_NOT_RUN } else { exit_code(error) };
            verdict.exit_code = worse(verdict.exit_code, code);
            verdict.error.get_or_insert_with(|| error.clone());
        }
        verdict.totals.note_assertion(failure.is_none(), || detail);
    }

    pub fn end_file(&mut self, file: &str, provider: String) {
        let Some(verdict) = self.files.remove(file) else { return };
        let ([passed, failed], code) = (verdict.totals.assertions.0, verdict.exit_code);
        let verdict = Verdict { summary: format!("{passed} passed, {failed} failed"), provider, ..verdict }.ended(code);
        self.suite.iter_mut().for_each(|counts| counts[usize::from(code.min(TIMED_OUT))] += 1);
        self.write("run_end", Some(file), verdict.to_json());
        let word = if code == COULD_NOT_RUN { "infra" } else { verdict.status() };
        self.write("test_end", Some(file), json!({ "verdict": word, "attempts": 1, "flaky": false, "ts": now() }));
    }

    /// A suite that ended for a reason that none of its files has gets a `run_end` of its own.
    pub fn end(&mut self, verdict: &Verdict) {
        if self.suite.is_none() || verdict.error.is_some() {
            self.write("run_end", None, verdict.to_json());
        }
        if let Some(counts) = self.suite {
            let [passed, failed, infra, timeout] =
                [PASSED, FAILED, COULD_NOT_RUN, TIMED_OUT].map(|code| counts[usize::from(code)]);
            let usage = verdict.totals.metrics.total.1;
            let mut fields = json!({
                "passed": passed, "failed": failed, "infra": infra, "timeout": timeout, "flaky": 0, "skipped": self.skipped,
                "duration_ms": verdict.duration_ms, "ts": now(), "tokens": usage.tokens(),
            });
            usage.cost.into_iter().for_each(|cost| fields["cost_usd"] = cost.into());
            self.write("suite_end", None, fields);
        }
        self.out = None;
    }
}
