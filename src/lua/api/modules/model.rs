//! The `model` module: what the verbs and the agent are made of.

use mlua::Value;
use serde::Deserialize;
use serde_json::{Map, Value as Json, json};

use crate::base::{Error, Result};
use crate::journal::{Meta, Source};
use crate::lua::api::verbs::{Acting, On, Options, Own, after_act};
use crate::lua::arguments::Caller;
use crate::lua::binding::{Binding, Bindings, Owner, Returned};
use crate::lua::convert;
use crate::model::{Image, Message, Request, Role};
use crate::verbs::{Proposal, ViewOptions};

struct Generating;
struct Viewing;
struct Choosing;
struct Masking;

impl Own for Generating {
    const SHARED: &[&str] = &["model", "meta"];
    const APART: &[&str] = &["system", "messages", "schema", "image", "screen"];
}

impl Own for Viewing {
    const SHARED: &[&str] = &["timeout", "variables", "scope", "ignore"];
    const APART: &[&str] = &["max_tokens", "about", "picture", "fit_screenshot"];
}

impl Own for Choosing {
    const SHARED: &[&str] = &["model"];
}

impl Own for Masking {
    const SHARED: &[&str] = &["variables"];
}

pub(super) fn register(all: &mut Vec<Binding>) {
    Bindings(Owner::Module("model"), all)
        .add("generate", generate)
        .add("describe", describe)
        .add("view", view)
        .add("mask", async |caller: Caller, text: String, options: Options<Masking>| {
            Ok(caller.session.verbs().mask(&text, options.options.variables))
        })
        .step("act", act);
}

async fn generate(caller: Caller, options: Options<Generating>) -> Result<Returned> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Said {
        role: Role,
        content: String,
    }
    let said: Vec<Said> = options.read("messages")?;
    let mut messages: Vec<_> = said.into_iter().map(|it| Message::new(it.role, it.content)).collect();
    let first = messages.first_mut().ok_or_else(|| Error::usage("generate needs a message"))?;
    first.image = options.given.raw_get::<Option<mlua::BString>>("image")?.map(|bytes| Image::new(&bytes));
    let mut schema: Map<String, Json> = options.read("schema")?;
    let schema = schema.remove("json_schema").unwrap_or(schema.into());
    if schema["type"] != "object" {
        return Err(Error::usage("the schema of generate must be that of an object"));
    }
    let request = Request {
        system: options.read::<Option<String>>("system")?.unwrap_or_default(),
        messages,
        schema,
        is_screen: options.read::<Option<bool>>("screen")?.unwrap_or_default(),
    };
    let (answer, usage) = caller.session.verbs().generate(&options.options.model, request).await?;
    Ok(options.answer(answer, Vec::new(), Meta { source: Source::Model, usage, ..Meta::default() }))
}

async fn describe(caller: Caller, options: Options<Choosing>) -> Result<Option<Json>> {
    let model = caller.session.verbs().model(&options.options.model).await?;
    Ok(model.map(|model| json!({ "name": model.name(), "prompt_limit": model.prompt_limit() })))
}

async fn view(On(verbs, page): On, options: Options<Viewing>, Caller { lua, .. }: Caller) -> Result<Returned> {
    let wanted = ViewOptions {
        max_tokens: options.read("max_tokens")?,
        about: options.read::<Option<String>>("about")?.unwrap_or_default(),
        picture: options.read::<Option<bool>>("picture")?.unwrap_or_default(),
        fit_screenshot: options.read::<Option<bool>>("fit_screenshot")?.unwrap_or_default(),
    };
    let view = verbs.view(&page, &wanted, &options.options).await?;
    let value = convert::from_json(&lua, &json!(view))?;
    if let (Value::Table(fields), Some(picture)) = (&value, view.picture) {
        fields.raw_set("picture", lua.create_string(picture)?)?;
    }
    Ok(Returned::Lua(value))
}

async fn act(
    On(verbs, page): On,
    instruction: String,
    choice: Proposal,
    options: Options<Acting>,
    caller: Caller,
) -> Result<Returned> {
    verbs.act_as(&page, &instruction, choice, &options.options).await.map(|acted| after_act(acted, &options, &caller))
}
