//! Making pages see another device, language, time zone or place.

use std::num::NonZeroU16;

use chromiumoxide::cdp::browser_protocol::emulation::{
    SetDeviceMetricsOverrideParams, SetGeolocationOverrideParams, SetLocaleOverrideParams, SetTimezoneOverrideParams,
    SetTouchEmulationEnabledParams,
};
use chromiumoxide::cdp::browser_protocol::security::SetIgnoreCertificateErrorsParams;
use serde_json::json;
use url::Url;

use super::{Context, ContextOptions, ContextShared, Geolocation, Viewport};
use crate::base::{Deadline, Error, Result, unknown_name};
use crate::browser::ACTION_TIMEOUT;
use crate::cdp::{CallError, Session};

enum System {
    Ios(&'static str),
    Android(&'static str),
}

/// Each one's name, system, screen in CSS pixels, and scale.
const DEVICES: [(&str, System, u16, u16, f64); 8] = [
    ("iPhone SE", System::Ios("iPhone; CPU iPhone OS"), 375, 667, 2.0),
    ("iPhone 13", System::Ios("iPhone; CPU iPhone OS"), 390, 844, 3.0),
    ("iPhone 15", System::Ios("iPhone; CPU iPhone OS"), 393, 852, 3.0),
    ("iPhone 15 Pro Max", System::Ios("iPhone; CPU iPhone OS"), 430, 932, 3.0),
    ("iPad Mini", System::Ios("iPad; CPU OS"), 768, 1024, 2.0),
    ("iPad Pro 11", System::Ios("iPad; CPU OS"), 834, 1194, 2.0),
    ("Pixel 7", System::Android("Pixel 7"), 412, 915, 2.625),
    ("Galaxy S24", System::Android("SM-S921B"), 360, 780, 3.0),
];

const PERMISSIONS: [(&str, &str); 8] = [
    ("geolocation", "geolocation"),
    ("notifications", "notifications"),
    ("camera", "videoCapture"),
    ("microphone", "audioCapture"),
    ("clipboard-read", "clipboardReadWrite"),
    ("clipboard-write", "clipboardSanitizedWrite"),
    ("midi", "midi"),
    ("storage-access", "storageAccess"),
];

/// The protocol's names for permissions.
fn protocol_names(permissions: &[String]) -> Result<Vec<&'static str>> {
    let find = |name: &String| {
        let known = PERMISSIONS.iter().find(|(ours, _)| ours == name).map(|(_, theirs)| *theirs);
        known.ok_or_else(|| unknown_name("permission", name, &PERMISSIONS.map(|(ours, _)| ours)))
    };
    permissions.iter().map(find).collect()
}

/// The client hints that go with Chrome's name on Android. Under any other name the browser sends none, as Safari does.
fn android_hints(agent: &str) -> Option<serde_json::Value> {
    let (version, model) = agent.split_once("Android ")?.1.split_once(')')?.0.split_once("; ")?;
    let major = agent.split_once("Chrome/")?.1.split('.').next()?;
    Some(json!({
        "brands": [{ "brand": "Chromium", "version": major }, { "brand": "Google Chrome", "version": major }],
        "platform": "Android",
        "platformVersion": version,
        "architecture": "",
        "model": model,
        "mobile": agent.contains("Mobile"),
    }))
}

impl Geolocation {
    fn checked(self) -> Result<Self> {
        match self.latitude.abs() <= 90.0 && self.longitude.abs() <= 180.0 && self.accuracy >= 0.0 {
            true => Ok(self),
            false => Err(Error::usage("latitude goes from -90 to 90, longitude from -180 to 180, and accuracy from 0")),
        }
    }

    fn command(self) -> SetGeolocationOverrideParams {
        let Self { latitude, longitude, accuracy } = self;
        let [latitude, longitude, accuracy] = [latitude, longitude, accuracy].map(Some);
        SetGeolocationOverrideParams { latitude, longitude, accuracy, ..Default::default() }
    }
}

impl ContextOptions {
    /// Checks what can be checked without a page, and spells the device out.
    pub(super) fn resolved(&self, browser_version: &str) -> Result<Self> {
        let mut options = self.clone();
        protocol_names(&self.permissions)?;
        self.geolocation.map(Geolocation::checked).transpose()?;
        if self.device_scale_factor.is_some_and(|scale| scale <= 0.0 || scale > 10.0) {
            return Err(Error::usage("device_scale_factor goes from above 0 to 10"));
        }
        let is_tag = |tag: &String| {
            let mut parts = tag.split('-');
            parts.next().is_some_and(|language| (2..=3).contains(&language.len()))
                && tag.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
        };
        if let Some(locale) = self.locale.as_ref().filter(|locale| !is_tag(locale)) {
            return Err(Error::usage(format!("{locale:?} is not a locale")).with_hint("write one such as \"de-DE\""));
        }
        let Some(name) = &self.device else { return Ok(options) };
        let (_, system, width, height, scale) = (DEVICES.iter().find(|device| device.0.eq_ignore_ascii_case(name)))
            .ok_or_else(|| unknown_name("device", name, &DEVICES.map(|device| device.0)))?;
        let size = NonZeroU16::new(*width).zip(NonZeroU16::new(*height));
        options.viewport = self.viewport.or(size.map(|(width, height)| Viewport { width, height }));
        options.device_scale_factor.get_or_insert(*scale);
        options.is_mobile.get_or_insert(true);
        options.has_touch.get_or_insert(true);
        options.user_agent.get_or_insert_with(|| match system {
            System::Ios(model) => format!(
                "Mozilla/5.0 ({model} 17_5 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/17.5 \
                 Mobile/15E148 Safari/604.1"
            ),
            System::Android(model) => format!(
                "Mozilla/5.0 (Linux; Android 14; {model}) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/{} Mobile \
                 Safari/537.36",
                browser_version.rsplit('/').next().unwrap_or_default()
            ),
        });
        Ok(options)
    }

    pub(in crate::browser) fn screen(&self, viewport: Option<Viewport>) -> SetDeviceMetricsOverrideParams {
        let (width, height) = viewport.or(self.viewport).map_or((1280, 720), |it| (it.width.get(), it.height.get()));
        let (scale, is_mobile) = (self.device_scale_factor.unwrap_or(1.0), self.is_mobile.unwrap_or_default());
        SetDeviceMetricsOverrideParams::new(width, height, scale, is_mobile)
    }
}

impl ContextShared {
    /// Sets up a tab's session, or that of a frame in another process.
    pub fn emulate(&self, session: &Session) {
        let options = self.options();
        if options.user_agent.is_some() || options.locale.is_some() {
            let agent = options.user_agent.as_deref().unwrap_or_default();
            let params = json!({ "userAgent": agent, "acceptLanguage": options.locale, "userAgentMetadata": android_hints(agent) });
            drop(session.send_sparse("Emulation.setUserAgentOverride", params));
        }
        if options.locale.is_some() {
            session.notify(SetLocaleOverrideParams { locale: options.locale.clone() });
        }
        options.timezone.iter().for_each(|zone| session.notify(SetTimezoneOverrideParams::new(zone)));
        self.memory.lock().geolocation.iter().for_each(|place| session.notify(place.command()));
        if options.has_touch == Some(true) {
            session.notify(SetTouchEmulationEnabledParams::new(true));
        }
        if options.ignore_https_errors == Some(true) {
            session.notify(SetIgnoreCertificateErrorsParams::new(true));
        }
        if options.color_scheme.is_some() || options.reduced_motion.is_some() {
            let features = [
                ("prefers-color-scheme", json!(options.color_scheme)),
                ("prefers-reduced-motion", json!(options.reduced_motion)),
            ]
            .map(|(name, value)| json!({ "name": name, "value": value.as_str().unwrap_or_default() }));
            drop(session.send_raw("Emulation.setEmulatedMedia", &json!({ "features": features })));
        }
    }

    /// Only a page knows which time zones its browser has.
    pub(super) async fn check_timezone(&self, session: &Session, deadline: Deadline) -> Result<()> {
        let Some(zone) = &self.options().timezone else { return Ok(()) };
        match session.send(SetTimezoneOverrideParams::new(zone)).done(deadline).await {
            Err(CallError::Refused(why)) if why.contains("Invalid") => {
                Err(Error::usage(format!("{zone:?} is not a time zone"))
                    .with_hint("write one such as \"Europe/Berlin\""))
            }
            _ => Ok(()),
        }
    }
}

impl Context {
    /// Moves the context's pages to another place, and lets them ask where they are.
    pub async fn set_geolocation(&self, place: Geolocation) -> Result<()> {
        self.shared.memory.lock().geolocation = Some(place.checked()?);
        self.grant_permissions(&["geolocation".into()], None).await?;
        self.tell_sessions(|session| session.send(place.command())).await;
        Ok(())
    }

    /// Allows one origin, or every site, what it would have to ask for.
    pub async fn grant_permissions(&self, permissions: &[String], origin: Option<&Url>) -> Result<()> {
        self.grant(self.id().await?, permissions, origin).await
    }

    pub(super) async fn grant(&self, id: Option<&str>, permissions: &[String], origin: Option<&Url>) -> Result<()> {
        permissions.iter().try_for_each(|name| self.shared.permit().page_permission(name))?;
        let (added, origin) = (protocol_names(permissions)?, origin.map(|url| url.origin().ascii_serialization()));
        // The browser denies whatever a grant leaves out, so each repeats those before it.
        let all = {
            let granted = &mut self.shared.memory.lock().granted;
            granted.entry(origin.clone()).or_default().extend(added);
            [&None, &origin]
                .into_iter()
                .filter_map(|key| granted.get(key))
                .flatten()
                .copied()
                .chain(["clipboardSanitizedWrite"])
                .collect::<Vec<_>>()
        };
        let params = json!({ "permissions": all, "origin": origin });
        Ok(self.command(id, "Browser.grantPermissions", params).done(Deadline::after(ACTION_TIMEOUT)).await?)
    }
}
