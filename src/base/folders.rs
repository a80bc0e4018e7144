//! Listing, moving and removing files, without losing any that were not named.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use globset::GlobBuilder;
use serde::Serialize;
use walkdir::WalkDir;

use super::files::{self, Readers};
use super::{Error, Result};

/// What is known of a file or a folder.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Stat {
    /// `file`, `folder` or `other`, for what a link leads to.
    pub kind: &'static str,
    /// In bytes.
    pub size: u64,
    /// The time of the last change, in milliseconds since 1970.
    pub modified: Option<i64>,
}

/// Describes what is at `path`, if anything is.
pub fn stat(path: &Path) -> Result<Option<Stat>> {
    let found = unless_missing(path.metadata()).map_err(|cause| Error::file("look at", path, cause))?;
    Ok(found.map(|it| Stat {
        kind: match (it.is_file(), it.is_dir()) {
            (true, _) => "file",
            (_, true) => "folder",
            _ => "other",
        },
        size: it.len(),
        modified: it.modified().ok().and_then(|time| Some(jiff::Timestamp::try_from(time).ok()?.as_millisecond())),
    }))
}

fn unless_missing<T>(outcome: io::Result<T>) -> io::Result<Option<T>> {
    match outcome {
        Err(cause) if matches!(cause.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => Ok(None),
        other => other.map(Some),
    }
}

/// The paths in `folder`, sorted. A `glob` is matched with each name or, if it has a slash, with the path below
/// `folder`, as deep as it reaches. Links to folders are not entered.
pub fn list(folder: &Path, glob: Option<&str>, recursive: bool) -> Result<Vec<PathBuf>> {
    let pattern = glob.unwrap_or("*");
    let matcher = GlobBuilder::new(pattern).literal_separator(true).build();
    let matcher = matcher.map_err(|cause| Error::usage(cause.to_string()))?.compile_matcher();
    let levels = pattern.split('/').count();
    let depth = if recursive || pattern.contains("**") { usize::MAX } else { levels };
    // The walk would take a file for an empty folder.
    fs::read_dir(folder).map_err(|cause| Error::file("list", folder, cause))?;
    let mut paths = Vec::new();
    for entry in WalkDir::new(folder).min_depth(1).max_depth(depth).sort_by_file_name() {
        let entry = entry.map_err(|cause| Error::file("list", folder, cause))?;
        let below = entry.path().strip_prefix(folder).unwrap_or(entry.path());
        if matcher.is_match(if levels > 1 { below } else { entry.file_name().as_ref() }) {
            paths.push(entry.into_path());
        }
    }
    Ok(paths)
}

fn make_parent(path: &Path) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)
}

/// Adds to the end of a file, which is made with its folders if need be.
pub fn append(path: &Path, content: &[u8]) -> Result<()> {
    make_parent(path)
        .and_then(|()| OpenOptions::new().create(true).append(true).open(path)?.write_all(content))
        .map_err(|cause| Error::file("append to", path, cause))
}

/// Removes a file, a link or a folder, and tells whether it was there.
pub fn remove(path: &Path, recursive: bool) -> Result<bool> {
    let failed = |cause: io::Error| Error::file("remove", path, cause);
    // With a slash at its end, a link would stand for the folder that it leads to.
    let entry = path.components().as_path();
    let Some(found) = unless_missing(entry.symlink_metadata()).map_err(failed)? else { return Ok(false) };
    let removed = if !found.is_dir() {
        fs::remove_file(entry)
    } else if holds_working_folder(entry).map_err(failed)? {
        return Err(Error::file("remove", path, "it is the working folder, or holds it"));
    } else if recursive {
        fs::remove_dir_all(entry)
    } else {
        fs::remove_dir(entry)
    };
    removed.map(|()| true).map_err(|cause| match cause.kind() {
        io::ErrorKind::DirectoryNotEmpty => failed(cause).with_hint("set recursive = true to remove what it holds too"),
        _ => failed(cause),
    })
}

fn holds_working_folder(folder: &Path) -> io::Result<bool> {
    Ok(Path::new(".").canonicalize()?.starts_with(folder.canonicalize()?))
}

/// Moves a file or a folder. Only a file can move to another disk.
pub fn rename(from: &Path, to: &Path, overwrite: bool) -> Result<()> {
    let attempt = || {
        let is_file = from.symlink_metadata()?.is_file();
        if !overwrite && to.symlink_metadata().is_ok() {
            return Err(io::ErrorKind::AlreadyExists.into());
        }
        make_parent(to)?;
        match fs::rename(from, to) {
            Err(cause) if cause.kind() == io::ErrorKind::CrossesDevices && is_file => {
                copy_file(from, to, overwrite).and_then(|()| fs::remove_file(from))
            }
            outcome => outcome,
        }
    };
    attempt().map_err(|cause| transfer_failed("move", from, to, cause))
}

/// Copies a file with its permissions. The copy appears in one step.
pub fn copy(from: &Path, to: &Path, overwrite: bool) -> Result<()> {
    copy_file(from, to, overwrite).map_err(|cause| transfer_failed("copy", from, to, cause))
}

fn copy_file(from: &Path, to: &Path, overwrite: bool) -> io::Result<()> {
    let original = from.metadata()?;
    if !original.is_file() {
        return Err(io::Error::other("only a file can be copied"));
    }
    let mut draft = files::draft_for(to, Readers::Owner)?;
    io::copy(&mut File::open(from)?, draft.as_file_mut())?;
    draft.as_file().set_permissions(original.permissions())?;
    Ok(if overwrite { draft.persist(to) } else { draft.persist_noclobber(to) }.map(drop)?)
}

fn transfer_failed(verb: &str, from: &Path, to: &Path, cause: io::Error) -> Error {
    let failed = |why: &str| Error::usage(format!("cannot {verb} {} to {}: {why}", from.display(), to.display()));
    match cause.kind() {
        io::ErrorKind::AlreadyExists if to.is_dir() => failed("a folder is there").with_hint("give the whole new path"),
        io::ErrorKind::AlreadyExists if to.symlink_metadata().is_ok() => {
            failed("a file is there already").with_hint("set overwrite = true to replace it")
        }
        _ => failed(&cause.to_string()),
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_link_is_removed_without_what_it_leads_to() {
        let root = tempfile::tempdir().unwrap();
        let (kept, link) = (root.path().join("real/kept"), root.path().join("link"));
        append(&kept, b"x").unwrap();
        for spelling in ["link", "link/", "link/."] {
            std::os::unix::fs::symlink("real", &link).unwrap();
            assert_eq!(list(root.path(), Some("kept"), true).unwrap(), std::slice::from_ref(&kept));
            assert!(remove(&root.path().join(spelling), true).unwrap());
            assert!(kept.exists() && !link.is_symlink());
        }
    }
}
