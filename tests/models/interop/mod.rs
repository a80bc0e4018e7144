//! Tests that need Ollama or the vendors' Python SDKs, which `tools/setup-models.sh` installs.

mod ollama;
mod sdk;

use std::path::{Path, PathBuf};

/// Resolves `relative_path` against the directory that `tools/setup-models.sh` installs into.
fn get_installed_path(relative_path: &str) -> PathBuf {
    let install_directory = Path::new(env!("CARGO_MANIFEST_DIR")).join(".tools/models");
    assert!(install_directory.join("recipe").exists(), "run tools/setup-models.sh first");
    install_directory.join(relative_path)
}
