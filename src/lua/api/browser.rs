//! The browser.

use serde_json::{Map, Value as Json};

use crate::base::Result;
use crate::browser::{Browser, ContextOptions, StateSource, WaitOptions};
use crate::lua::arguments::Caller;
use crate::lua::binding::{Binding, Bindings, Owner};
use crate::lua::handle::Handle;

pub(super) fn register(all: &mut Vec<Binding>) {
    Bindings(Owner::Class("Browser"), all)
        .add("new_context", new_context)
        .add("version", async |browser: Browser| browser.version().await)
        .add("info", async |browser: Browser| {
            let mut info = serde_json::json!(browser.session_info());
            info["provider"] = browser.provider().to_string().into();
            Ok(info)
        })
        .effect("endpoint", endpoint)
        .effect("cdp", cdp)
        .add("close", close);
}

async fn new_context(caller: Caller, options: ContextOptions) -> Result<Handle> {
    let permit = &caller.session.host.permit;
    options.proxy.iter().try_for_each(|_| permit.outside_sandbox("choose a proxy"))?;
    if options.ignore_https_errors == Some(true) {
        permit.outside_sandbox("ignore certificate errors")?;
    }
    if let Some(StateSource::File(path)) = &options.storage_state {
        permit.load(path)?;
    }
    caller.session.new_context(options).await.map(|context| Handle::Context(Some(context)))
}

async fn endpoint(Caller { session, .. }: Caller) -> Result<String> {
    session.host.permit.cdp("open the browser to other tools")?;
    session.browser().await?.endpoint().await
}

async fn cdp(
    Caller { session, .. }: Caller,
    method: String,
    params: Map<String, Json>,
    options: WaitOptions,
) -> Result<Json> {
    session.host.permit.cdp("send raw DevTools commands")?;
    session.browser().await?.cdp(&method, &params.into(), options).await
}

async fn close(caller: Caller) -> Result<()> {
    caller.session.take_state().await?;
    if caller.session.host.is_guest {
        caller.session.close().await;
    } else if let Some(browser) = caller.session.host.running_browser() {
        browser.close().await;
    }
    Ok(())
}
