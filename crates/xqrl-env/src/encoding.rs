use std::fmt;

use serde::{Deserialize, Serialize};
use xqrl_games::{Game, GameName, Symmetry, with_game};

use crate::Input;
use crate::feature::{Feature, table_size};

/// A way to tell a net about a position: binary planes, the legal moves, and *features*, each of
/// which picks a row of a table that the net learns.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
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
    /// Makes room for more features, given by an example of each group.
    pub(crate) fn add(&mut self, position: &[Feature], square: &[Feature], slot: &[Feature]) {
        self.features.position += position.len();
        self.features.square += square.len();
        self.features.slot += slot.len();
        self.tables.position += table_size(position);
        self.tables.square += table_size(square);
        self.tables.slot += table_size(slot);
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
}
