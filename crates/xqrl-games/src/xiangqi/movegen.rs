//! Legal moves and check.
//!
//! Most moves cannot expose the king, so [`Danger`] finds the few squares that matter and only
//! moves that touch them are tested one by one.

use super::attacks::{ATTACKS, Attacks};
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
        #[cfg(test)]
        crate::generations::count_one();
        self.legal_targets(squares, |from, targets| {
            targets.for_each(|to| visit(Move { from, to }))
        });
    }

    /// The legal moves, in slot order.
    pub fn legal_moves(&self) -> Vec<Move> {
        let mut moves = Vec::with_capacity(64);
        self.for_each_legal(|mv| moves.push(mv));
        moves
    }

    /// The number of legal moves, but at most `most`.
    pub fn count_legal_up_to(&self, most: usize) -> usize {
        let attacks: &Attacks = &ATTACKS;
        let side = self.side_to_move();
        let king = self.king(side);
        let legal_of = |from: Square, wanted: Bitboard, most: usize| {
            let reach = self.piece_at(from).map(|piece| self.reach(attacks, piece, from));
            let is_safe = |&to: &Square| self.keeps_king_safe(attacks, king, Move { from, to });
            (reach.unwrap_or_default() & wanted).filter(is_safe).take(most).count()
        };
        // The king first: most checks can be stepped out of.
        let mut count = legal_of(king, !Bitboard::EMPTY, most);
        if count == most {
            return count;
        }
        let parries = self.parries(attacks, king);
        for from in self.of_side(side) & !Bitboard::of(king) {
            // A piece that stands in the line of a check is a cannon's screen, and may just leave.
            let wanted = if parries.contains(from) { !Bitboard::EMPTY } else { parries };
            count += legal_of(from, wanted, most - count);
            if count == most {
                break;
            }
        }
        count
    }

    /// Whether the side to move has any legal move.
    pub fn has_legal_move(&self) -> bool {
        self.count_legal_up_to(1) == 1
    }

    /// The squares that any move but the king's must leave or reach to meet a check; all, if there is none.
    fn parries(&self, attacks: &Attacks, king: Square) -> Bitboard {
        let mut checkers = self.attackers(king, !self.side_to_move(), self.occupied());
        let Some(checker) = checkers.next() else { return !Bitboard::EMPTY };
        let mut leaps = attacks.horse_origins[king.index()].iter();
        let way = match leaps.find(|leap| leap.targets.contains(checker)) {
            Some(leap) => Bitboard::of(leap.gate),
            None => attacks.between(king, checker),
        };
        way | Bitboard::of(checker)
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
            1 => self.legal_targets(!Bitboard::EMPTY, |_, targets| paths += targets.len() as u64),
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
    fn legal_targets(&self, wanted: Bitboard, mut visit: impl FnMut(Square, Bitboard)) {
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
            visit(from, targets);
        }
    }

    fn danger(&self, attacks: &Attacks, king: Square) -> Danger {
        let enemy = !self.side_to_move();
        let enemies = self.of_side(enemy);
        let occupied = self.occupied();
        if self.is_attacked(attacks, king, enemy, enemies, occupied) {
            return Danger { suspects: occupied, screens: Bitboard::EMPTY };
        }
        self.exposure(attacks, king, enemies)
    }

    /// The [`Danger`] to a king from some `enemies`, which do not attack it yet.
    pub(super) fn exposure(&self, attacks: &Attacks, king: Square, enemies: Bitboard) -> Danger {
        let occupied = self.occupied();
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
        let horses = self.of_kind(Kind::Horse) & enemies & attacks.horse_ring[king.index()];
        if !horses.is_empty() {
            let leaps = attacks.horse_origins[king.index()].iter();
            let blocked = leaps.filter(|leap| !(leap.targets & horses).is_empty());
            danger.suspects |= blocked.map(|leap| leap.gate).collect();
        }
        danger
    }

    pub(super) fn keeps_king_safe(&self, attacks: &Attacks, king: Square, mv: Move) -> bool {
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
        let horses = attacks.horses_attacking(king, self.of_kind(Kind::Horse) & enemies, occupied);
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
