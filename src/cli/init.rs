//! `moonhand init`.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::Args;
use moonhand::base::files::read_text;
use moonhand::{Error, Result, definitions};

use super::PASSED;
use super::output::Output;

/// These are the user's once they are written.
const STARTER: [(&str, &str); 6] = [
    ("main.lua", include_str!("starter/main.lua")),
    ("main_test.lua", include_str!("starter/main_test.lua")),
    ("moonhand.toml", include_str!("starter/moonhand.toml")),
    ("AGENTS.md", include_str!("starter/guide.md")),
    (".gitignore", include_str!("starter/gitignore")),
    (".luarc.json", include_str!("starter/luarc.json")),
];

const TYPES: &str = ".moonhand/types";

/// Starts each file of definitions, and tells it from any that the user keeps beside them.
const MARK: &str = "-- Written by `moonhand init`, which will undo any change.";

#[derive(Args)]
pub struct Arguments {
    /// The project's folder, which is made if need be [default: the working folder]
    #[arg(value_name = "DIR")]
    folder: Option<PathBuf>,
}

pub fn run(Arguments { folder }: Arguments) -> Result<u8> {
    let (folder, output) = (folder.unwrap_or_default(), Output::new(false));
    let say = |verb: &str, name: &str, remark: &str| {
        output.line(format!("{verb:<9} {}  {remark}", folder.join(name).display()).trim_end());
    };
    fs::create_dir_all(&folder).map_err(|cause| Error::file("make the folder", &folder, cause))?;
    let types = folder.join(TYPES);
    // The definitions are written last, so a first run that failed is finished by the next.
    let is_first_run = !types.is_dir();
    for (name, text) in STARTER {
        let path = folder.join(name);
        if path.symlink_metadata().is_ok() {
            say("kept", name, &advice(name, &read_text(&path).unwrap_or_default()).unwrap_or_default());
        } else if is_first_run {
            create(&path, text)?;
            say("wrote", name, "");
        } else {
            say("left out", name, "(only a first run writes it: copy it from a new project)");
        }
    }
    match (is_first_run, refresh_definitions(&types)?) {
        (true, _) => say("wrote", TYPES, "(the API's definitions, for editors)"),
        (false, true) => say("refreshed", TYPES, ""),
        (false, false) => say("kept", TYPES, "(up to date)"),
    }
    output.line(&format!("\nNext:\n  {}", next_commands(&folder).join("\n  ")));
    Ok(PASSED)
}

/// What a file of the user's lacks that ours would have had.
fn advice(name: &str, text: &str) -> Option<String> {
    match name {
        ".luarc.json" if !text.contains(TYPES) => Some(format!("(add \"{TYPES}\" to its workspace.library)")),
        ".gitignore" => {
            let listed: Vec<_> =
                text.lines().map(|line| line.trim().trim_start_matches("**").trim_matches('/')).collect();
            let covers_logins = listed.contains(&".moonhand/*");
            let mut lacking = vec![".env", "downloads"];
            lacking.extend((!covers_logins).then_some(".moonhand/logins"));
            lacking.retain(|entry| !listed.contains(entry));
            (!lacking.is_empty()).then(|| format!("(make sure that it ignores {})", lacking.join(", ")))
        }
        _ => None,
    }
}

/// Makes our files in `types` those of this version, and tells whether any changed.
fn refresh_definitions(types: &Path) -> Result<bool> {
    let list = || fs::create_dir_all(types).and_then(|()| fs::read_dir(types)?.collect::<io::Result<Vec<_>>>());
    let mut wanted: Vec<_> =
        definitions::FILES.iter().map(|(name, text)| (types.join(name), format!("{MARK}\n{text}"))).collect();
    let mut has_removed = false;
    for entry in list().map_err(|cause| Error::file("write in", types, cause))? {
        let path = entry.path();
        let text = read_text(&path).unwrap_or_default();
        let is_current = wanted.iter().any(|(name, current)| *name == path && *current == text);
        if text.starts_with(MARK) && !is_current {
            fs::remove_file(&path).map_err(|cause| Error::file("replace", &path, cause))?;
            has_removed = true;
        } else {
            wanted.retain(|(name, _)| *name != path);
        }
    }
    wanted.iter().try_for_each(|(path, text)| create(path, text))?;
    Ok(has_removed || !wanted.is_empty())
}

/// Fails if anything is there already, a link included.
fn create(path: &Path, text: &str) -> Result<()> {
    let write = || {
        let written = File::create_new(path)?.write_all(text.as_bytes());
        // Half a file would pass for the user's own next time.
        written.inspect_err(|_| drop(fs::remove_file(path)))
    };
    write().map_err(|cause| Error::file("write", path, cause))
}

fn next_commands(folder: &Path) -> Vec<String> {
    let is_here = folder.as_os_str().is_empty() || folder == Path::new(".");
    let enter = (!is_here).then(|| format!("cd {}", shell_word(&folder.to_string_lossy())));
    let run = folder.join("main.lua").is_file().then_some("moonhand run main.lua");
    let commands = [Some("moonhand doctor"), run, Some("moonhand test")];
    enter.into_iter().chain(commands.into_iter().flatten().map(String::from)).collect()
}

fn shell_word(path: &str) -> String {
    let path = if path.starts_with('-') { format!("./{path}") } else { path.to_owned() };
    match path.chars().all(|c| c.is_alphanumeric() || "/._-".contains(c)) {
        true => path,
        false if cfg!(windows) => format!("\"{path}\""),
        false => format!("'{}'", path.replace('\'', r"'\''")),
    }
}
