//! What a script that is not trusted may do, and how much of it.

mod inheritance;
mod library;
mod meter;
mod patterns;

use std::path::{Path, PathBuf};
use std::time::Duration;

pub(super) use self::library::{confine, explain, weigh};
pub(super) use self::meter::Meter;
use super::Settings;
use crate::base::permit::{Grants, denied, real_path};
use crate::base::{DomainPolicy, DomainRule, Error, Permit, PrivateReach, Result};

/// Grants and limits. A new one grants nothing: no domain, folder, secret or model.
///
/// ```
/// use std::time::Duration;
///
/// let sandbox = moonhand::Sandbox::new().domain("*.example.com").write("prices").time(Duration::from_secs(20));
/// ```
#[derive(Clone)]
#[must_use]
pub struct Sandbox {
    domains: Vec<String>,
    any_domain: bool,
    private_addresses: bool,
    readable: Vec<PathBuf>,
    pub(super) writable: Vec<PathBuf>,
    pub(super) secrets: Vec<(String, String)>,
    pub(super) budget_usd: Option<f64>,
    pub(super) budget_tokens: Option<u64>,
    cdp: bool,
    clipboard: bool,
    memory: usize,
    pub(super) time: Duration,
    tabs: usize,
    pub(super) output: usize,
}

impl Default for Sandbox {
    fn default() -> Self {
        Self {
            domains: Vec::new(),
            any_domain: false,
            private_addresses: false,
            readable: Vec::new(),
            writable: Vec::new(),
            secrets: Vec::new(),
            budget_usd: None,
            budget_tokens: None,
            cdp: false,
            clipboard: false,
            memory: 64 << 20,
            time: Duration::from_secs(60),
            tabs: 8,
            output: 16 << 20,
        }
    }
}

impl Sandbox {
    /// One that grants nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// Grants a host, such as `example.com`, `localhost` or `10.0.0.5`, or with `*.` its subdomains.
    pub fn domain(mut self, rule: impl Into<String>) -> Self {
        self.domains.push(rule.into());
        self
    }

    /// Grants every host whose address is public.
    pub fn any_domain(self) -> Self {
        Self { any_domain: true, ..self }
    }

    /// Lets the granted hosts have private and loopback addresses. Otherwise each such address must be granted itself.
    pub fn private_addresses(self) -> Self {
        Self { private_addresses: true, ..self }
    }

    /// Grants reading a file, or anything in a folder.
    pub fn read(mut self, path: impl Into<PathBuf>) -> Self {
        self.readable.push(path.into());
        self
    }

    /// Grants reading and writing in a folder. Downloads go to the first, unless the settings name another.
    pub fn write(mut self, folder: impl Into<PathBuf>) -> Self {
        self.writable.push(folder.into());
        self
    }

    /// Grants `secret(name)`. It is masked in events and errors, but the script can read it.
    pub fn secret(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.secrets.push((name.into(), value.into()));
        self
    }

    /// Grants the runtime's model, for up to this many US dollars in each run or in each plugin's life.
    pub fn budget_usd(self, dollars: f64) -> Self {
        Self { budget_usd: Some(dollars), ..self }
    }

    /// The same in tokens.
    pub fn budget_tokens(self, tokens: u64) -> Self {
        Self { budget_tokens: Some(tokens), ..self }
    }

    /// Grants raw DevTools commands, which get round every other grant.
    pub fn cdp(self) -> Self {
        Self { cdp: true, ..self }
    }

    /// Grants the clipboard, which the whole browser shares.
    pub fn clipboard(self) -> Self {
        Self { clipboard: true, ..self }
    }

    /// The most bytes that Lua may hold: 64 MiB unless given.
    pub fn memory(self, bytes: usize) -> Self {
        // To Lua, 0 is no limit.
        Self { memory: bytes.max(1), ..self }
    }

    /// The longest that a run, a load or one call of a hook may take: 60 seconds unless given.
    pub fn time(self, time: Duration) -> Self {
        Self { time, ..self }
    }

    /// The most tabs, and the most contexts, that may be open at once: 8 unless given.
    pub fn tabs(self, tabs: usize) -> Self {
        Self { tabs, ..self }
    }

    /// The most bytes of events and result in a run or a call: 16 MiB unless given.
    pub fn output(self, bytes: usize) -> Self {
        Self { output: bytes, ..self }
    }

    fn parse_domain_rules(&self) -> Result<Vec<DomainRule>> {
        self.domains.iter().map(|rule| rule.parse()).collect()
    }

    pub(super) fn policy(&self) -> Result<DomainPolicy> {
        let named = self.parse_domain_rules()?;
        Ok(DomainPolicy {
            allow: (!self.any_domain).then(|| named.clone()),
            block: Vec::new(),
            sandbox: Some(if self.private_addresses { PrivateReach::All } else { PrivateReach::Named(named) }),
        })
    }

    pub(super) fn permit(&self) -> Result<Permit> {
        let real = |path: &PathBuf| {
            let real = real_path(path).filter(|_| path != Path::new(""));
            real.ok_or_else(|| Error::file("grant", path, "it leads nowhere"))
        };
        Ok(Permit::new(Grants {
            readable: self.readable.iter().map(real).collect::<Result<_>>()?,
            writable: self.writable.iter().map(real).collect::<Result<_>>()?,
            cdp: self.cdp,
            clipboard: self.clipboard,
            tabs: self.tabs,
            memory: self.memory,
        }))
    }
}

/// What it grants, a line each. No secret's value is in it.
impl std::fmt::Display for Sandbox {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let paths = |paths: &[PathBuf]| paths.iter().map(|path| path.display().to_string()).collect::<Vec<_>>();
        let has_model = self.budget_usd.is_some() || self.budget_tokens.is_some();
        for (what, granted) in [
            (
                "hosts",
                self.any_domain.then(|| "any public one".to_owned()).into_iter().chain(self.domains.clone()).collect(),
            ),
            ("folders to read", paths(&self.readable)),
            ("folders to write", paths(&self.writable)),
            ("secrets", self.secrets.iter().map(|(name, _)| name.clone()).collect()),
            ("model", has_model.then(|| "within a budget".to_owned()).into_iter().collect()),
        ] {
            writeln!(f, "{what}: {}", if granted.is_empty() { "none".into() } else { granted.join(", ") })?;
        }
        write!(f, "time for each call: {:?}", self.time)
    }
}

/// Fails unless all that a script asks of `configure` makes its sandbox tighter, or is its own affair.
pub(super) fn check_settings(given: &Settings) -> Result<()> {
    // With no `..`, so that a new setting has to be placed.
    #[rustfmt::skip]
    let Settings {
        headed, browser, browser_args, cdp, cdp_headers, profile, state, proxy, ignore_https_errors, downloads, model,
        model_url, model_catalog, cache, cache_dir, provider, provider_options, relay,
        device: _, allow_domains: _, block_domains: _, base_url: _, budget_usd: _, budget_tokens: _, frozen_cache: _,
        timeout: _,
    } = given;
    let loosening = [
        ("headed", headed.is_some()),
        ("browser", browser.is_some()),
        ("browser_args", browser_args.is_some()),
        ("cdp", cdp.is_some()),
        ("cdp_headers", cdp_headers.is_some()),
        ("provider", provider.is_some()),
        ("provider_options", provider_options.is_some()),
        ("relay", relay.is_some()),
        ("profile", profile.is_some()),
        ("state", state.is_some()),
        ("proxy", proxy.is_some()),
        ("ignore_https_errors", *ignore_https_errors == Some(true)),
        ("downloads", downloads.is_some()),
        ("model", model.as_ref().is_some_and(|name| name != "none")),
        ("model_url", model_url.is_some()),
        ("model_catalog", model_catalog.is_some()),
        ("cache", *cache == Some(true)),
        ("cache_dir", cache_dir.is_some()),
    ];
    match loosening.iter().find(|(_, is_set)| *is_set) {
        Some((name, _)) => {
            Err(denied(format_args!("set {name}")).with_hint("in a sandbox, configure can only tighten"))
        }
        None => Ok(()),
    }
}
