use std::error::Error;
use std::fmt::{Debug, Display};
use std::ops::Not;
use std::str::FromStr;

use rand::seq::IndexedRandom;

use crate::{Ending, Outcome, Random, RuleBook, Shaping};

/// One of the two players.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    /// The player who moves first from the initial position.
    First,
    /// The other player.
    Second,
}

impl Side {
    /// Both sides, in the order of [`Side::index`].
    pub const BOTH: [Side; 2] = [Side::First, Side::Second];

    /// 0 for the first player, 1 for the second.
    pub const fn index(self) -> usize {
        self as usize
    }
}

impl Not for Side {
    type Output = Side;

    fn not(self) -> Side {
        match self {
            Side::First => Side::Second,
            Side::Second => Side::First,
        }
    }
}

/// What a network and a trainer need to know about a game.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GameSpec {
    /// The name in `--game` and in checkpoints.
    pub name: &'static str,
    /// The players' names, by [`Side::index`].
    pub sides: [&'static str; 2],
    /// Rows of the board.
    pub rows: usize,
    /// Columns of the board.
    pub columns: usize,
    /// The policy's width: no position has more legal moves.
    pub slots: usize,
    /// False if moves place a piece, and so have no from-square.
    pub moves_have_origin: bool,
    /// How many [`Symmetry`]s there are, the identity included.
    pub symmetries: u8,
    /// Whether [`Game::shaping_reward`] can be anything but 0.
    pub has_shaping: bool,
    /// The ways in which a game can end.
    pub endings: &'static [Ending],
}

impl GameSpec {
    /// Squares on the board.
    pub const fn squares(&self) -> usize {
        self.rows * self.columns
    }

    /// The side with this name, in any case.
    pub fn side_named(&self, name: &str) -> Option<Side> {
        Side::BOTH.into_iter().find(|side| self.sides[side.index()].eq_ignore_ascii_case(name))
    }

    /// A player's name with a capital, as in a sentence or a record's tag.
    pub fn title(&self, side: Side) -> String {
        let (first, rest) = self.sides[side.index()].split_at(1);
        first.to_uppercase() + rest
    }
}

/// A transformation of the board that the rules do not notice, below [`GameSpec::symmetries`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Symmetry(pub u8);

impl Symmetry {
    /// Leaves the board as it is.
    pub const IDENTITY: Symmetry = Symmetry(0);

    /// For the `share` of all `key`s one of a game's other symmetries, and else the identity.
    /// Keys take turns at that, from one `lap` to the next.
    pub fn in_turn(game: GameSpec, share: f64, key: u64, lap: u64) -> Symmetry {
        let hash = key.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32;
        let turn = (hash as f64 / 2_f64.powi(32) + lap as f64 * share).fract();
        let other = (hash + lap).checked_rem(u64::from(game.symmetries) - 1);
        other.filter(|_| turn < share).map_or(Symmetry::IDENTITY, |other| Symmetry(1 + other as u8))
    }
}

/// A two-player, zero-sum board game in progress: a position and the moves that led to it.
pub trait Game: Clone + Send + Sync + 'static {
    /// A move, written and parsed in the game's plain notation.
    type Move: Copy + Eq + std::hash::Hash + Debug + Display + FromStr<Err: Error> + Send + Sync;
    /// The rules that are settings.
    type Rules: Copy + Default + Send + Sync;
    /// A position and what its history decides, small enough to store by the million.
    type Sample: bytemuck::Pod + Send + Sync;
    /// Why a FEN was refused.
    type FenError: Error;

    /// The game's dimensions.
    const SPEC: GameSpec;

    /// This game's part of everyone's rules.
    fn rules_in(book: &RuleBook) -> Self::Rules;

    /// The initial position.
    fn new(rules: Self::Rules) -> Self;

    /// A game that starts from `fen`.
    fn from_fen(fen: &str, rules: Self::Rules) -> Result<Self, Self::FenError>;

    /// The current position as a FEN.
    fn fen(&self) -> String;

    /// The position without the move counters that a FEN may end with.
    fn bare_fen(&self) -> String {
        self.fen()
    }

    /// The rules that it is played by.
    fn rules(&self) -> Self::Rules;

    /// The game before its first move.
    fn start(&self) -> Self {
        let mut start = self.clone();
        while start.undo().is_some() {}
        start
    }

    /// The moves played since the start, oldest first.
    fn moves(&self) -> &[Self::Move];

    /// Whose turn it is.
    fn side_to_move(&self) -> Side;

    /// The legal moves in slot order. Only a finished game can have none; one that ended by
    /// repetition or a move limit still has them, since records play on past both.
    fn legal_moves(&self) -> &[Self::Move];

    /// The place of a move among [`Game::legal_moves`], if it is legal.
    fn slot_of(&self, mv: Self::Move) -> Option<usize> {
        self.legal_moves().iter().position(|&legal| legal == mv)
    }

    /// The moves that only a foul rules out, each with the foul's name; `None` in a game without fouls.
    fn forbidden(&self) -> Option<Vec<(Self::Move, &'static str)>> {
        None
    }

    /// Why a move is not legal, if there is more to say than that.
    fn why_illegal(&self, _mv: Self::Move) -> Option<String> {
        None
    }

    /// A legal move as the game's players write it.
    fn notation(&self, mv: Self::Move) -> String {
        mv.to_string()
    }

    /// The legal moves that `text` can mean, in any notation; `None` if it is no move at all.
    fn readings(&self, text: &str) -> Option<Vec<Self::Move>> {
        let mv = text.parse().ok()?;
        Some(self.slot_of(mv).map(|_| mv).into_iter().collect())
    }

    /// Plays one of [`Game::legal_moves`].
    fn play(&mut self, mv: Self::Move);

    /// Plays legal moves one after another, without listing the legal moves between them.
    fn play_line(&mut self, line: &[Self::Move]) {
        line.iter().for_each(|&mv| self.play(mv));
    }

    /// The [`Game::outcome`] that a legal move would lead to, without listing the replies to it.
    /// The game is left as it was.
    fn outcome_after(&mut self, mv: Self::Move) -> Option<Outcome> {
        self.play(mv);
        let outcome = self.outcome();
        self.undo();
        outcome
    }

    /// Plays uniformly random moves, and stops short of one that would end the game.
    fn play_randomly(&mut self, plies: usize, random: &mut Random) {
        for _ in 0..plies {
            let Some(&mv) = self.legal_moves().choose(random) else { break };
            self.play(mv);
            if self.outcome().is_some() {
                self.undo();
                break;
            }
        }
    }

    /// Takes back the last move, if there is one.
    fn undo(&mut self) -> Option<Self::Move>;

    /// How the game has ended at this position, if it has.
    fn outcome(&self) -> Option<Outcome>;

    /// Whether the side to move is in check.
    fn in_check(&self) -> bool {
        false
    }

    /// Whether the last move took a piece.
    fn has_captured(&self) -> bool {
        false
    }

    /// The shaping reward that the last move earned its mover.
    fn shaping_reward(&self, _weights: Shaping) -> f32 {
        0.0
    }

    /// Counts the sequences of `depth` legal moves.
    fn perft(&mut self, depth: u32) -> u64 {
        if depth <= 1 {
            return if depth == 0 { 1 } else { self.legal_moves().len() as u64 };
        }
        let moves = self.legal_moves().to_vec();
        let paths = |mv| {
            self.play(mv);
            let paths = self.perft(depth - 1);
            self.undo();
            paths
        };
        moves.into_iter().map(paths).sum()
    }

    /// How much the `greedy` player likes a legal move that does not mate.
    fn greedy_score(&self, mv: Self::Move) -> i32;

    /// The current position in compact form.
    fn sample(&self) -> Self::Sample;

    /// The part of a sample that is the same whatever led to the position.
    fn position_bytes(sample: &Self::Sample) -> &[u8] {
        bytemuck::bytes_of(sample)
    }

    /// The part of a sample that says which moves repeat; empty if none does.
    fn repetition_bytes(_sample: &Self::Sample) -> &[u8] {
        &[]
    }

    /// Whether the move in `slot` loses by the rules on repetition, at once or on the reply.
    fn loses_by_repetition(_sample: &Self::Sample, _slot: usize) -> bool {
        false
    }

    /// Whether anything but the position itself still matters to the rules.
    fn has_history(&self) -> bool {
        false
    }

    /// The game from the earliest position that still matters to the rules.
    fn abridged(&self) -> Self;
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::renju::Renju;

    #[test]
    fn each_key_gets_its_share_of_every_other_symmetry() {
        for key in 0..20 {
            let mut counts = [0; 8];
            for lap in 0..280 {
                counts[usize::from(Symmetry::in_turn(Renju::SPEC, 0.25, key, lap).0)] += 1;
            }
            assert_eq!(counts, [210, 10, 10, 10, 10, 10, 10, 10], "{key}");
        }
    }
}
