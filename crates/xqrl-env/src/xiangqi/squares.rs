//! Who attacks each square, and how its piece stands.

use xqrl_games::xiangqi::{Board, Kind, Move, Square};

use super::{KINDS, gain};
use crate::Encoding;
use crate::feature::{Feature, Table};

/// Pins play no part in these. Pairs have the mover's first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct SquareFacts {
    pub cheapest_attackers: [Option<Kind>; 2],
    pub attackers: [u8; 2],
    /// 0 if the mover's piece stands here, and 1 if the opponent's.
    pub owner: Option<usize>,
    /// The most that its cheapest kind of attacker wins by exchange, or 0.
    pub loss: i32,
    /// The squares that it can go to.
    pub mobility: usize,
}

impl SquareFacts {
    /// In the order of [`Square::all`].
    pub fn of_all(board: &Board) -> [SquareFacts; Square::COUNT] {
        let mut all = [SquareFacts::default(); Square::COUNT];
        let mut board = board.clone();
        for side in 0..2 {
            let own = board.of_side(board.side_to_move());
            let enemies = board.of_side(!board.side_to_move());
            let pieces =
                Kind::CHEAPEST_FIRST.into_iter().flat_map(|kind| own & board.of_kind(kind));
            for from in pieces {
                let Some(piece) = board.piece_at(from) else { continue };
                all[from.index()].owner = Some(side);
                all[from.index()].mobility = board.mobility(piece, from);
                for to in board.attacks(piece, from) {
                    let facts = &mut all[to.index()];
                    facts.attackers[side] += 1;
                    let cheapest = *facts.cheapest_attackers[side].get_or_insert(piece.kind);
                    if cheapest == piece.kind && enemies.contains(to) {
                        facts.loss = board.exchange(Move { from, to }).max(facts.loss);
                    }
                }
            }
            board.pass();
        }
        all
    }

    #[inline(always)]
    pub fn features(&self, table: &mut Table<'_>) {
        let cheapest =
            |side: usize| Feature::optional(self.cheapest_attackers[side].map(Kind::index), KINDS);
        let attackers = |side: usize| Feature::count(self.attackers[side].into(), 2);
        let owner = Feature::optional(self.owner, 2);
        let tactical = [
            cheapest(0),
            cheapest(1),
            attackers(0) * attackers(1),
            owner * gain(self.loss),
            owner * Feature::steps(self.mobility as i32, [1, 2, 3, 5, 7, 10]),
        ];
        table.add(Encoding::Tactical, tactical);
    }
}
