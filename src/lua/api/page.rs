//! A page's own methods, and its tools.

use std::sync::Arc;

use serde_json::{Map, Value as Json};

use crate::base::{Pattern, Result};
use crate::browser::{
    Deferred, Invocation, LoadState, NavigateOptions, Page, Response, ScreenshotOptions, SnapshotOptions, StateOptions,
    Tool, Viewport, WaitOptions,
};
use crate::lua::arguments::Call;
use crate::lua::binding::{Binding, Bindings, Owner, Receiver, Returned};
use crate::lua::handle::{Handle, PageRef};

pub(super) fn register(all: &mut Vec<Binding>) {
    Bindings(Owner::Class("Page"), all)
        .look("navigate", async |Front(page), url: String, options| Ok(Deferred::Navigate(page, url, options)))
        .deferring()
        .step("reload", async |Front(page), options| page.reload(options).await.map(response))
        .look("go_back", async |Front(page), options| Ok(Deferred::Traverse(page, -1, options)))
        .deferring()
        .look("go_forward", async |Front(page), options| Ok(Deferred::Traverse(page, 1, options)))
        .deferring()
        .add("bring_to_front", async |Front(page)| page.bring_to_front().await)
        .add("close", async |page: Page| page.close().await)
        .add("is_closed", async |page: Page| Ok(page.is_closed()))
        .add("url", async |page: Page| page.url())
        .add("title", async |page: Page, options| page.title(options).await)
        .add("content", async |page: Page, options| page.content(options).await)
        .add("snapshot", async |page: Page, options: SnapshotOptions| page.snapshot(options).await)
        .add("screenshot", async |page: Page, options: ScreenshotOptions| {
            page.screenshot(options).await.map(Returned::Bytes)
        })
        .effect("evaluate", evaluate)
        .add("wait_for_selector", wait_for_selector)
        .add("wait_for_url", async |page: Page, url: Pattern, options: NavigateOptions| {
            page.wait_for_url(url, options).await
        })
        .effect("wait_for_function", wait_for_function)
        .add("wait_for_load_state", wait_for_load_state)
        .deferring()
        .add("markdown", async |page: Page, options| page.markdown(options).await)
        .add("pdf", async |page: Page, options| page.pdf(options).await.map(Returned::Bytes))
        .add("tools", tools)
        .add("context", async |page: Page| Ok(Handle::Context(Some(page.context()))))
        .add("set_viewport", async |page: Page, size: Viewport| page.set_viewport(size).await)
        .effect("cdp", cdp);
    Bindings(Owner::Class("Tool"), all)
        .step("invoke", async |tool: Arc<Tool>, input: Map<String, Json>, options| {
            tool.invoke(&input.into(), options).await
        })
        .effect("start", async |tool: Arc<Tool>, input: Map<String, Json>, options| {
            tool.start(&input.into(), options).await.map(|started| Handle::Invocation(started.into()))
        });
    Bindings(Owner::Class("Invocation"), all)
        .add("result", async |started: Arc<Invocation>, options| started.result(options).await)
        .add("cancel", async |started: Arc<Invocation>| {
            started.cancel();
            Ok(())
        });
}

/// A page that the verbs work on from now on.
struct Front(Page);

impl Receiver for Front {
    async fn bind(handle: Option<Handle>, call: &Call) -> Result<Self> {
        Page::bind(handle, call).await.inspect(|page| call.session.activate(page)).map(Self)
    }

    fn subject(&self) -> Option<crate::browser::Locator> {
        self.0.subject()
    }
}

fn response(response: Option<Response>) -> Returned {
    response.map_or_else(|| ().into(), |response| Handle::Response(response.into()).into())
}

async fn evaluate(page: Page, js: String, arg: Json, options: WaitOptions) -> Result<Returned> {
    page.evaluate(&js, &arg, options).await.map(Returned::Json)
}

async fn wait_for_function(page: Page, js: String, arg: Json, options: WaitOptions) -> Result<Json> {
    page.wait_for_function(&js, &arg, options).await
}

async fn wait_for_selector(page: Page, selector: String, options: StateOptions) -> Result<Handle> {
    let locator = page.locator(&selector)?;
    locator.wait_for(options).await?;
    Ok(Handle::Locator(PageRef::Open(page), locator.query().clone().into()))
}

async fn wait_for_load_state(page: Page, state: Option<LoadState>, options: WaitOptions) -> Result<Deferred> {
    Ok(Deferred::WaitForLoadState(page, state.unwrap_or_default(), options.timeout))
}

async fn tools(page: Page, options: WaitOptions) -> Result<Returned> {
    Ok(Returned::Handles(page.tools(options).await?.into_iter().map(|tool| Handle::Tool(tool.into())).collect()))
}

async fn cdp(page: Page, method: String, params: Map<String, Json>, options: WaitOptions) -> Result<Returned> {
    page.cdp(&method, &params.into(), options).await.map(Returned::Json)
}
