//! Requests to a provider's HTTP API.

use std::time::Duration;

use reqwest::header::{CONTENT_TYPE, HeaderMap};
use reqwest::{Method, StatusCode};
use serde_json::Value;
use url::Url;

use crate::base::{Error, Result};
use crate::net::http;

const RETRIES: u32 = 2;
const FIRST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

#[derive(Clone)]
pub(super) struct Api {
    pub base: Url,
    pub headers: Vec<(String, String)>,
}

pub(super) struct Request {
    api: Api,
    method: Method,
    path: String,
    body: Option<Value>,
}

impl Api {
    /// `variable` is where the address came from.
    pub fn new(address: &str, variable: &str, headers: Vec<(String, String)>) -> Result<Self> {
        let base = Url::parse(address).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        Ok(Self {
            base: base.ok_or_else(|| Error::usage(format!("{variable} must start with http:// or https://")))?,
            headers,
        })
    }

    pub fn request(&self, method: Method, path: &str, body: Option<Value>) -> Request {
        Request { api: self.clone(), method, path: path.to_owned(), body }
    }

    pub fn address(&self, path: &str) -> Url {
        let mut url = self.base.clone();
        url.set_path(&format!("{}{path}", self.base.path().trim_end_matches('/')));
        url
    }
}

impl Request {
    /// Gives the answer's JSON. It asks again where the provider says that it is busy.
    pub async fn send(&self, patience: Duration) -> Result<Value> {
        let (url, origin) = (self.api.address(&self.path), self.api.base.origin().ascii_serialization());
        let failed = |cause: reqwest::Error| {
            Error::browser_lost(format!("cannot reach {origin}: {}", http::root_cause(&cause.without_url())))
        };
        let (client, mut tries) = (http::client_for(&url)?.timeout(patience).build().map_err(failed)?, 0);
        loop {
            let request = client.request(self.method.clone(), url.clone());
            let request = self.api.headers.iter().fold(request, |request, (name, value)| request.header(name, value));
            // A Grid refuses JSON that does not name its charset.
            let request = request.header(CONTENT_TYPE, "application/json; charset=utf-8");
            let answer =
                self.body.iter().fold(request, |request, body| request.json(body)).send().await.map_err(failed)?;
            let (status, pause) = (answer.status(), pause_before_retry(answer.status(), answer.headers(), tries));
            let body: Value = answer.json().await.unwrap_or_default();
            match pause.filter(|_| tries < RETRIES) {
                _ if status.is_success() => return Ok(body),
                Some(pause) => tokio::time::sleep(pause).await,
                None => {
                    let said = [&body["value"]["message"], &body["message"], &body["error"]]
                        .into_iter()
                        .find_map(Value::as_str);
                    let said =
                        said.and_then(|it| it.lines().next()).map(|it| format!(": {}", it.trim())).unwrap_or_default();
                    return Err(Error::browser_lost(format!("{origin} answered HTTP {status}{said}")));
                }
            }
            tries += 1;
        }
    }
}

fn pause_before_retry(status: StatusCode, headers: &HeaderMap, tries: u32) -> Option<Duration> {
    let text = |name: &str| headers.get(name)?.to_str().ok();
    let is_busy = matches!(status.as_u16(), 408 | 409 | 429 | 502..=504);
    let named = http::asked_wait(headers, jiff::Timestamp::now());
    let pause = named.unwrap_or(FIRST_PAUSE * 2_u32.pow(tries)).min(LONGEST_PAUSE);
    text("x-should-retry").map_or(is_busy, |it| it == "true").then_some(pause)
}
