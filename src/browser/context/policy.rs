//! A context's domain policy, and the gate that it puts in front of the network.

use std::sync::Arc;

use serde_json::{Value, json};
use url::Url;

use super::{Context, ContextShared};
use crate::base::{Deadline, DomainPolicy, Error, Proxy, Result};
use crate::browser::hooks::{Blocked, EventKind, PageEvent};
use crate::browser::network::{Gate, PROBE_ADDRESS};
use crate::browser::tab::{Role, Tab};
use crate::browser::{ACTION_TIMEOUT, LoadState, NavigateOptions};
use crate::journal::Level;

/// WebRTC's datagrams go round any proxy, and only a launch flag could stop them, so pages get no WebRTC.
const WITHOUT_WEBRTC: &str = "delete globalThis.RTCPeerConnection; delete globalThis.webkitRTCPeerConnection";

const MOST_HOSTS_TOLD: usize = 20;

impl ContextShared {
    /// Every policy that holds.
    pub fn policies(&self) -> Vec<DomainPolicy> {
        let at_launch = self.instance.upgrade().map(|browser| browser.settings.policies.clone()).unwrap_or_default();
        [at_launch, self.environment.limits.clone(), self.memory.lock().policy.iter().cloned().collect()].concat()
    }

    /// What its requests go through, beyond the gate.
    pub fn proxy(&self) -> Option<Proxy> {
        self.options().proxy.clone().or_else(|| self.instance.upgrade()?.settings.proxy.clone())
    }

    pub fn gate(&self) -> Option<&Arc<Gate>> {
        self.backing.get()?.gate.as_ref()
    }

    /// Fails with a `blocked` error if the policy forbids an address.
    pub fn check(&self, url: &Url) -> Result<()> {
        self.gate().map_or(Ok(()), |gate| gate.check(url))
    }

    /// What a page must run first for the policy to hold.
    pub fn policy_script(&self) -> Option<&'static str> {
        self.gate().map(|_| WITHOUT_WEBRTC)
    }

    /// Tells of a request that the policy stopped. One that no tab is known to have made is told to each.
    pub fn report_block(self: &Arc<Self>, tab: Option<&Arc<Tab>>, url: &Url, resource_type: &str) {
        let host = url.host_str().unwrap_or_default().to_owned();
        self.environment.journal.log(Level::Debug, format!("blocked: {url}"));
        // A page that lacks its scripts says nothing of why.
        let is_news = self.permit().is_sandbox() && resource_type != "document" && {
            let told = &mut self.memory.lock().refused_hosts;
            told.len() < MOST_HOSTS_TOLD && told.insert(host.clone())
        };
        if is_news {
            self.environment
                .journal
                .log(Level::Warn, format!("a page asked for {host}, which the sandbox may not reach"));
        }
        let event = PageEvent::Blocked(Blocked { url: url.to_string(), host, resource_type: resource_type.to_owned() });
        let tabs = tab.map_or_else(|| self.tabs(), |tab| vec![tab.clone()]);
        let hooks = tabs.iter().map(|tab| &tab.hooks).chain([&self.hooks]);
        let listeners: Vec<_> = hooks.flat_map(|hooks| hooks.lock().listeners(EventKind::Blocked)).collect();
        listeners.iter().for_each(|listener| listener(event.clone()));
    }
}

impl Context {
    /// The context's own policy, if it has one.
    pub fn domain_policy(&self) -> Option<DomainPolicy> {
        self.shared.memory.lock().policy.clone()
    }

    /// Replaces the context's own policy, and cuts the connections that the new one forbids. The first
    /// must be set before the context is used.
    pub fn set_domain_policy(&self, policy: DomainPolicy) -> Result<()> {
        let gate = self.shared.memory.lock().gate.clone();
        if matches!(gate, Some(None)) {
            return Err(Error::usage(
                "a context's first domain policy must be set before it opens a page or has cookies",
            )
            .with_note("the browser cannot put a check in front of a network that is already in use")
            .with_hint("call context:set_domain_policy({}) first; after that the policy can change at any time"));
        }
        self.check_enforceable()?;
        self.shared.memory.lock().policy = Some(policy);
        gate.iter().flatten().for_each(|gate| gate.set_policies(self.shared.policies()));
        Ok(())
    }

    fn is_in_profile(&self) -> bool {
        self.shared.prefers_default && self.browser.0.settings.profile.is_some()
    }

    fn check_enforceable(&self) -> Result<()> {
        if !self.browser.0.settings.is_on_this_machine() {
            return Err(unreachable_gate());
        }
        if self.is_in_profile() && self.browser.0.gate.is_none() {
            return Err(Error::usage("with a profile, a domain policy must be known when the browser starts")
                .with_hint(
                    "pass --allow-domain or --block-domain, or set allow_domains or block_domains in configure",
                ));
        }
        Ok(())
    }

    pub(super) fn gate_if_needed(&self) -> Result<Option<Arc<Gate>>> {
        let policies = self.shared.policies();
        if policies.is_empty() {
            return Ok(None);
        }
        self.check_enforceable()?;
        let gate = match self.browser.0.gate.clone().filter(|_| self.is_in_profile()) {
            Some(gate) => gate,
            None => Gate::start(Vec::new(), self.shared.proxy())?,
        };
        gate.set_policies(policies);
        let context = Arc::downgrade(&self.shared);
        gate.on_block(move |url| context.upgrade().iter().for_each(|it| it.report_block(None, url, "connection")));
        Ok(Some(gate))
    }

    /// A browser behind a forwarded port looks near, but has a loopback of its own.
    pub(super) async fn confirm_gate(&self) -> Result<()> {
        let Some(gate) = self.shared.gate().filter(|_| self.browser.0.process.is_none()) else { return Ok(()) };
        let briefly = NavigateOptions { wait_until: LoadState::Commit, ..NavigateOptions::default() };
        let _ = self.in_scratch_tab(Role::Blank, |tab| async move { tab.navigate(PROBE_ADDRESS, briefly).await }).await;
        if !gate.was_probed() {
            return Err(unreachable_gate());
        }
        self.confirm_no_webrtc().await?;
        if self.shared.prefers_default {
            let why = "a domain policy needs a context of its own, so this one does not have that browser's logins";
            self.shared.environment.journal.log(Level::Warn, why);
        }
        Ok(())
    }

    /// No frame may run before it has lost WebRTC.
    async fn confirm_no_webrtc(&self) -> Result<()> {
        const FEATURE: &str = "IsolateSandboxedIframes";
        let asking = self.browser.0.session.send_raw("SystemInfo.getInfo", &json!({}));
        let info: Value = asking.reply(Deadline::after(ACTION_TIMEOUT)).await.unwrap_or_default();
        let flags = info["commandLine"].as_str().unwrap_or_default().split(' ');
        let disabled =
            flags.filter_map(|flag| flag.strip_prefix("--disable-features=")).next_back().unwrap_or_default();
        match disabled.split(',').any(|feature| feature == FEATURE) {
            true => Ok(()),
            false => Err(Error::usage("a domain policy cannot be enforced on this browser")
                .with_note("a sandboxed frame could use WebRTC before it was stopped")
                .with_hint(format!("start the browser with --disable-features={FEATURE}"))),
        }
    }
}

fn unreachable_gate() -> Error {
    Error::usage("a domain policy cannot be enforced on this browser")
        .with_note("its connections must pass through a check on this machine, which it cannot reach")
        .with_hint("run Moonhand on the browser's machine, or restrict that machine's network")
}
