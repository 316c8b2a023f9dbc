//! Matches, and what their results say.

mod openings;
mod rating;
mod result;
mod scheduler;
mod score;
mod sprt;

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::sync::Mutex;
use std::sync::mpsc::{Sender, channel};
use std::thread;

use xqrl_games::{Game, Seed};
use xqrl_search::Cancel;

pub use self::openings::Openings;
pub use self::rating::{Rating, rate};
pub use self::result::{Finished, Forfeits, MatchResult};
use self::scheduler::{OngoingGame, Scheduler};
use self::score::performance_rating;
pub use self::score::{Elo, Score};
pub use self::sprt::{Sprt, Verdict};
use crate::{Contestant, Result};

/// How a [`Match`] is played.
#[derive(Clone, Debug)]
pub struct MatchOptions {
    /// The number of games.
    pub games: u32,
    /// A game that has this many plies, its opening included, is drawn.
    pub max_plies: Option<usize>,
    /// Decides the openings and the players' random choices.
    pub seed: Seed,
    /// Games at once, for players that take one at a time; 0 is one for each thread.
    pub concurrency: usize,
    /// Ends the match; games in progress are dropped.
    pub cancel: Cancel,
}

impl MatchOptions {
    /// The default of `games`.
    pub const DEFAULT_GAMES: u32 = 100;
    /// The most `games`.
    pub const MAX_GAMES: u32 = 100_000_000;
    /// The most `concurrency`.
    pub const MAX_CONCURRENCY: u16 = 1024;

    /// Games that only the rules end, on every thread.
    pub fn new(games: u32, seed: Seed, cancel: Cancel) -> MatchOptions {
        MatchOptions { games, max_plies: None, seed, concurrency: 0, cancel }
    }
}

/// Games between two players. Each opening is played twice, with the sides swapped.
pub struct Match<'a, G> {
    /// The players; results are the first's.
    pub players: [&'a Contestant<G>; 2],
    /// Where the games start.
    pub openings: &'a Openings<G>,
    /// How they are played.
    pub options: MatchOptions,
}

impl<G: Game> Match<'_, G> {
    /// Plays the match. `watch` sees each game, with the results so far, and can end the match.
    ///
    /// Games are counted in the order in which they started, so a match that is ended early is
    /// not biased towards short games, and is the same on any number of threads. It is an error if
    /// a player does nothing but forfeit.
    pub fn play(
        &self,
        mut watch: impl FnMut(&Finished<G>, &MatchResult) -> ControlFlow<()>,
    ) -> Result<MatchResult> {
        let MatchOptions { games, max_plies, seed, concurrency, ref cancel } = self.options;
        let seats = self.players.iter().map(|player| player.games_at_once).min().unwrap_or(1);
        // Players that batch spread each batch over the threads themselves.
        let threads = match (seats, concurrency) {
            (1, 0) => rayon::current_num_threads(),
            (1, threads) => threads,
            _ => 1,
        };
        let pairs = self.openings.sequence(seed).flat_map(|game| [game.clone(), game]);
        let start = |(number, game)| OngoingGame::new(number, game, seed);
        let players = self.players;
        let max_plies = max_plies.unwrap_or(usize::MAX);
        let waiting = Mutex::new((0..games).zip(pairs).map(start));
        let stopped = Cancel::default();
        let health = Mutex::default();
        let scheduler = Scheduler { players, seats, max_plies, waiting, cancel, stopped, health };
        let mut result = MatchResult::default();
        let mut early = BTreeMap::new();
        let mut count = |game: Finished<G>| {
            early.insert(game.number, game);
            while !scheduler.stopped.is_requested()
                && let Some(game) = early.remove(&result.score.games())
            {
                result.add(&game);
                if watch(&game, &result).is_break() {
                    scheduler.stopped.request();
                }
            }
        };
        if threads == 1 {
            // On this thread, since cuDNN tunes itself anew on each.
            scheduler.work(&mut count)?;
            return scheduler.check_health().map(|()| result);
        }
        let scheduler = &scheduler;
        let (sender, finished) = channel();
        thread::scope(|scope| {
            let work = |sender: Sender<_>| {
                let worked = scheduler.work(|game| drop(sender.send(game)));
                worked.inspect_err(|_| scheduler.stopped.request())
            };
            let senders = std::iter::repeat_n(sender, threads.min(games as usize));
            let workers: Vec<_> = senders.map(|sender| scope.spawn(move || work(sender))).collect();
            finished.into_iter().for_each(&mut count);
            workers.into_iter().try_for_each(|worker| {
                worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            })
        })?;
        scheduler.check_health().map(|()| result)
    }

    /// Plays the match to its end, and logs any forfeit.
    pub fn play_out(&self) -> Result<MatchResult> {
        self.play(|finished, _| {
            if let Some(forfeit) = &finished.forfeit {
                tracing::warn!("game {}: an engine {forfeit}, and loses", finished.number + 1);
            }
            ControlFlow::Continue(())
        })
    }
}
