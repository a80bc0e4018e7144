//! The thread on which a plugin's Lua runs. Whatever that does, the host's own threads go on.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use serde_json::Value as Json;
use tokio::sync::oneshot;

use crate::base::{Deadline, Error, ErrorKind, Result, background};
use crate::lua::{Host, Script, Stop, Vm};

/// Room for data that is nested as deep as it may be, inside as many calls as Lua allows. Only what is used is taken.
const STACK: usize = 64 << 20;

/// How long a stopped script gets to say which line it was on.
const LAST_WORDS: Duration = Duration::from_millis(50);

const WAKING: Duration = Duration::from_micros(15);

/// How long a run that has ended waits for its tabs to close.
const CLOSING: Duration = Duration::from_secs(2);

/// Runs `body` on a new thread with a new VM, and then closes the VM's tabs. The receiver hears when that is done.
pub(super) fn spawn(
    host: &Arc<Host>,
    script: &Script,
    body: impl for<'a> FnOnce(&'a Vm) -> BoxFuture<'a, ()> + Send + 'static,
) -> Result<oneshot::Receiver<()>> {
    let (host, script, executor, (ended, end)) =
        (host.clone(), script.clone(), background::runtime()?, oneshot::channel());
    let work = async move {
        let vm = match Vm::new(&host, &script, false) {
            Ok(vm) => vm,
            Err(error) => return host.stop.fail(error),
        };
        if AssertUnwindSafe(vm.watching(body(&vm))).catch_unwind().await.is_err() {
            host.stop.fail(Error::host("the script's thread panicked"));
        }
        vm.close().await;
        let _ = ended.send(());
    };
    let thread = std::thread::Builder::new().name("moonhand-plugin".into()).stack_size(STACK);
    let started = thread.spawn(move || executor.block_on(work));
    started.map(|_| end).map_err(|cause| Error::new(ErrorKind::Limit, format!("cannot start a thread: {cause}")))
}

/// Starts the clock and the count of output for one run, load or call.
pub(super) fn begin(host: &Host) {
    host.meter.iter().for_each(|meter| meter.reset());
    host.setup.sandbox.iter().for_each(|sandbox| host.stop.limit(sandbox.time));
}

/// Tries for about as long as it takes to wake a thread, which is longer than most hooks take.
pub(super) fn shortly<T>(mut attempt: impl FnMut() -> Option<T>) -> Option<T> {
    let start = std::time::Instant::now();
    while start.elapsed() < WAKING {
        if let Some(value) = attempt() {
            return Some(value);
        }
        std::hint::spin_loop();
    }
    None
}

/// Waits for the thread's reply, or for a stop. Giving the wait up stops the script, which is left half way.
pub(super) async fn reply<T>(stop: &Stop, mut reply: oneshot::Receiver<Result<T>>) -> Result<T> {
    struct StopOnDrop<'a>(Option<&'a Stop>);
    impl Drop for StopOnDrop<'_> {
        fn drop(&mut self) {
            self.0.iter().for_each(|stop| stop.cancel("the host gave the call up", None));
        }
    }
    if let Some(outcome) = shortly(|| reply.try_recv().ok()) {
        return outcome;
    }
    let mut waiting = StopOnDrop(Some(stop));
    let outcome = tokio::select! {
        biased;
        Ok(outcome) = &mut reply, if !reply.is_terminated() => outcome,
        reason = stop.stopped(0) => {
            stop.fail(reason.clone());
            let last_words = if reply.is_terminated() { None } else { Deadline::after(LAST_WORDS).bound(reply).await };
            last_words.and_then(Result::ok).unwrap_or(Err(reason))
        }
    };
    waiting.0 = None;
    outcome
}

/// Runs a script once, in a VM and a context that go with it.
pub(crate) async fn run_apart(runtime: &Host, script: &Script) -> Result<Json> {
    let (host, (answer, answered), to_run) =
        (Arc::new(runtime.for_script(script)?), oneshot::channel(), script.clone());
    begin(&host);
    let end = spawn(&host, script, move |vm| Box::pin(async move { drop(answer.send(vm.run(&to_run).await)) }))?;
    let outcome = reply(&host.stop, answered).await;
    if host.stop.reason().is_none() {
        Deadline::after(CLOSING).bound(end).await;
    }
    outcome
}
