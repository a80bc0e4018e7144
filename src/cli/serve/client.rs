//! `moonhand run --server URL`: the script goes there whole, and its events come back as they happen.

use std::time::Duration;

use moonhand::journal::{Event, Level, Sink};
use moonhand::{Error, ErrorKind, Result, Script};
use reqwest::header;
use serde::Deserialize;
use serde_json::Value;
use url::Url;

use super::TOKEN;
use super::runs::{HEARTBEAT, Order, STREAM};
use crate::cli::output::Output;

/// A line of the stream, or the answer to a request that did not run.
#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Line {
    Print {
        text: String,
    },
    Emit {
        record: Value,
    },
    Log {
        level: Level,
        message: String,
    },
    Step {
        step: Value,
    },
    Result(Verdict),
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
struct Verdict {
    #[serde(default)]
    value: Value,
    error: Option<Error>,
}

/// The outer error is the server's or the connection's, and the inner the script's.
pub fn run_remotely(
    server: &Url,
    script: &Script,
    args: Vec<(String, String)>,
    timeout: Option<Duration>,
    output: &Output,
) -> Result<Result<Value>> {
    let order = Order {
        script: script.text().into_owned(),
        name: Some(script.name().to_owned()),
        args: Some(args.into_iter().map(|(name, value)| (name, value.into())).collect()),
        timeout: timeout.map(|it| it.as_secs_f64()),
    };
    crate::cli::executor()?.block_on(post(server, &order, output))
}

async fn post(server: &Url, order: &Order, output: &Output) -> Result<Result<Value>> {
    let origin = server.origin().ascii_serialization();
    let failed = |action: &str, cause: &dyn std::error::Error| to_connection_error(action, &origin, cause);
    let client = moonhand::net::http::client_for(server)?.read_timeout(HEARTBEAT * 4).build();
    let client = client.map_err(|cause| failed("cannot reach", &cause))?;
    let mut request = client.post(format!("{}/v1/run", server.as_str().trim_end_matches('/')));
    if let Ok(token) = std::env::var(TOKEN) {
        request = request.bearer_auth(token.trim());
    }
    let sending = request.header(header::ACCEPT, STREAM).json(order).send();
    let response = sending.await.map_err(|cause| failed("cannot reach", &cause))?;
    let status = response.status();
    if !status.is_success() {
        let refusal = response.json::<Verdict>().await.ok().and_then(|it| it.error);
        return Err(refusal.unwrap_or_else(|| Error::usage(format!("{origin} answered {status}"))));
    }
    let outcome = read_events(response, output, &origin).await;
    Ok(outcome.map_err(|error| error.with_note("the script may have run in part, or to its end")).flatten())
}

/// Passes the server's events to `output`. The outer error means that the outcome of the script is unknown.
async fn read_events(mut response: reqwest::Response, output: &Output, origin: &str) -> Result<Result<Value>> {
    let mut unread = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(|cause| to_connection_error("lost", origin, &cause))? {
        for piece in chunk.split_inclusive(|&byte| byte == b'\n') {
            unread.extend_from_slice(piece);
            if !piece.ends_with(b"\n") {
                continue;
            }
            match serde_json::from_slice(&std::mem::take(&mut unread))
                .map_err(|cause| to_connection_error("cannot read", origin, &cause))?
            {
                Line::Print { text } => output.on_event(&Event::Print(text)),
                Line::Emit { record } => output.on_event(&Event::Emit(record)),
                Line::Log { level, message } => output.on_event(&Event::Log { level, message }),
                Line::Step { step } => output.step(&step),
                Line::Result(Verdict { value, error }) => return Ok(error.map_or(Ok(value), Err)),
                Line::Other => {}
            }
        }
    }
    Err(Error::new(ErrorKind::Closed, format!("{origin} gave no result")))
}

fn to_connection_error(action: &str, origin: &str, cause: &dyn std::error::Error) -> Error {
    Error::new(ErrorKind::Closed, format!("{action} {origin}: {}", moonhand::net::http::root_cause(cause)))
}
