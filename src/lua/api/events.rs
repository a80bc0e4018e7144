//! Listening to a page, waiting for one event, and the objects that events bring.

use std::path::PathBuf;
use std::sync::Arc;

use crate::base::{Deadline, Error, ErrorKind, Result};
use crate::browser::{
    ACTION_TIMEOUT, Context, Download, EventKind, FileChooser, HandlerOptions, Locator, OpenDialog, Page, Query, Reply,
    Scope, WaitOptions,
};
use crate::lua::arguments::{Call, Callback, Caller, MaybeCallback, Several};
use crate::lua::binding::{Binding, Bindings, Owner, Receiver, Returned};
use crate::lua::errors;
use crate::lua::handle::{Handle, PageRef};
use crate::lua::handlers::{Topic, event_value};

pub(super) fn register(all: &mut Vec<Binding>) {
    for class in ["Page", "Context"] {
        Bindings(Owner::Class(class), all).hook("on", on).add("off", off);
    }
    Bindings(Owner::Class("Page"), all)
        .add("expect_popup", expect_popup)
        .effect("expect_dialogs", expect_dialogs)
        .add("expect_download", expect_download)
        .add("expect_file_chooser", expect_file_chooser)
        .hook("add_locator_handler", add_locator_handler)
        .add("remove_locator_handler", async |page: Page, query: Query| {
            page.remove_locator_handler(&query);
            Ok(())
        });
    Bindings(Owner::Class("Dialog"), all)
        .effect("accept", async |dialog: OpenDialog, text: Option<String>| dialog.accept(text.as_deref()))
        .add("dismiss", async |dialog: OpenDialog| dialog.dismiss());
    Bindings(Owner::Class("Download"), all)
        .effect("path", async |download: Download, options| download.path(options).await)
        .effect("save_as", async |download: Download, path: PathBuf, options| download.save_as(&path, options).await);
    Bindings(Owner::Class("FileChooser"), all)
        .add("is_multiple", async |chooser: Arc<FileChooser>| Ok(chooser.is_multiple()))
        .step("set_files", async |chooser: Arc<FileChooser>, paths: Several<PathBuf>, options| {
            chooser.set_files(&paths.0, options).await
        });
}

impl Receiver for Scope {
    async fn bind(handle: Option<Handle>, call: &Call) -> Result<Self> {
        match handle {
            Some(Handle::Context(_)) => Context::bind(handle, call).await.map(|context| context.scope()),
            _ => Page::bind(handle, call).await.map(|page| page.scope()),
        }
    }
}

async fn on(scope: Scope, kind: EventKind, Callback(handler): Callback, caller: Caller) -> Result<()> {
    caller.session.handlers.add(&scope, Topic::Event(kind), handler).await
}

async fn off(scope: Scope, kind: EventKind, MaybeCallback(handler): MaybeCallback, caller: Caller) -> Result<bool> {
    Ok(caller.session.handlers.remove(&scope, &Topic::Event(kind), handler.as_ref()))
}

async fn expect_popup(page: Page, Callback(cause): Callback, options: WaitOptions, caller: Caller) -> Result<Handle> {
    let mut watch = page.watch_popup().await;
    errors::call(&caller.lua, &cause).await?;
    watch.wait(options).await.inspect(|popup| caller.session.activate(popup)).map(Handle::page)
}

async fn expect_dialogs(
    page: Page,
    replies: Vec<Reply>,
    Callback(cause): Callback,
    options: WaitOptions,
    caller: Caller,
) -> Result<Vec<String>> {
    page.expect_dialogs(&replies, async { errors::call(&caller.lua, &cause).await.map(drop) }, options).await
}

async fn expect_download(
    page: Page,
    Callback(cause): Callback,
    options: WaitOptions,
    caller: Caller,
) -> Result<Handle> {
    let mut watch = page.watch_download().await?;
    errors::call(&caller.lua, &cause).await?;
    watch.wait(options).await.map(Handle::Download)
}

async fn expect_file_chooser(
    page: Page,
    Callback(cause): Callback,
    options: WaitOptions,
    caller: Caller,
) -> Result<Returned> {
    let mut watch = page.watch(EventKind::FileChooser).await;
    errors::call(&caller.lua, &cause).await?;
    watch.next(Deadline::of(options.timeout, ACTION_TIMEOUT), "no file chooser opened").await.map(event_value)
}

async fn add_locator_handler(
    page: Page,
    query: Query,
    Callback(handler): Callback,
    options: HandlerOptions,
    caller: Caller,
) -> Result<()> {
    // The page would otherwise keep the VM alive, and the VM the page.
    let (lua, handler) = (caller.lua.weak(), caller.session.handlers.hold(page.scope(), handler));
    let call = move |shown: Locator| -> futures_util::future::BoxFuture<'static, Result<()>> {
        let alive = lua.try_upgrade().zip(handler.upgrade());
        Box::pin(async move {
            let (lua, handler) =
                alive.ok_or_else(|| Error::new(ErrorKind::Closed, "the handler's script has ended"))?;
            let shown = Handle::Locator(PageRef::Open(shown.page().clone()), shown.query().clone().into());
            errors::call_for_two(&lua, &handler, vec![shown.into_value(&lua)?]).await.map(drop)
        })
    };
    page.add_locator_handler(query, call, options);
    Ok(())
}
