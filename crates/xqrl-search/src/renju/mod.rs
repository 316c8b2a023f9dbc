//! What alpha-beta knows about Renju.

mod fours;
mod patterns;
mod position;

/// Alpha-beta for Renju. It has no weights to load, and takes `()` for them.
pub type AlphaBeta = crate::alphabeta::AlphaBeta<position::SearchBoard>;
