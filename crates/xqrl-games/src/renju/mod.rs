//! Renju under the Renju International Federation's rules, without an opening rule, and freestyle
//! gomoku.

mod board;
mod diagram;
mod fen;
mod foul;
mod game;
mod point;
mod sample;
mod shape;
mod threat;

pub use board::Board;
pub use fen::FenError;
pub use foul::Foul;
pub use game::{Renju, Rules};
pub use point::{Direction, ParsePointError, Point, PointSet};
pub use sample::Sample;
pub use shape::Shape;
pub use threat::{Prospect, Threat};

use crate::Side;

/// Black moves first, and alone can foul.
pub const BLACK: Side = Side::First;
/// White moves second.
pub const WHITE: Side = Side::Second;
