//! What a side could do with one move.

use super::attacks::{ATTACKS, Attacks, open_leaps};
use super::{Bitboard, Board, Kind, Move, Piece, Square};

/// What the moves of some pieces could achieve.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Threats {
    /// The moves of the chariots, cannons and horses, pins aside.
    pub mobility: usize,
    /// The most that a legal capture wins by [`Board::exchange`], and the most on any other
    /// square; or 0.
    pub gains: [i32; 2],
    /// The legal checks that lose nothing by exchange.
    pub safe_checks: usize,
    /// The pieces that have a legal check.
    pub can_check: Bitboard,
    /// Whether a check is mate.
    pub has_mate: bool,
}

/// Finds [`Threats`]. It runs twice for each move that a net is told about, so it tests only
/// those moves for legality that would count.
struct Scan<'a> {
    board: &'a mut Board,
    attacks: &'a Attacks,
    king: Square,
    victims: Bitboard,
    /// Pieces whose every move may check, and squares on which any piece may.
    unmaskers: Bitboard,
    screens: Bitboard,
    best_victim: Option<Square>,
    found: Threats,
}

impl Board {
    /// The threats of those of `pieces` that are to move. After a [`Board::pass`] it may be giving check already:
    /// then the king is not taken, and no move counts as a check. The board is left as it was.
    pub fn threats(&mut self, pieces: Bitboard, is_giving_check: bool) -> Threats {
        let attacks: &Attacks = &ATTACKS;
        let side = self.side_to_move();
        let target = self.king(!side);
        let mut scan = Scan {
            attacks,
            king: self.king(side),
            victims: self.of_side(!side) & !Bitboard::of(target),
            unmaskers: Bitboard::EMPTY,
            screens: Bitboard::EMPTY,
            best_victim: None,
            found: Threats::default(),
            board: self,
        };
        let [mut near, mut far, mut leaps, mut steps] = [Bitboard::EMPTY; 4];
        if !is_giving_check {
            let board = &*scan.board;
            let exposure =
                board.exposure(attacks, target, board.of_side(side) & !Bitboard::of(scan.king));
            [near, far] = board.lines_from(target);
            leaps = open_leaps(&attacks.horse_origins[target.index()], board.occupied());
            steps = attacks.soldier_origins[side.index()][target.index()];
            // A cannon that faces the king checks by taking a piece behind itself.
            if !(near & board.of_kind(Kind::Cannon)).is_empty() {
                far |= scan.victims & attacks.lines[target.index()];
            }
            scan.unmaskers = exposure.suspects;
            scan.screens = exposure.screens;
        }
        let pieces = pieces & scan.board.of_side(side);
        scan.visit(pieces, Kind::Soldier, steps);
        scan.visit(pieces, Kind::Horse, leaps);
        scan.visit(pieces, Kind::Cannon, far);
        scan.visit(pieces, Kind::Chariot, near);
        // The others cannot cross the river, and most often have nothing to do.
        let is_quiet = ((scan.victims | scan.screens) & Bitboard::half(side)).is_empty();
        let guards = if is_quiet { pieces & scan.unmaskers } else { pieces };
        scan.visit(guards, Kind::Advisor, Bitboard::EMPTY);
        scan.visit(guards, Kind::Elephant, Bitboard::EMPTY);
        scan.visit(guards, Kind::King, Bitboard::EMPTY);
        scan.found
    }
}

impl Scan<'_> {
    /// Goes through the pieces of a kind, which check directly from `checking_squares`.
    #[inline(always)]
    fn visit(&mut self, pieces: Bitboard, kind: Kind, checking_squares: Bitboard) {
        let side = self.board.side_to_move();
        for from in pieces & self.board.of_kind(kind) {
            let reach = self.board.reach(self.attacks, Piece { side, kind }, from);
            if matches!(kind, Kind::Horse | Kind::Cannon | Kind::Chariot) {
                self.found.mobility += reach.len();
            }
            for to in reach & self.victims {
                self.try_capture(Move { from, to });
            }
            let is_unmasker = self.unmaskers.contains(from);
            for to in if is_unmasker { reach } else { reach & (checking_squares | self.screens) } {
                self.try_check(Move { from, to });
            }
        }
    }

    fn try_capture(&mut self, mv: Move) {
        let [best, second] = self.found.gains;
        if self.board.worth_at(mv.to) <= second {
            return;
        }
        let gain = self.board.exchange(mv);
        if gain <= second || !self.board.keeps_king_safe(self.attacks, self.king, mv) {
            return;
        }
        let second = if self.best_victim == Some(mv.to) { second } else { gain.min(best) };
        self.found.gains = [gain.max(best), second];
        if gain > best {
            self.best_victim = Some(mv.to);
        }
    }

    fn try_check(&mut self, mv: Move) {
        let Scan { board, found, .. } = self;
        let captured = board.make(mv);
        let is_check = board.in_check() && !board.is_king_attacked(!board.side_to_move());
        found.has_mate = found.has_mate || is_check && !board.has_legal_move();
        board.unmake(mv, captured);
        if is_check {
            found.can_check |= Bitboard::of(mv.from);
        }
        found.safe_checks += usize::from(is_check && board.exchange(mv) >= 0);
    }
}
