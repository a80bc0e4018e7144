//! `moonhand serve`: scripts over HTTP, each in a fresh sandbox on one warm browser.

mod access;
mod client;
mod connections;
mod gauges;
mod runs;

use std::net::SocketAddr;
use std::num::{NonZeroU32, NonZeroUsize};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use axum::extract::{DefaultBodyLimit, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router, middleware};
use clap::Args;
use moonhand::{Error, Result, Runtime};
use serde_json::json;
use tokio::sync::Semaphore;

pub use self::client::run_remotely;
use self::connections::{ConnectionLimits, bind_listener, serve_connections};
use self::gauges::Gauges;
use super::flags::Flags;
use super::output::tell;
use super::{PASSED, drive_service, watchdog};

const OPENAPI: &str = include_str!("openapi.json");

/// The environment variable that holds the token, for the server and for `run --server`.
const TOKEN: &str = "MOONHAND_TOKEN";

/// How long clients get to take their answers, once the last run has ended.
const FAREWELL: Duration = Duration::from_secs(5);

/// The default number of connections beyond `--jobs` and `--queue`, for health checks, rejections and idle clients.
const SPARE_CONNECTION_COUNT: usize = 256;

#[derive(Args)]
pub struct Arguments {
    /// Where to listen. Port 0 takes a free one
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:7070")]
    listen: SocketAddr,
    /// Ask for no token, on loopback only. Otherwise it is MOONHAND_TOKEN, or one is made and shown
    #[arg(long)]
    no_token: bool,
    /// How many scripts run at once
    #[arg(long, value_name = "N", default_value = "4")]
    jobs: NonZeroUsize,
    /// How many more may wait; the next gets 429
    #[arg(long, value_name = "N", default_value = "64")]
    queue: u32,
    /// The largest request
    #[arg(long, value_name = "KIB", default_value = "1024")]
    max_body: u32,
    /// The maximum number of open connections; further clients wait [default: --jobs + --queue + 256]
    #[arg(long, value_name = "N")]
    max_connections: Option<NonZeroUsize>,
    /// Close a connection whose client is idle, or stalls while it sends or reads, for this long
    #[arg(long, value_name = "SECONDS", default_value = "30")]
    client_timeout: NonZeroU32,
    #[command(flatten)]
    flags: Flags,
}

struct Server {
    runtime: Runtime,
    token: Option<String>,
    /// A run holds one of these from its arrival, and one of `turns` as well while it runs.
    places: Arc<Semaphore>,
    turns: Arc<Semaphore>,
    is_stopping: AtomicBool,
    gauges: Gauges,
}

pub fn run(
    Arguments { listen, no_token, jobs, queue, max_body, max_connections, client_timeout, flags }: Arguments,
) -> Result<u8> {
    if no_token && !listen.ip().is_loopback() {
        return Err(Error::usage(format!("with no token, anybody who reaches {listen} could run scripts")));
    }
    let runtime = flags.service()?;
    let given = std::env::var(TOKEN).ok().map(|it| it.trim().to_owned()).filter(|it| !it.is_empty());
    let made = (given.is_none() && !no_token).then(access::new_token).transpose()?;
    let jobs = u32::try_from(jobs.get()).unwrap_or(u32::MAX).min(1 << 16);
    let places = jobs + queue.min(1 << 20);
    let limits = ConnectionLimits {
        max_connection_count: max_connections.map_or(places as usize + SPARE_CONNECTION_COUNT, NonZeroUsize::get),
        client_timeout: Duration::from_secs(client_timeout.get().into()),
    };
    let server = Arc::new(Server {
        runtime: runtime.clone(),
        token: given.or(made.clone()).filter(|_| !no_token),
        places: Arc::new(Semaphore::new(places as usize)),
        turns: Arc::new(Semaphore::new(jobs as usize)),
        is_stopping: false.into(),
        gauges: Gauges::new(),
    });
    let serving = async {
        let cannot_listen = |cause| Error::usage(format!("cannot listen on {listen}: {cause}"));
        let signal = watchdog::next_signal(runtime.stop().clone()).map_err(cannot_listen)?;
        let listener = bind_listener(listen).map_err(cannot_listen)?;
        runtime.browser().await?;
        made.iter().for_each(|token| tell(&format!("{TOKEN}={token}")));
        tell(&format!("listening on http://{}", listener.local_addr().map_err(cannot_listen)?));
        let (close, closed) = tokio::sync::oneshot::channel::<()>();
        let shutdown = async { drop(closed.await) };
        let http = tokio::spawn(serve_connections(listener, routes(server.clone(), max_body), limits, shutdown));
        signal.await;
        server.drain(places).await.map_err(cannot_listen)?;
        drop(close);
        let _ = tokio::time::timeout(FAREWELL, http).await;
        Ok(PASSED)
    };
    drive_service(&runtime, serving)?
}

impl Server {
    /// Takes no more runs, and waits for those that it has taken. Another signal stops them.
    async fn drain(&self, places: u32) -> std::io::Result<()> {
        let signal = watchdog::next_signal(self.runtime.stop().clone())?;
        self.is_stopping.store(true, Ordering::Relaxed);
        tell("stopping when the runs have ended; a second signal stops them");
        tokio::select! {
            _ = self.places.acquire_many(places) => {}
            _ = signal => self.runtime.stop().cancel("the server was stopped", None),
        }
        Ok(())
    }
}

fn routes(server: Arc<Server>, max_body: u32) -> Router {
    Router::new()
        .route("/v1/run", post(runs::run))
        .route("/metrics", get(metrics))
        .route_layer(middleware::from_fn_with_state(server.clone(), access::check))
        .route("/health", get(health))
        .route("/openapi.json", get(async || ([(header::CONTENT_TYPE, "application/json")], OPENAPI)))
        .fallback(async || {
            refusal(StatusCode::NOT_FOUND, Error::usage("there is nothing here").with_hint("see /openapi.json"))
        })
        .method_not_allowed_fallback(async || {
            refusal(
                StatusCode::METHOD_NOT_ALLOWED,
                Error::usage("that is not its method").with_hint("see /openapi.json"),
            )
        })
        .layer(DefaultBodyLimit::max(max_body as usize * 1024))
        .with_state(server)
}

/// The answer to a request that did not run.
fn refusal(status: StatusCode, error: Error) -> Response {
    (status, Json(json!({ "ok": false, "error": error }))).into_response()
}

async fn health(State(server): State<Arc<Server>>) -> Response {
    let (status, word) = match server.is_stopping.load(Ordering::Relaxed) {
        true => (StatusCode::SERVICE_UNAVAILABLE, "stopping"),
        false if server.runtime.browser().await.is_err() => (StatusCode::SERVICE_UNAVAILABLE, "no browser"),
        false => (StatusCode::OK, "ok"),
    };
    (status, Json(json!({ "status": word }))).into_response()
}

async fn metrics(State(server): State<Arc<Server>>) -> impl IntoResponse {
    ([(header::CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")], server.gauges.text())
}
