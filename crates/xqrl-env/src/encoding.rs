use std::fmt;
use std::str::FromStr;

use serde::de::value::{Error, StrDeserializer};
use serde::{Deserialize, Serialize};
use xqrl_games::{Game, GameName, Symmetry, with_game};

use crate::feature::Table;
use crate::{Input, MoveSquares};

/// A way to tell a net about a position: binary planes, the legal moves, and *features*, each of
/// which picks a row of a table that the net learns. Each encoding says all that those before it do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Encoding {
    /// The planes, and in xiangqi what each square sees along its row and its column.
    Planes,
    /// That, what the game's history decides, and a hand-written look one move ahead.
    Tactical,
}

impl Encoding {
    /// Every encoding.
    pub const ALL: [Encoding; 2] = [Encoding::Planes, Encoding::Tactical];

    /// A net knows only the version that it learned. So once one is released its features are
    /// fixed, and a change to them is a new variant.
    pub const fn version(self) -> u32 {
        1
    }

    /// The sizes of what it says about a position of `game`.
    pub fn shape(self, game: GameName) -> InputShape {
        with_game!(game, G => G::shape(self))
    }
}

impl fmt::Display for Encoding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl FromStr for Encoding {
    type Err = Error;

    fn from_str(name: &str) -> Result<Encoding, Error> {
        Encoding::deserialize(StrDeserializer::new(name))
    }
}

/// A number for each kind of thing that has features.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Groups {
    /// For the position as a whole.
    pub position: usize,
    /// For a square.
    pub square: usize,
    /// For a legal move.
    pub slot: usize,
}

/// The sizes of an encoding of one game.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct InputShape {
    /// Binary planes.
    pub planes: usize,
    /// How many pieces a square sees in each direction of its row and column.
    pub sight: u8,
    /// How many features each thing has.
    pub features: Groups,
    /// The rows of the tables that they pick from.
    pub tables: Groups,
}

impl InputShape {
    /// Makes room for the features that an example of each group adds to its table.
    pub(crate) fn add(
        &mut self,
        encoding: Encoding,
        position: impl FnOnce(&mut Table<'_>),
        square: impl FnOnce(&mut Table<'_>),
        slot: impl FnOnce(&mut Table<'_>),
    ) {
        let grow = |features: &mut usize, rows: &mut usize, more: (usize, usize)| {
            *features += more.0;
            *rows += more.1;
        };
        let InputShape { features, tables, .. } = self;
        grow(&mut features.position, &mut tables.position, Table::measure(encoding, position));
        grow(&mut features.square, &mut tables.square, Table::measure(encoding, square));
        grow(&mut features.slot, &mut tables.slot, Table::measure(encoding, slot));
    }
}

/// A game that nets can be told about.
pub trait Encodable: Game {
    /// The sizes of what [`Encodable::encode`] writes.
    fn shape(encoding: Encoding) -> InputShape;

    /// Writes a sample, seen through `symmetry`, to an `input` whose planes and slots are zeros.
    ///
    /// A symmetry moves the squares but not the slots, so a stored slot stays valid.
    fn encode(sample: &Self::Sample, encoding: Encoding, symmetry: Symmetry, input: Input<'_>);

    /// Writes only the planes, over zeros. It needs no sample, and is several times as fast.
    fn write_planes(&self, planes: &mut [u8]);

    /// The squares in those planes of a move by the side to move.
    fn squares_of(&self, mv: Self::Move) -> MoveSquares;

    /// A move's number among all that the board could have: `from * squares + to`, or `to` alone
    /// if moves have no origin.
    #[inline]
    fn action_of(&self, mv: Self::Move) -> usize {
        let MoveSquares { from, to } = self.squares_of(mv);
        let stride = if Self::SPEC.moves_have_origin { Self::SPEC.squares() } else { 0 };
        usize::from(from) * stride + usize::from(to)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Checkpoints depend on these. A new feature belongs to a new encoding.
    #[test]
    fn released_encodings_keep_their_sizes() {
        let sizes = |Groups { position, square, slot }| [position, square, slot];
        for (encoding, game, features, tables) in [
            (Encoding::Planes, GameName::Xiangqi, [0, 8, 0], [0, 120, 0]),
            (Encoding::Planes, GameName::Renju, [0, 0, 0], [0, 0, 0]),
            (Encoding::Tactical, GameName::Xiangqi, [13, 13, 16], [187, 184, 422]),
            (Encoding::Tactical, GameName::Renju, [6, 3, 8], [76, 18, 257]),
        ] {
            let shape = encoding.shape(game);
            assert_eq!([shape.features, shape.tables].map(sizes), [features, tables], "{encoding}");
        }
    }
}
