//! A run of the binary, and how it ended.

use std::process::{Child, Command, ExitStatus, Stdio};
use std::{fmt, fs};

use rustix::process::{Pid, Signal, kill_process};
use tempfile::NamedTempFile;

use super::wait_until;

/// Output goes to files: they can be read while it runs, and a leaked browser cannot hold them open like a pipe.
pub struct Running {
    child: Child,
    stdout: NamedTempFile,
    stderr: NamedTempFile,
}

impl Running {
    pub fn start(command: &mut Command) -> Self {
        Self::start_with(command, |_| {})
    }

    /// `redirect` may replace the standard streams.
    pub fn start_with(command: &mut Command, redirect: impl FnOnce(&mut Command)) -> Self {
        let (stdout, stderr) = (NamedTempFile::new().unwrap(), NamedTempFile::new().unwrap());
        command.stdin(Stdio::null()).stdout(stdout.reopen().unwrap()).stderr(stderr.reopen().unwrap());
        redirect(command);
        Self { child: command.spawn().unwrap(), stdout, stderr }
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// Waits until the script has printed `ready`.
    #[track_caller]
    pub fn ready(mut self) -> Self {
        wait_until(|| {
            let ended = self.child.try_wait().unwrap();
            if read(&self.stdout).lines().any(|line| line == "ready") {
                return Ok(());
            }
            assert!(ended.is_none(), "it ended before it was ready:\n{}", read(&self.stderr));
            Err(format!("it is not ready:\n{}", read(&self.stderr)))
        });
        self
    }

    /// Waits for a line on standard error that starts so, and gives the rest of it.
    #[track_caller]
    pub fn said_after(&self, start: &str) -> String {
        wait_until(|| {
            let said = read(&self.stderr);
            said.lines().find_map(|line| Some(line.strip_prefix(start)?.to_owned())).ok_or(said.clone())
        })
    }

    pub fn stderr(&self) -> String {
        read(&self.stderr)
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    pub fn close_stdout_pipe(&mut self) {
        drop(self.child.stdout.take().expect("standard output is a pipe"));
    }

    #[track_caller]
    pub fn finish(mut self) -> Outcome {
        let status =
            wait_until(|| self.child.try_wait().unwrap().ok_or_else(|| format!("it hangs:\n{}", read(&self.stderr))));
        Outcome { status, stdout: read(&self.stdout), stderr: read(&self.stderr) }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn read(file: &NamedTempFile) -> String {
    String::from_utf8_lossy(&fs::read(file).unwrap()).into_owned()
}

/// A failed assertion shows the whole run.
pub struct Outcome {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    #[track_caller]
    pub fn exits(&self, code: i32) -> &Self {
        assert_eq!(self.status.code(), Some(code), "{self}");
        self
    }

    /// Standard output is exactly `text`.
    #[track_caller]
    pub fn prints(&self, text: &str) -> &Self {
        assert_eq!(self.stdout, text, "{self}");
        self
    }

    /// Standard error contains `text`.
    #[track_caller]
    pub fn says(&self, text: &str) -> &Self {
        assert!(self.stderr.contains(text), "standard error lacks {text:?}\n{self}");
        self
    }

    #[track_caller]
    pub fn never_says(&self, text: &str) -> &Self {
        assert!(!self.stderr.contains(text), "standard error has {text:?}\n{self}");
        self
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}\n--- stdout\n{}--- stderr\n{}", self.status, self.stdout, self.stderr)
    }
}

impl Outcome {
    /// Standard output, every line of which must be JSON.
    #[track_caller]
    pub fn events(&self) -> Vec<serde_json::Value> {
        self.stdout
            .lines()
            .map(|line| serde_json::from_str(line).unwrap_or_else(|_| panic!("not JSON: {line}\n{self}")))
            .collect()
    }

    /// The last of those.
    #[track_caller]
    pub fn last_event(&self) -> serde_json::Value {
        self.events().pop().unwrap_or_else(|| panic!("no event: {self}"))
    }
}
