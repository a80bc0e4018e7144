//! Checks the files that a run will write before its script acts.

use std::path::Path;

use moonhand::base::files::{check_writable, real_path};
use moonhand::{Error, Result};

/// A path, and the flag or description by which the user knows it.
pub type NamedPath<'a> = (&'a str, Option<&'a Path>);

/// Fails if one of `outputs` cannot be written, or is the same file as another output or as one of `inputs`.
pub fn check_paths(outputs: &[NamedPath<'_>], inputs: &[NamedPath<'_>]) -> Result<()> {
    for (index, (name, path)) in outputs.iter().enumerate() {
        let Some(path) = path else { continue };
        let is_device = path.exists() && !path.is_file();
        let resolved = real_path(path).filter(|_| !is_device);
        let is_same_file = |(_, other): &&NamedPath<'_>| resolved.is_some() && other.and_then(real_path) == resolved;
        if let Some((other_name, _)) = outputs[..index].iter().chain(inputs).find(is_same_file) {
            return Err(Error::usage(format!("{name} and {other_name} are the same file: {}", path.display())));
        }
        check_writable(path)?;
    }
    Ok(())
}
