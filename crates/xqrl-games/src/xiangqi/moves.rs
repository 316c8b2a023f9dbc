use std::str::FromStr;

use derive_more::{Debug, Display};

use super::Square;

/// A move. Moves are ordered as the policy's slots are.
///
/// ```
/// # use xqrl_games::xiangqi::Move;
/// let central_cannon: Move = "H2-E2".parse()?;
/// assert_eq!(central_cannon.to_string(), "h2e2");
/// # Ok::<(), xqrl_games::xiangqi::ParseMoveError>(())
/// ```
#[derive(Clone, Copy, Debug, Display, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[display("{from}{to}")]
#[debug("{self}")]
pub struct Move {
    /// The square left.
    pub from: Square,
    /// The square reached.
    pub to: Square,
}

impl Move {
    /// The move with left and right exchanged.
    pub const fn mirrored(self) -> Move {
        Move { from: self.from.mirrored(), to: self.to.mirrored() }
    }
}

/// The text is not an ICCS move.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("expected a move like h2e2, with files a-i and ranks 0-9")]
pub struct ParseMoveError;

impl FromStr for Move {
    type Err = ParseMoveError;

    fn from_str(text: &str) -> Result<Move, ParseMoveError> {
        let (&[a, b, c, d] | &[a, b, b'-', c, d]) = text.trim().as_bytes() else {
            return Err(ParseMoveError);
        };
        let square = |file, rank| Square::from_iccs(file, rank).ok_or(ParseMoveError);
        Ok(Move { from: square(a, b)?, to: square(c, d)? })
    }
}
