//! The `http` module.

use std::time::Duration;

use mlua::{Function, Lua, LuaString, Table, Value};
use serde::Deserialize;
use serde_json::{Value as Json, json};

use crate::base::address::{self, Fields};
use crate::base::{Deadline, Error, ErrorKind, Millis, Result};
use crate::journal::Level;
use crate::lua::arguments::{Argument, Call, Caller, Raw};
use crate::lua::binding::{Binding, Bindings, Owner, Returned};
use crate::lua::convert;
use crate::net::http::{self, Client, Request, Response, Rules};

const TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Default, Deserialize)]
#[serde(default)]
struct Options {
    headers: Fields,
    query: Fields,
    json: Option<Json>,
    form: Option<Fields>,
    body: Option<String>,
    timeout: Option<Millis>,
    max_redirects: Option<u32>,
}

/// The options, and beside them the `body`, which need not be text as they must.
struct WithBody(Options, Option<Vec<u8>>);

impl Argument for WithBody {
    fn take(call: &mut Call) -> Result<Self> {
        let (mut given, mut bytes) = (call.next(), None);
        if let Some(table) = given.as_table()
            && let Value::String(body) = table.raw_get("body")?
        {
            let rest = call.lua.create_table_from(table.pairs::<Value, Value>().flatten())?;
            rest.raw_remove("body")?;
            (given, bytes) = (Value::Table(rest), Some(body.as_bytes().to_vec()));
        }
        let mut options: Options = call.read(&given)?;
        let body = bytes.or(options.body.take().map(String::into_bytes));
        Ok(Self(options, body))
    }

    fn options() -> Option<Vec<&'static str>> {
        Options::options()
    }
}

/// What the requests of one VM share.
#[derive(Clone)]
struct Shared {
    client: Client,
    response_metatable: Table,
}

pub(super) fn register(all: &mut Vec<Binding>) {
    Bindings(Owner::Module("http"), all).add("get", get).effect("post", post).effect("request", request);
    Bindings(Owner::Table("host"), all).add("response_text", response_text).add("response_json", response_json);
}

async fn get(caller: Caller, target: String, options: WithBody) -> Result<Returned> {
    request(caller, "GET".into(), target, options).await
}

async fn post(caller: Caller, target: String, options: WithBody) -> Result<Returned> {
    request(caller, "POST".into(), target, options).await
}

async fn request(
    caller: Caller,
    method: String,
    target: String,
    WithBody(options, body): WithBody,
) -> Result<Returned> {
    let Caller { lua, session } = caller;
    let mut url = address::resolve(session.base_url().as_ref(), &target)?;
    address::set_query(&mut url, &options.query);
    session.host.secrets.add_url_credentials(url.as_str())?;
    // Parsing may respell a secret in the address, as it does one in the host.
    session.host.secrets.authorize_destination(&target, &url.origin().ascii_serialization())?;
    let request = fill(Request::new(&method, url)?, &options, body)?;

    let usual = session.http_rules();
    let rules = Rules { max_redirects: options.max_redirects.unwrap_or(usual.max_redirects), ..usual };
    let shared = Shared::of(&lua)?;
    let outcome = shared.client.send(request, &rules, Deadline::of(options.timeout, TIMEOUT)).await;
    if let Some(blocked) = outcome.as_ref().err().filter(|error| error.kind() == ErrorKind::Blocked) {
        session.journal.log(Level::Debug, format!("blocked an http request: {}", blocked.summary()));
    }
    to_table(&lua, outcome?, shared.response_metatable)
}

fn fill(request: Request, options: &Options, body: Option<Vec<u8>>) -> Result<Request> {
    let request = options.headers.pairs().try_fold(request, |request, (name, value)| request.header(name, value))?;
    match (&options.json, &options.form, body) {
        (None, None, None) => Ok(request),
        (Some(json), None, None) => Ok(request.body(json.to_string().into(), "application/json")),
        (None, Some(form), None) => Ok(request.body(form.encoded().into(), "application/x-www-form-urlencoded")),
        (None, None, Some(body)) => Ok(request.body(body, "application/octet-stream")),
        _ => Err(Error::usage("a request has one body: give only one of `json`, `form` and `body`")),
    }
}

impl Shared {
    fn of(lua: &Lua) -> mlua::Result<Self> {
        if let Some(shared) = lua.app_data_ref::<Self>() {
            return Ok(shared.clone());
        }
        let host: Table = lua.named_registry_value("moonhand.host")?;
        let methods: [(_, Function); 2] = [("text", host.get("response_text")?), ("json", host.get("response_json")?)];
        let response_metatable = lua.create_table_from([("__index", lua.create_table_from(methods)?)])?;
        response_metatable.raw_set("__tostring", lua.create_function(|_, response: Table| describe(&response))?)?;
        // Every response gets it, without the check that a sandbox's `setmetatable` makes.
        response_metatable.raw_set("__metatable", false)?;
        let shared = Self { client: Client::default(), response_metatable };
        lua.set_app_data(shared.clone());
        Ok(shared)
    }
}

fn to_table(lua: &Lua, Response { status, url, headers, body }: Response, metatable: Table) -> Result<Returned> {
    let table = lua.create_table()?;
    table.raw_set("status", status)?;
    table.raw_set("ok", (200..300).contains(&status))?;
    table.raw_set("url", url.as_str())?;
    table.raw_set("headers", convert::from_json(lua, &json!(headers))?)?;
    table.raw_set("body", lua.create_string(body)?)?;
    table.set_metatable(Some(metatable))?;
    Ok(Returned::Lua(Value::Table(table)))
}

fn describe(response: &Table) -> mlua::Result<String> {
    Ok(format!("response {} from {}", response.get::<u16>("status")?, response.get::<String>("url")?))
}

fn receiver(Raw(value): Raw, method: &str) -> Result<Table> {
    value.as_table().cloned().ok_or_else(|| {
        Error::usage(format!("{method} is a method, and was called with a dot"))
            .with_hint(format!("write a colon: response:{method}()"))
    })
}

fn text_of(response: &Table) -> Result<String> {
    let content_type: Option<String> = response.get::<Table>("headers")?.get("content-type")?;
    Ok(http::text(&response.get::<LuaString>("body")?.as_bytes(), &content_type.unwrap_or_default()).into_owned())
}

async fn response_text(_: Caller, response: Raw) -> Result<Returned> {
    Ok(Returned::Bytes(text_of(&receiver(response, "text")?)?.into()))
}

async fn response_json(_: Caller, response: Raw) -> Result<Returned> {
    let response = receiver(response, "json")?;
    match crate::base::json::parse_json(&text_of(&response)?) {
        Ok(json) => Ok(Returned::Json(json)),
        Err(cause) => Err(Error::new(ErrorKind::Schema, format!("the {} is not JSON: {cause}", describe(&response)?))),
    }
}
