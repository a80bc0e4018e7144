//! `moonhand runs`, and keeping the runs that it shows.

mod keeper;
mod remask;
mod report;
mod store;
mod trace;
mod video;

use std::path::PathBuf;

use clap::{Args, Subcommand};
use moonhand::base::files::{self, Readers};
use moonhand::{Error, Result};

pub use self::keeper::Keeper;
use self::store::{Run, Summary};
use super::PASSED;
use super::output::{Output, counted, tell, warn};
use super::views::duration;

#[derive(Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    /// How many to list, newest first
    #[arg(short = 'n', long, value_name = "N", default_value = "20")]
    limit: usize,
    /// List each as a line of JSON
    #[arg(long)]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Write a run's report as one HTML file, and print its path
    Show {
        /// Its id, or any part that only it has [default: the newest]
        id: Option<String>,
        /// Where to write it [default: report.html in the run's folder]
        #[arg(long, value_name = "FILE")]
        out: Option<PathBuf>,
    },
    /// Remove every run that has ended
    Clear,
}

pub fn run(Arguments { command, limit, json }: Arguments) -> Result<u8> {
    let (root, output) = (store::root()?, Output::new(false));
    let mut folders = store::folders(&root);
    match command {
        None if folders.is_empty() => tell(&format!("no run has been kept in {}", root.display())),
        None => {
            for run in folders.into_iter().take(limit).map(Run::open) {
                match run {
                    Ok(run) if json => output.line(&serde_json::json!(run.summary).to_string()),
                    Ok(run) => output.line(&line(&run.summary)),
                    Err(error) => warn(error.summary()),
                }
            }
        }
        Some(Command::Clear) => output.line(&format!("removed {}", counted(store::prune(&root, 0), "run"))),
        Some(Command::Show { id, out }) => {
            let has = |folder: &PathBuf, part: &str| {
                folder.file_name().is_some_and(|name| name.to_string_lossy().contains(part))
            };
            match &id {
                Some(part) => folders.retain(|folder| has(folder, part)),
                None => folders.truncate(1),
            }
            let [folder] = <[_; 1]>::try_from(folders).map_err(|fitting| {
                let named = id.map(|id| format!(" with {id} in the id")).unwrap_or_default();
                Error::usage(format!("there are {}{named}", counted(fitting.len(), "run")))
                    .with_hint("`moonhand runs` lists them")
            })?;
            let (path, run) = (out.unwrap_or_else(|| folder.join("report.html")), Run::open(folder)?);
            files::replace(&path, report::render(&run).as_bytes(), Readers::Owner)?;
            output.line(&path.display().to_string());
        }
    }
    Ok(PASSED)
}

fn line(run: &Summary) -> String {
    let short = |text: &str, most| moonhand::base::text::squeeze(text).chars().take(most).collect::<String>();
    let why = if run.status == "passed" || run.summary.is_empty() {
        String::new()
    } else {
        format!(": {}", short(&run.summary, 70))
    };
    format!(
        "{:<25} {:<7} {:>8}  {} {}{why}",
        run.id,
        run.status,
        duration(run.duration_ms),
        run.command,
        short(&run.title, 50)
    )
}
