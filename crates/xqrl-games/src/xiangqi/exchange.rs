//! Static exchanges: what is won and lost on one square, pins aside.

use super::Kind::{Advisor, Cannon, Chariot, Elephant, Horse, King, Soldier};
use super::{Bitboard, Board, Kind, Move, Square};
use crate::Side;

impl Kind {
    /// Every kind, in the order in which they are spent in an exchange.
    pub const CHEAPEST_FIRST: [Kind; 7] =
        [Soldier, Advisor, Elephant, Horse, Cannon, Chariot, King];

    /// What it counts in an exchange, where a soldier is 100.
    #[inline]
    pub const fn worth(self) -> i32 {
        [170, 170, 450, 10_000, 450, 100, 1000][self.index()]
    }
}

impl Board {
    /// The [`Kind::worth`] of what stands on `square`, or 0.
    #[inline]
    pub fn worth_at(&self, square: Square) -> i32 {
        self.piece_at(square).map_or(0, |piece| piece.kind.worth())
    }

    /// The worth of `side`'s pieces, less that of the other's.
    pub fn material_lead(&self, side: Side) -> i32 {
        let total = |side| self.of_side(side).map(|square| self.worth_at(square)).sum::<i32>();
        total(side) - total(!side)
    }

    /// What a move of the side to move wins if both sides go on taking on its square, cheapest
    /// piece first, while it pays.
    ///
    /// ```
    /// # use xqrl_games::xiangqi::Fen;
    /// // The cannon takes a horse, and the chariot takes the cannon.
    /// assert_eq!(Fen::default().board.exchange("h2h9".parse()?), 0);
    /// # Ok::<(), xqrl_games::xiangqi::ParseMoveError>(())
    /// ```
    pub fn exchange(&self, mv: Move) -> i32 {
        self.worth_at(mv.to) - self.recapture(mv, !self.side_to_move(), self.occupied())
    }

    /// What `side` wins by taking the piece that made `mv`, or by leaving it.
    fn recapture(&self, mv: Move, side: Side, occupied: Bitboard) -> i32 {
        let occupied = occupied & !Bitboard::of(mv.from);
        let attackers = self.attackers(mv.to, side, occupied);
        if attackers.is_empty() {
            return 0;
        }
        let mut by_kind =
            Kind::CHEAPEST_FIRST.into_iter().map(|kind| attackers & self.of_kind(kind));
        let cheapest = by_kind.find(|pieces| !pieces.is_empty()).unwrap_or_default();
        // Each of equal pieces is tried, or a position and its mirror image could differ.
        let gain =
            |from| self.worth_at(mv.from) - self.recapture(Move { from, ..mv }, !side, occupied);
        cheapest.map(gain).fold(0, i32::max)
    }
}

#[cfg(test)]
mod tests {
    use crate::xiangqi::Fen;

    #[test]
    fn exchanges_by_hand() {
        let net =
            |fen: &str, mv: &str| fen.parse::<Fen>().unwrap().board.exchange(mv.parse().unwrap());
        assert_eq!(net("3k5/9/9/9/p8/9/9/9/9/R3K4 w", "a0a5"), 100);
        assert_eq!(net("r2k5/9/9/9/p8/9/9/9/9/R3K4 w", "a0a5"), -900);
        // The cannon behind the chariot loses its screen when the chariot takes.
        assert_eq!(net("r2k5/9/9/9/n8/9/9/R8/9/C3K4 w", "a2a5"), -550);
        assert_eq!(net("r2k5/9/9/9/n8/9/9/R8/R8/4K4 w", "a2a5"), 450);
    }
}
