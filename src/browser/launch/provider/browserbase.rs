//! Browserbase.

use std::time::Duration;

use reqwest::Method;
use serde_json::json;

use super::api::Api;
use super::{BrowserSettings, Lease, SessionInfo, merge, variable};
use crate::base::{Error, Result, address};

const PATIENCE: Duration = Duration::from_secs(60);

pub(super) async fn open(key: &str, settings: &BrowserSettings) -> Result<Lease> {
    let base = variable("BROWSERBASE_BASE_URL").unwrap_or_else(|| "https://api.browserbase.com".into());
    let api = Api::new(&base, "BROWSERBASE_BASE_URL", vec![("X-BB-API-Key".into(), key.into())])?;
    let mut order = variable("BROWSERBASE_PROJECT_ID").map_or(json!({}), |id| json!({ "projectId": id }));
    merge(&mut order, &settings.provider_options);
    let session = api.request(Method::POST, "/v1/sessions", Some(order)).send(PATIENCE).await?;
    let (id, connect) = (session["id"].as_str().zip(session["connectUrl"].as_str()))
        .ok_or_else(|| Error::browser_lost("Browserbase gave no session"))?;

    let (mut lease, path) = (Lease::at(connect.into(), Vec::new()), format!("/v1/sessions/{}", address::encode(id)));
    *lease.release.get_mut() = Some(api.request(Method::POST, &path, Some(json!({ "status": "REQUEST_RELEASE" }))));
    let views = api.request(Method::GET, &format!("{path}/debug"), None).send(PATIENCE / 10).await.unwrap_or_default();
    lease.info = SessionInfo {
        id: Some(id.into()),
        live_view: views["debuggerFullscreenUrl"].as_str().map(Into::into),
        replay: Some(format!("https://browserbase.com/sessions/{}", address::encode(id))),
    };
    Ok(lease)
}
