//! Where Moonhand keeps what belongs to the user and to no project.

use std::path::PathBuf;

/// `MOONHAND_HOME`, or else a folder among the platform's data.
pub fn folder() -> Option<PathBuf> {
    let named = std::env::var_os("MOONHAND_HOME").filter(|path| !path.is_empty());
    named.map(PathBuf::from).or_else(|| Some(dirs::data_local_dir()?.join("moonhand")))
}

/// Where browsers are installed, each in a folder that is named for its version.
pub fn browsers() -> Option<PathBuf> {
    Some(folder()?.join("browsers"))
}
