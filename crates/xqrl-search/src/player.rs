use std::sync::Arc;
use std::time::Duration;

use xqrl_games::{Game, Random};

use crate::{Assessment, Cancel, Limits};

/// Anything that chooses moves. It may remember its last search at each seat.
pub trait Player<G: Game> {
    /// One of the turn's [`Turn::allowed`] moves.
    fn play(&mut self, turn: Turn<'_, G>) -> Result<G::Move, Forfeit>;

    /// A move for each turn, in order. Their seats differ. A net can batch them.
    fn play_all(&mut self, turns: Vec<Turn<'_, G>>) -> Vec<Result<G::Move, Forfeit>> {
        turns.into_iter().map(|turn| self.play(turn)).collect()
    }

    /// The name that an outside engine gives itself.
    fn name(&self) -> Option<&str> {
        None
    }

    /// How it is best asked for more moves than its favourite.
    fn alternatives(&self) -> Alternatives {
        Alternatives::Bans
    }

    /// Whether the last move came from an opening book.
    fn played_from_book(&self) -> bool {
        false
    }

    /// Forgets the game at a seat.
    fn new_game(&mut self, _seat: usize) {}
}

/// How a player rates moves other than its best.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Alternatives {
    /// It cannot even leave moves out.
    None,
    /// By a search for each, with the others banned.
    Bans,
    /// That, or all in one search for [`Orders::lines`].
    Lines,
}

/// A game that waits for a move.
pub struct Turn<'a, G: Game> {
    /// The game. A player may search in it, and leaves it as it was.
    pub game: &'a mut G,
    /// Tells the games apart that a player has at once.
    pub seat: usize,
    /// The game's own stream, so that its moves do not depend on the games beside it.
    pub random: &'a mut Random,
    /// What is asked of this search.
    pub orders: &'a Orders<G>,
}

impl<G: Game> Turn<'_, G> {
    /// The legal moves that are not banned. The caller sees to it that there is one.
    pub fn allowed(&self) -> Vec<G::Move> {
        self.orders.allowed(self.game)
    }
}

type Listener<G> = Arc<dyn Fn(&Progress<G>) + Send + Sync>;

/// What a caller asks of a search.
#[derive(Clone)]
pub struct Orders<G: Game> {
    /// If given, these take the place of a player's default limits.
    pub limits: Option<Limits>,
    /// Moves that must not be chosen.
    pub banned: Vec<G::Move>,
    /// Ends the search early. It still gives a move.
    pub cancel: Cancel,
    /// Decides which line of an opening book this game follows. Without it, a player that has a
    /// book draws one for each game.
    pub book_seed: Option<u64>,
    /// The best lines to report, each with another first move, if the player can: MultiPV.
    pub lines: usize,
    /// Hears how the search is going.
    pub report: Listener<G>,
}

impl<G: Game> Default for Orders<G> {
    fn default() -> Self {
        let cancel = Cancel::default();
        let report: Listener<G> = Arc::new(|_| ());
        Orders { limits: None, banned: Vec::new(), cancel, book_seed: None, lines: 1, report }
    }
}

impl<G: Game> Orders<G> {
    /// The legal moves of `game` that are not banned.
    pub fn allowed(&self, game: &G) -> Vec<G::Move> {
        game.legal_moves().iter().copied().filter(|mv| !self.banned.contains(mv)).collect()
    }

    /// The limits of a player that was named with `own`, and has `default` if there are no others.
    pub fn limits_for(&self, own: Limits, default: Limits) -> Limits {
        match self.limits {
            Some(ordered) => ordered.and(own),
            None if own.is_empty() => default,
            None => own,
        }
    }
}

/// A search's findings so far.
#[derive(Clone, Debug)]
pub struct Progress<G: Game> {
    /// Its place among [`Orders::lines`]; the best is 0.
    pub rank: usize,
    /// Plies looked ahead.
    pub depth: u32,
    /// From the mover's side. Players that do not judge positions give none.
    pub score: Option<Assessment>,
    /// Nodes or simulations.
    pub nodes: u64,
    /// Since the search began.
    pub time: Duration,
    /// The best line.
    pub pv: Vec<G::Move>,
}

/// Why a player lost a game without the rules ending it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[expect(missing_docs, reason = "each message documents its variant")]
pub enum Forfeit {
    #[error("crashed: {0}")]
    Crash(String),
    #[error("gave no answer within {:.1} s{}", .0.as_secs_f64(), .1)]
    Hang(Duration, String),
    #[error("played the illegal move `{0}`")]
    Illegal(String),
}

impl Forfeit {
    /// The name among a match's endings.
    pub fn name(&self) -> &'static str {
        match self {
            Forfeit::Crash(_) => "crash",
            Forfeit::Hang(..) => "hang",
            Forfeit::Illegal(_) => "illegal move",
        }
    }
}
