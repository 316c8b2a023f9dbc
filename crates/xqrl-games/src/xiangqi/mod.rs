//! Xiangqi under the World Xiangqi Federation's rules.

mod attacks;
mod bitboard;
mod board;
mod chase;
mod control;
mod coordinates;
mod diagram;
mod exchange;
mod fen;
mod game;
mod history;
mod movegen;
mod moves;
mod notation;
mod piece;
mod repetition;
mod sample;
mod square;
mod threats;
mod zobrist;

pub use bitboard::Bitboard;
pub use board::Board;
pub use coordinates::BoardRanks;
pub use fen::{Fen, FenError, START_FEN};
pub use game::{Rules, Xiangqi};
pub use history::{Due, History, Repetition, Verdict};
pub use moves::{Move, ParseMoveError};
pub use notation::{Notation, half_width, is_move_glyph};
pub use piece::{Kind, Piece};
pub use sample::Sample;
pub use square::Square;
pub use threats::Threats;

use crate::Side;

/// Red moves first, from the rows with the highest numbers.
pub const RED: Side = Side::First;
/// Black starts on row 0.
pub const BLACK: Side = Side::Second;
