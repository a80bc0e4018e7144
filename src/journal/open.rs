//! The step that is under way, which whatever happens meanwhile belongs to.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use parking_lot::Mutex;

use crate::base::Usage;

tokio::task_local!(static OPEN: Arc<OpenStep>);

pub(crate) struct OpenStep {
    pub id: u64,
    pub parent: Option<Arc<Self>>,
    /// What its own model calls have consumed, and those of the steps inside it.
    pub usage: Mutex<Option<Usage>>,
    /// Whether the steps that start inside it now come from a kept route.
    pub is_replaying: AtomicBool,
}

impl OpenStep {
    /// A new one, inside any that is open.
    pub fn new() -> Arc<Self> {
        static IDS: AtomicU64 = AtomicU64::new(1);
        let id = IDS.fetch_add(1, Ordering::Relaxed);
        Arc::new(Self { id, parent: Self::current(), usage: Mutex::default(), is_replaying: false.into() })
    }

    pub fn current() -> Option<Arc<Self>> {
        OPEN.try_with(Clone::clone).ok()
    }

    pub fn during<F: Future>(self: &Arc<Self>, work: F) -> impl Future<Output = F::Output> + use<F> {
        OPEN.scope(self.clone(), work)
    }

    pub(super) fn charge(usage: Usage) {
        for step in std::iter::successors(Self::current(), |step| step.parent.clone()) {
            *step.usage.lock().get_or_insert_default() += usage;
        }
    }
}
