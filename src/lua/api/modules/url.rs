//! The `url` module.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Json};
use url::Url;

use super::values::{MaybeSecret, Public, text_or_secret};
use crate::base::address::{self, Fields};
use crate::base::{Error, Result};
use crate::lua::arguments::Caller;
use crate::lua::binding::{Binding, Bindings, Owner, Returned};

/// What `parse` gives and `build` takes.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Parts {
    scheme: Option<String>,
    username: Option<String>,
    password: Option<String>,
    host: Option<String>,
    port: Option<u16>,
    path: String,
    query: Option<Json>,
    fragment: Option<String>,
}

pub(super) fn register(all: &mut Vec<Binding>) {
    Bindings(Owner::Module("url"), all)
        .add("parse", parse)
        .add("build", build)
        .add("resolve", resolve)
        .add("with_query", with_query)
        .add("encode", async |_: Caller, text: MaybeSecret<String>| {
            Ok(text_or_secret(address::encode(&text.0), text.1))
        })
        .add("decode", async |_: Caller, text: MaybeSecret<String>| {
            Ok(text_or_secret(address::decode(&text.0)?, text.1))
        });
}

async fn parse(_: Caller, Public(text): Public<String>) -> Result<Parts> {
    let url = address::resolve(None, &text)?;
    Ok(Parts {
        scheme: Some(url.scheme().into()),
        username: Some(url.username()).filter(|name| !name.is_empty()).map(address::decode).transpose()?,
        password: url.password().map(address::decode).transpose()?,
        host: url.host_str().map(Into::into),
        port: url.port(),
        path: url.path().into(),
        query: Some(query_of(&url).into()),
        fragment: url.fragment().map(Into::into),
    })
}

/// A name that comes more than once has a list.
fn query_of(url: &Url) -> Map<String, Json> {
    let mut query = Map::new();
    for (name, value) in url.query_pairs() {
        match query.entry(name).or_insert(Json::Null) {
            none @ Json::Null => *none = value.into(),
            Json::Array(values) => values.push(value.into()),
            one => *one = vec![one.take(), value.into()].into(),
        }
    }
    query
}

async fn build(_: Caller, MaybeSecret(parts, is_secret): MaybeSecret<Parts>) -> Result<Returned> {
    let bad = |part: &str| Error::usage(format!("the {part} is missing, or does not fit in this address"));
    let scheme = parts.scheme.as_deref().unwrap_or("https");
    if scheme.contains(':') {
        return Err(bad("scheme"));
    }
    let start = match &parts.host {
        // Parsed alone, so that it cannot bring other parts with it.
        Some(host) => format!("{scheme}://{}", url::Host::parse(host).map_err(|_| bad("host"))?),
        None if matches!(scheme, "http" | "https" | "ws" | "wss" | "ftp") => return Err(bad("host")),
        None => format!("{scheme}:"),
    };
    let mut url = Url::parse(&start).map_err(|_| bad("scheme"))?;
    url.set_path(&parts.path);
    let encoded = |part: &Option<String>| part.as_deref().map(address::encode);
    encoded(&parts.username).map_or(Ok(()), |name| url.set_username(&name)).map_err(|()| bad("username"))?;
    encoded(&parts.password).map_or(Ok(()), |word| url.set_password(Some(&word))).map_err(|()| bad("password"))?;
    parts.port.map_or(Ok(()), |port| url.set_port(Some(port))).map_err(|()| bad("port"))?;
    address::set_query(&mut url, &parts.query.map(Fields::try_from).transpose()?.unwrap_or_default());
    url.set_fragment(parts.fragment.as_deref());
    Ok(text_or_secret(url, is_secret))
}

async fn resolve(_: Caller, base: MaybeSecret<String>, relative: MaybeSecret<String>) -> Result<Returned> {
    let url = address::resolve(Some(&address::resolve(None, &base.0)?), &relative.0)?;
    Ok(text_or_secret(url, base.1 || relative.1))
}

async fn with_query(_: Caller, text: MaybeSecret<String>, query: MaybeSecret<Fields>) -> Result<Returned> {
    let mut url = address::resolve(None, &text.0)?;
    address::set_query(&mut url, &query.0);
    Ok(text_or_secret(url, text.1 || query.1))
}
