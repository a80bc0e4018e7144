//! A cookie jar and its tabs.

mod clipboard;
mod cookies;
mod emulation;
mod environment;
mod options;
mod policy;
mod rollback;
mod storage;

use std::collections::{BTreeSet, HashMap};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock, Weak};

use chromiumoxide::cdp::browser_protocol::page::AddScriptToEvaluateOnNewDocumentParams;
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::{OnceCell, mpsc};

pub use self::clipboard::Clipboard;
pub use self::cookies::{Cookie, CookieFilter, SameSite};
pub(crate) use self::environment::ContextEnvironment;
pub use self::options::{ColorScheme, ContextOptions, Geolocation, HttpCredentials, ReducedMotion, Viewport};
use self::rollback::create_or_roll_back;
pub use self::storage::{OriginStorage, StateSource, StorageItem, StorageState};
use super::explore::Signal;
use super::hooks::{Hooks, Prompt};
use super::instance::Instance;
use super::network::{ExtraHeaders, Gate, proxy_flags};
use super::tab::{Role, Tab};
use super::{ACTION_TIMEOUT, Browser, NAVIGATION_TIMEOUT, Page, REPLY_GRACE};
use crate::base::{Deadline, DomainPolicy, Error, ErrorKind, Permit, Result};
use crate::cdp::{Call, Session};

/// A cookie jar and its tabs.
#[derive(Clone)]
pub struct Context {
    pub(super) browser: Browser,
    pub(super) shared: Arc<ContextShared>,
}

pub(super) struct ContextShared {
    pub instance: Weak<Instance>,
    pub environment: Arc<ContextEnvironment>,
    given: ContextOptions,
    resolved: OnceLock<ContextOptions>,
    /// Whether the browser's default context will do.
    prefers_default: bool,
    /// The browser's side is made at the first need, so that a policy can still be put in front of it.
    backing: OnceCell<Backing>,
    seeded: OnceCell<()>,
    pub hooks: Mutex<Hooks>,
    pub memory: Mutex<Memory>,
    closed: AtomicBool,
}

struct Backing {
    /// The browser's default context has none.
    id: Option<String>,
    gate: Option<Arc<Gate>>,
}

/// What a context has been told, or has seen, since it was made.
#[derive(Default)]
pub(super) struct Memory {
    policy: Option<DomainPolicy>,
    /// Settled as the browser's side starts to be made: whether it has a gate, and which.
    gate: Option<Option<Arc<Gate>>>,
    geolocation: Option<Geolocation>,
    granted: HashMap<Option<String>, BTreeSet<&'static str>>,
    pub init_scripts: Vec<String>,
    pub headers: ExtraHeaders,
    /// The origins that may have local storage.
    pub origins: BTreeSet<String>,
    /// The hosts that the script itself has opened, as against those that its pages called on.
    pub named_hosts: BTreeSet<String>,
    /// Those that a sandbox's user has been told that its pages lack.
    refused_hosts: BTreeSet<String>,
    /// The warnings about `records` fields without a match that have been logged.
    pub unmatched_field_warnings: BTreeSet<String>,
    /// The refs that have been given out, in any tab.
    pub last_ref: u64,
    pub last_frame_number: Arc<AtomicU64>,
    pub recorder: Option<mpsc::UnboundedSender<(Arc<Tab>, Signal)>>,
    /// Whether its requests and console messages go to the journal.
    pub is_recorded: bool,
    /// While a person has the window: the dialogs that have been left to them.
    pub persons_dialogs: Option<Vec<Arc<Prompt>>>,
    /// The blank tab that preserves the default context's session cookies while scripts have no tab open.
    keepalive_tab: Weak<Tab>,
}

impl ContextShared {
    pub fn options(&self) -> &ContextOptions {
        self.resolved.get().unwrap_or(&self.given)
    }

    pub fn is_closed(&self) -> bool {
        self.closed.load(Ordering::Relaxed)
    }

    /// Whether it is the browser's default context, or has not been made yet.
    pub fn is_default(&self) -> bool {
        self.backing.get().is_none_or(|backing| backing.id.is_none())
    }

    pub fn permit(&self) -> &Permit {
        &self.environment.permit
    }

    /// The tabs that scripts see, oldest first.
    pub fn tabs(self: &Arc<Self>) -> Vec<Arc<Tab>> {
        let Some(instance) = self.instance.upgrade() else { return Vec::new() };
        let targets = instance.targets.lock();
        targets.tabs.iter().filter(|tab| Arc::ptr_eq(&tab.context, self) && !tab.role.is_scratch()).cloned().collect()
    }
}

impl Browser {
    /// The context that the browser starts with. On someone else's browser it has their logins. With a domain
    /// policy, or there with a proxy or a storage state, it is a new one instead.
    pub fn default_context(&self, options: ContextOptions) -> Context {
        self.context(true, options)
    }

    /// A context with cookies and storage of its own.
    pub async fn new_context(&self, options: ContextOptions) -> Result<Context> {
        let context = self.context(false, options);
        context.check_options().await.map(|()| context)
    }

    fn context(&self, prefers_default: bool, given: ContextOptions) -> Context {
        let given = self.1.apply_defaults(given);
        let shared = ContextShared {
            environment: self.1.clone(),
            instance: Arc::downgrade(&self.0),
            memory: Mutex::new(Memory {
                policy: given.domain_policy.clone(),
                geolocation: given.geolocation,
                ..Memory::default()
            }),
            given,
            resolved: OnceLock::new(),
            prefers_default,
            backing: OnceCell::new(),
            seeded: OnceCell::new(),
            hooks: Mutex::default(),
            closed: false.into(),
        };
        Context { browser: self.clone(), shared: Arc::new(shared) }
    }
}

impl PartialEq for Context {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.shared, &other.shared)
    }
}

impl Context {
    /// Opens a tab.
    pub async fn new_page(&self) -> Result<Page> {
        self.id().await?;
        let page = self.open_tab(Role::Own).await?;
        if let Err(error) = self.shared.check_timezone(&page.tab.session, Deadline::after(ACTION_TIMEOUT)).await {
            return page.close().await.and(Err(error));
        }
        if self.shared.is_default() {
            for tab in self.list_keepalive_tabs() {
                tab.context.memory.lock().keepalive_tab = Weak::new();
                drop(self.browser.0.send_close(&tab));
            }
        }
        Ok(page)
    }

    /// Whether it has been closed.
    pub fn is_closed(&self) -> bool {
        self.shared.is_closed()
    }

    /// Why its browser is gone, if that is.
    pub(crate) fn why_lost(&self) -> Option<Error> {
        self.browser.why_closed()
    }

    /// The open tabs, oldest first.
    pub fn pages(&self) -> Vec<Page> {
        self.shared.tabs().into_iter().map(|tab| Page { tab, browser: self.browser.clone() }).collect()
    }

    /// Runs JavaScript at the start of every later document, in every frame, before the page's own.
    pub async fn add_init_script(&self, source: &str) -> Result<()> {
        let earlier: usize = self.shared.memory.lock().init_scripts.iter().map(String::len).sum();
        self.shared.permit().hold("the init scripts would pass", earlier + source.len())?;
        self.shared.memory.lock().init_scripts.push(source.to_owned());
        self.tell_sessions(|session| session.send(AddScriptToEvaluateOnNewDocumentParams::new(source))).await;
        Ok(())
    }

    /// Leaves dialogs for a person to answer, or takes them back. Any that is open then gets the usual answer.
    pub fn leave_dialogs_to_person(&self, leave: bool) {
        let open = std::mem::replace(&mut self.shared.memory.lock().persons_dialogs, leave.then(Vec::new));
        drop(open);
    }

    /// Closes every tab that the context opened, and lets go of those that it attached to.
    pub async fn close(&self) -> Result<()> {
        let pages = self.pages();
        if !self.shared.closed.swap(true, Ordering::Relaxed)
            && let Some(id) = self.shared.backing.get().and_then(|backing| backing.id.as_deref())
        {
            self.shared.gate().iter().for_each(|gate| gate.shut());
            let disposing = self.command(Some(id), "Target.disposeBrowserContext", json!({}));
            disposing.done(Deadline::after(ACTION_TIMEOUT)).await?;
        }
        futures_util::future::try_join_all(pages.iter().map(Page::release)).await.map(drop)
    }

    /// Closes the context like [`Self::close`], but preserves the default context's session cookies for later scripts.
    pub(crate) async fn close_preserving_cookies(&self) -> Result<()> {
        let keepalive_result = self.ensure_keepalive_tab().await;
        self.close().await.and(keepalive_result)
    }

    async fn check_options(&self) -> Result<()> {
        if self.shared.resolved.get().is_none() {
            let given = &self.shared.given;
            let proxy_password = given.proxy.as_ref().and_then(|proxy| Some(&proxy.login.as_ref()?.password));
            for password in given.http_credentials.iter().map(|login| &login.password).chain(proxy_password) {
                self.shared.environment.journal.secrets().add_password(password)?;
            }
            given.permissions.iter().try_for_each(|name| self.shared.permit().page_permission(name))?;
            let version = if given.device.is_some() { self.browser.version().await? } else { String::new() };
            let state = given.storage_state.clone().map(StateSource::read).transpose()?.map(StateSource::Given);
            let _ = self.shared.resolved.set(ContextOptions { storage_state: state, ..given.resolved(&version)? });
        }
        Ok(())
    }

    /// The browser's name for the context, once that is ready for use. The default one has none.
    pub(super) async fn id(&self) -> Result<Option<&str>> {
        let id = self.backing().await?.id.as_deref();
        self.shared.seeded.get_or_try_init(|| Box::pin(self.seed(id))).await?;
        Ok(id)
    }

    async fn backing(&self) -> Result<&Backing> {
        if self.is_closed() {
            return Err(Error::new(ErrorKind::Closed, "the context was closed"));
        }
        self.shared.backing.get_or_try_init(|| self.create()).await
    }

    async fn create(&self) -> Result<Backing> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Created {
            browser_context_id: String,
        }
        self.check_options().await?;
        let (options, browser) = (self.shared.options(), &self.browser.0);
        let is_foreign = browser.process.is_none();
        let gate = self.gate_if_needed()?;
        self.shared.memory.lock().gate = Some(gate.clone());
        let fits_default = (gate.is_none() || browser.settings.profile.is_some())
            && self.shared.proxy() == browser.settings.proxy.clone().filter(|_| !is_foreign)
            && !(is_foreign && options.storage_state.is_some());
        if self.shared.prefers_default && fits_default {
            return Ok(Backing { id: None, gate });
        }
        let (server, bypass) = proxy_flags(gate.as_deref(), self.shared.proxy().as_ref()).unzip();
        let params = json!({ "disposeOnDetach": true, "proxyServer": server, "proxyBypassList": bypass });
        let creating = self.command(None, "Target.createBrowserContext", params);
        let creation = async move { Ok(creating.reply::<Created>(Deadline::after(ACTION_TIMEOUT)).await?) };
        let context = self.clone();
        let dispose = move |created: Created| {
            drop(context.command(Some(&created.browser_context_id), "Target.disposeBrowserContext", json!({})));
        };
        let created = create_or_roll_back(creation, dispose).await?;
        Ok(Backing { id: Some(created.browser_context_id), gate })
    }

    async fn seed(&self, id: Option<&str>) -> Result<()> {
        let options = self.shared.options();
        if id.is_some() || self.browser.0.process.is_some() {
            drop(self.collect_downloads(id)?);
            // A full browser lets a page's Copy button write, and the headless shell does not.
            let copying = json!({ "permission": { "name": "clipboard-write" }, "setting": "granted" });
            drop(self.command(id, "Browser.setPermission", copying));
        }
        self.confirm_gate().await?;
        let mut permissions = options.permissions.clone();
        permissions.extend(options.geolocation.map(|_| "geolocation".to_owned()));
        if !permissions.is_empty() {
            self.grant(id, &permissions, None).await?;
        }
        match &options.storage_state {
            Some(StateSource::Given(state)) => self.restore(id, state).await,
            _ => Ok(()),
        }
    }

    pub(super) async fn open_tab(&self, role: Role) -> Result<Page> {
        let id = self.backing().await?.id.clone();
        let context = self.clone();
        let creation = async move {
            let tab = context.browser.0.open_tab(id.as_deref(), &context.shared, role).await?;
            Ok(Page { tab, browser: context.browser })
        };
        let page = create_or_roll_back(creation, |page| page.close_soon()).await?;
        // A navigation would overtake the set-up, and its events would be lost.
        page.catch_up(Deadline::after(NAVIGATION_TIMEOUT)).await.map(|()| page)
    }

    /// Does some work in a tab that scripts do not see.
    pub(super) async fn in_scratch_tab<T, F>(&self, role: Role, work: impl FnOnce(Page) -> F) -> Result<T>
    where
        F: Future<Output = Result<T>>,
    {
        struct Closing(Page);
        impl Drop for Closing {
            fn drop(&mut self) {
                drop(self.0.browser.0.send_close(&self.0.tab));
            }
        }
        let tab = Closing(self.open_tab(role).await?);
        let outcome = work(tab.0.clone()).await;
        let kept = self.outlast(&tab.0.tab).await;
        outcome.and_then(|value| kept.map(|()| value))
    }

    /// A full browser drops its session cookies with its last window, so a blank one is opened before that closes.
    pub(super) async fn outlast(&self, closing: &Arc<Tab>) -> Result<()> {
        if self.shared.tabs().iter().all(|tab| Arc::ptr_eq(tab, closing)) {
            self.ensure_keepalive_tab().await?;
        }
        Ok(())
    }

    async fn ensure_keepalive_tab(&self) -> Result<()> {
        let is_open_default = self.shared.backing.initialized() && self.shared.is_default() && !self.is_closed();
        if !is_open_default || self.browser.is_closed() || !self.browser.0.settings.launches_full_browser() {
            return Ok(());
        }
        let _guard = self.browser.0.keepalive_lock.lock().await;
        if self.list_keepalive_tabs().is_empty() {
            let page = self.open_tab(Role::Blank).await?;
            self.shared.memory.lock().keepalive_tab = Arc::downgrade(&page.tab);
        }
        Ok(())
    }

    /// Lists the open keepalive tabs of the whole browser, because each run has its own handle to the default context.
    fn list_keepalive_tabs(&self) -> Vec<Arc<Tab>> {
        let mut tabs = self.browser.0.targets.lock().tabs.clone();
        tabs.retain(|tab| {
            let is_keepalive_tab = tab.context.memory.lock().keepalive_tab.ptr_eq(&Arc::downgrade(tab));
            is_keepalive_tab && tab.check_open().is_ok()
        });
        tabs
    }

    /// Sends the browser a command about a context. Parameters that are null are left out.
    pub(super) fn command(&self, id: Option<&str>, method: &str, mut params: Value) -> Call {
        params["browserContextId"] = id.into();
        self.browser.0.session.send_sparse(method, params)
    }

    /// Sends a command to each tab and each frame in another process. One that has gone or is stuck holds nothing up.
    async fn tell_sessions(&self, send: impl Fn(&Session) -> Call) {
        let calls: Vec<_> = self.shared.tabs().iter().flat_map(|tab| tab.sessions()).map(|it| send(&it)).collect();
        Call::settle_all(calls, Deadline::after(REPLY_GRACE)).await;
    }
}
