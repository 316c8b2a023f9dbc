//! The threads that keep a device supplied with positions.

use std::iter;
use std::sync::mpsc::{IntoIter, sync_channel};
use std::sync::{Mutex, PoisonError};
use std::{panic, thread};

use crate::environment::GAMES_PER_TASK;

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

/// Works through games on this thread and on the pool's. For a job of microseconds a game, that
/// is faster than a parallel iterator, whose caller sleeps while the pool wakes.
pub fn share_out<T: Send>(games: &mut [T], work: impl Fn(&mut T) + Sync) {
    let helpers = rayon::current_num_threads().min(games.len() / GAMES_PER_TASK).saturating_sub(1);
    let tasks = Mutex::new(games.chunks_mut(GAMES_PER_TASK));
    let tasks = || tasks.lock().unwrap_or_else(PoisonError::into_inner);
    rayon::in_place_scope(|scope| {
        // From the other end, so that most games stay in one core's cache from call to call.
        for _ in 0..helpers {
            scope.spawn(|_| iter::from_fn(|| tasks().next_back()).flatten().for_each(&work));
        }
        iter::from_fn(|| tasks().next()).flatten().for_each(&work);
    });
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
