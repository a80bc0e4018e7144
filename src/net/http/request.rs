//! What is sent, and what of it goes on after a redirect.

use hyper::body::Bytes;
use percent_encoding::percent_decode_str;
use reqwest::Method;
use reqwest::header::{self, HeaderMap, HeaderName, HeaderValue};
use url::Url;

use super::{failed, shown};
use crate::base::{Error, ErrorKind, Result};
use crate::secrets::SecretRegistry;

/// Another value for one of these would send the request to a host that was never checked, or hide a second in it.
const FRAMING: [HeaderName; 3] = [header::HOST, header::CONTENT_LENGTH, header::TRANSFER_ENCODING];

const CREDENTIALS: [HeaderName; 3] = [header::AUTHORIZATION, header::COOKIE, header::PROXY_AUTHORIZATION];

/// A request that is well formed.
pub struct Request {
    method: Method,
    pub(super) url: Url,
    headers: HeaderMap,
    body: Option<Bytes>,
}

impl Request {
    /// A request for an `http` or `https` address. The method's case does not matter.
    pub fn new(method: &str, url: Url) -> Result<Self> {
        if !is_web(&url) {
            return Err(Error::usage(format!("{} is not an http:// or https:// address", shown(&url))));
        }
        let known = method.to_ascii_uppercase().parse().ok().filter(|method| method != Method::CONNECT);
        let method = known.ok_or_else(|| Error::usage(format!("{method:?} is not a method that can be sent")))?;
        Ok(Self { method, url, headers: HeaderMap::new(), body: None })
    }

    /// Adds a header.
    pub fn header(mut self, name: &str, value: &str) -> Result<Self> {
        let name = HeaderName::try_from(name).map_err(|_| Error::usage(format!("{name:?} is not a header's name")))?;
        if FRAMING.contains(&name) {
            return Err(Error::usage(format!("the header {name} cannot be set: it follows from the request")));
        }
        let value = HeaderValue::from_bytes(value.as_bytes())
            .map_err(|_| Error::usage(format!("the header {name} holds a line break or another control character")))?;
        self.headers.try_append(name, value).map_err(|_| Error::usage("there are too many headers"))?;
        Ok(self)
    }

    /// Sets the body, and its type unless a header has.
    pub fn body(mut self, content: Vec<u8>, content_type: &'static str) -> Self {
        if let Ok(entry) = self.headers.try_entry(header::CONTENT_TYPE) {
            entry.or_insert(HeaderValue::from_static(content_type));
        }
        Self { body: Some(content.into()), ..self }
    }

    pub(super) fn on(&self, client: &reqwest::Client) -> reqwest::RequestBuilder {
        let builder = client.request(self.method.clone(), self.url.clone()).headers(self.headers.clone());
        match &self.body {
            Some(body) => builder.body(body.clone()),
            // Some servers refuse these without a length.
            None if [Method::POST, Method::PUT, Method::PATCH].contains(&self.method) => {
                builder.header(header::CONTENT_LENGTH, 0)
            }
            None => builder,
        }
    }

    /// Fails if it holds a secret that is not for its host.
    pub(super) fn check_secrets(&self, secrets: &SecretRegistry) -> Result<()> {
        if secrets.is_empty() {
            return Ok(());
        }
        let origin = self.url.origin().ascii_serialization();
        let headers = self.headers.iter().flat_map(|(name, value)| [name.as_ref(), value.as_bytes()]);
        let parts = [self.url.as_str().as_bytes()].into_iter().chain(headers).chain(self.body.as_deref());
        parts.flat_map(readings).try_for_each(|text| secrets.authorize_destination(&text, &origin))
    }

    /// Becomes the request that a browser would make next, less what is for the first origin's eyes only.
    pub(super) fn redirect(&mut self, status: u16, location: &str, secrets: &SecretRegistry) -> Result<()> {
        let next = self.url.join(location).ok().filter(is_web);
        let next =
            next.ok_or_else(|| failed(&self.url, &format!("it redirects to {location:?}, which is not HTTP")))?;
        if (status == 303 && self.method != Method::HEAD) || (status < 303 && self.method == Method::POST) {
            (self.method, self.body) = (Method::GET, None);
            self.headers.remove(header::CONTENT_TYPE);
            self.headers.remove(header::CONTENT_ENCODING);
        }
        if next.origin() != self.url.origin() {
            let is_secret = |part: &[u8]| readings(part).iter().any(|text| secrets.contains_secret(text));
            if self.body.as_deref().is_some_and(is_secret) {
                let (from, to) = (shown(&self.url), next.origin().ascii_serialization());
                let summary = format!("{from} redirects to {to}, where a body that holds a secret does not follow");
                return Err(Error::new(ErrorKind::Permission, summary).with_hint("send it to that address yourself"));
            }
            let public =
                self.headers.iter().filter(|(name, it)| !CREDENTIALS.contains(name) && !is_secret(it.as_ref()));
            self.headers = public.map(|(name, value)| (name.clone(), value.clone())).collect();
        }
        self.url = next;
        Ok(())
    }
}

fn is_web(url: &Url) -> bool {
    matches!(url.scheme(), "http" | "https")
}

/// What a server may make of a part of a request: itself, or itself without the escapes of an address, a form or JSON.
fn readings(part: &[u8]) -> Vec<String> {
    let text = String::from_utf8_lossy(part);
    let unescaped = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let mut all = vec![text.to_string(), unescaped(&text), unescaped(&text.replace('+', " "))];
    all.dedup();
    let without_json_escapes = |text: &String| {
        let escapes = [(r#"\""#, "\""), (r"\n", "\n"), (r"\r", "\r"), (r"\t", "\t")];
        let plain = |piece: &str| escapes.iter().fold(piece.to_owned(), |piece, (from, to)| piece.replace(from, to));
        text.split(r"\\").map(plain).collect::<Vec<_>>().join("\\")
    };
    let from_json: Vec<_> = all.iter().filter(|text| text.contains('\\')).map(without_json_escapes).collect();
    all.extend(from_json);
    all
}
