use std::sync::atomic::Ordering::SeqCst;
use std::sync::mpsc::{SyncSender, sync_channel};
use std::thread::JoinHandle;

use crate::{RunError, Stop, logging};

type Job<S> = Box<dyn FnOnce(&mut S) -> Result<(), RunError> + Send>;

type Thread<S> = JoinHandle<Result<S, RunError>>;

/// A thread that does the writing, in order, with a state `S` of its own.
///
/// It takes one job at a time, so a slow disk slows training instead of filling the memory.
pub struct Writer<S> {
    running: Option<(SyncSender<Job<S>>, Thread<S>)>,
    stop: Stop,
}

impl<S: Send + 'static> Writer<S> {
    /// Starts the thread. `stop` can tell whether it is busy.
    pub fn start(mut state: S, stop: Stop) -> Writer<S> {
        let (sender, jobs) = sync_channel::<Job<S>>(0);
        let unfinished = stop.unfinished_writes.clone();
        let thread = logging::spawn(move || {
            for job in jobs {
                let result = job(&mut state);
                unfinished.fetch_sub(1, SeqCst);
                result?;
            }
            Ok(state)
        });
        Writer { running: Some((sender, thread)), stop }
    }

    /// Hands over a job. An error is that of an earlier job, and the last that the thread does.
    pub fn submit(
        &mut self,
        job: impl FnOnce(&mut S) -> Result<(), RunError> + Send + 'static,
    ) -> Result<(), RunError> {
        self.stop.unfinished_writes.fetch_add(1, SeqCst);
        if self.running.as_ref().is_none_or(|(sender, _)| sender.send(Box::new(job)).is_err()) {
            self.stop.unfinished_writes.fetch_sub(1, SeqCst);
            self.finish()?;
        }
        Ok(())
    }
}

impl<S> Writer<S> {
    /// Waits for every job, and returns the state unless it has been returned before.
    pub fn finish(&mut self) -> Result<Option<S>, RunError> {
        let Some((sender, thread)) = self.running.take() else { return Ok(None) };
        drop(sender);
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)).map(Some)
    }
}

impl<S> Drop for Writer<S> {
    fn drop(&mut self) {
        if let Err(error) = self.finish() {
            tracing::error!("{error}");
        }
    }
}
