//! Which hosts may be reached.

use std::net::SocketAddr;

use serde::{Deserialize, Serialize};
use url::Url;

use super::permit::ungranted;
use super::{DomainRule, Error, ErrorKind, PrivateReach, Result, is_loopback};

/// Hosts to allow and to block. Block beats allow.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct DomainPolicy {
    /// Only these may be reached. With no list every host may, and with an empty one none.
    pub allow: Option<Vec<DomainRule>>,
    /// These may not.
    pub block: Vec<DomainRule>,
    /// Set if it is a sandbox's grant, which also keeps private addresses out.
    #[serde(skip)]
    pub sandbox: Option<PrivateReach>,
}

impl DomainPolicy {
    /// Fails with a `blocked` error unless every one of `policies` lets `url` be reached.
    /// An address with no host, such as `data:`, makes no connection.
    pub fn check_all<'a>(policies: impl IntoIterator<Item = &'a Self>, url: &Url) -> Result<()> {
        let Some(host) = url.host_str() else { return Ok(()) };
        policies.into_iter().try_for_each(|policy| match (policy.objection(url), &policy.sandbox) {
            (Some(why), None) => {
                Err(Error::new(ErrorKind::Blocked, format!("the domain policy forbids {host}")).with_note(why))
            }
            (Some(why), Some(_)) => {
                Err(ungranted(format_args!("reach {host}"), &format!("--allow-domain {host}")).with_note(why))
            }
            (None, reach) => reach.iter().try_for_each(|reach| reach.check_name(url)),
        })
    }

    /// Under a sandbox's policy, looks a name up and gives the addresses that it may be reached at. A connection must
    /// go to those very ones, since a second look could give others. A name that is not found has none.
    pub(crate) async fn vetted_addresses(policies: &[Self], url: &Url) -> Result<Option<Vec<SocketAddr>>> {
        let reach = policies.iter().find_map(|it| it.sandbox.as_ref()).filter(|it| **it != PrivateReach::All);
        let (Some(reach), Some(name)) = (reach, url.domain()) else { return Ok(None) };
        let (name, port) =
            (if is_loopback(url) { "localhost" } else { name }, url.port_or_known_default().unwrap_or(0));
        let found: Vec<_> = tokio::net::lookup_host((name, port)).await.into_iter().flatten().collect();
        let check = |address: &SocketAddr| reach.check_address(url, address.ip());
        let allowed: Vec<_> = found.iter().copied().filter(|it| check(it).is_ok()).collect();
        found.first().filter(|_| allowed.is_empty()).map_or(Ok(()), check).map(|()| Some(allowed))
    }

    fn objection(&self, url: &Url) -> Option<String> {
        if let Some(rule) = self.block.iter().find(|rule| rule.matches(url)) {
            return Some(format!("it blocks: {rule}"));
        }
        let allow = self.allow.as_ref().filter(|allow| !allow.iter().any(|rule| rule.matches(url)))?;
        let names: Vec<_> = allow.iter().map(ToString::to_string).collect();
        Some(if names.is_empty() { "it allows nothing".into() } else { format!("it allows: {}", names.join(", ")) })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn permits(policies: serde_json::Value, url: &str) -> bool {
        let policies: Vec<DomainPolicy> = serde_json::from_value(policies).unwrap();
        DomainPolicy::check_all(&policies, &url.parse().unwrap()).is_ok()
    }

    #[test]
    fn block_beats_allow() {
        let policy = json!([{ "allow": ["*.a.example"], "block": ["ads.a.example"] }]);
        assert!(permits(policy.clone(), "wss://www.a.example/"));
        assert!(!permits(policy.clone(), "https://ads.a.example/"));
        assert!(!permits(policy, "https://b.example/"));
    }

    #[test]
    fn no_allow_list_allows_everything_and_an_empty_one_nothing() {
        assert!(permits(json!([{}]), "https://a.example/"));
        assert!(!permits(json!([{ "allow": [] }]), "https://a.example/"));
        assert!(permits(json!([{ "allow": [] }]), "data:text/html,hello"));
    }

    #[test]
    fn a_second_policy_only_tightens() {
        let both = json!([{ "allow": ["a.example"] }, { "allow": ["a.example", "b.example"] }]);
        assert!(permits(both.clone(), "https://a.example/"));
        assert!(!permits(both, "https://b.example/"));
    }
}
