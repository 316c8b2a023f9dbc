//! What alpha-beta knows about xiangqi.

pub mod evaluation;
mod position;
mod weights;

pub use self::weights::{Term, WEIGHT_COUNT, Weights};

/// Alpha-beta for xiangqi. It evaluates with [`Weights`].
pub type AlphaBeta = crate::alphabeta::AlphaBeta<position::SearchBoard>;
