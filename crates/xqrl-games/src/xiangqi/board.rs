use super::attacks::{ATTACKS, Attacks};
use super::bitboard::Bitboard;
use super::{BLACK, Kind, Move, Piece, Square, zobrist};
use crate::Side;

/// The pieces and the side to move, without any history. Each side has its king.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Board {
    squares: [Option<Piece>; Square::COUNT],
    by_side: [Bitboard; 2],
    by_kind: [Bitboard; Kind::ALL.len()],
    /// Each row's occupancy, a bit a column: bitboards hold only columns contiguously.
    rows: [u16; Square::ROWS],
    side_to_move: Side,
    key: u64,
}

impl Board {
    /// The caller vouches for the position; [`Fen::new`](super::Fen::new) checks one.
    pub(super) fn unchecked(
        pieces: impl IntoIterator<Item = (Square, Piece)>,
        side_to_move: Side,
    ) -> Board {
        let mut board = Board {
            squares: [None; Square::COUNT],
            by_side: Default::default(),
            by_kind: Default::default(),
            rows: Default::default(),
            side_to_move,
            key: if side_to_move == BLACK { zobrist::BLACK_TO_MOVE } else { 0 },
        };
        for (square, piece) in pieces {
            board.take(square);
            board.put(square, piece);
        }
        board
    }

    /// The piece on `square`.
    #[inline]
    pub fn piece_at(&self, square: Square) -> Option<Piece> {
        self.squares[square.index()]
    }

    /// Every piece, in the order of the squares.
    pub fn pieces(&self) -> impl Iterator<Item = (Square, Piece)> {
        self.occupied().filter_map(|square| Some((square, self.piece_at(square)?)))
    }

    /// Whose turn it is.
    pub fn side_to_move(&self) -> Side {
        self.side_to_move
    }

    /// The Zobrist hash of the pieces and the side to move.
    pub fn key(&self) -> u64 {
        self.key
    }

    /// The key after a legal move, unless it captures.
    #[inline]
    pub(super) fn key_after_quiet(&self, mv: Move) -> Option<u64> {
        let piece = self.piece_at(mv.from).filter(|_| self.piece_at(mv.to).is_none())?;
        let [left, reached] = [mv.from, mv.to].map(|square| zobrist::piece_key(piece, square));
        Some(self.key ^ left ^ reached ^ zobrist::BLACK_TO_MOVE)
    }

    /// Where `side`'s king stands.
    #[inline]
    pub fn king(&self, side: Side) -> Square {
        (self.of_side(side) & self.of_kind(Kind::King)).next().expect("each side has its king")
    }

    /// The board with left and right exchanged.
    pub fn mirrored(&self) -> Board {
        let pieces = self.pieces().map(|(square, piece)| (square.mirrored(), piece));
        Board::unchecked(pieces, self.side_to_move)
    }

    /// Plays a legal move, and returns what it captured.
    #[inline]
    pub fn make(&mut self, mv: Move) -> Option<Piece> {
        let captured = self.take(mv.to);
        self.shift(mv.from, mv.to);
        self.pass();
        captured
    }

    /// Takes back the last [`Board::make`].
    #[inline]
    pub fn unmake(&mut self, mv: Move, captured: Option<Piece>) {
        self.pass();
        self.shift(mv.to, mv.from);
        if let Some(piece) = captured {
            self.put(mv.to, piece);
        }
    }

    /// Gives the turn to the other side.
    #[inline]
    pub fn pass(&mut self) {
        self.side_to_move = !self.side_to_move;
        self.key ^= zobrist::BLACK_TO_MOVE;
    }

    /// The squares of `side`'s pieces.
    #[inline]
    pub fn of_side(&self, side: Side) -> Bitboard {
        self.by_side[side.index()]
    }

    /// The squares of both sides' pieces of a kind.
    #[inline]
    pub fn of_kind(&self, kind: Kind) -> Bitboard {
        self.by_kind[kind.index()]
    }

    /// The squares of all pieces.
    #[inline]
    pub fn occupied(&self) -> Bitboard {
        self.by_side[0] | self.by_side[1]
    }

    /// Where `piece` can go from `from`, whether or not that exposes its king.
    #[inline(always)]
    pub(super) fn reach(&self, attacks: &Attacks, piece: Piece, from: Square) -> Bitboard {
        self.targets(attacks, piece, from) & !self.of_side(piece.side)
    }

    #[inline(always)]
    pub(super) fn targets(&self, attacks: &Attacks, piece: Piece, from: Square) -> Bitboard {
        attacks.targets(piece, from, self.occupied(), self.rows[from.row()])
    }

    /// See [`Attacks::lines_from`].
    #[inline(always)]
    pub(super) fn lines_from(&self, from: Square) -> [Bitboard; 2] {
        ATTACKS.lines_from(from, self.occupied(), self.rows[from.row()])
    }

    #[inline]
    fn shift(&mut self, from: Square, to: Square) {
        let piece = self.take(from).expect("a legal move starts on a piece");
        self.put(to, piece);
    }

    #[inline(always)]
    fn take(&mut self, square: Square) -> Option<Piece> {
        let piece = self.squares[square.index()].take()?;
        self.toggle(square, piece);
        Some(piece)
    }

    #[inline(always)]
    fn put(&mut self, square: Square, piece: Piece) {
        self.squares[square.index()] = Some(piece);
        self.toggle(square, piece);
    }

    #[inline(always)]
    fn toggle(&mut self, square: Square, piece: Piece) {
        self.by_side[piece.side.index()] ^= Bitboard::of(square);
        self.by_kind[piece.kind.index()] ^= Bitboard::of(square);
        self.rows[square.row()] ^= 1 << square.column();
        self.key ^= zobrist::piece_key(piece, square);
    }
}
