//! `--junit`.

use std::path::Path;
use std::time::Duration;

use moonhand::base::files::{self, Readers};
use moonhand::{Error, ErrorKind, Result};
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::Verdict;
use crate::cli::output::harmless;
use crate::cli::{FAILED, PASSED, exit_code};

/// How one test or one row ended.
#[derive(Clone)]
pub struct Outcome {
    pub file: String,
    pub name: String,
    pub time: Duration,
    /// The error, and its report.
    pub failure: Option<(Error, String)>,
}

/// A run that has no tests or rows, or that failed for a reason of its own, is a case itself.
pub fn write(verdict: &Verdict, mut outcomes: Vec<Outcome>, path: &Path) -> Result<()> {
    let has_failed = verdict.exit_code != PASSED;
    if outcomes.is_empty()
        || (has_failed && (verdict.error.is_some() || outcomes.iter().all(|it| it.failure.is_none())))
    {
        let error = verdict.error.clone().unwrap_or_else(|| Error::host(&verdict.summary));
        let (file, time) = (
            Some(&*verdict.title).filter(|it| !it.is_empty()).unwrap_or(verdict.command).to_owned(),
            Duration::from_millis(verdict.duration_ms),
        );
        outcomes.push(Outcome {
            name: file.clone(),
            file,
            time,
            failure: has_failed.then(|| (error.clone(), error.to_string())),
        });
    }
    outcomes.sort_by(|a, b| a.file.cmp(&b.file));
    let mut report = Report::new("moonhand");
    for of_file in outcomes.chunk_by(|a, b| a.file == b.file) {
        let mut suite = TestSuite::new(&of_file[0].file);
        for Outcome { file, name, time, failure } in of_file {
            let mut status = TestCaseStatus::success();
            if let Some((error, text)) = failure {
                let has_run = exit_code(error) == FAILED && error.kind() != ErrorKind::Cancelled;
                status =
                    TestCaseStatus::non_success(if has_run { NonSuccessKind::Failure } else { NonSuccessKind::Error });
                status.set_message(error.summary()).set_type(error.kind().to_string()).set_description(text);
            }
            let mut case = TestCase::new(name, status);
            case.set_classname(file).set_time(*time);
            suite.add_test_case(case);
        }
        report.add_test_suite(suite);
    }
    let xml = report.to_string().map_err(|cause| Error::file("write", path, cause))?;
    files::replace(path, harmless(&xml).as_bytes(), Readers::Usual)
}
