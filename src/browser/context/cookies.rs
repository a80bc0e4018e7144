//! A context's cookies.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use url::Url;

use super::Context;
use crate::base::{Deadline, Error, ErrorKind, Result};
use crate::browser::ACTION_TIMEOUT;
use crate::cdp::CallError;

/// When a cookie goes along with a request from another site.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs)]
pub enum SameSite {
    Strict,
    Lax,
    None,
}

/// A cookie, as Playwright writes one. To add one, give `url` or `domain`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs)]
pub struct Cookie {
    pub name: String,
    pub value: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<Url>,
    /// With a dot in front, it is for the subdomains too.
    pub domain: Option<String>,
    pub path: Option<String>,
    /// In seconds since 1970; -1 for one that ends with the browser.
    pub expires: Option<f64>,
    #[serde(default, alias = "http_only")]
    pub http_only: bool,
    #[serde(default)]
    pub secure: bool,
    #[serde(alias = "same_site")]
    pub same_site: Option<SameSite>,
    /// The top site under which a partitioned cookie is kept.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub partition_key: Option<String>,
    #[serde(rename = "_crHasCrossSiteAncestor", skip_serializing_if = "Option::is_none")]
    pub has_cross_site_ancestor: Option<bool>,
}

/// Which cookies to clear: those that have all that is given.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
#[allow(missing_docs)]
pub struct CookieFilter {
    pub name: Option<String>,
    pub domain: Option<String>,
    pub path: Option<String>,
}

impl Cookie {
    fn from_browser(mut given: Value) -> Result<Self> {
        let partition = given["partitionKey"].take();
        given["partitionKey"] = partition["topLevelSite"].clone();
        given["_crHasCrossSiteAncestor"] = partition["hasCrossSiteAncestor"].clone();
        let cookie: Self = serde_json::from_value(given).map_err(|cause| CallError::Unreadable(cause.to_string()))?;
        Ok(Self { same_site: cookie.same_site.or(Some(SameSite::Lax)), ..cookie })
    }

    /// The same cookie with its `url` spelt out as a domain and a path.
    fn placed(&self) -> Result<Self> {
        let host = self.url.as_ref().and_then(Url::host_str).map(str::to_owned);
        let Some(domain) = self.domain.clone().or(host) else {
            return Err(Error::usage(format!("the cookie {:?} needs a url or a domain", self.name)));
        };
        let folder = self.url.as_ref().and_then(|url| Some(url.join(".").ok()?.path().to_owned()));
        Ok(Self {
            url: None,
            domain: Some(domain.to_lowercase()),
            path: self.path.clone().or(folder).or(Some("/".into())),
            secure: self.secure || self.url.as_ref().is_some_and(|url| url.scheme() == "https"),
            ..self.clone()
        })
    }

    fn for_browser(&self) -> Value {
        let mut fields = json!(Self { expires: self.expires.filter(|&at| at >= 0.0), ..self.clone() });
        if let Some(site) = &self.partition_key {
            let crosses = self.has_cross_site_ancestor.unwrap_or(true);
            fields["partitionKey"] = json!({ "topLevelSite": site, "hasCrossSiteAncestor": crosses });
        }
        fields.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, value| !value.is_null()));
        fields
    }

    fn has_expired(&self) -> bool {
        self.expires.is_some_and(|at| (0.0..=jiff::Timestamp::now().as_second() as f64 + 1.0).contains(&at))
    }

    fn goes_to(&self, url: &Url) -> bool {
        let (domain, path) = (self.domain.as_deref().unwrap_or_default(), self.path.as_deref().unwrap_or("/"));
        let host = url.host_str().unwrap_or_default();
        let is_within = |rest: &str| rest.is_empty() || rest.starts_with('/') || path.ends_with('/');
        (host == domain.trim_start_matches('.') || (domain.starts_with('.') && host.ends_with(domain)))
            && url.path().strip_prefix(path).is_some_and(is_within)
            && (!self.secure || url.scheme() == "https" || crate::base::is_loopback(url))
    }
}

impl Context {
    /// The cookies that would go to any of `urls`, or with none given, all.
    pub async fn cookies(&self, urls: &[Url]) -> Result<Vec<Cookie>> {
        let mut cookies = self.jar(self.id().await?).await?;
        cookies.retain(|cookie| urls.is_empty() || urls.iter().any(|url| cookie.goes_to(url)));
        Ok(cookies)
    }

    /// Adds cookies. One that the browser does not keep is an error.
    pub async fn add_cookies(&self, cookies: &[Cookie]) -> Result<()> {
        self.put_cookies(self.id().await?, cookies).await
    }

    /// Removes the cookies that fit.
    pub async fn clear_cookies(&self, filter: &CookieFilter) -> Result<()> {
        let id = self.id().await?;
        let bare = |domain: &String| domain.trim_start_matches('.').to_lowercase();
        let fits = |cookie: &Cookie| {
            filter.name.as_ref().is_none_or(|name| *name == cookie.name)
                && (filter.domain.is_none() || filter.domain.as_ref().map(bare) == cookie.domain.as_ref().map(bare))
                && (filter.path.is_none() || filter.path == cookie.path)
        };
        let expired = self.jar(id).await?.into_iter().filter(fits).map(|it| Cookie { expires: Some(1.0), ..it });
        self.put_cookies(id, &expired.collect::<Vec<_>>()).await
    }

    async fn jar(&self, id: Option<&str>) -> Result<Vec<Cookie>> {
        #[derive(Deserialize)]
        struct Jar {
            cookies: Vec<Value>,
        }
        let jar: Jar = self.command(id, "Storage.getCookies", json!({})).reply(Deadline::after(ACTION_TIMEOUT)).await?;
        let mut cookies = jar.cookies.into_iter().map(Cookie::from_browser).collect::<Result<Vec<_>>>()?;
        cookies.sort_by(|a, b| (&a.domain, &a.name, &a.path).cmp(&(&b.domain, &b.name, &b.path)));
        Ok(cookies)
    }

    pub(super) async fn put_cookies(&self, id: Option<&str>, cookies: &[Cookie]) -> Result<()> {
        let cookies = cookies.iter().map(Cookie::placed).collect::<Result<Vec<_>>>()?;
        let set =
            |cookie: &Cookie| self.command(id, "Storage.setCookies", json!({ "cookies": [cookie.for_browser()] }));
        // One at a time, because the browser does not say which of a list it refused.
        let deadline = Deadline::after(ACTION_TIMEOUT);
        for (cookie, call) in cookies.iter().zip(cookies.iter().map(set).collect::<Vec<_>>()) {
            call.done(deadline).await.map_err(|cause| match cause {
                CallError::Refused(_) => refused(cookie),
                other => other.into(),
            })?;
        }
        let kept: std::collections::HashSet<_> = self.jar(id).await?.into_iter().map(|it| (it.name, it.path)).collect();
        let is_lost = |it: &&Cookie| !it.has_expired() && !kept.contains(&(it.name.clone(), it.path.clone()));
        cookies.iter().find(is_lost).map_or(Ok(()), |cookie| Err(refused(cookie)))
    }
}

fn refused(cookie: &Cookie) -> Error {
    Error::new(ErrorKind::Rejected, format!("the browser refused the cookie {:?}", cookie.name)).with_hint(
        "a cookie has no `;`, is under 4 KB, and must be secure if its sameSite is None or its name starts with __",
    )
}
