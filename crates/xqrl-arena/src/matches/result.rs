use std::collections::BTreeMap;

use xqrl_games::{Game, Side};
use xqrl_records::{GameResult, Record};
use xqrl_search::Forfeit;

use super::Score;

/// A game of a match, at its end.
#[derive(Clone)]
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
        match GameResult::of(&self.game) {
            _ if self.forfeit.is_some() => GameResult::Win(!self.game.side_to_move()),
            GameResult::Unknown => GameResult::Draw,
            result => result,
        }
    }

    /// The rule or the fault that ended the game, or else `ply cap`.
    pub fn cause(&self) -> &'static str {
        let ending = self.game.outcome().map(|outcome| outcome.ending.name());
        self.forfeit.as_ref().map(Forfeit::name).or(ending).unwrap_or("ply cap")
    }

    /// The game and its result.
    pub fn record(&self) -> Record<G> {
        let mut record = Record::of(&self.game);
        record.result = self.result();
        record
    }
}

/// The games that a player won and lost only because an engine failed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Forfeits {
    /// By its opponent's failure.
    pub wins: u32,
    /// By its own.
    pub losses: u32,
}

impl Forfeits {
    /// Counts a game of the player that had `side`.
    pub(crate) fn add<G: Game>(&mut self, finished: &Finished<G>, side: Side) {
        let count =
            if finished.game.side_to_move() == side { &mut self.losses } else { &mut self.wins };
        *count += u32::from(finished.forfeit.is_some());
    }
}

/// What happened in a match.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct MatchResult {
    /// From the first player's side.
    pub score: Score,
    /// Those of `score` that were forfeits.
    pub forfeits: Forfeits,
    /// Games by their [`Finished::cause`].
    pub endings: BTreeMap<&'static str, u32>,
    /// The same for the games that the first player lost.
    pub lost_by: BTreeMap<&'static str, u32>,
}

impl MatchResult {
    pub(super) fn add<G: Game>(&mut self, finished: &Finished<G>) {
        *self.endings.entry(finished.cause()).or_default() += 1;
        self.forfeits.add(finished, finished.first_player);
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
