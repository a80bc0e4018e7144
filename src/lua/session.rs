//! The state behind a script's globals, each part of which starts at its first use.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;

use super::handlers::Handlers;
use super::lazy::Lazy;
use super::seat::Seat;
use super::{Host, Settings};
use crate::base::{DomainPolicy, Error, ErrorKind, Location, Result, files};
use crate::browser::{Browser, Context, ContextEnvironment, ContextOptions, Page, Query, StateSource, StorageState};
use crate::journal::{Case, Journal, Metrics};
use crate::model::Models;
use crate::net::http;
use crate::verbs::{Cache, TypedVariables, Verbs};

/// What one domain rule can take, in bytes.
const LONGEST_RULE: usize = 1024;

/// What one script, or one test, has to itself.
pub(super) struct Session {
    pub host: Arc<Host>,
    /// The script's path, if it was read from a file.
    pub script_path: Option<PathBuf>,
    pub journal: Journal,
    /// The test or the row that it runs.
    pub case: Option<Arc<Case>>,
    /// The tab of the latest step, where failures are looked into.
    pub last_used: Mutex<Option<Page>>,
    /// Whether its context is a new one, and not the browser's default.
    isolated: bool,
    settings: Mutex<Settings>,
    /// The domain policies of the flags and of each `configure`. All of them hold.
    limits: Mutex<Vec<DomainPolicy>>,
    pub handlers: Handlers,
    models: Mutex<Arc<Models>>,
    cache: Mutex<Option<Cache>>,
    typed: TypedVariables,
    /// Each `expect(...)` that has had no assertion made on it yet, and where it stands.
    pub bare_expectations: Mutex<Vec<(mlua::Value, Vec<Location>)>>,
    /// While a console's line runs: the selectors with refs that it has used, and what to write in their place.
    pub refs: Mutex<Option<Vec<(String, Query)>>>,
    context: Lazy<Context>,
    /// The policy of a context that went with its browser, for the one that takes its place.
    inherited_policy: Mutex<Option<DomainPolicy>>,
    /// The login to save if the script passes.
    final_state: Mutex<Option<StorageState>>,
    seat: Arc<Seat>,
    contexts: Mutex<Vec<Context>>,
}

impl Session {
    pub fn new(host: Arc<Host>, script_path: Option<PathBuf>, isolated: bool) -> Self {
        Self {
            journal: Journal::new(host.secrets.clone(), host.sinks.clone()),
            settings: Mutex::new(host.setup.settings.clone()),
            limits: Mutex::new(host.policies.clone()),
            handlers: Handlers::new(host.permit.clone(), host.stop.clone()),
            models: Mutex::new(host.models.clone()),
            case: host.setup.case.clone(),
            last_used: Mutex::default(),
            isolated: isolated || host.is_guest,
            host,
            script_path,
            cache: Mutex::default(),
            typed: TypedVariables::default(),
            bare_expectations: Mutex::default(),
            refs: Mutex::default(),
            context: Lazy::default(),
            inherited_policy: Mutex::default(),
            seat: Arc::default(),
            final_state: Mutex::default(),
            contexts: Mutex::default(),
        }
    }

    /// A fresh session that starts from what this one has configured.
    pub fn fork(&self, name: &str) -> Self {
        let mut fork = Self::new(self.host.clone(), self.script_path.clone(), true);
        let name = self.host.secrets.mask(name).into_owned();
        fork.case = self.case.as_ref().map(|file| Arc::new(Case { name, script: file.script.clone() }));
        *fork.settings.lock() = self.settings.lock().clone();
        *fork.limits.lock() = self.limits.lock().clone();
        *fork.models.lock() = self.models.lock().clone();
        fork
    }

    /// Applies a script's own settings. They come first, but a limit can only be tightened.
    pub fn configure(&self, given: Settings) -> Result<()> {
        if self.host.permit.is_sandbox() {
            super::sandbox::check_settings(&given)?;
        }
        given.add_credentials(&self.host.secrets)?;
        let mut settings = self.settings.lock();
        let mut merged = given.clone().or(settings.clone());
        merged.frozen_cache = given.frozen_cache.max(settings.frozen_cache);
        let wanted = merged.for_browser()?;
        self.host.check_provider(&wanted)?;
        let too_late = self.host.browser.settings().is_some_and(|running| running != wanted);
        let has_contexts = self.context.get().is_some() || !self.contexts.lock().is_empty();
        let has_guests = self.host.running_browser().is_some_and(|browser| browser.has_endpoint());
        let too_late = too_late || (has_guests && given.policy().is_some());
        if too_late || (has_contexts && (given.policy().is_some() || !merged.suits_contexts_of(&settings))) {
            return Err(Error::usage("the browser's settings cannot change once it is in use")
                .with_hint("move configure{...} to the top of the script"));
        }
        let rules = |it: &DomainPolicy| 1 + it.block.len() + it.allow.as_ref().map_or(0, Vec::len);
        let rules: usize = self.limits.lock().iter().chain(&given.policy()).map(rules).sum();
        self.host.permit.hold("the domain rules would pass", rules * LONGEST_RULE)?;
        let mut models = self.models.lock();
        if given.model.is_some() || given.model_url.is_some() || given.model_catalog.is_some() {
            *models = Arc::new(models.reconfigured(merged.for_models())?);
        }
        models.tighten_budget(given.budget_usd, given.budget_tokens);
        given.timeout.iter().for_each(|timeout| self.host.stop.limit(timeout.0));
        self.limits.lock().extend(given.policy());
        *settings = merged;
        drop(settings);
        self.check_state_writable()
    }

    /// Fails now if the login could not be saved after the script has passed.
    pub fn check_state_writable(&self) -> Result<()> {
        let path = self.settings.lock().state.clone().filter(|_| !self.isolated);
        path.map_or(Ok(()), |path| files::check_writable(&path))
    }

    /// Returns the parent of `script_path`, or the empty path for the working directory.
    pub fn get_script_directory(&self) -> &Path {
        self.script_path.as_deref().and_then(Path::parent).unwrap_or(Path::new(""))
    }

    pub fn base_url(&self) -> Option<url::Url> {
        self.settings.lock().base_url.clone()
    }

    pub fn has_window(&self) -> bool {
        let settings = self.settings.lock();
        settings.headed == Some(true)
            || settings.cdp.is_some()
            || self.host.running_browser().is_some_and(|it| it.has_endpoint())
    }

    fn own_policy(&self) -> Option<DomainPolicy> {
        self.context.get().map_or_else(|| self.inherited_policy.lock().clone(), |context| context.domain_policy())
    }

    pub fn metrics(&self) -> Metrics {
        let mut metrics = self.journal.metrics();
        metrics.cdp_commands = self.host.running_browser().map_or(0, |browser| browser.commands_sent());
        metrics
    }

    /// Lets go of the browser, the context or the tab if it has closed, and gives the reason.
    pub fn forget_what_closed(&self) -> Option<Error> {
        // Another script may have started a new browser already.
        let lost = self.context.get().and_then(|context| context.why_lost());
        let lost = lost.or_else(|| self.host.running_browser()?.why_closed());
        self.host.browser.forget_if_lost();
        self.contexts.lock().retain(|context| context.why_lost().is_none());
        if lost.is_some() || self.context.get().is_some_and(|context| context.is_closed()) {
            let policy = self.own_policy();
            *self.inherited_policy.lock() = policy;
            self.context.take();
        }
        let closed = self.seat.page.get().and_then(|page| page.url().err()).inspect(|_| drop(self.seat.page.take()));
        lost.or(closed)
    }

    /// How the script's own requests go out.
    pub fn http_rules(&self) -> http::Rules {
        const MAX_REDIRECTS: u32 = 20;
        let (settings, own) = (self.settings.lock(), self.own_policy());
        http::Rules {
            policies: self.limits.lock().iter().cloned().chain(own).collect(),
            proxy: settings.proxy.clone(),
            ignore_https_errors: settings.ignore_https_errors == Some(true),
            secrets: self.host.secrets.clone(),
            max_redirects: MAX_REDIRECTS,
            max_body: http::LARGEST_BODY.min(self.host.permit.memory()),
        }
    }

    pub fn verbs(&self) -> Verbs {
        let settings = self.settings.lock();
        let folder = settings.cache_dir_for(self.get_script_directory());
        let mut cache = self.cache.lock();
        cache.take_if(|cache| cache.folder() != folder);
        let in_folder = || cache.get_or_insert_with(|| Cache::new(folder)).clone();
        Verbs {
            models: self.models.lock().clone(),
            cache: (settings.cache != Some(false)).then(|| self.host.cache.clone().unwrap_or_else(in_folder)),
            typed: self.typed.clone(),
            frozen: settings.frozen_cache == Some(true),
            journal: self.journal.clone(),
        }
    }

    pub async fn browser(&self) -> Result<Browser> {
        let settings = self.settings.lock().for_browser()?;
        // A test's or a plugin's own policy must not bind the browser that others share.
        let policies = match self.isolated {
            true => self.host.setup.settings.policy().into_iter().collect(),
            false => self.limits.lock().clone(),
        };
        self.host.browser.open(settings, policies, self.create_environment()).await
    }

    fn create_environment(&self) -> ContextEnvironment {
        let settings = self.settings.lock();
        let first_writable_directory = || self.host.setup.sandbox.as_ref()?.writable.first().cloned();
        ContextEnvironment {
            limits: self.limits.lock().clone(),
            permit: self.host.permit.clone(),
            base_url: settings.base_url.clone(),
            download_directory: settings.downloads.clone().or_else(first_writable_directory),
            ignore_https_errors: settings.ignore_https_errors,
            ..ContextEnvironment::new(self.journal.clone())
        }
    }

    pub async fn new_context(&self, options: ContextOptions) -> Result<Context> {
        let context = self.browser().await?.new_context(options).await?;
        let mut contexts = self.contexts.lock();
        contexts.retain(|context| !context.is_closed());
        self.host.permit.one_more("contexts", || contexts.len())?;
        contexts.push(context.clone());
        Ok(context)
    }

    pub async fn context(&self) -> Result<Context> {
        let open = || async {
            let Settings { device, state, .. } = self.settings.lock().clone();
            // Even an empty one keeps the script out of someone else's default context, whose cookies it would save.
            let source = |path: PathBuf| {
                if path.exists() { StateSource::File(path) } else { StateSource::Given(Default::default()) }
            };
            let storage_state = state.map(source);
            let options =
                ContextOptions { device, storage_state, domain_policy: self.own_policy(), ..ContextOptions::default() };
            match self.isolated {
                true => self.new_context(options).await,
                false => Ok(self.browser().await?.default_context(options)),
            }
        };
        self.context.get_or_start(open).await
    }

    /// A task's, or with none the script's own.
    pub fn seat(&self, task: Option<Arc<Seat>>) -> Arc<Seat> {
        task.unwrap_or_else(|| self.seat.clone())
    }

    /// The tab of the task that is running, or else the script's.
    pub async fn page(&self) -> Result<Page> {
        self.page_at(&self.seat(Seat::of_task())).await
    }

    pub async fn page_at(&self, seat: &Seat) -> Result<Page> {
        if seat.is_left() {
            return Err(Error::new(ErrorKind::Closed, "the tab went with its task")
                .with_hint("have the task give data, and not a locator"));
        }
        seat.page.get_or_start(|| async { self.context().await?.new_page().await }).await
    }

    /// The script's own tab, if it has been opened.
    pub fn opened_page(&self) -> Option<Page> {
        self.seat.page.get()
    }

    /// The script's own context, if it has been used.
    pub fn opened_context(&self) -> Option<Context> {
        self.context.get()
    }

    /// The page that was last opened, navigated or brought to front, unless that has closed.
    pub fn last_active(&self) -> Option<Page> {
        self.seat(Seat::of_task()).active.lock().clone().filter(|page| !page.is_closed())
    }

    pub fn activate(&self, page: &Page) {
        *self.seat(Seat::of_task()).active.lock() = Some(page.clone());
    }

    /// The page that the verbs work on. When that has closed, as a popup does, it is the script's own again.
    pub async fn active_page(&self) -> Result<Page> {
        match self.last_active() {
            Some(page) => Ok(page),
            None => self.page().await,
        }
    }

    /// Takes the login that `--state` is to save, if the context is still there.
    pub async fn take_state(&self) -> Result<()> {
        let is_wanted = self.settings.lock().state.is_some() && !self.isolated;
        let is_open = |it: &Context| !it.is_closed() && self.host.running_browser().is_some_and(|it| !it.is_closed());
        if let Some(context) = self.context.get().filter(|it| is_wanted && is_open(it)) {
            let state = context.storage_state().await?;
            *self.final_state.lock() = Some(state);
        }
        Ok(())
    }

    /// Saves the login of a script that has passed.
    pub async fn save_state(&self) -> Result<()> {
        self.take_state().await?;
        let path = self.settings.lock().state.clone();
        path.zip(self.final_state.lock().take()).map_or(Ok(()), |(path, state)| state.save(&path))
    }

    /// Closes the contexts that the session opened.
    pub async fn close(&self) {
        self.last_used.lock().take();
        let contexts = std::mem::take(&mut *self.contexts.lock());
        futures_util::future::join_all(contexts.iter().map(Context::close)).await;
    }

    /// Closes the session's contexts and its tabs in the default context on a new task. If the runtime is closed before
    /// that task starts, it sends no command, so a program that exits after its run is not delayed.
    pub fn close_in_background(&self) {
        let mut contexts = std::mem::take(&mut *self.contexts.lock());
        contexts.extend(self.context.take().filter(|_| !self.isolated));
        let shared_browser = self.host.browser.clone();
        // Not the I/O thread: it outlives `main`, so the task could keep a browser from being dropped at exit.
        if !contexts.is_empty()
            && let Ok(executor) = tokio::runtime::Handle::try_current()
        {
            executor.spawn(async move {
                if !shared_browser.is_retired() {
                    futures_util::future::join_all(contexts.iter().map(Context::close_preserving_cookies)).await;
                }
            });
        }
    }
}
