//! The way by which a host is reached. Each way has its own pool of connections.

use std::collections::HashMap;
use std::net::SocketAddr;
use std::sync::Arc;

use parking_lot::Mutex;
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{DigitallySignedStruct, SignatureScheme};
use url::Url;

use super::Rules;
use crate::base::{Error, Proxy, Result, is_loopback, tls};

#[derive(PartialEq)]
pub(super) struct Route {
    via: Via,
    ignore_https_errors: bool,
}

#[derive(PartialEq)]
enum Via {
    Direct,
    /// What `HTTPS_PROXY` and its like say.
    Environment,
    Proxy(Box<Proxy>),
}

impl Route {
    pub fn to(url: &Url, rules: &Rules) -> Self {
        let via = match &rules.proxy {
            Some(proxy) if proxy.serves(url) => Via::Proxy(proxy.clone().into()),
            None if !is_loopback(url) => Via::Environment,
            _ => Via::Direct,
        };
        Self { via, ignore_https_errors: rules.ignore_https_errors }
    }

    pub fn client(&self, pins: Pins) -> Result<reqwest::Client> {
        self.builder()?.dns_resolver(pins).build().map_err(cannot_set_up)
    }

    fn builder(&self) -> Result<reqwest::ClientBuilder> {
        let mut tls = tls::client_config()?;
        if self.ignore_https_errors {
            let schemes = tls.crypto_provider().signature_verification_algorithms.supported_schemes();
            tls.dangerous().set_certificate_verifier(Arc::new(AnyCertificate(schemes)));
        }
        let builder = reqwest::Client::builder()
            .use_preconfigured_tls(tls)
            .redirect(reqwest::redirect::Policy::none())
            .user_agent(concat!("moonhand/", env!("CARGO_PKG_VERSION")));
        Ok(match &self.via {
            Via::Direct => builder.no_proxy(),
            Via::Environment => builder,
            Via::Proxy(proxy) => builder.proxy(through(proxy).map_err(cannot_set_up)?),
        })
    }
}

/// A client for one server, with the system's certificates and, unless that is this machine, the environment's proxy.
#[doc(hidden)]
pub fn client_for(server: &Url) -> Result<reqwest::ClientBuilder> {
    Route { via: if is_loopback(server) { Via::Direct } else { Via::Environment }, ignore_https_errors: false }
        .builder()
}

fn cannot_set_up(cause: reqwest::Error) -> Error {
    Error::usage(format!("cannot set up HTTP: {cause}"))
}

/// The addresses that a policy has vetted, by name. Any other name, such as a proxy's, is looked up.
#[derive(Clone, Default)]
pub(super) struct Pins(Arc<Mutex<HashMap<String, Vec<SocketAddr>>>>);

impl Pins {
    pub fn pin(&self, url: &Url, vetted: Option<Vec<SocketAddr>>) {
        self.0.lock().extend(url.domain().map(str::to_owned).zip(vetted));
    }
}

impl Resolve for Pins {
    fn resolve(&self, name: Name) -> Resolving {
        let pinned = self.0.lock().get(name.as_str()).cloned();
        Box::pin(async move {
            let addresses = match pinned {
                Some(none) if none.is_empty() => return Err("the name was not found".into()),
                Some(addresses) => addresses,
                None => tokio::net::lookup_host((name.as_str(), 0)).await?.collect(),
            };
            // The request's own port takes the place of 0.
            Ok(Box::new(addresses.into_iter().map(|it| SocketAddr::new(it.ip(), 0))) as Addrs)
        })
    }
}

fn through(proxy: &Proxy) -> reqwest::Result<reqwest::Proxy> {
    // As in Chromium, it is the SOCKS server that looks names up.
    let scheme = if proxy.server.scheme() == "socks5" { "socks5h" } else { proxy.server.scheme() };
    let server = reqwest::Proxy::all(format!("{scheme}://{}", proxy.authority()))?;
    Ok(match &proxy.login {
        Some(login) => server.basic_auth(&login.username, &login.password),
        None => server,
    })
}

/// reqwest's own switch for this does not reach a TLS configuration that it is given.
#[derive(Debug)]
struct AnyCertificate(Vec<SignatureScheme>);

impl ServerCertVerifier for AnyCertificate {
    fn verify_server_cert(
        &self,
        _: &CertificateDer,
        _: &[CertificateDer],
        _: &ServerName,
        _: &[u8],
        _: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        _: &[u8],
        _: &CertificateDer,
        _: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        Ok(HandshakeSignatureValid::assertion())
    }

    fn verify_tls13_signature(
        &self,
        _: &[u8],
        _: &CertificateDer,
        _: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        Ok(HandshakeSignatureValid::assertion())
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.0.clone()
    }
}
