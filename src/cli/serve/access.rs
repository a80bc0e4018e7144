//! Who may use the server.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use base64::Engine;
use moonhand::{Error, ErrorKind, Result};
use subtle::ConstantTimeEq;

use super::{Server, TOKEN, refusal};

pub fn new_token() -> Result<String> {
    let mut bytes = [0; 24];
    getrandom::fill(&mut bytes).map_err(|cause| Error::usage(format!("cannot make a token: {cause}")))?;
    Ok(base64::engine::general_purpose::URL_SAFE_NO_PAD.encode(bytes))
}

pub async fn check(State(server): State<Arc<Server>>, request: Request, next: Next) -> Response {
    let denied = |why| Error::new(ErrorKind::Permission, why);
    match &server.token {
        Some(token) if !bears(request.headers(), token) => {
            let error = denied("the server's token is missing or wrong")
                .with_hint(format!("send `Authorization: Bearer TOKEN`, as moonhand does with {TOKEN}"));
            ([(header::WWW_AUTHENTICATE, "Bearer")], refusal(StatusCode::UNAUTHORIZED, error)).into_response()
        }
        // Any site that the user has open could otherwise post to loopback.
        None if request.headers().contains_key(header::ORIGIN) || request.headers().contains_key("sec-fetch-site") => {
            refusal(StatusCode::FORBIDDEN, denied("a server with no token takes no request from a web page"))
        }
        _ => next.run(request).await,
    }
}

fn bears(headers: &HeaderMap, token: &str) -> bool {
    let given = headers.get(header::AUTHORIZATION).and_then(|it| it.to_str().ok()?.split_once(' '));
    given.is_some_and(|(scheme, given)| {
        scheme.eq_ignore_ascii_case("bearer") && given.trim().as_bytes().ct_eq(token.as_bytes()).into()
    })
}
