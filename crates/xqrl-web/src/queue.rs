//! Work that must not hold up the threads that answer requests.

use std::sync::Arc;

use axum::http::StatusCode;
use tokio::sync::Semaphore;
use xqrl_search::Cancel;

use crate::error::{ApiError, ApiResult};

/// Requests that read the run folders at once.
const READERS: usize = 2;

/// Searches, so many at once and so many waiting, and beside them the reading of runs.
pub(crate) struct Queue {
    places: Arc<Semaphore>,
    workers: Arc<Semaphore>,
    readers: Arc<Semaphore>,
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
        Queue {
            places: permits(workers + waiting),
            workers: permits(workers),
            readers: permits(READERS),
        }
    }

    pub async fn read<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> ApiResult<T> + Send + 'static,
    ) -> ApiResult<T> {
        let reader = Arc::clone(&self.readers).acquire_owned().await;
        run_blocking(move || {
            let _permit = reader;
            work()
        })
        .await
    }

    pub async fn search(
        &self,
        work: impl FnOnce(Cancel) -> ApiResult + Send + 'static,
    ) -> ApiResult {
        let reason = "too many searches are waiting; try again";
        let full = || ApiError::new(StatusCode::SERVICE_UNAVAILABLE, reason);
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
pub(crate) async fn run_blocking<T: Send + 'static>(
    work: impl FnOnce() -> ApiResult<T> + Send + 'static,
) -> ApiResult<T> {
    tokio::task::spawn_blocking(work).await.map_err(|cause| ApiError::failed("answer", cause))?
}
