//! A model that a script has written: `{ generate = function(request) ... end }`.

use futures_util::future::BoxFuture;
use mlua::{Function, Lua, Table, Value};

use crate::base::{Error, Result, Usage};
use crate::lua::{convert, errors};
use crate::model::{Model, Reply, Request};

pub(super) struct LuaModel {
    lua: Lua,
    generate: Function,
    name: String,
    prompt_limit: Option<usize>,
}

impl LuaModel {
    pub fn new(lua: &Lua, table: &Table) -> Result<Self> {
        let wrong = |_| {
            Error::usage(
                "a model of your own is { generate = function(request) ... end }, with name and prompt_limit if you like",
            )
        };
        Ok(Self {
            lua: lua.clone(),
            generate: table.get("generate").map_err(wrong)?,
            name: table.get::<Option<String>>("name").map_err(wrong)?.unwrap_or_else(|| "the script's model".into()),
            prompt_limit: table.get("prompt_limit").map_err(wrong)?,
        })
    }
}

impl Model for LuaModel {
    fn name(&self) -> &str {
        &self.name
    }

    fn prompt_limit(&self) -> usize {
        self.prompt_limit.unwrap_or(crate::model::USUAL_PROMPT_LIMIT)
    }

    fn generate<'a>(&'a self, request: &'a Request) -> BoxFuture<'a, Result<Reply>> {
        Box::pin(async move {
            let request = convert::from_json(&self.lua, &serde_json::json!(request))?;
            let (answer, usage) = errors::call_for_two(&self.lua, &self.generate, vec![request]).await?;
            let text = match answer {
                Value::String(text) => text.to_string_lossy(),
                other => convert::to_data(&other)?.to_string(),
            };
            let usage = serde_json::from_value::<Option<Usage>>(convert::to_data(&usage)?);
            let usage =
                usage.map_err(|cause| Error::usage(format!("generate's second value is not its usage: {cause}")))?;
            Ok(Reply { text, usage: usage.unwrap_or_default() })
        })
    }
}
