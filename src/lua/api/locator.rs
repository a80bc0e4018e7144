//! A locator's actions and readers.

use std::collections::BTreeMap;
use std::num::NonZeroU8;
use std::path::PathBuf;

use serde_json::Value as Json;

use super::modules::MaybeSecret;
use crate::base::Result;
use crate::browser::{Choice, ClickOptions, Deferred, Locator, Query, WaitOptions};
use crate::lua::arguments::{Caller, KeyName, Several};
use crate::lua::binding::{Binding, Bindings, Owner, Returned};
use crate::lua::convert;
use crate::lua::handle::{Handle, PageRef};
use crate::secrets::SensitiveText;

type Fields = BTreeMap<String, String>;

pub(super) fn register(all: &mut Vec<Binding>) {
    Bindings(Owner::Class("Locator"), all)
        .step("click", async |it: Locator, options| Ok(Deferred::Click(it, None, options)))
        .deferring()
        .step("dblclick", async |it: Locator, options| {
            Ok(Deferred::Click(it, None, ClickOptions { click_count: NonZeroU8::new(2), ..options }))
        })
        .deferring()
        .step("hover", async |it: Locator, options| it.hover(options).await)
        .step("fill", async |it: Locator, MaybeSecret(text, is_secret), options| {
            Ok(Returned::Deferred(Deferred::Fill(it, text, options).into(), is_secret))
        })
        .deferring()
        .step("clear", async |it: Locator, options| Ok(Deferred::Clear(it, options)))
        .deferring()
        .step("type", async |it: Locator, text: SensitiveText, options| it.type_sensitive(&text, options).await)
        .step("press", async |it: Locator, KeyName(key), options| Ok(Deferred::Press(it, key, options)))
        .deferring()
        .step("check", async |it: Locator, options| Ok(Deferred::Click(it, Some(true), options)))
        .deferring()
        .step("uncheck", async |it: Locator, options| Ok(Deferred::Click(it, Some(false), options)))
        .deferring()
        .step("select_option", async |it: Locator, choices: Several<Choice>, options| {
            it.select_option(&choices.0, options).await
        })
        .step("set_input_files", async |it: Locator, paths: Several<PathBuf>, options| {
            it.set_input_files(&paths.0, options).await
        })
        .step("drag_to", async |it: Locator, target: Query, options| it.drag_to(&it.page().find(target), options).await)
        .step("focus", async |it: Locator, options| it.focus(options).await)
        .look("scroll_into_view", async |it: Locator, options| it.scroll_into_view(options).await)
        .look("scroll_to", async |it: Locator, percent, options| it.scroll_to(percent, options).await)
        .look("scroll_until", async |it: Locator, target: Query, options| {
            it.scroll_until(&it.page().find(target), options).await
        })
        .add("highlight", async |it: Locator, options| it.highlight(options).await)
        .add("wait_for", async |it: Locator, options| Ok(Deferred::WaitFor(it, options)))
        .deferring()
        .add("all", all_matches)
        .add("count", async |it: Locator, options| it.count(options).await)
        .add("text_content", async |it: Locator, options| it.text_content(options).await)
        .add("inner_text", async |it: Locator, options| it.inner_text(options).await)
        .add("inner_html", async |it: Locator, options| it.inner_html(options).await)
        .add("input_value", async |it: Locator, options| it.input_value(options).await)
        .add("get_attribute", async |it: Locator, name: String, options| it.get_attribute(&name, options).await)
        .add("is_visible", async |it: Locator, options| it.is_visible(options).await)
        .add("is_enabled", async |it: Locator, options| it.is_enabled(options).await)
        .add("is_checked", async |it: Locator, options| it.is_checked(options).await)
        .add("bounding_box", async |it: Locator, options| it.bounding_box(options).await)
        .add("screenshot", async |it: Locator, options| it.screenshot(options).await.map(Returned::Bytes))
        .effect("evaluate", async |it: Locator, js: String, arg: Json, options| it.evaluate(&js, &arg, options).await)
        .add("all_texts", async |it: Locator, options| it.all_texts(options).await)
        .add("table", async |it: Locator, options| it.table(options).await)
        .add("records", async |it: Locator, fields: Fields, options, caller: Caller| {
            Ok(Returned::Lua(convert::from_records(&caller.lua, it.records(&fields, options).await?)?))
        })
        .add("scroll_records", async |it: Locator, fields: Fields, options, caller: Caller| {
            Ok(Returned::Lua(convert::from_records(&caller.lua, it.scroll_records(&fields, options).await?)?))
        });
}

async fn all_matches(locator: Locator, options: WaitOptions) -> Result<Returned> {
    let handle = |one: Locator| Handle::Locator(PageRef::Open(one.page().clone()), one.query().clone().into());
    Ok(Returned::Handles(locator.all(options).await?.into_iter().map(handle).collect()))
}
