//! The verbs, as globals and as a page's methods.

use std::collections::BTreeMap;
use std::marker::PhantomData;
use std::sync::Arc;

use mlua::{Table, Value};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value as Json, json};

use super::custom_model::LuaModel;
use crate::base::{Error, Millis, Result, unknown_name};
use crate::browser::{DialogAnswer, Locator, Page, Query};
use crate::journal::Meta;
use crate::lua::arguments::{Argument, Call, Caller, whole_floats_to_integers};
use crate::lua::binding::{Binding, Bindings, Owner, Receiver, Returned, same_page};
use crate::lua::convert;
use crate::lua::handle::Handle;
use crate::verbs::{ActResult, CacheUse, Instruction, ModelChoice, VerbOptions, Verbs, classify_arguments};

pub(super) fn register(all: &mut Vec<Binding>) {
    for owner in [Owner::Table("_G"), Owner::Class("Page")] {
        Bindings(owner, all).step("act", act).look("observe", observe).look("extract", extract).look("verify", verify);
    }
}

/// The verbs, and the page that they work on: the one that was named, its scope's, or the active one.
pub(super) struct On(pub Verbs, pub Page);

impl Receiver for On {
    async fn bind(handle: Option<Handle>, call: &Call) -> Result<Self> {
        let named = if let Some(Handle::Page(page)) = &handle { Some(page) } else { call.pages.first() };
        let page = match named {
            Some(page) => same_page(page, &call.pages, &call.session).map(|()| page)?.open(&call.session).await?,
            None => call.session.active_page().await?,
        };
        Ok(Self(call.session.verbs(), page))
    }

    fn subject(&self) -> Option<Locator> {
        self.1.subject()
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Given {
    timeout: Option<Millis>,
    variables: Option<Variables>,
    scope: Option<Query>,
    ignore: Option<Ignored>,
    model: Option<String>,
    cache: Option<CacheOption>,
    meta: bool,
    optional: bool,
    dialog: Option<DialogAnswer>,
    locale: Option<String>,
    uploads: Option<Vec<String>>,
    evidence: Option<String>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a table of names and values")]
enum Variables {
    Named(BTreeMap<String, Json>),
    None([(); 0]),
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a locator or a list of them")]
enum Ignored {
    Several(Vec<Query>),
    One(Query),
}

#[derive(Deserialize)]
#[serde(untagged, deny_unknown_fields, expecting = "expected false, or { threshold = n } with n from 1")]
enum CacheOption {
    Switch(bool),
    Threshold { threshold: std::num::NonZeroU32 },
}

/// Which options one verb has.
pub(super) trait Own: Send + 'static {
    const SHARED: &[&str] = &["timeout", "variables", "scope", "ignore", "model", "cache", "meta"];
    const NAMES: &[&str] = &[];
    /// Those that its binding reads for itself.
    const APART: &[&str] = &[];
}

struct Plain;
pub(super) struct Acting;
struct Verifying;
struct Extracting;

impl Own for Plain {}

impl Own for Acting {
    const NAMES: &[&str] = &["optional", "dialog", "uploads"];
}

impl Own for Verifying {
    const NAMES: &[&str] = &["evidence"];
}

impl Own for Extracting {
    const NAMES: &[&str] = &["locale"];
}

pub(super) struct Options<V> {
    pub options: VerbOptions,
    pub with_meta: bool,
    /// The table as it was given.
    pub given: Table,
    verb: PhantomData<V>,
}

impl<V: Own> Argument for Options<V> {
    fn take(call: &mut Call) -> Result<Self> {
        let (mut value, mut custom) = (call.next(), None);
        let table = value.as_table().cloned().map_or_else(|| call.lua.create_table(), Ok)?;
        if value.is_table() {
            // A model of the script's own holds a function, so it is taken out before the rest is read.
            let (rest, known) = (call.lua.create_table()?, Self::options().unwrap_or_default());
            for pair in table.pairs::<Value, Value>() {
                match pair.map(|(key, option)| (key.to_string().unwrap_or_default(), option))? {
                    (key, _) if !known.contains(&key.as_str()) => {
                        return Err(unknown_name(&format!("option of {}:", call.name), &key, &known));
                    }
                    (key, Value::Table(model)) if key == "model" => custom = Some(LuaModel::new(&call.lua, &model)?),
                    (key, _) if V::APART.contains(&key.as_str()) => {}
                    (key, option) => rest.raw_set(key, option)?,
                }
            }
            value = Value::Table(rest);
        }
        let given: Given = call.read(&value)?;
        let variable = |(name, value): (String, Json)| match value {
            Json::String(text) => Ok((name, text)),
            Json::Number(_) | Json::Bool(_) => Ok((name, value.to_string())),
            _ => Err(Error::usage(format!("the variable {name} must be text or a number"))),
        };
        let options = VerbOptions {
            variables: match given.variables {
                Some(Variables::Named(named)) => named.into_iter().map(variable).collect::<Result<_>>()?,
                _ => BTreeMap::new(),
            },
            scope: given.scope,
            ignore: match given.ignore {
                Some(Ignored::Several(queries)) => queries,
                Some(Ignored::One(query)) => vec![query],
                None => Vec::new(),
            },
            model: custom
                .map(|it| ModelChoice::Custom(Arc::new(it)))
                .or(given.model.map(ModelChoice::Named))
                .unwrap_or_default(),
            timeout: given.timeout,
            cache: match given.cache {
                Some(CacheOption::Switch(false)) => CacheUse::Off,
                Some(CacheOption::Threshold { threshold }) => CacheUse::Threshold(threshold.get()),
                _ => CacheUse::default(),
            },
            optional: given.optional,
            dialog: given.dialog,
            locale: given.locale,
            uploads: given.uploads,
            evidence: given.evidence,
        };
        // The instruction of a verb is its first argument, or the text that an observed action types.
        let first_argument = call.taken.first().unwrap_or(&Json::Null);
        let arguments = &mut call.sensitive_arguments;
        *arguments = classify_arguments(
            first_argument.as_str().unwrap_or_default(),
            &options.variables,
            &call.session.host.secrets,
        )?;
        let action_arguments = first_argument["arguments"].as_array().into_iter().flatten();
        arguments.pending.extend(action_arguments.filter_map(Json::as_str).map(str::to_owned));
        Ok(Self { options, with_meta: given.meta, given: table, verb: PhantomData })
    }

    fn options() -> Option<Vec<&'static str>> {
        Some([V::SHARED, V::NAMES, V::APART].concat())
    }
}

impl<V> Options<V> {
    /// Reads one of the options that are [apart](Own::APART).
    pub fn read<T: DeserializeOwned>(&self, name: &str) -> Result<T> {
        let mut json = convert::to_data(&self.given.raw_get(name)?)?;
        whole_floats_to_integers(&mut json);
        let wrong = |cause: serde_json::Error| cause.to_string().replace("unknown variant", "there is no");
        serde_json::from_value(json).map_err(|cause| Error::usage(format!("bad option `{name}`: {}", wrong(cause))))
    }

    pub fn answer(&self, value: Json, objects: Vec<(&'static str, Handle)>, meta: Meta) -> Returned {
        Returned::Answer { value, objects, meta: Box::new(meta), shown: self.with_meta }
    }
}

impl Argument for Instruction {
    fn take(call: &mut Call) -> Result<Self> {
        match call.next() {
            action @ Value::Table(_) => call.read(&action).map(Self::Action),
            text => call.read(&text).map(Self::Text),
        }
    }
}

/// An instruction, where the call starts with one.
struct MaybeText(Option<String>);

impl Argument for MaybeText {
    fn take(call: &mut Call) -> Result<Self> {
        if call.values.front().is_some_and(Value::is_table) { Ok(Self(None)) } else { Argument::take(call).map(Self) }
    }
}

/// A schema from the `schema` builder, where one comes next.
struct MaybeSchema(Option<Json>);

impl Argument for MaybeSchema {
    fn take(call: &mut Call) -> Result<Self> {
        let next = call.values.front().and_then(Value::as_table);
        match next.map(|table| table.raw_get::<Value>("json_schema")).transpose()? {
            Some(schema @ Value::Table(_)) => {
                call.next();
                let mut schema: serde_json::Map<String, Json> = call.read(&schema)?;
                schema.retain(|_, value| *value != json!([]));
                Ok(Self(Some(schema.into())))
            }
            _ if next.is_some_and(|table| table.contains_key("type").unwrap_or(false)) => {
                Err(call.wrong("this looks like a JSON Schema").with_hint("wrap it: schema.json({ ... })"))
            }
            _ => {
                if call.values.front().is_some_and(Value::is_nil) {
                    call.next();
                }
                Ok(Self(None))
            }
        }
    }
}

async fn act(
    On(verbs, page): On,
    instruction: Instruction,
    options: Options<Acting>,
    caller: Caller,
) -> Result<Returned> {
    verbs.act(&page, &instruction, &options.options).await.map(|acted| after_act(acted, &options, &caller))
}

/// The verbs follow a popup that the step has opened.
pub(super) fn after_act(
    (result, meta): (Option<ActResult>, Meta),
    options: &Options<Acting>,
    caller: &Caller,
) -> Returned {
    let popup = result.as_ref().and_then(|result| result.popup.clone()).inspect(|popup| caller.session.activate(popup));
    let download =
        result.as_ref().and_then(|result| result.download.clone()).map(|it| ("download", Handle::Download(it)));
    let objects = popup.map(|popup| ("popup", Handle::page(popup))).into_iter().chain(download).collect();
    options.answer(json!(result), objects, meta)
}

async fn observe(On(verbs, page): On, MaybeText(instruction): MaybeText, options: Options<Plain>) -> Result<Returned> {
    let (actions, meta) = verbs.observe(&page, instruction.as_deref(), &options.options).await?;
    Ok(options.answer(json!(actions), Vec::new(), meta))
}

async fn extract(
    On(verbs, page): On,
    MaybeText(instruction): MaybeText,
    MaybeSchema(schema): MaybeSchema,
    options: Options<Extracting>,
) -> Result<Returned> {
    let (data, meta) = verbs.extract(&page, instruction.as_deref(), schema.as_ref(), &options.options).await?;
    Ok(options.answer(data, Vec::new(), meta))
}

async fn verify(On(verbs, page): On, claim: String, options: Options<Verifying>) -> Result<Returned> {
    verbs.verify(&page, &claim, &options.options).await.map(|meta| options.answer(Json::Null, Vec::new(), meta))
}
