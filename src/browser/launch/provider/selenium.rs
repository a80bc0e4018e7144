//! Selenium Grid 4.

use std::time::Duration;

use base64::Engine;
use reqwest::Method;
use serde_json::{Map, Value, json};

use super::api::Api;
use super::{BrowserSettings, Lease, merge, variable};
use crate::base::{Error, Result, address};

/// A grid's own queue gives up after five minutes, and then says why.
const PATIENCE: Duration = Duration::from_secs(330);

fn json_variable<T: serde::de::DeserializeOwned + Default>(name: &str) -> Result<T> {
    let read = |text: String| {
        serde_json::from_str(&text).map_err(|_| Error::usage(format!("{name} is not a JSON object of the right form")))
    };
    variable(name).map_or_else(|| Ok(T::default()), read)
}

pub(super) async fn open(grid: &str, settings: &BrowserSettings) -> Result<Lease> {
    let headers: std::collections::BTreeMap<String, String> = json_variable("SELENIUM_REMOTE_HEADERS")?;
    let mut api = Api::new(grid, "SELENIUM_REMOTE_URL", headers.into_iter().collect())?;
    if let Some(password) = api.base.password() {
        let login = address::decode(&format!("{}:{password}", api.base.username()))?;
        api.headers.push((
            "Authorization".into(),
            format!("Basic {}", base64::engine::general_purpose::STANDARD.encode(login)),
        ));
        let _ = (api.base.set_username(""), api.base.set_password(None));
    }
    let order = json!({ "capabilities": { "alwaysMatch": capabilities(settings, &json_variable("SELENIUM_REMOTE_CAPABILITIES")?) } });
    let session = api.request(Method::POST, "/session", Some(order)).send(PATIENCE).await?["value"].take();
    let id = session["sessionId"].as_str().ok_or_else(|| Error::browser_lost("the grid gave no session"))?;

    // The address that a node announces is often one that only the grid can reach.
    let path = format!("/session/{}", address::encode(id));
    let mut lease =
        Lease::at(api.address(&format!("{path}/se/cdp")).as_str().replacen("http", "ws", 1), api.headers.clone());
    *lease.release.get_mut() = Some(api.request(Method::DELETE, &path, None));
    lease.info.id = Some(id.into());
    match session["capabilities"]["se:cdp"].is_string() {
        true => Ok(lease),
        false => {
            // Its own thread is the one that could not wait for the release.
            tokio::task::spawn_blocking(move || drop(lease)).await.unwrap_or_default();
            Err(Error::browser_lost("the grid's browser has no DevTools connection")
                .with_hint("it takes Grid 4 with Chrome or Edge, and nodes that do not set --enable-cdp false"))
        }
    }
}

fn capabilities(settings: &BrowserSettings, from_environment: &Map<String, Value>) -> Value {
    let mut all = json!({ "browserName": "chrome" });
    merge(&mut all, from_environment);
    merge(&mut all, &settings.provider_options);
    let options = if all["browserName"] == "MicrosoftEdge" { "ms:edgeOptions" } else { "goog:chromeOptions" };
    let mut arguments = all[options]["args"].as_array().cloned().unwrap_or_default();
    arguments
        .extend(settings.args.iter().map(|it| json!(it)).chain((!settings.headed).then(|| json!("--headless=new"))));
    merge(&mut all, &Map::from_iter([(options.to_owned(), json!({ "args": arguments }))]));
    // The driver would otherwise answer dialogs that are the script's to answer.
    merge(&mut all, &Map::from_iter([("unhandledPromptBehavior".to_owned(), json!("ignore"))]));
    all
}
