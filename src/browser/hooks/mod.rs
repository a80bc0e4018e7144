//! Who listens to a tab or a context, and who handles its requests.

mod chooser;
mod console;
mod dialog;
mod needs;

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Weak};

use serde::{Deserialize, Serialize};
use tokio::sync::mpsc;

pub use self::chooser::FileChooser;
pub(super) use self::console::show as show_value;
pub use self::console::{ConsoleMessage, PageError};
pub(super) use self::dialog::Prompt;
pub use self::dialog::{Dialog, OpenDialog, Reply};
pub(super) use self::needs::Needs;
use super::context::ContextShared;
use super::network::{Request, ResourceType, Response, Route, UrlPattern};
use super::tab::Tab;
use super::{Context, Download, Page, REPLY_GRACE};
use crate::base::{Deadline, Error, ErrorKind, Pattern, Result};
use crate::cdp::Call;

/// What can be listened for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs)]
pub enum EventKind {
    Dialog,
    Console,
    PageError,
    Request,
    Response,
    RequestFailed,
    #[serde(alias = "page")]
    Popup,
    Download,
    FileChooser,
    Blocked,
}

/// Something that happened in a page.
#[derive(Clone)]
#[allow(missing_docs)]
pub enum PageEvent {
    Dialog(OpenDialog),
    Console(ConsoleMessage),
    PageError(PageError),
    Request(Request),
    Response(Response),
    RequestFailed(Request),
    Popup(Page),
    Download(Download),
    FileChooser(FileChooser),
    Blocked(Blocked),
}

/// A request that the domain policy stopped.
#[derive(Debug, Clone, Serialize)]
#[allow(missing_docs)]
pub struct Blocked {
    /// Of a `connection`, only the origin is known.
    pub url: String,
    pub host: String,
    /// As a request's, or `connection` for a WebSocket, a preconnect or a request that no page made.
    pub resource_type: String,
}

type Callback<T> = Arc<dyn Fn(T) + Send + Sync>;

#[derive(Default)]
pub(super) struct Hooks {
    listeners: Vec<(u64, EventKind, Callback<PageEvent>)>,
    pub routes: Vec<(u64, UrlPattern, Callback<Route>)>,
    pub blocked_types: Vec<ResourceType>,
}

impl Hooks {
    pub fn listeners(&self, kind: EventKind) -> Vec<Callback<PageEvent>> {
        self.listeners.iter().filter(|(_, heard, _)| *heard == kind).map(|(.., listener)| listener.clone()).collect()
    }
}

impl Tab {
    /// What `read` finds in the tab's hooks, and then in its context's. Those are not for a scratch tab.
    pub fn hooked<T>(&self, read: impl Fn(&Hooks) -> Vec<T>) -> Vec<T> {
        let mut found = read(&self.hooks.lock());
        if !self.role.is_scratch() {
            found.extend(read(&self.context.hooks.lock()));
        }
        found
    }

    pub fn is_heard(&self, kind: EventKind) -> bool {
        !self.hooked(|hooks| hooks.listeners(kind)).is_empty()
    }

    /// Makes the event only if somebody listens.
    pub fn emit(&self, kind: EventKind, make: impl FnOnce() -> Option<PageEvent>) {
        let listeners = self.hooked(|hooks| hooks.listeners(kind));
        if let Some(event) = (!listeners.is_empty()).then(make).flatten() {
            listeners.iter().for_each(|listener| listener(event.clone()));
        }
    }
}

/// One tab, or every tab of a context, as something to listen to. It keeps neither alive.
#[derive(Clone)]
pub struct Scope {
    context: Weak<ContextShared>,
    tab: Option<Weak<Tab>>,
}

/// A listener or a route. Dropping it removes that.
#[must_use = "the listener is removed when this is dropped"]
pub struct Subscription {
    scope: Scope,
    id: u64,
}

impl Page {
    /// This tab's events and requests.
    pub fn scope(&self) -> Scope {
        Scope { context: Arc::downgrade(&self.tab.context), tab: Some(Arc::downgrade(&self.tab)) }
    }

    /// Starts collecting one kind of event. Call it before whatever causes that.
    pub async fn watch(&self, kind: EventKind) -> Watch {
        let (sender, events) = mpsc::unbounded_channel();
        let subscription = self.scope().on(kind, move |event| drop(sender.send(event))).await;
        Watch { page: self.clone(), events, _subscription: subscription }
    }
}

impl Context {
    /// The events and requests of all its tabs, popups included from their start.
    pub fn scope(&self) -> Scope {
        Scope { context: Arc::downgrade(&self.shared), tab: None }
    }
}

impl PartialEq for Scope {
    fn eq(&self, other: &Self) -> bool {
        self.context.ptr_eq(&other.context)
            && self.tab.as_ref().map(Weak::as_ptr) == other.tab.as_ref().map(Weak::as_ptr)
    }
}

impl Scope {
    /// Calls `listener` for each event of a kind. It runs on the connection's task, and must not wait.
    pub async fn on(&self, kind: EventKind, listener: impl Fn(PageEvent) + Send + Sync + 'static) -> Subscription {
        self.subscribe(|hooks, id| hooks.listeners.push((id, kind, Arc::new(listener)))).await
    }

    /// Gives `handler` each request whose address fits (whole, a glob or a regex), ahead of earlier routes.
    /// It runs as a listener does. A route that it drops undecided goes to the next handler.
    pub async fn route(&self, url: Pattern, handler: impl Fn(Route) + Send + Sync + 'static) -> Result<Subscription> {
        let pattern = self.url_pattern(url)?;
        Ok(self.subscribe(|hooks, id| hooks.routes.insert(0, (id, pattern, Arc::new(handler)))).await)
    }

    /// Keeps these types of resource from loading, in place of any that were named before.
    pub async fn block_resources(&self, types: Vec<ResourceType>) {
        Call::settle_all(self.change(|hooks| hooks.blocked_types = types), Deadline::after(REPLY_GRACE)).await;
    }

    /// A pattern for addresses, of which a relative one starts at the base address.
    pub fn url_pattern(&self, url: Pattern) -> Result<UrlPattern> {
        let context = self.context.upgrade().ok_or_else(|| Error::new(ErrorKind::Closed, "the context was closed"))?;
        UrlPattern::new(url, context.options().base_url.as_ref(), context.permit())
    }

    /// Whether its tab or its context has closed.
    pub fn is_closed(&self) -> bool {
        match &self.tab {
            Some(tab) => tab.upgrade().is_none_or(|tab| tab.check_open().is_err()),
            None => self.context.upgrade().is_none_or(|context| context.is_closed()),
        }
    }

    async fn subscribe(&self, add: impl FnOnce(&mut Hooks, u64)) -> Subscription {
        static IDS: AtomicU64 = AtomicU64::new(0);
        let subscription = Subscription { scope: self.clone(), id: IDS.fetch_add(1, Ordering::Relaxed) };
        Call::settle_all(self.change(|hooks| add(hooks, subscription.id)), Deadline::after(REPLY_GRACE)).await;
        subscription
    }

    /// Changes the hooks, and gives the commands that bring the browser into step.
    pub(super) fn change(&self, change: impl FnOnce(&mut Hooks)) -> Vec<Call> {
        let tabs = match (self.tab.as_ref().map(Weak::upgrade), self.context.upgrade()) {
            (Some(Some(tab)), _) => {
                change(&mut tab.hooks.lock());
                vec![tab]
            }
            (None, Some(context)) => {
                change(&mut context.hooks.lock());
                context.tabs()
            }
            _ => Vec::new(),
        };
        tabs.iter().flat_map(|tab| tab.tune()).collect()
    }
}

impl Subscription {
    /// Leaves it in place for as long as its tab or its context lives.
    pub fn keep(mut self) {
        self.scope = Scope { context: Weak::new(), tab: None };
    }

    /// What it listens to.
    pub fn scope(&self) -> &Scope {
        &self.scope
    }
}

impl Drop for Subscription {
    fn drop(&mut self) {
        self.scope.change(|hooks| {
            hooks.listeners.retain(|(id, ..)| *id != self.id);
            hooks.routes.retain(|(id, ..)| *id != self.id);
        });
    }
}

/// The events of one kind since [`Page::watch`].
pub struct Watch {
    page: Page,
    events: mpsc::UnboundedReceiver<PageEvent>,
    _subscription: Subscription,
}

impl Watch {
    /// The oldest that has not been taken, if there is one.
    pub fn take(&mut self) -> Option<PageEvent> {
        self.events.try_recv().ok()
    }

    /// Waits for the next. `missing` says what did not happen, such as "no popup opened".
    pub async fn next(&mut self, deadline: Deadline, missing: &str) -> Result<PageEvent> {
        tokio::select! {
            biased;
            Some(event) = self.events.recv() => Ok(event),
            ended = self.page.tab.wait_until(deadline, |_| false) => {
                ended.and(Err(Error::new(ErrorKind::Timeout, format!("{missing} within {deadline}"))))
            }
        }
    }
}
