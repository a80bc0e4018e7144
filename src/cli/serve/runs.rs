//! `POST /v1/run`.

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use axum::Json;
use axum::body::Body;
use axum::extract::State;
use axum::extract::rejection::JsonRejection;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use futures_util::{StreamExt, stream};
use moonhand::base::Millis;
use moonhand::journal::{Event, Level};
use moonhand::{Error, ErrorKind, Result, Script, Settings};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use tokio::sync::{OwnedSemaphorePermit, mpsc};

use super::gauges::Counted;
use super::{Server, refusal};

pub const STREAM: &str = "application/x-ndjson";

/// How often a stream that has nothing to say says so, which keeps proxies and clients from giving it up.
pub const HEARTBEAT: Duration = Duration::from_secs(15);

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Order {
    pub script: String,
    pub name: Option<String>,
    pub args: Option<Map<String, Value>>,
    /// In seconds. It can only shorten the server's.
    pub timeout: Option<f64>,
}

pub(super) async fn run(
    State(server): State<Arc<Server>>,
    headers: HeaderMap,
    order: Result<Json<Order>, JsonRejection>,
) -> Response {
    let order = match order {
        Ok(Json(order)) if order.timeout.is_none_or(|seconds| seconds > 0.0) => order,
        Ok(_) => return refusal(StatusCode::BAD_REQUEST, Error::usage("`timeout` is a number of seconds above 0")),
        // 422 is for a script that fails.
        Err(JsonRejection::JsonDataError(it)) => return refusal(StatusCode::BAD_REQUEST, Error::usage(it.body_text())),
        Err(other) if other.status() == StatusCode::PAYLOAD_TOO_LARGE => {
            return refusal(
                other.status(),
                Error::usage("the request is too large").with_hint("the server's --max-body raises the limit"),
            );
        }
        Err(other) => return refusal(other.status(), Error::usage(other.body_text())),
    };
    if server.is_stopping.load(Ordering::Relaxed) {
        return refusal(StatusCode::SERVICE_UNAVAILABLE, Error::new(ErrorKind::Closed, "the server is stopping"));
    }
    let Ok(place) = server.places.clone().try_acquire_owned() else {
        server.gauges.refused.inc();
        let full = Error::new(ErrorKind::Limit, "the server's queue is full").with_hint("try again shortly");
        return ([(header::RETRY_AFTER, "1")], refusal(StatusCode::TOO_MANY_REQUESTS, full)).into_response();
    };
    // The sandbox's limit on output bounds what can wait here.
    let (sender, events) = mpsc::unbounded_channel();
    let running = server.take_turn(order, place, sender);
    let wants_stream = headers.get_all(header::ACCEPT).iter().any(|it| it.to_str().is_ok_and(|it| it.contains(STREAM)));
    if wants_stream { streamed(running, events) } else { whole(running.await, events) }
}

impl Server {
    /// A client that hangs up drops this, which stops its script.
    async fn take_turn(
        self: Arc<Self>,
        order: Order,
        _place: OwnedSemaphorePermit,
        events: mpsc::UnboundedSender<Event>,
    ) -> Result<Value> {
        let waiting = Counted::new(&self.gauges.waiting);
        let _turn = self.turns.acquire().await;
        drop(waiting);
        let (_running, start, server) = (Counted::new(&self.gauges.running), Instant::now(), self.clone());
        let timeout = order.timeout.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()).map(Millis);
        let child = self.runtime.child().settings(Settings { timeout, ..self.runtime.settings().clone() });
        let child = order.args.into_iter().flatten().fold(child, |child, (name, value)| child.arg(name, value));
        let child = child.on_event(move |event: &Event| {
            server.gauges.count_event(event);
            let _ = events.send(event.clone());
        });
        let outcome = child.build()?.run(&Script::new(order.name.as_deref().unwrap_or("script"), order.script)).await;
        self.gauges.seconds.observe(start.elapsed().as_secs_f64());
        self.gauges.count_run(outcome.as_ref().map_or_else(|error| error.kind().to_string(), |_| "passed".into()));
        outcome
    }
}

fn verdict(outcome: Result<Value>) -> Value {
    outcome.map_or_else(|error| json!({ "ok": false, "error": error }), |value| json!({ "ok": true, "value": value }))
}

fn whole(outcome: Result<Value>, mut events: mpsc::UnboundedReceiver<Event>) -> Response {
    let status = match &outcome {
        Ok(_) => StatusCode::OK,
        Err(error) if error.is_browser_lost() => StatusCode::BAD_GATEWAY,
        Err(_) => StatusCode::UNPROCESSABLE_ENTITY,
    };
    let (mut answer, mut records, mut printed, mut log) = (verdict(outcome), Vec::new(), Vec::new(), Vec::new());
    while let Ok(event) = events.try_recv() {
        match event {
            Event::Emit(record) => records.push(record),
            Event::Print(line) => printed.push(line),
            Event::Log { level, message } if level > Level::Debug => {
                log.push(json!({ "level": level, "message": message }))
            }
            _ => {}
        }
    }
    (answer["records"], answer["printed"], answer["log"]) = (records.into(), printed.into(), log.into());
    (status, Json(answer)).into_response()
}

fn streamed(
    running: impl Future<Output = Result<Value>> + Send + 'static,
    events: mpsc::UnboundedReceiver<Event>,
) -> Response {
    // A task of its own, so that a client which reads slowly does not keep its turn. It ends with the set.
    let mut run = tokio::task::JoinSet::new();
    run.spawn(running);
    let lines = stream::unfold(Some((run, events)), async |state| {
        let (mut run, mut events) = state?;
        let outcome = tokio::select! {
            biased;
            Some(event) = events.recv() => return Some((vec![json!(event)], Some((run, events)))),
            ended = run.join_next() => ended?.unwrap_or_else(|cause| Err(Error::host(cause))),
            () = tokio::time::sleep(HEARTBEAT) => return Some((vec![json!({ "type": "heartbeat" })], Some((run, events)))),
        };
        let mut end = verdict(outcome);
        end["type"] = "result".into();
        Some((std::iter::from_fn(|| events.try_recv().ok()).map(|event| json!(event)).chain([end]).collect(), None))
    });
    let text =
        lines.map(|lines: Vec<Value>| Ok::<String, Infallible>(lines.iter().map(|line| format!("{line}\n")).collect()));
    ([(header::CONTENT_TYPE, STREAM), (header::CACHE_CONTROL, "no-store")], Body::from_stream(text)).into_response()
}
