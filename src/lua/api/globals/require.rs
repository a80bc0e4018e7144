//! Resolves the module name that `require` receives. `stdlib/prelude.lua` runs and caches the module.

use std::path::{Path, PathBuf};

use mlua::{Lua, Value};

use crate::base::permit::real_path;
use crate::base::{Error, Result};
use crate::lua::api::BINDINGS;
use crate::lua::arguments::Caller;
use crate::lua::binding::{Owner, Returned};
use crate::lua::session::Session;
use crate::lua::{Host, Script, errors};

/// A name with this prefix selects a provided module even if a file has the same name.
const PROVIDED_PREFIX: &str = "moonhand.";

/// A module that is built in, or that the host program has added.
enum ProvidedModule {
    Source(Script),
    /// A table of bindings, which the prelude holds.
    Bindings,
}

/// Returns the module's compiled chunk, or the qualified name that `name` is an alias of, or nil if `name` is the
/// qualified name of a table of bindings. `package_path_match` is the result of searching `package.path`.
pub(super) async fn find_module(
    Caller { lua, session }: Caller,
    name: String,
    package_path_match: Option<PathBuf>,
) -> Result<Returned> {
    let host = &session.host;
    let compile = |script: &Script| Ok(Returned::Lua(Value::Function(errors::compile(&lua, script)?)));
    match name.strip_prefix(PROVIDED_PREFIX).and_then(|name| find_provided_module(host, name)) {
        Some(ProvidedModule::Source(script)) => return compile(&script),
        Some(ProvidedModule::Bindings) => return Ok(().into()),
        None => {}
    }
    let locate = |error: Error| error.raised_at(|| errors::trace(&lua, Some("require")));
    let candidates = list_candidate_paths(&session, &name);
    let mut files = candidates
        .iter()
        .chain(package_path_match.iter().filter(|_| !host.permit.is_sandbox()))
        .filter(|path| check_access(&session, path).is_ok() && path.is_file());
    if find_provided_module(host, &name).is_some() {
        // In a file named `csv.lua`, `require("csv")` does not refer to that file.
        return match files.find(|path| !is_running_file(&lua, &session, path)) {
            Some(path) => Err(locate(build_ambiguity_error(&name, path))),
            None => Ok(format!("{PROVIDED_PREFIX}{name}").into()),
        };
    }
    if matches!(&*name, "io" | "os" | "debug" | "package") {
        host.permit.outside_sandbox(format_args!("use {name}"))?;
    }
    match files.next() {
        Some(path) => compile(&Script::from_file(path)?),
        None => Err(locate(build_not_found_error(&session, &name, &candidates[0]))),
    }
}

fn find_provided_module(host: &Host, name: &str) -> Option<ProvidedModule> {
    let extensions = &host.setup.extensions;
    if let Some((_, script)) = extensions.modules.iter().rfind(|(module_name, _)| module_name == name) {
        return Some(ProvidedModule::Source(script.clone()));
    }
    if name == "schema" {
        let source = include_str!("../../../../stdlib/schema.lua");
        return Some(ProvidedModule::Source(Script::unseen(source, Path::new(""))));
    }
    BINDINGS
        .iter()
        .chain(extensions.functions.iter().map(AsRef::as_ref))
        .any(|binding| matches!(binding.owner, Owner::Module(module_name) if module_name == name))
        .then_some(ProvidedModule::Bindings)
}

/// Returns `NAME.lua` and `NAME/init.lua`, relative to the script's directory.
fn list_candidate_paths(session: &Session, name: &str) -> [PathBuf; 2] {
    let name = name.trim_start_matches("./").trim_end_matches(".lua");
    let (parent_segments, dotted_name) = name.split_at(name.len() - name.trim_start_matches("../").len());
    let stem = session.get_script_directory().join(parent_segments).join(dotted_name.replace('.', "/"));
    [stem.with_extension("lua"), stem.join("init.lua")]
}

/// Returns the directory whose modules a sandboxed script can load without a grant: the parent directory of an
/// `init.lua`, and `NAME/` for `NAME.lua`. A symbolic link at `NAME` is not followed.
fn get_module_directory(script_path: &Path) -> Option<PathBuf> {
    let script_directory = real_path(script_path.parent()?)?;
    if script_path.file_name()? == "init.lua" {
        return Some(script_directory);
    }
    // `file_name` rejects the stems `.` and `..`.
    Some(script_directory.join(Path::new(script_path.file_stem()?).file_name()?))
}

fn check_access(session: &Session, path: &Path) -> Result<()> {
    let is_own_module = || {
        let module_directory = session.script_path.as_deref().and_then(get_module_directory);
        module_directory.zip(real_path(path)).is_some_and(|(directory, path)| path.starts_with(directory))
    };
    session.host.permit.load(path).map(drop).or_else(|error| if is_own_module() { Ok(()) } else { Err(error) })
}

/// Returns true if `path` is the main script or a file on the call stack.
fn is_running_file(lua: &Lua, session: &Session, path: &Path) -> bool {
    let Ok(path) = path.canonicalize() else { return false };
    errors::trace(lua, None)
        .into_iter()
        .map(|location| PathBuf::from(location.file))
        .chain(session.script_path.clone())
        .any(|running_path| running_path.canonicalize().is_ok_and(|running_path| running_path == path))
}

fn build_ambiguity_error(name: &str, path: &Path) -> Error {
    let path = path.display();
    Error::usage(format!("module name {name:?} is ambiguous: it matches a built-in or host module and the file {path}"))
        .with_hint(format!(
            "write require(\"./{name}\") for the file or require(\"{PROVIDED_PREFIX}{name}\") for the module, \
             or rename the file"
        ))
}

/// In a sandbox, the error does not depend on whether `path` exists.
fn build_not_found_error(session: &Session, name: &str, path: &Path) -> Error {
    let note = format!("looked for: {}", path.display());
    let Err(error) = check_access(session, path) else {
        return Error::usage(format!("there is no module {name:?}")).with_note(note);
    };
    // The file is readable, but exceeds the memory limit.
    if session.host.permit.read(path).is_ok() {
        return error;
    }
    let mut hint = format!("grant it with --allow-read {}", path.display());
    let script_stem = session.script_path.as_deref().and_then(Path::file_stem).map(|stem| stem.to_string_lossy());
    match script_stem {
        Some(stem) if stem == "init" => hint += ", or move it into the directory of init.lua",
        Some(stem) => {
            let directory = session.get_script_directory().join(&*stem);
            hint += &format!(", or move it into {}/ and write require(\"{stem}.NAME\")", directory.display());
        }
        None => {}
    }
    error.with_summary(format!("the sandbox has no module {name:?}")).with_note(note).with_hint(hint)
}
