//! The threads that keep a device supplied with positions.

use std::sync::mpsc::{IntoIter, sync_channel};
use std::{panic, thread};

/// Items that are made ready while the one before them is used.
const PREFETCHED: usize = 2;

/// The threads that step and encode the games.
pub enum Workers {
    /// The calling thread.
    Inline,
    /// The process's pool, which the CPU's nets use too.
    Shared,
    /// A pool of their own.
    Own(rayon::ThreadPool),
}

impl Workers {
    /// Runs `work` on them, and waits for it.
    pub fn run<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        match self {
            Workers::Inline => work(),
            Workers::Shared => rayon::scope(|_| work()),
            Workers::Own(pool) => pool.install(work),
        }
    }
}

/// Gives each group a thread, so that some are stepped while others are in the net. The first
/// stays on this thread, whose log it may write to. `work` also gets the group's index.
pub fn pipeline<A: Send, T: Send>(
    groups: impl IntoIterator<Item = A>,
    work: impl Fn(usize, A) -> T + Sync,
) -> Vec<T> {
    let work = &work;
    thread::scope(|scope| {
        let mut groups = groups.into_iter().enumerate();
        let first = groups.next();
        let others: Vec<_> =
            groups.map(|(index, group)| scope.spawn(move || work(index, group))).collect();
        let first = first.map(|(index, group)| work(index, group));
        // A full GPU is recognised by its panic's message.
        let others = others
            .into_iter()
            .map(|other| other.join().unwrap_or_else(|cause| panic::resume_unwind(cause)));
        first.into_iter().chain(others).collect()
    })
}

/// Makes `items` on another thread, a little ahead of `consume`.
pub fn prefetch<T: Send, R>(
    mut items: impl Iterator<Item = T> + Send,
    consume: impl FnOnce(IntoIter<T>) -> R,
) -> R {
    thread::scope(|scope| {
        let (sender, ready) = sync_channel(PREFETCHED);
        scope.spawn(move || items.try_for_each(|item| sender.send(item).ok()));
        consume(ready.into_iter())
    })
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;

    use super::*;

    #[test]
    fn groups_run_at_once_and_answer_in_order() {
        let all_three = Barrier::new(3);
        let work = |index, group| {
            all_three.wait();
            (index, group)
        };
        assert_eq!(pipeline(['a', 'b', 'c'], work), [(0, 'a'), (1, 'b'), (2, 'c')]);
    }

    #[test]
    #[should_panic = "CUDA out of memory"]
    fn a_groups_panic_keeps_its_message() {
        pipeline([true, false], |_, fits| assert!(fits, "CUDA out of memory"));
    }

    #[test]
    fn prefetching_ends_when_the_consumer_does() {
        assert_eq!(prefetch(1.., |ready| ready.take(4).sum::<u32>()), 10);
    }
}
