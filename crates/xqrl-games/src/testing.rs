//! What this crate's tests share with those of the crates above it.

use crate::PositionLine;
use crate::xiangqi::{Rules, Xiangqi};

/// The game after `moves`, which are legal and have spaces between them.
pub fn play(fen: &str, moves: &str, rules: Rules) -> Xiangqi {
    let moves = moves.split_whitespace().map(str::to_owned).collect();
    PositionLine { fen: Some(fen.to_owned()), moves }.replay(rules).expect("the line is legal")
}
