//! Whose tab `page` is: the script's, or that of the task which is running.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;

use super::lazy::Lazy;
use crate::browser::Page;

tokio::task_local!(static TASKS: Option<Arc<Seat>>);

#[derive(Default)]
pub(super) struct Seat {
    pub page: Lazy<Page>,
    /// The page that was last opened, navigated or brought to front.
    pub active: Mutex<Option<Page>>,
    is_left: AtomicBool,
}

impl Seat {
    /// That of the task which is running, if one is.
    pub fn of_task() -> Option<Arc<Self>> {
        TASKS.try_with(Clone::clone).ok().flatten()
    }

    /// Runs `work` for a task, or with none for the script itself.
    pub fn scope<F: Future>(seat: Option<Arc<Self>>, work: F) -> impl Future<Output = F::Output> {
        TASKS.scope(seat, work)
    }

    /// Runs `work` as a new task, whose tab closes with it.
    pub async fn take<T>(work: impl Future<Output = T>) -> T {
        struct Leaving(Arc<Seat>);
        impl Drop for Leaving {
            fn drop(&mut self) {
                if !self.0.is_left.swap(true, Ordering::Relaxed) {
                    self.0.page.get().iter().for_each(Page::close_soon);
                }
            }
        }
        let seat = Leaving(Arc::default());
        let outcome = Self::scope(Some(seat.0.clone()), work).await;
        if let Some(page) = seat.0.page.get() {
            let _ = page.close().await;
        }
        seat.0.is_left.store(true, Ordering::Relaxed);
        outcome
    }

    pub fn is_left(&self) -> bool {
        self.is_left.load(Ordering::Relaxed)
    }
}
