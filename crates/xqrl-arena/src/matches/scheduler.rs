//! The threads that play a match's games.

use std::sync::{Mutex, PoisonError};

use xqrl_games::{Game, Random, Seed, Side};
use xqrl_search::{Cancel, Forfeit, Orders, Turn};

use super::Finished;
use crate::{Contestant, PlayerError, Result};

/// A player that forfeits this many games without a move between them is given up.
const MOST_FORFEITS: usize = 3;

/// Whether a player still gives moves.
#[derive(Default)]
pub(super) struct Health {
    has_moved: bool,
    /// Since its last move.
    forfeits: Vec<Forfeit>,
}

/// A game in progress.
pub(super) struct OngoingGame<G> {
    state: Finished<G>,
    random: Random,
}

impl<G: Game> OngoingGame<G> {
    pub fn new(number: u32, game: G, seed: Seed) -> OngoingGame<G> {
        let first_player = Side::BOTH[number as usize % 2];
        let state = Finished { number, game, first_player, forfeit: None };
        OngoingGame { state, random: seed.child(number.into()).random() }
    }

    fn plies(&self) -> usize {
        self.state.game.moves().len()
    }

    fn is_over(&self, max_plies: usize) -> bool {
        let Finished { game, forfeit, .. } = &self.state;
        forfeit.is_some() || game.outcome().is_some() || self.plies() >= max_plies
    }

    /// 0 if the match's first player is to move, else 1.
    fn mover(&self) -> usize {
        usize::from(self.state.game.side_to_move() != self.state.first_player)
    }
}

/// Hands the games out to the threads, which share it.
pub(super) struct Scheduler<'a, G, I> {
    pub players: [&'a Contestant<G>; 2],
    /// Games that each thread has at once.
    pub seats: usize,
    pub max_plies: usize,
    pub waiting: Mutex<I>,
    /// The caller's request to stop, and the match's own.
    pub cancel: &'a Cancel,
    pub stopped: Cancel,
    pub health: Mutex<[Health; 2]>,
}

impl<G: Game, I: Iterator<Item = OngoingGame<G>>> Scheduler<'_, G, I> {
    /// Fails if a player has only ever forfeited.
    pub fn check_health(&self) -> Result<()> {
        let mut health = self.health.lock().unwrap_or_else(PoisonError::into_inner);
        let last = health.iter_mut().filter(|it| !it.has_moved).find_map(|it| it.forfeits.pop());
        last.map_or(Ok(()), |forfeit| Err(PlayerError::Failing(forfeit)))
    }

    fn note<M>(&self, player: usize, answers: &[Result<M, Forfeit>]) -> Result<()> {
        let health = &mut self.health.lock().unwrap_or_else(PoisonError::into_inner)[player];
        for answer in answers {
            match answer {
                Ok(_) => *health = Health { has_moved: true, forfeits: Vec::new() },
                Err(last) if health.forfeits.len() + 1 >= MOST_FORFEITS => {
                    return Err(PlayerError::Failing(last.clone()));
                }
                Err(forfeit) => health.forfeits.push(forfeit.clone()),
            }
        }
        Ok(())
    }

    /// Plays games until there are no more.
    pub fn work(&self, mut finish: impl FnMut(Finished<G>)) -> Result<()> {
        let mut players = [self.players[0].player()?, self.players[1].player()?];
        let orders = Orders { cancel: self.cancel.clone(), ..Orders::default() };
        let mut seats: Vec<Option<OngoingGame<G>>> = (0..self.seats).map(|_| None).collect();
        loop {
            for (seat, free) in seats.iter_mut().enumerate().filter(|(_, game)| game.is_none()) {
                *free = self.waiting.lock().unwrap_or_else(PoisonError::into_inner).next();
                if free.is_some() {
                    players.iter_mut().for_each(|player| player.new_game(seat));
                }
            }
            if seats.iter().all(Option::is_none) {
                return Ok(());
            }
            for (index, player) in players.iter_mut().enumerate() {
                let is_due = |game: &&mut OngoingGame<G>| {
                    game.mover() == index && game.plies() < self.max_plies
                };
                let games = seats.iter_mut().map(|game| game.as_mut().filter(is_due)).enumerate();
                let mut due: Vec<_> =
                    games.filter_map(|(seat, game)| Some((seat, game?))).collect();
                let turns = due.iter_mut().map(|(seat, ongoing)| Turn {
                    game: &mut ongoing.state.game,
                    seat: *seat,
                    random: &mut ongoing.random,
                    orders: &orders,
                });
                let answers = player.play_all(turns.collect());
                // A cancelled search's move is not the player's best.
                if self.cancel.is_requested() || self.stopped.is_requested() {
                    return Ok(());
                }
                self.note(index, &answers)?;
                for ((_, ongoing), answer) in due.into_iter().zip(answers) {
                    match answer {
                        Ok(mv) => ongoing.state.game.play(mv),
                        Err(forfeit) => ongoing.state.forfeit = Some(forfeit),
                    }
                }
                let is_over = |ongoing: &mut OngoingGame<G>| ongoing.is_over(self.max_plies);
                for ongoing in seats.iter_mut().filter_map(|seat| seat.take_if(is_over)) {
                    finish(ongoing.state);
                }
            }
        }
    }
}
