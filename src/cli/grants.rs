//! The flags that set a sandbox up.

use std::path::PathBuf;

use clap::Args;
use moonhand::secrets::SecretRegistry;
use moonhand::{Error, Result, Sandbox, Settings};

#[derive(Args, Default, PartialEq)]
#[command(next_help_heading = "Sandbox")]
pub struct Grants {
    /// Allow nothing but what is granted: by the flags below, --allow-domain, --secret and a budget
    #[arg(long)]
    pub sandbox: bool,
    /// Reach every host whose address is public
    #[arg(long)]
    allow_any_domain: bool,
    /// Let the granted hosts have private and loopback addresses
    #[arg(long)]
    allow_private: bool,
    /// Read this file, or in this folder
    #[arg(long, value_name = "PATH")]
    allow_read: Vec<PathBuf>,
    /// Read and write in this folder
    #[arg(long, value_name = "DIR")]
    allow_write: Vec<PathBuf>,
    /// Use the browser's clipboard
    #[arg(long)]
    allow_clipboard: bool,
    /// Send raw DevTools commands, which get round every other grant
    #[arg(long)]
    allow_cdp: bool,
    /// The most memory for Lua [default: 64]
    #[arg(long, value_name = "MIB")]
    max_memory: Option<u16>,
    /// The most output [default: 16]
    #[arg(long, value_name = "MIB")]
    max_output: Option<u16>,
    /// The most tabs at once [default: 8]
    #[arg(long, value_name = "N")]
    max_tabs: Option<usize>,
}

impl Grants {
    /// The sandbox, if one was asked for. It takes the domains and the budgets out of `settings`, so that each run has
    /// the whole of them.
    pub fn into_sandbox(self, settings: &mut Settings, secrets: &[String]) -> Result<Option<Sandbox>> {
        if !self.sandbox {
            let idle = Error::usage("a grant or a limit of the sandbox was given, and there is none");
            return if self == Self::default() { Ok(None) } else { Err(idle.with_hint("add --sandbox")) };
        }
        let mut sandbox = Sandbox::new();
        for name in secrets {
            sandbox = sandbox.secret(name, SecretRegistry::read_from_environment(name)?);
        }
        let switches = [
            (self.allow_any_domain, Sandbox::any_domain as fn(_) -> _),
            (self.allow_private, Sandbox::private_addresses),
            (self.allow_clipboard, Sandbox::clipboard),
            (self.allow_cdp, Sandbox::cdp),
        ];
        let bytes = |mebibytes: u16| usize::from(mebibytes).saturating_mul(1 << 20);
        sandbox = switches.into_iter().fold(sandbox, |it, (is_on, grant)| if is_on { grant(it) } else { it });
        sandbox = settings.allow_domains.take().into_iter().flatten().fold(sandbox, Sandbox::domain);
        sandbox = self.allow_read.into_iter().fold(sandbox, Sandbox::read);
        sandbox = self.allow_write.into_iter().chain(settings.downloads.clone()).fold(sandbox, Sandbox::write);
        sandbox = settings.budget_usd.take().into_iter().fold(sandbox, Sandbox::budget_usd);
        sandbox = settings.budget_tokens.take().into_iter().fold(sandbox, Sandbox::budget_tokens);
        sandbox = settings.timeout.iter().map(|it| it.0).fold(sandbox, Sandbox::time);
        sandbox = self.max_memory.map(bytes).into_iter().fold(sandbox, Sandbox::memory);
        sandbox = self.max_output.map(bytes).into_iter().fold(sandbox, Sandbox::output);
        Ok(Some(self.max_tabs.into_iter().fold(sandbox, Sandbox::tabs)))
    }
}
