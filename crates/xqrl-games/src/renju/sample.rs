use super::{Board, PointSet, Rules};
use crate::Side;

/// A position in 66 bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, packed)]
pub struct Sample {
    stones: [PointSet; 2],
    /// Its [`Side::index`].
    mover: u8,
    freestyle: u8,
}

impl Sample {
    pub(super) fn of(board: &Board, mover: Side) -> Sample {
        let stones = Side::BOTH.map(|side| board.stones(side));
        let freestyle = board.rules().freestyle;
        Sample { stones, mover: mover.index() as u8, freestyle: freestyle.into() }
    }

    /// Unpacks the board, and whose turn it is.
    pub fn position(&self) -> (Board, Side) {
        let mut board = Board::new(Rules { freestyle: self.freestyle != 0 });
        for (side, stones) in Side::BOTH.into_iter().zip(self.stones) {
            stones.for_each(|stone| board.toggle(stone, side));
        }
        (board, Side::BOTH[usize::from(self.mover)])
    }
}
