//! Requests, responses and routes.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use mlua::{Function, Value};

use crate::base::{Deadline, Error, ErrorKind, Pattern, Result};
use crate::browser::{
    AbortReason, ContinueOptions, EventKind, Fulfillment, NAVIGATION_TIMEOUT, Page, PageEvent, ResourceType, Response,
    Route, Scope, WaitOptions,
};
use crate::lua::arguments::{Argument, Call, Callback, Caller, MaybeCallback, Several};
use crate::lua::binding::{Binding, Bindings, Owner, Returned};
use crate::lua::errors;
use crate::lua::handlers::{Topic, event_value};

pub(super) fn register(all: &mut Vec<Binding>) {
    for class in ["Page", "Context"] {
        Bindings(Owner::Class(class), all).hook("route", route).add("unroute", unroute).add("block_resources", block);
    }
    Bindings(Owner::Class("Page"), all)
        .add(
            "expect_request",
            async |page: Page, wanted: Wanted, cause: Callback, options: WaitOptions, caller: Caller| {
                wanted.after(cause, &page, EventKind::Request, options, &caller).await
            },
        )
        .add(
            "expect_response",
            async |page: Page, wanted: Wanted, cause: Callback, options: WaitOptions, caller: Caller| {
                wanted.after(cause, &page, EventKind::Response, options, &caller).await
            },
        );
    Bindings(Owner::Class("Response"), all)
        .add("text", async |response: Arc<Response>| response.body().await.map(Returned::Bytes))
        .add("json", async |response: Arc<Response>| response.json().await.map(Returned::Json));
    Bindings(Owner::Class("Route"), all)
        .add("abort", async |route: Route, reason: Option<AbortReason>| route.abort(reason.unwrap_or_default()))
        .effect("fulfill", async |route: Route, Answer(answer)| route.fulfill(answer))
        .add("continue", continue_route)
        .add("fallback", async |route: Route| {
            route.fallback();
            Ok(())
        });
}

async fn route(scope: Scope, url: Pattern, Callback(handler): Callback, caller: Caller) -> Result<()> {
    caller.session.handlers.add(&scope, Topic::Route(url), handler).await
}

async fn unroute(scope: Scope, url: Pattern, MaybeCallback(handler): MaybeCallback, caller: Caller) -> Result<bool> {
    Ok(caller.session.handlers.remove(&scope, &Topic::Route(url), handler.as_ref()))
}

/// Passing the page's own request on has no side effect of the script's, but rewriting the request may.
async fn continue_route(route: Route, changes: ContinueOptions, caller: Caller) -> Result<()> {
    if changes.url.is_some() || changes.method.is_some() || changes.post_data.is_some() {
        caller.session.host.has_acted.store(true, Ordering::Relaxed);
    }
    route.proceed(changes)
}

async fn block(scope: Scope, Several(types): Several<ResourceType>) -> Result<()> {
    scope.block_resources(types).await;
    Ok(())
}

/// A response whose body may be any bytes, which the other options may not.
struct Answer(Fulfillment);

impl Argument for Answer {
    fn take(call: &mut Call) -> Result<Self> {
        let (mut value, mut body) = (call.next(), None);
        if let Value::Table(given) = &value {
            body = match given.raw_get("body")? {
                Value::Nil => None,
                Value::String(bytes) => Some(bytes.as_bytes().to_vec()),
                _ => return Err(call.wrong("`body` is a string").with_hint("for a table, write json = ...")),
            };
            let rest = call.lua.create_table_from(given.pairs::<Value, Value>().flatten())?;
            rest.raw_remove("body")?;
            value = Value::Table(rest);
        }
        Ok(Self(Fulfillment { body, ..call.read(&value)? }))
    }

    fn options() -> Option<Vec<&'static str>> {
        <Fulfillment as Argument>::options()
    }
}

/// Which request or response is waited for.
enum Wanted {
    At(Pattern),
    Passing(Function),
}

impl Argument for Wanted {
    fn take(call: &mut Call) -> Result<Self> {
        match call.values.front().is_some_and(Value::is_function) {
            true => Callback::take(call).map(|Callback(test)| Self::Passing(test)),
            false => Argument::take(call).map(Self::At),
        }
    }
}

impl Wanted {
    async fn after(
        self,
        cause: Callback,
        page: &Page,
        kind: EventKind,
        options: WaitOptions,
        caller: &Caller,
    ) -> Result<Returned> {
        const LISTED: usize = 5;
        let pattern = if let Self::At(url) = &self { Some(page.scope().url_pattern(url.clone())?) } else { None };
        let (lua, mut watch) = (&caller.lua, page.watch(kind).await);
        errors::call(lua, &cause.0).await?;
        let (deadline, mut others) = (Deadline::of(options.timeout, NAVIGATION_TIMEOUT), Vec::new());
        let missing = format!("no such {kind:?} came").to_lowercase();
        loop {
            // A test that waits may never catch up with a page that polls.
            let next = match deadline.has_passed() && pattern.is_none() && !others.is_empty() {
                true => Err(Error::new(ErrorKind::Timeout, format!("{missing} within {deadline}"))),
                false => watch.next(deadline, &missing).await,
            };
            let event = next.map_err(|error| {
                others
                    .iter()
                    .rev()
                    .take(LISTED)
                    .rev()
                    .fold(error, |error, url| error.with_note(format!("there was: {url}")))
            })?;
            let url = match &event {
                PageEvent::Response(response) => &response.url,
                PageEvent::Request(request) => &request.url,
                _ => continue,
            };
            let fits = match (&self, &pattern) {
                (Self::Passing(test), _) => {
                    let (verdict, _) =
                        errors::call_for_two(lua, test, event_value(event.clone()).into_values(lua)?).await?;
                    !matches!(verdict, Value::Nil | Value::Boolean(false))
                }
                (_, pattern) => pattern.as_ref().is_some_and(|pattern| pattern.matches(url)),
            };
            if fits {
                return Ok(event_value(event));
            }
            others.push(page.quote(url));
        }
    }
}
