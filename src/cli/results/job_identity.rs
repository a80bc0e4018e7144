//! What a resumed run must have in common with the run that it continues.

use std::collections::BTreeMap;

use moonhand::Script;
use serde::{Deserialize, Serialize};

use super::compute_digest;

/// Digests of the script and of each `--arg`. The values are not stored, because one may be a password.
#[derive(Clone, Serialize, Deserialize)]
pub struct JobIdentity {
    script: String,
    args: BTreeMap<String, String>,
}

impl JobIdentity {
    pub fn new(script: &Script, args: &[(String, String)]) -> Self {
        let args = args.iter().map(|(name, value)| (name.clone(), compute_digest(value.as_bytes()))).collect();
        Self { script: compute_digest(script.text().as_bytes()), args }
    }

    /// Names each part that differs from `other`.
    pub fn list_differences(&self, other: &Self) -> Vec<String> {
        let mut names: Vec<_> = self.args.keys().chain(other.args.keys()).collect();
        names.sort();
        names.dedup();
        let changed_args = names.into_iter().filter(|name| self.args.get(*name) != other.args.get(*name));
        let changed_script = (self.script != other.script).then(|| "the script".to_owned());
        changed_script.into_iter().chain(changed_args.map(|name| format!("--arg {name}"))).collect()
    }
}
