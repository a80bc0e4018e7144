//! What a context inherits from the runtime or the script that creates it.

use std::path::PathBuf;

use url::Url;

use super::ContextOptions;
use crate::base::{DomainPolicy, Permit};
use crate::journal::Journal;

/// Every [`Browser`](crate::browser::Browser) handle has one, so no context can exist without a secret registry.
pub(crate) struct ContextEnvironment {
    /// Receives the events of the context's pages, and has the secret registry.
    pub journal: Journal,
    /// Domain policies that apply in addition to the context's own, and that it cannot lift.
    pub limits: Vec<DomainPolicy>,
    pub permit: Permit,
    pub base_url: Option<Url>,
    pub download_directory: Option<PathBuf>,
    pub device: Option<String>,
    pub ignore_https_errors: Option<bool>,
}

impl ContextEnvironment {
    /// Creates an environment with no restrictions and no defaults.
    pub fn new(journal: Journal) -> Self {
        Self {
            journal,
            limits: Vec::new(),
            permit: Permit::default(),
            base_url: None,
            download_directory: None,
            device: None,
            ignore_https_errors: None,
        }
    }

    /// Fills in the options that are unset.
    pub(super) fn apply_defaults(&self, options: ContextOptions) -> ContextOptions {
        ContextOptions {
            base_url: options.base_url.or_else(|| self.base_url.clone()),
            downloads: options.downloads.or_else(|| self.download_directory.clone()),
            device: options.device.or_else(|| self.device.clone()),
            ignore_https_errors: options.ignore_https_errors.or(self.ignore_https_errors),
            ..options
        }
    }
}
