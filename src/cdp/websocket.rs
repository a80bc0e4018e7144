//! The transport for a browser at an address.

use std::fmt;
use std::sync::Arc;

use futures_util::{SinkExt, StreamExt};
use reqwest::header::{HOST, HeaderMap, HeaderValue};
use reqwest::{StatusCode, redirect};
use serde::Deserialize;
use tokio::net::TcpStream;
use tokio_tungstenite::tungstenite::client::IntoClientRequest;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
use tokio_tungstenite::tungstenite::{self, Message};
use tokio_tungstenite::{Connector, MaybeTlsStream, WebSocketStream, connect_async_tls_with_config};
use url::Url;

use super::Connection;
use crate::base::{Deadline, Error, Result, background, tls};
use crate::net::http;

/// Above the browser's own limit on one message.
const LARGEST_MESSAGE: usize = 1 << 30;

/// Connects to a `ws(s)` address as it is, or to the one that an `http(s)` address announces.
pub async fn connect(address: &str, headers: &[(String, String)], deadline: Deadline) -> Result<Arc<Connection>> {
    let url = Url::parse(address).ok().filter(|url| matches!(url.scheme(), "ws" | "wss" | "http" | "https"));
    let url =
        url.ok_or_else(|| Error::usage("the browser's address must start with ws://, wss://, http:// or https://"))?;
    let headers = (headers.iter())
        .map(|(name, value)| {
            let header = name.parse().ok().zip(value.parse().ok());
            header.ok_or_else(|| Error::usage(format!("the header {name:?} has a character that headers cannot carry")))
        })
        .collect::<Result<HeaderMap>>()?;
    // The path and the query often hold a key, so messages show the origin alone.
    let origin = url.origin().ascii_serialization();
    // Others' new tabs wait for our word, so the connection must not wait for a script that is busy.
    let dialled = background::runtime()?.spawn(deadline.bound(dial(url, headers))).await;
    let outcome = dialled.ok().flatten().unwrap_or_else(|| Err(format!("no answer in {deadline}")));
    outcome.map_err(|cause| Error::browser_lost(format!("cannot connect to the browser at {origin}: {cause}")))
}

pub(super) fn config() -> WebSocketConfig {
    // The whole read buffer is zeroed before each read, so a large one slows every small message.
    (WebSocketConfig::default().read_buffer_size(16 * 1024))
        .max_message_size(Some(LARGEST_MESSAGE))
        .max_frame_size(Some(LARGEST_MESSAGE))
}

/// Why a connection attempt failed. It never includes a response body, which could echo a key from the URL.
enum DialError {
    /// Chrome accepts only an IP address or `localhost` in the `Host` header.
    HostRejected,
    ApprovalDenied,
    Status(StatusCode),
    Transport(String),
}

impl DialError {
    fn from_response(status: StatusCode, body: &[u8]) -> Self {
        match status {
            StatusCode::INTERNAL_SERVER_ERROR if body.starts_with(b"Host header is specified") => Self::HostRejected,
            StatusCode::FORBIDDEN if body.starts_with(b"Connection rejected") => Self::ApprovalDenied,
            _ => Self::Status(status),
        }
    }

    fn from_cause(cause: impl std::error::Error) -> Self {
        Self::Transport(http::root_cause(&cause))
    }
}

impl fmt::Display for DialError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::HostRejected => {
                f.write_str("it answered HTTP 500: the Host header must be an IP address or localhost")
            }
            Self::ApprovalDenied => f.write_str("it answered HTTP 403: the connection was not allowed in the browser"),
            Self::Status(status) => write!(f, "it answered HTTP {status}"),
            Self::Transport(cause) => f.write_str(cause),
        }
    }
}

async fn dial(url: Url, mut headers: HeaderMap) -> Result<Arc<Connection>, String> {
    let socket = match open_socket(&url, &headers).await {
        // Not sent at first, because a reverse proxy routes by the real host name.
        Err(DialError::HostRejected) if !headers.contains_key(HOST) => {
            headers.insert(HOST, HeaderValue::from_static("localhost"));
            open_socket(&url, &headers).await
        }
        outcome => outcome,
    };
    let socket = socket.map_err(|error| error.to_string())?;

    let (mut sink, mut stream) = socket.split();
    let (connection, mut outgoing) = Connection::new();
    tokio::spawn(async move {
        let mut burst = Vec::new();
        while outgoing.recv_many(&mut burst, usize::MAX).await > 0 {
            let mut messages = futures_util::stream::iter(burst.drain(..).map(Message::text).map(Ok));
            if sink.send_all(&mut messages).await.is_err() {
                break;
            }
        }
        let _ = sink.close().await;
    });
    let reading = connection.clone();
    tokio::spawn(async move {
        let lost = Error::browser_lost("the connection to the browser was lost");
        reading.close(loop {
            match stream.next().await {
                Some(Ok(message)) if message.is_text() || message.is_binary() => reading.receive(&message.into_data()),
                Some(Ok(_)) => {}
                Some(Err(tungstenite::Error::Capacity(_))) => {
                    break lost.with_note(format!("it sent a message of more than {} GiB", LARGEST_MESSAGE >> 30));
                }
                _ => break lost,
            }
        });
    });
    Ok(connection)
}

async fn open_socket(url: &Url, headers: &HeaderMap) -> Result<WebSocketStream<MaybeTlsStream<TcpStream>>, DialError> {
    let url = if url.scheme().starts_with("http") { discover_socket_url(url, headers).await? } else { url.clone() };
    let mut request = url.as_str().into_client_request().map_err(DialError::from_cause)?;
    request.headers_mut().extend(headers.clone());
    let connector = match url.scheme() {
        "wss" => Connector::Rustls(Arc::new(tls::client_config().map_err(DialError::from_cause)?)),
        _ => Connector::Plain,
    };
    match connect_async_tls_with_config(request, Some(config()), true, Some(connector)).await {
        Ok((socket, _)) => Ok(socket),
        Err(tungstenite::Error::Http(response)) => {
            Err(DialError::from_response(response.status(), response.body().as_deref().unwrap_or_default()))
        }
        Err(cause) => Err(DialError::Transport(cause.to_string())),
    }
}

/// Returns the WebSocket URL of the browser whose HTTP endpoint is at `base_url`.
async fn discover_socket_url(base_url: &Url, headers: &HeaderMap) -> Result<Url, DialError> {
    #[derive(Deserialize)]
    struct Version {
        #[serde(rename = "webSocketDebuggerUrl")]
        socket: Url,
    }
    let from_request_error = |cause: reqwest::Error| DialError::from_cause(cause.without_url());
    let builder = http::client_for(base_url).map_err(DialError::from_cause)?;
    let client = builder.redirect(redirect::Policy::default()).build().map_err(from_request_error)?;
    let request = client.get(append_path(base_url, "/json/version")).headers(headers.clone());
    let response = request.send().await.map_err(from_request_error)?;
    let status = response.status();
    if status == StatusCode::NOT_FOUND {
        // With debugging enabled in chrome://inspect, Chrome serves no JSON. It asks its user to approve each
        // connection instead, and so does not require the id that `DevToolsActivePort` has after this path.
        tracing::info!("the browser has no /json/version; if it asks to allow remote debugging, allow it");
        return Ok(build_socket_url(base_url, "/devtools/browser"));
    }
    if !status.is_success() {
        return Err(DialError::from_response(status, &response.bytes().await.map_err(from_request_error)?));
    }
    let announced_url = response.json::<Version>().await.map_err(from_request_error)?.socket;
    // Chrome copies the `Host` header into the URL, and an overridden one is not where the browser is.
    if headers.get(HOST).is_some_and(|host| host == announced_url.authority()) {
        return Ok(build_socket_url(base_url, announced_url.path()));
    }
    Ok(announced_url)
}

fn append_path(base_url: &Url, path: &str) -> Url {
    let mut url = base_url.clone();
    url.set_path(&format!("{}{path}", base_url.path().trim_end_matches('/')));
    url
}

fn build_socket_url(base_url: &Url, path: &str) -> Url {
    let mut url = append_path(base_url, path);
    // Changing between these schemes cannot fail.
    let _ = url.set_scheme(if base_url.scheme() == "https" { "wss" } else { "ws" });
    url
}
