use std::time::Duration;

use serde_json::{from_value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpListener;

use super::*;

const OK: &str = "HTTP/1.1 200 OK\r\ncontent-length: 2\r\n\r\nok";
const PASSWORD: &str = "pa\"ss w+rd/é";

/// A loopback server that gives one answer to everything.
struct Server {
    port: u16,
    /// What came on each connection.
    heard: Arc<Mutex<Vec<String>>>,
}

impl Server {
    async fn start(answer: impl Into<Vec<u8>>) -> Self {
        let (listener, answer) = (TcpListener::bind("127.0.0.1:0").await.unwrap(), answer.into());
        let server = Self { port: listener.local_addr().unwrap().port(), heard: Arc::default() };
        let heard = server.heard.clone();
        tokio::spawn(async move {
            while let Ok((mut stream, _)) = listener.accept().await {
                heard.lock().push(String::new());
                let mut buffer = [0; 4096];
                while let Ok(length @ 1..) = stream.read(&mut buffer).await {
                    heard.lock().last_mut().unwrap().push_str(&String::from_utf8_lossy(&buffer[..length]));
                    let _ = stream.write_all(&answer).await;
                }
            }
        });
        server
    }

    async fn redirecting(status: u16, to: &Url) -> Self {
        Self::start(format!("HTTP/1.1 {status} Moved\r\nlocation: {to}\r\ncontent-length: 0\r\n\r\n")).await
    }

    fn url(&self, host: &str) -> Url {
        format!("http://{host}:{}/", self.port).parse().unwrap()
    }

    fn request(&self, method: &str) -> Request {
        Request::new(method, self.url("127.0.0.1")).unwrap()
    }

    fn heard(&self) -> Vec<String> {
        self.heard.lock().clone()
    }
}

fn rules() -> Rules {
    let secrets = SecretRegistry::default();
    Rules { policies: vec![], proxy: None, ignore_https_errors: false, secrets, max_redirects: 5, max_body: 1 << 20 }
}

fn with_secret(domains: &[&str]) -> Rules {
    let rules = rules();
    rules.secrets.add("PASSWORD", PASSWORD, domains.iter().map(|rule| rule.parse().unwrap()).collect()).unwrap();
    rules
}

fn soon() -> Deadline {
    Deadline::after(Duration::from_secs(20))
}

async fn send(request: Request, rules: &Rules) -> Result<Response> {
    Client::default().send(request, rules, soon()).await
}

#[tokio::test]
async fn a_forbidden_host_gets_no_connection_even_by_redirect() {
    let forbidden = Server::start(OK).await;
    let allowed = Server::redirecting(302, &forbidden.url("localhost")).await;
    let policies = from_value(json!([{}, { "allow": ["127.0.0.1"] }])).unwrap();
    let rules = Rules { policies, ..rules() };
    for request in [Request::new("GET", forbidden.url("localhost")).unwrap(), allowed.request("GET")] {
        assert_eq!(send(request, &rules).await.unwrap_err().kind(), ErrorKind::Blocked);
    }
    assert_eq!((allowed.heard().len(), forbidden.heard().len()), (1, 0));
}

#[tokio::test]
async fn a_proxy_gets_its_login_and_a_bypassed_host_does_not() {
    let site = Server::start(OK).await;
    let proxy = Server::redirecting(302, &site.url("127.0.0.1")).await;
    let written = json!({ "server": proxy.url("127.0.0.1"), "username": "u", "password": "p", "bypass": "127.0.0.1" });
    let rules = Rules { proxy: from_value(written).unwrap(), ..rules() };
    assert_eq!(send(Request::new("GET", site.url("localhost")).unwrap(), &rules).await.unwrap().body, b"ok");
    let (at_proxy, at_site) = (proxy.heard().concat(), site.heard().concat());
    assert!(at_proxy.starts_with(&format!("GET {} ", site.url("localhost"))) && at_proxy.contains("Basic dTpw"));
    assert!(at_site.starts_with("GET / ") && !at_site.contains("Basic"), "{at_site}");
}

#[tokio::test]
async fn a_proxy_that_fails_is_not_gone_around() {
    let (site, proxy) = (Server::start(OK).await, Server::start("not a proxy").await);
    for scheme in ["http", "socks5"] {
        let rules = Rules { proxy: Some(format!("{scheme}://127.0.0.1:{}", proxy.port).parse().unwrap()), ..rules() };
        assert_eq!(send(site.request("GET"), &rules).await.unwrap_err().kind(), ErrorKind::Navigation);
    }
    assert_eq!((proxy.heard().len(), site.heard().len()), (2, 0));
}

#[tokio::test]
async fn a_secret_is_found_in_any_part_and_spelling() {
    let (site, rules) = (Server::start(OK).await, with_secret(&["localhost"]));
    let mut with_login = site.url("127.0.0.1");
    with_login.set_password(Some(PASSWORD)).unwrap();
    let form: String = url::form_urlencoded::byte_serialize(PASSWORD.as_bytes()).collect();
    for request in [
        Request::new("GET", with_login).unwrap(),
        site.request("GET").header("x-key", PASSWORD).unwrap(),
        site.request("POST").body(json!({ "key": PASSWORD }).to_string().into(), "application/json"),
        site.request("POST").body(form.into(), "text/plain"),
    ] {
        assert_eq!(send(request, &rules).await.unwrap_err().kind(), ErrorKind::Permission);
    }
    assert!(site.heard().is_empty());
}

#[tokio::test]
async fn credentials_do_not_follow_to_another_origin() {
    let other = Server::start(OK).await;
    let (first, rules) = (Server::redirecting(307, &other.url("127.0.0.1")).await, with_secret(&[]));
    let secret_body = first.request("POST").body(PASSWORD.into(), "text/plain");
    assert_eq!(send(secret_body, &rules).await.unwrap_err().kind(), ErrorKind::Permission);
    assert!(other.heard().is_empty());

    let headers = [("authorization", "private"), ("cookie", "private"), ("x-private", PASSWORD), ("x-public", "1")];
    let request = headers.iter().fold(first.request("POST"), |it, (name, value)| it.header(name, value).unwrap());
    send(request.body("news".into(), "text/plain"), &rules).await.unwrap();
    let heard = other.heard().concat();
    assert!(heard.starts_with("POST") && heard.contains("x-public") && heard.ends_with("news"), "{heard}");
    assert!(!heard.contains("private"), "{heard}");
}

#[tokio::test]
async fn a_connection_is_used_again() {
    let (site, client) = (Server::start(OK).await, Client::default());
    for _ in 0..3 {
        client.send(site.request("GET"), &rules(), soon()).await.unwrap();
    }
    assert_eq!(site.heard().len(), 1);
}

#[tokio::test]
async fn the_size_limit_counts_decompressed_bytes() {
    let thousand_zeros =
        b"\x1f\x8b\x08\0\0\0\0\0\x02\x03\x63\x60\x18\x05\xa3\x60\x14\x0c\x77\0\0\x80\x17\x0b\x06\xe8\x03\0\0";
    let head = format!("HTTP/1.1 200 OK\r\ncontent-encoding: gzip\r\ncontent-length: {}\r\n\r\n", thousand_zeros.len());
    let site = Server::start([head.as_bytes(), thousand_zeros].concat()).await;
    assert_eq!(send(site.request("GET"), &Rules { max_body: 1000, ..rules() }).await.unwrap().body, [0; 1000]);
    let error = send(site.request("GET"), &Rules { max_body: 999, ..rules() }).await.unwrap_err();
    assert!(error.summary().contains("its body is larger than"), "{error}");
}

#[tokio::test]
async fn a_bad_certificate_is_accepted_only_on_request() {
    use std::io::{Read, Write};

    let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
    let ed25519 = [&b"\x30\x2e\x02\x01\x00\x30\x05\x06\x03\x2b\x65\x70\x04\x22\x04\x20"[..], &[7; 32]].concat();
    let key = provider.key_provider.load_private_key(ed25519.try_into().unwrap()).unwrap();
    let identity = rustls::sign::CertifiedKey::new(vec![b"no certificate".to_vec().into()], key);
    let builder = rustls::ServerConfig::builder_with_provider(provider).with_safe_default_protocol_versions().unwrap();
    let resolver = Arc::new(rustls::sign::SingleCertAndKey::from(identity));
    let config = Arc::new(builder.with_no_client_auth().with_cert_resolver(resolver));
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url: Url = format!("https://{}/", listener.local_addr().unwrap()).parse().unwrap();
    std::thread::spawn(move || {
        for stream in listener.incoming().take(2) {
            let mut tls =
                rustls::StreamOwned::new(rustls::ServerConnection::new(config.clone()).unwrap(), stream.unwrap());
            let _ = tls.read(&mut [0; 4096]).and_then(|_| tls.write_all(OK.as_bytes()));
        }
    });
    let (client, get) = (Client::default(), || Request::new("GET", url.clone()).unwrap());
    assert!(client.send(get(), &Rules { ignore_https_errors: true, ..rules() }, soon()).await.unwrap().status == 200);
    let error = client.send(get(), &rules(), soon()).await.unwrap_err();
    assert!(error.kind() == ErrorKind::Navigation && error.summary().contains("certificate"), "{error}");
}

#[test]
fn text_is_read_by_its_charset() {
    assert_eq!(text(b"Zo\xeb", "text/html; charset=\"ISO-8859-1\""), "Zoë");
    assert_eq!(text("\u{feff}Zoë".as_bytes(), ""), "Zoë");
}
