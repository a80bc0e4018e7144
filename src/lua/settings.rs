//! What can be set by a file, the command line or `configure`.

use std::path::PathBuf;

use serde::Deserialize;
use url::Url;

use crate::base::{DomainPolicy, DomainRule, Error, Millis, Proxy, Result};
use crate::browser::{BrowserSettings, Provider, RelayUse};
use crate::model::ModelSettings;
use crate::secrets::SecretRegistry;

/// How scripts run. Whatever is unset has its default.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// Show the browser's window.
    pub headed: Option<bool>,
    /// The browser to launch.
    pub browser: Option<PathBuf>,
    /// More arguments for the browser.
    pub browser_args: Option<Vec<String>>,
    /// The DevTools address of a running browser, to use in place of launching one.
    pub cdp: Option<String>,
    /// Headers for that connection, each as `Name: value`.
    pub cdp_headers: Option<Vec<String>>,
    /// Who supplies the browser.
    pub provider: Option<Provider>,
    /// More for the provider's order, in its own terms.
    pub provider_options: Option<serde_json::Map<String, serde_json::Value>>,
    /// When actions go through the relay.
    pub relay: Option<RelayUse>,
    /// A folder in which the browser keeps its cookies and storage from run to run.
    pub profile: Option<PathBuf>,
    /// A saved login: loaded if it is there, and saved after a script has passed.
    pub state: Option<PathBuf>,
    /// What requests go through.
    pub proxy: Option<Proxy>,
    /// A phone or a tablet for the script's own context to play.
    pub device: Option<String>,
    /// Load pages whose certificate is wrong.
    pub ignore_https_errors: Option<bool>,
    /// Where downloads go: `downloads` unless given.
    pub downloads: Option<PathBuf>,
    /// The only hosts that may be reached.
    pub allow_domains: Option<Vec<DomainRule>>,
    /// Hosts that may not be reached.
    pub block_domains: Option<Vec<DomainRule>>,
    /// What relative addresses are relative to.
    pub base_url: Option<Url>,
    /// `auto`, `none` or `PROVIDER/NAME`.
    pub model: Option<String>,
    /// The model provider's address.
    pub model_url: Option<String>,
    /// A file of model ids, prices and context sizes.
    pub model_catalog: Option<PathBuf>,
    /// The most US dollars to spend on models.
    pub budget_usd: Option<f64>,
    /// The most tokens to spend on models.
    pub budget_tokens: Option<u64>,
    /// Whether the verbs use their cache.
    pub cache: Option<bool>,
    /// Where the cache is: `.moonhand/cache` beside the script unless given.
    pub cache_dir: Option<PathBuf>,
    /// Never call a model and never write to the cache.
    pub frozen_cache: Option<bool>,
    /// The time limit of the whole run.
    pub timeout: Option<Millis>,
}

impl Settings {
    /// These settings, with `fallback`'s for those that are unset.
    pub fn or(self, fallback: Self) -> Self {
        // Either one says where the browser is, so each beats both of the fallback's.
        let (cdp, provider) = match (self.cdp, self.provider) {
            (None, None) => (fallback.cdp, fallback.provider),
            (None, Some(Provider::Cdp)) => (fallback.cdp, self.provider),
            given => given,
        };
        let is_same_provider = provider == fallback.provider || fallback.provider.is_none();
        Self {
            provider,
            provider_options: self.provider_options.or(fallback.provider_options.filter(|_| is_same_provider)),
            relay: self.relay.or(fallback.relay),
            headed: self.headed.or(fallback.headed),
            browser: self.browser.or(fallback.browser),
            browser_args: self.browser_args.or(fallback.browser_args),
            cdp,
            cdp_headers: self.cdp_headers.or(fallback.cdp_headers),
            profile: self.profile.or(fallback.profile),
            state: self.state.or(fallback.state),
            proxy: self.proxy.or(fallback.proxy),
            device: self.device.or(fallback.device),
            ignore_https_errors: self.ignore_https_errors.or(fallback.ignore_https_errors),
            downloads: self.downloads.or(fallback.downloads),
            allow_domains: self.allow_domains.or(fallback.allow_domains),
            // A list of blocks is never lifted by another.
            block_domains: self
                .block_domains
                .into_iter()
                .chain(fallback.block_domains)
                .reduce(|ours, theirs| [ours, theirs].concat()),
            base_url: self.base_url.or(fallback.base_url),
            model: self.model.or(fallback.model),
            model_url: self.model_url.or(fallback.model_url),
            model_catalog: self.model_catalog.or(fallback.model_catalog),
            budget_usd: self.budget_usd.or(fallback.budget_usd),
            budget_tokens: self.budget_tokens.or(fallback.budget_tokens),
            cache: self.cache.or(fallback.cache),
            cache_dir: self.cache_dir.or(fallback.cache_dir),
            frozen_cache: self.frozen_cache.or(fallback.frozen_cache),
            timeout: self.timeout.or(fallback.timeout),
        }
    }

    /// Where the cache is for a script in `folder`.
    pub fn cache_dir_for(&self, folder: &std::path::Path) -> PathBuf {
        self.cache_dir.clone().unwrap_or_else(|| folder.join(".moonhand").join("cache"))
    }

    /// Adds the passwords in the URLs and in the proxy to `secrets`.
    pub(crate) fn add_credentials(&self, secrets: &SecretRegistry) -> Result<()> {
        let urls = [self.base_url.as_ref().map(Url::as_str), self.cdp.as_deref(), self.model_url.as_deref()];
        urls.into_iter().flatten().try_for_each(|url| secrets.add_url_credentials(url))?;
        let login = self.proxy.as_ref().and_then(|proxy| proxy.login.as_ref());
        login.map_or(Ok(()), |login| secrets.add_password(&login.password))
    }

    pub(crate) fn policy(&self) -> Option<DomainPolicy> {
        (self.allow_domains.is_some() || self.block_domains.is_some()).then(|| DomainPolicy {
            allow: self.allow_domains.clone(),
            block: self.block_domains.clone().unwrap_or_default(),
            sandbox: None,
        })
    }

    /// Whether contexts that were made under `other` would be the same under these.
    pub(super) fn suits_contexts_of(&self, other: &Self) -> bool {
        let of_contexts = |it: &Self| {
            (it.base_url.clone(), it.state.clone(), it.device.clone(), it.ignore_https_errors, it.downloads.clone())
        };
        of_contexts(self) == of_contexts(other)
    }

    pub(crate) fn for_browser(&self) -> Result<BrowserSettings> {
        let header = |line: &String| {
            let (name, value) =
                line.split_once(':').ok_or_else(|| Error::usage("a header is written as `Name: value`"))?;
            Ok((name.trim().to_owned(), value.trim().to_owned()))
        };
        Ok(BrowserSettings {
            executable: self.browser.clone(),
            headed: self.headed.unwrap_or_default(),
            args: self.browser_args.clone().unwrap_or_default(),
            cdp_url: self.cdp.clone(),
            cdp_headers: self.cdp_headers.iter().flatten().map(header).collect::<Result<_>>()?,
            provider: self.provider,
            provider_options: self.provider_options.clone().unwrap_or_default(),
            relay: self.relay.unwrap_or_default(),
            profile: self.profile.clone(),
            proxy: self.proxy.clone(),
            policies: Vec::new(),
        })
    }

    pub(super) fn for_models(&self) -> ModelSettings {
        ModelSettings {
            model: self.model.clone(),
            url: self.model_url.clone(),
            budget_usd: self.budget_usd,
            budget_tokens: self.budget_tokens,
            catalog: self.model_catalog.clone(),
        }
    }
}
