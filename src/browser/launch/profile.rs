//! The profile folder of one launched browser.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::base::{Error, Result};

const PREFIX: &str = "moonhand-profile-";

/// Locked for as long as the run lives. The system drops the lock however the run ends.
const OWNER_FILE: &str = "moonhand-owner";

/// The same in a profile of the user's, by another name so that no sweep takes that for one of ours.
const KEEPER_FILE: &str = "moonhand-lock";

pub struct Profile {
    path: PathBuf,
    _owner: File,
}

impl Profile {
    pub fn create() -> io::Result<Self> {
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let folder = builder.prefix(PREFIX).tempdir()?;
        // It gets its name only once it is locked, so no other run can take it for abandoned.
        let owner = tempfile::NamedTempFile::new_in(folder.path())?;
        owner.as_file().lock()?;
        let owner = owner.persist(folder.path().join(OWNER_FILE))?;
        Ok(Self { path: folder.keep(), _owner: owner })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Removes the profiles of runs that were killed before they could.
    pub fn sweep_abandoned() {
        for entry in fs::read_dir(std::env::temp_dir()).into_iter().flatten().flatten() {
            let ours = entry.file_name().to_string_lossy().starts_with(PREFIX)
                && entry.file_type().is_ok_and(|it| it.is_dir());
            if ours && File::open(entry.path().join(OWNER_FILE)).is_ok_and(|owner| owner.try_lock().is_ok()) {
                remove(&entry.path());
            }
        }
    }
}

/// A profile of the user's, which outlasts the run. Two browsers in one would damage it.
pub(super) struct KeptProfile {
    pub path: PathBuf,
    _owner: File,
}

impl KeptProfile {
    pub fn open(path: &Path) -> Result<Self> {
        let open = || {
            let mut folder = fs::DirBuilder::new();
            #[cfg(unix)]
            std::os::unix::fs::DirBuilderExt::mode(&mut folder, 0o700);
            folder.recursive(true).create(path)?;
            let owner = File::create(path.join(KEEPER_FILE))?;
            owner.try_lock().map_err(|_| io::Error::other("another run is using it"))?;
            io::Result::Ok(Self { path: std::path::absolute(path)?, _owner: owner })
        };
        open().map_err(|cause| Error::file("use the profile", path, cause))
    }
}

impl Drop for Profile {
    fn drop(&mut self) {
        remove(&self.path);
    }
}

fn remove(profile: &Path) {
    // A full browser keeps its socket in a temporary folder of its own.
    if let Some(folder) = fs::read_link(profile.join("SingletonSocket")).ok().as_deref().and_then(Path::parent) {
        let _ = ["SingletonSocket", "SingletonCookie"].map(|name| fs::remove_file(folder.join(name)));
        let _ = fs::remove_dir(folder);
    }
    // The browser's last processes may still be writing as they die.
    for _ in 0..50 {
        if fs::remove_dir_all(profile).is_ok() || !profile.exists() {
            return;
        }
        std::thread::sleep(Duration::from_millis(10));
    }
}
