//! Handlers for what comes when it likes, such as a cookie banner. They run between an action's tries.

use std::num::NonZeroU32;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::Value;

use super::{Condition, FilterOptions, Locator, Page, Query, REPLY_GRACE};
use crate::base::{Deadline, ErrorKind, Result};

/// When a locator handler runs.
#[derive(Debug, Clone, Copy, Default, Deserialize)]
#[serde(default)]
pub struct HandlerOptions {
    /// Remove it after it has run this often.
    pub times: Option<NonZeroU32>,
    /// Go on without waiting for the element to be hidden.
    pub no_wait_after: bool,
}

type Handler = Arc<dyn Fn(Locator) -> BoxFuture<'static, Result<()>> + Send + Sync>;

#[derive(Default)]
pub(super) struct Interruptions {
    handlers: Mutex<Vec<(Query, Handler, HandlerOptions)>>,
    is_running: AtomicBool,
}

impl Interruptions {
    pub fn are_possible(&self) -> bool {
        !self.is_running.load(Ordering::Relaxed) && !self.handlers.lock().is_empty()
    }
}

tokio::task_local! {
    /// The tab whose handler this is.
    static HANDLING: String;
}

struct Running<'a>(&'a AtomicBool);

impl Drop for Running<'_> {
    fn drop(&mut self) {
        self.0.store(false, Ordering::Relaxed);
    }
}

impl Page {
    /// Has `handler` run whenever an action, an assertion or a verb finds a match of `query` visible.
    pub fn add_locator_handler(
        &self,
        query: Query,
        handler: impl Fn(Locator) -> BoxFuture<'static, Result<()>> + Send + Sync + 'static,
        options: HandlerOptions,
    ) {
        self.tab.interruptions.handlers.lock().push((query, Arc::new(handler), options));
    }

    /// Removes the handlers for `query`.
    pub fn remove_locator_handler(&self, query: &Query) {
        self.tab.interruptions.handlers.lock().retain(|(handled, ..)| handled != query);
    }

    /// Runs the handlers whose elements are visible now.
    pub(crate) fn clear_interruptions(&self, deadline: Deadline) -> BoxFuture<'_, Result<()>> {
        Box::pin(async move {
            let interruptions = &self.tab.interruptions;
            if !interruptions.are_possible() || interruptions.is_running.swap(true, Ordering::Relaxed) {
                return Ok(());
            }
            let _running = Running(&interruptions.is_running);
            let handlers = interruptions.handlers.lock().clone();
            for (query, handler, options) in handlers {
                let shown =
                    self.find(query.filter(FilterOptions { visible: Some(true), ..Default::default() }).first());
                match self.ask::<bool>(&shown.query, "is_there", Value::Null, deadline).await {
                    Ok(found) if found.value => {}
                    Err(error) if error.kind() == ErrorKind::Usage => return Err(error),
                    _ => continue,
                }
                self.use_up(&handler);
                HANDLING.scope(self.tab.id.clone(), handler(self.find(query))).await?;
                if !options.no_wait_after {
                    let gone = shown.require(&Condition::Visible, false, deadline.at_least(REPLY_GRACE)).await;
                    gone.map_err(|error| {
                        error.with_hint("its handler must hide it, or be given no_wait_after = true")
                    })?;
                }
            }
            Ok(())
        })
    }

    /// Whether the caller is one of this page's handlers, whose actions go ahead of the one that has stopped for it.
    pub(super) fn is_inside_locator_handler(&self) -> bool {
        HANDLING.try_with(|tab| *tab == self.tab.id).unwrap_or(false)
    }

    fn use_up(&self, used: &Handler) {
        self.tab.interruptions.handlers.lock().retain_mut(|(_, handler, HandlerOptions { times, .. })| {
            let Some(left) = times.filter(|_| Arc::ptr_eq(handler, used)) else { return true };
            *times = NonZeroU32::new(left.get() - 1);
            times.is_some()
        });
    }
}
