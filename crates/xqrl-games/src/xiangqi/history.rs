//! What a game's past means for its next move, in a few bytes.

use super::{Board, Move, Rules};
use crate::Outcome;

/// The repetitions that a [`History`] has room for. Of more, the least pressing are left out.
const ROOM: usize = 8;

/// How the rules judge a repetition, for the side that moves now. The worst comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[expect(missing_docs, reason = "the names say it")]
pub enum Verdict {
    Loss,
    Draw,
    Win,
}

/// When a [`Verdict`] ends the game. The soonest comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Due {
    /// With this move.
    Now,
    /// With a reply that the opponent is free to choose, and does not lose by.
    OnReply,
    /// If both sides go on in the same way.
    Later,
}

/// A move that repeats a position, or lets the opponent end the game by repeating one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Repetition {
    /// When the game would end.
    pub due: Due,
    /// And how.
    pub verdict: Verdict,
    /// How often the position after the move has stood before, up to 2.
    pub times: u8,
}

/// The no-capture count, and the moves that are [`Repetition`]s. The default is no history.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct History {
    /// The plies without a capture, as a percentage of the limit.
    pub clock: u8,
    count: u8,
    /// A slot, and two bits for each field of its repetition.
    entries: [[u8; 2]; ROOM],
}

impl History {
    /// The repetition that the move in `slot` is, if it is one.
    pub fn repetition(&self, slot: usize) -> Option<Repetition> {
        let [_, bits] = self.entries().iter().find(|[own, _]| usize::from(*own) == slot)?;
        let due = [Due::Now, Due::OnReply, Due::Later][usize::from(bits >> 4)];
        let verdict = [Verdict::Loss, Verdict::Draw, Verdict::Win][usize::from(bits >> 2 & 3)];
        Some(Repetition { due, verdict, times: bits & 3 })
    }

    pub(super) fn entries(&self) -> &[[u8; 2]] {
        &self.entries[..usize::from(self.count)]
    }
}

/// A game since its last capture.
pub(super) struct QuietLine {
    pub rules: Rules,
    pub board: Board,
    pub moves: Vec<Move>,
    /// Of the position before each move.
    pub keys: Vec<u64>,
}

impl QuietLine {
    /// The history of the line's end, whose moves are `legal`.
    pub fn history(mut self, legal: &[Move], quiet_plies: u32) -> History {
        let limit = u64::from(self.rules.no_capture_limit.max(1));
        let clock = (100 * u64::from(quiet_plies) / limit).min(100) as u8;
        let mut history = History { clock, ..History::default() };
        let own_keys = self.keys.iter().rev().skip(1).step_by(2).copied();
        let fatal: Vec<u64> = own_keys.filter(|&key| self.is_last_occurrence(key)).collect();
        let mut found = Vec::new();
        for (slot, &mv) in legal.iter().enumerate() {
            let repeats = |key| !fatal.is_empty() || self.keys.contains(&key);
            if self.board.key_after_quiet(mv).is_some_and(repeats) {
                let repetition = self.after(mv, |line| line.judge(&fatal));
                found.extend(repetition.map(|repetition| (repetition, slot as u8)));
            }
        }
        found.sort_unstable();
        for (entry, (repetition, slot)) in history.entries.iter_mut().zip(found) {
            let Repetition { due, verdict, times } = repetition;
            *entry = [slot, (due as u8) << 4 | (verdict as u8) << 2 | times];
            history.count += 1;
        }
        history
    }

    /// Judges the move that has just been made. `fatal` has the keys that a reply would be ruled at.
    fn judge(&mut self, fatal: &[u64]) -> Option<Repetition> {
        let key = self.board.key();
        let opponent = self.board.side_to_move();
        let verdict = |outcome: Outcome| match outcome.winner {
            None => Verdict::Draw,
            Some(winner) if winner == opponent => Verdict::Loss,
            Some(_) => Verdict::Win,
        };
        let times = self.occurrences(key).take(2).count() as u8;
        if self.is_last_occurrence(key) {
            return Some(Repetition { due: Due::Now, verdict: verdict(self.rule()?), times });
        }
        let mut replies = Vec::new();
        if !fatal.is_empty() {
            let is_fatal =
                |mv| self.board.key_after_quiet(mv).is_some_and(|key| fatal.contains(&key));
            self.board.for_each_legal(|reply| replies.extend(is_fatal(reply).then_some(reply)));
        }
        let rulings = replies.into_iter().filter_map(|reply| self.after(reply, |line| line.rule()));
        match rulings.map(verdict).min().filter(|&worst| worst != Verdict::Win) {
            Some(verdict) => Some(Repetition { due: Due::OnReply, verdict, times }),
            None => Some(Repetition { due: Due::Later, verdict: verdict(self.rule()?), times }),
        }
    }

    /// The ruling on the present position, if it has stood before, however seldom.
    fn rule(&self) -> Option<Outcome> {
        let first = self.occurrences(self.board.key()).take(self.allowed()).last()?;
        Some(self.board.rule_repetition(&self.moves[first..], self.rules.chase_rule))
    }

    /// Whether the position with this key is ruled on when it next comes.
    fn is_last_occurrence(&self, key: u64) -> bool {
        self.occurrences(key).count() >= self.allowed()
    }

    /// How often a position may stand without a ruling.
    fn allowed(&self) -> usize {
        self.rules.repetition_count.max(2) as usize - 1
    }

    /// The plies before which the position stood, latest first.
    fn occurrences(&self, key: u64) -> impl Iterator<Item = usize> {
        (0..self.keys.len()).rev().filter(move |&ply| self.keys[ply] == key)
    }

    /// Looks at the line with one more quiet move.
    fn after<T>(&mut self, mv: Move, look: impl FnOnce(&mut QuietLine) -> T) -> T {
        self.keys.push(self.board.key());
        self.moves.push(mv);
        self.board.make(mv);
        let seen = look(self);
        self.board.unmake(mv, None);
        self.moves.pop();
        self.keys.pop();
        seen
    }
}
