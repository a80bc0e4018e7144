//! A proxy server that the user named.

use std::str::FromStr;

use percent_encoding::percent_decode_str;
use serde::Deserialize;
use url::Url;

use super::{DomainRule, Error, Result};

/// A user name and its password.
#[derive(Clone, PartialEq)]
#[allow(missing_docs)]
pub struct Login {
    pub username: String,
    pub password: String,
}

impl std::fmt::Debug for Login {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}:***", self.username)
    }
}

/// An `http`, `https` or `socks5` proxy.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(try_from = "Written")]
pub struct Proxy {
    /// Its address, with a port and without the login.
    pub server: Url,
    /// What it is told when it asks.
    pub login: Option<Login>,
    /// The hosts that are reached directly.
    pub bypass: Vec<DomainRule>,
}

#[derive(Deserialize)]
#[serde(untagged, deny_unknown_fields, expecting = "expected an address, or { server, username, password, bypass }")]
enum Written {
    Address(String),
    Parts { server: String, username: Option<String>, password: Option<String>, bypass: Option<String> },
}

impl Proxy {
    /// Whether requests for `url` go through it.
    pub fn serves(&self, url: &Url) -> bool {
        !self.bypass.iter().any(|rule| rule.matches(url))
    }

    /// Its host and port.
    pub fn authority(&self) -> String {
        format!(
            "{}:{}",
            self.server.host_str().unwrap_or_default(),
            self.server.port_or_known_default().unwrap_or(1080)
        )
    }

    fn with_login(self, login: Option<Login>) -> Result<Self> {
        if login.is_some() && self.server.scheme() == "socks5" {
            return Err(Error::usage("Chromium cannot log in to a SOCKS proxy").with_hint("use its HTTP port"));
        }
        Ok(Self { login: login.or(self.login), ..self })
    }
}

impl FromStr for Proxy {
    type Err = Error;

    fn from_str(address: &str) -> Result<Self> {
        let whole = if address.contains("://") { address.to_owned() } else { format!("http://{address}") };
        let is_proxy = |url: &Url| matches!(url.scheme(), "http" | "https" | "socks5") && url.has_host();
        // The address may hold a password, so the message does not quote it.
        let mut server = Url::parse(&whole).ok().filter(is_proxy).ok_or_else(|| {
            Error::usage("a proxy is written as http://[USER:PASSWORD@]HOST:PORT, https://... or socks5://HOST:PORT")
        })?;
        let plain = |part: &str| percent_decode_str(part).decode_utf8_lossy().into_owned();
        let login = (!server.username().is_empty() || server.password().is_some()).then(|| Login {
            username: plain(server.username()),
            password: plain(server.password().unwrap_or_default()),
        });
        let _ = (server.set_username(""), server.set_password(None));
        Self { server, login: None, bypass: Vec::new() }.with_login(login)
    }
}

impl TryFrom<Written> for Proxy {
    type Error = Error;

    fn try_from(written: Written) -> Result<Self> {
        match written {
            Written::Address(address) => address.parse(),
            Written::Parts { server, username, password, bypass } => {
                let hosts = bypass.iter().flat_map(|list| list.split(',')).map(str::trim).filter(|it| !it.is_empty());
                // Playwright writes subdomains as `.a.com`.
                let rule = |host: &str| if host.starts_with('.') { format!("*{host}").parse() } else { host.parse() };
                let login = (username.is_some() || password.is_some())
                    .then(|| Login { username: username.unwrap_or_default(), password: password.unwrap_or_default() });
                Self { bypass: hosts.map(rule).collect::<Result<_>>()?, ..server.parse()? }.with_login(login)
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::base::seeded())]
        #[test]
        fn the_login_comes_out_of_the_address_whole(username in "[a-c@:é]{1,6}", password in "[a-c@:/%# é]{0,8}") {
            let [user, pass] = [&username, &password].map(|it| utf8_percent_encode(it, NON_ALPHANUMERIC));
            let proxy: Proxy = format!("{user}:{pass}@proxy.example:3128").parse().unwrap();
            prop_assert_eq!(proxy.server.as_str(), "http://proxy.example:3128/");
            prop_assert_eq!(proxy.login, Some(Login { username, password }));
        }
    }

    #[test]
    fn what_the_browser_would_ignore_is_refused() {
        for address in ["socks5://ada:moon@proxy.example:1080", "ftp://proxy.example", ""] {
            assert!(!address.parse::<Proxy>().unwrap_err().to_string().contains("moon"));
        }
    }
}
