//! Matches, and what their results say.

mod openings;
mod rating;
mod score;
mod sprt;
mod tables;

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::sync::Mutex;
use std::sync::mpsc::{Sender, channel};
use std::thread;

use xqrl_games::{Game, Seed, Side};
use xqrl_records::{GameResult, Record};

pub use self::openings::Openings;
pub use self::rating::{Rating, rate};
pub use self::score::{Elo, Score, performance_rating};
pub use self::sprt::{Sprt, Verdict};
use self::tables::{Hall, Table};
use crate::{Cancel, Contestant, Forfeit, PlayerError};

/// Games between two players. Each opening is played twice, with the sides swapped.
pub struct Match<'a, G> {
    /// The players; results are the first's.
    pub players: [&'a Contestant<G>; 2],
    /// The number of games.
    pub games: u32,
    /// Where they start.
    pub openings: &'a Openings<G>,
    /// Decides the openings and the players' random choices.
    pub seed: Seed,
    /// Games at once, for players that take one at a time; 0 is one for each thread.
    pub concurrency: usize,
    /// Ends the match; games in progress are dropped.
    pub cancel: Cancel,
}

/// A game of a match, at its end.
pub struct Finished<G> {
    /// From 0, in the order of starting.
    pub number: u32,
    /// The game.
    pub game: G,
    /// The side that the match's first player had.
    pub first_player: Side,
    /// What the side to move did, if the rules did not end the game.
    pub forfeit: Option<Forfeit>,
}

impl<G: Game> Finished<G> {
    fn result(&self) -> GameResult {
        if self.forfeit.is_some() {
            GameResult::Win(!self.game.side_to_move())
        } else {
            GameResult::of(&self.game)
        }
    }

    /// The rule or the fault that ended the game.
    pub fn cause(&self) -> &'static str {
        let ending = self.game.outcome().map(|outcome| outcome.ending.name());
        self.forfeit.as_ref().map(Forfeit::name).or(ending).expect("a finished game has ended")
    }

    /// The game and its result.
    pub fn record(&self) -> Record<G> {
        let mut record = Record::of(&self.game);
        record.result = self.result();
        record
    }
}

/// What happened in a match.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct MatchResult {
    /// From the first player's side.
    pub score: Score,
    /// Games by their [`Finished::cause`].
    pub endings: BTreeMap<&'static str, u32>,
    /// The same for the games that the first player lost.
    pub lost_by: BTreeMap<&'static str, u32>,
}

impl MatchResult {
    fn add<G: Game>(&mut self, finished: &Finished<G>) {
        *self.endings.entry(finished.cause()).or_default() += 1;
        match finished.result() {
            GameResult::Win(side) if side == finished.first_player => self.score.wins += 1,
            GameResult::Win(_) => {
                self.score.losses += 1;
                *self.lost_by.entry(finished.cause()).or_default() += 1;
            }
            _ => self.score.draws += 1,
        }
    }
}

impl<G: Game> Match<'_, G> {
    /// Plays the match. `watch` sees each game, with the results so far, and can end the match.
    ///
    /// Games are counted in the order in which they started, so a match that is ended early is
    /// not biased towards short games, and is the same on any number of threads.
    pub fn play(
        &self,
        mut watch: impl FnMut(&Finished<G>, &MatchResult) -> ControlFlow<()>,
    ) -> Result<MatchResult, PlayerError> {
        let seats = self.players.iter().map(|player| player.games_at_once).min().unwrap_or(1);
        // Players that batch spread each batch over the threads themselves.
        let threads = match (seats, self.concurrency) {
            (1, 0) => rayon::current_num_threads(),
            (1, threads) => threads,
            _ => 1,
        };
        let pairs = self.openings.deal(self.seed).flat_map(|game| [game.clone(), game]);
        let tables =
            (0..self.games).zip(pairs).map(|(number, game)| Table::new(number, game, self.seed));
        let hall = Hall {
            players: self.players,
            seats,
            waiting: Mutex::new(tables),
            cancel: &self.cancel,
            closed: Cancel::default(),
        };
        let (mut result, mut early) = (MatchResult::default(), BTreeMap::new());
        let mut count = |game: Finished<G>| {
            early.insert(game.number, game);
            while !hall.closed.is_requested()
                && let Some(game) = early.remove(&result.score.games())
            {
                result.add(&game);
                if watch(&game, &result).is_break() {
                    hall.closed.request();
                }
            }
        };
        if threads == 1 {
            // On this thread, since cuDNN tunes itself anew on each.
            return hall.work(&mut count).map(|()| result);
        }
        let (hall, (sender, finished)) = (&hall, channel());
        thread::scope(|scope| {
            let work = |sender: Sender<_>| {
                hall.work(|game| drop(sender.send(game))).inspect_err(|_| hall.closed.request())
            };
            let senders = std::iter::repeat_n(sender, threads.min(self.games as usize));
            let workers: Vec<_> = senders.map(|sender| scope.spawn(move || work(sender))).collect();
            finished.into_iter().for_each(&mut count);
            workers.into_iter().try_for_each(|worker| {
                worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            })
        })?;
        Ok(result)
    }

    /// Plays the match to its end, and logs any forfeit.
    pub fn play_out(&self) -> Result<MatchResult, PlayerError> {
        self.play(|finished, _| {
            if let Some(forfeit) = &finished.forfeit {
                tracing::warn!("game {}: an engine {forfeit}, and loses", finished.number + 1);
            }
            ControlFlow::Continue(())
        })
    }
}
