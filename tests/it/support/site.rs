//! The web server that the tests browse.
//!
//! | Address | Answer |
//! |---|---|
//! | `/` | The files in `tests/pages` |
//! | `/python/`, `/apps/`, `/shop/` | Python's documentation, the built `tests/apps`, the demo shop |
//! | `/markup?html=TEXT` | A page with that markup |
//! | `/status/CODE` | A page with that HTTP status |
//! | `/redirect?to=ADDRESS` | A redirect; without `to`, a redirect to itself |
//! | `/attachment?name=&body=&pause=&cut` | A download. After its first half it may pause, or break off |
//! | `/answer?body=TEXT&NAME=VALUE` | That body, with the other pairs as its headers |
//! | `/private` | What `/echo` does, to `ada` with the password `moon` |
//! | `/echo` | The request's `method`, `query`, `headers` and `body`, as JSON in plain text |
//! | `/stream` | An event stream that sends one event and stays open |
//! | `/never` | Nothing, with the connection left open |
//!
//! `delay=MILLISECONDS` in the query holds back the answer of any address.

use std::collections::BTreeMap;
use std::future;
use std::net::{Ipv4Addr, TcpListener};
use std::path::Path;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use axum::Router;
use axum::body::{Body, Bytes};
use axum::extract::{self, Query, Request};
use axum::http::{HeaderMap, Method, StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{Html, IntoResponse, Redirect, Response};
use axum::routing::{any, get};
use axum::serve::ListenerExt;
use futures_util::{StreamExt, stream};
use serde_json::json;
use tokio::sync::oneshot;
use tower_http::services::ServeDir;

/// Where Debian's `python3.11-doc` puts its pages.
const PYTHON_DOCS: &str = "/usr/share/doc/python3.11/html";

type Params = Query<BTreeMap<String, String>>;

/// A server on a free loopback port. It stops when dropped.
pub struct Site {
    port: u16,
    running: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

impl Site {
    /// Starts serving, on a thread of its own.
    pub fn start() -> Site {
        Self::with(Router::new())
    }

    /// The same, with more addresses.
    pub fn with(more: Router) -> Site {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).expect("a free loopback port");
        let port = listener.local_addr().expect("the listener's address").port();
        let (stop, stopped) = oneshot::channel();
        let thread = thread::spawn(move || serve(listener, more, stopped));
        Site { port, running: Some((stop, thread)) }
    }

    /// The full address of `path`, which may start with a slash or not.
    pub fn url(&self, path: &str) -> String {
        format!("http://127.0.0.1:{}/{}", self.port, path.trim_start_matches('/'))
    }

    /// This server under an origin that the browser takes for another site, and so gives another process.
    pub fn other_site(&self) -> String {
        format!("http://localhost:{}", self.port)
    }
}

impl Drop for Site {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.running.take() {
            drop(stop);
            let _ = thread.join();
        }
    }
}

/// Stops by dropping the runtime: a graceful shutdown would wait for `/never`.
fn serve(listener: TcpListener, more: Router, stopped: oneshot::Receiver<()>) {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().expect("the site's runtime");
    runtime.block_on(async {
        listener.set_nonblocking(true).expect("a non-blocking listener");
        let listener = tokio::net::TcpListener::from_std(listener).expect("a listener on the runtime");
        // Files are sent as headers and then a body, which Nagle's algorithm would hold back for 40 ms.
        let listener = listener.tap_io(|connection| {
            let _ = connection.set_nodelay(true);
        });
        tokio::spawn(axum::serve(listener, routes().merge(more)).into_future());
        let _ = stopped.await;
    });
}

fn routes() -> Router {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    Router::new()
        .route("/markup", get(markup))
        .route("/status/{code}", any(status))
        .route("/redirect", any(redirect))
        .route("/attachment", get(attachment))
        .route("/answer", any(answer))
        .route("/private", any(private))
        .route("/echo", any(echo))
        .route("/stream", get(event_stream))
        .route("/never", any(future::pending::<()>))
        .nest_service("/python", ServeDir::new(PYTHON_DOCS))
        .nest_service("/apps", ServeDir::new(root.join("tests/apps/dist")))
        .nest_service("/shop", ServeDir::new(root.join("scripts/shop")))
        .fallback_service(ServeDir::new(root.join("tests/pages")))
        .layer(middleware::from_fn(delay))
}

async fn delay(Query(params): Params, request: Request, next: Next) -> Response {
    if let Some(ms) = params.get("delay").and_then(|ms| ms.parse().ok()) {
        tokio::time::sleep(Duration::from_millis(ms)).await;
    }
    next.run(request).await
}

async fn markup(Query(params): Params) -> Html<String> {
    Html(format!("<!doctype html>{}", params.get("html").map_or("", String::as_str)))
}

async fn status(extract::Path(code): extract::Path<u16>) -> Response {
    match StatusCode::from_u16(code) {
        Ok(StatusCode::NO_CONTENT) => StatusCode::NO_CONTENT.into_response(),
        Ok(status) => (status, Html(format!("<!doctype html><h1>Status {code}</h1>"))).into_response(),
        Err(error) => (StatusCode::BAD_REQUEST, error.to_string()).into_response(),
    }
}

async fn redirect(Query(params): Params) -> Redirect {
    Redirect::to(params.get("to").map_or("/redirect", String::as_str))
}

async fn attachment(Query(params): Params) -> impl IntoResponse {
    let given = |name: &str, usual: &str| params.get(name).map_or(usual, String::as_str).to_owned();
    let mut start = given("body", "A report.\n");
    let headers = [
        (header::CONTENT_DISPOSITION, format!("attachment; filename=\"{}\"", given("name", "report.txt"))),
        (header::CONTENT_LENGTH, start.len().to_string()),
        (header::CONTENT_TYPE, "application/zip".to_owned()),
        (header::ETAG, "\"1\"".to_owned()),
    ];
    let (rest, is_cut) = (start.split_off(start.len() / 2), params.contains_key("cut"));
    let pause = Duration::from_millis(given("pause", if is_cut { "300" } else { "0" }).parse().unwrap());
    let later = async move {
        tokio::time::sleep(pause).await;
        if is_cut { Err("cut") } else { Ok(rest) }
    };
    (headers, Body::from_stream(stream::iter([Ok(start)]).chain(stream::once(later))))
}

async fn event_stream() -> impl IntoResponse {
    let events = stream::iter([Ok::<_, &str>("data: first\n\n")]).chain(stream::pending());
    ([(header::CONTENT_TYPE, "text/event-stream"), (header::CACHE_CONTROL, "no-store")], Body::from_stream(events))
}

async fn answer(Query(mut params): Params) -> Response {
    let body = params.remove("body").unwrap_or_default();
    let response = params.iter().fold(Response::builder(), |response, (name, value)| response.header(name, value));
    response.body(body.into()).unwrap()
}

async fn private(method: Method, query: Params, headers: HeaderMap, body: Bytes) -> Response {
    if headers.get(header::AUTHORIZATION).is_some_and(|login| login == "Basic YWRhOm1vb24=") {
        return echo(method, query, headers, body).await.into_response();
    }
    (StatusCode::UNAUTHORIZED, [(header::WWW_AUTHENTICATE, "Basic realm=\"moon\"")], "Who are you?").into_response()
}

/// Plain text, because browsers differ in how they show `application/json`.
async fn echo(method: Method, Query(query): Params, headers: HeaderMap, body: Bytes) -> String {
    let headers: BTreeMap<_, _> =
        headers.iter().map(|(name, value)| (name.as_str(), String::from_utf8_lossy(value.as_bytes()))).collect();
    let body = String::from_utf8_lossy(&body);
    json!({ "method": method.as_str(), "query": query, "headers": headers, "body": body }).to_string()
}
