//! A WebSocket through which other tools share a connection. Each client gets a browser session of its own.

use std::collections::HashSet;
use std::sync::{Arc, Weak};

use futures_util::{SinkExt, StreamExt};
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use tokio::net::TcpStream;
use tokio::sync::mpsc;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::handshake::server::{Callback, ErrorResponse, Request, Response};
use tokio_tungstenite::tungstenite::http::StatusCode;

use super::connection::Caller;
use super::{CallError, Event, Listener, Session, websocket};
use crate::base::background::Server;
use crate::base::{Deadline, Error, ErrorKind, Result};

const HANDSHAKE: std::time::Duration = std::time::Duration::from_secs(10);

pub struct Bridge {
    /// Whoever knows it has the browser, so its path cannot be guessed.
    pub address: String,
    _server: Server,
}

impl Bridge {
    pub fn start(browser: Session) -> Result<Self> {
        let mut key = [0_u8; 16];
        (rustls::crypto::aws_lc_rs::default_provider().secure_random.fill(&mut key))
            .map_err(|_| Error::usage("the system gave no random numbers"))?;
        let path = format!("/devtools/browser/{:032x}", u128::from_le_bytes(key));
        let door = Door(path.clone());
        let server = Server::start(move |stream| {
            let (door, browser) = (door.clone(), browser.clone());
            async move { _ = serve(stream, door, browser).await }
        })?;
        Ok(Self { address: format!("ws://127.0.0.1:{}{path}", server.port), _server: server })
    }
}

#[derive(Clone)]
struct Door(String);

impl Callback for Door {
    fn on_request(self, request: &Request, response: Response) -> Result<Response, ErrorResponse> {
        if request.uri().path() == self.0 {
            return Ok(response);
        }
        let mut refusal = ErrorResponse::new(None);
        *refusal.status_mut() = StatusCode::NOT_FOUND;
        Err(refusal)
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Attachment {
    session_id: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Command {
    id: i64,
    method: String,
    params: Option<Box<RawValue>>,
    session_id: Option<String>,
}

struct Client {
    browser: Session,
    /// Its browser session, which it knows by no id.
    root: String,
    sessions: Mutex<HashSet<String>>,
    outgoing: mpsc::UnboundedSender<Message>,
}

async fn serve(stream: TcpStream, door: Door, browser: Session) -> Option<()> {
    let deadline = Deadline::after(HANDSHAKE);
    let accepting = tokio_tungstenite::accept_hdr_async_with_config(stream, door, Some(websocket::config()));
    let (mut sink, mut commands) = deadline.bound(accepting).await?.ok()?.split();
    let root: Attachment = browser.send_raw("Target.attachToBrowserTarget", &json!({})).reply(deadline).await.ok()?;
    let (outgoing, mut queued) = mpsc::unbounded_channel();
    let client = Arc::new(Client { browser, root: root.session_id, sessions: Mutex::default(), outgoing });
    client.follow(client.root.clone());
    loop {
        tokio::select! {
            message = queued.recv() => sink.send(message?).await.ok()?,
            message = commands.next() => {
                if let Message::Text(text) = message?.ok()? {
                    client.pass_on(serde_json::from_str(&text).ok()?);
                }
            }
        }
    }
}

impl Client {
    fn follow(self: &Arc<Self>, session: String) {
        self.browser.connection().session(&session, Arc::<Self>::downgrade(self));
        self.sessions.lock().insert(session);
    }

    /// `fields` is a message's JSON without its braces and its session.
    fn send(&self, session: &str, fields: std::fmt::Arguments<'_>) {
        let session = if session == self.root { String::new() } else { format!(",\"sessionId\":{}", json!(session)) };
        let _ = self.outgoing.send(Message::text(format!("{{{fields}{session}}}")));
    }

    fn pass_on(self: &Arc<Self>, Command { id, method, params, session_id }: Command) {
        let session = session_id.unwrap_or_else(|| self.root.clone());
        let (client, to) = (Arc::downgrade(self), session.clone());
        let answer = move |answer: Result<String, CallError>| {
            let Some(client) = Weak::upgrade(&client) else { return };
            let message = match answer {
                Ok(result) => return client.send(&to, format_args!("\"id\":{id},\"result\":{result}")),
                Err(CallError::Refused(why)) => why,
                Err(other) => Error::from(other).summary().to_owned(),
            };
            client.send(&to, format_args!("\"id\":{id},\"error\":{}", json!({ "code": -32000, "message": message })));
        };
        if !self.sessions.lock().contains(&session) {
            answer(Err(CallError::Refused("Session with given id not found.".into())));
        } else if method == "Browser.close" {
            // A guest may leave, but the browser is not theirs to end.
            answer(Ok("{}".into()));
            let _ = self.outgoing.send(Message::Close(None));
        } else {
            let params = params.as_deref().map_or("{}", RawValue::get);
            let fields = format!("\"method\":{},\"params\":{params},\"sessionId\":{}}}", json!(method), json!(session));
            self.browser.connection().send(&session.into(), &fields, Some(Caller::InOrder(Box::new(answer))));
        }
    }

    fn unfollow(&self, session: &str) {
        self.browser.connection().fail_calls(session, &Error::new(ErrorKind::Closed, "Target closed"));
        self.browser.connection().forget_session(session);
    }
}

impl Listener for Client {
    fn on_event(self: Arc<Self>, session: &Session, event: &Event<'_>) {
        self.send(session.id(), format_args!("\"method\":{},\"params\":{}", Value::from(event.method), event.params));
        match event.method {
            "Target.attachedToTarget" => {
                event.params().into_iter().for_each(|it: Attachment| self.follow(it.session_id))
            }
            "Target.detachedFromTarget" => {
                if let Some(Attachment { session_id }) = event.params() {
                    self.sessions.lock().remove(&session_id);
                    self.unfollow(&session_id);
                }
            }
            _ => {}
        }
    }

    fn on_disconnect(&self, _: &Error) {
        let _ = self.outgoing.send(Message::Close(None));
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        std::mem::take(self.sessions.get_mut()).iter().for_each(|session| self.unfollow(session));
        drop(self.browser.send_raw("Target.detachFromTarget", &json!({ "sessionId": self.root })));
    }
}
