//! The order in which a node tries its moves.

use super::history::{Context, History};
use super::position::{MoveOf, Position};

const TABLE_MOVE: i32 = 1 << 30;
const GOOD_GAIN: i32 = 1 << 24;
const KILLER: i32 = 1 << 20;
/// Below the quiet moves that have worked, and above those that have failed.
const BAD_GAIN: i32 = -4000;

#[derive(Clone, Copy)]
pub(super) struct Candidate<M> {
    pub mv: M,
    /// What it wins at once.
    pub gain: i32,
    /// What it is expected to win after recaptures.
    pub exchange: i32,
    pub history: i32,
    priority: i32,
}

/// The moves of one node. Most nodes need only the first, so they are never sorted.
pub(super) struct Picker<P: Position> {
    moves: Vec<Candidate<MoveOf<P>>>,
}

impl<P: Position> Default for Picker<P> {
    fn default() -> Self {
        Picker { moves: Vec::new() }
    }
}

/// What is known about a node before its moves are.
pub(super) struct Hints<'a> {
    pub table_move: u16,
    pub history: &'a History,
    pub context: Context,
    pub ply: usize,
}

impl<P: Position> Picker<P> {
    pub fn fill(&mut self, position: &P, only_gains: bool, hints: &Hints<'_>) {
        self.moves.clear();
        position.moves(only_gains, |mv| self.add(position, mv, hints));
    }

    /// Keeps the `allowed` moves, or takes them all if the position proposed none of them.
    pub fn restrict(&mut self, allowed: &[MoveOf<P>], position: &P, hints: &Hints<'_>) {
        self.moves.retain(|candidate| allowed.contains(&candidate.mv));
        if self.moves.is_empty() {
            allowed.iter().for_each(|&mv| self.add(position, mv, hints));
        }
    }

    #[inline]
    fn add(&mut self, position: &P, mv: MoveOf<P>, hints: &Hints<'_>) {
        let code = P::code(mv);
        let gain = position.gain(mv);
        let killers = hints.history.killers[hints.ply];
        let (exchange, history) = match gain {
            0 => (0, hints.history.score(hints.context, position.token(mv))),
            _ => (position.exchange(mv), 0),
        };
        let priority = match gain {
            _ if code == hints.table_move => TABLE_MOVE,
            0 if killers.contains(&code) => KILLER + i32::from(code == killers[0]),
            0 => history + position.promise(mv),
            _ if exchange >= 0 => GOOD_GAIN + 4 * gain + exchange,
            _ => BAD_GAIN + exchange,
        };
        self.moves.push(Candidate { mv, gain, exchange, history, priority });
    }

    pub fn len(&self) -> usize {
        self.moves.len()
    }

    /// Takes the most promising move that is left.
    pub fn next(&mut self) -> Option<Candidate<MoveOf<P>>> {
        let (best, _) =
            self.moves.iter().enumerate().max_by_key(|(_, candidate)| candidate.priority)?;
        Some(self.moves.swap_remove(best))
    }
}
