//! Legal moves and check.
//!
//! Most moves cannot expose the king, so [`Danger`] finds the few squares that matter and only
//! moves that touch them are tested one by one.

use super::attacks::{ATTACKS, Attacks, open_leaps};
use super::bitboard::Bitboard;
use super::{Board, Kind, Move, Square};
use crate::Side;

/// What could expose a king.
pub(super) struct Danger {
    /// Pieces whose every move needs the full test: all of them when in check.
    pub suspects: Bitboard,
    /// Empty squares on which any piece would become a cannon's screen.
    pub screens: Bitboard,
}

impl Board {
    /// Whether the side to move is in check.
    pub fn in_check(&self) -> bool {
        self.is_king_attacked(self.side_to_move())
    }

    /// Calls `visit` with each legal move, in slot order.
    pub(super) fn for_each_legal(&self, mut visit: impl FnMut(Move)) {
        self.for_each_legal_to(!Bitboard::EMPTY, &mut visit);
    }

    /// Calls `visit` with each legal move that ends on one of `squares`, in slot order.
    pub fn for_each_legal_to(&self, squares: Bitboard, mut visit: impl FnMut(Move)) {
        self.legal_targets(squares, |from, _, targets| {
            targets.for_each(|to| visit(Move { from, to }))
        });
    }

    /// The legal moves, in slot order.
    pub fn legal_moves(&self) -> Vec<Move> {
        let mut moves = Vec::with_capacity(64);
        self.for_each_legal(|mv| moves.push(mv));
        moves
    }

    /// Whether the side to move has any legal move.
    pub fn has_legal_move(&self) -> bool {
        let attacks: &Attacks = &ATTACKS;
        let (own, king) = (self.of_side(self.side_to_move()), self.king(self.side_to_move()));
        let can_move = |from| {
            let is_safe = |to| self.keeps_king_safe(attacks, king, Move { from, to });
            self.piece_at(from).is_some_and(|piece| self.reach(attacks, piece, from).any(is_safe))
        };
        // The king first: most checks can be stepped out of.
        can_move(king) || (own & !Bitboard::of(king)).any(can_move)
    }

    /// Whether the side to move may play `mv`.
    pub fn is_legal(&self, mv: Move) -> bool {
        self.piece_at(mv.from).is_some_and(|piece| {
            piece.side == self.side_to_move()
                && self.reach(&ATTACKS, piece, mv.from).contains(mv.to)
                && self.keeps_king_safe(&ATTACKS, self.king(piece.side), mv)
        })
    }

    /// The number of sequences of `depth` legal moves, repetition and move limits aside.
    ///
    /// ```
    /// # use xqrl_games::xiangqi::Fen;
    /// assert_eq!(Fen::default().board.perft(3), 79_666);
    /// ```
    pub fn perft(&self, depth: u32) -> u64 {
        let mut paths = 0;
        match depth {
            0 => paths = 1,
            1 => {
                self.legal_targets(!Bitboard::EMPTY, |_, _, targets| paths += targets.len() as u64)
            }
            _ => {
                let mut next = self.clone();
                self.for_each_legal(|mv| {
                    let captured = next.make(mv);
                    paths += next.perft(depth - 1);
                    next.unmake(mv, captured);
                });
            }
        }
        paths
    }

    /// Whether `side`'s king is attacked, or faces the other king.
    pub(super) fn is_king_attacked(&self, side: Side) -> bool {
        self.is_attacked(&ATTACKS, self.king(side), !side, self.of_side(!side), self.occupied())
    }

    #[inline(always)]
    pub(super) fn legal_targets(
        &self,
        wanted: Bitboard,
        mut visit: impl FnMut(Square, Kind, Bitboard),
    ) {
        let attacks: &Attacks = &ATTACKS;
        let king = self.king(self.side_to_move());
        let danger = self.danger(attacks, king);
        for from in self.of_side(self.side_to_move()) {
            let Some(piece) = self.piece_at(from) else { continue };
            let reach = self.reach(attacks, piece, from) & wanted;
            let targets = if danger.suspects.contains(from) {
                reach.filter(|&to| self.keeps_king_safe(attacks, king, Move { from, to })).collect()
            } else {
                reach & !danger.screens
            };
            visit(from, piece.kind, targets);
        }
    }

    fn danger(&self, attacks: &Attacks, king: Square) -> Danger {
        let enemy = !self.side_to_move();
        let (enemies, occupied) = (self.of_side(enemy), self.occupied());
        if self.is_attacked(attacks, king, enemy, enemies, occupied) {
            return Danger { suspects: occupied, screens: Bitboard::EMPTY };
        }
        self.exposure(attacks, king, enemy)
    }

    /// The [`Danger`] to a king that `enemy` does not attack yet.
    pub(super) fn exposure(&self, attacks: &Attacks, king: Square, enemy: Side) -> Danger {
        let (enemies, occupied) = (self.of_side(enemy), self.occupied());
        let mut danger = Danger { suspects: Bitboard::of(king), screens: Bitboard::EMPTY };
        for slider in self.sliders() & enemies & attacks.lines[king.index()] {
            let line = attacks.between(king, slider);
            let is_cannon = self.of_kind(Kind::Cannon).contains(slider);
            match (is_cannon, (line & occupied).len_up_to_three()) {
                (true, 0) => danger.screens |= line,
                (true, 2) | (false, 1) => danger.suspects |= line,
                _ => {}
            }
        }
        let horses = self.of_kind(Kind::Horse) & enemies;
        for leap in &attacks.horse_origins[king.index()] {
            if !(leap.targets & horses).is_empty() {
                danger.suspects |= Bitboard::of(leap.gate);
            }
        }
        danger
    }

    fn keeps_king_safe(&self, attacks: &Attacks, king: Square, mv: Move) -> bool {
        let enemy = !self.side_to_move();
        let king = if mv.from == king { mv.to } else { king };
        let enemies = self.of_side(enemy) & !Bitboard::of(mv.to);
        let occupied = self.occupied() & !Bitboard::of(mv.from) | Bitboard::of(mv.to);
        !self.is_attacked(attacks, king, enemy, enemies, occupied)
    }

    /// Whether one of `enemies` attacks a king on `king`. Advisors and elephants never can.
    #[inline(always)]
    fn is_attacked(
        &self,
        attacks: &Attacks,
        king: Square,
        enemy: Side,
        enemies: Bitboard,
        occupied: Bitboard,
    ) -> bool {
        let at = king.index();
        let soldiers = attacks.soldier_origins[enemy.index()][at] & self.of_kind(Kind::Soldier);
        let horses = open_leaps(&attacks.horse_origins[at], occupied) & self.of_kind(Kind::Horse);
        !((soldiers | horses) & enemies).is_empty()
            || (self.sliders() & enemies & attacks.lines[at]).any(|slider| {
                let screens = (attacks.between(king, slider) & occupied).len_up_to_three();
                screens == usize::from(self.of_kind(Kind::Cannon).contains(slider))
            })
    }

    /// Pieces that attack a king along a line. Kings may not face, so each is a chariot to the other.
    fn sliders(&self) -> Bitboard {
        self.of_kind(Kind::Chariot) | self.of_kind(Kind::Cannon) | self.of_kind(Kind::King)
    }
}
