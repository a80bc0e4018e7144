//! A script's handlers of events and requests. Each call runs as a coroutine of its own, while the script waits.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Weak};

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use mlua::{Function, Lua};
use parking_lot::Mutex;
use tokio::sync::mpsc;

use super::binding::Returned;
use super::handle::Handle;
use super::seat::Seat;
use super::spawned::{Spawned, Task};
use super::{Stop, errors};
use crate::base::{Deadline, Pattern, Permit, Result};
use crate::browser::{AbortReason, EventKind, NAVIGATION_TIMEOUT, PageEvent, Request, Route, Scope, Subscription};
use crate::journal::{Journal, Level};

/// What a handler is for.
#[derive(PartialEq)]
pub(super) enum Topic {
    Event(EventKind),
    Route(Pattern),
}

enum Occasion {
    Event(Box<PageEvent>),
    Route(Route),
}

/// A handler has the tab of the task that added it.
type Queued = (Function, Option<Arc<Seat>>, Settling);

pub(super) struct Handlers {
    pub spawned: Spawned,
    queue: Queue,
    queued: tokio::sync::Mutex<mpsc::UnboundedReceiver<Queued>>,
    subscriptions: Mutex<Vec<(Topic, Function, Subscription)>>,
    /// The locator handlers. Their pages hold them weakly, so that they are freed on the script's thread.
    held: Mutex<Vec<(Scope, Arc<Function>)>>,
    /// While a console is open: where an error in a handler goes, in place of ending the run.
    forgiving: Mutex<Vec<Journal>>,
}

pub(super) struct Forgiving<'a>(&'a Handlers);

impl Drop for Forgiving<'_> {
    fn drop(&mut self) {
        self.0.forgiving.lock().pop();
    }
}

#[derive(Clone)]
struct Queue {
    sender: mpsc::UnboundedSender<Queued>,
    length: Arc<AtomicUsize>,
    /// Since it was last empty.
    bytes: Arc<AtomicUsize>,
    permit: Permit,
    stop: Stop,
}

impl Queue {
    fn push(&self, (handler, seat): &(Function, Option<Arc<Seat>>), occasion: Occasion) {
        if self.length.fetch_add(1, Ordering::Relaxed) == 0 {
            self.bytes.store(0, Ordering::Relaxed);
        }
        let size = if self.permit.is_sandbox() { occasion.size() } else { 0 };
        if let Err(full) = self
            .permit
            .hold("the events that wait for handlers passed", self.bytes.fetch_add(size, Ordering::Relaxed) + size)
        {
            self.stop.fail(full);
        }
        let _ = self.sender.send((handler.clone(), seat.clone(), Settling::new(occasion)));
    }
}

impl Occasion {
    /// About how many bytes it holds.
    fn size(&self) -> usize {
        let of_request = |it: &Request| it.url.len() + it.post_data.as_ref().map_or(0, String::len);
        2048 + match self {
            Self::Route(route) => of_request(route.request()),
            Self::Event(event) => match &**event {
                PageEvent::Console(message) => message.text.len(),
                PageEvent::PageError(error) => error.message.len() + error.stack.len(),
                PageEvent::Request(request) | PageEvent::RequestFailed(request) => of_request(request),
                PageEvent::Response(response) => of_request(&response.request),
                PageEvent::Blocked(blocked) => blocked.url.len(),
                _ => 0,
            },
        }
    }
}

impl Handlers {
    pub fn new(permit: Permit, stop: Stop) -> Self {
        let (sender, queued) = mpsc::unbounded_channel();
        Self {
            queue: Queue { sender, length: Arc::default(), bytes: Arc::default(), permit, stop },
            spawned: Spawned::default(),
            queued: queued.into(),
            subscriptions: Mutex::default(),
            forgiving: Mutex::default(),
            held: Mutex::default(),
        }
    }

    pub async fn add(&self, scope: &Scope, topic: Topic, handler: Function) -> Result<()> {
        let (queue, function) = (self.queue.clone(), (handler.clone(), Seat::of_task()));
        let subscription = match &topic {
            Topic::Event(kind) => {
                scope.on(*kind, move |event| queue.push(&function, Occasion::Event(event.into()))).await
            }
            Topic::Route(url) => {
                scope.route(url.clone(), move |route| queue.push(&function, Occasion::Route(route))).await?
            }
        };
        let mut subscriptions = self.subscriptions.lock();
        subscriptions.retain(|(.., it)| !it.scope().is_closed());
        subscriptions.push((topic, handler, subscription));
        Ok(())
    }

    /// Keeps a function for as long as a page is open.
    pub fn hold(&self, page: Scope, function: Function) -> Weak<Function> {
        let (mut held, function) = (self.held.lock(), Arc::new(function));
        held.retain(|(page, _)| !page.is_closed());
        held.push((page, function.clone()));
        Arc::downgrade(&function)
    }

    /// Removes one handler of a topic, or with none given all of them. Gives whether there was any.
    pub fn remove(&self, scope: &Scope, topic: &Topic, handler: Option<&Function>) -> bool {
        let is_meant = |(of, function, it): &mut (Topic, Function, Subscription)| {
            of == topic && it.scope() == scope && handler.is_none_or(|handler| handler == function)
        };
        self.subscriptions.lock().extract_if(.., is_meant).count() > 0
    }

    pub fn forgive(&self, journal: Journal) -> Forgiving<'_> {
        self.forgiving.lock().push(journal);
        Forgiving(self)
    }

    /// As [`Self::forgive`], for good.
    pub fn forgive_from_now(&self, journal: Journal) {
        *self.forgiving.lock() = vec![journal];
    }

    /// How many handlers there are.
    pub fn count(&self) -> usize {
        self.subscriptions.lock().len() + self.held.lock().len()
    }

    fn judge(&self, handled: Result<()>) -> Result<()> {
        let journal = self.forgiving.lock().last().cloned();
        handled
            .or_else(|error| journal.map(|it| it.log(Level::Error, format!("a handler failed: {error}"))).ok_or(error))
    }

    /// Lets the handlers start for what has happened, so that a call's events come before its result.
    pub async fn let_run(&self) {
        if self.queue.length.load(Ordering::Relaxed) > 0 {
            tokio::task::yield_now().await;
        }
    }

    /// Runs a script, its tasks and its handlers. An error in a handler ends both, and a script that has ended waits for them.
    pub async fn beside<T>(&self, lua: &Lua, script: impl Future<Output = Result<T>>) -> Result<T> {
        let (mut queued, mut running) = (self.queued.lock().await, FuturesUnordered::new());
        let (mut starts, mut tasks) = (self.spawned.starts.lock().await, FuturesUnordered::new());
        let mut script = std::pin::pin!(async {
            let value = script.await?;
            self.spawned.all_done().await.map(|()| value)
        });
        let outcome = loop {
            tokio::select! {
                biased;
                Some(handled) = running.next() => if let Err(error) = self.judge(handled) { break Err(error) },
                Some((handler, seat, occasion)) = queued.recv() => {
                    self.queue.length.fetch_sub(1, Ordering::Relaxed);
                    running.push(Seat::scope(seat, handle(lua, handler, occasion)));
                }
                Some(()) = tasks.next() => {}
                Some(start) = starts.recv() => tasks.push(Task::run(lua, start)),
                outcome = &mut script => break outcome,
            }
        };
        // The pages live a little longer than the script, and what it routed must not reach the network then.
        queued.close();
        for (.., subscription) in
            self.subscriptions.lock().drain(..).filter(|(topic, ..)| matches!(topic, Topic::Route(_)))
        {
            subscription.keep();
        }
        while queued.try_recv().is_ok() {}
        let value = outcome?;
        while let Some(handled) = running.next().await {
            self.judge(handled)?;
        }
        Ok(value)
    }
}

/// An event as a script gets it.
pub(super) fn event_value(event: PageEvent) -> Returned {
    match event {
        PageEvent::Dialog(dialog) => Handle::Dialog(dialog).into(),
        PageEvent::Console(message) => message.into(),
        PageEvent::PageError(error) => error.into(),
        PageEvent::Request(request) | PageEvent::RequestFailed(request) => request.into(),
        PageEvent::Response(response) => Handle::Response(response.into()).into(),
        PageEvent::Popup(popup) => Handle::page(popup).into(),
        PageEvent::Download(download) => Handle::Download(download).into(),
        PageEvent::FileChooser(chooser) => Handle::FileChooser(chooser.into()).into(),
        PageEvent::Blocked(blocked) => blocked.into(),
    }
}

/// What a handler leaves undecided is settled now, and not when Lua collects it.
struct Settling {
    occasion: Occasion,
    has_returned: bool,
}

impl Settling {
    fn new(occasion: Occasion) -> Self {
        Self { occasion, has_returned: false }
    }
}

impl Drop for Settling {
    fn drop(&mut self) {
        match &self.occasion {
            Occasion::Event(event) => {
                if let PageEvent::Dialog(dialog) = &**event {
                    dialog.finish();
                }
            }
            Occasion::Route(route) if self.has_returned => route.fallback(),
            // Its handler failed or never ran, and may have been there to keep it from the server.
            Occasion::Route(route) => drop(route.abort(AbortReason::Aborted)),
        }
    }
}

async fn handle(lua: &Lua, handler: Function, mut settling: Settling) -> Result<()> {
    let arguments = match &settling.occasion {
        Occasion::Event(event) => {
            if let PageEvent::Popup(popup) = &**event {
                popup.await_first_document(Deadline::after(NAVIGATION_TIMEOUT)).await;
            }
            event_value(PageEvent::clone(event)).into_values(lua)?
        }
        Occasion::Route(route) => [
            Returned::from(Handle::Route(route.clone())).into_values(lua)?,
            Returned::from(route.request()).into_values(lua)?,
        ]
        .concat(),
    };
    errors::call_for_two(lua, &handler, arguments).await.map(|_| settling.has_returned = true)
}
