//! Which pieces bear on which squares, pins aside: what evaluating a position asks.

use super::attacks::{ATTACKS, Attacks};
use super::{Bitboard, Board, Kind, Piece, Square};
use crate::Side;

impl Board {
    /// Where `piece` on `from` can move or capture, or protects one of its own side.
    #[inline(always)]
    pub fn controls(&self, piece: Piece, from: Square) -> Bitboard {
        self.targets(&ATTACKS, piece, from)
    }

    /// The number of squares that `piece` on `from` can go to.
    #[inline]
    pub fn mobility(&self, piece: Piece, from: Square) -> usize {
        self.reach(&ATTACKS, piece, from).len()
    }

    /// Where `piece` on `from` could capture, if an enemy stood there.
    #[inline]
    pub fn attacks(&self, piece: Piece, from: Square) -> Bitboard {
        let is_cannon = piece.kind == Kind::Cannon;
        if is_cannon { self.lines_from(from)[1] } else { self.controls(piece, from) }
    }

    /// The pieces strictly between two squares, if they share a row or a column.
    #[inline]
    pub fn screens(&self, a: Square, b: Square) -> Option<usize> {
        let is_aligned = ATTACKS.lines[a.index()].contains(b);
        is_aligned.then(|| (ATTACKS.between(a, b) & self.occupied()).len_up_to_three())
    }

    /// The pieces of `side` that could capture on `target`, if only `occupied` were on the board.
    pub fn attackers(&self, target: Square, side: Side, occupied: Bitboard) -> Bitboard {
        let attacks: &Attacks = &ATTACKS;
        let at = target.index();
        let own = self.of_side(side) & occupied;
        let mut found = attacks.soldier_origins[side.index()][at] & self.of_kind(Kind::Soldier)
            | attacks.horses_attacking(target, own & self.of_kind(Kind::Horse), occupied)
            | attacks.elephants_attacking(target, own & self.of_kind(Kind::Elephant), occupied);
        if target.is_in_palace(side) {
            found |= attacks.king[side.index()][at] & self.of_kind(Kind::King)
                | attacks.advisor[side.index()][at] & self.of_kind(Kind::Advisor);
        }
        let cannons = self.of_kind(Kind::Cannon);
        for slider in (self.of_kind(Kind::Chariot) | cannons) & own & attacks.lines[at] {
            let screens = (attacks.between(target, slider) & occupied).len_up_to_three();
            if screens == usize::from(cannons.contains(slider)) {
                found |= Bitboard::of(slider);
            }
        }
        found & own
    }
}
