//! `agent`. Its loop is in `stdlib/agent`; this gives it its options and its route.

use std::num::NonZeroU32;
use std::sync::atomic::Ordering;

use mlua::{Function, Lua, Table, Value};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Json, json};

use super::verbs::{On, Options, Own};
use crate::base::{Error, ErrorKind, Result};
use crate::journal::OpenStep;
use crate::lua::arguments::Caller;
use crate::lua::binding::{Binding, Bindings, Owner, Returned};
use crate::lua::handle::Handle;
use crate::lua::{convert, errors};
use crate::verbs::{PAGE_PROMPT, chooses};

const USUAL_MAX_STEPS: u32 = 40;

macro_rules! parts {
    ($($name:literal),+) => { [$(($name, include_str!(concat!("../../../stdlib/agent/", $name, ".lua")))),+] };
}

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Engine {
    #[default]
    Verbs,
    Tools,
    Vision,
}

struct Pursuing;

impl Own for Pursuing {
    const SHARED: &[&str] = &["timeout", "variables", "model", "cache", "meta"];
    const APART: &[&str] = &["engine", "max_steps", "output", "tools", "system_prompt", "execution_model", "on_step"];
}

pub(super) fn register(all: &mut Vec<Binding>) {
    for owner in [Owner::Table("_G"), Owner::Class("Page")] {
        Bindings(owner, all).step("agent", agent);
    }
    Bindings(Owner::Table("host"), all)
        .add("active_page", async |caller: Caller| caller.session.active_page().await.map(Handle::page))
        .add("chooses", async |_: Caller, text: String| Ok(chooses(&text, "")))
        .add("raise", async |_: Caller, kind: ErrorKind, summary: String, notes: Vec<String>| {
            Err::<(), _>(notes.into_iter().fold(Error::new(kind, summary), Error::with_note))
        })
        .add("check_schema", check_schema)
        .add("set_replaying", async |_: Caller, is_on: bool| {
            OpenStep::current().iter().for_each(|step| step.is_replaying.store(is_on, Ordering::Relaxed));
            Ok(())
        });
}

async fn check_schema(_: Caller, mut schema: Map<String, Json>, value: Json) -> Result<()> {
    schema.retain(|_, part| *part != json!([]));
    let value = if value == json!([]) { json!({}) } else { value };
    let validator = jsonschema::validator_for(&schema.into()).map_err(|cause| Error::usage(cause.to_string()))?;
    validator
        .validate(&value)
        .map_err(|cause| Error::new(ErrorKind::Schema, format!("the input does not fit: {cause}")))
}

/// Each part is given the table of those before it. They are compiled at the first call.
fn load(lua: &Lua) -> mlua::Result<Table> {
    let host: Table = lua.named_registry_value("moonhand.host")?;
    if let Some(parts) = host.raw_get("agent")? {
        return Ok(parts);
    }
    let parts = lua.create_table_from([("host", &host)])?;
    for (name, source) in parts!("goal", "steps", "vision", "engines", "prompt", "script", "loop") {
        parts.raw_set(name, lua.load(source).set_name("=moonhand").call::<Value>(&parts)?)?;
    }
    host.raw_set("agent", &parts).map(|()| parts)
}

async fn agent(
    On(verbs, page): On,
    goal: String,
    options: Options<Pursuing>,
    Caller { lua, session }: Caller,
) -> Result<Returned> {
    let engine = options.read::<Option<Engine>>("engine")?.unwrap_or_default();
    let max_steps = options.read::<Option<NonZeroU32>>("max_steps")?.map_or(USUAL_MAX_STEPS, NonZeroU32::get);
    let system_prompt: Option<String> = options.read("system_prompt")?;
    let main: Table = load(&lua)?.raw_get("loop")?;
    let (check, pursue): (Function, Function) = (main.raw_get("check")?, main.raw_get("pursue")?);
    let given = Value::Table(options.given.clone());
    let (terms, _) = errors::call_for_two(&lua, &check, vec![given.clone()]).await?;
    let terms = json!({ "engine": engine, "system_prompt": system_prompt, "with": convert::to_data(&terms)? });
    session.activate(&page);
    let (lua, settled) = (&lua, json!({ "engine": engine, "max_steps": max_steps, "legend": PAGE_PROMPT }));
    let run = |objective| async move {
        let arguments = vec![convert::from_json(lua, &json!(objective))?, convert::from_json(lua, &settled)?, given];
        let (result, route) = errors::call_for_two(lua, &pursue, arguments).await?;
        Ok((convert::to_data(&result)?, Some(convert::to_data(&route)?).filter(|route| !route.is_null())))
    };
    let (result, meta) = verbs.follow_route(&page, &goal, terms, &options.options, run).await?;
    Ok(options.answer(result, Vec::new(), meta))
}
