//! A thread that hears signals, and ends a run whose script cannot be stopped from inside.

use std::cell::Cell;
use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use moonhand::{Error, ErrorKind, Runtime, Stop};
use parking_lot::Mutex;

use super::{exit_code, report, views};

const POLL: Duration = Duration::from_millis(50);

/// How long a stopped script gets to unwind. Lua checks for a stop between instructions only.
const GRACE: Duration = Duration::from_millis(1000);

static SCRIPTS_ENDED: AtomicBool = AtomicBool::new(false);

/// How long a script that has unwound gets to find out what its page shows.
const EVIDENCE: Duration = Duration::from_secs(5);

static LAST_FAILURE: Mutex<Option<Instant>> = Mutex::new(None);

thread_local!(static IS_WATCHDOG: Cell<bool> = const { Cell::new(false) });

/// A script has failed, and so is not stuck.
pub fn allow_for_evidence() {
    *LAST_FAILURE.lock() = Some(Instant::now());
}

/// How long this thread waits for a lock. The watchdog must not wait for one that a stuck thread holds.
pub fn patience() -> Duration {
    if IS_WATCHDOG.get() { GRACE / 4 } else { Duration::MAX }
}

/// The scripts have ended, so the time limit no longer applies.
pub fn stand_down() {
    SCRIPTS_ENDED.store(true, Ordering::Relaxed);
}

/// Ends the browser even on a panic, which the watchdog's own handle would otherwise keep alive.
pub struct KillOnDrop<'a>(pub &'a Runtime);

impl Drop for KillOnDrop<'_> {
    fn drop(&mut self) {
        self.0.kill_browser();
    }
}

pub fn start(runtime: Runtime) -> io::Result<()> {
    let executor = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    // Listening starts before any script does.
    let signal = executor.block_on(async { next_signal(runtime.stop().clone()) })?;
    std::thread::Builder::new().name("watchdog".into()).spawn(move || {
        IS_WATCHDOG.set(true);
        let (reason, code) = executor.block_on(watch(&runtime, signal));
        std::process::exit(views::abandon(&reason, code).into())
    })?;
    Ok(())
}

/// Returns only if the process has to be ended, with the reason and the exit code.
async fn watch(runtime: &Runtime, signal: impl Future<Output = (&'static str, u8)>) -> (Error, u8) {
    let stop = runtime.stop();
    let otherwise_stopped = async {
        while stop.reason().is_none() {
            tokio::time::sleep(POLL).await;
        }
    };
    let mut signal = std::pin::pin!(signal);
    let signalled = tokio::select! {
        (why, code) = &mut signal => {
            stop.cancel(why, Some(code));
            Some(code)
        }
        () = otherwise_stopped => None,
    };
    tokio::time::sleep(GRACE).await;
    while !SCRIPTS_ENDED.load(Ordering::Relaxed)
        && LAST_FAILURE.lock().is_some_and(|at| at.elapsed() < EVIDENCE)
        && signalled.is_none()
    {
        tokio::time::sleep(POLL).await;
    }
    if let Some(reason) = stop.reason().filter(|_| !SCRIPTS_ENDED.load(Ordering::Relaxed)) {
        runtime.kill_browser();
        let code = stop.exit_code().unwrap_or_else(|| exit_code(&reason));
        let stuck = "the script was stuck inside one call of Lua's own, such as a pattern match or a read";
        let reason = reason.with_note(stuck);
        report::print(&reason, None);
        return (reason, code);
    }
    // What is left may be stuck too, on a reader that takes no output, and a signal must still end it.
    let code = if let Some(code) = signalled { code } else { signal.await.1 };
    tokio::time::sleep(GRACE * 3).await;
    runtime.kill_browser();
    (Error::new(ErrorKind::Cancelled, "interrupted"), code)
}

#[cfg(unix)]
pub fn next_signal(stop: Stop) -> io::Result<impl Future<Output = (&'static str, u8)>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    Ok(async move {
        loop {
            tokio::select! {
                // At the REPL it stops only the line that is running.
                _ = interrupt.recv() => if !stop.interrupt() { return ("interrupted", 130) },
                _ = terminate.recv() => return ("terminated", 143),
            }
        }
    })
}

#[cfg(windows)]
pub fn next_signal(stop: Stop) -> io::Result<impl Future<Output = (&'static str, u8)>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move {
        while interrupt.recv().await.is_some() && stop.interrupt() {}
        ("interrupted", 130)
    })
}
