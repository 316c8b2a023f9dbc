//! What a side could do with one move.

use super::attacks::{ATTACKS, Attacks, open_leaps};
use super::{Bitboard, Board, Kind, Move, Square};

/// What the legal moves of one side could achieve.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Threats {
    /// The number of moves.
    pub moves: usize,
    /// The most that a capture wins by [`Board::exchange`], and the most on any other square; or 0.
    pub gains: [i32; 2],
    /// The checks that lose nothing by exchange.
    pub safe_checks: usize,
    /// Whether a check is mate.
    pub has_mate: bool,
}

impl Board {
    /// The threats of the side to move. After a [`Board::pass`] the other king may be in check:
    /// then it is not taken, and no move counts as a check. The board is left as it was.
    pub fn threats(&mut self) -> Threats {
        let attacks: &Attacks = &ATTACKS;
        let enemy = !self.side_to_move();
        let (king, victims) = (self.king(enemy), self.of_side(enemy));
        let may_check = (!self.is_king_attacked(enemy)).then(|| self.check_squares(attacks, king));
        let (mut threats, mut best_victim) = (Threats::default(), None);
        let (mut checkers, mut count) = ([(king, Bitboard::EMPTY); 16], 0);
        self.legal_targets(!Bitboard::of(king), |from, kind, targets| {
            threats.moves += targets.len();
            for to in targets & victims {
                let [best, second] = &mut threats.gains;
                if self.worth_at(to) <= *second {
                    continue;
                }
                let (gain, is_other) = (self.exchange(Move { from, to }), best_victim != Some(to));
                if is_other {
                    *second = gain.min(*best).max(*second);
                }
                if gain > *best {
                    (*best, best_victim) = (gain, Some(to));
                }
            }
            if let Some((unmaskers, by_kind)) = &may_check {
                let squares = if unmaskers.contains(from) {
                    targets
                } else {
                    targets & by_kind[kind.index()]
                };
                if !squares.is_empty() {
                    checkers[count] = (from, squares);
                    count += 1;
                }
            }
        });
        for &(from, squares) in &checkers[..count] {
            squares.for_each(|to| self.try_check(Move { from, to }, &mut threats));
        }
        threats
    }

    /// Which moves may check `king`: all those of some pieces, and by kind those to some squares.
    fn check_squares(&self, attacks: &Attacks, king: Square) -> (Bitboard, [Bitboard; 7]) {
        let side = self.side_to_move();
        let exposure = self.exposure(attacks, king, side);
        let [near, far] = self.lines_from(king);
        let mut by_kind = [exposure.screens; 7];
        by_kind[Kind::Chariot.index()] |= near;
        by_kind[Kind::Cannon.index()] |= far;
        by_kind[Kind::Horse.index()] |=
            open_leaps(&attacks.horse_origins[king.index()], self.occupied());
        by_kind[Kind::Soldier.index()] |= attacks.soldier_origins[side.index()][king.index()];
        // A cannon that faces the king checks by taking a piece behind itself.
        (exposure.suspects | near & self.of_kind(Kind::Cannon), by_kind)
    }

    fn try_check(&mut self, mv: Move, threats: &mut Threats) {
        let captured = self.make(mv);
        let is_check = self.in_check();
        threats.has_mate = threats.has_mate || is_check && !self.has_legal_move();
        self.unmake(mv, captured);
        threats.safe_checks += usize::from(is_check && self.exchange(mv) >= 0);
    }
}
