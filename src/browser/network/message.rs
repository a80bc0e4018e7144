//! Requests and responses, as scripts see them.

use std::collections::BTreeMap;

use base64::Engine;
use chromiumoxide::cdp::browser_protocol::network::GetResponseBodyParams;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::base::{Deadline, Error, ErrorKind, Result};
use crate::browser::{NAVIGATION_TIMEOUT, Page};
use crate::cdp::{CallError, Session};

/// Headers by name.
pub type Headers = BTreeMap<String, String>;

/// A type of resource that can be kept from loading.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs)]
pub enum ResourceType {
    Image,
    Media,
    Font,
    Stylesheet,
    Script,
    /// `fetch` and `XMLHttpRequest`, which the browser does not tell apart before it sends them.
    #[serde(alias = "xhr")]
    Fetch,
    Ping,
}

impl ResourceType {
    pub(super) fn protocol_names(&self) -> Vec<String> {
        if *self == Self::Fetch { vec!["Fetch".into(), "XHR".into()] } else { vec![format!("{self:?}")] }
    }

    pub(in crate::browser) fn patterns(&self) -> Vec<Value> {
        self.protocol_names().iter().map(|name| json!({ "resourceType": name })).collect()
    }
}

/// What a page asked for.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Request {
    /// The address, without its fragment.
    pub url: String,
    /// Such as `GET`.
    pub method: String,
    /// With their names in lower case. Cookies are added later.
    pub headers: Headers,
    /// The body, if it is text.
    #[serde(alias = "postData")]
    pub post_data: Option<String>,
    /// `document`, `script`, `image`, `fetch`, `xhr` and so on.
    pub resource_type: String,
    /// Why it failed, if it did.
    pub failure: Option<String>,
}

impl Request {
    pub(super) fn of_type(self, kind: &str) -> Self {
        Self { headers: in_lower_case(self.headers), resource_type: kind.to_lowercase(), ..self }
    }
}

pub(super) fn in_lower_case(headers: Headers) -> Headers {
    headers.into_iter().map(|(name, value)| (name.to_lowercase(), value)).collect()
}

/// Fails unless each name and value is one that a header can have. The value may be a secret, so it is not quoted.
pub(super) fn check_headers(headers: &Headers) -> Result<()> {
    let is_wrong = |(name, value): &(&String, &String)| {
        name.parse::<hyper::header::HeaderName>().is_err() || value.parse::<hyper::header::HeaderValue>().is_err()
    };
    headers.iter().find(is_wrong).map_or(Ok(()), |(name, _)| {
        Err(Error::usage(format!("the header {name:?} has a character that headers cannot carry")))
    })
}

#[derive(Clone, Deserialize)]
pub(super) struct Head {
    url: String,
    status: u16,
    #[serde(default)]
    pub headers: Headers,
}

/// What a server answered.
#[derive(Clone)]
pub struct Response {
    /// The HTTP status.
    pub status: u16,
    /// The address after redirects.
    pub url: String,
    /// The headers, with their names in lower case.
    pub headers: Headers,
    /// What was asked.
    pub request: Request,
    pub(in crate::browser) page: Page,
    session: Session,
    id: String,
}

impl Response {
    pub(super) fn new(page: Page, session: &Session, id: String, request: Request, head: Head) -> Self {
        let Head { url, status, headers } = head;
        Self { status, url, headers: in_lower_case(headers), request, page, session: session.clone(), id }
    }

    /// Whether the status is from 200 to 299.
    pub fn ok(&self) -> bool {
        (200..300).contains(&self.status)
    }

    /// The body, once all of it has come. It can be read until the page navigates again.
    pub async fn body(&self) -> Result<Vec<u8>> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Body {
            body: String,
            base64_encoded: bool,
        }
        let (tab, deadline) = (&self.page.tab, Deadline::after(NAVIGATION_TIMEOUT));
        let is_error_page = tab.state.borrow().unreachable && tab.state.borrow().loader == self.id;
        // A redirect shares its id with the request that follows it.
        let is_redirect = (300..400).contains(&self.status) && self.headers.contains_key("location");
        if is_error_page || is_redirect || self.status == 204 {
            return Ok(Vec::new());
        }
        if !tab.wait_until(deadline, |state| !state.traffic.is_loading(&self.id)).await? {
            let url = tab.quote(&self.url);
            return Err(Error::new(ErrorKind::Timeout, format!("the body of {url} had not ended after {deadline}")));
        }
        match self.session.send(GetResponseBodyParams::new(self.id.clone())).reply(deadline).await {
            Ok(Body { body, base64_encoded: false }) => Ok(body.into_bytes()),
            Ok(Body { body, .. }) => decode_base64(&body),
            Err(CallError::Refused(why)) => {
                Err(Error::new(ErrorKind::Stale, format!("the browser no longer has the body: {why}"))
                    .with_hint("read it before the page navigates again"))
            }
            Err(other) => Err(other.into()),
        }
    }

    /// The body, decoded as JSON.
    pub async fn json(&self) -> Result<Value> {
        let to_error = |cause: &dyn std::fmt::Display| {
            Error::new(ErrorKind::Schema, format!("the body of {} is not JSON: {cause}", self.url))
        };
        let body = self.body().await?;
        let text = crate::base::files::utf8_text(&body).map_err(|error| to_error(&error.summary()))?;
        crate::base::json::parse_json(&text).map_err(|cause| to_error(&cause))
    }
}

pub fn decode_base64(data: &str) -> Result<Vec<u8>> {
    Ok(base64::engine::general_purpose::STANDARD
        .decode(data)
        .map_err(|cause| CallError::Unreadable(cause.to_string()))?)
}
