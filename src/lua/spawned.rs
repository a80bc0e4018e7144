//! The tasks that a script has started and not yet waited for.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use mlua::{Function, Lua, Value};
use parking_lot::Mutex;
use tokio::sync::{mpsc, watch};

use super::errors;
use super::seat::Seat;
use crate::base::{Error, ErrorKind, Result};
use crate::journal::{Journal, Level};

pub(super) struct Task {
    outcome: watch::Sender<Option<Result<Value>>>,
    is_waited_for: AtomicBool,
    journal: Journal,
}

pub(super) type Start = (Function, Vec<Value>, Arc<Task>);

pub(super) struct Spawned {
    sender: mpsc::UnboundedSender<Start>,
    pub starts: tokio::sync::Mutex<mpsc::UnboundedReceiver<Start>>,
    /// Those that are running, or have failed with nobody to hear it.
    open: Mutex<Vec<Arc<Task>>>,
}

impl Default for Spawned {
    fn default() -> Self {
        let (sender, starts) = mpsc::unbounded_channel();
        Self { sender, starts: starts.into(), open: Mutex::default() }
    }
}

impl Spawned {
    pub fn start(&self, body: Function, arguments: Vec<Value>, journal: Journal) -> Arc<Task> {
        let task = Arc::new(Task { outcome: watch::Sender::new(None), is_waited_for: false.into(), journal });
        let mut open = self.open.lock();
        open.retain(|it| {
            it.outcome
                .borrow()
                .as_ref()
                .is_none_or(|outcome| outcome.is_err() && !it.is_waited_for.load(Ordering::Relaxed))
        });
        open.push(task.clone());
        let _ = self.sender.send((body, arguments, task.clone()));
        task
    }

    /// Waits for every task, and gives the first error that the script has not been given.
    pub async fn all_done(&self) -> Result<()> {
        loop {
            let open = std::mem::take(&mut *self.open.lock());
            if open.is_empty() {
                return Ok(());
            }
            for task in open {
                let outcome = task.outcome().await;
                if !task.is_waited_for.swap(true, Ordering::Relaxed) {
                    outcome.map_err(|error| error.with_note("it was in a task that nothing waited for"))?;
                }
            }
        }
    }
}

impl Task {
    pub async fn run(lua: &Lua, (body, arguments, task): Start) {
        let outcome = Seat::take(errors::call_for_two(lua, &body, arguments)).await.map(|(value, _)| value);
        if let (Err(error), false) = (&outcome, task.is_waited_for.load(Ordering::Relaxed)) {
            task.journal.log(Level::Warn, format!("a task failed: {}", error.summary()));
        }
        task.outcome.send_replace(Some(outcome));
    }

    pub async fn wait(&self) -> Result<Value> {
        self.is_waited_for.store(true, Ordering::Relaxed);
        self.outcome().await
    }

    async fn outcome(&self) -> Result<Value> {
        let outcome = self.outcome.subscribe().wait_for(Option::is_some).await.ok().and_then(|it| it.clone());
        outcome.unwrap_or_else(|| Err(Error::new(ErrorKind::Closed, "the task never ended")))
    }
}
