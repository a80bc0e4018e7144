//! Requests that a script makes itself, under the same rules as the browser's.

mod request;
mod route;

use std::collections::BTreeMap;
use std::sync::Arc;

use encoding_rs::{Encoding, UTF_8};
use parking_lot::Mutex;
use reqwest::header::{HeaderMap, LOCATION, SET_COOKIE};
use url::Url;

pub use request::Request;
pub use route::client_for;
use route::{Pins, Route};

use crate::base::{Deadline, DomainPolicy, Error, ErrorKind, Proxy, Result};
use crate::secrets::SecretRegistry;

/// The most that a response's body may hold, after decompression.
pub const LARGEST_BODY: usize = 256 * 1024 * 1024;

/// What a request must obey, at each of its redirects too.
#[derive(Debug, Clone)]
pub struct Rules {
    /// Which hosts may be reached.
    pub policies: Vec<DomainPolicy>,
    /// With none, the environment's proxy is used for all but this machine.
    pub proxy: Option<Proxy>,
    /// Accept any certificate.
    pub ignore_https_errors: bool,
    /// What may be sent only to its own sites.
    pub secrets: SecretRegistry,
    /// With 0, a redirect is the response.
    pub max_redirects: u32,
    /// In bytes, after decompression.
    pub max_body: usize,
}

/// A whole response.
#[derive(Debug, Clone)]
pub struct Response {
    /// The HTTP status.
    pub status: u16,
    /// The address after redirects.
    pub url: Url,
    /// By lower-case name. Repeats are joined by a comma, and those of `set-cookie` by a line break.
    pub headers: BTreeMap<String, String>,
    /// Decompressed.
    pub body: Vec<u8>,
}

/// Sends requests and keeps their connections open for later ones. Clones share them.
#[derive(Clone, Default)]
pub struct Client(Arc<Mutex<Vec<(Route, reqwest::Client)>>>, Pins);

impl Client {
    /// Gives the response whatever its status. The deadline covers the redirects and the body.
    pub async fn send(&self, request: Request, rules: &Rules, deadline: Deadline) -> Result<Response> {
        let address = shown(&request.url);
        deadline.bound(self.follow(request, rules)).await.unwrap_or_else(|| {
            Err(Error::new(ErrorKind::Timeout, format!("{address} did not answer in full within {deadline}")))
        })
    }

    /// reqwest can follow redirects, but it could not tell which headers and bodies hold a secret.
    async fn follow(&self, mut request: Request, rules: &Rules) -> Result<Response> {
        for _ in 0..=rules.max_redirects {
            DomainPolicy::check_all(&rules.policies, &request.url)?;
            request.check_secrets(&rules.secrets)?;
            self.1.pin(&request.url, DomainPolicy::vetted_addresses(&rules.policies, &request.url).await?);
            let client = self.by(Route::to(&request.url, rules))?;
            let answer = request.on(&client).send().await.map_err(|cause| broken(&request.url, &cause))?;
            let status = answer.status().as_u16();
            let is_followed = matches!(status, 301..=303 | 307 | 308) && rules.max_redirects > 0;
            match answer.headers().get(LOCATION).filter(|_| is_followed) {
                Some(to) => request.redirect(status, &String::from_utf8_lossy(to.as_bytes()), &rules.secrets)?,
                None => return receive(answer, rules.max_body).await,
            }
        }
        Err(failed(&request.url, &format!("it took more than {} redirects", rules.max_redirects)))
    }

    fn by(&self, route: Route) -> Result<reqwest::Client> {
        let mut clients = self.0.lock();
        if let Some((_, client)) = clients.iter().find(|(known, _)| *known == route) {
            return Ok(client.clone());
        }
        route.client(self.1.clone()).inspect(|client| clients.push((route, client.clone())))
    }
}

async fn receive(mut answer: reqwest::Response, limit: usize) -> Result<Response> {
    let (url, mut body) = (answer.url().clone(), Vec::new());
    while let Some(chunk) = answer.chunk().await.map_err(|cause| broken(&url, &cause))? {
        if body.len() + chunk.len() > limit {
            return Err(failed(&url, &format!("its body is larger than {} MiB", limit >> 20)));
        }
        body.extend_from_slice(&chunk);
    }
    Ok(Response { status: answer.status().as_u16(), url, headers: joined(answer.headers()), body })
}

fn joined(headers: &HeaderMap) -> BTreeMap<String, String> {
    let values = |name| headers.get_all(name).iter().map(|value| String::from_utf8_lossy(value.as_bytes()));
    let join = |name| values(name).collect::<Vec<_>>().join(if name == SET_COOKIE { "\n" } else { ", " });
    headers.keys().map(|name| (name.to_string(), join(name))).collect()
}

/// A body as text, by the charset in its `content_type` or else as UTF-8.
pub fn text<'a>(body: &'a [u8], content_type: &str) -> std::borrow::Cow<'a, str> {
    let media = content_type.parse::<mime_guess::Mime>().ok();
    let named = media.and_then(|media| Encoding::for_label(media.get_param("charset")?.as_str().as_bytes()));
    named.unwrap_or(UTF_8).decode(body).0
}

/// How long a `Retry-After` header asks to wait: it has seconds, or a date.
pub fn retry_after(value: &str, now: jiff::Timestamp) -> Option<std::time::Duration> {
    let until = || {
        let time = jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(value).ok()?;
        time.duration_since(now).try_into().ok()
    };
    value.trim().parse().ok().and_then(|seconds| std::time::Duration::try_from_secs_f64(seconds).ok()).or_else(until)
}

/// How long an API's answer asks to wait. Several have a header of their own, in milliseconds.
pub(crate) fn asked_wait(headers: &reqwest::header::HeaderMap, now: jiff::Timestamp) -> Option<std::time::Duration> {
    let read = |name: &str| retry_after(headers.get(name)?.to_str().ok()?, now);
    read("retry-after-ms").map(|wait| wait / 1000).or_else(|| read("retry-after"))
}

/// What lies at the bottom of an error, which is the part that tells a person why.
pub fn root_cause(error: &dyn std::error::Error) -> String {
    std::iter::successors(Some(error), |it| it.source()).last().unwrap_or(error).to_string()
}

/// An address for a message: without its login.
fn shown(url: &Url) -> String {
    let mut url = url.clone();
    let _ = (url.set_username(""), url.set_password(None));
    url.into()
}

fn failed(url: &Url, why: &str) -> Error {
    Error::new(ErrorKind::Navigation, format!("cannot load {}: {why}", shown(url)))
}

/// reqwest's own message says only that a request failed. Its sources say why.
fn broken(url: &Url, error: &reqwest::Error) -> Error {
    let sources = std::iter::successors(std::error::Error::source(error), |cause| cause.source());
    let causes: Vec<_> = sources.map(ToString::to_string).collect();
    failed(url, &if causes.is_empty() { error.to_string() } else { causes.join(": ") })
}

#[cfg(test)]
mod tests;
