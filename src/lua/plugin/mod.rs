//! A script that is loaded once, and whose functions are called many times.

mod worker;

use std::sync::Arc;

use futures_util::future::BoxFuture;
use mlua::{Function, Value};
use parking_lot::Mutex;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value as Json;
use tokio::sync::{mpsc, oneshot};

pub(crate) use self::worker::run_apart;
use super::watch::Watch;
use super::{Host, Script, Stop, Vm, convert, errors};
use crate::base::{Error, Result, unknown_name};
use crate::browser::Page;
use crate::journal::Metrics;
use crate::secrets::SecretRegistry;

/// A loaded script. Its hooks are the functions in the table that it returns. It has a thread, globals and a browser
/// context of its own, which last until it is stopped or the last clone is dropped.
///
/// An error in a hook ends that call. The time limit, the output limit, an error in an event handler, [`Self::cancel`]
/// and dropping a call's future stop the plugin, until [`Self::reload`].
#[derive(Clone)]
pub struct Plugin(Arc<Slot>);

struct Slot {
    runtime: Arc<Host>,
    life: Mutex<Arc<Life>>,
    /// Calls take turns.
    turn: tokio::sync::Mutex<()>,
}

/// A plugin from one load to the next.
struct Life {
    host: Arc<Host>,
    script: Script,
    hooks: Vec<String>,
    jobs: mpsc::UnboundedSender<Job>,
}

type Job = Box<dyn for<'a> FnOnce(&'a Vm) -> BoxFuture<'a, ()> + Send>;

/// In a plugin's VM: its hooks, in the order of their names.
struct Hooks(Vec<Function>);

impl Plugin {
    pub(crate) async fn load(runtime: &Arc<Host>, script: &Script) -> Result<Self> {
        let life = Life::start(runtime.for_script(script)?, script).await?;
        Ok(Self(Arc::new(Slot { runtime: runtime.clone(), life: Arc::new(life).into(), turn: Default::default() })))
    }

    fn life(&self) -> Arc<Life> {
        self.0.life.lock().clone()
    }

    /// Its script's name.
    pub fn name(&self) -> String {
        self.life().script.name().to_owned()
    }

    /// The names of its hooks, sorted.
    pub fn hooks(&self) -> Vec<String> {
        self.life().hooks.clone()
    }

    /// Calls a hook with one argument, and gives what it returns. `()` is `nil` both ways.
    pub async fn call<T: DeserializeOwned>(&self, hook: &str, argument: impl Serialize) -> Result<T> {
        let argument = serde_json::to_value(argument);
        let argument =
            argument.map_err(|cause| Error::usage(format!("the argument of {hook} is not data: {cause}")))?;
        let _turn = self.0.turn.lock().await;
        let life = self.life();
        let Some(index) = life.hooks.iter().position(|name| name == hook) else {
            return Err(unknown_name("hook", hook, &life.hooks.iter().map(String::as_str).collect::<Vec<_>>()));
        };
        let value = life.ask(move |vm| Box::pin(call_hook(vm, index, argument))).await?;
        let name = |error: Error| error.with_note(format!("it came from the hook {hook} of {}", life.script.name()));
        convert::typed(value).map_err(|error| life.host.secrets.mask_error(name(error)))
    }

    /// Runs an expression or statements among the plugin's globals, as a line of the REPL runs, and gives its value, or
    /// a list of several. An object such as a locator comes as its text. From then on, an error in an event handler is only logged.
    pub async fn eval(&self, line: &Script) -> Result<Json> {
        let (line, _turn) = (line.clone(), self.0.turn.lock().await);
        self.life().ask(move |vm| Box::pin(async move { vm.eval(&line).await })).await
    }

    /// The tab that its verbs work on, which is opened if need be. The sandbox's grants hold for it in Rust too.
    pub async fn page(&self) -> Result<Page> {
        let _turn = self.0.turn.lock().await;
        self.life().ask(|vm| Box::pin(vm.session.active_page())).await
    }

    /// Its model calls and cache hits since it was last loaded.
    pub async fn metrics(&self) -> Result<Metrics> {
        let _turn = self.0.turn.lock().await;
        self.life().ask(|vm| Box::pin(async { Ok(vm.session.metrics()) })).await
    }

    /// The secrets that are masked in its events and errors.
    pub fn secrets(&self) -> SecretRegistry {
        self.life().host.secrets.clone()
    }

    /// Stops it at once, from any thread, and closes its tabs.
    pub fn cancel(&self) {
        self.life().host.stop.cancel("the host cancelled it", None);
    }

    /// Why it has stopped, if it has.
    pub fn why_stopped(&self) -> Option<Error> {
        self.life().host.stop.reason()
    }

    /// Loads it afresh, from its file if it came from one. Its cache and what it has spent stay; its globals, cookies
    /// and tabs go. If the load fails, the plugin is left as it was.
    pub async fn reload(&self) -> Result<()> {
        let script = self.life().script.clone();
        self.reload_from(&script.path().map_or_else(|| Ok(script.clone()), Script::from_file)?).await
    }

    /// The same with other source.
    pub async fn reload_from(&self, script: &Script) -> Result<()> {
        let _turn = self.0.turn.lock().await;
        let life = Life::start(self.0.runtime.for_reload(&self.life().host, script)?, script).await?;
        *self.0.life.lock() = Arc::new(life);
        Ok(())
    }
}

impl std::fmt::Debug for Plugin {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Plugin").field(&self.name()).finish()
    }
}

impl Life {
    async fn start(host: Host, script: &Script) -> Result<Self> {
        let (host, (jobs, queue), to_load) = (Arc::new(host), mpsc::unbounded_channel(), script.clone());
        worker::spawn(&host, script, |vm| Box::pin(serve(vm, queue)))?;
        let mut life = Self { host, script: script.clone(), hooks: Vec::new(), jobs };
        life.hooks = life.ask(move |vm| Box::pin(async move { load_hooks(vm, &to_load).await })).await?;
        Ok(life)
    }

    async fn ask<T: Send + 'static>(
        &self,
        work: impl for<'a> FnOnce(&'a Vm) -> BoxFuture<'a, Result<T>> + Send + 'static,
    ) -> Result<T> {
        if let Some(reason) = self.host.stop.reason() {
            return Err(reason.with_note("the plugin was stopped for that before this call").with_hint("reload it"));
        }
        let (answer, answered) = oneshot::channel();
        worker::begin(&self.host);
        let _ = self.jobs.send(Box::new(move |vm| {
            Box::pin(async move {
                Watch::start_afresh(&vm.lua);
                vm.recover();
                let outcome = super::vm::conclude(&vm.session, work(vm).await);
                vm.session.host.stop.end_limit();
                Watch::start_afresh(&vm.lua);
                let _ = answer.send(outcome);
            })
        }));
        worker::reply(&self.host.stop, answered).await
    }
}

impl Drop for Life {
    fn drop(&mut self) {
        self.host.stop.cancel("the plugin was dropped", None);
    }
}

/// Takes jobs until the plugin stops. Its event handlers run between them too.
async fn serve(vm: &Vm, mut queue: mpsc::UnboundedReceiver<Job>) {
    let stop: &Stop = &vm.session.host.stop;
    let jobs = async {
        loop {
            if let Some(job) = worker::shortly(|| queue.try_recv().ok()) {
                job(vm).await;
                // Jobs that never wait must not keep the handlers from running.
                vm.session.handlers.let_run().await;
                continue;
            }
            tokio::select! {
                biased;
                Some(job) = queue.recv() => job(vm).await,
                reason = stop.stopped(0) => return Err::<(), _>(reason),
            }
        }
    };
    if let Err(error) = vm.session.handlers.beside(&vm.lua, jobs).await {
        stop.fail(vm.session.host.secrets.mask_error(error));
    }
}

async fn load_hooks(vm: &Vm, script: &Script) -> Result<Vec<String>> {
    let returned = errors::call(&vm.lua, &errors::compile(&vm.lua, script)?).await?;
    let Value::Table(table) = returned else {
        return Err(Error::usage(format!("{} does not return a table of hooks", script.name()))
            .with_hint("end it with: return { name = function(argument) ... end }"));
    };
    let hook =
        |(name, value): (Value, Value)| Some((name.as_string()?.to_string_lossy(), value.as_function()?.clone()));
    let hooks: std::collections::BTreeMap<_, _> = table.pairs().flatten().filter_map(hook).collect();
    vm.lua.set_app_data(Hooks(hooks.values().cloned().collect()));
    Ok(hooks.into_keys().collect())
}

async fn call_hook(vm: &Vm, index: usize, argument: Json) -> Result<Json> {
    let hook = vm.lua.app_data_ref::<Hooks>().and_then(|hooks| hooks.0.get(index).cloned());
    let hook = hook.ok_or_else(|| Error::usage("the plugin has no such hook"))?;
    let (value, _) = errors::call_for_two(&vm.lua, &hook, vec![convert::from_json(&vm.lua, &argument)?]).await?;
    vm.result(convert::to_data(&value))
}
