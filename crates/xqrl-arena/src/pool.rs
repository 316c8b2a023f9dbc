//! One player on threads of its own, for a caller that moves between threads.

use std::sync::Arc;
use std::sync::mpsc::{Sender, channel};
use std::thread::{self, JoinHandle};

use rand::Rng;
use xqrl_games::{Game, Seed};
use xqrl_search::{Cancel, Forfeit, Orders, Player, Turn};

use crate::{Contestant, Result};

type Answer<G> = Result<<G as Game>::Move, Forfeit>;
type Job<G> = Box<dyn FnOnce(&mut dyn Player<G>) + Send>;
type Worker<G> = (Sender<Job<G>>, JoinHandle<()>);

/// Copies of a player that answer many games at once. Their searches and engines last as long as
/// the pool does.
pub struct PlayerPool<G> {
    workers: Vec<Worker<G>>,
    seats: usize,
}

impl<G: Game> PlayerPool<G> {
    /// Starts enough copies for this many games.
    pub fn start(contestant: Contestant<G>, games: usize) -> Result<PlayerPool<G>> {
        let seats = contestant.games_at_once;
        // Players that batch spread each batch over the threads themselves.
        let threads = if seats == 1 { rayon::current_num_threads().min(games) } else { 1 };
        let contestant = Arc::new(contestant);
        let mut pool = PlayerPool { workers: Vec::new(), seats };
        let (started, starts) = channel();
        for started in std::iter::repeat_n(started, threads) {
            let (sender, jobs) = channel::<Job<G>>();
            let contestant = Arc::clone(&contestant);
            let work = move || match contestant.player() {
                Ok(mut player) => {
                    drop(started);
                    jobs.into_iter().for_each(|job| job(&mut *player));
                }
                Err(error) => drop(started.send(error)),
            };
            pool.workers.push((sender, thread::spawn(work)));
        }
        starts.recv().map_or(Ok(pool), Err)
    }

    /// Makes every copy forget its searches, so that the same requests get the same answers.
    pub fn forget(&self) {
        let seats = self.seats;
        for (worker, _) in &self.workers {
            let forget =
                move |player: &mut dyn Player<G>| (0..seats).for_each(|it| player.new_game(it));
            worker.send(Box::new(forget)).expect("a worker outlives its jobs");
        }
    }

    /// A move in each game, none of which is over. Its seed decides any random choice.
    pub fn play(&self, games: &[(&G, Seed)], cancel: &Cancel) -> Vec<Answer<G>> {
        let submit = |(batch, (worker, _)): (&[(&G, Seed)], &Worker<G>)| {
            let batch: Vec<_> = batch.iter().map(|&(game, seed)| (game.clone(), seed)).collect();
            let (reply, answers) = channel();
            let cancel = cancel.clone();
            let job =
                move |player: &mut dyn Player<G>| drop(reply.send(answer(player, batch, &cancel)));
            worker.send(Box::new(job)).expect("a worker outlives its jobs");
            answers
        };
        let batches = games.chunks(self.seats).zip(self.workers.iter().cycle());
        let pending: Vec<_> = batches.map(submit).collect();
        pending.into_iter().flat_map(|answers| answers.recv().expect("a job is answered")).collect()
    }
}

fn answer<G: Game>(
    player: &mut dyn Player<G>,
    games: Vec<(G, Seed)>,
    cancel: &Cancel,
) -> Vec<Answer<G>> {
    let prepare = |(game, seed): (G, Seed)| {
        let mut random = seed.random();
        // A seat holds another game each time, so it cannot keep a line of the book.
        let orders = Orders {
            book_seed: Some(random.next_u64()),
            cancel: cancel.clone(),
            ..Orders::default()
        };
        (game, random, orders)
    };
    let mut games: Vec<_> = games.into_iter().map(prepare).collect();
    let seats = games.iter_mut().enumerate();
    player.play_all(
        seats.map(|(seat, (game, random, orders))| Turn { game, seat, random, orders }).collect(),
    )
}

/// Waits for the engines to end.
impl<G> Drop for PlayerPool<G> {
    fn drop(&mut self) {
        let threads: Vec<_> = self.workers.drain(..).map(|(_, thread)| thread).collect();
        threads.into_iter().for_each(|thread| drop(thread.join()));
    }
}
