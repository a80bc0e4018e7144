//! `moonhand completions`.

use clap::{Args, CommandFactory};
use clap_complete::Shell;
use moonhand::Result;

use super::output::Output;
use super::{Cli, PASSED};

#[derive(Args)]
#[command(after_help = "For bash, add this to ~/.bashrc: eval \"$(moonhand completions bash)\"")]
pub struct Arguments {
    /// The shell that will read the script
    shell: Shell,
}

pub fn run(Arguments { shell }: Arguments) -> Result<u8> {
    // The generator would panic on a closed pipe, so it writes to memory.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "moonhand", &mut script);
    Output::new(false).line(String::from_utf8_lossy(&script).trim_end());
    Ok(PASSED)
}
