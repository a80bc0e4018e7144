//! The `fs` module.

use std::path::PathBuf;

use serde::Deserialize;

use super::values::Bytes;
use crate::base::files::{self, Readers};
use crate::base::{Error, Result, folders};
use crate::lua::arguments::Caller;
use crate::lua::binding::{Binding, Bindings, Owner, Returned};

#[derive(Default, Deserialize)]
#[serde(default)]
struct ListOptions {
    glob: Option<String>,
    recursive: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct RemoveOptions {
    recursive: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct TransferOptions {
    overwrite: bool,
}

pub(super) fn register(all: &mut Vec<Binding>) {
    Bindings(Owner::Module("fs"), all)
        .add("read", read)
        .add("write", write)
        .effect("append", async |it: Caller, path: PathBuf, content: Bytes| {
            folders::append(it.permit().write(&path)?, &content.0.as_bytes())
        })
        .add("exists", async |it: Caller, path: PathBuf| Ok(folders::stat(it.permit().read(&path)?)?.is_some()))
        .add("stat", async |it: Caller, path: PathBuf| folders::stat(it.permit().read(&path)?))
        .add("list", list)
        .add("mkdir", mkdir)
        .effect("remove", async |it: Caller, path: PathBuf, how: RemoveOptions| {
            folders::remove(it.permit().unlink(&path)?, how.recursive)
        })
        .effect("rename", rename)
        .add("copy", copy);
}

async fn read(caller: Caller, path: PathBuf) -> Result<Returned> {
    std::fs::read(caller.permit().load(&path)?).map(Returned::Bytes).map_err(|cause| Error::file("read", &path, cause))
}

async fn write(caller: Caller, path: PathBuf, Bytes(content): Bytes) -> Result<()> {
    files::replace(caller.permit().write(&path)?, &content.as_bytes(), Readers::Usual)
}

async fn list(caller: Caller, folder: PathBuf, options: ListOptions) -> Result<Vec<String>> {
    let text = |path: PathBuf| {
        path.into_os_string().into_string().map_err(|path| Error::file("list", path.as_ref(), "its name is not UTF-8"))
    };
    folders::list(caller.permit().read(&folder)?, options.glob.as_deref(), options.recursive)?
        .into_iter()
        .map(text)
        .collect()
}

async fn mkdir(caller: Caller, path: PathBuf) -> Result<()> {
    std::fs::create_dir_all(caller.permit().write(&path)?).map_err(|cause| Error::file("make the folder", &path, cause))
}

async fn rename(caller: Caller, from: PathBuf, to: PathBuf, options: TransferOptions) -> Result<()> {
    folders::rename(caller.permit().unlink(&from)?, caller.permit().unlink(&to)?, options.overwrite)
}

async fn copy(caller: Caller, from: PathBuf, to: PathBuf, options: TransferOptions) -> Result<()> {
    folders::copy(caller.permit().read(&from)?, caller.permit().unlink(&to)?, options.overwrite)
}
