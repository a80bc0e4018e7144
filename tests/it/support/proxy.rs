//! A loopback WebSocket proxy in front of a real browser, to play a hosted, newer or faulty one.

use std::io::{ErrorKind, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ServerConfig, ServerConnection, StreamOwned};
use serde_json::{Value, json};
use tokio_tungstenite::tungstenite::handshake::server::{Callback, ErrorResponse, Request, Response};
use tokio_tungstenite::tungstenite::stream::MaybeTlsStream;
use tokio_tungstenite::tungstenite::{self, Error, Message, WebSocket};

use super::chromium::Chromium;

/// One thread serves both directions, so each read gives way after this long.
const TURN: Option<Duration> = Some(Duration::from_millis(1));

#[derive(Clone, Default)]
pub struct Proxy {
    /// A handshake without this header and value is refused with 401.
    pub required_header: Option<(&'static str, &'static str)>,
    pub tls: Option<Arc<ServerConfig>>,
    pub tamper: Option<Tamper>,
    /// So is one whose path and query this does not take.
    pub admits: Option<Admits>,
    /// How long each command is held, and one that is answered with an error.
    pub delay: Duration,
    pub refused_method: Option<&'static str>,
    /// Each command that it was sent.
    pub commands: Arc<Mutex<Vec<Value>>>,
}

type Admits = Arc<dyn Fn(&str) -> bool + Send + Sync>;

/// Gives what to send in place of a message from the browser, or `None` to drop the connection.
pub type Tamper = fn(Value) -> Option<Vec<Message>>;

impl Proxy {
    /// Starts serving, and gives the address to connect to.
    pub fn start(self, browser: &Chromium) -> String {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let scheme = if self.tls.is_some() { "wss" } else { "ws" };
        let url = format!("{scheme}://{}/cdp", listener.local_addr().unwrap());
        let upstream = browser.ws_url();
        thread::spawn(move || {
            for tcp in listener.incoming().flatten() {
                let stream = tcp.try_clone().unwrap();
                match self.tls.clone() {
                    Some(tls) => {
                        self.relay(StreamOwned::new(ServerConnection::new(tls).unwrap(), stream), &tcp, &upstream)
                    }
                    None => self.relay(stream, &tcp, &upstream),
                };
            }
        });
        url
    }

    /// Returns when either side is gone.
    fn relay(&self, stream: impl Read + Write, tcp: &TcpStream, upstream: &str) -> Option<()> {
        let mut client = tungstenite::accept_hdr(stream, self).ok()?;
        let (mut browser, _) = tungstenite::connect(upstream).ok()?;
        let MaybeTlsStream::Plain(browser_tcp) = browser.get_ref() else { unreachable!("the browser speaks ws://") };
        for socket in [tcp, browser_tcp] {
            socket.set_read_timeout(TURN).ok()?;
            socket.set_nodelay(true).ok()?;
        }
        loop {
            if let Some(command) = receive(&mut client)? {
                let sent: Value = serde_json::from_slice(&command.clone().into_data()).unwrap();
                self.commands.lock().unwrap().push(sent.clone());
                thread::sleep(self.delay);
                match sent["method"].as_str() == self.refused_method {
                    true => client.send(
                        json!({ "id": sent["id"], "error": { "code": -32000, "message": "Not allowed" } })
                            .to_string()
                            .into(),
                    ),
                    false => browser.send(command),
                }
                .ok()?;
            }
            if let Some(message) = receive(&mut browser)? {
                let messages = match self.tamper {
                    Some(tamper) => tamper(serde_json::from_slice(&message.into_data()).unwrap())?,
                    None => vec![message],
                };
                messages.into_iter().try_for_each(|message| client.send(message).ok())?;
            }
        }
    }
}

impl Callback for &Proxy {
    fn on_request(self, request: &Request, response: Response) -> Result<Response, ErrorResponse> {
        let lacks_header =
            self.required_header.is_some_and(|(name, value)| request.headers().get(name).is_none_or(|it| it != value));
        match lacks_header || self.admits.as_ref().is_some_and(|admits| !admits(&request.uri().to_string())) {
            true => Err(Response::builder().status(401).body(None).unwrap()),
            false => Ok(response),
        }
    }
}

/// `None` once the socket has closed, and `Some(None)` while it has nothing to pass on.
fn receive(socket: &mut WebSocket<impl Read + Write>) -> Option<Option<Message>> {
    match socket.read() {
        Ok(message) => Some((message.is_text() || message.is_binary()).then_some(message)),
        Err(Error::Io(error)) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => Some(None),
        Err(_) => None,
    }
}

/// Makes a certificate for 127.0.0.1, and writes the authority that signed it to `authority.pem` in `folder`.
pub fn tls_config(directory: &Path) -> Arc<ServerConfig> {
    let openssl = |args: &str| {
        let request = "req -x509 -days 2 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256";
        let args = request.split(' ').chain(args.split_whitespace());
        let output =
            std::process::Command::new("openssl").args(args).current_dir(directory).output().expect("openssl runs");
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    };
    openssl("-subj /CN=authority -keyout authority.key -out authority.pem");
    openssl(
        "-subj /CN=proxy -keyout proxy.key -out proxy.pem -CA authority.pem -CAkey authority.key
         -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE",
    );
    let certificate = CertificateDer::from_pem_file(directory.join("proxy.pem")).unwrap();
    let key = PrivateKeyDer::from_pem_file(directory.join("proxy.key")).unwrap();
    #[allow(deprecated, reason = "ring has no post-quantum key exchange, which a loopback test can do without")]
    let builder = ServerConfig::builder_with_provider(rustls::crypto::aws_lc_rs::default_provider().into());
    let builder = builder.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
    Arc::new(builder.with_single_cert(vec![certificate], key).unwrap())
}
