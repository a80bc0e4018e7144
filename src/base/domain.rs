//! Rules that name hosts.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use url::{Host, Url};

use super::Error;

/// `a.com` for that host, or `*.a.com` for its subdomains.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct DomainRule {
    host: String,
    subdomains: bool,
}

/// The one spelling of a host: `a.com.` is `a.com`, and `[::ffff:127.0.0.1]` is `127.0.0.1`.
fn spelling(host: Host<impl AsRef<str>>) -> String {
    match host {
        Host::Ipv6(address) => address.to_ipv4_mapped().map_or_else(|| format!("[{address}]"), |it| it.to_string()),
        other => other.to_string().trim_end_matches('.').to_owned(),
    }
}

impl DomainRule {
    /// Whether the rule names the host of `url`.
    pub fn matches(&self, url: &Url) -> bool {
        match url.host().map(spelling).unwrap_or_default().strip_suffix(&self.host) {
            Some(prefix) if self.subdomains => prefix.ends_with('.'),
            Some(prefix) => prefix.is_empty(),
            None => false,
        }
    }
}

impl FromStr for DomainRule {
    type Err = Error;

    fn from_str(rule: &str) -> Result<Self, Error> {
        let (subdomains, name) = rule.strip_prefix("*.").map_or((false, rule), |rest| (true, rest));
        match name.parse().map(Host::Ipv6).or_else(|_| Host::parse(name.trim_end_matches('.'))) {
            // The address parser takes these, but no host has them, so the rule would silently match nothing.
            Ok(Host::Domain(name)) if name.starts_with('.') || name.contains(['*', ',', ';', '"', '\'']) => None,
            Ok(Host::Ipv4(_) | Host::Ipv6(_)) if subdomains => None,
            other => other.ok(),
        }
        .map(|host| Self { host: spelling(host), subdomains })
        .ok_or_else(|| {
            Error::usage(format!("{rule:?} is not a domain"))
                .with_hint("write one host alone, such as \"example.com\" or \"*.example.com\"")
        })
    }
}

impl TryFrom<String> for DomainRule {
    type Error = Error;

    fn try_from(rule: String) -> Result<Self, Error> {
        rule.parse()
    }
}

impl From<DomainRule> for String {
    fn from(rule: DomainRule) -> Self {
        rule.to_string()
    }
}

impl fmt::Display for DomainRule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", if self.subdomains { "*." } else { "" }, self.host)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(rule: &str, url: &str) -> bool {
        rule.parse::<DomainRule>().unwrap().matches(&url.parse().unwrap())
    }

    #[test]
    fn a_plain_rule_names_one_host() {
        assert!(names("A.example", "https://a.example.:8443/x"));
        assert!(names("bücher.example", "https://xn--bcher-kva.example/"));
        assert!(!names("a.example", "https://www.a.example/"));
        assert!(!names("a.example", "https://nota.example/"));
    }

    #[test]
    fn an_address_is_named_in_any_of_its_spellings() {
        for url in ["http://127.0.0.1/", "http://2130706433/", "http://0x7f.1/", "http://[::ffff:127.0.0.1]/"] {
            assert!(names("127.0.0.1", url), "{url}");
        }
        assert!(names("::1", "http://[0:0::1]:80/") && names("[::1]", "http://[::1]/"));
        assert!(!names("127.0.0.1", "http://127.0.0.11/"));
    }

    proptest::proptest! {
        #![proptest_config(crate::base::seeded())]
        #[test]
        fn a_rule_names_a_host_only_at_a_dot(label in "[a-cü]{1,4}", name in "[a-cü]{1,4}\\.example") {
            let (under, beside) = (format!("https://{label}.{name}/"), format!("https://{label}{name}/"));
            let star = format!("*.{}", name.to_uppercase());
            proptest::prop_assert!(names(&star, &under) && !names(&name, &under));
            proptest::prop_assert!(!names(&star, &beside) && !names(&name, &beside));
        }
    }

    #[test]
    fn a_star_names_subdomains_only() {
        assert!(names("*.a.example", "https://x.y.a.example/"));
        assert!(!names("*.a.example", "https://a.example/"));
        assert!(!names("*.a.example", "https://nota.example/"));
    }

    #[test]
    fn addresses_and_ports_are_refused() {
        for rule in ["https://a.example", "a.example:80", "", "a.*.example", ".a.example", "a.example,b.example", "*"] {
            assert!(rule.parse::<DomainRule>().is_err(), "{rule}");
        }
    }
}
