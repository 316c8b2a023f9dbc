//! Work that must not hold up the threads that answer requests.

use std::sync::Arc;

use axum::http::StatusCode;
use tokio::sync::Semaphore;
use xqrl_search::Cancel;

use crate::error::{ApiError, ApiResult};

/// Searches, so many at once and so many waiting.
pub(crate) struct Queue {
    places: Arc<Semaphore>,
    workers: Arc<Semaphore>,
}

/// A request's future is dropped when its visitor stops waiting.
struct CancelOnDrop(Cancel);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.request();
    }
}

impl Queue {
    pub fn new(workers: usize, waiting: usize) -> Queue {
        let permits = |count| Arc::new(Semaphore::new(count));
        Queue { places: permits(workers + waiting), workers: permits(workers) }
    }

    pub async fn search(
        &self,
        work: impl FnOnce(Cancel) -> ApiResult + Send + 'static,
    ) -> ApiResult {
        let reason = "too many searches are waiting; try again";
        let full = || ApiError(StatusCode::SERVICE_UNAVAILABLE, reason.to_owned());
        let place = Arc::clone(&self.places).try_acquire_owned().map_err(|_| full())?;
        let worker = Arc::clone(&self.workers).acquire_owned().await.map_err(|_| full())?;
        let guard = CancelOnDrop(Cancel::default());
        let cancel = guard.0.clone();
        // The permits go with the work, which outlives a dropped request by a moment.
        run_blocking(move || {
            let _permits = (place, worker);
            work(cancel)
        })
        .await
    }
}

/// Runs blocking work on a thread of its own.
pub(crate) async fn run_blocking(work: impl FnOnce() -> ApiResult + Send + 'static) -> ApiResult {
    tokio::task::spawn_blocking(work).await.map_err(|cause| ApiError::failed("answer", cause))?
}
