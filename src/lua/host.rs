//! What the scripts of one runtime, or of one plugin, have around them.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};
use std::time::Instant;

use parking_lot::Mutex;
use serde_json::{Map, Value as Json};
use sha2::{Digest, Sha256};

use super::extension::Extensions;
use super::lazy::Lazy;
use super::sandbox::Meter;
use super::{PauseHandler, Sandbox, Script, Settings, Stop};
use crate::base::permit::ungranted;
use crate::base::{DomainPolicy, Error, ErrorKind, Permit, Result};
use crate::browser::{Browser, BrowserSettings, ContextEnvironment, SessionInfo};
use crate::journal::{Case, Journal, Level, Sink};
use crate::model::{Model, Models};
use crate::secrets::SecretRegistry;
use crate::verbs::{Cache, TypedVariables};

/// What a host program has chosen.
#[derive(Clone)]
pub(crate) struct Setup {
    pub settings: Settings,
    /// With none, scripts are trusted.
    pub sandbox: Option<Sandbox>,
    /// True if the host program set a sandbox on this runtime or an ancestor. It then bounds every child's.
    pub is_sandbox_explicit: bool,
    pub args: Map<String, Json>,
    /// Whether `args` has a row in it, whose names are found whatever their case and spaces.
    pub has_row: bool,
    /// Whether the parent runtime also masks the passwords that this one's sandboxed scripts type.
    pub shares_passwords: bool,
    /// What the journal calls its scripts' work.
    pub case: Option<Arc<Case>>,
    pub sinks: Vec<Arc<dyn Sink>>,
    pub model: Option<Arc<dyn Model>>,
    pub extensions: Extensions,
    pub on_pause: Option<PauseHandler>,
    /// Whether a script that fails opens a console too.
    pub pauses_on_error: bool,
}

pub(crate) struct Host {
    pub setup: Arc<Setup>,
    pub stop: Stop,
    pub secrets: SecretRegistry,
    /// The variables that the verbs of the Rust API have typed.
    pub typed_variables: TypedVariables,
    pub sinks: Vec<Arc<dyn Sink>>,
    pub permit: Permit,
    /// The domain policies of the settings and of the sandbox.
    pub policies: Vec<DomainPolicy>,
    /// The runtime's models, and the share of them that its scripts have.
    pub all_models: Arc<Models>,
    pub models: Arc<Models>,
    /// A sandbox's, which `configure` cannot move.
    pub cache: Option<Cache>,
    pub started: Instant,
    pub browser: Arc<SharedBrowser>,
    /// Whether other scripts may be using the browser, and must not be disturbed.
    pub is_guest: bool,
    /// Whether a script has made a call that may not be harmless to repeat.
    pub has_acted: Arc<AtomicBool>,
    /// Whether a script of this runtime or a related one has used a page, a file or the network.
    pub has_started: Arc<AtomicBool>,
    pub(super) meter: Option<Arc<Meter>>,
}

/// The one browser of a runtime, its children and its plugins.
#[derive(Default)]
pub(crate) struct SharedBrowser {
    running: Lazy<(Browser, BrowserSettings)>,
    is_closed: AtomicBool,
    /// Those of the children that have their own.
    others: Mutex<Vec<Weak<Self>>>,
}

impl Default for Setup {
    fn default() -> Self {
        Self {
            settings: Settings::default(),
            sandbox: Some(Sandbox::new()),
            is_sandbox_explicit: false,
            args: Map::new(),
            has_row: false,
            shares_passwords: false,
            case: None,
            sinks: Vec::new(),
            model: None,
            extensions: Extensions::default(),
            on_pause: None,
            pauses_on_error: false,
        }
    }
}

impl Host {
    /// A runtime's. With a `parent` it shares that one's browser, and is under its stop switch and its budget.
    pub fn new(setup: Setup, parent: Option<&Self>) -> Result<Self> {
        if let Some(parent) = parent
            && parent.setup.is_sandbox_explicit
            && let Some(parent_sandbox) = &parent.setup.sandbox
        {
            parent_sandbox.check_child(&parent.permit, setup.sandbox.as_ref())?;
        }
        let launch = setup.settings.for_browser()?;
        let (stop, models) = match parent {
            None => (Stop::default(), Models::new(setup.settings.for_models())?),
            Some(parent) if parent.setup.settings.for_browser()? != launch => {
                return Err(Error::usage(
                    "a child runtime shares its parent's browser, and cannot set that up otherwise",
                ));
            }
            Some(parent) => (parent.stop.child(), parent.all_models.child(setup.settings.for_models())?),
        };
        setup.settings.timeout.iter().for_each(|timeout| stop.limit(timeout.0));
        let models = Arc::new(models.with_usual(setup.model.clone()));
        let secrets = parent.map(|parent| parent.derive_secrets(&setup, setup.shares_passwords)).unwrap_or_default();
        let host = Self::assemble(Arc::new(setup), stop, models, secrets, parent)?;
        host.setup.settings.add_credentials(&host.secrets)?;
        host.check_provider(&launch).map(|()| host)
    }

    /// Has it launch or lease a browser of its own, which still ends when its parent's does.
    pub fn with_own_browser(self) -> Self {
        let browser = Arc::<SharedBrowser>::default();
        let mut others = self.browser.others.lock();
        others.retain(|other| other.strong_count() > 0);
        others.push(Arc::downgrade(&browser));
        drop(others);
        Self { browser, ..self }
    }

    /// Checks that the provider's credentials are there, and masks its key.
    pub fn check_provider(&self, settings: &BrowserSettings) -> Result<()> {
        settings.check()?;
        settings.provider().key().map_or(Ok(()), |(name, key)| self.secrets.add(name, &key, Vec::new()))
    }

    /// One for a single plugin or run, with a stop switch, secrets, a budget and a cache of its own.
    pub fn for_script(&self, script: &Script) -> Result<Self> {
        let secrets = self.derive_secrets(&self.setup, true);
        let mut host =
            Self::assemble(self.setup.clone(), self.stop.child(), self.all_models.clone(), secrets, Some(self))?;
        host.setup.settings.add_credentials(&host.secrets)?;
        host.has_acted = self.has_acted.clone();
        if let Some((cache, folder)) = host.cache.as_mut().zip(self.setup.settings.cache_dir.as_ref()) {
            *cache = Cache::new(folder.join(cache_name(script)));
        }
        host.check_provider(&self.setup.settings.for_browser()?).map(|()| host)
    }

    /// The same for a plugin's next life, which keeps the cache and what has been spent.
    pub fn for_reload(&self, earlier: &Self, script: &Script) -> Result<Self> {
        Ok(Self { models: earlier.models.clone(), cache: earlier.cache.clone(), ..self.for_script(script)? })
    }

    /// Returns the registry for a child with `setup`: this one if the child is trusted, and otherwise a new one.
    fn derive_secrets(&self, setup: &Setup, shares_passwords: bool) -> SecretRegistry {
        if setup.sandbox.is_some() { self.secrets.create_child(shares_passwords) } else { self.secrets.clone() }
    }

    /// Returns the environment of the contexts that a Rust program creates. No sandbox applies to them.
    pub fn create_api_environment(&self) -> ContextEnvironment {
        let settings = &self.setup.settings;
        ContextEnvironment {
            limits: Vec::from_iter(settings.policy()),
            base_url: settings.base_url.clone(),
            download_directory: settings.downloads.clone(),
            device: settings.device.clone(),
            ignore_https_errors: settings.ignore_https_errors,
            ..ContextEnvironment::new(Journal::new(self.secrets.clone(), self.setup.sinks.clone()).with_api_steps())
        }
    }

    fn assemble(
        setup: Arc<Setup>,
        stop: Stop,
        all_models: Arc<Models>,
        secrets: SecretRegistry,
        parent: Option<&Self>,
    ) -> Result<Self> {
        let mut host = Self {
            secrets,
            typed_variables: TypedVariables::default(),
            sinks: setup.sinks.clone(),
            permit: Permit::default(),
            policies: setup.settings.policy().into_iter().collect(),
            models: all_models.clone(),
            cache: None,
            started: Instant::now(),
            browser: parent.map(|it| it.browser.clone()).unwrap_or_default(),
            is_guest: parent.is_some() || setup.sandbox.is_some(),
            has_acted: Arc::default(),
            has_started: parent.map(|parent| parent.has_started.clone()).unwrap_or_default(),
            meter: None,
            all_models,
            stop,
            setup: setup.clone(),
        };
        if let Some(sandbox) = &setup.sandbox {
            sandbox.secrets.iter().try_for_each(|(name, value)| host.secrets.add(name, value, Vec::new()))?;
            host.permit = sandbox.permit()?;
            host.policies.push(sandbox.policy()?);
            host.models = Arc::new(host.all_models.granted(sandbox.budget_usd, sandbox.budget_tokens)?);
            host.cache = Some(Cache::in_memory());
            let meter = Arc::new(Meter::new(setup.sinks.clone(), host.stop.clone(), sandbox.output));
            (host.sinks, host.meter) = (vec![meter.clone() as Arc<dyn Sink>], Some(meter));
        }
        Ok(host)
    }

    /// A console sees the variables of every call, so a sandboxed script cannot open one.
    pub fn on_pause(&self) -> Option<&PauseHandler> {
        self.setup.on_pause.as_ref().filter(|_| !self.permit.is_sandbox())
    }

    /// The value of a secret that a script asks for by name.
    pub fn secret(&self, name: &str) -> Result<String> {
        let Some(sandbox) = &self.setup.sandbox else { return SecretRegistry::read_from_environment(name) };
        let granted = sandbox.secrets.iter().rfind(|(granted, _)| granted == name);
        granted.map(|(_, value)| value.clone()).ok_or_else(|| {
            let names: Vec<_> = sandbox.secrets.iter().map(|(name, _)| &**name).collect();
            let known = if names.is_empty() { "none".into() } else { names.join(", ") };
            ungranted(format_args!("have the secret {name}"), &format!("--secret {name}"))
                .with_note(format!("it has: {known}"))
        })
    }

    /// The browser, if it has been started.
    pub fn running_browser(&self) -> Option<Browser> {
        self.browser.running.get().map(|(browser, _)| browser)
    }
}

/// A file goes by its name, and so keeps its cache when it is edited. Anybody can give source any name.
fn cache_name(script: &Script) -> PathBuf {
    let source = if script.path().is_some() { &[] } else { script.code() };
    let digest = Sha256::new().chain_update(script.name()).chain_update([0]).chain_update(source).finalize();
    hex::encode(&digest[..12]).into()
}

impl SharedBrowser {
    /// The browser, which is started under these settings and `policies` if it is not running.
    pub async fn open(
        &self,
        settings: BrowserSettings,
        policies: Vec<DomainPolicy>,
        environment: ContextEnvironment,
    ) -> Result<Browser> {
        let journal = environment.journal.clone();
        let closed = || Error::new(ErrorKind::Closed, "the browser was closed");
        let open = || async {
            let browser = Browser::open(&BrowserSettings { policies, ..settings.clone() }).await?;
            if let SessionInfo { id: Some(id), replay, .. } = browser.session_info() {
                let replay = replay.map(|url| format!(", to be seen at {url}")).unwrap_or_default();
                journal.log(Level::Info, format!("the {} session is {id}{replay}", browser.provider()));
            }
            if self.is_closed.load(Ordering::Relaxed) { Err(closed()) } else { Ok((browser, settings)) }
        };
        if self.is_closed.load(Ordering::Relaxed) {
            Err(closed())
        } else {
            Ok(self.running.get_or_start(open).await?.0.with_environment(environment))
        }
    }

    /// What it was started under.
    pub fn settings(&self) -> Option<BrowserSettings> {
        self.running.get().map(|(_, settings)| settings)
    }

    /// Lets go of a browser that has gone, so that the next use starts another.
    pub fn forget_if_lost(&self) {
        self.running.take_if(|(browser, _)| browser.is_closed()).iter().for_each(|(browser, _)| browser.kill());
    }

    /// Returns true once [`Self::retire`] has been called.
    pub fn is_retired(&self) -> bool {
        self.is_closed.load(Ordering::Relaxed)
    }

    /// Starts no browser from now on, and gives those that are running.
    pub fn retire(&self) -> Vec<Browser> {
        self.is_closed.store(true, Ordering::Relaxed);
        let others: Vec<_> = self.others.lock().iter().filter_map(Weak::upgrade).collect();
        self.running
            .get()
            .map(|(browser, _)| browser)
            .into_iter()
            .chain(others.iter().flat_map(|it| it.retire()))
            .collect()
    }
}
