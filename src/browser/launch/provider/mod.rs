//! Where a browser comes from. Every provider ends in a DevTools address, and a way to give the browser back.

mod api;
mod browserbase;
mod selenium;
mod testing_cloud;

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

pub(in crate::browser) use self::testing_cloud::TestingCloud;
use super::BrowserSettings;
use crate::base::{Error, Result, background};

/// How long a provider gets to take a browser back.
const RELEASE_PATIENCE: Duration = Duration::from_secs(10);

/// Who supplies the browser.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs)]
pub enum Provider {
    Local,
    Cdp,
    Browserbase,
    LambdaTest,
    BrowserStack,
    Selenium,
}

/// What is known of a browser's session at its provider.
#[derive(Debug, Clone, Default, Serialize)]
pub struct SessionInfo {
    /// The provider's name for it.
    pub id: Option<String>,
    /// Where to watch it. Whoever has this can use the browser.
    pub live_view: Option<String>,
    /// Where its recording will be, for those who are signed in there.
    pub replay: Option<String>,
}

/// A browser that a provider has lent. It is given back when this is dropped.
#[derive(Default)]
pub(in crate::browser) struct Lease {
    pub address: String,
    pub headers: Vec<(String, String)>,
    pub info: SessionInfo,
    pub cloud: Option<TestingCloud>,
    release: parking_lot::Mutex<Option<api::Request>>,
}

impl std::fmt::Display for Provider {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

impl Provider {
    /// The environment variables that it cannot do without. The last is a key, except for Selenium.
    fn needs(self) -> &'static [&'static str] {
        match self {
            Self::Local | Self::Cdp => &[],
            Self::Browserbase => &["BROWSERBASE_API_KEY"],
            Self::LambdaTest => &["LT_USERNAME", "LT_ACCESS_KEY"],
            Self::BrowserStack => &["BROWSERSTACK_USERNAME", "BROWSERSTACK_ACCESS_KEY"],
            Self::Selenium => &["SELENIUM_REMOTE_URL"],
        }
    }

    /// Whether each use of it is a browser of its own somewhere else.
    pub fn lends(self) -> bool {
        !self.needs().is_empty()
    }

    /// The values of what it needs. The error names all that are missing.
    pub(super) fn credentials(self) -> Result<Vec<String>> {
        let missing: Vec<_> = self.needs().iter().copied().filter(|name| variable(name).is_none()).collect();
        if missing.is_empty() {
            return Ok(self.needs().iter().copied().filter_map(variable).collect());
        }
        Err(Error::usage(format!("the provider {self} needs {}", missing.join(" and ")))
            .with_hint("set that in the environment, or put it in a file and pass --env-file"))
    }

    /// Its key, by name, for masking.
    pub(crate) fn key(self) -> Option<(&'static str, String)> {
        let name = self.needs().last().filter(|_| self != Self::Selenium)?;
        Some((name, variable(name)?))
    }
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

/// Lays `over` on `base`, table by table.
fn merge(base: &mut Value, over: &Map<String, Value>) {
    for (name, value) in over {
        match (&mut base[name], value) {
            (inner @ Value::Object(_), Value::Object(over)) => merge(inner, over),
            (place, value) => *place = value.clone(),
        }
    }
}

impl Lease {
    /// Nothing if the browser is to be launched here.
    pub(super) async fn take(settings: &BrowserSettings) -> Result<Option<Self>> {
        let (provider, given) = (settings.provider(), settings.clone());
        let credentials = provider.credentials()?;
        let taking = async move {
            match (provider, &credentials[..]) {
                (Provider::Browserbase, [key]) => browserbase::open(key, &given).await,
                (Provider::Selenium, [grid]) => selenium::open(grid, &given).await,
                (Provider::LambdaTest, [user, key]) => TestingCloud::LambdaTest.open(user, key, &given),
                (Provider::BrowserStack, [user, key]) => TestingCloud::BrowserStack.open(user, key, &given),
                _ => Ok(Self::at(given.cdp_url.unwrap_or_default(), given.cdp_headers)),
            }
        };
        if provider == Provider::Local {
            return Ok(None);
        }
        // A task of its own, so that a browser which comes after its caller has gone is still given back.
        let taken = background::runtime()?.spawn(taking).await;
        taken.unwrap_or_else(|cause| Err(Error::browser_lost(cause.to_string()))).map(Some)
    }

    fn at(address: String, headers: Vec<(String, String)>) -> Self {
        let mut lease = Self::default();
        (lease.address, lease.headers) = (address, headers);
        lease
    }

    /// Gives the browser back, once. It blocks, since the process may be about to exit.
    pub fn release(&self) {
        let mut release = self.release.lock();
        let Some((request, executor)) = release.take().zip(background::runtime().ok()) else { return };
        let (done, wait) = std::sync::mpsc::channel();
        executor.spawn(async move {
            if let Err(why) = request.send(RELEASE_PATIENCE).await {
                tracing::warn!("the remote browser was not released: {}", why.summary());
            }
            let _ = done.send(());
        });
        if !background::is_current_thread() {
            let _ = wait.recv_timeout(RELEASE_PATIENCE);
        }
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.release();
    }
}
