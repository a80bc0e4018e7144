//! The history's file, which other REPLs share, and which never holds a secret.

use std::path::PathBuf;

use rustyline::Config;
use rustyline::history::{FileHistory, History};

use crate::cli::home;
use moonhand::base::lua_tokens::{Kind, tokens};
use moonhand::secrets::{MASK, SecretRegistry, is_sensitive_name};

pub struct Archive {
    file: Option<PathBuf>,
    config: Config,
    secrets: SecretRegistry,
}

impl Archive {
    pub fn new(config: Config, secrets: SecretRegistry) -> Self {
        let folder = home::folder().filter(|folder| std::fs::create_dir_all(folder).is_ok());
        Self { file: folder.map(|it| it.join("history")), config, secrets }
    }

    pub fn load_into(&self, history: &mut FileHistory) {
        self.file.iter().for_each(|file| drop(history.load(file)));
    }

    /// A line that failed can be mended with Up, but is not written if it has text that might have been a password.
    pub fn add(&self, line: &str, has_failed: bool, history: &mut FileHistory) {
        if self.secrets.mask(line) != line || spells_a_secret(line) {
            return;
        }
        if history.add(line).unwrap_or_default() && !(has_failed && enters_text(line)) {
            let mut new = FileHistory::with_config(&self.config);
            let _ = new.add(line);
            self.file.iter().for_each(|file| drop(new.append(file)));
        }
    }

    /// Takes out the lines that had a secret before it was known to be one.
    pub fn purge(&self, history: &mut FileHistory) {
        if self.remove_secrets(history) {
            let mut written = FileHistory::with_config(&self.config);
            self.load_into(&mut written);
            if let Some(file) = self.file.as_ref().filter(|_| self.remove_secrets(&mut written)) {
                let _ = if written.is_empty() {
                    std::fs::remove_file(file).map_err(Into::into)
                } else {
                    written.save(file)
                };
            }
        }
    }

    fn remove_secrets(&self, history: &mut FileHistory) -> bool {
        // The password `test` is not in `latest`.
        let has_secret = |line: &str| {
            let masked = self.secrets.mask(line);
            let stands_alone = |(at, mask): (usize, &str)| {
                !masked[..at].ends_with(char::is_alphabetic)
                    && !masked[at + mask.len()..].starts_with(char::is_alphabetic)
            };
            masked != line && masked.match_indices(MASK).any(stands_alone)
        };
        let is_needed = !self.secrets.is_empty() && history.iter().any(|line| has_secret(line));
        if is_needed {
            let safe: Vec<_> = history.iter().filter(|line| !has_secret(line)).cloned().collect();
            let _ = history.clear();
            safe.into_iter().for_each(|line| drop(history.add_owned(line)));
        }
        is_needed
    }
}

fn enters_text(line: &str) -> bool {
    let all = tokens(line);
    let has = |names: &[&str]| all.iter().any(|token| token.kind == Kind::Name && names.contains(&token.text));
    has(&["fill", "type", "act"]) && !has(&["secret", "variables"])
}

fn spells_a_secret(line: &str) -> bool {
    let all: Vec<_> = tokens(line).into_iter().filter(|token| !token.is("]")).collect();
    let gives_text =
        all.windows(3).any(|it| is_sensitive_name(it[0].text) && it[1].is("=") && it[2].kind == Kind::Text);
    gives_text || (line.to_lowercase().contains("passw") && enters_text(line))
}
