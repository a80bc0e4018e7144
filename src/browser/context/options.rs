//! How a context is set up.

use std::num::NonZeroU16;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use url::Url;

use super::StateSource;
use crate::base::{DomainPolicy, Proxy};

/// The size of a page, in CSS pixels.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
#[allow(missing_docs)]
pub struct Viewport {
    pub width: NonZeroU16,
    pub height: NonZeroU16,
}

/// A place on Earth.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
#[allow(missing_docs)]
pub struct Geolocation {
    pub latitude: f64,
    pub longitude: f64,
    /// In metres.
    #[serde(default)]
    pub accuracy: f64,
}

/// The answer to a server that asks for a login.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
#[allow(missing_docs)]
pub struct HttpCredentials {
    pub username: String,
    pub password: String,
    /// The one origin that gets it. Unless given, the hosts that the script itself opens do.
    pub origin: Option<Url>,
}

/// What `prefers-color-scheme` says.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs)]
pub enum ColorScheme {
    Light,
    Dark,
}

/// What `prefers-reduced-motion` says.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[allow(missing_docs)]
pub enum ReducedMotion {
    Reduce,
    NoPreference,
}

/// How a context's pages are set up.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct ContextOptions {
    /// A phone or a tablet by name. It sets the next five, unless they are given.
    pub device: Option<String>,
    /// 1280 by 720 unless given.
    pub viewport: Option<Viewport>,
    /// Screen pixels to one CSS pixel.
    pub device_scale_factor: Option<f64>,
    /// Whether pages are laid out as on a phone.
    pub is_mobile: Option<bool>,
    /// Whether pages see a touch screen.
    pub has_touch: Option<bool>,
    /// What the browser calls itself.
    pub user_agent: Option<String>,
    /// Such as `de-DE`.
    pub locale: Option<String>,
    /// Such as `Europe/Berlin`.
    pub timezone: Option<String>,
    /// Where pages are told that they are. It grants them the permission to ask.
    pub geolocation: Option<Geolocation>,
    /// What every site is allowed, such as `notifications`.
    pub permissions: Vec<String>,
    #[allow(missing_docs)]
    pub color_scheme: Option<ColorScheme>,
    #[allow(missing_docs)]
    pub reduced_motion: Option<ReducedMotion>,
    /// What its requests go through.
    pub proxy: Option<Proxy>,
    /// The answer to a server that asks for a login.
    pub http_credentials: Option<HttpCredentials>,
    /// Whether to load pages whose certificate is wrong.
    pub ignore_https_errors: Option<bool>,
    /// The cookies and local storage to start with.
    pub storage_state: Option<StateSource>,
    /// Which hosts may be reached, until [`Context::set_domain_policy`](super::Context::set_domain_policy) says otherwise.
    pub domain_policy: Option<DomainPolicy>,
    /// Where downloads go: `downloads` unless given.
    #[serde(skip)]
    pub downloads: Option<PathBuf>,
    /// What relative addresses are relative to.
    #[serde(skip)]
    pub base_url: Option<Url>,
}
