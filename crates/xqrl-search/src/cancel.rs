use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

/// Ends a search from another thread. Clones share one request.
#[derive(Clone, Debug, Default)]
pub struct Cancel {
    now: Arc<AtomicBool>,
    deadline: Arc<OnceLock<Instant>>,
}

impl From<Arc<AtomicBool>> for Cancel {
    fn from(now: Arc<AtomicBool>) -> Cancel {
        Cancel { now, deadline: Arc::default() }
    }
}

impl Cancel {
    /// Ends the search at once.
    pub fn request(&self) {
        self.now.store(true, Relaxed);
    }

    /// Ends the search after `time`. Only the first such call counts.
    pub fn request_after(&self, time: Duration) {
        if let Some(deadline) = Instant::now().checked_add(time) {
            self.deadline.get_or_init(|| deadline);
        }
    }

    /// Whether the search should end.
    pub fn is_requested(&self) -> bool {
        self.now.load(Relaxed)
            || self.deadline.get().is_some_and(|deadline| Instant::now() >= *deadline)
    }
}
