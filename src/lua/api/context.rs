//! A context's methods, and its clipboard.

use std::path::PathBuf;

use serde::Deserialize;
use url::Url;

use crate::base::files::read_text;
use crate::base::{DomainPolicy, DomainRule, Error, Pattern, Result};
use crate::browser::{
    Context, Cookie, CookieFilter, Headers, KeyOptions, Page, SaveOptions, StorageState, WaitOptions,
};
use crate::lua::arguments::{Caller, Several};
use crate::lua::binding::{Binding, Bindings, Owner, Returned};
use crate::lua::handle::Handle;

#[derive(Default, Deserialize)]
#[serde(default)]
struct StateFileOptions {
    path: Option<PathBuf>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct HeaderOptions {
    domains: Option<Vec<DomainRule>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct GrantOptions {
    origin: Option<Url>,
}

#[derive(Deserialize)]
#[serde(untagged, deny_unknown_fields, expecting = "expected JavaScript, or { path = ... }")]
enum InitScript {
    Source(String),
    File { path: PathBuf },
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a whole address, or a list of them")]
enum Addresses {
    One(Url),
    Several(Vec<Url>),
}

pub(super) fn register(all: &mut Vec<Binding>) {
    Bindings(Owner::Class("Context"), all)
        .add("new_page", new_page)
        .add("pages", async |it: Context| Ok(Returned::Handles(it.pages().into_iter().map(Handle::page).collect())))
        .add("active_page", async |it: Context, caller: Caller| active_page(&it, &caller).await.map(Handle::page))
        .add("attach", attach)
        .add("cookies", cookies)
        .add("add_cookies", async |it: Context, cookies: Several<Cookie>| it.add_cookies(&cookies.0).await)
        .add("clear_cookies", async |it: Context, filter: CookieFilter| it.clear_cookies(&filter).await)
        .add("storage_state", storage_state)
        .add("set_extra_headers", async |it: Context, headers: Headers, options: HeaderOptions| {
            it.set_extra_headers(headers, options.domains).await
        })
        .effect("add_init_script", add_init_script)
        .add("set_geolocation", async |it: Context, place| it.set_geolocation(place).await)
        .add("grant_permissions", async |it: Context, names: Several<String>, options: GrantOptions| {
            it.grant_permissions(&names.0, options.origin.as_ref()).await
        })
        .add("set_domain_policy", async |it: Context, policy: DomainPolicy| it.set_domain_policy(policy))
        .add("domain_policy", async |it: Context| Ok(it.domain_policy()))
        .step("download", async |it: Context, url: String, path: PathBuf, options: SaveOptions| {
            it.download(&url, &path, options).await
        })
        .add("close", close);
    Bindings(Owner::Class("Clipboard"), all)
        .add("read_text", async |it: Context| it.clipboard().read_text().await)
        .add("write_text", async |it: Context, text: String| it.clipboard().write_text(&text).await)
        .add("clear", async |it: Context| it.clipboard().write_text("").await)
        .step("copy", async |it: Context, caller: Caller| press(&it, &caller, "ControlOrMeta+c").await)
        .step("cut", async |it: Context, caller: Caller| press(&it, &caller, "ControlOrMeta+x").await)
        .step("paste", async |it: Context, caller: Caller| press(&it, &caller, "ControlOrMeta+v").await);
}

async fn new_page(context: Context, caller: Caller) -> Result<Handle> {
    context.new_page().await.inspect(|page| caller.session.activate(page)).map(Handle::page)
}

async fn attach(context: Context, url: Pattern, options: WaitOptions, caller: Caller) -> Result<Handle> {
    context.attach(url, options).await.inspect(|page| caller.session.activate(page)).map(Handle::page)
}

/// The page that the verbs work on if it is this context's, and else the newest that is.
async fn active_page(context: &Context, Caller { session, .. }: &Caller) -> Result<Page> {
    let active = session.last_active().filter(|page| page.context() == *context);
    let is_own = session.opened_context().as_ref() == Some(context);
    let own = if active.is_none() && is_own { Some(session.page().await?) } else { None };
    let page = active.or(own.filter(|page| !page.is_closed())).or_else(|| context.pages().pop());
    page.ok_or_else(|| Error::usage("the context has no open page"))
}

async fn press(context: &Context, caller: &Caller, chord: &str) -> Result<()> {
    active_page(context, caller).await?.keyboard().press(chord, KeyOptions::default()).await
}

async fn cookies(context: Context, addresses: Option<Addresses>) -> Result<Vec<Cookie>> {
    match addresses {
        Some(Addresses::One(url)) => context.cookies(&[url]).await,
        Some(Addresses::Several(urls)) => context.cookies(&urls).await,
        None => context.cookies(&[]).await,
    }
}

async fn storage_state(context: Context, options: StateFileOptions, caller: Caller) -> Result<StorageState> {
    let state = context.storage_state().await?;
    options.path.iter().try_for_each(|path| state.save(caller.permit().write(path)?)).map(|()| state)
}

async fn add_init_script(context: Context, script: InitScript, caller: Caller) -> Result<()> {
    match script {
        InitScript::Source(source) => context.add_init_script(&source).await,
        InitScript::File { path } => context.add_init_script(&read_text(caller.permit().load(&path)?)?).await,
    }
}

async fn close(context: Context, caller: Caller) -> Result<()> {
    if caller.session.opened_context().as_ref() == Some(&context) {
        caller.session.take_state().await?;
    }
    context.close().await
}
