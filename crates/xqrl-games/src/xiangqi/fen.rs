use std::fmt::{self, Write};
use std::str::FromStr;

use super::{BLACK, Board, Kind, Piece, RED, Square, Xiangqi};
use crate::{Game, Side};

/// The initial position.
pub const START_FEN: &str = "rnbakabnr/9/1c5c1/p1p1p1p1p/9/9/P1P1P1P1P/1C5C1/9/RNBAKABNR w - - 0 1";

/// A possible position and its move counters.
///
/// Parsing takes two to six fields, `w` or `r` for Red, and the letters `H` and `E`.
///
/// ```
/// # use xqrl_games::xiangqi::Fen;
/// let fen: Fen = "3k5/9/9/9/9/9/9/9/9/2E1K2H1 r".parse()?;
/// assert_eq!(fen.to_string(), "3k5/9/9/9/9/9/9/9/9/2B1K2N1 w - - 0 1");
/// # Ok::<(), xqrl_games::xiangqi::FenError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fen {
    /// The pieces and the side to move.
    pub board: Board,
    /// Plies since the last capture.
    pub quiet_plies: u32,
    /// The move number: 1 at the start, and one more after each Black move.
    pub move_number: u32,
}

/// Why a position was refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[expect(missing_docs, reason = "each message documents its variant")]
pub enum FenError {
    #[error("expected 2 to 6 fields (the board, the side to move, counters), found {0}")]
    FieldCount(usize),
    #[error("the board needs 10 ranks separated by `/`, found {0}")]
    RankCount(usize),
    #[error("rank {rank} has {squares} squares, not 9")]
    RankWidth { rank: usize, squares: usize },
    #[error("`{0}` is not a piece")]
    Letter(char),
    #[error("the side to move must be `w`, `r` or `b`, found `{0}`")]
    SideToMove(String),
    #[error("expected `-` or a move counter, found `{0}`")]
    Counter(String),
    #[error("{} has no king", name(*.0))]
    MissingKing(Side),
    #[error("{} has {count} {}s", name(.piece.side), .piece.kind.name())]
    TooMany { piece: Piece, count: usize },
    #[error("a {} {} can never stand on {square}", name(.piece.side), .piece.kind.name())]
    Misplaced { piece: Piece, square: Square },
    #[error("the kings face each other")]
    FacingKings,
    #[error("{} is in check but is not to move", name(*.0))]
    WaitingSideInCheck(Side),
}

fn name(side: Side) -> &'static str {
    Xiangqi::SPEC.sides[side.index()]
}

impl Fen {
    /// Sets up a position at move 1, unless no game can reach it.
    pub fn new(
        pieces: impl IntoIterator<Item = (Square, Piece)>,
        side_to_move: Side,
    ) -> Result<Fen, FenError> {
        let board = Board::unchecked(pieces, side_to_move);
        for side in Side::BOTH {
            for kind in Kind::ALL {
                match (board.of_side(side) & board.of_kind(kind)).len() {
                    0 if kind == Kind::King => return Err(FenError::MissingKing(side)),
                    count if count > kind.initial_count() => {
                        return Err(FenError::TooMany { piece: Piece { side, kind }, count });
                    }
                    _ => {}
                }
            }
        }
        if let Some((square, piece)) = board.pieces().find(|&(at, piece)| !piece.can_stand_on(at)) {
            return Err(FenError::Misplaced { piece, square });
        }
        let red_king = board.king(RED);
        let black_king = board.king(BLACK);
        // Squares are in order down each column, so facing kings are consecutive pieces.
        let below_black_king = board.occupied().find(|&square| square > black_king);
        if red_king.column() == black_king.column() && below_black_king == Some(red_king) {
            return Err(FenError::FacingKings);
        }
        if board.is_king_attacked(!side_to_move) {
            return Err(FenError::WaitingSideInCheck(!side_to_move));
        }
        Ok(Fen { board, quiet_plies: 0, move_number: 1 })
    }
}

impl Default for Fen {
    fn default() -> Fen {
        START_FEN.parse().expect("the initial position is possible")
    }
}

impl FromStr for Fen {
    type Err = FenError;

    fn from_str(text: &str) -> Result<Fen, FenError> {
        let fields: Vec<&str> = text.split_whitespace().collect();
        let (&[placement, side, ref rest @ ..], ..=6) = (fields.as_slice(), fields.len()) else {
            return Err(FenError::FieldCount(fields.len()));
        };
        let side = match side {
            "w" | "W" | "r" | "R" => RED,
            "b" | "B" => BLACK,
            other => return Err(FenError::SideToMove(other.to_owned())),
        };
        let fen = Fen::new(parse_placement(placement)?, side)?;
        // Chess's castling and en passant fields are dashes here, and some programs omit them.
        let mut counters = [fen.quiet_plies, fen.move_number];
        for (index, &field) in rest.iter().filter(|&&field| field != "-").enumerate() {
            match (counters.get_mut(index), field.parse()) {
                (Some(counter), Ok(count)) => *counter = count,
                _ => return Err(FenError::Counter(field.to_owned())),
            }
        }
        let [quiet_plies, move_number] = counters;
        Ok(Fen { quiet_plies, move_number, ..fen })
    }
}

fn parse_placement(placement: &str) -> Result<Vec<(Square, Piece)>, FenError> {
    let rows: Vec<&str> = placement.split('/').collect();
    if rows.len() != Square::ROWS {
        return Err(FenError::RankCount(rows.len()));
    }
    let mut pieces = Vec::new();
    for (row, letters) in rows.into_iter().enumerate() {
        let mut column = 0;
        for letter in letters.chars() {
            if let Some(empty @ 1..) = letter.to_digit(10) {
                column += empty as usize;
            } else {
                let piece = Piece::from_letter(letter).ok_or(FenError::Letter(letter))?;
                pieces.extend(Square::new(column, row).map(|square| (square, piece)));
                column += 1;
            }
        }
        if column != Square::COLUMNS {
            return Err(FenError::RankWidth { rank: Square::ROWS - 1 - row, squares: column });
        }
    }
    Ok(pieces)
}

impl fmt::Display for Fen {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for row in 0..Square::ROWS {
            let piece_at = |column| self.board.piece_at(Square::new(column, row)?);
            let pieces: Vec<_> = (0..Square::COLUMNS).map(piece_at).collect();
            for run in pieces.chunk_by(|a, b| a.is_none() && b.is_none()) {
                match run[0] {
                    Some(piece) => f.write_char(piece.letter())?,
                    None => write!(f, "{}", run.len())?,
                }
            }
            f.write_char(if row + 1 < Square::ROWS { '/' } else { ' ' })?;
        }
        let side = if self.board.side_to_move() == RED { 'w' } else { 'b' };
        write!(f, "{side} - - {} {}", self.quiet_plies, self.move_number)
    }
}
