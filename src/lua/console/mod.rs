//! A console: a script that is given a line at a time.

mod names;
mod scope;
mod shown;

use std::collections::BTreeSet;
use std::sync::Arc;

use futures_util::future::BoxFuture;
use mlua::{Lua, Table, Value};

pub use self::names::{Name, Names};
pub(super) use self::scope::{Captured, capture};
pub use self::scope::{Syntax, string_value, syntax_of};
pub use self::shown::Shown;
use super::handle::Handle;
use super::session::Session;
use super::{Script, errors, vm};
use crate::base::{Error, Location, Result};
use crate::browser::{Page, Query};
use crate::journal::Metrics;

/// Why a script has opened a console.
#[derive(Debug, Clone)]
pub enum Pause {
    /// It called `pause()` there, and goes on afterwards.
    Called(Option<Location>),
    /// It failed, and ends afterwards.
    Failed(Error),
}

/// Lets somebody use a console, and returns when they are done.
pub(crate) type PauseHandler = Arc<dyn Fn(Console, Pause) -> BoxFuture<'static, ()> + Send + Sync>;

/// Lua's globals, the `local`s of the lines so far, and a browser.
#[derive(Clone)]
pub struct Console {
    lua: Lua,
    session: Arc<Session>,
    scope: Table,
}

/// What a line gave.
pub struct Evaluated {
    /// Its values.
    pub values: Vec<Shown>,
    /// Each selector with a ref that it used, and the locator to write in its place.
    pub refs: Vec<(String, Query)>,
}

/// While this lives, [`Stop::interrupt`](super::Stop::interrupt) stops the console's running line.
pub struct Interruptible(super::Stop);

impl Drop for Interruptible {
    fn drop(&mut self) {
        self.0.leave_console();
    }
}

impl Console {
    pub(super) fn new(lua: &Lua, session: &Arc<Session>, scope: Option<Table>) -> Result<Self> {
        Ok(Self { lua: lua.clone(), session: session.clone(), scope: scope.map_or_else(|| lua.create_table(), Ok)? })
    }

    /// Opens one inside a script, if the host has a way to, and waits until it is done with.
    pub(super) async fn open(lua: &Lua, session: &Arc<Session>, scope: Table, why: Pause) -> Result<()> {
        let Some(handler) = session.host.on_pause() else { return Ok(()) };
        let _forgiving = session.handlers.forgive(session.journal.clone());
        handler(Self::new(lua, session, Some(scope))?, why).await;
        Ok(())
    }

    /// Runs `work`, with the lines' event handlers beside it. An error in one of those is logged.
    pub async fn serve<T>(&self, work: impl Future<Output = T>) -> Result<T> {
        let _forgiving = self.session.handlers.forgive(self.session.journal.clone());
        self.session.handlers.beside(&self.lua, async { Ok(work.await) }).await
    }

    /// Saves the login, if the settings ask for that.
    pub async fn save_state(&self) -> Result<()> {
        self.session.save_state().await
    }

    /// Makes Ctrl-C and the like stop a line, and not the run.
    pub fn take_interrupts(&self) -> Interruptible {
        self.session.host.stop.enter_console();
        Interruptible(self.session.host.stop.clone())
    }

    /// Runs an expression or statements.
    pub async fn eval(&self, line: &Script) -> Result<Evaluated> {
        self.session.refs.lock().replace(Vec::new());
        let running = run_line(&self.lua, &self.scope, line);
        let outcome = vm::conclude(&self.session, self.interruptible(running, false).await);
        let refs = self.session.refs.lock().take().unwrap_or_default();
        let showing = futures_util::future::try_join_all(outcome?.into_iter().map(|value: Value| self.show(value)));
        Ok(Evaluated { values: self.attempt(showing).await?, refs })
    }

    /// Runs work that is not Lua, so that it can be interrupted as a line can.
    pub async fn attempt<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        self.interruptible(work, true).await.map_err(|error| self.session.host.secrets.mask_error(error))
    }

    /// Lua hears of an interruption by itself, and so gets to say where it was.
    async fn interruptible<T>(&self, work: impl Future<Output = Result<T>>, may_drop: bool) -> Result<T> {
        let stop = &self.session.host.stop;
        stop.forget_interrupt();
        let outcome = tokio::select! {
            biased;
            outcome = work => outcome,
            reason = stop.stopped(stop.depth()), if may_drop => Err(reason),
        };
        let interrupt = stop.reason_at(stop.depth());
        if stop.forget_interrupt() {
            super::watch::Watch::look(&self.lua, false)?;
            self.open_page().iter().for_each(Page::stop_leaving);
        }
        match (outcome, interrupt) {
            (Err(error), Some(reason)) => Err(reason.raised_at(|| error.trace().to_vec())),
            (outcome, _) => outcome,
        }
    }

    /// Lets the next line start a new browser or tab if the last has gone, and says why it had.
    pub fn recover(&self) -> Option<Error> {
        self.session.forget_what_closed()
    }

    /// The page that the verbs work on. It starts the browser if need be.
    pub async fn page(&self) -> Result<Page> {
        self.session.active_page().await
    }

    /// The same, if it is open already.
    pub fn open_page(&self) -> Option<Page> {
        self.session.last_active().or_else(|| self.session.opened_page()).filter(|page| !page.is_closed())
    }

    /// The variable that holds a page, if one does.
    pub fn name_of(&self, page: &Page) -> Option<String> {
        let holds = |value: &Value| match Handle::of(value) {
            Some(Handle::Page(held)) => held.opened(&self.session).as_ref() == Some(page),
            _ => false,
        };
        let names: BTreeSet<_> =
            self.variables().filter(|(name, value)| name != "_" && holds(value)).map(|it| it.0).collect();
        names.get("page").or(names.first()).cloned()
    }

    /// Whether a page is one of the global `context`'s.
    pub fn is_in_own_context(&self, page: &Page) -> bool {
        self.session.opened_context() == Some(page.context())
    }

    /// Gives the lines that follow a `local` that holds a page.
    pub fn name_page(&self, name: &str, page: &Page) -> Result<()> {
        scope::define(&self.lua, &self.scope, name, Handle::page(page.clone()).into_value(&self.lua)?)
    }

    /// The switch that stops the run.
    pub fn stop(&self) -> &super::Stop {
        &self.session.host.stop
    }

    /// The secrets that the run masks.
    pub fn secrets(&self) -> &crate::secrets::SecretRegistry {
        &self.session.host.secrets
    }

    /// Whether the browser has a window, or is shared with somebody who may have one.
    pub fn has_window(&self) -> bool {
        self.session.has_window()
    }

    /// Whether relative addresses have something to be relative to.
    pub fn has_base_url(&self) -> bool {
        self.session.base_url().is_some()
    }

    /// The run's totals.
    pub fn metrics(&self) -> Metrics {
        self.session.metrics()
    }

    /// The globals and the `local`s, where one of those does not hide the other.
    fn variables(&self) -> impl Iterator<Item = (String, Value)> {
        let locals = self.scope.pairs::<String, mlua::Function>().flatten();
        let locals = locals.filter_map(|(name, read)| Some((name, read.call::<Value>(()).ok()?)));
        let all: std::collections::BTreeMap<_, _> = self.lua.globals().pairs().flatten().chain(locals).collect();
        all.into_iter()
    }
}

/// Runs an expression or statements with the `local`s in `scope`, and gives the values.
pub(super) async fn run_line(lua: &Lua, scope: &Table, line: &Script) -> Result<Vec<Value>> {
    let Value::Table(packed) = errors::call(lua, &scope::bind(lua, scope, line)?).await? else { return Ok(Vec::new()) };
    (1..=packed.raw_get("n")?).map(|index: usize| Ok(packed.raw_get::<Value>(index)?)).collect()
}

impl Session {
    /// In a console: notes how to write a selector that has a ref, while the ref's element is still there.
    pub(super) async fn note_ref(&self, page: &super::handle::PageRef, scope: &Query, selector: &str) {
        // What takes its place starts from the page, and may not hold under a scope.
        let is_wanted = self.refs.lock().is_some() && *scope == Query::default();
        let (first, rest) =
            selector.split_once(">>").map_or((selector, None), |(first, rest)| (first, Some(rest.trim())));
        if !is_wanted || !first.trim_start().starts_with("ref=") {
            return;
        }
        let durable = async {
            let durable = page.open(self).await?.locator(first)?.durable().await?;
            rest.map_or(Ok(durable.clone()), |rest| durable.locator(rest))
        };
        if let (Ok(query), Some(refs)) = (durable.await, &mut *self.refs.lock()) {
            refs.push((selector.to_owned(), query));
        }
    }
}
