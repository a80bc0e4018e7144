//! Turning a typed async Rust function into something that Lua can call.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use futures_util::future::BoxFuture;
use mlua::{Lua, Value};
use serde::Serialize;
use serde_json::Value as Json;

use super::arguments::{Argument, Call, Caller};
use super::batch::{Batch, Held};
use super::convert::from_json;
use super::entry::Entry;
use super::errors;
use super::handle::{Handle, PageRef};
use super::session::Session;
use super::spawned::Task;
use crate::base::{Error, ErrorKind, Result};
use crate::browser::{
    Browser, Context, Deferred, Download, FileChooser, Given, Invocation, Locator, OpenDialog, Page, Query, Response,
    Route, Tool,
};
use crate::journal::{Detail, Meta};

/// In a sandbox. Each is kept outside Lua's memory, and a route is tried on every request.
const MOST_HANDLERS: usize = 256;

/// What a binding gives back.
pub(super) enum Returned {
    Json(Json),
    /// A verb's value and how it was found. The script sees the second only if it asked.
    Answer {
        value: Json,
        /// Objects that go into the value as fields.
        objects: Vec<(&'static str, Handle)>,
        meta: Box<Meta>,
        shown: bool,
    },
    Bytes(Vec<u8>),
    Handle(Handle),
    Handles(Vec<Handle>),
    Lua(Value),
    /// A step that is still to be taken, and whether the text that it gives is a secret.
    Deferred(Box<Deferred>, bool),
}

impl From<Deferred> for Returned {
    fn from(step: Deferred) -> Self {
        Self::Deferred(step.into(), false)
    }
}

impl<T: Serialize> From<T> for Returned {
    fn from(value: T) -> Self {
        Self::Json(serde_json::to_value(value).unwrap_or_default())
    }
}

impl From<Handle> for Returned {
    fn from(handle: Handle) -> Self {
        Self::Handle(handle)
    }
}

impl Returned {
    pub fn given(given: Given) -> Self {
        match given {
            Given::Nothing => ().into(),
            Given::Text(text) => text.into(),
            Given::Response(response) => Handle::Response(response.into()).into(),
        }
    }

    pub fn into_values(self, lua: &Lua) -> mlua::Result<Vec<Value>> {
        Ok(vec![match self {
            Self::Json(json) => from_json(lua, &json)?,
            Self::Answer { value, objects, meta, shown } => {
                let value = from_json(lua, &value)?;
                for (table, (name, object)) in value.as_table().into_iter().cycle().zip(objects) {
                    table.raw_set(name, object.into_value(lua)?)?;
                }
                return Ok(if shown { vec![value, from_json(lua, &serde_json::json!(meta))?] } else { vec![value] });
            }
            Self::Bytes(bytes) => Value::String(lua.create_string(bytes)?),
            Self::Handle(handle) => handle.into_value(lua)?,
            Self::Handles(handles) => {
                let values = handles.into_iter().map(|handle| handle.into_value(lua));
                Value::Table(lua.create_sequence_from(values.collect::<mlua::Result<Vec<_>>>()?)?)
            }
            Self::Lua(value) => value,
            Self::Deferred(..) => Value::Nil,
        }])
    }
}

/// What a binding is called on. It is made only after the arguments are known to be right, since
/// that may start the browser.
pub(super) trait Receiver: Sized + Send + 'static {
    fn bind(handle: Option<Handle>, call: &Call) -> impl Future<Output = Result<Self>> + Send;

    /// What a step on it is about, for a recording.
    fn subject(&self) -> Option<Locator> {
        None
    }
}

impl Receiver for Caller {
    async fn bind(_: Option<Handle>, call: &Call) -> Result<Self> {
        Ok(Self { lua: call.lua.clone(), session: call.session.clone() })
    }
}

impl Receiver for Handle {
    async fn bind(handle: Option<Handle>, _: &Call) -> Result<Self> {
        handle.ok_or_else(|| Error::usage("this is a method"))
    }
}

impl Receiver for Browser {
    async fn bind(_: Option<Handle>, call: &Call) -> Result<Self> {
        call.session.browser().await
    }
}

impl Receiver for Context {
    async fn bind(handle: Option<Handle>, call: &Call) -> Result<Self> {
        match handle {
            Some(Handle::Context(Some(context)) | Handle::Clipboard(Some(context))) => Ok(context),
            // The script's own tab is the first of its context's, even before it is used.
            _ if matches!(call.name, "pages" | "new_page") => call.session.page().await.map(|page| page.context()),
            _ => call.session.context().await,
        }
    }
}

/// Makes receivers of the objects that a variant of [`Handle`] holds.
macro_rules! held {
    ($($variant:ident: $type:ty),*) => {$(
        impl Receiver for $type {
            async fn bind(handle: Option<Handle>, _: &Call) -> Result<Self> {
                let Some(Handle::$variant(held)) = handle else { return Err(Error::usage("this is a method")) };
                Ok(held)
            }
        }
    )*};
}

held!(Response: Arc<Response>, Dialog: OpenDialog, Download: Download, Route: Route);
held!(FileChooser: Arc<FileChooser>, Tool: Arc<Tool>, Invocation: Arc<Invocation>, Task: Arc<Task>);

/// A page and a query, with no browser needed yet.
pub(super) struct Finder(pub PageRef, pub Query);

impl Receiver for Finder {
    async fn bind(handle: Option<Handle>, call: &Call) -> Result<Self> {
        let (page, query) = match handle {
            Some(Handle::Locator(page, query)) => (page, Query::clone(&query)),
            Some(Handle::Page(page) | Handle::Keyboard(page) | Handle::Mouse(page)) => (page, Query::default()),
            _ => Default::default(),
        };
        same_page(&page, &call.pages, &call.session).map(|()| Self(page, query))
    }
}

pub(super) fn same_page(page: &PageRef, others: &[PageRef], session: &Session) -> Result<()> {
    match others.iter().all(|other| other.is(page, session)) {
        true => Ok(()),
        false => Err(Error::usage("the locator belongs to another page")),
    }
}

impl Receiver for Locator {
    async fn bind(handle: Option<Handle>, call: &Call) -> Result<Self> {
        let Finder(page, query) = Finder::bind(handle, call).await?;
        Ok(page.open(&call.session).await?.find(query))
    }

    fn subject(&self) -> Option<Locator> {
        Some(self.clone())
    }
}

impl Receiver for Page {
    async fn bind(handle: Option<Handle>, call: &Call) -> Result<Self> {
        Finder::bind(handle, call).await?.0.open(&call.session).await
    }

    fn subject(&self) -> Option<Locator> {
        Some(self.find(Query::default()))
    }
}

async fn begin<R: Receiver>(handle: Option<Handle>, call: &mut Call) -> Result<R> {
    call.announce();
    let receiver = R::bind(handle, call).await?;
    if call.is_external {
        call.session.host.has_started.store(true, Ordering::Relaxed);
    }
    if call.entry.is_some() && call.session.journal.detail() > Detail::Plain {
        call.approach(receiver.subject()).await;
    }
    Ok(receiver)
}

/// An async function of a receiver and some arguments. `Signature` only tells the arities apart.
pub(super) trait Handler<Signature>: Copy + Send + Sync + 'static {
    fn run(self, handle: Option<Handle>, call: &mut Call) -> BoxFuture<'_, Result<Returned>>;

    fn options() -> Option<Vec<&'static str>>;
}

macro_rules! handler {
    ($($argument:ident $value:ident),*) => {
        impl<F, Fut, Out, R, $($argument),*> Handler<(R, $($argument),*)> for F
        where
            F: Fn(R, $($argument),*) -> Fut + Copy + Send + Sync + 'static,
            Fut: Future<Output = Result<Out>> + Send,
            Out: Into<Returned>,
            R: Receiver,
            $($argument: Argument),*
        {
            fn run(self, handle: Option<Handle>, call: &mut Call) -> BoxFuture<'_, Result<Returned>> {
                Box::pin(async move {
                    $(let $value = $argument::take(call)?;)*
                    call.check_all_taken(<Self as Handler<(R, $($argument),*)>>::options().is_some())?;
                    self(begin::<R>(handle, call).await?, $($value),*).await.map(Into::into)
                })
            }

            fn options() -> Option<Vec<&'static str>> {
                None$(.into_iter().chain($argument::options()).last())*
            }
        }
    };
}

handler!(A a);
handler!(A a, B b);
handler!(A a, B b, C c);
handler!(A a, B b, C c, D d);

impl<F, Fut, Out, R> Handler<(R,)> for F
where
    F: Fn(R) -> Fut + Copy + Send + Sync + 'static,
    Fut: Future<Output = Result<Out>> + Send,
    Out: Into<Returned>,
    R: Receiver,
{
    fn run(self, handle: Option<Handle>, call: &mut Call) -> BoxFuture<'_, Result<Returned>> {
        Box::pin(async move {
            call.check_all_taken(false)?;
            self(begin::<R>(handle, call).await?).await.map(Into::into)
        })
    }

    fn options() -> Option<Vec<&'static str>> {
        None
    }
}

type Body = Box<dyn for<'a> Fn(Option<Handle>, &'a mut Call) -> BoxFuture<'a, Result<Returned>> + Send + Sync>;

/// Where a binding is found.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Owner {
    /// The class of handles that have it as a method.
    Class(&'static str),
    /// A table: `_G`, `log`, or `host` for what only the built-in Lua sees.
    Table(&'static str),
    /// A table that `require` gives.
    Module(&'static str),
}

/// What a call of a binding means for the history, for a batch, and for running a script again.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Plain,
    Pure,
    Hook,
    Effect,
    Look,
    Step,
}

pub(super) struct Binding {
    pub owner: Owner,
    pub name: &'static str,
    pub options: Option<Vec<&'static str>>,
    kind: Kind,
    /// Whether it gives a [`Deferred`], which a batch can queue.
    defers: bool,
    body: Body,
}

/// The bindings of one owner, as they are listed.
pub(super) struct Bindings<'a>(pub Owner, pub &'a mut Vec<Binding>);

impl Bindings<'_> {
    pub fn add<S, H: Handler<S>>(&mut self, name: &'static str, handler: H) -> &mut Self {
        self.push(name, Kind::Plain, handler)
    }

    /// Adds one that no step can change the outcome of, nor the other way round, so that it ends no batch.
    pub fn pure<S, H: Handler<S>>(&mut self, name: &'static str, handler: H) -> &mut Self {
        self.push(name, Kind::Pure, handler)
    }

    /// Adds one that keeps a function of the script's, of which a sandbox may have only so many.
    pub fn hook<S, H: Handler<S>>(&mut self, name: &'static str, handler: H) -> &mut Self {
        self.push(name, Kind::Hook, handler)
    }

    /// Adds one that is no step, but may do something twice if it is called twice.
    pub fn effect<S, H: Handler<S>>(&mut self, name: &'static str, handler: H) -> &mut Self {
        self.push(name, Kind::Effect, handler)
    }

    /// Adds one that belongs in the history, and is safe to repeat.
    pub fn look<S, H: Handler<S>>(&mut self, name: &'static str, handler: H) -> &mut Self {
        self.push(name, Kind::Look, handler)
    }

    /// Adds one that does something to the page, and so belongs in the history.
    pub fn step<S, H: Handler<S>>(&mut self, name: &'static str, handler: H) -> &mut Self {
        self.push(name, Kind::Step, handler)
    }

    /// Has the last that was added count as one that only gives a [`Deferred`].
    pub fn deferring(&mut self) -> &mut Self {
        self.1.last_mut().into_iter().for_each(|last| last.defers = true);
        self
    }

    fn push<S, H: Handler<S>>(&mut self, name: &'static str, kind: Kind, handler: H) -> &mut Self {
        let body: Body = Box::new(move |handle, call| handler.run(handle, call));
        self.1.push(Binding { owner: self.0, name, options: H::options(), kind, defers: false, body });
        self
    }
}

impl Binding {
    /// One that a host program has added.
    pub fn of_host(
        owner: Owner,
        name: &'static str,
        body: impl Fn(&mut Call) -> BoxFuture<'static, Result<Returned>> + Send + Sync + 'static,
    ) -> Self {
        let body: Body = Box::new(move |_, call| body(call));
        Self { owner, name, options: None, kind: Kind::Effect, defers: false, body }
    }

    pub async fn call(&self, mut call: Call) -> Result<Returned> {
        let handle = self.take_receiver(&mut call)?;
        if self.kind == Kind::Hook
            && call.session.host.permit.is_sandbox()
            && call.session.handlers.count() >= MOST_HANDLERS
        {
            return Err(Error::new(ErrorKind::Limit, format!("the sandbox may have {MOST_HANDLERS} handlers")));
        }
        let (batch, site) = (Batch::current(), call.site);
        // A recording looks at the page between any two steps.
        let may_queue =
            self.defers && site.is_statement && site.may_wait && call.session.journal.detail() < Detail::Recorded;
        let queues = batch.clone().filter(|it| may_queue && it.takes_steps_of(site.coroutine));
        if let Some(batch) = batch.filter(|it| queues.is_none() && self.kind != Kind::Pure && !it.is_empty()) {
            match site.may_wait {
                true => batch.send(&call.session).await?,
                false if handle.is_some() => return Err(self.cannot_wait()),
                false => {}
            }
        }
        if matches!(self.kind, Kind::Effect | Kind::Step) {
            call.session.host.has_acted.store(true, Ordering::Relaxed);
        }
        let subject = || handle.as_ref().and_then(Handle::locator_text);
        call.entry = self.is_step().then(|| Entry::new(&call, subject(), queues.is_some()));
        let outcome = match call.entry.as_ref().map(|entry| entry.open.clone()) {
            Some(open) => open.during((self.body)(handle, &mut call)).await,
            None => (self.body)(handle, &mut call).await,
        };
        let mut entry = call.entry.take();
        if let Some(entry) = &mut entry {
            entry.set_parameters(std::mem::take(&mut call.taken), std::mem::take(&mut call.sensitive_arguments));
        }
        let (outcome, is_secret) = match (outcome, queues) {
            (Ok(Returned::Deferred(step, _)), Some(batch)) => {
                let held = Held { entry, trace: errors::trace(&call.lua, Some(self.name)) };
                return batch.add(&call.session, *step, held).await.map(Into::into);
            }
            (Ok(Returned::Deferred(step, is_secret)), None) => (step.run().await.map(Returned::given), is_secret),
            (outcome, _) => (outcome, false),
        };
        if let Some(entry) = entry {
            entry.finish(&call.session, &outcome).await;
        }
        match outcome {
            Ok(Returned::Json(Json::String(text))) if is_secret => Ok(Handle::Secret(text.into()).into()),
            other => other,
        }
    }

    pub fn cannot_wait(&self) -> Error {
        Error::usage(format!(
            "{} has to wait, which it cannot do inside table.sort, string.gsub or the like",
            self.name
        ))
        .with_hint("read the values first, and sort or replace afterwards")
    }

    /// Whether its calls go into the history.
    pub fn is_step(&self) -> bool {
        matches!(self.kind, Kind::Look | Kind::Step)
    }

    /// Whether it uses a page, a file or the network.
    pub fn is_external(&self) -> bool {
        !matches!(self.kind, Kind::Plain | Kind::Pure | Kind::Hook)
            || (self.kind == Kind::Plain
                && matches!(
                    self.owner,
                    Owner::Class("Page" | "Locator" | "Context") | Owner::Module("fs" | "http" | "crawl")
                ))
    }

    /// Handlers run where a script waits for something, and never between two plain calls.
    pub fn lets_handlers_run(&self) -> bool {
        self.is_step() || self.name == "sleep" || matches!(self.owner, Owner::Class("Page" | "Locator" | "Context"))
    }

    fn take_receiver(&self, call: &mut Call) -> Result<Option<Handle>> {
        let Owner::Class(class) = self.owner else { return Ok(None) };
        let handle = Handle::of(&call.next()).filter(|handle| handle.class() == class);
        handle.map(Some).ok_or_else(|| {
            let object = if class == "Expectation" { "expect(...)".to_owned() } else { class.to_lowercase() };
            Error::usage(format!("{} is a method, and was called with a dot", self.name))
                .with_hint(format!("write a colon: {object}:{}(...)", self.name))
        })
    }
}
