//! A temporary folder to run the binary in.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;

use super::moonhand;
use super::running::{Outcome, Running};

/// Runs `source` as `script.lua` in a folder of its own.
pub fn run_script(source: &str, flags: &[&str]) -> Outcome {
    TestDirectory::new().start_script(source, flags).finish()
}

/// A working folder with its own `TMPDIR`, so that what a run leaves behind can be told from other tests' runs.
pub struct TestDirectory(TempDir);

impl TestDirectory {
    pub fn new() -> Self {
        let directory = Self(TempDir::new().unwrap());
        fs::create_dir(directory.tmp()).unwrap();
        directory
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn tmp(&self) -> PathBuf {
        self.path("tmp")
    }

    pub fn write(&self, name: &str, contents: &str) -> &Self {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
        self
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = moonhand();
        command.args(args).current_dir(self.0.path()).env("TMPDIR", self.tmp());
        command
    }

    pub fn run(&self, args: &[&str]) -> Outcome {
        Running::start(&mut self.command(args)).finish()
    }

    /// The same, with its runs kept in `home` here, and these variables.
    pub fn run_at_home(&self, args: &[&str], variables: &[(&str, &str)]) -> Outcome {
        Running::start(self.command(args).env("MOONHAND_HOME", self.path("home")).envs(variables.iter().copied()))
            .finish()
    }

    pub fn start_script(&self, source: &str, flags: &[&str]) -> Running {
        self.write("script.lua", source);
        Running::start(self.command(&["run", "script.lua"]).args(flags))
    }

    /// The browser profiles that are in this folder's `TMPDIR` now.
    pub fn profiles(&self) -> Vec<String> {
        let entries = fs::read_dir(self.tmp()).unwrap().flatten().filter(|entry| entry.path().is_dir());
        let names = entries.map(|entry| entry.file_name().to_string_lossy().into_owned());
        names.filter(|name| name.starts_with("moonhand-profile-")).collect()
    }
}
