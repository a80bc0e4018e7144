//! Requests that the browser holds until we have had our say: the policy, blocked types, routes, headers and logins.

use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::Deserialize;
use serde_json::{Value, json};
use url::Url;

use super::message::{check_headers, in_lower_case};
use super::{AbortReason, ContinueOptions, Headers, PROBE_ADDRESS, Request, blocked_page};
use crate::base::{Deadline, DomainRule, Error, Login, Result};
use crate::browser::context::ContextShared;
use crate::browser::tab::{Role, Tab};
use crate::browser::{Context, REPLY_GRACE};
use crate::cdp::{Call, Event, Session};
use crate::secrets::SecretRegistry;

/// Enough for every request that can be in the middle of a login at one time.
const CHALLENGES_KEPT: usize = 256;

/// Headers that carry a login, even where the script has not marked it as a secret.
const LOGIN_HEADERS: [&str; 2] = ["authorization", "x-api-key"];

#[derive(Default)]
pub struct ExtraHeaders {
    headers: Headers,
    domains: Option<Vec<DomainRule>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PausedEvent {
    request_id: String,
    request: Request,
    resource_type: String,
    response_status_code: Option<u16>,
    response_error_reason: Option<String>,
    #[serde(default)]
    response_headers: Vec<Value>,
    auth_challenge: Option<Challenge>,
}

#[derive(Deserialize)]
struct Challenge {
    #[serde(default)]
    source: String,
    origin: Url,
}

pub struct Paused {
    tab: Arc<Tab>,
    session: Session,
    id: String,
    pub(super) request: Request,
}

impl Context {
    /// Adds headers to the requests of its pages, in place of any that were set before. With `domains` only
    /// those hosts get them. Without, one that carries a login goes only to the hosts that the script opens.
    pub async fn set_extra_headers(&self, headers: Headers, domains: Option<Vec<DomainRule>>) -> Result<()> {
        check_headers(&headers)?;
        if headers.keys().any(|name| name.eq_ignore_ascii_case("cookie")) {
            return Err(Error::usage("a Cookie header would take the place of the context's cookies")
                .with_hint("use add_cookies"));
        }
        let headers = in_lower_case(headers);
        for login in LOGIN_HEADERS.iter().filter_map(|name| headers.get(*name)?.split(' ').next_back()) {
            self.shared.environment.journal.secrets().add_password(login)?;
        }
        self.shared.memory.lock().headers = ExtraHeaders { headers, domains };
        Call::settle_all(self.scope().change(|_| {}), Deadline::after(REPLY_GRACE)).await;
        Ok(())
    }
}

impl ContextShared {
    /// Whether the context's own settings need a say in every request.
    pub fn vets_requests(&self) -> bool {
        self.gate().is_some()
            || self.options().http_credentials.is_some()
            || self.proxy().is_some_and(|proxy| proxy.login.is_some())
            || !self.memory.lock().headers.headers.is_empty()
    }

    fn was_named(&self, url: &Url) -> bool {
        url.host_str().is_some_and(|host| self.memory.lock().named_hosts.contains(host))
    }

    fn extra_headers_for(&self, url: &Url) -> Headers {
        let (secrets, was_named) = (self.environment.journal.secrets(), self.was_named(url));
        let ExtraHeaders { headers, domains } = &self.memory.lock().headers;
        let goes = |name: &str, value: &str| {
            let is_meant = match domains {
                Some(rules) => rules.iter().any(|rule| rule.matches(url)),
                None => was_named || secrets.is_restricted_to_domains(value).unwrap_or(!LOGIN_HEADERS.contains(&name)),
            };
            is_meant && secrets.authorize_destination(value, url.as_str()).is_ok()
        };
        headers.iter().filter(|(name, value)| goes(name, value)).map(|(a, b)| (a.clone(), b.clone())).collect()
    }

    fn login_for(&self, Challenge { source, origin }: &Challenge) -> Option<Login> {
        if source == "Proxy" {
            return self.proxy()?.login;
        }
        let given = self.options().http_credentials.as_ref()?;
        let is_meant =
            given.origin.as_ref().map_or_else(|| self.was_named(origin), |it| it.origin() == origin.origin());
        let may_go = self.environment.journal.secrets().authorize_destination(&given.password, origin.as_str()).is_ok();
        (is_meant && may_go).then(|| Login { username: given.username.clone(), password: given.password.clone() })
    }
}

impl Tab {
    pub fn on_paused(self: &Arc<Self>, session: &Session, event: &Event<'_>) -> Option<()> {
        let event: PausedEvent = event.params()?;
        let header = |it: &Value| Some((it["name"].as_str()?.to_lowercase(), it["value"].as_str()?.to_owned()));
        let head = event
            .response_status_code
            .map(|status| Ok((status, event.response_headers.iter().filter_map(header).collect())));
        let outcome = event.response_error_reason.map(Err).or(head);
        let paused = Paused {
            tab: self.clone(),
            session: session.clone(),
            id: event.request_id,
            request: event.request.of_type(&event.resource_type),
        };
        match (&self.role, event.auth_challenge, outcome) {
            (_, Some(challenge), _) => paused.log_in(&challenge),
            (Role::Capture(taker), _, Some(outcome)) => {
                let _ = taker.send(outcome);
                paused.send("Fetch.continueRequest", json!({}));
            }
            (Role::Blank, ..) if paused.request.url == PROBE_ADDRESS => paused.send("Fetch.continueRequest", json!({})),
            (Role::Capture(_), ..) if event.resource_type == "XHR" => paused.proceed(ContinueOptions::default()),
            (role, ..) if role.is_scratch() => paused.show(200, "<!doctype html>"),
            _ => paused.vet(&event.resource_type),
        }
        Some(())
    }
}

impl Paused {
    pub(super) fn permit(&self) -> &crate::base::Permit {
        self.tab.context.permit()
    }

    pub(super) fn secrets(&self) -> &SecretRegistry {
        self.tab.context.environment.journal.secrets()
    }

    /// A request that the page has given up meanwhile is refused, which harms nobody.
    fn send(&self, method: &str, mut params: Value) {
        params["requestId"] = self.id.clone().into();
        drop(self.session.send_sparse(method, params));
    }

    fn vet(self, protocol_type: &str) {
        let Request { url, method, headers, .. } = &self.request;
        let types = self.tab.hooked(|hooks| hooks.blocked_types.iter().flat_map(|it| it.protocol_names()).collect());
        if types.iter().any(|blocked| blocked == protocol_type) {
            return self.fail(AbortReason::BlockedByClient);
        }
        let fitting = |hooks: &crate::browser::hooks::Hooks| {
            hooks.routes.iter().filter(|(_, pattern, _)| pattern.matches(url)).map(|(.., it)| it.clone()).collect()
        };
        let handlers: Vec<_> = self.tab.hooked(fitting).into_iter().rev().collect();
        // A route may stand in for a server that does not exist, and so could not answer the browser's question.
        if let Some(asked) = headers.get("access-control-request-method").filter(|_| method == "OPTIONS")
            && !handlers.is_empty()
        {
            let asked_headers = headers.get("access-control-request-headers").cloned().unwrap_or_default();
            let allowed =
                [("access-control-allow-methods", asked.clone()), ("access-control-allow-headers", asked_headers)];
            return self.answer(204, allowed.map(|(name, value)| (name.to_owned(), value)).into(), &[]);
        }
        self.offer(handlers);
    }

    pub(super) fn fail(self, reason: AbortReason) {
        self.send("Fetch.failRequest", json!({ "errorReason": format!("{reason:?}") }));
    }

    pub(super) fn answer(&self, status: u16, mut headers: Headers, body: &[u8]) {
        if let Some(origin) = self.request.headers.get("origin") {
            headers.entry("access-control-allow-origin".into()).or_insert_with(|| origin.clone());
            headers.entry("access-control-allow-credentials".into()).or_insert_with(|| "true".into());
        }
        let phrase = hyper::StatusCode::from_u16(status).ok().and_then(|it| it.canonical_reason()).unwrap_or("Unknown");
        let (headers, body) = (as_entries(headers), STANDARD.encode(body));
        let params =
            json!({ "responseCode": status, "responsePhrase": phrase, "responseHeaders": headers, "body": body });
        self.send("Fetch.fulfillRequest", params);
    }

    fn show(self, status: u16, html: &str) {
        let headers = [("content-type", "text/html; charset=utf-8"), ("cache-control", "no-store")];
        self.answer(status, headers.map(|(name, value)| (name.into(), value.into())).into(), html.as_bytes());
    }

    /// Sends it to the network, if the policy lets it.
    pub(super) fn proceed(self, ContinueOptions { url, method, headers, post_data }: ContinueOptions) {
        let (context, mut added) = (&self.tab.context, Headers::new());
        if let Ok(address) = Url::parse(url.as_ref().unwrap_or(&self.request.url)) {
            if context.check(&address).is_err() {
                context.report_block(Some(&self.tab), &address, &self.request.resource_type);
                return match &*self.request.resource_type {
                    "document" => self.show(403, &blocked_page(address.host_str().unwrap_or_default())),
                    _ => self.fail(AbortReason::BlockedByClient),
                };
            }
            added = context.extra_headers_for(&address);
        }
        let mut own = self.request.headers.clone();
        // A popup's first request is made before the popup can be told what browser it is.
        if let Some(agent) = context.options().user_agent.as_ref().filter(|it| own.get("user-agent") != Some(it)) {
            own.retain(|name, _| !name.starts_with("sec-ch-ua"));
            added.entry("user-agent".into()).or_insert_with(|| agent.clone());
        }
        added.extend(in_lower_case(headers));
        let headers = (!added.is_empty()).then(|| as_entries(own.into_iter().chain(added).collect()));
        let body = post_data.map(|text| STANDARD.encode(text));
        self.send(
            "Fetch.continueRequest",
            json!({ "url": url, "method": method, "headers": headers, "postData": body }),
        );
    }

    /// A login is offered once. Asked for again, it was refused.
    fn log_in(self, challenge: &Challenge) {
        let (attempt, mut is_first) = (format!("{} {} {}", self.id, challenge.source, challenge.origin), true);
        self.tab.state.send_modify(|state| {
            is_first = !state.challenges.contains(&attempt);
            state.challenges.truncate(CHALLENGES_KEPT);
            state.challenges.push_front(attempt);
        });
        let answer = match self.tab.context.login_for(challenge).filter(|_| is_first) {
            Some(Login { username, password }) => {
                json!({ "response": "ProvideCredentials", "username": username, "password": password })
            }
            None => {
                self.tab.state.send_modify(|state| state.proxy_refusals += u64::from(challenge.source == "Proxy"));
                json!({ "response": "CancelAuth" })
            }
        };
        self.send("Fetch.continueWithAuth", json!({ "authChallengeResponse": answer }));
    }
}

fn as_entries(headers: Headers) -> Vec<Value> {
    headers.into_iter().map(|(name, value)| json!({ "name": name, "value": value })).collect()
}
