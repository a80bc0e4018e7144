//! Looking after a browser that is somewhere else.

use std::sync::{Arc, Weak};
use std::time::Duration;

use chromiumoxide::cdp::browser_protocol::browser::GetVersionParams;
use chromiumoxide::cdp::js_protocol::runtime::EvaluateParams;
use serde_json::json;

use super::instance::Instance;
use super::tab::Role;
use super::world::Evaluated;
use super::{ACTION_TIMEOUT, Browser, ContextEnvironment, ContextOptions, Page, Provider, SessionInfo};
use crate::base::{Deadline, Error, Result, background};
use crate::cdp::{CallError, Session};

/// Providers and proxies close a connection that is quiet.
const HEARTBEAT: Duration = Duration::from_secs(10);

/// A connection that has been cut on the way says nothing of it.
const SILENCE: Duration = Duration::from_secs(120);

impl Instance {
    /// Starts the heartbeat, and the relay if there is to be one.
    pub fn tend(self: &Arc<Self>) -> Result<()> {
        let (browser, session) = (Arc::downgrade(self), self.session.clone());
        background::runtime()?.spawn(async move {
            if let Some(browser) = Weak::upgrade(&browser) {
                let _ = browser.relay().await;
            }
            while session.connection().closed().is_none() {
                tokio::time::sleep(HEARTBEAT).await;
                ping(&session, SILENCE).await;
            }
        });
        Ok(())
    }
}

async fn ping(session: &Session, patience: Duration) {
    if let Err(CallError::Unanswered(_)) = session.send(GetVersionParams {}).done(Deadline::after(patience)).await {
        session.connection().close(Error::browser_lost("the browser stopped answering"));
    }
}

impl Browser {
    /// Asks it whether it is there. One that does not say so within 10 seconds counts as lost from then on.
    pub async fn check(&self) -> Result<()> {
        ping(&self.0.session, HEARTBEAT).await;
        self.why_closed().map_or(Ok(()), Err)
    }

    /// Who supplies it.
    pub fn provider(&self) -> Provider {
        self.0.settings.provider()
    }

    /// What its provider calls it, and where to watch it.
    pub fn session_info(&self) -> SessionInfo {
        self.0.lease.as_ref().map(|lease| lease.info.clone()).unwrap_or_default()
    }

    /// Tells a provider that keeps results how the work ended. Others are told nothing.
    pub async fn report_verdict(&self, has_passed: bool, reason: &str) -> Result<()> {
        let Some(cloud) = self.0.lease.as_ref().and_then(|lease| lease.cloud) else { return Ok(()) };
        let tell = |tab: Page| async move {
            let (session, deadline) = (&tab.tab.session, Deadline::after(ACTION_TIMEOUT));
            let global: Evaluated = session.send(EvaluateParams::new("globalThis")).reply(deadline).await?;
            let arguments = [json!({ "value": cloud.verdict(has_passed, reason) })];
            let call =
                json!({ "objectId": global.result.id, "functionDeclaration": "_ => {}", "arguments": arguments });
            Ok(session.send_raw("Runtime.callFunctionOn", &call).done(deadline).await?)
        };
        self.with_environment(ContextEnvironment::new(Default::default()))
            .default_context(ContextOptions::default())
            .in_scratch_tab(Role::Blank, tell)
            .await
    }
}
