//! The embedding API.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use futures_util::future::BoxFuture;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::base::{Error, Result};
use crate::browser::{Browser, Context, ContextOptions, Page};
use crate::journal::{Case, Level, Sink};
use crate::lua::{self, Console, Host, HostFunction, Pause, Plugin, Sandbox, Script, Settings, Setup, Stop, Vm};
use crate::model::Model;
use crate::secrets::SecretRegistry;
use crate::verbs::{Cache, Verbs};

/// Runs scripts and plugins, which share one browser. Clones are handles to the same runtime.
#[derive(Clone)]
pub struct Runtime {
    host: Arc<Host>,
    owns_browser: bool,
}

/// Sets a [`Runtime`] up. Unless told otherwise, its scripts run in a [`Sandbox`] that grants nothing.
#[derive(Default)]
#[must_use]
pub struct RuntimeBuilder {
    setup: Setup,
    parent: Option<Arc<Host>>,
    owns_browser: bool,
    mistake: Option<Error>,
}

/// A test file that has been loaded.
pub struct TestFile {
    /// Locked while a test runs, because the tests share the VM's globals and its current session.
    vm: tokio::sync::Mutex<Vm>,
    names: Vec<String>,
}

impl RuntimeBuilder {
    fn with(mut self, change: impl FnOnce(&mut Setup)) -> Self {
        change(&mut self.setup);
        self
    }

    /// Which browser and model to use, and the limits of the whole runtime.
    pub fn settings(self, settings: Settings) -> Self {
        self.with(|setup| setup.settings = settings)
    }

    /// Sets what each script and plugin may do. [`Self::build`] rejects a descendant runtime that exceeds `sandbox`.
    pub fn sandbox(mut self, sandbox: Sandbox) -> Self {
        self.setup.sandbox = Some(sandbox);
        self.setup.is_sandbox_explicit = true;
        self
    }

    /// Has no sandbox: scripts can do whatever this process can.
    pub fn trusted(self) -> Self {
        self.with(|setup| setup.sandbox = None)
    }

    /// Adds an entry to the scripts' `args`.
    pub fn arg(mut self, name: impl Into<String>, value: impl Serialize) -> Self {
        let name = name.into();
        match serde_json::to_value(value) {
            Ok(value) => drop(self.setup.args.insert(name, value)),
            Err(cause) => self.mistake = Some(Error::usage(format!("the argument {name} is not data: {cause}"))),
        }
        self
    }

    /// Adds a row's cells to `args`, where `args.first_name` also finds a column `First Name`.
    pub fn row(mut self, fields: serde_json::Map<String, Value>) -> Self {
        self.setup.has_row = true;
        self.setup.args.extend(fields);
        self
    }

    /// Has the events of its scripts say that they belong to this case, such as one row of many.
    pub fn case(self, case: Case) -> Self {
        self.with(|setup| setup.case = Some(Arc::new(case)))
    }

    /// For a child: has it use a browser of its own, and not its parent's.
    pub fn own_browser(self) -> Self {
        Self { owns_browser: true, ..self }
    }

    /// For a sandboxed child and its descendants: has the parent's [`Runtime::secrets`] also mask the passwords that
    /// their scripts type, for a report that covers all of them.
    pub fn share_passwords(self) -> Self {
        self.with(|setup| setup.shares_passwords = true)
    }

    /// Adds a taker of events, such as a closure or one end of [`journal::stream`](crate::journal::stream). Without
    /// one, what scripts print, log and emit goes nowhere.
    pub fn on_event(self, sink: impl Sink + 'static) -> Self {
        self.with(|setup| setup.sinks.push(Arc::new(sink)))
    }

    /// Has the verbs ask this model, in place of the one in the settings. A sandbox still needs a budget.
    pub fn model(self, model: impl Model + 'static) -> Self {
        self.with(|setup| setup.model = Some(Arc::new(model)))
    }

    /// Gives scripts a function: a global, or if its name is `module.name` one in a module that `require` gives. Its
    /// error is raised in the script. In a plugin or a sandbox it runs on the script's own thread, and may block.
    ///
    /// ```
    /// let builder = moonhand::Runtime::builder().function("tax.add", |net: f64, rate: Option<f64>| {
    ///     Ok(net * (1.0 + rate.unwrap_or(0.2)))
    /// });
    /// ```
    pub fn function<Signature, T: Serialize + Send + 'static>(
        self,
        name: &'static str,
        function: impl HostFunction<Signature, Result<T>>,
    ) -> Self {
        self.with(|setup| setup.extensions.add(name, function, std::future::ready))
    }

    /// The same for one that gives a future. The script waits for it, and a stop drops it.
    pub fn async_function<Signature, Later, T>(
        self,
        name: &'static str,
        function: impl HostFunction<Signature, Later>,
    ) -> Self
    where
        Later: Future<Output = Result<T>> + Send + 'static,
        T: Serialize,
    {
        self.with(|setup| setup.extensions.add(name, function, std::convert::identity))
    }

    /// Gives scripts a module that is written in Lua. It runs inside their sandbox, when they `require` it.
    pub fn module(self, name: impl Into<String>, source: Script) -> Self {
        self.with(|setup| setup.extensions.modules.push((name.into(), source)))
    }

    /// Has `handler` take the console that a script's `pause()` opens, or with `also_on_error` its failure. The
    /// script waits until that returns. With no handler, `pause()` does nothing.
    pub fn on_pause(
        self,
        also_on_error: bool,
        handler: impl Fn(Console, Pause) -> BoxFuture<'static, ()> + Send + Sync + 'static,
    ) -> Self {
        self.with(|setup| (setup.on_pause, setup.pauses_on_error) = (Some(Arc::new(handler) as _), also_on_error))
    }

    /// Checks the settings and the grants, and starts the settings' time limit. The browser starts at its first use.
    pub fn build(self) -> Result<Runtime> {
        let host = self.mistake.map_or_else(|| Host::new(self.setup, self.parent.as_deref()), Err)?;
        let host = if self.owns_browser { host.with_own_browser() } else { host };
        Ok(Runtime { host: Arc::new(host), owns_browser: self.owns_browser || self.parent.is_none() })
    }
}

impl Runtime {
    /// Starts setting one up.
    pub fn builder() -> RuntimeBuilder {
        RuntimeBuilder::default()
    }

    /// Starts setting up a runtime that is like this one, for scripts that need other grants, arguments, functions or
    /// takers of events. It shares the browser, its spending counts here too, and it stops when this one does. If
    /// [`RuntimeBuilder::sandbox`] was called for this runtime or an ancestor, the child cannot exceed that sandbox.
    pub fn child(&self) -> RuntimeBuilder {
        RuntimeBuilder {
            setup: Setup::clone(&self.host.setup),
            parent: Some(self.host.clone()),
            ..RuntimeBuilder::default()
        }
    }

    /// Runs a script and gives the value that it returns, or null. Dropping the future stops the script. Its tabs and
    /// contexts are closed in either case.
    pub async fn run(&self, script: &Script) -> Result<Value> {
        self.host.browser.forget_if_lost();
        match self.host.is_guest {
            true => lua::run_apart(&self.host, script).await,
            false => Vm::new(&self.host, script, false)?.run_and_close(script).await,
        }
    }

    /// The same, for a value of a type that serde can read. One that does not fit is a `schema` error.
    pub async fn run_as<T: DeserializeOwned>(&self, script: &Script) -> Result<T> {
        lua::typed(self.run(script).await?).map_err(|error| self.host.secrets.mask_error(error))
    }

    /// Runs a script's top level, which returns a table of hooks.
    pub async fn load(&self, script: &Script) -> Result<Plugin> {
        Plugin::load(&self.host, script).await
    }

    /// A console, whose `require` and cache are in the working folder. It runs on the caller's thread, so that a
    /// sandbox's time limit does not hold for it.
    pub fn console(&self) -> Result<Console> {
        Vm::new(&self.host, &Script::new("", ""), false)?.console()
    }

    /// Runs a test file's top level, which declares its tests. They run on the caller's thread, as a console does.
    pub async fn load_tests(&self, script: &Script) -> Result<TestFile> {
        let vm = Vm::new(&self.host, script, true)?;
        vm.run_and_close(script).await?;
        Ok(TestFile { names: vm.test_names(), vm: vm.into() })
    }

    /// Returns the browser, and starts it if it is not running or has been lost. Contexts that are created through
    /// this handle follow the runtime's secret rules, use its settings as defaults, and send it their events.
    pub async fn browser(&self) -> Result<Browser> {
        let settings = self.settings();
        self.host.browser.forget_if_lost();
        let policies = Vec::from_iter(settings.policy());
        self.host.browser.open(settings.for_browser()?, policies, self.host.create_api_environment()).await
    }

    /// Creates a context with its own cookies and storage, as [`Self::browser`] describes.
    pub async fn new_context(&self, options: ContextOptions) -> Result<Context> {
        self.browser().await?.new_context(options).await
    }

    /// Opens a tab in the browser's default context, as [`Self::browser`] describes.
    pub async fn new_page(&self) -> Result<Page> {
        self.browser().await?.default_context(ContextOptions::default()).new_page().await
    }

    /// The browser, if it has been started. It may have been closed since.
    pub fn running_browser(&self) -> Option<Browser> {
        Some(self.host.running_browser()?.with_environment(self.host.create_api_environment()))
    }

    /// Fails if the browser has been started and does not answer. The next use then starts another.
    pub async fn check_browser(&self) -> Result<()> {
        match self.host.running_browser() {
            Some(browser) => browser.check().await,
            None => Ok(()),
        }
    }

    /// The verbs, to call from Rust, with the runtime's model, its events and any `cache_dir`.
    pub fn verbs(&self) -> Verbs {
        let settings = self.settings();
        let journal = self.host.create_api_environment().journal;
        Verbs {
            cache: settings.cache_dir.clone().filter(|_| settings.cache != Some(false)).map(Cache::new),
            typed: self.host.typed_variables.clone(),
            frozen: settings.frozen_cache == Some(true),
            ..Verbs::new(self.host.all_models.clone(), journal)
        }
    }

    /// The switch that stops its scripts, its plugins and its children, for good.
    pub fn stop(&self) -> &Stop {
        &self.host.stop
    }

    /// Returns true if one of its scripts has had a side effect that may be unsafe to repeat: it sent input, accepted a
    /// dialog, ran or injected JavaScript, sent a raw command or a request other than `http.get`, fulfilled or rewrote a
    /// routed request, saved a download, appended to, moved or removed a file, or called a host function.
    pub fn has_acted(&self) -> bool {
        self.host.has_acted.load(Ordering::Relaxed)
    }

    /// Returns true once a script of this runtime, its parent or a child has used a page, a file or the network.
    pub fn has_started(&self) -> bool {
        self.host.has_started.load(Ordering::Relaxed)
    }

    /// The settings that it was built with.
    pub fn settings(&self) -> &Settings {
        &self.host.setup.settings
    }

    /// What its scripts may do, unless they are trusted.
    pub fn sandbox(&self) -> Option<&Sandbox> {
        self.host.setup.sandbox.as_ref()
    }

    /// Returns the secrets that it masks. A sandboxed script masks only those that it was granted, but a restriction to
    /// domains that is added here applies to every script, plugin, child and page of this runtime.
    pub fn secrets(&self) -> &SecretRegistry {
        &self.host.secrets
    }

    /// Tells a provider that keeps results whether the work passed. It does nothing for any other.
    pub async fn report_verdict(&self, failure: Option<&Error>) {
        let Some(browser) = self.host.running_browser().filter(|it| self.owns_browser && !it.is_closed()) else {
            return;
        };
        let reason = self.secrets().mask(failure.map_or("", Error::summary)).into_owned();
        if let Err(error) = browser.report_verdict(failure.is_none(), &reason).await {
            self.verbs()
                .journal
                .log(Level::Warn, format!("the provider was not told the verdict: {}", error.summary()));
        }
    }

    /// Ends a browser that it launched, or closes the tabs that it opened in another. A child leaves that to its parent.
    pub async fn close(&self) {
        for browser in self.retire_browser() {
            browser.close().await;
        }
    }

    /// Ends a browser that it launched, from any thread and without waiting for the scripts.
    pub fn kill_browser(&self) {
        self.retire_browser().iter().for_each(Browser::kill);
    }

    fn retire_browser(&self) -> Vec<Browser> {
        if self.owns_browser { self.host.browser.retire() } else { Vec::new() }
    }
}

impl TestFile {
    /// The names of its tests, in order.
    pub fn names(&self) -> Vec<String> {
        self.names.clone()
    }

    /// Runs the test at `index` in [`Self::names`], in a fresh context. Concurrent calls run one at a time. An `index`
    /// that is out of range is a `usage` error.
    pub async fn run(&self, index: usize) -> Result<()> {
        self.vm.lock().await.run_test(index).await
    }
}
