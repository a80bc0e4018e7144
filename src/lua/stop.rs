//! Ending a run early: its time limit, a signal, or `os.exit`.

use std::pin::pin;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::future::{BoxFuture, select};
use tokio::sync::watch;

use crate::base::{Deadline, Error, ErrorKind, StopReason};

/// Stops a runtime's scripts. Clones are handles to the same switch, and any thread may use one.
#[derive(Clone, Default)]
pub struct Stop(Arc<watch::Sender<State>>, Option<Arc<Stop>>);

#[derive(Default)]
struct State {
    reason: Option<Error>,
    exit_code: Option<u8>,
    limit: Option<Deadline>,
    /// How many consoles are open, each inside the last.
    consoles: usize,
    /// When the innermost was told to stop its line.
    interrupted: Option<Instant>,
}

impl Stop {
    /// Stops the scripts, which cannot catch it. Only the first reason counts.
    pub fn cancel(&self, why: &str, exit_code: Option<u8>) {
        self.stop_for(Error::new(ErrorKind::Cancelled, why), exit_code);
    }

    /// The same, with an error of any kind as the reason.
    pub fn fail(&self, reason: Error) {
        let exit_code = reason.get_stop_reason().map(|reason| match reason {
            StopReason::ScriptExit(code) => code,
            StopReason::OutputClosed => 0,
        });
        self.stop_for(reason, exit_code);
    }

    fn stop_for(&self, reason: Error, exit_code: Option<u8>) {
        let first = self.reason().map_or((reason, exit_code), |earlier| (earlier, None));
        self.0.send_if_modified(|state| {
            let is_first = state.reason.is_none();
            if is_first {
                (state.reason, state.exit_code) = (Some(first.0), first.1);
            }
            is_first
        });
    }

    /// A switch of its own, which this one throws too.
    pub(crate) fn child(&self) -> Self {
        Self(Arc::default(), Some(Arc::new(self.clone())))
    }

    /// Why the scripts must stop, if they must.
    pub fn reason(&self) -> Option<Error> {
        let state = self.0.borrow();
        let late = || state.limit.filter(Deadline::has_passed).map(out_of_time);
        state.reason.clone().or_else(late).or_else(|| self.1.as_ref()?.reason())
    }

    /// Waits until there is a reason, and gives it.
    pub async fn wait(&self) -> Error {
        // No console is this deep, so no interrupt counts.
        self.stopped(usize::MAX).await
    }

    /// Whether there is a reason, other than a time limit that nobody has noticed.
    pub(crate) fn is_thrown(&self) -> bool {
        self.0.borrow().reason.is_some() || self.1.as_ref().is_some_and(|parent| parent.is_thrown())
    }

    /// Stops the line that a console is running, and nothing else. Gives false if no console takes interrupts, or
    /// if its line has not heeded the last one.
    pub fn interrupt(&self) -> bool {
        const HEEDED_WITHIN: Duration = Duration::from_secs(1);
        self.0.send_if_modified(|state| {
            state.consoles > 0 && state.interrupted.get_or_insert_with(Instant::now).elapsed() < HEEDED_WITHIN
        })
    }

    /// Gives whether there was one.
    pub(crate) fn forget_interrupt(&self) -> bool {
        self.0.send_if_modified(|state| state.interrupted.take().is_some())
    }

    pub(crate) fn enter_console(&self) {
        self.0.send_modify(|state| state.consoles += 1);
    }

    pub(crate) fn leave_console(&self) {
        self.0.send_modify(|state| (state.consoles, state.interrupted) = (state.consoles - 1, None));
    }

    /// How many consoles a call that starts now is inside.
    pub(crate) fn depth(&self) -> usize {
        self.0.borrow().consoles
    }

    /// Why a call that started at this depth must stop. An interrupt spares the script that a console has paused.
    pub(crate) fn reason_at(&self, depth: usize) -> Option<Error> {
        self.reason().or_else(|| {
            let state = self.0.borrow();
            state
                .interrupted
                .filter(|_| depth == state.consoles)
                .map(|_| Error::new(ErrorKind::Cancelled, "interrupted"))
        })
    }

    /// The exit code that was given with the reason.
    pub fn exit_code(&self) -> Option<u8> {
        self.0.borrow().exit_code
    }

    /// Sets a time limit from now, unless an earlier one is set.
    pub(crate) fn limit(&self, time: Duration) {
        self.0.send_modify(|state| {
            state.limit = Some(state.limit.map_or_else(|| Deadline::after(time), |it| it.at_most(time)))
        });
    }

    /// Lifts the time limit, unless it has run out.
    pub(crate) fn end_limit(&self) {
        // Whoever waits for the limit only wakes to find nothing, so nobody is told.
        self.0.send_if_modified(|state| {
            state.limit.take_if(|limit| !limit.has_passed());
            false
        });
    }

    /// Returns when there is a reason.
    pub(crate) async fn stopped(&self, depth: usize) -> Error {
        let mut changes = self.0.subscribe();
        loop {
            if let Some(reason) = self.reason_at(depth) {
                return reason;
            }
            let limit = self.0.borrow().limit;
            let changed = async {
                match &self.1 {
                    Some(parent) => _ = select(pin!(changes.changed()), parent.clone().stopped_for_good()).await,
                    None => _ = changes.changed().await,
                }
            };
            match limit {
                Some(limit) => _ = limit.bound(changed).await,
                None => changed.await,
            }
        }
    }

    fn stopped_for_good(self: Arc<Self>) -> BoxFuture<'static, Error> {
        Box::pin(async move { self.wait().await })
    }
}

pub(super) fn out_of_time(limit: Deadline) -> Error {
    Error::new(ErrorKind::TimeLimit, format!("the run's timeout of {limit} ran out"))
}
