//! Reading the files that users hand over, and writing files so that a reader never sees half of one.

use std::borrow::Cow;
use std::fs::{File, Metadata};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

pub use super::permit::real_path;
use super::{Error, Result};

/// Who may read a new file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Readers {
    /// Whoever may read the user's other files.
    Usual,
    /// The user alone.
    Owner,
}

/// A file's text: UTF-8, or what its byte order mark says.
pub fn read_text(path: &Path) -> Result<String> {
    let bytes = std::fs::read(path).map_err(|cause| Error::file("read", path, cause))?;
    utf8_text(&bytes).map(Cow::into_owned).map_err(|error| Error::file("read", path, error.summary()))
}

/// The text in a file's bytes. A letter in another encoding is an error, since it would be lost.
pub fn utf8_text(bytes: &[u8]) -> Result<Cow<'_, str>> {
    match encoding_rs::UTF_8.decode(bytes) {
        (text, _, false) => Ok(text),
        _ => Err(Error::usage("it is not UTF-8 text")),
    }
}

/// A nameless file beside `path`, whose folder is made if need be. It is removed unless it is persisted.
pub fn draft_for(path: &Path, readers: Readers) -> io::Result<NamedTempFile> {
    let folder = path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
    std::fs::create_dir_all(folder)?;
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    if readers == Readers::Usual {
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    }
    #[cfg(not(unix))]
    let _ = readers;
    builder.prefix(".moonhand-").tempfile_in(folder)
}

/// Puts `content` at `path` in one step.
pub fn replace(path: &Path, content: &[u8], readers: Readers) -> Result<()> {
    let write = || {
        let mut replacement = Replacement::create(path, readers)?;
        replacement.get_file().write_all(content)?;
        replacement.commit()
    };
    write().map_err(|cause| Error::file("write", path, cause))
}

/// Fails if [`replace`] could not write `path`. Creates its directory if that is missing.
pub fn check_writable(path: &Path) -> Result<()> {
    Replacement::create(path, Readers::Owner).map(drop).map_err(|cause| Error::file("write", path, cause))
}

/// New content for a path, in a temporary file that is removed unless it is committed.
///
/// A symbolic link stays a link, a device stays a device, and a file keeps its permissions.
#[derive(Debug)]
pub struct Replacement {
    temporary_file: NamedTempFile,
    destination: PathBuf,
    is_device: bool,
}

impl Replacement {
    /// Creates an empty temporary file for `path`.
    pub fn create(path: &Path, readers: Readers) -> io::Result<Self> {
        let metadata = path.metadata().ok();
        if metadata.as_ref().is_some_and(Metadata::is_dir) {
            return Err(io::ErrorKind::IsADirectory.into());
        }
        let destination = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let is_device = metadata.as_ref().is_some_and(|metadata| !metadata.is_file());
        let temporary_file = if is_device { NamedTempFile::new()? } else { draft_for(&destination, readers)? };
        if let Some(metadata) = metadata.filter(|_| readers == Readers::Usual && !is_device) {
            temporary_file.as_file().set_permissions(metadata.permissions())?;
        }
        Ok(Self { temporary_file, destination, is_device })
    }

    /// Returns the temporary file, which is open for reading and writing.
    pub fn get_file(&mut self) -> &mut File {
        self.temporary_file.as_file_mut()
    }

    /// Replaces the destination atomically.
    pub fn commit(self) -> io::Result<()> {
        if self.is_device {
            return io::copy(&mut self.temporary_file.reopen()?, &mut File::create(self.destination)?).map(drop);
        }
        Ok(self.temporary_file.persist(self.destination).map(drop)?)
    }

    /// Like [`Self::commit`], and waits until the content and the directory entry are on disk.
    pub fn commit_durably(self) -> io::Result<()> {
        self.temporary_file.as_file().sync_all()?;
        let directory = self.temporary_file.path().parent().map(File::open);
        self.commit()?;
        // Windows cannot open a directory, and some file systems cannot sync one.
        if let Some(Ok(directory)) = directory {
            let _ = directory.sync_all();
        }
        Ok(())
    }
}
