//! Keeping a sandbox off this machine and its private networks.

use std::net::{IpAddr, Ipv4Addr};

use url::{Host, Url};

use super::permit::ungranted;
use super::{DomainRule, Result};

/// The private addresses that a sandbox may reach.
#[derive(Debug, Clone, PartialEq)]
pub enum PrivateReach {
    /// Every one.
    All,
    /// Those that these rules name, as an address or as `localhost`.
    Named(Vec<DomainRule>),
}

impl PrivateReach {
    /// Checks the host as it is written.
    pub(super) fn check_name(&self, url: &Url) -> Result<()> {
        match url.host() {
            Some(Host::Ipv4(address)) => self.check_address(url, address.into()),
            Some(Host::Ipv6(address)) => self.check_address(url, address.into()),
            _ if is_loopback(url) => self.check_address(url, Ipv4Addr::LOCALHOST.into()),
            _ => Ok(()),
        }
    }

    /// Checks an address that the host stands for. Whoever owns a public name can point it anywhere.
    pub(super) fn check_address(&self, url: &Url, address: IpAddr) -> Result<()> {
        let Self::Named(rules) = self else { return Ok(()) };
        let mut by_address = url.clone();
        let _ = by_address.set_ip_host(address);
        let names = |rule: &DomainRule| {
            rule.matches(&by_address) || (is_loopback(url) && address.is_loopback() && rule.matches(url))
        };
        if is_public(address) || rules.iter().any(names) {
            return Ok(());
        }
        let error = ungranted(
            format_args!("reach {}", url.host_str().unwrap_or_default()),
            &format!("--allow-domain {address}"),
        );
        Err(error.with_note("its address is private or this machine's own, and has not been granted by name"))
    }
}

/// Whether the host is this machine, by its address or as `localhost` or a name under that.
pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => format!(".{}", name.trim_end_matches('.')).ends_with(".localhost"),
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.to_canonical().is_loopback(),
        None => false,
    }
}

/// By IANA's registries of special-purpose addresses.
fn is_public(address: IpAddr) -> bool {
    let inner = |high: u16, low: u16| is_public(Ipv4Addr::from(u32::from(high) << 16 | u32::from(low)).into());
    match address.to_canonical() {
        IpAddr::V4(it) => {
            let is_special =
                matches!(it.octets(), [0 | 224.., ..] | [100, 64..128, ..] | [192, 0, 0, _] | [198, 18 | 19, ..]);
            !(is_special || it.is_private() || it.is_loopback() || it.is_link_local())
        }
        IpAddr::V6(it) => match it.segments() {
            // NAT64 and 6to4 carry an IPv4 address.
            [0x64, 0xff9b, 0, 0, 0, 0, high, low] | [0x2002, high, low, ..] => inner(high, low),
            [0x2001, 0..0x200, ..] => false,
            [first, ..] => (0x2000..0x4000).contains(&first),
        },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reaches(named: &[&str], url: &str, address: &str) -> bool {
        let (reach, url) =
            (PrivateReach::Named(named.iter().map(|it| it.parse().unwrap()).collect()), url.parse().unwrap());
        reach.check_name(&url).and(reach.check_address(&url, address.parse().unwrap())).is_ok()
    }

    #[test]
    fn a_public_name_does_not_lead_to_a_private_address() {
        let private = "0.0.0.0 10.1.2.3 100.100.1.1 127.9.9.9 169.254.1.1 172.31.0.1 192.168.0.1 224.0.0.1 255.255.255.255 \
            :: ::1 ::ffff:10.0.0.1 64:ff9b::7f00:1 2002:a00:1:: 2001::1 fd00::1 fe80::1 ff02::1";
        for address in private.split_whitespace() {
            assert!(!reaches(&["a.example"], "http://a.example/", address), "{address}");
        }
        for address in ["203.0.113.1", "172.32.0.1", "2001:db8::1", "64:ff9b::cb00:7101"] {
            assert!(reaches(&[], "http://a.example/", address), "{address}");
        }
    }

    #[test]
    fn loopback_hosts_are_recognized_in_every_notation() {
        let is_loopback_host = |host: &str| is_loopback(&format!("http://{host}/").parse().unwrap());
        for host in ["localhost", "LOCALHOST.", "app.localhost", "127.9.9.9", "[::1]", "[::ffff:127.0.0.1]"] {
            assert!(is_loopback_host(host), "{host}");
        }
        for host in ["localhost.example", "notlocalhost", "10.0.0.1", "[::ffff:10.0.0.1]"] {
            assert!(!is_loopback_host(host), "{host}");
        }
    }

    #[test]
    fn a_private_address_is_reached_by_its_own_name() {
        assert!(reaches(&["10.0.0.5"], "http://wiki.example/", "10.0.0.5"));
        assert!(reaches(&["localhost"], "http://localhost/", "::1"));
        assert!(!reaches(&["localhost"], "http://a.example/", "127.0.0.1"));
        assert!(!reaches(&[], "http://a.localhost/", "203.0.113.1"));
    }
}
