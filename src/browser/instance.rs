//! One browser: its connection, and which of its tabs are ours.

use std::path::PathBuf;
use std::sync::{Arc, Weak};

use chromiumoxide::cdp::browser_protocol::browser::GetVersionParams;
use chromiumoxide::cdp::browser_protocol::target::{
    AttachToTargetParams, CloseTargetParams, CreateTargetParams, DetachFromTargetParams,
};
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::Value;
use tokio::sync::OnceCell;

use super::context::{ContextEnvironment, ContextShared};
use super::download::Transfers;
use super::events::{Attached, Detached};
use super::explore::{Recorded, Signal};
use super::hooks::{EventKind, PageEvent};
use super::launch::{self, BrowserProcess, Lease, Profile};
use super::network::Gate;
use super::relay::Relay;
use super::tab::{Role, Tab, auto_attach};
use super::{ACTION_TIMEOUT, BrowserSettings, NAVIGATION_TIMEOUT, Provider, REPLY_GRACE, WaitOptions};
use crate::base::{Deadline, Error, ErrorKind, Result};
use crate::cdp::{Bridge, Call, Event, Listener, Session};
use crate::journal::{Journal, Level};

/// A running browser. Clones share it; one that we launched ends when the last is dropped.
#[derive(Clone)]
pub struct Browser(pub(super) Arc<Instance>, pub(super) Arc<ContextEnvironment>);

pub(super) struct Instance {
    pub session: Session,
    pub process: Option<BrowserProcess>,
    /// Of any other.
    pub lease: Option<Lease>,
    pub relay: OnceCell<Option<Relay>>,
    pub settings: BrowserSettings,
    /// What a browser that was launched with a domain policy connects through.
    pub gate: Option<Arc<Gate>>,
    pub bridge: OnceCell<Bridge>,
    pub targets: Mutex<Targets>,
    /// Held while a keepalive tab is opened, so that runs that end together open only one.
    pub keepalive_lock: tokio::sync::Mutex<()>,
    pub transfers: Mutex<Transfers>,
    /// Where downloads are until they are whole.
    staging: Mutex<Option<Profile>>,
}

#[derive(Default)]
pub(super) struct Targets {
    pub tabs: Vec<Arc<Tab>>,
    /// A new tab is announced before the reply that says it is ours, so it waits here meanwhile.
    unclaimed: Vec<Attached>,
    creating: usize,
    /// Popups and their openers, whose listeners are told once the lock is free.
    /// The flag says whether the popup is the browser's own page for a new tab, which no page asked for.
    unannounced: Vec<(Arc<Tab>, Arc<Tab>, bool)>,
    /// The openers of popups that there was no room for.
    refused: Vec<(Arc<Tab>, Error)>,
}

impl Targets {
    /// Fails if a context's sandbox has as many tabs as it may.
    fn check_room(&self, context: &ContextShared) -> Result<()> {
        let is_its = |tab: &&Arc<Tab>| {
            tab.context.permit().is_shared_with(context.permit()) && !tab.role.is_scratch() && !tab.context.is_closed()
        };
        context.permit().one_more("tabs", || self.tabs.iter().filter(is_its).count())
    }
}

impl Browser {
    /// Launches a browser, or connects to the one at `cdp_url` or to a provider's.
    pub async fn open(settings: &BrowserSettings) -> Result<Self> {
        let is_gated = settings.provider() == Provider::Local && !settings.policies.is_empty();
        let gate = is_gated.then(|| Gate::start(settings.policies.clone(), settings.proxy.clone())).transpose()?;
        let (connection, process, lease) = launch::open(settings, gate.as_deref()).await?;
        let instance = Arc::new_cyclic(|weak: &Weak<Instance>| Instance {
            session: connection.session("", weak.clone()),
            process,
            lease,
            relay: OnceCell::new(),
            settings: settings.clone(),
            gate,
            bridge: OnceCell::new(),
            targets: Mutex::default(),
            keepalive_lock: tokio::sync::Mutex::default(),
            transfers: Mutex::default(),
            staging: Mutex::default(),
        });
        let ready = instance.session.send(auto_attach(Some("page"))).done(Deadline::after(NAVIGATION_TIMEOUT));
        ready.await.map_err(|cause| match Error::from(cause) {
            lost if lost.is_browser_lost() => lost,
            other => Error::browser_lost(format!("the browser did not become ready: {}", other.summary())),
        })?;
        if instance.lease.is_some() {
            instance.tend()?;
        }
        Ok(Self(instance, Arc::new(ContextEnvironment::new(Journal::default().with_api_steps()))))
    }

    /// Returns a handle to the same browser whose new contexts have `environment`.
    pub(crate) fn with_environment(&self, environment: ContextEnvironment) -> Self {
        Self(self.0.clone(), Arc::new(environment))
    }

    /// The browser's name and version.
    pub async fn version(&self) -> Result<String> {
        #[derive(Deserialize)]
        struct Version {
            product: String,
        }
        let call = self.0.session.send(GetVersionParams {});
        Ok(call.reply::<Version>(Deadline::after(ACTION_TIMEOUT)).await?.product)
    }

    /// Sends a raw DevTools command to the browser.
    pub async fn cdp(&self, method: &str, params: &Value, options: WaitOptions) -> Result<Value> {
        Ok(self.0.session.send_raw(method, params).reply(options.deadline()).await?)
    }

    /// How many DevTools commands have been sent.
    pub fn commands_sent(&self) -> u64 {
        self.0.session.connection().commands_sent()
    }

    /// Whether it has been opened to other tools.
    pub fn has_endpoint(&self) -> bool {
        self.0.bridge.initialized()
    }

    /// Whether the connection is gone.
    pub fn is_closed(&self) -> bool {
        self.why_closed().is_some()
    }

    /// Why the connection is gone, if it is.
    pub fn why_closed(&self) -> Option<Error> {
        self.0.session.connection().closed()
    }

    /// Ends a browser that we launched. On any other, closes the tabs that we opened and disconnects.
    pub async fn close(&self) {
        match &self.0.process {
            None => {
                let tabs = self.0.targets.lock().tabs.clone();
                let own = tabs.iter().filter(|tab| !matches!(tab.role, Role::Borrowed));
                Call::settle_all(own.map(|tab| self.0.send_close(tab)).collect(), Deadline::after(REPLY_GRACE)).await;
            }
            // Cookies and storage reach the disk only on a clean exit.
            Some(process) if self.0.settings.profile.is_some() => {
                drop(self.0.session.send_raw("Browser.close", &serde_json::json!({})));
                process.exited(Deadline::after(ACTION_TIMEOUT)).await;
            }
            Some(_) => {}
        }
        if self.0.lease.is_none() {
            return self.kill();
        }
        // Giving a browser back waits for its provider, and other scripts on this thread must not.
        let browser = self.clone();
        let _ = tokio::task::spawn_blocking(move || browser.kill()).await;
    }

    /// Disconnects at once, and ends the browser if we launched it. Any thread may call this.
    pub fn kill(&self) {
        self.0.shut_down();
    }
}

impl Instance {
    fn shut_down(&self) {
        self.session.connection().close(Error::new(ErrorKind::Closed, "the browser was closed"));
        self.process.iter().for_each(BrowserProcess::kill);
        self.lease.iter().for_each(Lease::release);
        self.staging.lock().take();
    }

    /// Whether another tool may be using the browser too.
    pub fn is_shared(&self) -> bool {
        self.process.is_none() || self.bridge.initialized()
    }

    /// A private folder that goes with the browser.
    pub fn staging(&self) -> Result<PathBuf> {
        if let Some(process) = &self.process {
            return Ok(process.folder().join("moonhand-downloads"));
        }
        let mut staging = self.staging.lock();
        let folder = staging.take().map_or_else(Profile::create, Ok);
        let folder = folder.map_err(|cause| Error::file("write in", &std::env::temp_dir(), cause))?;
        Ok(staging.insert(folder).path().join("downloads"))
    }

    pub fn send_close(&self, tab: &Tab) -> Call {
        self.session.send(CloseTargetParams::new(tab.id.clone()))
    }

    pub fn send_detach(&self, session: &str) -> Call {
        self.session.send(DetachFromTargetParams { session_id: Some(session.to_owned().into()) })
    }

    pub async fn open_tab(&self, id: Option<&str>, context: &Arc<ContextShared>, role: Role) -> Result<Arc<Tab>> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Created {
            target_id: String,
        }
        let creating = Creating::start(self);
        // A window each, because a background tab gets no animation frames.
        let call = self.session.send(CreateTargetParams {
            browser_context_id: id.map(|id| id.to_owned().into()),
            new_window: Some(true),
            ..CreateTargetParams::new("about:blank")
        });
        let created: Created = call.reply(Deadline::after(NAVIGATION_TIMEOUT)).await?;
        creating.claim(&created.target_id, context, role)
    }

    /// Opens a target that is no tab, and goes with our connection. Gives its id and its session's.
    pub async fn open_hidden(&self, deadline: Deadline) -> Result<(String, String)> {
        let _creating = Creating::start(self);
        let order = serde_json::json!({ "url": "about:blank", "hidden": true, "background": true });
        let created: Value = self.session.send_raw("Target.createTarget", &order).reply(deadline).await?;
        let target = created["targetId"].as_str().unwrap_or_default().to_owned();
        let claim = || self.targets.lock().unclaimed.extract_if(.., |it| it.target_info.target_id == target).next();
        // The headless shell takes it for a page, and has attached to it already.
        if let Some(attached) = claim() {
            return Ok((target, attached.session_id));
        }
        self.attach_apart(&target, deadline).await.map(|session| (target, session))
    }

    /// Gives the id of one more session with a target, which is not taken for a new tab.
    pub async fn attach_apart(&self, target: &str, deadline: Deadline) -> Result<String> {
        let _creating = Creating::start(self);
        let attaching = AttachToTargetParams { flatten: Some(true), ..AttachToTargetParams::new(target.to_owned()) };
        let attached: Value = self.session.send(attaching).reply(deadline).await?;
        let session = attached["sessionId"].as_str().unwrap_or_default();
        self.targets.lock().unclaimed.retain(|it| it.session_id != session);
        Ok(session.to_owned())
    }

    pub async fn borrow_tab(&self, target: &str, context: &Arc<ContextShared>) -> Result<Arc<Tab>> {
        if let Some(known) = self.targets.lock().tabs.iter().find(|tab| tab.id == target) {
            return Ok(known.clone());
        }
        let creating = Creating::start(self);
        let attaching = AttachToTargetParams { flatten: Some(true), ..AttachToTargetParams::new(target.to_owned()) };
        self.session.send(attaching).done(Deadline::after(ACTION_TIMEOUT)).await?;
        creating.claim(target, context, Role::Borrowed)
    }

    /// Takes a tab that one of ours opened, and lets anybody else's go on undisturbed.
    fn adopt_or_release(&self, targets: &mut Targets, attached: Attached) {
        let info = &attached.target_info;
        let opener = targets.tabs.iter().find(|tab| Some(&tab.id) == info.opener_id.as_ref());
        // A link opened with a modifier key has no opener, but nobody else opens tabs in a context of ours.
        let is_neighbour = |tab: &&Arc<Tab>| {
            let is_exclusive = !self.is_shared() || !tab.context.is_default();
            is_exclusive && !tab.role.is_scratch() && tab.browser_context == info.browser_context_id
        };
        let busiest = || targets.tabs.iter().filter(is_neighbour).max_by_key(|tab| tab.state.borrow().last_action);
        if let Some(source) = opener.or_else(busiest).cloned() {
            if let Err(error) = targets.check_room(&source.context) {
                self.session.notify(CloseTargetParams::new(info.target_id.clone()));
                // Its opener waits for it for as long as it is held.
                attached.let_go(&self.session);
                return targets.refused.push((source, error));
            }
            let is_by_hand = info.url.starts_with("chrome://new");
            let (context, opener) = (source.context.clone(), Arc::downgrade(&source));
            let popup = Tab::attach(self.session.connection(), attached, context, Role::Own, opener);
            targets.tabs.push(popup.clone());
            targets.unannounced.push((popup, source, is_by_hand));
        } else {
            attached.let_go(&self.session);
        }
    }

    fn with_targets(&self, change: impl FnOnce(&mut Targets)) {
        let mut targets = self.targets.lock();
        change(&mut targets);
        let (popups, refused) = (std::mem::take(&mut targets.unannounced), std::mem::take(&mut targets.refused));
        drop(targets);
        for (opener, why) in refused {
            opener.context.environment.journal.log(Level::Warn, format!("a popup was closed: {}", why.summary()));
        }
        for (popup, opener, is_by_hand) in popups {
            if let Some(page) = popup.page() {
                tokio::spawn(async move { page.learn_missed_document(Deadline::after(ACTION_TIMEOUT)).await });
            }
            opener.signal(|| popup.page().filter(|_| !is_by_hand).map(|popup| Signal::Seen(Recorded::Popup(popup))));
            opener.emit(EventKind::Popup, || popup.page().map(PageEvent::Popup));
        }
    }

    fn handle(&self, event: &Event<'_>) -> Option<()> {
        match event.method {
            "Target.attachedToTarget" => {
                let attached = event.params::<Attached>().filter(|it| it.target_info.kind == "page")?;
                let is_popup = attached.waiting_for_debugger && attached.target_info.opener_id.is_some();
                self.with_targets(|targets| match targets.creating > 0 && !is_popup {
                    true => targets.unclaimed.push(attached),
                    false => self.adopt_or_release(targets, attached),
                });
            }
            "Target.detachedFromTarget" => {
                let Detached { session_id } = event.params()?;
                let mut targets = self.targets.lock();
                targets.unclaimed.retain(|attached| attached.session_id != session_id);
                let closed: Vec<_> = targets.tabs.extract_if(.., |tab| tab.session.id() == session_id).collect();
                closed.iter().for_each(|tab| tab.end(Error::new(ErrorKind::Closed, "the page was closed")));
                // What a tab's hooks hold may take locks of its own as it is dropped.
                drop(targets);
            }
            "Browser.downloadWillBegin" => self.on_download(event)?,
            "Browser.downloadProgress" => self.on_download_progress(event.params()?),
            _ => {}
        }
        Some(())
    }
}

impl Listener for Instance {
    fn on_event(self: Arc<Self>, _: &Session, event: &Event<'_>) {
        self.handle(event);
    }

    fn on_disconnect(&self, _: &Error) {
        self.transfers.lock().clear();
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        self.shut_down();
    }
}

/// Counts a tab as being created until it is claimed, or its caller gives up.
struct Creating<'a>(&'a Instance);

impl<'a> Creating<'a> {
    fn start(instance: &'a Instance) -> Self {
        instance.targets.lock().creating += 1;
        Self(instance)
    }

    fn claim(self, target: &str, context: &Arc<ContextShared>, role: Role) -> Result<Arc<Tab>> {
        let mut targets = self.0.targets.lock();
        let attached = targets.unclaimed.extract_if(.., |it| it.target_info.target_id == target).next();
        let attached = attached.ok_or_else(|| Error::new(ErrorKind::Closed, "the tab closed at once"))?;
        if let Some(error) = targets.check_room(context).err().filter(|_| !role.is_scratch()) {
            self.0.session.notify(CloseTargetParams::new(target.to_owned()));
            return Err(error);
        }
        let tab = Tab::attach(self.0.session.connection(), attached, context.clone(), role, Weak::new());
        targets.tabs.push(tab.clone());
        Ok(tab)
    }
}

impl Drop for Creating<'_> {
    fn drop(&mut self) {
        self.0.with_targets(|targets| {
            targets.creating -= 1;
            if targets.creating == 0 {
                for attached in std::mem::take(&mut targets.unclaimed) {
                    self.0.adopt_or_release(targets, attached);
                }
            }
        });
    }
}
