//! Starting a browser, or reaching one that runs already.

mod find;
mod flags;
mod process;
mod profile;
mod provider;

use std::path::PathBuf;
use std::sync::Arc;

pub(super) use process::BrowserProcess;
pub(super) use profile::Profile;
pub(super) use provider::Lease;
pub use provider::{Provider, SessionInfo};

use super::network::Gate;
use super::{NAVIGATION_TIMEOUT, RelayUse};
use crate::base::is_loopback;
use crate::base::{Deadline, DomainPolicy, Error, Proxy, Result};
use crate::cdp::{Connection, websocket};

/// Which browser to use, and how to start it.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct BrowserSettings {
    /// The program to launch. One is looked for if this is not set.
    pub executable: Option<PathBuf>,
    /// Whether to show a window.
    pub headed: bool,
    /// More arguments for the browser.
    pub args: Vec<String>,
    /// The DevTools address of a running browser, to use in place of launching one.
    pub cdp_url: Option<String>,
    /// Headers to send when connecting to `cdp_url`.
    pub cdp_headers: Vec<(String, String)>,
    /// Who supplies it: `Cdp` if there is a `cdp_url`, and else `Local`, unless given.
    pub provider: Option<Provider>,
    /// More for the provider's order, in its own terms.
    pub provider_options: serde_json::Map<String, serde_json::Value>,
    /// When actions go through the relay.
    pub relay: RelayUse,
    /// A folder in which cookies and storage last from run to run.
    pub profile: Option<PathBuf>,
    /// What requests go through, unless their context has a proxy of its own.
    pub proxy: Option<Proxy>,
    /// Policies that hold in every context, and for a launched browser's own requests.
    pub policies: Vec<DomainPolicy>,
}

impl BrowserSettings {
    /// Who supplies the browser.
    pub fn provider(&self) -> Provider {
        self.provider.unwrap_or(if self.cdp_url.is_some() { Provider::Cdp } else { Provider::Local })
    }

    /// Fails if the settings do not go together, or the provider's credentials are missing.
    pub fn check(&self) -> Result<()> {
        let provider = self.provider();
        let problem = match provider {
            Provider::Cdp if self.cdp_url.is_none() => "the provider cdp needs the browser's address, in --cdp".into(),
            _ if self.cdp_url.is_some() && provider != Provider::Cdp => {
                format!("a cdp address cannot go with the provider {provider}")
            }
            _ if self.profile.is_some() && provider != Provider::Local => {
                "a profile is for a browser that Moonhand launches, not for one at a cdp address or a provider".into()
            }
            _ if !self.provider_options.is_empty() && !provider.lends() => {
                format!("the provider {provider} has no options")
            }
            _ => return provider.credentials().map(drop),
        };
        Err(Error::usage(problem))
    }

    /// The program that would be launched. The error says how to install one.
    pub fn program(&self) -> Result<PathBuf> {
        find::executable(self)
    }

    /// The program that would be launched with `headed` set. It is an error if that cannot show a window.
    pub fn headed_program(&self) -> Result<PathBuf> {
        let program = Self { headed: true, ..self.clone() }.program()?;
        if find::is_headless_shell(&program) {
            return Err(Error::usage(format!("{} is a headless shell, which has no window", program.display()))
                .with_hint("name a full browser with --browser PATH or MOONHAND_BROWSER"));
        }
        Ok(program)
    }

    /// Whether a launched browser would keep its sandbox.
    pub fn is_sandboxed(&self) -> bool {
        !flags::arguments(self, None, false).iter().any(|argument| argument == "--no-sandbox")
    }

    pub(super) fn launches_full_browser(&self) -> bool {
        self.provider() == Provider::Local && find::executable(self).is_ok_and(|path| !find::is_headless_shell(&path))
    }

    pub(super) fn is_on_this_machine(&self) -> bool {
        !self.provider().lends()
            && self.cdp_url.as_ref().is_none_or(|address| address.parse().is_ok_and(|url| is_loopback(&url)))
    }
}

/// A connection, with the process behind it if that is ours, and else the lease.
pub(super) async fn open(
    settings: &BrowserSettings,
    gate: Option<&Gate>,
) -> Result<(Arc<Connection>, Option<BrowserProcess>, Option<Lease>)> {
    settings.check()?;
    if let Some(lease) = Lease::take(settings).await? {
        // Some providers start the browser only now.
        let deadline = Deadline::after(NAVIGATION_TIMEOUT * if lease.cloud.is_some() { 6 } else { 1 });
        return Ok((websocket::connect(&lease.address, &lease.headers, deadline).await?, None, Some(lease)));
    }
    let deadline = Deadline::after(NAVIGATION_TIMEOUT);
    let is_about_proxies = |argument: &&String| argument.split('=').next().is_some_and(|name| name.contains("proxy"));
    if let Some(argument) = settings.args.iter().find(is_about_proxies).filter(|_| gate.is_some()) {
        let name = argument.split('=').next().unwrap_or_default();
        return Err(Error::usage(format!("the browser argument {name} would go round the domain policy"))
            .with_hint("use --proxy"));
    }
    let executable = find::executable(settings)?;
    let arguments = flags::arguments(settings, gate, find::is_headless_shell(&executable));
    let (connection, process) =
        BrowserProcess::start(&executable, &arguments, settings.profile.as_deref(), deadline).await?;
    Ok((connection, Some(process), None))
}
