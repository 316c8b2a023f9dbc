use super::{BLACK, Board, History, Kind, Piece, RED, Square};
use crate::Side;

const KINDS: usize = Kind::ALL.len();

/// A position in 46 bytes, and its history in 18.
#[derive(Clone, Copy, Debug, PartialEq, Eq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Sample {
    /// Four bits a square: 0 if empty, else 1 + the kind, and 7 more for Black.
    squares: [u8; Square::COUNT / 2],
    /// Its [`Side::index`].
    side_to_move: u8,
    /// Last, so that the bytes before it are the position alone.
    pub history: History,
}

impl Sample {
    /// Packs a board.
    pub fn of(board: &Board, history: History) -> Sample {
        let mut squares = [0; Square::COUNT / 2];
        for (square, piece) in board.pieces() {
            let code = 1 + piece.side.index() * KINDS + piece.kind.index();
            squares[square.index() / 2] |= (code as u8) << (square.index() % 2 * 4);
        }
        Sample { squares, side_to_move: board.side_to_move().index() as u8, history }
    }

    /// Unpacks the board.
    pub fn board(&self) -> Board {
        let pieces = Square::all().filter_map(|square| {
            let code = self.squares[square.index() / 2] >> (square.index() % 2 * 4) & 0xF;
            let code = usize::from(code).checked_sub(1)?;
            let side = if code < KINDS { RED } else { BLACK };
            Some((square, Piece { side, kind: Kind::ALL[code % KINDS] }))
        });
        Board::unchecked(pieces, Side::BOTH[usize::from(self.side_to_move)])
    }
}
