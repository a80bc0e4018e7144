//! JSON over HTTP to one server, with time limits, retries and errors that never show the key.

use std::fmt;
use std::time::Duration;

use jiff::Timestamp;
use reqwest::header::{HeaderMap, HeaderValue};
use reqwest::{Client, RequestBuilder};
use serde_json::Value;
use url::Url;

use super::api::{Api, error_message};
use super::billing_error::BillingError;
use super::provider::Access;
use super::retry::{self, LONGEST_WAIT, Policy};
use crate::base::{Deadline, Error, ErrorKind, Result, is_loopback, text};
use crate::net::http;
use crate::secrets::SecretRegistry;

const CONNECT_LIMIT: Duration = Duration::from_secs(10);
const LARGEST_REPLY: usize = 32 << 20;
const LONGEST_QUOTE: usize = 400;

/// A server that speaks one [`Api`]. It prints as its origin, since the rest of an address may hold a secret.
pub struct Endpoint {
    pub api: &'static Api,
    client: Client,
    url: Url,
    key_variable: &'static str,
    has_key: bool,
    secrets: SecretRegistry,
}

/// A request that failed.
pub struct Failure {
    /// The HTTP status, if the server answered.
    pub status: Option<u16>,
    pub error: Error,
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        failure.error
    }
}

struct Response {
    status: u16,
    headers: HeaderMap,
    text: String,
    /// Null if the text is not JSON.
    body: Value,
}

impl Endpoint {
    pub fn new(api: &'static Api, Access { url, key, key_variable }: Access) -> Result<Self> {
        let secrets = SecretRegistry::default();
        let mut headers = HeaderMap::new();
        for (name, value) in api.headers {
            headers.insert(*name, HeaderValue::from_static(value));
        }
        let has_key = key.is_some();
        if let Some(key) = key {
            secrets.add(key_variable, &key, Vec::new())?;
            let (name, prefix) = api.key_header;
            let mut value = HeaderValue::from_str(&format!("{prefix}{key}"))
                .map_err(|_| Error::usage(format!("{key_variable} holds a character that no key has")))?;
            value.set_sensitive(true);
            headers.insert(name, value);
        }
        // It follows no redirect, which would carry the prompt, and any key outside `Authorization`, to another host.
        let builder = http::client_for(&url)?.default_headers(headers).connect_timeout(CONNECT_LIMIT);
        let client = builder.build().map_err(|cause| Error::usage(format!("cannot set up HTTP: {cause}")))?;
        Ok(Self { api, client, url, key_variable, has_key, secrets })
    }

    /// The variable whose key is sent, if one is.
    pub fn key_source(&self) -> Option<&'static str> {
        self.has_key.then_some(self.key_variable)
    }

    /// Posts `body`, or with none gets `path`. Each try has `limit` to itself.
    pub async fn send(
        &self,
        path: &str,
        body: Option<&Value>,
        limit: Duration,
        policy: &Policy,
    ) -> Result<Value, Failure> {
        let mut url = self.url.clone();
        url.set_path(&format!("{}/{path}", (self.api.root)(self.url.path().trim_end_matches('/'))));
        let mut retries_made = 0;
        loop {
            let request = match body {
                Some(body) => self.client.post(url.clone()).json(body),
                None => self.client.get(url.clone()),
            };
            let deadline = Deadline::after(limit);
            let (status, error, wait) = match deadline.bound(exchange(request)).await {
                // The server may still be working on it, and would charge for a second one too.
                None => (None, self.timed_out(deadline), None),
                Some(Err(cause)) => {
                    let is_not_running = cause.is_connect() && is_loopback(&url);
                    (None, self.unreachable(cause), (!is_not_running).then(|| policy.backoff(retries_made)))
                }
                Some(Ok(Response { status: 200..300, body, .. })) if body.is_object() => return Ok(body),
                Some(Ok(response)) => {
                    let Response { status, headers, body, .. } = &response;
                    let asked = retry::asked_wait(headers, body, Timestamp::now());
                    let wait =
                        policy.allows(*status, headers, body).then(|| asked.unwrap_or(policy.backoff(retries_made)));
                    (Some(*status), self.rejected(&response), wait)
                }
            };
            let error = match wait {
                Some(wait) if wait > LONGEST_WAIT => {
                    error.with_note(format!("it asks for a wait of {} s", wait.as_secs()))
                }
                Some(wait) if retries_made < policy.retries => {
                    tracing::info!("{}; trying again in {wait:.1?}", error.summary());
                    tokio::time::sleep(wait).await;
                    retries_made += 1;
                    continue;
                }
                _ if retries_made > 0 => error.with_note(format!("tried {} times", retries_made + 1)),
                _ => error,
            };
            return Err(Failure { status, error });
        }
    }

    /// The server's words, fit for an error: on one short line, and without the key, which some servers echo.
    pub fn quote(&self, words: &str) -> String {
        let line = text::squeeze(&self.secrets.mask(words)).replace(char::is_control, "");
        line.char_indices().nth(LONGEST_QUOTE).map_or(line.clone(), |(end, _)| format!("{}...", &line[..end]))
    }

    fn timed_out(&self, deadline: Deadline) -> Error {
        Error::new(ErrorKind::Model, format!("{self} did not answer within {deadline}"))
            .with_hint("use a faster model, or raise its `timeout_seconds` in a --model-catalog file")
    }

    fn unreachable(&self, cause: reqwest::Error) -> Error {
        Error::new(ErrorKind::Model, format!("cannot reach {self}"))
            .with_note(self.quote(&http::root_cause(&cause.without_url())))
            .with_hint("check the address, and that the server is running")
    }

    fn rejected(&self, Response { status, text, body, .. }: &Response) -> Error {
        let words = self.quote(error_message(body).unwrap_or(text));
        let says = |phrases: &[&str]| phrases.iter().any(|phrase| words.to_lowercase().contains(phrase));
        let check_key = format!("check {}", self.key_variable);
        let (problem, fix) = match status {
            200..300 if text.len() >= LARGEST_REPLY => {
                ("sent a reply of more than 32 MiB", "check that the address is that of the API")
            }
            200..300 => ("did not answer with a JSON object", "check that the address is that of the API"),
            300..400 => ("redirects elsewhere", "give the final address: a key is never sent on"),
            _ if let Some(billing_error) = BillingError::parse(*status, body) => match billing_error {
                BillingError::NoCredit => ("is out of credit", "add credit to the account"),
                BillingError::SpendLimit => {
                    ("reports that a spend limit is reached", "raise the account's limit, or wait until it resets")
                }
            },
            401 | 403 => ("denied access", check_key.as_str()),
            400 if says(&["api key"]) => ("denied access", check_key.as_str()),
            404 => ("has no such model or path", "check the model's name and the address"),
            429 => ("is limiting the rate of requests", "try again later, or run fewer scripts at once"),
            400 | 413 if *status == 413 || says(&["context", "too long", "maximum number of tokens"]) => {
                ("has no room for so long a prompt", super::remote::CONTEXT_HINT)
            }
            500.. => ("failed", "try again later, or use another model"),
            _ => ("rejected the request", "check that the model takes text and can answer in JSON"),
        };
        let error = Error::new(ErrorKind::Model, format!("{self} {problem} (HTTP {status})")).with_hint(fix);
        if words.is_empty() { error } else { error.with_note(words) }
    }
}

impl fmt::Display for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} at {}", self.api.title, self.url.origin().ascii_serialization())
    }
}

async fn exchange(request: RequestBuilder) -> reqwest::Result<Response> {
    let mut response = request.send().await?;
    let mut bytes = Vec::new();
    while bytes.len() < LARGEST_REPLY
        && let Some(chunk) = response.chunk().await?
    {
        bytes.extend_from_slice(&chunk);
    }
    let text = String::from_utf8_lossy(&bytes).into_owned();
    let body = serde_json::from_str(&text).unwrap_or_default();
    Ok(Response { status: response.status().as_u16(), headers: response.headers().clone(), text, body })
}
