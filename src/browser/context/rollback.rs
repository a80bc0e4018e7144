//! Cancellation-safe creation of tabs and contexts.

use crate::base::{Error, ErrorKind, Result};

/// Passes its value to its function when dropped, unless the value has been taken.
struct RollbackGuard<T, F: FnOnce(T)>(Option<(T, F)>);

impl<T, F: FnOnce(T)> Drop for RollbackGuard<T, F> {
    fn drop(&mut self) {
        if let Some((value, roll_back)) = self.0.take() {
            roll_back(value);
        }
    }
}

/// Runs `creation` on a new task. The browser executes a command even if nothing awaits the reply, so if this future is
/// dropped, the task continues and passes the created value to `roll_back`.
pub(super) async fn create_or_roll_back<T: Send + 'static>(
    creation: impl Future<Output = Result<T>> + Send + 'static,
    roll_back: impl FnOnce(T) + Send + 'static,
) -> Result<T> {
    let task = tokio::spawn(async { creation.await.map(|value| RollbackGuard(Some((value, roll_back)))) });
    let created = task.await.ok().transpose()?.and_then(|mut guard| guard.0.take());
    created
        .map(|(value, _)| value)
        .ok_or_else(|| Error::new(ErrorKind::Closed, "the task that creates the tab or context was aborted"))
}
