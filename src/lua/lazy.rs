//! Something that starts at its first use, and can be made to start again.

use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::OnceCell;

use crate::base::Result;

pub(super) struct Lazy<T>(Mutex<Arc<OnceCell<T>>>);

impl<T> Default for Lazy<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T: Clone> Lazy<T> {
    pub fn get(&self) -> Option<T> {
        self.0.lock().get().cloned()
    }

    pub async fn get_or_start<F: Future<Output = Result<T>>>(&self, start: impl FnOnce() -> F) -> Result<T> {
        let cell = self.0.lock().clone();
        cell.get_or_try_init(start).await.cloned()
    }

    /// Gives up what it holds, so that the next use starts another.
    pub fn take(&self) -> Option<T> {
        std::mem::take(&mut *self.0.lock()).get().cloned()
    }

    /// The same, only if it holds something that is spent. One that is just starting is left alone.
    pub fn take_if(&self, is_spent: impl FnOnce(&T) -> bool) -> Option<T> {
        let mut cell = self.0.lock();
        cell.get().is_some_and(is_spent).then(|| std::mem::take(&mut *cell).get().cloned())?
    }
}
