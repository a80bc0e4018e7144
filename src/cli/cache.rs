//! `moonhand cache`.

use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};
use moonhand::Result;
use moonhand::verbs::Cache;

use super::PASSED;
use super::flags::project_settings;
use super::output::Output;

#[derive(Args)]
pub struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    /// Where cached steps are kept [default: .moonhand/cache in the working folder]
    #[arg(long, global = true, value_name = "DIR")]
    cache_dir: Option<PathBuf>,
}

#[derive(Subcommand)]
enum Command {
    /// Remove every cached step
    Clear,
}

pub fn run(Arguments { command, cache_dir }: Arguments) -> Result<u8> {
    let here = Path::new("");
    let cache = Cache::new(cache_dir.map_or_else(|| project_settings(here).map(|it| it.cache_dir_for(here)), Ok)?);
    let (output, folder) = (Output::new(false), cache.folder().display());
    let entries = |count| format!("{count} {}", if count == 1 { "entry" } else { "entries" });
    if let Some(Command::Clear) = command {
        output.line(&format!("removed {} from {folder}", entries(cache.clear()?)));
        return Ok(PASSED);
    }
    let listed = cache.entries()?;
    for entry in &listed {
        let name = entry.path.file_name().unwrap_or_default().display();
        output.line(&format!(
            "{:<8} {:?} at {} ({} tokens, {name})",
            entry.verb, entry.instruction, entry.address, entry.tokens
        ));
    }
    output.line(&format!("{} in {folder}", entries(listed.len())));
    Ok(PASSED)
}
