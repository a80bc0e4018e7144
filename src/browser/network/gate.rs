//! The gate: a proxy on loopback through which a context makes every connection, and which makes none that the
//! domain policy forbids. Pausing requests is not enough, since WebSockets, preconnects and workers go past that.

use std::collections::VecDeque;
use std::error::Error as StdError;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use http_body_util::{Either, Full};
use hyper::body::{Bytes, Incoming};
use hyper::client::conn::http1::{self as client, SendRequest};
use hyper::header::{self, HeaderValue};
use hyper::server::conn::http1 as server;
use hyper::{Method, Request, Response, StatusCode};
use hyper_util::client::proxy::matcher::Matcher;
use hyper_util::rt::TokioIo;
use parking_lot::Mutex;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio::sync::watch;
use url::Url;

use super::blocked_page;
use crate::base::background::Server;
use crate::base::{DomainPolicy, Error, Proxy, Result, is_loopback};

/// Asking for this shows that a browser reaches its gate.
pub const PROBE_ADDRESS: &str = "http://gate.invalid/";

const FAILURES_KEPT: usize = 16;

type Failure = Box<dyn StdError + Send + Sync>;
type Answer = Response<Either<Incoming, Full<Bytes>>>;
type OnBlock = Arc<dyn Fn(&Url) + Send + Sync>;

pub struct Gate {
    keeper: Arc<Keeper>,
    server: Server,
}

struct Keeper {
    policies: watch::Sender<Vec<DomainPolicy>>,
    proxy: Option<Proxy>,
    /// The proxy variables, which the browser would have obeyed.
    environment: Matcher,
    on_block: Mutex<Option<OnBlock>>,
    probed: AtomicBool,
    /// Why the latest connections failed, by host. The browser learns only that its proxy did.
    failures: Mutex<VecDeque<(String, Error)>>,
}

/// The browser's `--proxy-server` and `--proxy-bypass-list`, if it needs them.
pub fn proxy_flags(gate: Option<&Gate>, proxy: Option<&Proxy>) -> Option<(String, String)> {
    // Without this the browser goes straight to loopback addresses.
    const NOT_EVEN_LOOPBACK: &str = "<-loopback>";
    if let Some(gate) = gate {
        return Some((format!("http://127.0.0.1:{}", gate.server.port), NOT_EVEN_LOOPBACK.into()));
    }
    let proxy = proxy?;
    let bypass = proxy.bypass.iter().fold(NOT_EVEN_LOOPBACK.to_owned(), |list, rule| format!("{list};{rule}"));
    Some((format!("{}://{}", proxy.server.scheme(), proxy.authority()), bypass))
}

impl Gate {
    pub fn start(policies: Vec<DomainPolicy>, proxy: Option<Proxy>) -> Result<Arc<Self>> {
        if proxy.as_ref().is_some_and(|proxy| proxy.server.scheme() == "https") {
            return Err(Error::usage("a domain policy works with an http:// or socks5:// proxy, not an https:// one"));
        }
        let keeper = Arc::new(Keeper {
            policies: watch::Sender::new(policies),
            proxy,
            environment: Matcher::from_env(),
            on_block: Mutex::default(),
            probed: false.into(),
            failures: Mutex::default(),
        });
        let serving = keeper.clone();
        Ok(Arc::new(Self { keeper, server: Server::start(move |stream| serving.clone().serve(stream))? }))
    }

    pub fn check(&self, url: &Url) -> Result<()> {
        self.keeper.check(url)
    }

    pub fn set_policies(&self, policies: Vec<DomainPolicy>) {
        self.keeper.policies.send_replace(policies);
    }

    pub fn on_block(&self, listener: impl Fn(&Url) + Send + Sync + 'static) {
        *self.keeper.on_block.lock() = Some(Arc::new(listener));
    }

    /// Closes its port and its connections.
    pub fn shut(&self) {
        self.server.stop();
        // Tunnels outlive the connections that asked for them, and end when they are forbidden.
        self.set_policies(vec![DomainPolicy { allow: Some(Vec::new()), ..DomainPolicy::default() }]);
    }

    pub fn was_probed(&self) -> bool {
        self.keeper.probed.load(Ordering::Relaxed)
    }

    /// Why the last connection to a host failed.
    pub fn failure(&self, host: &str) -> Option<Error> {
        self.keeper.failures.lock().iter().find(|(failed, _)| failed == host).map(|(_, why)| why.clone())
    }
}

impl Drop for Gate {
    fn drop(&mut self) {
        self.shut();
    }
}

/// The way on from the gate.
enum Way {
    Direct,
    Http(String, Option<HeaderValue>),
    Socks(String),
}

/// A connection beyond the gate, kept for the next plain request to the same origin.
type Kept = Mutex<Option<(url::Origin, SendRequest<Incoming>)>>;

impl Keeper {
    fn check(&self, url: &Url) -> Result<()> {
        DomainPolicy::check_all(self.policies.borrow().iter(), url)
    }

    async fn serve(self: Arc<Self>, browser: TcpStream) {
        let kept = Kept::default();
        let service = hyper::service::service_fn(|request| self.handle(request, &kept));
        let mut builder = server::Builder::new();
        builder.preserve_header_case(true).auto_date_header(false);
        let _ = builder.serve_connection(TokioIo::new(browser), service).with_upgrades().await;
    }

    /// A failure closes the connection, so that the browser sees a network error and not a response.
    async fn handle(self: &Arc<Self>, request: Request<Incoming>, kept: &Kept) -> Result<Answer, Failure> {
        let is_tunnel = request.method() == Method::CONNECT;
        let url = Url::parse(&format!("{}{}", if is_tunnel { "https://" } else { "" }, request.uri()))?;
        let host = url.host_str().ok_or("no host")?.to_owned();
        // No host has such a name, and our own scratch tabs use them.
        if host.ends_with(".invalid") || self.check(&url).is_err() {
            self.probed.fetch_or(url.as_str() == PROBE_ADDRESS, Ordering::Relaxed);
            let listener = self.on_block.lock().clone().filter(|_| !host.ends_with(".invalid"));
            listener.iter().for_each(|listener| listener(&url));
            if is_tunnel || self.check(&url).is_ok() || !accepts_page(&request) {
                return Err("blocked".into());
            }
            let refusal = Response::builder().status(StatusCode::FORBIDDEN).header(header::CONTENT_TYPE, "text/html");
            return Ok(refusal.body(Either::Right(blocked_page(&host).into()))?);
        }
        self.failures.lock().retain(|(failed, _)| *failed != host);
        self.pass(request, url, kept).await.inspect_err(|cause| {
            let mut failures = self.failures.lock();
            failures.truncate(FAILURES_KEPT);
            failures
                .push_front((host, cause.downcast_ref().cloned().unwrap_or_else(|| Error::usage(cause.to_string()))));
        })
    }

    async fn pass(self: &Arc<Self>, mut request: Request<Incoming>, url: Url, kept: &Kept) -> Result<Answer, Failure> {
        let (way, is_tunnel) = (self.way_to(&url)?, request.method() == Method::CONNECT);
        let from_browser = is_tunnel.then(|| hyper::upgrade::on(&mut request));
        match (&way, from_browser) {
            (Way::Direct | Way::Socks(_), Some(from_browser)) => {
                tokio::spawn(self.clone().splice(from_browser, self.dial(&way, &url).await?, url));
                Ok(Response::new(Either::Right(Full::default())))
            }
            (_, from_browser) => {
                if let Way::Http(_, login) = &way {
                    // A proxy that the user named asks the browser for its login, through us.
                    request.headers_mut().extend(login.clone().map(|login| (header::PROXY_AUTHORIZATION, login)));
                } else {
                    *request.uri_mut() = request.uri().path_and_query().map_or("/", |path| path.as_str()).parse()?;
                    request.headers_mut().remove("proxy-connection");
                    request.headers_mut().remove(header::PROXY_AUTHORIZATION);
                }
                let mut sender = self.sender(&way, &url, kept).await?;
                let mut response = sender.send_request(request).await?;
                match from_browser.filter(|_| response.status().is_success()) {
                    Some(from_browser) => {
                        let beyond = TokioIo::new(hyper::upgrade::on(&mut response).await?);
                        tokio::spawn(self.clone().splice(from_browser, beyond, url));
                    }
                    None => *kept.lock() = Some((url.origin(), sender)),
                }
                Ok(response.map(Either::Left))
            }
        }
    }

    async fn sender(self: &Arc<Self>, way: &Way, url: &Url, kept: &Kept) -> Result<SendRequest<Incoming>, Failure> {
        let earlier = kept.lock().take().filter(|(origin, _)| *origin == url.origin());
        if let Some((_, mut sender)) = earlier
            && sender.ready().await.is_ok()
        {
            return Ok(sender);
        }
        let stream = TokioIo::new(self.dial(way, url).await?);
        let (sender, connection) = client::Builder::new().preserve_header_case(true).handshake(stream).await?;
        tokio::spawn(self.clone().while_allowed(url.clone(), connection.with_upgrades()));
        Ok(sender)
    }

    async fn dial(&self, way: &Way, url: &Url) -> Result<TcpStream, Failure> {
        let policies = self.policies.borrow().clone();
        let vetted = DomainPolicy::vetted_addresses(&policies, url).await?;
        let (host, port) = url.host_str().zip(url.port_or_known_default()).ok_or("no host")?;
        let host = host.trim_matches(['[', ']']);
        let stream = match (way, vetted) {
            (Way::Direct, Some(none)) if none.is_empty() => return Err("the name was not found".into()),
            (Way::Direct, Some(addresses)) => TcpStream::connect(&addresses[..]).await?,
            // The browser takes every name under `localhost` for loopback, which not every system does.
            (Way::Direct, None) if url.domain().is_some() && is_loopback(url) => {
                TcpStream::connect(("localhost", port)).await?
            }
            (Way::Direct, None) => TcpStream::connect((host, port)).await?,
            (Way::Http(proxy, _), _) => TcpStream::connect(proxy).await?,
            (Way::Socks(proxy), _) => {
                tokio_socks::tcp::Socks5Stream::connect(&**proxy, (host, port)).await?.into_inner()
            }
        };
        stream.set_nodelay(true)?;
        Ok(stream)
    }

    fn way_to(&self, url: &Url) -> Result<Way, Failure> {
        let (scheme, address, login) = match &self.proxy {
            Some(proxy) if proxy.serves(url) => (proxy.server.scheme().to_owned(), proxy.authority(), None),
            None if !is_loopback(url) => {
                let found = self.environment.intercept(&url.origin().ascii_serialization().parse()?);
                let Some(found) = found else { return Ok(Way::Direct) };
                let proxy: Proxy = found.uri().to_string().replace("socks5h:", "socks5:").parse()?;
                (proxy.server.scheme().to_owned(), proxy.authority(), found.basic_auth().cloned())
            }
            _ => return Ok(Way::Direct),
        };
        match &*scheme {
            "http" => Ok(Way::Http(address, login)),
            "socks5" => Ok(Way::Socks(address)),
            _ => Err("the proxy variables name an https:// proxy, which a domain policy cannot use".into()),
        }
    }

    async fn splice(
        self: Arc<Self>,
        browser: hyper::upgrade::OnUpgrade,
        mut beyond: impl AsyncRead + AsyncWrite + Unpin,
        url: Url,
    ) {
        let Ok(mut browser) = browser.await.map(TokioIo::new) else { return };
        self.while_allowed(url, tokio::io::copy_bidirectional(&mut browser, &mut beyond)).await;
    }

    async fn while_allowed(self: Arc<Self>, url: Url, connection: impl Future) {
        let mut policies = self.policies.subscribe();
        let forbidden = async { drop(policies.wait_for(|all| DomainPolicy::check_all(all, &url).is_err()).await) };
        tokio::select! {
            biased;
            () = forbidden => {}
            _ = connection => {}
        }
    }
}

fn accepts_page(request: &Request<Incoming>) -> bool {
    request.headers().get(header::ACCEPT).is_some_and(|accept| accept.as_bytes().starts_with(b"text/html"))
}
